//! Merges Firstmate homes, local and remote, into one board, and carries out what a captain decides.
//!
//! A process starts an [`Engine`]. Each front end then uses a [`Fleet`], which is made for one
//! member and lets through only what that member may see and do.

mod attendance;
mod boards;
mod cache;
pub mod calendar;
mod client;
mod conversations;
mod copies;
pub mod courier;
mod delivery;
mod discovery;
mod engine;
mod feed;
mod fleet;
pub mod http;
mod hub;
mod install;
mod journal;
pub mod json;
mod ledger;
mod links;
mod notifier;
mod records;
mod reviews;
mod route;
mod rpc;
mod search;
mod settings;
mod ssh;
mod tokens;

pub use attendance::AT_A_BOARD_SECS;
pub use boards::Boards;
pub use client::{forget_server, who_am_i};
pub use engine::{Door, Duty, Engine};
pub use feed::Feed;
pub use fleet::{Error, Fleet, History, new_order};
pub use fleet_os::locked;
pub use fleet_store::{Shelf, Shelves, json_file, receipts::SHOWN as RECEIPTS_ON_A_BOARD};
pub use install::Installer;
pub use links::{dial_in::DialIns, this_machine};
pub use notifier::Channel;
pub use settings::{BadSettings, Settings, WebSettings};
pub use ssh::attach_command;
pub use tokens::{Token, Tokens};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
