//! Words that the board and the command line share.

use aggregator::{Badge, Card, Data, HomeView};
use fleet_proto::{HomeState, Link, Receipt, Recheck};

pub(crate) fn glyph(badge: Badge) -> &'static str {
    match badge {
        Badge::Shipping => "●",
        Badge::Validating => "◐",
        Badge::Blocked | Badge::Failed => "⛔",
        Badge::Decision | Badge::Captain => "⚑",
        Badge::AwaitsMerge => "◍",
        Badge::Parked | Badge::Paused => "⏸",
        Badge::Done | Badge::Landed => "✓",
        Badge::Idle => "○",
        Badge::Queued => "·",
        Badge::Checking => "…",
        _ => "?",
    }
}

pub(crate) fn badge(card: &Card) -> String {
    if card.answered {
        "✓ answered".into()
    } else if card.is_later() {
        "⚐ later".into()
    } else {
        format!("{} {}", glyph(card.badge), card.badge.word())
    }
}

/// The badge whose look a Herdr status borrows.
pub(crate) fn pane_badge(status: &str) -> Badge {
    match status {
        "working" => Badge::Shipping,
        "blocked" => Badge::Blocked,
        "done" => Badge::Done,
        "idle" => Badge::Idle,
        _ => Badge::Unknown,
    }
}

/// Such as `9m 59s`.
pub(crate) fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// The largest unit alone, such as `9m`.
pub(crate) fn since(time: i64, now: i64) -> String {
    span(now.saturating_sub(time))
        .split(' ')
        .next()
        .unwrap_or_default()
        .into()
}

/// How long a call has waited, such as `9m`, or `≥9m` if it may be older.
pub(crate) fn waited(call: &Card, now: i64) -> String {
    let at_least = if call.is_age_exact() { "" } else { "≥" };
    format!("{at_least}{}", since(call.row().opened_at, now))
}

/// What else the captain should know before answering a call.
pub(crate) fn call_notes(call: &Card) -> Vec<String> {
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

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The parts that are not empty.
pub(crate) fn join<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, between: &str) -> String {
    let parts: Vec<T> = parts.into_iter().collect();
    parts
        .iter()
        .map(AsRef::as_ref)
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(between)
}

pub(crate) fn host(home: &HomeState) -> &str {
    match home.host.as_str() {
        "" if home.machine.is_empty() || home.machine == aggregator::this_machine() => {
            "this machine"
        }
        "" => "the team server",
        host => host,
    }
}

/// A word for what is amiss with a home, if anything is.
pub(crate) fn trouble(home: &HomeView) -> Option<&'static str> {
    Some(match (home.state.link(), home.data()) {
        (link, _) if !home.is_settled() && (link == Link::Online || home.state.host.is_empty()) => {
            "loading"
        }
        (Link::Online, Data::Fresh) if home.report().lapsed => "unsupervised",
        (Link::Online, Data::Fresh) => return None,
        (Link::Online, Data::None) => "no data",
        (Link::Online, data) => data.word(),
        (link, _) => link.word(),
    })
}

/// Such as `offline, last seen 3m ago`.
pub(crate) fn health(home: &HomeView, now: i64) -> String {
    let word = trouble(home).unwrap_or("fresh");
    match home.state.last_seen {
        _ if home.state.live && home.is_outdated() && home.state.current_at > 0 => {
            format!(
                "{word}, cards from {} ago",
                since(home.state.current_at, now)
            )
        }
        _ if home.state.live => word.into(),
        0 if !home.is_settled() => word.into(),
        0 => format!("{word}, never seen"),
        time => format!("{word}, last seen {} ago", since(time, now)),
    }
}

/// Such as `reef is offline, last seen 3m ago`.
pub(crate) fn sentence(home: &HomeView, now: i64) -> String {
    let verb = match trouble(home) {
        Some("no data") => " has",
        Some("needs-login") => ":",
        _ => " is",
    };
    format!("{}{verb} {}", home.state.label, health(home, now))
}

pub(crate) fn subject(receipt: &Receipt) -> String {
    format!(
        "{} {}",
        receipt.action().verb(),
        join([&receipt.label, &receipt.action().task], "/")
    )
}

/// Such as `recorded: closed: pick-region; the owner was not woken: …`.
pub(crate) fn outcome(receipt: &Receipt) -> String {
    join(
        [
            &join([receipt.stage().word(), &receipt.text], ": "),
            &receipt.wake_problem,
        ],
        "; ",
    )
}
