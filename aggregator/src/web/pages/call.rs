//! The forms that decide a call.

use super::{
    forms::{Form, choice},
    pieces,
};
use crate::web::site::View;
use fleet_model::{board::Card, needs::Need, rules, words};
use fleet_proto::{DecisionCard, Sight, dates};
use maud::{Markup, html};

/// The decision card and the form that answers it. A call whose card cannot be read takes text.
pub(super) fn answer(
    need: &Need,
    call: &Card,
    sight: Result<Sight, String>,
    view: &View,
) -> Markup {
    let why_unread = sight.as_ref().err().map(|why| words::unread_card(why));
    let sight = sight.unwrap_or_default();
    let card = sight.card.unwrap_or_default();
    let (label, hint) = words::answer_field(&card);
    let fields = html! {
        (options(&card))
        label {
            (label)
            textarea name="text" rows="3" placeholder=(hint) required[card.options.is_empty()] {}
        }
        (ways_to_close(call, &card, view))
        button.primary { "Send answer" }
        .if-out-of-reach {
            @let tick = html! { input type="checkbox" name="hold"; };
            (choice(tick, html! { (words::hold_until_it_returns(call)) }, words::HOLD_HINT))
        }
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
        @if let Some(why) = why_unread {
            p.hint { (why) }
        }
        (pieces::facts(said.map(|(name, words)| (name, words.into()))))
        (Form::order("answer").about(need).with("card", &card.digest).around(fields))
        (put_off(need, call, view.now))
        @if sight.can_reconcile && rules::can_be_reconciled(&card) { (reconcile(need)) }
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

fn put_off(need: &Need, call: &Card, now: i64) -> Markup {
    let until = |day: &str| Form::order("defer").about(need).with("until", day);
    // A page may stay open overnight, so each button is bound to the date that it names.
    let named = |label: &str, typed: &str| {
        let day = rules::day_to_return(typed, now).unwrap_or_default();
        until(&day).button(&format!("{label} ({day})"))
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
                @if rules::is_put_off(call) { (until("now").button("Bring it back now")) }
                (named("Until tomorrow", "tomorrow"))
                (named("Until next week", "next-week"))
                (Form::order("defer").about(need).around(any_date))
            }
        }
    }
}

fn reconcile(need: &Need) -> Markup {
    let fields = html! {
        p.hint { (pieces::sentence_case(words::RECONCILE_HINT)) "." }
        label {
            "Note for the owner"
            input name="text" autocomplete="off";
        }
        button { "Ask for a re-check" }
    };
    html! {
        details {
            summary { "Reconcile" }
            (Form::order("reconcile").about(need).around(fields))
        }
    }
}
