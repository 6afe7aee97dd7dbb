//! The one path of every write. The model says what a receipt's next step is. This stores that, and
//! only then carries it out.

mod audit;
mod claims;
mod first_mate;
mod inboxes;
mod orders;
mod rounds;
#[cfg(test)]
mod tests;

pub(crate) use audit::AuditLog;

use crate::{
    Error,
    hub::{Hub, WRITE_PATIENCE},
    records::Records,
    rpc,
};
use audit::Denials;
use claims::{Claim, Claims};
use fleet_model::{
    ReceiptId, Refusal,
    reads::{Read, ReadError, ReadKind},
    receipts::{self, Receipt, Situation, Step, telling},
    verbs::Verb,
    words,
};
use fleet_proto::{DecisionCard, Hindrance, Outcome, Via, act_request::Request, now};
use fleet_store::{Fault, Transaction, receipts as table};
use std::{collections::BTreeMap, sync::Arc};
use tokio::sync::watch;

pub(crate) struct Dispatcher {
    pub(crate) hub: Arc<Hub>,
    pub(crate) denials: Arc<Denials>,
    records: Arc<Records>,
    audit: AuditLog,
    claims: Claims,
    inboxes: inboxes::Looks,
    /// For each receipt whose latest step cannot be stored yet, that step and why, in words.
    unstored: watch::Sender<BTreeMap<ReceiptId, String>>,
}

/// Who asks for a step, and by which order. The courier's steps have no asker.
struct Asker {
    who: String,
    order: ReceiptId,
}

impl Dispatcher {
    pub(crate) fn new(hub: Arc<Hub>, records: Arc<Records>, audit: AuditLog) -> Arc<Self> {
        Arc::new(Self {
            claims: Claims::new(records.database.dir().join("senders")),
            denials: Denials::new(audit.clone()),
            inboxes: Default::default(),
            unstored: Default::default(),
            hub,
            records,
            audit,
        })
    }

    /// Takes one step of a stored receipt, and whatever follows from that.
    async fn move_on(
        self: &Arc<Self>,
        id: &str,
        choose: impl FnOnce(&Receipt, Situation) -> Step + Send + 'static,
    ) -> Result<Receipt, Error> {
        let claim = self.claims.take(&id.into()).ok_or(Error::Busy)?;
        let chosen = self.choose_step(&claim, None, |it, at, _| Ok(choose(it, at)));
        let (step, before) = chosen.await?;
        Ok(self.carry_out(step).await.unwrap_or(before))
    }

    /// Chooses a step and stores it, in one transaction. Gives it with the receipt as that was.
    async fn choose_step(
        self: &Arc<Self>,
        claim: &Claim<'_>,
        asker: Option<Asker>,
        choose: impl FnOnce(&Receipt, Situation, &str) -> Result<Step, Refusal> + Send + 'static,
    ) -> Result<(Step, Receipt), Error> {
        let (dispatcher, board, id) = (self.clone(), self.hub.ledger.current(), claim.id().clone());
        let chosen = self.records.commit(move |transaction| {
            let row = table::get(transaction, &id)?;
            let Some((Ok(receipt), sender)) = row.map(|row| (row.receipt, row.sender)) else {
                return Ok(Err(Refusal::NoReceipt(id.to_string()).into()));
            };
            if let Some(asker) = &asker
                && table::has_order(transaction, &asker.order)?
            {
                return Ok(Ok((Step::Wait, Receipt::clone(&receipt))));
            }
            if receipt.is_under_way() && dispatcher.claims.is_other_and_alive(&sender) {
                return Ok(Err(Error::Busy));
            }
            let at = Situation {
                pending: &table::for_a_courier(transaction)?,
                ..board.situation(now())
            };
            let who = asker.as_ref().map_or(&receipt.who, |asker| &asker.who);
            let step = match choose(&receipt, at, who) {
                Ok(step) => step,
                Err(refusal) => return Ok(Err(refusal.into())),
            };
            dispatcher.store(transaction, &step, who)?;
            if let Some(asker) = &asker {
                table::note_order(transaction, &asker.order)?;
            }
            Ok(Ok((step, Receipt::clone(&receipt))))
        });
        chosen.await?
    }

    fn store(&self, transaction: &Transaction, step: &Step, who: &str) -> Result<(), Fault> {
        let Some(receipt) = step.receipt() else {
            return Ok(());
        };
        table::put(transaction, receipt, self.claims.own_name()?)?;
        self.audit.append(receipt, who)?;
        let (action, stage) = (receipt.action().word(), receipt.stage.word());
        tracing::info!(
            receipt = receipt.id(),
            home = receipt.label,
            action,
            stage,
            "receipt"
        );
        Ok(())
    }

    /// Carries out a step that has been stored, and stores and carries out each that follows from
    /// it.
    async fn carry_out(self: &Arc<Self>, mut step: Step) -> Option<Receipt> {
        loop {
            let receipt = match step {
                Step::Wait => return None,
                Step::Store(receipt) => return Some(receipt),
                Step::Send(receipt) => self.send(&receipt).await,
                Step::Tell(receipt) => {
                    let (outcome, through_parent) = self.tell(&receipt).await;
                    telling::after_telling(&receipt, &outcome, through_parent, now())
                }
            };
            step = self.store_outcome(receipt).await;
        }
    }

    /// Only this process knows what came of the send, so it tries for as long as it lives.
    async fn store_outcome(self: &Arc<Self>, receipt: Receipt) -> Step {
        let mut waits = rpc::backoff();
        loop {
            let (dispatcher, who) = (self.clone(), receipt.who.clone());
            let next = telling::start(receipt.clone(), now());
            let store = move |it: &Transaction| dispatcher.store(it, &next, &who).map(|()| next);
            let stored = self.records.commit(store).await;
            self.show_unstored(&receipt, stored.as_ref().err());
            match stored {
                Ok(step) => return step,
                Err(_) => tokio::time::sleep(waits.next().unwrap_or_default()).await,
            }
        }
    }

    fn show_unstored(&self, receipt: &Receipt, failure: Option<&fleet_store::Error>) {
        let (id, subject) = (&receipt.order.id, words::subject(receipt));
        self.unstored.send_modify(|unstored| match failure {
            Some(error) => {
                let outcome = words::outcome(receipt);
                let problem = format!("{subject}: {outcome}; but that is not stored yet: {error}");
                unstored.insert(id.clone(), problem);
            }
            None => drop(unstored.remove(id)),
        });
        let problems = self.unstored.borrow().values().cloned().collect();
        self.hub.ledger.set_notices("unstored", problems);
    }

    async fn send(&self, receipt: &Receipt) -> Receipt {
        if receipt.action().verb.is_only_words() {
            let (outcome, through_parent) = self.tell(receipt).await;
            return telling::after_first_try(receipt, &outcome, through_parent, now());
        }
        let mut receipt = receipt.clone();
        let outcome = self
            .try_home(&mut receipt)
            .await
            .unwrap_or_else(|error| match error {
                ReadError::Unreachable(why) => Outcome::hindered(Hindrance::Unreachable, why),
                error => Outcome::not_tried(error),
            });
        receipts::after_sending(&receipt, &outcome, &self.hub.ledger.current(), now())
    }

    /// `Err` is why it was not tried.
    async fn try_home(&self, receipt: &mut Receipt) -> Result<Outcome, ReadError> {
        let route = self
            .hub
            .await_route(receipt.home(), WRITE_PATIENCE)
            .await
            .map_err(ReadError::Unreachable)?;
        let card = match receipt.action().verb {
            Verb::Answer => route.decision_card(&receipt.action().task).await?,
            _ => DecisionCard::default(),
        };
        let board = self.hub.ledger.current();
        let outcome = match receipts::prepare(receipt, &card, &board) {
            Ok(action) => {
                receipt.labelled = action.field("label").into();
                let action = action.with("pane", self.hub.first_mate_pane(receipt.home()));
                route
                    .act(Request::Action((&action).into()), receipt.id())
                    .await
            }
            Err(refusal) => Outcome::refused(refusal),
        };
        // No file event comes through fm-on.sh.
        let home = board.home(receipt.home());
        if home.is_some_and(|home| home.state.via() == Via::FmOn) {
            let _ = route
                .read(Read::of_home(ReadKind::Refresh), String::new())
                .await;
        }
        Ok(outcome)
    }
}
