//! Tells the first mate to merge a finished task. Fleet Deck itself merges nothing.

use super::*;
use crate::{Refusal, needs::Kind, words};

pub(super) static SPEC: Spec = Spec {
    word: "approve",
    past: "approved",
    title: |_| "Approve",
    effect: |about, board| {
        let (first_mate, task) = (about.its_first_mate(board), about.task());
        let commit = about
            .card()
            .and_then(|card| card.change())
            .map(|it| format!(" at commit {}", words::short(&it.head)));
        format!(
            "Tell {first_mate} to check {task} again and merge it{}?",
            commit.unwrap_or_default()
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
    inputs: &[],
    build,
    check: |_| Ok(()),
};

fn build(about: &About, _: &Fields, _now: i64) -> Result<Action, Refusal> {
    let need = about.the_need()?;
    if need.card().is_some_and(|card| card.awaits_validation()) {
        return Err(Refusal::NotValidated);
    }
    let (url, pull_head) = need.pull_request();
    let action = Action::new(Verb::Approve, need.id())
        .with("url", url)
        .with("digest", need.digest());
    Ok(match need.card().and_then(|card| card.change()) {
        Some(change) => action
            .with("head", &change.head)
            .with("branch", &change.branch)
            .with(
                "unread_head",
                words::unread_head(change).unwrap_or_default(),
            ),
        None => action.with("head", pull_head),
    })
}

fn notice(action: &Action) -> String {
    let what = match (action.field("url"), action.field("branch")) {
        ("", "") => "its branch".to_owned(),
        ("", branch) => format!("the branch {branch}"),
        (url, _) => url.to_owned(),
    };
    let what = words::join([&what, action.field("head")], " at head ");
    let caution = match action.field("unread_head") {
        "" => String::new(),
        other => format!(
            " The pull request was last seen at {other}, which the captain has not read and does not approve."
        ),
    };
    format!(
        "The captain approves the merge of {}: {what}.{caution} Check it again, and merge it if it is unchanged and green.",
        action.task
    )
}
