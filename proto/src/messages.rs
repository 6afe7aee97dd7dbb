//! Small conveniences on the generated messages.

use crate::{
    Activity, Bearings, Check, Chunk, Hindrance, Link, Mismatch, Outcome, Report, Row, Standing,
    Typing, Verdict, Via,
};
use std::cmp::Ordering;

impl Report {
    /// Moves every time in the report onto a clock that is `offset` seconds ahead.
    pub fn shift(&mut self, offset: i64) {
        let shift = |time: &mut i64| shift_time(time, offset);
        shift(&mut self.backlog_at);
        self.bearings
            .iter_mut()
            .flat_map(|rows| rows.sections_mut().into_iter().flatten())
            .for_each(|row| shift(&mut row.opened_at));
        let earlier = self
            .bearings
            .iter_mut()
            .flat_map(|it| &mut it.earlier_landed);
        earlier.for_each(|row| shift(&mut row.opened_at));
        let mirrors = self.bearings.iter_mut().flat_map(|it| &mut it.mirrored);
        mirrors.for_each(|mirror| shift(&mut mirror.as_of));
        self.supervisor
            .iter_mut()
            .chain(&mut self.others)
            .for_each(|pane| shift(&mut pane.since));
        for agent in &mut self.agents {
            shift(&mut agent.since);
            shift(&mut agent.replied_at);
        }
        for task in &mut self.tasks {
            shift(&mut task.started_at);
            shift(&mut task.event_at);
            for event in task.events.iter_mut().chain(&mut task.open) {
                shift(&mut event.at);
            }
            task.pane.iter_mut().for_each(|pane| shift(&mut pane.since));
        }
    }

    /// What the agent of this task, or the first mate, is doing.
    pub fn agent(&self, task: &str) -> Option<&Activity> {
        let place = self
            .agents
            .binary_search_by(|it| it.task.as_str().cmp(task));
        self.agents.get(place.ok()?)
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

impl Row {
    /// Firstmate cannot tell whether this task's agent is busy, and so does not read its status
    /// log. That is true of every Codex that no validation is running for.
    pub fn is_unjudged(&self) -> bool {
        self.state == "unknown" && self.detail.starts_with("harness state unavailable")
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

    /// Not tried, for a cause that passes.
    pub fn hindered(hindrance: Hindrance, text: impl ToString) -> Self {
        Self {
            hindrance: hindrance.into(),
            ..Self::not_tried(text)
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

impl Chunk {
    /// Brings a text that earlier chunks gave up to date.
    pub fn add_to(&self, text: &mut String) {
        if self.is_start {
            text.clear();
        }
        text.push_str(&self.text);
    }
}

impl Mismatch {
    pub fn of(protocol: u32) -> Self {
        match protocol.cmp(&crate::PROTOCOL) {
            Ordering::Less => Self::Older,
            Ordering::Equal => Self::None,
            Ordering::Greater => Self::Newer,
        }
    }
}

/// Moves a time onto a clock that is `offset` seconds ahead. 0, which means unknown, stays.
pub fn shift_time(time: &mut i64, offset: i64) {
    if *time != 0 {
        *time = time.saturating_add(offset);
    }
}

impl Link {
    /// It has failed. One that is still connecting has not.
    pub fn is_down(self) -> bool {
        !matches!(self, Self::Online | Self::Connecting)
    }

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
