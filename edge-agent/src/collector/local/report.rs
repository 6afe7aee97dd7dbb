//! Says what the scheduler knows of its home, and how far that can be trusted.

use super::{LAG, Scheduler};
use crate::collector::{audit, backlog::Reading, rows, source::Source, wants_all_rows};
use firstmate::Error;
use firstmate::backlog::Section;
use fleet_proto::{Bearings, Report};

impl<S: Source> Scheduler<S> {
    pub(super) fn is_filling(&self) -> bool {
        if self.walks.supply_rows() {
            return false;
        }
        let is_listed = self.backlog.listing.is_some()
            || self.snapshot_failure().is_some()
            || self
                .backlog
                .follower
                .reading()
                .is_some_and(Reading::is_long);
        let is_start = self.walks.last.is_none();
        self.crew.is_filling() || (is_start && (!is_listed || self.supervisor.is_in_doubt()))
    }

    /// A walk that is refused in away mode has not failed.
    fn walk_failure(&self) -> Option<&Error> {
        let failure = self.walks.failure.as_ref();
        failure.filter(|error| **error != Error::Away)
    }

    /// Why Firstmate's snapshot lists nothing. A failed backlog pass counts once no walk can stand
    /// in.
    fn snapshot_failure(&self) -> Option<&Error> {
        if self.walks.supply_rows() {
            return self.walk_failure();
        }
        let pass_failure = self.backlog.pass_failure.as_ref()?;
        let walk_may_stand_in =
            self.backlog.listing.is_none() && self.walks.failure.is_none() && !self.scan.away;
        (!walk_may_stand_in).then(|| self.walk_failure().unwrap_or(pass_failure))
    }

    fn rows(&self, reading: &Reading) -> Bearings {
        let last_walk = self.walks.last.as_ref();
        if self.walks.supply_rows()
            && let Some(walk) = last_walk
        {
            return rows::from_listing(&walk.listing, reading);
        }
        let is_usable = |listing: &&_| {
            self.backlog.pass_failure.is_none() || self.backlog.is_listed_by(listing)
        };
        let mut rows = match self.backlog.listing.as_ref().filter(is_usable) {
            Some(listing) => rows::from_listing(listing, reading),
            None => rows::from_backlog(reading, wants_all_rows(&self.wanted)),
        };
        rows::add_tasks(&mut rows, &reading.backlog, self.crew.states());
        if let Some(walk) = last_walk {
            let walked = &walk.listing.rows;
            rows::add_walked(&mut rows, walked);
            let has_landed = |id: &str| {
                reading
                    .backlog
                    .get(id)
                    .is_some_and(|it| it.section == Section::Done)
            };
            rows.pulls.retain(|pull| !has_landed(&pull.id));
            if audit::same_rows(&walk.scan, &self.scan) {
                rows.warnings
                    .retain(|known| !walked.warnings.contains(known));
                rows.warnings.extend_from_slice(&walked.warnings);
            }
        }
        rows
    }

    /// Why the rows may lag behind the home's files.
    fn behind(&self, is_away: bool) -> String {
        let walk_has_had_its_turn = self.walks.has_ended_one() || self.scan.away;
        let is_lagging = self
            .backlog
            .lagging_since
            .is_some_and(|since| since.elapsed() >= LAG);
        if self.walks.supply_rows() && is_away {
            "only a full walk works here, and away mode refuses it".into()
        } else if let Some((since, task)) = self.crew.oldest_ask()
            && since.elapsed() >= LAG
        {
            format!("fm-crew-state.sh has not answered for {task}; run it there to see why")
        } else if let Some(error) = self.crew.failure()
            && (walk_has_had_its_turn || error.is_timeout())
            && !self.walks.supply_rows()
        {
            error.to_string()
        } else if is_lagging && self.snapshot_failure().is_none() {
            "the backlog has changed, and Firstmate has not listed it yet".into()
        } else {
            String::new()
        }
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(why) = self.walks.why_only_walks() {
            warnings.push(format!("full walks only, so changes show late: {why}"));
        }
        if let (Some(error), None) = (self.walk_failure(), self.snapshot_failure()) {
            warnings.push(format!(
                "the full walk fails, so the narrow passes go unchecked: {error}"
            ));
        }
        warnings
    }

    pub(super) fn report(&self) -> Report {
        let mut bearings = self.backlog.follower.reading().map(|it| self.rows(it));
        if let Some(rows) = &mut bearings {
            if let Some(warning) = &self.identity.backlog_elsewhere {
                rows.warnings.push(warning.clone());
                rows::doubt_calls(rows);
            }
            if self.crew.warnings().next().is_some() {
                rows.warnings.extend(self.crew.warnings().take(10).cloned());
                rows::doubt_tasks(rows);
            }
        }
        let unreadable = self.missing.as_ref().or(self.backlog.read_failure.as_ref());
        let failure = unreadable.or(self.snapshot_failure());
        let away = self.scan.away
            || self.walks.failure == Some(Error::Away)
            || failure == Some(&Error::Away);
        let has_work = |rows: &Bearings| rows::own(&rows.in_flight).next().is_some();
        Report {
            tasks: self.crew.facts(),
            failure: failure.map(Error::to_string).unwrap_or_default(),
            from_backlog: failure.is_some() && unreadable.is_none() && !self.walks.supply_rows(),
            away,
            filling: self.is_filling(),
            has_unread_logs: !self.walks.supply_rows() && self.crew.has_unasked(),
            behind: self.behind(away),
            lapsed: self.supervisor.has_lapsed() && bearings.as_ref().is_some_and(has_work),
            warnings: self.warnings(),
            real_path: self.real_path.clone(),
            inbox_stamp: self.inbox_stamp,
            revision: self.identity.revision.clone(),
            backlog_at: self.scan.backlog_at,
            bearings,
            ..Report::default()
        }
    }
}
