//! What is said of an action: before it is sent, and afterwards.

use super::join;
use crate::{
    board::{Board, Card},
    receipts::telling,
    rules,
};
use fleet_proto::{Receipt, Stage, Told, Typing, action::What, text};

pub fn subject(receipt: &Receipt) -> String {
    let name = join([&receipt.label, &receipt.action().task], "/");
    format!("{} {name}", receipt.action().verb())
}

/// What an action that was taken has done.
fn effect(receipt: &Receipt) -> String {
    match &receipt.action().what {
        Some(What::Answer(answer)) if answer.release => "recorded, and the work is released".into(),
        Some(What::Answer(_)) => "recorded, and the task is completed".into(),
        Some(What::Reconcile(_)) => "a re-check is requested".into(),
        Some(What::Defer(defer)) if defer.until.is_empty() => "brought back".into(),
        Some(What::Defer(defer)) => format!("put off until {}", defer.until),
        Some(What::Reply(reply)) if reply.direct => {
            "sent to the worker, and its key is closed".into()
        }
        _ if receipt.told().is_some_and(|told| told != Told::Typed) => String::new(),
        _ if telling::is_only_words(receipt.action()) => receipt.text.clone(),
        _ => join(["done", &receipt.text], ": "),
    }
}

/// Why the first mate may not know. Empty if nothing is amiss.
pub(crate) fn wake_problem(receipt: &Receipt) -> String {
    let Some(telling) = &receipt.telling else {
        return String::new();
    };
    match telling.state() {
        Told::Due | Told::UnderWay => "the first mate is being told".into(),
        Told::Waiting if telling.typing() == Typing::Unread => {
            join(["the first mate has yet to read it", &telling.detail], ": ")
        }
        Told::Waiting => join(
            ["it waits until the first mate is ready", &telling.detail],
            ": ",
        ),
        Told::Failed => join(["the first mate was not told", &telling.detail], ": "),
        Told::Unsure => join(
            ["the first mate may not have been told", &telling.detail],
            ": ",
        ),
        Told::Typed | Told::Queued | Told::Acknowledged | Told::Replied => String::new(),
    }
}

/// How far word has got towards the first mate.
pub fn told(receipt: &Receipt) -> String {
    match (receipt.told(), receipt.stage()) {
        (Some(Told::Typed), _) | (None, Stage::OwnerNotified) => "the first mate was told".into(),
        (Some(Told::Queued), _) => {
            let reminder = receipt
                .telling
                .as_ref()
                .map_or("", |telling| &telling.detail);
            join(
                ["in the first mate's inbox, not yet acknowledged", reminder],
                "; ",
            )
        }
        (Some(Told::Acknowledged), _) => "the first mate has acknowledged it".into(),
        (Some(Told::Replied), _) => format!(
            "the first mate replied: {}",
            text::brief(reply(receipt), 200)
        ),
        _ => receipt.wake_problem.clone(),
    }
}

/// The title of the need that it is, while its first mate may not have it.
pub(crate) fn undelivered(receipt: &Receipt) -> &'static str {
    match (receipt.told(), telling::is_decision(receipt.action())) {
        (Some(Told::Queued), true) => "The first mate has not acknowledged your decision",
        (Some(Told::Queued), false) => "The first mate has not acknowledged your message",
        (Some(Told::Waiting), true) => "Your decision still waits for the first mate",
        (Some(Told::Waiting), false) => "Your message still waits for the first mate",
        (_, true) => "The first mate may not know of your decision",
        (_, false) => "The first mate may not have your message",
    }
}

pub fn reply(receipt: &Receipt) -> &str {
    receipt
        .telling
        .as_ref()
        .map_or("", |telling| &telling.reply)
}

/// Such as `recorded, and the task is completed; the first mate was told`.
pub fn outcome(receipt: &Receipt) -> String {
    if receipt.stage().is_done() || receipt.told() == Some(Told::Waiting) {
        return join([effect(receipt), told(receipt)], "; ");
    }
    join([receipt.stage().word(), &receipt.text], ": ")
}

/// One word for where a receipt stands, such as `held`, `recorded` or `acknowledged`.
pub fn standing(receipt: &Receipt) -> &'static str {
    match (receipt.told(), receipt.stage()) {
        (Some(Told::Due | Told::UnderWay), stage) => stage.word(),
        (Some(told), _) => told.word(),
        (None, Stage::OwnerNotified) => Told::Typed.word(),
        (None, stage) => stage.word(),
    }
}

/// Why nothing can be decided about a call as it was read, whatever the captain picks.
pub fn obstacle(call: &Card, board: &Board, now: i64) -> Option<String> {
    let home = board.home(&call.home_id);
    let Some(current) = home.and_then(|home| home.call(call.id())) else {
        return Some("This call has closed. Your draft is kept.".into());
    };
    let is_same = rules::question_id(current) == rules::question_id(call)
        && current.row().digest == call.row().digest
        && current.row().card_stamp == call.row().card_stamp;
    let obstacle = match board.pending_decision(call, now).map(Receipt::stage) {
        _ if !is_same => {
            "The question has changed. Close this and open it again: your draft is kept."
        }
        _ if board.has_lost_server() => {
            "Nothing can be sent or held without the team server. Your draft is kept."
        }
        Some(Stage::Held) => {
            "An answer to this call is being held. It can be cancelled among the receipts."
        }
        Some(_) => "An earlier answer to this call may have arrived. That is being found out.",
        None if current.source.read_only.is_empty() => return None,
        None => {
            return Some(format!(
                "It cannot be answered here: {}.",
                current.source.read_only
            ));
        }
    };
    Some(obstacle.into())
}

/// What an answer will do. `releases` is `None` while the captain has not chosen.
pub fn what_an_answer_does(call: &Card, releases: Option<bool>, board: &Board) -> String {
    let does = match releases {
        Some(true) => "releases the held work",
        Some(false) => "completes the task",
        None => "does what you pick above",
    };
    let tells = if board.policy.tells_first_mate {
        format!(", then tells the first mate of {}", call.home)
    } else {
        String::new()
    };
    format!(
        "For {}, this records the answer and {does}{tells}.",
        call.id()
    )
}

/// What telling the first mate once more would risk.
pub fn what_telling_again_does(receipt: &Receipt) -> &'static str {
    match receipt.told() {
        Some(Told::Queued) => {
            "Its inbox keeps the one note, and it is reminded of that in its pane."
        }
        Some(Told::Unsure) => {
            "The first try may have arrived, so the first mate may hear it twice."
        }
        Some(Told::Waiting) => {
            "It goes by itself once the first mate is ready. This only tries now."
        }
        _ => "The first mate has not heard it yet.",
    }
}

/// A message that names a task, if it is about one.
pub fn about_task(task: &str, words: &str) -> String {
    if task.is_empty() {
        words.into()
    } else {
        format!("About {task}: {words}")
    }
}

/// A message that takes back, or amends, what a receipt decided.
pub fn correction(receipt: &Receipt, words: &str) -> String {
    let action = receipt.action();
    let earlier = match action.words() {
        "" => String::new(),
        said => format!(" (\"{}\")", text::brief(&text::line(said), 120)),
    };
    let subject = join([action.verb(), &action.task], " for ");
    format!("Correction to my {subject}{earlier}: {words}")
}

/// What the captain said, as a line of a home's thread.
pub fn said(receipt: &Receipt) -> String {
    match &receipt.action().what {
        Some(What::Message(words)) => words.clone(),
        _ => {
            let name = join([receipt.action().verb(), &receipt.action().task], " ");
            join([&name, receipt.action().words()], ": ")
        }
    }
}
