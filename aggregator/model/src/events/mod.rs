//! What has happened between two boards. History, notifications and "new" marks all read this.
//!
//! A board amounts to a set of matters for each home: its needs, its landed work, and its loss. An
//! event is the start or the end of one. Only the earlier board's matters are kept, so that they
//! can be stored, and the comparison can span a time when nothing ran.

#[cfg(test)]
mod first_look_tests;
mod history;
mod outline;
#[cfg(test)]
mod stories;
#[cfg(test)]
mod tests;
mod tracker;

pub use history::{Class, Happening, HistoryPage, HistoryQuery, history};
pub use tracker::Tracker;

use crate::{
    HomeId, TaskId,
    board::{Board, Card, HomeView},
    chat::Reply,
    needs::{Kind, Need, Turn},
};
use fleet_proto::text;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The kind of a matter.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Topic {
    Need(Kind),
    /// A first mate has replied.
    Chat,
    Landed,
    Lost,
    /// A home that was lost or blind can be seen again. Whoever heard of the one hears of this.
    Back,
}

impl Topic {
    /// Those that can be asked for.
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::all()
            .map(Self::Need)
            .chain([Self::Chat, Self::Landed, Self::Lost])
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Need(kind) => kind.word(),
            Self::Chat => "chat",
            Self::Landed => "landed",
            Self::Lost => "lost",
            Self::Back => "back",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::all().find(|topic| topic.word() == word)
    }
}

/// Names a matter within its home: `TOPIC OWNER/TASK EPISODE`. It is stored, so its form is fixed.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct MatterKey(pub String);

impl MatterKey {
    pub fn of_landed(card: &Card) -> Self {
        Self(format!("landed {}/{}", card.row().owner, card.id()))
    }

    fn part(&self, index: usize) -> &str {
        self.0.split(' ').nth(index).unwrap_or_default()
    }

    pub fn topic(&self) -> Option<Topic> {
        let mut topics = Topic::all().chain([Topic::Back]);
        topics.find(|topic| topic.word() == self.part(0))
    }

    pub fn task(&self) -> TaskId {
        self.part(1).rsplit('/').next().unwrap_or_default().into()
    }

    /// The mate whose task it is about, if it is its parent's copy. Otherwise empty.
    fn owner(&self) -> &str {
        self.part(1).split('/').next().unwrap_or_default()
    }

    fn has_stem(&self, stem: &str) -> bool {
        stem.split(' ').eq([self.part(0), self.part(1)])
    }

    /// For a call, its question and its round.
    fn question_and_round(&self) -> Option<(&str, u32)> {
        let (question, round) = self.part(2).split_once('#')?;
        Some((question, round.parse().ok()?)).filter(|_| !question.is_empty())
    }
}

#[derive(Clone)]
pub enum Matter {
    Need(Need),
    Reply(Reply),
    Landed(Arc<Card>),
    Lost(Arc<HomeView>),
    Back(Arc<HomeView>),
}

impl Matter {
    pub fn key(&self) -> MatterKey {
        match self {
            Self::Need(need) => MatterKey(need.key()),
            Self::Reply(reply) => MatterKey(reply.key()),
            Self::Landed(card) => MatterKey::of_landed(card),
            Self::Lost(_) | Self::Back(_) => MatterKey(self.topic().word().into()),
        }
    }

    pub fn topic(&self) -> Topic {
        match self {
            Self::Need(need) => Topic::Need(need.kind),
            Self::Reply(_) => Topic::Chat,
            Self::Landed(_) => Topic::Landed,
            Self::Lost(_) => Topic::Lost,
            Self::Back(_) => Topic::Back,
        }
    }

    pub fn card(&self) -> Option<&Arc<Card>> {
        match self {
            Self::Need(need) => need.card(),
            Self::Landed(card) => Some(card),
            Self::Reply(_) | Self::Lost(_) | Self::Back(_) => None,
        }
    }

    /// Its title and its detail.
    pub fn words(&self) -> (String, String) {
        match self {
            Self::Need(need) => (
                need.title().into(),
                need.dialog()
                    .map_or_else(|| need.detail(), crate::words::dialog_gist),
            ),
            Self::Reply(_) => ("The first mate has replied".into(), String::new()),
            Self::Landed(card) => (card.title().into(), card.row().artifact.clone()),
            Self::Lost(home) => (home.state.problem.clone(), String::new()),
            Self::Back(home) => (
                format!("{} can be seen again", home.state.label),
                String::new(),
            ),
        }
    }

    /// Whether it is the captain's business now. A failure is told at once.
    pub fn is_due(&self, board: &Board) -> bool {
        match self {
            Self::Need(need) if board.is_dismissed(need) || need.is_later() => false,
            Self::Need(need) if need.kind == Kind::Blind => true,
            // Its answer is recorded, or about to be delivered.
            Self::Need(need) if need.card().is_some_and(|card| card.answered) => false,
            Self::Need(need) if need.kind == Kind::Call && need.handled_by.is_some() => false,
            Self::Need(need) => {
                need.home.live && (need.turn == Turn::Captain || need.kind == Kind::Failed)
            }
            Self::Reply(reply) => !board.dismissed.contains(&reply.full_key()),
            Self::Landed(_) | Self::Lost(_) | Self::Back(_) => true,
        }
    }
}

#[derive(Clone)]
pub enum Change {
    Began {
        matter: Matter,
        /// When, if that is known.
        at: Option<i64>,
    },
    /// It has begun and is no news: it was there when its home was first seen, or another matter
    /// tells of it.
    Found,
    /// It is the matter that was known by this home and key.
    Renamed(HomeId, MatterKey),
    /// The captain should be told of it, once in each round. It follows `Began` at once, or when
    /// the matter becomes the captain's turn.
    Due {
        matter: Matter,
        /// Empty until it has come back to the captain.
        round: String,
        /// It was due in an earlier round while this was watching.
        has_returned: bool,
    },
    Ended {
        at: Option<i64>,
    },
    /// It has ended, and another matter tells of that.
    Faded,
}

#[derive(Clone)]
pub struct Event {
    pub home: Arc<HomeView>,
    pub key: MatterKey,
    pub change: Change,
}

impl Event {
    /// The line that it adds to the history, if it adds one.
    pub fn happening(&self, now: i64) -> Option<Happening> {
        let ((title, detail), at, ended) = match &self.change {
            // A dialog's words are as private as a transcript's.
            Change::Began { matter, at } if matter.topic() == Topic::Need(Kind::Prompt) => {
                ((matter.words().0, String::new()), at, false)
            }
            Change::Began { matter, at } => (matter.words(), at, false),
            Change::Ended { at } => (Default::default(), at, true),
            Change::Found | Change::Renamed(..) | Change::Due { .. } | Change::Faded => {
                return None;
            }
        };
        Some(Happening {
            home: self.home.state.id.clone(),
            label: self.home.state.label.clone(),
            task: self.key.task().to_string(),
            kind: self.key.topic()?.word().into(),
            ended,
            title,
            detail: text::brief(&detail, 300),
            who: String::new(),
            is_foreign: self.is_foreign(),
            at: at.unwrap_or(0),
            noticed_at: now,
        })
    }

    /// Whether it is about a mate of its home, or about an agent that is none of that home's.
    fn is_foreign(&self) -> bool {
        let task = self.key.task();
        let is_mirrored = !self.key.owner().is_empty();
        let is_a_pane = !task.is_empty() && !fleet_proto::is_safe_id(&task);
        let is_of_many_homes =
            task.is_empty() && self.key.topic() == Some(Topic::Need(Kind::Stopped));
        is_mirrored || is_a_pane || is_of_many_homes || self.home.has_mate(&task)
    }
}
