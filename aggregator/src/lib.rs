//! Merges Firstmate homes, local and remote, into one board.
//!
//! [`Fleet`] is the way in: it publishes a [`Board`], and takes orders. The `deck` program embeds
//! it, and the `aggregator` program serves it to a team.

mod access;
mod cache;
mod database;
mod delivery;
mod discovery;
mod fleet;
mod hub;
mod install;
mod journal;
pub mod json;
mod ledger;
mod links;
mod notifier;
mod records;
mod route;
mod rpc;
mod settings;
mod ssh;
pub mod store;
mod team;
pub mod web;

pub use fleet::{Duty, Fleet};
pub use fleet_model::board::{Badge, Board, Card, Column, Data, HomeView, OtherAgent, ServerLink};
pub use install::Installer;
pub use links::this_machine;
pub use settings::{BadSettings, Settings};
pub use ssh::attach_command;
pub use team::{forget_server, main, who_am_i};

use std::sync::{Mutex, MutexGuard, PoisonError};

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
