//! What is said of the needs.

use super::{age, count, join, outcome, since};
use crate::{
    board::Board,
    events::{Matter, Topic},
    needs::{Kind, Need, Needs, Turn},
};

/// Empty if it is not known.
pub fn need_waited(need: &Need, now: i64) -> String {
    need.since
        .map(|time| age(time, need.since_exact, now))
        .unwrap_or_default()
}

/// A need's glyph and word.
pub fn need_badge(need: &Need) -> String {
    let glyph = match need.kind {
        Kind::Call if need.card().is_some_and(|card| card.is_later()) => "⚐",
        Kind::Call => "⚑",
        Kind::Merge => "◍",
        Kind::Report => "▤",
        Kind::Prompt => "▶",
        Kind::Stopped => "■",
        Kind::Supervisor | Kind::Undelivered => "!",
        Kind::Blind => "◌",
        Kind::Question => "?",
        Kind::Blocked => "⛔",
        Kind::Failed => "✗",
        Kind::Silent => "…",
    };
    format!("{glyph} {}", need.kind.word())
}

/// Where a need stands, if it is not simply waiting for the captain.
pub fn need_standing(need: &Need, now: i64) -> String {
    match (
        need.handled_by.as_ref().or(need.refused.as_ref()),
        need.card().and_then(|card| card.hold()),
    ) {
        (Some(receipt), _) => {
            let ago = since(receipt.created_at, now);
            let said = match fleet_proto::text::brief(&super::given(receipt), 160) {
                nothing if nothing.is_empty() => nothing,
                said => format!(" “{said}”"),
            };
            format!(
                "{}{said} by {} {ago} ago: {}",
                receipt.action().word(),
                receipt.who,
                outcome(receipt)
            )
        }
        (None, Some(hold)) => hold.why.clone(),
        (None, None) if need.is_later() && need.kind == Kind::Blind => "its host may sleep".into(),
        (None, None) if need.turn == Turn::FirstMate => "with the first mate".into(),
        (None, None) => String::new(),
    }
}

/// Such as `3 calls, 1 question`.
pub fn tally(topics: impl IntoIterator<Item = Topic>) -> String {
    let topics: Vec<Topic> = topics.into_iter().collect();
    let counted = Topic::all().chain([Topic::Back]).map(|topic| {
        let number = topics.iter().filter(|it| **it == topic).count();
        match topic {
            _ if number == 0 => String::new(),
            Topic::Need(Kind::Call | Kind::Report | Kind::Prompt | Kind::Question) => {
                count(number, topic.word())
            }
            Topic::Need(Kind::Merge) => format!("{number} to merge"),
            Topic::Chat => format!("{number} replied"),
            Topic::Need(Kind::Supervisor) => format!("{number} unsupervised"),
            _ => format!("{number} {}", topic.word()),
        }
    });
    join(counted, ", ")
}

/// How much waits for the captain. It says that nothing does only if that is known.
pub fn needs_you(needs: &Needs, board: &Board) -> String {
    match needs.count(Turn::Captain) {
        0 if board.knows_every_need() => "nothing needs you".into(),
        0 if board.homes.is_empty() && board.has_roster() && !board.has_lost_server() => {
            "no home is on the board".into()
        }
        0 => "no needs known".into(),
        1 => "1 needs you".into(),
        number => format!("{number} need you"),
    }
}

/// Such as `Captain's Call: reef/pick-region`.
pub fn notice_title(matter: &Matter, board: &Board) -> String {
    let subject = match matter {
        Matter::Need(need) => need.name(),
        Matter::Landed(card) => format!("{}/{}", card.home, card.id()),
        Matter::Lost(home) => board.host_of(&home.state).into(),
        Matter::Back(home) => home.state.label.clone(),
        Matter::Reply(reply) => reply.home.label.clone(),
    };
    let heading = match (matter.topic(), matter.card()) {
        (Topic::Need(Kind::Merge), Some(card)) if card.awaits_validation() => "Not validated",
        (Topic::Need(Kind::Merge), Some(card)) if super::failing_checks(card).is_some() => {
            "Checks failing"
        }
        (topic, _) => notice_heading(topic),
    };
    format!("{heading}: {subject}")
}

/// What is asked, after what it is about.
pub fn notice_body(matter: &Matter) -> String {
    let (title, detail) = matter.words();
    join([title, detail], " · ")
}

pub fn notice_heading(topic: Topic) -> &'static str {
    match topic {
        Topic::Need(Kind::Call) => "Captain's Call",
        Topic::Need(Kind::Merge) => "Ready to merge",
        Topic::Need(Kind::Report) => "Report ready",
        Topic::Need(Kind::Prompt) => "Waiting at a prompt",
        Topic::Need(Kind::Supervisor) => "Crew unsupervised",
        Topic::Need(Kind::Undelivered) => "First mate not told",
        Topic::Need(Kind::Blind) => "Out of sight",
        Topic::Need(Kind::Question) => "Question",
        Topic::Need(Kind::Blocked) => "Task blocked",
        Topic::Need(Kind::Failed) => "Task failed",
        Topic::Need(Kind::Silent) => "Task silent",
        Topic::Need(Kind::Stopped) => "Agent stopped",
        Topic::Chat => "Reply",
        Topic::Landed => "Landed",
        Topic::Lost => "Host lost",
        Topic::Back => "Back in sight",
    }
}

/// Its pull request, with what is known of the checks. Empty if it has none.
pub fn pull_request(need: &Need) -> String {
    let Some(card) = need.card() else {
        return String::new();
    };
    let checks = card
        .task()
        .and_then(|task| task.pull.as_deref())
        .map(super::checks);
    join(
        [card.link().unwrap_or_default(), &checks.unwrap_or_default()],
        " · ",
    )
}
