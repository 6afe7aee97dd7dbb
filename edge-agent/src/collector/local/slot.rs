//! The turn of a pass that runs one at a time.

use tokio::time::Instant;

/// Any number of requests during a run earn one more.
#[derive(Default)]
pub(super) struct Slot {
    due: Option<Instant>,
    running: bool,
}

impl Slot {
    pub(super) fn want(&mut self, at: Instant) {
        self.due = Some(self.due.map_or(at, |due| due.min(at)));
    }

    /// Keeps a run that is already wanted from starting before `at`.
    pub(super) fn put_off(&mut self, at: Instant) {
        self.due = self.due.map(|due| due.max(at));
    }

    pub(super) fn next(&self) -> Option<Instant> {
        if self.running { None } else { self.due }
    }

    pub(super) fn start_if_due(&mut self, now: Instant) -> bool {
        let is_due = self.next().is_some_and(|due| due <= now);
        if is_due {
            (self.due, self.running) = (None, true);
        }
        is_due
    }

    pub(super) fn finish(&mut self) {
        self.running = false;
    }
}
