//! Schedules the passes of a home whose files we can see.
//!
//! A change earns only the narrow pass that it calls for. While narrow passes work, they alone
//! supply the home's rows: a full walk corrects the picture by having them run again, so an older
//! walk can never undo a newer pass. If they fail their audit, the walks supply the rows instead.

mod report;

use super::{
    Outbox, Timing,
    audit::{self, Finding},
    source::{Rows, Source, State},
};
use firstmate::{Error, Priority, scan::Scan};
use fleet_proto::{Bearings, Task};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep, sleep_until},
};

/// Lets a burst of writes end before anything is read.
const SETTLE: Duration = Duration::from_millis(10);
/// A validation that ends, or a pane that dies, touches no file.
const ASK_AGAIN: Duration = Duration::from_secs(26);
const RETRY: Duration = Duration::from_secs(5);
/// Past this, a change that no pass has shown yet makes the home stale.
const LAG: Duration = Duration::from_secs(10);
const LONGEST_REST: Duration = Duration::from_secs(1800);
const AUDIT_AGAIN: Duration = Duration::from_secs(300);
const PROMPT_ASKS: usize = 4;
const ROUTINE_ASKS: usize = 2;

/// A pass that runs one at a time. Any number of requests during a run earn one more.
#[derive(Default)]
struct Slot {
    due: Option<Instant>,
    running: bool,
}

impl Slot {
    fn want(&mut self, at: Instant) {
        self.due = Some(self.due.map_or(at, |due| due.min(at)));
    }

    fn next(&self) -> Option<Instant> {
        self.due.filter(|_| !self.running)
    }

    fn start_if_due(&mut self, now: Instant) -> bool {
        let due = self.next().is_some_and(|due| due <= now);
        if due {
            *self = Self {
                due: None,
                running: true,
            };
        }
        due
    }
}

struct Crew {
    facts: Task,
    state: Option<State>,
    failure: Option<Error>,
    ask: Slot,
    /// Its files changed, so someone may be waiting for the result.
    changed: bool,
}

enum Done {
    Identity((String, String)),
    Backlog(u64, Result<Rows, Error>),
    Ask(Priority, Box<Task>, Result<State, Error>),
    Walk(Scan, Duration, Result<Rows, Error>),
    Audit(Finding),
}

struct Scheduler<S> {
    source: Arc<S>,
    timing: Timing,
    mirror_mates: bool,
    jobs: JoinSet<Done>,
    identity: (String, String),
    scan: Scan,
    /// Why the home cannot be scanned.
    missing: Option<Error>,
    backlog: Slot,
    /// The last backlog pass, with the stamp of the backlog that it read.
    listed: Option<(u64, Rows)>,
    backlog_failure: Option<Error>,
    /// Since when the rows on show have lagged behind the backlog.
    lagging: Option<Instant>,
    crew: BTreeMap<String, Crew>,
    prompt_asks: usize,
    routine_asks: usize,
    walk: Slot,
    /// The earliest start of a walk that nobody asked for by hand.
    rested: Instant,
    /// The last walk, with the home as it was when that began.
    walked: Option<(Scan, Bearings)>,
    walk_failure: Option<Error>,
    audited: Option<Instant>,
    /// The last audit found a state that differs.
    doubted: bool,
    /// Why the narrow passes are not used.
    walks_only: Option<String>,
}

pub(super) async fn run(
    source: impl Source,
    timing: Timing,
    mirror_mates: bool,
    outbox: &Outbox,
    refresh: &Notify,
) {
    let source = Arc::new(source);
    let now = Instant::now();
    let mut home = Scheduler {
        source: source.clone(),
        timing,
        mirror_mates,
        jobs: JoinSet::new(),
        identity: Default::default(),
        scan: Scan::default(),
        missing: None,
        backlog: Slot {
            due: Some(now),
            running: false,
        },
        listed: None,
        backlog_failure: None,
        lagging: None,
        crew: BTreeMap::new(),
        prompt_asks: 0,
        routine_asks: 0,
        walk: Slot {
            due: Some(now),
            running: false,
        },
        rested: now,
        walked: None,
        walk_failure: None,
        audited: None,
        doubted: false,
        walks_only: None,
    };
    home.identify();
    home.rescan();
    let mut scanned = now;
    loop {
        let next_job = home.start_jobs();
        outbox.publish(home.report());
        let slow_check = scanned + timing.tick * if source.is_watched() { 5 } else { 1 };
        tokio::select! {
            () = source.changed() => sleep(SETTLE).await,
            () = sleep_until(slow_check) => {}
            () = refresh.notified() => home.refresh(),
            () = sleep_until(next_job.unwrap_or(slow_check)), if next_job.is_some() => continue,
            Some(Ok(done)) = home.jobs.join_next() => {
                home.finish(done);
                continue;
            }
        }
        home.rescan();
        scanned = Instant::now();
    }
}

impl<S: Source> Scheduler<S> {
    fn spawn<F: Future<Output = Done> + Send + 'static>(&mut self, job: impl FnOnce(Arc<S>) -> F) {
        self.jobs.spawn(job(self.source.clone()));
    }

    fn identify(&mut self) {
        self.spawn(|source| async move { Done::Identity(source.identity().await) });
    }

    fn rescan(&mut self) {
        let scan = match self.source.scan() {
            Ok(scan) => scan,
            Err(error) => return self.missing = Some(error),
        };
        let now = Instant::now();
        if self.missing.take().is_some() {
            self.refresh();
        }
        if scan.backlog != self.scan.backlog {
            self.backlog.want(now);
            self.lagging.get_or_insert(now);
        }
        self.crew.retain(|id, _| scan.tasks.contains_key(id));
        for (id, _) in scan
            .tasks
            .iter()
            .filter(|(id, stamp)| self.scan.tasks.get(*id) != Some(stamp))
        {
            let new = || Crew {
                facts: self.source.task(id),
                state: None,
                failure: None,
                ask: Slot::default(),
                changed: false,
            };
            let crew = self.crew.entry(id.clone()).or_insert_with(new);
            // Otherwise the facts come with the state, so that the card changes once.
            if self.walks_only.is_some() || crew.facts.kind == "secondmate" {
                crew.facts = self.source.task(id);
            }
            crew.changed = self.listed.is_some();
            crew.ask.want(now);
        }
        let changed = scan.backlog != self.scan.backlog || scan.tasks != self.scan.tasks;
        if (changed && self.walks_only.is_some()) || (self.scan.away && !scan.away) {
            self.walk.want(self.rested);
        }
        self.scan = scan;
    }

    fn refresh(&mut self) {
        let now = Instant::now();
        self.backlog.want(now);
        self.crew.values_mut().for_each(|crew| crew.ask.want(now));
        self.walk.want(now);
    }

    /// Starts what is due, and says when to look again if nothing ends first.
    fn start_jobs(&mut self) -> Option<Instant> {
        if self.missing.is_some() {
            return None;
        }
        let now = Instant::now();
        let mut later = vec![self.lagging.map(|since| since + LAG)];
        if self.walks_only.is_none() {
            if self.backlog.start_if_due(now) {
                let stamp = self.scan.backlog;
                self.spawn(
                    |source| async move { Done::Backlog(stamp, source.backlog_pass().await) },
                );
            }
            later.push(self.backlog.next());
            // On a cold start the calls come first.
            if self.listed.is_some() {
                self.start_asks(now);
                later.extend(self.crew.values().map(|crew| crew.ask.next()));
            }
        }
        if !self.scan.away && (!self.is_filling() || self.backlog_failure.is_some()) {
            if self.walk.start_if_due(now) {
                let scan = self.scan.clone();
                self.spawn(|source| async move {
                    let walked = source.walk().await;
                    Done::Walk(scan, now.elapsed(), walked)
                });
            }
            later.push(self.walk.next());
        }
        later.into_iter().flatten().filter(|at| *at > now).min()
    }

    fn start_asks(&mut self, now: Instant) {
        // A mate's state is no card of this home, and asking for it could mean SSH.
        let mut waiting: Vec<&mut Crew> = self
            .crew
            .values_mut()
            .filter(|crew| crew.facts.kind != "secondmate")
            .collect();
        waiting.sort_by_key(|crew| crew.ask.due);
        for crew in waiting {
            let (priority, running, most) = match crew.changed {
                true => (Priority::Prompt, &mut self.prompt_asks, PROMPT_ASKS),
                false => (Priority::Background, &mut self.routine_asks, ROUTINE_ASKS),
            };
            if *running < most && crew.ask.start_if_due(now) {
                *running += 1;
                crew.changed = false;
                let (source, id) = (self.source.clone(), crew.facts.id.clone());
                self.jobs.spawn(async move {
                    Done::Ask(
                        priority,
                        source.task(&id).into(),
                        source.ask(&id, priority).await,
                    )
                });
            }
        }
    }

    fn finish(&mut self, done: Done) {
        let now = Instant::now();
        match done {
            Done::Identity(identity) => self.identity = identity,
            Done::Backlog(stamp, result) => {
                self.backlog.running = false;
                self.rescan();
                let current = stamp == self.scan.backlog;
                match result {
                    // The backlog was read in the middle of being rewritten, or the home is going.
                    Ok((_, backlog))
                        if self.missing.is_some()
                            || (!current && backlog == Default::default()) => {}
                    Ok(rows) => {
                        (self.listed, self.backlog_failure) = (Some((stamp, rows)), None);
                        self.lagging = (!current).then_some(now);
                    }
                    Err(error) => {
                        self.backlog_failure = Some(error);
                        self.backlog.want(now + RETRY);
                        self.walk.want(self.rested);
                    }
                }
            }
            Done::Ask(priority, facts, result) => {
                *(if priority == Priority::Prompt {
                    &mut self.prompt_asks
                } else {
                    &mut self.routine_asks
                }) -= 1;
                let Some(crew) = self.crew.get_mut(&facts.id) else {
                    return;
                };
                (crew.facts, crew.ask.running, crew.failure) =
                    (*facts, false, result.clone().err());
                match result {
                    Ok(state) => {
                        if state.0 == "working" {
                            crew.ask.want(now + ASK_AGAIN);
                        }
                        crew.state = Some(state);
                    }
                    Err(_) => {
                        crew.ask.want(now + RETRY);
                        self.walk.want(self.rested);
                    }
                }
            }
            Done::Walk(scan, cost, result) => self.finish_walk(scan, cost, result),
            Done::Audit(finding) => self.finish_audit(finding),
        }
    }

    fn finish_walk(&mut self, scan: Scan, cost: Duration, result: Result<Rows, Error>) {
        let now = Instant::now();
        self.walk.running = false;
        self.rescan();
        self.identify();
        let sole_source = self.walks_only.is_some() || self.backlog_failure.is_some();
        self.rested = now + cost.max(Duration::from_secs(2));
        // A change during the walk asked for another at once. That too must wait out the rest.
        self.walk.due = self.walk.due.map(|_| self.rested);
        let mirrors = self.mirror_mates
            && result
                .as_ref()
                .is_ok_and(|(rows, _)| !rows.mates.is_empty());
        let rest = match &result {
            Err(_) if sole_source => RETRY.max(cost.min(self.timing.rest)),
            _ if sole_source || mirrors => 3 * cost,
            _ => (40 * cost).max(15 * self.timing.rest).min(LONGEST_REST),
        };
        self.walk.want(
            now + if result.is_ok() {
                rest.max(self.timing.rest)
            } else {
                rest
            },
        );
        self.walk_failure = result.as_ref().err().cloned();
        let (Ok((walked, _)), None) = (result, &self.missing) else {
            // Whatever broke the walk may have broken the narrow passes, which would then say so.
            return self.backlog.want(
                now + if self.backlog_failure.is_some() {
                    RETRY
                } else {
                    Duration::ZERO
                },
            );
        };
        for row in audit::own(&walked.in_flight) {
            let said = (row.state.clone(), row.detail.clone());
            if let Some(crew) = self
                .crew
                .get_mut(&row.id)
                .filter(|crew| crew.state.as_ref() != Some(&said))
            {
                crew.ask.want(now);
            }
        }
        if self.walks_only.is_some() {
            self.lagging = (scan.backlog != self.scan.backlog).then_some(now);
        }
        self.walked = Some((scan.clone(), walked.clone()));
        if self.walks_only.is_none() || self.audited.is_none_or(|at| now >= at + AUDIT_AGAIN) {
            let trusted = self
                .crew
                .iter()
                .filter(|(_, crew)| crew.failure.is_none() && self.walks_only.is_none());
            let believed = trusted
                .filter_map(|(id, crew)| Some((id.clone(), crew.state.clone()?.0)))
                .collect();
            self.walk.running = true;
            self.spawn(|source| async move {
                Done::Audit(audit::audit(&*source, &walked, &scan, &believed).await)
            });
        }
    }

    fn finish_audit(&mut self, finding: Finding) {
        let now = Instant::now();
        (self.walk.running, self.audited) = (false, Some(now));
        let doubted = std::mem::replace(
            &mut self.doubted,
            matches!(finding, Finding::StateDiffers(_)),
        );
        let walk_read = self.walked.as_ref().map(|(scan, _)| scan.backlog);
        let walk_is_older = self.listed.as_ref().is_some_and(|(stamp, _)| {
            ![Some(*stamp), Some(self.scan.backlog)].contains(&walk_read)
        });
        match finding {
            Finding::Agrees if self.walks_only.is_some() => {
                // The picture starts from the walk, so that no card jumps back.
                for row in self
                    .walked
                    .iter()
                    .flat_map(|(_, walked)| audit::own(&walked.in_flight))
                {
                    if let Some(crew) = self.crew.get_mut(&row.id) {
                        (crew.state, crew.failure) =
                            (Some((row.state.clone(), row.detail.clone())), None);
                        crew.ask.want(now);
                    }
                }
                (self.walks_only, self.listed, self.backlog_failure) = (None, None, None);
                self.backlog.want(now);
            }
            Finding::Agrees | Finding::Unsure => {}
            Finding::StateDiffers(_) if !doubted => self.walk.want(self.rested),
            Finding::StateDiffers(_) | Finding::Broken(_)
                if walk_is_older && self.walks_only.is_none() =>
            {
                self.walk.want(self.rested)
            }
            Finding::StateDiffers(why) | Finding::Broken(why) => {
                self.walks_only = Some(why);
                self.lagging = self
                    .lagging
                    .filter(|_| walk_read != Some(self.scan.backlog));
                let unchanged = self.walked.as_ref().is_some_and(|(scan, _)| {
                    (scan.backlog, &scan.tasks) == (self.scan.backlog, &self.scan.tasks)
                });
                self.walk.want(if unchanged {
                    self.rested + self.timing.rest
                } else {
                    self.rested
                });
            }
        }
    }
}
