//! Answers and reconcile requests, through `fm-captain-hold.sh` in the home that owns the call.

use crate::{
    Error, Home, Priority,
    backlog::{Backlog, Item},
    files,
    home::Job,
    process::Output,
};
use fleet_proto::{Action, Answer, Outcome, Reconcile, Verdict, action::What, text};
use std::time::Duration;

pub(crate) const HOLD: &str = "fm-captain-hold.sh";
const SOURCE_ID: &str = "fleet-deck";
/// What stands before a receipt's id in the record of an answer.
pub(crate) const SOURCE_PREFIX: &str = "Fleet Deck, receipt ";

/// The intake cuts longer fields without a word, even inside a character.
pub const ANSWER_BYTES: usize = 512;
const MESSAGE_CHARS: usize = 2000;

/// On some revisions this answer closes the call, and on others it is refused.
pub(crate) fn is_reserved(answer: &str) -> bool {
    answer.trim().eq_ignore_ascii_case("reconcile")
}

/// Why an action must not be sent, if it must not.
pub fn validate(action: &Action) -> Result<(), String> {
    let what = action
        .what
        .as_ref()
        .ok_or("this version does not know that action; upgrade it")?;
    let words = action.words();
    let decides = action.call_digest().is_some();
    if !matches!(what, What::Message(_)) && !crate::is_safe_id(&action.task) {
        Err(format!(
            "Firstmate takes no id like {:?}: use letters, digits and ._-",
            action.task
        ))
    } else if words.contains(char::is_control) {
        Err("the text holds a control character; remove it".into())
    } else if words.trim().is_empty()
        && !matches!(what, What::Reconcile(_) | What::Interrupt(_) | What::End(_))
    {
        Err("the text is empty; type something to send".into())
    } else if decides && words.len() > ANSWER_BYTES {
        Err(format!(
            "the text is {} bytes and Firstmate keeps {ANSWER_BYTES}; shorten it",
            words.len()
        ))
    } else if words.chars().count() > MESSAGE_CHARS {
        Err(format!(
            "the text is over {MESSAGE_CHARS} characters; shorten it"
        ))
    } else if matches!(what, What::Answer(_)) && is_reserved(words) {
        Err("`reconcile` is not an answer; use Reconcile, or `deck reconcile`".into())
    } else if let What::Relaunch(relaunch) = what
        && [&relaunch.model, &relaunch.effort]
            .iter()
            .any(|word| word.starts_with('-') || word.contains(char::is_whitespace))
    {
        Err("a model or an effort is one word, such as opus or high".into())
    } else {
        Ok(())
    }
}

/// Reads an intake's reply about one key. Exit 0 alone proves nothing: a row can be ignored.
pub fn verdict(output: &Output, success: &str, key: &str) -> Outcome {
    let about = |verb: &str| {
        let start = format!("{verb}: {key}");
        output
            .stdout
            .lines()
            .map(str::trim)
            .find(|line| *line == start || line.starts_with(&format!("{start} (")))
    };
    let counted = output.stdout.lines().any(|line| line.contains(" skipped="));
    if let Some(line) = about(success) {
        Outcome::done(line)
    } else if let Some(line) = about("skipped").or(about("refused")) {
        Outcome::refused(line)
    } else if counted {
        Outcome::refused(format!("the intake ignored the row ({})", output.cause()))
    } else if matches!(output.code, Some(1 | 2 | 64 | 126 | 127)) {
        Outcome::refused(output.cause())
    } else {
        Outcome::unknown(format!("the intake gave no verdict ({})", output.cause()))
    }
}

/// The outcome of a write that gave no output.
pub(crate) fn lost(error: Error) -> Outcome {
    match error {
        Error::NotStarted(cause) => Outcome::refused(cause),
        other => Outcome::unknown(other),
    }
}

/// Naming the receipt makes a replay identical to its first try, and unlike anyone else's answer.
fn source(receipt: &str) -> String {
    format!("{SOURCE_PREFIX}{receipt}")
}

impl Home {
    pub async fn can_reconcile(&self) -> Result<bool, Error> {
        if self.dir().is_some() {
            return Ok(self.script_mentions(HOLD, "reconcile-requests"));
        }
        let help = self
            .run(Job::new(HOLD, &["--help"], 20, Priority::Prompt))
            .await?;
        Ok([help.stdout, help.stderr]
            .iter()
            .any(|text| text.contains("reconcile-requests")))
    }

    /// The call as it stands now, with a lock that keeps this account's other decks from it. `Err`
    /// is the end of the matter.
    async fn recheck(
        &self,
        key: &str,
        digest: &str,
        receipt: &str,
    ) -> Result<(Item, Option<std::fs::File>), Outcome> {
        let lock = async {
            files::lock(&files::runtime_dir()?.join(format!("{}.intake", self.key()))).await
        };
        let lock = tokio::time::timeout(Duration::from_secs(100), lock).await;
        let lock = lock
            .map_err(|_| Outcome::unknown("another answer to this home has not ended"))?
            .ok();
        // This may be a replay, so failing to look does not prove that nothing was recorded.
        let backlog = self
            .read("data/backlog.md", Priority::Prompt)
            .await
            .map_err(Outcome::unknown)?;
        let backlog = Backlog::parse(&backlog.unwrap_or_default());
        match backlog.get(key) {
            Some(item) if item.is_captain_hold() && item.has_digest(digest) => {
                Ok((item.clone(), lock))
            }
            Some(item) if item.records(receipt) => Err(Outcome::done(format!("closed: {key}"))),
            Some(item) if item.is_captain_hold() => {
                Err(Outcome::refused("the question has changed; read it again"))
            }
            _ => Err(Outcome::refused("the call is no longer open")),
        }
    }

    /// The snapshot lists a hold whose tags share one bracket, and the intake does not see it until
    /// Firstmate has written it in its own form.
    async fn hold_again_if_needed(&self, item: &Item) -> Result<(), Outcome> {
        if !item.needs_holding_again() {
            return Ok(());
        }
        let mut args = vec!["hold", &item.id, "--reason", &item.hold];
        args.extend(item.until().into_iter().flat_map(|date| ["--until", date]));
        let held = self
            .stdout(Job::new(HOLD, &args, 90, Priority::Write))
            .await;
        held.map(drop).map_err(Outcome::refused)
    }

    /// Sending the same receipt again is safe.
    pub async fn answer(&self, key: &str, answer: &Answer, receipt: &str) -> Outcome {
        let mut outcome = match self.recheck(key, &answer.digest, receipt).await {
            Err(outcome) => outcome,
            Ok((item, _lock)) => {
                if let Err(outcome) = self.hold_again_if_needed(&item).await {
                    return outcome;
                }
                let label = format!(
                    "{} -> {}",
                    text::brief(&text::line(&item.title), 60),
                    answer.text
                );
                let label = &label[..label.floor_char_boundary(ANSWER_BYTES)];
                let row = format!(
                    "{key}\t{}\t{label}\t{}\n",
                    answer.text,
                    if answer.release { "release" } else { "done" }
                );
                let args = ["answers", "--source", &source(receipt)];
                let sent = self
                    .run(Job {
                        input: &row,
                        ..Job::new(HOLD, &args, 90, Priority::Write)
                    })
                    .await;
                let mut outcome = sent.map_or_else(lost, |output| verdict(&output, "closed", key));
                if let (Verdict::Refused, Some(fault)) = (outcome.verdict(), item.fault()) {
                    outcome.text = format!("{}: {fault}", outcome.text);
                }
                outcome
            }
        };
        // Through fm-on.sh the mate's own script cannot be read; its parent's stands in for it.
        outcome.woke_owner = self.script_mentions(HOLD, "wake_answer_owner()");
        outcome
    }

    /// Asks the owner to check whether the call still stands. It closes nothing.
    pub async fn reconcile(&self, key: &str, request: &Reconcile, receipt: &str) -> Outcome {
        let file = async {
            if !self.can_reconcile().await.map_err(lost)? {
                return Err(Outcome::refused(
                    "this home's Firstmate takes no reconcile requests; update it, or answer the call",
                ));
            }
            let _lock = self.recheck(key, &request.digest, receipt).await?;
            let bound = self
                .run(Job::new(
                    HOLD,
                    &["binding", SOURCE_ID],
                    90,
                    Priority::Prompt,
                ))
                .await
                .map_err(lost)?;
            if bound.code != Some(0) || bound.stdout.trim().is_empty() {
                self.stdout(Job::new(HOLD, &["bind", SOURCE_ID], 90, Priority::Write))
                    .await
                    .map_err(Outcome::refused)?;
            }
            let row = format!("{}\n", format!("{key}\t{}", request.note).trim_end());
            let args = [
                "reconcile-requests",
                "--source-id",
                SOURCE_ID,
                "--source",
                &source(receipt),
            ];
            let output = self
                .run(Job {
                    input: &row,
                    ..Job::new(HOLD, &args, 90, Priority::Write)
                })
                .await
                .map_err(lost)?;
            Ok(verdict(&output, "reconcile", key))
        };
        file.await.unwrap_or_else(|outcome| outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_line_that_names_the_key_is_success() {
        for (code, stdout, expected) in [
            (0, "closed: k\nanswers: closed=1 skipped=0\n", Verdict::Done),
            (
                0,
                "closed: k2\nanswers: closed=1 skipped=0\n",
                Verdict::Refused,
            ),
            (0, "answers: closed=0 skipped=0\n", Verdict::Refused),
            (1, "skipped: k (already closed)\n", Verdict::Refused),
            (0, "", Verdict::Unknown),
            (70, "", Verdict::Unknown),
        ] {
            let output = Output {
                code: Some(code),
                stdout: stdout.into(),
                stderr: String::new(),
            };
            assert_eq!(
                verdict(&output, "closed", "k").verdict(),
                expected,
                "{stdout}"
            );
        }
    }

    #[test]
    fn what_the_intake_would_mangle_is_refused() {
        let answer = |key: &str, text: &str| {
            validate(&Action::new(
                key,
                What::Answer(Answer {
                    text: text.into(),
                    ..Answer::default()
                }),
            ))
        };
        assert_eq!(answer("k", &"x".repeat(512)), Ok(()));
        for (key, text) in [
            ("k", "东".repeat(171).as_str()),
            ("k", " "),
            ("k", "a\nb\tc"),
            ("k", " Reconcile"),
            ("m/k", "a"),
            ("--k", "a"),
        ] {
            assert!(answer(key, text).is_err(), "{key} {text}");
        }
    }
}
