//! Keeps what the database holds on the board, whichever process wrote it.

use crate::{
    ledger::{Ledger, keep_open_and_latest},
    locked,
};
use fleet_model::receipts::Receipt;
use fleet_store::{Database, Error, Fault, Mode, Transaction, person, receipts};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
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
    pub(crate) ledger: Arc<Ledger>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// Of the database file, and the last save that has been read from it.
    position: Option<(u64, i64)>,
    receipts: HashMap<String, Arc<Receipt>>,
    /// By id, why a row cannot be read.
    unreadable: BTreeMap<String, String>,
}

impl Records {
    /// Blocks while it reads, so that the first board knows every answer that is under way.
    pub(crate) fn open(database: Arc<Database>, ledger: Arc<Ledger>) -> Arc<Self> {
        let records = Self {
            database,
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
    ) -> Result<T, Error> {
        let result = self.database.run(Mode::Commit, work).await;
        self.refresh().await;
        result
    }

    fn load(&self) {
        let mut loaded = locked(&self.loaded);
        let has_content = self.database.has_content();
        let failure = has_content.then(|| self.try_to_load(&mut loaded).err());
        let failure = failure.flatten().map(|error| error.to_string());
        let problems = failure
            .into_iter()
            .chain(loaded.unreadable.values().cloned());
        let problems = problems.chain(self.database.notices()).collect();
        self.ledger.set_notices("receipts", problems);
    }

    fn try_to_load(&self, loaded: &mut Loaded) -> Result<(), Error> {
        // A team board's receipts leave it when the server has them, and are few.
        let loses_rows = self.ledger.board().server.is_some();
        let (changed, dismissed) = self.database.run_here(Mode::Read, |transaction| {
            let identity = self.database.identity().unwrap_or_default();
            let changed = match loaded.position {
                Some((known, last)) if known == identity && !loses_rows => {
                    receipts::saved_after(transaction, last)?
                }
                _ => {
                    let all = receipts::for_board(transaction)?;
                    *loaded = Loaded::default();
                    all
                }
            };
            loaded.position = Some((identity, receipts::last_sequence(transaction)?));
            Ok((changed, person::dismissed(transaction)?))
        })?;
        if !changed.is_empty() || loaded.receipts.is_empty() {
            changed.into_iter().for_each(|row| loaded.take(row));
            self.ledger.set_own_receipts(loaded.trim());
        }
        self.ledger.set_own_dismissed(dismissed);
        Ok(())
    }

    pub(crate) async fn keep_following(self: Arc<Self>) {
        let changed = Arc::new(Notify::new());
        let (mut watcher, mut is_watched) = (self.watcher(changed.clone()), false);
        loop {
            if let Some(watcher) = watcher.as_mut().filter(|_| !is_watched) {
                is_watched = watcher
                    .watch(self.database.dir(), RecursiveMode::NonRecursive)
                    .is_ok();
            }
            self.refresh().await;
            let rest = if is_watched { LOOK_AGAIN } else { POLL };
            let _ = tokio::time::timeout(rest, changed.notified()).await;
        }
    }

    fn watcher(&self, changed: Arc<Notify>) -> Option<RecommendedWatcher> {
        let signal = self.database.signal();
        let is_signal = move |path: &std::path::PathBuf| path.file_name() == signal.file_name();
        let deliver = move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| event.paths.iter().any(&is_signal)) {
                changed.notify_one();
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        RecommendedWatcher::new(deliver, config).ok()
    }
}

impl Loaded {
    fn take(&mut self, row: receipts::Row) {
        self.unreadable.remove(&row.id);
        self.receipts.remove(&row.id);
        match row.receipt {
            Ok(receipt) => drop(self.receipts.insert(row.id, receipt)),
            Err(why) => drop(self.unreadable.insert(row.id, why)),
        }
    }

    /// Drops all but the latest and the open ones, and gives those.
    fn trim(&mut self) -> Vec<Arc<Receipt>> {
        let mut receipts: Vec<_> = self.receipts.values().cloned().collect();
        keep_open_and_latest(&mut receipts, receipts::SHOWN);
        let kept: HashSet<&str> = receipts.iter().map(|it| it.id()).collect();
        self.receipts.retain(|id, _| kept.contains(id.as_str()));
        receipts
    }
}
