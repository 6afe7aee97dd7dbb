//! What a new report keeps of the last one. A collector that has just started knows less than the
//! last one did, and no card should blink or grow younger for that.

use fleet_proto::{Bearings, Report, Row, Task};
use std::collections::HashMap;

pub fn carry_over(old: Report, new: &mut Report, now: i64) {
    if new.real_path.is_empty() {
        new.real_path = old.real_path;
    }
    let Some(rows) = &mut new.bearings else {
        if new.failure.is_empty() && new.behind.is_empty() {
            new.behind = "it has listed nothing yet".into();
        }
        (new.bearings, new.tasks) = (old.bearings, old.tasks);
        return;
    };
    let old_rows = old.bearings.unwrap_or_default();
    let backlog_at = if (1..now).contains(&new.backlog_at) {
        new.backlog_at
    } else {
        now
    };
    keep_ages_of_calls(&old_rows, rows, backlog_at);
    keep_states(&old_rows, rows, now);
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

/// A task that has not been asked about keeps its state, and each keeps the time at which that
/// began.
fn keep_states(old: &Bearings, new: &mut Bearings, now: i64) {
    let earlier = by_name(old.in_flight.iter());
    for row in &mut new.in_flight {
        let known = earlier.get(&(&*row.owner, &*row.id)).copied();
        if row.state.is_empty()
            && let Some(known) = known
        {
            (row.state, row.detail) = (known.state.clone(), known.detail.clone());
        }
        let same_state = known.filter(|it| it.state == row.state && it.opened_at > 0);
        row.opened_at = same_state.map_or(now, |known| known.opened_at);
    }
}

/// A status line need not say when it was written. The log's last write bounds that.
fn date_open_keys(old: &[Task], new: &mut [Task], now: i64) {
    for task in new.iter_mut().filter(|task| !task.open.is_empty()) {
        let earlier = old.iter().find(|it| it.id == task.id);
        let earlier = earlier.map_or(&[][..], |task| &task.open);
        for event in task.open.iter_mut().filter(|event| event.at == 0) {
            let known = earlier
                .iter()
                .find(|it| it.at > 0 && it.key == event.key && it.note == event.note);
            let is_last_line = task
                .events
                .last()
                .is_some_and(|it| it.verb == event.verb && it.key == event.key);
            (event.at, event.may_be_older) = match known {
                _ if is_last_line && task.event_at > 0 => (task.event_at, false),
                Some(known) => (known.at, known.may_be_older),
                None if task.event_at > 0 => (task.event_at, true),
                None => (now, true),
            };
        }
    }
}
