//! Decisions about a call, through `fm-captain-hold.sh` in the home that owns it.

use crate::{
    Error, Home, Priority,
    backlog::{Backlog, Item},
    home::Job,
    intake_lock::IntakeLock,
    process::Output,
};
use fleet_model::rules::{self, Found, Intake};
use fleet_proto::{Answer, Defer, Hindrance, Outcome, Reconcile, Verdict, text};
use std::{fs, time::Duration};

pub(crate) const HOLD: &str = "fm-captain-hold.sh";
const SOURCE_ID: &str = "fleet-deck";
/// What stands before a receipt's id in the record of an answer.
pub(crate) const SOURCE_PREFIX: &str = "Fleet Deck, receipt ";
const INTAKE_SECONDS: u64 = 90;
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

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
        Error::NotStarted(cause) => Outcome::not_tried(cause),
        other => Outcome::unknown(other),
    }
}

/// Naming the receipt makes a replay identical to its first try, and unlike anyone else's answer.
fn source(receipt: &str, author: &str) -> String {
    match author {
        "" => format!("{SOURCE_PREFIX}{receipt}"),
        author => format!("{SOURCE_PREFIX}{receipt}, from {}", text::brief(author, 80)),
    }
}

/// A long answer as it is recorded. One that leaves no room for its source goes without.
fn decision_text(answer: &Answer, receipt: &str) -> String {
    let source = source(receipt, &answer.author);
    let signed = format!(
        "Captain answered this call through {source}.\n{}",
        answer.text
    );
    if signed.len() <= rules::ANSWER_BYTES {
        signed
    } else {
        answer.text.clone()
    }
}

/// A call's row as it stands now, with the lock that keeps this account's other decks from it.
struct Locked {
    item: Option<Item>,
    lock: IntakeLock,
}

impl Locked {
    /// The row, if it is still held and asks what had this digest.
    fn asking(&self, digest: &str) -> Result<&Item, Outcome> {
        match self.item.as_ref().filter(|item| item.is_captain_hold()) {
            Some(item) if item.has_digest(digest) => Ok(item),
            Some(_) => Err(Outcome::refused(rules::Refusal::Changed)),
            None => Err(Outcome::refused(rules::Refusal::Closed)),
        }
    }

    fn found(&self, answer: &Answer, receipt: &str) -> Found {
        let Some(item) = &self.item else {
            return Found::default();
        };
        let knows_rounds = answer.round > 0;
        let is_unsigned_record = knows_rounds && item.recorded_in_round(answer.round, &answer.text);
        let has_this_answer =
            item.records(receipt) || (rules::is_long(&answer.text) && is_unsigned_record);
        Found {
            is_held: item.is_captain_hold(),
            // An answer that version 0.1 stored has no round, and its digest covers the row's words alone.
            is_same_question: match knows_rounds || has_this_answer {
                true => item.digest == answer.digest,
                false => item.has_digest(&answer.digest),
            },
            is_same_round: !knows_rounds || item.round() == answer.round,
            has_this_answer,
            is_stamped: item.is_stamped(),
        }
    }
}

impl Home {
    pub async fn can_reconcile(&self) -> Result<bool, Error> {
        self.script_offers(HOLD, "reconcile-requests").await
    }

    async fn lock_call(&self, key: &str) -> Result<Locked, Outcome> {
        let lock = match tokio::time::timeout(LOCK_PATIENCE, IntakeLock::take(self)).await {
            Ok(Ok(lock)) => lock,
            Ok(Err(error)) => {
                return Err(Outcome::not_tried(format!(
                    "the intake's lock cannot be taken: {error}"
                )));
            }
            Err(_) => {
                return Err(Outcome::hindered(
                    Hindrance::Busy,
                    "another answer to this home has not ended",
                ));
            }
        };
        let unread = |error| match error {
            Error::Unreachable(_) | Error::TimedOut(_) => {
                Outcome::hindered(Hindrance::Unreachable, error)
            }
            _ => Outcome::not_tried(error),
        };
        let backlog = self.read("data/backlog.md", Priority::Prompt).await;
        let backlog = Backlog::parse(&backlog.map_err(unread)?.unwrap_or_default());
        Ok(Locked {
            item: backlog.get(key).cloned(),
            lock,
        })
    }

    async fn run_intake(
        &self,
        call: &Locked,
        args: &[&str],
        input: &str,
    ) -> Result<Output, Outcome> {
        let unwritten =
            |error| Outcome::not_tried(format!("the intake's input cannot be written: {error}"));
        let job = Job {
            input,
            input_file: Some(call.lock.begin_run(input).map_err(unwritten)?),
            ..Job::new(HOLD, args, INTAKE_SECONDS, Priority::Write)
        };
        let output = self.run(job).await;
        call.lock.end_run();
        output.map_err(lost)
    }

    /// Adds what the intake leaves unsaid of why it did not work.
    fn explained(&self, mut outcome: Outcome) -> Outcome {
        if outcome.verdict() != Verdict::Done {
            let causes = self
                .hindrances()
                .into_iter()
                .map(|it| format!("{}; {}", it.detail, it.fix));
            outcome.text = fleet_model::words::join(causes.chain([outcome.text]), ". ");
        }
        outcome
    }

    /// Sending the same receipt again is safe.
    pub async fn answer(&self, key: &str, answer: &Answer, receipt: &str) -> Outcome {
        let recorded = self.record(key, answer, receipt).await;
        Outcome {
            // Through fm-on.sh the mate's own script cannot be read; its parent's stands in for it.
            woke_owner: !rules::is_long(&answer.text)
                && self.script_mentions(HOLD, "wake_answer_owner()"),
            ..self.explained(recorded.unwrap_or_else(|outcome| outcome))
        }
    }

    async fn record(&self, key: &str, answer: &Answer, receipt: &str) -> Result<Outcome, Outcome> {
        let call = self.lock_call(key).await?;
        let item = match (
            rules::decide_intake(call.found(answer, receipt), answer.release),
            &call.item,
        ) {
            (Intake::Refuse(refusal), _) => return Err(Outcome::refused(refusal)),
            (Intake::Run, Some(item)) => item,
            (Intake::AlreadyRecorded, _) | (Intake::Run, None) => {
                return Ok(Outcome::done(format!("closed: {key}")));
            }
        };
        // The snapshot lists a hold whose tags share one bracket, and the intake does not see it
        // until Firstmate has written it in its own form.
        if item.needs_holding_again() {
            self.hold_again(&call, item, item.until()).await?;
        }
        let mut outcome = if rules::is_long(&answer.text) {
            self.record_from_file(&call, key, answer, receipt).await?
        } else {
            self.record_line(&call, item, answer, receipt).await?
        };
        if let (Verdict::Refused, Some(fault)) = (outcome.verdict(), item.fault()) {
            outcome.text = format!("{}: {fault}", outcome.text);
        }
        Ok(outcome)
    }

    async fn record_line(
        &self,
        call: &Locked,
        item: &Item,
        answer: &Answer,
        receipt: &str,
    ) -> Result<Outcome, Outcome> {
        let shown = if answer.label.is_empty() {
            &answer.text
        } else {
            &answer.label
        };
        let label = format!("{} -> {shown}", text::brief(&text::line(&item.title), 60));
        let label = &label[..label.floor_char_boundary(rules::LINE_BYTES)];
        let mode = if answer.release { "release" } else { "done" };
        let row = format!("{}\t{}\t{label}\t{mode}\n", item.id, answer.text);
        let args = ["answers", "--source", &source(receipt, &answer.author)];
        Ok(verdict(
            &self.run_intake(call, &args, &row).await?,
            "closed",
            &item.id,
        ))
    }

    async fn record_from_file(
        &self,
        call: &Locked,
        key: &str,
        answer: &Answer,
        receipt: &str,
    ) -> Result<Outcome, Outcome> {
        let decision = decision_text(answer, receipt);
        let scratch = crate::passes::scratch().map_err(lost)?;
        let file = scratch.path().join("decision");
        // The intake wants a regular file, which is what its stdin is through fm-on.sh and not
        // here.
        let (path, input) = match self.dir() {
            Some(_) => {
                fs::write(&file, &decision).map_err(Outcome::not_tried)?;
                (&*file.to_string_lossy(), "")
            }
            None => ("/dev/stdin", &*decision),
        };
        let mut args = vec!["answer", key, "--decision-file", path];
        args.extend(answer.release.then_some("--release"));
        let success = if answer.release {
            "released"
        } else {
            "answered"
        };
        Ok(verdict(
            &self.run_intake(call, &args, input).await?,
            success,
            key,
        ))
    }

    /// Has Firstmate write the hold afresh. Its reason is replaced, so it is given the one that it
    /// has.
    async fn hold_again(
        &self,
        call: &Locked,
        item: &Item,
        until: Option<&str>,
    ) -> Result<(), Outcome> {
        let encodes = self.dir().is_none() || self.script_path("fm-hold-reason-lib.sh").exists();
        let reason = if encodes {
            &item.hold
        } else {
            item.stored_reason()
        };
        let mut args = vec!["hold", &item.id, "--reason", reason];
        args.extend(until.into_iter().flat_map(|date| ["--until", date]));
        let output = self.run_intake(call, &args, "").await?;
        match output.code {
            Some(0) => Ok(()),
            _ => Err(verdict(&output, "held", &item.id)),
        }
    }

    /// Puts a call off, or brings it back. Sending it again is safe.
    pub async fn defer(&self, key: &str, defer: &Defer) -> Outcome {
        let until = Some(defer.until.as_str()).filter(|date| !date.is_empty());
        let done = Outcome::done(format!("held: {key}"));
        let deferred = async {
            let call = self.lock_call(key).await?;
            if call
                .item
                .as_ref()
                .is_some_and(|it| it.is_captain_hold() && it.until() == until)
            {
                return Ok(());
            }
            // Firstmate would turn a task that is no longer held into a call.
            let item = call.asking(&defer.digest)?;
            match item.fault() {
                Some(fault) => Err(Outcome::refused(fault)),
                None => self.hold_again(&call, item, until).await,
            }
        };
        self.explained(deferred.await.err().unwrap_or(done))
    }

    /// Asks the owner to check whether the call still stands. It closes nothing.
    pub async fn reconcile(&self, key: &str, request: &Reconcile, receipt: &str) -> Outcome {
        let requested = self.request_reconcile(key, request, receipt).await;
        self.explained(requested.unwrap_or_else(|outcome| outcome))
    }

    async fn request_reconcile(
        &self,
        key: &str,
        request: &Reconcile,
        receipt: &str,
    ) -> Result<Outcome, Outcome> {
        if !self.can_reconcile().await.map_err(lost)? {
            return Err(Outcome::refused(
                "this home's Firstmate takes no reconcile requests; update it, or answer the call",
            ));
        }
        let call = self.lock_call(key).await?;
        call.asking(&request.digest)?;
        let bound = self.run_intake(&call, &["binding", SOURCE_ID], "").await?;
        if bound.code != Some(0) || bound.stdout.trim().is_empty() {
            let bind = Job::new(HOLD, &["bind", SOURCE_ID], INTAKE_SECONDS, Priority::Write);
            self.stdout(bind).await.map_err(Outcome::refused)?;
        }
        let row = format!("{}\n", format!("{key}\t{}", request.note).trim_end());
        let source = source(receipt, "");
        let args = [
            "reconcile-requests",
            "--source-id",
            SOURCE_ID,
            "--source",
            &source,
        ];
        Ok(verdict(
            &self.run_intake(&call, &args, &row).await?,
            "reconcile",
            key,
        ))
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
}
