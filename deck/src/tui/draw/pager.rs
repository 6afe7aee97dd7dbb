//! A brief or a report, with the place in it and what a search has found.

use super::{
    markdown,
    sheet::frame_box,
    text::{PLAIN, paragraph, row, scrolled, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{Pager, Viewport},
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
        pager.view.lines.clear();
    }
    let note = |words: &str| paragraph("".into(), words, PLAIN.yellow(), cells);
    for page in &pager.pages[done..] {
        pager.view.lines.extend(
            page.as_ref()
                .map_or_else(|why| note(why), |text| markdown::lines(text, cells)),
        );
    }
    if pager.pages.is_empty() {
        pager.view.lines = note("Fetching…");
    }
    pager.laid_out = (pager.pages.len(), cells);
}

/// Such as `match 2 of 5 · lines 41-60 of 300`.
pub(super) fn position(view: &Viewport, height: usize, has_more: bool) -> String {
    let (matches, total) = (view.matches(), view.lines.len());
    let found = match matches.iter().position(|line| Some(*line) == view.found) {
        Some(index) => format!("match {} of {}", index + 1, matches.len()),
        None if matches.is_empty() && !view.search.is_empty() => "no match".into(),
        None => String::new(),
    };
    let more = if has_more { " and more" } else { "" };
    let lines = format!(
        "lines {}-{} of {total}{more}",
        total.min(view.scroll + 1),
        total.min(view.scroll + height)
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
    pager.view.scroll = scrolled(pager.view.scroll, None, pager.view.lines.len(), height);
    app.page = height;
    app.effects.extend(pager.read_on().map(|read| Effect::Read {
        ticket: app.ticket,
        home: pager.home.id.clone(),
        read,
        after: Default::default(),
    }));
    app.hits.push((place, Hit::Dialog));
    let title = format!(
        "{} · {}/{}",
        pager.kind.title().unwrap_or_default(),
        pager.home.label,
        pager.task
    );
    let inner = frame_box(
        frame,
        place,
        &title,
        &position(&pager.view, height, pager.has_more),
    );
    draw_lines(&pager.view, frame, inner);
}

/// With what its search has found marked.
pub(super) fn draw_lines(view: &Viewport, frame: &mut Frame, inner: Rect) {
    let wanted = view.search.text().to_lowercase();
    for (y, line) in view
        .lines
        .iter()
        .skip(view.scroll)
        .take(inner.height.into())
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
