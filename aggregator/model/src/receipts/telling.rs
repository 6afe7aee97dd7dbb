//! Getting word of an action to the first mate who must act on it: what is said, by which ways, and
//! how far it has got. It is typed once. Only the captain asks for another try.

use super::{Awaits, Receipt, Stage, Step, Telling, Told, Wait, sending};
use crate::{HomeId, board::Board, words};
use fleet_proto::{Note, Outcome, Tell, Typing, Verdict, act_request::Request};

/// A first mate may reply for this long after it has acknowledged a note.
const REPLY_SECS: i64 = 86_400;

/// It does not repeat the note, so the first mate acts on that once.
pub const INBOX_REMINDER: &str =
    "A note from the captain waits in your inbox. Read it, and acknowledge it.";

/// One way to a first mate.
#[derive(Debug, PartialEq)]
pub struct Way {
    /// The home that is asked.
    pub home: HomeId,
    pub request: Request,
    pub through_parent: bool,
}

/// The first mate has not surely got word of it yet.
pub(crate) fn is_open(receipt: &Receipt) -> bool {
    let is_sure = |told| matches!(told, Told::Typed | Told::Acknowledged | Told::Replied);
    receipt.told().is_some_and(|told| !is_sure(told))
}

/// Its note is in an inbox, and an acknowledgement or a reply may still come.
pub fn awaits_first_mate(receipt: &Receipt, now: i64) -> bool {
    receipt
        .telling
        .as_ref()
        .is_some_and(|telling| match telling.state {
            Told::Queued => true,
            Told::Acknowledged => now - telling.at < REPLY_SECS,
            _ => false,
        })
}

fn with_state(receipt: &Receipt, state: Told, now: i64) -> Receipt {
    let mut receipt = receipt.clone();
    let telling = receipt.telling.get_or_insert_default();
    (telling.state, telling.at, receipt.updated_at) = (state, now, now);
    telling.in_inbox |= state == Told::Queued;
    telling.awaits = Awaits::Nothing;
    if matches!(
        state,
        Told::Typed | Told::Queued | Told::Acknowledged | Told::Replied
    ) {
        receipt.stage = Stage::OwnerNotified;
    }
    receipt.wake_problem = words::wake_problem(&receipt);
    receipt
}

pub(crate) fn under_way(receipt: &Receipt, now: i64) -> Receipt {
    let mut receipt = with_state(receipt, Told::UnderWay, now);
    if receipt.stage.wait().is_some() {
        // It can no longer be withdrawn.
        receipt.stage = Stage::Sending;
    }
    receipt
}

fn told_by(outcome: &Outcome) -> Told {
    match outcome.verdict() {
        Verdict::Done if outcome.queued => Told::Queued,
        _ if outcome.typing() != Typing::None => Told::Waiting,
        Verdict::Done => Told::Typed,
        Verdict::Refused => Told::Failed,
        Verdict::Unknown => Told::Unsure,
    }
}

/// What is to be told of an action that has just been sent to its home.
pub(super) fn after_sending(
    receipt: Receipt,
    outcome: &Outcome,
    board: &Board,
    now: i64,
) -> Receipt {
    if receipt.stage != Stage::Recorded || receipt.action().notice().is_none() {
        receipt
    } else if outcome.woke_owner {
        with_state(&receipt, Told::Typed, now)
    } else if board.policy.tells_first_mate {
        with_state(&receipt, Told::Due, now)
    } else {
        receipt
    }
}

pub(super) fn next(receipt: &Receipt, now: i64) -> Step {
    if receipt.told() != Some(Told::UnderWay) {
        return Step::Wait;
    }
    let outcome = Outcome::unknown("the deck stopped while telling it");
    Step::Store(after_telling(receipt, &outcome, false, now))
}

/// The step that follows a send or a telling: the telling, if that is due.
pub fn start(receipt: Receipt, now: i64) -> Step {
    match receipt.told() {
        Some(Told::Due) => Step::Tell(under_way(&receipt, now)),
        _ => Step::Store(receipt),
    }
}

/// Refuses what has waited in vain. A message has no need that would come back, so it becomes one.
pub(super) fn never_sent(receipt: &Receipt, why: &str, now: i64) -> Receipt {
    match receipt.action().verb.is_decision() {
        true => receipt.moved(Stage::Refused, why, now),
        false => after_telling(receipt, &Outcome::refused(why), false, now),
    }
}

pub fn after_telling(
    receipt: &Receipt,
    outcome: &Outcome,
    through_parent: bool,
    now: i64,
) -> Receipt {
    let outcome = match is_in_inbox(receipt) && !outcome.queued {
        true => &after_reminding(outcome),
        false => outcome,
    };
    let mut receipt = receipt.clone();
    if receipt.action().verb.is_only_words() && receipt.recorded_at == 0 {
        follow_words(&mut receipt, outcome, now);
    }
    receipt.telling = Some(Telling {
        detail: outcome.text.clone(),
        through_parent,
        ..Telling::default()
    });
    let mut receipt = with_state(&receipt, told_by(outcome), now);
    receipt.telling.get_or_insert_default().awaits = outcome.typing().into();
    receipt.wake_problem = words::wake_problem(&receipt);
    receipt
}

/// An action that is only words has got as far as they have.
fn follow_words(receipt: &mut Receipt, outcome: &Outcome, now: i64) {
    let stage = match (outcome.verdict(), outcome.typing()) {
        (Verdict::Done, _) => Stage::Recorded,
        // That says nothing of the earlier try.
        _ if receipt.stage == Stage::Unknown => Stage::Unknown,
        (_, Typing::Waits) => Stage::Waiting(Wait::Agent),
        (Verdict::Refused, _) => Stage::Refused,
        (Verdict::Unknown, _) => Stage::Unknown,
    };
    receipt.stage = stage;
    receipt.text.clone_from(&outcome.text);
    if stage == Stage::Recorded {
        receipt.recorded_at = now;
    }
}

/// Ends the first try of an action that is only words. A refusal then is seen by whoever sent it,
/// or on the need that it leaves standing, and so leaves nothing to tell.
pub fn after_first_try(
    receipt: &Receipt,
    outcome: &Outcome,
    through_parent: bool,
    now: i64,
) -> Receipt {
    if let Some(hindered) = sending::after_hindrance(receipt, outcome, now) {
        return hindered;
    }
    let mut tried = after_telling(receipt, outcome, through_parent, now);
    let is_seen = receipt.action().verb.is_decision() || !receipt.order.may_wait_for_host;
    if tried.stage == Stage::Refused && is_seen {
        (tried.telling, tried.wake_problem) = (None, String::new());
    }
    tried
}

pub fn is_in_inbox(receipt: &Receipt) -> bool {
    receipt
        .telling
        .as_ref()
        .is_some_and(|telling| telling.in_inbox)
}

/// The receipt with what the inbox says of its note, if that is news.
pub fn after_reading(receipt: &Receipt, note: &Note, now: i64) -> Option<Receipt> {
    let state = match (note.reply.is_empty(), note.acknowledged) {
        (false, _) => Told::Replied,
        (true, true) => Told::Acknowledged,
        (true, false) => return None,
    };
    if !awaits_first_mate(receipt, now) || receipt.told() == Some(state) {
        return None;
    }
    let mut receipt = with_state(receipt, state, now);
    receipt
        .telling
        .get_or_insert_default()
        .reply
        .clone_from(&note.reply);
    Some(receipt)
}

/// Leaves its words in the inbox, if the home has one.
pub fn way_to_inbox(receipt: &Receipt) -> Way {
    Way {
        home: receipt.home().into(),
        request: Request::Note(receipt.action().notice().unwrap_or_default()),
        through_parent: false,
    }
}

/// The ways to its first mate's pane, to be tried until one finds it: from its own home, and then
/// from its parent.
pub fn ways_to_pane(receipt: &Receipt, board: &Board, tell: Tell) -> Vec<Way> {
    let Some(home) = board.home(receipt.home()) else {
        return Vec::new();
    };
    let through_parent = board.home(&home.state.parent).map(|parent| {
        let tell = Tell {
            mate: home.state.mate.clone(),
            pane: String::new(),
            ..tell.clone()
        };
        Way {
            home: parent.id(),
            request: Request::Tell(tell),
            through_parent: true,
        }
    });
    let in_home = Way {
        home: home.id(),
        request: Request::Tell(tell),
        through_parent: false,
    };
    let mut ways: Vec<Way> = [in_home].into_iter().chain(through_parent).collect();
    // Only the way by which it was typed can tell what has become of it.
    if let Some(typed) = receipt
        .telling
        .as_ref()
        .filter(|it| it.awaits == Awaits::Reading)
    {
        ways.retain(|way| way.through_parent == typed.through_parent);
    }
    ways
}

/// The outcome for a note in the inbox, given that of the reminder in its first mate's pane.
pub fn after_reminding(reminded: &Outcome) -> Outcome {
    let why = &reminded.text;
    match (reminded.verdict(), reminded.typing()) {
        (_, Typing::Waits) => {
            Outcome::queued(format!("a reminder waits: {why}")).with_typing(Typing::Waits)
        }
        (Verdict::Done, _) => Outcome::queued("it has been reminded in its pane"),
        (Verdict::Refused, _) => Outcome::queued(format!("nothing wakes it: {why}")),
        (Verdict::Unknown, _) => Outcome::queued(format!("a reminder may not have arrived: {why}")),
    }
}
