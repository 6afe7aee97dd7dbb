//! The forms that give orders, drawn from what the model offers. `orders` reads what they send.

use super::place::NeedName;
use crate::site::View;
use fleet_model::{
    needs::Need,
    rules,
    verbs::{About, Input, Offer, Offered, Verb},
    words,
};
use maud::{Markup, html};

/// What every form has: what it is about, and what the page does once it has been taken.
pub(super) struct Form {
    action: String,
    hidden: Vec<(&'static str, String)>,
    /// The page to open afterwards. Without one, the form is emptied.
    next: Option<String>,
}

impl Form {
    pub(super) fn to(action: impl ToString) -> Self {
        Self {
            action: action.to_string(),
            hidden: Vec::new(),
            next: None,
        }
    }

    pub(super) fn order(verb: Verb, about: &About) -> Self {
        let (form, home) = (
            Self::to("/orders").with("verb", verb.name()),
            &about.home().id,
        );
        match about {
            About::Need(need) => form.about(need),
            About::Receipt(_, receipt) => form.with("home", home).with("receipt", receipt.id()),
            _ => form.with("home", home).with("id", about.task()),
        }
    }

    pub(super) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.hidden.push((name, value.into()));
        self
    }

    pub(super) fn then(self, next: &str) -> Self {
        Self {
            next: Some(next.into()),
            ..self
        }
    }

    /// Binds it to the need as it is shown now.
    pub(super) fn about(self, need: &Need) -> Self {
        let name = NeedName::of(need);
        let named = name
            .fields()
            .into_iter()
            .fold(self, |form, (name, value)| form.with(name, value));
        named.with("shown", &rules::as_shown(need)).then("/")
    }

    pub(super) fn around(self, fields: Markup) -> Markup {
        html! {
            form.stack method="post" action=(self.action) data-send data-next=[self.next] {
                @for (name, value) in self.hidden {
                    input type="hidden" name=(name) value=(value);
                }
                (fields)
                p.problem role="alert" {}
            }
        }
    }

    /// A form that is one button.
    pub(super) fn button(self, label: &str) -> Markup {
        self.around(html! {
            button { (label) }
        })
    }
}

/// The form of any verb: its inputs, what it will do, and its button.
pub(super) fn of_verb(verb: Verb, about: &About, view: &View, more: Markup) -> Markup {
    let (spec, title) = (verb.spec(), (verb.spec().title)(about));
    let button = match verb {
        Verb::Message => "Send",
        Verb::Reply => "Send reply",
        _ => title,
    };
    Form::order(verb, about).around(html! {
            @for input in spec.inputs.iter().filter(|it| it.name != "comments") { (field(input)) }
    @if spec.inputs.iter().any(Input::takes_lines) { (attach(about)) }
            p.hint { ((spec.effect)(about, &view.board)) }
            (more)
            (hold(verb, about))
            button.primary { (button) }
        })
}

/// As [`of_verb`], behind its title.
pub(super) fn folded(verb: Verb, about: &About, view: &View) -> Markup {
    html! {
        details {
            summary { ((verb.spec().title)(about)) }
            (of_verb(verb, about, view, html! {}))
        }
    }
}

fn field(input: &Input) -> Markup {
    let is_required = input.if_empty.is_none();
    html! {
        label {
            (input.label)
            @if input.takes_lines() {
                textarea name=(input.name) rows="3" required[is_required] {}
            } @else {
                input name=(input.name) autocomplete="off" placeholder=[input.if_empty] required[is_required];
            }
        }
    }
}

/// The script stores the file on the home's host, and names it in the form's text.
pub(super) fn attach(about: &About) -> Markup {
    html! { label.attach { "Attach a file" input.unseen type="file" data-attach=(about.home().id); } }
}

/// It shows only while a live region of its page says that the home is out of reach.
pub(super) fn hold(verb: Verb, about: &About) -> Markup {
    let label = words::hold_until_it_returns(&about.home().label);
    html! {
        @if verb.spec().can_be_held {
            .if-out-of-reach {
                @let tick = html! { input type="checkbox" name="hold"; };
                (choice(tick, html! { (label) }, words::HOLD_HINT))
            }
        }
    }
}

/// The verbs among these offers that nothing is in the way of.
pub(super) fn open_verbs(offers: &[Offer]) -> impl Iterator<Item = Verb> {
    offers.iter().filter_map(|offer| match offer.what {
        Offered::Verb(verb) if offer.obstacle.is_none() => Some(verb),
        _ => None,
    })
}

/// Why an offer cannot be taken up. Nothing if it can.
pub(super) fn obstacle(offer: &Offer) -> Markup {
    html! {
        @if let Some(refusal) = &offer.obstacle {
            p.note { (words::sentence_case(&words::on_a_form(refusal))) "." }
        }
    }
}

/// One large radio button or checkbox.
pub(super) fn choice(input: Markup, label: Markup, hint: &str) -> Markup {
    html! {
        label.choice {
            (input)
            span {
                strong { (label) }
                @if !hint.is_empty() {
                    " "
                    small { (hint) }
                }
            }
        }
    }
}
