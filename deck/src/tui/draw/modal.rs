//! The box that every dialog is drawn in.

use super::text::{cut, paragraph, row, scrolled, width};
use crate::tui::app::{App, Hit};
use ratatui::{
    Frame,
    layout::{Constraint, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, BorderType, Clear, Padding},
};
use std::ops::Range;
use tui_input::Input;

/// A dialog's lines, made for one width.
pub(super) struct Sheet {
    pub(super) width: usize,
    /// Each with what a click on it does.
    lines: Vec<(Line<'static>, Option<Hit>)>,
    /// The lines that should be in sight.
    pub(super) focus: Option<Range<usize>>,
    /// A column and a line.
    cursor: Option<(usize, usize)>,
    /// The lines from here on do not scroll away.
    pinned: Option<usize>,
}

impl Sheet {
    pub(super) fn new(area: Rect, widest: usize) -> Self {
        Self {
            width: usize::from(area.width).saturating_sub(4).min(widest),
            lines: Vec::new(),
            focus: None,
            cursor: None,
            pinned: None,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(super) fn line(&mut self, line: impl Into<Line<'static>>) {
        self.lines.push((line.into(), None));
    }

    /// An empty line, unless there is one already.
    pub(super) fn gap(&mut self) {
        if self.lines.last().is_some_and(|(line, _)| line.width() > 0) {
            self.line("");
        }
    }

    /// Nothing is added for an empty text.
    pub(super) fn text(&mut self, label: impl Into<Span<'static>>, text: &str, style: Style) {
        if !text.is_empty() {
            self.lines.extend(
                paragraph(label.into(), text, style, self.width)
                    .into_iter()
                    .map(|line| (line, None)),
            );
        }
    }

    /// A text field, broken by cells so that all of it can be read.
    pub(super) fn field(&mut self, label: Span<'static>, field: &Input, hint: &str, focused: bool) {
        use unicode_segmentation::UnicodeSegmentation;
        let indent = width(&label.content);
        let (room, before_cursor) = (
            self.width.saturating_sub(indent + 1).max(4),
            field
                .value()
                .chars()
                .take(field.cursor())
                .map(char::len_utf8)
                .sum(),
        );
        let (mut rows, mut used, mut cursor) = (vec![String::new()], 0, (0, 0));
        for (start, grapheme) in field.value().grapheme_indices(true) {
            if used + width(grapheme) > room {
                rows.push(String::new());
                used = 0;
            }
            rows.last_mut()
                .into_iter()
                .for_each(|last| last.push_str(grapheme));
            used += width(grapheme);
            if start < before_cursor {
                cursor = (used, rows.len() - 1);
            }
        }
        if focused {
            let line = self.len() + cursor.1;
            (self.cursor, self.focus) = (Some((indent + cursor.0, line)), Some(line..line + 1));
        }
        let leads = [label]
            .into_iter()
            .chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
        for (text, lead) in rows.into_iter().zip(leads) {
            self.line(vec![
                lead,
                if text.is_empty() {
                    cut(hint, room).dim().italic()
                } else {
                    text.into()
                },
            ]);
        }
    }

    /// Makes the lines from `start` on clickable.
    pub(super) fn mark(&mut self, start: usize, hit: Hit) {
        self.lines[start..]
            .iter_mut()
            .for_each(|(_, target)| *target = Some(hit.clone()));
    }

    pub(super) fn pin(&mut self) {
        self.pinned = Some(self.len());
    }

    pub(super) fn draw(
        self,
        app: &mut App,
        frame: &mut Frame,
        area: Rect,
        title: &str,
        scroll: &mut usize,
    ) {
        let place = area.centered(
            Constraint::Length(self.width as u16 + 4),
            Constraint::Length(self.len().min(9999) as u16 + 2),
        );
        let height = usize::from(place.height.saturating_sub(2));
        let scrolling = self.pinned.unwrap_or(self.len());
        let pinned = (self.len() - scrolling).min(height.saturating_sub(1));
        app.page = height - pinned;
        *scroll = scrolled(*scroll, self.focus, scrolling, app.page);
        let more = [
            (*scroll > 0, " ↑ more "),
            (*scroll + app.page < scrolling, " ↓ more "),
        ];
        let more: String = more
            .into_iter()
            .filter_map(|(more, words)| more.then_some(words))
            .collect();
        let inner = frame_box(app, frame, place, title, &more);
        let shown = (*scroll..scrolling)
            .take(app.page)
            .chain(self.lines.len() - pinned..self.lines.len());
        for (y, index) in shown.enumerate() {
            let (line, hit) = &self.lines[index];
            frame.render_widget(line, row(inner, y));
            app.hits.extend(hit.clone().map(|hit| (row(inner, y), hit)));
            if let Some((x, _)) = self.cursor.filter(|(_, line)| *line == index) {
                frame.set_cursor_position((inner.x + x as u16, inner.y + y as u16));
            }
        }
    }
}

/// Clears a place and draws a border around it. Returns the inside.
pub(super) fn frame_box(
    app: &mut App,
    frame: &mut Frame,
    place: Rect,
    title: &str,
    corner: &str,
) -> Rect {
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .padding(Padding::horizontal(1))
        .title(
            format!(
                " {} ",
                cut(title, usize::from(place.width).saturating_sub(4))
            )
            .bold(),
        )
        .title_bottom(Line::from(corner.to_owned()).right_aligned());
    let inner = block.inner(place);
    // One cell more on the left, or half of a wide character there would push the border aside.
    frame.render_widget(
        Clear,
        Rect {
            x: place.x.saturating_sub(1),
            width: place.width + 2,
            ..place
        }
        .intersection(frame.area()),
    );
    frame.render_widget(block, place);
    app.hits.push((place, Hit::Dialog));
    inner
}
