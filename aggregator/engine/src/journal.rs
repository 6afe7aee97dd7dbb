//! Writes the board's events into the history, and keeps the list of what has fallen due.
//!
//! Several processes may watch the same homes. The database takes each event from the first to see
//! it.

use crate::{ledger::Ledger, locked};
use fleet_model::{
    HomeId,
    access::Grant,
    board::Board,
    events::{
        Change, Event, Happening, HistoryPage, HistoryQuery, Matter, MatterKey, Topic, Tracker,
    },
};
use fleet_proto::{dates::DAY, now};
use fleet_store::{
    Database, Error, Fault, Mode, Transaction, history,
    notices::{self, MatterId},
};
use std::{
    collections::{HashMap, HashSet},
    sync::{self, Arc},
    time::Duration,
};
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

/// The least time between two rounds. It grows with the time that one takes.
const GAP: Duration = Duration::from_millis(100);
/// Needs also arise as time passes.
const LONGEST_GAP: Duration = Duration::from_secs(2);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);
/// Open pages ask the same again and again.
const REMEMBERED_ANSWERS: usize = 64;

/// A matter that has fallen due, and has not ended. It keeps no report alive, as it may last for days.
pub(crate) struct Due {
    /// Tells it from the same matter at another time.
    pub(crate) serial: u64,
    pub(crate) id: MatterId,
    pub(crate) topic: Topic,
    pub(crate) is_a_lost_host: bool,
}

pub(crate) struct Journal {
    pub(crate) database: Arc<Database>,
    ledger: Arc<Ledger>,
    keep_days: u32,
    /// `None` until it is first needed.
    state: Mutex<Option<State>>,
    pub(crate) due: watch::Sender<Vec<Arc<Due>>>,
    answers: sync::Mutex<Answers>,
}

/// An event as it is written. It keeps no board alive.
struct Entry {
    id: MatterId,
    step: Step,
    happening: Option<Happening>,
}

enum Step {
    Begin,
    Rename(HomeId, MatterKey),
    End,
}

struct State {
    tracker: Tracker,
    stored_homes: HashSet<HomeId>,
    /// What the database has not taken yet, oldest first.
    unwritten: Vec<Arc<Entry>>,
    pruned_at: Option<Instant>,
    last_serial: u64,
    /// The board that was last compared, while no other has come.
    compared: sync::Weak<Board>,
}

/// What has been read of the history as it was at one stamp, by question and by who may see what.
#[derive(Default)]
struct Answers {
    stamp: (i64, i64),
    given: HashMap<(HistoryQuery, String), HistoryPage>,
}

impl Journal {
    pub(crate) fn new(database: Arc<Database>, ledger: Arc<Ledger>, keep_days: u32) -> Arc<Self> {
        Arc::new(Self {
            database,
            ledger,
            keep_days,
            state: Mutex::default(),
            due: Default::default(),
            answers: Default::default(),
        })
    }

    pub(crate) async fn keep(self: Arc<Self>) {
        // The cached board is painted first.
        tokio::time::sleep(GAP).await;
        let mut boards = self.ledger.subscribe();
        loop {
            let started = Instant::now();
            self.catch_up(&mut *self.state.lock().await).await;
            tokio::time::sleep((20 * started.elapsed()).clamp(GAP, 3 * GAP)).await;
            let _ = tokio::time::timeout(LONGEST_GAP, boards.changed()).await;
        }
    }

    /// Without what is stored, everything would seem to have just begun. The record refuses what
    /// it already has, so only the ends are lost by that.
    async fn resume(&self) -> State {
        let stored = self.database.run(Mode::Read, notices::open_matters);
        let stored = stored.await.unwrap_or_default();
        State {
            stored_homes: stored.keys().cloned().collect(),
            tracker: Tracker::resume(stored),
            unwritten: Vec::new(),
            pruned_at: None,
            last_serial: 0,
            compared: sync::Weak::new(),
        }
    }

    /// The history as a member may see it, with whatever the board shows now that it did not when
    /// anyone last looked.
    pub(crate) async fn history(
        self: &Arc<Self>,
        wanted: HistoryQuery,
        grant: &Grant,
    ) -> Result<HistoryPage, Error> {
        let (mut state, board) = (self.state.lock().await, self.ledger.board());
        if !state
            .as_ref()
            .is_some_and(|it| it.compared.ptr_eq(&Arc::downgrade(&board)))
        {
            self.catch_up(&mut state).await;
        }
        drop(state);
        let (journal, grant) = (self.clone(), grant.clone());
        let read = move |it: &Transaction| journal.read(it, wanted, &grant, &board);
        self.database.run(Mode::Read, read).await
    }

    fn read(
        &self,
        transaction: &Transaction,
        wanted: HistoryQuery,
        grant: &Grant,
        board: &Board,
    ) -> Result<HistoryPage, Fault> {
        let (stamp, mut answers) = (history::stamp(transaction)?, locked(&self.answers));
        if answers.stamp != stamp || answers.given.len() >= REMEMBERED_ANSWERS {
            (answers.stamp, answers.given) = (stamp, HashMap::new());
        }
        let key = (wanted, grant.reach(board));
        if let Some(known) = answers.given.get(&key) {
            return Ok(known.clone());
        }
        let found = history::read(transaction, &key.0, |it| grant.view_of_happening(it, board))?;
        Ok(answers.given.entry(key).or_insert(found).clone())
    }

    async fn catch_up(&self, state: &mut Option<State>) {
        let state = match state {
            Some(state) => state,
            empty => empty.insert(self.resume().await),
        };
        let board = self.ledger.board();
        let events = state.tracker.advance(&board, now()).into_iter();
        let events: Vec<_> = events.map(|it| (MatterId::of(&it, &board), it)).collect();
        state.compared = Arc::downgrade(&board);
        drop(board);
        let late = state.unwritten.len();
        state
            .unwritten
            .extend(events.iter().filter_map(|(id, event)| Entry::of(id, event)));
        let problem = self.write(state, late).await.err().map(|error| {
            format!("what happens is not in the history yet, and is kept until it can be: {error}")
        });
        self.ledger.set_notices("history", Vec::from_iter(problem));
        self.due
            .send_if_modified(|due| update(due, &events, &mut state.last_serial));
    }

    /// The first `late` of the unwritten entries have been tried before.
    async fn write(&self, state: &mut State, late: usize) -> Result<(), Error> {
        let known = state.tracker.known_homes();
        let new_homes = known.filter(|id| !state.stored_homes.contains(*id));
        let new_homes: Vec<HomeId> = new_homes.cloned().collect();
        let prunes = state.pruned_at.is_none_or(|at| at.elapsed() >= PRUNE_EVERY);
        if state.unwritten.is_empty() && new_homes.is_empty() && !prunes {
            return Ok(());
        }
        let keep_from = prunes.then(|| now() - i64::from(self.keep_days) * DAY);
        let (homes, entries) = (new_homes.clone(), state.unwritten.clone());
        let written = self.database.run(Mode::Write, move |transaction| {
            homes
                .iter()
                .try_for_each(|home| notices::note_home(transaction, home))?;
            if let Some(time) = keep_from {
                history::prune(transaction, time)?;
            }
            let mut entries = entries.iter().enumerate();
            entries.try_for_each(|(place, entry)| entry.write(transaction, place < late))
        });
        written.await?;
        state.unwritten.clear();
        state.stored_homes.extend(new_homes);
        state.pruned_at = prunes.then(Instant::now).or(state.pruned_at);
        Ok(())
    }
}

impl Entry {
    fn of(id: &MatterId, event: &Event) -> Option<Arc<Self>> {
        let step = match &event.change {
            Change::Began { .. } | Change::Found => Step::Begin,
            Change::Renamed(home, key) => Step::Rename(home.clone(), key.clone()),
            Change::Ended { .. } | Change::Faded => Step::End,
            Change::Due { .. } => return None,
        };
        let (id, happening) = (id.clone(), event.happening(now()));
        Some(Arc::new(Self {
            id,
            step,
            happening,
        }))
    }

    /// By the time of a late one, another process may have written its whole matter.
    fn write(&self, transaction: &Transaction, is_late: bool) -> Result<(), Fault> {
        let is_first = match &self.step {
            Step::Begin => notices::begin(transaction, &self.id)?,
            Step::End => notices::end(transaction, &self.id)?,
            Step::Rename(home, key) => return notices::rename(transaction, &self.id, home, key),
        };
        match &self.happening {
            Some(it) if is_first && !(is_late && history::has(transaction, it)?) => {
                history::add(transaction, it)
            }
            _ => Ok(()),
        }
    }
}

/// True if something has fallen due, or has ended.
fn update(due: &mut Vec<Arc<Due>>, events: &[(MatterId, Event)], last_serial: &mut u64) -> bool {
    let serial_before = *last_serial;
    let is_news = |it: &&(_, Event)| {
        matches!(
            it.1.change,
            Change::Due { .. } | Change::Ended { .. } | Change::Faded
        )
    };
    let replaced = events.iter().filter(is_news).map(|(id, _)| id);
    let replaced: HashSet<_> = replaced
        .flat_map(|id| id.homes.iter().map(|home| (home, &id.key)))
        .collect();
    let count = due.len();
    due.retain(|it| !replaced.contains(&(&it.id.homes[0], &it.id.key)));
    let has_lost_some = due.len() < count;
    for (id, event) in events {
        if let Change::Renamed(home, key) = &event.change {
            let renamed = due
                .iter_mut()
                .filter(|it| it.id.homes[0] == *home && it.id.key == *key);
            for old in renamed {
                let round = old.id.round.clone();
                let id = MatterId {
                    round,
                    ..id.clone()
                };
                *old = Arc::new(Due { id, ..**old });
            }
        }
        if let Change::Due { matter, .. } = &event.change {
            *last_serial += 1;
            due.push(Arc::new(Due {
                serial: *last_serial,
                id: id.clone(),
                topic: matter.topic(),
                is_a_lost_host: matches!(matter, Matter::Need(need) if need.is_a_lost_host()),
            }));
        }
    }
    has_lost_some || *last_serial > serial_before
}
