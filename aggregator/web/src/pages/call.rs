//! The forms that decide a call.

use super::{
    forms::{self, Form, choice},
    pieces,
};
use crate::site::View;
use fleet_engine::calendar;
use fleet_model::{
    board::Card,
    reads::ReadError,
    rules,
    verbs::{About, Verb, defer},
    words,
};
use fleet_proto::{Chunk, DecisionCard, dates};
use jiff::tz::TimeZone;
use maud::{Markup, html};

/// The decision card and the form that answers it. A call whose card cannot be read takes text.
pub(super) fn answer(
    about: &About,
    call: &Card,
    question: Result<Chunk, ReadError>,
    view: &View,
    zone: &TimeZone,
) -> Markup {
    let why_unread = question
        .as_ref()
        .err()
        .map(|why| words::unread_card(&why.to_string()));
    if let Some((unread, why)) = why_unread.as_ref().zip(words::unseen_options(call)) {
        return html! { p.problem { (unread) ". " (why) " " a href="" { "Try again" } } };
    }
    let question = question.unwrap_or_default();
    let card = question.card.unwrap_or_default();
    let (label, hint) = words::answer_field(&card);
    let fields = html! {
        (options(&card))
        label {
            (label)
            textarea name="text" rows="3" placeholder=(hint) required[card.options.is_empty()] {}
        }
        (forms::attach(about))
        (ways_to_close(call, &card, view))
        (forms::hold(Verb::Answer, about))
        button.primary { "Send answer" }
    };
    let title = if card.title == call.title() {
        ""
    } else {
        &card.title
    };
    let said = [
        ("Card", title),
        ("About", &card.about),
        ("Decide", &card.decide),
        ("Detail", &card.detail),
    ];
    html! {
        @if let Some(why) = &why_unread {
            p.hint { (why) }
        }
        (pieces::facts(said.map(|(name, words)| (name, words.into()))))
        @if why_unread.is_none() && rules::takes_a_go_ahead(&card) && !view.board.is_cut_off_from(&call.home_id) {
            (go_ahead(about, &card))
        }
        (Form::order(Verb::Answer, about).with("card", &card.digest).around(fields))
        (put_off(about, call, view.now + calendar::utc_offset(zone, view.now)))
        @if question.can_reconcile && rules::can_be_reconciled(&card) { (forms::folded(Verb::Reconcile, about, view)) }
    }
}

fn go_ahead(about: &About, card: &DecisionCard) -> Markup {
    let form = Form::order(Verb::Answer, about)
        .with("card", &card.digest)
        .with("text", words::GO_AHEAD)
        .with("close", "release");
    html! {
        .go-ahead {
            (form.around(html! {
                button.option { "Go ahead " small { "Answers with just that, and releases the work" } }
            }))
        }
    }
}

fn options(card: &DecisionCard) -> Markup {
    let radio = |value: &str| {
        html! {
            input type="radio" name="option" value=(value) required;
        }
    };
    html! {
        @if !card.options.is_empty() {
            fieldset {
                legend { "Options" }
                @for option in &card.options {
                    @let label = html! {
                        (option.label)
                        @if option.value == card.recommend {
                            " " span.badge.green { "recommended" }
                        }
                    };
                    (choice(radio(&option.value), label, &option.hint))
                }
                @if rules::takes_free_text(card) {
                    (choice(radio(""), html! { "Something else" }, ""))
                }
            }
        }
    }
}

fn ways_to_close(call: &Card, card: &DecisionCard, view: &View) -> Markup {
    let effect = |releases: bool| match words::unbuilt_work(call) {
        Some(warning) if !releases => warning,
        _ => words::what_an_answer_does(call, Some(releases), &view.board),
    };
    html! {
        @if let Some(releases) = rules::card_releases(card) {
            input type="hidden" name="close" value=(if releases { "release" } else { "done" });
            p.hint { (effect(releases)) }
        } @else {
            fieldset {
                legend { "And then" }
                @let ways = [("done", words::COMPLETE, false), ("release", words::RELEASE, true)];
                @for (value, label, releases) in ways {
                    @let radio = html! { input type="radio" name="close" value=(value) required; };
                    (choice(radio, html! { (label) }, &effect(releases)))
                }
            }
        }
    }
}

/// `now` is as the visitor's clock shows it.
fn put_off(about: &About, call: &Card, now: i64) -> Markup {
    let form = |fields| {
        Form::order(Verb::Defer, about).around(html! {
            (forms::hold(Verb::Defer, about))
            (fields)
        })
    };
    // A page may stay open overnight, so each button is bound to the date that it names.
    let named = |label: &str, typed: &str| {
        let day = defer::day_to_return(typed, now).unwrap_or_default();
        html! { button name="until" value=(day) { (label) " (" (day) ")" } }
    };
    let usual_days = html! {
        @if rules::is_put_off(call) { button name="until" value="now" { "Bring it back now" } }
        (named("Until tomorrow", "tomorrow"))
        (named("Until next week", "next-week"))
    };
    let any_date = html! {
        label {
            "Until a date"
            input type="date" name="until" min=(dates::day(now + dates::DAY)) required;
        }
        button { "Put off" }
    };
    html! {
        details {
            summary { "Put it off" }
            .stack {
                p.hint { (words::PUT_OFF_HINT) }
                (form(usual_days))
                (form(any_date))
            }
        }
    }
}
