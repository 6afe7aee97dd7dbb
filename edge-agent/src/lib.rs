//! Collects the Firstmate homes of one host, and runs their actions.
//!
//! The `edge-agent` program serves this over gRPC. The aggregator uses it in process, for local
//! homes and for those that it reaches through `fm-on.sh`.

mod attachments;
mod changes;
mod checkup;
mod cli;
mod collector;
mod dial;
mod limit;
mod machine;
mod paging;
pub mod reads;
mod review;
mod service;
mod sharing;
mod speech;
mod writes;

pub use cli::main;
pub use collector::Collector;
pub use machine::{machine_secret, stop_signal};
pub use writes::act;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
