//! Small conveniences on the messages about agents.

use crate::{Activity, Cause, Dialog, DialogKind, Entry, Role, Spending};
use std::ops::AddAssign;

/// What names a home's first mate wherever a task could be named.
pub const FIRST_MATE: &str = "first-mate";
/// The largest file that can be attached.
pub const ATTACHMENT_BYTES: usize = 10 << 20;
/// The most of such a file that one request carries.
pub const PIECE_BYTES: usize = 512 << 10;
/// The largest request that an agent or a server takes.
pub const REQUEST_BYTES: usize = PIECE_BYTES + (64 << 10);

impl Activity {
    /// Leaves only the fact that it has a dialog open.
    pub fn withhold_dialog(&mut self) {
        if let Some(dialog) = &mut self.dialog {
            **dialog = Dialog {
                kind: DialogKind::Withheld.into(),
                mark: std::mem::take(&mut dialog.mark),
                ..Dialog::default()
            };
        }
    }

    /// As [`Self::withhold_dialog`], and with no sign of its replies.
    pub fn withhold_conversation(&mut self) {
        self.withhold_dialog();
        self.forget_reply();
    }

    pub fn forget_reply(&mut self) {
        (self.reply_mark, self.replied_at) = Default::default();
    }
}

impl Cause {
    pub fn word(self) -> &'static str {
        match self {
            Self::Exited => "exited",
            Self::Gone => "gone",
            Self::Limit => "limit",
            Self::Login => "login",
            Self::Context => "context",
            Self::Overloaded => "overloaded",
        }
    }
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Captain => "captain",
            Self::Agent => "agent",
            Self::Thinking => "thinking",
            Self::Firstmate => "firstmate",
            Self::Error => "error",
        }
    }
}

impl Entry {
    pub fn new(role: Role, label: &str, text: &str) -> Self {
        Self {
            role: role.into(),
            label: label.into(),
            text: text.into(),
            at: 0,
        }
    }
}

impl Spending {
    pub fn tokens(&self) -> u64 {
        self.input
            .saturating_add(self.cached)
            .saturating_add(self.output)
    }

    pub fn total<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        parts.into_iter().for_each(|part| total += *part);
        total
    }
}

impl AddAssign for Spending {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
        self.cost = self.cost.saturating_add(more.cost);
    }
}
