//! A text field, of one line or of several.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use fleet_proto::text;
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

/// More than any intake takes, so that too long a text is refused with its size, and is not cut.
pub(super) const FIELD_BYTES: usize = 32_000;

pub(super) enum Edit {
    Key(KeyEvent),
    Paste(String),
    LineBreak,
    /// Takes the place of all its text.
    Replace(String),
    /// Adds a line of its own at the end.
    Append(String),
}

impl Edit {
    /// It adds text, as against moving in it or deleting from it.
    pub(super) fn inserts(&self) -> bool {
        match self {
            Self::Key(key) => letter(key).is_some(),
            Self::Paste(_) | Self::LineBreak | Self::Replace(_) | Self::Append(_) => true,
        }
    }
}

/// What the key would type.
pub(super) fn letter(key: &KeyEvent) -> Option<char> {
    match key.code {
        _ if key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
        {
            None
        }
        KeyCode::Char(letter) => Some(letter),
        _ => None,
    }
}

pub(super) struct Editor {
    area: Box<TextArea<'static>>,
    takes_lines: bool,
}

impl Default for Editor {
    fn default() -> Self {
        Self::one_line("")
    }
}

impl Editor {
    pub(super) fn one_line(text: &str) -> Self {
        Self::new(text, false)
    }

    pub(super) fn many_lines(text: &str) -> Self {
        Self::new(text, true)
    }

    fn new(text: &str, takes_lines: bool) -> Self {
        let mut area = Box::<TextArea>::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        // The terminal's own cursor is used.
        area.set_cursor_style(Style::new());
        let mut editor = Self { area, takes_lines };
        editor.insert(text);
        editor
    }

    pub(super) fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub(super) fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    pub(super) fn area(&self) -> &TextArea<'static> {
        &self.area
    }

    pub(super) fn apply(&mut self, edit: &Edit) {
        if edit.inserts() && !matches!(edit, Edit::Replace(_)) && self.text().len() >= FIELD_BYTES {
            return;
        }
        match edit {
            Edit::Paste(text) => self.insert(text),
            Edit::LineBreak => self.insert("\n"),
            Edit::Replace(text) => *self = Self::new(text, self.takes_lines),
            Edit::Append(line) => {
                *self = Self::new(
                    format!("{}\n{line}\n", self.text().trim_end()).trim_start(),
                    self.takes_lines,
                )
            }
            Edit::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Enter | KeyCode::Tab, _)
                | (KeyCode::Char('m'), KeyModifiers::CONTROL) => {}
                // As in a shell.
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => {
                    self.area.delete_line_by_head();
                }
                _ => {
                    self.area.input(*key);
                }
            },
        }
    }

    fn insert(&mut self, pasted: &str) {
        // Terminals paste a line break as a lone CR.
        let pasted = pasted.replace("\r\n", "\n");
        let lines: Vec<String> = pasted.split(['\r', '\n']).map(text::line).collect();
        self.area
            .insert_str(lines.join(if self.takes_lines { "\n" } else { " " }));
    }

    /// Moves the cursor by one row of the screen. False if there is no such row.
    pub(super) fn step(&mut self, is_down: bool) -> bool {
        let before = self.area.cursor();
        self.area.move_cursor(if is_down {
            CursorMove::Down
        } else {
            CursorMove::Up
        });
        self.area.cursor() != before
    }
}
