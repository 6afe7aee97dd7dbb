//! A screen can be behind its agent. Codex wipes it at `/clear` and then draws it again, and Pi can
//! record a message before it has drawn its composer empty. A look that falls between says nothing.

use std::time::Duration;
use tokio::time::sleep;

/// The milliseconds before each further look.
pub(crate) struct Rests(&'static [u64]);

/// Together several times as long as Codex stays blank on a busy host.
pub(crate) const ON_THIS_HOST: Rests = Rests(&[100, 200, 400, 600, 700]);
/// A look takes so long there that one more tells.
pub(crate) const THROUGH_SCRIPTS: Rests = Rests(&[0]);

/// Looks again while the screen `seems_undrawn`. In the end it is taken as it is.
pub(crate) async fn wait_out<T, Look: Future<Output = T>>(
    rests: Rests,
    look: impl Fn() -> Look,
    seems_undrawn: impl Fn(&T) -> bool,
) -> T {
    let mut rests = rests.0.iter().copied();
    loop {
        let seen = look().await;
        match rests.next().filter(|_| seems_undrawn(&seen)) {
            Some(rest) => sleep(Duration::from_millis(rest)).await,
            None => return seen,
        }
    }
}
