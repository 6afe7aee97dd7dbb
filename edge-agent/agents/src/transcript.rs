//! Reads the file in which an agent writes down its conversation, one JSON record to a line.

use crate::{Harness, Stop};
use fleet_os::files;
use serde_json::Value;
use std::{
    fs,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

/// How much of a transcript's end is read to learn how its last turn went.
const TAIL_BYTES: u64 = 512 << 10;

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// 0 if the record does not say.
    pub at: i64,
    pub record: Record,
}

/// What a line tells. One of an unknown type tells nothing.
#[derive(Debug, PartialEq)]
pub enum Record {
    /// The agent has taken this text from its composer.
    Heard(String),
    /// The model has gone on with a turn.
    Worked,
    /// With the lasting cause, if an error ended it.
    TurnEnded(Option<Stop>),
    /// The account is spent until this time.
    SpentUntil(i64),
}

/// How the last turn of a transcript stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Turn {
    UnderWay,
    Ended(Option<Stop>),
}

impl Harness {
    /// The entries from this byte on. A line that is cut short or is no JSON gives none.
    pub fn entries(&self, file: &Path, from: u64) -> impl Iterator<Item = Entry> {
        let lines = lines(file, from);
        lines.filter_map(|line| {
            let time = line["timestamp"].as_str().unwrap_or_default();
            let seconds = time.split(['.', 'Z']).next()?;
            Some(Entry {
                at: fleet_proto::dates::parse(&format!("{seconds}Z")).unwrap_or(0),
                record: self.record(&line)?,
            })
        })
    }

    pub(crate) fn last_turn(&self, file: &Path) -> Turn {
        let entries = self.entries(file, size(file).saturating_sub(TAIL_BYTES));
        last_turn(entries.map(|entry| entry.record))
    }
}

fn last_turn(records: impl Iterator<Item = Record>) -> Turn {
    let (mut turn, mut spent_until) = (Turn::Ended(None), None);
    for record in records {
        match record {
            Record::Heard(_) | Record::Worked => turn = Turn::UnderWay,
            Record::SpentUntil(time) => spent_until = Some(time),
            Record::TurnEnded(Some(Stop::Limit(None))) => {
                turn = Turn::Ended(Some(Stop::Limit(spent_until.take())));
            }
            Record::TurnEnded(stop) => (turn, spent_until) = (Turn::Ended(stop), None),
        }
    }
    turn
}

pub(crate) fn lines(file: &Path, from: u64) -> impl Iterator<Item = Value> + use<> {
    let opened = files::open(file).and_then(|mut file| {
        file.seek(SeekFrom::Start(from))?;
        Ok(BufReader::new(file).split(b'\n'))
    });
    let lines = opened.into_iter().flatten().map_while(Result::ok);
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}

/// The text of a message, which is a string or a list of blocks.
pub(crate) fn text_of(content: &Value) -> Option<String> {
    let Some(blocks) = content.as_array() else {
        return content.as_str().map(String::from);
    };
    let texts: Vec<&str> = blocks.iter().filter_map(|it| it["text"].as_str()).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

pub(crate) fn size(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |about| about.len())
}

/// 0 if there is no such file.
pub(crate) fn written_at(file: &Path) -> i64 {
    let time = fs::metadata(file).and_then(|about| about.modified());
    time.map_or(0, fleet_proto::seconds)
}

/// What a folder holds. Nothing if it cannot be listed.
pub(crate) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

pub(crate) fn is_transcript(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_limit_has_the_reset_of_its_own_turn_and_ends_with_the_next() {
        let limit = || Record::TurnEnded(Some(Stop::Limit(None)));
        let stopped = |reset| Turn::Ended(Some(Stop::Limit(reset)));
        for (records, expected) in [
            (vec![Record::SpentUntil(9), limit()], stopped(Some(9))),
            (
                vec![Record::SpentUntil(9), Record::TurnEnded(None), limit()],
                stopped(None),
            ),
            (vec![limit(), Record::Heard("go on".into())], Turn::UnderWay),
        ] {
            assert_eq!(last_turn(records.into_iter()), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_broken_line_costs_only_itself(
            rubbish in proptest::collection::vec(any::<u8>(), 0..60),
            cut in 0..40usize,
        ) {
            let line = r#"{"type":"message","message":{"role":"user","content":"hello"}}"#.as_bytes();
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, [&rubbish[..], line, &line[..cut]].join(&b'\n')).unwrap();
            let records: Vec<_> = Harness::Pi.entries(file.path(), 0).map(|it| it.record).collect();
            prop_assert_eq!(records, [Record::Heard("hello".into())]);
        }
    }
}
