//! Looking at a task's agent and acting on it, through Firstmate's guarded commands.

use crate::{Error, Home, Priority, backlog::Backlog, home::Job, intake::lost, process::Output};
use fleet_os::files;
use fleet_proto::{Outcome, Relaunch, Reply, text};
use std::{fs::File, time::Duration};

pub(crate) const SEND: &str = "fm-send.sh";
/// A late send to a remote mate may take two tries of 30 s.
const SEND_SECONDS: u64 = 75;

impl Home {
    /// The end of the agent's screen.
    pub async fn peek(&self, task: &str) -> Result<String, Error> {
        self.stdout(Job::new("fm-peek.sh", &[task, "60"], 20, Priority::Prompt))
            .await
    }

    /// Waits until no other deck of this account is typing to that agent. The turn ends when the
    /// file is dropped.
    pub async fn take_turn_to_type(&self, agent: &str) -> Result<File, String> {
        let name = format!("{}.typing", fleet_proto::short_hash(&[&self.key(), agent]));
        let lock = async { files::lock(&files::runtime_dir()?.join(name)).await };
        match tokio::time::timeout(Duration::from_secs(2 * SEND_SECONDS), lock).await {
            Ok(lock) => {
                lock.map_err(|error| format!("the lock for typing cannot be taken: {error}"))
            }
            Err(_) => Err("an earlier text to that agent is still being typed; try again".into()),
        }
    }

    /// Types a line to a task's agent, to a mate's first mate, or into a pane named
    /// `SESSION:WINDOW`.
    pub async fn send(&self, task: &str, words: &str) -> Outcome {
        self.write(SEND, &[task, &as_text(words)], SEND_SECONDS)
            .await
    }

    /// Answers a worker's question or blocker, and closes its key.
    pub async fn resolve(&self, task: &str, reply: &Reply) -> Outcome {
        if let Err(outcome) = self.check_key(task, &reply.key).await {
            return outcome;
        }
        let args = [
            task,
            "--resolve-key",
            &reply.key,
            &as_text(&text::line(&reply.text)),
        ];
        self.write(SEND, &args, SEND_SECONDS).await
    }

    /// Given a key that is not open and is also the id of a call, Firstmate would complete that
    /// call.
    async fn check_key(&self, task: &str, key: &str) -> Result<(), Outcome> {
        let backlog = self.read("data/backlog.md", Priority::Prompt).await;
        let backlog = Backlog::parse(&backlog.map_err(Outcome::not_tried)?.unwrap_or_default());
        let names = [key.to_owned(), format!("{task}-decision-{key}")];
        if backlog.holds().any(|call| names.contains(&call.id)) {
            return Err(Outcome::refused(format!(
                "its key {key} also names a call, which this could complete; reply through the \
                 first mate"
            )));
        }
        let log = self.task_from_log(task, "", Priority::Prompt).await;
        if !log
            .map_err(Outcome::not_tried)?
            .open
            .iter()
            .any(|it| it.key == key)
        {
            return Err(Outcome::refused("that question is no longer open"));
        }
        Ok(())
    }

    /// Types a line to a mate's first mate, by a durable write where this Firstmate has one.
    pub async fn wake(&self, mate: &str, words: &str, receipt: &str) -> Outcome {
        // A revision without this flag would type it into the pane.
        if self.script_mentions(SEND, "--fire-and-forget") {
            let once = fleet_proto::short_hash(&[receipt, words]);
            let args = [mate, "--fire-and-forget", &once, &as_text(words)];
            self.write(SEND, &args, SEND_SECONDS).await
        } else {
            self.send(mate, words).await
        }
    }

    pub async fn interrupt(&self, task: &str) -> Outcome {
        self.write("fm-control.sh", &[task, "interrupt"], 60).await
    }

    /// Stops the agent. Its worktree stays.
    pub async fn end(&self, task: &str) -> Outcome {
        self.write("fm-control.sh", &[task, "exit"], 90).await
    }

    pub async fn relaunch(&self, task: &str, relaunch: &Relaunch) -> Outcome {
        let note = as_text(&relaunch.note);
        let options = [
            ["--model", &relaunch.model],
            ["--effort", &relaunch.effort],
            ["--note", &note],
        ];
        let mut args = vec![task, "relaunch"];
        args.extend(
            options
                .into_iter()
                .filter(|[_, value]| !value.is_empty())
                .flatten(),
        );
        self.write("fm-control.sh", &args, 180).await
    }

    async fn write(&self, script: &str, args: &[&str], seconds: u64) -> Outcome {
        let ran = self
            .run(Job::new(script, args, seconds, Priority::Write))
            .await;
        ran.map_or_else(lost, |output| outcome(&output, args[0]))
    }
}

/// Without the space, words such as `--key Enter` would be taken for an option.
fn as_text(words: &str) -> String {
    if words.starts_with('-') {
        format!(" {words}")
    } else {
        words.to_owned()
    }
}

fn outcome(output: &Output, target: &str) -> Outcome {
    // Each is said with exit 1, when the text or the signal has gone and nothing confirms it.
    const UNCONFIRMED: [&str; 2] = ["verdict=unknown", "exit=unconfirmed"];
    let is_unconfirmed = UNCONFIRMED
        .iter()
        .any(|words| output.stderr.contains(words));
    match output.code {
        Some(0) if output.stdout.trim().is_empty() => Outcome::done(format!("sent to {target}")),
        Some(0) => Outcome::done(text::last_line(&output.stdout)),
        // fm-send.sh exits 3 when it typed the text and could not see it being submitted.
        Some(3 | 70 | 124 | 255) | None => Outcome::unknown(output.cause()),
        Some(_) if is_unconfirmed => Outcome::unknown(output.cause()),
        Some(_) => Outcome::refused(output.cause()),
    }
}
