//! What is said of things that have happened.

use super::{count, join, since};
use crate::{events::Happening, verbs::Verb};
use std::collections::BTreeSet;

/// What happened, such as `new call` or `answered by dana`.
pub fn what_happened(happening: &Happening) -> String {
    let verb = match (happening.kind.as_str(), happening.ended) {
        ("call", false) => "new call",
        ("call", true) => "call closed",
        ("question", false) => "asked",
        ("question", true) => "question closed",
        ("blocked", true) => "unblocked",
        ("merge" | "report", _) => "finished",
        ("prompt", _) => "at a prompt",
        ("chat", _) => "new reply",
        ("supervisor", false) => "unsupervised",
        ("supervisor", true) => "supervised again",
        ("blind", false) => "out of sight",
        ("blind", true) => "in sight again",
        ("lost", true) => "back online",
        (other, _) => {
            let mut specs = Verb::all().map(Verb::spec);
            specs
                .find(|it| it.word == other)
                .map_or(other, |it| it.past)
        }
    };
    join([verb, &happening.who], " by ")
}

/// When it happened. Where that is not known, only when it was noticed.
pub fn when(happening: &Happening, now: i64) -> String {
    match happening.at {
        0 => format!("by {} ago", since(happening.noticed_at, now)),
        time => format!("{} ago", since(time, now)),
    }
}

/// Its name and what it was about.
pub fn about(happening: &Happening) -> String {
    let name = join([&happening.label, &happening.task], "/");
    join([&name, &happening.title, &happening.detail], " · ")
}

pub fn while_away(from: i64, until: i64, summary: &str) -> String {
    format!("While you were away ({}): {summary}", since(from, until))
}

/// Bad news first, such as `1 failed, 2 new calls, 1 answered by dana, 3 landed`.
pub fn summary(happenings: &[Happening]) -> String {
    let of = |kinds: &[&str]| -> Vec<&Happening> {
        let starts = happenings.iter().filter(|it| !it.ended);
        starts.filter(|it| kinds.contains(&&*it.kind)).collect()
    };
    let decisions = of(&["answer", "reply", "approve"]);
    let deciders: BTreeSet<&str> = decisions.iter().map(|it| it.who.as_str()).collect();
    let answered = join(["answered", &join(deciders, " and ")], " by ");
    let closed = happenings.iter().filter(|it| it.ended && it.kind == "call");

    let out_of_sight: BTreeSet<&str> = of(&["lost", "blind"]).iter().map(|it| &*it.label).collect();
    let out_of_sight = match out_of_sight.len() {
        0 => String::new(),
        1..=3 => format!("{} out of sight", join(out_of_sight, " and ")),
        homes => format!("{homes} homes out of sight"),
    };
    let state = |number: usize, state: &str| match number {
        0 => String::new(),
        _ => format!("{number} {state}"),
    };
    let noun = |kind: &str, noun: &str| match of(&[kind]).len() {
        0 => String::new(),
        number => count(number, noun),
    };
    let parts = [
        out_of_sight,
        state(of(&["failed"]).len(), "failed"),
        state(of(&["stopped"]).len(), "stopped"),
        state(of(&["blocked"]).len(), "blocked"),
        state(of(&["supervisor"]).len(), "unsupervised"),
        state(of(&["undelivered"]).len(), "undelivered"),
        noun("call", "new call"),
        noun("question", "question"),
        state(decisions.len(), &answered),
        state(closed.count(), "closed elsewhere"),
        state(of(&["chat"]).len(), "replied"),
        state(of(&["merge", "report"]).len(), "finished"),
        state(of(&["landed"]).len(), "landed"),
    ];
    join(parts, ", ")
}

/// What a hit of a search is, such as `card` or `answered by dana`.
pub fn kind_of_hit(hit: &Happening) -> String {
    match hit.kind.as_str() {
        kind @ ("call" | "question" | "report") if !hit.ended => kind.into(),
        _ => what_happened(hit),
    }
}

/// Empty if it is not known.
pub fn age_of_hit(hit: &Happening, now: i64) -> String {
    match hit.time() {
        0 => String::new(),
        time => since(time, now),
    }
}
