//! Collects a home through `fm-on.sh`: a small read of its backlog now and then, and a walk when
//! that has changed or enough time has passed. The home's queue adds its own rests.

use super::{Outbox, Timing};
use firstmate::{Error, Home, Priority, backlog::Backlog};
use fleet_proto::{HomeRef, Report};
use std::time::Duration;
use tokio::{sync::Notify, time::Instant};

/// A walk that takes this long, and three times as long as the last, makes the home stale.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);

pub(super) async fn run(
    home: &Home,
    wanted: &HomeRef,
    timing: Timing,
    outbox: &Outbox,
    refresh: &Notify,
) {
    let mut report = Report::default();
    let mut walked_backlog = None;
    let (mut walk_due, mut patience) = (Instant::now(), LEAST_PATIENCE);
    loop {
        let backlog = home.read("data/backlog.md", Priority::Background).await;
        let changed = walked_backlog.as_ref() != Some(&backlog);
        let result = match &backlog {
            Err(error @ Error::Unreachable(_)) => Some(Err(error.clone())),
            _ if changed || Instant::now() >= walk_due => {
                if changed && report.bearings.is_some() {
                    report.behind =
                        "the backlog has changed, and a walk through fm-on.sh is under way".into();
                    outbox.publish(report.clone());
                }
                let started = Instant::now();
                let overdue = async {
                    tokio::time::sleep(patience).await;
                    if report.bearings.is_some() {
                        let behind =
                            "a walk through fm-on.sh is taking far longer than usual".into();
                        outbox.publish(Report {
                            behind,
                            ..report.clone()
                        });
                    }
                    std::future::pending().await
                };
                let walked = tokio::select! {
                    walked = home.walk(wanted) => walked,
                    never = overdue => never,
                };
                if walked.is_ok() {
                    patience = LEAST_PATIENCE.max(3 * started.elapsed());
                }
                let rest = if walked.is_ok() {
                    (3 * timing.rest).max(5 * started.elapsed())
                } else {
                    timing.tick
                };
                walk_due = Instant::now() + rest;
                Some(walked)
            }
            _ => None,
        };
        if let Some(result) = result {
            report = Report {
                bearings: report.bearings,
                ..Report::default()
            };
            match result {
                Ok(mut rows) => {
                    Backlog::parse(backlog.iter().flatten().next().map_or("", String::as_str))
                        .complete(&mut rows);
                    report.bearings = Some(rows);
                    if let Err(error) = &backlog {
                        report.warnings.push(format!(
                            "the backlog cannot be read, so calls cannot be answered: {error}"
                        ));
                    }
                }
                Err(Error::Away) => {
                    (report.away, report.behind) =
                        (true, "away mode refuses a walk through fm-on.sh".into())
                }
                Err(error) => {
                    (report.unreachable, report.failure) =
                        (matches!(error, Error::Unreachable(_)), error.to_string())
                }
            }
            walked_backlog = Some(backlog);
            outbox.publish(report.clone());
        }
        tokio::select! {
            () = tokio::time::sleep(timing.tick * 4) => {}
            () = refresh.notified() => walk_due = Instant::now(),
        }
    }
}
