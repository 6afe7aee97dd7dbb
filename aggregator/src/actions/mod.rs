//! The one path of every write: a receipt first, then the owning home's intake, then the verdict.

mod courier;
mod receipts;

pub(crate) use receipts::Receipts;

use crate::{hub::Hub, links::Route};
use fleet_proto::{action::What, *};
use std::sync::Arc;

/// How long an answer is held, or an unknown outcome is pursued.
const LAPSE_SECS: i64 = 86_400;

pub(crate) struct Office {
    pub(crate) hub: Arc<Hub>,
    pub(crate) receipts: Receipts,
}

pub(crate) fn is_receipt_id(id: &str) -> bool {
    id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn set(receipt: &mut Receipt, stage: Stage, text: impl ToString) {
    (receipt.stage, receipt.text) = (stage.into(), text.to_string());
}

impl Office {
    /// `Err` means that no receipt could be written, and so nothing was sent.
    pub(crate) async fn submit(
        self: &Arc<Self>,
        mut order: Order,
        who: &str,
    ) -> Result<Receipt, String> {
        order.scrub();
        if !is_receipt_id(&order.id) {
            return Err("an order's id is 16 hex digits".into());
        }
        let (office, who) = (self.clone(), who.to_owned());
        // A task of its own, so that the receipt is finished even if the caller goes.
        let take = tokio::spawn(async move {
            let claim = office.receipts.claim(&order.id).await?;
            let receipt = match office.receipts.get(&order.id)? {
                Some(known) => known,
                None => office.take(order, &who).await?,
            };
            claim.release(&receipt);
            Ok(receipt)
        });
        let taken: Result<_, crate::store::Error> =
            take.await.map_err(|error| error.to_string())?;
        taken.map_err(|error| format!("nothing was sent, as no receipt can be written: {error}"))
    }

    async fn take(&self, order: Order, who: &str) -> Result<Receipt, crate::store::Error> {
        let board = self.hub.ledger.board();
        let home = board.home(&order.home);
        let call = home
            .zip(order.action.as_ref())
            .and_then(|(home, action)| home.report().hold(&action.task));
        let mut receipt = Receipt {
            label: home
                .map(|home| home.state.label.clone())
                .unwrap_or_default(),
            card_stamp: call.map(|call| call.card_stamp.clone()).unwrap_or_default(),
            order: Some(order),
            who: who.into(),
            created_at: now(),
            ..Receipt::default()
        };
        match self
            .permit(&receipt)
            .and_then(|()| self.has_no_rival(&receipt))
            .map(|()| self.hub.route(receipt.home()))
        {
            Ok(Ok(route)) => return self.send(&mut receipt, &route).await.map(|()| receipt),
            Ok(Err(why)) => self.put_off(&mut receipt, &why),
            Err(why) => set(&mut receipt, Stage::Refused, why),
        }
        self.save(&mut receipt).map(|()| receipt)
    }

    fn save(&self, receipt: &mut Receipt) -> Result<(), crate::store::Error> {
        let saved = self.receipts.save(receipt, &receipt.who.clone());
        tracing::info!(
            receipt = receipt.id(),
            home = receipt.label,
            action = receipt.action().verb(),
            stage = receipt.stage().word(),
            "receipt"
        );
        self.publish();
        saved
    }

    fn permit(&self, receipt: &Receipt) -> Result<(), String> {
        let (board, action) = (self.hub.ledger.board(), receipt.action());
        let home = &board
            .home(receipt.home())
            .ok_or("that home is not on the board")?
            .state;
        firstmate::intake::validate(action)?;
        match action.what {
            _ if !home.read_only.is_empty() => Err(format!(
                "{} takes no writes: {}",
                home.label, home.read_only
            )),
            Some(What::Wake(_)) => Err("an owner is woken only by an answer".into()),
            Some(What::Steer(_) | What::Interrupt(_) | What::Relaunch(_) | What::End(_))
                if !home.controls =>
            {
                Err("the crew controls are off; set `controls = true` in config.toml".into())
            }
            _ => Ok(()),
        }
    }

    /// Of two answers that wait for one call, chance would pick the one that is delivered.
    fn has_no_rival(&self, receipt: &Receipt) -> Result<(), String> {
        let is_rival = |held: &Receipt| {
            held.stage() == Stage::Held
                && (held.home(), &held.action().task) == (receipt.home(), &receipt.action().task)
        };
        let rival = self
            .receipts
            .all()
            .0
            .into_iter()
            .find(is_rival)
            .filter(|_| receipt.action().call_digest().is_some());
        rival.map_or(Ok(()), |held| {
            Err(format!(
                "an answer to it is being held; withdraw that with `deck receipts --cancel {}`",
                held.id()
            ))
        })
    }

    /// Nothing was sent, because the home could not be reached.
    fn put_off(&self, receipt: &mut Receipt, why: &str) {
        match (
            receipt.action().call_digest().is_some(),
            receipt.order.as_ref().is_some_and(|order| order.hold),
        ) {
            (true, true) => set(
                receipt,
                Stage::Held,
                format!("{why}; a deck or team server must be running to deliver it, within a day"),
            ),
            (true, false) => set(
                receipt,
                Stage::Refused,
                format!("{why}; nothing was sent, but the answer can be held for it (--hold)"),
            ),
            (false, _) => set(receipt, Stage::Refused, format!("{why}; nothing was sent")),
        }
    }

    /// Sends for the first time or again. `Err` means that nothing was sent this time.
    async fn send(&self, receipt: &mut Receipt, route: &Route) -> Result<(), crate::store::Error> {
        let first = receipt.updated_at == 0 || receipt.stage() == Stage::Held;
        let action = match self.checked(receipt, route).await {
            Ok(action) => action,
            Err(why) => {
                if first {
                    self.put_off(
                        receipt,
                        &format!("its decision card cannot be checked ({why})"),
                    );
                }
                return self.save(receipt);
            }
        };
        set(receipt, Stage::Sending, "");
        self.save(receipt)?;
        let outcome = match self.message_relay(receipt) {
            Some((parent, relayed)) => self.act_in(&parent, &relayed, receipt.id()).await,
            None => route.act(&action, receipt.id()).await,
        };
        let stage = match (outcome.verdict(), &action.what) {
            (Verdict::Done, Some(What::Answer(_))) if outcome.woke_owner => Stage::OwnerNotified,
            (Verdict::Done, Some(What::Message(_))) => Stage::OwnerNotified,
            (Verdict::Done, _) => Stage::Recorded,
            (Verdict::Refused, _) => Stage::Refused,
            (Verdict::Unknown, _) => Stage::Unknown,
        };
        set(receipt, stage, outcome.text);
        if stage == Stage::Recorded && action.call_digest().is_some() {
            self.wake(receipt).await;
        }
        // If this fails the file still says "sending", and the courier settles it later.
        let _ = self.save(receipt);
        if stage.is_done()
            && self
                .hub
                .ledger
                .state(receipt.home())
                .is_some_and(|home| home.via() == Via::FmOn)
        {
            // No file event comes from there.
            let _ = route.look(Look::at(look::What::Refresh(true))).await;
        }
        Ok(())
    }

    /// The action to send. If the decision card has changed, or says otherwise than an answer that
    /// was written without it, its digest is made to match no question. The home then refuses it,
    /// unless it finds this very answer already recorded.
    async fn checked(&self, receipt: &Receipt, route: &Route) -> Result<Action, String> {
        let mut action = receipt.action().clone();
        if let Some(What::Answer(answer)) = &mut action.what {
            let card = route
                .look(Look::at(look::What::Question(action.task.clone())))
                .await?
                .card
                .unwrap_or_default();
            let board = self.hub.ledger.board();
            let stamp = board
                .home(receipt.home())
                .and_then(|home| home.report().hold(&action.task))
                .map_or("", |call| &call.card_stamp);
            // Only a collector beside the home knows the stamp.
            let differs =
                |then: &str, now: &str| !then.is_empty() && !now.is_empty() && then != now;
            if (!answer.card_digest.is_empty() && answer.card_digest != card.digest)
                || differs(if answer.release { "release" } else { "done" }, &card.close)
                || differs(&receipt.card_stamp, stamp)
            {
                answer.digest = "changed".into();
            }
        }
        Ok(action)
    }

    /// A mate whose supervisor is in no Herdr pane that we can see gets a message through its parent.
    fn message_relay(&self, receipt: &Receipt) -> Option<(String, Action)> {
        let Some(What::Message(words)) = &receipt.action().what else {
            return None;
        };
        let home = self.hub.ledger.board().home(receipt.home())?.clone();
        let relayed = home.report().supervisor.is_none() && !home.state.parent.is_empty();
        relayed.then(|| {
            (
                home.state.parent.clone(),
                Action::new(&home.state.mate, What::Steer(words.clone())),
            )
        })
    }

    async fn act_in(&self, parent: &str, action: &Action, receipt: &str) -> Outcome {
        let read_only = self
            .hub
            .ledger
            .state(parent)
            .filter(|parent| !parent.read_only.is_empty());
        match (read_only, self.hub.route(parent)) {
            (Some(parent), _) => Outcome::refused(format!(
                "it is reached through {}, which takes no writes",
                parent.label
            )),
            (None, Ok(route)) => route.act(action, receipt).await,
            (None, Err(why)) => Outcome::refused(why),
        }
    }

    /// Tells a mate, through its parent, that its call was decided. This is tried once.
    async fn wake(&self, receipt: &mut Receipt) {
        let home = self.hub.ledger.state(receipt.home());
        let Some(home) =
            home.filter(|home| self.hub.settings.wake_owner && !home.parent.is_empty())
        else {
            return;
        };
        receipt.wake_problem = "the owner's wake is not confirmed yet".into();
        if self.save(receipt).is_err() {
            return;
        }
        let key = &receipt.action().task;
        let words = match receipt.action().what {
            Some(What::Answer(_)) => {
                format!(
                    "The captain has answered {key}. Read the answer in your backlog, and act on it."
                )
            }
            _ => format!("The captain asks you to check whether {key} still needs a decision."),
        };
        let outcome = self
            .act_in(
                &home.parent,
                &Action::new(&home.mate, What::Wake(words)),
                receipt.id(),
            )
            .await;
        match outcome.verdict() {
            Verdict::Done => {
                (receipt.stage, receipt.wake_problem) = (Stage::OwnerNotified.into(), String::new())
            }
            Verdict::Refused => {
                receipt.wake_problem = format!("the owner was not woken: {}", outcome.text)
            }
            Verdict::Unknown => {
                receipt.wake_problem =
                    format!("the owner may not have been woken: {}", outcome.text)
            }
        }
    }

    pub(crate) async fn cancel(&self, id: &str, who: &str) -> Result<Receipt, String> {
        let unknown = || format!("there is no receipt {id:?}; `deck receipts` lists them");
        let load = || {
            self.receipts
                .get(id)
                .map_err(|error| error.to_string())?
                .ok_or_else(unknown)
        };
        if !is_receipt_id(id) {
            return Err(unknown());
        }
        load()?;
        let claim = self
            .receipts
            .claim(id)
            .await
            .map_err(|error| error.to_string())?;
        let mut receipt = load()?;
        if receipt.stage() != Stage::Held {
            claim.release(&receipt);
            return Err(format!(
                "only a held answer can be cancelled, and this one is: {}",
                receipt.stage().word()
            ));
        }
        set(&mut receipt, Stage::Refused, format!("cancelled by {who}"));
        self.receipts
            .save(&mut receipt, who)
            .map_err(|error| error.to_string())?;
        claim.release(&receipt);
        self.publish();
        Ok(receipt)
    }
}
