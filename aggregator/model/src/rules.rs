//! What may be sent. Decks, the server and the agent all ask here, so that they cannot disagree.

use crate::{CallId, board::Card, needs::Need};
use fleet_proto::{
    Action, Answer, DecisionCard, Defer, HomeState, Standing, action::What, dates, is_safe_id,
    short_hash,
};
use std::sync::Arc;

/// The most that Firstmate records of an answer.
pub const ANSWER_BYTES: usize = 8192;
/// The most that its one-line intake takes. It cuts the rest without a word, even inside a
/// character.
pub const LINE_BYTES: usize = 512;
/// Room for 8 KB and the words that are put before it. tmux takes no command of over 16 KB.
const MESSAGE_BYTES: usize = 12_000;
/// What stands between an option and the note that goes with it.
const BEFORE_NOTE: &str = " - ";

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
    #[error("a model or an effort is one word, such as opus or high")]
    NotOneWord,
    #[error("{0:?} is no date; write it as YYYY-MM-DD")]
    BadDate(String),
    #[error("{0} is not after today, which is {1} in UTC; pick a later day")]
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
    #[error("it no longer waits")]
    Over,
    #[error("say whether the answer completes the task or releases it")]
    NoClose,
    #[error("only a report, a failure, a silence or an untold decision can be dismissed")]
    NotDismissible,
    #[error("that home is not on the board")]
    NoSuchHome,
    #[error("{label} takes no writes: {why}")]
    ReadOnly { label: String, why: String },
    #[error("the crew controls are off; set `controls = true` in config.toml")]
    ControlsOff,
    #[error("a first mate is told only by way of a decision or a message")]
    Internal,
    #[error("an answer to it is being held; withdraw that with `deck receipts --cancel {0}`")]
    RivalHeld(String),
    #[error(
        "an earlier answer to it (receipt {0}) may have arrived; a running board or `deck watch` \
         finds out"
    )]
    RivalUnsettled(String),
    #[error("the same has just been sent (receipt {0}); send a message to say more")]
    Repeated(String),
}

/// On some revisions this answer closes the call, and on others it is refused.
pub fn is_reserved(answer: &str) -> bool {
    answer.trim().eq_ignore_ascii_case("reconcile")
}

/// Whether an answer is too much for Firstmate's one-line intake.
pub fn is_long(answer: &str) -> bool {
    answer.len() > LINE_BYTES || answer.contains('\n')
}

/// Whether the action is sound in itself, in any home.
pub fn check_action(action: &Action) -> Result<(), Refusal> {
    let what = action.what.as_ref().ok_or(Refusal::UnknownAction)?;
    let names_a_task = match what {
        What::Message(_) | What::Note(_) | What::TellAgain(_) => false,
        What::Tell(_) => !action.task.is_empty(),
        _ => true,
    };
    if names_a_task && !is_safe_id(&action.task) {
        return Err(Refusal::BadId(action.task.clone()));
    }
    let words = action.words();
    let takes_lines = !matches!(what, What::Reconcile(_) | What::Relaunch(_));
    if words.contains(|c: char| c.is_control() && !(takes_lines && c == '\n')) {
        return Err(Refusal::ControlCharacter);
    }
    let is_one_word = |word: &str| !word.starts_with('-') && !word.contains(char::is_whitespace);
    match what {
        What::Answer(_) if is_reserved(words) => Err(Refusal::Reserved),
        What::Answer(_) => check_not_empty(words).and(check_bytes(words, ANSWER_BYTES)),
        What::Reconcile(_) => check_bytes(words, LINE_BYTES),
        What::Defer(defer) => check_date(&defer.until),
        What::Reply(reply) if !reply.key.is_empty() && !is_safe_id(&reply.key) => {
            Err(Refusal::BadId(reply.key.clone()))
        }
        What::Relaunch(it) if !is_one_word(&it.model) || !is_one_word(&it.effort) => {
            Err(Refusal::NotOneWord)
        }
        What::Tell(_) | What::Note(_) => check_not_empty(words),
        What::Message(_) | What::Steer(_) | What::Reply(_) => {
            check_not_empty(words).and(check_bytes(words, MESSAGE_BYTES))
        }
        What::Relaunch(_) => check_not_empty(words).and(check_bytes(words, ANSWER_BYTES)),
        What::Approve(_) | What::Interrupt(_) | What::End(_) | What::TellAgain(_) => Ok(()),
    }
}

fn check_not_empty(words: &str) -> Result<(), Refusal> {
    if words.trim().is_empty() {
        return Err(Refusal::Empty);
    }
    Ok(())
}

fn check_bytes(words: &str, limit: usize) -> Result<(), Refusal> {
    match words.len() {
        bytes if bytes > limit => Err(Refusal::TooManyBytes { bytes, limit }),
        _ => Ok(()),
    }
}

/// Firstmate takes a date such as 2099-13-45, and the call would then never come back.
fn check_date(date: &str) -> Result<(), Refusal> {
    if date.is_empty() || dates::is_day(date) {
        return Ok(());
    }
    Err(Refusal::BadDate(date.into()))
}

/// The day that `tomorrow`, `next-week` or a date means, by Firstmate's calendar, which is UTC.
/// It is empty for `now`, which brings a call back.
pub fn day_to_return(typed: &str, now: i64) -> Result<String, Refusal> {
    let today = dates::day(now);
    match typed.trim().to_lowercase().as_str() {
        "now" => Ok(String::new()),
        "tomorrow" => Ok(dates::day(now + dates::DAY)),
        "next-week" | "next week" => Ok(dates::day(now + 7 * dates::DAY)),
        day if !dates::is_day(day) => Err(Refusal::BadDate(typed.into())),
        day if *day <= *today => Err(Refusal::PastDate(day.into(), today)),
        day => Ok(day.into()),
    }
}

/// Puts a call off until a day that [`day_to_return`] gave.
pub fn deferral(call: &Card, until: String) -> Result<Action, Refusal> {
    if until.is_empty() && !is_put_off(call) {
        return Err(Refusal::NotPutOff);
    }
    let digest = call.row().digest.clone();
    Ok(Action::new(call.id(), What::Defer(Defer { until, digest })))
}

pub fn is_put_off(call: &Card) -> bool {
    call.hold()
        .is_some_and(|hold| hold.standing() == Standing::Dated)
}

/// Whether this home's settings allow the action.
pub fn check_home(action: &Action, home: &HomeState) -> Result<(), Refusal> {
    if !home.read_only.is_empty() {
        return Err(Refusal::ReadOnly {
            label: home.label.clone(),
            why: home.read_only.clone(),
        });
    }
    let is_control = match &action.what {
        Some(What::Note(_) | What::Tell(_)) => return Err(Refusal::Internal),
        Some(What::Steer(_) | What::Interrupt(_) | What::Relaunch(_) | What::End(_)) => true,
        Some(What::Reply(reply)) => reply.direct,
        _ => false,
    };
    if is_control && !home.controls {
        return Err(Refusal::ControlsOff);
    }
    Ok(())
}

/// The answer to a call as it is shown. It is taken only while that is still the question.
pub fn answer_to(call: &Card, card: &DecisionCard, text: &str, release: bool) -> Answer {
    Answer {
        text: text.trim().into(),
        release,
        digest: call.row().digest.clone(),
        card_digest: card.digest.clone(),
        round: call.hold().map_or(0, |hold| hold.round),
        ..Answer::default()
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

/// `OPTION`, `NOTE` or `OPTION - NOTE`.
pub fn answer_text(option: &str, note: &str) -> String {
    crate::words::join([option, note.trim()], BEFORE_NOTE)
}

/// The answer with its option's label in place of its value. `None` if it picks no option.
pub fn labelled(card: &DecisionCard, text: &str) -> Option<String> {
    card.options.iter().find_map(|option| {
        let note = text.strip_prefix(&option.value)?;
        let is_picked = note.is_empty() || note.starts_with(BEFORE_NOTE);
        is_picked.then(|| format!("{}{note}", option.label))
    })
}

/// Whether the answer is one that the call's decision card, as it is now, takes.
pub fn check_card(answer: &Answer, card: &DecisionCard) -> Result<(), Refusal> {
    if !answer.card_digest.is_empty() && answer.card_digest != card.digest {
        return Err(Refusal::Changed);
    }
    if card_releases(card).is_some_and(|releases| releases != answer.release) {
        return Err(Refusal::WrongClose(card.close.clone()));
    }
    if !takes_free_text(card) && labelled(card, &answer.text).is_none() {
        let values = card.options.iter().map(|option| option.value.clone());
        return Err(Refusal::NoOption(values.collect()));
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_proto::Choice;

    fn answer(text: &str) -> Answer {
        Answer {
            text: text.into(),
            ..Answer::default()
        }
    }

    #[test]
    fn what_the_intake_would_mangle_is_refused() {
        let check = |key, text: &str| check_action(&Action::new(key, What::Answer(answer(text))));
        assert_eq!(check("k", &"x\n".repeat(4096)), Ok(()));
        let too_long = "东".repeat(2731);
        for (key, text) in [
            ("k", &*too_long),
            ("k", " "),
            ("k", "a\tc"),
            ("k", " Reconcile"),
            ("m/k", "a"),
            ("--k", "a"),
        ] {
            assert!(check(key, text).is_err(), "{key} {text}");
        }
    }

    #[test]
    fn a_call_is_put_off_only_until_a_day_that_exists() {
        let check = |until: &str| {
            let defer = Defer {
                until: until.into(),
                ..Defer::default()
            };
            check_action(&Action::new("k", What::Defer(defer))).is_ok()
        };
        assert_eq!(["2028-02-29", ""].map(check), [true; 2]);
        assert_eq!(
            ["2027-02-29", "2099-13-45", "2027-1-1", "soon"].map(check),
            [false; 4]
        );
    }

    #[test]
    fn a_day_to_return_is_after_today() {
        let now = dates::parse("2026-12-31T23:00:00Z").unwrap();
        let days = ["Tomorrow ", "next-week", "2027-01-01", "now"];
        let days = days.map(|typed| day_to_return(typed, now).unwrap());
        assert_eq!(days, ["2027-01-01", "2027-01-07", "2027-01-01", ""]);
        for typed in ["2026-12-31", "2027-02-30", "", "2027-01-01T00:00:00Z"] {
            assert!(day_to_return(typed, now).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_card_without_free_text_takes_only_its_options() {
        let card = DecisionCard {
            options: vec![Choice {
                value: "cc-by".into(),
                label: "CC-BY 4.0".into(),
                ..Choice::default()
            }],
            close: "done".into(),
            ..DecisionCard::default()
        };
        assert_eq!(
            labelled(&card, "cc-by - for now").unwrap(),
            "CC-BY 4.0 - for now"
        );
        assert_eq!(check_card(&answer("cc-by"), &card), Ok(()));
        assert!(matches!(
            check_card(&answer("cc-by-sa"), &card),
            Err(Refusal::NoOption(_))
        ));
        let release = Answer {
            release: true,
            ..answer("cc-by")
        };
        assert_eq!(
            check_card(&release, &card),
            Err(Refusal::WrongClose("done".into()))
        );
    }
}
