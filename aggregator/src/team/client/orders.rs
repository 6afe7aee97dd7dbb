//! Orders on their way to a team server.
//!
//! Each is stored here before it is sent, and stays until the server has a receipt for it. The
//! server acts once for an id, so sending one again is how its outcome is found out.

use super::{CALL, Client, READ_ONLY, signed};
use crate::{
    database::{Mode, receipts as table},
    rpc::{cause, within},
};
use fleet_model::receipts;
use fleet_proto::{Order, Outcome, Receipt, Scrub, Stage, action::What, now};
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
        AlreadyExists, FailedPrecondition, NotFound, OutOfRange, PermissionDenied, Unauthenticated,
    };
    matches!(
        status.code(),
        Unauthenticated
            | PermissionDenied
            | NotFound
            | FailedPrecondition
            | AlreadyExists
            | OutOfRange
    )
}

impl Client {
    pub(crate) async fn submit(&self, order: Order, who: &str) -> Result<Receipt, String> {
        let board = self.ledger.current();
        if let Some(home) = board
            .home(&order.home)
            .filter(|it| self.is_read_only(&it.state.label))
        {
            return Err(format!("{} takes no writes: {READ_ONLY}", home.state.label));
        }
        self.connection()
            .map_err(|why| format!("{why}; nothing was sent"))?;
        // That changes a receipt which the server has, and makes none.
        if let Some(What::TellAgain(_)) = order.action.as_ref().and_then(|it| it.what.as_ref()) {
            return self.send(&order).await.map_err(|status| cause(&status));
        }
        let (to_store, who) = (order.clone(), who.to_owned());
        let stored = self.records.commit(move |transaction| {
            let entrusted =
                receipts::entrust(to_store, &who, &table::open(transaction)?, &board, now());
            if let Ok(receipt) = &entrusted {
                table::put(transaction, receipt, "", false)?;
            }
            Ok(entrusted)
        });
        let stored = stored
            .await
            .map_err(|error| format!("nothing was sent, as no receipt can be written: {error}"))?;
        let unconfirmed = stored.map_err(|refusal| refusal.to_string())?;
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
                    return Err(cause(&status));
                }
                Err(_) => is_first = false,
            }
            sleep(RETRY).await;
        }
        Ok(unconfirmed)
    }

    async fn send(&self, order: &Order) -> Result<Receipt, Status> {
        let mut connection = self.connection().map_err(Status::unavailable)?;
        let request = signed(order.clone(), &self.invitation);
        let mut receipt = within(CALL, connection.submit(request)).await?;
        receipt.scrub();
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

    /// Sends each unconfirmed decision again. Any other action could do harm by coming late.
    pub(crate) async fn settle(&self) {
        if self.connection().is_err() {
            return;
        }
        let stored = self
            .records
            .database
            .run(Mode::Read, table::for_board)
            .await;
        for receipt in stored.into_iter().flatten().map(|it| it.receipt) {
            let (Some(order), Stage::Unknown) = (&receipt.order, receipt.stage()) else {
                continue;
            };
            if self.ledger.server_has_receipt(&order.id) {
                self.forget(&order.id).await;
            } else if receipts::is_pending(&receipt, now()) {
                self.send_again(&receipt, order).await;
            }
        }
    }

    async fn send_again(&self, receipt: &Receipt, order: &Order) {
        match self.send(order).await {
            Ok(settled) => {
                if !self.ledger.server_has_receipt(&order.id) {
                    self.ledger.put_server_receipt(settled);
                }
                self.forget(&order.id).await;
            }
            // The server has no receipt of an earlier try either, or it would be on the board.
            Err(status) if is_refusal(&status) && status.code() != Code::FailedPrecondition => {
                let outcome = Outcome::refused(cause(&status));
                let refused =
                    receipts::after_sending(receipt, &outcome, &self.ledger.board(), now());
                let _ = self
                    .records
                    .commit(move |it| table::put(it, &refused, "", false))
                    .await;
            }
            Err(_) => {}
        }
    }
}
