//! The board as a viewer gets it: an immutable value, made from the homes' facts.

mod all_cards;
mod answered;
mod badges;
mod cards;
mod carry_over;
mod days;
mod fold;
mod health;
mod landed;
#[cfg(test)]
pub(crate) mod tests;

pub use all_cards::AllCards;
pub(crate) use badges::is_at_a_prompt;
pub use badges::{Badge, Column, is_finished};
pub use cards::Card;
pub use carry_over::carry_over;
pub use fold::{BoardBuilder, Facts};
pub(crate) use health::report;
pub use health::{Data, is_current, is_in_sight};

use crate::{
    HomeId, Refusal,
    access::Role,
    receipts::{Receipt, Stage, Wait},
    verbs::Verb,
};
use fleet_proto::{HomeState, Link, Pane};
use fold::Mirror;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

#[derive(Clone, Default)]
pub struct Board {
    /// In the order of the tabs.
    pub homes: Vec<Arc<HomeView>>,
    pub all: AllCards,
    pub others: Vec<OtherAgent>,
    /// Newest first.
    pub receipts: Arc<Vec<Arc<Receipt>>>,
    /// Problems that belong to no one home.
    pub notices: Vec<String>,
    /// `None` unless the board comes from a team server.
    pub server: Option<ServerLink>,
    /// Counts the notifications that asked for the terminal's bell.
    pub bells: u64,
    /// Of the member whose board it is.
    pub role: Role,
    pub policy: Policy,
    /// The keys of the needs that this person has dismissed.
    pub dismissed: Arc<HashSet<String>>,
    index: Arc<Index>,
    /// For each tab that shows its second route, the id of that route.
    stand_ins: HashMap<HomeId, HomeId>,
    expires_at: Option<i64>,
}

/// The settings that the rules depend on.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// An answered call shows again when its decision card is generated anew.
    pub new_card_is_a_new_call: bool,
    pub tells_first_mate: bool,
    /// How long a first mate has for a matter before it becomes the captain's turn.
    pub patience_secs: i64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            new_card_is_a_new_call: true,
            tells_first_mate: true,
            patience_secs: 600,
        }
    }
}

/// Places in `Board::homes`. It is made again only when the tabs change.
#[derive(Default)]
struct Index {
    /// Every route's id, each leading to its home's tab.
    by_id: HashMap<HomeId, usize>,
    /// By the parent's id, and then by the mate's id in its registry.
    by_parent: HashMap<HomeId, HashMap<String, usize>>,
    /// The homes with no parent, by their label less any `2ndmate-`.
    unparented: HashMap<String, Vec<usize>>,
    /// For a tab with more than one route, the ids of the others.
    other_routes: HashMap<HomeId, Vec<HomeId>>,
}

#[derive(Clone, Default, PartialEq)]
pub struct ServerLink {
    pub address: String,
    /// The name of our token there, once that is known.
    pub member: String,
    pub link: Link,
    pub problem: String,
    /// When it was last heard from, 0 for never.
    pub last_seen: i64,
}

/// One home, with its cards.
pub struct HomeView {
    pub state: Arc<HomeState>,
    pub cards: Vec<Arc<Card>>,
    /// What has lately landed, and is too far back for the Landed column.
    pub earlier: Vec<Arc<Card>>,
    /// Of both lists, the scouts that have landed since the home was first seen.
    pub(crate) landed_scouts: Vec<Arc<Card>>,
    /// Differs between any two views that one process has made.
    pub revision: u64,
    mirrors: Vec<Mirror>,
    on_all: Arc<all_cards::Share>,
}

/// A Herdr agent that is no home's supervisor or crew.
#[derive(Clone)]
pub struct OtherAgent {
    pub pane: Pane,
    /// A home on the same machine.
    pub seen_from: Arc<HomeState>,
}

impl HomeView {
    pub fn id(&self) -> HomeId {
        self.state.id.as_str().into()
    }

    /// All that has lately landed.
    pub fn landed(&self) -> impl Iterator<Item = &Arc<Card>> {
        let cards = self.cards.iter().chain(&self.earlier);
        cards.filter(|card| card.column == Column::Landed)
    }

    /// Each mate that speaks for itself by now, with the id of its home.
    pub(crate) fn reported_mates(&self) -> impl Iterator<Item = (&str, &str)> {
        let reported = self.mirrors.iter().filter(|it| it.reported);
        reported.map(|it| (&*it.mate, &*it.id))
    }

    /// Firstmate knows a home's mates as tasks of it too.
    pub fn has_mate(&self, name: &str) -> bool {
        let mut tasks = self.report().tasks.iter();
        tasks.any(|task| task.id == name && task.kind == "secondmate")
    }

    /// Its own call with this key, live or for later.
    pub fn call(&self, key: &str) -> Option<&Arc<Card>> {
        let mut cards = self.cards.iter();
        cards.find(|card| card.id() == key && card.is_call() && !card.is_mirror())
    }
}

impl Board {
    /// The board of these homes, whose order is that of the tabs.
    pub fn of(homes: impl IntoIterator<Item = HomeState>) -> Self {
        let facts = Facts {
            homes: homes.into_iter().map(Arc::new).collect(),
            ..Facts::default()
        };
        BoardBuilder::default().build(facts, 0)
    }

    /// The id may be that of any route to the home.
    pub fn home(&self, id: &str) -> Option<&Arc<HomeView>> {
        self.homes.get(*self.index.by_id.get(id)?)
    }

    /// Empty if no home has this id.
    pub fn label_of(&self, id: &str) -> &str {
        self.home(id).map_or("", |home| &home.state.label)
    }

    /// Whether two routes lead to one home.
    pub fn is_same_home(&self, one: &str, other: &str) -> bool {
        let tab = |id| self.index.by_id.get(id);
        one == other || (tab(one).is_some() && tab(one) == tab(other))
    }

    /// The ids of the routes that have no tab of their own, as they lead to this tab's home.
    pub fn other_routes(&self, tab: &str) -> &[HomeId] {
        self.index.other_routes.get(tab).map_or(&[], Vec::as_slice)
    }

    /// The route by which the home is shown, and so is acted on.
    pub fn route_in_use(&self, id: &str) -> Option<HomeId> {
        let tab = self.home(id)?.id();
        Some(self.stand_ins.get(&tab).cloned().unwrap_or(tab))
    }

    /// When this board must be made again even if no fact changes.
    pub fn expires_at(&self) -> Option<i64> {
        self.expires_at
    }

    /// Every call that awaits an answer, oldest first.
    pub fn calls(&self) -> Vec<&Arc<Card>> {
        self.unanswered(|card| card.column == Column::CaptainsCall)
    }

    /// Every call that is dated, blocked or set aside, oldest first.
    pub fn later(&self) -> Vec<&Arc<Card>> {
        self.unanswered(Card::is_later)
    }

    fn unanswered(&self, is_wanted: fn(&Card) -> bool) -> Vec<&Arc<Card>> {
        let cards = self.all.iter();
        let mut calls: Vec<_> = cards.filter(|it| is_wanted(it) && !it.answered).collect();
        calls.sort_by_key(|card| (card.row().opened_at, &card.home, card.id()));
        calls
    }

    /// The decision of this call that waits, is under way or is unsettled. There is at most one.
    pub fn pending_decision(&self, call: &Card, now: i64) -> Option<&Arc<Receipt>> {
        if !call.is_call() {
            return None;
        }
        self.receipts.iter().find(|receipt| {
            receipt.is_pending(now)
                && receipt.action().task == call.id()
                && receipt.action().call_digest().is_some()
                && self.is_same_home(receipt.home(), &call.home_id)
        })
    }

    /// Why a call that is gone, or hidden, takes no answer: someone's has been recorded.
    pub fn answered_first(&self, home: &str, call: &str) -> Option<Refusal> {
        if self.home(home)?.call(call).is_some_and(|it| !it.answered) {
            return None;
        }
        let is_its_answer = |it: &&Arc<Receipt>| {
            let action = it.action();
            (action.verb, &*action.task) == (Verb::Answer, call)
                && it.stage.is_done()
                && self.is_same_home(it.home(), home)
        };
        let first = self.receipts.iter().find(is_its_answer)?;
        Some(Refusal::AnsweredFirst {
            who: first.who.clone(),
            answer: fleet_proto::text::brief(&crate::words::given(first), 120),
        })
    }

    /// Whether an answer to this call waits for its home to return.
    pub fn holds_answer_to(&self, call: &Card) -> bool {
        // At the end of time, nothing unsettled is still pursued.
        let pending = self.pending_decision(call, i64::MAX);
        pending.is_some_and(|receipt| receipt.stage == Stage::Waiting(Wait::Host))
    }

    /// What this account, or on a team board its token, could still withdraw. The latest is first.
    pub fn waiting_orders_of<'a>(
        &'a self,
        account: &'a str,
    ) -> impl Iterator<Item = &'a Arc<Receipt>> {
        let who = self
            .server
            .as_ref()
            .map_or(account, |server| &server.member);
        let receipts = self.receipts.iter();
        receipts.filter(move |it| it.who == who && it.stage.wait().is_some())
    }

    pub fn receipt(&self, id: &str) -> Option<&Arc<Receipt>> {
        self.receipts.iter().find(|receipt| receipt.id() == id)
    }

    /// Whether something sent to this home now would go at once.
    pub fn reaches(&self, home: &str) -> bool {
        !self.has_lost_server()
            && self
                .home(home)
                .is_some_and(|it| it.state.link() == Link::Online)
    }

    /// Whether an order for this home is refused now, unless it is held.
    pub fn is_cut_off_from(&self, home: &str) -> bool {
        self.has_lost_server() || self.home(home).is_some_and(|it| it.is_down())
    }

    /// Whether a form offers to hold this verb, as it would not go at once.
    pub fn would_hold(&self, verb: Verb, home: &str) -> bool {
        verb.spec().can_be_held && !self.reaches(home) && !self.has_lost_server()
    }

    /// What has been said to a home's first mate, oldest first.
    pub fn thread(&self, home: &str) -> Vec<&Receipt> {
        let was_said = |receipt: &&Receipt| {
            let is_told = receipt.told().is_some() || receipt.stage == Stage::OwnerNotified;
            is_told && receipt.home() == home
        };
        self.receipts
            .iter()
            .rev()
            .map(Arc::as_ref)
            .filter(was_said)
            .collect()
    }

    /// Whether the list of homes is known: a team server may not have answered yet.
    pub fn has_roster(&self) -> bool {
        let server = self.server.as_ref();
        server.is_none_or(|server| server.link != Link::Connecting)
    }

    pub fn has_lost_server(&self) -> bool {
        let server = self.server.as_ref();
        server.is_some_and(|server| server.link != Link::Online)
    }

    pub fn knows_every_need(&self) -> bool {
        !self.has_lost_server()
            && !self.homes.is_empty()
            && self.homes.iter().all(|home| home.knows_every_need())
    }

    /// Whether the board can be trusted to show every call.
    pub fn is_current(&self) -> bool {
        !self.has_lost_server() && self.homes.iter().all(|home| home.is_current())
    }
}
