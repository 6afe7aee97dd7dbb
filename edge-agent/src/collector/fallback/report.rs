//! Says what is known of a home behind `fm-on.sh`, and how far that can be trusted.

use super::{Fallback, READ_PATIENCE, tasks_in_flight};
use crate::collector::{
    rows::{self, CrewState},
    wants_all_rows,
};
use firstmate::Error;
use fleet_proto::{Bearings, Report, Task};
use tokio::time::Instant;

impl Fallback<'_> {
    pub(super) fn report(&self) -> Report {
        let failure = self.failure();
        Report {
            bearings: self.rows(),
            tasks: self.logs.tasks(),
            has_unread_logs: self.has_unread_tasks(),
            failure: failure.map(Error::to_string).unwrap_or_default(),
            unreachable: matches!(failure, Some(Error::Unreachable(_))),
            from_backlog: self.walks.are_broken() && self.read_failure.is_none(),
            away: self.is_away(),
            filling: !self.walks.has_ended_one() || (self.is_away() && self.has_unasked_tasks()),
            behind: self.why_behind_at(Instant::now()),
            ..Report::default()
        }
    }

    pub(super) fn is_away(&self) -> bool {
        self.walks.failure == Some(Error::Away)
    }

    /// A walk that is refused in away mode has not failed.
    fn failure(&self) -> Option<&Error> {
        let walk_failure = self.walks.failure.as_ref().filter(|_| !self.is_away());
        self.read_failure.as_ref().or(walk_failure)
    }

    /// Why the home will be stale at `time`, if nothing is learnt before then. Empty if it will not.
    pub(super) fn why_behind_at(&self, time: Instant) -> String {
        let is_overdue = |since: Instant| since + READ_PATIENCE <= time;
        let why = if self.reading_since.is_some_and(is_overdue) {
            "fm-on.sh has not given the backlog for a while"
        } else if self.is_away() || !self.walks.has_ended_one() || self.failure().is_some() {
            ""
        } else if self.walks.is_overdue {
            "a walk through fm-on.sh is taking far longer than usual"
        } else if self.walks.are_behind(self.backlog()) {
            "the backlog has changed, and a walk through fm-on.sh is under way"
        } else if self.walks.expires.is_some_and(|it| it <= time) {
            "its calls are up to date, and its tasks wait for the next walk through fm-on.sh"
        } else {
            ""
        };
        why.into()
    }

    pub(super) fn rows(&self) -> Option<Bearings> {
        let Some(reading) = self.follower.reading() else {
            return self.walks.last.as_ref().map(|walk| walk.rows.clone());
        };
        let mut rows = match &self.walks.last {
            Some(walk) if !self.asks_each_task() && self.summary.is_none() => {
                rows::from_listing(walk, reading)
            }
            _ => {
                let mut rows = rows::from_backlog(reading, wants_all_rows(self.wanted));
                let tasks = tasks_in_flight(reading);
                let states = tasks
                    .iter()
                    .map(|it| (it, self.state_of(it).unwrap_or_default()));
                rows::add_tasks(&mut rows, &reading.backlog, states);
                rows
            }
        };
        if let Some(warning) = &self.backlog_elsewhere {
            rows.warnings.push(warning.clone());
            rows::doubt_calls(&mut rows);
        }
        for row in rows.in_flight.iter_mut() {
            let is_from_the_summary = self.summary.is_some() && !self.states.contains_key(&row.id);
            row.is_unconfirmed = is_from_the_summary || self.logs.is_awaited(row);
        }
        let unreadable = self.logs.warnings();
        if !unreadable.is_empty() {
            rows.warnings.extend(unreadable);
            rows::doubt_tasks(&mut rows);
        }
        Some(rows)
    }

    fn state_of(&self, task: &Task) -> Option<CrewState> {
        if let Some((asked, _)) = self.states.get(&task.id) {
            return Some(asked.clone());
        }
        let mut summed_up = self.summary.as_ref()?.tasks.iter();
        summed_up.find(|it| it.id == task.id).map(CrewState::of_row)
    }
}
