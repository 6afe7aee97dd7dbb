//! One look at the host's panes, in place of asking Firstmate about each task.
//!
//! A task with a mark needs no polling: its state can change only when its files or its mark do.

use firstmate::Home;
use fleet_os::survey::{Survey, survey};
use fleet_proto::{Task, short_hash};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::time::Instant;

/// By task id.
pub(super) type PaneMarks = BTreeMap<String, String>;

/// For this long, one listing serves every home of the process.
const LISTING_LASTS: Duration = Duration::from_secs(10);

/// A line for each tmux pane of this account, which starts with its window's name and a space.
async fn tmux_panes(home: &Home) -> Option<Arc<Survey>> {
    let (mut tmux, now) = (home.tool("tmux"), Instant::now());
    let format = "#{window_name} #{pane_id} #{pane_pid} #{pane_dead}";
    tmux.args(["list-panes", "-a", "-F", format]);
    survey(tmux, now.checked_sub(LISTING_LASTS).unwrap_or(now)).await
}

pub(super) async fn look(home: &Home, tasks: &[Task]) -> PaneMarks {
    // Without that record, Firstmate reads from the screen or a transcript whether an agent works.
    let recorded = tasks.iter().filter(|it| home.has_busy_record(&it.id));
    let (in_tmux, in_herdr): (Vec<&Task>, Vec<&Task>) =
        recorded.partition(|task| task.herdr_pane.is_empty());
    let mut marks = PaneMarks::new();
    if !in_tmux.is_empty()
        && let Some(listing) = tmux_panes(home).await
    {
        for task in in_tmux {
            let window = format!("fm-{} ", task.id);
            let panes: Vec<&str> = listing
                .text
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
