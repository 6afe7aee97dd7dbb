//! A process that collects a hundred homes must not start on them all at once.

use std::time::Duration;
use tokio::sync::{Semaphore, oneshot};
use tokio_util::task::AbortOnDropHandle;

pub(super) static WALKS: Turns = Turns::new(4, 60);
pub(super) static ROUTINE_ASKS: Turns = Turns::new(8, 3);
pub(super) static BACKLOG_PASSES: Turns = Turns::new(16, 3);

pub(super) struct Turns {
    free: Semaphore,
    longest: Duration,
}

impl Turns {
    const fn new(at_once: usize, longest_secs: u64) -> Self {
        Self {
            free: Semaphore::const_new(at_once),
            longest: Duration::from_secs(longest_secs),
        }
    }

    /// The turn ends when the result is dropped, or runs out. A task of its own holds it, so that a
    /// home that hangs cannot keep the others waiting.
    pub(super) async fn take(&'static self) -> AbortOnDropHandle<()> {
        let (grant, granted) = oneshot::channel();
        let turn = AbortOnDropHandle::new(tokio::spawn(async move {
            let _held = self.free.acquire().await;
            let _ = grant.send(());
            tokio::time::sleep(self.longest).await;
        }));
        let _ = granted.await;
        turn
    }
}
