//! A conversation, with the box for writing to a first mate under it.

use super::{
    markdown, pager,
    sheet::{Sheet, frame_box},
    text::{DIM, PLAIN, cut, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{Chat, Compose, Progress},
    effects::Effect,
    keys::Command,
};
use fleet_model::{
    chat::{self, Part},
    reads::Target,
    words,
};
use fleet_proto::{Entry, Role};
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::{Line, Span},
};
use std::sync::Arc;

type Lines = Vec<Line<'static>>;

fn said(entry: &Entry, target: &Target, now: i64, cells: usize) -> Lines {
    let style = match entry.role() {
        Role::Captain => PLAIN.yellow(),
        Role::Agent => PLAIN.green(),
        Role::Error => PLAIN.red(),
        Role::Firstmate | Role::Tool | Role::Thinking => PLAIN.blue(),
    };
    let age = (entry.at > 0).then(|| format!("{} ago", words::since(entry.at, now)));
    let heading = words::join(
        [chat::speaker(entry, target), age.unwrap_or_default()],
        " · ",
    );
    let mut lines = paragraph("".into(), &heading, style.bold(), cells);
    lines.extend(match entry.role() {
        Role::Error => paragraph("".into(), &entry.text, style, cells),
        _ => markdown::lines(&chat::with_its_line_breaks(&entry.text), cells),
    });
    lines
}

fn lay_out(app: &App, chat: &mut Chat, cells: usize) {
    let Some(transcript) = &chat.transcript else {
        return chat.view.lines = vec!["Fetching…".yellow().into()];
    };
    let entries = match chat.target {
        Target::FirstMate => &transcript.with_receipts(&app.board, &chat.home.id),
        _ => &transcript.entries,
    };
    let screen = transcript.screen.trim_end().lines();
    let mut lines: Lines = screen.map(|line| cut(line, cells).into()).collect();
    lines.extend(paragraph(
        "".into(),
        &words::no_transcript(transcript),
        PLAIN.yellow(),
        cells,
    ));
    for part in chat::parts(entries) {
        if lines.last().is_some_and(|line| line.width() > 0) {
            lines.push(Line::default());
        }
        match part {
            Part::Said(place) => lines.extend(said(&entries[place], &chat.target, app.now, cells)),
            Part::Folded(stretch) if chat.is_unfolded => {
                for entry in &entries[stretch] {
                    lines.push(format!("▾ {}", entry.label).dim().bold().into());
                    lines.extend(paragraph("  ".into(), &entry.text, DIM, cells));
                }
            }
            Part::Folded(stretch) => lines.push(
                cut(&format!("▸ {}", chat::summary(&entries[stretch])), cells)
                    .dim()
                    .into(),
            ),
        }
    }
    if entries.is_empty()
        && transcript.why_screen.is_empty()
        && transcript.problem.is_empty()
        && transcript.earlier.is_empty()
    {
        lines.push("Nothing has been said yet.".dim().into());
    }
    chat.mentioned.clear();
    for entry in entries
        .iter()
        .rev()
        .filter(|it| it.role() == Role::Agent)
        .take(20)
    {
        for (_, card) in app.board.mentions(&chat.home.id, &entry.text) {
            if !chat
                .mentioned
                .iter()
                .any(|it| it.call_id() == card.call_id())
            {
                chat.mentioned.push(card.clone());
            }
        }
    }
    if std::mem::take(&mut chat.has_grown_upward) {
        let more = lines.len() as isize - chat.view.lines.len() as isize;
        chat.view.scroll = chat.view.scroll.saturating_add_signed(more);
        chat.view.found = chat.view.found.map(|it| it.saturating_add_signed(more));
    }
    chat.view.lines = lines;
}

fn composer(app: &App, compose: &Compose, area: Rect) -> Sheet {
    let mut sheet = Sheet::new(area, usize::MAX);
    let hint = match compose.about.task() {
        "" => "write to the first mate".into(),
        task => format!("write about {task}; it decides nothing"),
    };
    for (_, editor) in &compose.fields {
        sheet.field("› ".bold(), editor, &hint, true);
    }
    sheet.pin();
    if let Progress::Refused(why) = &compose.progress {
        sheet.problem(why);
    } else if compose.would_be_held(&app.board) {
        sheet.text(
            "",
            &words::hold_until_it_returns(&compose.about.home().label),
            PLAIN.cyan(),
        );
    }
    sheet
}

pub(super) fn draw(app: &mut App, chat: &mut Chat, frame: &mut Frame, area: Rect) {
    let place = area.centered_horizontally(Constraint::Length(120));
    let sheet = chat.compose.as_ref().map(|it| composer(app, it, place));
    let rows = sheet.as_ref().map_or(0, |it| {
        it.len().min(usize::from(place.height / 3).max(1)) + 2
    });
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(rows as u16)]).areas(place);
    let (cells, height) = (
        above.width.saturating_sub(4).into(),
        usize::from(above.height.saturating_sub(2)),
    );
    let shape = format!(
        "{:?}",
        (
            chat.changes,
            chat.is_unfolded,
            cells,
            Arc::as_ptr(&app.board.receipts),
            app.now / 30
        )
    );
    if std::mem::replace(&mut chat.laid_out_for, shape) != chat.laid_out_for {
        lay_out(app, chat, cells);
    }
    let (wanted, total) = (
        if chat.follows_end {
            usize::MAX
        } else {
            chat.view.scroll
        },
        chat.view.lines.len(),
    );
    chat.view.scroll = scrolled(wanted, None, total, height);
    chat.follows_end = chat.view.scroll + height >= total && chat.view.search.is_empty();
    let (home, ticket) = (chat.home.id.clone(), app.ticket);
    app.effects.extend(
        chat.read_earlier()
            .map(|read| Effect::ReadEarlier(ticket, home, read)),
    );
    app.hits.push((place, Hit::Dialog));
    let title = format!(
        "{}/{} on {}",
        chat.home.label,
        chat.target.id(),
        app.board.host_of(&chat.home)
    );
    let inner = frame_box(frame, above, &title, &corner(app, chat, height));
    pager::draw_lines(&chat.view, frame, inner);
    mark_links(app, chat, frame, inner);
    if let (Some(sheet), Some(compose)) = (sheet, &mut chat.compose) {
        let title = words::join(["Message", compose.about.task()], " about ");
        sheet.draw_at(app, frame, below, &title, &mut compose.scroll);
    }
    app.page = height;
}

fn corner(app: &App, chat: &Chat, height: usize) -> String {
    let doing = app
        .board
        .home(&chat.home.id)
        .map(|home| words::doing(home, chat.target.id()));
    let has_more = chat
        .transcript
        .as_ref()
        .is_some_and(|it| !it.earlier.is_empty());
    let position = (!chat.follows_end).then(|| pager::position(&chat.view, height, has_more));
    let pointed = chat
        .pointed_card()
        .map(|card| format!("enter opens {}", card.id()));
    let problem = chat.transcript.as_ref().map(|it| it.problem.clone());
    let parts = [pointed, problem, position, doing];
    let all = words::join(parts.iter().flatten().map(|it| it.trim()), " · ");
    if all.is_empty() {
        all
    } else {
        format!(" {all} ")
    }
}

fn mark_links(app: &mut App, chat: &Chat, frame: &mut Frame, inner: Rect) {
    let (board, pointed) = (app.board.clone(), chat.pointed_card());
    for (y, line) in chat
        .view
        .lines
        .iter()
        .skip(chat.view.scroll)
        .take(inner.height.into())
        .enumerate()
    {
        let (place, text) = (row(inner, y), line.to_string());
        if matches!(line.spans.first(), Some(Span { content, .. }) if content.starts_with(['▸', '▾']))
        {
            app.hits.push((place, Hit::Command(Command::Unfold)));
        }
        for (range, card) in board.mentions(&chat.home.id, &text) {
            let link = Rect {
                x: place.x + width(&text[..range.start]) as u16,
                width: range.len() as u16,
                ..place
            };
            let is_pointed_at = pointed
                .as_ref()
                .is_some_and(|it| it.call_id() == card.call_id());
            frame.buffer_mut().set_style(
                link.intersection(place),
                if is_pointed_at {
                    PLAIN.reversed()
                } else {
                    PLAIN.underlined()
                },
            );
            app.hits.push((link, Hit::Card(card.call_id())));
        }
    }
}
