//! One use of a verb.

use super::{Binding, Delivery, Verb};
use crate::{ReceiptId, Refusal};
use fleet_proto::{is_safe_id, text};
use std::collections::BTreeMap;

/// Texts by name. One that is missing is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        match value.to_string() {
            empty if empty.is_empty() => self.0.remove(name),
            value => self.0.insert(name.into(), value),
        };
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Without escape sequences and control characters, and with line breaks only where the verb
    /// takes them.
    pub(super) fn cleaned(&self, verb: Verb) -> Self {
        let clean = |(name, value): (&str, &str)| {
            let mut inputs = verb.spec().inputs.iter();
            let value = match inputs.any(|it| it.name == name && it.takes_lines()) {
                true => text::lines(value.trim()),
                false => text::line(value.trim()),
            };
            (name.to_owned(), value)
        };
        self.iter().map(clean).collect()
    }
}

impl<Name: AsRef<str>, Value: ToString> FromIterator<(Name, Value)> for Fields {
    fn from_iter<T: IntoIterator<Item = (Name, Value)>>(pairs: T) -> Self {
        let add = |fields: Self, (name, value): (Name, Value)| fields.with(name.as_ref(), value);
        pairs.into_iter().fold(Self::default(), add)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub verb: Verb,
    /// The call's key or the task's id. Empty if it is for a first mate or about a receipt.
    pub task: String,
    pub fields: Fields,
}

impl Action {
    pub fn new(verb: Verb, task: &str) -> Self {
        Self {
            verb,
            task: task.into(),
            fields: Fields::default(),
        }
    }

    /// An action that has its verb's inputs, and nothing else.
    pub(super) fn of_inputs(verb: Verb, task: &str, given: &Fields) -> Self {
        let names = verb.spec().inputs.iter().map(|input| input.name);
        Self {
            fields: names.map(|name| (name, given.get(name))).collect(),
            ..Self::new(verb, task)
        }
    }

    pub fn on_receipt(verb: Verb, receipt: &str) -> Self {
        Self::new(verb, "").with("receipt", receipt)
    }

    pub fn with(self, name: &str, value: impl ToString) -> Self {
        Self {
            fields: self.fields.with(name, value),
            ..self
        }
    }

    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name)
    }

    pub fn word(&self) -> &'static str {
        self.verb.spec().word
    }

    /// Its task, and any others that it is for.
    pub fn tasks(&self) -> impl Iterator<Item = &str> {
        [&*self.task]
            .into_iter()
            .chain(self.field("tasks").split_whitespace())
    }

    /// What the captain typed.
    pub fn words(&self) -> &str {
        self.field("text")
    }

    /// The inputs besides its words that were filled in, each with its name.
    pub fn choices(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let names = self.verb.spec().inputs.iter().map(|input| input.name);
        let given = names.map(|name| (name, self.field(name)));
        given.filter(|(name, value)| *name != "text" && !value.is_empty())
    }

    fn digest_if(&self, binding: Binding) -> Option<&str> {
        (self.verb.spec().binding == binding).then(|| self.field("digest"))
    }

    /// The digest of the call that it decides, if it decides one.
    pub fn call_digest(&self) -> Option<&str> {
        self.digest_if(Binding::Call)
    }

    /// The digest of the need that it decides, if that is no call.
    pub fn need_digest(&self) -> Option<&str> {
        self.digest_if(Binding::Need)
    }

    /// What its first mate is told. `None` if nothing.
    pub fn notice(&self) -> Option<String> {
        match self.verb.spec().delivery {
            Delivery::Intake { notice } | Delivery::Words { notice } => Some(notice(self)),
            Delivery::Agent { notice } => notice.map(|notice| notice(self)),
            Delivery::ReceiptStep(_) => None,
        }
    }

    /// As it may be shown and typed, whoever sent or stored it.
    pub fn cleaned(self) -> Self {
        Self {
            task: text::line(&self.task),
            fields: self.fields.cleaned(self.verb),
            ..self
        }
    }

    /// Whether it is sound in itself, in any home. Decks, the server and the agent all ask.
    pub fn check(&self) -> Result<(), Refusal> {
        let spec = self.verb.spec();
        match spec.delivery {
            Delivery::ReceiptStep(_) if ReceiptId::parse(self.field("receipt")).is_none() => {
                return Err(Refusal::NoReceipt(self.field("receipt").into()));
            }
            Delivery::ReceiptStep(_) => {}
            Delivery::Words { .. } if spec.binding == Binding::Nothing && self.task.is_empty() => {}
            _ if !is_safe_id(&self.task) => return Err(Refusal::BadId(self.task.clone())),
            _ => {}
        }
        for input in spec.inputs {
            input.check(self.field(input.name))?;
        }
        (spec.check)(self)
    }
}
