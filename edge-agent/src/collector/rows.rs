//! Puts a home's rows together: its holds from the backlog, and the rest from Firstmate's scripts.

use super::backlog::Reading;
use firstmate::backlog::{Backlog, Item, Section};
use fleet_proto::{Bearings, Cut, Row, Standing, Task};
use std::{collections::HashSet, sync::Arc};

const CALLS: &str = "decisions_open";
/// As many as the snapshot lists.
const LANDED_ROWS: usize = 6;
/// Past this many, tasks that merely wait their turn are counted and not listed.
const MOST_GATES: usize = 10_000;

/// What the snapshot listed, in a backlog pass or a full walk.
#[derive(Clone)]
pub(super) struct Listing {
    pub(super) rows: Bearings,
    /// The backlog as it was when the snapshot began.
    pub(super) backlog: Arc<Backlog>,
    /// The backlog did not change while the snapshot ran, so the two can be compared.
    pub(super) is_of_that_backlog: bool,
}

impl Listing {
    pub(super) fn new(rows: Bearings, reading: &Reading) -> Self {
        Self {
            rows,
            backlog: reading.backlog.clone(),
            is_of_that_backlog: true,
        }
    }
}

/// What `fm-crew-state.sh` says of a task. The word is empty until it has been asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct CrewState {
    pub(super) word: String,
    pub(super) doing: String,
}

impl CrewState {
    pub(super) fn of_row(row: &Row) -> Self {
        Self {
            word: row.state.clone(),
            doing: row.detail.clone(),
        }
    }

    pub(super) fn is_working(&self) -> bool {
        self.word == "working"
    }
}

pub(super) fn own(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|row| row.owner.is_empty())
}

fn is_gate(item: &Item) -> bool {
    !item.is_captain_hold() && (item.section == Section::Queued || item.is_held())
}

/// The rows as far as the backlog alone tells them, for while the snapshot has not, or cannot.
pub(super) fn from_backlog(reading: &Reading, all_landed: bool) -> Bearings {
    let backlog = &reading.backlog;
    let plain = |item| backlog.plain_row(item);
    let most_landed = if all_landed { usize::MAX } else { LANDED_ROWS };
    let landed = backlog.landed().take(most_landed);
    let mut gates = backlog.items().filter(|it| is_gate(it));
    let mut rows = Bearings {
        gates: gates.by_ref().take(MOST_GATES).map(plain).collect(),
        landed: landed.map(plain).collect(),
        ..Bearings::default()
    };
    if let left_out @ 1.. = gates.count() {
        rows.cuts.push(Cut {
            section: "gates".into(),
            shown: MOST_GATES as u32,
            total: (MOST_GATES + left_out) as u32,
        });
    }
    add_holds(&mut rows, reading);
    rows
}

/// The listing's rows, with the holds as they are now. The listing may be of an older backlog.
pub(super) fn from_listing(listing: &Listing, reading: &Reading) -> Bearings {
    let backlog = &reading.backlog;
    let mut rows = listing.rows.clone();
    let is_own_hold =
        |row: &Row| row.owner.is_empty() && backlog.get(&row.id).is_some_and(Item::is_captain_hold);
    // The listing cannot speak for a hold that has just been lifted, or for a section that it
    // skips.
    let is_unlisted = |item: &Item| {
        let was_hold = listing
            .backlog
            .get(&item.id)
            .is_some_and(Item::is_captain_hold);
        was_hold || item.is_unlisted()
    };
    rows.calls.retain(|row| !row.owner.is_empty());
    rows.gates.retain(|row| {
        let was_hold = listing.backlog.get(&row.id).is_some_and(is_unlisted);
        let is_replaced = is_own_hold(row) || (row.owner.is_empty() && was_hold);
        !is_replaced
    });
    let unlisted = backlog.items().filter(|it| is_gate(it) && is_unlisted(it));
    rows.gates
        .extend(unlisted.map(|item| backlog.plain_row(item)));
    backlog.complete(&mut rows);
    // Only the calls of its mates can still be cut.
    let has_mates = !rows.mates.is_empty();
    rows.cuts.retain(|cut| cut.section != CALLS || has_mates);
    add_holds(&mut rows, reading);
    if listing.is_of_that_backlog {
        confirm_calls(&mut rows, listing, backlog);
    }
    rows
}

fn add_holds(rows: &mut Bearings, reading: &Reading) {
    for row in reading.holds.iter() {
        match row.hold.as_ref().map(|hold| hold.standing()) {
            Some(Standing::Live) | None => rows.calls.push(row.clone()),
            Some(_) => rows.gates.push(row.clone()),
        }
    }
    // Revisions list gates in different orders, and no card should move when one is confirmed.
    let backlog = &reading.backlog;
    let place = |row: &Row| backlog.get(&row.id).map_or(usize::MAX, Item::line);
    rows.gates
        .sort_by_key(|row| (!row.owner.is_empty(), place(row)));
    rows.warnings
        .splice(..0, backlog.warnings().iter().cloned());
    backlog.add_earlier_landed(rows, fleet_proto::now());
    if backlog.may_hide_calls() {
        doubt_calls(rows);
    }
}

/// Marks the calls as incomplete, so that no deck says that there are none.
pub(super) fn doubt_calls(rows: &mut Bearings) {
    doubt(rows, CALLS, rows.calls.len());
}

pub(super) fn doubt_tasks(rows: &mut Bearings) {
    doubt(rows, "in_flight", rows.in_flight.len());
}

fn doubt(rows: &mut Bearings, section: &str, shown: usize) {
    if !rows.cuts.iter().any(|cut| cut.section == section) {
        rows.cuts.push(Cut {
            section: section.into(),
            shown: shown as u32,
            total: 0,
        });
    }
}

/// Whatever the snapshot takes for a call is shown as one, and any other difference is a warning.
fn confirm_calls(rows: &mut Bearings, listing: &Listing, backlog: &Backlog) {
    for listed in own(&listing.rows.calls) {
        let (id, summary) = (&listed.id, &listed.title);
        let item = backlog.get(id);
        if !Item::are_same(item, listing.backlog.get(id)) {
            continue;
        }
        let Some(item) = item.filter(|item| item.is_captain_hold()) else {
            rows.gates
                .retain(|row| !row.owner.is_empty() || row.id != *id);
            rows.calls.push(listed.clone());
            rows.warnings.push(format!(
                "Firstmate lists a call {id} that is not found in data/backlog.md; upgrade Fleet \
                 Deck"
            ));
            continue;
        };
        let later = rows
            .gates
            .iter()
            .position(|row| row.hold.is_some() && row.id == *id);
        if let Some(index) = later {
            let mut call = rows.gates.remove(index);
            let hold = call.hold.get_or_insert_default();
            (hold.standing, hold.why) = (Standing::Live.into(), String::new());
            call.detail.clone_from(&hold.reason);
            rows.calls.push(call);
        }
        if !item.is_summed_up_as(summary) {
            rows.warnings.push(format!(
                "Firstmate words the call {id} otherwise, as \"{summary}\"; upgrade Fleet Deck"
            ));
        }
    }
}

/// Adds the rows of the tasks in flight, which a backlog pass does not see.
pub(super) fn add_tasks<'a>(
    rows: &mut Bearings,
    backlog: &Backlog,
    tasks: impl Iterator<Item = (&'a Task, CrewState)>,
) {
    let mut working = HashSet::new();
    for (task, state) in tasks.filter(|(task, _)| task.kind != "secondmate") {
        let item = backlog.get(&task.id);
        let in_flight = item.filter(|item| item.section == Section::InFlight);
        if in_flight.is_some_and(Item::is_held) {
            // Held work is a gate or a call, and is under way too only while it works.
            if !state.is_working() {
                continue;
            }
            working.insert(&task.id);
        } else if in_flight.is_some_and(|item| item.kind == "program") {
            continue;
        }
        rows.in_flight.push(Row {
            id: task.id.clone(),
            title: item.map(|item| item.title.clone()).unwrap_or_default(),
            repo: item.map(|item| item.repo.clone()).unwrap_or_default(),
            artifact: item.map(|item| item.artifact().into()).unwrap_or_default(),
            kind: task.kind.clone(),
            worktree: task.worktree.clone(),
            state: state.word,
            detail: state.doing,
            ..Row::default()
        });
    }
    let is_at_work = |gate: &Row| gate.owner.is_empty() && working.contains(&gate.id);
    rows.gates
        .retain(|gate| gate.hold.is_some() || !is_at_work(gate));
}

/// Adds what only a full walk knows: the home's mates, its mirror of their rows, and the pull
/// requests that wait for the captain.
pub(super) fn add_walked(rows: &mut Bearings, walked: &Bearings) {
    let sections = [
        &walked.in_flight,
        &walked.calls,
        &walked.gates,
        &walked.landed,
    ];
    for (shown, walked) in rows.sections_mut().into_iter().zip(sections) {
        shown.retain(|row| row.owner.is_empty());
        shown.extend(walked.iter().filter(|row| !row.owner.is_empty()).cloned());
    }
    rows.mates.clone_from(&walked.mates);
    rows.mirrored.clone_from(&walked.mirrored);
    rows.pulls.clone_from(&walked.pulls);
}
