//! The search of the whole fleet.

use crate::tui::editor::{Edit, Editor};
use fleet_engine::History;
use fleet_model::{events::Happening, search};

#[derive(Default)]
pub(crate) struct Search {
    pub(in crate::tui) typed: Editor,
    /// The words that were last asked for, and whether that is still unanswered.
    asked: (String, bool),
    pub(crate) found: History,
    pub(crate) cursor: usize,
    pub(crate) scroll: usize,
}

impl Search {
    pub(super) fn edit(&mut self, edit: &Edit) {
        self.typed.apply(edit);
    }

    /// One at a time, so that the last answer is for the last words.
    pub(crate) fn next_question(&mut self) -> Option<search::Search> {
        let (typed, (last, is_unanswered)) = (self.typed.text(), &self.asked);
        if *is_unanswered || typed == *last {
            return None;
        }
        self.asked = (typed.clone(), true);
        Some(search::Search {
            typed,
            home: String::new(),
        })
    }

    pub(crate) fn take(&mut self, found: History) {
        (self.found, self.cursor, self.asked.1) = (found, 0, false);
    }

    pub(crate) fn is_up_to_date(&self) -> bool {
        self.asked == (self.typed.text(), false)
    }

    pub(crate) fn chosen(&self) -> Option<&Happening> {
        self.found.happenings.get(self.cursor)
    }

    pub(super) fn step(&mut self, by: isize) {
        let last = self.found.happenings.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }
}
