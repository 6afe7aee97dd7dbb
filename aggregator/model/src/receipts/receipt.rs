//! An order, and the record of what has become of it.

use super::LAPSE_SECS;
use crate::{HomeId, ReceiptId, verbs::Action};
use fleet_proto::Typing;

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub id: ReceiptId,
    pub home: HomeId,
    pub action: Action,
    /// Its author asks that it wait for a host that is offline.
    pub may_wait_for_host: bool,
    /// Set by a board, whose user goes on without waiting for the outcome.
    pub undo_secs: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub order: Order,
    /// The home's label at the time.
    pub label: String,
    /// The token's name, or the account's.
    pub who: String,
    pub stage: Stage,
    /// The verdict, or why it waits or was refused.
    pub text: String,
    /// Why the first mate may not know of it.
    pub wake_problem: String,
    /// `Row.card_stamp` of the call when it was answered.
    pub card_stamp: String,
    /// An answer with its option's label in place of the value. Empty if it picks none.
    pub labelled: String,
    /// Its task is a mate of its home, which may be gone by the time that this is read.
    pub is_for_a_mate: bool,
    /// How often it has been sent to its home.
    pub tries: u32,
    pub created_at: i64,
    pub updated_at: i64,
    /// When its home took it, or 0.
    pub recorded_at: i64,
    /// `None` while there is nothing to tell the first mate, or if the settings say not to.
    pub telling: Option<Telling>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Nothing has been sent, and it can be withdrawn.
    Waiting(Wait),
    Sending,
    Recorded,
    OwnerNotified,
    Refused,
    Withdrawn,
    /// It may or may not have happened.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Wait {
    Undo {
        until: i64,
    },
    Host,
    /// A usage limit must reset first.
    Reset {
        until: i64,
    },
    /// Earlier decisions for the same home go first.
    Turn,
    /// Its first mate is not ready for words.
    Agent,
}

/// How far word of an action has got towards the first mate who must act on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Telling {
    pub state: Told,
    /// When it last changed.
    pub at: i64,
    /// Why it failed, or where it went.
    pub detail: String,
    /// The detail comes from the home's parent.
    pub through_parent: bool,
    /// The first mate's.
    pub reply: String,
    /// A note of it has been left in the inbox, whatever became of a later try.
    pub in_inbox: bool,
    pub awaits: Awaits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Told {
    #[default]
    Due,
    UnderWay,
    /// The first mate is not ready for it, or has yet to read it. It goes on by itself.
    Waiting,
    /// The first mate's transcript has it, or it was typed to an agent that keeps none.
    Typed,
    /// It is in the first mate's inbox.
    Queued,
    Acknowledged,
    Replied,
    Failed,
    /// It may or may not have arrived.
    Unsure,
}

/// What the text for a pane still waits for. For a note in the inbox, that text is the reminder.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Awaits {
    #[default]
    Nothing,
    /// It is not typed yet.
    Readiness,
    /// It is in the queue of a busy agent.
    Reading,
}

impl From<Typing> for Awaits {
    fn from(typing: Typing) -> Self {
        match typing {
            Typing::None => Self::Nothing,
            Typing::Waits | Typing::Ready => Self::Readiness,
            Typing::Unread => Self::Reading,
        }
    }
}

impl From<Awaits> for Typing {
    fn from(awaits: Awaits) -> Self {
        match awaits {
            Awaits::Nothing => Self::None,
            Awaits::Readiness => Self::Waits,
            Awaits::Reading => Self::Unread,
        }
    }
}

impl Stage {
    /// The `state` of its JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting(_) => "held",
            Self::Sending => "sending",
            Self::Recorded => "recorded",
            Self::OwnerNotified => "owner notified",
            Self::Refused | Self::Withdrawn => "refused",
            Self::Unknown => "outcome unknown",
        }
    }

    pub fn is_done(self) -> bool {
        matches!(self, Self::Recorded | Self::OwnerNotified)
    }

    /// It did not happen, and will not.
    pub fn is_void(self) -> bool {
        matches!(self, Self::Refused | Self::Withdrawn)
    }

    pub fn wait(self) -> Option<Wait> {
        match self {
            Self::Waiting(wait) => Some(wait),
            _ => None,
        }
    }
}

impl Told {
    pub fn word(self) -> &'static str {
        match self {
            Self::Due | Self::UnderWay => "telling",
            Self::Waiting => "waiting",
            Self::Typed => "told",
            Self::Queued => "queued",
            Self::Acknowledged => "acknowledged",
            Self::Replied => "replied",
            Self::Failed => "untold",
            Self::Unsure => "unsure",
        }
    }
}

impl Receipt {
    /// The receipt of an order of which nothing is known yet.
    pub fn of(order: Order, who: &str, now: i64) -> Self {
        Self {
            order,
            label: String::new(),
            who: who.into(),
            stage: Stage::Unknown,
            text: String::new(),
            wake_problem: String::new(),
            card_stamp: String::new(),
            labelled: String::new(),
            is_for_a_mate: false,
            tries: 0,
            created_at: now,
            updated_at: now,
            recorded_at: 0,
            telling: None,
        }
    }

    pub fn id(&self) -> &str {
        &self.order.id
    }

    pub fn home(&self) -> &str {
        &self.order.home
    }

    pub fn action(&self) -> &Action {
        &self.order.action
    }

    /// What its author said, as they saw it.
    pub fn words(&self) -> &str {
        match self.labelled.as_str() {
            "" => self.action().words(),
            labelled => labelled,
        }
    }

    pub fn told(&self) -> Option<Told> {
        self.telling.as_ref().map(|telling| telling.state)
    }

    /// Takes out its first mate's reply, and what a dialog of that asked.
    pub(crate) fn withhold_first_mates_words(&mut self) {
        self.telling.iter_mut().for_each(|it| it.reply.clear());
        if self.action().task == fleet_proto::FIRST_MATE {
            self.order.action = self
                .action()
                .clone()
                .with("question", "…")
                .with("option", "…");
            self.text.clear();
        }
    }

    pub fn awaits(&self) -> Awaits {
        self.telling
            .as_ref()
            .map_or(Awaits::Nothing, |it| it.awaits)
    }

    pub fn awaits_undo(&self) -> bool {
        matches!(self.stage, Stage::Waiting(Wait::Undo { .. }))
    }

    pub fn moved(&self, stage: Stage, text: impl ToString, now: i64) -> Self {
        Self {
            stage,
            text: text.to_string(),
            updated_at: now,
            ..self.clone()
        }
    }

    /// It may yet reach its home, or may have without our knowing and is being pursued.
    pub fn is_pending(&self, now: i64) -> bool {
        match self.stage {
            Stage::Waiting(_) | Stage::Sending => true,
            Stage::Unknown => {
                self.action().call_digest().is_some()
                    && now.saturating_sub(self.created_at) < LAPSE_SECS
            }
            Stage::Recorded | Stage::OwnerNotified | Stage::Refused | Stage::Withdrawn => false,
        }
    }

    /// Some process is in the middle of it, unless that process has died.
    pub fn is_under_way(&self) -> bool {
        self.stage == Stage::Sending || self.told() == Some(Told::UnderWay)
    }

    /// Its outcome comes within moments, with no person or host to wait for.
    pub fn is_about_to_end(&self) -> bool {
        self.is_under_way() || self.stage == Stage::Waiting(Wait::Turn)
    }

    /// It has a step to come for which some process must be running.
    pub fn needs_a_courier(&self, now: i64) -> bool {
        self.is_pending(now) || self.is_under_way() || self.awaits() != Awaits::Nothing
    }

    /// Of an order for a team server, which acts once for an id. A decision is bound to its need, so
    /// it can be sent again. Any other action could do harm by coming late.
    pub fn is_unconfirmed_decision(&self, now: i64) -> bool {
        let is_recent = now.saturating_sub(self.created_at) < LAPSE_SECS;
        self.stage == Stage::Unknown && self.action().verb.is_decision() && is_recent
    }

    /// Nothing more will come of it, and it asks nothing of the captain.
    pub fn is_settled(&self, now: i64) -> bool {
        !self.is_pending(now) && !super::telling::is_open(self)
    }

    /// Its author, or its first mate, does not know what the other believes.
    pub fn has_gone_wrong(&self) -> bool {
        matches!(self.stage, Stage::Refused | Stage::Unknown)
            || matches!(self.told(), Some(Told::Failed | Told::Unsure))
    }

    /// It waited for its host, or its outcome was unknown, and only then was it refused.
    pub(crate) fn was_refused_later(&self) -> bool {
        let has_lapsed = self.updated_at - self.created_at >= LAPSE_SECS;
        let tries_in_sight = u32::from(!self.order.may_wait_for_host);
        self.stage == Stage::Refused && (has_lapsed || self.tries > tries_in_sight)
    }

    /// Moves its times onto a clock that is `offset` seconds ahead.
    pub fn shift(&mut self, offset: i64) {
        let told_at = self.telling.as_mut().map(|telling| &mut telling.at);
        let undo_until = match &mut self.stage {
            Stage::Waiting(Wait::Undo { until }) => Some(until),
            _ => None,
        };
        let own = [
            &mut self.created_at,
            &mut self.updated_at,
            &mut self.recorded_at,
        ];
        for time in own.into_iter().chain(told_at).chain(undo_until) {
            fleet_proto::shift_time(time, offset);
        }
    }
}
