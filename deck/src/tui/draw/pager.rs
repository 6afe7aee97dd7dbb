//! A brief or a report, with the place in it and what a search has found.

use super::{
    markdown,
    sheet::frame_box,
    text::{PLAIN, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Pager,
};
use fleet_model::words;
use ratatui::{
    Frame,
    layout::{Constraint, Rect},
    text::Line,
};

fn lay_out(pager: &Pager, cells: usize) -> Vec<Line<'static>> {
    match &pager.text {
        None => paragraph("".into(), "Fetching…", PLAIN.yellow(), cells),
        Some(Err(why)) => paragraph("".into(), why, PLAIN.yellow(), cells),
        Some(Ok(text)) => markdown::lines(text, cells),
    }
}

/// Such as `match 2 of 5 · lines 41-60 of 300`.
fn position(pager: &Pager, height: usize) -> String {
    let (matches, total) = (pager.matches(), pager.lines.len());
    let found = match matches.iter().position(|line| Some(*line) == pager.found) {
        Some(index) => format!("match {} of {}", index + 1, matches.len()),
        None if matches.is_empty() && !pager.search.is_empty() => "no match".into(),
        None => String::new(),
    };
    let lines = format!(
        "lines {}-{} of {total}",
        total.min(pager.scroll + 1),
        total.min(pager.scroll + height)
    );
    format!(" {} ", words::join([found, lines], " · "))
}

pub(super) fn draw(app: &mut App, pager: &mut Pager, frame: &mut Frame, area: Rect) {
    let place = area.centered_horizontally(Constraint::Length(104));
    let (cells, height) = (
        place.width.saturating_sub(4).into(),
        place.height.saturating_sub(2).into(),
    );
    if pager.width != Some(cells) {
        pager.lines = lay_out(pager, cells);
        pager.width = Some(cells);
    }
    pager.scroll = scrolled(pager.scroll, None, pager.lines.len(), height);
    app.page = height;
    app.hits.push((place, Hit::Dialog));
    let title = format!("{} · {}/{}", pager.kind, pager.card.home, pager.card.id());
    let inner = frame_box(frame, place, &title, &position(pager, height));
    let wanted = pager.search.text().to_lowercase();
    for (y, line) in pager
        .lines
        .iter()
        .skip(pager.scroll)
        .take(height)
        .enumerate()
    {
        let (place, text) = (row(inner, y), line.to_string().to_lowercase());
        frame.render_widget(line, place);
        for (start, _) in text.match_indices(&wanted) {
            let x = place.x + width(&text[..start]) as u16;
            let found = Rect {
                x,
                width: width(&wanted) as u16,
                ..place
            };
            frame
                .buffer_mut()
                .set_style(found.intersection(place), PLAIN.reversed());
        }
    }
}
