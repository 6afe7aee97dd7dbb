//! Every rule and every phrase of Fleet Deck, once. The front ends only present what is here.
//!
//! Nothing in this crate does I/O or waits, and whatever needs the time is given it.

pub mod access;
pub mod board;
pub mod chat;
pub mod events;
pub mod face;
pub mod filter;
mod ids;
pub mod links;
pub mod needs;
pub mod reads;
pub mod receipts;
pub mod review;
pub mod rules;
pub mod search;
#[cfg(test)]
mod simulation;
pub mod usage;
pub mod verbs;
mod wire;
pub mod words;

pub use ids::{CallId, HomeId, ReceiptId, TaskId};
pub use rules::Refusal;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
