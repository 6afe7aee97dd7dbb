//! The inbox of a home's own first mate, which later revisions have.

use crate::{Error, Home, Priority, bearings::field, home::Job, intake::lost};
use fleet_proto::{Note, Outcome};
use serde_json::Value;

pub(crate) const INBOX: &str = "fm-inbox.sh";
/// Stands before a receipt's id in the request id of its note.
const REQUEST_PREFIX: &str = "fleet-deck-";

impl Home {
    /// Leaves a note in the inbox, once however often it is asked. The outcome says whether
    /// Firstmate will wake the first mate for it, and is `not_tried` if there is no inbox.
    pub async fn leave_note(&self, words: &str, receipt: &str) -> Outcome {
        // An older script would store these flags as the note, and succeed.
        match self.script_offers(INBOX, "--request-id").await {
            Ok(true) => {}
            Ok(false) => return Outcome::not_tried("it has no inbox"),
            Err(error) => return Outcome::not_tried(error),
        }
        // A lone dash would mean stdin.
        let words = if words == "-" { " -" } else { words };
        let request = format!("{REQUEST_PREFIX}{receipt}");
        let args = ["note", "--request-id", &request, "--", words];
        let note = || self.run(Job::new(INBOX, &args, 30, Priority::Write));
        let (output, is_new) = match note().await {
            // Saved but not announced, which the same request again repairs.
            Ok(output) if output.code == Some(3) => (note().await, true),
            Ok(output) if output.stdout.starts_with("replay ") => (Ok(output), false),
            ran => (ran, true),
        };
        match output {
            Ok(output) if output.code == Some(0) => Outcome {
                // Nobody is woken a second time for the same note.
                woke_owner: output.stdout.contains("already acknowledged")
                    || (is_new && self.has_watcher(Priority::Prompt).await),
                ..Outcome::queued("")
            },
            Ok(output) if matches!(output.code, Some(1 | 2)) => Outcome::refused(output.cause()),
            Ok(output) => Outcome::unknown(output.cause()),
            Err(error) => lost(error),
        }
    }

    /// Whether Firstmate says that something is there to wake the first mate.
    pub(crate) async fn has_watcher(&self, priority: Priority) -> bool {
        let said = self.stdout(Job::new(INBOX, &["ready"], 20, priority)).await;
        let verdict: Value = serde_json::from_str(&said.unwrap_or_default()).unwrap_or_default();
        verdict["wake_consumer"]["state"] == "healthy" && verdict["can_receive"] != false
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
}
