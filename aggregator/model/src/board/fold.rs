//! Folds the homes into one board, so that each home is one tab and each task is one card.

use super::{
    AllCards, Board, HomeView, Index, OtherAgent, Policy, ServerLink,
    all_cards::{KeyCounts, Share},
    answered, cards,
    days::Calendar,
    health,
};
use crate::{HomeId, access::Role, receipts::Receipt};
use fleet_proto::HomeState;
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

/// All that a board is made from. Only the builder reads it: everything else reads the board.
#[derive(Clone, Default)]
pub struct Facts {
    /// One for each route, in the order of the tabs.
    pub homes: Vec<Arc<HomeState>>,
    pub receipts: Arc<Vec<Arc<Receipt>>>,
    pub dismissed: Arc<HashSet<String>>,
    pub notices: Vec<String>,
    pub server: Option<ServerLink>,
    pub bells: u64,
    pub role: Role,
    pub policy: Policy,
    /// How many seconds this machine's clock is ahead of UTC. `None` if the homes are those of
    /// another board, which has put their dated calls in place.
    pub utc_offset: Option<i64>,
}

/// A mate of a home, whose rows that home may mirror.
#[derive(Clone, PartialEq)]
pub(super) struct Mirror {
    pub(super) mate: String,
    pub(super) label: String,
    pub(super) id: String,
    /// The mate speaks for itself, so the mirror is not shown.
    pub(super) reported: bool,
    pub(super) on_board: bool,
}

/// A home as it was last folded.
struct Folded {
    view: Arc<HomeView>,
    mates: BTreeSet<String>,
}

/// Remembers each home's cards, and makes them again only when the home has changed.
#[derive(Default)]
pub struct BoardBuilder {
    folded: HashMap<String, Folded>,
    fold_keys: KeyCounts,
    revision: u64,
    index: Arc<Index>,
}

/// The homes once each, and what became of their other routes.
#[derive(Default)]
struct Tabs {
    states: Vec<Arc<HomeState>>,
    other_routes: HashMap<HomeId, Vec<HomeId>>,
    stand_ins: HashMap<HomeId, HomeId>,
}

impl BoardBuilder {
    pub fn build(&mut self, facts: Facts, now: i64) -> Board {
        let mut tabs = merge_routes(&facts.homes);
        self.update_index(&tabs);
        // A team server has done this, with receipts that a viewer is not sent.
        let expires_at = match facts.server {
            None => self.mark_answered(&mut tabs.states, &facts, now),
            Some(_) => None,
        };
        let next_return = facts.utc_offset.and_then(|utc_offset| {
            let calendar = Calendar {
                receipts: &facts.receipts,
                utc_offset,
            };
            let states = tabs.states.iter_mut();
            states
                .filter_map(|state| calendar.restand(state, now))
                .min()
        });
        let expires_at = expires_at.into_iter().chain(next_return).min();
        let fold = |state| self.fold_home(state, &tabs.states);
        let homes: Vec<Arc<HomeView>> = tabs.states.iter().map(fold).collect();
        if self.folded.len() > homes.len() {
            let ids: HashSet<&String> = tabs.states.iter().map(|state| &state.id).collect();
            for (_, gone) in self.folded.extract_if(|id, _| !ids.contains(id)) {
                self.fold_keys.remove(&gone.view.on_all);
            }
        }
        let all = match self.fold_keys.are_distinct() {
            true => AllCards::of_distinct(shares(&homes)),
            false => AllCards::folded(shares(&homes)),
        };
        Board {
            homes,
            all,
            others: other_agents(&tabs.states),
            receipts: facts.receipts,
            notices: facts.notices,
            server: facts.server,
            bells: facts.bells,
            role: facts.role,
            policy: facts.policy,
            dismissed: facts.dismissed,
            index: self.index.clone(),
            stand_ins: tabs.stand_ins,
            expires_at,
        }
    }

    fn update_index(&mut self, tabs: &Tabs) {
        let index = &self.index;
        let is_in_place = |(place, state): (usize, &Arc<HomeState>)| {
            let last = self.folded.get(&state.id);
            index.by_id.get(&*state.id) == Some(&place)
                && last.is_some_and(|it| names(&it.view.state) == names(state))
        };
        if self.folded.len() == tabs.states.len()
            && index.other_routes == tabs.other_routes
            && tabs.states.iter().enumerate().all(is_in_place)
        {
            return;
        }
        let mut index = Index {
            other_routes: tabs.other_routes.clone(),
            ..Index::default()
        };
        for (place, state) in tabs.states.iter().enumerate() {
            let id = HomeId::from(&*state.id);
            let others = tabs.other_routes.get(&id).into_iter().flatten().cloned();
            index.by_id.extend(others.chain([id]).map(|id| (id, place)));
            if state.parent.is_empty() {
                let name = state.label.trim_start_matches("2ndmate-");
                index.unparented.entry(name.into()).or_default().push(place);
            } else {
                let mates = index.by_parent.entry((*state.parent).into()).or_default();
                mates.entry(state.mate.clone()).or_insert(place);
            }
        }
        self.index = Arc::new(index);
    }

    /// Works on the merged homes, so that it judges the very rows that are shown. Returns when the
    /// first mark runs out.
    fn mark_answered(&self, states: &mut [Arc<HomeState>], facts: &Facts, now: i64) -> Option<i64> {
        let (mut first_to_end, mut decided) = (i64::MAX, HashSet::new());
        let is_decision =
            |it: &&Arc<Receipt>| it.stage.is_done() && it.action().call_digest().is_some();
        for receipt in facts.receipts.iter().filter(is_decision) {
            let Some(place) = self.index.by_id.get(receipt.home()) else {
                continue;
            };
            // Only a call's latest decision counts: one that was put off may have been brought
            // back.
            if !decided.insert((place, &receipt.action().task)) {
                continue;
            }
            let state = &mut states[*place];
            if let Some(until) = answered::hides_until(receipt, state, facts.policy, now) {
                Arc::make_mut(state)
                    .answered
                    .push(receipt.action().task.clone());
                first_to_end = first_to_end.min(until);
            }
        }
        (first_to_end < i64::MAX).then_some(first_to_end)
    }

    fn fold_home(&mut self, state: &Arc<HomeState>, states: &[Arc<HomeState>]) -> Arc<HomeView> {
        let mirrors = |mates: &BTreeSet<String>| -> Vec<Mirror> {
            let mirror = |mate: &String| mirror(state, mate, states, &self.index);
            mates.iter().map(mirror).collect()
        };
        let is_unchanged = |last: &Folded| {
            // A state that was merged or marked is a new copy each time, though it may say the
            // same.
            let is_same = Arc::ptr_eq(&last.view.state, state) || last.view.state == *state;
            is_same && last.view.mirrors == mirrors(&last.mates)
        };
        if let Some(last) = self.folded.get(&state.id).filter(|it| is_unchanged(it)) {
            return last.view.clone();
        }
        let mates = named_mates(state);
        self.revision += 1;
        let view = Arc::new(HomeView::of(state, mirrors(&mates), self.revision));
        self.fold_keys.add(&view.on_all);
        let folded = Folded {
            view: view.clone(),
            mates,
        };
        if let Some(last) = self.folded.insert(state.id.clone(), folded) {
            self.fold_keys.remove(&last.view.on_all);
        }
        view
    }
}

fn shares(homes: &[Arc<HomeView>]) -> Vec<Arc<Share>> {
    homes.iter().map(|home| home.on_all.clone()).collect()
}

/// All that the index knows a home by, besides its id.
fn names(state: &HomeState) -> [&str; 3] {
    [&state.parent, &state.mate, &state.label]
}

/// A home that arrives by two routes keeps the first one's tab, and shows whichever is live.
fn merge_routes(routes: &[Arc<HomeState>]) -> Tabs {
    let mut places: HashMap<(&str, &str), usize> = HashMap::with_capacity(routes.len());
    let mut tabs = Tabs::default();
    for route in routes {
        let (path, next) = (&*health::report(route).real_path, tabs.states.len());
        let is_known = !route.machine.is_empty() && !path.is_empty();
        let place = if is_known {
            *places.entry((&route.machine, path)).or_insert(next)
        } else {
            next
        };
        let Some(tab) = tabs.states.get_mut(place) else {
            tabs.states.push(route.clone());
            continue;
        };
        let (tab_id, route_id) = (HomeId::from(&*tab.id), HomeId::from(&*route.id));
        tabs.other_routes
            .entry(tab_id.clone())
            .or_default()
            .push(route_id.clone());
        if route.live && !tab.live {
            tabs.stand_ins.insert(tab_id, route_id);
            *tab = Arc::new(seen_through(tab, route));
        }
    }
    tabs
}

/// The tab's names and settings, with what its other route reports.
fn seen_through(tab: &HomeState, route: &HomeState) -> HomeState {
    let stricter = if tab.read_only.is_empty() { route } else { tab };
    HomeState {
        via: route.via,
        link: route.link,
        live: true,
        problem: route.problem.clone(),
        report: route.report.clone(),
        route: route.route.clone(),
        carrier: route.carrier,
        sighted_at: route.sighted_at,
        read_only: stricter.read_only.clone(),
        ..tab.clone()
    }
}

/// The mates that a home has registered, or whose rows it mirrors.
fn named_mates(state: &HomeState) -> BTreeSet<String> {
    let Some(rows) = &health::report(state).bearings else {
        return BTreeSet::new();
    };
    let sections = [&rows.in_flight, &rows.calls, &rows.gates, &rows.landed];
    let owners = sections.into_iter().flatten().map(|row| &row.owner);
    owners
        .chain(&rows.mates)
        .filter(|mate| !mate.is_empty())
        .cloned()
        .collect()
}

fn mirror(parent: &HomeState, mate: &str, states: &[Arc<HomeState>], index: &Index) -> Mirror {
    let registered = index.by_parent.get(&*parent.id).and_then(|it| it.get(mate));
    // The registry of a remote parent is not read, so its mates are known only by their labels.
    let namesake = || {
        let mut namesakes = index.unparented.get(mate)?.iter().map(|at| &states[*at]);
        namesakes.find(|state| state.id != parent.id && state.host == parent.host)
    };
    let owner = registered.map(|at| &states[*at]).or_else(namesake);
    Mirror {
        mate: mate.into(),
        label: owner.map_or(mate, |owner| &owner.label).into(),
        id: owner.map_or(&parent.id, |owner| &owner.id).clone(),
        on_board: owner.is_some(),
        reported: owner.is_some_and(|owner| health::report(owner).bearings.is_some()),
    }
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
            .filter_map(|task| task.pane.as_deref())
            .chain(&report.supervisor);
        taken.extend(own.map(|pane| (&state.machine, &pane.session, &pane.id)));
    }
    // A home that is still loading has not claimed its agents yet.
    let loading = |state: &&Arc<HomeState>| !state.live && !state.link().is_down();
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

impl Board {
    /// Makes the cards again of each home whose report has something of a conversation.
    pub(crate) fn withhold_conversations(&mut self) {
        let is_private =
            |agent: &fleet_proto::Activity| agent.dialog.is_some() || agent.replied_at > 0;
        let mut has_changed = false;
        for home in self
            .homes
            .iter_mut()
            .filter(|it| it.report().agents.iter().any(is_private))
        {
            let mut state = HomeState::clone(&home.state);
            let agents = state
                .report
                .iter_mut()
                .flat_map(|report| &mut report.agents);
            agents.for_each(fleet_proto::Activity::withhold_conversation);
            *home = HomeView::of(&state.into(), home.mirrors.clone(), home.revision).into();
            has_changed = true;
        }
        if has_changed {
            self.all = AllCards::folded(shares(&self.homes));
        }
    }
}

impl HomeView {
    fn of(state: &Arc<HomeState>, mirrors: Vec<Mirror>, revision: u64) -> Self {
        let mut cards = cards::cards(state, &mirrors);
        let landed_scouts = cards::landed_scouts(&cards);
        let earlier = cards.extract_if(.., |card| card.is_earlier()).collect();
        Self {
            state: state.clone(),
            on_all: Share::of_home(&cards),
            cards,
            earlier,
            landed_scouts,
            revision,
            mirrors,
        }
    }
}
