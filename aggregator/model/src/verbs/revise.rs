//! Sends a finished task back through its first mate. A form gives `text`, and the `comments` that
//! [`crate::review::Review::quoted`] makes.

use super::{spec::MESSAGE_BYTES, *};
use crate::{Refusal, needs::Kind, words};

pub(super) static SPEC: Spec = Spec {
    word: "revise",
    past: "sent back",
    title: |_| "Ask for changes",
    effect: |about, board| {
        format!(
            "To {}, who has them made. It is not merged meanwhile.",
            about.its_first_mate(board)
        )
    },
    result: |_| String::new(),
    applies: |about| about.need().is_some_and(|need| need.kind == Kind::Merge),
    permission: Permission::Captain,
    binding: Binding::Need,
    delivery: Delivery::Words { notice },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 600,
    inputs: &[
        Input {
            if_empty: Some("only the comments"),
            ..Input::words("Note")
        },
        Input {
            name: "comments",
            if_empty: Some("none"),
            ..Input::words("Comments")
        },
    ],
    build: |about, given, _| {
        let need = about.the_need()?;
        let head = need
            .card()
            .and_then(|card| card.change())
            .map_or(need.pull_request().1, |it| &it.head);
        Ok(Action::of_inputs(Verb::Revise, need.id(), given)
            .with("head", head)
            .with("digest", need.digest()))
    },
    check: |action| match action.words().len() + action.field("comments").len() {
        0 => Err(Refusal::Empty),
        bytes if bytes > MESSAGE_BYTES => Err(Refusal::TooManyBytes {
            bytes,
            limit: MESSAGE_BYTES,
        }),
        _ => Ok(()),
    },
};

fn notice(action: &Action) -> String {
    let what = words::join([&action.task, action.field("head")], " at head ");
    let request = format!(
        "The captain asks for changes to {what}. Do not merge it. Have these made, and bring it back:"
    );
    words::join([&request, action.words(), action.field("comments")], "\n\n")
}
