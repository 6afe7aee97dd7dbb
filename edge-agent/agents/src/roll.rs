//! Which transcripts have been proven to be whose, so that they are still known once their agents
//! have gone. Each home has a file of them on its host, with a line of JSON for each.

use crate::{Harness, transcript};
use firstmate::Home;
use fleet_os::files;
use serde_json::{Value, json};
use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Session {
    /// A task's id, or `first-mate`.
    pub(crate) task: String,
    pub(crate) harness: Harness,
    pub(crate) process: u32,
    pub(crate) file: PathBuf,
    /// 0 unless the agent's screen has said.
    pub(crate) context_window: u64,
}

fn place(home: &Home) -> io::Result<PathBuf> {
    Ok(files::host_state_dir("sessions")?.join(format!("{}.jsonl", home.key())))
}

/// Those that `is_wanted` takes by their task and whose files are still there. Each comes once, and
/// the last to be taken up comes last.
pub(crate) fn sessions(home: &Home, is_wanted: impl Fn(&str) -> bool) -> Vec<Session> {
    let parse = |line: &str| {
        let stored: Value = serde_json::from_str(line).ok()?;
        Some(Session {
            task: stored["task"].as_str().filter(|it| is_wanted(it))?.into(),
            harness: Harness::named(stored["harness"].as_str()?),
            process: stored["process"].as_u64()? as u32,
            file: stored["file"].as_str()?.into(),
            context_window: stored["context_window"].as_u64().unwrap_or(0),
        })
    };
    let text = place(home)
        .and_then(|it| files::read(&it))
        .unwrap_or_default();
    let mut sessions: Vec<Session> = Vec::new();
    for session in text.lines().rev().filter_map(parse) {
        if sessions.iter().all(|it| it.file != session.file) && transcript::is_real(&session.file) {
            sessions.push(session);
        }
    }
    sessions.reverse();
    sessions
}

/// If this fails, the session is known only for as long as its agent lives.
pub(crate) fn note(home: &Home, session: &Session) {
    let line = json!({
        "version": 1,
        "task": session.task,
        "harness": session.harness.program(),
        "process": session.process,
        "file": session.file.to_string_lossy(),
        "context_window": session.context_window,
    });
    let opened = place(home).and_then(|it| fs::File::options().create(true).append(true).open(it));
    let _ = opened.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
}
