//! Turns one home's rows into cards: their column, badge and words.

use super::{Mirror, health};
use fleet_proto::{Event, Hold, HomeState, Pane, Row, Task};
use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

/// A working task that has written no status line for this long is flagged.
const SILENCE_SECS: i64 = 45 * 60;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Column {
    Charted,
    Underway,
    CaptainsCall,
    AwaitingMerge,
    Landed,
}

impl Column {
    pub const ALL: [Self; 5] = [
        Self::Charted,
        Self::Underway,
        Self::CaptainsCall,
        Self::AwaitingMerge,
        Self::Landed,
    ];

    pub fn word(self) -> &'static str {
        [
            "charted",
            "underway",
            "captains_call",
            "awaiting_merge",
            "landed",
        ][self as usize]
    }

    pub fn heading(self) -> &'static str {
        [
            "Charted Next",
            "Underway",
            "Captain's Call",
            "Awaiting Merge",
            "Landed",
        ][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Badge {
    Queued,
    Shipping,
    Validating,
    Blocked,
    Decision,
    Captain,
    AwaitsMerge,
    Parked,
    Paused,
    Failed,
    Idle,
    Done,
    Landed,
    /// Its state has not been asked for yet.
    Checking,
    Unknown,
}

impl Badge {
    pub fn word(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Shipping => "shipping",
            Self::Validating => "validating",
            Self::Blocked => "blocked",
            Self::Decision => "decision",
            Self::Captain => "captain",
            Self::AwaitsMerge => "awaits merge",
            Self::Parked => "parked",
            Self::Paused => "paused",
            Self::Failed => "failed",
            Self::Idle => "idle",
            Self::Done => "done",
            Self::Landed => "landed",
            Self::Checking => "checking",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum Section {
    InFlight,
    Calls,
    Gates,
    Pulls,
    Landed,
}

/// Where a card's row is.
enum RowPlace {
    Listed(Section, usize),
    /// A mate is no row of its parent, so one is made for it while it asks something.
    Mate(Box<Row>),
}

#[non_exhaustive]
pub struct Card {
    /// The label of the home that owns it.
    pub home: String,
    /// The id of that home, or of its parent while it is not on the board.
    pub home_id: String,
    pub column: Column,
    pub badge: Badge,
    pub detail: String,
    /// A call whose answer is recorded, and which its home still lists.
    pub answered: bool,
    /// The home that listed it.
    pub source: Arc<HomeState>,
    row: RowPlace,
    task: Option<usize>,
    /// Cards that share one of these are one task.
    pub(super) fold_keys: [Option<u64>; 2],
}

fn rows(state: &HomeState, section: Section) -> &[Row] {
    health::report(state)
        .bearings
        .as_ref()
        .map_or(&[], |rows| match section {
            Section::InFlight => &rows.in_flight,
            Section::Calls => &rows.calls,
            Section::Gates => &rows.gates,
            Section::Pulls => &rows.pulls,
            Section::Landed => &rows.landed,
        })
}

impl Card {
    pub fn row(&self) -> &Row {
        match &self.row {
            RowPlace::Listed(section, index) => &rows(&self.source, *section)[*index],
            RowPlace::Mate(row) => row,
        }
    }

    /// What the backlog says of it, if it is held for the captain. An older agent does not tell.
    pub fn hold(&self) -> Option<&Hold> {
        self.row().hold.as_ref()
    }

    /// It is a call, whether that is live or kept for later.
    pub fn is_call(&self) -> bool {
        self.column == Column::CaptainsCall || self.hold().is_some()
    }

    /// It is a call that is dated, blocked or set aside. It can be answered all the same.
    pub fn is_later(&self) -> bool {
        self.is_call() && self.column != Column::CaptainsCall
    }

    /// It stands for a mate that has asked its parent something.
    pub fn is_mate(&self) -> bool {
        matches!(self.row, RowPlace::Mate(_))
    }

    /// A call's whole question, with its line breaks.
    pub fn reason(&self) -> &str {
        self.hold().map_or(&self.detail, |hold| &hold.reason)
    }

    /// The text under a call's row, where its options often are.
    pub fn body(&self) -> &str {
        self.hold().map_or("", |hold| &hold.body)
    }

    /// Whether `opened_at` is when the call was made, and not only a time at which it was open.
    pub fn is_age_exact(&self) -> bool {
        self.hold().is_some_and(|hold| hold.since_exact)
    }

    pub fn id(&self) -> &str {
        &self.row().id
    }

    pub fn title(&self) -> &str {
        if self.row().title.is_empty() {
            self.id()
        } else {
            &self.row().title
        }
    }

    pub fn task(&self) -> Option<&Task> {
        health::report(&self.source).tasks.get(self.task?)
    }

    pub fn pane(&self) -> Option<&Pane> {
        self.task()?.pane.as_ref()
    }

    /// It is a parent's copy of a mate's row.
    pub fn is_mirror(&self) -> bool {
        !self.row().owner.is_empty()
    }

    pub fn worktree(&self) -> &str {
        self.task()
            .map(|task| &task.worktree)
            .filter(|path| !path.is_empty())
            .unwrap_or(&self.row().worktree)
    }

    /// Its pull request, if it has one.
    pub fn link(&self) -> Option<&str> {
        let waiting = waiting_pull(&self.source, self.row()).map(|pull| &pull.artifact);
        let recorded = self.task().map(|task| &task.pr);
        waiting
            .into_iter()
            .chain(recorded)
            .chain([&self.row().artifact])
            .map(String::as_str)
            .find(|link| link.starts_with("https://") || link.starts_with("http://"))
    }

    /// For how long it has been silent, if it is meant to be working and that is too long.
    pub fn silence(&self, now: i64) -> Option<i64> {
        let task = self.task().filter(|_| {
            self.source.live && matches!(self.badge, Badge::Shipping | Badge::Validating)
        })?;
        let paused = self.row().state == "paused"
            || task
                .events
                .last()
                .is_some_and(|event| event.verb == "paused");
        let last = task.event_at.max(task.started_at);
        Some(now.saturating_sub(last)).filter(|quiet| last > 0 && !paused && *quiet >= SILENCE_SECS)
    }
}

/// The pull request of this row's task, if Firstmate finds that it waits for the captain.
fn waiting_pull<'a>(state: &'a HomeState, row: &Row) -> Option<&'a Row> {
    let mut pulls = rows(state, Section::Pulls).iter();
    pulls.find(|pull| pull.id == row.id && row.owner.is_empty())
}

pub(super) fn cards(state: &Arc<HomeState>, mirrors: &[Mirror]) -> Vec<Arc<Card>> {
    let report = health::report(state);
    let ids = report.tasks.iter().map(|task| task.id.as_str());
    let task_indexes: HashMap<&str, usize> = ids.zip(0..).collect();
    let (mut cards, mut seen) = (Vec::new(), HashSet::new());
    for section in [
        Section::InFlight,
        Section::Pulls,
        Section::Gates,
        Section::Calls,
        Section::Landed,
    ] {
        for (index, row) in rows(state, section).iter().enumerate() {
            let mirror = mirrors.iter().find(|mirror| mirror.mate == row.owner);
            // A task has one card for its work, and may have one more for its call.
            let group = match section {
                Section::Gates if row.hold.is_some() => Section::Calls,
                Section::Gates | Section::Pulls => Section::InFlight,
                section => section,
            };
            let owner_has_reported = mirror.is_some_and(|mirror| mirror.reported);
            if owner_has_reported || !seen.insert((group, &row.owner, &row.id)) {
                continue;
            }
            let is_own = row.owner.is_empty();
            let task_index = task_indexes.get(row.id.as_str()).filter(|_| is_own);
            let task = task_index.map(|index| &report.tasks[*index]);
            let (mut column, mut badge) = place(section, row, task);
            let mut detail = detail(row, task, badge);
            let is_at_rest =
                !matches!(badge, Badge::Shipping | Badge::Validating | Badge::Decision);
            if let Some(pull) = waiting_pull(state, row)
                && group == Section::InFlight
                && is_at_rest
            {
                (column, badge) = (Column::AwaitingMerge, Badge::AwaitsMerge);
                detail.clone_from(&pull.detail);
            }
            let mut card = Card {
                home: mirror.map_or(&state.label, |mirror| &mirror.label).clone(),
                home_id: mirror.map_or(&state.id, |mirror| &mirror.id).clone(),
                column,
                badge,
                detail,
                answered: group == Section::Calls && is_own && state.answered.contains(&row.id),
                source: state.clone(),
                row: RowPlace::Listed(section, index),
                task: task_index.copied(),
                fold_keys: [None; 2],
            };
            if group == Section::InFlight {
                card.fold_keys = fold_keys(&card);
            }
            cards.push(Arc::new(card));
        }
    }
    cards.extend((0..report.tasks.len()).filter_map(|index| mate_card(state, index)));
    cards
}

fn fold_keys(card: &Card) -> [Option<u64>; 2] {
    let row = card.row();
    let run = row
        .detail
        .split_once("run: ")
        .and_then(|(_, rest)| rest.split([' ', ')', ';', ',']).next());
    let worktree = Some(card.worktree()).filter(|path| path.starts_with('/'));
    [
        run.map(|run| hash((&row.id, run))),
        worktree.map(|path| hash((&row.id, &card.source.host, path))),
    ]
}

/// The card of a mate that has an open question or blocker with this home.
fn mate_card(state: &Arc<HomeState>, task_index: usize) -> Option<Arc<Card>> {
    let mate = &health::report(state).tasks[task_index];
    if mate.kind != "secondmate" {
        return None;
    }
    // A mate also announces each of its calls in this way, and those are cards already.
    let is_own_matter = |event: &&Event| !event.key.starts_with("captain-hold-");
    let asked = mate.open.iter().rfind(is_own_matter)?;
    let row = Row {
        id: mate.id.clone(),
        title: format!("The mate {} asks", mate.id),
        kind: mate.kind.clone(),
        ..Row::default()
    };
    Some(Arc::new(Card {
        home: state.label.clone(),
        home_id: state.id.clone(),
        column: Column::Underway,
        badge: match asked.verb.as_str() {
            "blocked" => Badge::Blocked,
            _ => Badge::Decision,
        },
        detail: asked.note.clone(),
        answered: false,
        source: state.clone(),
        row: RowPlace::Mate(row.into()),
        task: Some(task_index),
        fold_keys: [None; 2],
    }))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn place(section: Section, row: &Row, task: Option<&Task>) -> (Column, Badge) {
    let pane = task
        .and_then(|task| task.pane.as_ref())
        .map_or("", |pane| &pane.status);
    match (section, pane) {
        (Section::Calls, _) => (Column::CaptainsCall, Badge::Captain),
        (Section::Landed, _) => (Column::Landed, Badge::Landed),
        (Section::Pulls, _) => (Column::AwaitingMerge, Badge::AwaitsMerge),
        (Section::Gates, "working") if row.hold.is_none() => (Column::Underway, Badge::Shipping),
        (Section::Gates, "blocked") if row.hold.is_none() => (Column::Underway, Badge::Blocked),
        (Section::Gates, _) if row.blocked_by.is_empty() => (Column::Charted, Badge::Queued),
        (Section::Gates, _) => (Column::Charted, Badge::Blocked),
        (Section::InFlight, _) if row.state == "done" => {
            (Column::AwaitingMerge, badge(row, task, pane))
        }
        (Section::InFlight, _) => (Column::Underway, badge(row, task, pane)),
    }
}

fn badge(row: &Row, task: Option<&Task>, pane: &str) -> Badge {
    let asks =
        task.is_some_and(|task| task.open.iter().any(|event| event.verb == "needs-decision"));
    let validating = row
        .detail
        .split(|c: char| !c.is_alphabetic())
        .any(|word| word == "validating");
    match (row.state.as_str(), pane) {
        (_, "blocked") => Badge::Blocked,
        ("done", _) => Badge::AwaitsMerge,
        (state, _) if asks && state != "failed" => Badge::Decision,
        ("working", _) if validating => Badge::Validating,
        ("working" | "active_child_work", _) | (_, "working") => Badge::Shipping,
        ("blocked", _) => Badge::Blocked,
        ("parked", _) => Badge::Parked,
        ("paused", _) => Badge::Paused,
        ("failed", _) => Badge::Failed,
        (_, "idle") => Badge::Idle,
        (_, "done") => Badge::Done,
        ("", _) => Badge::Checking,
        _ => Badge::Unknown,
    }
}

/// What the row says beyond its badge.
fn detail(row: &Row, task: Option<&Task>, badge: Badge) -> String {
    if row.hold.is_some() {
        return row.detail.clone();
    }
    let question = task.filter(|_| badge == Badge::Decision).and_then(|task| {
        task.open
            .iter()
            .rfind(|event| event.verb == "needs-decision")
    });
    let last = task
        .and_then(|task| task.events.last())
        .filter(|_| !matches!(badge, Badge::Captain | Badge::Landed));
    let own = Some(row.detail.as_str())
        .filter(|text| !text.is_empty() && !text.starts_with("harness busy"));
    let text = question
        .map(|event| event.note.as_str())
        .or(own)
        .or(last.map(|event| event.note.as_str()))
        .unwrap_or_default();
    // A key belongs to the status grammar, not to the words.
    let text = text
        .strip_prefix("[key=")
        .and_then(|rest| rest.split_once(']'))
        .map_or(text, |(_, words)| words.trim_start());
    let rest = text
        .strip_prefix(badge.word())
        .filter(|rest| rest.is_empty() || rest.starts_with(':') || rest.starts_with(" ("));
    let rest = rest.map(|rest| rest.trim_start_matches([':', ' ']));
    match rest.map_or(text, |rest| {
        rest.strip_prefix('(')
            .and_then(|inner| inner.strip_suffix(')'))
            .unwrap_or(rest)
    }) {
        "" if !row.blocked_by.is_empty() => format!("after {}", row.blocked_by),
        text => text.to_owned(),
    }
}
