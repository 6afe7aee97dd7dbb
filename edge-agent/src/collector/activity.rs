//! Keeps what a home's agents are doing, and how its host is faring, up to date.

use super::{Publisher, Timing, rows, vitals};
use crate::changes::Changes;
use agents::{Lookout, Pace};
use firstmate::Home;
use fleet_proto::{Activity, HomeRef, Report, Vitals};
use std::{collections::BTreeMap, path::PathBuf, time::Duration};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

/// Lets a burst of writes pass, as fifty agents that work make many.
const LEAST_REST: Duration = Duration::from_millis(80);
/// In ticks.
const SLOW_CHECK: u32 = 7;
/// In ticks, between two looks through `fm-on.sh`. Each takes two turns in the host's queue.
const REST_FROM_AFAR: u32 = 10;

#[derive(Default, PartialEq)]
pub(super) struct Sightings {
    agents: Vec<Activity>,
    vitals: Option<Vitals>,
}

type Reports = watch::Receiver<Option<Report>>;
type Outlet = watch::Sender<Option<Sightings>>;

/// Until there has been a first look, an agent may be at a dialog unseen.
pub(super) fn add(sightings: Option<&Sightings>, report: &mut Report) {
    match sightings {
        Some(it) => (report.agents, report.vitals) = (it.agents.clone(), it.vitals),
        None => (report.has_unseen_agents, report.has_unread_logs) = (true, true),
    }
}

pub(super) async fn keep_watch(
    home: &Home,
    wanted: &HomeRef,
    bearings: &Publisher,
    outlet: Outlet,
) {
    let (home, reports, timing) = (
        home.clone(),
        bearings.latest.subscribe(),
        Timing::from(wanted.pace),
    );
    let Some(dir) = home.dir().map(PathBuf::from) else {
        return watch_from_afar(&home, reports, timing, outlet).await;
    };
    let pace = Pace {
        slow_check: SLOW_CHECK * timing.tick,
        counting: timing.stats,
    };
    let lookout = Lookout::new(home.clone(), &dir, &wanted.first_mate_pane, pace);
    home.lane()
        .run(watch_nearby(home, dir, lookout, reports, outlet), |_| {})
        .await;
}

fn publish(outlet: &Outlet, sightings: Sightings) {
    outlet.send_if_modified(|latest| latest.replace(sightings) != *latest);
}

/// There is no report at first, nor for a moment when this process takes over from another. That
/// must not be taken for a home with no workers.
async fn workers(reports: &mut Reports) -> Option<Vec<String>> {
    let report = reports.wait_for(Option::is_some).await.ok()?;
    let tasks = report.iter().flat_map(|it| &it.tasks);
    let tasks = tasks.filter(|task| task.kind != "secondmate");
    Some(tasks.map(|task| task.id.clone()).collect())
}

async fn watch_nearby(
    home: Home,
    dir: PathBuf,
    mut lookout: Lookout,
    mut reports: Reports,
    outlet: Outlet,
) {
    let (cues, mut gauge) = (Changes::default(), vitals::Gauge::default());
    crate::attachments::prune_now();
    while let Some(workers) = workers(&mut reports).await {
        let agents = lookout.look(&workers).await;
        // The first sightings vouch that no other agent is at a dialog.
        let is_too_soon = outlet.borrow().is_none() && lookout.awaits_a_screen();
        if !is_too_soon {
            let vitals = Some(gauge.read(&home, &dir).await);
            publish(&outlet, Sightings { agents, vitals });
        }
        cues.follow(lookout.folders());
        let rested = Instant::now() + LEAST_REST;
        tokio::select! {
            () = cues.next() => {}
            Ok(()) = reports.changed() => {}
            () = sleep_until(lookout.next_look()) => {}
        }
        if rested > Instant::now() {
            sleep_until(rested).await;
        }
    }
}

/// Looks at one worker's screen at a time, each in its turn.
async fn watch_from_afar(home: &Home, reports: Reports, timing: Timing, outlet: Outlet) {
    let (mut seen, mut last) = (BTreeMap::<String, Activity>::new(), String::new());
    loop {
        publish(
            &outlet,
            Sightings {
                agents: seen.values().cloned().collect(),
                vitals: None,
            },
        );
        sleep(REST_FROM_AFAR * timing.tick).await;
        let mut tasks: Vec<String> = {
            let report = reports.borrow();
            if report.as_ref().is_none_or(|it| it.bearings.is_none()) {
                continue;
            }
            let rows = report
                .iter()
                .filter(|it| !it.unreachable)
                .flat_map(|it| &it.bearings);
            rows.flat_map(|it| rows::own(&it.in_flight))
                .map(|row| row.id.clone())
                .collect()
        };
        tasks.sort();
        seen.retain(|task, _| tasks.contains(task));
        let Some(task) = tasks.iter().find(|it| **it > last).or(tasks.first()) else {
            continue;
        };
        last.clone_from(task);
        let (copy, task) = (home.clone(), task.clone());
        let look = async move { agents::look_from_afar(&copy, &task).await };
        if let Ok(Some(mut activity)) = home.lane().run_unless_stalled(look).await {
            let same = seen
                .get(&last)
                .filter(|it| (it.doing, &it.dialog) == (activity.doing, &activity.dialog));
            activity.since = same.map_or(fleet_proto::now(), |it| it.since);
            seen.insert(last.clone(), activity);
        }
    }
}
