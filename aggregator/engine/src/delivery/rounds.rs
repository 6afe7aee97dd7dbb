//! Carries on every stored receipt that has a step to come, whichever process took it in.

use super::Dispatcher;
use crate::Error;
use fleet_model::receipts::{self, Awaits, Receipt, Situation, Step, waiting};
use fleet_proto::{Via, now};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

/// A step can fall due as time passes, so those that have one are looked at this often.
const TICK: Duration = Duration::from_millis(250);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// The least rest between two checks of a first mate's pane. It grows to five times this.
const CHECK_REST: Duration = Duration::from_secs(1);
/// Through `fm-on.sh` each check takes a turn in the host's queue.
const FALLBACK_CHECK_REST: Duration = Duration::from_secs(5);

impl Dispatcher {
    pub(crate) async fn keep_delivering(self: Arc<Self>) {
        let (mut busy, mut jobs) = (HashSet::new(), JoinSet::new());
        loop {
            while let Some(Ok(id)) = jobs.try_join_next() {
                busy.remove(&id);
            }
            let known = self.hub.ledger.board().receipts.clone();
            for receipt in self.due_receipts() {
                if busy.insert(receipt.id().to_owned()) {
                    jobs.spawn(self.clone().settle(receipt));
                }
            }
            self.rest(&known, |it| it.needs_a_courier(now())).await;
        }
    }

    /// Rests until the receipts change, or for a tick if one of them is of concern.
    pub(super) async fn rest(
        &self,
        known: &Arc<Vec<Arc<Receipt>>>,
        is_of_concern: impl Fn(&Receipt) -> bool,
    ) {
        let changed = self.hub.ledger.receipts_differ_from(known);
        match known.iter().any(|it| is_of_concern(it)) {
            true => drop(timeout(TICK, changed).await),
            false => changed.await,
        }
    }

    /// A guess from the board, which spares a transaction for each receipt that only waits.
    fn due_receipts(&self) -> Vec<Arc<Receipt>> {
        let (board, now) = (self.hub.ledger.board(), now());
        let open = board.receipts.iter().filter(|it| it.needs_a_courier(now));
        let open: Vec<_> = open.cloned().collect();
        let at = Situation {
            pending: &open,
            ..board.situation(now)
        };
        let is_due = |receipt: &&Arc<Receipt>| {
            let needs_a_check =
                receipt.awaits() != Awaits::Nothing && !waiting::is_behind(receipt, &open);
            (needs_a_check || receipts::next(receipt, at) != Step::Wait)
                && !self.claims.is_claimed_here(receipt.id())
        };
        open.iter().rev().filter(is_due).cloned().collect()
    }

    async fn settle(self: Arc<Self>, receipt: Arc<Receipt>) -> String {
        let (id, board) = (receipt.id().to_owned(), self.hub.ledger.board());
        let has_step = receipts::next(&receipt, board.situation(now())) != Step::Wait;
        drop(board);
        let moved = match receipt.awaits() != Awaits::Nothing && !has_step {
            true => self.check_wait(&receipt).await,
            false => self.move_on(&id, receipts::next).await.map(drop),
        };
        match moved {
            Ok(()) => {}
            Err(Error::Busy) => sleep(TICK).await,
            Err(error) => {
                tracing::warn!(receipt = id, %error, "not settled");
                sleep(REST_AFTER_FAILURE).await;
            }
        }
        id
    }

    /// Looks at the pane that the receipt waits for, and rests if nothing has changed there.
    async fn check_wait(self: &Arc<Self>, receipt: &Receipt) -> Result<(), Error> {
        let (found, through_parent) = self.check_pane(receipt).await;
        let board = self.hub.ledger.board();
        if waiting::after_check(receipt, &found, through_parent, &board, now()) == Step::Wait {
            let least = match board.home(receipt.home()).map(|home| home.state.via()) {
                Some(Via::FmOn) => FALLBACK_CHECK_REST,
                _ => CHECK_REST,
            };
            let minutes = (now() - receipt.updated_at) / 60;
            sleep(least * minutes.clamp(1, 5) as u32).await;
            return Ok(());
        }
        let checked = receipt.telling.clone();
        // Another process may have typed it since, and then the check is of no use.
        let step = move |stored: &Receipt, at: Situation| match stored.telling == checked {
            true => waiting::after_check(stored, &found, through_parent, at.board, at.now),
            false => Step::Wait,
        };
        self.move_on(receipt.id(), step).await.map(drop)
    }
}
