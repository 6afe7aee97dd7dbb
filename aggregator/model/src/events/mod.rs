//! What has happened between two boards. History, notifications and "new" marks all read this.
//!
//! A board amounts to a set of matters for each home: its needs, its landed work, and its loss. An
//! event is the start or the end of one. Only the earlier board's matters are kept, so that they can
//! be stored, and the comparison can span a time when nothing ran.

use crate::{
    HomeId, TaskId,
    board::{Board, Card, Column, HomeView},
    needs::{Kind, Need, Turn},
};
use fleet_proto::{Happening, Link, text};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// A host is lost when it has been down for this long. A restart or a short sleep is no news.
const GRACE_SECS: i64 = 30;
/// Needs also arise as time passes, so a home is compared this often even if it has not changed.
const RECHECK_SECS: i64 = 10;

/// The kind of a matter.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Topic {
    Need(Kind),
    Landed,
    Lost,
}

impl Topic {
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::ALL
            .map(Self::Need)
            .into_iter()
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
    fn is_due(&self, board: &Board) -> bool {
        match self {
            Self::Need(need) if board.is_dismissed(need) => false,
            Self::Need(need) => {
                need.home.live && (need.turn == Turn::Captain || need.kind == Kind::Failed)
            }
            Self::Landed(_) | Self::Lost(_) => true,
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
    /// It was there when its home was first seen, and is no news.
    Found,
    /// The captain should be told of it, unless that has been done. It follows `Began` at once, or when
    /// the matter becomes the captain's turn.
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

/// The events with the actions that were taken, oldest first. An end that an action explains is left out.
pub fn history(events: Vec<Happening>, receipts: &[fleet_proto::Receipt]) -> Vec<Happening> {
    /// A call may be seen to close this long before its intake has said so.
    const INTAKE_SECS: i64 = 90;
    let actions: Vec<Happening> = receipts
        .iter()
        .filter_map(crate::receipts::happening)
        .collect();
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
    history.sort_by_key(|it| if it.at > 0 { it.at } else { it.noticed_at });
    history
}

/// What one home amounted to on the earlier board.
#[derive(Default)]
struct Outline {
    /// Each with whether it has been found due.
    matters: BTreeMap<MatterKey, bool>,
    /// Its whole list has been seen at some time, so what is added to that is news.
    is_known: bool,
    /// It was whole and live on the earlier board, so what differs has only just happened.
    was_watched: bool,
    down_since: Option<i64>,
    revision: u64,
    compared_at: i64,
}

/// Holds the earlier board.
#[derive(Default)]
pub struct Tracker {
    outlines: HashMap<HomeId, Outline>,
    receipts: Arc<Vec<fleet_proto::Receipt>>,
    loose_keys: Vec<String>,
    /// Cached cards count too. That suits marks on a screen, and not the record of what happened.
    reads_cached_homes: bool,
}

impl Tracker {
    /// Starts from the matters that were stored, by home.
    pub fn resume(stored: impl IntoIterator<Item = (HomeId, Vec<MatterKey>)>) -> Self {
        let outline = |keys: Vec<MatterKey>| Outline {
            matters: keys.into_iter().map(|key| (key, false)).collect(),
            is_known: true,
            ..Outline::default()
        };
        Self {
            outlines: stored
                .into_iter()
                .map(|(id, keys)| (id, outline(keys)))
                .collect(),
            ..Self::default()
        }
    }

    pub fn reading_cached_homes(mut self) -> Self {
        self.reads_cached_homes = true;
        self
    }

    /// The homes whose whole list has been seen.
    pub fn known_homes(&self) -> impl Iterator<Item = &HomeId> {
        let known = self.outlines.iter().filter(|(_, outline)| outline.is_known);
        known.map(|(id, _)| id)
    }

    /// The events from the earlier board to this one, which then becomes the earlier one.
    pub fn advance(&mut self, board: &Board, now: i64) -> Vec<Event> {
        let loose = board.loose_needs(now);
        let loose_keys: Vec<String> = loose.iter().map(Need::full_key).collect();
        let any_may_differ =
            !Arc::ptr_eq(&self.receipts, &board.receipts) || loose_keys != self.loose_keys;
        (self.receipts, self.loose_keys) = (board.receipts.clone(), loose_keys);
        let mut events = Vec::new();
        for home in &board.homes {
            self.take_over_other_routes(board, home);
            if !self.outlines.contains_key(&*home.state.id) {
                self.outlines.insert(home.id(), Outline::default());
            }
            let Some(outline) = self.outlines.get_mut(&*home.state.id) else {
                continue;
            };
            let is_due = now - outline.compared_at >= RECHECK_SECS;
            if outline.revision != home.revision || any_may_differ || is_due {
                let is_readable = home.state.live || self.reads_cached_homes;
                let mut matters = Vec::from_iter(outline.loss(board, home, now));
                if is_readable {
                    matters.extend(matters_of(board, home, &loose, now));
                }
                let changes = outline.compare(board, home, matters, now).into_iter();
                events.extend(changes.map(|(key, change)| Event {
                    home: home.clone(),
                    key,
                    change,
                }));
            }
        }
        events
    }

    /// A route has a tab of its own until it is known where it leads. What it showed is not new again.
    fn take_over_other_routes(&mut self, board: &Board, home: &HomeView) {
        for route in board.other_routes(&home.state.id) {
            if let Some(other) = self.outlines.remove(route) {
                let outline = self.outlines.entry(home.id()).or_default();
                outline.matters.extend(other.matters);
                outline.is_known |= other.is_known;
            }
        }
    }
}

fn matters_of(board: &Board, home: &HomeView, loose: &[Need], now: i64) -> Vec<Matter> {
    let needs = board.needs_of(home, loose, now).into_iter();
    let waiting = needs.filter(|need| !need.card().is_some_and(|card| card.is_later()));
    let landed = home
        .cards
        .iter()
        .filter(|card| card.column == Column::Landed);
    waiting
        .map(Matter::Need)
        .chain(landed.cloned().map(Matter::Landed))
        .collect()
}

impl Outline {
    /// The first home of a host stands for the host.
    fn loss(&mut self, board: &Board, home: &Arc<HomeView>, now: i64) -> Option<Matter> {
        if board.has_lost_server() || matches!(home.state.link(), Link::Online | Link::Connecting) {
            self.down_since = None;
            return None;
        }
        let since = *self.down_since.get_or_insert(now);
        let on_host = || {
            board
                .homes
                .iter()
                .filter(|it| it.state.host == home.state.host)
        };
        let is_news = now - since >= GRACE_SECS
            && on_host()
                .next()
                .is_some_and(|first| Arc::ptr_eq(first, home))
            && !on_host().any(|it| it.state.may_sleep);
        is_news.then(|| Matter::Lost(home.clone()))
    }

    fn compare(
        &mut self,
        board: &Board,
        home: &HomeView,
        matters: Vec<Matter>,
        now: i64,
    ) -> Vec<(MatterKey, Change)> {
        let just_now = self.was_watched.then_some(now);
        let mut earlier = std::mem::take(&mut self.matters);
        let mut changes = Vec::new();
        for matter in matters {
            let key = matter.key();
            let is_history = matter.topic() == Topic::Landed
                && (!self.is_known || !earlier.contains_key(&key) && home.report().filling);
            if is_history && self.is_known {
                // Until Firstmate has listed them, the landed rows are only our reading.
                continue;
            }
            let was_due = earlier.remove(&key);
            let is_due = matter.is_due(board);
            if was_due.is_none() && !self.matters.contains_key(&key) {
                let at = match &matter {
                    Matter::Need(need) if need.since_exact => need.since,
                    Matter::Lost(_) => self.down_since.filter(|_| self.is_known),
                    _ => just_now,
                };
                let began = Change::Began {
                    matter: matter.clone(),
                    at,
                };
                changes.push((key.clone(), if is_history { Change::Found } else { began }));
            }
            let is_old_landing =
                matter.topic() == Topic::Landed && (is_history || was_due.is_some());
            if is_due && was_due != Some(true) && !is_old_landing {
                changes.push((key.clone(), Change::Due(matter)));
            }
            self.matters.insert(key, is_due || was_due == Some(true));
        }
        for (key, was_due) in earlier {
            if has_surely_ended(&key, home) {
                changes.push((key, Change::Ended { at: just_now }));
            } else {
                self.matters.insert(key, was_due);
            }
        }
        self.was_watched = home.lists_all_of("decisions_open") && !home.report().filling;
        self.is_known |= home.lists_all_of("landed");
        (self.revision, self.compared_at) = (home.revision, now);
        changes
    }
}

/// A matter is over only when its home is in a state to show it, and does not.
fn has_surely_ended(key: &MatterKey, home: &HomeView) -> bool {
    match key.topic() {
        Some(Topic::Lost) => home.state.live,
        Some(Topic::Need(Kind::Call)) => home.lists_all_of("decisions_open"),
        Some(Topic::Landed) => home.lists_all_of("landed"),
        _ => home.lists_all_of("in_flight"),
    }
}

#[cfg(test)]
mod tests;
