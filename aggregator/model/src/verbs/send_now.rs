//! Ends a decision's wait for an undo.

use super::*;
use crate::{
    Refusal,
    receipts::{Receipt, Situation, Stage, Step, Wait},
};

pub(super) static SPEC: Spec = Spec {
    word: "send_now",
    past: "send_now",
    title: |_| "Send now",
    effect: |_, _| "It can then no longer be undone.".into(),
    result: |_| String::new(),
    applies: |about| about.receipt().is_some_and(Receipt::awaits_undo),
    permission: Permission::Captain,
    binding: Binding::Nothing,
    delivery: Delivery::ReceiptStep(step),
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[],
    build: |about, _, _| Ok(Action::on_receipt(Verb::SendNow, about.the_receipt()?.id())),
    check: |_| Ok(()),
};

fn step(receipt: &Receipt, at: Situation, _who: &str) -> Result<Step, Refusal> {
    if !receipt.awaits_undo() {
        return Ok(Step::Wait);
    }
    Ok(Step::Store(receipt.moved(
        Stage::Waiting(Wait::Turn),
        "",
        at.now,
    )))
}
