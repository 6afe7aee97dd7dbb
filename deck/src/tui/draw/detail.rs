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
use aggregator::Card;
use fleet_model::{needs::Kind, words};
use fleet_proto::{Happening, text};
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
        PLAIN,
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
    for (name, fact) in facts(app, card) {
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
    let history = reader.history.as_deref().unwrap_or_default();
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
    let has_agent = crate::panes::needs_agent(card).is_ok();
    match command {
        Command::OpenLink | Command::CopyLink => card.link().is_some(),
        Command::Steer | Command::Interrupt | Command::Relaunch | Command::End => {
            card.source.controls && has_agent
        }
        Command::Pane | Command::Peek => has_agent,
        Command::PutOff => card.is_call(),
        Command::Settle => app
            .needs
            .of_card(card)
            .any(|need| need.takes_a_reply() || need.kind == Kind::Merge),
        Command::Brief | Command::Report => true,
        _ => false,
    }
}

/// Each with its name. Those that are not known are empty.
fn facts(app: &App, card: &Card) -> [(&'static str, String); 11] {
    let (task, row) = (card.task().cloned().unwrap_or_default(), card.row());
    let ago = |time: i64| match time {
        ..=0 => String::new(),
        time => format!("{} ago", words::span(app.now.saturating_sub(time))),
    };
    let health = app
        .board
        .home(&card.source.id)
        .map(|home| words::health(home, app.now));
    let home = format!("{} on {}", card.home, app.board.host_of(&card.source));
    let pane = card.pane().map(|pane| {
        let tokens = (!pane.tokens.is_empty()).then(|| format!("↓ {} tokens", pane.tokens));
        words::join([&pane.id, &pane.status, &tokens.unwrap_or_default()], " · ")
    });
    let asked = match ago(row.opened_at) {
        _ if !card.is_call() => String::new(),
        age if age.is_empty() || card.is_age_exact() => age,
        age => format!("at least {age}"),
    };
    let silent = card
        .silence(app.now)
        .map_or("", |_| "silent for a working task");
    [
        (
            "Home",
            words::join([home, health.unwrap_or_default()], " · "),
        ),
        ("Repo", row.repo.clone()),
        (
            "Agent",
            words::join([&task.harness, &task.model, &task.effort], " · "),
        ),
        ("Pane", pane.unwrap_or_default()),
        ("Worktree", card.worktree().into()),
        ("Blocked by", row.blocked_by.clone()),
        ("Asked", asked),
        ("Started", ago(task.started_at)),
        (
            "Last event",
            words::join([&ago(task.event_at), silent], " · "),
        ),
        ("Link", card.link().unwrap_or(&row.artifact).into()),
        (
            "Checks",
            task.pull.as_ref().map(words::checks).unwrap_or_default(),
        ),
    ]
}
