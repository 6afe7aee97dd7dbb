//! The one dialog that is open, and the commands that it takes.

mod compose;
mod decision;
mod list;
mod reader;

pub(super) use compose::{Compose, Errand};
pub(super) use decision::{Decision, Line as DecisionLine};
pub(super) use list::{List, ListKind};
pub(super) use reader::{Reader, Topic};

use super::{
    app::App,
    effects::Effect,
    keys::{Command, Scope},
};
use aggregator::Board;
use fleet_proto::{Action, Sight};
use std::time::Duration;
use tui_input::Input;

pub(super) enum Dialog {
    Reader(Reader),
    List(List),
    Decision(Box<Decision>),
    Compose(Box<Compose>),
}

/// How far a dialog that sends something has got.
#[derive(Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Editing,
    /// Nothing happened, for this reason. It can be edited and sent again.
    Refused(String),
    Sending,
    /// It went, or may have, and the outcome should be read before closing.
    Ended(String),
}

impl Progress {
    fn is_open(&self) -> bool {
        matches!(self, Self::Editing | Self::Refused(_))
    }
}

impl Dialog {
    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Reader(reader) if matches!(reader.topic, Topic::Detail(_) | Topic::Screen(_)) => {
                Scope::Detail
            }
            Self::Reader(_) => Scope::Reader,
            Self::List(list) if list.kind == ListKind::Tabs => Scope::Search,
            Self::List(list) if list.kind == ListKind::Receipts => Scope::Receipts,
            Self::List(_) => Scope::List,
            Self::Decision(_) => Scope::Decision,
            Self::Compose(compose) if compose.fields.is_empty() => Scope::Confirm,
            Self::Compose(_) => Scope::Compose,
        }
    }

    /// It has been sent, so it can no longer be edited or sent.
    pub(super) fn is_spent(&self) -> bool {
        match self {
            Self::Decision(decision) => !decision.progress.is_open(),
            Self::Compose(compose) => !compose.progress.is_open(),
            _ => false,
        }
    }

    /// Letters are text here, not commands.
    pub(super) fn is_typing(&self) -> bool {
        match self {
            Self::Decision(decision) => decision.is_on_note(),
            _ => matches!(self.scope(), Scope::Search | Scope::Compose),
        }
    }

    /// The field that an edit goes to.
    pub(super) fn field(&mut self, inserts: bool) -> Option<&mut Input> {
        match self {
            Self::List(list) if list.kind == ListKind::Tabs => Some(&mut list.search),
            Self::Decision(decision) => decision.field(inserts),
            Self::Compose(compose) if compose.progress.is_open() => compose
                .fields
                .get_mut(compose.focus)
                .map(|(_, field)| field),
            _ => None,
        }
    }

    pub(super) fn scroll(&mut self, by: isize) {
        let scroll = match self {
            Self::Reader(reader) => &mut reader.scroll,
            Self::List(list) => return list.step(by),
            Self::Decision(decision) => {
                decision.follow = false;
                &mut decision.scroll
            }
            Self::Compose(_) => return,
        };
        *scroll = scroll.saturating_add_signed(by);
    }
}

impl App {
    pub(super) fn run_in_dialog(&mut self, command: Command) -> Result<(), String> {
        let page = self.page.saturating_sub(1).max(1) as isize;
        let Some(dialog) = &mut self.dialog else {
            return Ok(());
        };
        match (command, dialog) {
            (Command::Close, _) => self.close(),
            (Command::PageUp, dialog) => dialog.scroll(-page),
            (Command::PageDown, dialog) => dialog.scroll(page),
            (Command::First, dialog) => dialog.scroll(isize::MIN),
            (Command::Last, dialog) => dialog.scroll(isize::MAX),
            (Command::Up, dialog @ (Dialog::Reader(_) | Dialog::List(_))) => dialog.scroll(-1),
            (Command::Down, dialog @ (Dialog::Reader(_) | Dialog::List(_))) => dialog.scroll(1),
            (_, Dialog::Reader(reader)) => {
                let card = reader.topic.card(&self.board);
                card.map_or(Ok(()), |card| self.run_on_card(command, card))?;
            }
            (_, Dialog::List(list)) => {
                let (kind, chosen) = (list.kind, list.chosen());
                self.run_in_list(command, kind, chosen.ok_or("there is nothing here")?)?;
            }
            (Command::NextCall, Dialog::Decision(decision)) => {
                self.last_call = Some(decision.call.clone());
                self.next_call()?;
            }
            (Command::Ask, Dialog::Decision(decision)) => {
                let call = decision.call.clone();
                self.run_on_card(command, call)?;
            }
            (Command::Send, Dialog::Decision(decision)) => {
                let order = decision.order(&self.board).map(|(action, hold)| {
                    (
                        decision.call.home_id.clone(),
                        action,
                        hold,
                        decision.draft_key(),
                    )
                });
                order
                    .into_iter()
                    .for_each(|(home, action, hold, draft)| self.send(home, action, hold, draft));
            }
            (Command::Send, Dialog::Compose(compose)) => {
                let order = compose
                    .order()
                    .map(|action| (compose.home.id.clone(), action, compose.draft_key()));
                order
                    .into_iter()
                    .for_each(|(home, action, draft)| self.send(home, action, false, draft));
            }
            (_, Dialog::Decision(decision)) => {
                decision.run(command, &self.board);
                self.keep_draft();
            }
            (_, Dialog::Compose(compose)) => compose.step(command != Command::Up),
        }
        Ok(())
    }

    fn send(&mut self, home: String, action: Action, hold: bool, draft: String) {
        self.sending.insert(self.ticket, draft);
        self.effects.push(Effect::Submit {
            ticket: self.ticket,
            home,
            action,
            hold,
        });
    }

    pub(super) fn click_row(&mut self, row: usize) {
        match &mut self.dialog {
            Some(Dialog::List(list)) => {
                list.select(row);
                self.run(Command::Open);
            }
            Some(Dialog::Decision(decision)) => {
                decision.point_at(row, &self.board);
                self.run(Command::Pick);
            }
            Some(Dialog::Compose(compose)) => compose.focus = row,
            _ => {}
        }
    }

    pub(super) fn keep_draft(&mut self) {
        match &self.dialog {
            Some(Dialog::Decision(decision)) if decision.progress.is_open() => self
                .memory
                .set_draft(&decision.draft_key(), decision.draft()),
            Some(Dialog::Compose(compose)) => {
                self.memory.set_draft(&compose.draft_key(), compose.draft())
            }
            _ => {}
        }
    }

    pub(super) fn take_sight(&mut self, sight: Result<Sight, String>, took: Duration) {
        match &mut self.dialog {
            Some(Dialog::Decision(decision)) => decision.load(sight),
            Some(Dialog::Reader(reader)) => {
                self.effects.extend(reader.load(sight, took, self.ticket))
            }
            _ => {}
        }
    }

    /// Waking the owner can take many seconds more, and the captain need not wait for that.
    pub(super) fn close_if_recorded(&mut self, before: &Board) {
        let Some(Dialog::Decision(decision)) = &self.dialog else {
            return;
        };
        let recorded = self.board.receipts.iter().find(|receipt| {
            let action = receipt.action();
            (receipt.home(), action.task.as_str()) == (&decision.call.home_id, decision.call.id())
                && decision.sent.as_ref() == Some(action)
                && receipt.stage().is_done()
                && !before
                    .receipts
                    .iter()
                    .any(|old| old.id() == receipt.id() && old.stage().is_done())
        });
        if let Some(subject) = recorded
            .filter(|_| decision.progress == Progress::Sending)
            .map(crate::words::subject)
        {
            self.say(format!("{subject}: recorded"));
            self.take_outcome(String::new(), true, false);
        }
    }

    pub(super) fn take_outcome(&mut self, outcome: String, flawless: bool, refused: bool) {
        let (progress, stepping) = match &mut self.dialog {
            Some(Dialog::Decision(decision)) => (&mut decision.progress, decision.stepping),
            Some(Dialog::Compose(compose)) => (&mut compose.progress, false),
            _ => return,
        };
        *progress = if refused {
            Progress::Refused(outcome)
        } else {
            Progress::Ended(outcome)
        };
        if flawless && !(stepping && self.next_call().is_ok()) {
            self.close();
        }
    }
}
