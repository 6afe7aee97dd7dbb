//! What is said of a home's health.

use super::{count, join, since};
use crate::board::{Board, Data, HomeView};
use fleet_proto::{HomeState, Link, Mismatch};

impl Board {
    /// The machine that a home is on.
    pub fn host_of<'a>(&self, home: &'a HomeState) -> &'a str {
        match home.host.as_str() {
            "" if self.server.is_some() => "the team server",
            "" => "this machine",
            host => host,
        }
    }
}

/// A word for what is amiss with a home, if anything is.
pub fn trouble(home: &HomeView) -> Option<&'static str> {
    Some(match (home.state.link(), home.data()) {
        _ if is_loading(home) => "loading",
        (Link::Online, Data::Fresh) if home.report().lapsed => "unsupervised",
        (Link::Online, Data::Fresh) => return None,
        (Link::Online, Data::None) => "no data",
        (Link::Online, data) => data.word(),
        (link, _) => link.word(),
    })
}

fn is_loading(home: &HomeView) -> bool {
    !home.is_settled() && (home.state.link() == Link::Online || home.state.host.is_empty())
}

/// Such as `offline, last seen 3m ago`.
pub fn health(home: &HomeView, now: i64) -> String {
    let (word, state) = (trouble(home).unwrap_or("fresh"), &home.state);
    match state.last_seen {
        _ if state.live && home.is_outdated() && state.current_at > 0 => {
            format!("{word}, cards from {} ago", since(state.current_at, now))
        }
        _ if state.live => word.into(),
        0 if !home.is_settled() => word.into(),
        0 => format!("{word}, never seen"),
        time => format!("{word}, last seen {} ago", since(time, now)),
    }
}

/// Such as `reef is offline, last seen 3m ago`.
pub fn sentence(home: &HomeView, now: i64) -> String {
    let verb = match (home.state.link(), home.data()) {
        (Link::NeedsLogin, _) => ":",
        (Link::Online, Data::None) if !is_loading(home) => " has",
        _ => " is",
    };
    format!("{}{verb} {}", home.state.label, health(home, now))
}

/// What is amiss with these homes, in one line.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Loading(String),
    Trouble(String),
}

pub fn condition(board: &Board, homes: &[std::sync::Arc<HomeView>], now: i64) -> Option<Condition> {
    if let Some(server) = board.server.as_ref().filter(|it| it.link != Link::Online) {
        let seen = match server.last_seen {
            0 => "never seen".into(),
            time => format!("last seen {} ago", since(time, now)),
        };
        let named = format!("the team server {}: ", server.address);
        let cause = server.problem.trim_start_matches(&named);
        return Some(match server.link {
            Link::Connecting => Condition::Loading(format!("team server connecting, {seen}")),
            Link::Offline => {
                Condition::Trouble(format!("team server unreachable, {seen}: {cause}"))
            }
            _ => Condition::Trouble(format!("team server: {cause}")),
        });
    }
    let is_troubled = |home: &HomeView| trouble(home).is_some() || !home.problems().is_empty();
    let mut troubled = homes
        .iter()
        .filter(|home| home.is_settled() && is_troubled(home));
    let Some(home) = troubled.next() else {
        return match homes
            .iter()
            .filter(|home| !home.has_listed_its_needs())
            .count()
        {
            0 => board.notices.first().cloned().map(Condition::Trouble),
            loading => Some(Condition::Loading(format!(
                "loading {}",
                count(loading, "home")
            ))),
        };
    };
    let health = trouble(home).map(|_| health(home, now));
    let parts = [home.state.label.clone()].into_iter().chain(health);
    let first = join(parts.chain(home.problems().into_iter().take(1)), ": ");
    Some(Condition::Trouble(match troubled.count() {
        0 => first,
        more => format!("{} homes need a look · {first}", more + 1),
    }))
}

/// A version that is not known is not older.
pub fn is_older(version: &str, than: &str) -> bool {
    if version == than {
        return false;
    }
    let [version, than] = [version, than].map(semver::Version::parse);
    matches!((version, than), (Ok(version), Ok(than)) if version < than)
}

pub fn other_agent_version(agent: &str, deck: &str) -> String {
    let how = if is_older(agent, deck) {
        "older"
    } else {
        "newer"
    };
    format!("{agent}, which is {how} than this deck's {deck}")
}

/// Such as `an older`, to go before `protocol`.
pub fn other_protocol(mismatch: Mismatch) -> &'static str {
    match mismatch {
        Mismatch::None => "the same",
        Mismatch::Older => "an older",
        Mismatch::Newer => "a newer",
    }
}

/// The next step for a home whose host has no agent that this deck can use.
pub fn how_to_get_an_agent(mismatch: Mismatch, label: &str) -> String {
    match mismatch {
        Mismatch::None | Mismatch::Older => format!("run `deck agent install {label}`"),
        Mismatch::Newer => "upgrade this deck".into(),
    }
}
