//! An agent wipes its screen and then draws it again, as Codex does at `/clear`. A look that falls
//! between the two says nothing of it.

use std::time::Duration;
use tokio::time::sleep;

/// Together several times as long as Codex stays blank on a busy host.
const RESTS_IN_MILLIS: [u64; 5] = [100, 200, 400, 600, 700];

/// Looks again while the screen `seems_undrawn`. In the end it is taken as it is.
pub(crate) async fn wait_out<T, Look: Future<Output = T>>(
    look: impl Fn() -> Look,
    seems_undrawn: impl Fn(&T) -> bool,
) -> T {
    let mut rests = RESTS_IN_MILLIS.into_iter();
    loop {
        let seen = look().await;
        match rests.next().filter(|_| seems_undrawn(&seen)) {
            Some(rest) => sleep(Duration::from_millis(rest)).await,
            None => return seen,
        }
    }
}
