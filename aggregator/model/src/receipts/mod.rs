//! The life of a receipt, as pure steps. The engine stores what each gives, and carries it out.
//!
//! ```text
//! admit ─┬─ refused
//!        ├─ waiting: for an undo, its host or its turn ── withdrawn, or refused
//!        │     │ next
//!        └─ sending ◄──────────────────── outcome unknown
//!              └─ prepare, after_sending ─┬─ recorded ── the first mate is told (`telling`)
//!                                         └─ refused, outcome unknown, or waiting again
//! ```
//!
//! An action that is only words also waits while its first mate is not ready (`waiting`).

mod admission;
mod receipt;
mod sending;
pub mod telling;
#[cfg(test)]
mod tests;
pub mod waiting;

pub use admission::{admit, check_order, entrust};
pub use receipt::{Awaits, Order, Receipt, Stage, Telling, Told, Wait};
pub use sending::{after_sending, next, prepare};

use crate::board::Board;
use std::sync::Arc;

/// How long anything waits, or an unknown outcome is pursued.
pub const LAPSE_SECS: i64 = 86_400;

/// What is to be done about a receipt. Each that holds one is stored before anything else happens.
#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    Store(Receipt),
    /// Send its action to its home.
    Send(Receipt),
    /// Tell its home's first mate.
    Tell(Receipt),
}

impl Step {
    /// What is to be stored.
    pub fn receipt(&self) -> Option<&Receipt> {
        match self {
            Self::Wait => None,
            Self::Store(receipt) | Self::Send(receipt) | Self::Tell(receipt) => Some(receipt),
        }
    }
}

/// What a step is chosen from.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// At least every receipt that is pending. For a step that is taken, they must be read, and the
    /// step stored, in one transaction.
    pub pending: &'a [Arc<Receipt>],
    pub board: &'a Board,
    pub now: i64,
}

impl Board {
    /// For a guess at a step.
    pub fn situation(&self, now: i64) -> Situation<'_> {
        Situation {
            pending: &self.receipts,
            board: self,
            now,
        }
    }
}

impl<'a> Situation<'a> {
    /// The other pending receipts for the same home, by whichever route.
    fn beside(self, receipt: &'a Receipt) -> impl Iterator<Item = &'a Arc<Receipt>> {
        self.pending.iter().filter(move |other| {
            other.is_pending(self.now)
                && other.id() != receipt.id()
                && self.board.is_same_home(other.home(), receipt.home())
        })
    }

    /// The pending decision of the same need, if there is one. Of two, chance would pick the winner.
    fn rival(self, receipt: &'a Receipt) -> Option<&'a Arc<Receipt>> {
        let action = receipt.action();
        self.beside(receipt).find(|other| {
            let other = other.action();
            let is_same_call = action.call_digest().is_some() && other.call_digest().is_some();
            let is_same_need =
                action.need_digest().is_some() && action.need_digest() == other.need_digest();
            other.task == action.task && (is_same_call || is_same_need)
        })
    }
}
