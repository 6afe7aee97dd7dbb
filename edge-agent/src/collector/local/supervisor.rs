//! Whether the home's supervisor has lapsed. An old beat is only the cue to ask Firstmate.

use super::slot::Slot;
use std::time::Duration;
use tokio::time::Instant;

const ASK_AGAIN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default, PartialEq)]
enum Health {
    #[default]
    Beating,
    /// Its beat is old, and Firstmate has not said yet what that means.
    InDoubt,
    VouchedFor,
    Lapsed,
}

#[derive(Default)]
pub(super) struct Supervisor {
    health: Health,
    pub(super) check: Slot,
}

impl Supervisor {
    /// `is_overdue`: there is work in flight, and no recent beat.
    pub(super) fn observe(&mut self, is_overdue: bool) {
        if !is_overdue {
            self.health = Health::Beating;
        } else if self.health == Health::Beating {
            self.health = Health::InDoubt;
            self.check.want(Instant::now());
        }
    }

    pub(super) fn finish_check(&mut self, is_vouched_for: bool) {
        self.check.finish();
        if self.health != Health::Beating {
            self.health = if is_vouched_for {
                Health::VouchedFor
            } else {
                Health::Lapsed
            };
            self.check.want(Instant::now() + ASK_AGAIN);
        }
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.health == Health::InDoubt
    }

    pub(super) fn has_lapsed(&self) -> bool {
        self.health == Health::Lapsed
    }
}
