//! Asks a call's owner to check whether it still stands. That closes nothing.

use super::*;
use crate::{rules, words};

pub(super) static SPEC: Spec = Spec {
    word: "reconcile",
    past: "re-check asked",
    title: |_| "Reconcile",
    effect: |_, _| "Ask the owner whether this call still stands.".into(),
    result: |_| "a re-check is requested".into(),
    applies: |about| about.call().is_some(),
    permission: Permission::Captain,
    binding: Binding::Call,
    delivery: Delivery::Intake { notice },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 60,
    inputs: &[Input {
        name: "text",
        label: "Note for the owner",
        shape: Shape::Line(rules::LINE_BYTES),
        if_empty: Some("none"),
    }],
    build: |about, given, _| {
        let call = about.the_call()?;
        Ok(Action::new(Verb::Reconcile, call.id())
            .with("text", given.get("text"))
            .with("digest", &call.row().digest))
    },
    check: |_| Ok(()),
};

fn notice(action: &Action) -> String {
    let task = &action.task;
    let request = format!("The captain asks you to check whether {task} still needs a decision.");
    words::join([&request, action.words()], " ")
}
