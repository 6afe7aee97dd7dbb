//! Getting word of an action to the first mate who must act on it: what is said, by which ways, and
//! how far it has got. It is tried once. Only the captain asks for another try.

use super::Step;
use crate::{
    HomeId,
    board::Board,
    rules::{self, Refusal},
    words,
};
use fleet_proto::{
    Action, Note, Outcome, Receipt, Stage, Tell, Telling, Told, Verdict, action::What, text,
};

/// A first mate may reply for this long after it has acknowledged a note.
const REPLY_SECS: i64 = 86_400;

/// One way to a first mate.
#[derive(Debug, PartialEq)]
pub struct Way {
    /// The home in which the action is run.
    pub home: HomeId,
    pub action: Action,
    pub through_parent: bool,
}

/// The action does nothing in a home but tell its first mate.
pub fn is_only_words(action: &Action) -> bool {
    match &action.what {
        Some(What::Message(_) | What::Approve(_)) => true,
        Some(What::Reply(reply)) => !reply.direct,
        _ => false,
    }
}

/// The captain has decided something, so work waits until the first mate knows.
pub fn is_decision(action: &Action) -> bool {
    action.call_digest().is_some() || matches!(action.what, Some(What::Reply(_) | What::Approve(_)))
}

/// The first mate has not surely got word of it yet.
pub(crate) fn is_open(receipt: &Receipt) -> bool {
    let is_in_doubt = matches!(
        receipt.told(),
        Some(Told::Queued | Told::Failed | Told::Unsure)
    );
    matches!(receipt.told(), Some(Told::Due | Told::UnderWay))
        || (is_in_doubt && is_decision(receipt.action()))
}

/// Its note is in an inbox, and an acknowledgement or a reply may still come.
pub fn awaits_first_mate(receipt: &Receipt, now: i64) -> bool {
    receipt
        .telling
        .as_ref()
        .is_some_and(|telling| match telling.state() {
            Told::Queued => is_open(receipt) || now - telling.at < REPLY_SECS,
            Told::Acknowledged => now - telling.at < REPLY_SECS,
            _ => false,
        })
}

fn with_state(receipt: &Receipt, state: Told, now: i64) -> Receipt {
    let mut receipt = receipt.clone();
    let telling = receipt.telling.get_or_insert_default();
    (telling.state, telling.at, receipt.updated_at) = (state.into(), now, now);
    telling.in_inbox |= state == Told::Queued;
    if matches!(
        state,
        Told::Typed | Told::Queued | Told::Acknowledged | Told::Replied
    ) {
        receipt.stage = Stage::OwnerNotified.into();
    }
    receipt.wake_problem = words::wake_problem(&receipt);
    receipt
}

fn told_by(outcome: &Outcome) -> Told {
    match outcome.verdict() {
        Verdict::Done if outcome.queued => Told::Queued,
        Verdict::Done => Told::Typed,
        Verdict::Refused => Told::Failed,
        Verdict::Unknown => Told::Unsure,
    }
}

pub(super) fn after_sending(
    receipt: Receipt,
    outcome: &Outcome,
    board: &Board,
    now: i64,
) -> Receipt {
    if is_only_words(receipt.action()) {
        return match outcome.verdict() {
            Verdict::Refused => receipt,
            Verdict::Done | Verdict::Unknown => with_state(&receipt, told_by(outcome), now),
        };
    }
    if receipt.stage() != Stage::Recorded || !is_decision(receipt.action()) {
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
        Some(Told::Due) => Step::Tell(with_state(&receipt, Told::UnderWay, now)),
        _ => Step::Store(receipt),
    }
}

/// Begins another try, at the captain's word. An inbox keeps one note however often it is sent.
pub fn again(receipt: &Receipt, board: &Board, now: i64) -> Result<Receipt, String> {
    let home = board
        .home(receipt.home())
        .ok_or(Refusal::NoSuchHome.to_string())?;
    rules::check_home(receipt.action(), &home.state).map_err(|refusal| refusal.to_string())?;
    if is_only_words(receipt.action()) {
        let overtaken = |_| "what it was for has changed or closed, so it is not sent again";
        crate::needs::check_still_needed(receipt.action(), home).map_err(overtaken)?;
    }
    match receipt.told() {
        Some(Told::Typed | Told::Acknowledged | Told::Replied) => {
            Err("its first mate has been told; send a message to say more".into())
        }
        Some(_) => Ok(with_state(receipt, Told::UnderWay, now)),
        None => Err("there is nothing to tell of it; send a message".into()),
    }
}

pub fn after_telling(
    receipt: &Receipt,
    outcome: &Outcome,
    through_parent: bool,
    now: i64,
) -> Receipt {
    let (mut receipt, in_inbox) = (receipt.clone(), is_in_inbox(receipt));
    receipt.telling = Some(Telling {
        detail: outcome.text.clone(),
        through_parent,
        ..Telling::default()
    });
    with_state(
        &receipt,
        if in_inbox {
            Told::Queued
        } else {
            told_by(outcome)
        },
        now,
    )
}

fn is_in_inbox(receipt: &Receipt) -> bool {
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

/// The ways to try, in order, until one has or may have worked: the inbox or else the Herdr agent,
/// then the parent, then the tmux pane. `pane` is the one in the settings, if any is.
pub fn ways(receipt: &Receipt, board: &Board, pane: &str) -> Vec<Way> {
    let Some(home) = board.home(receipt.home()) else {
        return Vec::new();
    };
    let words = words_for_first_mate(receipt);
    let in_home = |by_tmux: bool| {
        let tell = Tell {
            text: words.clone(),
            by_tmux,
            pane: pane.into(),
        };
        Way {
            home: home.id(),
            action: Action::new("", What::Tell(tell)),
            through_parent: false,
        }
    };
    // By any other way the first mate would have it twice.
    if is_in_inbox(receipt) {
        return vec![in_home(false)];
    }
    let through_parent = board.home(&home.state.parent).map(|parent| Way {
        home: parent.id(),
        action: Action::new(&home.state.mate, What::Wake(text::line(&words))),
        through_parent: true,
    });
    [Some(in_home(false)), through_parent, Some(in_home(true))]
        .into_iter()
        .flatten()
        .collect()
}

fn words_for_first_mate(receipt: &Receipt) -> String {
    let (task, said) = (&receipt.action().task, receipt.action().words());
    let quoted = text::brief(said, 300);
    match &receipt.action().what {
        Some(What::Answer(answer)) => {
            let effect = if answer.release {
                "Its hold is released, so its work can go on"
            } else {
                "The task is completed"
            };
            format!(
                "The captain has answered {task}: \"{quoted}\". {effect}. Read the answer in your \
                 backlog, and act on it."
            )
        }
        Some(What::Reconcile(_)) => words::join(
            [
                &format!("The captain asks you to check whether {task} still needs a decision."),
                said,
            ],
            " ",
        ),
        Some(What::Defer(defer)) if defer.until.is_empty() => {
            format!("The captain has taken up the call {task} again. It is not answered yet.")
        }
        Some(What::Defer(defer)) => {
            format!(
                "The captain has put off the call {task} until {}. It is not answered.",
                defer.until
            )
        }
        Some(What::Reply(reply)) => {
            let name = match reply.key.as_str() {
                "" => task.clone(),
                key => format!("{task} [key={key}]"),
            };
            if reply.direct {
                format!(
                    "The captain has replied to {name} directly, and that key is closed: \
                     \"{quoted}\""
                )
            } else {
                format!("The captain replies to {name}. Pass this on, and close its key: {said}")
            }
        }
        Some(What::Approve(approve)) => {
            let what = match (approve.url.as_str(), approve.head.as_str()) {
                ("", _) => "its branch".to_owned(),
                (url, "") => url.to_owned(),
                (url, head) => format!("{url} at head {head}"),
            };
            format!(
                "The captain approves the merge of {task}: {what}. Check it again, and merge it \
                 if it is unchanged and green."
            )
        }
        _ => said.to_owned(),
    }
}
