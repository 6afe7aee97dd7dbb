//! All that is known of one need, as it is shown in the list and above a reply.

use super::{
    markdown,
    sheet::Sheet,
    text::{DIM, PLAIN, need_colour},
};
use crate::tui::app::App;
use fleet_model::board::Card;
use fleet_model::{
    chat,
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
    if let Some(dialog) = need.dialog() {
        asked_in_dialog(sheet, need);
        dialog
            .options
            .iter()
            .for_each(|it| sheet.text("- ", &it.label, PLAIN));
    } else {
        let has_warnings = need.kind == Kind::Merge
            && need
                .card()
                .is_some_and(|it| !words::merge_warnings(it).is_empty());
        if need.detail() != need.title() {
            sheet.text(
                "",
                &need.detail(),
                if has_warnings { PLAIN.red() } else { PLAIN },
            );
        }
        sheet.text("", need.body(), PLAIN);
    }
    sheet.text("", &words::merge_facts(need), PLAIN.bold());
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
    fetched(app, sheet, need);
}

pub(super) fn asked_in_dialog(sheet: &mut Sheet, need: &Need) {
    sheet.text("", &need.detail(), PLAIN.yellow().bold());
    sheet.text("  ", need.body(), PLAIN);
}

fn add_markdown(sheet: &mut Sheet, text: &str, rest: &'static str) {
    let start = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    markdown::lines(start, sheet.width)
        .into_iter()
        .for_each(|line| sheet.line(line));
    if start.len() < text.len() {
        sheet.line(rest.dim());
    }
}

/// What the first mate has said to the captain's question about it.
pub(super) fn asked_back(app: &App, sheet: &mut Sheet, need: &Need) {
    let Some((asked, answer)) = app.context_of(need).and_then(|it| it.asked_back.as_ref()) else {
        return;
    };
    sheet.heading("You asked back");
    sheet.text("", &asked.text, DIM);
    match answer {
        Some(answer) => {
            sheet.text("", "The first mate answered", PLAIN.green());
            add_markdown(
                sheet,
                &chat::with_its_line_breaks(&answer.text),
                "… m has the rest",
            );
        }
        None => sheet.text("", "The first mate has not answered yet.", DIM),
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

fn fetched(app: &App, sheet: &mut Sheet, need: &Need) {
    if let Some(revision) = app.board.last_revision(need) {
        sheet.heading("You asked for changes");
        sheet.text("", &words::given(revision), PLAIN);
    }
    let Some(context) = app.context_of(need) else {
        return;
    };
    sheet.text(
        "",
        &context
            .since_revision
            .as_ref()
            .map(words::since_revision)
            .unwrap_or_default(),
        PLAIN.cyan(),
    );
    asked_back(app, sheet, need);
    if let Some(said) = context
        .last_words
        .as_ref()
        .filter(|_| need.kind != Kind::Report)
    {
        sheet.heading(&format!(
            "Its agent's last words, {} ago",
            words::since(said.at, app.now)
        ));
        add_markdown(
            sheet,
            &chat::with_its_line_breaks(&said.text),
            "… C has the rest",
        );
    }
    if let Some((task, report)) = &context.report {
        sheet.heading(&format!("The report of {task}"));
        match report {
            Ok(report) => add_markdown(sheet, report, "… B reads the rest"),
            Err(why) => sheet.problem(why),
        }
    }
}
