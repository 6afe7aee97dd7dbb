//! The one function from two boards to events.

use super::{
    Change, Event, MatterKey,
    outline::{Look, Outline},
};
use crate::{
    HomeId,
    board::{Board, HomeView},
    needs::Need,
    receipts::Receipt,
};
use std::{collections::HashMap, sync::Arc};

/// Holds the earlier board.
#[derive(Default)]
pub struct Tracker {
    outlines: HashMap<HomeId, Outline>,
    receipts: Arc<Vec<Arc<Receipt>>>,
    loose_keys: Vec<String>,
    /// Cached cards count too. That suits marks on a screen, and not the record of what happened.
    reads_cached_homes: bool,
}

impl Tracker {
    /// Starts from the matters that were stored, by home.
    pub fn resume(stored: impl IntoIterator<Item = (HomeId, Vec<MatterKey>)>) -> Self {
        let outlines = stored
            .into_iter()
            .map(|(id, keys)| (id, Outline::resume(keys)));
        Self {
            outlines: outlines.collect(),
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
        let (mut events, mut changed) = (Vec::new(), Vec::new());
        if any_may_differ {
            self.hand_over_stops(board, &loose, &mut events);
        }
        for home in &board.homes {
            self.take_over_other_routes(board, home);
            let outline = self.outlines.get(&*home.state.id);
            if any_may_differ || outline.is_none_or(|it| it.may_differ_from(home, now)) {
                self.hand_over_to_mates(board, home, &mut events);
                changed.push(home);
            }
        }
        for home in changed {
            let look = Look {
                board,
                home,
                loose: &loose,
                is_readable: home.state.live || self.reads_cached_homes,
                now,
            };
            let changes = self.outlines.entry(home.id()).or_default().compare(&look);
            events.extend(changes.into_iter().map(|(key, change)| Event {
                home: home.clone(),
                key,
                change,
            }));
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

    /// One cause that stops agents in several homes is filed under one of them, and which may change.
    fn hand_over_stops(&mut self, board: &Board, loose: &[Need], events: &mut Vec<Event>) {
        for need in loose
            .iter()
            .filter(|it| it.stoppage().is_some_and(|it| it.is_shared()))
        {
            let key = MatterKey(need.key());
            let mut others = self
                .outlines
                .iter_mut()
                .filter(|(id, _)| ***id != *need.home.id);
            let found = others.find_map(|(id, it)| Some((id.clone(), it.matters.remove(&key)?)));
            if let Some(((former, known), home)) = found.zip(board.home(&need.home.id)) {
                self.outlines
                    .entry(home.id())
                    .or_default()
                    .matters
                    .insert(key.clone(), known);
                let change = Change::Renamed(former, key.clone());
                events.push(Event {
                    home: home.clone(),
                    key,
                    change,
                });
            }
        }
    }

    /// What a parent's mirror showed goes on as the mate's own, once that speaks for itself.
    fn hand_over_to_mates(&mut self, board: &Board, parent: &HomeView, events: &mut Vec<Event>) {
        let Some(outline) = self.outlines.get_mut(&*parent.state.id) else {
            return;
        };
        let owner_of = |key: &MatterKey| {
            let owner = Some(key.owner()).filter(|owner| !owner.is_empty())?;
            board.home(parent.reported_mates().find(|(mate, _)| *mate == owner)?.1)
        };
        let handed = outline
            .matters
            .extract_if(.., |key, _| owner_of(key).is_some());
        for (mirrored, known) in handed.collect::<Vec<_>>() {
            let Some(mate) = owner_of(&mirrored) else {
                continue;
            };
            let key = MatterKey(format!("{} /{}", mirrored.part(0), mirrored.task()));
            let outline = self.outlines.entry(mate.id()).or_default();
            outline.matters.insert(key.clone(), known);
            events.push(Event {
                home: mate.clone(),
                key,
                change: Change::Renamed(parent.id(), mirrored),
            });
        }
    }
}
