//! Reads and their targets.

use crate::reads::{LONGEST_WAIT, Read, ReadError, Target};
use fleet_proto::{self as wire, target::What};
use std::time::Duration;

impl From<Target> for wire::Target {
    fn from(target: Target) -> Self {
        let what = match target {
            Target::Home => None,
            Target::Task(id) => Some(What::Task(id.to_string())),
            Target::FirstMate => Some(What::FirstMate(true)),
            Target::Pane { session, id } => Some(What::Pane(wire::PaneName { session, id })),
        };
        Self { what }
    }
}

impl From<wire::Target> for Target {
    fn from(target: wire::Target) -> Self {
        match target.what {
            None => Self::Home,
            Some(What::Task(id)) => Self::Task(id.as_str().into()),
            Some(What::FirstMate(_)) => Self::FirstMate,
            Some(What::Pane(wire::PaneName { session, id })) => Self::Pane { session, id },
        }
    }
}

impl From<Read> for wire::Read {
    fn from(read: Read) -> Self {
        Self {
            kind: <&str>::from(read.kind).into(),
            target: Some(read.target.into()),
            after: read.after,
            wait_secs: read.wait.as_secs() as u32,
        }
    }
}

impl TryFrom<wire::Read> for Read {
    type Error = ReadError;

    fn try_from(read: wire::Read) -> Result<Self, ReadError> {
        let unknown = |_| ReadError::Invalid(format!("{:?} is no kind of read", read.kind));
        Ok(Self {
            kind: read.kind.parse().map_err(unknown)?,
            target: read.target.unwrap_or_default().into(),
            after: read.after,
            wait: Duration::from_secs(read.wait_secs.into()).min(LONGEST_WAIT),
        })
    }
}
