//! Answers the dialog that an agent has open. A form gives `option`, with a label on each line, or
//! `text`. An option that allows something for good also needs `confirmed`.
//!
//! A first mate's question is a verb of its own, as that alone needs no crew controls.

use super::*;
use crate::{Refusal, needs::Need, reads::FIRST_MATE, words};
use fleet_proto::{Dialog, DialogKind, DialogOption, Via, text};

const LABELS_BYTES: usize = 8192;

const COMMON: Spec = Spec {
    word: "choose",
    past: "dialog answered",
    title: |_| "Choose",
    effect: |about, board| {
        format!(
            "This answers the dialog of {}, if it is still the same.",
            about.its_agent(board)
        )
    },
    result: |action| format!("done: “{}” is answered", action.field("question")),
    applies: |about| about.need().and_then(verb_for) == Some(Verb::Choose),
    permission: Permission::Controls,
    binding: Binding::Need,
    delivery: Delivery::Agent { notice: None },
    can_be_held: false,
    can_be_undone: false,
    repeat_secs: 0,
    inputs: &[
        Input {
            name: "option",
            label: "Option",
            shape: Shape::Lines(LABELS_BYTES),
            if_empty: Some("none"),
        },
        Input {
            name: "text",
            label: "In your own words",
            shape: Shape::Line(crate::rules::ANSWER_BYTES),
            if_empty: Some("none"),
        },
    ],
    build: |about, given, _| build(Verb::Choose, about, given),
    check: |action| match action.field("option").is_empty() && action.words().is_empty() {
        true => Err(Refusal::NothingChosen),
        false => Ok(()),
    },
};

pub(super) static SPEC: Spec = COMMON;

pub(super) static OF_A_FIRST_MATE: Spec = Spec {
    applies: |about| about.need().and_then(verb_for) == Some(Verb::AnswerFirstMate),
    permission: Permission::Captain,
    build: |about, given, _| build(Verb::AnswerFirstMate, about, given),
    ..COMMON
};

/// The verb that answers this need's dialog, if any can.
pub fn verb_for(need: &Need) -> Option<Verb> {
    match need.dialog()?.kind() {
        _ if need.home.via() == Via::FmOn => None,
        DialogKind::Login | DialogKind::Withheld => None,
        DialogKind::Unknown => Some(Verb::Press),
        DialogKind::Question if need.id() == FIRST_MATE => Some(Verb::AnswerFirstMate),
        DialogKind::Question | DialogKind::Permission | DialogKind::Menu => Some(Verb::Choose),
    }
}

/// Why no verb can.
pub fn why_not(need: &Need) -> Refusal {
    Refusal::NotAnswerable(match need.dialog().map(Dialog::kind) {
        Some(DialogKind::Login) => "a login is never answered from here",
        // The cache keeps no dialog's words.
        Some(DialogKind::Withheld) if !need.home.live || need.awaits_a_first_look() => {
            "its home has yet to show it again"
        }
        Some(DialogKind::Withheld) => "its words are not shared with you",
        Some(_) => {
            "no dialog can be answered through fm-on.sh, and `deck agent install` mends that"
        }
        None => "its dialog cannot be read",
    })
}

/// The option that has these words, or else the only one that starts with them.
fn option<'a>(dialog: &'a Dialog, words: &str) -> Result<&'a DialogOption, Refusal> {
    let plain = |text: &str| text.trim().to_lowercase().replace('’', "'");
    let only = |is_it: &dyn Fn(&str) -> bool| {
        let mut found = dialog.options.iter().filter(|it| is_it(&plain(&it.label)));
        found.next().filter(|_| found.next().is_none())
    };
    let wanted = plain(words);
    let found =
        only(&|label| label == wanted).or_else(|| only(&|label| label.starts_with(&wanted)));
    let labels = dialog.options.iter().map(|it| format!("“{}”", it.label));
    found.ok_or_else(|| Refusal::NoSuchOption(words.into(), words::join(labels, ", ")))
}

fn build(verb: Verb, about: &About, given: &Fields) -> Result<Action, Refusal> {
    let need = about.the_need()?;
    let (dialog, text) = (need.dialog().ok_or(Refusal::Over)?, given.get("text"));
    let named = given
        .get("option")
        .lines()
        .filter(|it| !it.trim().is_empty());
    let picked = named
        .map(|it| option(dialog, it))
        .collect::<Result<Vec<_>, _>>()?;
    if !text.is_empty() && !dialog.takes_text {
        return Err(Refusal::NotAnswerable("it takes only its options"));
    }
    if picked.len() + usize::from(!text.is_empty()) > 1 && !dialog.is_multiple {
        return Err(Refusal::OnlyOneChoice);
    }
    if let Some(lasting) = picked
        .iter()
        .find(|it| it.is_lasting && given.get("confirmed").is_empty())
    {
        return Err(Refusal::AsksTwice(lasting.label.clone()));
    }
    Ok(Action::new(verb, need.id())
        .with(
            "option",
            words::join(picked.iter().map(|it| &it.label), "\n"),
        )
        .with("text", text)
        .with("question", text::brief(&words::dialog_gist(dialog), 240))
        .with("digest", need.digest()))
}
