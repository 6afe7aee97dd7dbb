//! What must be said of every verb. Nothing here has a default.

use super::{About, Action, Fields};
use crate::{
    Refusal,
    board::Board,
    receipts::{Receipt, Situation, Step},
};

/// Room for 8 KB and the words that are put before it. tmux takes no command of over 16 KB.
pub(super) const MESSAGE_BYTES: usize = 12_000;

pub struct Spec {
    /// Its name in JSON, in the history and in a receipt.
    pub word: &'static str,
    /// What the history says has happened.
    pub past: &'static str,
    /// The heading of its form, and its button.
    pub title: fn(&About) -> &'static str,
    /// What sending the form will do.
    pub effect: fn(&About, &Board) -> String,
    /// What it has done, once its home has taken it. Empty leaves that to the home's own words.
    pub result: fn(&Action) -> String,

    /// Whether it is offered.
    pub applies: fn(&About) -> bool,
    pub permission: Permission,
    pub binding: Binding,
    pub delivery: Delivery,
    /// Whether it may wait for a host that is offline.
    pub can_be_held: bool,
    /// Whether a board lets it wait a few seconds first.
    pub can_be_undone: bool,
    /// The same action again within this time is taken for a slip, and refused.
    pub repeat_secs: i64,

    /// What its author types.
    pub inputs: &'static [Input],
    pub build: fn(&About, &Fields, i64) -> Result<Action, Refusal>,
    /// Whatever must hold besides the shapes of its inputs.
    pub check: fn(&Action) -> Result<(), Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permission {
    /// A captain, in a home that takes writes.
    Captain,
    /// The same, where the crew controls are on.
    Controls,
}

/// What the field `digest` ties an action to. It is refused once that has changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    /// A call's row, which its home checks.
    Call,
    /// Any other need, which the board checks.
    Need,
    Nothing,
}

/// What a first mate is told of an action.
type Notice = fn(&Action) -> String;

#[derive(Clone, Copy)]
pub enum Delivery {
    /// To Firstmate's intake, one at a time for each home. Sending it again is safe.
    Intake { notice: Notice },
    /// To a task's agent, and never a second time.
    Agent { notice: Option<Notice> },
    /// To the first mate alone.
    Words { notice: Notice },
    /// Nowhere: it moves on the receipt that the field `receipt` names, for whoever asked.
    ReceiptStep(fn(&Receipt, Situation, &str) -> Result<Step, Refusal>),
}

pub struct Input {
    pub name: &'static str,
    pub label: &'static str,
    pub shape: Shape,
    /// What leaving it empty means. `None` if it may not be.
    pub if_empty: Option<&'static str>,
}

/// Each with its most bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Lines(usize),
    Line(usize),
    Word,
}

impl Input {
    /// The one field of a form for words to an agent.
    pub(super) const fn words(label: &'static str) -> Self {
        Self {
            name: "text",
            label,
            shape: Shape::Lines(MESSAGE_BYTES),
            if_empty: None,
        }
    }

    pub fn takes_lines(&self) -> bool {
        matches!(self.shape, Shape::Lines(_))
    }

    pub(super) fn check(&self, text: &str) -> Result<(), Refusal> {
        if text.contains(|c: char| c.is_control() && !(self.takes_lines() && c == '\n')) {
            return Err(Refusal::ControlCharacter);
        }
        if text.trim().is_empty() && self.if_empty.is_none() {
            return Err(Refusal::Empty);
        }
        match self.shape {
            Shape::Lines(limit) | Shape::Line(limit) if text.len() > limit => {
                let bytes = text.len();
                Err(Refusal::TooManyBytes { bytes, limit })
            }
            Shape::Word if text.starts_with('-') || text.contains(char::is_whitespace) => {
                Err(Refusal::NotOneWord(self.name))
            }
            _ => Ok(()),
        }
    }
}
