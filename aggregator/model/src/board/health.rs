//! How far a home's cards can be trusted. Its link and its supervisor are separate facts.

use super::HomeView;
use crate::words;
use fleet_proto::{Cut, HomeState, Link, Mismatch, Report, Via};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Fresh,
    Stale,
    Partial,
    Failing,
    Away,
    None,
}

impl Data {
    pub fn word(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Stale => "stale",
            Self::Partial => "partial",
            Self::Failing => "failing",
            Self::Away => "away",
            Self::None => "none",
        }
    }
}

pub(crate) fn report(state: &HomeState) -> &Report {
    static NONE: LazyLock<Report> = LazyLock::new(Report::default);
    state.report.as_ref().unwrap_or(&NONE)
}

/// The bound on landed rows is wanted, so it does not count.
fn cuts(report: &Report) -> impl Iterator<Item = &Cut> {
    report
        .bearings
        .iter()
        .flat_map(|rows| &rows.cuts)
        .filter(|cut| cut.section != "landed")
}

/// What the rows are worth, whether or not the home is away.
fn rows(state: &HomeState) -> Data {
    let report = report(state);
    if state.live && !report.failure.is_empty() {
        Data::Failing
    } else if report.bearings.is_none() {
        Data::None
    } else if !state.live || !report.behind.is_empty() {
        Data::Stale
    } else if report.filling || cuts(report).next().is_some() || !state.unread_mates.is_empty() {
        Data::Partial
    } else {
        Data::Fresh
    }
}

pub fn is_current(state: &HomeState) -> bool {
    rows(state) == Data::Fresh
}

/// Whether a new need of the home would show. That goes on while only its snapshot fails, and
/// while only its gates are cut.
pub fn is_in_sight(state: &HomeState) -> bool {
    let report = report(state);
    state.live
        && report.bearings.is_some()
        && (report.failure.is_empty() || report.from_backlog)
        && report.behind.is_empty()
        && !report.filling
        && cuts(report).all(|cut| cut.section == "gates")
        && state.unread_mates.is_empty()
}

impl HomeView {
    pub fn report(&self) -> &Report {
        report(&self.state)
    }

    pub fn data(&self) -> Data {
        match rows(&self.state) {
            rows if rows != Data::Failing && self.state.live && self.report().away => Data::Away,
            rows => rows,
        }
    }

    /// Its cards are whole and up to date. An away home's are, while the narrow passes work.
    pub fn is_current(&self) -> bool {
        is_current(&self.state)
    }

    /// Its cards are the last good ones, and may have changed since.
    pub fn is_outdated(&self) -> bool {
        matches!(rows(&self.state), Data::Stale | Data::Failing) && !self.follows_backlog()
    }

    /// Its snapshot fails, and its cards are kept up to date without it.
    fn follows_backlog(&self) -> bool {
        self.state.live && self.report().from_backlog
    }

    /// Its backlog can be read now, so an answer would be judged against the call as it stands.
    pub fn takes_answers(&self) -> bool {
        self.state.live && (self.report().failure.is_empty() || self.follows_backlog())
    }

    /// Whether what is missing from this section of its rows is surely gone.
    pub(crate) fn lists_all_of(&self, section: &str) -> bool {
        let is_cut = cuts(self.report()).any(|cut| cut.section == section);
        // The calls are read first, and do not wait for a script.
        let is_read = section == "decisions_open"
            || !(self.report().filling
                || self.is_outdated()
                || (section == "in_flight" && self.report().has_unread_logs));
        self.takes_answers() && self.report().bearings.is_some() && is_read && !is_cut
    }

    /// Its link has failed. Until then it takes orders, also while it is still connecting.
    pub fn is_down(&self) -> bool {
        self.state.link().is_down()
    }

    /// Its first result or its first failure has come.
    pub fn is_settled(&self) -> bool {
        match self.state.link() {
            Link::Connecting => false,
            Link::Online => {
                let has_given_up = rows(&self.state) == Data::Failing && !self.follows_backlog();
                self.state.live && (has_given_up || !self.report().filling)
            }
            _ => true,
        }
    }

    /// It has settled, and what it shows of its agents is no longer carried over from before.
    pub fn has_seen_its_agents(&self) -> bool {
        let is_unseen = self.report().has_unseen_agents || self.report().has_unlisted_panes;
        self.is_settled() && !(self.takes_answers() && is_unseen)
    }

    pub fn knows_every_card(&self) -> bool {
        self.is_current() && self.has_seen_its_agents()
    }

    /// It has settled, and no question or blocker is still to be found.
    pub fn has_listed_its_needs(&self) -> bool {
        self.is_settled() && !(self.takes_answers() && self.report().has_unread_logs)
    }

    /// Whether every row, mate and status line of it has been read.
    pub fn knows_every_need(&self) -> bool {
        self.knows_every_call() && self.has_listed_its_needs()
    }

    pub fn knows_every_call(&self) -> bool {
        self.is_current() && self.stray_mates().next().is_none()
    }

    /// Its mates that are known only by its own late copy. Those of a home on this machine are left
    /// out only on purpose.
    fn stray_mates(&self) -> impl Iterator<Item = &str> {
        let strays = self
            .mirrors
            .iter()
            .filter(|it| !it.on_board && !self.state.host.is_empty());
        strays.map(|it| &*it.mate)
    }

    /// `None` for never.
    pub fn last_seen_by(&self, now: i64) -> Option<i64> {
        let time = if self.state.live {
            now
        } else {
            self.state.last_seen
        };
        (time > 0).then_some(time)
    }

    /// What is missing from the mirrors that are on show.
    fn gaps_in_mirrors(&self) -> impl Iterator<Item = String> {
        let is_on_show = |mate: &str| {
            let place = self
                .mirrors
                .binary_search_by(|it| it.mate.as_str().cmp(mate));
            place.is_ok_and(|place| !self.mirrors[place].reported)
        };
        let mirrors = self.report().bearings.iter().flat_map(|it| &it.mirrored);
        let cut = mirrors.filter(move |it| it.tasks_left_out > 0 && is_on_show(&it.mate));
        cut.map(|it| {
            format!(
                "its copy of {} leaves out {} tasks",
                it.mate, it.tasks_left_out
            )
        })
    }

    /// Everything that is wrong, the gravest first.
    pub fn problems(&self) -> Vec<String> {
        let (report, live) = (self.report(), self.state.live);
        let mut problems = vec![self.state.problem.clone()];
        if live {
            let failure = match report.from_backlog {
                true => format!(
                    "its cards come from the backlog alone, as {}",
                    report.failure
                ),
                false => report.failure.clone(),
            };
            problems.extend([failure, report.behind.clone()]);
        }
        problems.extend(
            report
                .bearings
                .iter()
                .flat_map(|rows| &rows.warnings)
                .cloned(),
        );
        problems.extend(cuts(report).map(|cut| match cut.total {
            0 if cut.section == "decisions_open" => "some calls may not be shown".into(),
            0 => format!("only some rows of {} are shown", cut.section),
            total => format!(
                "only {} of {total} rows of {} are shown",
                cut.shown, cut.section
            ),
        }));
        problems.extend(report.warnings.iter().cloned());
        problems.extend(self.gaps_in_mirrors());
        problems.extend(self.state.unread_mates.iter().cloned());
        problems.extend(self.stray_mates().take(5).map(|mate| {
            format!("the calls of its mate {mate} may be late or missing; put that home on the board too")
        }));
        if self.state.via() == Via::FmOn && self.state.agent_mismatch() != Mismatch::None {
            let mismatch = self.state.agent_mismatch();
            problems.push(format!(
                "it is read through fm-on.sh, as its edge-agent is of {} protocol; {}",
                words::other_protocol(mismatch),
                words::how_to_get_an_agent(mismatch, &self.state.label)
            ));
        }
        if live && report.lapsed {
            problems.push("its first mate has stopped checking on the crew; look in on it".into());
        }
        problems.retain(|problem| !problem.is_empty());
        problems
    }
}
