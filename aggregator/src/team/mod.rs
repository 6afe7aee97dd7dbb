//! The team board: the server that shares one, and the client that follows it.

mod cli;
mod client;
mod dial_in;
mod feed;
mod gate;

mod identity;

mod server;
mod service;
mod shared;
pub(crate) mod tokens;

pub use cli::main;
pub(crate) use client::Client;
pub use client::{forget_server, who_am_i};
pub(crate) use identity::Identity;

/// Where a server keeps its certificate, tokens, receipts and audit log.
pub(crate) fn server_dir(settings: &crate::Settings) -> std::path::PathBuf {
    settings.state_dir().join("server")
}
