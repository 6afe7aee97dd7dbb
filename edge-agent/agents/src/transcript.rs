//! Reads the file in which an agent writes down its conversation, one JSON record to a line.

use crate::{Harness, Stop};
use fleet_os::files;
use serde_json::Value;
use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

/// A longer line holds a picture or a whole file, and is passed over.
const LINE_BYTES: u64 = 2 << 20;

/// What a line tells of a turn. One of an unknown type tells nothing.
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

pub(crate) struct Line {
    /// Where the next one starts.
    pub(crate) end: u64,
    /// Null if it is no JSON, is too long, or was not wanted.
    pub(crate) json: Value,
    pub(crate) is_too_long: bool,
}

impl Line {
    /// 0 if it does not say.
    pub(crate) fn at(&self) -> i64 {
        let time = self.json["timestamp"].as_str().unwrap_or_default();
        let seconds = time.split(['.', 'Z']).next().unwrap_or_default();
        fleet_proto::dates::parse(&format!("{seconds}Z")).unwrap_or(0)
    }
}

impl Harness {
    /// The records from this byte on, each with its time.
    pub fn records(&self, file: &Path, from: u64) -> impl Iterator<Item = (i64, Record)> {
        let lines = lines(file, from..u64::MAX, &[]);
        lines.filter_map(|line| Some((line.at(), self.record(&line.json)?)))
    }
}

/// The lines that start within these bytes. A last one that is still being written is left out.
/// With any `wanted` words, only a line that holds one of them is parsed.
pub(crate) fn lines(
    file: &Path,
    starts: Range<u64>,
    wanted: &'static [&'static str],
) -> impl Iterator<Item = Line> + use<> {
    let open = || -> io::Result<_> {
        let mut reader = BufReader::with_capacity(64 << 10, files::open(file)?);
        let Some(before) = starts.start.checked_sub(1) else {
            return Ok((reader, 0));
        };
        reader.seek(SeekFrom::Start(before))?;
        // Going on to the end of a long line would read it once for each range that lies within it.
        let skipped = reader
            .by_ref()
            .take(starts.end - before)
            .skip_until(b'\n')?;
        Ok((reader, before + skipped as u64))
    };
    let (mut opened, mut bytes) = (open().ok(), Vec::new());
    std::iter::from_fn(move || {
        let (reader, place) = opened.as_mut().filter(|(_, place)| *place < starts.end)?;
        let mut length = 0;
        while length == 0 || !bytes.ends_with(b"\n") {
            bytes.clear();
            let read = reader
                .by_ref()
                .take(LINE_BYTES)
                .read_until(b'\n', &mut bytes);
            length += read.ok().filter(|read| *read > 0)? as u64;
        }
        *place += length;
        let is_too_long = length > LINE_BYTES;
        let text = str::from_utf8(&bytes).ok().filter(|text| {
            !is_too_long && (wanted.is_empty() || wanted.iter().any(|it| text.contains(it)))
        });
        Some(Line {
            end: *place,
            json: text
                .and_then(|it| serde_json::from_str(it).ok())
                .unwrap_or_default(),
            is_too_long,
        })
    })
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

/// The real path of a file under `root`, unless a link leads from there to somewhere else.
pub(crate) fn unlinked(root: &Path, file: &Path) -> Option<PathBuf> {
    let meant = root
        .canonicalize()
        .ok()?
        .join(file.strip_prefix(root).ok()?);
    is_real(&meant).then_some(meant)
}

/// Whether it is a file, with no link in its path.
pub(crate) fn is_real(file: &Path) -> bool {
    file.canonicalize()
        .is_ok_and(|real| real == file && real.is_file())
}

/// Tells a file from another that has taken its name.
pub(crate) fn identity(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |about| std::os::unix::fs::MetadataExt::ino(&about))
}
