//! The help, a card's detail, a document, and an agent's screen beside its card.

use super::{
    card::face,
    modal::{Sheet, frame_box},
    text::{colour, cut, row, scrolled},
};
use crate::{
    tui::{
        app::{App, Hit},
        dialogs::{Reader, Topic},
        grid::Item,
        keys::{self, Command, Scope},
    },
    words,
};
use aggregator::Card;
use fleet_proto::Event;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::Line,
    widgets::{Clear, Paragraph},
};
use std::sync::Arc;

const PLAIN: Style = Style::new();

pub(super) fn draw(app: &mut App, reader: &mut Reader, frame: &mut Frame, area: Rect) {
    let Some(card) = reader.topic.card(&app.board) else {
        return help(area).draw(app, frame, area, "Help", &mut reader.scroll);
    };
    let name = format!("{}/{}", card.home, card.id());
    match reader.topic {
        Topic::Screen(_) => screen(app, reader, card, frame, area),
        Topic::Document(_, kind) => {
            let place = area.centered_horizontally(Constraint::Length(104));
            let inner = frame_box(app, frame, place, &format!("{kind} · {name}"), "");
            if reader.wrapped.0 != usize::from(inner.width) {
                let lines = textwrap::wrap(
                    reader.text.as_deref().unwrap_or_default(),
                    usize::from(inner.width).max(8),
                );
                reader.wrapped = (
                    inner.width.into(),
                    lines.into_iter().map(String::from).collect(),
                );
            }
            text(app, reader, frame, inner);
        }
        _ => detail(app, &card, area).draw(app, frame, area, &name, &mut reader.scroll),
    }
}

fn text(app: &mut App, reader: &mut Reader, frame: &mut Frame, area: Rect) {
    let state = if reader.text.is_none() && reader.problem.is_empty() {
        "Fetching…"
    } else {
        &reader.problem
    };
    let state = if state.is_empty() {
        Vec::new()
    } else {
        super::text::paragraph("".into(), state, PLAIN.yellow(), area.width.into())
    };
    app.page = usize::from(area.height).saturating_sub(state.len());
    reader.scroll = scrolled(reader.scroll, None, reader.wrapped.1.len(), app.page);
    let lines = reader
        .wrapped
        .1
        .iter()
        .skip(reader.scroll)
        .map(|line| Line::from(line.as_str()));
    for (y, line) in state
        .into_iter()
        .chain(lines)
        .take(area.height.into())
        .enumerate()
    {
        frame.render_widget(line, row(area, y));
    }
}

fn screen(app: &mut App, reader: &mut Reader, card: Arc<Card>, frame: &mut Frame, area: Rect) {
    let [side, main] = Layout::horizontal([
        Constraint::Length(if area.width >= 80 {
            (area.width / 4).clamp(24, 40)
        } else {
            0
        }),
        Constraint::Fill(1),
    ])
    .areas(area);
    frame.render_widget(Clear, area);
    let title = format!(
        "Watching {}/{} on {}",
        card.home,
        card.id(),
        words::host(&card.source)
    );
    let inner = frame_box(app, frame, main, &title, "");
    frame.render_widget(
        Paragraph::new(
            face(app, &Item::Card(card)).boxed(side.width.saturating_sub(1).into(), true),
        ),
        side,
    );
    if reader.wrapped.0 != usize::from(inner.width) {
        let lines = reader
            .text
            .as_deref()
            .unwrap_or_default()
            .trim_end()
            .lines();
        reader.wrapped = (
            inner.width.into(),
            lines
                .map(|line| cut(line.trim_end(), inner.width.into()))
                .collect(),
        );
        // The end of a screen is where things happen.
        reader.scroll = usize::MAX;
    }
    text(app, reader, frame, inner);
}

fn help(area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, 72);
    for (heading, scope) in keys::SECTIONS {
        sheet.gap();
        sheet.line(heading.yellow().bold());
        for binding in keys::in_scope(scope)
            .filter(|binding| scope == Scope::Board || !binding.scopes.contains(&Scope::Board))
        {
            sheet.text(
                format!("{:<16}", binding.label()).bold(),
                binding.help,
                PLAIN,
            );
        }
    }
    sheet.gap();
    sheet.line("With the mouse".yellow().bold());
    sheet.text("", keys::MOUSE, PLAIN);
    sheet
}

fn detail(app: &App, card: &Card, area: Rect) -> Sheet {
    let (mut sheet, task, row) = (
        Sheet::new(area, 96),
        card.task().cloned().unwrap_or_default(),
        card.row(),
    );
    let ago = |time: i64| {
        if time > 0 {
            format!("{} ago", words::span(app.now.saturating_sub(time)))
        } else {
            String::new()
        }
    };
    sheet.text("", card.title(), PLAIN.bold());
    sheet.text(
        "",
        &words::join(
            [&words::badge(card), card.column.heading(), &card.detail],
            " · ",
        ),
        colour(card.badge),
    );
    sheet.text("", card.body(), PLAIN);
    for note in words::call_notes(card) {
        sheet.text("", &note, PLAIN.yellow());
    }
    sheet.gap();
    let health = app
        .board
        .home(&card.source.id)
        .map(|home| words::health(home, app.now))
        .unwrap_or_default();
    let pane = card.pane().map(|pane| {
        words::join(
            [
                &pane.id,
                &pane.status,
                &if pane.tokens.is_empty() {
                    String::new()
                } else {
                    format!("↓ {} tokens", pane.tokens)
                },
            ],
            " · ",
        )
    });
    let silent = if card.silence(app.now).is_some() {
        "silent for a working task"
    } else {
        ""
    };
    let facts = [
        (
            "Home",
            format!("{} on {} · {health}", card.home, words::host(&card.source)),
        ),
        ("Repo", row.repo.clone()),
        (
            "Agent",
            words::join([&task.harness, &task.model, &task.effort], " · "),
        ),
        ("Pane", pane.unwrap_or_default()),
        ("Worktree", card.worktree().into()),
        ("Blocked by", row.blocked_by.clone()),
        (
            "Asked",
            match ago(row.opened_at) {
                age if age.is_empty() || card.is_age_exact() => age,
                age => format!("at least {age}"),
            },
        ),
        ("Started", ago(task.started_at)),
        (
            "Last event",
            words::join([&ago(task.event_at), silent], " · "),
        ),
        ("Link", card.link().unwrap_or(&row.artifact).into()),
    ];
    facts
        .iter()
        .for_each(|(name, fact)| sheet.text(format!("{name:<12}").dim(), fact, PLAIN));
    let keyed = |event: &Event| {
        words::join(
            [
                &event.verb,
                &if ["", "default"].contains(&event.key.as_str()) {
                    String::new()
                } else {
                    format!("[{}]", event.key)
                },
            ],
            " ",
        )
    };
    for (heading, events) in [
        ("Open decisions and blockers", &task.open),
        ("Recent status lines", &task.events),
    ] {
        if !events.is_empty() {
            sheet.gap();
            sheet.line(heading.yellow());
            events.iter().for_each(|event| {
                sheet.text(
                    "  ",
                    &words::join([&keyed(event), &event.note], ": "),
                    PLAIN,
                )
            });
        }
    }
    sheet.gap();
    let has_agent = crate::panes::needs_agent(card).is_ok();
    let offered = |command: Command| match command {
        Command::OpenLink | Command::CopyLink => card.link().is_some(),
        Command::Steer | Command::Interrupt | Command::Relaunch | Command::End => {
            card.source.controls && has_agent
        }
        Command::Pane | Command::Peek => has_agent,
        _ => matches!(command, Command::Brief | Command::Report),
    };
    for binding in keys::in_scope(Scope::Detail).filter(|binding| offered(binding.command)) {
        let start = sheet.len();
        sheet.text(
            format!("{:<3}", binding.key()).bold(),
            binding.help,
            PLAIN.dim(),
        );
        sheet.mark(start, Hit::Command(binding.command));
    }
    sheet
}
