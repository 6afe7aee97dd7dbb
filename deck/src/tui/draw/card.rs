//! A card's box.

use super::text::{colour, cut, pad, width};
use crate::tui::{app::App, grid::Item};
use fleet_model::{
    face::{Face, Viewpoint},
    words,
};
use ratatui::{
    style::Stylize,
    text::{Line, Span},
};

/// The least room that a badge keeps beside a flag.
const BADGE_CELLS: usize = 10;

pub(super) fn face(app: &App, item: &Item) -> Face {
    let card = match item {
        Item::Card(card) => card,
        Item::Other(other) => return Face::of_other_agent(other, app.now),
    };
    let viewpoint = Viewpoint {
        now: app.now,
        is_new: app.memory.marks.is_new(card),
        is_being_decided: app.sent.decides_call(card),
        shows_many_homes: app.home().is_none(),
    };
    Face::of_card(card, &app.board, viewpoint)
}

/// The detail with as many totals as fit, and the totals that must go elsewhere.
fn detail_and_totals(face: &Face, cells: usize) -> (String, String) {
    let with = |count: usize| {
        words::join(
            [&face.detail].into_iter().chain(&face.totals[..count]),
            " · ",
        )
    };
    let counts = face.totals.len().min(2)..=face.totals.len();
    let whole = counts.rev().map(with).find(|line| width(line) <= cells);
    let shorten = |total: &String| total.replace(" tokens", "");
    let brief = words::join(face.totals.iter().take(2).map(shorten), " ");
    match whole {
        Some(line) => (line, String::new()),
        None if face.detail.is_empty() => (brief, String::new()),
        None => (face.detail.clone(), brief),
    }
}

/// A card's lines, each of exactly `cells`. The selection shows by its border, not by colour alone.
pub(super) fn boxed(face: &Face, cells: usize, is_selected: bool) -> Vec<Line<'static>> {
    let style = colour(face.tone);
    let (border, [top_left, top_right, bottom_left, bottom_right, across, side]) = if is_selected {
        (style.bold(), ["┏", "┓", "┗", "┛", "━", "┃"])
    } else {
        (style.dim(), ["╭", "╮", "╰", "╯", "─", "│"])
    };
    let edge = |text: String| Span::styled(text, border);
    let inner = cells.saturating_sub(4);
    let line = |left: Span<'static>, right: &str| {
        let has_room = !right.is_empty() && width(right) + BADGE_CELLS <= inner;
        let right = if has_room {
            format!(" {right}")
        } else {
            String::new()
        };
        let left = Span::styled(pad(&left.content, inner - width(&right)), left.style);
        Line::from(vec![
            edge(side.into()),
            " ".into(),
            left,
            right.yellow(),
            " ".into(),
            edge(side.into()),
        ])
    };
    let (detail, spilled) = detail_and_totals(face, inner);
    let id = cut(&face.id, cells.saturating_sub(5));
    let top_rule = across.repeat(cells.saturating_sub(5 + width(&id)));
    let spilled = match cut(&spilled, cells.saturating_sub(5)) {
        nothing if nothing.is_empty() => nothing,
        spilled => format!(" {spilled} "),
    };
    let bottom_rule = across.repeat(cells.saturating_sub(3 + width(&spilled)));
    let lines = [
        Line::from(vec![
            edge(format!("{top_left}{across} ")),
            id.bold(),
            edge(format!(" {top_rule}{top_right}")),
        ]),
        line(Span::styled(face.badge.clone(), style.bold()), &face.flag),
        line(face.agent.clone().dim(), ""),
        line(face.title.clone().into(), ""),
        line(detail.dim(), ""),
        line(face.place.clone().dim(), ""),
        Line::from(vec![
            edge(format!("{bottom_left}{bottom_rule}")),
            spilled.dim(),
            edge(format!("{across}{bottom_right}")),
        ]),
    ];
    lines
        .map(|line| if face.stale { line.dim() } else { line })
        .into()
}
