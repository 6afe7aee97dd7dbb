//! Runs against the program in `HERDR_BIN_PATH`.

#![allow(clippy::unwrap_used)]

use fleet_tests::*;
use serde_json::json;
use std::fs;

#[test]
fn the_plugin_opens_by_both_actions_and_a_card_leads_to_its_pane() {
    let world = World::default();
    let herdr = RealHerdr::start(&world.fleet.account(), &world.env);
    let plugin = world.path("plugin");
    fs::create_dir_all(plugin.join("target/release")).unwrap();
    std::os::unix::fs::symlink(program("deck"), plugin.join("target/release/deck")).unwrap();
    fs::write(
        plugin.join("herdr-plugin.toml"),
        include_str!("../../herdr-plugin.toml"),
    )
    .unwrap();
    herdr.ask("plugin.link", json!({"path": plugin}));
    world
        .captain
        .start("work", "Some work", "working: on")
        .unwrap();
    let agent = herdr.add_agent("work", &world.captain.dir.join("work/work"), "blocked");

    let focused = || herdr.ask("session.snapshot", json!({}))["snapshot"]["focused_pane_id"].take();
    let shows_the_card = || {
        herdr
            .ask(
                "pane.read",
                json!({"pane_id": focused(), "source": "visible"}),
            )
            .to_string()
            .contains("▶ prompt")
    };
    let invoke = |action: &str| {
        herdr.ask(
            "plugin.action.invoke",
            json!({"plugin_id": "fleet-deck", "action_id": action}),
        );
        let logs = || herdr.ask("plugin.log.list", json!({}))["logs"].take();
        eventually("the action has ended", || {
            logs()
                .as_array()
                .unwrap()
                .iter()
                .all(|log| log["status"] == "succeeded")
        });
    };
    invoke("open-captain-deck");
    eventually("the board shows the live badge", shows_the_card);
    let board = focused();
    herdr.ask(
        "pane.send_keys",
        json!({"pane_id": board, "keys": ["enter"]}),
    );
    eventually("the agent's pane is focused", || focused() == agent);
    invoke("open-flow");
    eventually("the overlay is up", || {
        focused() != board && shows_the_card()
    });
    invoke("open-flow");
    eventually("the overlay has gone", || focused() == agent);
    invoke("open-captain-deck");
    eventually("the same board is back", || focused() == board);
}
