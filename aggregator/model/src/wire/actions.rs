//! Each verb's message.

use crate::{
    Refusal,
    verbs::{Action, Verb, answer},
};
use fleet_proto::{self as wire, action::What};

impl From<&Action> for wire::Action {
    fn from(action: &Action) -> Self {
        let field = |name| action.field(name).to_owned();
        let what = match action.verb {
            Verb::Answer => What::Answer(wire::Answer {
                text: field("text"),
                release: answer::releases(action),
                digest: field("digest"),
                card_digest: field("card"),
                round: answer::round(action),
                label: field("label"),
                author: field("author"),
            }),
            Verb::Defer => What::Defer(wire::Defer {
                until: field("until"),
                utc_offset: action.field("utc_offset").parse().ok(),
                digest: field("digest"),
            }),
            Verb::Reconcile => What::Reconcile(wire::Reconcile {
                note: field("text"),
                digest: field("digest"),
            }),
            Verb::Reply | Verb::DirectReply => What::Reply(wire::Reply {
                key: field("key"),
                text: field("text"),
                direct: action.verb == Verb::DirectReply,
                digest: field("digest"),
            }),
            Verb::Approve => What::Approve(wire::Approve {
                url: field("url"),
                head: field("head"),
                digest: field("digest"),
                unread_head: field("unread_head"),
                branch: field("branch"),
            }),
            Verb::Revise => What::Revise(wire::Revise {
                text: field("text"),
                comments: field("comments"),
                head: field("head"),
                digest: field("digest"),
            }),
            Verb::Choose | Verb::AnswerFirstMate | Verb::Press => What::Choose(wire::Choose {
                digest: field("digest"),
                options: action.field("option").lines().map(String::from).collect(),
                text: field("text"),
                key: field("key"),
                is_for_a_question: action.verb == Verb::AnswerFirstMate,
                question: field("question"),
                pane: field("pane"),
            }),
            Verb::Resume => What::Resume(wire::Resume {
                tasks: action
                    .field("tasks")
                    .split_whitespace()
                    .map(String::from)
                    .collect(),
                not_before: action.field("not_before").parse().unwrap_or(0),
                pane: field("pane"),
            }),
            Verb::Withdraw => What::Withdraw(field("receipt")),
            Verb::SendNow => What::SendNow(field("receipt")),
            Verb::TellAgain => What::TellAgain(field("receipt")),
            Verb::Message => What::Message(field("text")),
            Verb::Steer => What::Steer(field("text")),
            Verb::Interrupt => What::Interrupt(true),
            Verb::Relaunch => What::Relaunch(wire::Relaunch {
                note: field("text"),
                model: field("model"),
                effort: field("effort"),
            }),
            Verb::End => What::End(true),
        };
        Self {
            task: action.task.clone(),
            what: Some(what),
        }
    }
}

impl Action {
    /// The action as it came, not yet cleaned. An answer's label and author, and a first mate's pane,
    /// are left out: whoever delivers it fills those in.
    pub fn as_sent(action: wire::Action) -> Result<Self, Refusal> {
        let new = |verb| Self::new(verb, &action.task);
        Ok(match action.what.ok_or(Refusal::UnknownAction)? {
            What::Answer(it) => new(Verb::Answer)
                .with("text", it.text)
                .with("close", answer::close(it.release))
                .with("digest", it.digest)
                .with("card", it.card_digest)
                .with("round", it.round),
            What::Defer(it) => new(Verb::Defer)
                .with("until", it.until)
                .with(
                    "utc_offset",
                    it.utc_offset.map(|it| it.to_string()).unwrap_or_default(),
                )
                .with("digest", it.digest),
            What::Reconcile(it) => new(Verb::Reconcile)
                .with("text", it.note)
                .with("digest", it.digest),
            What::Reply(it) => new(if it.direct {
                Verb::DirectReply
            } else {
                Verb::Reply
            })
            .with("key", it.key)
            .with("text", it.text)
            .with("digest", it.digest),
            What::Approve(it) => new(Verb::Approve)
                .with("url", it.url)
                .with("head", it.head)
                .with("unread_head", it.unread_head)
                .with("branch", it.branch)
                .with("digest", it.digest),
            What::Revise(it) => new(Verb::Revise)
                .with("text", it.text)
                .with("comments", it.comments)
                .with("head", it.head)
                .with("digest", it.digest),
            What::Choose(it) if !it.key.is_empty() => new(Verb::Press)
                .with("key", it.key)
                .with("digest", it.digest),
            What::Choose(it) => new(if it.is_for_a_question {
                Verb::AnswerFirstMate
            } else {
                Verb::Choose
            })
            .with("option", it.options.join("\n"))
            .with("text", it.text)
            .with("question", it.question)
            .with("digest", it.digest),
            What::Resume(it) => new(Verb::Resume).with("tasks", it.tasks.join(" ")).with(
                "not_before",
                if it.not_before > 0 {
                    it.not_before.to_string()
                } else {
                    String::new()
                },
            ),
            What::Withdraw(id) => Self::on_receipt(Verb::Withdraw, &id),
            What::SendNow(id) => Self::on_receipt(Verb::SendNow, &id),
            What::TellAgain(id) => Self::on_receipt(Verb::TellAgain, &id),
            What::Message(text) => new(Verb::Message).with("text", text),
            What::Steer(text) => new(Verb::Steer).with("text", text),
            What::Interrupt(_) => new(Verb::Interrupt),
            What::Relaunch(it) => new(Verb::Relaunch)
                .with("text", it.note)
                .with("model", it.model)
                .with("effort", it.effort),
            What::End(_) => new(Verb::End),
        })
    }
}
