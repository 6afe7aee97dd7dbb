//! Finishes what was left open: held answers, and sends whose outcome nobody saw.

use super::{Dispatcher, Error, Situation};
use fleet_model::receipts::{self, Step};
use fleet_proto::{Receipt, now};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::{task::JoinSet, time::sleep};

/// A step can fall due as time passes, so open receipts are looked at this often.
const TICK: Duration = Duration::from_millis(500);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(5);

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
            for id in self.due_receipts() {
                if busy.insert(id.clone()) {
                    jobs.spawn(self.clone().settle(id));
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
    fn due_receipts(&self) -> Vec<String> {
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
            next_step(situation) != Step::Wait && !self.senders.is_in_own_hand(receipt.id())
        };
        open.iter()
            .filter(is_due)
            .map(|it| it.id().to_owned())
            .collect()
    }

    async fn settle(self: Arc<Self>, id: String) -> String {
        match self.move_on(&id, None, |at| Ok(next_step(at))).await {
            Ok(_) | Err(Error::Busy) => {}
            Err(error) => {
                tracing::warn!(receipt = id, %error, "not settled");
                sleep(REST_AFTER_FAILURE).await;
            }
        }
        id
    }
}
