//! Reads `data/backlog.md`, whose rows say which tasks are held for the captain.
//!
//! Firstmate has two readers of this file: its snapshot, and tasks-axi behind its intake. A row
//! that either takes for a hold is one here, and a row on which they differ says why.

mod archive;
mod body;
mod holds;
mod intake_rules;
mod row;
#[cfg(test)]
mod tests;

pub use archive::{ARCHIVE, Archive};
pub use holds::Rules;

use body::Body;
use fleet_proto::{Bearings, text};
use row::Fields;
use std::{collections::HashMap, sync::Arc};

/// The most warnings about one file. A wrong file would otherwise give one for each line.
const MOST_WARNINGS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    InFlight,
    Queued,
    Done,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub id: String,
    pub section: Section,
    pub title: String,
    pub repo: String,
    pub kind: String,
    /// The whole reason, decoded.
    pub hold: String,
    pub hold_kind: String,
    /// A hash of the question: the row's words, its body, and when it was held.
    pub digest: String,
    stored_reason: String,
    /// The row has a `hold` tag, which may be empty.
    has_reason: bool,
    until: Option<String>,
    /// The date on which it was filed, or for a finished task completed.
    date: Option<String>,
    blockers: Vec<String>,
    /// A link, or the path of a report.
    artifact: String,
    body: Body,
    /// The digest of the row's words alone, which is what version 0.1 stored with an answer.
    words_digest: String,
    /// Its heading is one that the intake reads and the snapshot does not.
    unlisted: bool,
    fault: Option<intake_rules::Fault>,
    line: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backlog {
    /// In the order of the file.
    items: Vec<Item>,
    /// Should an id repeat, its first row counts, unless only a later one is a call.
    first_with_id: HashMap<String, usize>,
    /// The places in `items` of the finished work, newest first.
    landed: Vec<usize>,
    archive: Arc<Archive>,
    warnings: Vec<String>,
    /// Something in the file could not be read, and may be a call.
    may_hide_calls: bool,
}

#[derive(Clone, Copy)]
struct Heading {
    section: Section,
    /// It is spelt exactly as the snapshot wants it.
    exact: bool,
}

impl Heading {
    fn parse(name: &str) -> Option<Self> {
        let (section, spelling) = match name.to_lowercase().as_str() {
            "in flight" => (Section::InFlight, "In flight"),
            "queued" => (Section::Queued, "Queued"),
            lower if lower.starts_with("done") => (Section::Done, "Done"),
            _ => return None,
        };
        Some(Self {
            section,
            exact: name == spelling,
        })
    }
}

/// The name in a `## Name` line.
fn heading_name(line: &str) -> Option<&str> {
    let name = line.strip_prefix("##")?;
    name.starts_with(char::is_whitespace).then(|| name.trim())
}

fn is_body_line(line: &str) -> bool {
    line.is_empty() || line.starts_with(char::is_whitespace)
}

/// Whether a line that is no row was meant to hold a task for the captain.
fn looks_like_a_hold(line: &str) -> bool {
    let line = line.to_lowercase();
    let is_prose_in_a_body = is_body_line(&line) && !line.trim_start().starts_with(['-', '*', '+']);
    let names_the_captain = line
        .split("hold-kind")
        .skip(1)
        .map(|rest| rest.trim_start_matches(|letter: char| !letter.is_alphanumeric()))
        .any(|rest| rest.starts_with("captain"));
    names_the_captain && !is_prose_in_a_body && !line.contains("[x]")
}

impl Backlog {
    pub fn parse(text: &str) -> Self {
        let mut backlog = Self::default();
        let mut heading: Option<Heading> = None;
        let mut has_section = false;
        let lines: Vec<&str> = text.lines().collect();
        for (index, line) in lines.iter().enumerate() {
            let number = index + 1;
            if let Some(name) = heading_name(line) {
                heading = Heading::parse(name);
                has_section |= heading.is_some();
                if heading.is_some_and(|it| !it.exact && it.section != Section::Done) {
                    backlog.warn(
                        number,
                        &format!(
                            "Firstmate's snapshot skips `## {name}`; write `## In flight` or `## \
                             Queued`"
                        ),
                    );
                }
            } else if let Some((heading, fields)) = heading.zip(Fields::parse(line)) {
                let below = &lines[number..];
                let length = below.iter().take_while(|line| is_body_line(line)).count();
                let body = Body::parse(&below[..length]);
                backlog.add(Item::new(&fields, heading, body, number), line);
            } else if heading.is_none_or(|it| it.section != Section::Done)
                && looks_like_a_hold(line)
            {
                backlog.doubt(
                    number,
                    match heading {
                        Some(_) => {
                            "this looks like a call, and is no row; write `- [ ] ID - TITLE (hold: \
                             WHY) (hold-kind: captain)` at the start of the line"
                        }
                        None => {
                            "this looks like a call, and is in no section; move it under `## \
                             Queued`"
                        }
                    },
                );
            }
        }
        if !has_section {
            backlog.doubt_any_text(&lines);
        }
        backlog.sort_landed();
        backlog
    }

    pub fn with_archive(self, archive: Arc<Archive>) -> Self {
        Self { archive, ..self }
    }

    pub fn has_archive(&self, archive: &Arc<Archive>) -> bool {
        Arc::ptr_eq(&self.archive, archive)
    }

    /// A file that is only a title is a new backlog. Any other without a section was not
    /// understood.
    fn doubt_any_text(&mut self, lines: &[&str]) {
        let is_title = |line: &str| line.starts_with("# ") && !line.contains(char::is_control);
        let is_text = |line: &&str| !line.trim().is_empty() && !is_title(line);
        if let Some(index) = lines.iter().position(is_text) {
            self.warnings.clear();
            self.doubt(
                index + 1,
                "there is text, but no `## In flight`, `## Queued` or `## Done`; add them, and \
                 save it as UTF-8 with LF or CRLF line ends",
            );
        }
    }

    fn add(&mut self, mut item: Item, line: &str) {
        let is_open = item.section != Section::Done;
        if let Some(first) = self.get(&item.id) {
            if item.is_captain_hold() && !first.is_captain_hold() {
                let fault = intake_rules::Fault::RepeatsId { line: first.line };
                self.warn(item.line, &fault.describe(&item.id));
                item.fault = Some(fault);
                self.first_with_id.insert(item.id.clone(), self.items.len());
            } else if item.is_captain_hold() {
                let (id, first_line) = (&item.id, first.line);
                let problem =
                    format!("this call repeats the id {id} of line {first_line}; rename it");
                self.doubt(item.line, &problem);
            }
        } else {
            if let Some(fault) = item.fault.filter(|fault| !fault.is_mended_by_holding()) {
                self.warn(item.line, &fault.describe(&item.id));
            } else if is_open && !item.is_captain_hold() && looks_like_a_hold(line) {
                self.doubt(
                    item.line,
                    "this looks like a call, and is not held; end the row with `(hold: WHY) \
                     (hold-kind: captain)`, in lower case",
                );
            }
            self.first_with_id.insert(item.id.clone(), self.items.len());
        }
        self.items.push(item);
    }

    fn warn(&mut self, line: usize, problem: &str) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push(at_line(line, problem));
        }
    }

    fn doubt(&mut self, line: usize, problem: &str) {
        self.may_hide_calls = true;
        self.warn(line, problem);
    }

    pub fn get(&self, id: &str) -> Option<&Item> {
        self.first_with_id.get(id).map(|index| &self.items[*index])
    }

    /// Each task once, in the order of the file.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        let is_first = |item: &&Item| self.get(&item.id).is_some_and(|it| it.line == item.line);
        self.items.iter().filter(is_first)
    }

    /// Each names a line.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether some line that could not be read may be a call.
    pub fn may_hide_calls(&self) -> bool {
        self.may_hide_calls
    }

    /// Gives the home's own rows their whole titles and links, and its calls their reasons and
    /// digests.
    pub fn complete(&self, bearings: &mut Bearings) {
        let rows = bearings.sections_mut().into_iter().flatten();
        for row in rows.filter(|row| row.owner.is_empty()) {
            if let Some(item) = self.get(&row.id) {
                row.title.clone_from(&item.title);
                row.repo.clone_from(&item.repo);
                if item.section == Section::Done {
                    row.kind = item.landed_kind().into();
                }
                if row.artifact.is_empty() {
                    row.artifact.clone_from(&item.artifact);
                }
            }
        }
        for call in bearings.calls.iter_mut().filter(|row| row.owner.is_empty()) {
            if let Some(item) = self.get(&call.id) {
                call.detail.clone_from(&item.hold);
                call.kind.clone_from(&item.kind);
                call.digest.clone_from(&item.digest);
            }
        }
    }
}

fn at_line(line: usize, problem: &str) -> String {
    format!("data/backlog.md, line {line}: {problem}")
}

impl Item {
    fn new(fields: &Fields, heading: Heading, body: Body, line: usize) -> Self {
        let text = |value: Option<&str>| value.unwrap_or_default().to_owned();
        let words_digest = fields.words_digest();
        let digest = match (&body.held_at, body.text.as_str()) {
            (None, "") if !fields.is_long() => words_digest.clone(),
            (held_at, body) => {
                let held_at = held_at.as_deref().unwrap_or_default();
                fleet_proto::short_hash(&[fields.id, fields.words.trim(), held_at, body])
            }
        };
        let reason = fields.reason();
        let mut item = Self {
            id: fields.id.to_owned(),
            section: heading.section,
            title: fields.title(),
            repo: text(fields.tag("repo:")),
            kind: text(fields.tag("kind:")),
            hold: reason.map(row::decode_reason).unwrap_or_default(),
            hold_kind: text(fields.tag("hold-kind:")),
            digest,
            stored_reason: text(reason),
            has_reason: reason.is_some(),
            until: fields.tag("hold-until:").map(String::from),
            date: fields.date(heading.section).map(String::from),
            blockers: fields.blockers().map(String::from).collect(),
            artifact: text(fields.artifact()),
            body,
            words_digest,
            unlisted: !heading.exact,
            fault: None,
            line,
        };
        if item.is_captain_hold() {
            item.fault = intake_rules::fault(fields, heading.section);
        }
        item
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// A link or the path of a report, if the row has one.
    pub fn artifact(&self) -> &str {
        &self.artifact
    }

    /// Whether a task is the same in two backlogs, or is in neither.
    pub fn are_same(one: Option<&Self>, other: Option<&Self>) -> bool {
        one.map(|it| (it.section, &it.digest)) == other.map(|it| (it.section, &it.digest))
    }

    /// Whether the snapshot's `TITLE: REASON`, which it may cut short, says what this row does. An
    /// older one does not decode the reason, and any stumbles over a faulty row.
    pub fn is_summed_up_as(&self, summary: &str) -> bool {
        let one_line = |words: &str| text::brief(words, usize::MAX);
        let summary = one_line(summary.trim_end_matches('…'));
        let starts_so =
            |reason| one_line(&format!("{}: {reason}", self.title)).starts_with(&summary);
        self.fault.is_some() || starts_so(&self.hold) || starts_so(&self.stored_reason)
    }

    /// Whether it is open and held, for whomever.
    pub fn is_held(&self) -> bool {
        self.section != Section::Done && self.has_reason && !self.hold_kind.is_empty()
    }

    pub fn is_captain_hold(&self) -> bool {
        self.is_held() && self.hold_kind == "captain"
    }

    /// Whether this is the question that had `digest` when it was shown.
    pub(crate) fn has_digest(&self, digest: &str) -> bool {
        digest == self.digest || digest == self.words_digest
    }

    /// Whether the answer of this receipt is recorded under the row.
    pub(crate) fn records(&self, receipt: &str) -> bool {
        self.body.receipts.iter().any(|known| known == receipt)
    }

    /// 1, and one more for each answer on record.
    pub(crate) fn round(&self) -> u32 {
        self.body.decisions.len() as u32 + 1
    }

    /// Whether exactly this text is what was recorded in that round.
    pub(crate) fn recorded_in_round(&self, round: u32, decision: &str) -> bool {
        let mut oldest_first = self.body.decisions.iter().rev();
        oldest_first.nth(round as usize - 1) == Some(&fleet_proto::sha256(decision))
    }

    /// Whether the row says when it was held.
    pub(crate) fn is_stamped(&self) -> bool {
        self.body.held_at.is_some()
    }

    pub(crate) fn stored_reason(&self) -> &str {
        &self.stored_reason
    }

    /// Whether the intake will take an answer only once Firstmate has written the hold afresh.
    pub(crate) fn needs_holding_again(&self) -> bool {
        self.fault.is_some_and(|fault| fault.is_mended_by_holding())
    }

    pub(crate) fn until(&self) -> Option<&str> {
        self.until.as_deref()
    }

    /// What will make the intake refuse an answer, with the row's line.
    pub(crate) fn fault(&self) -> Option<String> {
        let fault = self.fault.filter(|fault| !fault.is_mended_by_holding())?;
        Some(at_line(self.line, &fault.describe(&self.id)))
    }
}
