//! All that is known of one need, as it is shown in the list and above a reply.

use super::{
    markdown,
    sheet::Sheet,
    text::{DIM, PLAIN, need_colour},
};
use crate::tui::{app::App, needs_list::Preview};
use fleet_model::board::Card;
use fleet_model::{
    needs::{Kind, Need},
    words,
};
use ratatui::style::Stylize;

const STATUS_LINES: usize = 4;
/// The pager has the rest.
const PREVIEW_BYTES: usize = 6000;

pub(super) fn describe(app: &App, sheet: &mut Sheet, need: &Need) {
    let waited = match words::need_waited(need, app.now) {
        unknown if unknown.is_empty() => unknown,
        time => format!("waiting {time}"),
    };
    let facts = [
        &words::need_badge(need),
        &waited,
        app.board.host_of(&need.home),
    ];
    sheet.text("", &words::join(facts, " · "), need_colour(need.kind));
    let standing = words::need_standing(need, app.now);
    if need.refused.is_some() {
        sheet.problem(&standing);
    }
    if let Some(home) = app
        .board
        .home(&need.home.id)
        .filter(|home| home.is_outdated())
    {
        sheet.problem(&words::sentence(home, app.now));
    }
    sheet.text("", need.title(), PLAIN.bold());
    if need.detail() != need.title() {
        sheet.text("", &need.detail(), PLAIN);
    }
    sheet.text("", need.body(), PLAIN);
    sheet.text("", &words::pull_request(need), PLAIN.magenta());
    if need.refused.is_none() {
        sheet.text("", &standing, PLAIN.cyan());
    }
    if let Some(card) = need.card() {
        if let Some(hold) = card.hold() {
            sheet.problem(&hold.fault);
        }
        if need.kind != Kind::Report {
            status_lines(sheet, card);
        }
    }
}

fn status_lines(sheet: &mut Sheet, card: &Card) {
    let lines = card.task().map_or(&[][..], |task| &task.events);
    if !lines.is_empty() {
        sheet.gap();
    }
    for line in &lines[lines.len().saturating_sub(STATUS_LINES)..] {
        sheet.text("› ".dim(), &words::status_line(line), DIM);
    }
}

pub(super) fn preview(sheet: &mut Sheet, need: &Need, preview: Option<&Preview>) {
    let Some(preview) = preview.filter(|it| it.need_key == need.full_key()) else {
        return;
    };
    sheet.gap();
    match &preview.text {
        None => sheet.line("Fetching its report…".dim()),
        Some(Err(why)) => sheet.problem(why),
        Some(Ok(report)) => {
            let start = &report[..report.floor_char_boundary(PREVIEW_BYTES)];
            markdown::lines(start, sheet.width)
                .into_iter()
                .for_each(|line| sheet.line(line));
            if start.len() < report.len() {
                sheet.line("… enter reads the rest".dim());
            }
        }
    }
}
