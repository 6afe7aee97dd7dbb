//! What the scheduler may ask of a home that it can see. Tests supply one with a paused clock.

use super::{
    pane_marks::{self, PaneMarks},
    rows::CrewState,
    turns::{BACKLOG_PASSES, ROUTINE_ASKS, WALKS},
};
use crate::changes::Changes;
use firstmate::{
    Error, Home, Priority,
    backlog::{ARCHIVE, Archive, Rules},
    files,
    scan::{LogReader, Scan},
};
use fleet_os::locked;
use fleet_proto::{Bearings, HomeRef, Row, Task};
use std::{
    collections::HashMap,
    io::ErrorKind,
    path::PathBuf,
    sync::{Arc, Mutex},
};

pub(super) struct Asked {
    pub(super) state: CrewState,
    /// A validation run decides it.
    pub(super) is_of_a_run: bool,
}

/// What changes only when the home is moved, set up anew or updated.
#[derive(Default)]
pub(super) struct Identity {
    pub(super) revision: String,
    /// A warning, if its tasks are not kept in the backlog.
    pub(super) backlog_elsewhere: Option<String>,
}

pub(super) trait Source: Send + Sync + 'static {
    /// Ends when a file that matters may have changed.
    fn changed(&self) -> impl Future<Output = ()> + Send;
    /// Whether [`Source::changed`] can be relied on.
    fn is_watched(&self) -> bool;
    fn scan(&self) -> Result<Scan, Error>;
    fn read_backlog(&self) -> Result<String, Error>;
    /// It is the same one for as long as its file is.
    fn archive(&self) -> Arc<Archive>;
    fn rules(&self) -> Rules;
    /// The home's path with links resolved, by which two routes to it are known for one.
    fn real_path(&self) -> String;
    fn inbox_stamp(&self) -> u64;
    /// Adds what the home's other files say of a hold.
    fn annotate(&self, hold: &mut Row);
    /// With a warning for each of its files that cannot be read.
    fn task(&self, id: &str) -> (Task, Vec<String>);
    fn identity(&self) -> impl Future<Output = Identity> + Send;
    fn vouches_for_supervisor(&self) -> impl Future<Output = bool> + Send;
    /// The snapshot of this text of the backlog, with no task in sight.
    fn backlog_pass(&self, text: &str) -> impl Future<Output = Result<Bearings, Error>> + Send;
    fn ask(
        &self,
        id: &str,
        priority: Priority,
    ) -> impl Future<Output = Result<Asked, Error>> + Send;
    fn look_at_panes(&self, tasks: &[Task]) -> impl Future<Output = PaneMarks> + Send;
    fn walk(&self) -> impl Future<Output = Result<Bearings, Error>> + Send;
}

pub(super) struct Direct {
    home: Home,
    dir: PathBuf,
    wanted: HomeRef,
    changes: Changes,
    /// With its file's stamp.
    archive: Mutex<(Option<u64>, Arc<Archive>)>,
    /// By task, for the logs that are too long to read again.
    long_logs: Mutex<HashMap<String, LogReader>>,
}

impl Direct {
    pub(super) fn new(home: Home, dir: PathBuf, wanted: HomeRef) -> Self {
        Self {
            home,
            dir,
            wanted,
            changes: Changes::default(),
            archive: Mutex::default(),
            long_logs: Mutex::default(),
        }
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
        self.changes.follow_home(&self.dir);
        let scan = self.home.scan().unwrap_or_default();
        locked(&self.long_logs).retain(|id, _| scan.tasks.contains_key(id));
        self.home.check().map(|()| scan)
    }

    fn read_backlog(&self) -> Result<String, Error> {
        match files::read(&self.dir.join("data/backlog.md")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => read.map_err(|error| Error::Failed(format!("data/backlog.md: {error}"))),
        }
    }

    fn archive(&self) -> Arc<Archive> {
        let (file, mut known) = (self.dir.join(ARCHIVE), locked(&self.archive));
        let stamp = files::stamp(&file);
        if known.0 != stamp {
            let text = files::read(&file).unwrap_or_default();
            *known = (stamp, Archive::parse(&text, fleet_proto::now()).into());
        }
        known.1.clone()
    }

    fn rules(&self) -> Rules {
        self.home.hold_rules()
    }

    fn annotate(&self, row: &mut Row) {
        row.card_stamp = self.home.card_stamp(&row.id);
        row.hold.get_or_insert_default().recheck = self.home.recheck_of(&row.id).into();
    }

    fn task(&self, id: &str) -> (Task, Vec<String>) {
        let mut log = locked(&self.long_logs).remove(id).unwrap_or_default();
        let read = firstmate::scan::task(&self.dir, id, &mut log);
        if log.is_of_a_long_file() {
            locked(&self.long_logs).insert(id.into(), log);
        }
        read
    }

    fn real_path(&self) -> String {
        self.dir
            .canonicalize()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    fn inbox_stamp(&self) -> u64 {
        firstmate::scan::inbox_stamp(&self.dir)
    }

    async fn identity(&self) -> Identity {
        Identity {
            revision: self.home.revision().await,
            backlog_elsewhere: self.home.backlog_elsewhere().await,
        }
    }

    async fn vouches_for_supervisor(&self) -> bool {
        self.home.vouches_for_supervisor().await
    }

    async fn backlog_pass(&self, text: &str) -> Result<Bearings, Error> {
        let _turn = BACKLOG_PASSES.take().await;
        let rows = self.home.list_backlog(&self.wanted, text).await?;
        if rows.in_flight.iter().any(|row| row.owner.is_empty()) {
            return Err(Error::Failed(
                "the snapshot cannot be pointed at the backlog alone".into(),
            ));
        }
        Ok(rows)
    }

    async fn ask(&self, id: &str, priority: Priority) -> Result<Asked, Error> {
        let _turn = match priority {
            Priority::Background => Some(ROUTINE_ASKS.take().await),
            Priority::Prompt | Priority::Write => None,
        };
        let said = self.home.task_state(id, priority).await?;
        Ok(Asked {
            state: CrewState {
                word: said.word,
                doing: said.doing,
            },
            is_of_a_run: said.is_of_a_run,
        })
    }

    async fn look_at_panes(&self, tasks: &[Task]) -> PaneMarks {
        pane_marks::look(&self.home, tasks).await
    }

    async fn walk(&self) -> Result<Bearings, Error> {
        let _turn = WALKS.take().await;
        self.home.walk(&self.wanted).await
    }
}
