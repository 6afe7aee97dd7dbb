//! Everything that waits for someone: what it is, whose turn it is, and since when.

mod blind;
mod find;
mod identity;
mod stopped;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use find::{can_have_needs, check_still_needed, open_digests};
pub use stopped::{Stoppage, Stopped};

use crate::{
    board::{Badge, Card, OtherAgent},
    reads::FIRST_MATE,
    receipts::Receipt,
    verbs::Action,
    words,
};
use fleet_proto::{Dialog, Event, HomeState, Pane, short_hash};
use std::{collections::HashMap, sync::Arc};

#[derive(
    Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, strum::EnumIter, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Call,
    Merge,
    Report,
    Prompt,
    Stopped,
    Supervisor,
    Undelivered,
    Blind,
    Question,
    Blocked,
    Failed,
    Silent,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub fn word(self) -> &'static str {
        self.into()
    }

    /// The badge whose colour it takes.
    pub fn look(self) -> Badge {
        match self {
            Self::Call | Self::Question | Self::Prompt => Badge::Captain,
            Self::Merge | Self::Report => Badge::AwaitsMerge,
            Self::Supervisor | Self::Undelivered | Self::Blind => Badge::Failed,
            Self::Blocked | Self::Failed | Self::Stopped => Badge::Failed,
            Self::Silent => Badge::Parked,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Turn {
    Captain,
    FirstMate,
}

impl Turn {
    pub fn word(self) -> &'static str {
        match self {
            Self::Captain => "captain",
            Self::FirstMate => "first-mate",
        }
    }
}

/// What a need is about.
#[derive(Clone)]
pub enum Subject {
    Card(Arc<Card>),
    /// One of the open questions and blockers of a card's task.
    Key(Arc<Card>, Box<Event>),
    /// The home's first mate.
    FirstMate,
    Other(Arc<OtherAgent>),
    Receipt(Arc<Receipt>),
    Stopped(Arc<Stoppage>),
    /// The home itself, which cannot be seen.
    Home {
        title: String,
        why: String,
    },
}

#[derive(Clone)]
pub struct Need {
    pub kind: Kind,
    pub turn: Turn,
    /// The home that reports it.
    pub home: Arc<HomeState>,
    pub subject: Subject,
    /// When it began to wait, if that is known.
    pub since: Option<i64>,
    /// It has waited since exactly then, and not only since then at least.
    pub since_exact: bool,
    /// What the captain has already done about it, while that has not taken effect.
    pub handled_by: Option<Arc<Receipt>>,
    /// The decision that the captain believes to be on its way, and that has been refused.
    pub refused: Option<Arc<Receipt>>,
}

#[derive(Clone, Default)]
pub struct Needs {
    /// The captain's turn first, and within each turn the oldest first.
    pub waiting: Vec<Need>,
    /// The calls that are dated, blocked or set aside, and the hosts that are asleep.
    pub later: Vec<Need>,
}

impl Needs {
    pub fn count(&self, turn: Turn) -> usize {
        self.waiting.iter().filter(|need| need.turn == turn).count()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Need> {
        self.waiting.iter().chain(&self.later)
    }

    pub fn of_card<'a>(&'a self, card: &'a Arc<Card>) -> impl Iterator<Item = &'a Need> {
        self.iter()
            .filter(|need| need.card().is_some_and(|it| Arc::ptr_eq(it, card)))
    }

    pub fn by_card(&self) -> NeedsByCard {
        let mut by_card = HashMap::new();
        for (rank, need) in self.iter().enumerate() {
            let Some(card) = need.card() else { continue };
            let first = || CardNeeds {
                rank,
                is_captains_turn: need.turn == Turn::Captain && !card.is_later(),
                kinds: Vec::new(),
            };
            by_card
                .entry(Arc::as_ptr(card).addr())
                .or_insert_with(first)
                .kinds
                .push(need.kind);
        }
        NeedsByCard(by_card)
    }
}

/// What a card has on the list.
pub struct CardNeeds {
    /// The place of its first need.
    pub rank: usize,
    pub is_captains_turn: bool,
    pub kinds: Vec<Kind>,
}

/// It knows only the cards of the board that the needs were found on.
pub struct NeedsByCard(HashMap<usize, CardNeeds>);

impl NeedsByCard {
    pub fn get(&self, card: &Arc<Card>) -> Option<&CardNeeds> {
        if !find::can_have_needs(card) && card.badge != Badge::Stopped {
            return None;
        }
        self.0.get(&Arc::as_ptr(card).addr())
    }
}

impl Need {
    fn new(kind: Kind, home: &Arc<HomeState>, subject: Subject, since: i64, exact: bool) -> Self {
        Self {
            kind,
            turn: Turn::Captain,
            home: home.clone(),
            subject,
            since: (since > 0).then_some(since),
            since_exact: exact && since > 0,
            handled_by: None,
            refused: None,
        }
    }

    pub fn card(&self) -> Option<&Arc<Card>> {
        match &self.subject {
            Subject::Card(card) | Subject::Key(card, _) => Some(card),
            Subject::Stopped(stoppage) => stoppage.agents[0].card.as_ref(),
            _ => None,
        }
    }

    /// The dialog that it is, where that has been read.
    pub fn dialog(&self) -> Option<&Dialog> {
        let agent = self.home.report.as_ref()?.agent(self.id())?;
        agent
            .dialog
            .as_deref()
            .filter(|_| self.kind == Kind::Prompt)
    }

    pub fn stoppage(&self) -> Option<&Stoppage> {
        match &self.subject {
            Subject::Stopped(stoppage) => Some(stoppage),
            _ => None,
        }
    }

    /// A first mate settles most of its crew's troubles by itself, and is woken for a worker that has
    /// gone.
    fn starts_with_first_mate(&self) -> bool {
        use fleet_proto::Cause::{Exited, Gone};
        let has_gone = self
            .stoppage()
            .is_some_and(|it| [Exited, Gone].contains(&it.halt.cause()));
        matches!(
            self.kind,
            Kind::Question | Kind::Blocked | Kind::Failed | Kind::Silent
        ) || self
            .card()
            .is_some_and(|card| has_gone || (self.kind == Kind::Merge && card.awaits_validation()))
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        match &self.subject {
            Subject::Receipt(receipt) => Some(receipt),
            _ => None,
        }
    }

    /// The Herdr pane of the agent that it is about.
    pub fn pane(&self) -> Option<&Pane> {
        match &self.subject {
            Subject::Card(card) | Subject::Key(card, _) => card.pane(),
            Subject::Other(other) => Some(&other.pane),
            Subject::Home { .. } => None,
            Subject::Stopped(_) if let Some(card) = self.card() => card.pane(),
            Subject::FirstMate | Subject::Receipt(_) | Subject::Stopped(_) => {
                self.home.report.as_ref()?.supervisor.as_ref()
            }
        }
    }

    /// The label of the home that owns it.
    pub fn label(&self) -> &str {
        self.card().map_or(&self.home.label, |card| &card.home)
    }

    pub fn id(&self) -> &str {
        match &self.subject {
            Subject::Card(card) | Subject::Key(card, _) => card.id(),
            Subject::FirstMate => FIRST_MATE,
            Subject::Stopped(stoppage) => stoppage.agents[0].id(),
            Subject::Home { .. } => "",
            Subject::Receipt(receipt) if receipt.action().task.is_empty() => FIRST_MATE,
            Subject::Other(other) => &other.pane.id,
            Subject::Receipt(receipt) => &receipt.action().task,
        }
    }

    /// `HOME/ID`.
    pub fn name(&self) -> String {
        words::join([self.label(), self.id()], "/")
    }

    /// It is listed apart, and not counted.
    pub fn is_later(&self) -> bool {
        match self.card() {
            _ if let Some(stoppage) = self.stoppage() => stoppage.is_passing,
            Some(card) => card.is_later(),
            None => self.is_a_lost_host() && self.home.may_sleep,
        }
    }

    /// The key in the status log that a reply closes.
    pub fn status_key(&self) -> &str {
        match &self.subject {
            Subject::Key(_, event) => &event.key,
            _ => "",
        }
    }

    pub fn title(&self) -> &str {
        match (&self.subject, self.kind) {
            (Subject::Card(card) | Subject::Key(card, _), _) => card.title(),
            (Subject::FirstMate, Kind::Prompt) => "The first mate waits at a prompt",
            (Subject::FirstMate, _) => "The first mate has stopped checking on its crew",
            (Subject::Other(other), _) if other.pane.title.is_empty() => &other.pane.workspace,
            (Subject::Other(other), _) => &other.pane.title,
            (Subject::Receipt(receipt), _) => words::undelivered(receipt),
            (Subject::Home { title, .. }, _) => title,
            (Subject::Stopped(stoppage), _) => &stoppage.title,
        }
    }

    /// What best tells it from the others, where there is room for one line.
    pub fn gist(&self) -> String {
        match self.detail() {
            detail if (self.takes_a_reply() || self.dialog().is_some()) && !detail.is_empty() => {
                detail
            }
            _ if let Some(card) = self.card().filter(|_| self.kind == Kind::Merge) => {
                words::join([&words::merge_warnings(card), self.title()], " ")
            }
            detail if self.stoppage().is_some_and(|it| it.agents.len() == 1) => detail,
            _ => self.title().into(),
        }
    }

    /// The question, or what else is the matter.
    pub fn detail(&self) -> String {
        match (&self.subject, self.kind) {
            (Subject::Card(card), Kind::Call) => card.reason().into(),
            (Subject::Receipt(receipt), _) => words::outcome(receipt),
            (Subject::Home { why, .. }, _) => why.clone(),
            (Subject::Stopped(stoppage), _) => stoppage.detail.clone(),
            _ if let Some(dialog) = self.dialog() => words::dialog_question(dialog).into(),
            (_, Kind::Prompt) => "Its agent waits at a prompt in its pane.".into(),
            (Subject::Card(card), Kind::Merge) => {
                words::join([&words::merge_warnings(card), &card.detail], " ")
            }
            (Subject::Card(card), _) => card.detail.clone(),
            (Subject::Key(_, event), _) => event.note.clone(),
            _ => "Work is in flight, and nobody is watching it.".into(),
        }
    }

    pub fn body(&self) -> &str {
        match &self.subject {
            _ if let Some(dialog) = self.dialog() => &dialog.about,
            Subject::Card(card) => card.body(),
            Subject::Receipt(receipt) => receipt.words(),
            _ => "",
        }
    }

    /// Changes when it becomes another matter, so that an action can be bound to what was read.
    pub fn digest(&self) -> String {
        match &self.subject {
            _ if let Some(dialog) = self.dialog() => dialog.digest.clone(),
            Subject::Stopped(stoppage) => stoppage.mark.clone(),
            Subject::Card(card) if self.kind == Kind::Call => crate::rules::call_digest(card),
            Subject::Card(_) if self.kind == Kind::Merge => {
                let (url, head) = self.pull_request();
                let shown = self
                    .card()
                    .and_then(|card| card.change())
                    .map(|it| &*it.head);
                short_hash(&Vec::from_iter([url, head].into_iter().chain(shown)))
            }
            // Through fm-on.sh a task has no facts, and its words are all that tells one from the
            // next.
            Subject::Card(card) if card.task().is_none() => short_hash(&[&card.detail]),
            Subject::Card(card) => {
                let last_line = card.task().and_then(|task| task.events.last());
                short_hash(&[last_line.map_or("", |line| &line.note)])
            }
            Subject::Key(_, event) => short_hash(&[&event.key, &event.note]),
            Subject::Receipt(receipt) => receipt.id().into(),
            Subject::FirstMate | Subject::Other(_) | Subject::Home { .. } => String::new(),
        }
    }

    /// A call is answered or put off. Anything else may simply have been seen to.
    pub fn can_be_dismissed(&self) -> bool {
        matches!(
            self.kind,
            Kind::Report | Kind::Undelivered | Kind::Failed | Kind::Silent | Kind::Stopped
        )
    }

    /// Whether this action, in this home, is the captain's decision about it.
    pub fn is_decided_by(&self, home: &str, action: &Action) -> bool {
        let is_its_task = self.home.id == home && self.id() == action.task;
        match self.kind {
            Kind::Call => is_its_task && action.call_digest().is_some(),
            _ => is_its_task && action.need_digest() == Some(&self.digest()),
        }
    }

    pub fn takes_a_reply(&self) -> bool {
        matches!(self.kind, Kind::Question | Kind::Blocked)
    }

    /// The link and the head of its task's pull request, each empty if it is not known.
    pub(crate) fn pull_request(&self) -> (&str, &str) {
        let url = self.card().and_then(|card| card.link()).unwrap_or_default();
        let seen = self.card().and_then(|card| card.task()?.pull.as_ref());
        let head = seen.filter(|pull| pull.url == url).map(|pull| &*pull.head);
        (url, head.unwrap_or_default())
    }
}
