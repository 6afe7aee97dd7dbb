//! Everything about one card.

use super::{
    sheet::Sheet,
    text::{DIM, PLAIN, colour},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Reader,
    keys::{self, Command, Scope},
};
use fleet_model::{
    board::Card,
    events::Happening,
    needs::Kind,
    reads::ReadKind,
    verbs::{About, Offered},
    words,
};
use fleet_proto::text;
use ratatui::{layout::Rect, style::Stylize};
use std::sync::Arc;

pub(super) fn happening(sheet: &mut Sheet, happening: &Happening, about: &str, now: i64) {
    let line = words::join(
        [words::what_happened(happening), text::brief(about, 160)],
        ": ",
    );
    sheet.text(
        format!("{:>10}  ", words::when(happening, now)).dim(),
        &line,
        if happening.is_bad_news() {
            PLAIN.red()
        } else {
            PLAIN
        },
    );
}

pub(super) fn sheet(app: &App, card: &Arc<Card>, reader: &Reader, area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, 96);
    sheet.text("", card.title(), PLAIN.bold());
    let state = [&words::badge(card), card.column.heading(), card.reason()];
    sheet.text("", &words::join(state, " · "), colour(card.badge));
    sheet.text("", card.body(), PLAIN);
    for note in words::call_notes(card) {
        sheet.text("", &note, PLAIN.yellow());
    }
    sheet.gap();
    for (name, fact) in words::card_facts(card, &app.board, app.now) {
        sheet.text(format!("{name:<12}").dim(), &fact, PLAIN);
    }
    if let Some(task) = card.task() {
        for (heading, lines) in [
            ("Open decisions and blockers", &task.open),
            ("Recent status lines", &task.events),
        ] {
            if !lines.is_empty() {
                sheet.heading(heading);
            }
            lines
                .iter()
                .for_each(|line| sheet.text("  ", &words::status_line(line), PLAIN));
        }
    }
    let history = reader.history.as_ref().map_or(&[][..], |it| it);
    if !history.is_empty() {
        sheet.heading("History");
    }
    for it in history {
        let title = if it.title == card.title() {
            ""
        } else {
            &it.title
        };
        happening(
            &mut sheet,
            it,
            &words::join([title, &it.detail], " · "),
            app.now,
        );
    }
    sheet.problem(&reader.problem);
    sheet.gap();
    for binding in keys::in_scope(Scope::Detail).filter(|it| is_offered(app, it.command, card)) {
        let start = sheet.len();
        sheet.text(format!("{:<3}", binding.key()).bold(), binding.help, DIM);
        sheet.mark(start, Hit::Command(binding.command));
    }
    sheet
}

fn is_offered(app: &App, command: Command, card: &Arc<Card>) -> bool {
    let about = About::Card(card.clone());
    let is_offered = |what| app.board.check_offered(what, &about, app.now).is_ok();
    match command {
        Command::OpenLink | Command::CopyLink => card.link().is_some(),
        // The footer has it.
        Command::Ask => false,
        Command::Pane => is_offered(Offered::Read(ReadKind::Screen)),
        Command::Settle => app
            .needs
            .of_card(card)
            .any(|need| need.takes_a_reply() || need.kind == Kind::Merge),
        command => command.offer().is_some_and(is_offered),
    }
}
