//! The board as a viewer gets it: an immutable value, made from the homes' facts with no I/O.

mod cards;
mod fold;
mod health;
pub mod json;
#[cfg(test)]
pub(crate) mod tests;

pub use cards::{Badge, Card, Column};
pub(crate) use fold::{Folder, Mirror};
pub use health::Data;
pub(crate) use health::is_current;

use fleet_proto::{HomeState, Pane, Receipt, Stage};
use std::{collections::HashMap, sync::Arc};

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Board {
    /// In the order of the tabs.
    pub homes: Vec<Arc<HomeView>>,
    /// The All tab: every card but the landed ones, each task once.
    pub all: Vec<Arc<Card>>,
    pub others: Vec<OtherAgent>,
    /// Newest first.
    pub receipts: Arc<Vec<Receipt>>,
    /// Problems that belong to no one home.
    pub notices: Vec<String>,
    /// `None` unless the board comes from a team server.
    pub server: Option<ServerLink>,
    /// Counts the notifications that asked for the terminal's bell.
    pub bells: u64,
    /// For each home that is also reached by another route, the id of the route in use.
    pub(crate) stand_ins: HashMap<String, String>,
}

#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ServerLink {
    pub address: String,
    pub link: fleet_proto::Link,
    pub problem: String,
    /// When it was last heard from, 0 for never.
    pub last_seen: i64,
}

/// One home, with its cards.
#[non_exhaustive]
pub struct HomeView {
    pub state: Arc<HomeState>,
    pub cards: Vec<Arc<Card>>,
    /// Differs between any two views that one process has made.
    pub revision: u64,
    mirrors: Vec<Mirror>,
}

/// A Herdr agent that is no home's supervisor or crew.
#[derive(Clone)]
#[non_exhaustive]
pub struct OtherAgent {
    pub pane: Pane,
    /// A home on the same machine.
    pub seen_from: Arc<HomeState>,
}

impl Board {
    /// The board of these homes, whose order is that of the tabs.
    pub fn of(homes: impl IntoIterator<Item = HomeState>) -> Self {
        Folder::default().fold(&homes.into_iter().map(Arc::new).collect::<Vec<_>>())
    }

    pub fn home(&self, id: &str) -> Option<&Arc<HomeView>> {
        self.homes.iter().find(|home| home.state.id == id)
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

    /// Whether an answer to this call waits for its home to return.
    pub fn holds_answer_to(&self, call: &Card) -> bool {
        call.is_call()
            && self.receipts.iter().any(|receipt| {
                receipt.stage() == Stage::Held
                    && receipt.home() == call.home_id
                    && receipt.action().task == call.id()
            })
    }

    /// Whether the list of homes is known: a team server may not have answered yet.
    pub fn has_roster(&self) -> bool {
        self.server
            .as_ref()
            .is_none_or(|server| server.link != fleet_proto::Link::Connecting)
    }

    /// Whether the board can be trusted to show every call.
    pub fn is_current(&self) -> bool {
        self.server
            .as_ref()
            .is_none_or(|server| server.link == fleet_proto::Link::Online)
            && self.homes.iter().all(|home| home.is_current())
    }
}
