//! An agent's dialog is a need, and is answered from the board.

use crate::{direct_routes, need_of, needs_of};
use fleet_tests::*;
use sample::{Home, Pane};
use std::sync::Arc;

fn worker_at(world: &World, home: &Home, word: &str) -> Arc<Pane> {
    home.start("work", "Work", "working: on").unwrap();
    let worker = world.worker(home, "work");
    worker.cue(word).unwrap();
    worker
}

#[test]
fn a_permission_is_shown_whole_and_answered_by_its_words() {
    let world = World::default();
    world.config("controls = true");
    for (label, home) in direct_routes(&world) {
        let (worker, name) = (worker_at(&world, &home, "run"), format!("{label}/work"));
        let need = need_of(&world, label, "prompt");
        assert_eq!(need["detail"], "Do you want to proceed?");
        assert!(need["body"].as_str().unwrap().contains("touch ran.txt"));
        assert_eq!(
            [&need["options"][2]["value"], &need["turn"]],
            ["No", "captain"]
        );
        world
            .deck(&["wait", &name, "--until", "done", "--fail-on", "prompt"])
            .ends(1, "");

        let digest = need["digest"].as_str().unwrap();
        let choose = || world.deck(&["choose", &name, "--option", "no", "--digest", digest]);
        choose().ends(0, "is answered");
        assert!(worker.screen().contains("Answered: No") && needs_of(&world, label).is_empty());

        // The next one, in the same words, is another.
        worker.cue("run").unwrap();
        need_of(&world, label, "prompt");
        choose().ends(1, "changed");
        assert!(
            worker.screen().contains("❯ 1. Yes") && !home.dir.join("work/work/ran.txt").exists()
        );
    }
}

#[test]
fn on_a_team_server_an_answer_goes_in_the_audit_log() {
    let office = World::default();
    office.config("controls = true");
    worker_at(&office, &office.captain, "run");
    let server = Server::start(&office);
    office.log_in(&server, &office.invite("dana", "captain", &[]));
    let choose = [
        "--server",
        &server.address,
        "choose",
        "captain/work",
        "--option",
        "Yes",
    ];
    office.deck(&choose).ends(0, "is answered");
    let audit =
        std::fs::read_to_string(office.path(".local/state/fleet-deck/server/audit.jsonl")).unwrap();
    assert!(
        ["dana", "choose", "Yes", "touch ran.txt"]
            .iter()
            .all(|it| audit.contains(it)),
        "{audit}"
    );
}

#[test]
fn only_a_first_mates_question_needs_no_controls() {
    let world = World::default();
    let (worker, first_mate) = (
        worker_at(&world, &world.captain, "ask"),
        world.first_mate(&world.captain),
    );
    world
        .deck(&["choose", "captain/work", "--option", "At low"])
        .ends(1, "controls = true");
    assert!(worker.screen().contains("Which depth?"));
    first_mate.cue("run").unwrap();
    world
        .deck(&["choose", "captain/first-mate", "--option", "No"])
        .ends(1, "controls = true");
    first_mate.cue("ask").unwrap();
    world.deck(&["needs"]).ends(0, "Which depth?");
    world
        .deck(&["choose", "captain/first-mate", "--text", "!both; 2"])
        .ends(0, "is answered");
    assert!(first_mate.screen().contains("Answered: !both; 2"));
}

#[test]
fn in_the_terminal_an_option_for_ever_asks_twice() {
    let world = World::default();
    world.config("controls = true");
    let worker = worker_at(&world, &world.captain, "run");
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("1 needs you")
        .press("c\r")
        .see("touch ran.txt")
        .see("1. Yes");
    terminal.press("\r2\r\r").see("if you mean it");
    assert!(worker.screen().contains("❯ 1. Yes"));
    terminal.press("y").see("is answered");
    assert!(worker.screen().contains("Ran it."));
}

#[test]
fn a_dialog_that_is_not_recognised_is_its_screen_with_a_key_pad() {
    let world = World::default();
    world.config("controls = true");
    let worker = worker_at(&world, &world.captain, "new");
    let need = need_of(&world, "captain", "prompt");
    assert!(
        need["body"]
            .as_str()
            .unwrap()
            .contains("Something new has come up.")
    );
    world
        .deck(&["choose", "captain/work", "--key", "f9"])
        .ends(1, "enter");
    world
        .deck(&["choose", "captain/work", "--key", "esc"])
        .ends(0, "");
    assert!(worker.screen().contains("Interrupted"));
}

#[test]
fn what_an_agent_only_prints_is_no_need() {
    let world = World::default();
    let worker = worker_at(&world, &world.captain, "run");
    need_of(&world, "captain", "prompt");
    worker
        .cue(&format!("say It showed:\n{}", worker.screen()))
        .unwrap();
    eventually("it is quoted", || {
        worker.screen().contains("It showed") || worker.screen().contains("sample mode")
    });
    assert_eq!(needs_of(&world, "captain"), [""; 0]);
    worker
        .cue("say You've hit your 5-hour limit\nAPI Error: 401")
        .unwrap();
    assert_eq!(needs_of(&world, "captain"), [""; 0]);
}

#[test]
fn through_fm_on_a_dialog_is_seen_and_what_is_not_watched_is_said() {
    let world = World::default();
    world.config("controls = true");
    worker_at(&world, &world.remote_mate("reef"), "run");
    let mut terminal = Terminal::open(&world, &[], 160, 30);
    terminal
        .see("1 needs you: 1 prompt")
        .press("c")
        .see("touch ran.txt")
        .press("\r")
        .see("fm-on.sh");
    assert!(
        world
            .deck(&["doctor", "--home", "reef"])
            .stdout
            .contains("are not watched")
    );
}
