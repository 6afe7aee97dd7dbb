//! What is said of an action: before it is sent, and afterwards.

use super::join;
use crate::{
    board::{Board, Card},
    receipts::{Awaits, Order, Receipt, Stage, Told, Wait},
    rules,
    verbs::{About, Offered, Verb},
};
use fleet_proto::text;

/// Such as `answer reef/pick-region`.
pub fn subject(receipt: &Receipt) -> String {
    subject_in(&receipt.order, &receipt.label)
}

pub fn subject_in(order: &Order, label: &str) -> String {
    let name = join([label, &order.action.task], "/");
    format!("{} {name}", order.action.word())
}

/// What an action that was taken has done.
fn effect(receipt: &Receipt) -> String {
    let action = receipt.action();
    match (action.verb.spec().result)(action) {
        result if !result.is_empty() => result,
        _ if receipt.told().is_some_and(|told| told != Told::Typed) => String::new(),
        _ if action.verb.is_only_words() => receipt.text.clone(),
        _ => join(["done", &receipt.text], ": "),
    }
}

/// Why the first mate may not know. Empty if nothing is amiss.
pub(crate) fn wake_problem(receipt: &Receipt) -> String {
    let Some(telling) = &receipt.telling else {
        return String::new();
    };
    match telling.state {
        Told::Due | Told::UnderWay => "the first mate is being told".into(),
        Told::Waiting if telling.awaits == Awaits::Reading => {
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
    match (receipt.told(), receipt.stage) {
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
    match (receipt.told(), receipt.action().verb.is_decision()) {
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
    match receipt.stage {
        stage if stage.is_done() || receipt.told() == Some(Told::Waiting) => {
            join([effect(receipt), told(receipt)], "; ")
        }
        Stage::Waiting(Wait::Undo { .. }) => "about to be sent".into(),
        Stage::Withdrawn => format!("{}, and nothing was sent", receipt.text),
        stage => join([stage.word(), &receipt.text], ": "),
    }
}

/// What came of one order in the homes with these labels, bad news first. `Err` is why there is no
/// receipt.
pub fn in_other_homes(mut results: Vec<(&str, Result<Receipt, String>)>) -> String {
    results.sort_by_key(|(_, result)| result.as_ref().is_ok_and(|it| !it.has_gone_wrong()));
    let parts = results.into_iter().map(|(label, result)| match result {
        Ok(receipt) => format!("in {label}, {}", outcome(&receipt)),
        Err(why) => format!("in {label}, {why}"),
    });
    join(parts, "; ")
}

/// One word for where a receipt stands, such as `held`, `recorded` or `acknowledged`.
pub fn standing(receipt: &Receipt) -> &'static str {
    match (receipt.told(), receipt.stage) {
        (Some(Told::Due | Told::UnderWay), stage) => stage.word(),
        (Some(told), _) => told.word(),
        (None, Stage::OwnerNotified) => Told::Typed.word(),
        (None, Stage::Withdrawn) => "withdrawn",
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
    if !is_same {
        let changed = "The question has changed. Close this and open it again: your draft is kept.";
        return Some(changed.into());
    }
    if !board.has_roster() {
        return Some("The team server is still connecting. Your draft is kept.".into());
    }
    if board.has_lost_server() {
        return Some(
            "Nothing can be sent or held without the team server. Your draft is kept.".into(),
        );
    }
    let about = About::Card(current.clone());
    let refusal = board
        .check_offered(Offered::Verb(Verb::Answer), &about, now)
        .err()?;
    Some(format!(
        "It cannot be answered here: {}.",
        super::on_a_form(&refusal)
    ))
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

/// What the captain typed and picked.
pub fn given(receipt: &Receipt) -> String {
    let action = receipt.action();
    let choices = action.choices().map(|(name, it)| match name {
        "option" => it.replace('\n', ", "),
        "comments" => it.into(),
        _ => format!("{name} {it}"),
    });
    let between = if action.verb == Verb::Revise {
        "\n\n"
    } else {
        " · "
    };
    join([receipt.words(), &join(choices, ", ")], between)
}

/// What the captain said, as a line of a home's thread.
pub fn said(receipt: &Receipt) -> String {
    match receipt.action() {
        message if message.verb == Verb::Message => message.words().into(),
        action => {
            let name = join([action.word(), &action.task], " ");
            join([name, given(receipt)], ": ")
        }
    }
}
