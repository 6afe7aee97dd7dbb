//! Everything that Fleet Deck knows about Firstmate: its files, its scripts and its intakes.
//!
//! The backlog's row says whether a task is held for the captain. For everything else this crate asks
//! Firstmate's scripts and reads their answers. It writes nothing inside a home.

pub mod backlog;
pub mod bearings;
mod cards;
mod checkup;
mod control;
mod dates;
mod facilities;
pub mod files;
mod home;
pub mod intake;
mod links;
mod passes;
mod path;
pub mod process;
mod pulls;
pub mod registry;
pub mod scan;
mod status;
mod task;

pub use home::{Error, Home, Queue, Tools};
pub use process::Priority;

/// Whether `id` can name a task, a call, a mate or a host without being taken for a flag or a path.
pub fn is_safe_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && !id.starts_with(['-', '.'])
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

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
