//! What a captain can have done. Each verb is one file, which says all about it in a [`Spec`].

mod about;
mod action;
mod offers;
mod spec;
#[cfg(test)]
mod tests;

pub mod answer;
mod approve;
pub mod choose;
pub mod defer;
mod direct_reply;
mod end;
mod interrupt;
mod message;
pub mod press;
mod reconcile;
mod relaunch;
mod reply;
mod resume;
mod revise;
mod send_now;
mod steer;
mod tell_again;
mod withdraw;

pub use about::About;
pub use action::{Action, Fields};
pub use offers::{Offer, Offered};
pub use spec::{Binding, Delivery, Input, Permission, Shape, Spec};

/// In the order in which they are offered. The names are stored, and posted by forms.
#[derive(
    Clone, Copy, Debug, Eq, PartialEq, strum::EnumIter, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Answer,
    Defer,
    Reconcile,
    Reply,
    DirectReply,
    Approve,
    Revise,
    AnswerFirstMate,
    Choose,
    Press,
    Resume,
    Withdraw,
    SendNow,
    TellAgain,
    Message,
    Steer,
    Interrupt,
    Relaunch,
    End,
}

impl Verb {
    pub fn spec(self) -> &'static Spec {
        match self {
            Self::Answer => &answer::SPEC,
            Self::Defer => &defer::SPEC,
            Self::Reconcile => &reconcile::SPEC,
            Self::Reply => &reply::SPEC,
            Self::DirectReply => &direct_reply::SPEC,
            Self::Approve => &approve::SPEC,
            Self::Revise => &revise::SPEC,
            Self::AnswerFirstMate => &choose::OF_A_FIRST_MATE,
            Self::Choose => &choose::SPEC,
            Self::Press => &press::SPEC,
            Self::Resume => &resume::SPEC,
            Self::Withdraw => &withdraw::SPEC,
            Self::SendNow => &send_now::SPEC,
            Self::TellAgain => &tell_again::SPEC,
            Self::Message => &message::SPEC,
            Self::Steer => &steer::SPEC,
            Self::Interrupt => &interrupt::SPEC,
            Self::Relaunch => &relaunch::SPEC,
            Self::End => &end::SPEC,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it is about no longer waits for the captain once it is given.
    pub fn settles_a_need(self) -> bool {
        self.spec().binding != Binding::Nothing && self != Self::Press
    }

    /// It settles a need, and work waits until the first mate knows of it.
    pub fn is_decision(self) -> bool {
        self.settles_a_need() && !matches!(self.spec().delivery, Delivery::Agent { notice: None })
    }

    /// It does nothing in a home but tell the first mate.
    pub fn is_only_words(self) -> bool {
        matches!(self.spec().delivery, Delivery::Words { .. })
    }

    /// The action that a form asks for, bound to what its author was shown.
    pub fn build(self, about: &About, given: &Fields, now: i64) -> Result<Action, crate::Refusal> {
        let action = (self.spec().build)(about, &given.cleaned(self), now)?;
        action.check().map(|()| action)
    }
}
