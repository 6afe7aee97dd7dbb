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

/// One part of a conversation that is made up for an agent.
#[derive(Clone, Copy)]
pub enum Said<'a> {
    Captain(&'a str),
    Brief(&'a str),
    Wake(&'a str),
    Thought(&'a str),
    /// A command, and what it printed.
    Ran(&'a str, &'a str),
    /// It ends a turn.
    Reply(&'a str),
}

fn typed(text: &str) -> Value {
    json!({"type": "user", "origin": {"kind": "human"}, "message": {"content": text}})
}

/// Each counts 120 tokens of input, 24,000 from the cache and 30 of output.
fn response(block: Value) -> Value {
    let usage =
        json!({"input_tokens": 120, "cache_read_input_tokens": 24_000, "output_tokens": 30});
    let id = fleet_proto::random_hex(8);
    json!({"type": "assistant", "message": {"id": id, "content": [block], "usage": usage}})
}

fn result(text: &str) -> Value {
    json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": text}]}})
}

impl Said<'_> {
    fn records(self) -> Vec<Value> {
        match self {
            Self::Captain(text) => vec![typed(text)],
            Self::Brief(text) => vec![typed(&format!("FIRSTMATE_OP: v1 launch-brief: {text}"))],
            Self::Wake(text) => vec![typed(&format!("FIRSTMATE_OP: v1 watcher: {text}"))],
            Self::Thought(text) => vec![response(json!({"type": "thinking", "thinking": text}))],
            Self::Ran(command, printed) => {
                let call =
                    json!({"type": "tool_use", "name": "Bash", "input": {"command": command}});
                vec![response(call), result(printed)]
            }
            Self::Reply(text) => vec![
                response(json!({"type": "text", "text": text})),
                json!({"type": "system", "subtype": "turn_duration"}),
            ],
        }
    }
}

fn append(transcript: &Path, records: Vec<Value>, at: i64) -> io::Result<()> {
    let line = |mut record: Value| {
        record["timestamp"] = crate::stamp(at).into();
        format!("{record}\n")
    };
    let lines: String = records.into_iter().map(line).collect();
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(transcript)?;
    file.write_all(lines.as_bytes())
}

/// Adds to the transcript of the agent with this process id.
pub(crate) fn make_up(account: &Path, process: u32, at: i64, parts: &[Said]) -> io::Result<()> {
    let records = parts.iter().flat_map(|part| part.records()).collect();
    append(&transcript(account, process), records, at)
}

pub(crate) fn transcript(account: &Path, process: u32) -> PathBuf {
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

    pub(super) fn set_status(&self, doing: &Doing) -> io::Result<()> {
        let status = match doing {
            Doing::Nothing => "idle",
            Doing::Working => "busy",
            Doing::Asking(_) => "waiting",
        };
        let state = json!({"sessionId": process::id().to_string(), "status": status});
        crate::write(&self.state_file, &state.to_string(), 0o644)
    }

    pub(super) fn prompted(&self, text: &str) -> io::Result<()> {
        self.append(vec![typed(text)])
    }

    pub(super) fn queued(&self, text: &str) -> io::Result<()> {
        self.append(vec![
            json!({"type": "queue-operation", "operation": "enqueue", "content": text}),
        ])
    }

    pub(super) fn got_a_result(&self, text: &str) -> io::Result<()> {
        self.append(vec![result(text)])
    }

    pub(super) fn replied(&self, text: &str) -> io::Result<()> {
        self.append(Said::Reply(text).records())
    }

    /// `word` is `full`, `auth`, `over` or `limit`.
    pub(super) fn failed(&self, word: &str, resets_at: Option<i64>) -> io::Result<()> {
        let (error, detail, text) = match word {
            "full" => ("invalid_request", "prompt_too_long", "Prompt is too long"),
            "auth" => ("authentication_failed", "", "The login has expired"),
            "over" => ("server_error", "", "The service is overloaded"),
            _ => ("rate_limit", "usage_limit_reached", "The limit is reached"),
        };
        self.append(vec![json!({
            "type": "assistant",
            "isApiErrorMessage": true,
            "error": error,
            "apiError": detail,
            "quotaLimits": {"resetsAt": resets_at},
            "message": {"content": [{"type": "text", "text": text}]},
        })])
    }

    fn append(&self, records: Vec<Value>) -> io::Result<()> {
        append(&self.transcript, records, fleet_proto::now())
    }
}
