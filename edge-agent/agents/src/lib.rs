//! The coding agents in a home's panes: who each is, what it is doing, and the one way to type to
//! it.
//!
//! An agent is the authority on itself, through its process, its own files and its screen. Nothing
//! is installed in it. Every function here may block on files, so it runs on the home's lane.

mod agent;
mod attempts;
mod choosing;
mod composer;
mod conversation;
mod dialog;
mod field;
mod find;
mod following;
mod harness;
mod look;
mod lookout;
mod panes;
mod processes;
mod progress;
mod proof;
mod redraw;
mod relay;
mod roll;
mod screen;
mod secrets;
mod speaker;
mod speech;
mod state;
mod tally;
#[cfg(test)]
mod tests;
mod transcript;
mod typing;
mod wording;

pub use agent::Agent;
pub use choosing::choose;
pub use conversation::{Conversation, drift_in, usage_in};
pub use dialog::Dialog;
pub use find::{Missing, Target};
pub use harness::Harness;
pub use lookout::{Lookout, Pace, look_from_afar};
pub use secrets::mask_secrets;
pub use speaker::{Delivery, Message, Presence, check, peek, presence, say};
pub use state::{State, Stop};
pub use tally::Usage;
pub use transcript::Record;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
