//! What may be sent, whatever the verb. Decks, the server and the agent all ask here.

use crate::{
    CallId,
    board::Card,
    needs::Need,
    receipts::{Receipt, Stage, Wait},
    verbs::{Permission, Verb},
};
use fleet_proto::{DecisionCard, HomeState, Standing, short_hash};
use std::sync::Arc;

/// The most that Firstmate records of an answer.
pub const ANSWER_BYTES: usize = 8192;
/// The most that its one-line intake takes. It cuts the rest without a word, even inside a
/// character.
pub const LINE_BYTES: usize = 512;

/// Why something is not sent. Each names the next step.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("this version does not know that action; upgrade it")]
    UnknownAction,
    #[error("Firstmate takes no id like {0:?}: use letters, digits and ._-")]
    BadId(String),
    #[error("the text holds a control character; remove it")]
    ControlCharacter,
    #[error("the text is empty; type something to send")]
    Empty,
    #[error("the text is {bytes} bytes and at most {limit} can be sent; shorten it")]
    TooManyBytes { bytes: usize, limit: usize },
    #[error("`reconcile` is not an answer; use Reconcile, or `deck reconcile`")]
    Reserved,
    #[error("the {0} is one word, with no - before it")]
    NotOneWord(&'static str),
    #[error("{0:?} is no date; write it as YYYY-MM-DD")]
    BadDate(String),
    #[error("{0} is not after today, which is {1}; pick a later day")]
    PastDate(String, String),
    #[error(
        "it is not put off until a date, so there is none to lift; it can be answered as it is"
    )]
    NotPutOff,
    #[error("the decision card says that this answer needs --{0}")]
    WrongClose(String),
    #[error("the decision card takes only one of {}, with an optional \" - note\"", .0.join(", "))]
    NoOption(Vec<String>),
    #[error("the question has changed; read it again")]
    Changed,
    #[error("the call is no longer open")]
    Closed,
    #[error("it cannot be answered so: {0}")]
    NotAnswerable(&'static str),
    #[error("pick an option, or type an answer")]
    NothingChosen,
    #[error("it takes one option, or your own words, and not several")]
    OnlyOneChoice,
    #[error("no one option is “{0}”; there are: {1}")]
    NoSuchOption(String, String),
    #[error("“{0}” allows more than this one step; confirm that you mean it")]
    AsksTwice(String),
    #[error("its limit resets in over a day; you are told again then")]
    ResetIsFar,
    #[error("the file has {0} bytes, and one of 1 byte to 10 MiB can be attached")]
    BadAttachment(usize),
    #[error("nothing was attached: {0}")]
    NotAttached(String),
    #[error(
        "it has not been validated, so it cannot be approved; ask its first mate to have that done"
    )]
    NotValidated,
    #[error("the branch has moved from {0} to {1}; read what has changed since, and approve that")]
    Moved(String, String),
    #[error("it no longer waits")]
    Over,
    #[error("say whether the answer completes the task or releases it")]
    NoClose,
    #[error("only a report, a failure, a stop, a silence or an untold decision can be dismissed")]
    NotDismissible,
    #[error("that home is not on the board")]
    NoSuchHome,
    #[error("{label} takes no writes: {why}")]
    ReadOnly { label: String, why: String },
    #[error("the crew controls are off; set `controls = true` in config.toml")]
    ControlsOff,
    #[error("your token is a viewer's; ask for a captain's")]
    OnlyAViewer,
    #[error("{0}")]
    OnlyAMirror(String),
    #[error("{0} does not apply to {1}")]
    NotOffered(&'static str, String),
    #[error("{0} has no agent; message the first mate to have one started")]
    NoAgent(String),
    #[error("its question's key is not known; reply through the first mate")]
    NoKey,
    #[error("it has been answered; its receipt takes a correction")]
    Answered,
    #[error("{who} has answered it already: “{answer}”")]
    AnsweredFirst { who: String, answer: String },
    #[error("{0}; nothing was sent")]
    Offline(String),
    #[error("{0}; nothing was sent, but it can be held for that home (--hold)")]
    OfflineUnlessHeld(String),
    #[error("a decision of it by {who} is about to be sent; undo that first")]
    RivalAwaitsUndo { who: String },
    #[error(
        "a decision of it by {who} is being held; withdraw that with `deck receipts --cancel {receipt}`"
    )]
    RivalWaits { who: String, receipt: String },
    #[error("{who} has decided it first, and that may have arrived; receipt {receipt} will say")]
    RivalUnsettled { who: String, receipt: String },
    #[error("the same has just been sent (receipt {0}); send a message to say more")]
    Repeated(String),
    #[error("there is no receipt {0:?}; `deck receipts` lists them")]
    NoReceipt(String),
    #[error("only what is held can be cancelled, and this one is: {0}")]
    NoLongerWaits(&'static str),
    #[error("what it was for has changed or closed, so it is not sent again")]
    Overtaken,
    #[error("its first mate has been told; send a message to say more")]
    AlreadyTold,
    #[error("it has been typed, and its first mate has yet to read it")]
    Unread,
    #[error("there is nothing to tell of it; send a message")]
    NothingToTell,
}

impl Refusal {
    /// The refusal of a second decision of what this pending one decides.
    pub(crate) fn by_rival(rival: &Receipt) -> Self {
        let (who, receipt) = (rival.who.clone(), rival.id().into());
        match rival.stage {
            Stage::Waiting(Wait::Undo { .. }) => Self::RivalAwaitsUndo { who },
            Stage::Waiting(_) => Self::RivalWaits { who, receipt },
            _ => Self::RivalUnsettled { who, receipt },
        }
    }
}

pub fn is_reserved(answer: &str) -> bool {
    answer.trim().eq_ignore_ascii_case("reconcile")
}

/// Whether an answer is too much for Firstmate's one-line intake.
pub fn is_long(answer: &str) -> bool {
    answer.len() > LINE_BYTES || answer.contains('\n')
}

pub fn is_put_off(call: &Card) -> bool {
    call.hold()
        .is_some_and(|hold| hold.standing() == Standing::Dated)
}

/// Whether this home's settings allow the verb.
pub fn check_home(verb: Verb, home: &HomeState) -> Result<(), Refusal> {
    if !home.read_only.is_empty() {
        return Err(Refusal::ReadOnly {
            label: home.label.clone(),
            why: home.read_only.clone(),
        });
    }
    match verb.spec().permission {
        Permission::Controls if !home.controls => Err(Refusal::ControlsOff),
        Permission::Controls | Permission::Captain => Ok(()),
    }
}

/// Tells this call from any other, even from the next one in the same words. Unlike the row's
/// digest, it stays the same when the call is put off.
pub fn question_id(call: &Card) -> String {
    let words = short_hash(&[
        call.title(),
        call.reason(),
        call.body(),
        &call.row().card_stamp,
    ]);
    format!("{words} {}", call.hold().map_or(0, |hold| hold.round))
}

/// The digest that scripts are given. August's Firstmate can hold a task again in an identical row.
pub fn call_digest(call: &Card) -> String {
    match call.hold().map_or(0, |hold| hold.round) {
        0 | 1 => call.row().digest.clone(),
        round => short_hash(&[&call.row().digest, &round.to_string()]),
    }
}

/// What a card asks, and the name under which to note that it was shown. `None` if it asks nothing.
pub fn asked_by(card: &Arc<Card>) -> Option<(CallId, String)> {
    if card.is_call() {
        return Some((card.call_id(), question_id(card)));
    }
    let digests = crate::needs::open_digests(card);
    let task = format!("{} at work", card.id()).as_str().into();
    (!digests.is_empty()).then(|| {
        (
            CallId {
                task,
                ..card.call_id()
            },
            digests.join(" "),
        )
    })
}

/// As [`asked_by`], for a need, which may be a first mate's dialog.
pub fn asked_in(need: &Need) -> Option<(CallId, String)> {
    let Some(card) = need.card() else {
        let name = CallId {
            home: need.home.id.as_str().into(),
            task: need.id().into(),
        };
        return need.dialog().map(|dialog| (name, dialog.digest.clone()));
    };
    asked_by(card)
}

/// Changes with anything that a page shows of a need, so that its form can be bound to that.
pub fn as_shown(need: &Need) -> String {
    let call = need.card().filter(|card| card.is_call());
    short_hash(&[
        &need.digest(),
        &call.map(|call| question_id(call)).unwrap_or_default(),
    ])
}

/// As [`check_shown`], for a reply or an approval.
pub fn check_need_shown(need: &Need, last_shown: Option<&str>) -> Result<(), Refusal> {
    match last_shown {
        Some(digests) if !digests.contains(&need.digest()) => Err(Refusal::Changed),
        _ => Ok(()),
    }
}

/// A command names a call by its key alone, so it means the question that was last printed or drawn
/// under that key. If none ever was, it means whichever is there.
pub fn check_shown(call: &Card, last_shown: Option<&str>) -> Result<(), Refusal> {
    match last_shown {
        Some(shown) if shown != question_id(call) => Err(Refusal::Changed),
        _ => Ok(()),
    }
}

/// Whether "go ahead" is a whole answer: there is nothing to pick, and it may release the work.
pub fn takes_a_go_ahead(card: &DecisionCard) -> bool {
    card.options.is_empty() && takes_free_text(card) && card_releases(card) != Some(false)
}

pub fn takes_free_text(card: &DecisionCard) -> bool {
    card.allow_freeform || card.options.is_empty()
}

/// A merge or a credential is not something that could have settled itself.
pub fn can_be_reconciled(card: &DecisionCard) -> bool {
    ["", "decision"].contains(&card.kind.as_str())
}

/// Whether the card has the answer lift the hold. `None` leaves that to the captain.
pub fn card_releases(card: &DecisionCard) -> Option<bool> {
    (!card.close.is_empty()).then(|| card.close == "release")
}

/// What the owning home finds in its backlog, just before it would run the intake.
#[derive(Clone, Copy, Debug, Default)]
pub struct Found {
    pub is_held: bool,
    /// It asks what the answer's author was shown.
    pub is_same_question: bool,
    /// No other answer has been recorded under it since.
    pub is_same_round: bool,
    /// This very answer is recorded under it.
    pub has_this_answer: bool,
    /// It says when it was held, and so cannot have been lifted and made again unnoticed.
    pub is_stamped: bool,
}

#[derive(Debug, PartialEq)]
pub enum Intake {
    Run,
    AlreadyRecorded,
    Refuse(Refusal),
}

/// Our own record is looked for first: a call that was released may be held again in the same
/// words.
pub fn decide_intake(found: Found, releases: bool) -> Intake {
    let is_asked = found.is_held && found.is_same_question;
    if found.has_this_answer {
        // The intake records and then closes. Running it again finishes a run that was cut between.
        let was_cut_short = is_asked && (found.is_stamped || !releases);
        return if was_cut_short {
            Intake::Run
        } else {
            Intake::AlreadyRecorded
        };
    }
    if is_asked && found.is_same_round {
        Intake::Run
    } else if found.is_held {
        Intake::Refuse(Refusal::Changed)
    } else {
        Intake::Refuse(Refusal::Closed)
    }
}

/// An approval stands only for the commit that its author was shown. Either may be cut short.
pub fn check_head(shown: &str, now: &str) -> Result<(), Refusal> {
    let short = |commit| crate::words::short(commit).to_owned();
    match now.starts_with(shown) || shown.starts_with(now) {
        true => Ok(()),
        false => Err(Refusal::Moved(short(shown), short(now))),
    }
}
