//! Scratch fleets, servers and terminals with which the built programs are driven as a user would.

#![allow(clippy::unwrap_used, clippy::panic)]

pub mod backlogs;
mod browser;
mod herdr;
mod real;
mod relay;
pub mod rogue;
mod running;
mod russh_server;
mod ssh;
mod stall;
mod team;
mod terminal;
mod tmux;
mod web;
mod world;

pub use browser::{browser_script, script_with_windows};
pub use herdr::MockHerdr;
pub use real::{RealHerdr, RealHome};
pub use relay::{Flow, Relay};
pub use running::{Process, Running, Watch};
pub use rustix::process::Signal;
pub use ssh::{Kind, SshHost};
pub use stall::stall;
pub use team::{Server, order, read, signed, target};
pub use terminal::Terminal;
pub use tmux::{Tmux, on_path};
pub use web::{Page, Reply, Web, WebClient};
pub use world::{Ran, World, card, ids};

use std::{
    env,
    path::PathBuf,
    sync::LazyLock,
    time::{Duration, Instant},
};

/// Tests wait for what should happen, and never time it. This only ends a test that would hang.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// There a test fails where it would elsewhere be skipped.
pub fn is_ci() -> bool {
    env::var_os("CI").is_some_and(|value| !value.is_empty())
}

/// A program in `DECK_BIN_DIR`, or else the one that was built with the tests.
pub fn program(name: &str) -> PathBuf {
    let beside = || {
        env::current_exe()
            .unwrap()
            .parent()
            .unwrap()
            .with_file_name("")
    };
    let path = env::var_os("DECK_BIN_DIR")
        .map_or_else(beside, PathBuf::from)
        .join(name);
    assert!(
        path.is_file(),
        "{} is not built; run `cargo test --workspace`",
        path.display()
    );
    path
}

/// Makes a shell script run this code first.
pub fn prepend_to(script: &std::path::Path, code: &str) {
    let text = std::fs::read_to_string(script).unwrap();
    sample::write_program(script, &text.replacen('\n', &format!("\n{code}\n"), 1)).unwrap();
}

#[track_caller]
pub fn eventually(what: &str, check: impl FnMut() -> bool) {
    assert!(within(PATIENCE, check), "it never came true that {what}");
}

pub fn within(limit: Duration, mut check: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !check() {
        if started.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(40));
    }
    true
}

/// The runtime of the in-process servers and clients.
pub fn runtime() -> &'static tokio::runtime::Runtime {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    &RUNTIME
}
