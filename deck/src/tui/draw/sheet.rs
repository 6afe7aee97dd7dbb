//! Lines of text that scroll, and the box that a dialog draws them in.

use super::text::{DIM, PLAIN, cut, paragraph, row, scrolled, width};
use crate::tui::{
    app::{App, Hit},
    dialogs::Progress,
    editor::Editor,
    keys::Command,
};
use ratatui::{
    Frame,
    buffer::Buffer,
    layout::{Constraint, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, BorderType, Clear, Padding, Widget},
};
use std::ops::Range;

/// Lines that are made for one width.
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
    /// For a box within this area.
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

    pub(super) fn heading(&mut self, heading: &str) {
        self.gap();
        self.text("", heading, PLAIN.yellow());
    }

    /// Nothing is added for an empty text.
    pub(super) fn text(&mut self, label: impl Into<Span<'static>>, text: &str, style: Style) {
        if !text.is_empty() {
            let lines = paragraph(label.into(), text, style, self.width);
            self.lines
                .extend(lines.into_iter().map(|line| (line, None)));
        }
    }

    pub(super) fn problem(&mut self, why: &str) {
        self.text("! ".red(), why, PLAIN.red());
    }

    /// A text field, as tall as its text.
    pub(super) fn field(
        &mut self,
        label: Span<'static>,
        editor: &Editor,
        hint: &str,
        is_focused: bool,
    ) {
        let indent = width(&label.content);
        let room = self.width.saturating_sub(indent + 1).max(4);
        let mut rows = editor_rows(editor, room);
        if is_focused {
            let cursor = editor.area().screen_cursor();
            let line = self.len() + cursor.row;
            self.cursor = Some((indent + cursor.col.min(room), line));
            self.focus = Some(line..line + 1);
        }
        if editor.is_empty() {
            rows = vec![cut(hint, room).dim().italic()];
        }
        let leads = [label]
            .into_iter()
            .chain(std::iter::repeat(" ".repeat(indent).into()));
        for (lead, text) in leads.zip(rows) {
            self.line(vec![lead, text]);
        }
    }

    /// The button that sends, under the reason why it last did not.
    pub(super) fn button(&mut self, label: &str, progress: &Progress) {
        if let Progress::Refused(why) = progress {
            self.problem(why);
        }
        self.line(format!("[ {label} ]").bold());
        self.mark(self.len() - 1, Hit::Command(Command::Send));
    }

    /// Says how long a decision can be taken back.
    pub(super) fn undo_note(&mut self, app: &App) {
        if app.settings.undo_secs > 0 && self.width >= 60 {
            let note = format!("  then z undoes it for {}s", app.settings.undo_secs);
            if let Some((line, Some(Hit::Command(Command::Send)))) = self.lines.last_mut() {
                line.style = PLAIN;
                line.push_span(Span::styled(note, DIM));
            }
        }
    }

    /// Makes the lines from `start` on clickable.
    pub(super) fn mark(&mut self, start: usize, hit: Hit) {
        for (_, target) in &mut self.lines[start..] {
            *target = Some(hit.clone());
        }
    }

    /// What is added from now on stays in sight.
    pub(super) fn pin(&mut self) {
        self.pinned.get_or_insert(self.lines.len());
    }

    /// Draws it as a dialog, in the middle of the area.
    pub(super) fn draw(
        self,
        app: &mut App,
        frame: &mut Frame,
        area: Rect,
        title: &str,
        scroll: &mut usize,
    ) {
        let height = self.len().min(usize::from(area.height)) as u16 + 2;
        let place = area.centered(
            Constraint::Length(self.width as u16 + 4),
            Constraint::Length(height),
        );
        app.hits.push((place, Hit::Dialog));
        self.draw_at(app, frame, place, title, scroll);
    }

    /// Draws it in a box that fills the place.
    pub(super) fn draw_at(
        self,
        app: &mut App,
        frame: &mut Frame,
        place: Rect,
        title: &str,
        scroll: &mut usize,
    ) {
        let height = usize::from(place.height.saturating_sub(2));
        let scrolling = self.pinned.unwrap_or(self.len());
        let pinned = (self.len() - scrolling).min(height.saturating_sub(1));
        app.page = height - pinned;
        *scroll = scrolled(*scroll, self.focus.clone(), scrolling, app.page);
        let above = if *scroll > 0 { " ↑ more " } else { "" };
        let below = if *scroll + app.page < scrolling {
            " ↓ more "
        } else {
            ""
        };
        let inner = frame_box(frame, place, title, &[above, below].concat());
        let shown = (*scroll..scrolling)
            .take(app.page)
            .chain(self.len() - pinned..self.len());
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

/// The editor's text, broken into rows as the editor itself breaks it.
fn editor_rows(editor: &Editor, room: usize) -> Vec<Span<'static>> {
    let (area, lines) = (editor.area(), editor.area().lines());
    // No two rows in a row are both less than half full.
    let most_rows: usize = lines.iter().map(|line| 2 + 2 * width(line) / room).sum();
    let mut buffer = Buffer::empty(Rect::new(
        0,
        0,
        room as u16,
        most_rows.min(u16::MAX.into()) as u16,
    ));
    area.render(buffer.area, &mut buffer);
    let text_of = |cells: &[ratatui::buffer::Cell]| {
        let starts =
            std::iter::successors(Some(0), |x| Some(x + width(cells.get(*x)?.symbol()).max(1)));
        let text: String = starts
            .map_while(|x| cells.get(x))
            .map(|cell| cell.symbol())
            .collect();
        text.trim_end().to_owned()
    };
    let mut rows: Vec<String> = buffer.content.chunks(room).map(text_of).collect();
    let last_inked = rows.iter().rposition(|row| !row.is_empty()).unwrap_or(0);
    rows.truncate(last_inked.max(area.screen_cursor().row) + 1);
    rows.into_iter().map(Span::raw).collect()
}

/// Clears a place and draws a border around it. Returns the inside.
pub(super) fn frame_box(frame: &mut Frame, place: Rect, title: &str, corner: &str) -> Rect {
    let title = cut(title, usize::from(place.width).saturating_sub(4));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .padding(Padding::horizontal(1))
        .title(format!(" {title} ").bold())
        .title_bottom(Line::from(corner.to_owned()).right_aligned());
    let inner = block.inner(place);
    // One cell more on the left, or half of a wide character there would push the border aside.
    let cleared = Rect {
        x: place.x.saturating_sub(1),
        width: place.width + 2,
        ..place
    };
    frame.render_widget(Clear, cleared.intersection(frame.area()));
    frame.render_widget(block, place);
    inner
}
