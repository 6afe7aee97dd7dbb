//! Lays Herdr's live panes, what the agents do and the sizes of changes over a home's report.

use super::{
    Publisher, Timing,
    activity::{self, Sightings},
    sizes::{self, Sizes},
};
use firstmate::Home;
use fleet_proto::{Pane, Report, Task};
use futures_util::future::select_all;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use tokio::sync::watch::Receiver;

pub(crate) fn session_names(tasks: &[Task], remote_mate: bool) -> BTreeSet<String> {
    let named = tasks
        .iter()
        .map(|task| task.herdr_session.clone())
        .filter(|name| firstmate::is_safe_id(name));
    let usual = [herdr::Session::own().name, herdr::DEFAULT_SESSION.into()];
    named
        .chain(usual)
        .chain(remote_mate.then(|| firstmate::REMOTE_HERDR_SESSION.into()))
        .collect()
}

pub(super) fn session_of(task: &Task) -> &str {
    match task.herdr_session.as_str() {
        "" => herdr::DEFAULT_SESSION,
        name => name,
    }
}

/// The session and the id of its terminal, if it runs in herdr-core.
fn in_core(task: &Task) -> Option<(String, &str)> {
    let (session, id) = task.core_terminal.rsplit_once(':')?;
    firstmate::is_safe_id(session)
        .then(|| (format!("{}{session}", herdr::core::SESSION_PREFIX), id))
}

fn watch(home: &Home, session: &str, timing: Timing) -> herdr::Panes {
    match session.strip_prefix(herdr::core::SESSION_PREFIX) {
        Some(session) => {
            let home = home.clone();
            herdr::core::watch(session.into(), timing.stats, move |name| home.tool(name))
        }
        None => herdr::watch(&herdr::Session::named(session), timing.stats),
    }
}

fn is_pane_of(task: &Task, pane: &Pane) -> bool {
    match in_core(task) {
        Some((session, id)) => pane.session == session && pane.id == id,
        None => pane.session == session_of(task) && pane.id == task.herdr_pane,
    }
}

fn is_one_of(dir: &str, folders: &[&str]) -> bool {
    !dir.is_empty() && folders.iter().any(|it| Path::new(it) == Path::new(dir))
}

/// Whether it is an agent that works in one of these folders, or was started from a shell there.
fn works_in(pane: &Pane, folders: &[&str]) -> bool {
    let is_there = is_one_of(&pane.foreground_cwd, folders) || is_one_of(&pane.cwd, folders);
    !pane.agent.is_empty() && is_there
}

fn is_in_a_tasks_workspace(pane: &Pane) -> bool {
    pane.workspace.starts_with('└') && pane.workspace.contains(" · p:")
}

/// The agent that works in the home, by any of its names. A task's pane may start there too.
fn first_mate<'a>(panes: &'a [Pane], home: &[&str], tasks: &[Task]) -> Option<&'a Pane> {
    let is_a_tasks = |pane: &Pane| {
        let is_at_work_on =
            |task: &Task| !is_one_of(&task.worktree, home) && works_in(pane, &[&task.worktree]);
        let mut tasks = tasks.iter();
        is_in_a_tasks_workspace(pane) || tasks.any(|it| is_pane_of(it, pane) || is_at_work_on(it))
    };
    let candidates = panes
        .iter()
        .filter(|it| works_in(it, home) && !is_a_tasks(it));
    candidates.min_by_key(|pane| !is_one_of(&pane.foreground_cwd, home))
}

pub(super) async fn overlay(
    home: &Home,
    remote_mate: &AtomicBool,
    timing: Timing,
    bearings: &Publisher,
    mut sightings: Receiver<Option<Sightings>>,
    mut measured: Receiver<Sizes>,
    publisher: &Publisher,
) {
    let mut reports = bearings.latest.subscribe();
    let mut sessions: BTreeMap<String, herdr::Panes> = BTreeMap::new();
    loop {
        let latest = reports.borrow_and_update().clone();
        if let Some(mut report) = latest {
            if let Some(dir) = home.dir() {
                let mut names = session_names(&report.tasks, remote_mate.load(Relaxed));
                names.extend(
                    report
                        .tasks
                        .iter()
                        .filter_map(|task| Some(in_core(task)?.0)),
                );
                sessions.retain(|name, _| names.contains(name));
                for name in names {
                    sessions
                        .entry(name)
                        .or_insert_with_key(|name| watch(home, name, timing));
                }
                let listed = sessions
                    .values_mut()
                    .map(|it| it.borrow_and_update().clone());
                let listed: Vec<Option<Vec<Pane>>> = listed.collect();
                // An agent in a session that has not answered yet may be at a prompt.
                report.has_unlisted_panes = listed.iter().any(Option::is_none);
                report.has_unread_logs |= report.has_unlisted_panes;
                let panes: Vec<Pane> = listed.into_iter().flatten().flatten().collect();
                assign(&mut report, &dir.to_string_lossy(), &panes);
            }
            activity::add(sightings.borrow_and_update().as_ref(), &mut report);
            sizes::add(&measured.borrow_and_update(), &mut report);
            publisher.publish(report);
        }
        let pane_changes: Vec<_> = sessions
            .values_mut()
            .map(|panes| Box::pin(panes.changed()))
            .collect();
        let any_session = !pane_changes.is_empty();
        tokio::select! {
            _ = reports.changed() => {}
            Ok(()) = sightings.changed() => {}
            Ok(()) = measured.changed() => {}
            _ = async { select_all(pane_changes).await.0 }, if any_session => {}
        }
    }
}

fn assign(report: &mut Report, home: &str, panes: &[Pane]) {
    report.supervisor = first_mate(panes, &[home, &report.real_path], &report.tasks).cloned();
    for task in &mut report.tasks {
        let named = panes.iter().find(|pane| is_pane_of(task, pane));
        // A pane gets a new id when it is moved, so the worktree is tried too.
        let moved = || panes.iter().find(|pane| works_in(pane, &[&task.worktree]));
        task.pane = named.or_else(moved).cloned().map(Box::new);
    }
    let ours: Vec<&Pane> = report
        .tasks
        .iter()
        .filter_map(|task| task.pane.as_deref())
        .chain(&report.supervisor)
        .collect();

    let others = panes.iter().filter(|pane| {
        !pane.agent.is_empty() && !is_in_a_tasks_workspace(pane) && !ours.contains(pane)
    });
    report.others = others.cloned().collect();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_where_it_works_and_not_where_its_shell_began() {
        let pane = |cwd: &str, foreground_cwd: &str| Pane {
            agent: "claude".into(),
            cwd: cwd.into(),
            foreground_cwd: foreground_cwd.into(),
            ..Pane::default()
        };
        let panes = [pane("/home", "/w/a"), pane("/account", "/home")];
        let worker = Task {
            worktree: "/w/a".into(),
            herdr_pane: "gone".into(),
            ..Task::default()
        };
        let mut report = Report {
            tasks: vec![worker],
            ..Report::default()
        };
        assign(&mut report, "/home", &panes);
        assert_eq!(report.tasks[0].pane.as_deref(), Some(&panes[0]));
        assert_eq!(report.supervisor.as_ref(), Some(&panes[1]));
        assert_eq!(first_mate(&panes[..1], &["/home"], &report.tasks), None);
    }

    #[test]
    fn a_pane_is_a_tasks_the_supervisors_or_another_agents() {
        let pane = |session: &str, id: &str, cwd: &str, workspace: &str| Pane {
            session: session.into(),
            id: id.into(),
            cwd: cwd.into(),
            workspace: workspace.into(),
            agent: "claude".into(),
            ..Pane::default()
        };
        let panes = [
            pane("default", "w1:p1", "/blog", "blog"),
            pane("fm-remote", "w1:p1", "/w/a", ""),
            pane("default", "w2:p1", "/home/", ""),
            pane("default", "w3:p9", "/w/moved", ""),
            pane("default", "w4:p1", "/w/c", "└ c · p:k3f9"),
        ];
        let named = Task {
            herdr_session: "fm-remote".into(),
            herdr_pane: "w1:p1".into(),
            ..Task::default()
        };
        let moved = Task {
            herdr_pane: "w3:p1".into(),
            worktree: "/w/moved".into(),
            ..Task::default()
        };
        let mut report = Report {
            tasks: vec![named, moved, Task::default()],
            ..Report::default()
        };
        assign(&mut report, "/home", &panes);
        let found: Vec<_> = report
            .tasks
            .iter()
            .map(|task| task.pane.as_deref())
            .collect();
        assert_eq!(found, [Some(&panes[1]), Some(&panes[3]), None]);
        assert_eq!(
            (report.supervisor.as_ref(), &report.others[..]),
            (Some(&panes[2]), &panes[..1])
        );
    }
}
