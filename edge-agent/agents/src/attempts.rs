//! What this account has typed on this host, so that a second try finds the first.
//!
//! Each attempt is a small file in the runtime folder, saved just before the paste. It holds none of the text.

use crate::{
    Harness, Record,
    transcript::{self, files_in},
    wording::{for_composer, skeleton},
};
use fleet_os::files;
use serde_json::{Value, json};
use std::{fs, io, path::PathBuf};

/// A receipt is pursued for a day.
const KEPT_SECS: i64 = 2 * 86_400;

pub(crate) struct Attempt {
    file: PathBuf,
    pub(crate) harness: Harness,
    pub(crate) process: u32,
    /// The key that submits it may have been pressed.
    pub(crate) is_submitted: bool,
    began_at: i64,
    /// The length of each transcript, before anything was typed.
    lengths: Vec<(PathBuf, u64)>,
}

fn file(name: &str) -> io::Result<PathBuf> {
    Ok(files::runtime_dir()?.join("typed").join(name))
}

impl Attempt {
    pub(crate) fn begin(
        name: &str,
        harness: &Harness,
        process: u32,
        transcripts: Vec<PathBuf>,
    ) -> io::Result<Self> {
        let (folder, now) = (file("")?, fleet_proto::now());
        fs::create_dir_all(&folder)?;
        for old in files_in(&folder).filter(|it| now - transcript::written_at(it) > KEPT_SECS) {
            let _ = fs::remove_file(old);
        }
        let with_length = |file: PathBuf| {
            let length = transcript::size(&file);
            (file, length)
        };
        Ok(Self {
            file: file(name)?,
            harness: harness.clone(),
            process,
            is_submitted: false,
            began_at: now,
            lengths: transcripts.into_iter().map(with_length).collect(),
        })
    }

    pub(crate) fn load(name: &str) -> Option<Self> {
        let file = file(name).ok()?;
        let stored: Value = serde_json::from_str(&files::read(&file).ok()?).ok()?;
        let length = |pair: &Value| Some((pair[0].as_str()?.into(), pair[1].as_u64()?));
        Some(Self {
            file,
            harness: Harness::named(stored["harness"].as_str()?),
            process: stored["process"].as_u64()? as u32,
            is_submitted: stored["submitted"] == true,
            began_at: stored["began_at"].as_i64()?,
            lengths: stored["lengths"]
                .as_array()?
                .iter()
                .filter_map(length)
                .collect(),
        })
    }

    pub(crate) fn save(&self) -> io::Result<()> {
        let pair = |(file, length): &(PathBuf, u64)| json!([file.to_string_lossy(), *length]);
        let stored = json!({
            "version": 1,
            "harness": self.harness.program(),
            "process": self.process,
            "submitted": self.is_submitted,
            "began_at": self.began_at,
            "lengths": self.lengths.iter().map(pair).collect::<Value>(),
        });
        let draft = self.file.with_extension("draft");
        fs::write(&draft, stored.to_string())?;
        fs::rename(draft, &self.file)
    }

    /// For a text that was taken back.
    pub(crate) fn forget(&self) {
        let _ = fs::remove_file(&self.file);
    }

    /// Whether a transcript has gained these words since. `current` are those that the agent has
    /// now, which may be new.
    pub(crate) fn is_heard(&self, words: &str, current: &[PathBuf]) -> bool {
        let is_new = |file: &&PathBuf| self.lengths.iter().all(|(known, _)| known != *file);
        let new = current.iter().filter(is_new).map(|file| (file, 0));
        let known = self.lengths.iter().map(|(file, length)| (file, *length));
        // With whatever was put before them, or `ok` would be found in anyone's `look`.
        let forms = [false, true].map(|is_away| skeleton(&for_composer(words, is_away)));
        let is_ours = |text: &str| forms.iter().any(|form| skeleton(text).contains(form));
        known.chain(new).any(|(file, from)| {
            self.harness.records(file, from).any(|(at, record)| {
                let is_since = from > 0 || at >= self.began_at;
                is_since && matches!(record, Record::Heard(text) if is_ours(&text))
            })
        })
    }
}
