//! Carries out one read or one write in a home. Every route to a home ends here.

use crate::{collector::panes, speech};
use firstmate::{Home, Priority, registry, scan};
use fleet_model::rules::{self, Refusal};
use fleet_proto::{Action, Check, Look, Outcome, Sight, Task, action, look};
use std::path::Path;

pub async fn look(home: &Home, look: &Look) -> Result<Sight, String> {
    let home = match look.what {
        Some(look::What::Inbox(_) | look::What::Checkup(_)) => home.clone(),
        _ => home.for_the_captain(),
    };
    let (lane, look) = (home.lane(), look.clone());
    let seen = lane.run_unless_stalled(async move { read(&home, &look).await });
    seen.await.map_err(|stalled| stalled.to_string())?
}

/// A write that has stalled is waited for, as it may yet happen.
pub async fn act(home: &Home, action: &Action, receipt: &str) -> Outcome {
    let (home, action, receipt) = (home.for_the_captain(), action.clone(), receipt.to_owned());
    let lane = home.lane();
    let work = async move { write(&home, &action, &receipt).await };
    lane.run(work, |_| {}).await
}

/// Whether the action goes to the agent that `task` names, and not to the backlog.
pub(crate) fn reaches_an_agent(action: &Action) -> bool {
    use action::What::*;
    match action.what {
        Some(Tell(_)) => !action.task.is_empty(),
        Some(Steer(_) | Interrupt(_) | Relaunch(_) | End(_) | Reply(_)) => true,
        _ => false,
    }
}

async fn read(home: &Home, look: &Look) -> Result<Sight, String> {
    use look::What;
    let named = |task: &str| {
        if firstmate::is_safe_id(task) {
            Ok(())
        } else {
            Err(format!("{task:?} is not a task id"))
        }
    };
    let document = async |task: &str, name: &str| {
        named(task)?;
        let found = home
            .read(&format!("data/{task}/{name}.md"), Priority::Prompt)
            .await;
        found
            .map_err(|error| error.to_string())?
            .ok_or_else(|| format!("{task} has no {name}"))
    };
    let mut sight = Sight::default();
    match look
        .what
        .as_ref()
        .ok_or("this agent does not know that request; upgrade it with `deck agent install`")?
    {
        What::Question(key) => {
            sight.card = home
                .decision_card(key)
                .await
                .map_err(|error| error.to_string())?;
            sight.can_reconcile = home
                .can_reconcile()
                .await
                .map_err(|error| error.to_string())?;
        }
        What::Brief(task) => sight.text = document(task, "brief").await?,
        What::Report(task) => sight.text = document(task, "report").await?,
        What::Peek(task) => {
            named(task)?;
            sight.text = agents::peek(home, task)
                .await
                .map_err(|it| it.to_string())?;
        }
        What::Checkup(_) => {
            sight.checks = home.checkup().await;
            sight
                .checks
                .push(speech::check_first_mate(home, &look.first_mate_pane).await);
            if let Some(dir) = home.dir() {
                sight.checks.extend(check_herdr(dir).await);
            }
        }
        What::Inbox(_) => {
            sight.notes = home.read_inbox().await.map_err(|error| error.to_string())?
        }
        // Refreshing is the business of whoever holds the collector.
        What::Refresh(_) => {}
    }
    Ok(sight)
}

async fn write(home: &Home, action: &Action, receipt: &str) -> Outcome {
    use action::What;
    if let Err(refusal) = rules::check_action(action) {
        return Outcome::refused(refusal);
    }
    if let Err(error) = home.check() {
        return Outcome::not_tried(error);
    }
    if !fleet_proto::is_safe_id(receipt) {
        return Outcome::refused("the request has no receipt");
    }
    let Some(what) = &action.what else {
        return Outcome::refused(Refusal::UnknownAction);
    };
    let task = &action.task;
    if matches!(what, What::Relaunch(_) | What::End(_))
        && let Err(refusal) = speech::check_takes_exit_command(home, task).await
    {
        return refusal;
    }
    match what {
        What::Answer(answer) => home.answer(task, answer, receipt).await,
        What::Reconcile(request) => home.reconcile(task, request, receipt).await,
        What::Defer(defer) => home.defer(task, defer).await,
        What::Note(words) => home.leave_note(words, receipt).await,
        What::Tell(tell) => speech::tell(home, task, tell, receipt).await,
        What::Steer(words) => speech::to_worker(home, task, words, "", receipt).await,
        What::Reply(reply) if reply.direct && !reply.key.is_empty() => {
            speech::to_worker(home, task, &reply.text, &reply.key, receipt).await
        }
        What::Interrupt(_) => home.interrupt(task).await,
        What::Relaunch(relaunch) => home.relaunch(task, relaunch).await,
        What::End(_) => home.end(task).await,
        // Whoever sends these turns them into a note or a Tell.
        What::Message(_) | What::Reply(_) | What::Approve(_) | What::TellAgain(_) => {
            Outcome::refused(Refusal::Internal)
        }
    }
}

fn tasks(dir: &Path) -> Vec<Task> {
    let ids = scan::scan(dir).tasks.into_keys();
    ids.map(|id| scan::task(dir, &id)).collect()
}

fn sessions(dir: &Path, tasks: &[Task]) -> Vec<herdr::Session> {
    let remote = registry::marker(dir).is_some_and(|marker| marker.remote);
    panes::session_names(tasks, remote)
        .iter()
        .map(|name| herdr::Session::named(name))
        .collect()
}

async fn check_herdr(dir: &Path) -> Vec<Check> {
    let tasks = tasks(dir);
    let mut checks = Vec::new();
    for session in sessions(dir, &tasks) {
        let name = &session.name;
        match session.snapshot().await {
            Ok(snapshot) => checks.push(Check::pass(
                "herdr",
                format!("{} in session {name}", snapshot.version),
            )),
            Err(error) if tasks.iter().any(|task| task.herdr_session == *name) => {
                checks.push(Check::fail(
                    "herdr",
                    format!("session {name}: {error}"),
                    format!("herdr --session {name}"),
                ));
            }
            Err(_) => {}
        }
    }
    if checks.is_empty() {
        checks.push(Check::pass("herdr", "not running, and no task needs it"));
    }
    checks
}
