//! Having a test of its own also makes `cargo test` build the program for the end-to-end tests.

use std::process::Command;

#[test]
fn it_tells_its_version_and_refuses_bad_usage() {
    let run = |argument| {
        Command::new(env!("CARGO_BIN_EXE_deck"))
            .arg(argument)
            .output()
            .unwrap()
    };
    assert!(
        String::from_utf8(run("--version").stdout)
            .unwrap()
            .contains(env!("CARGO_PKG_VERSION"))
    );
    assert_eq!(run("--home").status.code(), Some(2));
}
