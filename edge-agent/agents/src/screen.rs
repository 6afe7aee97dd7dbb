//! A pane's screen as rows of text, in which what is drawn faintly is told apart.

pub(crate) struct Screen {
    /// Without the empty ones at the bottom.
    pub(crate) rows: Vec<Row>,
}

#[derive(Default)]
pub(crate) struct Row {
    pub(crate) text: String,
    /// The text without its faint parts. An agent draws its hints faintly, and a draft never.
    pub(crate) solid: String,
}

impl Screen {
    /// `captured` may hold the escape sequences of its styles.
    pub(crate) fn parse(captured: &str) -> Self {
        let mut reader = Reader::default();
        vte::Parser::new().advance(&mut reader, captured.as_bytes());
        reader.end_row();
        let mut rows = reader.rows;
        rows.truncate(
            rows.iter()
                .rposition(|row| !row.is_empty())
                .map_or(0, |last| last + 1),
        );
        Self { rows }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.rows.is_empty()
    }
}

impl Row {
    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(' ').len()
    }

    /// It starts at the left edge, as a message, a rule or a shell's prompt does.
    pub(crate) fn is_flush(&self) -> bool {
        !self.is_empty() && !self.text.starts_with(' ')
    }

    /// A line across the pane. It may hold a label, such as `↑ 3 more`.
    pub(crate) fn is_rule(&self) -> bool {
        self.text.starts_with("──") && self.text.ends_with('─')
    }
}

/// The last `count` rows that are not empty, from the bottom up.
pub(crate) fn last_rows(rows: &[Row], count: usize) -> impl Iterator<Item = &str> {
    let filled = rows.iter().rev().filter(|row| !row.is_empty());
    filled.take(count).map(|row| &*row.text)
}

#[derive(Default)]
struct Reader {
    rows: Vec<Row>,
    row: Row,
    is_faint: bool,
    is_inverse: bool,
    /// The last character was inverse. That is a cursor, which may stand on a hint's first letter.
    is_after_cursor: bool,
}

impl Reader {
    fn end_row(&mut self) {
        let mut row = std::mem::take(&mut self.row);
        row.text.truncate(row.text.trim_end().len());
        self.rows.push(row);
        self.is_after_cursor = false;
    }
}

impl vte::Perform for Reader {
    fn print(&mut self, character: char) {
        let character = if character == '\u{a0}' {
            ' '
        } else {
            character
        };
        self.row.text.push(character);
        if !self.is_faint {
            self.row.solid.push(character);
        } else if self.is_after_cursor {
            self.row.solid.pop();
        }
        self.is_after_cursor = self.is_inverse && !self.is_faint;
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\n' => self.end_row(),
            b'\t' => self.print(' '),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &vte::Params, _: &[u8], _: bool, action: char) {
        let mut styles = parameters.iter().filter(|_| action == 'm');
        while let Some(style) = styles.next() {
            match style {
                [0] => (self.is_faint, self.is_inverse) = (false, false),
                [2] => self.is_faint = true,
                [22] => self.is_faint = false,
                [7] => self.is_inverse = true,
                [27] => self.is_inverse = false,
                // The numbers that follow are a colour's, and no styles.
                [38 | 48 | 58] => {
                    let numbers = if styles.next() == Some(&[2]) { 3 } else { 1 };
                    styles.nth(numbers - 1);
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_faint_even_under_the_cursor_and_a_colour_is_not() {
        for (captured, solid) in [
            ("❯ \x1b[7mT\x1b[0;2mry again\x1b[0m", "❯ "),
            ("❯ \x1b[7mT\x1b[0mry", "❯ Try"),
            (
                "\x1b[38;2;2;2;2mred \x1b[48;5;2mgreen\x1b[2m hint",
                "red green",
            ),
            ("\x1b[2mhint\x1b[22m typed", " typed"),
        ] {
            assert_eq!(Screen::parse(captured).rows[0].solid, solid);
        }
    }
}
