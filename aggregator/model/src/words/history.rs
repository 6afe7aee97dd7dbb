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

/// Such as `2 new calls, 1 answered by dana, 3 landed`.
pub fn summary(happenings: &[Happening]) -> String {
    let of = |kinds: &[&str]| -> Vec<&Happening> {
        let starts = happenings.iter().filter(|it| !it.ended);
        starts.filter(|it| kinds.contains(&&*it.kind)).collect()
    };
    let decisions = of(&["answer", "reply", "approve"]);
    let deciders: BTreeSet<&str> = decisions.iter().map(|it| it.who.as_str()).collect();
    let answered = join(["answered", &join(deciders, " and ")], " by ");
    let closed = happenings.iter().filter(|it| it.ended && it.kind == "call");

    let nouns = [
        (of(&["call"]).len(), "new call"),
        (of(&["question"]).len(), "question"),
    ];
    let states = [
        (of(&["blocked"]).len(), "blocked"),
        (decisions.len(), &answered),
        (closed.count(), "closed elsewhere"),
        (of(&["failed"]).len(), "failed"),
        (of(&["stopped"]).len(), "stopped"),
        (of(&["chat"]).len(), "replied"),
        (of(&["lost", "blind"]).len(), "out of sight"),
        (of(&["merge", "report"]).len(), "finished"),
        (of(&["landed"]).len(), "landed"),
    ];
    let happened = |(number, _): &(usize, &str)| *number > 0;
    let nouns = nouns
        .into_iter()
        .filter(happened)
        .map(|(number, noun)| count(number, noun));
    let states = states
        .into_iter()
        .filter(happened)
        .map(|(number, state)| format!("{number} {state}"));
    join(nouns.chain(states), ", ")
}
