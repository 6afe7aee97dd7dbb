//! Takes up something that the model offers, with the dialog that suits it.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Chat, Choose, Compose, Decision, Dialog, Pager, PutOff, Reader, Topic},
    effects::Effect,
};
use fleet_model::{
    Refusal,
    board::Card,
    needs::Need,
    reads::{Read, ReadKind},
    verbs::{About, Fields, Offered, Verb, choose},
    words,
};
use fleet_proto::HomeState;
use std::{sync::Arc, time::Duration};

impl App {
    pub(super) fn take_up(&mut self, what: Offered, about: About) -> Done {
        match self.board.check_offered(what, &about, self.now) {
            Ok(()) => {}
            // A chat can be read even where nothing can be added to it.
            Err(Refusal::ReadOnly { .. }) if what == Offered::Verb(Verb::Message) => {}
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
                self.read(
                    &about.home().id,
                    Read::new(ReadKind::Question, about.target()),
                );
            }
            (Offered::Verb(Verb::Defer), Some(call)) => {
                self.open(Dialog::PutOff(PutOff::new(call, self.zone.clone())))
            }
            (Offered::Verb(Verb::Message), _) | (Offered::Read(ReadKind::Chat), None)
                if !matches!(about, About::Receipt(..)) =>
            {
                let compose = self.compose(Verb::Message, about.clone());
                self.open_chat(Chat::new(about.home().clone(), None, Some(compose)));
            }
            (Offered::Read(ReadKind::Chat), card) => {
                self.open_chat(Chat::new(about.home().clone(), card, None))
            }
            (Offered::Verb(verb @ (Verb::Choose | Verb::AnswerFirstMate)), _)
                if let Some(need) = about.need() =>
            {
                let draft = self.memory.draft(&Choose::draft_key(need));
                self.open(Dialog::Choose(
                    Choose::new(verb, need.clone(), &draft.text).into(),
                ));
            }
            (Offered::Verb(Verb::Press), _) => self.open(Dialog::Pad(about.name())),
            (Offered::Verb(verb), card) => {
                self.open(Dialog::Compose(self.compose(verb, about).into()));
                let card = card.filter(|_| verb == Verb::Revise);
                self.effects
                    .extend(card.map(|card| Effect::Comments(self.ticket, card)));
            }
            (Offered::Read(ReadKind::Diff), Some(card)) => self.open_review(card, false),
            (Offered::Read(kind), Some(card)) if !kind.reaches_an_agent() => {
                self.open_document(card.source.clone(), Some(card), about.task(), kind);
            }
            (Offered::Read(kind), _) => {
                self.open(Dialog::Reader(Reader::new(Topic::Screen(about.clone()))));
                self.read(&about.home().id, Read::new(kind, about.target()));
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
    pub(super) fn read(&mut self, home: &str, read: Read) {
        self.effects.push(Effect::Read {
            ticket: self.ticket,
            home: home.into(),
            read,
            after: Duration::ZERO,
        });
    }

    pub(super) fn open_document(
        &mut self,
        home: Arc<HomeState>,
        card: Option<Arc<Card>>,
        task: &str,
        kind: ReadKind,
    ) {
        self.open(Dialog::Pager(
            Pager::new(home.clone(), card, task, kind).into(),
        ));
        self.read(&home.id, Read::of_task(kind, task));
    }

    fn open_chat(&mut self, chat: Chat) {
        let (home, read) = (
            chat.home.id.clone(),
            Read::new(ReadKind::Chat, chat.target.clone()),
        );
        self.open(Dialog::Chat(chat.into()));
        self.read(&home, read);
    }

    fn compose(&self, verb: Verb, about: About) -> Compose {
        let mut compose = Compose::new(verb, about, &self.board, self.now);
        compose.restore(&self.memory.draft(&compose.draft_key()));
        compose
    }

    /// The need of the agent with this name, while its dialog is one that only a key pad answers.
    pub(crate) fn unknown_dialog_of(&self, name: &str) -> Option<Need> {
        let needs = self.board.needs(self.now).waiting;
        needs
            .into_iter()
            .find(|it| it.name() == name && choose::verb_for(it) == Some(Verb::Press))
    }

    pub(super) fn press_on_pad(&mut self, name: &str, key: &str) -> Done {
        let need = self.unknown_dialog_of(name).ok_or("that dialog has gone")?;
        let action = Verb::Press.build(
            &About::from(&need),
            &Fields::from_iter([("key", key)]),
            self.now,
        );
        self.effects.push(Effect::Submit(fleet_engine::new_order(
            &need.home.id,
            action.map_err(|it| it.to_string())?,
        )));
        Ok(())
    }
}

fn on_its_way(about: &About) -> String {
    format!(
        "a decision of {} is on its way; z undoes it while it waits",
        about.task()
    )
}
