//! Merges what was seen to happen with what the captain did.

use super::Topic;
use crate::{needs::Kind, receipts::Receipt, words};
use fleet_proto::text;
use std::{collections::HashMap, sync::Arc};

/// One line of the history.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Happening {
    /// The home's id, and its label at the time.
    pub home: String,
    pub label: String,
    pub task: String,
    /// The word of a topic, or of a verb.
    pub kind: String,
    /// It is the end of that matter, and not its start.
    pub ended: bool,
    pub title: String,
    pub detail: String,
    /// Who acted, for a receipt.
    pub who: String,
    /// When it happened. 0 if that is not known, as when nothing was watching.
    pub at: i64,
    pub noticed_at: i64,
    /// It is about a mate of that home, or about an agent that is none of its crew.
    pub is_foreign: bool,
}

/// What the history can be narrowed to.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    BadNews,
    Questions,
    Decisions,
    Finished,
}

impl Class {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn heading(self) -> String {
        words::sentence_case(&self.name().replace('-', " "))
    }
}

/// A part of the history.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct HistoryQuery {
    /// Leaves out what was noticed before this time.
    pub since: i64,
    /// A home's id. Empty for every home.
    pub home: String,
    /// Empty for every task.
    pub task: String,
    /// [`HistoryPage::older`] of the last page. 0 starts with the newest.
    pub before: i64,
    /// The size of a page, or 0 for the largest.
    pub most: u32,
    /// The name of a [`Class`]. Empty for every line.
    pub only: String,
}

#[derive(Clone, Default)]
pub struct HistoryPage {
    /// Oldest first.
    pub happenings: Arc<Vec<Happening>>,
    /// Asks for the page before this one. 0 if there is none.
    pub older: i64,
}

impl Happening {
    /// When it happened, or else when it was noticed.
    pub fn time(&self) -> i64 {
        if self.at > 0 {
            self.at
        } else {
            self.noticed_at
        }
    }

    pub fn class(&self) -> Option<Class> {
        match Topic::parse(&self.kind) {
            _ if !self.who.is_empty() => Some(Class::Decisions),
            _ if self.ended => None,
            Some(Topic::Need(Kind::Call | Kind::Question | Kind::Prompt) | Topic::Chat) => {
                Some(Class::Questions)
            }
            Some(Topic::Need(Kind::Merge | Kind::Report) | Topic::Landed) => Some(Class::Finished),
            Some(Topic::Need(_) | Topic::Lost) => Some(Class::BadNews),
            Some(Topic::Back) | None => None,
        }
    }

    pub fn is_bad_news(&self) -> bool {
        self.class() == Some(Class::BadNews)
    }

    /// `only` is as in [`HistoryQuery`].
    pub fn is_of(&self, only: &str) -> bool {
        only.is_empty() || self.class().is_some_and(|it| it.name() == only)
    }

    /// The line that an action adds to the history, once its home has taken it.
    pub fn of_receipt(receipt: &Receipt) -> Option<Self> {
        receipt.stage.is_done().then(|| Self {
            home: receipt.home().into(),
            label: receipt.label.clone(),
            task: receipt.action().task.clone(),
            kind: receipt.action().word().into(),
            title: text::brief(receipt.words(), 300),
            detail: words::outcome(receipt),
            who: receipt.who.clone(),
            at: receipt.recorded_at,
            noticed_at: receipt.recorded_at,
            is_foreign: receipt.is_for_a_mate,
            ..Self::default()
        })
    }
}

/// The events with the actions that were taken, oldest first. An end that an action explains is
/// left out.
pub fn history(events: Vec<Happening>, actions: Vec<Happening>) -> Vec<Happening> {
    /// A call may be seen to close this long before its intake has said so.
    const INTAKE_SECS: i64 = 90;
    let mut began_at: HashMap<(String, String), i64> = HashMap::new();
    let mut history = Vec::new();
    for event in events {
        let name = (event.home.clone(), event.task.clone());
        let span = began_at.get(&name).copied().unwrap_or(0)..=event.noticed_at + INTAKE_SECS;
        let explains = |it: &Happening| {
            (&it.home, &it.task) == (&name.0, &name.1)
                && it.kind == "answer"
                && span.contains(&it.at)
        };
        if !event.ended {
            began_at.insert(name, if event.at > 0 { event.at } else { 0 });
        } else if actions.iter().any(explains) {
            continue;
        }
        history.push(event);
    }
    history.extend(actions);
    history.sort_by_key(Happening::time);
    history
}
