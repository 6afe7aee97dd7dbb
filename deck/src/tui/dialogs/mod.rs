//! The one dialog that is open. Each holds its own state, and knows nothing of the rest of the
//! screen.

mod chat;
mod choose;
mod compose;
mod decision;
mod list;
mod pager;
mod put_off;
mod reader;
mod review;
mod search;
mod viewport;

pub(super) use chat::Chat;
pub(super) use choose::Choose;
pub(super) use compose::Compose;
pub(super) use decision::{Decision, Line as DecisionLine};
pub(super) use list::{List, ListKind};
pub(super) use pager::Pager;
pub(super) use put_off::{PutOff, Until};
pub(super) use reader::{Reader, Topic};
pub(super) use review::Review;
pub(super) use search::Search;
pub(super) use viewport::Viewport;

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
    Pager(Box<Pager>),
    List(List),
    Decision(Box<Decision>),
    PutOff(PutOff),
    Compose(Box<Compose>),
    Chat(Box<Chat>),
    Choose(Box<Choose>),
    /// The key pad for the agent with this name, whose dialog is not recognised.
    Pad(String),
    Review(Box<Review>),
    Search(Search),
}

/// How a dialog that sends something stands.
#[derive(Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Editing,
    /// Nothing happened, for this reason. It can be edited and sent again.
    Refused(String),
}

impl Dialog {
    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Reader(reader) if reader.topic.card().is_some() => Scope::Detail,
            Self::Reader(Reader {
                topic: Topic::History,
                ..
            }) => Scope::History,
            Self::Reader(_) => Scope::Reader,
            Self::Search(_) => Scope::Search,
            _ if self.viewport().is_some_and(|it| it.is_searching) => Scope::Search,
            Self::Chat(chat) if chat.compose.is_some() => Scope::Chat,
            Self::Chat(_) => Scope::Transcript,
            Self::Choose(choose) if choose.asks_again => Scope::Confirm,
            Self::Choose(_) => Scope::Choose,
            Self::Pad(_) => Scope::Pad,
            Self::Review(review) if review.comment.is_some() => Scope::Comment,
            Self::Review(review) if review.is_open => Scope::Diff,
            Self::Review(_) => Scope::Files,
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
            Self::Pager(pager) => pager.card.as_ref()?,
            Self::Decision(decision) => &decision.call,
            Self::PutOff(put_off) => &put_off.call,
            Self::Compose(compose) => compose.about.card()?,
            Self::Chat(chat) => chat.card.as_ref()?,
            Self::Choose(choose) => choose.need.card()?,
            Self::Review(review) => &review.card,
            Self::List(_) | Self::Pad(_) | Self::Search(_) => return None,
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

    pub(super) fn viewport(&self) -> Option<&Viewport> {
        match self {
            Self::Pager(pager) => Some(&pager.view),
            Self::Chat(chat) => Some(&chat.view),
            Self::Review(review) => Some(&review.view),
            _ => None,
        }
    }

    pub(super) fn viewport_mut(&mut self) -> Option<&mut Viewport> {
        match self {
            Self::Pager(pager) => Some(&mut pager.view),
            Self::Chat(chat) => Some(&mut chat.view),
            Self::Review(review) => Some(&mut review.view),
            _ => None,
        }
    }

    pub(super) fn compose_mut(&mut self) -> Option<&mut Compose> {
        match self {
            Self::Compose(compose) => Some(compose),
            Self::Chat(chat) => chat.compose.as_mut(),
            _ => None,
        }
    }

    /// The id of the home that its text is for, and that text.
    pub(super) fn writing(&self) -> Option<(String, String)> {
        let compose = match self {
            Self::Decision(it) => return Some((it.call.home_id.clone(), it.note.text())),
            Self::Review(it) => {
                return Some((it.card.home_id.clone(), it.comment.as_ref()?.text()));
            }
            Self::Compose(compose) => compose,
            Self::Chat(chat) => chat.compose.as_ref()?,
            _ => return None,
        };
        Some((
            compose.about.home().id.clone(),
            compose.fields.get(compose.focus)?.1.text(),
        ))
    }

    /// Letters are text here, not commands.
    pub(super) fn is_typing(&self) -> bool {
        match self {
            Self::Decision(decision) => decision.is_on_note(),
            Self::Choose(choose) => choose.is_on_text(),
            _ => matches!(
                self.scope(),
                Scope::Search | Scope::Compose | Scope::Reply | Scope::Chat | Scope::Comment
            ),
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit, board: &Board) {
        match self {
            Self::List(list) => list.edit(edit, board),
            Self::Search(search) => search.edit(edit),
            Self::Pager(pager) => pager.view.edit(edit),
            Self::Chat(chat) => chat.edit(edit),
            Self::Choose(choose) => choose.edit(edit),
            Self::Review(review) => review.edit(edit),
            Self::Decision(decision) => decision.edit(edit),
            Self::PutOff(put_off) => put_off.edit(edit),
            Self::Compose(compose) => compose.edit(edit),
            Self::Reader(_) | Self::Pad(_) => {}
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
            Self::Choose(choose) => choose.step(is_down),
            Self::Chat(chat) => match &mut chat.compose {
                Some(compose) if !compose.text(0).is_empty() => compose.step(is_down),
                _ => self.scroll(if is_down { 1 } else { -1 }),
            },
            Self::Reader(_)
            | Self::Pager(_)
            | Self::List(_)
            | Self::Pad(_)
            | Self::Review(_)
            | Self::Search(_) => self.scroll(if is_down { 1 } else { -1 }),
        }
    }

    pub(super) fn scroll(&mut self, by: isize) {
        let scroll = match self {
            Self::Reader(reader) => &mut reader.scroll,
            Self::Pager(pager) => &mut pager.view.scroll,
            Self::Chat(chat) => {
                chat.follows_end = false;
                &mut chat.view.scroll
            }
            Self::Choose(choose) => &mut choose.scroll,
            Self::Review(review) => return review.step(by),
            Self::List(list) => return list.step(by),
            Self::Search(search) => return search.step(by),
            Self::Decision(decision) => {
                decision.follows_cursor = false;
                &mut decision.scroll
            }
            Self::Compose(compose) => {
                compose.follows_cursor = false;
                &mut compose.scroll
            }
            Self::PutOff(_) | Self::Pad(_) => return,
        };
        *scroll = scroll.saturating_add_signed(by);
    }

    /// With the key under which it is kept.
    pub(super) fn draft(&self) -> Option<(String, Draft)> {
        match self {
            Self::Decision(it) => Some((Decision::draft_key(&it.call), it.draft())),
            Self::Compose(it) => Some((it.draft_key(), it.draft())),
            Self::Chat(chat) => chat.compose.as_ref().map(|it| (it.draft_key(), it.draft())),
            Self::Choose(it) => Some((Choose::draft_key(&it.need), it.draft())),
            _ => None,
        }
    }

    pub(super) fn progress_mut(&mut self) -> Option<&mut Progress> {
        match self {
            Self::Decision(decision) => Some(&mut decision.progress),
            Self::PutOff(put_off) => Some(&mut put_off.progress),
            Self::Choose(choose) => Some(&mut choose.progress),
            _ => Some(&mut self.compose_mut()?.progress),
        }
    }

    /// The home that it reads from or sends to.
    pub(super) fn home_id(&self) -> Option<&str> {
        Some(match self {
            Self::Decision(decision) => &decision.call.home_id,
            Self::PutOff(put_off) => &put_off.call.home_id,
            Self::Choose(choose) => &choose.need.home.id,
            Self::Compose(compose) => &compose.about.home().id,
            Self::Chat(chat) => &chat.home.id,
            Self::Pager(pager) => &pager.home.id,
            Self::Review(review) => &review.card.source.id,
            Self::Reader(_) | Self::List(_) | Self::Pad(_) | Self::Search(_) => return None,
        })
    }

    /// What to send. `None` leaves the reason in the dialog.
    pub(super) fn fill(&mut self, board: &Board, now: i64) -> Option<Filled> {
        let filled = match self {
            Self::Decision(decision) => decision.fill(board, now),
            Self::PutOff(put_off) => put_off.fill(board, now),
            Self::Choose(choose) => choose.fill(now),
            _ => self.compose_mut()?.fill(board, now),
        };
        *self.progress_mut()? = match &filled {
            Ok(_) => Progress::Editing,
            Err(why) => Progress::Refused(why.clone()),
        };
        filled.ok()
    }
}
