//! Two ways to a home's own first mate: its inbox, and its tmux pane.

use crate::{Error, Home, Priority, bearings::field, files, home::Job, intake::lost};
use fleet_proto::{Note, Outcome};
use serde_json::Value;
use std::collections::HashMap;

pub(crate) const INBOX: &str = "fm-inbox.sh";
/// Stands before a receipt's id in the request id of its note.
const REQUEST_PREFIX: &str = "fleet-deck-";
const PANE_FORMAT: &str = "#{pane_pid} #{session_name}:#{window_index}.#{pane_index}";

/// What came of leaving a note.
pub enum Noted {
    NoInbox,
    /// It was there already and is not acknowledged. Firstmate wakes nobody for it a second time.
    StillWaiting,
    Tried(Outcome),
}

impl Home {
    /// Leaves a note in the inbox, once however often it is asked.
    pub async fn leave_note(&self, words: &str, receipt: &str) -> Noted {
        // An older script would store these flags as the note, and succeed.
        match self.script_offers(INBOX, "--request-id").await {
            Ok(true) => {}
            Ok(false) => return Noted::NoInbox,
            Err(error) => return Noted::Tried(Outcome::not_tried(error)),
        }
        // A lone dash would mean stdin.
        let words = if words == "-" { " -" } else { words };
        let request = format!("{REQUEST_PREFIX}{receipt}");
        let args = ["note", "--request-id", &request, "--", words];
        let note = || self.run(Job::new(INBOX, &args, 30, Priority::Write));
        let output = match note().await {
            // Saved but not announced, which the same request again repairs.
            Ok(output) if output.code == Some(3) => note().await,
            Ok(output) if output.code == Some(0) && output.stdout.starts_with("replay ") => {
                if !output.stdout.contains("already acknowledged") {
                    return Noted::StillWaiting;
                }
                Ok(output)
            }
            ran => ran,
        };
        Noted::Tried(output.map_or_else(lost, |output| match output.code {
            Some(0) => Outcome::queued(""),
            Some(1 | 2) => Outcome::refused(output.cause()),
            _ => Outcome::unknown(output.cause()),
        }))
    }

    async fn inbox_receipts(&self, args: &[&str]) -> Result<Value, Error> {
        let said = self
            .stdout(Job::new(INBOX, args, 20, Priority::Prompt))
            .await?;
        serde_json::from_str(&said)
            .map_err(|error| Error::Failed(format!("{INBOX} receipts printed no JSON ({error})")))
    }

    /// What the first mate has done with our notes.
    pub async fn read_inbox(&self) -> Result<Vec<Note>, Error> {
        let mut inbox = self.inbox_receipts(&["receipts"]).await?;
        // It lists twenty of each. If the whole is too large to read, those are still of use.
        if inbox["omitted"]
            .as_array()
            .is_some_and(|omitted| !omitted.is_empty())
        {
            let whole = self
                .inbox_receipts(&["receipts", "--all-pending", "--all-handled"])
                .await;
            inbox = whole.unwrap_or(inbox);
        }
        let lists = ["pending", "handled"].map(|name| inbox[name].as_array());
        let note = |entry: &Value| {
            Some(Note {
                receipt: field(entry, &["request_id"])
                    .strip_prefix(REQUEST_PREFIX)?
                    .into(),
                acknowledged: entry["acknowledged"] == true,
                reply: field(&entry["reply"], &["body"]),
            })
        };
        Ok(lists
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(note)
            .collect())
    }

    /// The tmux pane of the process that holds the home's session lock. Firstmate itself says
    /// whether that process is a live agent, so that a reused process id never leads to
    /// someone's shell.
    pub async fn first_mate_pane(&self) -> Option<String> {
        let holder = files::read(&self.dir()?.join("state/.lock"))
            .ok()?
            .trim()
            .to_owned();
        let status = Job::new("fm-lock.sh", &["status"], 10, Priority::Prompt);
        if !self.stdout(status).await.ok()?.starts_with("lock: held") {
            return None;
        }
        let processes = self
            .run_tool("ps", &["-A", "-o", "pid=", "-o", "ppid="])
            .await?;
        let panes = self
            .run_tool("tmux", &["list-panes", "-a", "-F", PANE_FORMAT])
            .await?;
        let (parents, panes) = (
            by_first_word(&processes.stdout),
            by_first_word(&panes.stdout),
        );
        let lineage = std::iter::successors(Some(&*holder), |pid| parents.get(pid).copied());
        let pane = lineage.take(64).find_map(|pid| panes.get(pid))?;
        Some((*pane).to_owned())
    }
}

fn by_first_word(lines: &str) -> HashMap<&str, &str> {
    let split = lines.lines().filter_map(|line| line.trim().split_once(' '));
    split.map(|(first, rest)| (first, rest.trim())).collect()
}
