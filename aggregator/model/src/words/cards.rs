//! What is said of a card.

use super::{age, count, join};
use crate::board::{Badge, Card, Column};
use fleet_proto::{Event, Pull, Recheck};

pub fn glyph(badge: Badge) -> &'static str {
    match badge {
        Badge::Shipping => "●",
        Badge::Validating => "◐",
        Badge::Blocked => "⛔",
        Badge::Failed => "✗",
        Badge::Decision | Badge::Captain => "⚑",
        Badge::AwaitsMerge => "◍",
        Badge::Parked | Badge::Paused => "⏸",
        Badge::Done | Badge::Landed => "✓",
        Badge::Idle => "○",
        Badge::Queued => "·",
        Badge::Checking => "…",
        Badge::Unknown => "?",
    }
}

/// A card's glyph and word. They tell apart some things that scripts know by one badge.
pub fn badge(card: &Card) -> String {
    match (card.column, card.badge) {
        _ if card.answered => "✓ answered".into(),
        _ if card.is_later() => "⚐ later".into(),
        (_, Badge::Captain) => "⚑ your call".into(),
        (_, Badge::Decision) => "? question".into(),
        (Column::Charted, Badge::Blocked) => "⧗ waiting".into(),
        (_, Badge::AwaitsMerge) if card.is_scout() => "▤ report ready".into(),
        (_, Badge::Unknown) => "~ unknown".into(),
        (_, badge) => format!("{} {}", glyph(badge), badge.word()),
    }
}

/// The badge whose look a Herdr status borrows.
pub fn pane_badge(status: &str) -> Badge {
    match status {
        "working" => Badge::Shipping,
        "blocked" => Badge::Blocked,
        "done" => Badge::Done,
        "idle" => Badge::Idle,
        _ => Badge::Unknown,
    }
}

pub fn waited(call: &Card, now: i64) -> String {
    age(call.row().opened_at, call.is_age_exact(), now)
}

/// What else the captain should know before answering a call.
pub fn call_notes(call: &Card) -> Vec<String> {
    let Some(hold) = call.hold() else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    if !hold.why.is_empty() {
        notes.push(format!(
            "Kept for later: {}. It can be answered now.",
            hold.why
        ));
    }
    if hold.recheck() == Recheck::Pending {
        notes.push("Its owner has been asked whether it still stands.".into());
    }
    if !hold.fault.is_empty() {
        notes.push(hold.fault.clone());
    }
    notes
}

/// What to say before an answer completes a task that is work, and not only a question.
pub fn unbuilt_work(call: &Card) -> Option<String> {
    let is_work = call.task().is_some() || !["", "captain"].contains(&call.row().kind.as_str());
    is_work.then(|| {
        format!(
            "{} is work that has not landed. Completing it marks it done as it is; releasing lets \
             it go on.",
            call.id()
        )
    })
}

/// Such as `2 checks passed · approved · head 3c1f0a9`.
pub fn checks(pull: &Pull) -> String {
    let counted = [
        (pull.checks_failed, "failed"),
        (pull.checks_pending, "running"),
        (pull.checks_passed, "passed"),
    ];
    let counted = counted.into_iter().filter(|(number, _)| *number > 0);
    let checks =
        counted.map(|(number, word)| format!("{} {word}", count(number as usize, "check")));
    let head = pull.head.get(..7).map(|short| format!("head {short}"));
    join(
        checks
            .chain([pull.review.to_lowercase().replace('_', " ")])
            .chain(head),
        " · ",
    )
}

/// Such as `needs-decision [units]: metres or fathoms?`.
pub fn status_line(event: &Event) -> String {
    let verb = match event.key.as_str() {
        "" | "default" => event.verb.clone(),
        key => format!("{} [{key}]", event.verb),
    };
    join([&verb, &event.note], ": ")
}
