//! An agent's dialog, and the buttons that answer it.

use super::{
    forms::{self, Form, choice},
    parts, pieces,
    place::NeedName,
};
use crate::site::View;
use fleet_model::{
    needs::Need,
    reads::ReadKind,
    verbs::{About, Offer, Offered, Verb, choose, press},
    words,
};
use fleet_proto::{Dialog, DialogKind, DialogOption};
use maud::{Markup, html};

/// What would be run, edited or planned.
pub(super) fn about(dialog: &Dialog) -> Markup {
    html! {
        @match dialog.kind() {
            _ if dialog.about.is_empty() => {}
            DialogKind::Unknown => (pieces::screen(&dialog.about)),
            DialogKind::Question => p.hint { (dialog.about) },
            _ => pre.lines.asked { (dialog.about) },
        }
    }
}

pub(super) fn ways_to_answer(need: &Need, likeliest: &Offer, view: &View) -> Markup {
    let about = About::from(need);
    html! {
        @match (likeliest.what, need.dialog()) {
            (_, Some(dialog)) if likeliest.obstacle.is_some() => {
                ul { @for option in &dialog.options { li { (option.label) } } }
                (forms::obstacle(likeliest))
            }
            (Offered::Verb(Verb::Press), _) => (key_pad(need, view)),
            (Offered::Verb(verb), Some(dialog)) if dialog.is_multiple => (ticks(verb, &about, dialog)),
            (Offered::Verb(verb), Some(dialog)) => {
                @for option in &dialog.options { (button(verb, &about, option)) }
                @if dialog.takes_text {
                    (Form::order(verb, &about).around(html! { (own_words(true)) button { "Send these words" } }))
                }
            }
            _ => {
                p.note { (words::sentence_case(&choose::why_not(need).to_string())) "." }
                @if likeliest.obstacle.is_none() { (parts::read(ReadKind::Screen, &about)) }
            }
        }
    }
}

fn own_words(is_required: bool) -> Markup {
    html! { label { "Or in your own words" input name="text" autocomplete="off" required[is_required]; } }
}

/// One that allows more than this step is behind a second tap.
fn button(verb: Verb, about: &About, option: &DialogOption) -> Markup {
    let form = Form::order(verb, about).with("option", &option.label);
    html! {
        @if option.is_lasting {
            details {
                summary { (option.label) }
                (form.with("confirmed", "yes").around(html! {
                    p.note.amber { "This allows more than this one step, and the agent will not ask again." }
                    button { "Yes, I mean it" }
                }))
            }
        } @else {
            (form.around(html! { button.option { (option.label) @if !option.hint.is_empty() { " " small { (option.hint) } } } }))
        }
    }
}

fn ticks(verb: Verb, about: &About, dialog: &Dialog) -> Markup {
    Form::order(verb, about).around(html! {
        @for option in &dialog.options {
            (choice(html! { input type="checkbox" name="option" value=(option.label); }, html! { (option.label) }, &option.hint))
        }
        @if dialog.takes_text { (own_words(false)) }
        button.primary { "Send the choice" }
    })
}

fn key_pad(need: &Need, view: &View) -> Markup {
    let about = About::from(need);
    Form::order(Verb::Press, &about).then(&NeedName::of(need).address()).around(html! {
        p.hint { "This dialog is not recognised. " ((Verb::Press.spec().effect)(&about, &view.board)) }
        .pad { @for (key, label) in press::KEYS { button name="key" value=(key) aria-label=(key) { (label) } } }
    })
}
