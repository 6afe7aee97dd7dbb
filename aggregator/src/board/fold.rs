//! Folds the homes into one board, so that each home is one tab and each task is one card.

use super::{Board, Card, Column, HomeView, OtherAgent, cards, health};
use fleet_proto::{HomeState, Link};
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

/// A mate of a home, whose rows that home may mirror.
#[derive(PartialEq)]
pub(crate) struct Mirror {
    pub(super) mate: String,
    pub(super) label: String,
    pub(super) id: String,
    /// The mate speaks for itself, so the mirror is not shown.
    pub(super) reported: bool,
    pub(super) on_board: bool,
}

struct Known {
    view: Arc<HomeView>,
    /// Its part of the All tab.
    sorted: Vec<Arc<Card>>,
    owners: BTreeSet<String>,
}

/// Remembers each home's cards, and makes them again only when the home has changed.
#[derive(Default)]
pub(crate) struct Folder {
    known: HashMap<String, Known>,
    revision: u64,
}

impl Folder {
    pub(crate) fn fold(&mut self, states: &[Arc<HomeState>]) -> Board {
        let mut board = Board::default();
        let states = self.merge_twins(states, &mut board.stand_ins);
        let mut all = Vec::new();
        for state in &states {
            let known = self.view(state, &states);
            all.extend(known.sorted.iter().cloned());
            board.homes.push(known.view.clone());
        }
        if self.known.len() > states.len() {
            let ids: HashSet<&String> = states.iter().map(|state| &state.id).collect();
            self.known.retain(|id, _| ids.contains(id));
        }
        board.all = fold_tasks(all);
        board.others = other_agents(&states);
        board
    }

    /// A home that arrives by two routes keeps the first one's tab, and shows whichever is live.
    fn merge_twins(
        &self,
        states: &[Arc<HomeState>],
        stand_ins: &mut HashMap<String, String>,
    ) -> Vec<Arc<HomeState>> {
        let mut first: HashMap<(&str, &str), usize> = HashMap::with_capacity(states.len());
        let mut merged: Vec<Arc<HomeState>> = Vec::with_capacity(states.len());
        for state in states {
            let path = health::report(state).real_path.as_str();
            let index = match state.machine.is_empty() || path.is_empty() {
                true => merged.len(),
                false => *first.entry((&state.machine, path)).or_insert(merged.len()),
            };
            match merged.get_mut(index) {
                None => merged.push(state.clone()),
                Some(tab) if state.live && !tab.live => {
                    stand_ins.insert(tab.id.clone(), state.id.clone());
                    let borrowed = HomeState {
                        via: state.via,
                        link: state.link,
                        live: true,
                        problem: state.problem.clone(),
                        report: state.report.clone(),
                        route: state.route.clone(),
                        read_only: if tab.read_only.is_empty() {
                            &state.read_only
                        } else {
                            &tab.read_only
                        }
                        .clone(),
                        ..HomeState::clone(tab)
                    };
                    let same = self
                        .known
                        .get(&tab.id)
                        .map(|known| &known.view.state)
                        .filter(|known| ***known == borrowed);
                    *tab = same.cloned().unwrap_or_else(|| Arc::new(borrowed));
                }
                Some(_) => {}
            }
        }
        merged
    }

    fn view(&mut self, state: &Arc<HomeState>, states: &[Arc<HomeState>]) -> &Known {
        let mirrors = |owners: &BTreeSet<String>| {
            owners
                .iter()
                .map(|mate| mirror(state, mate, states))
                .collect::<Vec<_>>()
        };
        let unchanged = |known: &Known| {
            Arc::ptr_eq(&known.view.state, state) && known.view.mirrors == mirrors(&known.owners)
        };
        if !self.known.get(&state.id).is_some_and(unchanged) {
            let rows = health::report(state)
                .bearings
                .iter()
                .flat_map(|rows| [&rows.in_flight, &rows.calls, &rows.gates, &rows.landed]);
            let mates = health::report(state)
                .bearings
                .iter()
                .flat_map(|rows| &rows.mates);
            let owners = rows
                .flatten()
                .map(|row| &row.owner)
                .chain(mates)
                .filter(|mate| !mate.is_empty())
                .cloned()
                .collect();
            let mirrors = mirrors(&owners);
            let cards = cards::cards(state, &mirrors);
            let mut sorted: Vec<_> = cards
                .iter()
                .filter(|card| card.column != Column::Landed)
                .cloned()
                .collect();
            sorted.sort_by(|one, other| {
                (one.is_mirror(), &one.home, one.id()).cmp(&(
                    other.is_mirror(),
                    &other.home,
                    other.id(),
                ))
            });
            self.revision += 1;
            let view = Arc::new(HomeView {
                state: state.clone(),
                cards,
                revision: self.revision,
                mirrors,
            });
            self.known.insert(
                state.id.clone(),
                Known {
                    view,
                    sorted,
                    owners,
                },
            );
        }
        &self.known[&state.id]
    }
}

fn mirror(parent: &HomeState, mate: &str, states: &[Arc<HomeState>]) -> Mirror {
    let registered = states
        .iter()
        .find(|state| state.parent == parent.id && state.mate == mate);
    // The registry of a remote parent is not read, so its mates are known only by their labels.
    let namesake = || {
        let unclaimed = |state: &&Arc<HomeState>| {
            state.parent.is_empty() && state.id != parent.id && state.host == parent.host
        };
        states
            .iter()
            .filter(unclaimed)
            .find(|state| state.label.trim_start_matches("2ndmate-") == mate)
    };
    let owner = registered.or_else(namesake);
    Mirror {
        mate: mate.into(),
        label: owner.map_or(mate, |owner| &owner.label).into(),
        id: owner.map_or(&parent.id, |owner| &owner.id).clone(),
        on_board: owner.is_some(),
        reported: owner.is_some_and(|owner| health::report(owner).bearings.is_some()),
    }
}

/// Of cards with one id that share a run or a worktree, the best one stays.
fn fold_tasks(mut cards: Vec<Arc<Card>>) -> Vec<Arc<Card>> {
    let rank = |card: &Card| (!card.is_mirror(), card.column, card.pane().is_some());
    let mut best: HashMap<u64, usize> = HashMap::with_capacity(cards.len());
    let mut beaten = vec![false; cards.len()];
    for (index, card) in cards.iter().enumerate() {
        for key in card.fold_keys.into_iter().flatten() {
            let holder = best.entry(key).or_insert(index);
            if *holder != index {
                let loser = if rank(card) > rank(&cards[*holder]) {
                    std::mem::replace(holder, index)
                } else {
                    index
                };
                beaten[loser] = true;
            }
        }
    }
    let mut beaten = beaten.into_iter();
    cards.retain(|_| beaten.next() == Some(false));
    cards
}

/// Each home lists the agents that are not its own. One that any home claims is not "other".
fn other_agents(states: &[Arc<HomeState>]) -> Vec<OtherAgent> {
    let watching = || {
        states
            .iter()
            .filter(|state| state.live)
            .map(|state| (state, health::report(state)))
    };
    if watching().all(|(_, report)| report.others.is_empty()) {
        return Vec::new();
    }
    let mut taken = HashSet::new();
    for (state, report) in watching() {
        let own = report
            .tasks
            .iter()
            .filter_map(|task| task.pane.as_ref())
            .chain(&report.supervisor);
        taken.extend(own.map(|pane| (&state.machine, &pane.session, &pane.id)));
    }
    // A home that is still loading has not claimed its agents yet.
    let loading = |state: &&Arc<HomeState>| {
        !state.live && matches!(state.link(), Link::Online | Link::Connecting)
    };
    let unsure: HashSet<&String> = states
        .iter()
        .filter(loading)
        .map(|state| &state.machine)
        .collect();
    let mut others = Vec::new();
    for (state, report) in watching().filter(|(state, _)| !unsure.contains(&state.machine)) {
        let unclaimed = report
            .others
            .iter()
            .filter(|pane| taken.insert((&state.machine, &pane.session, &pane.id)));
        others.extend(unclaimed.map(|pane| OtherAgent {
            pane: pane.clone(),
            seen_from: state.clone(),
        }));
    }
    let order = ["blocked", "done", "working", "idle"];
    others.sort_by_key(|other| {
        order
            .iter()
            .position(|status| *status == other.pane.status)
            .unwrap_or(order.len())
    });
    others
}
