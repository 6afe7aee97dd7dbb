//! Words for a first mate, or a control for one agent. Nothing here is held for an offline home.

use super::Progress;
use crate::tui::{
    editor::{Edit, Editor},
    memory::Draft,
    outbox::Order,
};
use aggregator::{Board, Card};
use fleet_model::{
    needs::Need,
    receipts::telling,
    rules,
    words::{self, Purpose},
};
use fleet_proto::{Action, HomeState, Receipt, Relaunch, action::What};
use std::sync::Arc;

pub(crate) enum Errand {
    Message,
    /// A message that amends what this receipt decided.
    Correction(Box<Receipt>),
    Reply(Box<Need>),
    Approve(Box<Need>),
    TellAgain(Box<Receipt>),
    Steer,
    Interrupt,
    Relaunch,
    End,
}

pub(crate) struct Compose {
    pub(crate) errand: Errand,
    pub(crate) home: Arc<HomeState>,
    pub(crate) card: Option<Arc<Card>>,
    /// With their labels.
    pub(in crate::tui) fields: Vec<(&'static str, Editor)>,
    pub(crate) focus: usize,
    /// A reply goes straight to the worker.
    pub(crate) is_direct: bool,
    /// Its text is a saved draft, perhaps for an earlier question, and no key has touched it yet.
    is_untouched_draft: bool,
    pub(in crate::tui) progress: Progress,
    pub(crate) scroll: usize,
    pub(crate) follows_cursor: bool,
}

impl Compose {
    pub(crate) fn new(home: Arc<HomeState>, errand: Errand, card: Option<Arc<Card>>) -> Self {
        let fields = match errand {
            Errand::Reply(_) => vec![("Reply", Editor::many_lines(""))],
            Errand::Message | Errand::Correction(_) | Errand::Steer => {
                vec![("Text", Editor::many_lines(""))]
            }
            Errand::Relaunch => ["Note", "Model", "Effort"]
                .map(|label| (label, Editor::default()))
                .into(),
            Errand::Approve(_) | Errand::TellAgain(_) | Errand::Interrupt | Errand::End => {
                Vec::new()
            }
        };
        Self {
            errand,
            home,
            card,
            fields,
            focus: 0,
            is_direct: false,
            is_untouched_draft: false,
            progress: Progress::Editing,
            scroll: 0,
            follows_cursor: true,
        }
    }

    pub(in crate::tui) fn restore(&mut self, draft: &Draft) {
        if let Some((_, first)) = self.fields.first_mut() {
            first.apply(&Edit::Paste(draft.text.clone()));
            self.is_untouched_draft = matches!(self.errand, Errand::Reply(_)) && !first.is_empty();
        }
    }

    pub(crate) fn task(&self) -> &str {
        self.card.as_ref().map_or("", |card| card.id())
    }

    pub(crate) fn purpose(&self) -> Purpose<'_> {
        match &self.errand {
            Errand::Message => Purpose::Message,
            Errand::Correction(receipt) => Purpose::Correction(receipt),
            Errand::Reply(_) if self.is_direct => Purpose::DirectReply,
            Errand::Reply(_) => Purpose::Reply,
            Errand::Approve(_) => Purpose::Approve,
            Errand::TellAgain(receipt) => Purpose::TellAgain(receipt),
            Errand::Steer => Purpose::Steer,
            Errand::Interrupt => Purpose::Interrupt,
            Errand::Relaunch => Purpose::Relaunch,
            Errand::End => Purpose::End,
        }
    }

    pub(crate) fn shows_thread(&self) -> bool {
        matches!(self.errand, Errand::Message | Errand::Correction(_))
    }

    pub(crate) fn can_be_direct(&self) -> bool {
        matches!(&self.errand, Errand::Reply(need) if need.takes_a_direct_reply())
    }

    fn text(&self, field: usize) -> String {
        let text = self.fields.get(field).map(|(_, field)| field.text());
        text.unwrap_or_default().trim().to_owned()
    }

    pub(crate) fn draft_key(&self) -> String {
        let (errand, detail) = match &self.errand {
            Errand::Message => ("message", ""),
            Errand::Correction(receipt) => ("correction", receipt.id()),
            Errand::Reply(need) => ("reply", need.status_key()),
            Errand::Steer => ("steer", ""),
            Errand::Relaunch => ("relaunch", ""),
            Errand::Approve(_) | Errand::TellAgain(_) | Errand::Interrupt | Errand::End => {
                return String::new();
            }
        };
        let name = format!("{}/{}", self.home.id, self.task());
        words::join([errand, &name, detail], " ").to_lowercase()
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.text(0),
            ..Draft::default()
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit) {
        if let (true, Some((_, field))) = (self.progress.is_open(), self.fields.get_mut(self.focus))
        {
            field.apply(edit);
            self.is_untouched_draft = false;
            self.follows_cursor = true;
            self.progress = Progress::Editing;
        }
    }

    pub(super) fn step(&mut self, is_down: bool) {
        self.follows_cursor = true;
        self.is_untouched_draft = false;
        let count = self.fields.len();
        if self
            .fields
            .get_mut(self.focus)
            .is_some_and(|(_, field)| !field.step(is_down))
        {
            self.focus = (self.focus + if is_down { 1 } else { count - 1 }) % count;
        }
    }

    /// In a reply, the other field is where it goes.
    pub(crate) fn next_field(&mut self) {
        self.is_direct = self.can_be_direct() && !self.is_direct;
        self.focus = (self.focus + 1) % self.fields.len().max(1);
    }

    pub(crate) fn action(&self) -> Action {
        let (task, text) = (self.task(), self.text(0));
        let message = |words: String| Action::new("", What::Message(words));
        match &self.errand {
            Errand::Message | Errand::Correction(_) if text.is_empty() => message(text),
            Errand::Message => message(words::about_task(task, &text)),
            Errand::Correction(receipt) => message(words::correction(receipt, &text)),
            Errand::Reply(need) => need.reply(&text, self.is_direct),
            Errand::Approve(need) => need.approval(),
            Errand::TellAgain(receipt) => Action::new("", What::TellAgain(receipt.id().into())),
            Errand::Steer => Action::new(task, What::Steer(text)),
            Errand::Interrupt => Action::new(task, What::Interrupt(true)),
            Errand::End => Action::new(task, What::End(true)),
            Errand::Relaunch => {
                let (model, effort) = (self.text(1), self.text(2));
                Action::new(
                    task,
                    What::Relaunch(Relaunch {
                        note: text,
                        model,
                        effort,
                    }),
                )
            }
        }
    }

    pub(super) fn order(&self, board: &Board) -> Result<Order, String> {
        let action = self.action();
        rules::check_action(&action).map_err(|refusal| refusal.to_string())?;
        if self.is_untouched_draft {
            return Err(super::SAVED_DRAFT.into());
        }
        // Its dialog will have closed by the time that it is sent.
        if telling::is_decision(&action) && !board.reaches(&self.home.id) {
            return Err(words::out_of_reach(&self.home.label));
        }
        Ok(Order {
            home: self.home.id.clone(),
            action,
            hold: false,
            draft_key: self.draft_key(),
        })
    }
}
