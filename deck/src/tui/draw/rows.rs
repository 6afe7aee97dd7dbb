//! The rows view: one line for each card, under the headings of the columns.

use super::{
    card::face,
    text::{DIM, PLAIN, Pen, colour, lane_colour, row, scrolled, width},
};
use crate::tui::app::{App, Hit};
use fleet_model::{face::Face, words};
use ratatui::{buffer::Buffer, layout::Rect, style::Stylize};

pub(super) fn draw(app: &mut App, buffer: &mut Buffer, area: Rect) {
    let (grid, height) = (&mut app.grid, usize::from(area.height));
    let rows_before =
        |lane: usize| -> usize { grid.lanes[..lane].iter().map(|it| it.items.len() + 1).sum() };
    let selected = rows_before(grid.lane) + 1 + grid.index;
    let wanted = std::mem::take(&mut grid.follow).then(|| selected - 1..selected + 1);
    grid.scroll = scrolled(grid.scroll, wanted, rows_before(grid.lanes.len()), height);
    app.page = height;

    let lines = app.grid.lanes.iter().enumerate().flat_map(|(index, lane)| {
        let items = (0..lane.items.len()).map(Some);
        [None]
            .into_iter()
            .chain(items)
            .map(move |item| (index, item))
    });
    let mut hits = Vec::new();
    for (y, (index, item)) in lines.skip(app.grid.scroll).take(height).enumerate() {
        let lane = &app.grid.lanes[index];
        let mut pen = Pen {
            buffer,
            rest: row(area, y),
        };
        if let Some(item) = item {
            draw_line(
                &mut pen,
                &face(app, &lane.items[item]),
                y + app.grid.scroll == selected,
            );
            hits.push((row(area, y), Hit::Item(index, item)));
        } else {
            let heading = format!(" {} ({})", lane.heading, lane.count());
            pen.write(heading.bold().fg(lane_colour(lane.column)));
        }
    }
    app.hits.extend(hits);
}

/// Narrowing drops the place, then the detail, then the agent, then the id.
fn draw_line(pen: &mut Pen, face: &Face, is_selected: bool) {
    let cells = pen.room();
    let if_wider = |than: usize, width: usize| if cells >= than { width } else { 0 };
    let id = if_wider(56, (cells / 5).min(28));
    let badge = 13 + if_wider(56, 3);
    let flag = if face.flag.is_empty() {
        0
    } else {
        width(&face.flag) + 1
    };
    let agent = if_wider(80, 18);
    let detail = if_wider(110, cells / 5);
    let place = if_wider(140, cells / 6);
    let title = cells.saturating_sub(3 + id + badge + flag + agent + detail + place);

    let base = if face.stale { DIM } else { PLAIN };
    let (pointer, base) = if is_selected {
        (" ▸", base.reversed())
    } else {
        ("", base)
    };
    let details = words::join([&face.detail].into_iter().chain(&face.totals), " · ");
    pen.write_cell(pointer, 3, base);
    pen.write_cell(&face.id, id, base.bold());
    pen.write_cell(&face.badge, badge, base.patch(colour(face.tone)));
    pen.write_cell(&face.flag, flag, base.yellow());
    pen.write_cell(&face.title, title, base);
    pen.write_cell(&face.agent, agent, base.dim());
    pen.write_cell(&details, detail, base.dim());
    pen.write_cell(&face.place, place, base.dim());
}
