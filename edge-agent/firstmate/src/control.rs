//! Interrupting, ending and relaunching a task's agent, through Firstmate's guarded command.

use crate::{Home, Priority, home::Job, intake::lost, process::Output};
use fleet_proto::{Outcome, Relaunch, text};

impl Home {
    pub async fn interrupt(&self, task: &str) -> Outcome {
        self.control(&[task, "interrupt"], 60).await
    }

    /// Stops the agent. Its worktree stays.
    pub async fn end(&self, task: &str) -> Outcome {
        self.control(&[task, "exit"], 90).await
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
        self.control(&args, 180).await
    }

    async fn control(&self, args: &[&str], seconds: u64) -> Outcome {
        let ran = self
            .run(Job::new("fm-control.sh", args, seconds, Priority::Write))
            .await;
        ran.map_or_else(lost, |output| outcome(&output))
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

fn outcome(output: &Output) -> Outcome {
    match output.code {
        Some(0) => Outcome::done(text::last_line(&output.stdout)),
        Some(3 | 70 | 124 | 255) | None => Outcome::unknown(output.cause()),
        // It is said with exit 1, when the command has gone and nothing confirms it.
        Some(_) if output.stderr.contains("exit=unconfirmed") => Outcome::unknown(output.cause()),
        Some(_) => Outcome::refused(output.cause()),
    }
}
