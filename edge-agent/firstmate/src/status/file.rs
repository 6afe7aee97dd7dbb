//! Follows a status file of any length: it is read once, and then only its new lines are.

use super::Log;
use crate::files;
use fleet_proto::{Task, text};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
};

/// A shorter file is read whole each time, so that any edit of it shows.
const LONG_BYTES: u64 = 64 << 10;
/// The rest of a longer line is passed over.
const LINE_BYTES: u64 = 64 << 10;
const SAMPLE_BYTES: usize = 1024;

#[derive(Default)]
pub struct Reader {
    /// Of the whole lines that have been read.
    log: Log,
    /// Where those end.
    offset: u64,
    /// What [`fingerprint`] gave then.
    fingerprint: String,
}

/// Changes if the file is replaced, or its start or the part before `offset` is rewritten.
fn fingerprint(file: &File, offset: u64) -> io::Result<String> {
    let mut sample = file.metadata()?.ino().to_le_bytes().to_vec();
    for start in [0, offset.saturating_sub(SAMPLE_BYTES as u64)] {
        let mut bytes = [0; SAMPLE_BYTES];
        let length = file.read_at(&mut bytes, start)?;
        sample.extend(&bytes[..length]);
    }
    Ok(fleet_proto::sha256(sample))
}

impl Reader {
    /// Whether it holds anything that is worth keeping until the next read.
    pub fn is_of_a_long_file(&self) -> bool {
        self.offset >= LONG_BYTES
    }

    /// Gives `task`, whose kind is known, what its log says. False if some questions are left out.
    pub(crate) fn read(&mut self, path: &Path, task: &mut Task) -> io::Result<bool> {
        let mut file = files::open(path)?;
        task.event_at = fleet_proto::seconds(file.metadata()?.modified()?);
        let goes_on = self.is_of_a_long_file()
            && self.log.kind == task.kind
            && self.fingerprint == fingerprint(&file, self.offset)?;
        if !goes_on {
            (self.log, self.offset) = (Log::new(&task.kind), 0);
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let unended = self.read_lines(BufReader::new(&file))?;
        if self.is_of_a_long_file() {
            self.fingerprint = fingerprint(&file, self.offset)?;
        }
        let mut log = self.log.clone();
        log.take_line(&unended);
        Ok(log.describe(task))
    }

    /// Gives what stands after the last line break.
    fn read_lines(&mut self, mut lines: impl BufRead) -> io::Result<String> {
        let mut line = Vec::new();
        loop {
            line.clear();
            let mut length = lines
                .by_ref()
                .take(LINE_BYTES)
                .read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                if (length as u64) < LINE_BYTES {
                    return Ok(text::decode(&line));
                }
                length += lines.skip_until(b'\n')?;
            }
            self.offset += length as u64;
            self.log.take_line(&text::decode(&line));
        }
    }
}
