//! The status logs of a home that is read through `fm-on.sh`.
//!
//! Only a log has a question's key, and a worker may go on working after it has asked. Each read is
//! a job in the host's queue, so they are spread over the collector's rounds.

use crate::collector::rows::CrewState;
use firstmate::{Error, Home, Priority};
use fleet_proto::{Row, Task};
use std::{collections::BTreeMap, time::Duration};
use tokio::time::Instant;

const FIRST_READS_IN_A_ROUND: usize = 8;
const REREADS_IN_A_ROUND: usize = 2;
/// After failing for this long, a log is done without.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
struct Log {
    /// `None` if it could not be read.
    task: Option<Task>,
    /// The task's state when it was read.
    state: String,
    is_due_again: bool,
    read_at: Instant,
    /// With when its reads began to fail.
    failure: Option<(Error, Instant)>,
}

#[derive(Clone, Default)]
pub(super) struct RemoteLogs(BTreeMap<String, Log>);

fn has_a_log(row: &Row) -> bool {
    row.owner.is_empty() && firstmate::is_safe_id(&row.id) && !row.state.is_empty()
}

fn is_waiting(row: &Row) -> bool {
    ["parked", "blocked", "done", "failed"].contains(&&*row.state)
}

/// What a working task is doing changes all the time, and is no reason to read its log.
fn state_of(row: &Row) -> String {
    let CrewState { word, doing } = CrewState::of_row(row);
    if is_waiting(row) {
        format!("{word} {doing}")
    } else {
        word
    }
}

impl RemoteLogs {
    pub(super) fn tasks(&self) -> Vec<Task> {
        self.0.values().filter_map(|log| log.task.clone()).collect()
    }

    /// Whether the task's log has yet to be read in its present state.
    pub(super) fn is_unread(&self, row: &Row) -> bool {
        has_a_log(row)
            && self
                .0
                .get(&row.id)
                .is_none_or(|log| log.state != state_of(row))
    }

    /// Whether what is known of the task's log may be older than its state, and will soon be better.
    pub(super) fn is_awaited(&self, row: &Row) -> bool {
        let failure = self.0.get(&row.id).and_then(|log| log.failure.as_ref());
        self.is_unread(row) || failure.is_some_and(|(_, since)| since.elapsed() < PATIENCE)
    }

    /// One for each log whose last read failed.
    pub(super) fn warnings(&self) -> Vec<String> {
        let warning = |(id, log): (&String, &Log)| {
            let (why, _) = log.failure.as_ref()?;
            Some(format!(
                "state/{id}.status cannot be read ({why}), so its questions may be missing"
            ))
        };
        self.0.iter().filter_map(warning).collect()
    }

    pub(super) fn read_all_again(&mut self) {
        self.0.values_mut().for_each(|log| log.is_due_again = true);
    }

    pub(super) fn has_some_due_again(&self) -> bool {
        self.0.values().any(|log| log.is_due_again)
    }

    /// Those that have stopped to wait come first.
    pub(super) async fn read_some(&mut self, home: &Home, rows: &[Row]) {
        self.0
            .retain(|id, _| rows.iter().any(|row| row.id == *id && has_a_log(row)));
        let mut unread: Vec<&Row> = rows.iter().filter(|row| self.is_unread(row)).collect();
        unread.sort_by_key(|row| !is_waiting(row));
        let is_due = |row: &&Row| {
            row.owner.is_empty() && self.0.get(&row.id).is_some_and(|log| log.is_due_again)
        };
        let (chosen, priority): (Vec<&Row>, _) = if unread.is_empty() {
            // The longest unread go first, so that logs that always fail crowd out no other.
            let mut due: Vec<&Row> = rows.iter().filter(is_due).collect();
            due.sort_by_key(|row| self.0.get(&row.id).map(|log| log.read_at));
            due.truncate(REREADS_IN_A_ROUND);
            (due, Priority::Background)
        } else {
            (
                unread.into_iter().take(FIRST_READS_IN_A_ROUND).collect(),
                Priority::Prompt,
            )
        };
        for row in chosen {
            let read = home.task_from_log(&row.id, &row.kind, priority).await;
            self.take(row, read);
        }
    }

    fn take(&mut self, row: &Row, read: Result<Task, Error>) {
        let (earlier, now) = (self.0.remove(&row.id), Instant::now());
        let failure = earlier.as_ref().and_then(|log| log.failure.as_ref());
        let failing_since = failure.map_or(now, |(_, since)| *since);
        let log = Log {
            is_due_again: read.is_err(),
            read_at: now,
            failure: read.as_ref().err().map(|it| (it.clone(), failing_since)),
            task: read.ok().or(earlier.and_then(|log| log.task)),
            state: state_of(row),
        };
        self.0.insert(row.id.clone(), log);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_log_that_fails_is_awaited_for_a_minute() {
        let row = Row {
            id: "work".into(),
            state: "done".into(),
            ..Row::default()
        };
        let (mut logs, mut awaited) = (RemoteLogs::default(), Vec::new());
        for is_read in [true, false, false, false, true] {
            tokio::time::advance(Duration::from_secs(40)).await;
            logs.take(
                &row,
                is_read
                    .then(Task::default)
                    .ok_or(Error::Failed("no".into())),
            );
            awaited.push(logs.is_awaited(&row));
        }
        assert_eq!(awaited, [false, true, true, false, false]);
    }
}
