//! What a card says, before it is fitted to any screen.

use crate::{
    board::{Badge, Board, Card, Column, OtherAgent},
    words,
};

pub const NEW: &str = "✦";

pub struct Face {
    pub id: String,
    pub badge: String,
    /// The badge whose colour it takes.
    pub tone: Badge,
    /// Such as "new", or the age of a stale card.
    pub flag: String,
    pub agent: String,
    pub title: String,
    pub detail: String,
    /// Run time, tokens and effort, in the order in which they are kept when room is short.
    pub totals: Vec<String>,
    pub place: String,
    pub stale: bool,
}

/// What a viewer adds to a card.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub now: i64,
    pub is_new: bool,
    /// The viewer has decided it, and that is not recorded yet.
    pub is_being_decided: bool,
    /// Cards of several homes are in sight, so each names its own.
    pub shows_many_homes: bool,
}

impl Face {
    pub fn of_card(card: &Card, board: &Board, viewpoint: Viewpoint) -> Self {
        let home = board.home(&card.source.id);
        let stale = home.is_some_and(|home| home.is_outdated());
        let owner =
            (viewpoint.shows_many_homes || card.is_mirror()).then(|| format!("⌖ {}", card.home));
        Self {
            id: card.id().into(),
            badge: words::badge(card),
            tone: match (card.column, card.badge) {
                _ if card.answered => Badge::Done,
                (Column::Charted, _) => Badge::Queued,
                (_, badge) => badge,
            },
            flag: flag(card, board, stale, viewpoint),
            agent: agent(card, viewpoint.now),
            title: card.title().into(),
            detail: card.detail.clone(),
            totals: if stale {
                Vec::new()
            } else {
                totals(card, viewpoint.now)
            },
            place: words::join(owner.into_iter().chain([place(card)]), " "),
            stale,
        }
    }

    pub fn of_other_agent(other: &OtherAgent, now: i64) -> Self {
        let (pane, host) = (&other.pane, &other.seen_from.host);
        let tone = words::pane_badge(&pane.status);
        let host = (!host.is_empty()).then(|| format!("⌖ {host}"));
        let at_least = if pane.since_exact { "" } else { "≥" };
        Self {
            id: pane.workspace.clone(),
            badge: format!("{} {}", words::glyph(tone), pane.status),
            tone,
            flag: String::new(),
            agent: pane.agent.clone(),
            title: pane.title.clone(),
            detail: format!(
                "for {at_least}{}",
                words::span(now.saturating_sub(pane.since))
            ),
            totals: Vec::new(),
            place: words::join([&host.unwrap_or_default(), &pane.tab, &pane.id], " · "),
            stale: false,
        }
    }
}

fn flag(card: &Card, board: &Board, stale: bool, viewpoint: Viewpoint) -> String {
    let (now, current_at) = (viewpoint.now, card.source.current_at);
    if viewpoint.is_being_decided && !card.answered {
        "sending".into()
    } else if board.holds_answer_to(card) {
        "answer held".into()
    } else if stale && current_at > 0 {
        format!("{} old", words::since(current_at, now))
    } else if stale {
        "stale".into()
    } else if viewpoint.is_new && card.silence(now).is_none() {
        format!("{NEW} new")
    } else if let Some(time) = card.mirrored_as_of() {
        format!("mirror {} old", words::since(time, now))
    } else if card.is_mirror() {
        "mirror".into()
    } else if card.hold().is_some_and(|hold| !hold.fault.is_empty()) {
        "faulty row".into()
    } else if let Some(quiet) = card.silence(now) {
        format!("silent {}", words::since(now - quiet, now))
    } else {
        String::new()
    }
}

/// Who works on it, or for a call how long it has waited.
fn agent(card: &Card, now: i64) -> String {
    let named = card
        .task()
        .map(|it| words::join([&it.harness, &it.model, &it.effort], "·"));
    match named.filter(|name| !name.is_empty()) {
        _ if card.is_call() && card.row().opened_at > 0 => {
            format!("waiting {}", words::waited(card, now))
        }
        Some(name) => name,
        None if card.column == Column::Charted => "no agent yet".into(),
        None => card.row().repo.clone(),
    }
}

fn totals(card: &Card, now: i64) -> Vec<String> {
    let is_running = matches!(
        card.badge,
        Badge::Shipping | Badge::Validating | Badge::Blocked
    );
    let (Some(task), Column::Underway, true) = (card.task(), card.column, is_running) else {
        return Vec::new();
    };
    let mut totals = Vec::new();
    if task.started_at > 0 {
        totals.push(words::span(now.saturating_sub(task.started_at)));
    }
    totals.extend(card.agent().and_then(words::used_in_short));
    if totals.len() == 2 && !task.effort.is_empty() && card.badge != Badge::Shipping {
        totals.push(task.effort.clone());
    }
    totals
}

fn place(card: &Card) -> String {
    let row = card.row();
    match card.column {
        Column::Landed if !row.artifact.is_empty() => {
            let parts = if card.link().is_some() { 2 } else { 1 };
            format!("↗ {}", last_parts(&row.artifact, parts))
        }
        _ if !card.worktree().is_empty() => format!("⌸ {}", last_parts(card.worktree(), 2)),
        _ if card.is_call() => row.repo.clone(),
        Column::Charted => "no worktree yet".into(),
        _ => {
            let mut names = card
                .task()
                .into_iter()
                .flat_map(|task| [&task.mode, &task.kind]);
            names
                .find(|name| !name.is_empty())
                .unwrap_or(&row.kind)
                .clone()
        }
    }
}

fn last_parts(path: &str, count: usize) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts[parts.len().saturating_sub(count)..].join("/")
}
