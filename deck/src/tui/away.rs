//! What happened between this person's last look at the board and this one.

use fleet_model::board::Board;
use fleet_model::{events::Happening, words};

/// A home that reports later than this after the board opened is news, and no longer part of the
/// gap.
const SETTLING_SECS: i64 = 30;

pub(super) struct Away {
    /// The start of the gap. `None` on a first look.
    pub(super) since: Option<i64>,
    opened_at: i64,
    /// How many homes had reported when the history was last asked for.
    homes_asked_about: usize,
    /// `None` until the history has come.
    summary: Option<String>,
    is_read: bool,
}

impl Away {
    pub(super) fn new(looked_at: i64, now: i64) -> Self {
        Self {
            // What was noticed in the last second of that look was on the screen.
            since: (looked_at > 0).then(|| now.min(looked_at + 1)),
            opened_at: now,
            homes_asked_about: 0,
            summary: None,
            is_read: false,
        }
    }

    /// The time from which to ask for the history, if more homes have reported since that was done.
    pub(super) fn next_question(&mut self, board: &Board, now: i64) -> Option<i64> {
        if self.is_read || now - self.opened_at > SETTLING_SECS {
            return None;
        }
        let reported = board.homes.iter().filter(|home| home.is_settled()).count();
        let before = std::mem::replace(&mut self.homes_asked_about, reported);
        if reported > before { self.since } else { None }
    }

    pub(super) fn take_history(&mut self, history: &[Happening]) {
        self.summary = Some(words::summary(history));
    }

    /// The gap has been accounted for, so the next one starts from now.
    pub(super) fn is_told(&self) -> bool {
        self.since.is_none() || self.summary.is_some() || self.is_read
    }

    pub(super) fn mark_read(&mut self) {
        self.is_read = true;
    }

    pub(super) fn banner(&self) -> Option<String> {
        let summary = self
            .summary
            .as_ref()
            .filter(|it| !it.is_empty() && !self.is_read)?;
        Some(words::while_away(self.since?, self.opened_at, summary))
    }
}
