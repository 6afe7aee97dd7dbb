//! Small conveniences on the generated messages.

use crate::{
    Action, Bearings, Check, Link, Look, Outcome, Receipt, Report, Row, Stage, Standing, Telling,
    Told, Typing, Verdict, Via,
};
use crate::{action, look};

impl Report {
    /// Moves every time in the report onto a clock that is `offset` seconds ahead.
    pub fn shift(&mut self, offset: i64) {
        let shift = |time: &mut i64| shift_time(time, offset);
        shift(&mut self.backlog_at);
        self.bearings
            .iter_mut()
            .flat_map(|rows| rows.sections_mut().into_iter().flatten())
            .for_each(|row| shift(&mut row.opened_at));
        let mirrors = self.bearings.iter_mut().flat_map(|it| &mut it.mirrored);
        mirrors.for_each(|mirror| shift(&mut mirror.as_of));
        self.supervisor
            .iter_mut()
            .chain(&mut self.others)
            .for_each(|pane| shift(&mut pane.since));
        for task in &mut self.tasks {
            shift(&mut task.started_at);
            shift(&mut task.event_at);
            for event in task.events.iter_mut().chain(&mut task.open) {
                shift(&mut event.at);
            }
            task.pane.iter_mut().for_each(|pane| shift(&mut pane.since));
        }
    }

    /// The home's own open call with this key.
    pub fn call(&self, key: &str) -> Option<&Row> {
        self.bearings
            .as_ref()?
            .calls
            .iter()
            .find(|row| row.id == key && row.owner.is_empty())
    }

    /// The home's own captain hold with this key, whether it is live or kept for later.
    pub fn hold(&self, key: &str) -> Option<&Row> {
        self.bearings.as_ref()?.holds().find(|row| row.id == key)
    }
}

impl Bearings {
    /// The home's own rows that can be answered.
    pub fn holds(&self) -> impl Iterator<Item = &Row> {
        let later = self.gates.iter().filter(|row| row.hold.is_some());
        let holds = self.calls.iter().chain(later);
        holds.filter(|row| row.owner.is_empty())
    }
    pub fn sections_mut(&mut self) -> [&mut Vec<Row>; 4] {
        [
            &mut self.in_flight,
            &mut self.calls,
            &mut self.gates,
            &mut self.landed,
        ]
    }
}

impl Outcome {
    fn new(verdict: Verdict, text: impl ToString) -> Self {
        Self {
            verdict: verdict.into(),
            text: text.to_string(),
            ..Self::default()
        }
    }

    pub fn done(text: impl ToString) -> Self {
        Self::new(Verdict::Done, text)
    }

    /// It is in the first mate's inbox.
    pub fn queued(text: impl ToString) -> Self {
        Self {
            queued: true,
            ..Self::done(text)
        }
    }

    pub fn refused(text: impl ToString) -> Self {
        Self::new(Verdict::Refused, text)
    }

    /// Refused before it was looked at.
    pub fn not_tried(text: impl ToString) -> Self {
        Self {
            not_tried: true,
            ..Self::refused(text)
        }
    }

    pub fn unknown(text: impl ToString) -> Self {
        Self::new(Verdict::Unknown, text)
    }

    pub fn with_typing(mut self, typing: Typing) -> Self {
        self.set_typing(typing);
        self
    }
}

impl Check {
    pub fn pass(name: &str, detail: impl ToString) -> Self {
        Self {
            name: name.into(),
            ok: true,
            detail: detail.to_string(),
            fix: String::new(),
        }
    }

    /// What works, but could be better. It fails nothing.
    pub fn warn(name: &str, detail: impl ToString, fix: impl ToString) -> Self {
        Self {
            ok: true,
            ..Self::fail(name, detail, fix)
        }
    }

    pub fn fail(name: &str, detail: impl ToString, fix: impl ToString) -> Self {
        Self {
            name: name.into(),
            ok: false,
            detail: detail.to_string(),
            fix: fix.to_string(),
        }
    }
}

impl Look {
    pub fn at(what: look::What) -> Self {
        Self {
            what: Some(what),
            ..Self::default()
        }
    }
}

impl Action {
    pub fn new(task: &str, what: action::What) -> Self {
        Self {
            task: task.into(),
            what: Some(what),
        }
    }

    /// The variant's field name, as in `Hello.abilities`.
    pub fn verb(&self) -> &'static str {
        match self.what {
            Some(action::What::Answer(_)) => "answer",
            Some(action::What::Reconcile(_)) => "reconcile",
            Some(action::What::Message(_)) => "message",
            Some(action::What::Steer(_)) => "steer",
            Some(action::What::Note(_)) => "note",
            Some(action::What::Interrupt(_)) => "interrupt",
            Some(action::What::Relaunch(_)) => "relaunch",
            Some(action::What::End(_)) => "end",
            Some(action::What::Defer(_)) => "defer",
            Some(action::What::Reply(_)) => "reply",
            Some(action::What::Approve(_)) => "approve",
            Some(action::What::Tell(_)) => "tell",
            Some(action::What::TellAgain(_)) => "tell_again",
            None => "unknown",
        }
    }

    /// What the captain typed.
    pub fn words(&self) -> &str {
        match &self.what {
            Some(action::What::Answer(answer)) => &answer.text,
            Some(action::What::Reconcile(reconcile)) => &reconcile.note,
            Some(action::What::Relaunch(relaunch)) => &relaunch.note,
            Some(
                action::What::Message(text) | action::What::Steer(text) | action::What::Note(text),
            ) => text,
            Some(action::What::Reply(reply)) => &reply.text,
            Some(action::What::Tell(tell)) => &tell.text,
            _ => "",
        }
    }

    /// The digest of the call that this action decides, if it decides one.
    pub fn call_digest(&self) -> Option<&str> {
        match &self.what {
            Some(action::What::Answer(answer)) => Some(&answer.digest),
            Some(action::What::Reconcile(reconcile)) => Some(&reconcile.digest),
            Some(action::What::Defer(defer)) => Some(&defer.digest),
            _ => None,
        }
    }
}

static NO_ACTION: Action = Action {
    task: String::new(),
    what: None,
};

impl Receipt {
    pub fn id(&self) -> &str {
        self.order.as_ref().map_or("", |order| &order.id)
    }

    pub fn home(&self) -> &str {
        self.order.as_ref().map_or("", |order| &order.home)
    }

    pub fn action(&self) -> &Action {
        self.order
            .as_ref()
            .and_then(|order| order.action.as_ref())
            .unwrap_or(&NO_ACTION)
    }

    /// `None` while there is nothing to tell the first mate.
    pub fn told(&self) -> Option<Told> {
        self.telling.as_ref().map(Telling::state)
    }

    pub fn typing(&self) -> Typing {
        self.telling.as_ref().map_or(Typing::None, Telling::typing)
    }

    /// Moves its times onto a clock that is `offset` seconds ahead.
    pub fn shift(&mut self, offset: i64) {
        let told_at = self.telling.as_mut().map(|telling| &mut telling.at);
        let own = [
            &mut self.created_at,
            &mut self.updated_at,
            &mut self.recorded_at,
        ];
        own.into_iter()
            .chain(told_at)
            .for_each(|time| shift_time(time, offset));
    }
}

/// Moves a time onto a clock that is `offset` seconds ahead. 0, which means unknown, stays.
pub fn shift_time(time: &mut i64, offset: i64) {
    if *time != 0 {
        *time = time.saturating_add(offset);
    }
}

impl Told {
    pub fn word(self) -> &'static str {
        match self {
            Self::Due | Self::UnderWay => "telling",
            Self::Typed => "told",
            Self::Queued => "queued",
            Self::Acknowledged => "acknowledged",
            Self::Replied => "replied",
            Self::Failed => "untold",
            Self::Unsure => "unsure",
            Self::Waiting => "waiting",
        }
    }
}

impl Stage {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unknown => "outcome unknown",
            Self::Held => "held",
            Self::Sending => "sending",
            Self::Recorded => "recorded",
            Self::OwnerNotified => "owner notified",
            Self::Refused => "refused",
        }
    }

    pub fn is_done(self) -> bool {
        matches!(self, Self::Recorded | Self::OwnerNotified)
    }
}

impl Link {
    pub fn word(self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Online => "online",
            Self::Offline => "offline",
            Self::NeedsLogin => "needs-login",
            Self::Untrusted => "untrusted",
        }
    }
}

impl Standing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Dated => "dated",
            Self::Blocked => "blocked",
            Self::SetAside => "set-aside",
        }
    }
}

impl Via {
    pub fn word(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Agent => "agent",
            Self::FmOn => "fm-on",
        }
    }
}
