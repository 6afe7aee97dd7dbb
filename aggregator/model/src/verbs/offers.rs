//! What can be done about a need or a card. Every front end draws this, and adds nothing of its own.

use super::{About, Binding, Delivery, Verb, choose};
use crate::{
    Refusal,
    access::Role,
    board::{Board, Column},
    needs::{Kind, Need},
    reads::{ReadKind, Target},
    rules,
};
use fleet_proto::Via;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offered {
    Verb(Verb),
    Read(ReadKind),
    Dismiss,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub what: Offered,
    pub title: &'static str,
    /// Why it cannot be done now.
    pub obstacle: Option<Refusal>,
}

impl Offered {
    pub fn name(self) -> &'static str {
        match self {
            Self::Verb(verb) => verb.name(),
            Self::Read(kind) => kind.into(),
            Self::Dismiss => "dismiss",
        }
    }

    /// What the captain would most likely do about it.
    fn likeliest(need: &Need) -> Self {
        match need.kind {
            Kind::Prompt if let Some(verb) = choose::verb_for(need) => Self::Verb(verb),
            Kind::Stopped if need.stoppage().is_some_and(|it| it.is_shared()) => {
                Self::Verb(Verb::Resume)
            }
            Kind::Stopped | Kind::Failed | Kind::Silent => Self::Read(ReadKind::Chat),
            Kind::Call => Self::Verb(Verb::Answer),
            Kind::Merge if need.card().is_some_and(|it| it.awaits_validation()) => {
                Self::Verb(Verb::Message)
            }
            Kind::Merge if need.card().is_some_and(|it| it.may_have_a_change()) => {
                Self::Read(ReadKind::Diff)
            }
            Kind::Merge => Self::Verb(Verb::Approve),
            Kind::Question | Kind::Blocked => Self::Verb(Verb::Reply),
            Kind::Undelivered => Self::Verb(Verb::TellAgain),
            Kind::Supervisor | Kind::Blind => Self::Verb(Verb::Message),
            Kind::Report => Self::Read(ReadKind::Report),
            Kind::Prompt => Self::Read(ReadKind::Screen),
        }
    }

    fn applies(self, about: &About) -> bool {
        match self {
            Self::Verb(verb) => (verb.spec().applies)(about),
            Self::Read(ReadKind::Chat)
                if about.card().is_some_and(|it| {
                    it.column == Column::Charted || (it.is_call() && it.task().is_none())
                }) =>
            {
                false
            }
            Self::Read(ReadKind::Diff) => about.card().is_some_and(|it| {
                matches!(it.column, Column::Underway | Column::AwaitingMerge)
                    || (it.is_call() && it.task().is_some())
            }),
            Self::Read(kind) => kind.title().is_some() && kind.takes(&about.target()),
            Self::Dismiss => about.need().is_some_and(|need| need.can_be_dismissed()),
        }
    }

    fn title(self, about: &About) -> &'static str {
        match self {
            Self::Verb(verb) => (verb.spec().title)(about),
            Self::Read(kind) => kind.title().unwrap_or_default(),
            Self::Dismiss => "Dismiss",
        }
    }
}

impl Board {
    /// For the member whose board this is, the likeliest first.
    pub fn offers(&self, about: &About, now: i64) -> Vec<Offer> {
        let verbs = Verb::all().map(Offered::Verb);
        let all = verbs.chain(ReadKind::all().map(Offered::Read));
        let mut offers: Vec<Offer> = (all.chain([Offered::Dismiss]))
            .filter(|what| what.applies(about))
            .map(|what| Offer {
                what,
                title: what.title(about),
                obstacle: self.obstacle(what, about, now).err(),
            })
            .collect();
        let likeliest = about.need().map(Offered::likeliest);
        offers.sort_by_key(|offer| Some(offer.what) != likeliest);
        offers
    }

    /// Whether [`Self::offers`] has this, with no obstacle.
    pub fn check_offered(&self, what: Offered, about: &About, now: i64) -> Result<(), Refusal> {
        if !what.applies(about) {
            return Err(match what {
                Offered::Dismiss => Refusal::NotDismissible,
                _ => Refusal::NotOffered(what.title(about), about.name()),
            });
        }
        self.obstacle(what, about, now)
    }

    fn obstacle(&self, what: Offered, about: &About, now: i64) -> Result<(), Refusal> {
        let verb = match what {
            Offered::Dismiss => return Ok(()),
            _ if let Some(card) = about.card().filter(|card| card.is_mirror()) => {
                return Err(Refusal::OnlyAMirror(crate::words::only_a_mirror(card)));
            }
            _ if self.role != Role::Captain => return Err(Refusal::OnlyAViewer),
            Offered::Read(ReadKind::Screen) => return check_has_agent(about),
            Offered::Read(_) => return Ok(()),
            Offered::Verb(Verb::Approve)
                if about.card().is_some_and(|it| it.awaits_validation()) =>
            {
                return Err(Refusal::NotValidated);
            }
            Offered::Verb(verb) => verb,
        };
        match (verb.spec().delivery, about.receipt()) {
            (Delivery::ReceiptStep(step), Some(receipt)) => {
                return step(receipt, self.situation(now), "").map(drop);
            }
            (Delivery::Agent { .. }, _) => check_has_agent(about)?,
            _ => {}
        }
        rules::check_home(verb, about.home())?;
        let pending = match (verb.spec().binding, about.call()) {
            (Binding::Call, Some(call)) if call.answered => {
                let first = self.answered_first(&call.home_id, call.id());
                return Err(first.unwrap_or(Refusal::Answered));
            }
            (Binding::Call, Some(call)) => self.pending_decision(call, now).map(|it| &**it),
            (Binding::Need, _) => about.receipt().filter(|it| it.is_pending(now)),
            _ => None,
        };
        pending.map_or(Ok(()), |receipt| Err(Refusal::by_rival(receipt)))
    }
}

/// Through `fm-on.sh` it cannot be known that a task has none.
fn check_has_agent(about: &About) -> Result<(), Refusal> {
    let (home, target) = (about.home(), about.target());
    let has_none = about.card().is_some_and(|card| card.task().is_none());
    match target {
        Target::Task(id) if has_none && home.live && home.via() != Via::FmOn => {
            Err(Refusal::NoAgent(id.to_string()))
        }
        _ => Ok(()),
    }
}
