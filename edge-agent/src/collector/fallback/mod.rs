//! Collects a home through `fm-on.sh`: a small read of its backlog now and then, which gives its
//! calls, and a walk when that has changed or enough time has passed. The home's queue makes the
//! walks rest, and the backlog is read meanwhile.

mod logs;
mod report;
mod stamps;
#[cfg(test)]
mod tests;
mod walks;

use super::{
    Publisher, Timing,
    backlog::{Follower, Reading, Written},
    rows::{CrewState, Listing},
};
use firstmate::{
    Error, Home, Priority,
    backlog::{ARCHIVE, Archive, Backlog, Rules, Section},
    summary::Summary,
};
use fleet_proto::{Bearings, HomeRef, Report, Row, Task};
use logs::RemoteLogs;
use stamps::Stamps;
use std::{collections::HashMap, time::Duration};
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};
use walks::Walks;

/// A read of the backlog that takes this long makes the home stale. It may wait behind a walk.
const READ_PATIENCE: Duration = Duration::from_secs(30);
/// While the walk fails, this many tasks are asked about between two reads of the backlog.
const ASKS_IN_A_ROUND: usize = 3;
/// The longest rest after a read of the backlog. The shortest is one tick.
const MOST_TICKS_BETWEEN_READS: u32 = 3;

struct Fallback<'a> {
    home: &'a Home,
    wanted: &'a HomeRef,
    publisher: &'a Publisher,
    follower: Follower,
    read_failure: Option<Error>,
    next_read: Instant,
    /// When the read that is under way began.
    reading_since: Option<Instant>,
    /// It gives the tasks' states while no walk does.
    summary: Option<Summary>,
    /// Asked for only once some hold depends on them.
    rules: Option<Rules>,
    backlog_elsewhere: Option<String>,
    walks: Walks,
    /// For while the walk fails: each task's state, and when it was asked for.
    states: HashMap<String, (CrewState, Instant)>,
    logs: RemoteLogs,
    stamps: Stamps,
}

pub(super) async fn run(home: &Home, wanted: &HomeRef, publisher: &Publisher, refresh: &Notify) {
    let mut fallback = Fallback {
        home,
        wanted,
        publisher,
        follower: Follower::default(),
        read_failure: None,
        next_read: Instant::now(),
        reading_since: None,
        summary: None,
        rules: None,
        backlog_elsewhere: None,
        walks: Walks::new(Timing::from(wanted.pace)),
        states: HashMap::new(),
        logs: RemoteLogs::default(),
        stamps: Stamps::default(),
    };
    loop {
        fallback.round().await;
        if fallback.has_unread_tasks() && fallback.read_failure.is_none() {
            continue;
        }
        tokio::select! {
            () = sleep_until(fallback.next_read) => {}
            () = refresh.notified() => {
                fallback.stamps.forget();
                fallback.walks.want_now();
            }
        }
    }
}

impl Fallback<'_> {
    async fn round(&mut self) {
        self.read_backlog().await;
        self.publish();
        if matches!(self.read_failure, Some(Error::Unreachable(_))) {
            self.stamps.forget();
            return self.walks.want_now();
        }
        if !self.walks.has_ended_one() {
            self.backlog_elsewhere = self.home.backlog_elsewhere().await;
        }
        let is_walk_due = self.walks.is_one_due(self.backlog());
        if is_walk_due {
            self.walk_unless_barred().await;
            // Each job that stood in for it would put its own rest before the next try.
            if self.walks.is_retry_due() {
                return self.publish();
            }
        }
        if self.asks_each_task() {
            self.ask_about_some_tasks().await;
        }
        let (rows, mut logs) = (self.in_flight(), self.logs.clone());
        self.reading_meanwhile(logs.read_some(self.home, &rows))
            .await;
        self.logs = logs;
        if is_walk_due && self.walks.are_sound() && self.logs.has_some_due_again() {
            // The queue's rest after a long walk must not use up the other logs' turn.
            self.walks.make_room();
        }
        self.publish();
    }

    /// Goes on reading the backlog while `job` waits out its rest in the host's queue.
    async fn reading_meanwhile<T>(&mut self, job: impl Future<Output = T>) -> T {
        let keep_reading = async {
            loop {
                sleep_until(self.next_read).await;
                self.read_backlog().await;
                self.publish();
            }
        };
        tokio::select! {
            biased;
            result = job => result,
            never = keep_reading => never,
        }
    }

    async fn read_backlog(&mut self) {
        let started = *self.reading_since.get_or_insert_with(Instant::now);
        let overdue = started + READ_PATIENCE;
        let expires = self.walks.expires.filter(|expires| *expires < overdue);
        let doubts = expires.into_iter().chain([overdue]);
        let doubts: Vec<_> = doubts
            .map(|time| (time, self.why_behind_at(time)))
            .collect();
        let (publisher, report) = (self.publisher, self.report());
        let say_when_stale = async {
            for (time, behind) in doubts {
                sleep_until(time).await;
                publisher.publish(Report {
                    behind,
                    ..report.clone()
                });
            }
            std::future::pending().await
        };
        self.read_failure = tokio::select! {
            read = self.try_to_read_backlog() => read.err(),
            never = say_when_stale => never,
        };
        self.reading_since = None;
        // A read that had to wait its turn earns a longer rest, so a busy queue is asked less often.
        let tick = Timing::from(self.wanted.pace).tick;
        let pause = (2 * started.elapsed()).clamp(tick, tick * MOST_TICKS_BETWEEN_READS);
        // A read comes early when a walk falls due or grows old, as nothing else would notice that.
        self.next_read = self.walks.next_event(Instant::now() + pause);
    }

    async fn try_to_read_backlog(&mut self) -> Result<(), Error> {
        let text = loop {
            let text = self
                .home
                .read("data/backlog.md", Priority::Prompt)
                .await?
                .unwrap_or_default();
            if self.follower.believes(&text, Written::Unknown) {
                break text;
            }
            sleep_until(self.follower.look_again_at().unwrap_or_else(Instant::now)).await;
        };
        let backlog = Backlog::parse(&text);
        if self.backlog() != text && backlog.may_have_an_archive() {
            self.read_archive().await?;
        }
        let backlog = backlog.with_archive(self.follower.archive.clone());
        if self.rules.is_none() && backlog.depends_on_rules(fleet_proto::now()) {
            self.rules = Some(self.home.ask_for_hold_rules().await?);
        }
        self.stamps.read_missing(self.home, &backlog).await?;
        let stamp = |row: &mut Row| row.card_stamp = self.stamps.of(&row.id);
        self.follower.adopt(
            &text,
            Written::Unknown,
            self.rules.unwrap_or_default(),
            stamp,
        );
        Ok(())
    }

    /// One that is too long to cross says nothing.
    async fn read_archive(&mut self) -> Result<(), Error> {
        let text = match self.home.read(ARCHIVE, Priority::Prompt).await {
            Err(Error::Failed(_)) => None,
            read => read?,
        };
        self.follower.archive =
            Archive::parse(&text.unwrap_or_default(), fleet_proto::now()).into();
        Ok(())
    }

    /// No walk gives the tasks' states, so each task is asked about by itself.
    fn asks_each_task(&self) -> bool {
        self.walks.are_broken() || self.is_away()
    }

    fn backlog(&self) -> &str {
        self.follower.reading().map_or("", |it| &it.text)
    }

    async fn walk_unless_barred(&mut self) {
        if !self.walks.are_sound() {
            self.summary = self.home.summary().await;
            self.publish();
        }
        let reading = self.follower.reading().cloned().unwrap_or_default();
        self.logs.read_all_again();
        if self.walks.has_ended_one() {
            self.stamps.forget();
        }
        if self.walks.are_barred() {
            return self.walks.skip(reading);
        }
        let started = Instant::now();
        match self.walk().await {
            Ok(rows) => self.take_walk(rows, reading, started.elapsed()).await,
            Err(error) => self.walks.fail(reading, started.elapsed(), error),
        }
    }

    async fn walk(&mut self) -> Result<Bearings, Error> {
        let mut walk = std::pin::pin!(self.home.walk(self.wanted));
        let in_good_time = tokio::time::timeout(self.walks.patience, &mut walk);
        if let Ok(result) = self.reading_meanwhile(in_good_time).await {
            return result;
        }
        self.walks.is_overdue = true;
        self.publish();
        let result = self.reading_meanwhile(walk).await;
        self.walks.is_overdue = false;
        result
    }

    async fn take_walk(&mut self, rows: Bearings, reading: Reading, took: Duration) {
        let mut listing = Listing::new(rows, &reading);
        let expires = self.walks.succeed(reading, took);
        self.states.clear();
        self.summary = None;
        // A call may have been raised while the walk waited for its turn.
        self.read_backlog().await;
        listing.is_of_that_backlog = !self.walks.are_behind(self.backlog());
        self.walks.show(listing, expires);
    }

    /// Each ask is a job in the host's queue, so a round takes only those that have waited longest.
    async fn ask_about_some_tasks(&mut self) {
        let mut tasks = self
            .follower
            .reading()
            .map(tasks_in_flight)
            .unwrap_or_default();
        self.states
            .retain(|id, _| tasks.iter().any(|task| task.id == *id));
        tasks.sort_by_key(|task| self.states.get(&task.id).map(|(_, asked_at)| *asked_at));
        for task in tasks.into_iter().take(ASKS_IN_A_ROUND) {
            let ask = self.home.crew_state(&task.id, Priority::Background);
            let asked = self.reading_meanwhile(ask).await;
            let (word, doing) = asked.unwrap_or_else(|error| ("unknown".into(), error.to_string()));
            self.states
                .insert(task.id, (CrewState { word, doing }, Instant::now()));
        }
    }

    fn in_flight(&self) -> Vec<Row> {
        self.rows().unwrap_or_default().in_flight
    }

    fn has_unread_tasks(&self) -> bool {
        let rows = self.in_flight();
        rows.iter().any(|row| self.logs.is_unread(row)) || self.has_unasked_tasks()
    }

    fn has_unasked_tasks(&self) -> bool {
        self.asks_each_task()
            && self
                .in_flight()
                .iter()
                .any(|row| !self.states.contains_key(&row.id))
    }

    fn publish(&self) {
        self.publisher.publish(self.report());
    }
}

/// The tasks as the backlog names them. Their own files cannot be listed from here.
fn tasks_in_flight(reading: &Reading) -> Vec<Task> {
    let items = reading.backlog.items();
    let tasks = items
        .filter(|item| item.section == Section::InFlight)
        .map(|item| Task {
            id: item.id.clone(),
            kind: item.kind.clone(),
            ..Task::default()
        });
    tasks
        .filter(|task| firstmate::is_safe_id(&task.id))
        .collect()
}
