//! Schedules the passes of a home whose files we can see.
//!
//! Holds are read from the backlog as soon as it changes. Any other change earns only the narrow
//! pass that it calls for. While narrow passes work, they alone supply the other rows: a full walk
//! corrects them by having them run again, so an older walk can never undo a newer pass. If they
//! fail their audit, the walks supply those rows instead.

mod crew;
mod report;
mod slot;
mod supervisor;
#[cfg(test)]
mod tests;
mod walks;

use super::{
    Publisher, Timing,
    audit::{Finding, Walked},
    backlog::{Follower, Written},
    pane_marks::PaneMarks,
    rows::Listing,
    source::{Asked, Identity, Source},
};
use crew::Crew;
use firstmate::{Error, Priority, backlog::Rules, scan::Scan};
use fleet_proto::HomeRef;
use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use slot::Slot;
use std::{sync::Arc, time::Duration};
use supervisor::Supervisor;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};
use walks::Walks;

/// Lets the events of one write end before anything is read.
const SETTLE: Duration = Duration::from_millis(2);
/// Lets a new call reach the screen before the pass that confirms it takes a core.
const CONFIRM_AFTER: Duration = Duration::from_millis(40);
const RETRY: Duration = Duration::from_secs(5);
/// Past this, a change that no pass has shown yet makes the home stale.
const LAG: Duration = Duration::from_secs(10);

/// The backlog as it is read here, and as Firstmate's snapshot last listed it.
#[derive(Default)]
struct BacklogState {
    follower: Follower,
    rules: Rules,
    read_failure: Option<Error>,
    pass: Slot,
    listing: Option<Listing>,
    pass_failure: Option<Error>,
    /// Since when the listing on show has been of an older text.
    lagging_since: Option<Instant>,
}

impl BacklogState {
    fn is_listed_by(&self, listing: &Listing) -> bool {
        let reading = self.follower.reading();
        reading.is_some_and(|reading| Arc::ptr_eq(&reading.backlog, &listing.backlog))
    }
}

enum Finished {
    Identity(Identity),
    Supervisor(bool),
    BacklogPass(Result<Listing, Error>),
    Ask(String, Priority, Result<Asked, Error>),
    PaneLook(PaneMarks),
    Walk(Duration, Result<Walked, Error>),
    Audit(Finding),
}

struct Scheduler<S> {
    source: Arc<S>,
    wanted: HomeRef,
    /// They may block on the home's files too, so they run in its lane and are not spawned.
    jobs: FuturesUnordered<BoxFuture<'static, Finished>>,
    identity: Identity,
    real_path: String,
    scan: Scan,
    inbox_stamp: u64,
    /// Why the home cannot be scanned.
    missing: Option<Error>,
    backlog: BacklogState,
    crew: Crew,
    walks: Walks,
    supervisor: Supervisor,
}

pub(super) async fn run(
    source: impl Source,
    wanted: &HomeRef,
    publisher: &Publisher,
    refresh: &Notify,
) {
    let source = Arc::new(source);
    let tick = Timing::from(wanted.pace).tick;
    let mut home = Scheduler::new(source.clone(), wanted.clone());
    let mut scanned = Instant::now();
    loop {
        publisher.publish(home.report());
        let next_job = home.start_jobs();
        let slow_check = scanned + tick * if source.is_watched() { 5 } else { 1 };
        let second_look = home.backlog.follower.look_again_at();
        let next_scan = second_look.map_or(slow_check, |at| at.min(slow_check));
        tokio::select! {
            () = source.changed() => sleep(SETTLE).await,
            () = sleep_until(next_scan.max(scanned + SETTLE)) => {}
            () = refresh.notified() => home.refresh(),
            () = sleep_until(next_job.unwrap_or(next_scan)), if next_job.is_some() => continue,
            Some(job) = home.jobs.next() => {
                home.finish(job);
                continue;
            }
        }
        home.rescan();
        scanned = Instant::now();
    }
}

impl<S: Source> Scheduler<S> {
    fn new(source: Arc<S>, wanted: HomeRef) -> Self {
        let mut home = Self {
            source,
            wanted,
            jobs: FuturesUnordered::new(),
            identity: Identity::default(),
            real_path: String::new(),
            scan: Scan::default(),
            inbox_stamp: 0,
            missing: None,
            backlog: BacklogState::default(),
            crew: Crew::default(),
            walks: Walks::new(),
            supervisor: Supervisor::default(),
        };
        home.identify();
        home.rescan();
        home
    }

    fn spawn<F>(&mut self, job: impl FnOnce(Arc<S>) -> F)
    where
        F: Future<Output = Finished> + Send + 'static,
    {
        self.jobs.push(Box::pin(job(self.source.clone())));
    }

    fn identify(&mut self) {
        self.backlog.rules = self.source.rules();
        self.real_path = self.source.real_path();
        self.spawn(|source| async move { Finished::Identity(source.identity().await) });
    }

    fn refresh(&mut self) {
        let now = Instant::now();
        self.backlog.pass.want(now);
        self.crew.ask_about_all(now);
        self.walks.slot.want(now);
    }

    fn rescan(&mut self) {
        let scan = match self.source.scan() {
            Ok(scan) => scan,
            Err(error) => return self.missing = Some(error),
        };
        if self.missing.take().is_some() {
            self.identify();
            self.refresh();
        }
        self.inbox_stamp = self.source.inbox_stamp();
        let last = std::mem::replace(&mut self.scan, scan);
        let is_start = self.backlog.follower.reading().is_none();
        let is_unread =
            self.backlog.follower.look_again_at().is_some() || self.backlog.read_failure.is_some();
        if last.backlog != self.scan.backlog || is_start || is_unread {
            self.read_backlog();
        }
        let pull_changed = self.read_tasks(&last, is_start);
        self.supervisor
            .observe(!self.scan.supervised && self.crew.has_workers());

        let changed = last.backlog != self.scan.backlog || last.tasks != self.scan.tasks;
        let came_back = last.away && !self.scan.away;
        // Only a walk says whether a pull request waits for the captain.
        if pull_changed || came_back || (changed && self.walks.supply_rows()) {
            self.walks.want_once_rested();
        }
    }

    fn read_backlog(&mut self) {
        let backlog = &mut self.backlog;
        let text = match self.source.read_backlog() {
            Ok(text) => text,
            Err(error) => {
                backlog.follower.forget_doubt();
                return backlog.read_failure = Some(error);
            }
        };
        backlog.read_failure = None;
        let written = Written::At(self.scan.backlog_at);
        if backlog.follower.believes(&text, written) {
            backlog.follower.archive = self.source.archive();
            let annotate = |row: &mut _| self.source.annotate(row);
            backlog
                .follower
                .adopt(&text, written, backlog.rules, annotate);
            backlog.pass.want(Instant::now() + CONFIRM_AFTER);
            backlog.lagging_since.get_or_insert(Instant::now());
        }
    }

    /// Reads the tasks whose files have changed. True if a pull request has.
    fn read_tasks(&mut self, last: &Scan, is_start: bool) -> bool {
        self.crew.retain(|id| self.scan.tasks.contains_key(id));
        let mut pull_changed = false;
        for (id, stamp) in &self.scan.tasks {
            if last.tasks.get(id) != Some(stamp) {
                let (facts, warnings) = self.source.task(id);
                pull_changed |= self.crew.update(facts, warnings, is_start);
            }
        }
        pull_changed
    }

    /// Starts what is due, and says when to look again if nothing ends first.
    fn start_jobs(&mut self) -> Option<Instant> {
        let reading = self.backlog.follower.reading().cloned()?;
        if self.missing.is_some() {
            return None;
        }
        let now = Instant::now();
        let mut later = vec![self.backlog.lagging_since.map(|since| since + LAG)];
        if self.supervisor.check.start_if_due(now) {
            self.spawn(|source| async move {
                Finished::Supervisor(source.vouches_for_supervisor().await)
            });
        }
        later.push(self.supervisor.check.next());
        if !self.walks.supply_rows() {
            if self.backlog.pass.start_if_due(now) {
                let reading = reading.clone();
                self.spawn(|source| async move {
                    let rows = source.backlog_pass(&reading.text).await;
                    Finished::BacklogPass(rows.map(|rows| Listing::new(rows, &reading)))
                });
            }
            for (id, priority) in self.crew.start_asks(now) {
                self.spawn(|source| async move {
                    let state = source.ask(&id, priority).await;
                    Finished::Ask(id, priority, state)
                });
            }
            if self.crew.pane_look.start_if_due(now) {
                let tasks = self.crew.facts();
                self.spawn(|source| async move {
                    Finished::PaneLook(source.look_at_panes(&tasks).await)
                });
            }
            later.push(self.backlog.pass.next());
            later.push(self.crew.pane_look.next());
            later.push(self.crew.oldest_ask().map(|(since, _)| since + LAG));
            later.extend(self.crew.next_asks().map(Some));
        }
        // On a cold start the walk comes last, unless it is needed.
        if !self.scan.away && (!self.is_filling() || self.backlog.pass_failure.is_some()) {
            self.start_walk_if_due(now, reading);
            later.push(self.walks.slot.next());
        }
        later.into_iter().flatten().filter(|at| *at > now).min()
    }

    fn finish(&mut self, job: Finished) {
        match job {
            Finished::Identity(identity) => self.identity = identity,
            Finished::Supervisor(is_vouched_for) => self.supervisor.finish_check(is_vouched_for),
            Finished::BacklogPass(result) => self.finish_backlog_pass(result),
            Finished::Ask(id, priority, result) => {
                if result.is_err() {
                    self.walks.want_once_rested();
                }
                self.crew.finish_ask(&id, priority, result);
            }
            Finished::PaneLook(marks) => self.crew.finish_pane_look(marks),
            Finished::Walk(cost, result) => self.finish_walk(cost, result),
            Finished::Audit(finding) => self.finish_audit(finding),
        }
    }

    fn finish_backlog_pass(&mut self, result: Result<Listing, Error>) {
        let (backlog, now) = (&mut self.backlog, Instant::now());
        backlog.pass.finish();
        match result {
            Ok(listing) => {
                backlog.lagging_since = (!backlog.is_listed_by(&listing)).then_some(now);
                backlog.listing = Some(listing);
                if backlog.pass_failure.take().is_some() {
                    self.walks.want_once_rested();
                }
            }
            Err(error) => {
                // Only a change can mend that, and a change earns a pass of its own.
                let is_long = backlog.follower.reading().is_some_and(|it| it.is_long());
                let is_too_large = error.is_too_large() || (is_long && error.is_timeout());
                if !is_too_large {
                    backlog.pass.want(now + RETRY);
                }
                if !is_too_large || self.walks.failure.is_none() {
                    self.walks.want_once_rested();
                }
                backlog.pass_failure = Some(error);
            }
        }
    }
}
