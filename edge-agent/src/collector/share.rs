//! Lets every process of one account share one collection of a home.
//!
//! Whoever holds the home's lock collects, and sends its reports over a Unix socket. The rest
//! follow. If the leader goes, or freezes, a follower takes its place.

use super::Publisher;
use firstmate::files;
use fleet_proto::Report;
use futures_util::{SinkExt, StreamExt};
use prost::{Message, bytes::Bytes};
use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{
    net::{UnixListener, UnixStream},
    sync::Notify,
    time::{Instant, sleep, timeout},
};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

/// An empty frame is a heartbeat from the leader, or a request to refresh from a follower.
const HEARTBEAT: Duration = Duration::from_secs(4);
const SILENCE: Duration = Duration::from_secs(12);

/// `stem` gives the path of the lock and of the socket, without their endings.
pub(super) async fn run<F: Future>(
    stem: impl Fn() -> io::Result<PathBuf>,
    collect: impl Fn(Publisher) -> F,
    publisher: &Publisher,
    refresh: &Notify,
) {
    let mut heard = Instant::now();
    loop {
        let opened = stem().and_then(|stem| {
            let path = stem.with_added_extension("lock");
            Ok(Seat {
                file: files::lock_file(&path)?,
                socket: stem.with_added_extension("sock"),
                path,
                held: false,
            })
        });
        let Ok(mut seat) = opened else {
            return drop(collect(publisher.clone()).await);
        };
        match seat.file.try_lock() {
            Ok(()) if seat.is_current() => {
                seat.held = true;
                let (of_this_term, _until_it_ends) = publisher.for_one_term();
                tokio::select! {
                    _ = collect(of_this_term) => return,
                    () = lead(&seat.socket, publisher, refresh) => {}
                    () = async { while seat.is_current() { sleep(HEARTBEAT).await } } => {}
                }
                heard = Instant::now();
            }
            Ok(()) => {}
            Err(fs::TryLockError::Error(_)) => return drop(collect(publisher.clone()).await),
            Err(fs::TryLockError::WouldBlock) => {
                follow(&seat.socket, publisher, refresh, &mut heard).await;
                // A frozen leader keeps its lock. It steps down when it finds the file replaced.
                if heard.elapsed() >= SILENCE && seat.is_current() {
                    let _ = fs::remove_file(&seat.path);
                    heard = Instant::now();
                }
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

struct Seat {
    file: fs::File,
    path: PathBuf,
    socket: PathBuf,
    held: bool,
}

impl Seat {
    /// Whether the file that we opened still has the name.
    fn is_current(&self) -> bool {
        match (self.file.metadata(), fs::metadata(&self.path)) {
            (Ok(ours), Ok(named)) => ours.ino() == named.ino(),
            _ => false,
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if self.held && self.is_current() {
            let _ = (fs::remove_file(&self.socket), fs::remove_file(&self.path));
        }
    }
}

async fn lead(socket: &Path, publisher: &Publisher, refresh: &Notify) {
    let _ = fs::remove_file(socket);
    let Ok(listener) = UnixListener::bind(socket) else {
        return std::future::pending().await;
    };
    let mut followers = futures_util::stream::FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => followers.push(feed(stream, publisher, refresh)),
                Err(_) => sleep(HEARTBEAT).await,
            },
            Some(()) = followers.next() => {}
        }
    }
}

fn framed(stream: UnixStream) -> Framed<UnixStream, LengthDelimitedCodec> {
    let mut codec = LengthDelimitedCodec::new();
    codec.set_max_frame_length(fleet_proto::REPORT_BYTES);
    Framed::new(stream, codec)
}

async fn feed(stream: UnixStream, publisher: &Publisher, refresh: &Notify) {
    let mut frames = framed(stream);
    let mut reports = publisher.latest.subscribe();
    reports.mark_changed();
    loop {
        let frame = tokio::select! {
            _ = reports.changed() => {
                let report = reports.borrow_and_update();
                report.as_ref().map(Report::encode_to_vec).unwrap_or_default()
            }
            () = sleep(HEARTBEAT) => Vec::new(),
            asked = frames.next() => match asked {
                Some(Ok(_)) => {
                    refresh.notify_one();
                    Vec::new()
                }
                _ => return,
            },
        };
        if frames.send(Bytes::from(frame)).await.is_err() {
            return;
        }
    }
}

async fn follow(socket: &Path, publisher: &Publisher, refresh: &Notify, heard: &mut Instant) {
    let Ok(stream) = UnixStream::connect(socket).await else {
        return;
    };
    let mut frames = framed(stream);
    loop {
        tokio::select! {
            frame = timeout(SILENCE.saturating_sub(heard.elapsed()), frames.next()) => {
                let Ok(Some(Ok(frame))) = frame else { return };
                *heard = Instant::now();
                if !frame.is_empty() && let Ok(report) = Report::decode(&frame[..]) {
                    publisher.publish(report);
                }
            }
            () = refresh.notified() => drop(frames.send(Bytes::new()).await),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::sync::mpsc;

    #[tokio::test]
    async fn a_new_leader_does_not_pass_on_what_it_heard_as_a_follower() {
        let (dir, publisher) = (tempfile::tempdir().unwrap(), Publisher::default());
        publisher.publish(Report {
            revision: "heard long ago".into(),
            ..Report::default()
        });
        let has_begun = Notify::new();
        let collect = async |_| {
            has_begun.notify_one();
            std::future::pending::<()>().await
        };
        let first_frame = async {
            has_begun.notified().await;
            tokio::task::yield_now().await;
            let stream = UnixStream::connect(dir.path().join("home.sock")).await;
            let mut frames = Framed::new(stream.unwrap(), LengthDelimitedCodec::new());
            frames.next().await.unwrap().unwrap()
        };
        let (stem, refresh) = (|| Ok(dir.path().join("home")), Notify::new());
        let frame = tokio::select! {
            () = run(stem, collect, &publisher, &refresh) => None,
            frame = first_frame => Some(frame.to_vec()),
        };
        assert_eq!(frame, Some(Vec::new()));
    }

    #[tokio::test(start_paused = true)]
    async fn a_leader_that_has_stepped_down_cannot_overwrite_a_newer_report() {
        let (dir, publisher) = (tempfile::tempdir().unwrap(), Publisher::default());
        let (began, mut terms) = mpsc::unbounded_channel();
        let collect = |publisher| {
            began.send(publisher).unwrap();
            std::future::pending::<()>()
        };
        let report = |revision: &str| Report {
            revision: revision.into(),
            ..Report::default()
        };
        let depose_and_publish_late = async {
            let deposed: Publisher = terms.recv().await.unwrap();
            fs::remove_file(dir.path().join("home.lock")).unwrap();
            terms.recv().await.unwrap().publish(report("newer"));
            deposed.publish(report("older"));
        };
        let (stem, refresh) = (|| Ok(dir.path().join("home")), Notify::new());
        tokio::select! {
            () = run(stem, collect, &publisher, &refresh) => {}
            () = depose_and_publish_late => {}
        }
        assert_eq!(*publisher.latest.borrow(), Some(report("newer")));
    }
}
