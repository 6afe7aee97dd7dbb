//! What a form says of itself, before anything is sent.

use super::{subject, what_telling_again_does};
use crate::{
    board::{Board, Card},
    rules,
};
use fleet_proto::{DecisionCard, HomeState, Receipt};

pub const COMPLETE: &str = "Complete the task";
pub const RELEASE: &str = "Release the task, so that its work goes on";
pub const RECONCILE_HINT: &str = "ask the owner whether this call still stands";
pub const HOLD_HINT: &str = "for up to a day; a deck or team server must be running then";
pub const PUT_OFF_HINT: &str = "The question stays as it is, and can be answered at any time.";

pub fn hold_until_it_returns(call: &Card) -> String {
    format!("Hold this answer until {} returns", call.home)
}

pub fn unread_card(why: &str) -> String {
    format!("Its decision card cannot be read: {why}")
}

/// The label of a call's text field, and the hint inside it.
pub fn answer_field(card: &DecisionCard) -> (&'static str, &str) {
    let label = if card.options.is_empty() {
        "Answer"
    } else {
        "Note"
    };
    let hint = match card.freeform_hint.as_str() {
        "" if rules::takes_free_text(card) => "type an answer or a note",
        "" => "type a note to go with the option",
        hint => hint,
    };
    (label, hint)
}

/// What a form that is not a call's is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Message,
    Correction(&'a Receipt),
    Reply,
    DirectReply,
    Approve,
    TellAgain(&'a Receipt),
    Steer,
    Interrupt,
    Relaunch,
    End,
}

impl Purpose<'_> {
    /// It is also the form's button.
    pub fn title(self) -> &'static str {
        match self {
            Self::Message => "Message Firstmate",
            Self::Correction(_) => "Correct",
            Self::Reply | Self::DirectReply => "Reply",
            Self::Approve => "Approve",
            Self::TellAgain(_) => "Tell again",
            Self::Steer => "Steer",
            Self::Interrupt => "Interrupt",
            Self::Relaunch => "Relaunch",
            Self::End => "End",
        }
    }

    /// What sending the form will do. `task` is empty if it is about none.
    pub fn effect(self, board: &Board, home: &HomeState, task: &str) -> String {
        let (label, host) = (&home.label, board.host_of(home));
        let agent = format!("the agent of {label}/{task} on {host}");
        let first_mate = format!("the first mate of {label} on {host}");
        match self {
            Self::Message if task.is_empty() => format!("To {first_mate}."),
            Self::Message => format!("To {first_mate}. It names {task}, and decides nothing."),
            Self::Correction(receipt) => format!(
                "To {first_mate}, about your {}. The record stays as it is.",
                subject(receipt)
            ),
            Self::Reply => format!("To {first_mate}, who passes it on."),
            Self::DirectReply => {
                format!("To {agent}. That closes its key, and the first mate is told.")
            }
            Self::Approve => format!("Tell {first_mate} to check {task} again and merge it?"),
            Self::TellAgain(receipt) => format!(
                "Tell {first_mate} of your {}? {}",
                subject(receipt),
                what_telling_again_does(receipt)
            ),
            Self::Steer => format!("Type this to {agent}, if it is ready for it."),
            Self::Interrupt => format!("Interrupt {agent}?"),
            Self::Relaunch => format!("Replace {agent} with a new one, in the same worktree."),
            Self::End => format!("Stop {agent}? Its worktree stays."),
        }
    }
}
