//! The one dialog that is open. Each holds its own state, and knows nothing of the rest of the
//! screen.

mod compose;
mod decision;
mod list;
mod pager;
mod put_off;
mod reader;

pub(super) use compose::Compose;
pub(super) use decision::{Decision, Line as DecisionLine};
pub(super) use list::{List, ListKind};
pub(super) use pager::Pager;
pub(super) use put_off::{PutOff, Until};
pub(super) use reader::{Reader, Topic};

use super::{
    editor::Edit,
    grid::same_card,
    keys::{Command, Scope},
    memory::Draft,
    sent::Filled,
};
use fleet_model::board::{Board, Card};
use fleet_model::verbs::Verb;
use std::sync::Arc;

const SAVED_DRAFT: &str =
    "This is your saved draft. Move with ↑ or ↓ to take it up, then press enter.";

pub(super) enum Dialog {
    Reader(Reader),
    Pager(Pager),
    List(List),
    Decision(Box<Decision>),
    PutOff(PutOff),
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
            Self::Reader(reader) if reader.topic.card().is_some() => Scope::Detail,
            Self::Reader(_) => Scope::Reader,
            Self::Pager(pager) if pager.is_searching => Scope::Search,
            Self::Pager(_) => Scope::Pager,
            Self::List(list) => match list.kind {
                ListKind::Tabs => Scope::Search,
                ListKind::Hosts => Scope::List,
                ListKind::Receipts => Scope::Receipts,
            },
            Self::Decision(_) => Scope::Decision,
            Self::PutOff(_) => Scope::PutOff,
            Self::Compose(compose) => match compose.verb {
                Verb::Reply | Verb::DirectReply => Scope::Reply,
                _ if compose.fields.is_empty() => Scope::Confirm,
                _ => Scope::Compose,
            },
        }
    }

    /// The card that it is about: as that is now, or as it last was.
    pub(super) fn card(&self, board: &Board) -> Option<Arc<Card>> {
        let card = match self {
            Self::Reader(reader) => reader.topic.card()?,
            Self::Pager(pager) => &pager.card,
            Self::Decision(decision) => &decision.call,
            Self::PutOff(put_off) => &put_off.call,
            Self::Compose(compose) => compose.about.card()?,
            Self::List(_) => return None,
        };
        let mut cards = board
            .home(&card.source.id)
            .into_iter()
            .flat_map(|home| &home.cards);
        Some(cards.find(|it| same_card(it, card)).unwrap_or(card).clone())
    }

    pub(super) fn is_loading(&self) -> bool {
        matches!(self, Self::Decision(decision) if decision.is_loading)
    }

    /// It has been sent, so it can no longer be edited or sent.
    pub(super) fn is_spent(&self) -> bool {
        matches!(self, Self::Compose(compose) if !compose.progress.is_open())
    }

    pub(super) fn shows_thread_of(&self, home: &str) -> bool {
        matches!(self, Self::Compose(compose) if compose.shows_thread() && compose.about.home().id == home)
    }

    /// Letters are text here, not commands.
    pub(super) fn is_typing(&self) -> bool {
        match self {
            Self::Decision(decision) => decision.is_on_note(),
            _ => matches!(self.scope(), Scope::Search | Scope::Compose | Scope::Reply),
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit, board: &Board) {
        match self {
            Self::List(list) => list.edit(edit, board),
            Self::Pager(pager) => pager.edit(edit),
            Self::Decision(decision) => decision.edit(edit),
            Self::PutOff(put_off) => put_off.edit(edit),
            Self::Compose(compose) => compose.edit(edit),
            Self::Reader(_) => {}
        }
    }

    /// What an arrow key does.
    pub(super) fn step(&mut self, is_down: bool, board: &Board) {
        match self {
            Self::Decision(decision) => {
                decision.run(if is_down { Command::Down } else { Command::Up }, board)
            }
            Self::PutOff(put_off) => put_off.step(is_down),
            Self::Compose(compose) => compose.step(is_down),
            Self::Reader(_) | Self::Pager(_) | Self::List(_) => {
                self.scroll(if is_down { 1 } else { -1 })
            }
        }
    }

    pub(super) fn scroll(&mut self, by: isize) {
        let scroll = match self {
            Self::Reader(reader) => &mut reader.scroll,
            Self::Pager(pager) => &mut pager.scroll,
            Self::List(list) => return list.step(by),
            Self::Decision(decision) => {
                decision.follows_cursor = false;
                &mut decision.scroll
            }
            Self::Compose(compose) => {
                compose.follows_cursor = false;
                &mut compose.scroll
            }
            Self::PutOff(_) => return,
        };
        *scroll = scroll.saturating_add_signed(by);
    }

    /// With the key under which it is kept.
    pub(super) fn draft(&self) -> Option<(String, Draft)> {
        match self {
            Self::Decision(it) => Some((Decision::draft_key(&it.call), it.draft())),
            Self::Compose(it) if it.progress.is_open() => Some((it.draft_key(), it.draft())),
            _ => None,
        }
    }

    pub(super) fn progress_mut(&mut self) -> Option<&mut Progress> {
        match self {
            Self::Decision(decision) => Some(&mut decision.progress),
            Self::PutOff(put_off) => Some(&mut put_off.progress),
            Self::Compose(compose) => Some(&mut compose.progress),
            _ => None,
        }
    }

    /// What to send. `None` leaves the reason in the dialog.
    pub(super) fn fill(&mut self, board: &Board, now: i64) -> Option<Filled> {
        let filled = match self {
            Self::Decision(decision) => decision.fill(board, now),
            Self::PutOff(put_off) => put_off.fill(board, now),
            Self::Compose(compose) if compose.progress.is_open() => compose.fill(board, now),
            _ => return None,
        };
        *self.progress_mut()? = match &filled {
            Ok(_) => Progress::Editing,
            Err(why) => Progress::Refused(why.clone()),
        };
        filled.ok()
    }
}
