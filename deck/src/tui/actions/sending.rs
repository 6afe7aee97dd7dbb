//! An order's way from its dialog to its receipt. A decision first waits, so that it can be undone.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::Progress,
    effects::{Effect, Ticket},
    memory::Draft,
    outbox::{Order, Waiting},
};
use fleet_model::{receipts::telling, words};
use fleet_proto::{Receipt, Stage, Told};
use std::time::Duration;

impl App {
    pub(super) fn send_from_dialog(&mut self) {
        let ticket = self.ticket;
        let Some(order) = self
            .dialog
            .as_mut()
            .and_then(|it| it.order(&self.board, self.now))
        else {
            return;
        };
        if !telling::is_decision(&order.action) {
            self.set_progress(Progress::Sending);
            return self.submit(ticket, order);
        }
        let Some(dialog) = self.close() else { return };
        let seconds = self.settings.undo_secs;
        self.outbox
            .refused
            .retain(|(it, _)| (&it.home, &it.action.task) != (&order.home, &order.action.task));
        self.outbox.waiting.push(Waiting {
            ticket,
            order,
            due_at: self.now + i64::from(seconds),
            dialog,
        });
        self.effects.push(Effect::Countdown(
            ticket,
            Duration::from_secs(seconds.into()),
        ));
        self.refill();
    }

    /// Takes back the latest decision that still waits.
    pub(super) fn undo(&mut self) -> Done {
        let waiting = self.outbox.waiting.pop();
        let waiting =
            waiting.ok_or("nothing waits to be sent; R lists what has gone, and corrects it")?;
        self.open(waiting.dialog);
        self.say("undone: nothing was sent");
        self.refill();
        Ok(())
    }

    pub(super) fn send_waiting(&mut self, ticket: Ticket) {
        if let Some(waiting) = self.outbox.take_waiting(ticket) {
            self.submit(ticket, waiting.order);
        }
    }

    pub(crate) fn send_all_waiting(&mut self) {
        for waiting in std::mem::take(&mut self.outbox.waiting) {
            self.submit(waiting.ticket, waiting.order);
        }
    }

    fn submit(&mut self, ticket: Ticket, order: Order) {
        self.effects.push(Effect::Submit {
            ticket,
            home: order.home.clone(),
            action: order.action.clone(),
            hold: order.hold,
        });
        self.outbox.under_way.push((ticket, order));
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

    /// Returns what came of the order, in words.
    pub(crate) fn take_receipt(
        &mut self,
        ticket: Ticket,
        result: Result<Receipt, String>,
    ) -> String {
        let Some(order) = self.outbox.take_under_way(ticket) else {
            return String::new();
        };
        let (stage, told, outcome) = match &result {
            Ok(receipt) => (receipt.stage(), receipt.told(), words::outcome(receipt)),
            Err(why) => (Stage::Refused, None, why.clone()),
        };
        if stage.is_done() || stage == Stage::Held {
            self.memory.set_draft(&order.draft_key, Draft::default());
        }
        let subject = result
            .as_ref()
            .map_or_else(|_| order.subject(&self.board), words::subject);
        let sentence = format!("{subject}: {outcome}");
        let is_flawless = stage.is_done() && !matches!(told, Some(Told::Failed | Told::Unsure));
        match (ticket == self.ticket, stage) {
            (true, _) if is_flawless => {
                self.close();
                self.say(&sentence);
            }
            (true, Stage::Refused) => self.set_progress(Progress::Refused(outcome)),
            (true, _) => self.set_progress(Progress::Ended(outcome)),
            (false, _) => {
                self.say(&sentence);
                if stage == Stage::Refused {
                    self.outbox.refused.push((order, outcome));
                }
            }
        }
        self.refill();
        sentence
    }
}
