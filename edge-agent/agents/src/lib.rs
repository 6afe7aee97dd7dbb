//! The coding agents in a home's panes: who each is, what it is doing, and the one way to type to
//! it.
//!
//! An agent is the authority on itself, through its process, its own files and its screen. Nothing
//! is installed in it. Every function here may block on files, so it runs on the home's lane.

mod agent;
mod attempts;
mod composer;
mod dialog;
mod find;
mod harness;
mod panes;
mod processes;
mod relay;
mod screen;
mod speaker;
mod state;
mod transcript;
mod typing;
mod wording;

pub use agent::Agent;
pub use dialog::Dialog;
pub use find::{Missing, Target};
pub use harness::Harness;
pub use speaker::{Delivery, Message, Presence, check, peek, presence, say};
pub use state::{State, Stop};
pub use transcript::{Entry, Record};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
