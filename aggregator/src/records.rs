//! Keeps what the database holds on the board, whichever process wrote it.

use crate::{
    database::{self, Database, Fault, Mode, old_receipts::OldReceipts, person, receipts},
    ledger::{Ledger, keep_open_and_latest},
    locked,
};
use fleet_proto::Receipt;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rusqlite::Transaction;
use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::sync::Notify;

/// While the database's folder is not watched: it may not exist yet.
const POLL: Duration = Duration::from_secs(2);
/// File events can be lost.
const LOOK_AGAIN: Duration = Duration::from_secs(15);

pub(crate) struct Records {
    pub(crate) database: Arc<Database>,
    /// `None` on a team board, where the server had all the receipts of version 0.1.
    pub(crate) old_receipts: Option<OldReceipts>,
    ledger: Arc<Ledger>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// Of the database file, and the last save that has been read from it.
    position: Option<(u64, i64)>,
    receipts: HashMap<String, Receipt>,
}

impl Records {
    /// Blocks while it reads, so that the first board knows every answer that is under way.
    pub(crate) fn open(
        database: Arc<Database>,
        old_receipts: Option<OldReceipts>,
        ledger: Arc<Ledger>,
    ) -> Arc<Self> {
        let records = Self {
            database,
            old_receipts,
            ledger,
            loaded: Mutex::default(),
        };
        records.load();
        Arc::new(records)
    }

    pub(crate) async fn refresh(self: &Arc<Self>) {
        let records = self.clone();
        let _ = tokio::task::spawn_blocking(move || records.load()).await;
    }

    /// Writes, and then puts the result on the board.
    pub(crate) async fn commit<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Transaction) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, database::Error> {
        let result = self.database.run(Mode::Commit, work).await;
        self.refresh().await;
        result
    }

    fn load(&self) {
        let mut loaded = locked(&self.loaded);
        let has_old = self
            .old_receipts
            .as_ref()
            .is_some_and(|old| old.dir.exists());
        let mut problems = Vec::new();
        // Looking makes no database.
        if has_old || self.database.identity().is_some() {
            problems = self
                .try_to_load(&mut loaded)
                .unwrap_or_else(|error| vec![error.to_string()]);
        }
        problems.extend(self.database.damage_notices());
        self.ledger.set_notices("receipts", problems);
    }

    fn try_to_load(&self, loaded: &mut Loaded) -> Result<Vec<String>, database::Error> {
        let mut problems = Vec::new();
        if let Some(old) = &self.old_receipts
            && self
                .database
                .run_here(Mode::Read, |it| old.have_changed(it))?
        {
            problems = self.database.run_here(Mode::Write, |it| old.take_in(it))?;
        }
        let (changed, dismissed) = self.database.run_here(Mode::Read, |transaction| {
            let identity = self.database.identity().unwrap_or_default();
            let changed = match loaded.position {
                // A team board's receipts leave it when the server has them, and are few.
                Some((known, last)) if known == identity && self.old_receipts.is_some() => {
                    receipts::saved_after(transaction, last)?
                }
                _ => {
                    loaded.receipts.clear();
                    receipts::for_board(transaction)?
                }
            };
            loaded.position = Some((identity, receipts::last_sequence(transaction)?));
            Ok((changed, person::dismissed(transaction)?))
        })?;
        if !changed.is_empty() || loaded.receipts.is_empty() {
            let changed = changed
                .into_iter()
                .map(|it| (it.receipt.id().to_owned(), it.receipt));
            loaded.receipts.extend(changed);
            self.ledger.set_own_receipts(loaded.trim());
        }
        self.ledger.set_dismissed(dismissed);
        Ok(problems)
    }

    pub(crate) async fn keep_following(self: Arc<Self>) {
        let changed = Arc::new(Notify::new());
        let mut watcher = self.watcher(changed.clone());
        let old_dir = self.old_receipts.iter().map(|old| old.dir.as_path());
        let mut unwatched: Vec<_> = old_dir.chain([self.database.dir()]).collect();
        loop {
            if let Some(watcher) = &mut watcher {
                unwatched.retain(|dir| watcher.watch(dir, RecursiveMode::NonRecursive).is_err());
            }
            self.refresh().await;
            let is_watched = !unwatched.contains(&self.database.dir());
            let rest = if is_watched { LOOK_AGAIN } else { POLL };
            let _ = tokio::time::timeout(rest, changed.notified()).await;
        }
    }

    fn watcher(&self, changed: Arc<Notify>) -> Option<RecommendedWatcher> {
        let signal = self.database.signal();
        let matters = move |path: &std::path::PathBuf| {
            path.file_name() == signal.file_name()
                || path.ancestors().take(2).any(|it| it.ends_with("receipts"))
        };
        let deliver = move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| event.paths.iter().any(&matters)) {
                changed.notify_one();
            }
        };
        RecommendedWatcher::new(
            deliver,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )
        .ok()
    }
}

impl Loaded {
    /// Drops all but the latest and the open ones, and gives those.
    fn trim(&mut self) -> Vec<Receipt> {
        let mut receipts: Vec<Receipt> = self.receipts.values().cloned().collect();
        keep_open_and_latest(&mut receipts, receipts::SHOWN);
        let kept: HashSet<&str> = receipts.iter().map(Receipt::id).collect();
        self.receipts.retain(|id, _| kept.contains(id.as_str()));
        receipts
    }
}
