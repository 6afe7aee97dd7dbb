//! Agents that have stopped. One cause is one need, however many it holds and wherever they are.

use super::{Kind, Need, Subject};
use crate::{
    board::{Badge, Board, Card, Column, HomeView, report},
    words,
};
use fleet_proto::{Activity, Cause, FIRST_MATE, Halt, HomeState, short_hash};
use std::{collections::BTreeMap, sync::Arc};

/// An agent that said that it would go on has this long after the reset to do so.
const GRACE_SECS: i64 = 120;
const NAMED: usize = 12;

pub struct Stoppage {
    pub halt: Halt,
    /// Never empty. The first to stop comes first.
    pub agents: Vec<Stopped>,
    /// Tells it from any other.
    pub(super) mark: String,
    pub(super) title: String,
    pub(super) detail: String,
    /// They will all go on by themselves.
    pub(super) is_passing: bool,
}

pub struct Stopped {
    pub home: Arc<HomeState>,
    /// `None` for a first mate.
    pub card: Option<Arc<Card>>,
    activity: Activity,
}

impl Stopped {
    /// A task's id, or `first-mate`.
    pub fn id(&self) -> &str {
        &self.activity.task
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.home.label, self.id())
    }
}

impl Stoppage {
    /// Whether it is the account's or the service's, and no one agent's.
    pub fn is_shared(&self) -> bool {
        is_shared(self.halt.cause())
    }
}

fn is_shared(cause: Cause) -> bool {
    matches!(cause, Cause::Limit | Cause::Login | Cause::Overloaded)
}

/// A task that has ended or is paused needs no agent, and nor does a home with no work.
fn stopped_in(home: &HomeView) -> impl Iterator<Item = (&Halt, Stopped)> {
    home.report().agents.iter().filter_map(|activity| {
        let halt = activity.halt.as_deref()?;
        let mut cards = home.cards.iter().filter(|card| !card.is_mirror());
        let card = match (activity.task.as_str(), halt.cause()) {
            (FIRST_MATE, Cause::Exited | Cause::Gone) => {
                cards
                    .find(|card| card.column == Column::Underway)
                    .filter(|_| !home.report().lapsed)?;
                None
            }
            (FIRST_MATE, _) => None,
            (task, _) => Some(
                cards
                    .find(|card| card.id() == task && card.badge == Badge::Stopped)?
                    .clone(),
            ),
        };
        Some((
            halt,
            Stopped {
                home: home.state.clone(),
                card,
                activity: activity.clone(),
            },
        ))
    })
}

/// Logins are never read. But limits that reset in the same second are surely one account's.
fn mark(halt: &Halt, agent: &Stopped) -> String {
    let place = match halt.cause() {
        Cause::Limit if halt.until > 0 => [&halt.until.to_string(), ""].join(" "),
        cause if is_shared(cause) => [&*agent.home.host, &halt.account].join(" "),
        _ => [&agent.home.id, agent.id()].join(" "),
    };
    let harness = if is_shared(halt.cause()) {
        &*agent.activity.harness
    } else {
        ""
    };
    short_hash(&[halt.cause().word(), harness, &place])
}

fn need(mark: String, mut halts: Vec<(&Halt, Stopped)>, now: i64) -> Need {
    // The need is filed under its first agent's home, and is news only if that has been seen.
    let is_unseen = |home: &HomeState| !home.live || report(home).has_unseen_agents;
    halts.sort_by_key(|(_, agent)| (is_unseen(&agent.home), agent.activity.since));
    let halt = Halt {
        goes_on: halts.iter().all(|(it, _)| it.goes_on),
        ..halts[0].0.clone()
    };
    let agents: Vec<Stopped> = halts.into_iter().map(|(_, agent)| agent).collect();
    let (first, why) = (&agents[0], words::halt(halt.cause()));
    let (title, names) = match (&first.card, agents.len()) {
        (Some(card), 1) => (card.title().into(), String::new()),
        (None, 1) => ("The first mate has stopped".into(), String::new()),
        (_, count) => {
            let more = (count > NAMED).then(|| format!("and {} more", count - NAMED));
            let names = words::join(
                agents.iter().take(NAMED).map(Stopped::name).chain(more),
                ", ",
            );
            (
                format!("{count} agents of {} have stopped", first.activity.harness),
                names,
            )
        }
    };
    let (home, since, is_exact) = (
        first.home.clone(),
        first.activity.since,
        first.activity.since_exact,
    );
    let stoppage = Stoppage {
        is_passing: halt.goes_on && now < halt.until + GRACE_SECS,
        detail: words::join(
            [
                format!(
                    "{}. {}",
                    words::sentence_case(why),
                    words::way_on(&halt, now)
                ),
                names,
            ],
            "\n",
        ),
        halt,
        agents,
        mark,
        title,
    };
    Need::new(
        Kind::Stopped,
        &home,
        Subject::Stopped(stoppage.into()),
        since,
        is_exact,
    )
}

impl Board {
    pub(crate) fn stopped_needs(&self, now: i64) -> Vec<Need> {
        let mut by_cause = BTreeMap::<String, Vec<_>>::new();
        for (halt, agent) in self.homes.iter().flat_map(|home| stopped_in(home)) {
            by_cause
                .entry(mark(halt, &agent))
                .or_default()
                .push((halt, agent));
        }
        by_cause
            .into_iter()
            .map(|(mark, halts)| need(mark, halts, now))
            .collect()
    }
}
