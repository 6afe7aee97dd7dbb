//! What can be read from a home, of what, and by whom. No policy here has a default.

use crate::{TaskId, access::Denial};
use fleet_proto::Pane;
use std::time::Duration;

pub use fleet_proto::FIRST_MATE;

/// The longest that a read waits for a change.
pub const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Something in a home.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Home,
    Task(TaskId),
    FirstMate,
    /// A Herdr pane whose agent is none of the home's.
    Pane {
        session: String,
        id: String,
    },
}

impl Target {
    pub fn of_pane(pane: &Pane) -> Self {
        Self::Pane {
            session: pane.session.clone(),
            id: pane.id.clone(),
        }
    }

    /// `name` is a task's id, or `first-mate`.
    pub fn named(name: &str) -> Self {
        match name {
            FIRST_MATE => Self::FirstMate,
            task => Self::Task(task.into()),
        }
    }

    /// Its name within its home.
    pub fn id(&self) -> &str {
        match self {
            Self::Home => "",
            Self::Task(id) => id,
            Self::FirstMate => FIRST_MATE,
            Self::Pane { id, .. } => id,
        }
    }
}

#[derive(
    Clone, Copy, Debug, Eq, PartialEq, strum::EnumIter, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum ReadKind {
    /// What a task would merge.
    Diff,
    /// Only which commit that is.
    Head,
    /// An agent's transcript, or its screen where that cannot be had.
    Chat,
    Brief,
    Report,
    Screen,
    /// What each agent of the home has used.
    Usage,
    /// A call's decision card, and what the home's intake can do.
    Question,
    /// Checks the tools and the contract.
    Checkup,
    /// Has the collector ask everything again.
    Refresh,
    /// What the first mate has done with the notes of the receipts whose ids the cursor lists.
    Inbox,
}

impl ReadKind {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    /// `None` if it is not offered by itself.
    pub fn title(self) -> Option<&'static str> {
        match self {
            Self::Brief => Some("Brief"),
            Self::Report => Some("Report"),
            Self::Screen => Some("Screen"),
            Self::Chat => Some("Chat"),
            Self::Diff => Some("Diff"),
            Self::Head
            | Self::Usage
            | Self::Question
            | Self::Checkup
            | Self::Refresh
            | Self::Inbox => None,
        }
    }

    pub fn takes(self, target: &Target) -> bool {
        match self {
            Self::Brief | Self::Report | Self::Question | Self::Diff | Self::Head => {
                matches!(target, Target::Task(_))
            }
            Self::Screen => *target != Target::Home,
            Self::Chat => matches!(target, Target::Task(_) | Target::FirstMate),
            Self::Usage | Self::Checkup | Self::Refresh | Self::Inbox => *target == Target::Home,
        }
    }

    /// Whether it looks at a running agent, and not at a file.
    pub fn reaches_an_agent(self) -> bool {
        match self {
            Self::Screen | Self::Chat => true,
            Self::Brief | Self::Report | Self::Question | Self::Diff | Self::Head => false,
            Self::Checkup | Self::Refresh | Self::Inbox | Self::Usage => false,
        }
    }

    /// Whether it may tell of other homes than its own, whatever its target.
    pub fn names_other_homes(self) -> bool {
        match self {
            Self::Checkup | Self::Inbox => true,
            Self::Brief | Self::Report | Self::Screen | Self::Question | Self::Chat => false,
            Self::Refresh | Self::Usage | Self::Diff | Self::Head => false,
        }
    }

    /// Whether a dial-out host gives it only if its owner has said so.
    pub fn is_private(self) -> bool {
        match self {
            Self::Chat | Self::Diff => true,
            Self::Brief | Self::Report | Self::Screen | Self::Question | Self::Usage => false,
            Self::Checkup | Self::Refresh | Self::Inbox | Self::Head => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub target: Target,
    pub kind: ReadKind,
    /// The cursor of the last chunk. Empty reads from the start.
    pub after: String,
    /// How long to wait for a change, if nothing follows the cursor.
    pub wait: Duration,
}

impl Read {
    pub fn new(kind: ReadKind, target: Target) -> Self {
        Self {
            target,
            kind,
            after: String::new(),
            wait: Duration::ZERO,
        }
    }

    pub fn of_task(kind: ReadKind, task: &str) -> Self {
        Self::new(kind, Target::Task(task.into()))
    }

    pub fn of_home(kind: ReadKind) -> Self {
        Self::new(kind, Target::Home)
    }

    /// The read of what comes after this cursor, as soon as anything does.
    pub fn following(self, cursor: &str) -> Self {
        Self {
            after: cursor.into(),
            wait: LONGEST_WAIT,
            ..self
        }
    }

    pub fn check(&self) -> Result<(), ReadError> {
        let kind: &str = self.kind.into();
        let name = match &self.target {
            target if !self.kind.takes(target) => {
                return Err(ReadError::Invalid(format!(
                    "{:?} has no {kind}",
                    target.id()
                )));
            }
            Target::Home | Target::FirstMate => return Ok(()),
            Target::Task(id) => id,
            Target::Pane { session, .. } => session.as_str(),
        };
        match fleet_proto::is_safe_id(name) {
            true => Ok(()),
            false => Err(ReadError::Invalid(format!("{name:?} is not an id"))),
        }
    }
}

/// Each says why, in words for a person.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Invalid(String),
    /// There is no such thing.
    #[error("{0}")]
    Missing(String),
    /// The home did not answer, and may the next time.
    #[error("{0}")]
    Unreachable(String),
    /// The home answered that it cannot be read.
    #[error("{0}")]
    Failed(String),
}

impl From<Denial> for ReadError {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::NotFound => Self::Missing(denial.to_string()),
            Denial::Role(_) | Denial::NeedsEveryHome => Self::Denied(denial.to_string()),
        }
    }
}
