//! Claude Code: a composer between two rules, and a state file for each of its processes.

use super::View;
use crate::{
    Agent, Dialog, Record, Stop,
    composer::Layout,
    screen::{Row, last_rows},
    transcript::{self, files_in, is_transcript, text_of},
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
        dialog: has_dialog.then(|| Dialog::headed_by(layout.above)),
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

fn own_folder(agent: &Agent) -> PathBuf {
    agent.settings_folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// A killed process leaves its file behind, so one from before this process began is another's.
fn state_file(agent: &Agent) -> Option<Value> {
    agent.processes.iter().find_map(|process| {
        let file = own_folder(agent).join(format!("sessions/{}.json", process.id));
        let is_its_own = transcript::written_at(&file) >= process.started_after;
        serde_json::from_str(&files::read(&file).ok().filter(|_| is_its_own)?).ok()
    })
}

pub(super) fn transcripts(agent: &Agent) -> Vec<PathBuf> {
    let projects = own_folder(agent).join("projects");
    let state = state_file(agent).unwrap_or_default();
    let Some(session) = state["sessionId"].as_str() else {
        let folder = agent.folder.to_string_lossy();
        let project = folder.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        return files_in(&projects.join(project))
            .filter(|it| is_transcript(it))
            .collect();
    };
    // The name of a deep folder's project is shortened, so each project is tried.
    let files = files_in(&projects).map(|project| project.join(format!("{session}.jsonl")));
    files.filter(|file| file.is_file()).collect()
}

pub(super) fn record(line: &Value) -> Option<Record> {
    let is_set = |name: &str| line[name] == true;
    if is_set("isSidechain") || is_set("isMeta") || is_set("isCompactSummary") {
        return None;
    }
    match line["type"].as_str()? {
        "user" if line["origin"].is_null() || line["origin"]["kind"] == "human" => {
            let text = text_of(&line["message"]["content"])?;
            // A shell or slash command is recorded between tags, and the model does not answer it.
            let is_a_command = ["<bash-", "<command-", "<local-command-"];
            match text {
                _ if text.starts_with("[Request interrupted") => Some(Record::TurnEnded(None)),
                _ if is_a_command.iter().any(|tag| text.starts_with(tag)) => None,
                text => Some(Record::Heard(text)),
            }
        }
        "queue-operation" if line["operation"] == "enqueue" => {
            text_of(&line["content"]).map(Record::Heard)
        }
        "assistant" if is_set("isApiErrorMessage") => Some(Record::TurnEnded(stop(line))),
        "assistant" => Some(Record::Worked),
        "system" if line["subtype"] == "turn_duration" => Some(Record::TurnEnded(None)),
        _ => None,
    }
}

fn stop(error: &Value) -> Option<Stop> {
    match error["error"].as_str()? {
        _ if error["apiError"] == "prompt_too_long" => Some(Stop::Context),
        "rate_limit" | "billing_error" => {
            Some(Stop::Limit(error["quotaLimits"]["resetsAt"].as_i64()))
        }
        "authentication_failed" => Some(Stop::Login),
        "server_error" => Some(Stop::Overloaded),
        _ => None,
    }
}
