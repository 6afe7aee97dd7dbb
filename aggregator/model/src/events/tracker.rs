//! The one function from two boards to events.

use super::{Change, Event, Matter, MatterKey, Topic};
use crate::{
    HomeId,
    board::{Board, Column, HomeView},
    needs::{Kind, Need},
};
use fleet_proto::Link;
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// A host is lost when it has been down for this long. A restart or a short sleep is no news.
pub(super) const GRACE_SECS: i64 = 30;
/// Needs also arise as time passes, so a home is compared this often even if it has not changed.
const RECHECK_SECS: i64 = 10;

/// What one home amounted to on the earlier board.
#[derive(Default)]
struct Outline {
    /// Each with whether it has been found due.
    matters: BTreeMap<MatterKey, bool>,
    /// Its whole list has been seen at some time, so what is added to that is news.
    is_known: bool,
    /// It was whole and live on the earlier board, so what differs has only just happened.
    was_watched: bool,
    down_since: Option<i64>,
    revision: u64,
    compared_at: i64,
}

/// Holds the earlier board.
#[derive(Default)]
pub struct Tracker {
    outlines: HashMap<HomeId, Outline>,
    receipts: Arc<Vec<Arc<crate::receipts::Receipt>>>,
    loose_keys: Vec<String>,
    /// Cached cards count too. That suits marks on a screen, and not the record of what happened.
    reads_cached_homes: bool,
}

impl Tracker {
    /// Starts from the matters that were stored, by home.
    pub fn resume(stored: impl IntoIterator<Item = (HomeId, Vec<MatterKey>)>) -> Self {
        let outline = |keys: Vec<MatterKey>| Outline {
            matters: keys.into_iter().map(|key| (key, false)).collect(),
            is_known: true,
            ..Outline::default()
        };
        Self {
            outlines: stored
                .into_iter()
                .map(|(id, keys)| (id, outline(keys)))
                .collect(),
            ..Self::default()
        }
    }

    pub fn reading_cached_homes(mut self) -> Self {
        self.reads_cached_homes = true;
        self
    }

    /// The homes whose whole list has been seen.
    pub fn known_homes(&self) -> impl Iterator<Item = &HomeId> {
        let known = self.outlines.iter().filter(|(_, outline)| outline.is_known);
        known.map(|(id, _)| id)
    }

    /// The events from the earlier board to this one, which then becomes the earlier one.
    pub fn advance(&mut self, board: &Board, now: i64) -> Vec<Event> {
        let loose = board.loose_needs(now);
        let loose_keys: Vec<String> = loose.iter().map(Need::full_key).collect();
        let any_may_differ =
            !Arc::ptr_eq(&self.receipts, &board.receipts) || loose_keys != self.loose_keys;
        (self.receipts, self.loose_keys) = (board.receipts.clone(), loose_keys);
        let mut events = Vec::new();
        for home in &board.homes {
            self.take_over_other_routes(board, home);
            let outline = match self.outlines.get_mut(&*home.state.id) {
                Some(outline) => outline,
                None => self.outlines.entry(home.id()).or_default(),
            };
            let is_due = now - outline.compared_at >= RECHECK_SECS;
            if outline.revision != home.revision || any_may_differ || is_due {
                let is_readable = home.state.live || self.reads_cached_homes;
                let mut matters = Vec::from_iter(outline.loss(board, home, now));
                if is_readable {
                    matters.extend(matters_of(board, home, &loose, now));
                }
                let changes = outline.compare(board, home, matters, now).into_iter();
                events.extend(changes.map(|(key, change)| Event {
                    home: home.clone(),
                    key,
                    change,
                }));
            }
        }
        events
    }

    /// A route has a tab of its own until it is known where it leads. What it showed is not new
    /// again.
    fn take_over_other_routes(&mut self, board: &Board, home: &HomeView) {
        for route in board.other_routes(&home.state.id) {
            if let Some(other) = self.outlines.remove(route) {
                let outline = self.outlines.entry(home.id()).or_default();
                outline.matters.extend(other.matters);
                outline.is_known |= other.is_known;
            }
        }
    }
}

fn matters_of(board: &Board, home: &HomeView, loose: &[Need], now: i64) -> Vec<Matter> {
    let needs = board.needs_of(home, loose, now).into_iter();
    let waiting = needs.filter(|need| !need.card().is_some_and(|card| card.is_later()));
    let landed = home
        .cards
        .iter()
        .filter(|card| card.column == Column::Landed);
    waiting
        .map(Matter::Need)
        .chain(landed.cloned().map(Matter::Landed))
        .collect()
}

impl Outline {
    /// The first home of a host stands for the host.
    fn loss(&mut self, board: &Board, home: &Arc<HomeView>, now: i64) -> Option<Matter> {
        if board.has_lost_server() || matches!(home.state.link(), Link::Online | Link::Connecting) {
            self.down_since = None;
            return None;
        }
        let since = *self.down_since.get_or_insert(now);
        let on_host = || {
            board
                .homes
                .iter()
                .filter(|it| it.state.host == home.state.host)
        };
        let is_news = now - since >= GRACE_SECS
            && on_host()
                .next()
                .is_some_and(|first| Arc::ptr_eq(first, home))
            && !on_host().any(|it| it.state.may_sleep);
        is_news.then(|| Matter::Lost(home.clone()))
    }

    fn compare(
        &mut self,
        board: &Board,
        home: &HomeView,
        matters: Vec<Matter>,
        now: i64,
    ) -> Vec<(MatterKey, Change)> {
        let just_now = self.was_watched.then_some(now);
        let mut earlier = std::mem::take(&mut self.matters);
        let mut changes = Vec::new();
        for matter in matters {
            let key = matter.key();
            let is_history = matter.topic() == Topic::Landed
                && (!self.is_known || !earlier.contains_key(&key) && home.report().filling);
            if is_history && self.is_known {
                // Until Firstmate has listed them, the landed rows are only our reading.
                continue;
            }
            let was_due = earlier.remove(&key);
            let is_due = matter.is_due(board);
            if was_due.is_none() && !self.matters.contains_key(&key) {
                let at = match &matter {
                    Matter::Need(need) if need.since_exact => need.since,
                    Matter::Lost(_) if self.is_known => self.down_since,
                    Matter::Lost(_) => None,
                    _ => just_now,
                };
                let began = Change::Began {
                    matter: matter.clone(),
                    at,
                };
                changes.push((key.clone(), if is_history { Change::Found } else { began }));
            }
            let is_old_landing =
                matter.topic() == Topic::Landed && (is_history || was_due.is_some());
            let has_been_due = was_due == Some(true) && !matter.is_handed_on();
            if is_due && !has_been_due && !is_old_landing {
                changes.push((key.clone(), Change::Due(matter)));
            }
            self.matters.insert(key, is_due || has_been_due);
        }
        for (key, was_due) in earlier {
            if has_surely_ended(&key, home) {
                changes.push((key, Change::Ended { at: just_now }));
            } else {
                self.matters.insert(key, was_due);
            }
        }
        self.was_watched = home.lists_all_of("decisions_open") && !home.report().filling;
        self.is_known |= home.lists_all_of("landed");
        (self.revision, self.compared_at) = (home.revision, now);
        changes
    }
}

/// A matter is over only when its home is in a state to show it, and does not.
fn has_surely_ended(key: &MatterKey, home: &HomeView) -> bool {
    match key.topic() {
        Some(Topic::Lost) => home.state.live,
        Some(Topic::Need(Kind::Call)) => home.lists_all_of("decisions_open"),
        Some(Topic::Landed) => home.lists_all_of("landed"),
        _ => home.lists_all_of("in_flight"),
    }
}
