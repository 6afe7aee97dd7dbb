//! The built programs, driven as their users drive them.

#![allow(clippy::unwrap_used, clippy::panic)]

mod all_clear;
mod answers;
mod board;
mod chat;
mod conversation_privacy;
mod crew;
mod dialogs;
mod fallback;
mod first_look;
mod first_mate;
mod herdr;
mod hidden_screens;
mod history;
mod holds;
mod input;
mod installing;
mod late;
mod long_files;
mod morning;
mod needs;
mod once;
mod privacy;
mod promises;
mod queue;
mod reads;
mod review;
mod review_files;
mod right_target;
mod roles;
mod screen;
mod search;
mod setup;
mod sharing;
mod ssh;
mod ssh_people;
mod stalls;
mod stops;
mod store;
mod tailscale;
mod team;
mod team_routes;
mod typing;
mod waits;
mod web;

use fleet_tests::World;
use sample::Home;
use serde_json::Value;

/// The newest.
fn receipt(world: &World) -> Value {
    world.deck(&["receipts", "--json"]).json()["receipts"][0].clone()
}

/// Waits until the newest receipt is in this state.
#[track_caller]
fn until_receipt_is(world: &World, state: &str) {
    let is_so = fleet_tests::within(fleet_tests::PATIENCE, || receipt(world)["state"] == state);
    assert!(is_so, "it never became {state}: {:#}", receipt(world));
}

/// Each of a home's needs as `KIND ID`, sorted. The command must vouch for them.
#[track_caller]
fn needs_of(world: &World, label: &str) -> Vec<String> {
    let listed = world
        .deck(&["needs", "--home", label, "--json"])
        .ends(0, "")
        .json();
    let line = |need: &Value| {
        ["kind", "id"]
            .map(|it| need[it].as_str().unwrap())
            .join(" ")
    };
    let mut needs: Vec<String> = listed["needs"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect();
    needs.sort();
    needs
}

/// Waits until the home has a need of this kind, and gives the first.
#[track_caller]
fn need_of(world: &World, label: &str, kind: &str) -> Value {
    let mut needs = Value::Null;
    let is_it = |need: &&Value| need["kind"] == kind;
    fleet_tests::eventually(&format!("{label} has a {kind}"), || {
        needs = world.deck(&["needs", "--home", label, "--json"]).json()["needs"].take();
        needs.as_array().unwrap().iter().any(|it| is_it(&it))
    });
    needs
        .as_array()
        .unwrap()
        .iter()
        .find(is_it)
        .unwrap()
        .clone()
}

/// A local mate and one with an agent, each named for its route.
fn direct_routes(world: &World) -> [(&'static str, Home); 2] {
    [
        ("local", world.local_mate("local")),
        ("agent", world.agent_mate("agent")),
    ]
}

/// A local mate, one with an agent and one without, each named for its route.
fn every_route(world: &World) -> [(&'static str, Home); 3] {
    [
        ("local", world.local_mate("local")),
        ("agent", world.agent_mate("agent")),
        ("fm-on", world.remote_mate("fm-on")),
    ]
}

/// Makes a script of the home run `before` first.
fn prepend(home: &Home, script: &str, before: &str) {
    fleet_tests::prepend_to(&home.dir.join("bin").join(script), before);
}
