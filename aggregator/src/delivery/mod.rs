//! The one path of every write. The model says what a receipt's next step is. This stores that, and
//! only then carries it out.

mod audit;
mod courier;
mod first_mate;
mod senders;

pub(crate) use audit::{AuditLog, Denials};

use crate::{
    database::{self, Fault, old_receipts::Claim, receipts as table},
    hub::Hub,
    records::Records,
    route::{CardError, Route},
};
use fleet_model::{
    ReceiptId,
    board::Board,
    receipts::{self, Step, telling},
};
use fleet_proto::{
    DecisionCard, Look, Order, Outcome, Receipt, Scrub, Via, action::What, look, now,
};
use rusqlite::Transaction;
use senders::Senders;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("an order's id is 16 hex digits")]
    BadId,
    #[error("another's order has that id; pick a new one")]
    IdTaken,
    #[error("there is no receipt {0:?}; `deck receipts` lists them")]
    NoReceipt(String),
    #[error("it is being sent now")]
    Busy,
    #[error("{0}")]
    Refused(String),
    #[error("nothing was sent, as no receipt can be written: {0}")]
    Unstored(#[from] database::Error),
}

pub(crate) struct Dispatcher {
    pub(crate) hub: Arc<Hub>,
    pub(crate) records: Arc<Records>,
    pub(crate) audit: AuditLog,
    senders: Senders,
    inboxes: first_mate::Inboxes,
}

/// What a receipt's next step is chosen from.
struct Situation<'a> {
    receipt: &'a Receipt,
    /// Every receipt that is not settled.
    open: &'a [Receipt],
    board: &'a Board,
}

impl Dispatcher {
    pub(crate) fn new(hub: Arc<Hub>, records: Arc<Records>, audit: AuditLog) -> Arc<Self> {
        Arc::new(Self {
            senders: Senders::new(records.database.dir().join("senders")),
            inboxes: Default::default(),
            hub,
            records,
            audit,
        })
    }

    /// Ends when the action has ended or is held. `Err` means that nothing was sent.
    pub(crate) async fn submit(
        self: &Arc<Self>,
        mut order: Order,
        who: &str,
    ) -> Result<Receipt, Error> {
        order.scrub();
        let id = ReceiptId::parse(&order.id).ok_or(Error::BadId)?;
        let (dispatcher, who) = (self.clone(), who.to_owned());
        // A task of its own, so that the receipt is finished even if the caller goes.
        let taken = tokio::spawn(async move {
            match order
                .action
                .as_ref()
                .and_then(|action| action.what.as_ref())
            {
                Some(What::TellAgain(receipt)) => dispatcher.tell_again(receipt, &who).await,
                _ => dispatcher.take(id, order, who).await,
            }
        });
        taken
            .await
            .map_err(|error| Error::Refused(error.to_string()))?
    }

    async fn take(
        self: &Arc<Self>,
        id: ReceiptId,
        order: Order,
        who: String,
    ) -> Result<Receipt, Error> {
        let _in_hand = self.senders.wait_to_take(&id).await;
        let (dispatcher, board) = (self.clone(), self.hub.ledger.current());
        let admitted = self.records.commit(move |transaction| {
            if let Some(old) = &dispatcher.records.old_receipts {
                old.take_in(transaction)?;
            }
            Ok(match table::get(transaction, &id)? {
                Some(known) if known.receipt.who == who => Ok(Step::Store(known.receipt)),
                Some(_) => Err(Error::IdTaken),
                None => {
                    let step =
                        receipts::admit(order, &who, &table::open(transaction)?, &board, now());
                    dispatcher.store(transaction, &step, &who)?;
                    Ok(step)
                }
            })
        });
        let receipt = self.carry_out(admitted.await??).await;
        receipt.ok_or(Error::Busy)
    }

    /// Withdraws what is held.
    pub(crate) async fn cancel(self: &Arc<Self>, id: &str, who: &str) -> Result<Receipt, Error> {
        let name = who.to_owned();
        let cancel =
            move |at: Situation| receipts::cancel(at.receipt, &name, now()).map(Step::Store);
        self.move_on(id, Some(who), cancel).await
    }

    async fn tell_again(self: &Arc<Self>, id: &str, who: &str) -> Result<Receipt, Error> {
        let again = |at: Situation| telling::again(at.receipt, at.board, now()).map(Step::Tell);
        self.move_on(id, Some(who), again).await
    }

    /// Takes one step of a stored receipt, and whatever follows from that. `who` asked for it.
    async fn move_on(
        self: &Arc<Self>,
        id: &str,
        who: Option<&str>,
        choose: impl FnOnce(Situation) -> Result<Step, String> + Send + 'static,
    ) -> Result<Receipt, Error> {
        let id = ReceiptId::parse(id).ok_or_else(|| Error::NoReceipt(id.into()))?;
        let _in_hand = self.senders.take(&id).ok_or(Error::Busy)?;
        let (dispatcher, board, who) = (
            self.clone(),
            self.hub.ledger.current(),
            who.map(String::from),
        );
        let chosen = self.records.commit(move |transaction| {
            let claim = dispatcher.claim_old_file(transaction, &id)?;
            let Some(stored) = table::get(transaction, &id)? else {
                return Ok(Err(Error::NoReceipt(id.to_string())));
            };
            let is_anothers = receipts::is_in_hand(&stored.receipt)
                && dispatcher.senders.is_other_and_alive(&stored.sender);
            if is_anothers || matches!(claim, Claim::Busy) {
                return Ok(Err(Error::Busy));
            }
            let situation = Situation {
                receipt: &stored.receipt,
                open: &table::open(transaction)?,
                board: &board,
            };
            let step = match choose(situation) {
                Ok(step) => step,
                Err(why) => return Ok(Err(Error::Refused(why))),
            };
            dispatcher.store(
                transaction,
                &step,
                who.as_ref().unwrap_or(&stored.receipt.who),
            )?;
            Ok(Ok((step, stored.receipt, claim)))
        });
        let (step, before, _claim) = chosen.await??;
        Ok(self.carry_out(step).await.unwrap_or(before))
    }

    /// With the claim held, the file is read again: an old deck may just have sent it.
    fn claim_old_file(&self, transaction: &Transaction, id: &ReceiptId) -> Result<Claim, Fault> {
        let Some(old) = &self.records.old_receipts else {
            return Ok(Claim::NotNeeded);
        };
        let claim = old.claim(id)?;
        old.take_in_one(transaction, id)?;
        old.take_in(transaction)?;
        Ok(claim)
    }

    fn store(&self, transaction: &Transaction, step: &Step, who: &str) -> Result<(), Fault> {
        let Some(receipt) = step.receipt() else {
            return Ok(());
        };
        let has_file = table::get(transaction, receipt.id())?.is_some_and(|it| it.has_file);
        table::put(transaction, receipt, self.senders.own_name()?, has_file)?;
        self.audit.append(receipt, who)?;
        if has_file && let Some(old) = &self.records.old_receipts {
            old.write(transaction, receipt)?;
        }
        let (home, action, stage) = (
            &receipt.label,
            receipt.action().verb(),
            receipt.stage().word(),
        );
        tracing::info!(receipt = receipt.id(), home, action, stage, "receipt");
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
            let (dispatcher, next) = (self.clone(), telling::start(receipt.clone(), now()));
            let who = receipt.who.clone();
            let stored = self
                .records
                .commit(move |it| dispatcher.store(it, &next, &who).map(|()| next));
            step = match stored.await {
                Ok(step) => step,
                // It is still stored as under way, and is settled later like any that was cut
                // short.
                Err(_) => return Some(receipt),
            };
        }
    }

    async fn send(&self, receipt: &Receipt) -> Receipt {
        if telling::is_only_words(receipt.action()) {
            let (outcome, through_parent) = self.tell(receipt).await;
            return telling::after_first_try(receipt, &outcome, through_parent, now());
        }
        let after = |outcome: &Outcome| {
            receipts::after_sending(receipt, outcome, &self.hub.ledger.current(), now())
        };
        let route = match self.hub.route(receipt.home()) {
            Ok(route) => route,
            Err(why) => return receipts::unsent(receipt, &why, now()),
        };
        let card = match decision_card(receipt, &route).await {
            Ok(card) => card,
            Err(CardError::Broken(why)) => return after(&Outcome::not_tried(why)),
            Err(CardError::Unreachable(why)) => {
                return receipts::unsent(
                    receipt,
                    &format!("its decision card cannot be checked ({why})"),
                    now(),
                );
            }
        };
        let board = self.hub.ledger.current();
        let sent = match receipts::prepare(receipt, &card, &board, now()) {
            Ok(action) => Ok(route.act(&action, receipt.id()).await),
            Err(refused) => Err(*refused),
        };
        // No file event comes through fm-on.sh.
        if board
            .home(receipt.home())
            .is_some_and(|home| home.state.via() == Via::FmOn)
        {
            let _ = route.look(Look::at(look::What::Refresh(true))).await;
        }
        sent.map_or_else(|refused| refused, |outcome| after(&outcome))
    }
}

async fn decision_card(receipt: &Receipt, route: &Route) -> Result<DecisionCard, CardError> {
    match receipt.action().what {
        Some(What::Answer(_)) => route.decision_card(&receipt.action().task).await,
        _ => Ok(DecisionCard::default()),
    }
}
