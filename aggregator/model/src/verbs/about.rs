//! What a verb or a read is offered for.

use crate::{
    Refusal,
    board::{Board, Card, OtherAgent},
    needs::{Need, Subject},
    reads::Target,
    receipts::Receipt,
};
use fleet_proto::HomeState;
use std::sync::Arc;

/// It keeps its thing as that was shown, which is what an action is then bound to.
#[derive(Clone)]
pub enum About {
    Need(Box<Need>),
    Card(Arc<Card>),
    FirstMate(Arc<HomeState>),
    Receipt(Arc<HomeState>, Arc<Receipt>),
    Other(Arc<OtherAgent>),
}

impl From<&Need> for About {
    fn from(need: &Need) -> Self {
        Self::Need(need.clone().into())
    }
}

impl About {
    pub fn home(&self) -> &Arc<HomeState> {
        match self {
            Self::Need(need) => &need.home,
            Self::Card(card) => &card.source,
            Self::FirstMate(home) | Self::Receipt(home, _) => home,
            Self::Other(other) => &other.seen_from,
        }
    }

    pub fn need(&self) -> Option<&Need> {
        match self {
            Self::Need(need) => Some(need),
            _ => None,
        }
    }

    pub fn card(&self) -> Option<&Arc<Card>> {
        match self {
            Self::Need(need) => need.card(),
            Self::Card(card) => Some(card),
            _ => None,
        }
    }

    pub fn call(&self) -> Option<&Arc<Card>> {
        self.card().filter(|card| card.is_call())
    }

    /// The receipt that it is, or that is on its way to settle it.
    pub fn receipt(&self) -> Option<&Receipt> {
        match self {
            Self::Need(need) => need.receipt().or(need.handled_by.as_deref()),
            Self::Receipt(_, receipt) => Some(receipt),
            _ => None,
        }
    }

    /// Empty if it is about none.
    pub fn task(&self) -> &str {
        self.card().map_or("", |card| card.id())
    }

    /// What a read of it is aimed at.
    pub fn target(&self) -> Target {
        match self {
            Self::Other(other) => Target::of_pane(&other.pane),
            Self::Need(need) if let Subject::Other(other) = &need.subject => {
                Target::of_pane(&other.pane)
            }
            _ if let Some(card) = self.card() => Target::Task(card.id().into()),
            _ => Target::FirstMate,
        }
    }

    /// `HOME/ID`.
    pub fn name(&self) -> String {
        let home = self.card().map_or(&self.home().label, |card| &card.home);
        format!("{home}/{}", self.target().id())
    }

    pub(super) fn the_call(&self) -> Result<&Arc<Card>, Refusal> {
        self.call().ok_or(Refusal::Closed)
    }

    pub(super) fn the_need(&self) -> Result<&Need, Refusal> {
        self.need().ok_or(Refusal::Over)
    }

    pub(super) fn the_receipt(&self) -> Result<&Receipt, Refusal> {
        self.receipt().ok_or(Refusal::Over)
    }

    pub(super) fn its_agent(&self, board: &Board) -> String {
        let host = board.host_of(self.home());
        format!("the agent of {} on {host}", self.name())
    }

    pub(super) fn its_first_mate(&self, board: &Board) -> String {
        let home = self.home();
        format!(
            "the first mate of {} on {}",
            home.label,
            board.host_of(home)
        )
    }
}

impl Board {
    /// What a target in this home is, with its need if it has one.
    pub fn find(&self, home: &str, target: &Target, now: i64) -> Option<About> {
        let home = self.home(home)?;
        let mut needs = self.needs_of(home, &self.loose_needs(now), now).into_iter();
        let is_of_an_agent = |need: &Need| need.receipt().is_none() && !need.id().is_empty();
        let need = needs.find(|need| is_of_an_agent(need) && About::from(need).target() == *target);
        if let Some(need) = need {
            return Some(About::Need(need.into()));
        }
        match target {
            Target::Home | Target::FirstMate => Some(About::FirstMate(home.state.clone())),
            Target::Task(id) => {
                let card = home
                    .cards
                    .iter()
                    .chain(&home.earlier)
                    .find(|card| card.id() == &**id)?;
                Some(About::Card(card.clone()))
            }
            Target::Pane { .. } => {
                let is_it = |other: &&OtherAgent| {
                    other.seen_from.id == home.state.id && Target::of_pane(&other.pane) == *target
                };
                Some(About::Other(self.others.iter().find(is_it)?.clone().into()))
            }
        }
    }
}
