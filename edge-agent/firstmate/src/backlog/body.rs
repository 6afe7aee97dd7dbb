//! The indented lines under a row: its author's text, and the records that Firstmate keeps there.

use crate::intake::SOURCE_PREFIX;

const HELD_AT: &str = "Captain hold set:";
const BOOKKEEPING: [&str; 2] = [HELD_AT, "Captain hold origin:"];
const RECORD_START: &str = "Resolution recorded by fm-";
const RECORD_DIGEST: &str = "Decision digest:";
const DECISION_START: &str = "Captain decision:";

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Body {
    /// Without the records, so that the intake, which writes one before it lifts the hold, does
    /// not seem to ask a new question.
    pub(super) text: String,
    /// The time in a first line `Captain hold set: TIME`.
    pub(super) held_at: Option<String>,
    /// For each answer on record, newest first, the hash that the record gives for its text.
    pub(super) decisions: Vec<String>,
    /// The ids of our receipts that its records name.
    pub(super) receipts: Vec<String>,
}

impl Body {
    pub(super) fn parse(indented: &[&str]) -> Self {
        let lines: Vec<&str> = indented.iter().map(|line| unindent(line)).collect();
        let first = lines.iter().map(|it| it.trim()).find(|it| !it.is_empty());
        let held_at = first.and_then(|line| line.strip_prefix(HELD_AT));
        let mut body = Self {
            held_at: held_at.map(|time| time.trim().to_owned()),
            receipts: lines.iter().filter_map(|line| receipt_in(line)).collect(),
            ..Self::default()
        };
        let mut kept = Vec::new();
        let mut rest = &lines[..];
        while let Some((line, below)) = rest.split_first() {
            if line.starts_with(RECORD_START) {
                let hash = below.first().and_then(|it| it.strip_prefix(RECORD_DIGEST));
                let hash = hash.unwrap_or_default().trim();
                body.decisions.push(hash.to_owned());
                rest = &rest[record_length(rest, hash)..];
                continue;
            }
            let repeats_a_blank = line.trim().is_empty() && kept.last() == Some(&"");
            if !repeats_a_blank && !BOOKKEEPING.iter().any(|start| line.starts_with(start)) {
                kept.push(line.trim_end());
            }
            rest = below;
        }
        body.text = kept.join("\n").trim().to_owned();
        body
    }
}

fn unindent(line: &str) -> &str {
    line.strip_prefix("  ").unwrap_or(line.trim_start())
}

fn receipt_in(line: &str) -> Option<String> {
    let (_, rest) = line.split_once(SOURCE_PREFIX)?;
    let id = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    Some(id.to_owned())
}

/// How many of these lines are the record with which they start. A decision may hold blank lines,
/// so its end is found by the hash that the record gives for it, and failing that at the first
/// blank.
fn record_length(lines: &[&str], hash: &str) -> usize {
    let Some(heading) = lines.iter().position(|line| *line == DECISION_START) else {
        return 1;
    };
    let start = heading + 1;
    let mut ends =
        (start..=lines.len()).filter(|end| lines.get(*end).is_none_or(|it| it.is_empty()));
    let first_end = ends.clone().next().unwrap_or(lines.len());
    // A decision is at most 8,192 bytes, so few of its ends are worth a hash.
    let matches_hash = |end: &usize| hash == fleet_proto::sha256(lines[start..*end].join("\n"));
    ends.by_ref()
        .take(100)
        .find(matches_hash)
        .unwrap_or(first_end)
}
