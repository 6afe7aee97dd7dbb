//! The columns view. Lanes that do not fit leave the screen, and a breadcrumb names them all.

use super::{
    card::{boxed, face},
    text::{DIM, PLAIN, Pen, lane_colour, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    grid::{CARD_ROWS, Grid, Lane},
};
use fleet_model::board::Column;
use fleet_model::words::{self, Condition};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Offset, Rect},
    text::{Line, Span},
    widgets::{Paragraph, Widget},
};

const NARROWEST: usize = 25;
/// Empty lanes keep their whole headings while each of the others has this much.
const COMFORTABLE: usize = 32;
const WIDEST: usize = 72;

/// A lane's place in the grid, and its width.
struct Slot {
    lane: usize,
    cells: usize,
}

/// A lane's short name, and its shortest.
fn short_names(lane: &Lane) -> [&'static str; 2] {
    match lane.column {
        Some(Column::Charted) => ["Charted", "Next"],
        Some(Column::Underway) => ["Underway", "Work"],
        Some(Column::CaptainsCall) => ["Calls"; 2],
        Some(Column::AwaitingMerge) => ["Merge"; 2],
        Some(Column::Landed) => ["Landed"; 2],
        None => ["Other"; 2],
    }
}

fn heading(lane: &Lane, cells: usize) -> String {
    match format!("{} ({})", lane.heading, lane.count()) {
        whole if width(&whole) < cells => whole,
        _ => format!("{} ({})", short_names(lane)[0], lane.count()),
    }
}

/// Every lane, if each with cards can have `least` cells. An empty one has only its heading.
fn fit_all(grid: &Grid, cells: usize, least: usize, heading_cells: usize) -> Option<Vec<Slot>> {
    let if_empty = |lane: &Lane| {
        lane.items
            .is_empty()
            .then(|| width(&heading(lane, heading_cells)) + 2)
    };
    let filled = grid
        .lanes
        .iter()
        .filter(|lane| !lane.items.is_empty())
        .count();
    let rest = cells.checked_sub(grid.lanes.iter().filter_map(if_empty).sum())?;
    let share = (rest / filled.max(1)).min(WIDEST);
    let slot = |(index, lane)| Slot {
        lane: index,
        cells: if_empty(lane).unwrap_or(share),
    };
    (share >= least).then(|| grid.lanes.iter().enumerate().map(slot).collect())
}

/// The selected lane, then those that need the captain, then the work, for as many as fit.
fn fit_some(grid: &Grid, cells: usize) -> Vec<Slot> {
    const BY_WORTH: [Column; 4] = [
        Column::CaptainsCall,
        Column::AwaitingMerge,
        Column::Underway,
        Column::Charted,
    ];
    let mut lanes: Vec<usize> = (0..grid.lanes.len())
        .filter(|it| !grid.lanes[*it].items.is_empty())
        .collect();
    lanes.sort_by_key(|index| {
        let lane = &grid.lanes[*index];
        let worth = BY_WORTH.iter().position(|it| Some(*it) == lane.column);
        (
            *index != grid.lane,
            !lane.needs_captain,
            worth.unwrap_or(BY_WORTH.len()),
        )
    });
    lanes.truncate((cells / NARROWEST).max(1));
    lanes.sort_unstable();
    let cells = cells / lanes.len().max(1);
    lanes.into_iter().map(|lane| Slot { lane, cells }).collect()
}

pub(super) fn draw(app: &mut App, buffer: &mut Buffer, mut area: Rect) {
    let (grid, cells) = (&app.grid, area.width.into());
    let slots = fit_all(grid, cells, COMFORTABLE, usize::MAX)
        .or_else(|| fit_all(grid, cells, NARROWEST, 0))
        .unwrap_or_else(|| fit_some(grid, cells));
    if slots.len() < grid.lanes.len() {
        draw_breadcrumb(app, buffer, row(area, 0), &slots);
        area = area.intersection(area + Offset::new(0, 1));
    }
    app.page = area.height.saturating_sub(1).into();
    for slot in slots {
        area.width = slot.cells as u16;
        draw_lane(app, buffer, area, slot.lane);
        area.x += area.width;
    }
    app.grid.follow = false;
}

fn draw_breadcrumb(app: &mut App, buffer: &mut Buffer, area: Rect, slots: &[Slot]) {
    let roomy = |lane: &Lane| format!(" {} {} ", short_names(lane)[0], lane.items.len());
    let tight = |lane: &Lane| format!(" {} {}", short_names(lane)[1], lane.items.len());
    let has_room = app
        .grid
        .lanes
        .iter()
        .map(|lane| width(&roomy(lane)))
        .sum::<usize>()
        <= area.width.into();
    let mut pen = Pen { buffer, rest: area };
    for (index, lane) in app.grid.lanes.iter().enumerate() {
        let style = if slots.iter().any(|slot| slot.lane == index) {
            PLAIN.reversed()
        } else if lane.items.is_empty() {
            DIM
        } else {
            PLAIN
        };
        let crumb = if has_room { roomy(lane) } else { tight(lane) };
        let place = pen.write(Span::styled(crumb, style.fg(lane_colour(lane.column))));
        app.hits.push((place, Hit::Crumb(index)));
    }
}

fn draw_lane(app: &mut App, buffer: &mut Buffer, area: Rect, index: usize) {
    let (height, grid) = (app.page, &mut app.grid);
    let selected = (grid.lane == index).then_some(grid.index);
    let wanted = match selected {
        Some(card) if grid.follow => Some(card * CARD_ROWS..(card + 1) * CARD_ROWS),
        _ => None,
    };
    let lane = &mut grid.lanes[index];
    let total = lane.items.len() * CARD_ROWS;
    lane.scroll = scrolled(lane.scroll, wanted, total, height);

    let lane = &app.grid.lanes[index];
    let above = if lane.scroll > 0 { "↑" } else { "" };
    let below = if lane.scroll + height < total {
        "↓"
    } else {
        ""
    };
    let room = usize::from(area.width).saturating_sub(width(above) + width(below) + 1);
    let title = format!(" {} {above}{below}", heading(lane, room));
    let style = if lane.items.is_empty() {
        DIM
    } else {
        PLAIN.bold()
    };
    let mut pen = Pen {
        buffer,
        rest: row(area, 0),
    };
    pen.write(Span::styled(
        title.trim_end(),
        style.fg(lane_colour(lane.column)),
    ));

    let mut hits = vec![(area, Hit::Lane(index))];
    let in_sight = lane.scroll / CARD_ROWS
        ..(lane.scroll + height)
            .div_ceil(CARD_ROWS)
            .min(lane.items.len());
    for position in in_sight {
        let lines = boxed(
            &face(app, &lane.items[position]),
            area.width.into(),
            selected == Some(position),
        );
        for (offset, line) in lines.iter().enumerate() {
            if let Some(y) = (position * CARD_ROWS + offset).checked_sub(lane.scroll) {
                line.render(row(area, y + 1), buffer);
                hits.push((row(area, y + 1), Hit::Item(index, position)));
            }
        }
    }
    app.hits.extend(hits);
}

/// Says why a tab has no cards. It says that all is well only if it is known to be.
pub(super) fn draw_empty(app: &App, buffer: &mut Buffer, area: Rect) {
    let (is_current, problems) = match (
        app.home(),
        words::condition(&app.board, &app.board.homes, app.now),
    ) {
        (Some(home), _) => (home.is_current(), home.problems()),
        (None, Some(Condition::Trouble(trouble))) => (app.board.is_current(), vec![trouble]),
        (None, _) => (app.board.is_current(), Vec::new()),
    };
    let verdict = if !app.filter.is_empty() {
        "No card matches the filter. Esc clears it."
    } else if !is_current {
        "No cards are known here yet."
    } else if app.board.homes.is_empty() {
        "There is no home on this board."
    } else {
        "Nothing is planned, under way or waiting here."
    };
    let area = area.inner(Margin::new(2, 1));
    let mut lines = paragraph("".into(), verdict, PLAIN, area.width.into());
    for problem in problems {
        lines.push(Line::default());
        lines.extend(paragraph(
            "".into(),
            &problem,
            PLAIN.red(),
            area.width.into(),
        ));
    }
    Paragraph::new(lines).render(area, buffer);
}
