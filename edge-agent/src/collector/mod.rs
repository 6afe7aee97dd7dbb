//! Keeps the report of one home current, at the least cost to the crew.

mod activity;
mod audit;
mod backlog;
mod fallback;
mod local;
mod pane_marks;
pub(crate) mod panes;
mod rows;
mod share;
mod sizes;
mod source;
mod turns;
mod vitals;

use firstmate::{Home, files, registry};
use fleet_os::lane::{Flow, Lane};
use fleet_proto::{HomeRef, Pace, Report};
use futures_util::{Stream, StreamExt};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};
use tokio::sync::{Notify, watch};
use tokio_stream::wrappers::WatchStream;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::AbortOnDropHandle,
};

/// The latest report. `None` until there is anything to say.
#[derive(Clone, Default)]
struct Publisher {
    latest: watch::Sender<Option<Report>>,
    term: CancellationToken,
}

impl Publisher {
    /// Readers are woken only by a report that differs.
    fn publish(&self, report: Report) {
        self.latest.send_if_modified(|latest| {
            !self.term.is_cancelled() && latest.replace(report) != *latest
        });
    }

    /// A copy that publishes only until the guard is dropped. Work that is dropped still ends the
    /// step that its lane has begun, and that must not overwrite what its successor has said.
    ///
    /// The term starts with nothing to say: a follower may know better than what was heard here.
    fn for_one_term(&self) -> (Self, DropGuard) {
        self.latest.send_replace(None);
        let (latest, term) = (self.latest.clone(), CancellationToken::new());
        let guard = term.clone().drop_guard();
        (Self { latest, term }, guard)
    }

    /// While `work` is stalled, the latest report says that the home fails, and why.
    async fn watch_over<T: Send + 'static>(
        &self,
        lane: &Lane,
        work: impl Future<Output = T> + Send + 'static,
    ) -> T {
        let mut before_the_stall = None;
        let tell = |flow| {
            let failure = lane.stalled().to_string();
            self.latest.send_modify(|latest| match flow {
                Flow::Stalled => {
                    before_the_stall.clone_from(latest);
                    let report = latest.get_or_insert_default();
                    (report.failure, report.from_backlog) = (failure, false);
                }
                Flow::Resumed if latest.as_ref().is_some_and(|it| it.failure == failure) => {
                    *latest = before_the_stall.take();
                }
                Flow::Resumed => {}
            });
        };
        lane.run(work, tell).await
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
    publisher: Publisher,
    refresh: Arc<Notify>,
    _task: AbortOnDropHandle<()>,
}

impl Collector {
    pub fn start(home: Home, wanted: HomeRef) -> Self {
        let (publisher, refresh) = (Publisher::default(), Arc::new(Notify::new()));
        let task = tokio::spawn(run(home, wanted, publisher.clone(), refresh.clone()));
        Self {
            publisher,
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
        WatchStream::new(self.publisher.latest.subscribe())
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

async fn run(home: Home, wanted: HomeRef, publisher: Publisher, refresh: Arc<Notify>) {
    let (bearings, lane) = (Publisher::default(), home.lane());
    let is_remote_mate = AtomicBool::new(false);
    let collect_or_follow = async {
        let copy = home.clone();
        let identify = async move { (copy.key(), copy.dir().and_then(registry::marker)) };
        let (key, marker) = bearings.watch_over(&lane, identify).await;
        is_remote_mate.store(marker.is_some_and(|it| it.remote), Relaxed);
        let collect = |publisher| {
            let work = collect(home.clone(), wanted.clone(), publisher, refresh.clone());
            bearings.watch_over(&lane, work)
        };
        let name = shared_name(&key, &wanted);
        let stem = || Ok(files::runtime_dir()?.join(&name));
        share::run(stem, collect, &bearings, &refresh).await;
    };
    let timing = Timing::from(wanted.pace);
    let ((sightings, seen), (sizes, measured)) =
        (watch::channel(None), watch::channel(Default::default()));
    tokio::join!(
        collect_or_follow,
        activity::keep_watch(&home, &wanted, &bearings, sightings),
        sizes::keep_measuring(&home, timing, &bearings, sizes),
        panes::overlay(
            &home,
            &is_remote_mate,
            timing,
            &bearings,
            seen,
            measured,
            &publisher
        )
    );
}

/// Only those who want the same rows, and speak the same protocol, share a collection.
fn shared_name(key: &str, wanted: &HomeRef) -> String {
    let [all_rows, mirrors] = [wants_all_rows(wanted), wanted.mirror_mates].map(u8::from);
    format!("{key}-{all_rows}{mirrors}-p{}", fleet_proto::PROTOCOL)
}

async fn collect(home: Home, wanted: HomeRef, publisher: Publisher, refresh: Arc<Notify>) {
    match home.dir() {
        Some(dir) => {
            let source = source::Direct::new(home.clone(), dir.into(), wanted.clone());
            local::run(source, &wanted, &publisher, &refresh).await;
        }
        None => fallback::run(&home, &wanted, &publisher, &refresh).await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viewer_who_wants_mirrors_does_not_follow_one_who_does_not() {
        let with_mirrors = HomeRef {
            mirror_mates: true,
            ..HomeRef::default()
        };
        let name = |wanted| shared_name("key", wanted);
        assert_ne!(name(&with_mirrors), name(&HomeRef::default()));
    }
}
