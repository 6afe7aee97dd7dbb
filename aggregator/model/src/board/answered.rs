//! Which of a home's listed calls have been decided, so that they are not put to the captain again.

use super::{Policy, health};
use crate::{
    receipts::Receipt,
    verbs::{Verb, answer},
};
use fleet_proto::{HomeState, Recheck};

/// An answer closes its call at once. One that is listed after this long has been asked again.
const ANSWER_HIDES_SECS: i64 = 120;
/// Nothing in a row shows that it was put off and has been brought back by someone else.
const DEFERRAL_HIDES_SECS: i64 = 20;
/// A reconcile request leaves its call open. One that is listed after this long still stands.
const RECONCILE_HIDES_SECS: i64 = 15 * 60;

/// Until when this receipt hides its call, if the home still lists the very call that it decided.
pub(super) fn hides_until(
    receipt: &Receipt,
    home: &HomeState,
    policy: Policy,
    now: i64,
) -> Option<i64> {
    let action = receipt.action();
    let recorded_at = receipt.stage.is_done().then_some(receipt.recorded_at)?;
    let until = match action.verb {
        // The old cards of an offline home go on listing an answered call.
        Verb::Answer if !home.live => i64::MAX,
        Verb::Answer => recorded_at + ANSWER_HIDES_SECS,
        Verb::Defer => recorded_at + DEFERRAL_HIDES_SECS,
        Verb::Reconcile => recorded_at + RECONCILE_HIDES_SECS,
        _ => return None,
    };
    if now >= until {
        return None;
    }
    let call = health::report(home).hold(&action.task)?;
    let hold = call.hold.as_ref();
    let is_back = hold.is_some_and(|hold| match action.verb {
        // Its answer is on record and it is held all the same, so it has been asked again.
        Verb::Answer => {
            hold.receipts.iter().any(|id| id == receipt.id())
                || ![0, hold.round].contains(&answer::round(action))
        }
        Verb::Defer => action.field("until").is_empty(),
        _ => hold.recheck() == Recheck::None,
    });
    let is_same_card = !policy.new_card_is_a_new_call || call.card_stamp == receipt.card_stamp;
    let is_same_call = action.call_digest() == Some(&call.digest) && call.opened_at <= recorded_at;
    (is_same_call && is_same_card && !is_back).then_some(until)
}
