//! The "new" marks: the matters that have begun, and that this person has not yet looked at.

use fleet_model::board::{Board, Card, Column};
use fleet_model::{
    events::{Change, Event, MatterKey, Topic, Tracker},
    needs::Need,
};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

/// By home id, the keys of the matters that have been seen.
pub(super) type Seen = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
pub(super) struct Marks {
    /// `None` while it is lent to a layout.
    tracker: Option<Tracker>,
    /// How many homes the tracker knew when that was last looked at.
    known_homes: usize,
    seen: Seen,
    /// By home id, each unseen matter with the name of its card, if it has one.
    unseen: HashMap<String, BTreeMap<String, Option<CardName>>>,
    /// The homes whose part of `seen` is not stored yet.
    changed: BTreeSet<String>,
}

/// What has begun and ended up to some board, and the tracker that found it.
pub(super) struct Findings {
    tracker: Tracker,
    events: Vec<Event>,
}

impl Findings {
    pub(super) fn up_to(board: &Board, mut tracker: Tracker, now: i64) -> Self {
        let events = tracker.advance(board, now);
        Self { tracker, events }
    }
}

#[derive(PartialEq)]
struct CardName {
    owner: String,
    id: String,
    is_call: bool,
    is_landed: bool,
}

impl CardName {
    fn of(card: &Card) -> Self {
        Self {
            owner: card.row().owner.clone(),
            id: card.id().into(),
            is_call: card.is_call(),
            is_landed: card.column == Column::Landed,
        }
    }
}

impl Marks {
    pub(super) fn resume(seen: Seen) -> Self {
        let keys = |names: &BTreeSet<String>| names.iter().cloned().map(MatterKey).collect();
        let matters = seen
            .iter()
            .map(|(home, names)| (home.as_str().into(), keys(names)));
        Self {
            tracker: Some(Tracker::resume(matters).reading_cached_homes()),
            seen,
            ..Self::default()
        }
    }

    /// It comes back by [`Self::take_in`].
    pub(super) fn lend_tracker(&mut self) -> Option<Tracker> {
        self.tracker.take()
    }

    /// True if [`Self::just_landed`] may have changed by it.
    pub(super) fn take_in(&mut self, Findings { tracker, events }: Findings) -> bool {
        let is_of_landed = |event: &Event| event.key.topic() == Some(Topic::Landed);
        let has_landings = events.iter().any(is_of_landed);
        events.into_iter().for_each(|event| self.apply(event));
        self.note_known_homes(&tracker);
        self.tracker = Some(tracker);
        has_landings
    }

    /// From here on, what lands in such a home is news even after a restart.
    fn note_known_homes(&mut self, tracker: &Tracker) {
        let count = tracker.known_homes().count();
        if std::mem::replace(&mut self.known_homes, count) == count {
            return;
        }
        for home in tracker.known_homes() {
            if !self.seen.contains_key(&**home) {
                self.seen.insert(home.to_string(), BTreeSet::new());
                self.changed.insert(home.to_string());
            }
        }
    }

    fn apply(&mut self, event: Event) {
        let (home, MatterKey(key)) = (&event.home.state.id, event.key);
        match event.change {
            Change::Began { matter, .. }
            | Change::Due {
                matter,
                has_returned: true,
                ..
            } => {
                let card = matter.card().map(|card| CardName::of(card));
                self.unseen
                    .entry(home.clone())
                    .or_default()
                    .insert(key, card);
            }
            Change::Found => self.add_seen(home, key),
            Change::Renamed(old_home, MatterKey(old_key)) => match self.forget(&old_home, &old_key)
            {
                Some(card) => drop(
                    self.unseen
                        .entry(home.clone())
                        .or_default()
                        .insert(key, card),
                ),
                None => self.add_seen(home, key),
            },
            Change::Ended { .. } | Change::Faded => drop(self.forget(home, &key)),
            Change::Due { .. } => {}
        }
    }

    /// Gives what was kept of it, if it was unseen.
    fn forget(&mut self, home: &str, key: &str) -> Option<Option<CardName>> {
        if self.seen.get_mut(home).is_some_and(|seen| seen.remove(key)) {
            self.changed.insert(home.into());
        }
        self.unseen.get_mut(home)?.remove(key)
    }

    fn add_seen(&mut self, home: &str, key: String) {
        self.seen.entry(home.into()).or_default().insert(key);
        self.changed.insert(home.into());
    }

    fn unseen_cards(&self, home: &str) -> impl Iterator<Item = &CardName> {
        self.unseen
            .get(home)
            .into_iter()
            .flat_map(BTreeMap::values)
            .flatten()
    }

    pub(super) fn is_new(&self, card: &Card) -> bool {
        let is_its = |name: &CardName| name.id == card.id() && *name == CardName::of(card);
        self.unseen_cards(&card.source.id).any(is_its)
    }

    pub(super) fn is_new_need(&self, need: &Need) -> bool {
        let unseen = self.unseen.get(&need.home.id);
        unseen.is_some_and(|unseen| unseen.contains_key(&need.key()))
    }

    pub(super) fn has_news(&self, home: &str) -> bool {
        self.unseen_cards(home).next().is_some()
    }

    /// The landed work that has not been seen.
    pub(super) fn just_landed(&self, board: &Board) -> Vec<Arc<Card>> {
        let mut ids = Vec::new();
        for (id, unseen) in &self.unseen {
            if unseen.values().flatten().any(|name| name.is_landed) {
                ids.push(id);
            }
        }
        ids.sort();
        let cards = ids
            .into_iter()
            .filter_map(|id| board.home(id))
            .flat_map(|home| home.landed());
        cards.filter(|card| self.is_new(card)).cloned().collect()
    }

    fn see_where(&mut self, home: &str, is_seen: impl Fn(&String, Option<&CardName>) -> bool) {
        let Some(unseen) = self.unseen.get_mut(home) else {
            return;
        };
        let seen: Vec<_> = unseen
            .extract_if(.., |key, card| is_seen(key, card.as_ref()))
            .collect();
        seen.into_iter()
            .for_each(|(key, _)| self.add_seen(home, key));
    }

    pub(super) fn see(&mut self, card: &Card) {
        let name = CardName::of(card);
        self.see_where(&card.source.id, |_, it| it == Some(&name));
    }

    pub(super) fn see_need(&mut self, need: &Need) {
        let key = need.key();
        self.see_where(&need.home.id, |it, _| *it == key);
    }

    pub(super) fn see_landed(&mut self, board: &Board) {
        self.just_landed(board)
            .iter()
            .for_each(|card| self.see(card));
    }

    pub(super) fn see_all(&mut self, board: &Board) {
        for home in &board.homes {
            self.see_where(&home.state.id, |_, _| true);
        }
    }

    /// What has changed since this was last asked.
    pub(super) fn take_changes(&mut self) -> Seen {
        let homes = std::mem::take(&mut self.changed).into_iter();
        homes
            .filter_map(|home| Some((home.clone(), self.seen.get(&home)?.clone())))
            .collect()
    }
}
