//! Words for a home's first mate. About a task they name it, and about a receipt they correct it.

use super::*;
use crate::{Refusal, board::Board, receipts::Receipt, words};
use fleet_proto::text;

pub(super) static SPEC: Spec = Spec {
    word: "message",
    past: "message",
    title: |about| match about {
        About::Receipt(..) => "Correct",
        _ => "Message Firstmate",
    },
    effect,
    result: |_| String::new(),
    applies: |about| match about {
        About::Receipt(_, receipt) => receipt.stage.is_done(),
        About::Other(_) => false,
        About::Need(_) | About::Card(_) | About::FirstMate(_) => true,
    },
    permission: Permission::Captain,
    binding: Binding::Nothing,
    delivery: Delivery::Words {
        notice: |action| action.words().into(),
    },
    can_be_held: true,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[Input::words("Message")],
    build,
    check: |_| Ok(()),
};

fn effect(about: &About, board: &Board) -> String {
    let first_mate = about.its_first_mate(board);
    match (about, about.task()) {
        (About::Receipt(_, receipt), _) => {
            let subject = words::subject(receipt);
            format!("To {first_mate}, about your {subject}. The record stays as it is.")
        }
        (_, "") => format!("To {first_mate}."),
        (_, task) => format!("To {first_mate}. It names {task}, and decides nothing."),
    }
}

fn build(about: &About, given: &Fields, _now: i64) -> Result<Action, Refusal> {
    let words = match (about, about.task(), given.get("text")) {
        (.., "") => return Err(Refusal::Empty),
        (About::Receipt(_, receipt), _, typed) => correction(receipt, typed),
        (_, "", typed) => typed.into(),
        (_, task, typed) => words::opening_about(task) + typed,
    };
    Ok(Action::new(Verb::Message, "").with("text", words))
}

fn correction(receipt: &Receipt, typed: &str) -> String {
    let action = receipt.action();
    let earlier = match action.words() {
        "" => String::new(),
        said => format!(" (\"{}\")", text::brief(&text::line(said), 120)),
    };
    let subject = words::join([action.word(), &action.task], " for ");
    format!("Correction to my {subject}{earlier}: {typed}")
}
