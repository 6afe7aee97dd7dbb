//! Carries out one read or one write in a home. Every route to a home ends here.

use crate::collector::panes;
use firstmate::{Home, Noted, Priority, registry, scan};
use fleet_model::rules::{self, Refusal};
use fleet_proto::{Action, Check, Look, Outcome, Sight, Task, Tell, action, look, text};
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
    matches!(
        action.what,
        Some(Steer(_) | Wake(_) | Interrupt(_) | Relaunch(_) | End(_) | Reply(_))
    )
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
            sight.text = peek(home, task).await?;
        }
        What::Checkup(_) => {
            sight.checks = home.checkup().await;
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
    // Two texts that are typed into one pane at once run together. No task means the first mate.
    let _turn = match what {
        What::Message(_) | What::Tell(_) | What::Steer(_) | What::Wake(_) | What::Reply(_) => {
            match home.take_turn_to_type(task).await {
                Ok(turn) => Some(turn),
                Err(why) => return Outcome::refused(why),
            }
        }
        _ => None,
    };
    match what {
        What::Answer(answer) => home.answer(task, answer, receipt).await,
        What::Reconcile(request) => home.reconcile(task, request, receipt).await,
        What::Message(words) => message(home, words).await,
        What::Steer(words) => home.send(task, words).await,
        What::Wake(words) => home.wake(task, words, receipt).await,
        What::Interrupt(_) => home.interrupt(task).await,
        What::Relaunch(relaunch) => home.relaunch(task, relaunch).await,
        What::End(_) => home.end(task).await,
        What::Defer(defer) => home.defer(task, defer).await,
        What::Reply(reply) if reply.direct => home.resolve(task, reply).await,
        What::Tell(tell) if tell.by_tmux => type_to_first_mate(home, tell).await,
        What::Tell(tell) => match home.leave_note(&tell.text, receipt).await {
            Noted::Tried(outcome) => outcome,
            Noted::NoInbox => message(home, &text::line(&tell.text)).await,
            Noted::StillWaiting => remind_of_inbox(home, tell).await,
        },
        // Whoever sends these turns them into a Tell.
        What::Reply(_) | What::Approve(_) | What::TellAgain(_) => {
            Outcome::refused(Refusal::Internal)
        }
    }
}

/// The reminder does not repeat the note, so the first mate acts on that once.
async fn remind_of_inbox(home: &Home, tell: &Tell) -> Outcome {
    let reminder = Tell {
        text: "A note from the captain still waits in your inbox. Read it, and acknowledge it."
            .into(),
        ..tell.clone()
    };
    let mut reminded = message(home, &reminder.text).await;
    if reminded.not_tried {
        reminded = type_to_first_mate(home, &reminder).await;
    }
    Outcome::queued(match reminded.verdict() {
        fleet_proto::Verdict::Done => "it has been reminded in its pane".into(),
        _ if reminded.not_tried => "no pane was found in which to remind it".into(),
        _ => format!("the reminder may not have arrived ({})", reminded.text),
    })
}

async fn type_to_first_mate(home: &Home, tell: &Tell) -> Outcome {
    let pane = match tell.pane.as_str() {
        "" => home.first_mate_pane().await,
        named => Some(named.to_owned()),
    };
    match pane {
        // Without a colon, Firstmate would take the name for a task's.
        Some(pane) if pane.contains(':') => home.send(&pane, &text::line(&tell.text)).await,
        Some(pane) => Outcome::refused(format!(
            "first_mate_pane is {pane:?}; write it as SESSION:WINDOW"
        )),
        None => Outcome::not_tried(
            "its first mate has no inbox, and is in no Herdr or tmux pane that can be found; \
             start it, or set first_mate_pane for this home",
        ),
    }
}

async fn peek(home: &Home, task: &str) -> Result<String, String> {
    let facts = home
        .dir()
        .map(|dir| scan::task(dir, task))
        .unwrap_or_default();
    if facts.herdr_pane.is_empty() {
        return home.peek(task).await.map_err(|error| error.to_string());
    }
    // Firstmate would read `recent`, which scrolls a full-screen agent with mouse input.
    herdr::Session::named(&facts.herdr_session)
        .screen(&facts.herdr_pane)
        .await
        .map_err(|error| error.to_string())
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

/// The supervisor is looked up afresh: after a restart of Herdr, a known pane id is someone else's.
async fn message(home: &Home, words: &str) -> Outcome {
    let Some(dir) = home.dir() else {
        return Outcome::not_tried("Herdr cannot be reached through fm-on.sh");
    };
    let real = dir.canonicalize().unwrap_or_else(|_| dir.into());
    let tasks = tasks(dir);
    for session in sessions(dir, &tasks) {
        let live = session
            .snapshot()
            .await
            .unwrap_or_default()
            .describe(&session.name);
        let names = [&*dir.to_string_lossy(), &*real.to_string_lossy()];
        let Some(pane) = panes::first_mate(&live, &names, &tasks) else {
            continue;
        };
        return match session.prompt(&pane.id, words).await {
            Ok(()) => Outcome::done(format!("sent to {} in pane {}", pane.agent, pane.id)),
            Err(error @ herdr::Error::Silent(_)) => Outcome::unknown(error),
            Err(herdr::Error::Refused { code, .. }) if code == "agent_blocked" => Outcome::refused(
                format!("agent_blocked: answer the prompt in pane {} first", pane.id),
            ),
            Err(error) => Outcome::refused(error),
        };
    }
    Outcome::not_tried(format!(
        "no Herdr agent is running in {}; start the first mate there",
        dir.display()
    ))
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
