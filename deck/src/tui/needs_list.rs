//! The list of everything that waits, and the place in it.

use fleet_model::board::Card;
use fleet_model::{
    filter::Filter,
    needs::{Need, Needs},
    receipts::Order,
};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct NeedsList {
    pub(super) shows_later: bool,
    pub(super) rows: Vec<Need>,
    pub(super) cursor: usize,
    pub(super) scroll: usize,
    pub(super) context_scroll: usize,
    /// A decision that is being undone. The cursor goes to its need when that is back.
    pub(super) undone: Option<Order>,
}

impl NeedsList {
    pub(super) fn selected(&self) -> Option<&Need> {
        self.rows.get(self.cursor)
    }

    /// The cursor stays on its need. If that has gone, the next one comes under it.
    pub(super) fn fill(&mut self, needs: &Needs, filter: &Filter) {
        let before = self.selected().cloned();
        let all = if self.shows_later {
            &needs.later
        } else {
            &needs.waiting
        };
        let found = |filter: &Filter| -> Vec<Need> {
            all.iter()
                .filter(|need| filter.finds_need(need))
                .cloned()
                .collect()
        };
        self.rows = found(filter);
        if self.rows.is_empty() {
            self.rows = found(&filter.loosened());
        }
        let is_same = |need: &Need| {
            before
                .as_ref()
                .is_some_and(|it| it.id() == need.id() && it.full_key() == need.full_key())
        };
        let is_back = |need: &Need| {
            self.undone
                .as_ref()
                .is_some_and(|it| need.is_decided_by(&it.home, &it.action))
        };
        if let Some(row) = self.rows.iter().position(is_back) {
            self.undone = None;
            return self.select(row);
        }
        match self.rows.iter().position(is_same) {
            Some(row) => self.cursor = row,
            None => self.select(self.cursor),
        }
    }

    pub(super) fn select(&mut self, row: usize) {
        self.cursor = row.min(self.rows.len().saturating_sub(1));
        self.context_scroll = 0;
    }

    pub(super) fn select_card(&mut self, card: Option<&Arc<Card>>) {
        let is_its = |need: &Need| {
            need.card()
                .zip(card)
                .is_some_and(|(one, other)| Arc::ptr_eq(one, other))
        };
        self.select(self.rows.iter().position(is_its).unwrap_or(self.cursor));
    }

    pub(super) fn step(&mut self, by: isize) {
        self.undone = None;
        self.select(self.cursor.saturating_add_signed(by));
    }

    /// After the last comes the first.
    pub(super) fn step_round(&mut self) {
        self.select((self.cursor + 1) % self.rows.len().max(1));
    }
}
