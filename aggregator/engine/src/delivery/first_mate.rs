//! Tells a home's first mate.

use super::Dispatcher;
use crate::hub::WRITE_PATIENCE;
use fleet_model::{
    reads::{Read, ReadError, ReadKind},
    receipts::{
        Awaits, Receipt,
        telling::{self, Way},
        waiting,
    },
    rules,
    verbs::Verb,
};
use fleet_proto::{Hindrance, Outcome, Tell, Typing, Via};

/// What is typed to a first mate.
#[derive(Clone, Copy)]
enum Words {
    Whole,
    /// Only that a note waits in its inbox.
    Reminder,
}

impl Dispatcher {
    /// Leaves a note where there is an inbox, and types to the pane unless Firstmate wakes the
    /// first mate for that. Says too whether the pane was reached through the parent.
    pub(super) async fn tell(&self, receipt: &Receipt) -> (Outcome, bool) {
        if let Err(outcome) = self.check_head(receipt).await {
            return (outcome, false);
        }
        let noted = self
            .try_way(&telling::way_to_inbox(receipt), receipt.id())
            .await;
        if noted.queued && !noted.woke_owner {
            let (reminded, through_parent) = self.try_pane(receipt, Words::Reminder, false).await;
            return (telling::after_reminding(&reminded), through_parent);
        }
        if !noted.not_tried || telling::is_in_inbox(receipt) {
            return (noted, false);
        }
        if waiting::is_behind(receipt, &self.hub.ledger.current().receipts) {
            let behind = Outcome::refused("earlier words for it are still to be typed");
            return (behind.with_typing(Typing::Waits), false);
        }
        self.try_pane(receipt, Words::Whole, false).await
    }

    /// An approval goes only while its host's git still has its commit at the head.
    async fn check_head(&self, receipt: &Receipt) -> Result<(), Outcome> {
        let (action, board) = (receipt.action(), self.hub.ledger.current());
        let is_in_sight = board
            .home(receipt.home())
            .is_some_and(|it| it.report().changes.iter().any(|it| it.task == action.task));
        if action.verb != Verb::Approve || !is_in_sight || telling::is_in_inbox(receipt) {
            return Ok(());
        }
        let read = self
            .hub
            .read(receipt.home(), Read::of_task(ReadKind::Head, &action.task))
            .await;
        let listing = read
            .map_err(|error| match error {
                ReadError::Unreachable(why) => Outcome::hindered(Hindrance::Unreachable, why),
                error => Outcome::refused(format!("its commit cannot be checked: {error}")),
            })?
            .listing;
        let head = listing.and_then(|it| it.change).unwrap_or_default().head;
        rules::check_head(action.field("head"), &head).map_err(Outcome::refused)
    }

    /// As [`Self::tell`] for words that wait, but it types nothing.
    pub(super) async fn check_pane(&self, receipt: &Receipt) -> (Outcome, bool) {
        let words = match telling::is_in_inbox(receipt) {
            true => Words::Reminder,
            false => Words::Whole,
        };
        self.try_pane(receipt, words, true).await
    }

    async fn try_pane(
        &self,
        receipt: &Receipt,
        words: Words,
        only_checks: bool,
    ) -> (Outcome, bool) {
        let (id, text) = match words {
            Words::Whole => (
                receipt.id().to_owned(),
                receipt.action().notice().unwrap_or_default(),
            ),
            Words::Reminder => (
                format!("{}-{}", receipt.id(), receipt.tries),
                telling::INBOX_REMINDER.into(),
            ),
        };
        let tell = Tell {
            text,
            pane: self.hub.first_mate_pane(receipt.home()),
            only_checks,
            mate: String::new(),
        };
        let board = self.hub.ledger.current();
        let is_out_of_sight = board
            .home(receipt.home())
            .is_some_and(|it| it.state.via() == Via::FmOn);
        let mut result = (Outcome::not_tried("that home is not on the board"), false);
        for way in telling::ways_to_pane(receipt, &board, tell) {
            let outcome = self.try_way(&way, &id).await;
            if !outcome.not_tried {
                return (outcome, way.through_parent);
            }
            // A home that is in sight knows best why its first mate cannot be found.
            if !way.through_parent || is_out_of_sight || receipt.awaits() == Awaits::Reading {
                result = (outcome, way.through_parent);
            }
        }
        result
    }

    async fn try_way(&self, way: &Way, id: &str) -> Outcome {
        let ledger = &self.hub.ledger;
        ledger.until_connected(&way.home, WRITE_PATIENCE).await;
        let board = ledger.board();
        let (Some(home), Ok(route)) = (board.home(&way.home), self.hub.route(&way.home)) else {
            let which = if way.through_parent {
                "its parent"
            } else {
                "its home"
            };
            return Outcome::hindered(Hindrance::Unreachable, format!("{which} cannot be reached"));
        };
        if !home.state.read_only.is_empty() {
            return Outcome::not_tried("it is reached through a home that takes no writes");
        }
        route.act(way.request.clone(), id).await
    }
}
