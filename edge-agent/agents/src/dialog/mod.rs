//! A question that an agent puts on its screen, at which letters and Enter are keys.

mod options;

use crate::{
    mask_secrets,
    screen::{Row, last_rows},
    wording::skeleton,
};
use fleet_proto::{DialogKind, DialogOption, short_hash, text};
pub(crate) use options::{Choice, Purpose};

/// The marks with which the agents point at the chosen option.
const POINTERS: [&str; 3] = ["❯ ", "› ", "> "];
/// A dialog ends in a line or two that name its keys.
const KEY_ROWS: usize = 3;
const QUESTION_CHARS: usize = 1000;
/// No dialog is taller.
const MOST_ROWS: usize = 200;
/// Words by which a dialog that asks for leave is known, in lower case.
const PERMISSIONS: [&str; 12] = [
    "do you want to",
    "would you like to",
    "trust this",
    "do you trust",
    "bypass permissions",
    "this plan?",
    "exit plan mode",
    "hooks need review",
    "allow ",
    "ready to code",
    "enter plan mode",
    "accept",
];
const LOGINS: [&str; 4] = [
    "select login method",
    "sign in with",
    "use this api key",
    "paste code here",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialog {
    /// Its question, or else its heading. Empty if neither can be read.
    pub question: String,
    pub(crate) kind: DialogKind,
    /// All else that it says above its options.
    pub(crate) about: String,
    pub(crate) choices: Vec<Choice>,
    /// The place of the choice that Enter would take.
    pub(crate) cursor: Option<usize>,
    /// A field for a note is open under its options.
    pub(crate) has_note: bool,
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
        let listed = options::rows_around(rows, pointer);
        let start = start_of_block(&rows[..listed.start]);
        let mut dialog = Self::headed_by(&rows[..listed.start]);
        let is_question = dialog.kind == DialogKind::Question;
        dialog.has_note = pointer >= listed.end;
        (dialog.choices, dialog.cursor) = options::read(&rows[listed], is_question);
        let labels: Vec<&str> = dialog.choices.iter().map(|it| &*it.label).collect();
        let words =
            format!("{} {} {}", dialog.question, dialog.about, labels.join(" ")).to_lowercase();
        let has = |any: &[&str]| any.iter().any(|it| words.contains(it));
        dialog.kind = match dialog.choices.len() {
            2.. if is_question => DialogKind::Question,
            _ if has(&LOGINS) => DialogKind::Login,
            ..2 => DialogKind::Unknown,
            _ if has(&PERMISSIONS) && !words.starts_with("what do you want") => {
                DialogKind::Permission
            }
            _ => DialogKind::Menu,
        };
        Some((dialog, &rows[start..]))
    }

    /// The dialog whose words are the last indented rows of these.
    pub(crate) fn headed_by(rows: &[Row]) -> Self {
        let mut lines = words_in(&rows[start_of_block(rows)..]);
        set_question_apart(&mut lines);
        let question_title = lines.iter().position(|line| is_title_of_a_question(line));
        let place = match question_title {
            Some(title) => title + 1..lines.len(),
            None => asking_line(&lines),
        };
        let question = lines.drain(place).collect::<Vec<_>>().join(" ");
        lines.dedup();
        Self {
            question: text::brief(&question, QUESTION_CHARS),
            about: lines.join("\n").trim_matches('\n').into(),
            kind: question_title.map_or(DialogKind::Unknown, |_| DialogKind::Question),
            ..Self::default()
        }
    }

    /// For a dialog that cannot be read as one.
    pub(crate) fn of_screen(rows: &[Row]) -> Self {
        let lines: Vec<&str> = rows.iter().map(|row| &*row.text).collect();
        let about = lines[lines.len().saturating_sub(MOST_ROWS)..].join("\n");
        let is_login = LOGINS.iter().any(|it| about.to_lowercase().contains(it));
        Self {
            kind: if is_login {
                DialogKind::Login
            } else {
                DialogKind::Unknown
            },
            about: about.trim_matches('\n').into(),
            ..Self::default()
        }
    }

    pub(crate) fn place_of(&self, purpose: Purpose) -> Option<usize> {
        self.choices.iter().position(|it| it.purpose == purpose)
    }

    /// As it leaves the host. `moment` tells it from an earlier one of its agent in the same words.
    pub fn describe(&self, moment: &str) -> fleet_proto::Dialog {
        let picks = self.choices.iter().filter(|it| it.purpose == Purpose::Pick);
        let option = |choice: &Choice| DialogOption {
            label: mask_secrets(&choice.label),
            hint: mask_secrets(&choice.hint),
            is_lasting: self.kind != DialogKind::Question && choice.is_lasting(),
        };
        let options: Vec<DialogOption> = picks.map(option).collect();
        let labels: String = options.iter().map(|it| &*it.label).collect();
        // A question's title has a tick for each that is answered, and a screen has its pointer.
        let about = match self.kind {
            DialogKind::Question if !self.question.is_empty() => String::new(),
            DialogKind::Unknown => self.about.clone(),
            _ => self.about.split_whitespace().collect(),
        };
        let question: String = self.question.split_whitespace().collect();
        fleet_proto::Dialog {
            kind: self.kind.into(),
            digest: short_hash(&[moment, &question, &about, &labels.replace(' ', "")]),
            mark: short_hash(&[moment, &skeleton(&self.question)]),
            question: mask_secrets(&self.question),
            // A login's screen may show its code.
            about: if self.kind == DialogKind::Login {
                String::new()
            } else {
                mask_secrets(&self.about)
            },
            options,
            is_multiple: self.choices.iter().any(|it| it.is_ticked.is_some()),
            takes_text: self
                .place_of(Purpose::Text)
                .or(self.place_of(Purpose::Note))
                .is_some(),
        }
    }
}

/// Claude Code's `Ask · Colour`, or Codex's `Question 1/2`.
fn is_title_of_a_question(line: &str) -> bool {
    let is_counted = line
        .strip_prefix("Question ")
        .is_some_and(|it| it.starts_with(char::is_numeric));
    is_counted || line.starts_with("Ask · ") || line.starts_with("Ask  ")
}

/// Where a question only opens a paragraph, what follows it gets a line of its own.
fn set_question_apart(lines: &mut Vec<String>) {
    let place = lines.iter().position(|line| line.contains("? "));
    if let Some(place) = place.filter(|_| {
        !lines
            .iter()
            .any(|line| line.ends_with('?') || is_title_of_a_question(line))
    }) && let Some((question, rest)) = lines[place].split_once("? ")
    {
        let parts = [format!("{question}?"), rest.to_owned()];
        lines.splice(place..=place, parts);
    }
}

/// The last sentence that asks something, or else the heading.
fn asking_line(lines: &[String]) -> std::ops::Range<usize> {
    let is_own = |line: &String| {
        ["Do you ", "Would you "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let ends_a_question = |line: &String| line.ends_with('?');
    let start = lines
        .iter()
        .rposition(is_own)
        .or(lines.iter().position(ends_a_question));
    let Some(start) = start.or(lines.iter().position(|line| !line.is_empty())) else {
        return 0..0;
    };
    let paragraph = lines[start..].iter().take_while(|line| !line.is_empty());
    start..start + 1 + paragraph.take(4).position(ends_a_question).unwrap_or(0)
}

/// Without the rules that part them, and without the indent that they share.
fn words_in(rows: &[Row]) -> Vec<String> {
    let rows = &rows[rows.len().saturating_sub(MOST_ROWS)..];
    let is_drawn = |row: &Row| row.text.trim().chars().all(|it| "─╌".contains(it));
    let worded = rows.iter().filter(|row| !is_drawn(row));
    let indent = worded.map(Row::indent).min().unwrap_or(0);
    let line = |row: &Row| {
        if is_drawn(row) {
            String::new()
        } else {
            row.text[indent..].into()
        }
    };
    rows.iter().map(line).collect()
}

/// Codex draws nothing above a dialog but two empty rows.
fn start_of_block(rows: &[Row]) -> usize {
    // A dotted rule is inside a dialog, around its command or its edit.
    let flush = rows
        .iter()
        .rposition(|row| row.is_flush() && !row.text.starts_with('╌'));
    let is_drawn = flush.is_some_and(|row| rows[row].text.starts_with(['─', '▔']));
    let start = flush.map_or(0, |row| row + 1);
    let worded = rows
        .iter()
        .rposition(|row| !row.is_empty())
        .unwrap_or(0)
        .max(start);
    let is_title = |row: &Row| {
        is_title_of_a_question(row.text.trim()) || row.text.starts_with("  Would you like to ")
    };
    match is_drawn {
        true => start,
        false => {
            let block = &rows[start..worded.min(rows.len())];
            let gap = block
                .windows(2)
                .rposition(|pair| pair.iter().all(Row::is_empty));
            start + rows[start..].iter().position(is_title).or(gap).unwrap_or(0)
        }
    }
}
