//! An order's way from its dialog to its receipt's rest.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Compose, Dialog, Progress},
    editor::Edit,
    effects::Effect,
    memory::Draft,
    sent::Given,
};
use fleet_engine::{Error, new_order};
use fleet_model::{
    receipts::{self, Order, Receipt, Stage},
    verbs::{Action, Delivery, Verb},
    words,
};
use std::sync::Arc;

impl App {
    pub(super) fn send_from_dialog(&mut self) {
        let dialog = self.dialog.as_mut();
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
        if verb.settles_a_need()
            && let Err(refusal) = receipts::check_order(&order, self.board.situation(self.now))
        {
            return self.set_progress(Progress::Refused(words::on_a_form(&refusal)));
        }
        // A chat stays open, with its box empty for the next message.
        let (typed, dialog) = match &mut self.dialog {
            Some(Dialog::Chat(chat)) => {
                chat.follows_end = true;
                (chat.compose.as_mut().map(Compose::take_text), None)
            }
            _ => (None, self.close().filter(|_| verb.spec().can_be_undone)),
        };
        self.keep_draft();
        if typed.is_none() && dialog.is_none() {
            self.say("sending…");
        }
        self.effects.push(Effect::Submit(order.clone()));
        self.sent.given.push(Given {
            order,
            draft_key: filled.draft_key,
            typed,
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
        let order = unstored.or(stored.map(|it| &it.order)).cloned();
        let order =
            order.ok_or("nothing waits to be sent; R lists what has gone, and corrects it")?;
        let id = order.id.clone();
        if let Some(list) = &mut self.needs_list {
            list.undone = Some(order);
        }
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
        let label = self.board.label_of(&given.order.home);
        let (stage, subject, outcome) = match &result {
            Ok(it) => (it.stage, words::subject(it), words::outcome(it)),
            Err(why) => (
                Stage::Refused,
                words::subject_in(&given.order, label),
                why.clone(),
            ),
        };
        let has_gone = stage.is_done() || stage.wait().is_some();
        match &given.typed {
            Some(typed) if stage.is_void() => self.give_back(&given.draft_key, typed),
            None if has_gone
                && self
                    .dialog
                    .as_ref()
                    .and_then(Dialog::draft)
                    .is_none_or(|(key, _)| key != given.draft_key) =>
            {
                self.memory.set_draft(&given.draft_key, Draft::default())
            }
            _ => {}
        }
        let sentence = format!("{subject}: {outcome}");
        if let Some(last_words) = &mut self.sent.last_words {
            last_words.push(sentence.clone());
        }
        // A chat that is open shows how its messages stand.
        if !(has_gone && given.typed.is_some() && matches!(self.dialog, Some(Dialog::Chat(_)))) {
            self.say(sentence);
        }
    }

    /// Puts a message that was refused back into its draft, before whatever has been typed since.
    fn give_back(&mut self, draft_key: &str, typed: &str) {
        let text = words::join([typed, &self.memory.draft(draft_key).text], "\n");
        if let Some(compose) = self
            .dialog
            .as_mut()
            .and_then(Dialog::compose_mut)
            .filter(|it| it.draft_key() == draft_key)
        {
            compose.edit(&Edit::Replace(text.clone()));
        }
        self.memory.set_draft(
            draft_key,
            Draft {
                text,
                ..Draft::default()
            },
        );
    }
}
