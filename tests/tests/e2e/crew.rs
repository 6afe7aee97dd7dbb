//! Looking at, waiting for and controlling an agent.

use crate::{every_route, prepend};
use fleet_tests::*;

#[test]
fn the_controls_are_off_until_allowed_and_then_work_on_every_route() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let name = format!("{label}/work");
        home.start("work", "Work", "working: \x1b]0;title\x07plain")
            .unwrap();
        world.config("");
        assert!(
            !world
                .deck(&["peek", &name])
                .ends(0, "working: plain")
                .stdout
                .contains('\x1b')
        );
        world.deck(&["interrupt", &name]).ends(1, "controls = true");
        world.config("controls = true");
        let worker = world.worker(&home, "work");
        world
            .deck(&["steer", &name, "try", "again; $HOME"])
            .ends(0, "done: sent");
        eventually("it is heard", || worker.heard() == ["try again; $HOME"]);
        world
            .deck(&["interrupt", &name])
            .ends(0, "interrupt-delivered work");
        world
            .deck(&["relaunch", &name, "--note", "afresh", "--model", "sonnet"])
            .ends(0, "relaunch-delivered");
        assert_eq!(
            world.deck(&["end", &name, "--json"]).ends(0, "").json()["receipt"]["verdict"],
            "exit-delivered work"
        );
        world.deck(&["end", &name]).ends(1, "has just been sent");
        assert_eq!(
            home.read("state/work.controlled"),
            "[interrupt]\n[relaunch --model sonnet --note afresh]\n[exit]\n"
        );
        prepend(
            &home,
            "fm-control.sh",
            "echo 'error: uncommitted work' >&2; exit 1",
        );
        assert_eq!(
            world
                .deck(&["interrupt", &name])
                .ends(1, "uncommitted work")
                .stdout,
            ""
        );
        prepend(
            &home,
            "fm-control.sh",
            "echo 'error: exit-delivered work exit=unconfirmed' >&2; exit 1",
        );
        world.deck(&["interrupt", &name]).ends(4, "outcome unknown");
    }
    world.captain.chart("next", "Next").unwrap();
    world
        .deck(&["steer", "captain/next", "go"])
        .ends(1, "next has no agent");
    world
        .deck(&["peek", "local/nothing"])
        .ends(1, "there is no task");
    world.deck(&["focus", "local/work"]).ends(1, "no live pane");
}

#[test]
fn on_a_terminal_a_control_asks_first() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "working: on").unwrap();
    world.config("controls = true");
    let reply = |reply: &str| {
        Terminal::open(&world, &["interrupt", "WORK"], 80, 10)
            .see("interrupt reef/work on reef-host?")
            .press(reply)
            .exit_code()
    };
    assert_eq!(
        (
            reply("\r"),
            reply("y\r"),
            mate.read("state/work.controlled")
        ),
        (1, 0, "[interrupt]\n".into())
    );
}

#[test]
fn a_finished_scout_awaits_no_merge() {
    let world = World::default();
    world.captain.scout("survey", "Survey", "Reefs.").unwrap();
    world.deck(&["wait", "survey"]).ends(0, "report ready");
    world.deck(&["status"]).ends(0, "report ready  survey");
}

#[test]
fn wait_ends_on_the_state_and_never_on_an_offline_home() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "done: green").unwrap();
    world.deck(&["wait", "work"]).ends(0, "awaits merge");
    world
        .deck(&[
            "wait",
            "reef/work",
            "--until",
            "Failed,landed",
            "--timeout",
            "0.5",
        ])
        .ends(4, "time ran out");
    world
        .deck(&["wait", "--call", "--timeout", "0.5"])
        .ends(4, "time ran out");

    world.fleet.set_reachable("reef-host", false).unwrap();
    world
        .deck(&["wait", "reef/work", "--timeout", "1"])
        .ends(4, "time ran out");
    let (mut task, mut call) = (
        world.start("deck", &["wait", "reef/work", "--until", "blocked"]),
        world.start("deck", &["wait", "--call"]),
    );
    mate.status("work", "blocked: no key").unwrap();
    mate.call("ask", "Which?", "why").unwrap();
    world.fleet.set_reachable("reef-host", true).unwrap();
    assert_eq!((task.exit_code(), call.exit_code()), (Some(0), Some(0)));
}
