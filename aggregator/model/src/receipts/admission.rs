//! The first step of an order.

use super::{Order, Receipt, Situation, Stage, Step, Wait, sending};
use crate::{Refusal, needs, rules};

fn draft(order: Order, who: &str, at: Situation) -> Receipt {
    let home = at.board.home(&order.home);
    let call = home.and_then(|home| home.report().hold(&order.action.task));
    Receipt {
        label: home.map(|it| it.state.label.clone()).unwrap_or_default(),
        card_stamp: call.map(|it| it.card_stamp.clone()).unwrap_or_default(),
        is_for_a_mate: home.is_some_and(|it| it.has_mate(&order.action.task)),
        ..Receipt::of(order, who, at.now)
    }
}

fn check_no_rival(receipt: &Receipt, at: Situation) -> Result<(), Refusal> {
    let rival = at.rival(receipt);
    rival.map_or(Ok(()), |rival| Err(Refusal::by_rival(rival)))
}

/// It is a slip only if nothing else has been done about the task since.
fn check_not_repeated(receipt: &Receipt, at: Situation) -> Result<(), Refusal> {
    let action = receipt.action();
    let window = action.verb.spec().repeat_secs;
    let earlier = at.pending.iter().chain(at.board.receipts.iter());
    let latest = earlier
        .filter(|it| it.home() == receipt.home() && it.action().task == action.task)
        .filter(|it| !it.stage.is_void())
        .max_by_key(|it| (it.created_at, it.id()));
    match latest.filter(|it| window > 0 && it.action() == action) {
        Some(twin) if at.now - twin.created_at < window || twin.needs_a_courier(at.now) => {
            Err(Refusal::Repeated(twin.id().into()))
        }
        _ => Ok(()),
    }
}

fn check(receipt: &Receipt, at: Situation) -> Result<(), Refusal> {
    let (order, verb) = (&receipt.order, receipt.action().verb);
    let home = at.board.home(&order.home).ok_or(Refusal::NoSuchHome)?;
    order.action.check()?;
    rules::check_home(verb, &home.state)?;
    check_no_rival(receipt, at)?;
    if order.action.call_digest().is_some()
        && let Some(refusal) = at.board.answered_first(&order.home, &order.action.task)
    {
        return Err(refusal);
    }
    check_not_repeated(receipt, at)?;
    needs::check_still_needed(&order.action, home)?;
    let would_be_held = order.may_wait_for_host && verb.spec().can_be_held;
    if home.is_down() && !would_be_held {
        return Err(sending::offline(verb, sending::why_offline(home)));
    }
    Ok(())
}

/// What [`admit`] would refuse, for a form to say while it is still on screen.
pub fn check_order(order: &Order, at: Situation) -> Result<(), Refusal> {
    check(&draft(order.clone(), "", at), at)
}

pub fn admit(order: Order, who: &str, at: Situation) -> Step {
    let receipt = draft(order, who, at);
    if let Err(refusal) = check(&receipt, at) {
        return Step::Store(receipt.moved(Stage::Refused, refusal, at.now));
    }
    if let Ok(until) = receipt.action().field("not_before").parse()
        && until > at.now
    {
        let text = "it goes when the limit has reset";
        return Step::Store(receipt.moved(Stage::Waiting(Wait::Reset { until }), text, at.now));
    }
    match receipt.order.undo_secs {
        Some(seconds @ 1..) if receipt.action().verb.spec().can_be_undone => {
            // Part of this second has gone already.
            let until = at.now + 1 + i64::from(seconds);
            Step::Store(receipt.moved(Stage::Waiting(Wait::Undo { until }), "", at.now))
        }
        _ => sending::depart(&receipt, at),
    }
}

/// What a deck stores of an order before it sends that to a team server, whose receipt replaces it.
pub fn entrust(order: Order, who: &str, at: Situation) -> Result<Receipt, Refusal> {
    let receipt = draft(order, who, at);
    check_no_rival(&receipt, at)?;
    let text = match receipt.action().verb.is_decision() {
        true => "the team server has not confirmed it; it is asked again when it is back",
        false => "the team server has not confirmed it; it is not sent again, so look at the agent",
    };
    Ok(receipt.moved(Stage::Unknown, text, at.now))
}
