//! The one owner of the fleet's state. Links write their facts to it, and everything else reads the
//! [`Board`] that it publishes.

#[cfg(test)]
mod tests;

use crate::{calendar, locked, rpc};
use fleet_model::{
    access::Role,
    board::{Board, BoardBuilder, Facts, Policy, ServerLink, carry_over, is_current, is_in_sight},
    receipts::Receipt,
};
use fleet_proto::{HomeState, Link, Report, Scrub, now};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};

/// The least time between two boards. It grows with the time that one takes to make.
const GAP: Duration = Duration::from_millis(10);
const LONGEST_GAP: Duration = Duration::from_millis(200);
/// While a large fleet loads, the gap grows with it, as each board takes time for every home.
const GAP_FOR_A_LOADING_HOME: Duration = Duration::from_millis(1);
const LONGEST_LOADING_GAP: Duration = Duration::from_secs(1);
/// More than the settled ones that a team server sends at once.
const SERVER_RECEIPTS: usize = 1000;

#[derive(Default)]
struct State {
    homes: HashMap<String, Entry>,
    order: Vec<String>,
    /// By who raised them.
    notices: BTreeMap<&'static str, Vec<String>>,
    /// From this account's database.
    own_receipts: Vec<Arc<Receipt>>,
    server_receipts: Vec<Arc<Receipt>>,
    own_dismissed: HashSet<String>,
    server_dismissed: Vec<String>,
    /// All but the homes and the notices.
    facts: Facts,
    is_unpublished: bool,
    /// When this process was last known to be running. `None` if nothing keeps that up.
    awake_at: Option<i64>,
}

struct Entry {
    state: Arc<HomeState>,
    /// When its link last showed life. This changes too often to publish.
    heard: i64,
}

#[derive(Default)]
pub(crate) struct Ledger {
    state: Mutex<State>,
    builder: Mutex<BoardBuilder>,
    changed: Notify,
    board: watch::Sender<Arc<Board>>,
}

/// Keeps every open receipt, and any other that is among the last `count` to change. So an old one
/// that has just been settled stays until viewers have heard of that.
pub(crate) fn keep_open_and_latest(receipts: &mut Vec<Arc<Receipt>>, count: usize) {
    receipts.sort_by(|one, other| (other.updated_at, other.id()).cmp(&(one.updated_at, one.id())));
    let older = receipts.split_off(count.min(receipts.len()));
    receipts.extend(older.into_iter().filter(|it| !it.is_settled(now())));
}

impl State {
    fn has_napped(&self) -> bool {
        self.awake_at
            .is_some_and(|at| now() - at >= rpc::NAP.as_secs() as i64)
    }

    fn merge_dismissed(&mut self) {
        let all = self.own_dismissed.iter().chain(&self.server_dismissed);
        self.facts.dismissed = Arc::new(all.cloned().collect());
    }

    /// The server's receipt takes the place of the one that we stored before we asked it.
    fn merge_receipts(&mut self) {
        let known: HashSet<&str> = self.server_receipts.iter().map(|it| it.id()).collect();
        let own = self
            .own_receipts
            .iter()
            .filter(|it| !known.contains(it.id()));
        let mut receipts: Vec<Arc<Receipt>> = own.chain(&self.server_receipts).cloned().collect();
        receipts
            .sort_by(|one, other| (other.created_at, other.id()).cmp(&(one.created_at, one.id())));
        self.facts.receipts = Arc::new(receipts);
    }
}

impl Ledger {
    pub(crate) fn new(policy: Policy) -> Self {
        let ledger = Self::default();
        ledger.change(|state| state.facts.policy = policy);
        ledger
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Board>> {
        self.board.subscribe()
    }

    /// The last board, which may be a moment behind the facts.
    pub(crate) fn board(&self) -> Arc<Board> {
        self.board.borrow().clone()
    }

    /// Ends when the board has other receipts than these.
    pub(crate) async fn receipts_differ_from(&self, known: &Arc<Vec<Arc<Receipt>>>) {
        let mut boards = self.subscribe();
        let _ = boards
            .wait_for(|it| !Arc::ptr_eq(&it.receipts, known))
            .await;
    }

    /// Ends when the home has reported or failed, or when patience runs out.
    pub(crate) async fn until_connected(&self, home: &str, patience: Duration) {
        let has_connected = |board: &Arc<Board>| {
            let home = board.home(home);
            board.has_roster() && home.is_none_or(|it| it.state.live || it.is_settled())
        };
        let _ = timeout(patience, self.subscribe().wait_for(has_connected)).await;
    }

    /// The board of the facts as they are now, for deciding something.
    pub(crate) fn current(&self) -> Arc<Board> {
        let mut builder = locked(&self.builder);
        if locked(&self.state).is_unpublished {
            self.build(&mut builder);
        }
        self.board()
    }

    pub(crate) async fn keep_publishing(self: Arc<Self>) {
        loop {
            let lasts = self
                .board()
                .expires_at()
                .map(|at| Duration::from_secs((at - now()).max(1) as u64));
            let _ = timeout(lasts.unwrap_or(Duration::MAX), self.changed.notified()).await;
            let started = Instant::now();
            self.publish();
            let usual_gap = (6 * started.elapsed()).clamp(GAP, LONGEST_GAP);
            sleep(usual_gap.max(loading_gap(&self.board()))).await;
        }
    }

    /// After a sleep, all that is known is old, and the links need a moment to say so. No board is
    /// made until they have.
    pub(crate) async fn keep_noting_naps(self: Arc<Self>) {
        loop {
            locked(&self.state).awake_at = Some(now());
            sleep(rpc::PULSE).await;
            if locked(&self.state).has_napped() {
                sleep(rpc::PULSE + LONGEST_GAP).await;
                self.change(|state| state.awake_at = Some(now()));
            }
        }
    }

    pub(crate) fn publish(&self) {
        self.build(&mut locked(&self.builder));
    }

    fn build(&self, builder: &mut BoardBuilder) {
        let mut state = locked(&self.state);
        if state.has_napped() {
            return;
        }
        state.is_unpublished = false;
        let homes = state.order.iter().filter_map(|id| state.homes.get(id));
        let notices = state.notices.values().flatten();
        let facts = Facts {
            homes: homes.map(|entry| entry.state.clone()).collect(),
            notices: notices.map(|it| fleet_proto::text::line(it)).collect(),
            utc_offset: state
                .facts
                .server
                .is_none()
                .then(|| calendar::utc_offset(&jiff::tz::TimeZone::system(), now())),
            ..state.facts.clone()
        };
        drop(state);
        self.board
            .send_replace(Arc::new(builder.build(facts, now())));
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = locked(&self.state);
        change(&mut state);
        state.is_unpublished = true;
        self.changed.notify_one();
    }

    pub(crate) fn set_notices(&self, source: &'static str, notices: Vec<String>) {
        let is_same = locked(&self.state)
            .notices
            .get(source)
            .map_or(&[][..], Vec::as_slice)
            == notices;
        if !is_same {
            self.change(|state| drop(state.notices.insert(source, notices)));
        }
    }

    pub(crate) fn set_own_receipts(&self, receipts: Vec<Arc<Receipt>>) {
        if locked(&self.state).own_receipts != receipts {
            self.change(|state| {
                state.own_receipts = receipts;
                state.merge_receipts();
            });
        }
    }

    /// Takes the whole list with which a connection begins. One that we knew as open and that is
    /// not on it was settled while we were away.
    pub(crate) fn set_server_receipts(&self, receipts: Vec<Arc<Receipt>>) {
        self.change(|state| {
            state.server_receipts = receipts;
            state.merge_receipts();
        });
    }

    pub(crate) fn put_server_receipt(&self, receipt: Receipt) {
        self.change(|state| {
            let known = &mut state.server_receipts;
            known.retain(|old| old.id() != receipt.id());
            known.push(receipt.into());
            keep_open_and_latest(known, SERVER_RECEIPTS);
            state.merge_receipts();
        });
    }

    pub(crate) fn server_has_receipt(&self, id: &str) -> bool {
        locked(&self.state)
            .server_receipts
            .iter()
            .any(|it| it.id() == id)
    }

    /// Those in this account's database.
    pub(crate) fn own_receipts(&self) -> Vec<Arc<Receipt>> {
        locked(&self.state).own_receipts.clone()
    }

    pub(crate) fn set_own_dismissed(&self, keys: HashSet<String>) {
        if locked(&self.state).own_dismissed != keys {
            self.change(|state| {
                state.own_dismissed = keys;
                state.merge_dismissed();
            });
        }
    }

    pub(crate) fn update_server_dismissed(&self, change: impl FnOnce(&mut Vec<String>)) {
        self.change(|state| {
            change(&mut state.server_dismissed);
            state.merge_dismissed();
        });
    }

    /// On a team board these are the server's to say.
    pub(crate) fn set_rules(&self, role: Role, policy: Policy) {
        self.change(|state| (state.facts.role, state.facts.policy) = (role, policy));
    }

    pub(crate) fn update_server(&self, change: impl FnOnce(&mut ServerLink)) {
        self.change(|state| change(state.facts.server.get_or_insert_default()));
    }

    pub(crate) fn ring_bell(&self) {
        self.change(|state| state.facts.bells += 1);
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        locked(&self.state).homes.contains_key(id)
    }

    /// The state of one route's own link, for whoever keeps that.
    pub(crate) fn link_of(&self, id: &str) -> Link {
        let state = locked(&self.state);
        state
            .homes
            .get(id)
            .map_or(Link::Connecting, |it| it.state.link())
    }

    /// Adds or replaces a home. It shows once [`Ledger::set_order`] names it.
    pub(crate) fn put(&self, mut state: HomeState) {
        if state.asked_since == 0 {
            state.asked_since = now();
        }
        let entry = Entry {
            heard: if state.live { now() } else { state.last_seen },
            state: Arc::new(state),
        };
        self.change(|ledger| drop(ledger.homes.insert(entry.state.id.clone(), entry)));
    }

    /// Any home that is not named has gone.
    pub(crate) fn set_order(&self, order: Vec<String>) {
        self.change(|ledger| {
            let mut old = std::mem::take(&mut ledger.homes);
            ledger.homes = order.iter().filter_map(|id| old.remove_entry(id)).collect();
            ledger.order = order;
        });
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        locked(&self.state).order.clone()
    }

    pub(crate) fn update(&self, id: &str, change: impl FnOnce(&mut HomeState)) {
        let mut ledger = locked(&self.state);
        let Some(entry) = ledger.homes.get_mut(id) else {
            return;
        };
        let mut state = HomeState::clone(&entry.state);
        change(&mut state);
        if state.live || (entry.state.live && state.host.is_empty()) {
            entry.heard = now();
        }
        if entry.state.live != state.live {
            state.last_seen = entry.heard;
        }
        if is_current(&entry.state) && !is_current(&state) {
            state.current_at = entry.heard;
        }
        if is_in_sight(&entry.state) && !is_in_sight(&state) {
            state.sighted_at = entry.heard;
        }
        if state != *entry.state {
            entry.state = Arc::new(state);
            ledger.is_unpublished = true;
            self.changed.notify_one();
        }
    }

    /// The link that carries these homes has shown life.
    pub(crate) fn heard<'a>(&self, ids: impl IntoIterator<Item = &'a String>) {
        let mut ledger = locked(&self.state);
        for id in ids {
            ledger
                .homes
                .get_mut(id)
                .into_iter()
                .for_each(|entry| entry.heard = now());
        }
    }

    /// The home's cards stay, but are no longer live.
    pub(crate) fn set_link(&self, id: &str, link: Link, problem: &str) {
        self.update(id, |state| {
            (state.link, state.live, state.problem) =
                (link.into(), false, fleet_proto::text::line(problem))
        });
    }

    /// As [`Self::set_link`], when the cause is on our side and says nothing of the home.
    pub(crate) fn start_asking_again(&self, id: &str) {
        self.set_link(id, Link::Connecting, "");
        self.update(id, |state| state.asked_since = now());
    }

    /// Takes a report from a collector, on whatever machine that ran.
    pub(crate) fn report(&self, id: &str, mut report: Report) {
        if report.filling && report.bearings.is_none() && report.failure.is_empty() {
            return;
        }
        report.scrub();
        report.shift(clock_offset(report.sent_at));
        report.sent_at = 0;
        self.update(id, |state| {
            let old = state.report.take().unwrap_or_default();
            if !state.live || (&old.revision, &old.failure) != (&report.revision, &report.failure) {
                let (deck, firstmate) = (edge_agent::VERSION, &report.revision);
                tracing::info!(
                    home = state.label,
                    deck,
                    firstmate,
                    failure = report.failure,
                    "home reported"
                );
            }
            carry_over(old, &mut report, now());
            // Decoding leaves spare room in every list, and a copy has none.
            (state.link, state.live, state.report) =
                (Link::Online.into(), true, Some(report.clone()));
            state.problem.clear();
        });
    }
}

fn loading_gap(board: &Board) -> Duration {
    let loading = board.homes.iter().filter(|it| !it.is_settled()).count();
    (GAP_FOR_A_LOADING_HOME * loading as u32).min(LONGEST_LOADING_GAP)
}

/// How far our clock is ahead of one that just read `theirs`. Rounding and travel are not drift.
pub(crate) fn clock_offset(theirs: i64) -> i64 {
    Some(now().saturating_sub(theirs))
        .filter(|offset| theirs != 0 && offset.unsigned_abs() > 5)
        .unwrap_or(0)
}
