//! The hits of a search, over its box.

use super::{
    sheet::Sheet,
    text::{DIM, PLAIN, cut, pad},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Search,
};
use fleet_model::{search::MOST_HITS, words};
use ratatui::{
    Frame,
    layout::{Constraint, Rect},
    style::Stylize,
    text::Span,
};

pub(super) fn draw(app: &mut App, search: &mut Search, frame: &mut Frame, area: Rect) {
    let (mut sheet, hits) = (Sheet::new(area, 120), &search.found.happenings);
    sheet.problem(&search.found.problem);
    if search.typed.is_empty() {
        sheet.text(
            "",
            "Cards, questions, what you have said, reports and the history, of every home.",
            DIM,
        );
    } else if hits.is_empty() && search.is_up_to_date() {
        sheet.text("", "Nothing was found.", DIM);
    }
    let mut focus = None;
    for (index, hit) in hits.iter().enumerate() {
        let (start, is_selected) = (sheet.len(), index == search.cursor);
        let name = words::join([&hit.label, &hit.task], "/");
        let heading = words::join(
            [
                name,
                words::kind_of_hit(hit),
                words::age_of_hit(hit, app.now),
            ],
            " · ",
        );
        if is_selected {
            sheet.line(Span::styled(
                pad(&format!("▸ {heading}"), sheet.width),
                PLAIN.bold().reversed(),
            ));
            sheet.text("    ", &hit.title, PLAIN);
            focus = Some(if index == 0 { 0 } else { start }..sheet.len());
        } else {
            sheet.line(cut(&format!("  {heading}"), sheet.width).bold());
            sheet.line(cut(&format!("    {}", hit.title), sheet.width));
        }
        sheet.mark(start, Hit::Row(index));
    }
    if hits.len() >= MOST_HITS {
        sheet.text("", "There may be more. Add a word.", DIM);
    }
    // The box stays where it is, however many hits there are.
    while sheet.len() + 3 < area.height.into() {
        sheet.line("");
    }
    sheet.pin();
    sheet.field("Search: ".cyan(), &search.typed, "type some words", true);
    sheet.focus = focus;
    let place = area.centered_horizontally(Constraint::Length(sheet.width as u16 + 4));
    app.hits.push((place, Hit::Dialog));
    sheet.draw_at(app, frame, place, "Search", &mut search.scroll);
}
