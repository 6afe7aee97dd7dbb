//! `deck`: the board, the command line and the Herdr launchers.

mod attaching;
mod cli;
mod commands;
mod courier;
mod demo;
mod exit;
mod launch;
mod logins;
mod panes;
mod service;
mod session;
mod tailscale;
mod tui;

use clap::Parser;
use exit::Exit;
use std::{env, path::Path, process::ExitCode, time::Duration};

/// One heap for all threads, which saves much of a large fleet's memory. The team server does
/// without it, as it doubles the CPU of serving a hundred pages.
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    // The demo runs this very program as its agents, so that it needs no other.
    let name = env::args_os().next().unwrap_or_default();
    if Path::new(&name).ends_with("edge-agent") {
        return edge_agent::main(env::args_os());
    }
    if Path::new(&name).ends_with("claude") {
        return sample::run_agent().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let arguments = cli::Arguments::parse();
    let run = || {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        let result = runtime.block_on(commands::run(arguments));
        fleet_os::lane::close(runtime, |it| {
            it.shutdown_timeout(Duration::from_millis(500))
        });
        result
    };
    ExitCode::from(run().unwrap_or_else(Exit::report) as u8)
}
