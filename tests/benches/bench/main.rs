//! Measures the release programs: `cargo bench -p fleet-tests [-- SCENARIO…]`. It needs Linux.
//!
//! docs/performance.md describes each scenario. `FIRSTMATE_ROOT` brings in a real Firstmate.

#![allow(clippy::unwrap_used, clippy::panic)]

mod calls;
mod footprint;
mod idle;
mod local;
mod one_home;
mod replayed;
mod review;
mod routes;
mod scale;
mod search;
mod talk;
mod web;

use std::{env, process::Command, time::Duration};

fn main() {
    if env::var_os("DECK_BIN_DIR").is_none() {
        return build_and_start_again();
    }
    let scenarios: [(&str, fn()); _] = [
        ("calls", calls::run),
        ("generated", || one_home::run(false)),
        ("real", || one_home::run(true)),
        ("large", one_home::large),
        ("answer", local::answer),
        ("quiet", local::quiet),
        ("fallback", routes::fallback),
        ("far", routes::far),
        ("cache", scale::cached_start),
        ("100", || scale::deck(100)),
        ("1000", || scale::deck(1000)),
        ("10000", || replayed::deck(10_000)),
        ("team", scale::team),
        ("agent", footprint::agent),
        ("growth", footprint::growth),
        ("talk", talk::run),
        ("review", review::run),
        ("web", web::run),
        ("load", web::first_page),
        ("idle", idle::run),
        ("search", search::run),
        ("soak", footprint::soak),
        ("receipts", footprint::receipts),
        ("wall", web::wall),
    ];
    let named: Vec<String> = env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    assert!(
        named
            .iter()
            .all(|name| scenarios.iter().any(|(known, _)| known == name)),
        "the scenarios are {:?}",
        scenarios.map(|(name, _)| name)
    );
    let usual = |name: &str| match name {
        "soak" | "receipts" | "wall" | "10000" | "large" | "far" => false,
        "real" | "answer" | "quiet" | "fallback" => env::var_os("FIRSTMATE_ROOT").is_some(),
        _ => true,
    };
    for (name, run) in scenarios {
        if named.iter().any(|named| named == name) || (named.is_empty() && usual(name)) {
            println!("\n== {name}");
            run();
        }
    }
}

/// Builds the programs as a release has them, and measures those.
fn build_and_start_again() {
    for how in [
        "--profile dist",
        "--profile agent -p edge-agent --features small",
    ] {
        let built = Command::new(env!("CARGO"))
            .args(["build", "--locked"])
            .args(how.split(' '))
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
            .status();
        assert!(built.unwrap().success());
    }
    let own = env::current_exe().unwrap();
    let target = own.ancestors().nth(3).unwrap();
    let programs = target.join("dist");
    std::fs::rename(target.join("agent/edge-agent"), programs.join("edge-agent")).unwrap();
    let measured = Command::new(own)
        .args(env::args().skip(1))
        .env("DECK_BIN_DIR", programs)
        .status();
    assert!(measured.unwrap().success());
}

fn report(measure: &str, figure: impl std::fmt::Display) {
    println!("{measure:<58} {figure}");
}

fn millis(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |percent: usize| millis(times[(times.len() * percent).div_ceil(100) - 1]);
    format!(
        "p50 {}, p95 {}, p99 {} (n = {})",
        at(50),
        at(95),
        at(99),
        times.len()
    )
}

/// A world in which the programs run at their default pace.
fn world() -> fleet_tests::World {
    let mut world = fleet_tests::World::default();
    world.keep_usual_pace();
    world
}
