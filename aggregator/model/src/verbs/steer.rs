//! Types words to a task's agent.

use super::*;

pub(super) static SPEC: Spec = Spec {
    word: "steer",
    past: "steer",
    title: |_| "Steer",
    effect: |about, board| {
        format!(
            "Type this to {}, if it is ready for it.",
            about.its_agent(board)
        )
    },
    result: |_| String::new(),
    applies: |about| about.card().is_some(),
    permission: Permission::Controls,
    binding: Binding::Nothing,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[Input::words("Text")],
    build: |about, given, _| Ok(Action::of_inputs(Verb::Steer, about.task(), given)),
    check: |_| Ok(()),
};
