//! Looking at a task's agent and acting on it, through Firstmate's guarded commands.

use crate::{Error, Home, Priority, home::Job, intake::lost};
use fleet_proto::{Outcome, Relaunch, text};

pub(crate) const SEND: &str = "fm-send.sh";

impl Home {
    /// The end of the agent's screen.
    pub async fn peek(&self, task: &str) -> Result<String, Error> {
        self.stdout(Job::new("fm-peek.sh", &[task, "60"], 20, Priority::Prompt))
            .await
    }

    /// Types a line to a task's agent, or to a mate's supervisor.
    pub async fn send(&self, task: &str, words: &str) -> Outcome {
        // Without the space, words such as `--key Enter` would be taken for an option.
        let words = if words.starts_with('-') {
            format!(" {words}")
        } else {
            words.to_owned()
        };
        self.write(SEND, &[task, &words], 30).await
    }

    /// Tells a mate that one of its calls was decided, through its inbox where there is one.
    pub async fn wake(&self, mate: &str, words: &str, receipt: &str) -> Outcome {
        // A revision without this flag would type it into the pane.
        if self.script_mentions(SEND, "--fire-and-forget") {
            self.write(
                SEND,
                &[
                    mate,
                    "--fire-and-forget",
                    &fleet_proto::short_hash(&[receipt, words]),
                    words,
                ],
                30,
            )
            .await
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
        let note = if relaunch.note.starts_with('-') {
            format!(" {}", relaunch.note)
        } else {
            relaunch.note.clone()
        };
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
        self.run(Job::new(script, args, seconds, Priority::Write))
            .await
            .map_or_else(lost, |output| {
                match output.code {
                    Some(0) if output.stdout.trim().is_empty() => {
                        Outcome::done(format!("sent to {}", args[0]))
                    }
                    Some(0) => Outcome::done(text::last_line(&output.stdout)),
                    // fm-send.sh exits 3 when it typed the text and could not see it being submitted.
                    Some(3 | 70 | 124 | 255) | None => Outcome::unknown(output.cause()),
                    // The agent was told to stop, and may yet do so.
                    Some(_) if output.stderr.contains("exit=unconfirmed") => {
                        Outcome::unknown(output.cause())
                    }
                    Some(_) => Outcome::refused(output.cause()),
                }
            })
    }
}
