//! Everything that Fleet Deck knows about Firstmate: its files, its scripts and its intakes.
//!
//! The backlog's row says whether a task is held for the captain. For everything else this crate
//! asks Firstmate's scripts and reads their answers. It writes nothing inside a home.

pub mod backlog;
pub mod bearings;
mod cards;
mod checkup;
mod control;
mod facilities;
mod first_mate;
mod home;
pub mod intake;
mod links;
mod passes;
mod path;
mod pulls;
mod queue;
pub mod registry;
pub mod scan;
mod status;
pub mod summary;
mod task;

pub use first_mate::Noted;
pub use home::{Error, Home, MARK_VARIABLE, Tools};
pub use passes::TaskState;
pub use queue::Queue;
// These were released at this path. New code takes them from the crates that own them.
pub use fleet_os::{files, process, process::Priority};
pub use fleet_proto::is_safe_id;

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
