//! What surrounds the cards: the tabs, the status line and the footer.

use super::{
    card::NEW,
    text::{Pen, cut, paragraph, row, width},
};
use crate::{
    tui::{
        app::{App, Hit},
        dialogs::Dialog,
        keys::{self, Command},
    },
    words,
};
use aggregator::{Column, HomeView};
use fleet_proto::{Link, Stage};
use ratatui::{
    Frame,
    buffer::Buffer,
    layout::{Margin, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

/// `None` is All.
pub(super) fn tab_label(app: &App, home: Option<&HomeView>) -> String {
    let Some(home) = home else {
        return format!(
            "All ({})",
            app.board.all.iter().filter(|card| !card.answered).count()
        );
    };
    let report = home.report();
    let mut panes = report
        .tasks
        .iter()
        .filter_map(|task| task.pane.as_ref())
        .chain(&report.supervisor)
        .filter(|pane| !pane.agent.is_empty())
        .peekable();
    let dot = match panes.peek().is_some() && home.state.live {
        true if panes.any(|pane| ["working", "blocked"].contains(&pane.status.as_str())) => "●",
        true => "○",
        false => "",
    };
    let counted = home
        .cards
        .iter()
        .filter(|card| !card.answered && (card.column != Column::Landed || app.shows_landed()));
    let count = if report.bearings.is_some() {
        format!("({})", counted.count())
    } else {
        String::new()
    };
    let trouble = words::trouble(home)
        .map(|word| format!("· {word}"))
        .unwrap_or_default();
    words::join(
        [
            dot,
            &cut(&home.state.label, 24),
            &count,
            if app.memory.has_news(&home.state.id) {
                NEW
            } else {
                ""
            },
            &trouble,
        ],
        " ",
    )
}

pub(super) fn tabs(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (board, current) = (app.board.clone(), app.tab_index());
    let home = |index: usize| index.checked_sub(1).map(|index| &*board.homes[index]);
    let label = |index: usize| format!(" {} ", tab_label(app, home(index)));
    let mut pen = Pen { buffer, rest: area };
    if app.sample {
        pen.write(
            if area.width >= 60 {
                " SAMPLE DATA "
            } else {
                " SAMPLE "
            }
            .yellow()
            .reversed(),
        );
    } else if area.width >= 100 {
        pen.write(" Fleet Deck ".bold());
    }
    // The tabs in sight grow outwards from the current one, leaving room to say how many are not.
    let (mut first, mut last, mut used) = (current, current, width(&label(current)));
    loop {
        let fits = |first: usize, last: usize, index: usize| {
            used + width(&label(index))
                + if first > 0 { 5 } else { 0 }
                + if last < board.homes.len() { 6 } else { 0 }
                <= pen.room()
        };
        let right =
            Some(last + 1).filter(|next| *next <= board.homes.len() && fits(first, *next, *next));
        let left = first.checked_sub(1).filter(|next| fits(*next, last, *next));
        let Some(next) = (if current - first <= last - current {
            left.or(right)
        } else {
            right.or(left)
        }) else {
            break;
        };
        (first, last, used) = (first.min(next), last.max(next), used + width(&label(next)));
    }
    let mut hits = Vec::new();
    if first > 0 {
        hits.push((
            pen.write(format!(" ‹{first}").dim()),
            Hit::Command(Command::Tabs),
        ));
    }
    for index in first..=last {
        let style = match home(index).map(|home| (words::trouble(home), home.is_settled())) {
            Some((Some(_), true)) => Style::new().red(),
            Some((Some(_), false)) => Style::new().dim(),
            _ => Style::new(),
        };
        let style = if index == current {
            style.reversed().bold()
        } else {
            style
        };
        hits.push((
            pen.write(Span::styled(label(index), style)),
            Hit::Tab(home(index).map(|home| home.state.id.clone())),
        ));
    }
    if last < board.homes.len() {
        hits.push((
            pen.write(format!(" {}›", board.homes.len() - last).dim()),
            Hit::Command(Command::Tabs),
        ));
    }
    app.hits.extend(hits);
}

/// What is amiss with the tab on screen, in one line.
fn health(app: &App) -> Option<String> {
    let (board, now) = (&app.board, app.now);
    if let Some(server) = board
        .server
        .as_ref()
        .filter(|server| server.link != Link::Online)
    {
        let since = if server.last_seen == 0 {
            "never seen".into()
        } else {
            format!("last seen {} ago", words::since(server.last_seen, now))
        };
        let cause = server
            .problem
            .trim_start_matches(&format!("the team server {}: ", server.address));
        return Some(match server.link {
            Link::Offline => format!("team server unreachable, {since}: {cause}"),
            Link::Connecting => format!("team server connecting, {since}"),
            _ => format!("team server: {cause}"),
        });
    }
    let describe = |home: &HomeView| {
        let health = words::trouble(home)
            .map(|_| words::health(home, now))
            .unwrap_or_default();
        words::join(
            [home.state.label.clone(), health]
                .into_iter()
                .chain(home.problems().into_iter().take(home.is_settled().into())),
            ": ",
        )
    };
    let mut troubled = app
        .home()
        .map_or(&board.homes[..], std::slice::from_ref)
        .iter()
        .filter(|home| words::trouble(home).is_some() || !home.problems().is_empty());
    match (troubled.next(), troubled.count()) {
        (None, _) => board.notices.first().cloned(),
        (Some(home), 0) => Some(describe(home)),
        (Some(home), more) => Some(format!(
            "{} homes need a look (H) · {}",
            more + 1,
            describe(home)
        )),
    }
}

pub(super) fn status(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (board, mut pen) = (app.board.clone(), Pen { buffer, rest: area });
    let calls = match app.open_calls {
        0 if board.is_current() => " no calls".dim(),
        0 => " no calls known".into(),
        calls => format!(" ⚑ {}", words::count(calls, "call"))
            .yellow()
            .bold(),
    };
    let mut parts = vec![(calls, Command::Inbox)];
    if app.later_calls > 0 {
        parts.push((format!("{} later", app.later_calls).into(), Command::Inbox));
    }
    if !app.filter.value().is_empty() {
        parts.push((format!("/{}", app.filter.value()).cyan(), Command::Filter));
    }
    for (stage, word) in [(Stage::Held, "held"), (Stage::Unknown, "unconfirmed")] {
        let count = board
            .receipts
            .iter()
            .filter(|receipt| receipt.stage() == stage && app.now - receipt.created_at < 86_400)
            .count();
        parts.extend((count > 0).then(|| (format!("{count} {word}").cyan(), Command::Receipts)));
    }
    if !board.others.is_empty() {
        let (others, blocked) = (
            words::count(board.others.len(), "other agent"),
            board
                .others
                .iter()
                .filter(|other| other.pane.status == "blocked")
                .count(),
        );
        parts.push((
            match (blocked, area.width) {
                (0, ..70) => format!("{} other", board.others.len()).dim(),
                (0, _) => others.dim(),
                (_, ..70) => format!("⛔ {blocked} other").red(),
                _ => format!("{others} ⛔ {blocked} blocked").red(),
            },
            Command::Tabs,
        ));
    }
    parts.extend(health(app).map(|health| (health.red(), Command::Hosts)));
    for (index, (span, command)) in parts.into_iter().enumerate() {
        if index > 0 {
            pen.write(" · ".dim());
        }
        app.hits.push((
            pen.write(span),
            if command == Command::Tabs {
                Hit::Tab(None)
            } else {
                Hit::Command(command)
            },
        ));
    }
}

/// Says why a tab has no cards. It says that all is well only if it is known to be.
pub(super) fn empty(app: &App, buffer: &mut Buffer, area: Rect) {
    let current = app
        .home()
        .map_or(app.board.is_current(), |home| home.is_current());
    let problems = app
        .home()
        .map_or_else(|| health(app).into_iter().collect(), |home| home.problems());
    let verdict = match () {
        () if !app.filter.value().is_empty() => "No card matches the filter. Esc clears it.",
        () if current && app.board.homes.is_empty() => "There is no home on this board.",
        () if current => "Nothing is planned, under way or waiting here.",
        () => "No cards are known here yet.",
    };
    let area = area.inner(Margin::new(2, 1));
    let texts = [(verdict.to_owned(), Style::new())].into_iter().chain(
        problems
            .into_iter()
            .map(|problem| (problem, Style::new().red())),
    );
    let lines = texts.flat_map(|(text, style)| {
        paragraph("".into(), &text, style, area.width.into())
            .into_iter()
            .chain([Line::default()])
    });
    Paragraph::new(lines.collect::<Vec<_>>()).render(area, buffer);
}

fn notice_lines(app: &App, cells: u16) -> Vec<Line<'static>> {
    app.notice
        .iter()
        .flat_map(|(notice, _)| paragraph(" ".into(), notice, Style::new().yellow(), cells.into()))
        .take(4)
        .collect()
}

/// A notice takes the rows that it needs, since its end is the next step.
pub(super) fn notice_rows(app: &App, cells: u16) -> u16 {
    notice_lines(app, cells).len().max(1) as u16
}

pub(super) fn footer(app: &mut App, frame: &mut Frame, area: Rect) {
    if app.notice.is_some() {
        return frame.render_widget(Paragraph::new(notice_lines(app, area.width)), area);
    }
    let mut pen = Pen {
        buffer: frame.buffer_mut(),
        rest: row(area, 0),
    };
    let mut cursor = None;
    if app.filtering {
        let field = pen.write(format!(" /{} ", app.filter.value()).cyan());
        cursor = Some((
            (field.x + 2 + app.filter.visual_cursor() as u16).min(field.right()),
            field.y,
        ));
    }
    let mut hints: Vec<_> = keys::in_scope(app.scope())
        .filter(|binding| !binding.hint.is_empty())
        .collect();
    if app.dialog.as_ref().is_some_and(Dialog::is_spent) {
        hints.retain(|binding| {
            ![Command::Pick, Command::Send, Command::NextField].contains(&binding.command)
        });
    }
    // The last hint is the way out, so it is the others that give way.
    while hints.len() > 1
        && hints
            .iter()
            .map(|binding| width(binding.key()) + binding.hint.len() + 3)
            .sum::<usize>()
            > pen.room() + 1
    {
        hints.remove(hints.len() - 2);
    }
    for binding in hints {
        let hint = if app.filtering && binding.command == Command::Open {
            "keep"
        } else {
            binding.hint
        };
        let place = pen
            .write(format!(" {}", binding.key()).bold())
            .union(pen.write(format!(" {hint}").dim()));
        pen.write(" ".into());
        app.hits.push((place, Hit::Command(binding.command)));
    }
    cursor
        .into_iter()
        .for_each(|cursor| frame.set_cursor_position(cursor));
}
