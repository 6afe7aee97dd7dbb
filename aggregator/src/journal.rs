//! Writes the board's events into the history, and hands those that are due to the notifier.
//!
//! Several processes may watch the same homes. The database takes each event from the first to see
//! it.

use crate::{
    database::{
        self, Database, Fault, Mode,
        history::{self, MatterId},
    },
    ledger::Ledger,
    notifier::{Channel, Notifier},
};
use fleet_model::{
    HomeId,
    board::Board,
    events::{Change, Event, Tracker},
};
use fleet_proto::{Happening, HistoryRequest, dates::DAY, now};
use rusqlite::Transaction;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::{sync::Mutex, time::Instant};

/// The least time between two rounds. It grows with the time that one takes.
const GAP: Duration = Duration::from_millis(100);
/// Needs also arise as time passes.
const LONGEST_GAP: Duration = Duration::from_secs(5);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);

pub(crate) struct Journal {
    database: Arc<Database>,
    ledger: Arc<Ledger>,
    keep_days: u32,
    /// `None` until it is first needed.
    state: Mutex<Option<State>>,
}

struct State {
    tracker: Tracker,
    stored_homes: HashSet<HomeId>,
    notifier: Notifier,
    pruned_at: Option<Instant>,
}

/// An event, as the database needs it.
struct Entry {
    matter: MatterId,
    event: Event,
    /// Those that want to hear of it.
    channels: Vec<Channel>,
}

impl Journal {
    pub(crate) fn new(database: Arc<Database>, ledger: Arc<Ledger>, keep_days: u32) -> Arc<Self> {
        Arc::new(Self {
            database,
            ledger,
            keep_days,
            state: Mutex::default(),
        })
    }

    pub(crate) async fn keep(self: Arc<Self>, notifier: impl Future<Output = Notifier>) {
        let mut state = self.state.lock().await;
        // The cached board is painted first.
        tokio::time::sleep(GAP).await;
        *state = Some(self.resume(notifier.await).await);
        drop(state);
        let mut boards = self.ledger.subscribe();
        loop {
            let started = Instant::now();
            self.catch_up().await;
            tokio::time::sleep((20 * started.elapsed()).clamp(GAP, 3 * GAP)).await;
            let _ = tokio::time::timeout(LONGEST_GAP, boards.changed()).await;
        }
    }

    async fn resume(&self, notifier: Notifier) -> State {
        let old_notices = self.database.dir().join("notified.json");
        let stored = self.database.run(Mode::Write, move |transaction| {
            history::take_in_old_notices(transaction, &old_notices)?;
            history::open_matters(transaction)
        });
        let stored = stored.await.unwrap_or_default();
        State {
            stored_homes: stored.keys().cloned().collect(),
            tracker: Tracker::resume(stored),
            notifier,
            pruned_at: None,
        }
    }

    /// The history, with whatever the board shows now that it did not when anyone last looked.
    pub(crate) async fn history(
        &self,
        wanted: HistoryRequest,
    ) -> Result<Vec<Happening>, database::Error> {
        self.catch_up().await;
        self.database
            .run(Mode::Read, move |it| history::read(it, &wanted))
            .await
    }

    async fn catch_up(&self) {
        let mut state = self.state.lock().await;
        let state = match &mut *state {
            Some(state) => state,
            empty => empty.insert(self.resume(Notifier::silent()).await),
        };
        let board = self.ledger.board();
        let events = state.tracker.advance(&board, now()).into_iter();
        let entries: Arc<[Entry]> = events
            .map(|event| entry(event, &board, &state.notifier))
            .collect();
        drop(board);
        let known = state.tracker.known_homes();
        let new_homes: Vec<HomeId> = known
            .filter(|id| !state.stored_homes.contains(*id))
            .cloned()
            .collect();
        let prunes = state.pruned_at.is_none_or(|at| at.elapsed() >= PRUNE_EVERY);
        if entries.is_empty() && new_homes.is_empty() && !prunes {
            return;
        }
        state.stored_homes.extend(new_homes.iter().cloned());
        let keep_from = prunes.then(|| now() - i64::from(self.keep_days) * DAY);
        state.pruned_at = prunes.then(Instant::now).or(state.pruned_at);
        let to_write = entries.clone();
        let written = self.database.run(Mode::Write, move |transaction| {
            new_homes
                .iter()
                .try_for_each(|home| history::note_home(transaction, home))?;
            keep_from
                .map(|time| history::prune(transaction, time))
                .transpose()?;
            to_write
                .iter()
                .map(|entry| write(transaction, entry))
                .collect()
        });
        let claimed: Vec<Vec<Channel>> = written.await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the history is not kept, and notifications may repeat");
            entries.iter().map(|entry| entry.channels.clone()).collect()
        });
        for (entry, channels) in entries.iter().zip(claimed) {
            state.notifier.tell(&entry.event, &channels);
        }
    }
}

fn entry(event: Event, board: &Board, notifier: &Notifier) -> Entry {
    Entry {
        matter: MatterId::of(&event, board),
        channels: notifier.channels_for(&event),
        event,
    }
}

/// Returns the channels that nobody has told of it yet.
fn write(transaction: &Transaction, entry: &Entry) -> Result<Vec<Channel>, Fault> {
    let is_first = match entry.event.change {
        Change::Began { .. } | Change::Found => history::begin(transaction, &entry.matter)?,
        Change::Ended { .. } => history::end(transaction, &entry.matter)?,
        Change::Due(_) => false,
    };
    if is_first && let Some(happening) = entry.event.happening(now()) {
        history::add(transaction, &happening)?;
    }
    let mut claimed = Vec::new();
    for channel in &entry.channels {
        if history::claim_notice(transaction, &entry.matter, channel.word())? {
            claimed.push(*channel);
        }
    }
    Ok(claimed)
}
