//! The life of a receipt, as pure steps. The rim stores what each gives, and carries it out.
//!
//! ```text
//! admit ─┬─ refused
//!        ├─ held ─────┐  next, once the home takes answers
//!        └─ sending ◄─┴──────────────── outcome unknown
//!              └─ prepare, after_sending ─┬─ recorded ── the first mate is told (`telling`)
//!                                         └─ refused, or outcome unknown
//! ```
//!
//! An action that is only words is also held while its first mate is not ready (`waiting`).

pub mod telling;
#[cfg(test)]
mod tests;
pub mod waiting;

use crate::{
    board::{Board, HomeView},
    rules::{self, Refusal},
};
use fleet_proto::{
    Action, DecisionCard, Happening, Link, Order, Outcome, Receipt, Stage, Told, Verdict,
    action::What,
};

/// How long an answer is held, or an unknown outcome is pursued.
pub const LAPSE_SECS: i64 = 86_400;
/// The same words to the same need within this time are taken for a slip.
const REPEAT_SECS: i64 = 600;
/// The digest of no question. A home that gets it runs no intake, but still says whether it has
/// recorded this receipt's answer before.
const ONLY_ASK_IF_RECORDED: &str = "no question";

/// What is to be done about a receipt. Each that holds one is stored before anything else happens.
#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    Store(Receipt),
    /// Send its action to its home.
    Send(Receipt),
    /// Tell its home's first mate.
    Tell(Receipt),
}

impl Step {
    /// What is to be stored.
    pub fn receipt(&self) -> Option<&Receipt> {
        match self {
            Self::Wait => None,
            Self::Store(receipt) | Self::Send(receipt) | Self::Tell(receipt) => Some(receipt),
        }
    }
}

fn decides_a_call(receipt: &Receipt) -> bool {
    receipt.action().call_digest().is_some()
}

/// It may yet reach its home, or may have without our knowing.
pub fn is_pending(receipt: &Receipt, now: i64) -> bool {
    match receipt.stage() {
        Stage::Held | Stage::Sending => true,
        Stage::Unknown => {
            decides_a_call(receipt) && now.saturating_sub(receipt.created_at) < LAPSE_SECS
        }
        Stage::Recorded | Stage::OwnerNotified | Stage::Refused => false,
    }
}

/// Some process is in the middle of it, unless that process has died.
pub fn is_in_hand(receipt: &Receipt) -> bool {
    receipt.stage() == Stage::Sending || receipt.told() == Some(Told::UnderWay)
}

/// Nothing more will come of it, and it asks nothing of the captain.
pub fn is_settled(receipt: &Receipt, now: i64) -> bool {
    !is_pending(receipt, now) && !telling::is_open(receipt)
}

/// It was held, or its outcome was unknown, and only then was it refused.
pub(crate) fn was_refused_later(receipt: &Receipt) -> bool {
    let was_held = receipt.order.as_ref().is_some_and(|order| order.hold);
    let has_lapsed = receipt.updated_at - receipt.created_at >= LAPSE_SECS;
    receipt.stage() == Stage::Refused && (has_lapsed || receipt.tries > u32::from(!was_held))
}

pub(crate) fn recorded_at(receipt: &Receipt) -> Option<i64> {
    // A receipt of version 0.1 has no time of its own for that.
    let time = if receipt.recorded_at > 0 {
        receipt.recorded_at
    } else {
        receipt.updated_at
    };
    receipt.stage().is_done().then_some(time)
}

fn moved(receipt: &Receipt, stage: Stage, text: impl ToString, now: i64) -> Receipt {
    Receipt {
        stage: stage.into(),
        text: text.to_string(),
        updated_at: now,
        ..receipt.clone()
    }
}

fn sending(receipt: &Receipt, now: i64) -> Receipt {
    // An unknown outcome from version 0.1 has been tried, though it did not count.
    let earlier = receipt.tries.max(u32::from(
        receipt.stage() == Stage::Unknown && receipt.updated_at > 0,
    ));
    Receipt {
        tries: earlier + 1,
        ..moved(receipt, Stage::Sending, "", now)
    }
}

fn draft(order: Order, who: &str, board: &Board, now: i64) -> Receipt {
    let home = board.home(&order.home);
    let call = home
        .zip(order.action.as_ref())
        .and_then(|(home, it)| home.report().hold(&it.task));
    Receipt {
        label: home
            .map(|home| home.state.label.clone())
            .unwrap_or_default(),
        card_stamp: call.map(|call| call.card_stamp.clone()).unwrap_or_default(),
        order: Some(order),
        who: who.into(),
        created_at: now,
        ..Receipt::default()
    }
}

fn check<'a>(receipt: &Receipt, board: &'a Board) -> Result<&'a HomeView, Refusal> {
    let home = board.home(receipt.home()).ok_or(Refusal::NoSuchHome)?;
    rules::check_action(receipt.action())?;
    rules::check_home(receipt.action(), &home.state)?;
    Ok(home)
}

/// The pending decision of the same call, if there is one. Of two, chance would pick the winner.
pub fn rival<'a>(
    receipt: &Receipt,
    stored: &'a [Receipt],
    board: &Board,
    now: i64,
) -> Option<&'a Receipt> {
    let call = board.call_decided_by(receipt)?;
    stored.iter().find(|other| {
        other.id() != receipt.id()
            && is_pending(other, now)
            && board.call_decided_by(other).as_ref() == Some(&call)
    })
}

fn check_no_rival(
    receipt: &Receipt,
    stored: &[Receipt],
    board: &Board,
    now: i64,
) -> Result<(), Refusal> {
    match rival(receipt, stored, board, now) {
        Some(rival) if rival.stage() == Stage::Held => Err(Refusal::RivalHeld(rival.id().into())),
        Some(rival) => Err(Refusal::RivalUnsettled(rival.id().into())),
        None => Ok(()),
    }
}

/// A reply or an approval leaves its need standing for a while, which invites the same again.
fn check_not_repeated(
    receipt: &Receipt,
    stored: &[Receipt],
    board: &Board,
    now: i64,
) -> Result<(), Refusal> {
    if !matches!(
        receipt.action().what,
        Some(What::Reply(_) | What::Approve(_))
    ) {
        return Ok(());
    }
    let is_twin = |other: &&Receipt| {
        (other.home(), other.action()) == (receipt.home(), receipt.action())
            && other.stage() != Stage::Refused
            && (now - other.created_at < REPEAT_SECS || waiting::is_waiting(other))
    };
    match stored.iter().chain(board.receipts.iter()).find(is_twin) {
        Some(twin) => Err(Refusal::Repeated(twin.id().into())),
        None => Ok(()),
    }
}

/// The first step of an order. `stored` must be read, and the result stored, in one transaction.
pub fn admit(order: Order, who: &str, stored: &[Receipt], board: &Board, now: i64) -> Step {
    let receipt = draft(order, who, board, now);
    let checked = check(&receipt, board).and_then(|home| {
        check_no_rival(&receipt, stored, board, now)?;
        check_not_repeated(&receipt, stored, board, now)?;
        crate::needs::check_still_needed(receipt.action(), home)?;
        Ok(home)
    });
    match checked {
        Err(refusal) => Step::Store(moved(&receipt, Stage::Refused, refusal, now)),
        Ok(home) if matches!(home.state.link(), Link::Online | Link::Connecting) => {
            Step::Send(sending(&receipt, now))
        }
        Ok(home) => {
            let why = format!("{} is {}", home.state.label, home.state.link().word());
            Step::Store(unsent(&receipt, &why, now))
        }
    }
}

/// What a deck stores of an order before it sends that to a team server, whose receipt replaces it.
pub fn entrust(
    order: Order,
    who: &str,
    stored: &[Receipt],
    board: &Board,
    now: i64,
) -> Result<Receipt, Refusal> {
    let receipt = draft(order, who, board, now);
    check_no_rival(&receipt, stored, board, now)?;
    let text = if decides_a_call(&receipt) {
        "the team server has not confirmed it; it is asked again when it is back"
    } else {
        "the team server has not confirmed it; it is not sent again, so look at the agent"
    };
    Ok(moved(&receipt, Stage::Unknown, text, now))
}

/// This try sent nothing, because the home could not be reached.
pub fn unsent(receipt: &Receipt, why: &str, now: i64) -> Receipt {
    let may_be_held = receipt.order.as_ref().is_some_and(|order| order.hold);
    let (stage, next) = if receipt.tries > 1 {
        (Stage::Unknown, "it will be checked again")
    } else if !decides_a_call(receipt) {
        (Stage::Refused, "nothing was sent")
    } else if may_be_held {
        (
            Stage::Held,
            "a deck or team server must be running to deliver it, within a day",
        )
    } else {
        (
            Stage::Refused,
            "nothing was sent, but the answer can be held for it (--hold)",
        )
    };
    Receipt {
        tries: receipt.tries.saturating_sub(1),
        ..moved(receipt, stage, format!("{why}; {next}"), now)
    }
}

/// The step of a stored receipt that no living process has in hand.
pub fn next(receipt: &Receipt, board: &Board, now: i64) -> Step {
    let (age, rested) = (now - receipt.created_at, now - receipt.updated_at);
    match receipt.stage() {
        _ if waiting::is_waiting(receipt) => waiting::next(receipt, board, now),
        Stage::Sending => {
            let next = if decides_a_call(receipt) {
                "it will be checked"
            } else {
                "it is not sent again, so look at the agent"
            };
            let text = format!("the deck stopped while sending; {next}");
            Step::Store(after_sending(receipt, &Outcome::unknown(text), board, now))
        }
        Stage::Held if age >= LAPSE_SECS => {
            let text = "it lapsed: the home did not return within a day";
            Step::Store(moved(receipt, Stage::Refused, text, now))
        }
        // Another deck of this account may have other settings, so a refusal leaves it for that
        // one.
        _ if is_pending(receipt, now) => match check(receipt, board) {
            // A host may be back before its home is.
            Ok(home) if home.takes_answers() && rested >= (age / 8).clamp(1, 15) => {
                Step::Send(sending(receipt, now))
            }
            _ => Step::Wait,
        },
        _ => telling::next(receipt, now),
    }
}

/// The action to send for a receipt, given its call's decision card as that is now. `Err` is the
/// receipt's end.
pub fn prepare(
    receipt: &Receipt,
    card: &DecisionCard,
    board: &Board,
    now: i64,
) -> Result<Action, Box<Receipt>> {
    let mut action = receipt.action().clone();
    let Some(What::Answer(answer)) = &mut action.what else {
        return Ok(action);
    };
    let home = board.home(receipt.home());
    let call = home.and_then(|home| home.report().hold(&action.task));
    // Through fm-on.sh the board's stamp may lag behind the card's own.
    let stamps = [&*card.stamp, call.map_or("", |call| &call.card_stamp)];
    let is_other = |stamp: &&str| !stamp.is_empty() && *stamp != receipt.card_stamp;
    let is_regenerated = !receipt.card_stamp.is_empty() && stamps.iter().any(is_other);
    let checked = match rules::check_card(answer, card) {
        Ok(()) if is_regenerated => Err(Refusal::Changed),
        checked => checked,
    };
    match checked {
        Ok(()) => {}
        Err(_) if receipt.tries > 1 => answer.digest = ONLY_ASK_IF_RECORDED.into(),
        Err(refusal) => return Err(moved(receipt, Stage::Refused, refusal, now).into()),
    }
    answer.label = rules::labelled(card, &answer.text).unwrap_or_default();
    answer.author.clone_from(&receipt.who);
    Ok(action)
}

pub fn after_sending(receipt: &Receipt, outcome: &Outcome, board: &Board, now: i64) -> Receipt {
    if telling::is_only_words(receipt.action()) {
        return telling::after_first_try(receipt, outcome, false, now);
    }
    let stage = match outcome.verdict() {
        Verdict::Done => Stage::Recorded,
        // That says nothing of the earlier try.
        Verdict::Refused if outcome.not_tried && receipt.tries > 1 => Stage::Unknown,
        Verdict::Refused => Stage::Refused,
        Verdict::Unknown => Stage::Unknown,
    };
    let mut receipt = moved(receipt, stage, &outcome.text, now);
    if stage == Stage::Recorded {
        receipt.recorded_at = now;
    }
    telling::after_sending(receipt, outcome, board, now)
}

/// Withdraws a held answer, or words that wait for a first mate.
pub fn cancel(receipt: &Receipt, who: &str, now: i64) -> Result<Receipt, String> {
    match receipt.stage() {
        Stage::Held => Ok(Receipt {
            telling: None,
            wake_problem: String::new(),
            ..moved(receipt, Stage::Refused, format!("cancelled by {who}"), now)
        }),
        stage => Err(format!(
            "only what is held can be cancelled, and this one is: {}",
            stage.word()
        )),
    }
}

/// Two programs that cannot see each other's receipts may each hold an answer. The later one
/// stands.
pub fn superseded(
    receipt: &Receipt,
    stored: &[Receipt],
    board: &Board,
    now: i64,
) -> Option<Receipt> {
    let order = |it: &Receipt| (it.stage() != Stage::Held, it.created_at, it.id().to_owned());
    let rival = rival(receipt, stored, board, now)?;
    let text = format!(
        "another answer to it has taken its place (receipt {})",
        rival.id()
    );
    (receipt.stage() == Stage::Held && order(rival) > order(receipt))
        .then(|| moved(receipt, Stage::Refused, text, now))
}

/// The line that an action adds to the history, once its home has taken it.
pub fn happening(receipt: &Receipt) -> Option<Happening> {
    let at = recorded_at(receipt)?;
    Some(Happening {
        home: receipt.home().into(),
        label: receipt.label.clone(),
        task: receipt.action().task.clone(),
        kind: receipt.action().verb().into(),
        title: fleet_proto::text::brief(receipt.action().words(), 300),
        detail: crate::words::outcome(receipt),
        who: receipt.who.clone(),
        at,
        noticed_at: at,
        ..Happening::default()
    })
}
