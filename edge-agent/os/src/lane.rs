//! Keeps work on one folder from holding up any other. On a stalled disk or share, opening a file
//! or starting a script can block for ever, and such a call cannot be cancelled.

use crate::locked;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex, Weak, mpsc},
    task::{Context, Poll, Wake, Waker},
    time::{Duration, Instant},
};
use tokio::{
    sync::{Notify, Semaphore},
    task::spawn_blocking,
    time::timeout,
};

/// The most threads that one stalled folder can hold.
const THREADS: usize = 4;
/// Work that has been blocked for this long counts as stalled.
const STALL: Duration = Duration::from_secs(4);
/// How long [`briefly`] waits.
const BRIEF: Duration = Duration::from_secs(2);

/// How long [`close`] waits for the steps that are under way.
const LAST_STEPS: Duration = Duration::from_millis(500);

/// Each step holds a copy. It is `None` once the lanes are closed.
static OPEN: LazyLock<Mutex<Option<Arc<()>>>> = LazyLock::new(|| Mutex::new(Some(Arc::new(()))));

/// Ends the lanes before the process exits, and then has their runtime shut down if that is safe.
pub fn close<R>(runtime: R, shut_down: impl FnOnce(R)) {
    let (open, started) = (locked(&OPEN).take(), Instant::now());
    while open.as_ref().is_some_and(|it| Arc::strong_count(it) > 1) {
        if started.elapsed() > LAST_STEPS {
            // A step that went on to poll a timer of a runtime that has ended would panic.
            return std::mem::forget(runtime);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    shut_down(runtime);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Stalled,
    Resumed,
}

#[derive(Debug, thiserror::Error)]
#[error("its files do not answer; check the disk or share that holds {}", .0.display())]
pub struct Stalled(pub PathBuf);

/// The threads on which one folder's futures are polled. A future that is waiting holds none.
pub struct Lane {
    folder: PathBuf,
    threads: Arc<Semaphore>,
}

#[derive(Default)]
struct Wakeup(Notify);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Lane {
    pub fn of(folder: &Path) -> Self {
        static LANES: Mutex<BTreeMap<PathBuf, Weak<Semaphore>>> = Mutex::new(BTreeMap::new());
        let mut lanes = locked(&LANES);
        let known = lanes.entry(folder.into()).or_default();
        let threads = known
            .upgrade()
            .unwrap_or_else(|| Semaphore::new(THREADS).into());
        *known = Arc::downgrade(&threads);
        let folder = folder.into();
        Self { folder, threads }
    }

    pub fn stalled(&self) -> Stalled {
        Stalled(self.folder.clone())
    }

    /// Runs `work` to its end, and tells when it stalls and when it goes on again.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
        mut tell: impl FnMut(Flow),
    ) -> T {
        let (mut work, wakeup) = (Box::pin(work), Arc::new(Wakeup::default()));
        loop {
            let waker = Waker::from(wakeup.clone());
            let mut step = std::pin::pin!(self.on_a_thread(move || {
                let polled = work.as_mut().poll(&mut Context::from_waker(&waker));
                (work, polled)
            }));
            let polled;
            (work, polled) = match timeout(STALL, &mut step).await {
                Ok(stepped) => stepped,
                Err(_) => {
                    tell(Flow::Stalled);
                    let stepped = step.await;
                    tell(Flow::Resumed);
                    stepped
                }
            };
            match polled {
                Poll::Ready(output) => return output,
                Poll::Pending => wakeup.0.notified().await,
            }
        }
    }

    /// For work that only reads, and so can be given up.
    pub async fn run_unless_stalled<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, Stalled> {
        let has_stalled = Notify::new();
        tokio::select! {
            output = self.run(work, |_| has_stalled.notify_one()) => Ok(output),
            () = has_stalled.notified() => Err(self.stalled()),
        }
    }

    async fn on_a_thread<T: Send + 'static>(&self, step: impl FnOnce() -> T + Send + 'static) -> T {
        let permit = self.threads.clone().acquire_owned().await;
        let Some(open) = locked(&OPEN).clone() else {
            return std::future::pending().await;
        };
        let stepped = spawn_blocking(move || {
            let _until_the_thread_is_free = (permit, open);
            step()
        });
        match stepped.await.map_err(|error| error.try_into_panic()) {
            Ok(output) => output,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The runtime is shutting down.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}

/// For code that is not async. A folder that has not answered is not asked again until it has.
pub fn briefly<T: Send + 'static>(
    folder: &Path,
    read: impl FnOnce(&Path) -> T + Send + 'static,
) -> Result<T, Stalled> {
    static STUCK: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let stalled = || Stalled(folder.into());
    if locked(&STUCK).contains(folder) {
        return Err(stalled());
    }
    let ((sender, result), path) = (mpsc::channel(), folder.to_owned());
    let reader = move || {
        let output = read(&path);
        let mut stuck = locked(&STUCK);
        stuck.remove(&path);
        let _ = sender.send(output);
    };
    let started = std::thread::Builder::new().spawn(reader);
    started.map_err(|_| stalled())?;
    result.recv_timeout(BRIEF).or_else(|_| {
        let mut stuck = locked(&STUCK);
        let at_the_last_moment = result.try_recv().map_err(|_| stalled());
        if at_the_last_moment.is_err() {
            stuck.insert(folder.into());
        }
        at_the_last_moment
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::{
        RwLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    };

    #[tokio::test]
    async fn a_stalled_folder_holds_a_few_threads_and_no_other_folder() {
        static DISK: RwLock<()> = RwLock::new(());
        static ENTERED: AtomicUsize = AtomicUsize::new(0);
        let (release, released) = mpsc::channel::<()>();
        let (held, is_held) = mpsc::channel();
        std::thread::spawn(move || {
            let _stall = DISK.write();
            held.send(()).unwrap();
            let _ = released.recv();
        });
        is_held.recv().unwrap();
        let read = async || {
            let work = async {
                ENTERED.fetch_add(1, SeqCst);
                drop(DISK.read());
            };
            Lane::of("/stalled".as_ref()).run_unless_stalled(work).await
        };
        let reads: tokio::task::JoinSet<_> = (0..20).map(|_| read()).collect();
        assert!(reads.join_all().await.iter().all(Result::is_err));
        assert_eq!(ENTERED.load(SeqCst), THREADS);
        let sound = Lane::of("/sound".as_ref());
        assert_eq!(sound.run(async { 7 }, |_| {}).await, 7);
        drop(release);
        assert!(read().await.is_ok());
    }
}
