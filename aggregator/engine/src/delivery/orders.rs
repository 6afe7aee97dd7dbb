//! Takes an order in, and sees it through to its first rest.

use super::{Asker, Dispatcher};
use crate::Error;
use fleet_model::{
    ReceiptId,
    receipts::{self, Order, Receipt, Situation, Step},
    verbs::Delivery,
};
use fleet_proto::now;
use fleet_store::receipts as table;
use std::{sync::Arc, time::Duration};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

/// After this, whoever gave an order is told how far it has got, and a courier has the rest.
const PATIENCE: Duration = Duration::from_secs(240);
/// A receipt that only waits is claimed for a moment whenever it is looked over.
const CLAIM_PATIENCE: Duration = Duration::from_secs(1);
/// How long an outcome may stay unstored before whoever gave the order is told so.
const STORE_PATIENCE: Duration = Duration::from_secs(3);
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

impl Dispatcher {
    /// Ends when the order has ended, or waits for longer than a moment. `stored` is given its first
    /// receipt.
    pub(crate) async fn submit(
        self: &Arc<Self>,
        order: Order,
        who: &str,
        stored: oneshot::Sender<Receipt>,
    ) -> Result<Receipt, Error> {
        ReceiptId::parse(&order.id).ok_or(Error::BadId)?;
        let id = match order.action.verb.spec().delivery {
            Delivery::ReceiptStep(_) => order.action.field("receipt").into(),
            _ => order.id.clone(),
        };
        let (dispatcher, who, claimed) = (self.clone(), who.to_owned(), id.clone());
        // A task of its own, so that the receipt is finished even if the caller goes.
        let taken = tokio::spawn(async move {
            let receipt = dispatcher.take(&claimed, order, who, stored).await?;
            Ok(dispatcher.see_through(receipt).await)
        });
        tokio::select! {
            taken = taken => taken.unwrap_or(Err(Error::Busy)),
            problem = self.stays_unstored(&id) => Err(Error::OutcomeUnstored(problem)),
        }
    }

    async fn take(
        self: &Arc<Self>,
        id: &ReceiptId,
        order: Order,
        who: String,
        stored: oneshot::Sender<Receipt>,
    ) -> Result<Receipt, Error> {
        let claim;
        let (step, before) = if let Delivery::ReceiptStep(step) = order.action.verb.spec().delivery
        {
            order.action.check()?;
            let waited = timeout(CLAIM_PATIENCE, self.claims.wait_to_take(id)).await;
            claim = waited.map_err(|_| Error::Busy)?;
            let order = order.id;
            self.choose_step(&claim, Some(Asker { who, order }), step)
                .await?
        } else {
            claim = self.claims.wait_to_take(id).await;
            self.admit(order, who).await?
        };
        let _ = stored.send(step.receipt().unwrap_or(&before).clone());
        let receipt = self.carry_out(step).await.unwrap_or(before);
        drop(claim);
        Ok(receipt)
    }

    /// An order that has been admitted before gets the receipt that it has, and no step.
    async fn admit(self: &Arc<Self>, order: Order, who: String) -> Result<(Step, Receipt), Error> {
        let (dispatcher, board) = (self.clone(), self.hub.ledger.current());
        let admitted = self.records.commit(move |transaction| {
            if let Some(row) = table::get(transaction, &order.id)? {
                let is_same = |it: &Arc<Receipt>| it.who == who && it.order.action == order.action;
                let known = row.receipt.ok().filter(is_same).ok_or(Error::IdTaken);
                return Ok(known.map(|it| (Step::Wait, Receipt::clone(&it))));
            }
            let at = Situation {
                pending: &table::for_a_courier(transaction)?,
                ..board.situation(now())
            };
            let step = receipts::admit(order.clone(), &who, at);
            dispatcher.store(transaction, &step, &who)?;
            Ok(Ok((step, Receipt::of(order, &who, at.now))))
        });
        admitted.await?
    }

    /// Waits out a receipt's turn. Those ahead of it are moved on too, as their decks may have gone.
    async fn see_through(self: &Arc<Self>, mut receipt: Receipt) -> Receipt {
        let until = tokio::time::Instant::now() + PATIENCE;
        while receipt.is_about_to_end() && tokio::time::Instant::now() < until {
            let board = self.hub.ledger.current();
            let is_ahead = |it: &&Arc<Receipt>| {
                it.is_about_to_end()
                    && board.is_same_home(it.home(), receipt.home())
                    && (it.is_under_way()
                        || (it.created_at, it.id()) <= (receipt.created_at, receipt.id()))
            };
            for ahead in board.receipts.iter().rev().filter(is_ahead) {
                if receipts::next(ahead, board.situation(now())) != Step::Wait {
                    let _ = self.move_on(ahead.id(), receipts::next).await;
                }
            }
            let changed = self.hub.ledger.receipts_differ_from(&board.receipts);
            if timeout(BETWEEN_LOOKS, changed).await.is_err() {
                self.records.refresh().await;
            }
            if let Some(latest) = self.hub.ledger.current().receipt(receipt.id()) {
                receipt = Receipt::clone(latest);
            }
        }
        receipt
    }

    async fn stays_unstored(&self, id: &ReceiptId) -> String {
        let mut unstored = self.unstored.subscribe();
        loop {
            let _ = unstored.wait_for(|it| it.contains_key(id)).await;
            sleep(STORE_PATIENCE).await;
            if let Some(problem) = unstored.borrow().get(id) {
                return problem.clone();
            }
        }
    }
}
