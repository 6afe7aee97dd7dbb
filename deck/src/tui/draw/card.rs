//! What one card says, and its box.

use super::text::{colour, cut, pad, width};
use crate::{
    tui::{app::App, grid::Item},
    words,
};
use aggregator::{Badge, Card, Column, OtherAgent};
use ratatui::{
    style::{Style, Stylize},
    text::{Line, Span},
};

pub(crate) const CARD_ROWS: usize = 7;
pub(super) const NEW: &str = "✦";

/// A card's words, before they are fitted to any width.
#[derive(Default)]
pub(super) struct Face {
    pub(super) id: String,
    pub(super) badge: String,
    pub(super) style: Style,
    /// Such as "new", or the age of a stale card.
    pub(super) flag: String,
    pub(super) agent: String,
    pub(super) title: String,
    pub(super) detail: String,
    /// Run time, tokens and effort, in the order in which they are kept when room is short.
    pub(super) totals: Vec<String>,
    pub(super) place: String,
    pub(super) stale: bool,
}

pub(super) fn face(app: &App, item: &Item) -> Face {
    match item {
        Item::Card(card) => card_face(app, card),
        Item::Other(other) => other_face(app, other),
    }
}

fn last_parts(path: &str, count: usize) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts[parts.len().saturating_sub(count)..].join("/")
}

fn card_face(app: &App, card: &Card) -> Face {
    let (task, row) = (card.task().cloned().unwrap_or_default(), card.row());
    let stale = app
        .board
        .home(&card.source.id)
        .is_some_and(|home| home.is_outdated());
    let flag = match card.silence(app.now) {
        _ if app.board.holds_answer_to(card) => "answer held".into(),
        _ if stale && card.source.current_at > 0 => {
            format!("{} old", words::since(card.source.current_at, app.now))
        }
        _ if stale => "stale".into(),
        _ if app.memory.is_new(card) => format!("{NEW} new"),
        _ if card.is_mirror() => "mirror".into(),
        _ if card.hold().is_some_and(|hold| !hold.fault.is_empty()) => "faulty row".into(),
        Some(quiet) => format!("silent {}", words::since(0, quiet)),
        None => String::new(),
    };
    let agent = match words::join([&task.harness, &task.model, &task.effort], "·") {
        _ if card.is_call() && row.opened_at > 0 => {
            format!("waiting {}", words::waited(card, app.now))
        }
        none if none.is_empty() && card.column == Column::Charted => "no agent yet".into(),
        none if none.is_empty() => row.repo.clone(),
        agent => agent,
    };
    let mut totals = Vec::new();
    if !stale
        && card.column == Column::Underway
        && matches!(
            card.badge,
            Badge::Shipping | Badge::Validating | Badge::Blocked
        )
    {
        totals.extend(
            (task.started_at > 0).then(|| words::span(app.now.saturating_sub(task.started_at))),
        );
        totals.extend(
            card.pane()
                .filter(|pane| !pane.tokens.is_empty())
                .map(|pane| format!("↓ {} tokens", pane.tokens)),
        );
        totals.extend(Some(task.effort.clone()).filter(|effort| {
            !effort.is_empty() && card.badge != Badge::Shipping && totals.len() == 2
        }));
    }
    let place = match card.column {
        Column::Landed if !row.artifact.is_empty() => {
            format!(
                "↗ {}",
                last_parts(&row.artifact, if card.link().is_some() { 2 } else { 1 })
            )
        }
        _ if !card.worktree().is_empty() => format!("⌸ {}", last_parts(card.worktree(), 2)),
        _ if card.is_call() => row.repo.clone(),
        Column::Charted => "no worktree yet".into(),
        _ => [&task.mode, &task.kind, &row.kind]
            .into_iter()
            .find(|word| !word.is_empty())
            .cloned()
            .unwrap_or_default(),
    };
    let crew = if app.home().is_none() || card.is_mirror() {
        format!("⌖ {}", card.home)
    } else {
        String::new()
    };
    Face {
        id: card.id().into(),
        badge: words::badge(card),
        style: colour(if card.answered {
            Badge::Done
        } else {
            card.badge
        }),
        flag,
        agent,
        title: card.title().into(),
        detail: card.detail.clone(),
        totals,
        place: words::join([crew, place], " "),
        stale,
    }
}

fn other_face(
    app: &App,
    OtherAgent {
        pane, seen_from, ..
    }: &OtherAgent,
) -> Face {
    let badge = words::pane_badge(&pane.status);
    let host = if seen_from.host.is_empty() {
        String::new()
    } else {
        format!("⌖ {}", seen_from.host)
    };
    Face {
        id: pane.workspace.clone(),
        badge: format!("{} {}", words::glyph(badge), pane.status),
        style: colour(badge),
        agent: pane.agent.clone(),
        title: pane.title.clone(),
        detail: format!(
            "for {}{}",
            if pane.since_exact { "" } else { "≥" },
            words::span(app.now.saturating_sub(pane.since))
        ),
        place: words::join([&host, &pane.tab, &pane.id], " · "),
        ..Face::default()
    }
}

impl Face {
    /// The detail with as many totals as fit, and the totals that must go elsewhere.
    fn detail_and_totals(&self, cells: usize) -> (String, String) {
        let with = |count: usize| {
            words::join(
                [&self.detail].into_iter().chain(&self.totals[..count]),
                " · ",
            )
        };
        let whole = (self.totals.len().min(2)..=self.totals.len())
            .rev()
            .map(with)
            .find(|line| width(line) <= cells);
        let brief = words::join(
            self.totals
                .iter()
                .take(2)
                .map(|total| total.replace("↓ ", "↓").replace(" tokens", "")),
            " ",
        );
        match whole {
            Some(line) => (line, String::new()),
            None if self.detail.is_empty() => (brief, String::new()),
            None => (self.detail.clone(), brief),
        }
    }

    /// [`CARD_ROWS`] lines of exactly `cells`. The selection shows by its border, not by colour alone.
    pub(super) fn boxed(&self, cells: usize, selected: bool) -> Vec<Line<'static>> {
        let [top_left, top_right, bottom_left, bottom_right, across, side] = if selected {
            ["┏", "┓", "┗", "┛", "━", "┃"]
        } else {
            ["╭", "╮", "╰", "╯", "─", "│"]
        };
        let (inner, border) = (
            cells.saturating_sub(4),
            if selected {
                self.style.bold()
            } else {
                self.style.dim()
            },
        );
        let (detail, spilled) = self.detail_and_totals(inner);
        let line = |left: Span<'static>, right: Span<'static>| {
            let right_width = Some(width(&right.content))
                .filter(|cells| *cells + 10 <= inner)
                .unwrap_or(0);
            let gap = usize::from(right_width > 0);
            let left = Span::styled(
                pad(&left.content, inner - right_width - gap) + &" ".repeat(gap),
                left.style,
            );
            Line::from(vec![
                Span::styled(side, border),
                " ".into(),
                left,
                Span::styled(cut(&right.content, right_width), right.style),
                " ".into(),
                Span::styled(side, border),
            ])
        };
        let id = cut(&self.id, cells.saturating_sub(5));
        let rule = across.repeat(cells.saturating_sub(5 + width(&id)));
        let spilled = if spilled.is_empty() {
            spilled
        } else {
            format!(" {} ", cut(&spilled, cells.saturating_sub(5)))
        };
        let lines = [
            Line::from(vec![
                Span::styled(format!("{top_left}{across} "), border),
                id.bold(),
                Span::styled(format!(" {rule}{top_right}"), border),
            ]),
            line(
                Span::styled(self.badge.clone(), self.style.bold()),
                self.flag.clone().yellow(),
            ),
            line(self.agent.clone().dim(), "".into()),
            line(self.title.clone().into(), "".into()),
            line(detail.dim(), "".into()),
            line(self.place.clone().dim(), "".into()),
            Line::from(vec![
                Span::styled(
                    format!(
                        "{bottom_left}{}",
                        across.repeat(cells.saturating_sub(3 + width(&spilled)))
                    ),
                    border,
                ),
                spilled.dim(),
                Span::styled(format!("{across}{bottom_right}"), border),
            ]),
        ];
        lines
            .into_iter()
            .map(|line| if self.stale { line.dim() } else { line })
            .collect()
    }
}
