//! Answers a call. A form gives `option`, `text`, `close` and the digest of the `card` that it showed.

use super::*;
use crate::{Refusal, rules};
use fleet_proto::{DecisionCard, text};

/// What stands between an option and the note that goes with it.
const BEFORE_NOTE: &str = " - ";

pub(super) static SPEC: Spec = Spec {
    word: "answer",
    past: "answered",
    title: |_| "Answer",
    effect: |about, _| format!("This records the answer to {}.", about.name()),
    result: |action| match releases(action) {
        true => "recorded, and the work is released".into(),
        false => "recorded, and the task is completed".into(),
    },
    applies: |about| about.call().is_some(),
    permission: Permission::Captain,
    binding: Binding::Call,
    delivery: Delivery::Intake { notice },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 0,
    inputs: &[Input {
        name: "text",
        label: "Answer",
        shape: Shape::Lines(rules::ANSWER_BYTES),
        if_empty: None,
    }],
    build,
    // On some revisions this answer closes the call, and on others it is refused.
    check: |action| match rules::is_reserved(action.words()) {
        true => Err(Refusal::Reserved),
        false => Ok(()),
    },
};

fn build(about: &About, given: &Fields, _now: i64) -> Result<Action, Refusal> {
    let call = about.the_call()?;
    if !["done", "release"].contains(&given.get("close")) {
        return Err(Refusal::NoClose);
    }
    Ok(Action::new(Verb::Answer, call.id())
        .with("text", text_of(given.get("option"), given.get("text")))
        .with("close", given.get("close"))
        .with("digest", &call.row().digest)
        .with("card", given.get("card"))
        .with("round", call.hold().map_or(0, |hold| hold.round)))
}

fn notice(action: &Action) -> String {
    let effect = match releases(action) {
        true => "Its hold is released, so its work can go on",
        false => "The task is completed",
    };
    format!(
        "The captain has answered {}: \"{}\". {effect}. Read the answer in your backlog, and act \
         on it.",
        action.task,
        text::brief(action.words(), 300)
    )
}

/// The value of the field `close`.
pub fn close(releases: bool) -> &'static str {
    if releases { "release" } else { "done" }
}

pub(crate) fn releases(action: &Action) -> bool {
    action.field("close") == "release"
}

/// `Hold.round` of the call that was read, or 0 if that was not known.
pub(crate) fn round(action: &Action) -> u32 {
    action.field("round").parse().unwrap_or(0)
}

/// `OPTION`, `NOTE` or `OPTION - NOTE`.
pub fn text_of(option: &str, note: &str) -> String {
    crate::words::join([option, note.trim()], BEFORE_NOTE)
}

/// The answer with its option's label in place of its value. `None` if it picks no option.
pub(crate) fn labelled(card: &DecisionCard, text: &str) -> Option<String> {
    card.options.iter().find_map(|option| {
        let note = text.strip_prefix(&option.value)?;
        let is_picked = note.is_empty() || note.starts_with(BEFORE_NOTE);
        is_picked.then(|| format!("{}{note}", option.label))
    })
}

/// Whether the answer is one that the call's decision card, as it is now, takes.
pub fn check_card(answer: &Action, card: &DecisionCard) -> Result<(), Refusal> {
    if !["", &card.digest].contains(&answer.field("card")) {
        return Err(Refusal::Changed);
    }
    if rules::card_releases(card).is_some_and(|wanted| wanted != releases(answer)) {
        return Err(Refusal::WrongClose(card.close.clone()));
    }
    if !rules::takes_free_text(card) && labelled(card, answer.words()).is_none() {
        let values = card.options.iter().map(|option| option.value.clone());
        return Err(Refusal::NoOption(values.collect()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_proto::Choice;

    fn answer(key: &str, text: &str) -> Action {
        Action::new(Verb::Answer, key).with("text", text)
    }

    #[test]
    fn what_the_intake_would_mangle_is_refused() {
        assert_eq!(answer("k", &"x\n".repeat(4096)).check(), Ok(()));
        let too_long = "东".repeat(2731);
        for (key, text) in [
            ("k", &*too_long),
            ("k", " "),
            ("k", "a\tc"),
            ("k", " Reconcile"),
            ("m/k", "a"),
            ("--k", "a"),
        ] {
            assert!(answer(key, text).check().is_err(), "{key} {text}");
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
        let label = labelled(&card, "cc-by - for now");
        assert_eq!(label.unwrap(), "CC-BY 4.0 - for now");
        assert_eq!(check_card(&answer("k", "cc-by"), &card), Ok(()));
        assert!(matches!(
            check_card(&answer("k", "cc-by-sa"), &card),
            Err(Refusal::NoOption(_))
        ));
        assert_eq!(
            check_card(&answer("k", "cc-by").with("close", "release"), &card),
            Err(Refusal::WrongClose("done".into()))
        );
    }
}
