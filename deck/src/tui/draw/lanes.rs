//! The columns view. Lanes that do not fit leave the screen, and a breadcrumb names them all.

use super::{
    card::{CARD_ROWS, face},
    text::{Pen, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    grid::{Grid, Lane},
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Style},
    text::Span,
    widgets::Widget,
};

const NARROWEST: usize = 26;
const WIDEST: usize = 72;
pub(super) const COLOURS: [Color; 5] = [
    Color::Blue,
    Color::Green,
    Color::Yellow,
    Color::Magenta,
    Color::Cyan,
];

fn heading(lane: &Lane, cells: usize) -> String {
    let whole = format!("{} ({})", lane.heading, lane.count);
    if width(&whole) < cells {
        whole
    } else {
        format!("{} ({})", lane.short, lane.count)
    }
}

/// The lanes in sight, each with its width.
fn fit(grid: &mut Grid, cells: usize) -> Vec<(usize, usize)> {
    let is_filled = |index: &usize| !grid.lanes[*index].items.is_empty();
    let filled: Vec<usize> = (0..grid.lanes.len()).filter(is_filled).collect();
    let empty_widths = |room: usize| {
        grid.lanes.iter().map(move |lane| {
            if lane.items.is_empty() {
                width(&heading(lane, room)) + 2
            } else {
                0
            }
        })
    };
    for (room, each) in [(usize::MAX, NARROWEST + 6), (0, NARROWEST)] {
        let Some(rest) = cells
            .checked_sub(empty_widths(room).sum())
            .filter(|rest| *rest >= filled.len() * each)
        else {
            continue;
        };
        let share = (rest / filled.len().max(1)).min(WIDEST);
        return empty_widths(room)
            .map(|empty| if empty == 0 { share } else { empty })
            .enumerate()
            .collect();
    }
    let count = (cells / NARROWEST).clamp(1, filled.len().max(1));
    let position = |lane: usize| filled.partition_point(|index| *index < lane);
    let selected = position(grid.lane);
    let first = scrolled(
        position(grid.first_lane),
        Some(selected..selected + 1),
        filled.len(),
        count,
    );
    grid.first_lane = filled.get(first).copied().unwrap_or(0);
    filled
        .into_iter()
        .skip(first)
        .take(count)
        .map(|lane| (lane, cells / count))
        .collect()
}

pub(super) fn draw(app: &mut App, buffer: &mut Buffer, mut area: Rect) {
    let shown = fit(&mut app.grid, area.width.into());
    if shown.len() < app.grid.lanes.len() {
        breadcrumb(app, buffer, row(area, 0), &shown);
        area = Rect {
            y: area.y + 1,
            height: area.height.saturating_sub(1),
            ..area
        };
    }
    app.page = area.height.saturating_sub(1).into();
    let mut x = area.x;
    for (index, cells) in shown {
        lane(
            app,
            buffer,
            Rect {
                x,
                width: cells as u16,
                ..area
            },
            index,
        );
        x += cells as u16;
    }
    app.grid.follow = false;
}

fn breadcrumb(app: &mut App, buffer: &mut Buffer, area: Rect, shown: &[(usize, usize)]) {
    let mut pen = Pen { buffer, rest: area };
    let crumb = |lane: &Lane, roomy: bool| match (lane.short, roomy) {
        (name, true) => format!(" {name} {} ", lane.items.len()),
        (name, false) => {
            format!(
                " {} {}",
                name.replace("Charted", "Next").replace("Underway", "Work"),
                lane.items.len()
            )
        }
    };
    let roomy = app
        .grid
        .lanes
        .iter()
        .map(|lane| width(&crumb(lane, true)))
        .sum::<usize>()
        <= area.width.into();
    for (index, lane) in app.grid.lanes.iter().enumerate() {
        let in_sight = shown.iter().any(|(shown, _)| *shown == index);
        let style = if in_sight {
            Style::new().reversed()
        } else if lane.items.is_empty() {
            Style::new().dim()
        } else {
            Style::new()
        };
        app.hits.push((
            pen.write(Span::styled(crumb(lane, roomy), style.fg(COLOURS[index]))),
            Hit::Crumb(index),
        ));
    }
}

fn lane(app: &mut App, buffer: &mut Buffer, area: Rect, index: usize) {
    let (height, grid) = (app.page, &mut app.grid);
    let selected = Some(grid.index).filter(|_| grid.lane == index);
    let wanted = selected
        .filter(|_| grid.follow)
        .map(|card| card * CARD_ROWS..(card + 1) * CARD_ROWS);
    let lane = &mut grid.lanes[index];
    lane.scroll = scrolled(lane.scroll, wanted, lane.items.len() * CARD_ROWS, height);
    let (lane, mut hits) = (&app.grid.lanes[index], vec![(area, Hit::Lane(index))]);

    let more = [
        (lane.scroll > 0, "↑"),
        (lane.scroll + height < lane.items.len() * CARD_ROWS, "↓"),
    ];
    let more: String = more
        .into_iter()
        .filter_map(|(more, arrow)| more.then_some(arrow))
        .collect();
    let style = if lane.items.is_empty() {
        Style::new().dim()
    } else {
        Style::new().bold()
    };
    let title = format!(
        " {} {more}",
        heading(
            lane,
            usize::from(area.width).saturating_sub(width(&more) + 1)
        )
    );
    Pen {
        buffer,
        rest: row(area, 0),
    }
    .write(Span::styled(title.trim_end(), style.fg(COLOURS[index])));

    for (position, item) in lane
        .items
        .iter()
        .enumerate()
        .skip(lane.scroll / CARD_ROWS)
        .take(height / CARD_ROWS + 2)
    {
        let lines = face(app, item).boxed(area.width.into(), selected == Some(position));
        for (offset, line) in lines.iter().enumerate() {
            if let Some(y) = (position * CARD_ROWS + offset).checked_sub(lane.scroll) {
                line.render(row(area, y + 1), buffer);
                hits.push((row(area, y + 1), Hit::Item(index, position)));
            }
        }
    }
    app.hits.extend(hits);
}
