//! Answers a worker's or a mate's question or blocker, through the first mate.

use super::*;
use crate::Refusal;
use fleet_proto::is_safe_id;

pub(super) static SPEC: Spec = Spec {
    word: "reply",
    past: "replied",
    title: |_| "Reply",
    effect: |about, board| format!("To {}, who passes it on.", about.its_first_mate(board)),
    result: |_| String::new(),
    applies: |about| about.need().is_some_and(|need| need.takes_a_reply()),
    permission: Permission::Captain,
    binding: Binding::Need,
    delivery: Delivery::Words { notice },
    can_be_held: true,
    can_be_undone: true,
    // Its need stands for a while afterwards, which invites the same again.
    repeat_secs: 600,
    inputs: &[Input::words("Reply")],
    build: |about, given, _| build_as(Verb::Reply, about, given),
    check: check_key,
};

pub(super) fn build_as(verb: Verb, about: &About, given: &Fields) -> Result<Action, Refusal> {
    let need = about.the_need()?;
    Ok(Action::new(verb, need.id())
        .with("text", given.get("text"))
        .with("key", need.status_key())
        .with("digest", need.digest()))
}

/// There is no key where the status log cannot be seen.
pub(super) fn check_key(action: &Action) -> Result<(), Refusal> {
    match action.field("key") {
        key if key.is_empty() || is_safe_id(key) => Ok(()),
        key => Err(Refusal::BadId(key.into())),
    }
}

pub(super) fn question_name(action: &Action) -> String {
    match action.field("key") {
        "" => action.task.clone(),
        key => format!("{} [key={key}]", action.task),
    }
}

fn notice(action: &Action) -> String {
    let (name, words) = (question_name(action), action.words());
    format!("The captain replies to {name}. Pass this on, and close its key: {words}")
}
