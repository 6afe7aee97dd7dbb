//! The rows under the tabs: what needs the captain, what is amiss, and what happened while they
//! were away.

use super::text::{DIM, PLAIN, Pen, row, width};
use crate::tui::{
    app::{App, Hit},
    keys::Command,
};
use fleet_model::{
    events::Topic,
    needs::Turn,
    receipts::{LAPSE_SECS, Stage},
    words::{self, Condition},
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};
use std::collections::BTreeSet;

const BETWEEN: &str = " · ";

#[derive(Clone)]
pub(super) struct Part {
    text: String,
    style: Style,
    hit: Hit,
}

fn part(text: String, style: Style, command: Command) -> Part {
    Part {
        text,
        style,
        hit: Hit::Command(command),
    }
}

fn cells(parts: &[Part]) -> usize {
    parts
        .iter()
        .map(|part| width(&part.text) + width(BETWEEN))
        .sum::<usize>()
        .saturating_sub(2)
}

fn headline(app: &App) -> String {
    let yours = &app.needs.waiting[..app.needs.count(Turn::Captain)];
    let needs_you = words::needs_you(&app.needs, &app.board);
    if yours.is_empty() {
        return needs_you;
    }
    format!(
        "⚑ {needs_you}: {}",
        words::tally(yours.iter().map(|need| Topic::Need(need.kind)))
    )
}

/// What else there is to count, the most pressing first.
fn counts(app: &App) -> Vec<Part> {
    let recent = app
        .board
        .receipts
        .iter()
        .take_while(|it| app.now - it.created_at < LAPSE_SECS);
    let counts = [
        (
            app.needs
                .iter()
                .filter(|need| need.refused.is_some())
                .count(),
            "refused (R)",
            PLAIN.red().bold(),
            Command::Receipts,
        ),
        (
            recent
                .clone()
                .filter(|it| it.stage == Stage::Unknown)
                .filter(|it| {
                    it.is_pending(app.now) || it.updated_at > app.memory.view().read_receipts_at
                })
                .count(),
            "unconfirmed (R)",
            PLAIN.cyan(),
            Command::Receipts,
        ),
        (
            recent
                .filter(|it| it.stage.wait().is_some() && !it.awaits_undo())
                .count(),
            "held",
            PLAIN.cyan(),
            Command::Receipts,
        ),
        (
            app.unread_replies.len(),
            "replied (M)",
            PLAIN.cyan(),
            Command::ReadReply,
        ),
        (
            app.needs.count(Turn::FirstMate),
            "in hand",
            DIM,
            Command::Needs,
        ),
        (app.needs.later.len(), "later", DIM, Command::Later),
    ];
    let counts = counts.into_iter().filter(|(number, ..)| *number > 0);
    let mut parts: Vec<Part> = counts
        .map(|(number, word, style, command)| part(format!("{number} {word}"), style, command))
        .collect();
    if !app.filter.is_empty() {
        parts.insert(
            0,
            part(
                format!("/{}", app.filter.text()),
                PLAIN.cyan(),
                Command::Filter,
            ),
        );
    }
    if !app.board.others.is_empty() {
        parts.push(Part {
            text: words::count(app.board.others.len(), "other agent"),
            style: DIM,
            hit: Hit::Tab(None),
        });
    }
    parts
}

/// The rows of a text, as far as `most_rows`. The last is cut when it is drawn.
fn wrapped(text: &str, room: usize, most_rows: usize, like: &Part) -> Vec<Vec<Part>> {
    // A number stays with its word.
    let text = text
        .replace(' ', "\u{a0}")
        .replace(",\u{a0}", ", ")
        .replace(":\u{a0}", ": ");
    let mut lines: Vec<String> = textwrap::wrap(&text, room.max(8))
        .into_iter()
        .map(String::from)
        .collect();
    let rest = lines.split_off(lines.len().min(most_rows) - 1).join(" ");
    let as_row = |line: &String| {
        vec![Part {
            text: line.replace('\u{a0}', " "),
            ..like.clone()
        }]
    };
    lines.iter().chain([&rest]).map(as_row).collect()
}

fn offer_of_agent(hosts: &BTreeSet<String>) -> Option<Part> {
    let named = match hosts.len() {
        0 | 1 => hosts.first()?.to_string(),
        count => words::count(count, "host"),
    };
    let text = format!("I installs this deck's agent on {named}");
    Some(part(text, DIM, Command::InstallAgent))
}

pub(super) fn rows(app: &App, screen: Rect) -> Vec<Vec<Part>> {
    let room = usize::from(screen.width).saturating_sub(1);
    let most_rows = usize::from(screen.height / 8).clamp(1, 3);
    let style = if app.needs.count(Turn::Captain) > 0 {
        PLAIN.yellow().bold()
    } else {
        DIM
    };
    let mut rows = wrapped(
        &headline(app),
        room,
        most_rows,
        &part(String::new(), style, Command::Needs),
    );
    let overview = app.overview();
    let (trouble, loading) = match overview.condition.clone() {
        Some(Condition::Trouble(text)) => (Some(part(text, PLAIN.red(), Command::Hosts)), None),
        Some(Condition::Loading(text)) => (None, Some(part(text, DIM, Command::Hosts))),
        None => (None, None),
    };
    for part in counts(app).into_iter().chain(trouble) {
        let has_spare_row = rows.len() <= most_rows && screen.height >= 8;
        match rows.last_mut() {
            Some(last)
                if !has_spare_row || cells(last) + width(BETWEEN) + width(&part.text) <= room =>
            {
                last.push(part)
            }
            _ => rows.push(vec![part]),
        }
    }
    // It passes quickly, so it never moves the cards.
    if let Some(last) = rows.last_mut() {
        last.extend(loading);
    }
    if let Some(offer) = offer_of_agent(&overview.hosts_without_agent) {
        let has_room =
            |row: &&mut Vec<Part>| cells(row) + width(BETWEEN) + width(&offer.text) <= room;
        if let Some(row) = rows.iter_mut().rfind(has_room) {
            row.push(offer);
        }
    }
    if screen.height >= 8
        && let Some(banner) = app.away.banner()
    {
        let like = part(String::new(), PLAIN.cyan(), Command::History);
        rows.extend(wrapped(&format!("{banner} (T)"), room, most_rows, &like));
    }
    rows
}

pub(super) fn draw(app: &mut App, rows: Vec<Vec<Part>>, buffer: &mut Buffer, area: Rect) {
    for (y, parts) in rows.into_iter().enumerate() {
        let mut pen = Pen {
            buffer,
            rest: row(area, y),
        };
        for (index, part) in parts.into_iter().enumerate() {
            pen.write(if index == 0 { " " } else { BETWEEN }.dim());
            app.hits
                .push((pen.write(Span::styled(part.text, part.style)), part.hit));
        }
    }
}
