//! The help, the history, and an agent's screen beside its card.

use super::{
    card::{boxed, face},
    detail,
    sheet::Sheet,
    text::{DIM, PLAIN, cut},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{Reader, Topic},
    grid::Item,
    keys,
};
use fleet_model::board::Card;
use fleet_model::{
    events::{Class, Happening},
    verbs::About,
    words,
};
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    widgets::{Clear, Paragraph},
};
use std::sync::Arc;

/// `deck log` has the rest.
const MOST_HAPPENINGS: usize = 300;

pub(super) fn draw(
    app: &mut App,
    reader: &mut Reader,
    card: Option<Arc<Card>>,
    frame: &mut Frame,
    area: Rect,
) {
    let (sheet, title) = match (&reader.topic, card) {
        (Topic::Screen(about), card) => {
            let about = card.map_or_else(|| about.clone(), About::Card);
            return draw_screen(app, reader, &about, frame, area);
        }
        (_, Some(card)) => (
            detail::sheet(app, &card, reader, area),
            format!("{}/{}", card.home, card.id()),
        ),
        (Topic::History, None) => (
            history(app, reader, area),
            words::join(
                [
                    "What has happened".into(),
                    reader.only.map(Class::heading).unwrap_or_default(),
                ],
                " · ",
            ),
        ),
        (Topic::PastTask(hit), None) => (
            past_task(app, reader, hit, area),
            words::join([&hit.label, &hit.task], "/"),
        ),
        (_, None) => (help(area), "Help".into()),
    };
    sheet.draw(app, frame, area, &title, &mut reader.scroll);
}

fn draw_screen(app: &mut App, reader: &mut Reader, about: &About, frame: &mut Frame, area: Rect) {
    let card_cells = if area.width >= 80 && about.card().is_some() {
        (area.width / 4).clamp(24, 40)
    } else {
        0
    };
    let [side, main] =
        Layout::horizontal([Constraint::Length(card_cells), Constraint::Fill(1)]).areas(area);
    let title = format!(
        "Watching {} on {}",
        about.name(),
        app.board.host_of(about.home())
    );
    let mut sheet = Sheet::new(main, usize::MAX);
    for line in reader
        .screen
        .iter()
        .flat_map(|screen| screen.trim_end().lines())
    {
        sheet.line(cut(line.trim_end(), sheet.width));
    }
    sheet.pin();
    if reader.screen.is_none() && reader.problem.is_empty() {
        sheet.line("Fetching…".yellow());
    }
    sheet.text("", &reader.problem, PLAIN.yellow());
    frame.render_widget(Clear, area);
    app.hits.push((main, Hit::Dialog));
    sheet.draw_at(app, frame, main, &title, &mut reader.scroll);
    if let Some(card) = about.card() {
        let face = face(app, &Item::Card(card.clone()));
        let lines = boxed(&face, side.width.saturating_sub(1).into(), true);
        frame.render_widget(Paragraph::new(lines), side);
    }
}

fn help(area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, 80);
    for (heading, scope) in keys::SECTIONS {
        sheet.heading(heading);
        for binding in keys::in_section(scope) {
            sheet.text(
                format!("{:<17}", binding.label()).bold(),
                binding.help,
                PLAIN,
            );
        }
    }
    sheet.heading("With the mouse");
    sheet.text("", keys::MOUSE, PLAIN);
    sheet
}

fn past_task(app: &App, reader: &Reader, hit: &Happening, area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, 96);
    sheet.text("", &hit.title, PLAIN.bold());
    sheet.text("", "It is no longer on the board.", DIM);
    sheet.problem(&reader.problem);
    sheet.gap();
    for it in reader
        .history
        .iter()
        .flat_map(|it| it.iter().rev())
        .take(MOST_HAPPENINGS)
    {
        detail::happening(
            &mut sheet,
            it,
            &words::join([&it.title, &it.detail], " · "),
            app.now,
        );
    }
    sheet
}

fn history(app: &App, reader: &Reader, area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, 120);
    sheet.problem(&reader.problem);
    let Some(history) = &reader.history else {
        sheet.text(
            "",
            if reader.problem.is_empty() {
                "Fetching…"
            } else {
                ""
            },
            DIM,
        );
        return sheet;
    };
    let only = reader.only.map_or("", Class::name);
    let history: Vec<&Happening> = history.iter().rev().filter(|it| it.is_of(only)).collect();
    if history.is_empty() {
        sheet.text(
            "",
            "Nothing is known to have happened in the last week.",
            DIM,
        );
    }
    let is_since_last_look =
        |it: &&Happening| app.away.since.is_some_and(|since| it.noticed_at >= since);
    let (recent, earlier): (Vec<_>, Vec<_>) = history.iter().copied().partition(is_since_last_look);
    let (bad_news, recent): (Vec<_>, Vec<_>) = recent.into_iter().partition(|it| it.is_bad_news());
    let mut room = MOST_HAPPENINGS;
    for (heading, mut happenings) in [
        ("Bad news since you last looked", bad_news),
        ("Since you last looked", recent),
        ("The last week", earlier),
    ] {
        happenings.truncate(room);
        room -= happenings.len();
        if !happenings.is_empty() {
            sheet.heading(heading);
        }
        for happening in happenings {
            detail::happening(&mut sheet, happening, &words::about(happening), app.now);
        }
    }
    if history.len() > MOST_HAPPENINGS {
        sheet.heading("`deck log` has the rest.");
    }
    sheet
}
