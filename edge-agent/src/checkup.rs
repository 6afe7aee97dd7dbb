//! The checks of `deck doctor` that are made on a home's host.

use crate::{collector::panes, speech};
use firstmate::{Home, registry, scan};
use fleet_proto::{Check, Task};
use std::path::Path;

pub(crate) async fn checks(home: &Home, first_mate_pane: &str) -> Vec<Check> {
    let mut checks = home.checkup().await;
    checks.push(speech::check_first_mate(home, first_mate_pane).await);
    if let Some(dir) = home.dir() {
        checks.extend(check_herdr(dir).await);
        checks.extend(check_transcripts(home, first_mate_pane).await);
    } else {
        checks.push(Check::warn(
            "agents",
            fleet_model::words::UNWATCHED_FROM_AFAR,
            "deck agent install",
        ));
    }
    checks
}

/// An agent's newer version may write records that are not understood, and those are not shown.
async fn check_transcripts(home: &Home, first_mate_pane: &str) -> Option<Check> {
    let drift = agents::drift_in(home, first_mate_pane).await;
    let (worst, _) = drift.iter().max_by_key(|(_, (strange, _))| *strange)?;
    let (strange, all) = drift
        .iter()
        .fold((0, 0), |sum, (_, it)| (sum.0 + it.0, sum.1 + it.1));
    Some(match strange {
        0 => Check::pass("transcripts", format!("no drift in the last {all} records")),
        _ => Check::warn(
            "transcripts",
            format!(
                "drift: {strange} of the last {all} records are unknown or cut short, most of them in {worst}, and are skipped"
            ),
            "upgrade Fleet Deck; `deck peek` shows what they may have said",
        ),
    })
}

fn tasks(dir: &Path) -> Vec<Task> {
    let ids = scan::scan(dir).tasks.into_keys();
    ids.map(|id| scan::meta(dir, &id)).collect()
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
