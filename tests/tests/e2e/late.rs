//! What the Firstmate of late 2026 does otherwise: status lines, away mode, its walk and its
//! facilities.

use crate::prepend;
use fleet_tests::*;
use serde_json::json;
use std::fs;

const SNAPSHOT: &str = "fm-bearings-snapshot.sh";

fn late_world() -> World {
    let world = World::default();
    world.captain.make_late().unwrap();
    world
}

#[test]
fn status_lines_are_read_by_the_late_rules_on_either_revision() {
    for world in [World::default(), late_world()] {
        let link = "https://git.example.org/a/b/-/merge_requests/7";
        for (id, lines) in [
            (
                "corr",
                "needs-decision corr=0123456789abcdef [key=k]: red or blue?",
            ),
            (
                "moved-on",
                "needs-decision: which?\ndone: written\nworking: more",
            ),
            ("prose", "paused: waiting\n  for the vendor"),
            ("forge", &format!("done: see {link}.")),
        ] {
            world.captain.start(id, "Work", lines).unwrap();
        }
        world.local_mate("harbor");
        world
            .captain
            .status("harbor", "needs-decision [key=budget]: more CI?")
            .unwrap();
        let home = world.home("captain");
        let face = |id| json!([card(&home, id)["badge"], card(&home, id)["detail"]]);
        assert_eq!(face("corr"), json!(["decision", "red or blue?"]));
        assert_eq!(face("moved-on"), json!(["shipping", "more"]));
        assert_eq!(face("prose"), json!(["paused", "waiting for the vendor"]));
        assert_eq!(face("harbor"), json!(["decision", "more CI?"]));
        assert_eq!(card(&home, "forge")["link"], link);
    }
}

#[test]
fn a_new_line_is_on_its_card_before_its_state_is_known() {
    let world = late_world();
    let home = &world.captain;
    home.start("work", "Work", "working: on").unwrap();
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    let wait = r#"while [ ! -e "$FM_HOME/go" ] && [ -d "$FM_HOME" ]; do sleep 0.05; done"#;
    prepend(home, "fm-crew-state.sh", wait);
    home.status("work", "failed: the disk is full").unwrap();
    let early = watch.until("captain", |home| {
        card(home, "work")["detail"] == "the disk is full"
    });
    assert_eq!(card(&early, "work")["state"], "working");
    home.write("go", "").unwrap();
    watch.until("captain", |home| card(home, "work")["badge"] == "failed");
}

#[test]
fn the_audit_accepts_a_working_task_under_a_dated_hold() {
    let world = late_world();
    let home = &world.captain;
    home.start("work", "Work", "working: on").unwrap();
    let words = "Work (hold: why) (hold-kind: captain) (hold-until: 2999-01-01)";
    home.put("In flight", "work", words).unwrap();
    prepend(
        home,
        SNAPSHOT,
        r#"echo "${FM_STATE_OVERRIDE:+pass}" >>"$FM_HOME/runs""#,
    );
    let watch = world.watch(&[]);
    eventually("a pass has audited the walk", || {
        home.read("runs").contains("\n\npass\n")
    });
    home.chart("next", "Next").unwrap();
    let shown = watch.until("captain", |home| ids(home, "charted") == ["next", "work"]);
    assert_eq!(
        (ids(&shown, "underway"), &shown["problem"]),
        (vec!["work".into()], &json!(null))
    );
}

#[test]
fn a_call_that_firstmate_words_otherwise_is_a_warning() {
    let world = late_world();
    world
        .captain
        .call("ask", "Which?", "fm-hold-v2:cmVk")
        .unwrap();
    let awk = world.captain.read("bin/bearings.awk");
    world
        .captain
        .write("bin/bearings.awk", &awk.replace("fm-hold-v1", "fm-hold-v2"))
        .unwrap();
    let problem = world.home("captain")["problem"].to_string();
    assert!(problem.contains("Which?: red"), "{problem}");
}

#[test]
fn away_is_told_from_the_contract_and_quiet_is_not_away() {
    let world = late_world();
    world
        .captain
        .write("state/.afk-contract", "version: 2\n")
        .unwrap();
    assert_eq!(world.home("captain")["data"], "away");
    world
        .captain
        .write("state/.afk-contract", "version: 2\nmode: quiet\n")
        .unwrap();
    assert_eq!(world.home("captain")["data"], "fresh");
}

#[test]
fn an_old_beat_is_a_lapse_only_if_firstmate_says_so() {
    let world = late_world();
    world.captain.start("work", "Work", "working: on").unwrap();
    fs::remove_file(world.captain.dir.join("state/.last-watcher-beat")).unwrap();
    assert_eq!(world.home("captain")["supervisor_lapsed"], true);
    world.captain.write("state/.long-turn", "").unwrap();
    assert_eq!(world.home("captain")["supervisor_lapsed"], false);
}

#[test]
fn a_pull_request_that_waits_for_the_captain_shows_when_firstmate_finds_it_ready() {
    let world = late_world();
    let (home, link) = (&world.captain, "https://example.com/a/pull/3");
    home.start("work", "Work", "paused: in review").unwrap();
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    let record = json!({"kind": "pr", "url": link, "observation": {"review_decision": "APPROVED"}});
    home.write(
        "data/work/contributions.json",
        &json!({"records": [record]}).to_string(),
    )
    .unwrap();
    let shown = watch.until("captain", |home| ids(home, "awaiting_merge") == ["work"]);
    assert_eq!(card(&shown, "work")["link"], link);
    home.land("work", "Work", 3).unwrap();
    let landed = watch.until("captain", |home| ids(home, "landed") == ["work"]);
    assert_eq!(ids(&landed, "awaiting_merge"), [""; 0]);
}

#[test]
fn a_call_is_hidden_only_while_its_reconcile_request_is_pending() {
    let world = late_world();
    world.captain.call("ask", "Which?", "why").unwrap();
    world
        .deck(&["reconcile", "ask"])
        .ends(0, "a re-check is requested");
    let watch = world.watch(&[]);
    let is = |home: &serde_json::Value, pending: bool| {
        let call = card(home, "ask");
        call["answered"] == pending && call["hold"]["reconcile_pending"] == pending
    };
    watch.until("captain", |home| is(home, true));
    fs::remove_file(
        world
            .captain
            .dir
            .join("state/reconcile-requests/ask.request"),
    )
    .unwrap();
    watch.until("captain", |home| is(home, false));
}

#[test]
fn a_walk_leaves_nothing_in_the_home_even_when_the_deck_is_killed() {
    let world = late_world();
    let home = &world.captain;
    let hang = "[ -n \"$FM_STATE_OVERRIDE\" ] || { : >\"$FM_HOME/walking\"; sleep 600; }\nawk -f";
    let script = home
        .read(&format!("bin/{SNAPSHOT}"))
        .replace("awk -f", hang);
    sample::write_program(&home.dir.join("bin").join(SNAPSHOT), &script).unwrap();
    let watch = world.watch(&[]);
    eventually("it walks", || home.dir.join("walking").exists());
    assert!(home.dir.join("state/.fleet-snapshot.lock").exists());
    watch.running.process().signal(Signal::KILL);
    eventually("only the beat is left", || {
        fs::read_dir(home.dir.join("state")).unwrap().count() == 1
    });
}

#[test]
fn the_doctor_names_the_tools_that_a_late_firstmate_lacks() {
    let world = late_world();
    let home = &world.captain;
    home.write("bin/fm-hold-reason-lib.sh", "perl -MJSON::PP\n")
        .unwrap();
    home.write("bin/fm-tasks-axi-lib.sh", "FM_TASKS_AXI_MIN=0.2.6\n")
        .unwrap();
    for (tool, script) in [("perl", "exit 2"), ("tasks-axi", "echo 0.2.5")] {
        let script = format!("#!/bin/sh\n{script}\n");
        sample::write_program(&world.dir().join("bin").join(tool), &script).unwrap();
    }
    let said = world.deck(&["doctor"]).ends(1, "some checks failed").stdout;
    assert!(
        said.contains("perl lacks JSON::PP") && said.contains("needs 0.2.6"),
        "{said}"
    );
}
