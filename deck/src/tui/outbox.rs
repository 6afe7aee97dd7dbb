//! What the captain has decided on this board, from the key press until its receipt comes.

use super::{dialogs::Dialog, effects::Ticket};
use aggregator::{Board, Card};
use fleet_model::{needs::Need, words};
use fleet_proto::Action;

/// What a dialog asks to have sent.
#[derive(Clone)]
pub(super) struct Order {
    pub(super) home: String,
    pub(super) action: Action,
    /// Whether to keep it for a home that is offline.
    pub(super) hold: bool,
    /// The draft that its success clears.
    pub(super) draft_key: String,
}

impl Order {
    pub(super) fn decides(&self, need: &Need) -> bool {
        need.is_decided_by(&self.home, &self.action)
    }

    /// Such as `answer reef/pick-region`.
    pub(super) fn subject(&self, board: &Board) -> String {
        let label = board.home(&self.home).map_or("", |home| &home.state.label);
        format!(
            "{} {}",
            self.action.verb(),
            words::join([label, &self.action.task], "/")
        )
    }
}

/// A decision that can still be undone.
pub(super) struct Waiting {
    pub(super) ticket: Ticket,
    pub(super) order: Order,
    pub(super) due_at: i64,
    /// It opens again, as it was, on an undo.
    pub(super) dialog: Dialog,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// Oldest first.
    pub(super) waiting: Vec<Waiting>,
    pub(super) under_way: Vec<(Ticket, Order)>,
    /// The decisions that were refused after their dialog had closed, each with why.
    pub(super) refused: Vec<(Order, String)>,
}

impl Outbox {
    pub(super) fn orders(&self) -> impl Iterator<Item = &Order> {
        let waiting = self.waiting.iter().map(|it| &it.order);
        waiting.chain(self.under_way.iter().map(|(_, order)| order))
    }

    pub(super) fn decides_call(&self, call: &Card) -> bool {
        let is_its = |order: &Order| order.home == call.home_id && order.action.task == call.id();
        call.is_call()
            && self
                .orders()
                .any(|order| is_its(order) && order.action.call_digest().is_some())
    }

    pub(super) fn why_refused(&self, need: &Need) -> Option<&str> {
        let mut refused = self.refused.iter();
        let (_, why) = refused.rfind(|(order, _)| order.decides(need))?;
        Some(why)
    }

    pub(super) fn take_waiting(&mut self, ticket: Ticket) -> Option<Waiting> {
        self.waiting.extract_if(.., |it| it.ticket == ticket).next()
    }

    pub(super) fn take_under_way(&mut self, ticket: Ticket) -> Option<Order> {
        let (_, order) = self.under_way.extract_if(.., |it| it.0 == ticket).next()?;
        Some(order)
    }
}
