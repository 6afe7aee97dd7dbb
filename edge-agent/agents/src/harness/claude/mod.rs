//! Claude Code: a composer between two rules, and a state file for each of its processes.

pub(super) mod records;

use super::View;
use crate::{
    Agent, Dialog,
    composer::Layout,
    screen::{Row, last_rows},
    transcript::{self, files_in, is_transcript, unlinked},
};
use fleet_os::files;
use serde_json::Value;
use std::path::PathBuf;

const HINTS: [&str; 3] = [
    "Press up to edit queued messages",
    "Send a message to try again",
    "Once fixed, send a message",
];
/// One of these ends a dialog that has left the keyboard to the composer under it.
const WAITING_DIALOG: [&str; 2] = ["Send or clear your message", "You can answer in a moment"];
const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];

pub(super) fn read_screen(rows: &[Row]) -> Option<View> {
    let layout = Layout::between_rules(rows).filter(Layout::has_indented_footer)?;
    let is_dialogs_end = |row: &str| WAITING_DIALOG.iter().any(|it| row.trim().starts_with(it));
    let is_spinner = |row: &str| row.starts_with(SPINNER) && row.contains('…');
    let has_dialog = last_rows(layout.above, 2).any(is_dialogs_end);
    Some(View {
        composer: layout.read("❯", &HINTS)?,
        dialog: has_dialog.then(|| Dialog {
            kind: Default::default(),
            ..Dialog::headed_by(layout.above)
        }),
        is_busy: layout
            .footer
            .iter()
            .any(|row| row.text.contains("esc to interrupt"))
            || last_rows(layout.above, 8).any(is_spinner),
    })
}

/// What Claude Code itself says that it is doing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Idle,
    Busy,
    Waiting,
}

pub(crate) fn status(agent: &Agent) -> Option<Status> {
    match state_file(agent)?["status"].as_str()? {
        "idle" => Some(Status::Idle),
        "busy" => Some(Status::Busy),
        "waiting" => Some(Status::Waiting),
        _ => None,
    }
}

/// When it took up that status, in milliseconds.
pub(crate) fn status_since(agent: &Agent) -> Option<u64> {
    state_file(agent)?["statusUpdatedAt"].as_u64()
}

pub(crate) fn own_folder(agent: &Agent) -> PathBuf {
    agent.settings_folder("CLAUDE_CONFIG_DIR", ".claude")
}

pub(crate) fn state_files(agent: &Agent) -> Vec<PathBuf> {
    let (folder, processes) = (own_folder(agent), agent.processes.iter());
    processes
        .map(|it| folder.join(format!("sessions/{}.json", it.id)))
        .collect()
}

/// A killed process leaves its file behind, so one from before this process began is another's.
pub(crate) fn state_file(agent: &Agent) -> Option<Value> {
    state_files(agent)
        .iter()
        .zip(&agent.processes)
        .find_map(|(file, process)| {
            let is_its_own = transcript::written_at(file) >= process.started_after;
            serde_json::from_str(&files::read(file).ok().filter(|_| is_its_own)?).ok()
        })
}

pub(super) fn transcripts(agent: &Agent) -> Vec<PathBuf> {
    let projects = own_folder(agent).join("projects");
    let state = state_file(agent).unwrap_or_default();
    let Some(session) = state["sessionId"]
        .as_str()
        .filter(|it| fleet_proto::is_safe_id(it))
    else {
        let folder = agent.folder.to_string_lossy();
        let project = folder.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        return files_in(&projects.join(project))
            .filter(|it| is_transcript(it))
            .filter_map(|it| unlinked(&projects, &it))
            .collect();
    };
    // The name of a deep folder's project is shortened, so each project is tried.
    let files = files_in(&projects).map(|project| project.join(format!("{session}.jsonl")));
    files
        .filter_map(|file| unlinked(&projects, &file))
        .collect()
}

/// The transcripts of the subagents of the session that has this one.
pub(crate) fn helpers_of(file: &std::path::Path) -> Vec<PathBuf> {
    let project = file.parent().unwrap_or(file);
    let files = files_in(&file.with_extension("").join("subagents"));
    files
        .filter(|it| is_transcript(it))
        .filter_map(|it| unlinked(project, &it))
        .collect()
}
