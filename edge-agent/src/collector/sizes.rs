//! Keeps the size of what each finished task would merge.

use super::{Publisher, Timing, rows};
use crate::review::Branch;
use firstmate::Home;
use fleet_model::board::is_finished;
use fleet_os::files;
use fleet_proto::{Change, Report};
use std::{collections::BTreeMap, path::PathBuf, time::Duration};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

/// An edit that is not staged touches none of git's files.
const MEASURE_AGAIN: Duration = Duration::from_secs(120);

/// By task. `None` for one that has no repository in sight.
pub(super) type Sizes = BTreeMap<String, Option<Change>>;

struct Measured {
    at: Instant,
    cue_files: Vec<PathBuf>,
    stamps: Vec<Option<u64>>,
}

fn finished(report: &Report) -> impl Iterator<Item = &str> {
    let task = |id: &str| report.tasks.iter().find(|task| task.id == id);
    let rows = report.bearings.iter().flat_map(move |it| {
        rows::own(&it.in_flight)
            .filter(move |row| is_finished(row, task(&row.id)))
            .chain(&it.pulls)
    });
    rows.map(|row| &*row.id)
}

/// An approval is bound to a commit, so a merge is not known in full until it has been measured.
pub(super) fn add(sizes: &Sizes, report: &mut Report) {
    let is_unmeasured = finished(report).any(|task| !sizes.contains_key(task));
    report.has_unread_logs |= is_unmeasured;
    report.changes = sizes.values().flatten().cloned().collect();
}

pub(super) async fn keep_measuring(
    home: &Home,
    timing: Timing,
    bearings: &Publisher,
    outlet: watch::Sender<Sizes>,
) {
    let (lane, home, mut reports) = (home.lane(), home.clone(), bearings.latest.subscribe());
    let work = async move {
        let mut known = BTreeMap::<String, Measured>::new();
        loop {
            let tasks: Vec<String> = reports
                .borrow_and_update()
                .iter()
                .flat_map(finished)
                .map(String::from)
                .collect();
            known.retain(|task, _| tasks.contains(task));
            outlet.send_if_modified(|sizes| {
                sizes
                    .extract_if(.., |task, _| !tasks.contains(task))
                    .count()
                    > 0
            });
            for task in &tasks {
                if known.get(task).is_none_or(Measured::is_outdated) {
                    let (measured, size) = measure(&home, task).await;
                    known.insert(task.clone(), measured);
                    outlet.send_if_modified(|sizes| {
                        sizes.insert(task.clone(), size.clone()) != Some(size)
                    });
                }
            }
            let rest = if tasks.is_empty() || home.dir().is_none() {
                Duration::MAX
            } else {
                timing.tick
            };
            let _ = timeout(rest, reports.changed()).await;
        }
    };
    lane.run::<()>(work, |_| {}).await;
}

fn stamps(cue_files: &[PathBuf]) -> Vec<Option<u64>> {
    cue_files.iter().map(|file| files::stamp(file)).collect()
}

impl Measured {
    fn is_outdated(&self) -> bool {
        self.at.elapsed() > MEASURE_AGAIN || stamps(&self.cue_files) != self.stamps
    }
}

async fn measure(home: &Home, task: &str) -> (Measured, Option<Change>) {
    let facts = [
        format!("state/{task}.meta"),
        format!("data/{task}/contributions.json"),
    ];
    let mut cue_files: Vec<PathBuf> = facts
        .iter()
        .filter_map(|it| Some(home.dir()?.join(it)))
        .collect();
    let branch = Branch::of(home, task).ok();
    if let Some(branch) = &branch {
        cue_files.extend(branch.cue_files().await);
    }
    let measured = Measured {
        at: Instant::now(),
        stamps: stamps(&cue_files),
        cue_files,
    };
    let Some(branch) = branch else {
        return (measured, None);
    };
    let listing = match branch.listing("").await {
        Ok(listing) => Some(listing),
        // Its commit can be named even if it cannot be compared.
        Err(_) => branch.head().await.ok().and_then(|it| Some(*it.listing?)),
    };
    (measured, listing.and_then(|it| it.change))
}
