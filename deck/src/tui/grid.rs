//! The cards of one tab, in lanes, and the selection among them.

use fleet_model::board::{Board, Card, Column, HomeView, OtherAgent};
use fleet_model::{filter::Filter, needs::NeedsByCard};
use std::sync::Arc;

/// The height of a card, in terminal rows.
pub(super) const CARD_ROWS: usize = 7;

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

pub(super) struct Lane {
    /// `None` for the agents that are not Firstmate's.
    pub(super) column: Option<Column>,
    pub(super) heading: &'static str,
    pub(super) items: Vec<Item>,
    /// How many there are, with those that a limit leaves out.
    total: usize,
    /// Something in it is the captain's turn.
    pub(super) needs_captain: bool,
    /// In terminal rows.
    pub(super) scroll: usize,
}

impl Lane {
    fn new(column: Option<Column>, items: Vec<Item>) -> Self {
        Self {
            column,
            heading: column.map_or("Other Agents", Column::heading),
            total: items.len(),
            items,
            needs_captain: false,
            scroll: 0,
        }
    }

    /// Such as `3`, or `20 of 74`.
    pub(super) fn count(&self) -> String {
        match (self.items.len(), self.column) {
            (shown, _) if shown == self.total => shown.to_string(),
            (shown, Some(Column::Landed)) => format!("{shown}/{}", self.total),
            (shown, _) => format!("{shown} of {}", self.total),
        }
    }
}

pub(super) struct Choices {
    pub(super) landed: bool,
    pub(super) landed_limit: usize,
    pub(super) answered: bool,
    pub(super) filter: Filter,
    /// The landed work that All shows.
    pub(super) just_landed: Vec<Arc<Card>>,
}

/// What is on the list of needs comes first in its lane, in the order of that list.
fn card_lanes<'a>(
    cards: impl Iterator<Item = &'a Arc<Card>>,
    needs: &NeedsByCard,
    choices: &Choices,
) -> Vec<Lane> {
    let mut lanes = Vec::from(Column::ALL.map(|column| Lane::new(Some(column), Vec::new())));
    let mut waiting = Column::ALL.map(|_| Vec::new());
    for card in cards.filter(|card| choices.answered || !card.answered) {
        let needs = needs.get(card);
        if !choices
            .filter
            .finds_card(card, needs.map_or(&[], |it| &it.kinds))
        {
            continue;
        }
        let lane = &mut lanes[card.column as usize];
        lane.total += 1;
        match needs {
            Some(needs) if !card.is_later() => {
                lane.needs_captain |= needs.is_captains_turn;
                waiting[card.column as usize].push((needs.rank, Item::Card(card.clone())));
            }
            _ => lane.items.push(Item::Card(card.clone())),
        }
    }
    for (lane, mut waiting) in lanes.iter_mut().zip(waiting) {
        waiting.sort_by_key(|(rank, _)| *rank);
        lane.items
            .splice(..0, waiting.into_iter().map(|(_, item)| item));
    }
    lanes
}

fn other_agents(board: &Board, filter: &Filter) -> Lane {
    let others = || {
        board
            .others
            .iter()
            .filter(|other| filter.finds_other(other))
    };
    Lane {
        needs_captain: others().any(|other| other.pane.status == "blocked"),
        ..Lane::new(
            None,
            others()
                .map(|other| Item::Other(other.clone().into()))
                .collect(),
        )
    }
}

/// `home` is `None` for the All tab.
pub(super) fn lanes(
    board: &Board,
    home: Option<&Arc<HomeView>>,
    needs: &NeedsByCard,
    mut choices: Choices,
) -> Vec<Lane> {
    let lanes_by = |choices: &Choices| match home {
        Some(home) => lanes_of_home(home, needs, choices),
        None => lanes_of_all(board, needs, choices),
    };
    let lanes = lanes_by(&choices);
    if choices.filter.is_empty() || lanes.iter().any(|lane| !lane.items.is_empty()) {
        return lanes;
    }
    choices.filter = choices.filter.loosened();
    lanes_by(&choices)
}

fn lanes_of_all(board: &Board, needs: &NeedsByCard, choices: &Choices) -> Vec<Lane> {
    let mut lanes = card_lanes(board.all.iter().chain(&choices.just_landed), needs, choices);
    if choices.filter.is_empty() {
        board
            .homes
            .iter()
            .for_each(|home| count_cut_rows(&mut lanes[..Column::Landed as usize], home));
    }
    lanes[Column::Landed as usize].heading = "Just Landed";
    lanes.push(other_agents(board, &choices.filter));
    lanes.retain(|lane| {
        !lane.items.is_empty() || !matches!(lane.column, None | Some(Column::Landed))
    });
    lanes
}

fn lanes_of_home(home: &HomeView, needs: &NeedsByCard, choices: &Choices) -> Vec<Lane> {
    let mut lanes = card_lanes(home.cards.iter(), needs, choices);
    if choices.filter.is_empty() {
        count_cut_rows(&mut lanes, home);
    }
    if choices.landed_limit > 0 {
        lanes[Column::Landed as usize]
            .items
            .truncate(choices.landed_limit);
    }
    lanes.retain(|lane| choices.landed || lane.column != Some(Column::Landed));
    lanes
}

fn count_cut_rows(lanes: &mut [Lane], home: &HomeView) {
    for cut in home.report().bearings.iter().flat_map(|rows| &rows.cuts) {
        let column = match cut.section.as_str() {
            "gates" => Column::Charted,
            "in_flight" => Column::Underway,
            "decisions_open" => Column::CaptainsCall,
            "landed" => Column::Landed,
            _ => continue,
        };
        if let Some(lane) = lanes.get_mut(column as usize) {
            lane.total += cut.total.saturating_sub(cut.shown) as usize;
        }
    }
}

#[derive(Default)]
pub(super) struct Grid {
    pub(super) lanes: Vec<Lane>,
    pub(super) lane: usize,
    pub(super) index: usize,
    /// The view should bring the selection into sight.
    pub(super) follow: bool,
    /// The captain has moved the selection, or the tab has loaded, so it is no longer ours to
    /// choose.
    touched: bool,
    /// The scroll of the rows view.
    pub(super) scroll: usize,
}

impl Grid {
    /// Shows these lanes, and leaves the last ones in their place. `homes` are those of the tab.
    pub(super) fn swap_lanes(&mut self, lanes: &mut Vec<Lane>, homes: &[Arc<HomeView>]) {
        for lane in lanes.iter_mut() {
            let before = self.lanes.iter().find(|it| it.column == lane.column);
            lane.scroll = before.map_or(0, |it| it.scroll);
        }
        let (selected, before) = (self.selected().cloned(), (self.lane, self.index));
        std::mem::swap(&mut self.lanes, lanes);
        (self.lane, self.index) = if self.touched {
            let found = selected.and_then(|item| self.place_of(&item));
            found.unwrap_or_else(|| self.nearest_place(self.lane, self.index))
        } else {
            self.first_place()
        };
        self.follow |= (self.lane, self.index) != before;
        let has_loaded = || homes.iter().all(|home| home.is_settled());
        self.touched = self.touched || (self.selected().is_some() && has_loaded());
    }

    fn place_of(&self, item: &Item) -> Option<(usize, usize)> {
        if self.selected().is_some_and(|it| it.is(item)) {
            return Some((self.lane, self.index));
        }
        let mut lanes = self.lanes.iter().enumerate();
        lanes.find_map(|(lane, it)| Some((lane, it.items.iter().position(|it| it.is(item))?)))
    }

    /// At first the selection goes to the crew's card that needs the captain.
    fn first_place(&self) -> (usize, usize) {
        let calls = Column::CaptainsCall as usize;
        let is_crews = |lane: &usize| self.lanes[*lane].column.is_some();
        let needing = (0..self.lanes.len())
            .filter(is_crews)
            .filter(|lane| self.lanes[*lane].needs_captain);
        self.nearest_place(
            needing
                .min_by_key(|lane| lane.abs_diff(calls))
                .unwrap_or(calls),
            0,
        )
    }

    fn nearest_place(&self, lane: usize, index: usize) -> (usize, usize) {
        let filled = (0..self.lanes.len()).filter(|it| !self.lanes[*it].items.is_empty());
        let lane = filled.min_by_key(|it| it.abs_diff(lane)).unwrap_or(0);
        (
            lane,
            index.min(self.lanes[lane].items.len().saturating_sub(1)),
        )
    }

    pub(super) fn selected(&self) -> Option<&Item> {
        self.lanes.get(self.lane)?.items.get(self.index)
    }

    /// From now on the selection follows its card.
    pub(super) fn pin_selection(&mut self) {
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
        match self.neighbour(by > 0) {
            Some(lane) if cross && at_end => self.select(lane, if by > 0 { 0 } else { usize::MAX }),
            _ => self.select(self.lane, self.index.saturating_add_signed(by)),
        }
    }
}
