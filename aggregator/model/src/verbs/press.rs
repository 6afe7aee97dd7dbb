//! Presses one key at a dialog that is not recognised.

use super::*;
use crate::Refusal;

/// Each with what a key pad shows for it.
pub const KEYS: [(&str, &str); 8] = [
    ("up", "↑"),
    ("down", "↓"),
    ("left", "←"),
    ("right", "→"),
    ("tab", "Tab"),
    ("space", "Space"),
    ("enter", "Enter"),
    ("esc", "Esc"),
];

pub(super) static SPEC: Spec = Spec {
    word: "press",
    past: "pressed a key",
    title: |_| "Press a key",
    effect: |about, board| {
        format!(
            "Each key goes to {}, if its screen is still the same.",
            about.its_agent(board)
        )
    },
    result: |_| String::new(),
    applies: |about| about.need().and_then(choose::verb_for) == Some(Verb::Press),
    permission: Permission::Controls,
    binding: Binding::Need,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[Input {
        name: "key",
        label: "Key",
        shape: Shape::Word,
        if_empty: None,
    }],
    build: |about, given, _| {
        let need = about.the_need()?;
        Ok(Action::of_inputs(Verb::Press, need.id(), given).with("digest", need.digest()))
    },
    check: |action| match KEYS.iter().any(|(key, _)| *key == action.field("key")) {
        true => Ok(()),
        false => Err(Refusal::NoSuchOption(
            action.field("key").into(),
            KEYS.map(|(key, _)| key).join(", "),
        )),
    },
};
