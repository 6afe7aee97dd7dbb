//! The rows view: one line for each card, under the headings of the columns.

use super::{
    card::{Face, face},
    lanes::COLOURS,
    text::{Pen, pad, row, scrolled},
};
use crate::{
    tui::app::{App, Hit},
    words,
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

pub(super) fn draw(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (grid, height) = (&mut app.grid, usize::from(area.height));
    let rows_before = |lane: usize| {
        grid.lanes[..lane]
            .iter()
            .map(|lane| lane.items.len() + 1)
            .sum::<usize>()
    };
    let selected = rows_before(grid.lane) + 1 + grid.index;
    let wanted = std::mem::take(&mut grid.follow).then(|| selected - 1..selected + 1);
    grid.scroll = scrolled(grid.scroll, wanted, rows_before(grid.lanes.len()), height);
    app.page = height;

    let lanes = app.grid.lanes.iter().enumerate();
    let lines = lanes.flat_map(|(index, lane)| {
        [(index, None)]
            .into_iter()
            .chain((0..lane.items.len()).map(move |item| (index, Some(item))))
    });
    let mut hits = Vec::new();
    for (y, (index, item)) in lines.skip(app.grid.scroll).take(height).enumerate() {
        let (lane, mut pen) = (
            &app.grid.lanes[index],
            Pen {
                buffer,
                rest: row(area, y),
            },
        );
        match item {
            None => drop(
                pen.write(
                    format!(" {} ({})", lane.heading, lane.count)
                        .bold()
                        .fg(COLOURS[index]),
                ),
            ),
            Some(item) => {
                line(
                    &mut pen,
                    &face(app, &lane.items[item]),
                    y + app.grid.scroll == selected,
                );
                hits.push((row(area, y), Hit::Item(index, item)));
            }
        }
    }
    app.hits.extend(hits);
}

/// Narrowing drops the place, then the detail, then the agent, then the id.
fn line(pen: &mut Pen, face: &Face, selected: bool) {
    let cells = pen.room();
    let if_wider = |than: usize, width: usize| if cells >= than { width } else { 0 };
    let (id, badge, flag) = (
        if_wider(56, (cells / 5).min(28)),
        if cells >= 56 { 16 } else { 13 },
        if face.flag.is_empty() {
            0
        } else {
            super::text::width(&face.flag) + 1
        },
    );
    let (agent, detail, place) = (
        if_wider(80, 18),
        if_wider(110, cells / 5),
        if_wider(140, cells / 6),
    );
    let base = if face.stale {
        Style::new().dim()
    } else {
        Style::new()
    };
    let base = if selected { base.reversed() } else { base };
    let parts = [
        (if selected { " ▸" } else { "" }, 3, base),
        (&face.id, id, base.bold()),
        (&face.badge, badge, base.patch(face.style)),
        (&face.flag, flag, base.yellow()),
        (
            &face.title,
            cells.saturating_sub(3 + id + badge + flag + agent + detail + place),
            base,
        ),
        (&face.agent, agent, base.dim()),
        (
            &words::join([&face.detail].into_iter().chain(&face.totals), " · "),
            detail,
            base.dim(),
        ),
        (&face.place, place, base.dim()),
    ];
    for (text, cells, style) in parts.into_iter().filter(|(_, cells, _)| *cells > 0) {
        pen.write(Span::styled(pad(text, cells - 1) + " ", style));
    }
}
