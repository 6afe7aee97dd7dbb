//! What the screen works out from a board: its needs, and the lanes of one tab. On a large fleet
//! that takes longer than a key may wait, so it needs nothing but a [`Plan`], on any thread.

use super::{
    grid::{self, Choices, Lane},
    marks::Findings,
    overview::Overview,
};
use fleet_model::board::Board;
use fleet_model::{
    events::Tracker,
    needs::{Need, Needs},
    receipts::Order,
};
use std::sync::Arc;

/// A board with fewer cards than this is laid out on the input thread.
const MANY_CARDS: usize = 5000;

pub(super) struct Plan {
    pub(super) board: Arc<Board>,
    /// A home's id, or `None` for All.
    pub(super) tab: Option<String>,
    pub(super) choices: Choices,
    /// The decisions that are on their way, whose needs are left out.
    pub(super) decided: Vec<Order>,
    pub(super) now: i64,
    /// To find what is new on the board.
    pub(super) tracker: Option<Tracker>,
    /// Of the layout that was on show when this was planned.
    pub(super) follows: u64,
}

pub(super) struct Layout {
    pub(super) board: Arc<Board>,
    pub(super) needs: Needs,
    pub(super) unread_replies: Vec<fleet_model::chat::Reply>,
    pub(super) lanes: Vec<Lane>,
    /// Of all homes.
    pub(super) overview: Overview,
    /// The count on the All tab.
    pub(super) open_cards: usize,
    pub(super) findings: Option<Findings>,
    pub(super) follows: u64,
}

impl Plan {
    pub(super) fn is_slow(&self) -> bool {
        self.board.all.count_open() >= MANY_CARDS
    }

    pub(super) fn lay_out(self) -> Layout {
        let is_decided = |need: &Need| {
            self.decided
                .iter()
                .any(|order| need.is_decided_by(&order.home, &order.action))
        };
        let mut needs = self.board.needs(self.now);
        needs.waiting.retain(|need| !is_decided(need));
        needs.later.retain(|need| !is_decided(need));
        let home = self.tab.and_then(|id| self.board.home(&id));
        let lanes = grid::lanes(&self.board, home, &needs.by_card(), self.choices);
        let find = |tracker| Findings::up_to(&self.board, tracker, self.now);
        Layout {
            findings: self.tracker.map(find),
            unread_replies: self.board.unread_replies(self.now),
            overview: Overview::of(&self.board, &self.board.homes, self.now),
            open_cards: self.board.all.count_open(),
            board: self.board,
            needs,
            lanes,
            follows: self.follows,
        }
    }
}
