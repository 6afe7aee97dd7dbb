//! Finishes what was left open: held answers, and sends whose outcome nobody saw.

use super::{LAPSE_SECS, Office, set};
use crate::settings::AnswerMatch;
use fleet_proto::{HomeState, Receipt, Stage, action::What, now};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};
use tokio::task::JoinSet;

/// The most receipts that a board carries, besides those that are still open.
const SHOWN: usize = 500;
/// An answer closes its call at once. One that is listed after this long has been asked again.
const ANSWER_HIDES_SECS: i64 = 120;
/// A reconcile request leaves its call open. One that is listed after this long still stands.
const RECONCILE_HIDES_SECS: i64 = 15 * 60;

fn is_open(receipt: &Receipt) -> bool {
    match receipt.stage() {
        Stage::Held | Stage::Sending => true,
        Stage::Unknown => {
            receipt.action().call_digest().is_some() && now() - receipt.created_at < LAPSE_SECS
        }
        _ => false,
    }
}

impl Office {
    /// Puts the receipts on the board.
    pub(crate) fn publish(&self) {
        let (mut receipts, problems) = self.receipts.all();
        let mut count = 0..;
        receipts.retain(|receipt| count.next() < Some(SHOWN) || is_open(receipt));
        self.mark_answered(&receipts);
        self.hub
            .ledger
            .change(|facts| facts.receipts = Arc::new(receipts));
        self.hub.ledger.set_notices("receipts", problems);
    }

    fn mark_answered(&self, receipts: &[Receipt]) {
        let board = self.hub.ledger.board();
        let marked = board
            .homes
            .iter()
            .filter(|home| !home.state.answered.is_empty());
        let mut decided: HashMap<&str, Vec<&Receipt>> = marked
            .map(|home| (home.state.id.as_str(), Vec::new()))
            .collect();
        for receipt in receipts
            .iter()
            .filter(|receipt| receipt.stage().is_done() && receipt.action().call_digest().is_some())
        {
            decided.entry(receipt.home()).or_default().push(receipt);
        }
        for (id, receipts) in decided {
            let Some(home) = self.hub.ledger.state(id) else {
                continue;
            };
            let keys: Vec<String> = receipts
                .iter()
                .filter(|receipt| self.covers(receipt, &home))
                .map(|receipt| receipt.action().task.clone())
                .collect();
            if keys != home.answered {
                self.hub.ledger.update(id, |home| home.answered = keys);
            }
        }
    }

    /// Whether the home still lists the very call that this receipt decided.
    fn covers(&self, receipt: &Receipt, home: &HomeState) -> bool {
        let (action, age) = (receipt.action(), now() - receipt.updated_at);
        let hides = if matches!(action.what, Some(What::Answer(_))) {
            ANSWER_HIDES_SECS
        } else {
            RECONCILE_HIDES_SECS
        };
        // The old cards of an offline home go on listing an answered call.
        let recent = age < hides || (!home.live && hides == ANSWER_HIDES_SECS);
        let call = home
            .report
            .as_ref()
            .and_then(|report| report.hold(&action.task));
        call.is_some_and(|call| {
            let same_card = self.hub.settings.answer_match == AnswerMatch::Content
                || call.card_stamp == receipt.card_stamp;
            let hold = call.hold.clone().unwrap_or_default();
            let is_over = match action.what {
                // Its answer is on record, and it is held all the same: it has been asked again.
                Some(What::Answer(_)) => hold.receipts.iter().any(|id| id == receipt.id()),
                _ => hold.recheck() == fleet_proto::Recheck::None,
            };
            recent
                && !is_over
                && same_card
                && Some(call.digest.as_str()) == action.call_digest()
                && call.opened_at <= receipt.updated_at
        })
    }

    /// Follows other decks' receipts. With `deliver` it also moves the open ones on.
    pub(crate) async fn keep_receipts(self: Arc<Self>, deliver: bool) {
        let (mut stamps, mut busy, mut jobs) = (Vec::new(), HashSet::new(), JoinSet::new());
        loop {
            if std::mem::replace(&mut stamps, self.receipts.stamps()) != stamps {
                self.publish();
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
            let receipts = self.hub.ledger.board().receipts.clone();
            self.mark_answered(&receipts);
            while let Some(Ok(id)) = jobs.try_join_next() {
                busy.remove(&id);
            }
            for id in receipts
                .iter()
                .filter(|receipt| deliver && self.is_due(receipt))
                .map(|receipt| receipt.id().to_owned())
            {
                if busy.insert(id.clone()) {
                    let office = self.clone();
                    jobs.spawn(async move {
                        if let Err(error) = office.settle(&id).await {
                            tracing::warn!(receipt = id, %error, "not settled");
                            tokio::time::sleep(Duration::from_secs(5)).await;
                        }
                        id
                    });
                }
            }
        }
    }

    fn is_due(&self, receipt: &Receipt) -> bool {
        let (age, rested) = (now() - receipt.created_at, now() - receipt.updated_at);
        // A host may be back before its home is, and a refusal would be final.
        let live = || {
            self.hub
                .ledger
                .board()
                .home(receipt.home())
                .is_some_and(|home| {
                    let report = home.report();
                    home.state.live && (report.failure.is_empty() || report.from_backlog)
                })
        };
        super::is_receipt_id(receipt.id())
            && match receipt.stage() {
                Stage::Held if age >= LAPSE_SECS => true,
                Stage::Sending => true,
                _ => is_open(receipt) && rested >= (age / 8).clamp(1, 15) && live(),
            }
    }

    async fn settle(&self, id: &str) -> Result<(), crate::store::Error> {
        // Whoever is sending it holds the claim, so "sending" is now the mark of a deck that died.
        let claim = self.receipts.claim(id).await?;
        let Some(mut receipt) = self.receipts.get(id)? else {
            return Ok(());
        };
        let held = receipt.stage() == Stage::Held;
        match (receipt.stage(), self.permit(&receipt)) {
            _ if !self.is_due(&receipt) => {}
            (Stage::Sending, _) => {
                let next = if receipt.action().call_digest().is_some() {
                    "it will be checked"
                } else {
                    "it is not sent again, so look at the agent"
                };
                set(
                    &mut receipt,
                    Stage::Unknown,
                    format!("the deck stopped while sending; {next}"),
                );
                self.save(&mut receipt)?;
            }
            _ if held && now() - receipt.created_at >= LAPSE_SECS => {
                set(
                    &mut receipt,
                    Stage::Refused,
                    "it lapsed: the home did not return within a day",
                );
                self.save(&mut receipt)?;
            }
            // Another deck of this account may have other settings, so it is left for that one.
            (_, Err(_)) => {}
            (_, Ok(())) => {
                if let Ok(route) = self.hub.route(receipt.home()) {
                    self.send(&mut receipt, &route).await?;
                }
            }
        }
        claim.release(&receipt);
        Ok(())
    }
}
