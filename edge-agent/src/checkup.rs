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
    }
    checks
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
