//! Keeps the report of one home current, at the least cost to the crew.

mod audit;
mod backlog;
mod changes;
mod fallback;
mod local;
pub(crate) mod panes;
mod remote_logs;
mod rows;
mod share;
mod source;
#[cfg(test)]
mod tests;

use firstmate::Home;
use fleet_proto::{HomeRef, Pace, Report};
use futures_util::{Stream, StreamExt};
use std::{sync::Arc, time::Duration};
use tokio::sync::{Notify, watch};
use tokio_stream::wrappers::WatchStream;
use tokio_util::task::AbortOnDropHandle;

/// Part of the name of a shared collection, so that we never follow a program that reports less.
const REPORT_GENERATION: u32 = 2;

/// The latest report. `None` until there is anything to say.
#[derive(Clone, Default)]
struct Outbox(watch::Sender<Option<Report>>);

impl Outbox {
    /// Readers are woken only by a report that differs.
    fn publish(&self, report: Report) {
        self.0
            .send_if_modified(|latest| latest.replace(report) != *latest);
    }
}

/// [`Pace`], with its defaults filled in.
#[derive(Clone, Copy)]
struct Timing {
    rest: Duration,
    tick: Duration,
    stats: Duration,
}

impl From<Option<Pace>> for Timing {
    fn from(pace: Option<Pace>) -> Self {
        let pace = pace.unwrap_or_default();
        let or = |millis: u64, default: Duration| {
            if millis == 0 {
                default
            } else {
                Duration::from_millis(millis.max(250))
            }
        };
        let tick = or(pace.tick_ms.into(), Duration::from_secs(2));
        Self {
            rest: or(u64::from(pace.rest_secs) * 1000, Duration::from_secs(20)),
            tick,
            stats: or(pace.stats_ms.into(), tick),
        }
    }
}

/// Collects one home until it is dropped.
pub struct Collector {
    outbox: Outbox,
    refresh: Arc<Notify>,
    _task: AbortOnDropHandle<()>,
}

impl Collector {
    pub fn start(home: Home, wanted: HomeRef) -> Self {
        let (outbox, refresh) = (Outbox::default(), Arc::new(Notify::new()));
        let task = tokio::spawn(run(home, wanted, outbox.clone(), refresh.clone()));
        Self {
            outbox,
            refresh,
            _task: AbortOnDropHandle::new(task),
        }
    }

    /// The latest report, and then each later one that the reader has time for.
    pub fn reports(&self) -> impl Stream<Item = Report> + Send + use<> {
        let stamp = |report: Option<Report>| {
            report.map(|report| Report {
                sent_at: fleet_proto::now(),
                ..report
            })
        };
        WatchStream::new(self.outbox.0.subscribe())
            .filter_map(move |report| std::future::ready(stamp(report)))
    }

    /// Runs every pass again. Asking during a pass earns one more.
    pub fn refresh(&self) {
        self.refresh.notify_one();
    }
}

fn wants_all_rows(wanted: &HomeRef) -> bool {
    wanted.pace.is_some_and(|pace| pace.all_rows)
}

async fn run(home: Home, wanted: HomeRef, outbox: Outbox, refresh: Arc<Notify>) {
    let (bearings, timing) = (Outbox::default(), Timing::from(wanted.pace));
    let collect = || async {
        match home.dir() {
            Some(dir) => {
                let source = source::Direct::new(home.clone(), dir.into(), wanted.clone());
                local::run(source, &wanted, &bearings, &refresh).await;
            }
            None => fallback::run(&home, &wanted, &bearings, &refresh).await,
        }
    };
    let key = format!(
        "{}-{}-{REPORT_GENERATION}",
        home.key(),
        u8::from(wants_all_rows(&wanted))
    );
    tokio::join!(
        share::run(&key, collect, &bearings, &refresh),
        panes::overlay(home.dir(), timing, &bearings, &outbox)
    );
}
