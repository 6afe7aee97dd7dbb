//! Puts a backlog pass and the tasks' states together into what a full walk would list.

use super::source::{Rows, State};
use firstmate::backlog::Section;
use fleet_proto::{Bearings, Row, Task};

/// `tasks` must be in the order of their ids. A task with no state yet gets a row without one.
pub(super) fn compose<'a>(
    (listed, backlog): &Rows,
    tasks: impl Iterator<Item = (&'a Task, Option<&'a State>)>,
) -> Bearings {
    let mut rows = listed.clone();
    for (task, state) in tasks.filter(|(task, _)| task.kind != "secondmate") {
        let (state, doing) = state.cloned().unwrap_or_default();
        let item = backlog.get(&task.id);
        if let Some(item) = item.filter(|item| item.section == Section::InFlight) {
            // The pass saw no task at work, so it listed every held one as a gate.
            let held = !item.hold.is_empty() && !item.hold_kind.is_empty();
            if held && state == "working" {
                rows.gates.retain(|gate| gate.id != task.id);
            } else if held || item.kind == "program" {
                continue;
            }
        }
        rows.in_flight.push(Row {
            id: task.id.clone(),
            title: item.map(|item| item.title.clone()).unwrap_or_default(),
            repo: item.map(|item| item.repo.clone()).unwrap_or_default(),
            kind: task.kind.clone(),
            worktree: task.worktree.clone(),
            state,
            detail: doing,
            ..Row::default()
        });
    }
    rows
}

/// Adds what only a full walk knows: the home's mates, and its mirror of their rows.
pub(super) fn add_mirrors(rows: &mut Bearings, walked: &Bearings) {
    let sections = [
        &walked.in_flight,
        &walked.calls,
        &walked.gates,
        &walked.landed,
    ];
    for (own, walked) in rows.sections_mut().into_iter().zip(sections) {
        own.retain(|row| row.owner.is_empty());
        own.extend(walked.iter().filter(|row| !row.owner.is_empty()).cloned());
    }
    rows.mates.clone_from(&walked.mates);
}
