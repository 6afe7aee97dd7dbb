//! The full walks: when the next is due, and what follows from each and from its audit.

use super::{Finished, RETRY, Scheduler, slot::Slot};
use crate::collector::{
    Timing,
    audit::{self, Finding, Walked},
    backlog::Reading,
    rows::{Listing, own},
    source::Source,
};
use firstmate::Error;
use fleet_proto::Task;
use std::{collections::BTreeMap, time::Duration};
use tokio::time::Instant;

const LEAST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_secs(3600);
const AUDIT_AGAIN: Duration = Duration::from_secs(300);
/// Where the board waits for the next walk, one counts as at most this long until two in a row
/// have been longer.
const LONGEST_BY_CHANCE: Duration = Duration::from_secs(10);

/// How far the narrow passes are believed.
#[derive(PartialEq)]
enum Trust {
    Whole,
    /// The last audit found a fault that may have been chance.
    Doubted,
    /// With the reason. The walks supply the rows.
    Lost(String),
}

pub(super) struct Walks {
    /// It is held through a walk's audit too.
    pub(super) slot: Slot,
    pub(super) last: Option<Walked>,
    pub(super) failure: Option<Error>,
    /// The earliest start of a walk that nobody asked for by hand.
    rested_at: Instant,
    /// Of the last walk that ran to its end.
    last_cost: Duration,
    audited_at: Option<Instant>,
    trust: Trust,
}

impl Walks {
    pub(super) fn new() -> Self {
        let mut walks = Self {
            slot: Slot::default(),
            last: None,
            failure: None,
            rested_at: Instant::now(),
            last_cost: Duration::ZERO,
            audited_at: None,
            trust: Trust::Whole,
        };
        walks.want_once_rested();
        walks
    }

    pub(super) fn want_once_rested(&mut self) {
        self.slot.want(self.rested_at);
    }

    /// Why the narrow passes are not used, if they are not.
    pub(super) fn why_only_walks(&self) -> Option<&str> {
        match &self.trust {
            Trust::Lost(why) => Some(why),
            Trust::Whole | Trust::Doubted => None,
        }
    }

    pub(super) fn supply_rows(&self) -> bool {
        self.why_only_walks().is_some()
    }

    fn usual_cost(&self, cost: Duration) -> Duration {
        cost.min(self.last_cost.max(LONGEST_BY_CHANCE))
    }

    pub(super) fn has_ended_one(&self) -> bool {
        self.last.is_some() || self.failure.is_some()
    }
}

impl<S: Source> Scheduler<S> {
    pub(super) fn start_walk_if_due(&mut self, now: Instant, reading: Reading) {
        if !self.walks.slot.start_if_due(now) {
            return;
        }
        let scan = self.scan.clone();
        self.spawn(|source| async move {
            let walked = source.walk().await.map(|rows| Walked {
                listing: Listing::new(rows, &reading),
                reading,
                scan,
            });
            Finished::Walk(now.elapsed(), walked)
        });
    }

    fn rest_after_walk(&self, cost: Duration, result: &Result<Walked, Error>) -> Duration {
        let unit = Timing::from(self.wanted.pace).rest;
        let is_needed = self.walks.supply_rows() || self.backlog.pass_failure.is_some();
        let has_mirrors =
            |walk: &Walked| self.wanted.mirror_mates && !walk.listing.rows.mates.is_empty();
        let has_pull = |task: &Task| task.pull.is_some();
        // Only a walk gives these.
        let is_missed = || {
            self.walks.last.as_ref().is_some_and(has_mirrors)
                || self.crew.facts().iter().any(has_pull)
        };
        let short_rest = unit.max(3 * self.walks.usual_cost(cost));
        match result {
            Err(Error::Away) => unit,
            Err(error) if is_needed && !error.is_too_large() => RETRY.max(cost.min(unit)),
            Err(error) if is_missed() && !error.is_too_large() => short_rest,
            Ok(walk) if is_needed || has_mirrors(walk) => short_rest,
            _ => {
                let units = if self.crew.has_workers() { 15 } else { 180 };
                (100 * cost).max(units * unit).min(LONGEST_REST).max(unit)
            }
        }
    }

    pub(super) fn finish_walk(&mut self, cost: Duration, result: Result<Walked, Error>) {
        self.rescan();
        self.identify();
        let (now, rest) = (Instant::now(), self.rest_after_walk(cost, &result));
        self.walks.rested_at = now + self.walks.usual_cost(cost).max(LEAST_REST);
        if !result.as_ref().is_err_and(Error::is_timeout) {
            self.walks.last_cost = cost;
        }
        // A change during the walk asked for another at once. That too must wait out the rest.
        self.walks.slot.put_off(self.walks.rested_at);
        self.walks.slot.want(now + rest);
        self.walks.failure = result.as_ref().err().cloned();
        match result {
            Ok(walk) if self.missing.is_none() => self.take_walk(walk, now),
            _ => {
                self.walks.slot.finish();
                // Whatever broke the walk may have broken the backlog pass, which would then say
                // so.
                if self.backlog.pass_failure.is_none() && self.walks.failure != Some(Error::Away) {
                    self.backlog.pass.want(now);
                }
            }
        }
    }

    fn take_walk(&mut self, mut walk: Walked, now: Instant) {
        walk.listing.is_of_that_backlog =
            walk.scan.backlog == self.scan.backlog && self.backlog.is_listed_by(&walk.listing);
        own(&walk.listing.rows.in_flight).for_each(|row| self.crew.compare_with(row, now));
        self.walks.last = Some(walk.clone());
        let mut believed = BTreeMap::new();
        if self.walks.supply_rows() {
            self.backlog.lagging_since = (!walk.listing.is_of_that_backlog).then_some(now);
            if self
                .walks
                .audited_at
                .is_some_and(|at| now < at + AUDIT_AGAIN)
            {
                return self.walks.slot.finish();
            }
        } else {
            believed = self.crew.believed();
        }
        if !walk.listing.is_of_that_backlog && self.backlog.pass_failure.is_none() {
            return self.walks.slot.finish();
        }
        self.spawn(|source| async move {
            Finished::Audit(audit::audit(&*source, &walk, &believed).await)
        });
    }

    pub(super) fn finish_audit(&mut self, finding: Finding) {
        let now = Instant::now();
        self.walks.slot.finish();
        self.walks.audited_at = Some(now);
        match finding {
            Finding::Unsure => {}
            Finding::Agrees(listing) => self.trust_narrow_passes(*listing, now),
            Finding::Suspect(_) if self.walks.trust == Trust::Whole => {
                self.walks.trust = Trust::Doubted;
                self.walks.want_once_rested();
            }
            Finding::Suspect(why) | Finding::Broken(why) => self.fall_back_on_walks(why),
        }
    }

    fn trust_narrow_passes(&mut self, audited: Listing, now: Instant) {
        let resumes = self.walks.supply_rows();
        self.walks.trust = Trust::Whole;
        if resumes {
            let walked = self
                .walks
                .last
                .iter()
                .flat_map(|it| own(&it.listing.rows.in_flight));
            walked.for_each(|row| self.crew.resume_from(row, now));
        }
        if resumes || self.backlog.is_listed_by(&audited) {
            (self.backlog.listing, self.backlog.pass_failure) = (Some(audited), None);
        }
    }

    fn fall_back_on_walks(&mut self, why: String) {
        let Some(walk) = &self.walks.last else { return };
        let walk_is_current = self.backlog.is_listed_by(&walk.listing);
        let pass_is_current = self
            .backlog
            .listing
            .as_ref()
            .is_some_and(|it| self.backlog.is_listed_by(it));
        // Changing over now would put older rows in the place of newer ones.
        if !walk_is_current && pass_is_current && !self.walks.supply_rows() {
            return self.walks.want_once_rested();
        }
        let rest = if walk_is_current && walk.scan.tasks == self.scan.tasks {
            Timing::from(self.wanted.pace).rest
        } else {
            Duration::ZERO
        };
        self.backlog.lagging_since.take_if(|_| walk_is_current);
        self.walks.trust = Trust::Lost(why);
        self.walks.slot.want(self.walks.rested_at + rest);
    }
}
