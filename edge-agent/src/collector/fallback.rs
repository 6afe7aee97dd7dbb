//! Collects a home through `fm-on.sh`: a small read of its backlog now and then, which gives its
//! calls, and a walk when that has changed or enough time has passed. The home's queue makes the
//! walks rest, and the backlog is read meanwhile.

use super::{
    Outbox, Timing,
    backlog::{Follower, Reading, Written},
    remote_logs::RemoteLogs,
    rows::{self, CrewState, Listing},
    wants_all_rows,
};
use firstmate::{
    Error, Home, Priority,
    backlog::{Backlog, Rules, Section},
    summary::Summary,
};
use fleet_proto::{Bearings, HomeRef, Report, Row, Task};
use std::{collections::HashMap, time::Duration};
use tokio::{
    sync::Notify,
    time::{Instant, sleep_until},
};

/// A walk that takes this long, and three times as long as the last, makes the home stale.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// A read of the backlog that takes this long makes the home stale. It may wait behind a walk.
const READ_PATIENCE: Duration = Duration::from_secs(30);
const READ_IS_OVERDUE: &str = "fm-on.sh has not given the backlog for a while";
/// From the end of a walk to the next, in units of rest. A change then shows within a minute, with
/// time to spare for a slow host.
const RESTS_BETWEEN_WALKS: f64 = 1.5;
/// How long the tasks' states are current after a walk, in units of rest.
const RESTS_IN_THE_LIFE_OF_A_WALK: f64 = 2.5;
const LEAST_LIFE_OF_A_WALK: Duration = Duration::from_secs(30);
/// Three times a walk's usual deadline. One that hangs holds up every job on its host.
const REST_AFTER_TWO_HANGS: Duration = Duration::from_secs(12 * 60);
/// While the walk fails, this many tasks are asked about between two reads of the backlog.
const ASKS_IN_A_ROUND: usize = 3;
/// From the end of one read of the backlog to the start of the next.
const TICKS_BETWEEN_READS: u32 = 3;

struct Fallback<'a> {
    home: &'a Home,
    wanted: &'a HomeRef,
    outbox: &'a Outbox,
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
}

struct Walks {
    last: Option<Listing>,
    failure: Option<Error>,
    /// The backlog as the last walk found it, whether or not that succeeded.
    tried: Option<Reading>,
    due: Instant,
    /// Not even a change or a refresh starts a walk before this.
    barred_until: Instant,
    /// When the states that the last walk gave stop being current.
    expires: Option<Instant>,
    patience: Duration,
    is_overdue: bool,
}

pub(super) async fn run(home: &Home, wanted: &HomeRef, outbox: &Outbox, refresh: &Notify) {
    let mut fallback = Fallback {
        home,
        wanted,
        outbox,
        follower: Follower::default(),
        read_failure: None,
        next_read: Instant::now(),
        reading_since: None,
        summary: None,
        rules: None,
        backlog_elsewhere: None,
        walks: Walks {
            last: None,
            failure: None,
            tried: None,
            due: Instant::now(),
            barred_until: Instant::now(),
            expires: None,
            patience: LEAST_PATIENCE,
            is_overdue: false,
        },
        states: HashMap::new(),
        logs: RemoteLogs::default(),
    };
    loop {
        fallback.round().await;
        if fallback.unread_logs() > 0 && fallback.read_failure.is_none() {
            continue;
        }
        tokio::select! {
            () = sleep_until(fallback.next_read) => {}
            () = refresh.notified() => fallback.walks.due = Instant::now(),
        }
    }
}

impl Fallback<'_> {
    async fn round(&mut self) {
        self.read_backlog().await;
        self.publish();
        if matches!(self.read_failure, Some(Error::Unreachable(_))) {
            self.walks.due = Instant::now();
            return;
        }
        if self.walks.tried.is_none() {
            self.backlog_elsewhere = self.home.backlog_elsewhere().await;
        }
        let is_walk_due = self.is_walk_due();
        if is_walk_due {
            if self.walks.last.is_none() || self.walks.failure.is_some() {
                self.summary = self.home.summary().await;
                self.publish();
            }
            if Instant::now() < self.walks.barred_until {
                self.do_without_walk();
            } else {
                let was_sound = self.walks.last.is_some() && self.walks.failure.is_none();
                self.walk().await;
                let may_pass = |failure: &Error| !failure.is_too_large();
                if was_sound && self.walks.failure.as_ref().is_some_and(may_pass) {
                    // Each job that stood in for it would put its own rest before the next try.
                    self.walks.due = Instant::now();
                    return self.publish();
                }
            }
        }
        if self.walk_fails() {
            self.ask_about_some_tasks().await;
        }
        let (rows, mut logs) = (self.in_flight(), self.logs.clone());
        self.reading_meanwhile(logs.read_some(self.home, &rows))
            .await;
        self.logs = logs;
        if is_walk_due && self.walks.failure.is_none() && self.logs.has_some_due_again() {
            // The queue's rest after a long walk must not use up the other logs' turn.
            let rest = Timing::from(self.wanted.pace).rest;
            self.walks.due = self.walks.due.max(Instant::now() + rest);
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
        let overdue = *self.reading_since.get_or_insert_with(Instant::now) + READ_PATIENCE;
        let expires = self.walks.expires.filter(|expires| *expires < overdue);
        let doubts = expires.into_iter().chain([overdue]);
        let doubts: Vec<_> = doubts.map(|time| (time, self.report_at(time))).collect();
        let outbox = self.outbox;
        let say_when_stale = async {
            for (time, report) in doubts {
                sleep_until(time).await;
                outbox.publish(report);
            }
            std::future::pending().await
        };
        self.read_failure = tokio::select! {
            read = self.try_to_read_backlog() => read.err(),
            never = say_when_stale => never,
        };
        self.reading_since = None;
        self.plan_next_read();
    }

    /// A read comes early when a walk falls due or grows old, as nothing else would notice that.
    fn plan_next_read(&mut self) {
        let now = Instant::now();
        let usual = now + Timing::from(self.wanted.pace).tick * TICKS_BETWEEN_READS;
        let events = self.walks.expires.into_iter().chain([self.walks.due]);
        self.next_read = events.filter(|time| *time > now).fold(usual, Instant::min);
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
        if self.rules.is_none() && Backlog::parse(&text).depends_on_rules(fleet_proto::now()) {
            self.rules = Some(self.home.ask_for_hold_rules().await?);
        }
        let rules = self.rules.unwrap_or_default();
        self.follower.adopt(&text, Written::Unknown, rules, |_| {});
        Ok(())
    }

    fn has_changed_since_walk(&self) -> bool {
        let now = self.follower.reading().map_or("", |it| &it.text);
        self.walks
            .tried
            .as_ref()
            .is_none_or(|then| *then.text != *now)
    }

    fn is_walk_due(&self) -> bool {
        let is_too_large = self.walks.failure.as_ref().is_some_and(Error::is_too_large);
        (self.has_changed_since_walk() && !is_too_large) || Instant::now() >= self.walks.due
    }

    /// The logs are read again as often as they would be after walks.
    fn do_without_walk(&mut self) {
        self.logs.read_all_again();
        self.walks.tried = Some(self.follower.reading().cloned().unwrap_or_default());
        let rest = Timing::from(self.wanted.pace).rest;
        self.walks.due = Instant::now() + rest.mul_f64(RESTS_BETWEEN_WALKS);
    }

    fn walk_fails(&self) -> bool {
        matches!(
            self.walks.failure,
            Some(Error::Failed(_) | Error::NotStarted(_))
        )
    }

    async fn walk(&mut self) {
        let reading = self.follower.reading().cloned().unwrap_or_default();
        let (started, timing) = (Instant::now(), Timing::from(self.wanted.pace));
        let mut walk = std::pin::pin!(self.home.walk(self.wanted));
        let in_good_time = tokio::time::timeout(self.walks.patience, &mut walk);
        let result = match self.reading_meanwhile(in_good_time).await {
            Ok(result) => result,
            Err(_) => {
                self.walks.is_overdue = true;
                self.publish();
                self.reading_meanwhile(walk).await
            }
        };
        let rest = match &result {
            Ok(_) => timing.rest.mul_f64(RESTS_BETWEEN_WALKS),
            Err(error) if error.is_too_large() => (15 * timing.rest).max(25 * started.elapsed()),
            Err(_) => timing.tick,
        };
        let hung = |failure: Option<&Error>| failure.is_some_and(Error::is_timeout);
        if hung(result.as_ref().err()) && hung(self.walks.failure.as_ref()) {
            self.walks.barred_until = Instant::now() + REST_AFTER_TWO_HANGS;
        }
        self.walks.due = Instant::now() + rest;
        self.walks.is_overdue = false;
        self.logs.read_all_again();
        self.walks.failure = result.as_ref().err().cloned();
        if let Some(Error::Failed(cause)) = &mut self.walks.failure
            && Instant::now() < self.walks.barred_until
        {
            let minutes = REST_AFTER_TWO_HANGS.as_secs() / 60;
            *cause += &format!(", twice, so walks stop for {minutes} min; run it there to see why");
        }
        self.walks.tried = Some(reading.clone());
        let Ok(rows) = result else {
            self.walks.expires = None;
            return;
        };
        let life = timing.rest.mul_f64(RESTS_IN_THE_LIFE_OF_A_WALK);
        let expires = Instant::now() + life.max(LEAST_LIFE_OF_A_WALK);
        self.walks.patience = LEAST_PATIENCE.max(3 * started.elapsed());
        self.states.clear();
        self.summary = None;
        // A call may have been raised while the walk waited for its turn. The last walk's rows are
        // on show until this read ends, so its life still counts.
        self.read_backlog().await;
        self.walks.expires = Some(expires);
        self.walks.last = Some(Listing {
            is_of_that_backlog: !self.has_changed_since_walk(),
            ..Listing::new(rows, &reading)
        });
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

    fn unread_logs(&self) -> usize {
        self.logs.unread(&self.in_flight()).len()
    }

    fn rows(&self) -> Option<Bearings> {
        let Some(reading) = self.follower.reading() else {
            return self.walks.last.as_ref().map(|walk| walk.rows.clone());
        };
        let mut rows = match &self.walks.last {
            Some(walk) if !self.walk_fails() && self.summary.is_none() => {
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

    fn publish(&self) {
        self.outbox.publish(self.report_at(Instant::now()));
    }

    /// What there is to say at `time`, if nothing is learnt before then.
    fn report_at(&self, time: Instant) -> Report {
        let away = self.walks.failure == Some(Error::Away);
        let walk_failure = if away {
            None
        } else {
            self.walks.failure.as_ref()
        };
        let failure = self.read_failure.as_ref().or(walk_failure);
        let filling = self.walks.tried.is_none();
        let is_overdue = |since: Instant| since + READ_PATIENCE <= time;
        let behind = if self.reading_since.is_some_and(is_overdue) {
            READ_IS_OVERDUE
        } else if away && let Some(summary) = &self.summary {
            &format!(
                "away mode refuses a walk through fm-on.sh, so the tasks' states are from the \
                 home's own summary, which is about {} min old",
                (fleet_proto::now() - summary.written_at).max(60) / 60
            )
        } else if away {
            "away mode refuses a walk through fm-on.sh, so only the calls are up to date"
        } else if filling || failure.is_some() {
            ""
        } else if self.walks.is_overdue {
            "a walk through fm-on.sh is taking far longer than usual"
        } else if self.has_changed_since_walk() {
            "the backlog has changed, and a walk through fm-on.sh is under way"
        } else if self.walks.expires.is_some_and(|it| it <= time) {
            "its calls are up to date, and its tasks wait for the next walk through fm-on.sh"
        } else {
            ""
        };
        Report {
            bearings: self.rows(),
            tasks: self.logs.tasks(),
            has_unread_logs: self.unread_logs() > 0,
            failure: failure.map(Error::to_string).unwrap_or_default(),
            unreachable: matches!(failure, Some(Error::Unreachable(_))),
            from_backlog: self.walk_fails() && self.read_failure.is_none(),
            away,
            filling,
            behind: behind.into(),
            ..Report::default()
        }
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
