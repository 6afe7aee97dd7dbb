//! The three ways to ask Firstmate for bearings: the full walk, the backlog alone, and one task.

use crate::{
    Error, Home, Priority, bearings, files,
    home::{Job, SNAPSHOT},
};
use fleet_proto::{Bearings, HomeRef, text};
use std::{fs, io, path::Path};

const NARROW_SECONDS: u64 = 20;

/// Bounds are lifted by number: the `--all-decisions` and `--all-queued` flags would also reveal
/// what the captain deferred.
const BOUNDS: [&str; 4] = [
    "FM_BEARINGS_IN_FLIGHT",
    "FM_BEARINGS_DECISIONS",
    "FM_BEARINGS_GATES",
    "FM_BEARINGS_SECONDMATES",
];

/// Whatever the snapshot would write in the home, or leave in `/tmp`, goes to `scratch`.
fn snapshot(wanted: &HomeRef, scratch: &Path, seconds: u64, priority: Priority) -> Job<'static> {
    const ARGS: [&str; 7] = [
        "--json",
        "--fields",
        "paths",
        "--all-in-flight",
        "--all-recorded-prs",
        "--all-queued",
        "--all-landed",
    ];
    let all_rows = wanted.pace.is_some_and(|pace| pace.all_rows);
    let mut job = Job::new(
        SNAPSHOT,
        if all_rows { &ARGS } else { &ARGS[..5] },
        seconds,
        priority,
    );
    job.env.extend(BOUNDS.map(|bound| (bound, "100000".into())));
    job.env.push(("TMPDIR", scratch.into()));
    job.env
        .push(("FM_SNAPSHOT_CACHE_DIR", scratch.join("cache").into()));
    // One silent host would hang the walk, and its mate is collected over a link of its own.
    job.env.push(("FM_SSH_BIN", "/usr/bin/false".into()));
    if !wanted.mirror_mates {
        job.env.push(("FM_SNAPSHOT_SECONDMATE_TIMEOUT", "1".into()));
    }
    job
}

/// What `fm-crew-state.sh` says of a task.
pub struct TaskState {
    pub word: String,
    pub doing: String,
    /// It is the state of a validation run, which moves on with no change in the home.
    pub is_of_a_run: bool,
}

impl Home {
    /// The full walk: slow, and complete.
    pub async fn walk(&self, wanted: &HomeRef) -> Result<Bearings, Error> {
        let seconds = wanted
            .pace
            .map(|pace| pace.timeout_secs)
            .filter(|seconds| *seconds > 0)
            .unwrap_or(180);
        let scratch = scratch()?;
        let job = snapshot(wanted, scratch.path(), seconds.into(), Priority::Background);
        bearings::parse(&self.stdout(job).await?)
    }

    /// The home's own calls, gates and landed rows, and the backlog that they were made from.
    pub async fn backlog_pass(&self, wanted: &HomeRef) -> Result<(Bearings, String), Error> {
        if self.dir().is_none() {
            return Err(Error::NotStarted("no narrow pass crosses fm-on.sh".into()));
        }
        let backlog = self.read("data/backlog.md", Priority::Prompt).await?;
        let backlog = backlog.unwrap_or_default();
        Ok((self.list_backlog(wanted, &backlog).await?, backlog))
    }

    /// The calls, gates and landed rows that the snapshot finds in this text of the backlog.
    pub async fn list_backlog(&self, wanted: &HomeRef, backlog: &str) -> Result<Bearings, Error> {
        let scratch = scratch()?;
        stage(scratch.path(), backlog).map_err(no_scratch)?;
        let at = |part: &str| scratch.path().join(part).into_os_string();
        let mut job = snapshot(wanted, scratch.path(), NARROW_SECONDS, Priority::Prompt);
        job.env.extend([
            ("FM_STATE_OVERRIDE", at("state")),
            ("FM_DATA_OVERRIDE", at("data")),
        ]);
        let mut rows = bearings::parse(&self.stdout(job).await?)?;
        // With no task files in sight, Firstmate finds every in-flight row orphaned.
        rows.warnings
            .retain(|warning| !warning.starts_with("(main-inventory) in-flight"));
        Ok(rows)
    }

    /// One task's state word, and what it is doing.
    pub async fn crew_state(
        &self,
        id: &str,
        priority: Priority,
    ) -> Result<(String, String), Error> {
        let state = self.task_state(id, priority).await?;
        Ok((state.word, state.doing))
    }

    pub async fn task_state(&self, id: &str, priority: Priority) -> Result<TaskState, Error> {
        let said = self
            .stdout(Job::new(
                "fm-crew-state.sh",
                &[id],
                NARROW_SECONDS,
                priority,
            ))
            .await?;
        let mut parts = said.lines().next().unwrap_or_default().splitn(3, " · ");
        match parts.next().and_then(|part| part.strip_prefix("state: ")) {
            Some(word) => Ok(TaskState {
                word: word.into(),
                is_of_a_run: parts.next() == Some("source: run-step"),
                doing: text::brief(parts.next().unwrap_or_default(), 90),
            }),
            None => Err(Error::Failed(format!(
                "fm-crew-state.sh printed no state for {id}"
            ))),
        }
    }
}

fn no_scratch(error: io::Error) -> Error {
    Error::NotStarted(format!("no scratch folder: {error}"))
}

pub(crate) fn scratch() -> Result<tempfile::TempDir, Error> {
    let parent = files::runtime_dir().map_err(no_scratch)?;
    let made = tempfile::Builder::new().prefix("pass-").tempdir_in(parent);
    made.map_err(no_scratch)
}

fn stage(scratch: &Path, backlog: &str) -> io::Result<()> {
    fs::create_dir(scratch.join("state"))?;
    fs::create_dir(scratch.join("data"))?;
    fs::write(scratch.join("data/backlog.md"), backlog)
}
