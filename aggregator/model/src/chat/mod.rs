//! A conversation as every front end shows it.

mod replies;
#[cfg(test)]
mod tests;

pub use replies::Reply;

use crate::{
    board::{Board, Card},
    needs::Need,
    reads::{Read, ReadError, ReadKind, Target},
    receipts::{Receipt, Told, telling::INBOX_REMINDER},
    words,
};
use fleet_proto::{Change, Chunk, Entry, Role, text};
use std::{ops::Range, sync::Arc};

/// What Firstmate has a first mate say to a wake that needs nothing.
const ROUTINE_REPLY: &str = "Captain, shipshape.";
/// A host's clock, and the time that words take to arrive, may differ from ours by this much.
const SLACK_SECS: i64 = 120;

/// What has been read of an agent's conversation.
#[derive(Clone, Default)]
pub struct Transcript {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// What is given where there is no transcript, and why.
    pub screen: String,
    pub why_screen: String,
    /// The cursors of what follows, and of what comes before. Each is empty until there is one.
    pub cursor: String,
    pub earlier: String,
    /// Why the last read failed.
    pub problem: String,
}

impl Transcript {
    pub fn of(first: Chunk) -> Self {
        let mut transcript = Self::default();
        transcript.add(first);
        transcript
    }

    pub fn add(&mut self, chunk: Chunk) {
        if chunk.is_start {
            (self.entries, self.screen, self.earlier) = (Vec::new(), chunk.text, chunk.earlier);
        }
        self.entries.extend(chunk.entries);
        (self.cursor, self.why_screen) = (chunk.cursor, chunk.why_screen);
    }

    /// A failure leaves what has been read.
    pub fn take(&mut self, read: Result<Chunk, ReadError>) {
        self.problem.clear();
        match read {
            Ok(chunk) => self.add(chunk),
            Err(error) => self.problem = error.to_string(),
        }
    }

    pub fn add_earlier(&mut self, chunk: Chunk) {
        self.entries.splice(..0, chunk.entries);
        self.earlier = chunk.earlier;
    }

    /// The read of whatever is said next.
    pub fn read_on(&self, target: Target) -> Read {
        Read::new(ReadKind::Chat, target).following(&self.cursor)
    }

    pub fn read_earlier(&self, target: Target) -> Option<Read> {
        let after = Some(self.earlier.clone()).filter(|it| !it.is_empty())?;
        Some(Read {
            after,
            ..Read::new(ReadKind::Chat, target)
        })
    }

    pub fn last_words(&self) -> Option<&Entry> {
        let is_said = |it: &&Entry| matches!(it.role(), Role::Agent | Role::Error);
        self.entries.iter().rfind(is_said)
    }

    /// With what a first mate's transcript lacks: words that wait or went to its inbox, and the
    /// replies that came by that inbox or through its parent. The label of each says how it stands.
    pub fn with_receipts(&self, board: &Board, home: &str) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        let from = entries
            .first()
            .filter(|_| !self.earlier.is_empty())
            .map_or(0, |it| it.at);
        let thread = board.thread(home);
        let mut missing: Vec<Entry> = Vec::new();
        for receipt in thread.iter().filter(|it| it.updated_at >= from) {
            if !self.has_words_of(receipt) {
                let standing = match receipt.told() {
                    Some(Told::Replied) => String::new(),
                    _ => words::outcome(receipt),
                };
                let who = Some(&*receipt.who).filter(|it| *it != "the captain");
                let label = words::join([who.unwrap_or_default(), &standing], " · ");
                missing.push(dated(
                    Entry::new(Role::Captain, &label, &words::said(receipt)),
                    receipt.created_at,
                ));
            }
            let reply = Some(words::reply(receipt)).filter(|it| !it.is_empty());
            missing.extend(reply.map(|it| {
                dated(
                    Entry::new(Role::Agent, "by its inbox", it),
                    receipt.updated_at,
                )
            }));
        }
        missing.extend(
            board
                .routed_replies(home)
                .into_iter()
                .filter(|it| it.at >= from),
        );
        for entry in missing {
            let place = entries.iter().rposition(|it| it.at <= entry.at);
            entries.insert(place.map_or(0, |it| it + 1), entry);
        }
        entries
    }

    fn has_words_of(&self, receipt: &Receipt) -> bool {
        let letters = |text: &str| text.replace(|it: char| !it.is_ascii_alphanumeric(), "");
        let words = letters(&receipt.action().notice().unwrap_or_default());
        // Its start is enough, as the host may have masked a part of it.
        let start = &words[..words.len().min(32)];
        let mut since = self
            .entries
            .iter()
            .filter(|it| it.at >= receipt.created_at - SLACK_SECS);
        receipt.told().is_none_or(|it| it == Told::Typed)
            && since.any(|it| {
                matches!(it.role(), Role::Captain | Role::Firstmate)
                    && letters(&it.text).contains(start)
            })
    }
}

fn dated(entry: Entry, at: i64) -> Entry {
    Entry { at, ..entry }
}

/// A stretch of a conversation, by the places of its entries.
#[derive(Debug, PartialEq)]
pub enum Part {
    Said(usize),
    /// Tool calls, thinking and routine wakes.
    Folded(Range<usize>),
}

pub fn parts(entries: &[Entry]) -> Vec<Part> {
    let mut parts = Vec::new();
    for (place, entry) in entries.iter().enumerate() {
        let is_folded = match entry.role() {
            Role::Tool | Role::Thinking => true,
            Role::Firstmate => entry.label != "message",
            Role::Captain => entry.text == INBOX_REMINDER,
            Role::Agent => entry.text.trim() == ROUTINE_REPLY,
            Role::Error => false,
        };
        match parts.last_mut() {
            Some(Part::Folded(stretch)) if is_folded => stretch.end += 1,
            _ if is_folded => parts.push(Part::Folded(place..place + 1)),
            _ => parts.push(Part::Said(place)),
        }
    }
    parts
}

/// Such as `wake, 3× Bash, thinking`.
pub fn summary(folded: &[Entry]) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for entry in folded
        .iter()
        .filter(|it| !["", "result"].contains(&&*it.label))
    {
        match counts.iter_mut().find(|(label, _)| *label == entry.label) {
            Some((_, count)) => *count += 1,
            None => counts.push((&entry.label, 1)),
        }
    }
    let counted = counts.iter().map(|(label, count)| match count {
        1 => label.to_string(),
        _ => format!("{count}× {label}"),
    });
    Some(words::join(counted, ", "))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| "routine".into())
}

/// Who has said it, and how it stands.
pub fn speaker(entry: &Entry, target: &Target) -> String {
    let name = match (entry.role(), target) {
        (Role::Captain, _) => "captain",
        (Role::Agent, Target::FirstMate) => "first mate",
        (Role::Agent, _) => target.id(),
        (Role::Firstmate, _) => "Firstmate",
        (Role::Error, _) if entry.label.is_empty() => "error",
        (Role::Tool | Role::Thinking | Role::Error, _) => "",
    };
    words::join([name, &entry.label], " · ")
}

/// The captain's last message about this task, and the first mate's last words in answer to it.
pub fn exchange_about<'a>(
    entries: &'a [Entry],
    task: &str,
) -> Option<(&'a Entry, Option<&'a Entry>)> {
    let opening = crate::words::opening_about(task);
    let is_asked = |it: &Entry| it.role() == Role::Captain && it.text != INBOX_REMINDER;
    let asked = entries
        .iter()
        .rposition(|it| is_asked(it) && it.text.starts_with(&opening))?;
    let until_next = entries[asked + 1..].iter().take_while(|it| !is_asked(it));
    let mut has_answered = false;
    let own_turn = until_next.take_while(|it| {
        has_answered |= it.role() == Role::Agent;
        !(has_answered && it.role() == Role::Firstmate)
    });
    Some((
        &entries[asked],
        own_turn.filter(|it| it.role() == Role::Agent).last(),
    ))
}

/// What must be fetched from a home to decide a need.
#[derive(Clone, Default)]
pub struct Context {
    /// Those of the agent that it is about.
    pub last_words: Option<Entry>,
    /// What the captain has asked the first mate about it, and the answer.
    pub asked_back: Option<(Entry, Option<Entry>)>,
    /// The task whose report it is or comes from, and the first page of that.
    pub report: Option<(String, Result<String, String>)>,
    /// For a merge that was sent back, what has changed since.
    pub since_revision: Option<Change>,
}

impl Need {
    /// The task that a call came out of, as its `Origin:` line names it.
    pub fn origin(&self) -> Option<&str> {
        let mut lines = self.card()?.body().lines();
        let named = lines.find_map(|line| line.trim().strip_prefix("Origin:"))?;
        Some(named.trim()).filter(|it| fleet_proto::is_safe_id(it))
    }
}

/// The line by which a text names a file that goes with it.
pub fn attachment_line(path: &str) -> String {
    format!("Attached file: {}", text::line(path))
}

impl Board {
    /// Where a text from this home names a task of it or of one of its mates.
    pub fn mentions<'a>(&'a self, home: &str, text: &str) -> Vec<(Range<usize>, &'a Arc<Card>)> {
        let is_of_an_id = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        let own = self.home(home);
        let mates = own
            .into_iter()
            .flat_map(|it| it.reported_mates())
            .filter_map(|(_, id)| self.home(id));
        let cards: Vec<&Arc<Card>> = own
            .into_iter()
            .chain(mates)
            .flat_map(|it| &it.cards)
            .collect();
        let mention = |word: &str| {
            let id = word.trim_end_matches('.');
            let start = id.as_ptr().addr() - text.as_ptr().addr();
            Some((
                start..start + id.len(),
                *cards.iter().find(|card| card.id() == id)?,
            ))
        };
        text.split(|it| !is_of_an_id(it))
            .filter(|word| word.len() > 2)
            .filter_map(mention)
            .collect()
    }
}

/// Markdown in which each line break is one, as it is to whoever types in a chat.
pub fn with_its_line_breaks(text: &str) -> String {
    let mut is_code = false;
    let line = |line: &str| {
        let is_a_fence = line.trim_start().starts_with("```");
        is_code ^= is_a_fence;
        let end = if is_code || is_a_fence || line.is_empty() {
            ""
        } else {
            "  "
        };
        format!("{line}{end}\n")
    };
    text.lines().map(line).collect()
}
