//! An order's way from its dialog to its receipt's rest.

use super::Done;
use crate::tui::{app::App, dialogs::Progress, effects::Effect, memory::Draft, sent::Given};
use fleet_engine::{Error, new_order};
use fleet_model::{
    receipts::{self, Order, Receipt, Stage},
    verbs::{Action, Delivery, Verb},
    words,
};
use std::sync::Arc;

impl App {
    pub(super) fn send_from_dialog(&mut self) {
        let (dialog, ticket) = (self.dialog.as_mut(), self.ticket);
        let Some(filled) = dialog.and_then(|it| it.fill(&self.board, self.now)) else {
            return;
        };
        let order = Order {
            may_wait_for_host: filled.may_wait_for_host,
            undo_secs: Some(self.settings.undo_secs),
            ..new_order(&filled.home, filled.action)
        };
        let verb = order.action.verb;
        // Its dialog closes at once, so what can be known to fail is said now.
        if verb.is_decision()
            && let Err(refusal) = receipts::check_order(&order, self.board.situation(self.now))
        {
            return self.set_progress(Progress::Refused(words::on_a_form(&refusal)));
        }
        let dialog = verb.is_decision().then(|| self.close()).flatten();
        self.set_progress(Progress::Sending);
        self.effects.push(Effect::Submit(order.clone()));
        self.sent.given.push(Given {
            order,
            draft_key: filled.draft_key,
            ticket,
            dialog,
            has_receipt: false,
        });
        self.refill();
    }

    /// Takes back the latest decision that still waits for that.
    pub(super) fn undo(&mut self) -> Done {
        let is_unstored =
            |it: &&Given| !it.has_receipt && it.dialog.is_some() && it.order.undo_secs > Some(0);
        let unstored = self
            .sent
            .given
            .iter()
            .rfind(is_unstored)
            .map(|it| &it.order);
        let stored = self
            .sent
            .undoable(&self.board, self.settings.account_name());
        let id = unstored
            .or(stored.map(|it| &it.order))
            .map(|order| order.id.clone());
        let id = id.ok_or("nothing waits to be sent; R lists what has gone, and corrects it")?;
        let given = self.sent.find(&id);
        let (has_receipt, dialog) =
            given.map_or((true, None), |it| (it.has_receipt, it.dialog.take()));
        // It opens now, so that no key that is meant for it goes to the board.
        dialog.into_iter().for_each(|dialog| self.open(dialog));
        if has_receipt {
            self.move_receipt_on(Verb::Withdraw, &id);
        }
        self.sent.undoing.insert(id);
        self.refill();
        Ok(())
    }

    pub(super) fn move_receipt_on(&mut self, verb: Verb, id: &str) {
        let order = new_order("", Action::on_receipt(verb, id));
        self.effects.push(Effect::Submit(order));
    }

    /// Ends the waits for an undo, as the board closes.
    pub(crate) fn send_all_waiting(&mut self) {
        self.sent.last_words = Some(Vec::new());
        let stored = self.sent.given.iter().filter(|it| it.has_receipt);
        let ids = stored.map(|it| it.order.id.clone());
        for id in ids
            .filter(|id| !self.sent.undoing.contains(id))
            .collect::<Vec<_>>()
        {
            self.move_receipt_on(Verb::SendNow, &id);
        }
    }

    fn set_progress(&mut self, progress: Progress) {
        if let Some(place) = self
            .dialog
            .as_mut()
            .and_then(|dialog| dialog.progress_mut())
        {
            *place = progress;
        }
    }

    pub(super) fn take_receipt(&mut self, order: &Order, result: Result<Receipt, Error>) {
        let (verb, named) = (order.action.verb, order.action.field("receipt"));
        let moves_one_given_here = self.sent.find(named).is_some();
        match (self.sent.find(&order.id), result) {
            (Some(given), Ok(receipt)) if receipt.awaits_undo() => {
                given.has_receipt = true;
                if self.sent.undoing.contains(&order.id) {
                    self.move_receipt_on(Verb::Withdraw, &order.id);
                } else if self.sent.last_words.is_some() {
                    self.move_receipt_on(Verb::SendNow, &order.id);
                }
            }
            (Some(_), result) => self.conclude(&order.id, result.map_err(|it| it.to_string())),
            (None, Ok(receipt)) if moves_one_given_here => self.conclude(named, Ok(receipt)),
            (None, Ok(receipt)) => self.say_outcome(&receipt),
            // It is on its way, and the board will show what comes of it.
            (None, Err(Error::Busy)) if verb == Verb::SendNow => {}
            (None, Err(error)) if verb == Verb::SendNow => {
                self.conclude(named, Err(format!("it still waits: {error}")))
            }
            (None, Err(error)) => self.say(format!("it was not taken back: {error}")),
        }
        if let Delivery::ReceiptStep(_) = verb.spec().delivery {
            self.sent.undoing.remove(named);
        }
        self.refill();
    }

    /// Concludes the orders whose receipts the board shows at rest. True if there were any.
    pub(crate) fn follow_receipts(&mut self) -> bool {
        let stored = self.sent.given.iter().filter(|it| it.has_receipt);
        let receipts = stored.filter_map(|it| self.board.receipt(&it.order.id));
        let at_rest = receipts.filter(|it| !it.awaits_undo() && !it.is_about_to_end());
        let at_rest: Vec<Arc<Receipt>> = at_rest.cloned().collect();
        for receipt in &at_rest {
            self.conclude(receipt.id(), Ok(Receipt::clone(receipt)));
        }
        !at_rest.is_empty()
    }

    fn say_outcome(&mut self, receipt: &Receipt) {
        self.say(format!(
            "{}: {}",
            words::subject(receipt),
            words::outcome(receipt)
        ));
    }

    fn conclude(&mut self, id: &str, result: Result<Receipt, String>) {
        let Some(given) = self.sent.take(id) else {
            return;
        };
        self.sent.undoing.remove(id);
        let label = self
            .board
            .home(&given.order.home)
            .map_or("", |it| &it.state.label);
        let (stage, subject, outcome) = match &result {
            Ok(it) => (it.stage, words::subject(it), words::outcome(it)),
            Err(why) => (
                Stage::Refused,
                words::subject_in(&given.order, label),
                why.clone(),
            ),
        };
        if stage.is_done() || stage.wait().is_some() {
            self.memory.set_draft(&given.draft_key, Draft::default());
        }
        let sentence = format!("{subject}: {outcome}");
        if let Some(last_words) = &mut self.sent.last_words {
            last_words.push(sentence.clone());
        }
        let is_flawless = stage.is_done() && result.is_ok_and(|it| !it.has_gone_wrong());
        match stage {
            _ if given.ticket != self.ticket => self.say(sentence),
            _ if is_flawless => {
                self.close();
                self.say(sentence);
            }
            Stage::Refused => self.set_progress(Progress::Refused(outcome)),
            _ => self.set_progress(Progress::Ended(outcome)),
        }
    }
}
