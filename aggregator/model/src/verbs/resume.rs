//! Tells the agents that one error has stopped to go on, once a limit has reset.

use super::*;
use crate::{
    Refusal,
    board::Board,
    needs::{Stoppage, Stopped},
    receipts::{LAPSE_SECS, Order},
    words,
};
use fleet_proto::{Cause, is_safe_id, short_hash};

/// The two clocks need not agree.
const AFTER_RESET_SECS: i64 = 30;

pub(super) static SPEC: Spec = Spec {
    word: "resume",
    past: "told to go on",
    title: |_| "Tell to go on",
    effect: |about, _| {
        let count = stoppage(about).map_or(0, |it| it.agents.len());
        let waits = stoppage(about).is_some_and(|it| it.halt.until > 0);
        let when = if waits {
            ", once the limit has reset"
        } else {
            ""
        };
        format!(
            "Tell {} to go on{when}? One that has gone on by then is left alone.",
            words::count(count, "agent")
        )
    },
    result: |_| String::new(),
    applies: |about| stoppage(about).is_some_and(Stoppage::is_shared),
    permission: Permission::Controls,
    binding: Binding::Nothing,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 10,
    inputs: &[],
    build: |about, _, now| {
        let stoppage = stoppage(about).ok_or(Refusal::Over)?;
        match stoppage.halt.until - now + AFTER_RESET_SECS >= LAPSE_SECS {
            true => Err(Refusal::ResetIsFar),
            false => Ok(in_home(stoppage, &about.home().id)),
        }
    },
    check: |action| match action.tasks().find(|task| !is_safe_id(task)) {
        Some(task) => Err(Refusal::BadId(task.into())),
        None => Ok(()),
    },
};

fn stoppage(about: &About) -> Option<&Stoppage> {
    about.need()?.stoppage()
}

fn in_home(stoppage: &Stoppage, home: &str) -> Action {
    let agents = stoppage.agents.iter().filter(|it| it.home.id == home);
    let tasks: Vec<&str> = agents.map(|it| it.id()).collect();
    let halt = &stoppage.halt;
    let reset = (halt.cause() == Cause::Limit && halt.until > 0)
        .then(|| (halt.until + AFTER_RESET_SECS).to_string());
    Action::new(Verb::Resume, tasks.first().unwrap_or(&""))
        .with("tasks", tasks.join(" "))
        .with("not_before", reset.unwrap_or_default())
}

impl Board {
    /// An order is for one home. These do the same in the other homes that its cause has reached.
    pub fn orders_beside(&self, order: &Order, now: i64) -> Vec<Order> {
        if order.action.verb != Verb::Resume {
            return Vec::new();
        }
        // Since its form was drawn, another agent may have come first in the need, or gone on.
        let is_named = |agent: &Stopped| {
            agent.home.id == *order.home && order.action.tasks().any(|task| task == agent.id())
        };
        let needs = self.stopped_needs(now);
        let mut stoppages = needs.iter().filter_map(|it| it.stoppage());
        let Some(stoppage) = stoppages.find(|it| it.agents.iter().any(is_named)) else {
            return Vec::new();
        };
        let homes = stoppage
            .agents
            .iter()
            .map(|it| &*it.home.id)
            .filter(|it| *it != &*order.home);
        let for_home = |home: &str| Order {
            id: short_hash(&[&order.id, home]).as_str().into(),
            home: home.into(),
            action: in_home(stoppage, home),
            ..order.clone()
        };
        homes
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .map(for_home)
            .collect()
    }
}
