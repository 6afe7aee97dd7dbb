//! A home that cannot be seen may need anything, so that is a need itself.

use super::{Kind, Need, Subject};
use crate::{
    board::{Board, HomeView, is_in_sight},
    words,
};
use fleet_proto::{Link, Via};
use std::collections::HashSet;

pub(crate) const BLIND_SECS: i64 = 60;
/// While a home's calls come in and only its tasks are awaited, it is slow and not yet blind.
const SLOW_SECS: i64 = 300;

impl Need {
    /// It stands for every home on its host.
    pub fn is_a_lost_host(&self) -> bool {
        self.kind == Kind::Blind && self.home.link().is_down()
    }
}

/// Since when the home has been blind, if that is long enough.
fn blind_since(home: &HomeView, now: i64) -> Option<i64> {
    let (state, report) = (&home.state, home.report());
    if is_in_sight(state) {
        return None;
    }
    // Until it has answered or failed, nothing is known of the time before we asked.
    let since = match state.sighted_at {
        time @ 1.. if home.is_settled() => time,
        time => time.max(state.asked_since),
    };
    let awaits_a_walk = state.via() == Via::FmOn && !report.behind.is_empty();
    let is_slow = home.takes_answers() && (report.filling || awaits_a_walk);
    let patience = if is_slow { SLOW_SECS } else { BLIND_SECS };
    (since > 0 && now - since >= patience).then_some(since)
}

impl Board {
    /// One for each home, but only one for all that share a lost host or a lost team server.
    pub(super) fn blind_needs(&self, now: i64) -> Vec<Need> {
        let (mut needs, mut lost_hosts) = (Vec::new(), HashSet::new());
        for home in &self.homes {
            let Some(since) = blind_since(home, now) else {
                continue;
            };
            let lost = match home.state.link() {
                _ if self.has_lost_server() => Some("the team server"),
                Link::Online => None,
                _ => Some(self.host_of(&home.state)),
            };
            if lost.is_some_and(|host| !lost_hosts.insert(host)) {
                continue;
            }
            let title = match lost {
                Some(host) => format!("Nothing is heard from {host}"),
                None => format!("Something may wait unseen in {}", home.state.label),
            };
            let gravest = home.problems().into_iter().next();
            let why = gravest.unwrap_or_else(|| words::sentence(home, now));
            let subject = Subject::Home { title, why };
            needs.push(Need::new(Kind::Blind, &home.state, subject, since, true));
        }
        needs
    }
}
