//! Orders on their way to a team server.
//!
//! Each is stored here before it is sent, and stays until the server has a receipt for it. The
//! server acts once for an id, so sending one again is how its outcome is found out.

use super::{CALL, Client, READ_ONLY, receipt_in, signed};
use crate::{
    Error,
    rpc::{cause, within},
};
use fleet_model::{
    Refusal,
    receipts::{self, Order, Receipt, Situation, Stage},
    verbs::Delivery,
};
use fleet_proto::now;
use fleet_store::receipts as table;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep};
use tonic::{Code, Status};

/// How long the person who gave an order waits for a server that has gone quiet.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(500);
const SETTLE_EVERY: Duration = Duration::from_secs(2);

/// The server did not take this request.
fn is_refusal(status: &Status) -> bool {
    use Code::{
        AlreadyExists, FailedPrecondition, InvalidArgument, NotFound, OutOfRange, PermissionDenied,
        Unauthenticated,
    };
    matches!(
        status.code(),
        Unauthenticated
            | PermissionDenied
            | NotFound
            | InvalidArgument
            | FailedPrecondition
            | AlreadyExists
            | OutOfRange
    )
}

impl Client {
    pub(crate) async fn submit(&self, order: Order, who: &str) -> Result<Receipt, Error> {
        let board = self.ledger.current();
        if let Some(home) = board
            .home(&order.home)
            .filter(|it| self.is_read_only(&it.state.label))
        {
            let (label, why) = (home.state.label.clone(), READ_ONLY.into());
            return Err(Refusal::ReadOnly { label, why }.into());
        }
        let unsent = |status| Error::Server(format!("{}; nothing was sent", cause(&status)));
        self.connection().map_err(unsent)?;
        // That changes a receipt which the server has, and makes none.
        if let Delivery::ReceiptStep(_) = order.action.verb.spec().delivery {
            return Ok(self.send(&order).await?);
        }
        let (to_store, who) = (order.clone(), who.to_owned());
        let stored = self.records.commit(move |transaction| {
            let pending = table::for_a_courier(transaction)?;
            let at = Situation {
                pending: &pending,
                ..board.situation(now())
            };
            let entrusted = receipts::entrust(to_store, &who, at);
            if let Ok(receipt) = &entrusted {
                table::put(transaction, receipt, "")?;
            }
            Ok(entrusted)
        });
        let unconfirmed = stored.await??;
        let (started, mut is_first) = (Instant::now(), true);
        while started.elapsed() < PATIENCE {
            match self.send(&order).await {
                Ok(receipt) => {
                    self.forget(&order.id).await;
                    return Ok(receipt);
                }
                // A later refusal says nothing of what the first try did.
                Err(status) if is_first && is_refusal(&status) => {
                    self.forget(&order.id).await;
                    return Err(status.into());
                }
                Err(_) => is_first = false,
            }
            sleep(RETRY).await;
        }
        Ok(unconfirmed)
    }

    async fn send(&self, order: &Order) -> Result<Receipt, Status> {
        let request = signed(order.into(), &self.invitation);
        let receipt = receipt_in(within(CALL, self.connection()?.submit(request)).await?)?;
        // Its own update may be a moment behind this reply.
        if !self.ledger.server_has_receipt(receipt.id()) {
            self.ledger.put_server_receipt(receipt.clone());
        }
        Ok(receipt)
    }

    async fn forget(&self, id: &str) {
        let id = id.to_owned();
        let _ = self.records.commit(move |it| table::remove(it, &id)).await;
    }

    pub(crate) async fn keep_settling(self: Arc<Self>) {
        loop {
            sleep(SETTLE_EVERY).await;
            self.settle().await;
        }
    }

    /// Sends each unconfirmed decision again.
    async fn settle(&self) {
        if self.connection().is_err() {
            return;
        }
        for receipt in self.ledger.own_receipts() {
            if self.ledger.server_has_receipt(receipt.id()) {
                self.forget(receipt.id()).await;
            } else if receipt.is_unconfirmed_decision(now()) {
                self.send_again(&receipt).await;
            }
        }
    }

    async fn send_again(&self, receipt: &Receipt) {
        match self.send(&receipt.order).await {
            Ok(_) => self.forget(receipt.id()).await,
            // The server has no receipt of an earlier try either, or it would be on the board.
            Err(status) if is_refusal(&status) && status.code() != Code::FailedPrecondition => {
                let refused = receipt.moved(Stage::Refused, cause(&status), now());
                let _ = self
                    .records
                    .commit(move |it| table::put(it, &refused, ""))
                    .await;
            }
            Err(_) => {}
        }
    }
}
