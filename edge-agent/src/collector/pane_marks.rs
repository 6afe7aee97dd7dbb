//! One look at the host's panes, in place of asking Firstmate about each task.
//!
//! A task with a mark needs no polling: its state can change only when its files or its mark do.

use firstmate::Home;
use fleet_proto::{Task, short_hash};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

/// By task id.
pub(super) type PaneMarks = BTreeMap<String, String>;

/// For this long, one listing serves every home of the process.
const LISTING_LASTS: Duration = Duration::from_secs(10);
/// A home that has stalled in the middle of listing is not waited for.
const WAIT_FOR_ANOTHER_HOME: Duration = Duration::from_secs(1);

async fn tmux_panes(home: &Home) -> Arc<str> {
    static LATEST: Mutex<Option<(Instant, Arc<str>)>> = Mutex::const_new(None);
    let Ok(mut latest) = timeout(WAIT_FOR_ANOTHER_HOME, LATEST.lock()).await else {
        return home.tmux_panes().await.into();
    };
    if let Some((at, listing)) = &*latest
        && at.elapsed() < LISTING_LASTS
    {
        return listing.clone();
    }
    let listing = (Instant::now(), home.tmux_panes().await.into());
    latest.insert(listing).1.clone()
}

pub(super) async fn look(home: &Home, tasks: &[Task]) -> PaneMarks {
    // Without that record, Firstmate reads from the screen or a transcript whether an agent works.
    let recorded = tasks.iter().filter(|it| home.has_busy_record(&it.id));
    let (in_tmux, in_herdr): (Vec<&Task>, Vec<&Task>) =
        recorded.partition(|task| task.herdr_pane.is_empty());
    let mut marks = PaneMarks::new();
    if !in_tmux.is_empty() {
        let listing = tmux_panes(home).await;
        for task in in_tmux {
            let window = format!("fm-{} ", task.id);
            let panes: Vec<&str> = listing
                .lines()
                .filter(|it| it.starts_with(&window))
                .collect();
            if !panes.is_empty() {
                marks.insert(task.id.clone(), short_hash(&panes));
            }
        }
    }
    for name in super::panes::session_names(tasks, false) {
        let in_session = |task: &&&Task| super::panes::session_of(task) == name;
        let tasks: Vec<&&Task> = in_herdr.iter().filter(in_session).collect();
        if tasks.is_empty() {
            continue;
        }
        let snapshot = herdr::Session::named(&name).snapshot().await;
        for pane in snapshot.unwrap_or_default().describe(&name) {
            if let Some(task) = tasks.iter().find(|task| task.herdr_pane == pane.id) {
                marks.insert(task.id.clone(), short_hash(&[&pane.terminal, &pane.status]));
            }
        }
    }
    marks
}
