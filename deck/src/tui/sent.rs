//! The orders given on this board, from the key press until their receipts come to rest.
//!
//! The receipts say how each stands. This keeps only what the screen needs besides.

use super::dialogs::Dialog;
use fleet_model::{
    ReceiptId,
    board::{Board, Card},
    receipts::{Order, Receipt},
    verbs::Action,
};
use std::{collections::HashSet, sync::Arc};

/// What a dialog asks to have sent.
pub(super) struct Filled {
    pub(super) home: String,
    pub(super) action: Action,
    pub(super) may_wait_for_host: bool,
    /// The draft that its success clears.
    pub(super) draft_key: String,
}

pub(super) struct Given {
    pub(super) order: Order,
    pub(super) draft_key: String,
    /// What was taken out of a chat's box, to be put back if it is refused.
    pub(super) typed: Option<String>,
    /// That of a decision, which opens again as it was on an undo.
    pub(super) dialog: Option<Dialog>,
    pub(super) has_receipt: bool,
}

#[derive(Default)]
pub(super) struct Sent {
    /// Oldest first.
    pub(super) given: Vec<Given>,
    /// The receipts for which an undo has been asked, and not yet answered.
    pub(super) undoing: HashSet<ReceiptId>,
    /// What came of each order since the board closed. `None` while it is open.
    pub(super) last_words: Option<Vec<String>>,
}

impl Sent {
    /// The decisions whose needs are left off the screen.
    pub(super) fn decisions(&self) -> impl Iterator<Item = &Order> {
        let orders = self.given.iter().map(|given| &given.order);
        orders.filter(|it| it.action.verb.settles_a_need() && !self.undoing.contains(&it.id))
    }

    pub(super) fn decides_call(&self, call: &Card) -> bool {
        let is_its = |order: &Order| *order.home == call.home_id && order.action.task == call.id();
        call.is_call()
            && self
                .decisions()
                .any(|it| is_its(it) && it.action.call_digest().is_some())
    }

    /// This person's latest decision that can be undone, whichever front end it was given on.
    pub(super) fn undoable<'a>(
        &self,
        board: &'a Board,
        account: &'a str,
    ) -> Option<&'a Arc<Receipt>> {
        let mut waiting = board.waiting_orders_of(account);
        waiting.find(|it| it.awaits_undo() && !self.undoing.contains(it.id()))
    }

    pub(super) fn find(&mut self, id: &str) -> Option<&mut Given> {
        self.given.iter_mut().find(|given| *given.order.id == *id)
    }

    pub(super) fn take(&mut self, id: &str) -> Option<Given> {
        self.given
            .extract_if(.., |given| *given.order.id == *id)
            .next()
    }
}
