//! Says what the scheduler knows of its home, and how far that can be trusted.

use super::{Crew, LAG, Scheduler};
use crate::collector::{audit, picture, source::Source};
use firstmate::Error;
use fleet_proto::{Bearings, Report};

impl<S: Source> Scheduler<S> {
    pub(super) fn is_filling(&self) -> bool {
        let unasked = |crew: &Crew| {
            crew.state.is_none() && crew.failure.is_none() && crew.facts.kind != "secondmate"
        };
        self.walked.is_none()
            && self.walk_failure.is_none()
            && (self.listed.is_none() || self.crew.values().any(unasked))
    }

    fn rows(&self) -> Option<Bearings> {
        let walked = self.walked.as_ref();
        let Some((_, listed)) = self.listed.as_ref().filter(|_| self.walks_only.is_none()) else {
            return walked.map(|(_, walked)| walked.clone());
        };
        let mut rows = picture::compose(
            listed,
            self.crew
                .values()
                .map(|crew| (&crew.facts, crew.state.as_ref())),
        );
        if let Some((scan, walked)) = walked {
            picture::add_mirrors(&mut rows, walked);
            if audit::same_rows(scan, &self.scan) {
                rows.warnings.clone_from(&walked.warnings);
            }
        }
        Some(rows)
    }

    pub(super) fn report(&self) -> Report {
        let bearings = self.rows();
        let narrow = self.walks_only.is_none();
        let walk_failure = self
            .walk_failure
            .as_ref()
            .filter(|error| **error != Error::Away);
        let away = self.scan.away || (!narrow && self.walk_failure == Some(Error::Away));
        // A narrow pass that fails is the home's failure once the walk cannot stand in for it.
        let pass_failure = self.backlog_failure.as_ref().filter(|_| narrow);
        let walk_stands_in =
            self.listed.is_none() && self.walk_failure.is_none() && !self.scan.away;
        let failure = self.missing.as_ref().or(match narrow {
            true => pass_failure
                .filter(|_| !walk_stands_in)
                .map(|own| self.walk_failure.as_ref().unwrap_or(own)),
            false => walk_failure,
        });
        let ask_failure = self
            .crew
            .values()
            .find_map(|crew| crew.failure.as_ref())
            .filter(|_| narrow);
        let lagging =
            self.lagging.is_some_and(|since| since.elapsed() >= LAG) && bearings.is_some();
        let mut warnings: Vec<String> = self
            .walks_only
            .iter()
            .map(|why| format!("full walks only, so changes show late: {why}"))
            .collect();
        warnings.extend(walk_failure.filter(|_| failure.is_none()).map(|error| {
            format!("the full walk fails, so the narrow passes go unchecked: {error}")
        }));
        Report {
            tasks: self.crew.values().map(|crew| crew.facts.clone()).collect(),
            failure: failure
                .filter(|error| **error != Error::Away)
                .map(Error::to_string)
                .unwrap_or_default(),
            away: away || failure == Some(&Error::Away),
            filling: self.is_filling(),
            behind: match ask_failure
                .filter(|_| self.walked.is_some() || self.walk_failure.is_some() || self.scan.away)
            {
                Some(error) => error.to_string(),
                None if away && !narrow => {
                    "only a full walk works here, and away mode refuses it".into()
                }
                None if lagging => {
                    "the backlog has changed, and Firstmate has not listed it yet".into()
                }
                None => String::new(),
            },
            lapsed: !self.scan.supervised
                && bearings
                    .as_ref()
                    .is_some_and(|rows| audit::own(&rows.in_flight).next().is_some()),
            warnings,
            real_path: self.identity.0.clone(),
            revision: self.identity.1.clone(),
            backlog_at: self.scan.backlog_at,
            bearings,
            ..Report::default()
        }
    }
}
