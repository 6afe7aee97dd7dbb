//! The steps from the end of a wait to the home's verdict.

use super::{Awaits, LAPSE_SECS, Receipt, Situation, Stage, Step, Wait, telling, waiting};
use crate::{
    Refusal,
    board::{Board, HomeView},
    rules,
    verbs::{Action, Delivery, Verb, answer},
};
use fleet_proto::{DecisionCard, Hindrance, Outcome, Verdict};

/// The digest of no question. A home that gets it runs no intake, but still says whether it has
/// recorded this receipt's answer before.
const ONLY_ASK_IF_RECORDED: &str = "no question";
/// A send that has lasted this long holds up no other. The home's own lock still keeps them apart.
const TURN_SECS: i64 = 30;

pub(super) fn why_offline(home: &HomeView) -> String {
    format!("{} is {}", home.state.label, home.state.link().word())
}

pub(super) fn offline(verb: Verb, why: String) -> Refusal {
    match verb.spec().can_be_held {
        true => Refusal::OfflineUnlessHeld(why),
        false => Refusal::Offline(why),
    }
}

fn takes_the_intake(receipt: &Receipt) -> bool {
    let delivery = receipt.action().verb.spec().delivery;
    matches!(delivery, Delivery::Intake { .. })
}

/// Whether another decision has the home's intake, or has waited longer for it.
fn is_queued(receipt: &Receipt, at: Situation) -> bool {
    let mut others = at.beside(receipt).filter(|other| takes_the_intake(other));
    takes_the_intake(receipt)
        && others.any(|other| match other.stage {
            Stage::Sending => at.now - other.updated_at < TURN_SECS,
            Stage::Waiting(Wait::Turn) => {
                (other.created_at, other.id()) < (receipt.created_at, receipt.id())
            }
            _ => false,
        })
}

fn sending(receipt: &Receipt, now: i64) -> Step {
    Step::Send(Receipt {
        tries: receipt.tries + 1,
        ..receipt.moved(Stage::Sending, "", now)
    })
}

/// The step of a receipt that has nothing to wait for but its host and its turn.
pub(super) fn depart(receipt: &Receipt, at: Situation) -> Step {
    let down = at.board.home(receipt.home()).filter(|home| home.is_down());
    match down {
        Some(home) => Step::Store(without_host(receipt, why_offline(home), at.now)),
        None if !is_queued(receipt, at) => sending(receipt, at.now),
        None if receipt.stage == Stage::Waiting(Wait::Turn) => Step::Wait,
        None => Step::Store(queued(receipt, at.now)),
    }
}

fn queued(receipt: &Receipt, now: i64) -> Receipt {
    let text = "it goes after the earlier decisions for that home";
    receipt.moved(Stage::Waiting(Wait::Turn), text, now)
}

/// A decision from a board waits even if nobody asked for that, as its author has moved on.
fn without_host(receipt: &Receipt, why: String, now: i64) -> Receipt {
    let (order, verb) = (&receipt.order, receipt.action().verb);
    let is_wanted = order.may_wait_for_host || (order.undo_secs.is_some() && verb.is_decision());
    if !(is_wanted && verb.spec().can_be_held) {
        return receipt.moved(Stage::Refused, offline(verb, why), now);
    }
    let text = format!("{why}; it goes when that returns, within a day");
    receipt.moved(Stage::Waiting(Wait::Host), text, now)
}

/// The step of a stored receipt that no living process is in the middle of.
pub fn next(receipt: &Receipt, at: Situation) -> Step {
    match receipt.stage {
        _ if receipt.awaits() != Awaits::Nothing => waiting::next(receipt, at.board, at.now),
        Stage::Sending => {
            let next = match takes_the_intake(receipt) {
                true => "it will be checked",
                false => "it is not sent again, so look at the agent",
            };
            let outcome = Outcome::unknown(format!("the deck stopped while sending; {next}"));
            Step::Store(after_sending(receipt, &outcome, at.board, at.now))
        }
        Stage::Waiting(Wait::Undo { until } | Wait::Reset { until }) if at.now < until => {
            Step::Wait
        }
        Stage::Waiting(_) if at.now - receipt.created_at >= LAPSE_SECS => {
            let why = "it lapsed: the home did not return within a day";
            Step::Store(telling::never_sent(receipt, why, at.now))
        }
        _ if receipt.is_pending(at.now) => go_on(receipt, at),
        _ => telling::next(receipt, at.now),
    }
}

fn go_on(receipt: &Receipt, at: Situation) -> Step {
    let (age, rested) = (at.now - receipt.created_at, at.now - receipt.updated_at);
    if let Some(later) = superseded_by(receipt, at) {
        let text = format!("another answer to it has taken its place (receipt {later})");
        return Step::Store(receipt.moved(Stage::Refused, text, at.now));
    }
    // Another deck of this account may have other settings, so it is left for that one.
    let home = at.board.home(receipt.home());
    let verb = receipt.action().verb;
    let Some(home) = home.filter(|home| rules::check_home(verb, &home.state).is_ok()) else {
        return Step::Wait;
    };
    let is_ready = match receipt.stage {
        Stage::Waiting(Wait::Undo { .. } | Wait::Turn) => home.state.live || home.is_down(),
        // A host may be back before its home is.
        _ => home.takes_answers() && rested >= (age / 8).clamp(1, 15),
    };
    match waiting::is_still_needed(receipt, at.board) {
        _ if !is_ready => Step::Wait,
        _ if receipt.stage == Stage::Unknown => sending(receipt, at.now),
        Some(true) => depart(receipt, at),
        Some(false) => Step::Store(receipt.moved(Stage::Refused, Refusal::Changed, at.now)),
        None if home.is_down() => depart(receipt, at),
        None => Step::Wait,
    }
}

/// Two routes that turn out to lead to one home may each have held an answer. The later one stands.
fn superseded_by<'a>(receipt: &'a Receipt, at: Situation<'a>) -> Option<&'a str> {
    let rank = |it: &'a Receipt| (it.stage.wait().is_none(), it.created_at, it.id());
    let rival = at.rival(receipt)?;
    (receipt.stage.wait().is_some() && rank(rival) > rank(receipt)).then(|| rival.id())
}

/// The action to send for a receipt, given its call's decision card as that is now.
pub fn prepare(receipt: &Receipt, card: &DecisionCard, board: &Board) -> Result<Action, Refusal> {
    let mut action = receipt.action().clone();
    if action.verb != Verb::Answer {
        return Ok(action);
    }
    let home = board.home(receipt.home());
    let call = home.and_then(|home| home.report().hold(&action.task));
    // Through fm-on.sh the board's stamp may lag behind the card's own.
    let stamps = [&*card.stamp, call.map_or("", |call| &call.card_stamp)];
    let is_other = |stamp: &&str| !stamp.is_empty() && *stamp != receipt.card_stamp;
    let is_regenerated = !receipt.card_stamp.is_empty() && stamps.iter().any(is_other);
    let checked = match answer::check_card(&action, card) {
        Ok(()) if is_regenerated => Err(Refusal::Changed),
        checked => checked,
    };
    match checked {
        Err(_) if receipt.tries > 1 => action = action.with("digest", ONLY_ASK_IF_RECORDED),
        checked => checked?,
    }
    let label = answer::labelled(card, action.words()).unwrap_or_default();
    Ok(action.with("label", label).with("author", &receipt.who))
}

/// The receipt after a try that did nothing, for a cause that passes.
pub(super) fn after_hindrance(receipt: &Receipt, outcome: &Outcome, now: i64) -> Option<Receipt> {
    let why = outcome.text.clone();
    let untried = Receipt {
        tries: receipt.tries.saturating_sub(1),
        ..receipt.clone()
    };
    Some(match outcome.hindrance() {
        Hindrance::None => return None,
        // That says nothing of the earlier try.
        _ if untried.tries > 0 => untried.moved(
            Stage::Unknown,
            format!("{why}; it will be checked again"),
            now,
        ),
        Hindrance::Busy => queued(&untried, now),
        Hindrance::Unreachable => without_host(&untried, why, now),
    })
}

pub fn after_sending(receipt: &Receipt, outcome: &Outcome, board: &Board, now: i64) -> Receipt {
    if receipt.action().verb.is_only_words() {
        return telling::after_first_try(receipt, outcome, false, now);
    }
    if let Some(hindered) = after_hindrance(receipt, outcome, now) {
        return hindered;
    }
    let stage = match outcome.verdict() {
        Verdict::Done => Stage::Recorded,
        // That says nothing of the earlier try.
        Verdict::Refused if outcome.not_tried && receipt.tries > 1 => Stage::Unknown,
        Verdict::Refused => Stage::Refused,
        Verdict::Unknown => Stage::Unknown,
    };
    let mut receipt = receipt.moved(stage, &outcome.text, now);
    if stage == Stage::Recorded {
        receipt.recorded_at = now;
    }
    telling::after_sending(receipt, outcome, board, now)
}
