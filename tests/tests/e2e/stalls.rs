//! A home whose files hang fails alone, and says so.

#![cfg(target_os = "linux")]

use fleet_tests::*;

#[test]
fn homes_on_a_stalled_disk_say_so_and_hold_up_no_other() {
    let world = World::default();
    let on_host = |id| {
        let mate = world.fleet.mate(&world.captain, id, Some("box"));
        mate.unwrap()
    };
    let stalled = [
        ("one", world.local_mate("one")),
        ("two", world.local_mate("two")),
        ("far", on_host("far")),
    ];
    let sound = [
        ("captain", world.captain.clone()),
        ("near", on_host("near")),
    ];
    world
        .fleet
        .install_agent("box", &program("edge-agent"))
        .unwrap();
    let watch = world.watch(&[]);
    for (label, home) in &stalled {
        home.start("work", "Work", "working: on").unwrap();
        watch.until(label, |home| {
            home["current"] == true && ids(home, "underway") == ["work"]
        });
    }
    let leases = stalled.each_ref().map(|(_, home)| {
        let line = "working: on\ndone: green\n";
        stall(&home.dir.join("state/work.status"), line)
    });
    for (label, _) in &stalled {
        let home = watch.until(label, |home| home["data"] == "failing");
        assert!(
            home["problem"].to_string().contains("do not answer"),
            "{home}"
        );
        assert_eq!(ids(&home, "underway"), ["work"]);
    }
    for (label, home) in &sound {
        home.call("ask", "Which?", "why").unwrap();
        watch.until(label, |home| {
            home["current"] == true && ids(home, "captains_call") == ["ask"]
        });
    }
    assert!(
        stalled
            .iter()
            .all(|(label, _)| watch.latest(label)["current"] == false)
    );
    drop(leases);
    for (label, _) in &stalled {
        watch.until(label, |home| {
            home["current"] == true && ids(home, "awaiting_merge") == ["work"]
        });
    }
}

#[test]
fn a_state_folder_that_cannot_be_listed_is_no_empty_crew() {
    let world = World::default();
    let state = world.local_mate("reef").dir.join("state");
    std::fs::remove_dir_all(&state).unwrap();
    std::fs::write(&state, "").unwrap();
    let watch = world.watch(&[]);
    let home = watch.until("reef", |home| home["data"] == "failing");
    assert!(home["problem"].to_string().contains("cannot be listed"));
}

#[test]
fn a_registry_that_hangs_does_not_keep_the_board_from_opening() {
    let world = World::default();
    let mate = world.local_mate("reef");
    world.captain.call("ask", "Which?", "why").unwrap();
    let _lease = stall(&mate.dir.join("data/secondmates.md"), "");
    Terminal::open(&world, &[], 160, 30)
        .see("Which?")
        .press("H")
        .see("do not answer");
}
