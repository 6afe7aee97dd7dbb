//! Words that wait for a first mate: to be typed once it is ready, or to be read once they are.
//!
//! A check types nothing and is not stored. Only what it finds is.

use super::{
    Awaits, LAPSE_SECS, Receipt, Step, Told,
    telling::{after_telling, is_in_inbox, under_way},
};
use crate::{
    board::{Board, Card},
    needs::check_still_needed,
};
use fleet_proto::{Outcome, Typing, Verdict};
use std::sync::Arc;

/// Since when its first mate has been kept from it.
pub(crate) fn since(receipt: &Receipt) -> i64 {
    receipt.created_at.max(receipt.recorded_at)
}

/// Whether earlier words for the same first mate are still to be typed. These must not pass them,
/// as they may be their correction.
pub fn is_behind(receipt: &Receipt, others: &[Arc<Receipt>]) -> bool {
    let is_earlier = |other: &Arc<Receipt>| {
        // One that is under way has a detail only if it has waited.
        let is_untyped = other.telling.as_ref().is_some_and(|it| match it.state {
            Told::Waiting => it.awaits == Awaits::Readiness,
            Told::UnderWay => !it.in_inbox && !it.detail.is_empty(),
            _ => false,
        });
        is_untyped
            && other.home() == receipt.home()
            && (other.created_at, other.id()) < (receipt.created_at, receipt.id())
    };
    receipt.awaits() != Awaits::Reading && !is_in_inbox(receipt) && others.iter().any(is_earlier)
}

/// `Some(false)` if it is a reply or an approval whose need has changed or closed, and `None` while
/// that cannot be told.
pub(super) fn is_still_needed(receipt: &Receipt, board: &Board) -> Option<bool> {
    let home = board.home(receipt.home())?;
    // Word of what a home has taken is owed whatever has happened since.
    if receipt.stage.is_done() || check_still_needed(receipt.action(), home).is_ok() {
        return Some(true);
    }
    let is_read = |card: &Arc<Card>| card.id() == receipt.action().task && card.task().is_some();
    let is_known = home.lists_all_of("in_flight")
        || (home.takes_answers() && !home.report().filling && home.cards.iter().any(is_read));
    is_known.then_some(false)
}

/// Ends a wait that has lasted too long, or has lost its purpose.
pub(super) fn next(receipt: &Receipt, board: &Board, now: i64) -> Step {
    let has_lapsed = now - receipt.updated_at >= LAPSE_SECS;
    let outcome = match receipt.awaits() {
        Awaits::Reading if has_lapsed => Outcome::unknown("it did not read it within a day"),
        _ if has_lapsed => Outcome::refused("it was not ready for a day"),
        Awaits::Readiness if is_still_needed(receipt, board) == Some(false) => {
            Outcome::refused("what it was for changed or closed while it waited")
        }
        _ => return Step::Wait,
    };
    Step::Store(after_telling(receipt, &outcome, false, now))
}

/// The step that follows from a check of its first mate's pane.
pub fn after_check(
    receipt: &Receipt,
    found: &Outcome,
    through_parent: bool,
    board: &Board,
    now: i64,
) -> Step {
    let after = |outcome: &Outcome| after_telling(receipt, outcome, through_parent, now);
    let changed = match (receipt.awaits(), found.typing()) {
        (Awaits::Nothing, _) => return Step::Wait,
        _ if found.verdict() == Verdict::Done => after(found),
        (Awaits::Reading, Typing::Ready | Typing::Waits) => after(&Outcome::unknown(
            "it was typed, and its transcript does not have it",
        )),
        (Awaits::Readiness, Typing::Ready) if is_still_needed(receipt, board) == Some(true) => {
            return Step::Tell(under_way(receipt, now));
        }
        (_, Typing::Ready) => return Step::Wait,
        // Whatever else is in the way, such as a lost host or a restart of the agent, may pass.
        (awaits, _) => after(&found.clone().with_typing(awaits.into())),
    };
    let standing = |it: &Receipt| {
        (
            it.told(),
            it.awaits(),
            it.telling.clone().map(|it| it.detail),
        )
    };
    match standing(&changed) == standing(receipt) {
        true => Step::Wait,
        false => Step::Store(changed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        board::tests::home,
        needs::tests::{NOW, action_for, add_task, board_with, receipt},
        receipts::{self, Stage, Wait, telling},
        verbs::{Action, Verb},
    };
    use fleet_proto::Bearings;

    fn found(typing: Typing) -> Outcome {
        match typing {
            Typing::None | Typing::Unread => Outcome::done("typed"),
            Typing::Waits | Typing::Ready => Outcome::refused("it has a draft"),
        }
        .with_typing(typing)
    }

    fn after_trying(action: Action, typing: Typing) -> Receipt {
        let sending = receipt(action, Stage::Sending, None);
        telling::after_first_try(&sending, &found(typing), false, NOW)
    }

    fn message(typing: Typing) -> Receipt {
        after_trying(Action::new(Verb::Message, "").with("text", "hello"), typing)
    }

    fn standing(step: &Step) -> Option<(Stage, Told)> {
        step.receipt().map(|it| (it.stage, it.told().unwrap()))
    }

    #[test]
    fn only_words_that_were_never_typed_are_typed_by_a_check() {
        use {Stage::*, Typing::*};
        let board = board_with(&home("h", Bearings::default()), Vec::new());
        let lost_host = Outcome::not_tried("reef is offline");
        for (typing, outcome, expected) in [
            (Waits, found(Waits), Option::None),
            (
                Waits,
                lost_host.clone(),
                Some((Waiting(Wait::Agent), Told::Waiting)),
            ),
            (Waits, found(Ready), Some((Sending, Told::UnderWay))),
            (Waits, found(None), Some((OwnerNotified, Told::Typed))),
            (Unread, found(Unread), Option::None),
            (Unread, lost_host, Some((Recorded, Told::Waiting))),
            (Unread, found(Ready), Some((Recorded, Told::Unsure))),
            (Unread, found(None), Some((OwnerNotified, Told::Typed))),
        ] {
            let step = after_check(&message(typing), &outcome, false, &board, NOW + 5);
            assert_eq!(standing(&step), expected, "{typing:?} {outcome:?}");
            assert_eq!(
                matches!(step, Step::Tell(_)),
                expected == Some((Sending, Told::UnderWay))
            );
        }
    }

    #[test]
    fn a_wait_ends_after_a_day_and_is_then_a_need() {
        let quiet = home("h", Bearings::default());
        let (board, later) = (board_with(&quiet, Vec::new()), NOW + LAPSE_SECS);
        assert_eq!(
            receipts::next(&message(Typing::Waits), board.situation(later - 1)),
            Step::Wait
        );
        let lapsed = receipts::next(&message(Typing::Waits), board.situation(later));
        assert_eq!(standing(&lapsed), Some((Stage::Refused, Told::Failed)));
        let board = board_with(&quiet, lapsed.receipt().into_iter().cloned().collect());
        assert_eq!(board.needs(later).waiting[0].id(), "first-mate");
    }

    #[test]
    fn an_approval_is_not_typed_once_its_pull_request_has_changed() {
        let mut home = home("h", Bearings::default());
        add_task(&mut home, "ready", "done", 5);
        let approval = action_for(&home, Verb::Approve, "");
        let waiting = after_trying(approval, Typing::Waits);
        home.report.as_mut().unwrap().tasks[0].pr = "https://example.com/pull/2".into();
        let board = board_with(&home, Vec::new());
        assert_eq!(
            after_check(&waiting, &found(Typing::Ready), false, &board, NOW),
            Step::Wait
        );
        assert_eq!(
            standing(&next(&waiting, &board, NOW)),
            Some((Stage::Refused, Told::Failed))
        );
    }

    #[test]
    fn later_words_wait_only_behind_those_that_are_not_typed_yet() {
        let later = Receipt {
            created_at: NOW + 1,
            ..message(Typing::Waits)
        };
        let is_behind_one =
            |typing| is_behind(&later, &[message(typing).into(), later.clone().into()]);
        assert!(is_behind(
            &later,
            &[under_way(&message(Typing::Waits), NOW).into()]
        ));
        assert_eq!(
            [Typing::Waits, Typing::Unread].map(is_behind_one),
            [true, false]
        );
    }
}
