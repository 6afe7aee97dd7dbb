//! Runs against the checkout in `FIRSTMATE_ROOT`. It needs tmux, jq, node and tasks-axi on the
//! PATH.

#![allow(clippy::unwrap_used)]

use fleet_tests::*;

#[test]
fn a_real_home_is_shown_checked_and_answered_through_the_agent() {
    let world = World::default();
    let real = RealHome::create(&world.fleet.host("reef-host"), &["jq", "node", "tasks-axi"]);
    world
        .fleet
        .install_agent("reef-host", &program("edge-agent"))
        .unwrap();
    world.config(&format!(
        "[[home]]\nlabel = 'reef'\nhost = 'reef-host'\npath = '{}'\nroot = '{}'",
        real.home.dir.display(),
        real.root.display()
    ));
    for (id, status) in [
        ("busy", "working: on"),
        ("asks", "needs-decision: which?"),
        ("stuck", "blocked: no key"),
        ("ready", "done: green"),
    ] {
        real.start(id, "Some work", status);
    }
    real.home.chart("next", "Next").unwrap();
    real.home.land("old", "Old", 1).unwrap();
    ["ask", "gated"]
        .iter()
        .for_each(|key| real.home.call(key, "Which?", "one, or the other").unwrap());

    let home = world.home("reef");
    let badges = ["busy", "asks", "stuck", "ready", "next", "old", "ask"]
        .map(|id| card(&home, id)["badge"].clone());
    assert_eq!(
        badges,
        [
            "shipping",
            "decision",
            "blocked",
            "awaits merge",
            "queued",
            "landed",
            "captain"
        ],
        "{home:#}"
    );
    world
        .deck(&["doctor", "--home", "reef"])
        .ends(0, "every section and field is there");
    world
        .deck(&["answer", "reef/ask", "--text", "the other", "--done"])
        .ends(0, "the task is completed");
    world
        .deck(&["answer", "reef/gated", "--text", "go", "--release"])
        .ends(0, "the work is released");
    let backlog = real.home.read("data/backlog.md");
    assert!(
        backlog.contains("- [x] ask")
            && backlog.contains("- [ ] gated")
            && backlog.contains("Fleet Deck, receipt"),
        "{backlog}"
    );
    assert!(ids(&world.home("reef"), "captains_call").is_empty());
}
