//! A question that an agent puts on its screen, at which letters and Enter are keys.

use crate::screen::{Row, last_rows};
use fleet_proto::text;

/// The marks with which the agents point at the chosen option.
const POINTERS: [&str; 3] = ["❯ ", "› ", "> "];
/// A dialog ends in a line or two that name its keys.
const KEY_ROWS: usize = 3;
const QUESTION_CHARS: usize = 120;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialog {
    /// Its question, or else its heading. Empty if neither can be read.
    pub question: String,
}

pub(crate) fn has_pointer(row: &Row) -> bool {
    let text = row.text.trim_start();
    POINTERS.iter().any(|pointer| text.starts_with(pointer))
}

fn names_keys(row: &str) -> bool {
    let mut words = row.split([' ', '/']);
    words.any(|word| word.eq_ignore_ascii_case("enter") || word.eq_ignore_ascii_case("esc"))
}

impl Dialog {
    /// The dialog at the bottom of these rows, and the rows that it takes up.
    pub(crate) fn find(rows: &[Row]) -> Option<(Self, &[Row])> {
        let pointer = rows.iter().rposition(has_pointer)?;
        if !last_rows(&rows[pointer + 1..], KEY_ROWS).any(names_keys) {
            return None;
        }
        let start = start_of_block(&rows[..pointer]);
        Some((Self::headed_by(&rows[..pointer]), &rows[start..]))
    }

    /// The dialog whose words are the last indented rows of these.
    pub(crate) fn headed_by(rows: &[Row]) -> Self {
        let block = rows[start_of_block(rows)..].iter();
        let mut lines = block.map(|row| row.text.trim()).filter(|it| !it.is_empty());
        let asked = lines
            .clone()
            .rev()
            .find_map(|line| Some(&line[..=line.find('?')?]));
        let question = asked.or(lines.next()).unwrap_or_default();
        Self {
            question: text::brief(question, QUESTION_CHARS),
        }
    }
}

fn start_of_block(rows: &[Row]) -> usize {
    rows.iter()
        .rposition(Row::is_flush)
        .map_or(0, |row| row + 1)
}
