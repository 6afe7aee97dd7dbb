//! Carries out one read or one write in a home. Every route to a home ends here.

use crate::collector::panes;
use firstmate::{Home, Priority, intake, registry, scan};
use fleet_proto::{Action, Check, Look, Outcome, Sight, action, look};
use std::path::Path;

pub async fn look(home: &Home, look: &Look) -> Result<Sight, String> {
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
        // Refreshing is the business of whoever holds the collector.
        What::Refresh(_) => {}
    }
    Ok(sight)
}

pub async fn act(home: &Home, action: &Action, receipt: &str) -> Outcome {
    use action::What;
    let allowed =
        intake::validate(action).and_then(|()| home.check().map_err(|error| error.to_string()));
    let (Ok(()), Some(what), true) = (&allowed, &action.what, firstmate::is_safe_id(receipt))
    else {
        return Outcome::refused(
            allowed
                .err()
                .unwrap_or_else(|| "the request has no receipt".into()),
        );
    };
    let task = &action.task;
    match what {
        What::Answer(answer) => home.answer(task, answer, receipt).await,
        What::Reconcile(request) => home.reconcile(task, request, receipt).await,
        What::Message(words) => message(home, words).await,
        What::Steer(words) => home.send(task, words).await,
        What::Wake(words) => home.wake(task, words, receipt).await,
        What::Interrupt(_) => home.interrupt(task).await,
        What::Relaunch(relaunch) => home.relaunch(task, relaunch).await,
        What::End(_) => home.end(task).await,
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

fn sessions(dir: &Path) -> Vec<herdr::Session> {
    let tasks: Vec<_> = scan::scan(dir)
        .tasks
        .keys()
        .map(|id| scan::task(dir, id))
        .collect();
    let remote = registry::marker(dir).is_some_and(|marker| marker.remote);
    panes::session_names(&tasks, remote)
        .iter()
        .map(|name| herdr::Session::named(name))
        .collect()
}

/// The supervisor is looked up afresh: after a restart of Herdr, a known pane id is someone else's.
async fn message(home: &Home, words: &str) -> Outcome {
    let Some(dir) = home.dir() else {
        return Outcome::refused("Herdr cannot be reached through fm-on.sh");
    };
    let real = dir.canonicalize().unwrap_or_else(|_| dir.into());
    for session in sessions(dir) {
        let live = session
            .snapshot()
            .await
            .unwrap_or_default()
            .describe(&session.name);
        let Some(pane) =
            panes::supervisor(&live, &[&dir.to_string_lossy(), &real.to_string_lossy()])
        else {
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
    Outcome::refused(format!(
        "no Herdr agent is running in {}; start the first mate there",
        dir.display()
    ))
}

async fn check_herdr(dir: &Path) -> Vec<Check> {
    let tasks: Vec<_> = scan::scan(dir)
        .tasks
        .keys()
        .map(|id| scan::task(dir, id))
        .collect();
    let mut checks = Vec::new();
    for session in sessions(dir) {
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
