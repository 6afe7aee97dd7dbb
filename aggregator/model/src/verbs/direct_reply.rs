//! Types a reply to the worker itself, and closes its question's key.

use super::*;
use crate::Refusal;
use fleet_proto::text;

pub(super) static SPEC: Spec = Spec {
    word: "reply",
    past: "replied",
    title: |_| "Reply",
    effect: |about, board| {
        let agent = about.its_agent(board);
        format!("To {agent}. That closes its key, and the first mate is told.")
    },
    result: |_| "sent to the worker, and its key is closed".into(),
    applies: |about| about.need().is_some_and(|it| !it.status_key().is_empty()),
    permission: Permission::Controls,
    binding: Binding::Need,
    delivery: Delivery::Agent {
        notice: Some(notice),
    },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 600,
    inputs: &[Input::words("Reply")],
    build: |about, given, _| reply::build_as(Verb::DirectReply, about, given),
    check: |action| match action.field("key") {
        "" => Err(Refusal::NoKey),
        _ => reply::check_key(action),
    },
};

fn notice(action: &Action) -> String {
    format!(
        "The captain has replied to {} directly, and that key is closed: \"{}\"",
        reply::question_name(action),
        text::brief(action.words(), 300)
    )
}
