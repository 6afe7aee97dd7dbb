//! Everything that Fleet Deck knows about Firstmate: its files, its scripts and its intakes.
//!
//! The backlog's row says whether a task is held for the captain. For everything else this crate
//! asks Firstmate's scripts and reads their answers. The one thing that it writes inside a home is
//! the status line that closes an answered question.

pub mod backlog;
pub mod bearings;
mod cards;
mod checkup;
mod control;
mod endpoint;
mod facilities;
mod hindrances;
mod home;
mod inbox;
pub mod intake;
mod intake_lock;
mod passes;
mod path;
mod pulls;
mod queue;
pub mod registry;
pub mod scan;
mod sending;
mod status;
pub mod summary;
mod task;

pub use cards::StoredCard;
pub use endpoint::{Endpoint, Place, REMOTE_HERDR_SESSION};
pub use fleet_os::{files, process, process::Priority};
pub use fleet_proto::is_safe_id;
pub use home::{Error, Home, MARK_VARIABLE, Tools};
pub use passes::TaskState;
pub use queue::Queue;
pub use sending::ComposerState;

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($text).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
