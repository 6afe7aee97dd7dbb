//! Replaces a task's agent with a new one.

use super::*;

pub(super) static SPEC: Spec = Spec {
    word: "relaunch",
    past: "relaunch",
    title: |_| "Relaunch",
    effect: |about, board| {
        let agent = about.its_agent(board);
        format!("Replace {agent} with a new one, in the same worktree.")
    },
    result: |_| String::new(),
    applies: |about| about.card().is_some(),
    permission: Permission::Controls,
    binding: Binding::Nothing,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 60,
    inputs: &[
        Input {
            name: "text",
            label: "Note",
            shape: Shape::Line(crate::rules::ANSWER_BYTES),
            if_empty: None,
        },
        Input {
            name: "model",
            label: "Model",
            shape: Shape::Word,
            if_empty: Some("as before"),
        },
        Input {
            name: "effort",
            label: "Effort",
            shape: Shape::Word,
            if_empty: Some("as before"),
        },
    ],
    build: |about, given, _| Ok(Action::of_inputs(Verb::Relaunch, about.task(), given)),
    check: |_| Ok(()),
};
