//! The last state of each home, on disk, so that a board is painted before any host is asked.

use crate::{ledger::Ledger, locked};
use fleet_model::board::{Board, is_in_sight};
use fleet_proto::{HomeState, Link, Scrub, now};
use fleet_store::json_file;
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

/// A live home is written this often even if nothing changed, to keep its last-seen time.
const REWRITE_SECS: i64 = 60;
/// The least time between two rounds of writing. It grows with the time that one takes.
const GAP: Duration = Duration::from_millis(500);

pub(crate) struct Cache {
    dir: PathBuf,
    /// For each home, the revision that was written, and when.
    written: Mutex<HashMap<String, (u64, i64)>>,
    order: Mutex<Vec<String>>,
}

impl Cache {
    pub(crate) fn new(dir: PathBuf) -> Self {
        Self {
            dir,
            written: Mutex::default(),
            order: Mutex::default(),
        }
    }

    /// A file that cannot be read costs that home's cache, and nothing else.
    pub(crate) fn load(&self, id: &str) -> Option<HomeState> {
        let read = json_file::read(&self.file(id)?)
            .inspect_err(|error| tracing::warn!(%error, "cache not read"));
        let mut state: HomeState = read.ok()??;
        state.scrub();
        Some(HomeState {
            id: id.into(),
            live: false,
            link: Link::Connecting.into(),
            problem: String::new(),
            asked_since: 0,
            ..state
        })
    }

    /// The ids of the last board's homes.
    pub(crate) fn order(&self) -> Vec<String> {
        json_file::read(&self.dir.join("order.json"))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// Removes all that was saved. What is live after this is saved again.
    pub(crate) fn erase(&self) {
        let mut written = locked(&self.written);
        written.clear();
        locked(&self.order).clear();
        let _ = std::fs::remove_dir_all(&self.dir);
    }

    fn file(&self, id: &str) -> Option<PathBuf> {
        fleet_proto::is_safe_id(id).then(|| self.dir.join(format!("home-{id}.json")))
    }

    pub(crate) async fn keep_saving(self: Arc<Self>, ledger: Arc<Ledger>) {
        let mut boards = ledger.subscribe();
        loop {
            let _ = tokio::time::timeout(
                Duration::from_secs(REWRITE_SECS as u64 / 2),
                boards.changed(),
            )
            .await;
            let (cache, source, started) =
                (self.clone(), ledger.clone(), tokio::time::Instant::now());
            let problem =
                tokio::task::spawn_blocking(move || cache.save(&source, REWRITE_SECS).err())
                    .await
                    .ok()
                    .flatten();
            ledger.set_notices(
                "cache",
                problem
                    .iter()
                    .map(|error| format!("the offline cache is not kept: {error}"))
                    .collect(),
            );
            tokio::time::sleep(GAP.max(40 * started.elapsed()).min(Duration::from_secs(20))).await;
        }
    }

    /// Writes the homes that have changed, and the live ones last written `older_than` seconds ago.
    pub(crate) fn save(&self, ledger: &Ledger, older_than: i64) -> Result<(), json_file::Error> {
        let (mut written, mut result) = (locked(&self.written), Ok(()));
        // Each comes from the latest board, so that a slow disk keeps no old one alive.
        for home in (0..).map_while(|index| ledger.board().homes.get(index).cloned()) {
            // A home that this process never heard from may be newer on disk, thanks to another.
            let due = match written.get(&home.state.id) {
                None => home.state.live,
                Some((revision, at)) => {
                    *revision != home.revision || (home.state.live && now() - at >= older_than)
                }
            };
            if let Some(file) = due.then(|| self.file(&home.state.id)).flatten() {
                let current_at = if home.is_current() {
                    now()
                } else {
                    home.state.current_at
                };
                let mut state = HomeState {
                    last_seen: home.last_seen_by(now()).unwrap_or(0),
                    current_at,
                    sighted_at: if is_in_sight(&home.state) {
                        now()
                    } else {
                        home.state.sighted_at
                    },
                    ..HomeState::clone(&home.state)
                };
                let agents = state.report.iter_mut().flat_map(|it| &mut it.agents);
                agents.for_each(fleet_proto::Activity::withhold_dialog);
                match json_file::write_lazily(&file, &state) {
                    Ok(()) => drop(written.insert(state.id, (home.revision, now()))),
                    failed => result = failed,
                }
            }
        }
        self.save_order(&ledger.board()).and(result)
    }

    /// Only a team server's homes need this. The others are found again by discovery.
    fn save_order(&self, board: &Board) -> Result<(), json_file::Error> {
        let (mut order, ids) = (
            locked(&self.order),
            board.homes.iter().map(|home| &home.state.id),
        );
        if board
            .server
            .as_ref()
            .is_some_and(|server| server.link == Link::Online)
            && !order.iter().eq(ids.clone())
        {
            let ids: Vec<String> = ids.cloned().collect();
            json_file::write_lazily(&self.dir.join("order.json"), &ids)?;
            *order = ids;
        }
        Ok(())
    }
}
