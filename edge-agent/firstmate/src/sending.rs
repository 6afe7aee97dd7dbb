//! Firstmate's own ways to read a pane and to type into it. They type blind, so only the `agents`
//! crate calls them, after it has looked.

use crate::{
    Error, Home, Priority,
    backlog::Backlog,
    home::Job,
    intake::lost,
    process::{Output, ask},
};
use fleet_proto::{Outcome, text};
use std::{fs, io, io::Write};

pub(crate) const SEND: &str = "fm-send.sh";
/// A late send to a remote mate may take two tries of 30 s.
const SEND_SECONDS: u64 = 75;
/// Firstmate closes the keys that start like this itself, and takes no other closing line.
const RESERVED_KEYS: [&str; 2] = ["pending-reply-", "claim-refuted-"];
const CLOSING_NOTE_CHARS: usize = 160;

/// The verdict of `fm_backend_composer_state`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ComposerState {
    Empty,
    Filled,
    Unknown,
}

impl Home {
    /// The end of the screen of a task, or of a pane by its exact name.
    pub async fn peek(
        &self,
        target: &str,
        lines: &str,
        priority: Priority,
    ) -> Result<String, Error> {
        self.stdout(Job::new("fm-peek.sh", &[target, lines], 20, priority))
            .await
    }

    /// `tmux` is the value of `TMUX` that leads to the pane's server, if that is not the usual one.
    pub async fn composer_state(
        &self,
        backend: &str,
        target: &str,
        tmux: Option<String>,
    ) -> ComposerState {
        let mut bash = self.tool("bash");
        bash.args([
            "-c",
            r#". "$1" && fm_backend_composer_state "$2" "$3""#,
            "fleet-deck",
        ])
        .arg(self.script_path("fm-backend.sh"))
        .args([backend, target])
        .envs(tmux.map(|value| ("TMUX", value)));
        match ask(&mut bash, "").await.as_ref().map(|it| it.stdout.trim()) {
            Some("empty") => ComposerState::Empty,
            Some("pending" | "pending-unproven") => ComposerState::Filled,
            _ => ComposerState::Unknown,
        }
    }

    pub async fn send(&self, target: &str, text: &str) -> Outcome {
        self.run_send(&[target, text]).await
    }

    /// To a mate, by a write that Firstmate keeps once for this id, where it has that.
    pub async fn send_once(&self, mate: &str, text: &str, id: &str) -> Outcome {
        // A revision without this flag would type it into the pane.
        if !self.script_mentions(SEND, "--fire-and-forget") {
            return self.send(mate, text).await;
        }
        let once = fleet_proto::short_hash(&[id, text]);
        self.run_send(&[mate, "--fire-and-forget", &once, text])
            .await
    }

    pub async fn send_and_resolve(&self, task: &str, key: &str, text: &str) -> Outcome {
        self.run_send(&[task, "--resolve-key", key, text]).await
    }

    async fn run_send(&self, args: &[&str]) -> Outcome {
        let ran = self
            .run(Job::new(SEND, args, SEND_SECONDS, Priority::Write))
            .await;
        ran.map_or_else(lost, |output| outcome(&output))
    }

    /// `Err` says why a reply may not close this key of this task.
    pub async fn check_key(&self, task: &str, key: &str) -> Result<(), String> {
        let backlog = self.read("data/backlog.md", Priority::Prompt).await;
        let backlog = Backlog::parse(&backlog.map_err(|it| it.to_string())?.unwrap_or_default());
        // Given a key that is not open and is also the id of a call, Firstmate completes that call.
        let names = [key.to_owned(), format!("{task}-decision-{key}")];
        if backlog.holds().any(|call| names.contains(&call.id)) {
            return Err(format!(
                "its key {key} also names a call, which this could complete; reply through the \
                 first mate"
            ));
        }
        if RESERVED_KEYS.iter().any(|start| key.starts_with(start)) {
            return Err(format!(
                "only Firstmate closes the key {key}; reply through the first mate"
            ));
        }
        let log = self.task_from_log(task, "", Priority::Prompt).await;
        match log
            .map_err(|it| it.to_string())?
            .open
            .iter()
            .any(|it| it.key == key)
        {
            true => Ok(()),
            false => Err("that question is no longer open".into()),
        }
    }

    /// Appends the line that `fm-send.sh` would. No script closes a key without also typing.
    pub fn close_key(&self, task: &str, key: &str, answer: &str) -> io::Result<()> {
        let dir = self.dir().ok_or(io::ErrorKind::Unsupported)?;
        let log = dir.join(format!("state/{task}.status"));
        let is_line_ended = fs::read(&log)?.ends_with(b"\n");
        let line = format!(
            "{}resolved [key={key}]: answered: {}\n",
            if is_line_ended { "" } else { "\n" },
            text::brief(answer, CLOSING_NOTE_CHARS)
        );
        fs::File::options()
            .append(true)
            .open(log)?
            .write_all(line.as_bytes())
    }
}

/// The exit code alone does not say whether the agent has the text.
fn outcome(output: &Output) -> Outcome {
    let line_with = |words: &[&str]| {
        let mut lines = output.stderr.lines();
        lines
            .rfind(|line| words.iter().any(|it| line.contains(it)))
            .map(text::last_line)
    };
    if line_with(&["doorbell skipped", "doorbell did not", "doorbell not typed"]).is_some() {
        return Outcome::unknown(
            "Firstmate has stored it, and could not ring the agent to read it",
        );
    }
    let is_unconfirmed = line_with(&[
        "unconfirmed",
        "is unknown",
        "do not resend",
        "Do not resend",
    ]);
    match (
        output.code,
        line_with(&["text was delivered"]),
        is_unconfirmed,
    ) {
        (Some(0), ..) | (_, Some(_), _) => Outcome::done("sent through fm-send.sh"),
        (Some(1 | 2 | 64 | 126 | 127), _, None) => Outcome::refused(output.cause()),
        (_, _, said) => {
            // What follows the bracket is only where the script looked for the pane.
            let said = said.unwrap_or_else(|| output.cause());
            Outcome::unknown(
                said.split(" (delivery unconfirmed; ")
                    .next()
                    .unwrap_or_default(),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_proto::Verdict;

    #[test]
    fn a_send_is_refused_only_if_nothing_was_typed_and_done_only_if_the_agent_was_reached() {
        for (code, stderr, expected) in [
            (0, "", Verdict::Done),
            (1, "error: no metadata for fm-a", Verdict::Refused),
            (
                1,
                "error: text not sent to a (tmux send failed)",
                Verdict::Refused,
            ),
            (
                1,
                "(delivery unconfirmed; verdict=pending-unproven; tried x)",
                Verdict::Unknown,
            ),
            (
                1,
                "error: text delivery to reef is unknown; do not resend",
                Verdict::Unknown,
            ),
            (
                1,
                "error: text was delivered to a, but its commit failed",
                Verdict::Done,
            ),
            (
                1,
                "the answer was delivered to a, but key k is open - do not resend",
                Verdict::Unknown,
            ),
            (3, "", Verdict::Unknown),
            (
                0,
                "fm-send: doorbell skipped (composer visibly holds pending text)",
                Verdict::Unknown,
            ),
            (0, "fm-send: doorbell did not reach a", Verdict::Unknown),
            (
                0,
                "fm-send: doorbell not typed because the agent has exited",
                Verdict::Unknown,
            ),
        ] {
            let output = Output {
                code: Some(code),
                stdout: String::new(),
                stderr: stderr.into(),
            };
            assert_eq!(outcome(&output).verdict(), expected, "{stderr}");
        }
    }
}
