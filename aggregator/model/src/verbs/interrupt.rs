//! Interrupts a task's agent.

use super::*;

pub(super) static SPEC: Spec = Spec {
    word: "interrupt",
    past: "interrupt",
    title: |_| "Interrupt",
    effect: |about, board| format!("Interrupt {}?", about.its_agent(board)),
    result: |_| String::new(),
    applies: |about| about.card().is_some(),
    permission: Permission::Controls,
    binding: Binding::Nothing,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 3,
    inputs: &[],
    build: |about, given, _| Ok(Action::of_inputs(Verb::Interrupt, about.task(), given)),
    check: |_| Ok(()),
};
