//! Turns one home's rows into cards.

use super::{
    Badge, Column, Mirror,
    badges::{detail, is_at_a_prompt, place},
    health,
};
use crate::{CallId, links, words};
use fleet_proto::{Activity, Change, Event, Hold, HomeState, Pane, Row, Task, Via};
use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, OnceLock},
};

/// A working task that has written no status line for this long is flagged.
const SILENCE_SECS: i64 = 45 * 60;

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Section {
    InFlight,
    Calls,
    Gates,
    Pulls,
    Landed,
    EarlierLanded,
}

/// Where a card's row is.
enum RowPlace {
    Listed(Section, usize),
    /// A mate is no row of its parent, so one is made for it while it asks something.
    Mate(Box<Row>),
}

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
    /// See `needs::find::can_have_needs`.
    pub(crate) can_have_needs: OnceLock<bool>,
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
            Section::EarlierLanded => &rows.earlier_landed,
        })
}

impl Card {
    pub fn row(&self) -> &Row {
        match &self.row {
            RowPlace::Listed(section, index) => &rows(&self.source, *section)[*index],
            RowPlace::Mate(row) => row,
        }
    }

    /// What the backlog says of it, if it is held for the captain.
    pub fn hold(&self) -> Option<&Hold> {
        self.row().hold.as_deref()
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

    /// It has landed, and is too far back for that column.
    pub fn is_earlier(&self) -> bool {
        matches!(self.row, RowPlace::Listed(Section::EarlierLanded, _))
    }

    /// It is a scout's, whose work ends in a report and not in a merge.
    pub fn is_scout(&self) -> bool {
        self.task().map_or(&self.row().kind, |task| &task.kind) == "scout"
    }

    /// The questions and blockers of its task that nothing has closed.
    pub fn open_keys(&self) -> impl Iterator<Item = &Event> {
        self.task().into_iter().flat_map(open_keys)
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

    pub fn call_id(&self) -> CallId {
        CallId {
            home: self.home_id.as_str().into(),
            task: self.id().into(),
        }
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
        self.task()?.pane.as_deref()
    }

    /// What its agent is doing, if that is in sight.
    pub fn agent(&self) -> Option<&Activity> {
        health::report(&self.source)
            .agent(self.id())
            .filter(|_| !self.is_mirror())
    }

    /// What it would merge, if it is finished and that is in sight.
    pub fn change(&self) -> Option<&Change> {
        let mut changes = health::report(&self.source).changes.iter();
        changes.find(|it| it.task == self.id() && !self.is_mirror())
    }

    /// It has a change, or may have one that has not been measured yet.
    pub(crate) fn may_have_a_change(&self) -> bool {
        let is_measuring = health::report(&self.source).has_unread_logs;
        self.change().is_some() || (is_measuring && self.source.via() != Via::FmOn)
    }

    /// Such a task says that it is done when it is ready to be validated, and again with its pull
    /// request.
    pub fn awaits_validation(&self) -> bool {
        self.column == Column::AwaitingMerge
            && !self.is_scout()
            && self.link().is_none()
            && self.task().is_some_and(|task| task.mode == "no-mistakes")
    }

    pub fn is_at_a_prompt(&self) -> bool {
        !self.is_call() && is_at_a_prompt(self.agent(), self.pane())
    }

    /// When its row was true, if it is a mirror that its parent did not read just now.
    pub fn mirrored_as_of(&self) -> Option<i64> {
        let mut mirrors = health::report(&self.source)
            .bearings
            .iter()
            .flat_map(|it| &it.mirrored);
        let mirror = mirrors.find(|it| it.mate == self.row().owner)?;
        (mirror.as_of > 0).then_some(mirror.as_of)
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
        let (row, task) = (self.row(), self.task());
        let waiting = waiting_pull(&self.source, row).map(|pull| &*pull.artifact);
        // Through fm-on.sh a task's facts are out of sight, and only a walk tells what they record.
        let recorded = Some(&*row.recorded_pull).filter(|_| self.source.via() == Via::FmOn);
        let last_resort = match self.column {
            // Until its status log has been read, its state quotes the last line.
            Column::AwaitingMerge if task.is_none() && !self.is_scout() => {
                links::handed_in(&row.detail)
            }
            // A link in the title of a task in flight is what it is about, and not what it has made.
            Column::AwaitingMerge | Column::Underway => None,
            _ => Some(&*row.artifact),
        };
        let own = task.map(|task| &*task.pr);
        let mut candidates = [waiting, recorded, own, last_resort].into_iter().flatten();
        candidates.find(|link| link.starts_with("https://") || link.starts_with("http://"))
    }

    /// For how long it has been silent, if it is meant to be working and that is too long.
    pub fn silence(&self, now: i64) -> Option<i64> {
        if !self.source.live || !matches!(self.badge, Badge::Shipping | Badge::Validating) {
            return None;
        }
        let task = self.task()?;
        let says_paused = task
            .events
            .last()
            .is_some_and(|event| event.verb == "paused");
        let is_paused = says_paused || self.row().state == "paused";
        let last = task.event_at.max(task.started_at);
        let quiet = now.saturating_sub(last);
        (last > 0 && !is_paused && quiet >= SILENCE_SECS).then_some(quiet)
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
    let mirrors: HashMap<&str, &Mirror> = mirrors.iter().map(|it| (&*it.mate, it)).collect();
    let (mut cards, mut seen) = (Vec::new(), HashSet::new());
    for section in [
        Section::InFlight,
        Section::Pulls,
        Section::Gates,
        Section::Calls,
        Section::Landed,
        Section::EarlierLanded,
    ] {
        for (index, row) in rows(state, section).iter().enumerate() {
            let mirror = mirrors.get(&*row.owner);
            // A task has one card for its work, and may have one more for its call.
            let group = match section {
                Section::Gates if row.hold.is_some() => Section::Calls,
                Section::Gates | Section::Pulls => Section::InFlight,
                Section::EarlierLanded => Section::Landed,
                section => section,
            };
            let owner_has_reported = mirror.is_some_and(|mirror| mirror.reported);
            if owner_has_reported || !seen.insert((group, &row.owner, &row.id)) {
                continue;
            }
            let is_own = row.owner.is_empty();
            let task_index = if is_own {
                task_indexes.get(row.id.as_str())
            } else {
                None
            };
            let task = task_index.map(|index| &report.tasks[*index]);
            let agent = report.agent(&row.id).filter(|_| is_own);
            let (mut column, mut badge) = place(section, row, task, agent);
            let mut detail = match (agent, badge) {
                (
                    Some(Activity {
                        halt: Some(halt), ..
                    }),
                    Badge::Stopped,
                ) => words::halt(halt.cause()).into(),
                (
                    Some(Activity {
                        dialog: Some(dialog),
                        ..
                    }),
                    Badge::Blocked,
                ) => words::dialog_gist(dialog),
                _ => detail(row, task, badge),
            };
            let is_at_rest = !matches!(
                badge,
                Badge::Shipping
                    | Badge::Validating
                    | Badge::Decision
                    | Badge::Blocked
                    | Badge::Failed
            );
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
                can_have_needs: OnceLock::new(),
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

/// One that is still in flight as well has its report there.
pub(super) fn landed_scouts(cards: &[Arc<Card>]) -> Vec<Arc<Card>> {
    let is_in_flight = |id: &str| {
        cards
            .iter()
            .any(|it| it.id() == id && it.column != Column::Landed)
    };
    let is_one = |card: &&Arc<Card>| {
        card.column == Column::Landed
            && card.is_scout()
            && card.row().opened_at > 0
            && !card.is_mirror()
            && !is_in_flight(card.id())
    };
    cards.iter().filter(is_one).cloned().collect()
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

/// A mate also announces each of its calls by a key, and those are cards already.
fn open_keys(task: &Task) -> impl DoubleEndedIterator<Item = &Event> {
    let open = task.open.iter();
    open.filter(|event| !event.key.starts_with("captain-hold-"))
}

/// The card of a mate that has an open question or blocker with this home.
fn mate_card(state: &Arc<HomeState>, task_index: usize) -> Option<Arc<Card>> {
    let mate = &health::report(state).tasks[task_index];
    if mate.kind != "secondmate" {
        return None;
    }
    let asked = open_keys(mate).next_back()?;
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
        can_have_needs: OnceLock::new(),
    }))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
