//! Collecting and merging.

use crate::{every_route, prepend};
use fleet_tests::*;
use serde_json::json;
use std::{fs, os::unix::fs::PermissionsExt};

const SNAPSHOT: &str = "fm-bearings-snapshot.sh";

#[test]
fn every_route_gives_the_same_cards_and_equal_ids_stay_apart() {
    let world = World::default();
    for (_, home) in every_route(&world) {
        home.chart("next", "Next blocked-by: work").unwrap();
        home.start("work", "Work", "working: validating (tests)")
            .unwrap();
        home.call("ask", "Which?", "a, or b").unwrap();
        home.start("merge", "Merge", "done: green").unwrap();
        home.land("old", "Old", 1).unwrap();
    }
    let status = world
        .deck(&["status", "--json"])
        .ends(0, "fleet-deck.v1")
        .json();
    assert_eq!(status["all"].as_array().unwrap().len(), 12);
    for home in &status["homes"].as_array().unwrap()[1..] {
        assert_eq!(
            (&home["via"], &home["link"], &home["data"], &home["problem"]),
            (
                &home["label"],
                &json!("online"),
                &json!("fresh"),
                &json!(null)
            )
        );
        let cards = ["next", "work", "ask", "merge", "old"]
            .map(|id| card(home, id))
            .map(|card| json!([card["column"], card["badge"], card["title"], card["detail"]]));
        let expected = json!([
            ["charted", "blocked", "Next", "after work"],
            ["underway", "validating", "Work", "tests"],
            ["captains_call", "captain", "Which?", "a, or b"],
            ["awaiting_merge", "awaits merge", "Merge", "green"],
            ["landed", "landed", "Old", ""],
        ]);
        assert_eq!(json!(cards), expected, "{}", home["label"]);
    }
}

#[test]
fn changes_and_mates_come_and_go_without_a_restart() {
    let world = World::default();
    let mut watch = world.watch(&[]);
    watch.until_fresh("captain");
    for (label, home) in every_route(&world) {
        watch.until_fresh(label);
        home.call("ask", "Which?", "why").unwrap();
        watch.until(label, |home| ids(home, "captains_call") == ["ask"]);
        home.start("work", "Work", "blocked: no key").unwrap();
        watch.until(label, |home| card(home, "work")["badge"] == "blocked");
    }
    let agent = world.remote_process("agent");
    world.captain.write("data/secondmates.md", "").unwrap();
    eventually("the mates have left", || {
        world.log().matches("has left the board").count() == 3
    });
    eventually("the agent has exited", || !agent.is_alive());
    watch.running.process().signal(Signal::TERM);
    assert_eq!(watch.running.exit_code(), Some(0));
}

#[test]
fn all_rows_are_asked_for_and_a_cut_is_said() {
    let world = World::default();
    for (_, home) in every_route(&world) {
        (0..25).for_each(|number| home.call(&format!("q{number}"), "Which?", "why").unwrap());
        (0..25).for_each(|number| home.chart(&format!("t{number}"), "Next").unwrap());
    }
    assert_eq!(ids(&world.home("agent"), "charted").len(), 25);
    let far = world
        .deck(&["status", "--json", "--home", "fm-on"])
        .ends(3, "20 of 25")
        .json();
    assert_eq!(far["homes"][0]["data"], "partial");
    assert_eq!(ids(&far["homes"][0], "captains_call").len(), 25);
}

#[test]
fn kinds_of_trouble_are_told_apart_and_none_empties_a_tab() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "paused: lunch").unwrap();
    let watch = world.watch(&[]);
    watch.until_fresh("reef");
    watch.take_history("reef");

    mate.write("state/.afk", "").unwrap();
    mate.call("while-away", "Which?", "why").unwrap();
    watch.until("reef", |home| {
        home["data"] == "away" && ids(home, "captains_call") == ["while-away"]
    });
    fs::remove_file(mate.dir.join("state/.afk")).unwrap();
    watch.until_fresh("reef");

    prepend(&mate, SNAPSHOT, "echo 'jq is required' >&2; exit 1");
    mate.chart("unseen", "Unseen").unwrap();
    watch.until("reef", |home| {
        home["data"] == "failing"
            && home["link"] == "online"
            && home["problem"].to_string().contains("jq is required")
    });
    mate.install_scripts().unwrap();
    watch.until("reef", |home| {
        home["data"] == "fresh" && ids(home, "charted") == ["unseen"]
    });

    fs::remove_file(mate.dir.join("state/.last-watcher-beat")).unwrap();
    watch.until("reef", |home| {
        home["supervisor_lapsed"] == true && home["data"] == "fresh"
    });

    world.fleet.set_reachable("reef-host", false).unwrap();
    world.remote_process("reef").signal(Signal::KILL);
    watch.until("reef", |home| {
        home["link"] == "offline" && home["data"] == "stale" && home["last_seen"].is_string()
    });
    assert!(
        watch
            .take_history("reef")
            .iter()
            .all(|home| card(home, "work")["badge"] == "paused")
    );
}

#[test]
fn a_damaged_cache_costs_only_that_home() {
    let world = World::default();
    for id in ["reef", "shoal"] {
        world.agent_mate(id).call("ask", "Which?", "why").unwrap();
    }
    let homes = world.deck(&["status", "--json"]).ends(0, "").json()["homes"].take();
    let file = world.path(&format!(
        ".cache/fleet-deck/homes/home-{}.json",
        homes[1]["id"].as_str().unwrap()
    ));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::write(file, "{\"version\":1,\"da").unwrap();
    let pid = world.remote_process("shoal");
    let homes = world
        .deck(&["status", "--json", "--cached"])
        .ends(3, "")
        .json()["homes"]
        .take();
    assert_eq!(
        (&homes[1]["data"], &homes[1]["last_seen"]),
        (&json!("none"), &json!(null))
    );
    assert_eq!(
        (&homes[2]["data"], ids(&homes[2], "captains_call")),
        (&json!("stale"), vec!["ask".to_owned()])
    );
    assert_eq!(world.remote_process("shoal"), pid, "--cached asks no one");
}

#[test]
fn three_viewers_cause_no_more_walks_than_one() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    prepend(
        &mate,
        SNAPSHOT,
        r#"[ -n "$FM_STATE_OVERRIDE" ] || echo walk >>"$FM_HOME/walks""#,
    );
    let viewers = [(); 3].map(|()| world.watch(&[]));
    mate.call("ask", "Which?", "why").unwrap();
    eventually("it has walked", || !mate.read("walks").is_empty());
    viewers.iter().for_each(|viewer| {
        drop(viewer.until("reef", |home| ids(home, "captains_call") == ["ask"]))
    });
    assert_eq!(mate.read("walks"), "walk\n");
}

#[test]
fn a_revision_without_narrow_passes_is_walked_and_says_so() {
    let world = World::default();
    world
        .captain
        .start("work", "Work", "paused: lunch")
        .unwrap();
    prepend(
        &world.captain,
        SNAPSHOT,
        "unset FM_STATE_OVERRIDE FM_DATA_OVERRIDE",
    );
    let watch = world.watch(&[]);
    watch.until("captain", |home| {
        home["problem"].to_string().contains("full walks only")
    });
    world.captain.status("work", "failed: red").unwrap();
    watch.until("captain", |home| card(home, "work")["badge"] == "failed");
}

#[test]
fn a_hung_walk_dies_with_the_deck_and_holds_up_no_other_home() {
    let world = World::default();
    let mate = world.local_mate("harbor");
    prepend(
        &mate,
        SNAPSHOT,
        r#"sleep 600 & echo $! >"$FM_HOME/sleeper"; wait"#,
    );
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    eventually("the script hangs", || mate.read("sleeper").ends_with('\n'));
    let sleeper = Process(mate.read("sleeper").trim().parse().unwrap());
    drop(watch);
    eventually("its child has gone", || !sleeper.is_alive());
}

#[test]
fn the_old_plain_text_forms_are_kept() {
    let world = World::default();
    let (harbor, reef) = (world.local_mate("harbor"), world.remote_mate("reef"));
    harbor
        .start("dock-map", "Draw the map", "done: green")
        .unwrap();
    harbor.chart("next", "Next").unwrap();
    world.deck(&["--homes"]).ends(
        0,
        &format!(
            "{:<32} {}  [secondmate]\n{:<32} reef: {}",
            "harbor",
            harbor.dir.display(),
            "reef",
            reef.dir.display()
        ),
    );
    let expected = format!(
        "== harbor  ({})\n  Charted Next (1)\n    next [· queued] - - - pane=- wt=-\n  Underway \
         (0)\n  Captain's Call (0)\n  Awaiting Merge (1)\n    dock-map [◍ awaits merge] claude \
         opus high pane=-\n  Landed (0)\n",
        harbor.dir.display()
    );
    assert_eq!(
        world
            .deck(&["--once", "--home", "HARBOR"])
            .ends(0, "")
            .stdout,
        expected
    );
    assert!(
        world
            .deck(&["--all"])
            .ends(0, "== reef  (reef: ")
            .stdout
            .starts_with("== All")
    );
    world
        .deck(&["--once", "--home", "nobody"])
        .ends(2, "captain, harbor, reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    world.deck(&["--once"]).ends(3, "reef is offline");
}

#[test]
fn with_no_home_it_says_where_it_looked_and_the_demo_needs_none() {
    let world = World::default();
    fs::remove_dir_all(&world.captain.dir).unwrap();
    world.deck(&[]).ends(1, "~/.treehouse").ends(1, "deck demo");
    let demo = world.deck(&["demo", "status", "--json"]).ends(0, "").json();
    let routes: Vec<_> = demo["homes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|home| home["via"].as_str().unwrap())
        .collect();
    assert_eq!(routes, ["local", "local", "agent", "fm-on", "agent"]);
    world
        .deck(&[
            "demo",
            "answer",
            "pick-region",
            "--text",
            "eu-west",
            "--done",
        ])
        .ends(0, "in the first mate's inbox");
    let mut terminal = Terminal::open(&world, &[], 120, 30);
    assert_eq!(
        terminal
            .see("Open the demo")
            .press("\r")
            .see("SAMPLE DATA")
            .see("pick-region")
            .press("q")
            .exit_code(),
        0
    );
}
