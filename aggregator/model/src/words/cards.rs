//! What is said of a card.

use super::{age, count, health, join, span};
use crate::board::{Badge, Board, Card, Column};
use fleet_proto::{Event, Pull, Recheck};

pub fn glyph(badge: Badge) -> &'static str {
    match badge {
        Badge::Shipping => "●",
        Badge::Validating => "◐",
        Badge::Blocked => "⛔",
        Badge::Failed => "✗",
        Badge::Stopped => "■",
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
        (_, Badge::Blocked) if card.is_at_a_prompt() => "▶ prompt".into(),
        (_, Badge::Decision) => "? question".into(),
        (Column::Charted, Badge::Blocked) => "◷ waiting".into(),
        (_, Badge::AwaitsMerge) if card.is_scout() => format!("▤ {}", plain_badge(card)),
        (_, Badge::AwaitsMerge) if card.awaits_validation() => "◌ to validate".into(),
        (_, Badge::Unknown) => "~ unknown".into(),
        (_, badge) => format!("{} {}", glyph(badge), badge.word()),
    }
}

/// The word that scripts know, unless it would be untrue: nothing of a scout's is merged.
pub fn plain_badge(card: &Card) -> &'static str {
    match card.badge {
        Badge::AwaitsMerge if card.is_scout() => "report ready",
        badge => badge.word(),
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

/// Why nothing can be done with a mirrored card.
pub fn only_a_mirror(card: &Card) -> String {
    format!(
        "{} has not reported, and this is only its parent's copy",
        card.home
    )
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

/// Each with its name. Those that are not known are empty.
pub fn card_facts(card: &Card, board: &Board, now: i64) -> [(&'static str, String); 12] {
    let (task, row) = (card.task().cloned().unwrap_or_default(), card.row());
    let ago = |time: i64| match time {
        ..=0 => String::new(),
        time => format!("{} ago", span(now.saturating_sub(time))),
    };
    let health_of_home = board.home(&card.source.id).map(|home| health(home, now));
    let home = format!("{} on {}", card.home, board.host_of(&card.source));
    let pane = card
        .pane()
        .map(|pane| join([&pane.id, &pane.status], " · "));
    let asked = match ago(row.opened_at) {
        _ if !card.is_call() => String::new(),
        age if age.is_empty() || card.is_age_exact() => age,
        age => format!("at least {age}"),
    };
    let silent = card
        .silence(now)
        .map_or("", |_| "silent for a working task");
    [
        (
            "Home",
            join([home, health_of_home.unwrap_or_default()], " · "),
        ),
        ("Repo", row.repo.clone()),
        (
            "Agent",
            join([&task.harness, &task.model, &task.effort], " · "),
        ),
        ("Used", card.agent().map(super::used).unwrap_or_default()),
        ("Pane", pane.unwrap_or_default()),
        ("Worktree", card.worktree().into()),
        ("Blocked by", row.blocked_by.clone()),
        ("Asked", asked),
        ("Started", ago(task.started_at)),
        ("Last event", join([&ago(task.event_at), silent], " · ")),
        ("Link", card.link().unwrap_or(&row.artifact).into()),
        (
            "Checks",
            task.pull.as_deref().map(checks).unwrap_or_default(),
        ),
    ]
}
