//! Live panes, focus, messages and the launchers, against a socket that answers as Herdr does.

use fleet_tests::*;
use serde_json::json;

#[test]
fn remote_panes_give_badges_other_agents_and_an_attach() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "working: on").unwrap();
    let (near, far) = (
        MockHerdr::start(&world.fleet.account()),
        MockHerdr::start(&world.fleet.host("reef-host")),
    );
    let pane = far.add(
        "work",
        json!({
            "agent": "claude",
            "cwd": mate.dir.join("work/work"),
            "agent_status": "working",

        }),
    );
    far.add_agent("blog", "/blog".as_ref(), "blocked");
    let mut terminal = Terminal::open(&world, &[], 160, 20);
    terminal
        .see("● shipping")
        .see("1 needs you: 1 prompt · 1 other agent")
        .see("⌖ reef-host");
    far.set_status(&pane, "blocked");
    terminal
        .see_no("● shipping")
        .press("o")
        .see("attached to pane w1:p1 on reef-host");
    let command = near.asked("plugin.pane.open")[0]["env"].to_string();
    assert!(
        command.contains("ssh -t") && command.contains("--session default agent attach w1:p1"),
        "{command}"
    );
    assert!(far.asked("pane.focus").is_empty());
}

#[test]
fn a_card_opens_its_own_homes_pane() {
    let world = World::default();
    let (herdr, harbor) = (
        MockHerdr::start(&world.fleet.account()),
        world.local_mate("harbor"),
    );
    let panes = [&world.captain, &harbor].map(|home| {
        home.start("work", "Work", "working: on").unwrap();
        herdr.add_agent("work", &home.dir.join("work/work"), "working")
    });
    world.deck(&["focus", "harbor/work"]).ends(0, &panes[1]);
    Terminal::open(&world, &[], 120, 24)
        .see("● captain (1)")
        .see("● harbor (1)")
        .mouse(0, "⌖ captain")
        .see("focused pane");
    assert_eq!(
        herdr.asked("pane.focus"),
        [json!({"pane_id": panes[1]}), json!({"pane_id": panes[0]})]
    );
}

#[test]
fn a_message_reaches_the_supervisor_of_the_tab_and_survives_a_refusal() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    let far = MockHerdr::start(&world.fleet.host("reef-host"));
    let mut terminal = Terminal::open(&world, &["--home", "reef"], 100, 24);
    terminal
        .see("⚑ your call")
        .press("a")
        .see("Message about ask")
        .press("why\x1b[200~\r\nnow?\x1b[201~\r")
        .see("refused")
        .see("› why");
    let first_mate = world.first_mate(&mate);
    far.take_in(&first_mate, &mate.dir);
    terminal.press("\r").see("Aye, noted.");
    assert_eq!(first_mate.heard(), ["About ask: why\nnow?"]);
    assert_eq!(mate.read("state/intake.log"), "");
}

#[test]
fn the_launchers_touch_only_panes_that_run_the_board() {
    let world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    let launch = |action: &str| drop(world.deck(&["herdr", action]).ends(0, ""));
    herdr.add(
        "⚓ Captain's  Deck",
        json!({"label": "Fleet Deck", "focused": true, "argv": ["bash"]}),
    );
    launch("open-captain-deck");
    launch("open-flow");
    let opened: Vec<_> = herdr
        .asked("plugin.pane.open")
        .iter()
        .map(|params| json!([params["placement"], params["workspace_id"]]))
        .collect();
    assert_eq!(opened, [json!(["tab", "w1"]), json!(["overlay", null])]);
    assert!(herdr.asked("pane.close").is_empty() && herdr.asked("workspace.create").is_empty());

    let running = |entry: &str| {
        herdr.add(
            "any",
            json!({
                "label": "Fleet Deck",
                "focused": true,
                "argv": ["./target/release/deck", "herdr", entry],
            }),
        )
    };
    let (board, overlay) = (running("board"), running("overlay"));
    launch("open-captain-deck");
    launch("open-flow");
    assert_eq!(herdr.asked("plugin.pane.open").len(), 2);
    assert_eq!(
        (herdr.asked("pane.focus").pop(), herdr.asked("pane.close")),
        (
            Some(json!({"pane_id": board})),
            vec![json!({"pane_id": overlay})]
        )
    );
}
