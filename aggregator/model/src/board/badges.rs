//! The column in which a row goes, its badge, and what it says beyond that.

use super::cards::Section;
use fleet_proto::{Activity, Doing, Event, Row, Task};

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Column {
    Charted,
    Underway,
    CaptainsCall,
    AwaitingMerge,
    Landed,
}

impl Column {
    pub const ALL: [Self; 5] = [
        Self::Charted,
        Self::Underway,
        Self::CaptainsCall,
        Self::AwaitingMerge,
        Self::Landed,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Charted => "charted",
            Self::Underway => "underway",
            Self::CaptainsCall => "captains_call",
            Self::AwaitingMerge => "awaiting_merge",
            Self::Landed => "landed",
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Charted => "Charted Next",
            Self::Underway => "Underway",
            Self::CaptainsCall => "Captain's Call",
            Self::AwaitingMerge => "Awaiting Merge",
            Self::Landed => "Landed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Badge {
    Queued,
    Shipping,
    Validating,
    Blocked,
    Decision,
    Captain,
    AwaitsMerge,
    Parked,
    Paused,
    Failed,
    /// Its agent has stopped, for a cause that is known.
    Stopped,
    Idle,
    Done,
    Landed,
    /// Its state has not been asked for yet.
    Checking,
    Unknown,
}

impl Badge {
    pub fn word(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Shipping => "shipping",
            Self::Validating => "validating",
            Self::Blocked => "blocked",
            Self::Decision => "decision",
            Self::Captain => "captain",
            Self::AwaitsMerge => "awaits merge",
            Self::Parked => "parked",
            Self::Paused => "paused",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Idle => "idle",
            Self::Done => "done",
            Self::Landed => "landed",
            Self::Checking => "checking",
            Self::Unknown => "unknown",
        }
    }
}

/// Herdr goes by the screen, on which an agent may only have printed a dialog. So an agent that
/// says for itself when it waits is believed instead.
pub(crate) fn is_at_a_prompt(agent: Option<&Activity>, pane: Option<&fleet_proto::Pane>) -> bool {
    match agent {
        Some(agent) if agent.doing() == Doing::Asking => true,
        Some(agent) if agent.doing() != Doing::Unknown && agent.says_when_it_waits => false,
        _ => pane.is_some_and(|pane| pane.status == "blocked"),
    }
}

pub(super) fn place(
    section: Section,
    row: &Row,
    task: Option<&Task>,
    agent: Option<&Activity>,
) -> (Column, Badge) {
    let pane = task.and_then(|task| task.pane.as_deref());
    let pane_status = match pane.map_or("", |pane| &pane.status) {
        _ if is_at_a_prompt(agent, pane) => "blocked",
        "blocked" => "",
        status => status,
    };
    let has_stopped = agent.is_some_and(|agent| agent.halt.is_some());
    let is_plain_gate = row.hold.is_none();
    let is_busy = pane_status == "working" || agent.is_some_and(|it| it.doing() == Doing::Working);
    let state = state(row, task, is_busy);
    let badge = badge(state, row, task, pane_status);
    match (section, pane_status) {
        (Section::Calls, _) => (Column::CaptainsCall, Badge::Captain),
        (Section::Landed | Section::EarlierLanded, _) => (Column::Landed, Badge::Landed),
        (Section::Pulls, _) => (Column::AwaitingMerge, Badge::AwaitsMerge),
        (Section::Gates, "working") if is_plain_gate => (Column::Underway, Badge::Shipping),
        (Section::Gates, "blocked") if is_plain_gate => (Column::Underway, Badge::Blocked),
        (Section::Gates, _) if row.blocked_by.is_empty() => (Column::Charted, Badge::Queued),
        (Section::Gates, _) => (Column::Charted, Badge::Blocked),
        (Section::InFlight, _) if state == "done" => (Column::AwaitingMerge, badge),
        (Section::InFlight, _) if has_stopped && !["failed", "paused"].contains(&state) => {
            (Column::Underway, Badge::Stopped)
        }
        (Section::InFlight, _) => (Column::Underway, badge),
    }
}

/// Whether a task in flight may be shown as done, which it is unless its agent is seen at work.
pub fn is_finished(row: &Row, task: Option<&Task>) -> bool {
    state(row, task, false) == "done"
}

/// Firstmate's word for the task's state, unless it has misread the last status line or not read it.
fn state<'a>(row: &'a Row, task: Option<&'a Task>, is_busy: bool) -> &'a str {
    if row.is_unjudged() && is_busy {
        return "working";
    }
    let Some((task, last)) = task.and_then(|task| Some((task, task.events.last()?))) else {
        return &row.state;
    };
    let is_idle = !row.state.is_empty() && !row.detail.starts_with("harness busy");
    match last.verb.as_str() {
        verb @ ("done" | "failed" | "blocked" | "paused") if last.is_unusual && is_idle => verb,
        verb @ ("working" | "done" | "failed" | "blocked" | "paused") if row.is_unjudged() => verb,
        "needs-decision" if row.is_unjudged() => "parked",
        // That line ended nothing, so what the task has asked still stands.
        "" if is_cut_in_a_tag(row, last) && !task.open.is_empty() => "parked",
        _ => &row.state,
    }
}

/// Some revisions split a line such as `done [at=17:00] text` at the colon in its tag.
fn is_cut_in_a_tag(row: &Row, last: &Event) -> bool {
    let tag_end = row
        .detail
        .split_once(']')
        .filter(|(it, _)| !it.contains(['[', ' ']));
    tag_end.is_some_and(|(_, rest)| {
        last.note
            .contains(rest.trim_start_matches(':').trim().trim_end_matches('…'))
    })
}

fn open_question(task: Option<&Task>) -> Option<&Event> {
    let mut open = task?.open.iter();
    open.rfind(|event| event.verb == "needs-decision")
}

fn badge(state: &str, row: &Row, task: Option<&Task>, pane_status: &str) -> Badge {
    let mut words = row.detail.split(|c: char| !c.is_alphabetic());
    let is_validating = words.any(|word| word == "validating");
    match (state, pane_status) {
        (_, "blocked") => Badge::Blocked,
        ("done", _) => Badge::AwaitsMerge,
        (state, _) if open_question(task).is_some() && state != "failed" => Badge::Decision,
        ("working", _) if is_validating => Badge::Validating,
        ("working" | "active_child_work", _) | (_, "working") => Badge::Shipping,
        ("blocked", _) => Badge::Blocked,
        ("parked", _) => Badge::Parked,
        ("paused", _) => Badge::Paused,
        ("failed", _) => Badge::Failed,
        (_, "idle") => Badge::Idle,
        (_, "done") => Badge::Done,
        ("", _) => Badge::Checking,
        _ => Badge::Unknown,
    }
}

/// What the row says beyond its badge.
pub(super) fn detail(row: &Row, task: Option<&Task>, badge: Badge) -> String {
    if row.hold.is_some() {
        return row.detail.clone();
    }
    let is_about_the_harness = row.detail.starts_with("harness busy") || row.is_unjudged();
    let says_something = !row.detail.is_empty() && !is_about_the_harness;
    let last_line = task.and_then(|task| task.events.last());
    let text = match (badge, open_question(task), last_line) {
        (Badge::Decision, Some(question), _) => &question.note,
        (.., Some(line)) if line.is_unusual || is_cut_in_a_tag(row, line) => &line.note,
        _ if says_something => &row.detail,
        (Badge::Captain | Badge::Landed, ..) | (.., None) => "",
        (.., Some(line)) => &line.note,
    };
    match without_badge_word(without_key(text), badge) {
        "" if !row.blocked_by.is_empty() => format!("after {}", row.blocked_by),
        text => text.to_owned(),
    }
}

/// A key belongs to the status grammar, not to the words.
fn without_key(text: &str) -> &str {
    let tagged = text.strip_prefix("[key=").and_then(|it| it.split_once(']'));
    tagged.map_or(text, |(_, words)| words.trim_start())
}

/// `review` for `validating (review)`, beside the badge that says the rest.
fn without_badge_word(text: &str, badge: Badge) -> &str {
    match text.strip_prefix(badge.word()) {
        Some(rest) if rest.is_empty() || rest.starts_with(':') || rest.starts_with(" (") => {
            let rest = rest.trim_start_matches([':', ' ']);
            let in_brackets = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            in_brackets.unwrap_or(rest)
        }
        _ => text,
    }
}
