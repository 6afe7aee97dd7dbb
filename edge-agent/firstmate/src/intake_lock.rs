//! Keeps the runs of a home's intake apart, as Firstmate takes no lock for an answer.
//!
//! A run goes on if the process that started it dies, and that process's lock does not. So each
//! run reads its input from a file that is locked too, and holds that lock until it ends.

use crate::{Home, files};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

/// Past every deadline of a run. One that has hung for this long holds up no other.
const LONGEST_RUN: Duration = Duration::from_secs(180);

/// The right to read a call's row and then run the intake on it.
pub(crate) struct IntakeLock {
    input: PathBuf,
    _lock: File,
}

fn is_of_a_recent_run(input: &Path) -> bool {
    let written = input.metadata().and_then(|it| it.modified());
    written.is_ok_and(|it| it.elapsed().unwrap_or_default() < LONGEST_RUN)
}

impl IntakeLock {
    /// Waits for this account's other decks, and for a run that one of them has left behind.
    pub(crate) async fn take(home: &Home) -> io::Result<Self> {
        let path = files::runtime_dir()?.join(format!("{}.intake", home.key()));
        let lock = Self {
            _lock: files::lock(&path).await?,
            input: path.with_extension("intake-input"),
        };
        if is_of_a_recent_run(&lock.input) {
            files::lock(&lock.input).await?;
        }
        lock.end_run();
        Ok(lock)
    }

    /// Gives the stdin of the next run.
    pub(crate) fn begin_run(&self, input: &str) -> io::Result<File> {
        fs::write(&self.input, input)?;
        let file = File::open(&self.input)?;
        file.try_lock()?;
        Ok(file)
    }

    /// Whatever the run has left running then holds a lock that nobody waits for.
    pub(crate) fn end_run(&self) {
        let _ = fs::remove_file(&self.input);
    }
}
