//! The list at the bottom of a dialog.

use super::{POINTERS, has_pointer, names_keys};
use crate::screen::Row;
use std::ops::Range;

/// Words by which an option is known to allow more than one step, in lower case.
const LASTING: [&str; 10] = [
    "always",
    "don't ask",
    "don’t ask",
    "switch to",
    "auto mode",
    "auto-accept",
    "trust",
    "i accept",
    "this session",
    "bypass",
];
/// Codex and Claude Code end an option with its key.
const KEY_NAMES: [&str; 6] = [" (y)", " (p)", " (a)", " (n)", " (esc)", " (shift+tab)"];
/// The most rows that stand between one option and the next.
const GAP_ROWS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Pick,
    /// It is a field for one's own words.
    Text,
    /// Tab opens such a field under it.
    Note,
    /// It ends a multiple choice.
    Submit,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub(crate) label: String,
    pub(crate) hint: String,
    pub(crate) purpose: Purpose,
    /// `None` unless it has a box to tick.
    pub(crate) is_ticked: Option<bool>,
}

impl Choice {
    fn new(words: &str) -> Self {
        let ticked = words.strip_prefix('[').and_then(|it| it.split_once("] "));
        let (mark, words) = match ticked {
            Some((mark, words)) if mark.chars().count() == 1 => (Some(mark), words),
            _ => (None, words),
        };
        let (label, hint) = words.split_once("  ").unwrap_or((words, ""));
        Self {
            label: label.trim_matches(['✔', ' ']).into(),
            hint: hint.trim().into(),
            purpose: Purpose::Pick,
            is_ticked: mark.map(|it| it != " "),
        }
    }

    pub(super) fn is_lasting(&self) -> bool {
        let label = self.label.to_lowercase();
        let is_a_no = label.starts_with("no") || label.contains("without");
        !is_a_no && LASTING.iter().any(|it| label.contains(it))
    }
}

/// Without its pointer, or the arrow that says that the list goes on.
fn words_of(row: &Row) -> &str {
    let text = row.text.trim_start();
    let marks = POINTERS.iter().chain(&["↑ ", "↓ "]);
    marks
        .filter_map(|it| text.strip_prefix(it))
        .next()
        .unwrap_or(text)
        .trim_start()
}

fn numbered(row: &Row) -> Option<(u8, &str)> {
    let (number, words) = words_of(row).split_once(". ")?;
    Some((number.parse().ok()?, words))
}

/// The rows of the list that this pointer is in or under.
pub(super) fn rows_around(rows: &[Row], pointer: usize) -> Range<usize> {
    let number = |place: usize| Some(numbered(&rows[place])?.0);
    let neighbour = |places: &mut dyn Iterator<Item = usize>, wanted: Option<u8>| {
        let mut near = places.take(GAP_ROWS);
        near.find(|it| wanted.is_some_and(|it| it > 0) && number(*it) == wanted)
    };
    let is_apart = |row: &Row| row.is_empty() || row.text.trim_start().starts_with(['─', '╌']);
    let own_start = rows[..pointer]
        .iter()
        .rposition(is_apart)
        .map_or(0, |it| it + 1);
    let is_under_a_rule = own_start == pointer && pointer > 0 && !rows[pointer - 1].is_empty();
    let reach = if is_under_a_rule {
        pointer.saturating_sub(GAP_ROWS)
    } else {
        own_start
    };
    let (first, last) = match (reach..=pointer).rfind(|it| number(*it).is_some()) {
        Some(known) => {
            let above = |it: &usize| neighbour(&mut (0..*it).rev(), number(*it)?.checked_sub(1));
            let below =
                |it: &usize| neighbour(&mut (it + 1..rows.len()), number(*it)?.checked_add(1));
            let first = std::iter::successors(Some(known), above).last();
            (
                first.unwrap_or(known),
                std::iter::successors(Some(known), below)
                    .last()
                    .unwrap_or(known),
            )
        }
        None => {
            let is_sibling = |it: &usize| rows[*it].indent() >= rows[pointer].indent() + 2;
            (
                (own_start..pointer)
                    .rev()
                    .take_while(is_sibling)
                    .last()
                    .unwrap_or(pointer),
                pointer,
            )
        }
    };
    let is_the_end = |row: &Row| {
        is_apart(row) || (names_keys(&row.text) && row.indent() <= 3 && !has_pointer(row))
    };
    first
        ..rows[last + 1..]
            .iter()
            .position(is_the_end)
            .map_or(rows.len(), |it| last + 1 + it)
}

/// The choices, and the place of the one that is pointed at.
pub(super) fn read(rows: &[Row], is_question: bool) -> (Vec<Choice>, Option<usize>) {
    let has_numbers = rows.first().and_then(numbered).is_some();
    let (mut choices, mut cursor, mut next) = (Vec::<Choice>::new(), None, None);
    for row in rows.iter().filter(|row| !row.is_empty()) {
        let words = words_of(row);
        let is_multiple = choices.iter().any(|it| it.is_ticked.is_some());
        match (numbered(row), choices.last_mut()) {
            (Some((number, words)), _) if next.is_none_or(|it| it == number) => {
                next = number.checked_add(1);
                choices.push(Choice::new(words));
            }
            _ if !has_numbers => choices.push(Choice::new(words)),
            _ if is_multiple && ["Submit", "Next"].contains(&words) => {
                choices.push(Choice {
                    purpose: Purpose::Submit,
                    ..Choice::new(words)
                });
            }
            (_, Some(last)) => {
                let is_hint =
                    is_question || !last.hint.is_empty() || words.starts_with("shift+tab to");
                let wrapped = if is_hint {
                    &mut last.hint
                } else {
                    &mut last.label
                };
                *wrapped = format!("{wrapped} {words}").trim().into();
            }
            (_, None) => {}
        }
        if has_pointer(row) {
            cursor = choices.len().checked_sub(1);
        }
    }
    name_purposes(&mut choices, is_question);
    (choices, cursor)
}

fn name_purposes(choices: &mut [Choice], is_question: bool) {
    for choice in choices.iter_mut() {
        let bare = KEY_NAMES
            .iter()
            .find_map(|it| choice.label.strip_suffix(it));
        choice.label = bare.unwrap_or(&choice.label).into();
    }
    let is_a_review = choices
        .first()
        .is_some_and(|it| it.label == "Submit answers");
    let Some(last) = choices.iter_mut().rfind(|it| it.purpose == Purpose::Pick) else {
        return;
    };
    // Once something is typed in a field, that takes the place of its label.
    last.purpose = match &*last.label {
        "None of the above" if is_question => Purpose::Note,
        _ if (is_question && !is_a_review) || last.hint.starts_with("shift+tab to") => {
            Purpose::Text
        }
        _ => Purpose::Pick,
    };
}
