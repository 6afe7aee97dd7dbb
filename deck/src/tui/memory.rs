//! What the board remembers across restarts: view choices, drafts, what has been seen, and when.

use super::marks::{Marks, Seen};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct View {
    /// A home's id, or `None` for All.
    pub(super) tab: Option<String>,
    pub(super) rows: bool,
    /// For each, the setting and the choice made over it. The choice lapses if the setting
    /// changes.
    pub(super) landed: Option<(bool, bool)>,
    pub(super) answered: Option<(bool, bool)>,
    /// When the receipts were last opened. What was unconfirmed by then is no longer counted.
    pub(super) read_receipts_at: i64,
}

pub(super) fn chosen(choice: Option<(bool, bool)>, setting: bool) -> bool {
    match choice {
        Some((setting_then, choice)) if setting_then == setting => choice,
        _ => setting,
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct Draft {
    pub(super) text: String,
    /// The value of the option that was picked.
    pub(super) option: Option<String>,
    pub(super) release: Option<bool>,
}

pub(super) type Drafts = BTreeMap<String, Draft>;

/// All that is stored but the drafts.
#[derive(Default)]
pub(super) struct LastLook {
    pub(super) view: View,
    pub(super) seen: Seen,
    /// When a board was last open, or 0.
    pub(super) looked_at: i64,
}

/// Only what changed is written, so that two boards do not undo each other.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) view: Option<View>,
    pub(super) seen: Seen,
    pub(super) looked_at: Option<i64>,
    pub(super) drafts: Drafts,
}

impl Changes {
    pub(super) fn touch_last_look(&self) -> bool {
        self.view.is_some() || !self.seen.is_empty() || self.looked_at.is_some()
    }

    pub(super) fn add(&mut self, later: Self) {
        self.view = later.view.or(self.view.take());
        self.looked_at = later.looked_at.or(self.looked_at);
        self.seen.extend(later.seen);
        self.drafts.extend(later.drafts);
    }
}

pub(super) struct Memory {
    view: View,
    drafts: Drafts,
    looked_at: i64,
    pub(super) marks: Marks,
    changes: Changes,
    pub(super) problem: Option<String>,
}

impl Memory {
    pub(super) fn new(last_look: LastLook, drafts: Drafts) -> Self {
        Self {
            view: last_look.view,
            drafts,
            looked_at: last_look.looked_at,
            marks: Marks::resume(last_look.seen),
            changes: Changes::default(),
            problem: None,
        }
    }

    pub(super) fn view(&self) -> &View {
        &self.view
    }

    pub(super) fn change_view(&mut self, change: impl FnOnce(&mut View)) {
        change(&mut self.view);
        self.changes.view = Some(self.view.clone());
    }

    pub(super) fn looked_at(&self) -> i64 {
        self.looked_at
    }

    pub(super) fn set_looked_at(&mut self, now: i64) {
        self.looked_at = now;
        self.changes.looked_at = Some(now);
    }

    pub(super) fn draft(&self, key: &str) -> Draft {
        self.drafts.get(key).cloned().unwrap_or_default()
    }

    pub(super) fn set_draft(&mut self, key: &str, draft: Draft) {
        if self.draft(key) != draft {
            self.drafts.insert(key.into(), draft.clone());
            self.changes.drafts.insert(key.into(), draft);
        }
    }

    pub(super) fn take_changes(&mut self) -> Changes {
        Changes {
            seen: self.marks.take_changes(),
            ..std::mem::take(&mut self.changes)
        }
    }
}
