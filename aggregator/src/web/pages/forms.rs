//! The forms that give orders. `web::orders` reads what they send.

use super::place::NeedName;
use crate::web::site::View;
use fleet_model::{needs::Need, rules, words::Purpose};
use fleet_proto::HomeState;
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

    pub(super) fn order(verb: &str) -> Self {
        Self::to("/orders").with("verb", verb)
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

    /// A form that says what it will do, with a text field if that takes words.
    pub(super) fn for_purpose(
        self,
        purpose: Purpose,
        view: &View,
        home: &HomeState,
        task: &str,
    ) -> Markup {
        let (label, button) = match purpose {
            Purpose::Message | Purpose::Correction(_) => (Some("Message"), "Send"),
            Purpose::Steer => (Some("Text"), purpose.title()),
            Purpose::Relaunch => (Some("Note for the new agent"), purpose.title()),
            _ => (None, purpose.title()),
        };
        self.around(html! {
            @if let Some(label) = label {
                label {
                    (label)
                    textarea name="text" rows="3" required {}
                }
            }
            p.hint { (purpose.effect(&view.board, home, task)) }
            button.primary { (button) }
        })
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

/// Why this person can send nothing to this home, if that is so.
pub(super) fn why_read_only(scene: super::Scene, home: &HomeState) -> Option<String> {
    let why = scene.visitor.member.grant.why_read_only(home);
    let refusal = rules::Refusal::ReadOnly {
        label: home.label.clone(),
        why: why.into(),
    };
    (!why.is_empty()).then(|| format!("{refusal}."))
}
