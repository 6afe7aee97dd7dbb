//! The row of tabs.

use super::text::{DIM, PLAIN, Pen, cut, width};
use crate::tui::{
    app::{App, Hit},
    keys::Command,
};
use fleet_model::board::{Card, Column, HomeView};
use fleet_model::{face::NEW, words};
use ratatui::{buffer::Buffer, layout::Rect, style::Stylize, text::Span};
use std::{ops::RangeInclusive, sync::Arc};

/// Whether any of its agents is at work. Empty if it has none in Herdr.
fn activity(home: &HomeView) -> &'static str {
    let report = home.report();
    let panes = report
        .tasks
        .iter()
        .filter_map(|task| task.pane.as_deref())
        .chain(&report.supervisor);
    let mut agents = panes.filter(|pane| !pane.agent.is_empty()).peekable();
    if !home.state.live || agents.peek().is_none() {
        ""
    } else if agents.any(|pane| ["working", "blocked"].contains(&pane.status.as_str())) {
        "●"
    } else {
        "○"
    }
}

/// `None` is All.
pub(super) fn label(app: &App, home: Option<&HomeView>) -> String {
    let Some(home) = home else {
        return format!("All ({})", app.open_cards);
    };
    let is_counted =
        |card: &&Arc<Card>| !card.answered && (card.column != Column::Landed || app.shows_landed());
    let count = match home.report().bearings {
        Some(_) => format!("({})", home.cards.iter().filter(is_counted).count()),
        None => String::new(),
    };
    let news = if app.memory.marks.has_news(&home.state.id) {
        NEW
    } else {
        ""
    };
    let trouble = words::trouble(home)
        .map(|word| format!("· {word}"))
        .unwrap_or_default();
    words::join(
        [
            activity(home),
            &cut(&home.state.label, 24),
            &count,
            news,
            &trouble,
        ],
        " ",
    )
}

/// The tabs in sight grow outwards from the current one, leaving room to say how many are not.
fn in_sight(
    current: usize,
    last_tab: usize,
    room: usize,
    width_of: impl Fn(usize) -> usize,
) -> RangeInclusive<usize> {
    let (mut first, mut last, mut used) = (current, current, width_of(current));
    loop {
        let fits = |first: usize, last: usize, added: usize| {
            let counters = 5 * usize::from(first > 0) + 6 * usize::from(last < last_tab);
            used + width_of(added) + counters <= room
        };
        let right = Some(last + 1).filter(|next| *next <= last_tab && fits(first, *next, *next));
        let left = first.checked_sub(1).filter(|next| fits(*next, last, *next));
        let next = if current - first <= last - current {
            left.or(right)
        } else {
            right.or(left)
        };
        let Some(next) = next else {
            return first..=last;
        };
        first = first.min(next);
        last = last.max(next);
        used += width_of(next);
    }
}

pub(super) fn draw(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (board, current) = (app.board.clone(), app.tab_index());
    let home = |tab: usize| tab.checked_sub(1).map(|index| &*board.homes[index]);
    let padded = |tab: usize| format!(" {} ", label(app, home(tab)));
    let mut pen = Pen { buffer, rest: area };
    pen.write(match (app.sample, area.width) {
        (true, 60..) => " SAMPLE DATA ".yellow().reversed(),
        (true, _) => " SAMPLE ".yellow().reversed(),
        (false, 100..) => " Fleet Deck ".bold(),
        (false, _) => "".into(),
    });
    let tabs = in_sight(current, board.homes.len(), pen.room(), |tab| {
        width(&padded(tab))
    });
    let (before, after) = (*tabs.start(), board.homes.len() - tabs.end());
    let mut hits = Vec::new();
    if before > 0 {
        hits.push((
            pen.write(format!(" ‹{before}").dim()),
            Hit::Command(Command::Tabs),
        ));
    }
    for tab in tabs {
        let style = match home(tab).filter(|home| words::trouble(home).is_some()) {
            Some(troubled) if troubled.is_settled() => PLAIN.red(),
            Some(_) => DIM,
            None => PLAIN,
        };
        let is_shown = tab == current && app.needs_list.is_none();
        let style = if is_shown {
            style.reversed().bold()
        } else {
            style
        };
        let id = home(tab).map(|home| home.state.id.clone());
        hits.push((pen.write(Span::styled(padded(tab), style)), Hit::Tab(id)));
    }
    if after > 0 {
        hits.push((
            pen.write(format!(" {after}›").dim()),
            Hit::Command(Command::Tabs),
        ));
    }
    app.hits.extend(hits);
}
