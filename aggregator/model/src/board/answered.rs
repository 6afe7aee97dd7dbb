//! Which of a home's listed calls have been decided, so that they are not put to the captain again.

use super::{Policy, health};
use fleet_proto::{HomeState, Receipt, Recheck, action::What};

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
    let recorded_at = crate::receipts::recorded_at(receipt)?;
    let until = match action.what.as_ref()? {
        // The old cards of an offline home go on listing an answered call.
        What::Answer(_) if !home.live => i64::MAX,
        What::Answer(_) => recorded_at + ANSWER_HIDES_SECS,
        What::Defer(_) => recorded_at + DEFERRAL_HIDES_SECS,
        What::Reconcile(_) => recorded_at + RECONCILE_HIDES_SECS,
        _ => return None,
    };
    if now >= until {
        return None;
    }
    let call = health::report(home).hold(&action.task)?;
    let hold = call.hold.as_ref();
    let is_back = hold.is_some_and(|hold| match &action.what {
        // Its answer is on record and it is held all the same, so it has been asked again.
        Some(What::Answer(answer)) => {
            hold.receipts.iter().any(|id| id == receipt.id())
                || ![0, hold.round].contains(&answer.round)
        }
        Some(What::Defer(defer)) => defer.until.is_empty(),
        _ => hold.recheck() == Recheck::None,
    });
    let is_same_card = !policy.new_card_is_a_new_call || call.card_stamp == receipt.card_stamp;
    let is_same_call = action.call_digest() == Some(&call.digest) && call.opened_at <= recorded_at;
    (is_same_call && is_same_card && !is_back).then_some(until)
}
