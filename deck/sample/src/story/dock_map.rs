//! The change that waits for the demo's captain.

use crate::Home;
use std::io;

const BEFORE: &str = r#"use crate::{Berth, Canvas};

/// Draws each berth as a box with its name.
pub fn draw(berths: &[Berth], canvas: &mut Canvas) {
    for berth in berths {
        canvas.rectangle(berth.outline, "grey");
        canvas.label(berth.centre(), &berth.name);
    }
}
"#;
const AFTER: &str = r#"use crate::{Berth, Canvas, depth};

/// Draws each berth as a box with its name and its depth at low tide.
pub fn draw(berths: &[Berth], canvas: &mut Canvas) {
    for berth in berths {
        let metres = depth::at_low_tide(berth);
        canvas.rectangle(berth.outline, depth::colour(metres));
        canvas.label(berth.centre(), &format!("{} {metres:.1} m", berth.name));
    }
}
"#;
const DEPTH: &str = r#"use crate::Berth;

/// A boat of the usual draught touches the bottom below this.
const SHALLOW: f32 = 1.8;

pub fn at_low_tide(berth: &Berth) -> f32 {
    berth.charted_depth + berth.harbour.lowest_tide
}

pub fn colour(metres: f32) -> &'static str {
    if metres < SHALLOW { "amber" } else { "blue" }
}
"#;
const OLD_TEST: &str = r#"#[test]
fn every_berth_is_grey() {
    assert!(sample_map().boxes().all(|it| it.colour == "grey"));
}
"#;

pub(super) fn commit(captain: &Home) -> io::Result<()> {
    let lock =
        |version: u8| format!("[[package]]\nname = \"tides\"\nversion = \"0.{version}.0\"\n");
    let files = [
        ("src/map.rs", BEFORE),
        ("tests/map.rs", OLD_TEST),
        ("Cargo.lock", &lock(3)),
    ];
    let worktree = captain.worktree("dock-map", &files)?;
    let files = [("src/depth.rs", DEPTH), ("Cargo.lock", &lock(4))];
    worktree.commit("Work out a berth's depth at low tide", &files)?;
    let files = [("src/map.rs", AFTER), ("tests/map.rs", "")];
    worktree
        .commit("Colour each berth by its depth", &files)
        .map(drop)
}
