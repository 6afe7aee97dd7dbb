//! Takes up something that the model offers, with the dialog that suits it.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Compose, Decision, Dialog, Pager, PutOff, Reader, Topic},
    effects::Effect,
};
use fleet_model::{
    Refusal,
    reads::{Read, ReadKind},
    verbs::{About, Offered, Verb},
    words,
};
use std::time::Duration;

impl App {
    pub(super) fn take_up(&mut self, what: Offered, about: About) -> Done {
        let home = about.home().id.clone();
        match self.board.check_offered(what, &about, self.now) {
            Ok(()) => {}
            // A thread can be read even where nothing can be added to it.
            Err(_)
                if what == Offered::Verb(Verb::Message) && !self.board.thread(&home).is_empty() => {
            }
            Err(refusal @ (Refusal::Answered | Refusal::AnsweredFirst { .. })) => {
                return Err(format!("{}: {refusal}; R shows the receipt", about.task()));
            }
            Err(Refusal::RivalAwaitsUndo { .. }) => return Err(on_its_way(&about)),
            // So can a call. Its dialog says why it cannot be answered.
            Err(_) if what == Offered::Verb(Verb::Answer) && about.call().is_some() => {}
            Err(refusal) => return Err(words::on_a_form(&refusal)),
        }
        match (what, about.card().cloned()) {
            (Offered::Verb(Verb::Answer | Verb::Defer), Some(call))
                if self.sent.decides_call(&call) =>
            {
                return Err(on_its_way(&about));
            }
            (Offered::Verb(Verb::Answer), Some(call)) => {
                let draft = self.memory.draft(&Decision::draft_key(&call));
                self.open(Dialog::Decision(Decision::new(call, draft).into()));
                self.read(ReadKind::Question, &about);
            }
            (Offered::Verb(Verb::Defer), Some(call)) => {
                self.open(Dialog::PutOff(PutOff::new(call, self.zone.clone())))
            }
            (Offered::Verb(verb), _) => self.compose(verb, about),
            (Offered::Read(kind), Some(card)) if !kind.reaches_an_agent() => {
                self.open(Dialog::Pager(Pager::new(card, kind)));
                self.read(kind, &about);
            }
            (Offered::Read(kind), _) => {
                self.open(Dialog::Reader(Reader::new(Topic::Screen(about.clone()))));
                self.read(kind, &about);
            }
            (Offered::Dismiss, _) => {
                self.close();
                self.effects.extend(
                    about
                        .need()
                        .map(|need| Effect::Dismiss(need.clone().into())),
                );
            }
        }
        Ok(())
    }

    /// The chunk comes to the dialog that is open now.
    fn read(&mut self, kind: ReadKind, about: &About) {
        self.effects.push(Effect::Read {
            ticket: self.ticket,
            home: about.home().id.clone(),
            read: Read::new(kind, about.target()),
            after: Duration::ZERO,
        });
    }

    fn compose(&mut self, verb: Verb, about: About) {
        let mut compose = Compose::new(verb, about, &self.board, self.now);
        compose.restore(&self.memory.draft(&compose.draft_key()));
        if compose.shows_thread() {
            self.unread_replies
                .retain(|home| *home != compose.about.home().id);
        }
        self.open(Dialog::Compose(compose.into()));
    }
}

fn on_its_way(about: &About) -> String {
    format!(
        "a decision of {} is on its way; z undoes it while it waits",
        about.task()
    )
}
