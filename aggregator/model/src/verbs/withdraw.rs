//! Takes back what still waits: for an undo, its host, its turn or its first mate.

use super::*;
use crate::{
    Refusal,
    receipts::{Receipt, Situation, Stage, Step, Wait},
};

pub(super) static SPEC: Spec = Spec {
    word: "withdraw",
    past: "withdraw",
    title: |about| match about.receipt().is_some_and(Receipt::awaits_undo) {
        true => "Undo",
        false => "Withdraw",
    },
    effect: |_, _| "Nothing of it will be sent.".into(),
    result: |_| String::new(),
    applies: |about| about.receipt().is_some_and(|it| it.stage.wait().is_some()),
    permission: Permission::Captain,
    binding: Binding::Nothing,
    delivery: Delivery::ReceiptStep(step),
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[],
    build: |about, _, _| {
        Ok(Action::on_receipt(
            Verb::Withdraw,
            about.the_receipt()?.id(),
        ))
    },
    check: |_| Ok(()),
};

fn step(receipt: &Receipt, at: Situation, who: &str) -> Result<Step, Refusal> {
    let how = match receipt.stage {
        Stage::Withdrawn => return Ok(Step::Wait),
        Stage::Waiting(Wait::Undo { .. }) => "undone",
        Stage::Waiting(_) => "cancelled",
        stage => return Err(Refusal::NoLongerWaits(stage.word())),
    };
    Ok(Step::Store(Receipt {
        telling: None,
        wake_problem: String::new(),
        ..receipt.moved(Stage::Withdrawn, format!("{how} by {who}"), at.now)
    }))
}
