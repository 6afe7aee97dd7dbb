//! Tells the first mate to merge a finished task. Fleet Deck itself merges nothing.

use super::*;
use crate::{Refusal, needs::Kind};

pub(super) static SPEC: Spec = Spec {
    word: "approve",
    past: "approved",
    title: |_| "Approve",
    effect: |about, board| {
        let (first_mate, task) = (about.its_first_mate(board), about.task());
        format!("Tell {first_mate} to check {task} again and merge it?")
    },
    result: |_| String::new(),
    applies: |about| about.need().is_some_and(|need| need.kind == Kind::Merge),
    permission: Permission::Captain,
    binding: Binding::Need,
    delivery: Delivery::Words { notice },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 600,
    inputs: &[],
    build,
    check: |_| Ok(()),
};

fn build(about: &About, _: &Fields, _now: i64) -> Result<Action, Refusal> {
    let need = about.the_need()?;
    let (url, head) = need.pull_request();
    Ok(Action::new(Verb::Approve, need.id())
        .with("url", url)
        .with("head", head)
        .with("digest", need.digest()))
}

fn notice(action: &Action) -> String {
    let what = match (action.field("url"), action.field("head")) {
        ("", _) => "its branch".to_owned(),
        (url, "") => url.to_owned(),
        (url, head) => format!("{url} at head {head}"),
    };
    format!(
        "The captain approves the merge of {}: {what}. Check it again, and merge it if it is \
         unchanged and green.",
        action.task
    )
}
