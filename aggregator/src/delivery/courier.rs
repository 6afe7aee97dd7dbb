//! Finishes what was left open: held answers, words that wait for a first mate, and sends whose
//! outcome nobody saw.

use super::{Dispatcher, Error, Situation};
use fleet_model::receipts::{self, Step, waiting};
use fleet_proto::{Receipt, Via, now};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::{task::JoinSet, time::sleep};

/// A step can fall due as time passes, so open receipts are looked at this often.
const TICK: Duration = Duration::from_millis(500);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// The least rest between two checks of a first mate's pane. It grows to five times this.
const CHECK_REST: Duration = Duration::from_secs(1);
/// Through `fm-on.sh` each check takes a turn in the host's queue.
const FALLBACK_CHECK_REST: Duration = Duration::from_secs(5);

fn next_step(at: Situation) -> Step {
    match receipts::superseded(at.receipt, at.open, at.board, now()) {
        Some(receipt) => Step::Store(receipt),
        None => receipts::next(at.receipt, at.board, now()),
    }
}

impl Dispatcher {
    pub(crate) async fn keep_delivering(self: Arc<Self>) {
        let (mut busy, mut jobs) = (HashSet::new(), JoinSet::new());
        loop {
            while let Some(Ok(id)) = jobs.try_join_next() {
                busy.remove(&id);
            }
            for receipt in self.due_receipts() {
                if busy.insert(receipt.id().to_owned()) {
                    jobs.spawn(self.clone().settle(receipt));
                }
            }
            self.rest_between_looks(|it| !receipts::is_settled(it, now()))
                .await;
        }
    }

    /// Rests for a tick. If no receipt is of concern, it goes on until the receipts change.
    pub(super) async fn rest_between_looks(&self, is_of_concern: impl Fn(&Receipt) -> bool) {
        sleep(TICK).await;
        let mut boards = self.hub.ledger.subscribe();
        let known = boards.borrow().receipts.clone();
        if !known.iter().any(is_of_concern) {
            let _ = boards
                .wait_for(|it| !Arc::ptr_eq(&it.receipts, &known))
                .await;
        }
    }

    /// A guess from the board, which spares a transaction for each receipt that only waits.
    fn due_receipts(&self) -> Vec<Receipt> {
        let board = self.hub.ledger.board();
        let (all, now) = (board.receipts.iter(), now());
        let open: Vec<_> = all
            .filter(|it| !receipts::is_settled(it, now))
            .cloned()
            .collect();
        let is_due = |receipt: &&_| {
            let situation = Situation {
                receipt,
                open: &open,
                board: &board,
            };
            let needs_a_check = waiting::is_waiting(receipt) && !waiting::is_behind(receipt, &open);
            (needs_a_check || next_step(situation) != Step::Wait)
                && !self.senders.is_in_own_hand(receipt.id())
        };
        open.iter().filter(is_due).cloned().collect()
    }

    async fn settle(self: Arc<Self>, receipt: Receipt) -> String {
        let id = receipt.id().to_owned();
        let has_step = receipts::next(&receipt, &self.hub.ledger.board(), now()) != Step::Wait;
        let moved = match waiting::is_waiting(&receipt) && !has_step {
            true => self.check_wait(&receipt).await,
            false => self
                .move_on(&id, None, |at| Ok(next_step(at)))
                .await
                .map(drop),
        };
        match moved {
            Ok(()) | Err(Error::Busy) => {}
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
        let checked = receipt.clone();
        let step = move |at: Situation| {
            // Another process may have typed it since, and then the check is of no use.
            Ok(match at.receipt.telling == checked.telling {
                true => waiting::after_check(at.receipt, &found, through_parent, at.board, now()),
                false => Step::Wait,
            })
        };
        self.move_on(receipt.id(), None, step).await.map(drop)
    }
}
