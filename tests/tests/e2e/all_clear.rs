//! "Nothing needs you" and exit 0 mean that everything was read and understood.

use crate::{every_route, needs_of, prepend};
use fleet_proto::{dates, now};
use fleet_tests::*;
use serde_json::{Value, json};
use std::fs;

fn first_need(world: &World) -> Value {
    world.deck(&["needs", "--json"]).json()["needs"][0].take()
}

#[test]
fn a_hold_whose_id_is_on_a_finished_row_is_a_whole_call() {
    let world = World::default();
    let backlog = "## Done\n- [x] ask - Old work (merged 2026-01-01)\n## Queued\n\
                   - [ ] ask - Which? (hold: why) (hold-kind: captain)\n";
    world.captain.write("data/backlog.md", backlog).unwrap();
    let call = world
        .deck(&["calls", "captain/ask", "--json"])
        .ends(0, "")
        .json()["call"]
        .take();
    assert_eq!(call["title"], "Which?");
    assert!(call["hold"]["digest"].is_string());
    assert!(
        call["hold"]["fault"]
            .to_string()
            .contains("line 2 has that id too")
    );
}

#[test]
fn status_lines_that_firstmate_misreads_are_read() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        home.start(
            "cut",
            "Work",
            "needs-decision [key=k]: red?\ndone [at=17:00] text",
        )
        .unwrap();
        home.start("asks", "Work", "2026-12-30T03:00:00Z needs-decision: blue?")
            .unwrap();
        home.start("ends", "Work", "2026-12-30T03:00:00Z done: checks green")
            .unwrap();
        assert_eq!(
            needs_of(&world, label),
            ["merge ends", "question asks", "question cut"]
        );
    }
}

#[test]
fn a_mate_that_cannot_be_read_from_the_registry_forbids_an_all_clear() {
    let world = World::default();
    let line = "- reef - x (home: /reef; tier: 2; scope: s; projects: ; added 2026-01-01)\n";
    world.captain.write("data/secondmates.md", line).unwrap();
    for command in ["needs", "calls"] {
        assert_eq!(world.deck(&[command]).ends(3, "line 1").stdout, "");
    }
}

#[test]
fn the_finished_work_of_an_agent_that_firstmate_cannot_judge_needs_the_captain() {
    let world = World::default();
    let home = &world.captain;
    let tree = home.worktree("ready", &[("tide.rs", "1\n")]).unwrap();
    tree.commit("Raise the tide", &[("tide.rs", "2\n")])
        .unwrap();
    home.start("ready", "Work", "done: ready in branch")
        .unwrap();
    home.set_fact("ready", "mode", "local-only").unwrap();
    let verdict =
        "state: unknown · source: pane · harness state unavailable (unknown codex-unverified)";
    prepend(home, "fm-crew-state.sh", &format!("echo '{verdict}'; exit"));
    prepend(
        home,
        "fm-bearings-snapshot.sh",
        "[ -z \"$FM_STATE_OVERRIDE\" ] || exit 1",
    );
    assert_eq!(needs_of(&world, "captain"), ["merge ready"]);
    assert!(world.deck(&["needs"]).stdout.contains("1 commit"));
}

#[test]
fn a_slow_task_is_waited_for_even_where_a_walk_comes_first() {
    let world = World::default();
    world
        .captain
        .start("ready", "Work", "done: checks green")
        .unwrap();
    prepend(&world.captain, "fm-crew-state.sh", "sleep 2");
    prepend(
        &world.captain,
        "fm-bearings-snapshot.sh",
        "[ -z \"$FM_STATE_OVERRIDE\" ] || exit 1",
    );
    assert_eq!(needs_of(&world, "captain"), ["merge ready"]);
}

#[test]
fn a_prompt_is_listed_by_a_command_that_shares_a_watchers_collection() {
    let world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    world
        .captain
        .start("work", "Work", "needs-decision [key=k]: red?")
        .unwrap();
    herdr.add_agent("work", &world.captain.dir.join("work/work"), "blocked");
    let watch = world.watch(&[]);
    watch.until("captain", |home| card(home, "work")["pane"].is_string());
    for _ in 0..5 {
        assert_eq!(
            needs_of(&world, "captain"),
            ["prompt work", "question work"]
        );
    }
}

#[test]
fn a_task_in_herdr_core_has_its_pane() {
    let world = World::default();
    world.captain.start("work", "Work", "working: on").unwrap();
    world.captain.set_fact("work", "backend", "hc").unwrap();
    world.captain.set_fact("work", "window", "crew:t7").unwrap();
    let terminal =
        json!({"address": "t7", "state": "live", "status": {"app": "claude", "state": "blocked"}});
    let script = format!(
        "#!/bin/sh\n[ \"$HC_SESSION $*\" = 'crew ls --json' ] && echo '{}'",
        json!({"terminals": [terminal]})
    );
    sample::write_program(&world.dir().join("bin/hc"), &script).unwrap();
    assert_eq!(needs_of(&world, "captain"), ["prompt work"]);
}

#[test]
fn a_hold_is_never_older_than_it_is_known_to_be() {
    let world = World::default();
    let row = "Which? (kind: captain) (since 2026-06-01) (hold: why) (hold-kind: captain)";
    world.captain.put("Queued", "ask", row).unwrap();
    let since = dates::parse(first_need(&world)["since"].as_str().unwrap()).unwrap();
    assert!(now() - since < 3600);
}

#[test]
fn a_call_is_live_once_its_blocker_is_archived_or_its_day_has_come() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        home.write(
            "data/done-archive.md",
            "## Archived 2026-01-02\n- [x] old - Work (merged 2026-01-01)\n",
        )
        .unwrap();
        home.put(
            "Queued",
            "after",
            "Which? blocked-by: old (hold: why) (hold-kind: captain)",
        )
        .unwrap();
        let dated =
            "When? (hold: DEFERRED for a week) (hold-kind: captain) (hold-until: 2026-01-01)";
        home.put("Queued", "dated", dated).unwrap();
        assert_eq!(needs_of(&world, label), ["call after", "call dated"]);
    }
}

#[test]
fn a_lock_that_was_left_behind_is_named() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    world.captain.write("data/backlog.md.lock", "").unwrap();
    prepend(
        &world.captain,
        "fm-captain-hold.sh",
        "[ \"$1\" != answers ] || exit 1",
    );
    world
        .deck(&["answer", "ask", "--text", "yes", "--done"])
        .ends(1, "backlog.md.lock was left behind");
    assert!(
        world
            .deck(&["doctor"])
            .stdout
            .contains("backlog.md.lock was left behind")
    );
}

#[test]
fn a_question_in_an_away_home_behind_fm_on_is_listed() {
    let world = World::default();
    let home = world.remote_mate("reef");
    home.start("work", "Work", "needs-decision [key=k]: red?")
        .unwrap();
    prepend(&home, "fm-bearings-snapshot.sh", "exit 3");
    assert_eq!(needs_of(&world, "reef"), ["question work"]);
}

#[test]
fn a_report_stays_until_it_is_read_and_can_always_be_opened() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        home.scout("survey", "Survey", "Three reefs.").unwrap();
        assert_eq!(needs_of(&world, label), ["report survey"]);
        home.remove("survey").unwrap();
        home.put(
            "Done",
            "survey",
            "Survey data/survey/report.md (reported 2026-01-01)",
        )
        .unwrap();
        (0..7).for_each(|number| home.land(&format!("t{number}"), "Work", number).unwrap());
        assert_eq!(needs_of(&world, label), ["report survey"]);
        let name = format!("{label}/survey");
        world.deck(&["report", &name]).ends(0, "Three reefs.");
        assert_eq!(needs_of(&world, label), [""; 0]);
        home.remove("survey").unwrap();
        world.deck(&["report", &name]).ends(0, "Three reefs.");
    }
}

#[test]
fn tomorrow_is_by_the_captains_own_clock() {
    // At any hour, one of the two is on another day than UTC.
    for (zone, offset) in [("<+14>-14", 14 * 3600), ("<-12>12", -12 * 3600)] {
        let mut world = World::default();
        world.env.push(("TZ", zone.into()));
        world.captain.call("ask", "Which?", "why").unwrap();
        let tomorrow = || format!("hold-until: {}", dates::day(now() + offset + dates::DAY));
        let before = tomorrow();
        world
            .deck(&["defer", "ask", "--until", "tomorrow"])
            .ends(0, "put off");
        let backlog = world.captain.read("data/backlog.md");
        assert!(
            backlog.contains(&before) || backlog.contains(&tomorrow()),
            "{backlog}"
        );

        let today = dates::day(now() + offset);
        world
            .captain
            .put(
                "Queued",
                "due",
                &format!("Now? (hold: x) (hold-kind: captain) (hold-until: {today})"),
            )
            .unwrap();
        assert!(needs_of(&world, "captain").contains(&"call due".into()));
    }
}

#[test]
fn a_home_that_has_been_blind_for_a_minute_is_a_need() {
    let world = World::default();
    world.agent_mate("reef");
    world.deck(&["status"]).ends(0, "fresh");
    world.fleet.set_reachable("reef-host", false).unwrap();
    for file in fs::read_dir(world.path(".cache/fleet-deck/homes")).unwrap() {
        let file = file.unwrap().path();
        let mut cached: Value = serde_json::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        cached["data"]["sighted_at"] = (now() - 61).into();
        fs::write(file, cached.to_string()).unwrap();
    }
    let need = first_need(&world);
    assert_eq!(
        [&need["kind"], &need["home"], &need["turn"]],
        ["blind", "reef", "captain"]
    );
}
