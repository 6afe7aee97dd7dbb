//! The fleet as one member of a team may use it. Each of the server's front ends goes through this,
//! or through the grant's views of the board. What they check by themselves only decides what they
//! offer.

use crate::{
    database::person,
    delivery::{self, Denials, Dispatcher},
    journal::Journal,
};
use fleet_model::{
    access::{Denial, Grant},
    board::Board,
    needs::Need,
};
use fleet_proto::{Happening, HistoryRequest, Look, Order, Receipt, Scrub, Sight, Stage, now};
use std::sync::Arc;
use tokio::sync::watch;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Delivery(#[from] delivery::Error),
    #[error("{0}")]
    Failed(String),
}

/// What a process that collects the fleet itself has.
#[derive(Clone)]
pub(crate) struct Collected {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) denials: Arc<Denials>,
}

#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) grant: Grant,
    pub(crate) fleet: Collected,
}

impl Access {
    fn board(&self) -> Arc<Board> {
        self.fleet.dispatcher.hub.ledger.board()
    }

    /// The whole boards. What is sent of them must go through the grant's views.
    pub(crate) fn watch(&self) -> Result<watch::Receiver<Arc<Board>>, Error> {
        self.grant.may_watch()?;
        Ok(self.fleet.dispatcher.hub.ledger.subscribe())
    }

    pub(crate) async fn look(&self, home: &str, look: Look) -> Result<Sight, Error> {
        self.grant.may_look(&self.board(), home, &look)?;
        self.fleet
            .dispatcher
            .hub
            .look(home, look)
            .await
            .map_err(Error::Failed)
    }

    /// Whether the order would be allowed. One that is not is audited.
    pub(crate) async fn check(&self, order: &Order) -> Result<(), Denial> {
        self.audit_denial(self.grant.may_order(&self.board(), order), order)
            .await
    }

    pub(crate) async fn submit(&self, order: Order) -> Result<Receipt, Error> {
        self.check(&order).await?;
        let receipt = self
            .fleet
            .dispatcher
            .submit(order, &self.grant.name)
            .await?;
        Ok(self.grant.view_of_receipt(&receipt, &self.board()))
    }

    pub(crate) async fn cancel(&self, id: &str) -> Result<Receipt, Error> {
        let order = Order {
            id: id.into(),
            ..Order::default()
        };
        self.audit_denial(self.grant.may_change_receipt(&self.board(), id), &order)
            .await?;
        Ok(self.fleet.dispatcher.cancel(id, &self.grant.name).await?)
    }

    /// Takes a need off the list of the person whose dismissals have this prefix.
    pub(crate) async fn dismiss(&self, need: &Need, prefix: &str) -> Result<(), Error> {
        self.grant.may_watch()?;
        let key = format!("{prefix}{}", need.full_key());
        let dismissed = self
            .fleet
            .dispatcher
            .records
            .commit(move |it| person::dismiss(it, &key));
        dismissed
            .await
            .map_err(|error| Error::Failed(error.to_string()))
    }

    pub(crate) async fn history(&self, wanted: HistoryRequest) -> Result<Vec<Happening>, Error> {
        self.grant.may_watch()?;
        let history = self.fleet.journal.history(wanted).await;
        let history = history.map_err(|error| Error::Failed(error.to_string()))?;
        let board = self.board();
        Ok(history
            .into_iter()
            .filter_map(|it| self.grant.view_of_happening(it, &board))
            .collect())
    }

    /// A write that is forbidden leaves no receipt, but a line in the audit log.
    async fn audit_denial(&self, allowed: Result<(), Denial>, order: &Order) -> Result<(), Denial> {
        if let Err(denial) = &allowed {
            let mut attempt = Receipt {
                order: Some(order.clone()),
                stage: Stage::Refused.into(),
                text: denial.to_string(),
                created_at: now(),
                updated_at: now(),
                ..Receipt::default()
            };
            attempt.scrub();
            self.fleet
                .denials
                .note(attempt, self.grant.name.clone())
                .await;
        }
        allowed
    }
}
