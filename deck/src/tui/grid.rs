//! The cards of one tab, in lanes, and the selection among them.

use aggregator::{Board, Card, Column, HomeView, OtherAgent};
use nucleo_matcher::{
    Matcher, Utf32Str,
    pattern::{CaseMatching, Normalization, Pattern},
};
use std::sync::Arc;

pub(super) const LANES: usize = 5;

#[derive(Clone)]
pub(super) enum Item {
    Card(Arc<Card>),
    Other(Arc<OtherAgent>),
}

/// A card stays the same card when it moves between columns, but its call is another one.
pub(super) fn same_card(one: &Card, other: &Card) -> bool {
    one.home_id == other.home_id && one.id() == other.id() && one.is_call() == other.is_call()
}

impl Item {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Card(one), Self::Card(other)) => same_card(one, other),
            (Self::Other(one), Self::Other(other)) => {
                (&one.pane.terminal, &one.seen_from.machine)
                    == (&other.pane.terminal, &other.seen_from.machine)
            }
            _ => false,
        }
    }

    pub(super) fn card(&self) -> Option<&Arc<Card>> {
        if let Self::Card(card) = self {
            Some(card)
        } else {
            None
        }
    }
}

#[derive(Default)]
pub(super) struct Lane {
    pub(super) heading: &'static str,
    pub(super) short: &'static str,
    pub(super) items: Vec<Item>,
    /// Such as `3`, or `20 of 74`.
    pub(super) count: String,
    /// In terminal rows.
    pub(super) scroll: usize,
}

pub(super) struct Choices<'a> {
    pub(super) landed: bool,
    pub(super) landed_limit: usize,
    pub(super) answered: bool,
    pub(super) filter: &'a str,
}

#[derive(Default)]
pub(super) struct Grid {
    pub(super) lanes: Vec<Lane>,
    pub(super) lane: usize,
    pub(super) index: usize,
    /// The view should bring the selection into sight.
    pub(super) follow: bool,
    /// The captain has moved the selection, or the tab has loaded, so it is no longer ours to choose.
    touched: bool,
    /// The leftmost lane in sight.
    pub(super) first_lane: usize,
    /// The scroll of the rows view.
    pub(super) scroll: usize,
}

/// Matches each word of a filter against any one field, fuzzily.
pub(super) struct Search {
    pattern: Pattern,
    matcher: Matcher,
    buffer: Vec<char>,
}

impl Search {
    pub(super) fn new(text: &str) -> Option<Self> {
        let pattern = Pattern::parse(text, CaseMatching::Ignore, Normalization::Smart);
        (!pattern.atoms.is_empty()).then(|| Self {
            pattern,
            matcher: Matcher::default(),
            buffer: Vec::new(),
        })
    }

    pub(super) fn finds(&mut self, fields: &[&str]) -> bool {
        self.pattern.atoms.iter().all(|atom| {
            let found = |field: &&str| {
                atom.score(Utf32Str::new(field, &mut self.buffer), &mut self.matcher)
                    .is_some()
            };
            if atom.negative {
                fields.iter().all(found)
            } else {
                fields.iter().any(found)
            }
        })
    }
}

impl Grid {
    /// `home` is `None` for the All tab.
    pub(super) fn fill(&mut self, board: &Board, home: Option<&HomeView>, choices: &Choices) {
        let selected = self.selected().cloned();
        let mut lanes: Vec<Lane> = (0..LANES)
            .map(|index| Lane {
                heading: Column::ALL[index].heading(),
                short: ["Charted", "Underway", "Calls", "Merge", "Landed"][index],
                scroll: self.lanes.get(index).map_or(0, |lane| lane.scroll),
                ..Lane::default()
            })
            .collect();
        let mut search = Search::new(choices.filter);
        for card in home
            .map_or(&board.all, |home| &home.cards)
            .iter()
            .filter(|card| choices.answered || !card.answered)
        {
            if search.as_mut().is_none_or(|search| {
                search.finds(&[
                    card.id(),
                    card.title(),
                    &card.home,
                    &card.row().repo,
                    card.badge.word(),
                ])
            }) {
                lanes[card.column as usize]
                    .items
                    .push(Item::Card(card.clone()));
            }
        }
        let homes = || {
            board
                .homes
                .iter()
                .map(|view| &**view)
                .filter(|view| home.is_none_or(|home| home.state.id == view.state.id))
        };
        for (lane, section) in
            lanes
                .iter_mut()
                .zip(["gates", "in_flight", "decisions_open", "", "landed"])
        {
            let cuts = homes()
                .flat_map(|home| &home.report().bearings)
                .flat_map(|rows| &rows.cuts)
                .filter(|cut| cut.section == section);
            let hidden: usize = cuts
                .map(|cut| cut.total.saturating_sub(cut.shown) as usize)
                .sum();
            let total = lane.items.len() + if search.is_none() { hidden } else { 0 };
            if section == "landed" && choices.landed_limit > 0 {
                lane.items.truncate(choices.landed_limit);
            }
            lane.count = match (lane.items.len(), section) {
                (shown, _) if shown == total => shown.to_string(),
                (shown, "landed") => format!("{shown}/{total}"),
                (shown, _) => format!("{shown} of {total}"),
            };
        }
        if home.is_none() {
            let found = |other: &&OtherAgent| {
                let fields = [
                    &*other.pane.workspace,
                    &other.pane.title,
                    &other.pane.agent,
                    &other.pane.status,
                    &other.seen_from.host,
                ];
                search.as_mut().is_none_or(|search| search.finds(&fields))
            };
            let items: Vec<Item> = board
                .others
                .iter()
                .filter(found)
                .map(|other| Item::Other(Arc::new(other.clone())))
                .collect();
            lanes[LANES - 1] = Lane {
                heading: "Other Agents",
                short: "Other",
                count: items.len().to_string(),
                items,
                scroll: lanes[LANES - 1].scroll,
            };
        } else if !choices.landed {
            lanes.pop();
        }
        self.lanes = lanes;
        self.reselect(selected.filter(|_| self.touched));
        self.touched |= self.selected().is_some() && homes().all(HomeView::is_settled);
    }

    fn reselect(&mut self, selected: Option<Item>) {
        let before = (self.lane, self.index);
        let found = selected.as_ref().and_then(|selected| {
            let stayed = self
                .selected()
                .is_some_and(|item| item.is(selected))
                .then_some(before);
            stayed.or_else(|| {
                self.lanes.iter().enumerate().find_map(|(lane, items)| {
                    Some((lane, items.items.iter().position(|item| item.is(selected))?))
                })
            })
        });
        // With no card to follow, it stays near where it was. At first it goes to what needs the captain.
        let start = if self.touched {
            self.lane
        } else {
            Column::CaptainsCall as usize
        };
        let nearest = (0..self.lanes.len())
            .filter(|lane| !self.lanes[*lane].items.is_empty())
            .min_by_key(|lane| lane.abs_diff(start))
            .unwrap_or(0);
        let index = if self.touched { self.index } else { 0 };
        (self.lane, self.index) = found.unwrap_or((
            nearest,
            index.min(self.lanes[nearest].items.len().saturating_sub(1)),
        ));
        self.follow |= (self.lane, self.index) != before;
    }

    pub(super) fn selected(&self) -> Option<&Item> {
        self.lanes.get(self.lane)?.items.get(self.index)
    }

    /// From now on the selection follows its card.
    pub(super) fn hold(&mut self) {
        self.touched = true;
    }

    pub(super) fn select(&mut self, lane: usize, index: usize) {
        if let Some(last) = self
            .lanes
            .get(lane)
            .and_then(|lane| lane.items.len().checked_sub(1))
        {
            (self.lane, self.index, self.follow, self.touched) =
                (lane, index.min(last), true, true);
        }
    }

    fn neighbour(&self, forward: bool) -> Option<usize> {
        let filled = |lane: &usize| !self.lanes[*lane].items.is_empty();
        if forward {
            (self.lane + 1..self.lanes.len()).find(filled)
        } else {
            (0..self.lane).rfind(filled)
        }
    }

    pub(super) fn step_lane(&mut self, forward: bool) {
        self.select(self.neighbour(forward).unwrap_or(self.lane), self.index);
    }

    /// With `cross`, moving past the end of a lane goes on into the next.
    pub(super) fn step(&mut self, by: isize, cross: bool) {
        let at_end = if by > 0 {
            self.index + 1 >= self.lanes[self.lane].items.len()
        } else {
            self.index == 0
        };
        match self.neighbour(by > 0).filter(|_| cross && at_end) {
            Some(lane) => self.select(lane, if by > 0 { 0 } else { usize::MAX }),
            None => self.select(self.lane, self.index.saturating_add_signed(by)),
        }
    }
}
