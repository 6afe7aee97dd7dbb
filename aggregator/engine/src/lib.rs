//! Merges Firstmate homes, local and remote, into one board, and carries out what a captain decides.
//!
//! A process starts an [`Engine`]. Each front end then uses a [`Fleet`], which is made for one
//! member and lets through only what that member may see and do.

mod boards;
mod cache;
mod client;
pub mod courier;
mod delivery;
mod discovery;
mod engine;
mod feed;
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
mod tokens;

pub use boards::Boards;
pub use client::{forget_server, who_am_i};
pub use engine::{Door, Duty, Engine};
pub use feed::Feed;
pub use fleet::{Error, Fleet, History, new_order};
pub use fleet_store::{Shelf, Shelves, json_file};
pub use install::Installer;
pub use links::{dial_in::DialIns, this_machine};
pub use notifier::Channel;
pub use settings::{BadSettings, Settings, WebSettings};
pub use ssh::attach_command;
pub use tokens::{Token, Tokens};

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
