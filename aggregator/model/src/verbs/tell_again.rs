//! Tells a first mate once more. An inbox keeps one note however often it is sent.

use super::*;
use crate::{
    Refusal, needs,
    receipts::{Awaits, Receipt, Situation, Step, Told, telling},
    rules, words,
};

pub(super) static SPEC: Spec = Spec {
    word: "tell_again",
    past: "tell_again",
    title: |_| "Tell again",
    effect: |about, board| {
        about
            .receipt()
            .map_or_else(String::new, |it| effect(it, &about.its_first_mate(board)))
    },
    result: |_| String::new(),
    applies: |about| about.receipt().is_some_and(telling::is_open),
    permission: Permission::Captain,
    binding: Binding::Nothing,
    delivery: Delivery::ReceiptStep(step),
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[],
    build: |about, _, _| {
        Ok(Action::on_receipt(
            Verb::TellAgain,
            about.the_receipt()?.id(),
        ))
    },
    check: |_| Ok(()),
};

fn effect(receipt: &Receipt, first_mate: &str) -> String {
    let risk = match receipt.told() {
        Some(Told::Queued) => {
            "Its inbox keeps the one note, and it is reminded of that in its pane."
        }
        Some(Told::Unsure) => {
            "The first try may have arrived, so the first mate may hear it twice."
        }
        Some(Told::Waiting) => {
            "It goes by itself once the first mate is ready. This only tries now."
        }
        _ => "The first mate has not heard it yet.",
    };
    format!(
        "Tell {first_mate} of your {}? {risk}",
        words::subject(receipt)
    )
}

fn step(receipt: &Receipt, at: Situation, _who: &str) -> Result<Step, Refusal> {
    let (action, home) = (receipt.action(), at.board.home(receipt.home()));
    let home = home.ok_or(Refusal::NoSuchHome)?;
    rules::check_home(action.verb, &home.state)?;
    if action.verb.is_only_words() {
        needs::check_still_needed(action, home).map_err(|_| Refusal::Overtaken)?;
    }
    let again = telling::under_way(receipt, at.now);
    match receipt.told().ok_or(Refusal::NothingToTell)? {
        Told::Typed | Told::Acknowledged | Told::Replied => Err(Refusal::AlreadyTold),
        _ if receipt.awaits() == Awaits::Reading => Err(Refusal::Unread),
        // A host types once for each try, and this one asks for a new reminder.
        Told::Queued => Ok(Step::Tell(Receipt {
            tries: receipt.tries + 1,
            ..again
        })),
        _ => Ok(Step::Tell(again)),
    }
}
