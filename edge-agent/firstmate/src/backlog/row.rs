//! The fields of one backlog row, found where Firstmate's snapshot finds them.
//!
//! This runs over the whole file at each write, ahead of the call that it raises, so it scans the
//! text directly and compiles no pattern.

use super::Section;
use base64::{Engine, prelude::BASE64_STANDARD};
use fleet_proto::text;

/// Tags with a value after a colon, and those with a date after a space.
const NAMED_TAGS: [&str; 6] = [
    "repo:",
    "kind:",
    "priority:",
    "hold:",
    "hold-kind:",
    "hold-until:",
];
const DATED_TAGS: [&str; 4] = ["since ", "merged ", "reported ", "done "];
const BLOCKED_BY: &str = "blocked-by:";
const ENCODED: &str = "fm-hold-v1:";
/// Version 0.1 read this many characters of a row.
const OLD_ROW_LIMIT: usize = 4000;

pub(super) struct Fields<'a> {
    pub(super) line: &'a str,
    pub(super) id: &'a str,
    /// Everything after `ID - `.
    pub(super) words: &'a str,
}

/// What follows some white space, if `text` starts with any.
fn after_space(text: &str) -> Option<&str> {
    text.starts_with(char::is_whitespace)
        .then(|| text.trim_start())
}

fn up_to(text: &str, is_end: impl Fn(char) -> bool) -> &str {
    text.split(is_end).next().unwrap_or_default()
}

impl<'a> Fields<'a> {
    /// Takes `- [ ] ID - WORDS` and `- **ID** - WORDS`, with either bullet and any spacing.
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let item = after_space(line.strip_prefix(['-', '*'])?)?;
        let (id, rest) = match item.strip_prefix("**") {
            Some(bold) => bold.split_once("**").filter(|(id, _)| !id.contains('*'))?,
            None => {
                let boxes = ["[ ]", "[x]", "[X]"];
                let named = after_space(boxes.iter().find_map(|it| item.strip_prefix(it))?)?;
                named.split_at(named.find(char::is_whitespace)?)
            }
        };
        let words = after_space(after_space(rest)?.strip_prefix('-')?)?;
        let id = id.trim();
        (!id.is_empty()).then_some(Self { line, id, words })
    }

    /// What follows the last `name` that comes straight after a bracket, or after a comma.
    fn after_tag(&self, name: &str) -> Option<&'a str> {
        let (start, _) = self.words.rmatch_indices(name).find(|(start, _)| {
            let before = &self.words[..*start];
            before.ends_with('(') || before.trim_end().ends_with(',')
        })?;
        Some(&self.words[start + name.len()..])
    }

    pub(super) fn tag(&self, name: &str) -> Option<&'a str> {
        Some(up_to(self.after_tag(name)?, |c| c == ',' || c == ')').trim())
    }

    pub(super) fn date(&self, section: Section) -> Option<&'a str> {
        match section {
            Section::Done => DATED_TAGS[1..].iter().find_map(|name| self.tag(name)),
            Section::InFlight | Section::Queued => self.tag(DATED_TAGS[0]),
        }
    }

    /// The reason as it is stored. Unlike the other tags it may hold commas, and brackets in pairs.
    pub(super) fn reason(&self) -> Option<&'a str> {
        let Some((_, rest)) = self.words.rsplit_once("(hold:") else {
            return self.tag("hold:");
        };
        let reason = inside_bracket(rest);
        let next_tag = reason.match_indices(',').find(|(comma, _)| {
            let after = reason[comma + 1..].trim_start();
            after.starts_with("hold-kind:") || after.starts_with("hold-until:")
        });
        Some(
            next_tag
                .map_or(reason, |(comma, _)| &reason[..comma])
                .trim(),
        )
    }

    pub(super) fn blockers(&self) -> impl Iterator<Item = &'a str> {
        let named = self.words.split(BLOCKED_BY).skip(1).filter_map(after_space);
        named
            .map(|rest| up_to(rest, |c| c.is_whitespace() || c == ')'))
            .filter(|id| !id.is_empty())
    }

    /// Its pull request or other link, or else the path of its report.
    pub(super) fn artifact(&self) -> Option<&'a str> {
        let report = || self.words.split_whitespace().find(|word| is_report(word));
        fleet_model::links::pull_requests(self.words)
            .next()
            .or_else(|| fleet_model::links::all(self.words).next())
            .or_else(report)
    }

    /// The words, less links, blockers and the tags at their end.
    pub(super) fn title(&self) -> String {
        let mut words = self.words.to_owned();
        // The snapshot stumbles over brackets in a reason, and leaves the tags in its title.
        if let Some(reason) = self.reason().filter(|reason| reason.contains('(')) {
            words = words.replacen(reason, "", 1);
        }
        for link in fleet_model::links::all(self.words) {
            let wrapped = format!("<{link}>");
            let written = if words.contains(&wrapped) {
                &wrapped
            } else {
                link
            };
            words = words.replacen(written, "", 1);
        }
        let words = without_blockers(&words);
        let mut title = words.trim_end();
        while let Some(shorter) = without_last_tag(title) {
            title = shorter.trim_end();
        }
        text::brief(without_artifact(title), usize::MAX)
    }

    pub(super) fn is_long(&self) -> bool {
        self.line.len() > OLD_ROW_LIMIT
    }

    /// The digest that version 0.1 gave the row. Answers that it held still carry that.
    pub(super) fn words_digest(&self) -> String {
        let line = text::brief(self.line, OLD_ROW_LIMIT);
        let words = Fields::parse(&line).map_or("", |fields| fields.words);
        fleet_proto::short_hash(&[self.id, words])
    }
}

/// The start of `text`, up to the bracket that closes one which was opened before it.
fn inside_bracket(text: &str) -> &str {
    let mut depth = 0;
    for (index, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 0 => return &text[..index],
            ')' => depth -= 1,
            _ => {}
        }
    }
    up_to(text, |c| c == ')')
}

/// A payload that does not decode is plain text.
pub(super) fn decode_reason(stored: &str) -> String {
    let decoded = stored
        .strip_prefix(ENCODED)
        .and_then(|payload| BASE64_STANDARD.decode(payload).ok())
        .and_then(|bytes| String::from_utf8(bytes).ok());
    decoded.unwrap_or_else(|| stored.to_owned())
}

/// A blocker that gives its reason, as `blocked-by: ID - WHY`, takes the rest of the row with it.
fn without_blockers(words: &str) -> String {
    let mut kept = String::new();
    let mut rest = words;
    while let Some((before, after)) = rest.split_once(BLOCKED_BY) {
        let Some(named) = after_space(after).filter(|named| !named.is_empty()) else {
            kept.extend([before, BLOCKED_BY]);
            rest = after;
            continue;
        };
        kept.push_str(before.trim_end());
        let id = up_to(named, char::is_whitespace);
        rest = &named[id.len()..];
        let dash = after_space(rest).and_then(|rest| rest.strip_prefix('-'));
        if !id.contains(')') && dash.and_then(after_space).is_some() {
            return kept;
        }
    }
    kept + rest
}

fn without_last_tag(words: &str) -> Option<&str> {
    let open = words.strip_suffix(')')?;
    let after_other_brackets = open.rfind(')').map_or(0, |close| close + 1);
    let mut starts = open[after_other_brackets..].match_indices('(');
    starts.find_map(|(offset, _)| {
        let start = after_other_brackets + offset;
        let inside = open[start + 1..].trim_start();
        let mut tags = NAMED_TAGS.iter().chain(&DATED_TAGS);
        tags.any(|tag| inside.starts_with(tag))
            .then(|| &open[..start])
    })
}

fn is_report(word: &str) -> bool {
    word.starts_with("data/") && word.ends_with("/report.md")
}

/// Drops a report's path or the note `local main` from the end, with the dash that leads to it.
fn without_artifact(title: &str) -> &str {
    let mut title = title;
    if let Some((before, last)) = title.rsplit_once(char::is_whitespace)
        && is_report(last)
    {
        title = before.trim_end();
    }
    for ending in ["local main", "-"] {
        if let Some(before) = title.strip_suffix(ending)
            && before.ends_with(char::is_whitespace)
        {
            title = before.trim_end();
        }
    }
    title
}
