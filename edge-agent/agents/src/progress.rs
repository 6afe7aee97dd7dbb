//! Where a conversation stands, from the end of its transcript.

use crate::{
    Harness, Record, Stop,
    following::Following,
    speech::{FAILURE, INTERRUPTION, RESULT},
    transcript::{self, Line},
};
use fleet_proto::{Entry, Role};
use std::path::Path;

/// How much of a transcript's end is read at first.
const TAIL_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Turn {
    UnderWay,
    Ended(Option<Stop>),
}

impl Default for Turn {
    fn default() -> Self {
        Self::Ended(None)
    }
}

/// Where a line ends, and when it was written.
pub(crate) type Moment = (u64, i64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    pub(crate) turn: Turn,
    pub(crate) turn_ended_at: i64,
    /// Where the last prompt or result ends. It stays put for as long as a dialog is open.
    pub(crate) last_input: u64,
    /// A tool has been called since, which may be waiting for leave.
    pub(crate) has_called: bool,
    /// The latest reply that is meant for the captain.
    pub(crate) reply: Option<Moment>,
    spent_until: Option<i64>,
    last_words: Option<Moment>,
    /// The captain has spoken in this turn, or the agent has asked or linked to something.
    is_for_the_captain: bool,
}

impl Harness {
    pub(crate) fn progress(&self, file: &Path) -> Progress {
        static ALL: Following<Progress> = Following::new();
        ALL.with(file, |followed, size| {
            let start = followed.place.max(size.saturating_sub(TAIL_BYTES));
            if start < size {
                for line in transcript::lines(file, start..size, &[]) {
                    followed.known.take(self, &line);
                    followed.place = line.end;
                }
            }
            followed.known
        })
    }
}

impl Progress {
    fn take(&mut self, harness: &Harness, line: &Line) {
        let moment = (line.end, line.at());
        for entry in harness.entries(&line.json).unwrap_or_default() {
            self.take_entry(&entry, moment);
        }
        match harness.record(&line.json) {
            Some(Record::Heard(_) | Record::Worked) => self.turn = Turn::UnderWay,
            Some(Record::SpentUntil(time)) => self.spent_until = Some(time),
            Some(Record::TurnEnded(stop)) => self.end_turn(stop, moment),
            None => {}
        }
    }

    fn take_entry(&mut self, entry: &Entry, moment: Moment) {
        let text = &entry.text;
        let is_input = match entry.role() {
            Role::Captain => {
                self.is_for_the_captain = true;
                true
            }
            // On a later Firstmate, the captain's message comes as a wake for the inbox.
            Role::Firstmate => {
                self.is_for_the_captain |= entry.label == "wake" && text.contains("inbox");
                true
            }
            Role::Agent => {
                self.is_for_the_captain |= text.contains(['?', '？']) || text.contains("https://");
                self.last_words = Some(moment);
                false
            }
            Role::Tool | Role::Error => {
                self.has_called = true;
                [RESULT, FAILURE, INTERRUPTION].contains(&&*entry.label)
            }
            Role::Thinking => false,
        };
        if is_input {
            (self.last_input, self.has_called) = (moment.0, false);
        }
    }

    fn end_turn(&mut self, stop: Option<Stop>, (_, at): Moment) {
        let spent_until = self.spent_until.take();
        self.turn = Turn::Ended(match stop {
            Some(Stop::Limit(None)) => Some(Stop::Limit(spent_until)),
            stop => stop,
        });
        (self.turn_ended_at, self.has_called) = (at, false);
        let is_news = std::mem::take(&mut self.is_for_the_captain);
        self.reply = self.last_words.take().filter(|_| is_news).or(self.reply);
    }
}
