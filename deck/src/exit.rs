//! Exit codes, and the two output streams.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
};

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    NotCurrent = 3,
    /// Timed out, or the outcome is unknown.
    Unsure = 4,
}

/// An error that asks for another exit code than [`Exit::Failed`].
#[derive(Debug)]
struct Stop(Exit, String);

impl std::fmt::Display for Stop {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.1)
    }
}

impl std::error::Error for Stop {}

impl Exit {
    pub(crate) fn because(self, why: impl ToString) -> anyhow::Error {
        Stop(self, why.to_string()).into()
    }

    pub(crate) fn report(error: anyhow::Error) -> Self {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return Self::Done;
        }
        warn(format!("{error:#}"));
        match error.downcast_ref() {
            Some(Stop(exit, _)) => *exit,
            None if error.is::<fleet_engine::BadSettings>() => Self::Usage,
            None => Self::Failed,
        }
    }
}

/// Unlike `println!`, this does not panic when the reader has gone.
pub(crate) fn say(text: impl std::fmt::Display) -> io::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    writeln!(io::stdout(), "{text}")
}

/// Prints a JSON object, with the schema's name added to it.
pub(crate) fn say_json(mut object: serde_json::Value) -> io::Result<()> {
    object["schema"] = fleet_engine::json::SCHEMA.into();
    say(object)
}

pub(crate) fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

pub(crate) fn warn(text: impl AsRef<str>) {
    let _ = writeln!(
        io::stderr(),
        "deck: {}",
        fleet_proto::text::lines(text.as_ref())
    );
}
