//! What a new report keeps of the last one. A collector that has just started knows less than the
//! last one did, and no card should blink or grow younger for that.

use super::landed::date_landings;
use fleet_proto::{Activity, Bearings, Event, Report, Row, Task};
use std::collections::HashMap;

pub fn carry_over(old: Report, new: &mut Report, now: i64) {
    if new.real_path.is_empty() {
        new.real_path = old.real_path;
    }
    keep_agents(old.agents, new);
    let Some(rows) = &mut new.bearings else {
        if new.failure.is_empty() && new.behind.is_empty() {
            new.behind = "it has listed nothing yet".into();
        }
        (new.bearings, new.tasks) = (old.bearings, old.tasks);
        return;
    };
    if new.has_unread_logs || new.filling {
        let unmeasured =
            |it: &fleet_proto::Change| new.changes.iter().all(|known| known.task != it.task);
        let earlier: Vec<_> = old.changes.into_iter().filter(unmeasured).collect();
        new.changes.extend(earlier);
    }
    if new.has_unlisted_panes {
        keep_panes(&old.tasks, &mut new.tasks);
    }
    date_landings(old.bearings.as_ref(), rows, now);
    let old_rows = old.bearings.unwrap_or_default();
    let backlog_at = if (1..now).contains(&new.backlog_at) {
        new.backlog_at
    } else {
        now
    };
    keep_ages_of_calls(&old_rows, rows, backlog_at);
    keep_states(&old_rows, rows, now);
    keep_facts(&old.tasks, &mut new.tasks, rows);
    date_open_keys(&old.tasks, &mut new.tasks, now);
}

fn by_name<'a>(rows: impl Iterator<Item = &'a Row>) -> HashMap<(&'a str, &'a str), &'a Row> {
    rows.map(|row| ((&*row.owner, &*row.id), row)).collect()
}

/// A call is as old as anyone has known it to be.
fn keep_ages_of_calls(old: &Bearings, new: &mut Bearings, backlog_at: i64) {
    let earlier = by_name(old.calls.iter().chain(&old.gates));
    let later = new.gates.iter_mut().filter(|gate| gate.hold.is_some());
    for call in new.calls.iter_mut().chain(later) {
        let known = earlier.get(&(&*call.owner, &*call.id));
        let known = known.filter(|it| it.opened_at > 0 && it.digest == call.digest);
        let Some(hold) = &mut call.hold else {
            // A parent's mirror gives no age.
            call.opened_at = known.map_or(backlog_at, |known| known.opened_at);
            continue;
        };
        let Some(known) = known.filter(|it| !hold.since_exact && it.opened_at <= call.opened_at)
        else {
            continue;
        };
        // Once answered and held again, it is another call in the same words.
        if known.hold.as_ref().is_none_or(|it| it.round == hold.round) {
            call.opened_at = known.opened_at;
            hold.since_exact = known.hold.as_ref().is_some_and(|it| it.since_exact);
        }
    }
}

/// Until the first look, each agent is as it was last seen.
fn keep_agents(old: Vec<Activity>, new: &mut Report) {
    if !new.has_unseen_agents {
        return keep_ages_of_agents(&old, &mut new.agents);
    }
    new.agents = old;
    // The history may know of a later reply than the cache does, and would take this one for news.
    new.agents.iter_mut().for_each(Activity::forget_reply);
}

fn keep_panes(old: &[Task], new: &mut [Task]) {
    for task in new.iter_mut().filter(|it| it.pane.is_none()) {
        let known = old.iter().find(|it| it.id == task.id);
        task.pane = known.and_then(|it| it.pane.clone());
    }
}

fn keep_ages_of_agents(old: &[Activity], new: &mut [Activity]) {
    let matter = |it: &Activity| {
        (
            it.doing,
            it.dialog.as_ref().map(|it| it.mark.clone()),
            it.halt.clone(),
        )
    };
    for agent in new
        .iter_mut()
        .filter(|it| !it.since_exact && (it.dialog.is_some() || it.halt.is_some()))
    {
        if let Some(known) = old
            .iter()
            .find(|it| it.task == agent.task && matter(it) == matter(agent))
        {
            (agent.since, agent.since_exact) = (known.since, known.since_exact);
        }
    }
}

/// A task that has not been asked about keeps its state, and each keeps the time at which that
/// began.
fn keep_states(old: &Bearings, new: &mut Bearings, now: i64) {
    let earlier = by_name(old.in_flight.iter());
    for row in &mut new.in_flight {
        let known = earlier.get(&(&*row.owner, &*row.id)).copied();
        row.is_unconfirmed |= row.state.is_empty();
        if row.state.is_empty()
            && let Some(known) = known
        {
            (row.state, row.detail) = (known.state.clone(), known.detail.clone());
        }
        let same_state = known.filter(|it| it.state == row.state && it.opened_at > 0);
        row.opened_at = same_state.map_or(now, |known| known.opened_at);
    }
}

/// A task whose log has not been read yet keeps what that last said.
fn keep_facts(old: &[Task], new: &mut Vec<Task>, rows: &Bearings) {
    let mut earlier: HashMap<&str, &Task> = old.iter().map(|it| (&*it.id, it)).collect();
    for task in new.iter_mut() {
        // A teardown removes the log a moment before the task.
        if let Some(known) = earlier.remove(&*task.id).filter(|_| task.events.is_empty()) {
            (task.times_done, task.times_failed) = (known.times_done, known.times_failed);
        }
    }
    let unread = rows
        .in_flight
        .iter()
        .filter(|it| it.is_unconfirmed && it.owner.is_empty());
    new.extend(unread.filter_map(|row| earlier.remove(&*row.id).cloned()));
}

/// A status line need not say when it was written. The log's last write bounds that.
fn date_open_keys(old: &[Task], new: &mut [Task], now: i64) {
    for task in new.iter_mut().filter(|task| !task.open.is_empty()) {
        let earlier = old.iter().find(|it| it.id == task.id);
        let earlier = earlier.map_or(&[][..], |task| &task.open);
        for event in task.open.iter_mut().filter(|event| event.at == 0) {
            let known = earlier
                .iter()
                .find(|it| it.at > 0 && is_same_line(it, event));
            let is_last_line = task
                .events
                .last()
                .is_some_and(|it| it.verb == event.verb && it.key == event.key);
            (event.at, event.may_be_older) = match known {
                Some(known) if !known.may_be_older => (known.at, false),
                _ if is_last_line && task.event_at > 0 => (task.event_at, false),
                Some(known) => (known.at, true),
                None if task.event_at > 0 => (task.event_at, true),
                None => (now, true),
            };
        }
    }
}

/// What the last release cached has no marks.
fn is_same_line(old: &Event, new: &Event) -> bool {
    match old.mark.as_str() {
        "" => (&old.key, &old.note) == (&new.key, &new.note),
        mark => mark == new.mark,
    }
}
