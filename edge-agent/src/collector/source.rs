//! What the scheduler may ask of a home that it can see. Tests supply one with a paused clock.

use super::changes::Changes;
use firstmate::{
    Error, Home, Priority,
    backlog::Backlog,
    scan::{self, Scan},
};
use fleet_proto::{Bearings, HomeRef, Task};
use std::path::PathBuf;
use tokio::sync::Semaphore;

/// Rows, with the backlog from which they were made.
pub(super) type Rows = (Bearings, Backlog);
/// A state word, and what the task is doing.
pub(super) type State = (String, String);

pub(super) trait Source: Send + Sync + 'static {
    /// Ends when a file that matters may have changed.
    fn changed(&self) -> impl Future<Output = ()> + Send;
    /// Whether [`Source::changed`] can be relied on.
    fn is_watched(&self) -> bool;
    fn scan(&self) -> Result<Scan, Error>;
    fn task(&self, id: &str) -> Task;
    /// The home's real path, and Firstmate's revision.
    fn identity(&self) -> impl Future<Output = (String, String)> + Send;
    fn backlog_pass(&self) -> impl Future<Output = Result<Rows, Error>> + Send;
    fn ask(
        &self,
        id: &str,
        priority: Priority,
    ) -> impl Future<Output = Result<State, Error>> + Send;
    fn walk(&self) -> impl Future<Output = Result<Rows, Error>> + Send;
}

// A process that collects a hundred homes must not start on them all at once.
static WALKS: Semaphore = Semaphore::const_new(4);
static ROUTINE_ASKS: Semaphore = Semaphore::const_new(8);
static BACKLOG_PASSES: Semaphore = Semaphore::const_new(16);

pub(super) struct Direct {
    home: Home,
    dir: PathBuf,
    wanted: HomeRef,
    changes: Changes,
}

impl Direct {
    pub(super) fn new(home: Home, dir: PathBuf, wanted: HomeRef) -> Self {
        Self {
            home,
            dir,
            wanted,
            changes: Changes::default(),
        }
    }

    fn complete(&self, mut rows: Bearings, backlog: &str) -> Rows {
        let backlog = Backlog::parse(backlog);
        backlog.complete(&mut rows);
        for call in rows.calls.iter_mut().filter(|call| call.owner.is_empty()) {
            call.card_stamp = self.home.card_stamp(&call.id);
        }
        (rows, backlog)
    }
}

impl Source for Direct {
    async fn changed(&self) {
        self.changes.next().await;
    }

    fn is_watched(&self) -> bool {
        self.changes.is_reliable()
    }

    fn scan(&self) -> Result<Scan, Error> {
        // Watching starts first, so that nothing falls between it and the scan.
        self.changes.follow(&self.dir);
        let scan = scan::scan(&self.dir);
        self.home.check().map(|()| scan)
    }

    fn task(&self, id: &str) -> Task {
        scan::task(&self.dir, id)
    }

    async fn identity(&self) -> (String, String) {
        (
            self.dir
                .canonicalize()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            self.home.revision().await,
        )
    }

    async fn backlog_pass(&self) -> Result<Rows, Error> {
        let _turn = BACKLOG_PASSES.acquire().await;
        let (rows, backlog) = self.home.backlog_pass(&self.wanted).await?;
        if rows.in_flight.iter().any(|row| row.owner.is_empty()) {
            return Err(Error::Failed(
                "the snapshot cannot be pointed at the backlog alone".into(),
            ));
        }
        Ok(self.complete(rows, &backlog))
    }

    async fn ask(&self, id: &str, priority: Priority) -> Result<State, Error> {
        let _turn = if priority == Priority::Background {
            ROUTINE_ASKS.acquire().await.ok()
        } else {
            None
        };
        self.home.crew_state(id, priority).await
    }

    async fn walk(&self) -> Result<Rows, Error> {
        let _turn = WALKS.acquire().await;
        let backlog = self
            .home
            .read("data/backlog.md", Priority::Background)
            .await?
            .unwrap_or_default();
        Ok(self.complete(self.home.walk(&self.wanted).await?, &backlog))
    }
}
