//! What has happened between two boards. History, notifications and "new" marks all read this.
//!
//! A board amounts to a set of matters for each home: its needs, its landed work, and its loss. An
//! event is the start or the end of one. Only the earlier board's matters are kept, so that they
//! can be stored, and the comparison can span a time when nothing ran.

mod history;
#[cfg(test)]
mod tests;
mod tracker;

pub use history::{Happening, HistoryQuery, history};
pub use tracker::Tracker;

use crate::{
    TaskId,
    board::{Board, Card, HomeView},
    needs::{Kind, Need, Turn},
};
use fleet_proto::text;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The kind of a matter.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Topic {
    Need(Kind),
    Landed,
    Lost,
}

impl Topic {
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::all()
            .map(Self::Need)
            .chain([Self::Landed, Self::Lost])
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Need(kind) => kind.word(),
            Self::Landed => "landed",
            Self::Lost => "lost",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        Self::all().find(|topic| topic.word() == word)
    }
}

/// Names a matter within its home: `TOPIC OWNER/TASK DIGEST`. It is stored, so its form is fixed.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct MatterKey(pub String);

impl MatterKey {
    pub fn of_landed(card: &Card) -> Self {
        Self(format!("landed {}/{}", card.row().owner, card.id()))
    }

    pub fn topic(&self) -> Option<Topic> {
        Topic::parse(self.0.split(' ').next()?)
    }

    pub fn task(&self) -> TaskId {
        let name = self.0.split(' ').nth(1).unwrap_or_default();
        name.rsplit('/').next().unwrap_or_default().into()
    }
}

#[derive(Clone)]
pub enum Matter {
    Need(Need),
    Landed(Arc<Card>),
    Lost(Arc<HomeView>),
}

impl Matter {
    fn key(&self) -> MatterKey {
        match self {
            Self::Need(need) => MatterKey(need.key()),
            Self::Landed(card) => MatterKey::of_landed(card),
            Self::Lost(_) => MatterKey("lost".into()),
        }
    }

    pub fn topic(&self) -> Topic {
        match self {
            Self::Need(need) => Topic::Need(need.kind),
            Self::Landed(_) => Topic::Landed,
            Self::Lost(_) => Topic::Lost,
        }
    }

    pub fn card(&self) -> Option<&Arc<Card>> {
        match self {
            Self::Need(need) => need.card(),
            Self::Landed(card) => Some(card),
            Self::Lost(_) => None,
        }
    }

    /// Its title and its detail.
    pub fn words(&self) -> (String, String) {
        match self {
            Self::Need(need) => (need.title().into(), need.detail()),
            Self::Landed(card) => (card.title().into(), card.row().artifact.clone()),
            Self::Lost(home) => (home.state.problem.clone(), String::new()),
        }
    }

    /// Whether it is the captain's business now. A failure is told at once, as it always was.
    pub fn is_due(&self, board: &Board) -> bool {
        match self {
            Self::Need(need) if board.is_dismissed(need) => false,
            // Its held answer is about to be delivered.
            Self::Need(need) if need.kind == Kind::Call && need.handled_by.is_some() => false,
            Self::Need(need) => {
                need.home.live && (need.turn == Turn::Captain || need.kind == Kind::Failed)
            }
            Self::Landed(_) | Self::Lost(_) => true,
        }
    }

    /// The captain has replied to it or approved it. If that comes to nothing, it is due again.
    fn is_handed_on(&self) -> bool {
        matches!(self, Self::Need(need)
            if need.kind != Kind::Call && need.handled_by.is_some() && need.turn == Turn::FirstMate)
    }
}

#[derive(Clone)]
pub enum Change {
    Began {
        matter: Matter,
        /// When, if that is known.
        at: Option<i64>,
    },
    /// It was there when its home was first seen, and is no news.
    Found,
    /// The captain should be told of it, unless that has been done. It follows `Began` at once, or
    /// when the matter becomes the captain's turn.
    Due(Matter),
    Ended {
        at: Option<i64>,
    },
}

#[derive(Clone)]
pub struct Event {
    pub home: Arc<HomeView>,
    pub key: MatterKey,
    pub change: Change,
}

impl Event {
    /// For a need that has come back to the captain, the receipt of what did not settle it.
    /// Otherwise empty.
    pub fn round(&self) -> &str {
        match &self.change {
            Change::Due(Matter::Need(need)) => need.handled_by.as_ref().map_or("", |it| it.id()),
            _ => "",
        }
    }

    /// The line that it adds to the history, if it adds one.
    pub fn happening(&self, now: i64) -> Option<Happening> {
        let ((title, detail), at, ended) = match &self.change {
            Change::Began { matter, at } => (matter.words(), at, false),
            // The end of anything else is told by what follows it, such as a landing.
            Change::Ended { at } if self.ends_in_history() => (Default::default(), at, true),
            _ => return None,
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
        let (task, tasks) = (self.key.task(), &self.home.report().tasks);
        let is_mirrored = self
            .key
            .0
            .split(' ')
            .nth(1)
            .is_some_and(|it| !it.starts_with('/'));
        let is_a_pane = !task.is_empty() && !fleet_proto::is_safe_id(&task);
        is_mirrored
            || is_a_pane
            || tasks
                .iter()
                .any(|it| it.id == *task && it.kind == "secondmate")
    }

    fn ends_in_history(&self) -> bool {
        use Kind::{Blocked, Call, Question, Supervisor};
        // A call that is put off, or reworded, is still there.
        let is_still_held = || {
            self.home
                .call(&self.key.task())
                .is_some_and(|it| !it.answered)
        };
        match self.key.topic() {
            Some(Topic::Need(Call)) => !is_still_held(),
            Some(Topic::Need(Question | Blocked | Supervisor) | Topic::Lost) => true,
            _ => false,
        }
    }
}
