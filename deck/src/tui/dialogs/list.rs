//! The dialogs that list something to pick from: tabs, hosts or receipts.

use crate::tui::editor::{Edit, Editor};
use fleet_model::board::Board;
use nucleo_matcher::{
    Matcher, Utf32Str,
    pattern::{CaseMatching, Normalization, Pattern},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ListKind {
    Tabs,
    Hosts,
    Receipts,
}

pub(crate) struct List {
    pub(crate) kind: ListKind,
    pub(in crate::tui) search: Editor,
    /// The id of each row's home or receipt. The All tab's is empty.
    pub(crate) ids: Vec<String>,
    pub(crate) cursor: usize,
    pub(crate) scroll: usize,
}

impl List {
    pub(crate) fn new(kind: ListKind, board: &Board) -> Self {
        let mut list = Self {
            kind,
            search: Editor::default(),
            ids: Vec::new(),
            cursor: 0,
            scroll: 0,
        };
        list.fill(board);
        list
    }

    /// The cursor stays on its row, wherever that has moved.
    pub(crate) fn fill(&mut self, board: &Board) {
        let chosen = self.chosen();
        self.ids = match self.kind {
            ListKind::Tabs => matching_tabs(board, &self.search.text()),
            ListKind::Hosts => board.homes.iter().map(|it| it.state.id.clone()).collect(),
            ListKind::Receipts => board.receipts.iter().map(|it| it.id().to_owned()).collect(),
        };
        match self.ids.iter().position(|id| Some(id) == chosen.as_ref()) {
            Some(row) => self.select(row),
            None if self.kind == ListKind::Tabs => self.select(0),
            None => self.select(self.cursor),
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit, board: &Board) {
        if self.kind == ListKind::Tabs {
            self.search.apply(edit);
            self.fill(board);
        }
    }

    pub(crate) fn chosen(&self) -> Option<String> {
        self.ids.get(self.cursor).cloned()
    }

    pub(crate) fn select(&mut self, row: usize) {
        self.cursor = row.min(self.ids.len().saturating_sub(1));
    }

    pub(super) fn step(&mut self, by: isize) {
        self.select(self.cursor.saturating_add_signed(by));
    }
}

/// The tabs whose label and host match, fuzzily.
fn matching_tabs(board: &Board, typed: &str) -> Vec<String> {
    let pattern = Pattern::parse(typed, CaseMatching::Ignore, Normalization::Smart);
    let (mut matcher, mut buffer) = (Matcher::default(), Vec::new());
    let homes = board.homes.iter().map(|home| &home.state);
    let named = homes.map(|home| (home.id.clone(), format!("{} {}", home.label, home.host)));
    let tabs = [(String::new(), "All".to_owned())].into_iter().chain(named);
    let found = tabs.filter(|(_, name)| {
        pattern
            .score(Utf32Str::new(name, &mut buffer), &mut matcher)
            .is_some()
    });
    found.map(|(id, _)| id).collect()
}
