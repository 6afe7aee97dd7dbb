//! The stand-in agent's state file and transcript, where Claude Code keeps its own.

use super::Doing;
use serde_json::{Value, json};
use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process,
};

pub(super) struct Records {
    state_file: PathBuf,
    transcript: PathBuf,
}

fn transcript(account: &Path, process: u32) -> PathBuf {
    account.join(format!(".claude/projects/sample/{process}.jsonl"))
}

/// Each message that the agent with this process id has taken.
pub(crate) fn heard(account: &Path, process: u32) -> Vec<String> {
    let lines = fs::read_to_string(transcript(account, process)).unwrap_or_default();
    let records = lines
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let text = |record: Value| {
        let content = record["message"]["content"]
            .as_str()
            .or(record["content"].as_str());
        content.map(String::from)
    };
    records.filter_map(text).collect()
}

impl Records {
    pub(super) fn open() -> io::Result<Self> {
        let account = env::home_dir().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(account.join(".claude/projects/sample"))?;
        Ok(Self {
            state_file: account.join(format!(".claude/sessions/{}.json", process::id())),
            transcript: transcript(&account, process::id()),
        })
    }

    pub(super) fn set_status(&self, doing: Doing) -> io::Result<()> {
        let status = match doing {
            Doing::Nothing => "idle",
            Doing::Working => "busy",
            Doing::AskingLeave | Doing::AskingQuestion => "waiting",
        };
        let state = json!({"sessionId": process::id().to_string(), "status": status});
        crate::write(&self.state_file, &state.to_string(), 0o644)
    }

    pub(super) fn prompted(&self, text: &str) -> io::Result<()> {
        self.append(
            json!({"type": "user", "origin": {"kind": "human"}, "message": {"content": text}}),
        )
    }

    pub(super) fn queued(&self, text: &str) -> io::Result<()> {
        self.append(json!({"type": "queue-operation", "operation": "enqueue", "content": text}))
    }

    pub(super) fn replied(&self, text: &str) -> io::Result<()> {
        self.append(
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}),
        )?;
        self.append(json!({"type": "system", "subtype": "turn_duration"}))
    }

    pub(super) fn context_is_full(&self) -> io::Result<()> {
        self.append(json!({
            "type": "assistant",
            "isApiErrorMessage": true,
            "error": "invalid_request",
            "apiError": "prompt_too_long",
        }))
    }

    fn append(&self, mut record: Value) -> io::Result<()> {
        record["timestamp"] = crate::stamp(fleet_proto::now()).into();
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(&self.transcript)?;
        file.write_all(format!("{record}\n").as_bytes())
    }
}
