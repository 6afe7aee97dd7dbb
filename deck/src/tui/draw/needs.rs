//! The list of needs, with the selected one's context beside it or under it.

use super::{
    context,
    sheet::Sheet,
    text::{DIM, PLAIN, Pen, need_colour, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    needs_list::NeedsList,
};
use fleet_model::{
    face::NEW,
    needs::{Need, Turn},
    words,
};
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::Span,
};

/// From this width on, the context is beside the list.
const SIDE_BY_SIDE: u16 = 170;
/// Below this height there is room for the list alone.
const LEAST_FOR_CONTEXT: u16 = 10;

enum Row {
    Heading(String),
    Need(usize),
}

/// The cells that the widest badge and the widest name take, each with a gap after it.
struct Columns {
    badge: usize,
    name: usize,
}

impl Columns {
    /// Most kinds fit in this, so the column seldom moves.
    const LEAST_BADGE: usize = 11;

    fn that_fit(needs: &[Need]) -> Self {
        let widest = |cells: fn(&Need) -> usize| needs.iter().map(cells).max().unwrap_or(0);
        Self {
            badge: widest(|need| need.kind.word().len() + 3).max(Self::LEAST_BADGE),
            name: widest(|need| need.label().len() + need.id().len() + 2),
        }
    }
}

fn rows(list: &NeedsList) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut next = 0;
    for group in list
        .rows
        .chunk_by(|one, other| list.shows_later || one.turn == other.turn)
    {
        let heading = match group[0].turn {
            _ if list.shows_later => "Later",
            Turn::Captain => "Needs you",
            Turn::FirstMate => "In hand",
        };
        rows.push(Row::Heading(format!("{heading} ({})", group.len())));
        rows.extend((next..next + group.len()).map(Row::Need));
        next += group.len();
    }
    rows
}

pub(super) fn draw(app: &mut App, list: &mut NeedsList, frame: &mut Frame, area: Rect) {
    let Some(need) = list.selected() else {
        return draw_empty(app, list, frame, area);
    };
    let rows = rows(list);
    let [list_area, context_area] = if area.width >= SIDE_BY_SIDE {
        let [list, _, context] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .areas(area);
        [list, context]
    } else if area.height >= LEAST_FOR_CONTEXT {
        let height = rows.len().min(usize::from(area.height) * 11 / 20);
        Layout::vertical([Constraint::Length(height as u16), Constraint::Fill(1)]).areas(area)
    } else {
        [area, Rect::ZERO]
    };
    // A dialog has the context that it needs, and two boxes would run together.
    if !context_area.is_empty() && app.dialog.is_none() {
        let mut sheet = Sheet::new(context_area, usize::MAX);
        context::describe(app, &mut sheet, need);

        let title = need.name();
        app.hits.push((context_area, Hit::Context));
        sheet.draw_at(app, frame, context_area, &title, &mut list.context_scroll);
    }
    draw_rows(app, list, &rows, frame, list_area);
}

fn draw_rows(app: &mut App, list: &mut NeedsList, rows: &[Row], frame: &mut Frame, area: Rect) {
    let height = usize::from(area.height);
    let at = rows
        .iter()
        .position(|row| matches!(row, Row::Need(index) if *index == list.cursor))
        .unwrap_or(0);
    let with_neighbours = if height >= 3 {
        at.saturating_sub(1)..at + 2
    } else {
        at..at + 1
    };
    list.scroll = scrolled(list.scroll, Some(with_neighbours), rows.len(), height);
    let columns = Columns::that_fit(&list.rows);
    for (y, line) in rows.iter().skip(list.scroll).take(height).enumerate() {
        let mut pen = Pen {
            buffer: frame.buffer_mut(),
            rest: row(area, y),
        };
        let hidden = rows
            .iter()
            .skip(list.scroll + y)
            .filter(|it| matches!(it, Row::Need(_)));
        match line {
            _ if height >= 3 && y + 1 == height && list.scroll + height < rows.len() => {
                pen.write(Span::styled(format!("   ↓ {} more", hidden.count()), DIM));
            }
            Row::Heading(heading) => {
                pen.write(Span::styled(format!(" {heading}"), PLAIN.bold()));
            }
            Row::Need(index) => {
                draw_need(
                    app,
                    &mut pen,
                    &list.rows[*index],
                    *index == list.cursor,
                    &columns,
                );
                app.hits.push((row(area, y), Hit::Need(*index)));
            }
        }
    }
}

/// Narrowing drops the home, then the name, then the wait.
fn draw_need(app: &App, pen: &mut Pen, need: &Need, is_selected: bool, columns: &Columns) {
    let cells = pen.room();
    let base = if need.turn == Turn::Captain {
        PLAIN
    } else {
        DIM
    };
    let (pointer, base) = if is_selected {
        ("▸", base.reversed())
    } else {
        ("", base)
    };
    let flag = if need.refused.is_some() {
        "refused".into()
    } else if let Some(receipt) = &need.handled_by {
        words::standing(receipt).into()
    } else if !need.home.live {
        need.home.link().word().into()
    } else if app.memory.marks.is_new_need(need) {
        NEW.into()
    } else {
        String::new()
    };
    let badge = words::need_badge(need);
    pen.write_cell(pointer, 2, base);
    pen.write_cell(
        &format!("{:>4}", words::need_waited(need, app.now)),
        if cells >= 30 { 5 } else { 0 },
        base,
    );
    pen.write_cell(
        &badge,
        (width(&badge) + 1).max(if cells >= 30 { columns.badge } else { 0 }),
        base.patch(need_colour(need.kind)),
    );
    pen.write_cell(
        &need.name(),
        if cells >= 56 {
            columns.name.min(cells / 3)
        } else {
            0
        },
        base.bold(),
    );
    pen.write_cell(
        &flag,
        if flag.is_empty() { 0 } else { width(&flag) + 1 },
        base.cyan(),
    );
    pen.write_cell(&fleet_proto::text::line(&need.gist()), pen.room(), base);
}

/// It says that nothing waits only if that is known.
fn draw_empty(app: &mut App, list: &NeedsList, frame: &mut Frame, area: Rect) {
    let mut sheet = Sheet::new(area, 60);
    let (title, verdict) = match (app.filter.is_empty(), list.shows_later) {
        (false, _) => ("Needs you", "Nothing matches the filter. Esc clears it."),
        (true, true) => ("Later", "No call is put off."),
        (true, false) if app.board.knows_every_need() => ("Needs you", "Nothing needs you."),
        (true, false) => ("Needs you", "Nothing is known to wait."),
    };
    sheet.text("", verdict, PLAIN);
    if !app.board.is_current() {
        sheet.problem("Some home is not current, so there may be more. H shows which.");
    }
    sheet.draw(app, frame, area, title, &mut 0);
}
