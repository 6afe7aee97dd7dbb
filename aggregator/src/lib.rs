//! The team server: it collects one fleet, and serves it over gRPC and to browsers.

mod cli;
mod gate;
mod hosts;
mod identity;
mod server;
mod service;
mod shared;

pub use cli::main;
