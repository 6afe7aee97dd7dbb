//! What a form says of itself, before anything is sent.

use crate::{Refusal, board::Card, rules};
use fleet_proto::DecisionCard;

pub const COMPLETE: &str = "Complete the task";
pub const RELEASE: &str = "Release the task, so that its work goes on";
pub const GO_AHEAD: &str = "Go ahead.";
pub const RECONCILE_HINT: &str = "ask the owner whether this call still stands";
pub const HOLD_HINT: &str = "it goes by itself then, within a day";
pub const PUT_OFF_HINT: &str = "The question stays as it is, and can be answered at any time.";

pub fn hold_until_it_returns(label: &str) -> String {
    format!("Hold this until {label} returns")
}

pub fn unread_card(why: &str) -> String {
    format!("Its decision card cannot be read: {why}")
}

/// Why a call whose card was not read takes no answer. `None` if it is not known to have a card.
pub fn unseen_options(call: &Card) -> Option<&'static str> {
    let why = "Its options have not been seen, so it cannot be answered until they can be read. Your draft is kept.";
    (!call.row().card_stamp.is_empty()).then_some(why)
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

/// A refusal for someone who has a form in front of them, and no command line.
pub fn on_a_form(refusal: &Refusal) -> String {
    match refusal {
        Refusal::OfflineUnlessHeld(why) => {
            format!("{why}, so it cannot be reached. Pick Hold to send this when it returns.")
        }
        Refusal::RivalWaits { who, .. } => {
            format!("a decision of it by {who} is being held; withdraw that among the receipts")
        }
        refusal => refusal.to_string(),
    }
}

/// How a message about a task starts. Its answer is found by that.
pub fn opening_about(task: &str) -> String {
    format!("About {task}: ")
}
