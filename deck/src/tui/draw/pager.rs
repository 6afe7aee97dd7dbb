//! A brief or a report, with the place in it and what a search has found.

use super::{
    markdown,
    sheet::frame_box,
    text::{PLAIN, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Pager,
    effects::Effect,
};
use fleet_model::words;
use ratatui::{
    Frame,
    layout::{Constraint, Rect},
};

fn lay_out(pager: &mut Pager, cells: usize) {
    let (done, width) = pager.laid_out;
    let done = if width == cells { done } else { 0 };
    if done == 0 {
        pager.lines.clear();
    }
    let note = |words: &str| paragraph("".into(), words, PLAIN.yellow(), cells);
    for page in &pager.pages[done..] {
        pager.lines.extend(
            page.as_ref()
                .map_or_else(|why| note(why), |text| markdown::lines(text, cells)),
        );
    }
    if pager.pages.is_empty() {
        pager.lines = note("Fetching…");
    }
    pager.laid_out = (pager.pages.len(), cells);
}

/// Such as `match 2 of 5 · lines 41-60 of 300`.
fn position(pager: &Pager, height: usize) -> String {
    let (matches, total) = (pager.matches(), pager.lines.len());
    let found = match matches.iter().position(|line| Some(*line) == pager.found) {
        Some(index) => format!("match {} of {}", index + 1, matches.len()),
        None if matches.is_empty() && !pager.search.is_empty() => "no match".into(),
        None => String::new(),
    };
    let more = if pager.has_more { " and more" } else { "" };
    let lines = format!(
        "lines {}-{} of {total}{more}",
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
    lay_out(pager, cells);
    pager.scroll = scrolled(pager.scroll, None, pager.lines.len(), height);
    app.page = height;
    app.effects.extend(pager.read_on().map(|read| Effect::Read {
        ticket: app.ticket,
        home: pager.card.home_id.clone(),
        read,
        after: Default::default(),
    }));
    app.hits.push((place, Hit::Dialog));
    let title = format!(
        "{} · {}/{}",
        pager.kind.title().unwrap_or_default(),
        pager.card.home,
        pager.card.id()
    );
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
