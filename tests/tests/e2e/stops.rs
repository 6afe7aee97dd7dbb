//! An agent that has stopped is a need that says why.

use crate::{direct_routes, need_of, needs_of, until_receipt_is};
use fleet_tests::*;
use sample::Pane;
use serde_json::json;
use std::sync::Arc;

#[test]
fn each_cause_is_named_on_the_need_and_on_the_card() {
    let world = World::default();
    for (label, home) in direct_routes(&world) {
        home.start("work", "Work", "working: on").unwrap();
        let mut worker = world
            .fleet
            .start_worker(&home, "work", &program("deck"))
            .unwrap();
        let watch = world.watch(&[]);
        let see = |words: &str| {
            watch.until(label, |home| {
                card(home, "work")["detail"]
                    .as_str()
                    .is_some_and(|it| it.contains(words))
            })
        };
        for (word, why, words) in [
            ("auth", "login", "expired login"),
            ("full", "context", "full context"),
            ("over", "overloaded", "overloaded"),
        ] {
            worker.cue(word).unwrap();
            see(words);
            assert_eq!(need_of(&world, label, "stopped")["why"], why);
        }
        world
            .deck(&["wait", &format!("{label}/work"), "--until", "stopped"])
            .ends(0, "stopped");
        worker.press("Go on\r").unwrap();
        eventually("it has gone on", || needs_of(&world, label).is_empty());
        worker.kill_agent().unwrap();
        see("has exited");
        drop(worker);
        see("window is gone");
    }
}

#[test]
fn workers_of_two_homes_at_one_limit_are_one_need_and_are_told_to_go_on_after_the_reset() {
    let world = World::default();
    world.config("controls = true");
    let mut workers = Vec::new();
    for (_, home) in direct_routes(&world) {
        for task in ["one", "two"] {
            home.start(task, "Work", "working: on").unwrap();
            workers.push(world.worker(&home, task));
        }
    }
    let stop_until = |time: i64, words: &str| {
        workers
            .iter()
            .for_each(|it| it.cue(&format!("limit {time}")).unwrap());
        let mut terminal = Terminal::open(&world, &[], 120, 30);
        terminal.press("c");
        terminal.until("one need of all four", |screen| {
            ["4 agents of Claude Code have stopped", "1 needs you", words]
                .iter()
                .all(|it| screen.contains(it))
        });
        terminal
            .press("\r")
            .see("Tell 4 agents to go on")
            .press("y");
        terminal
    };
    stop_until(fleet_proto::now() + 7200, "resets in").see("when the limit has reset");
    let need = need_of(&world, "local", "stopped");
    assert_eq!(
        json!([need["why"], need["turn"], need["until"].is_string()]),
        json!(["limit", "first-mate", true])
    );
    assert!(workers.iter().all(|it| it.heard().is_empty()));
    for _ in 0..2 {
        world.deck(&["undo"]).ends(0, "");
    }

    stop_until(fleet_proto::now() - 60, "has reset").see("told to go on");
    assert!(
        within(PATIENCE, || workers.iter().all(|it| it.heard().len() == 1)),
        "not each was told once: {:#}",
        world.deck(&["receipts", "--json"]).json()
    );
    eventually("each home's receipt is recorded", || {
        let listed = world.deck(&["receipts", "--json"]).json();
        let receipts = listed["receipts"].as_array().unwrap().iter();
        receipts.filter(|it| it["state"] == "recorded").count() == 2
    });
}

#[test]
fn a_stopped_worker_that_cannot_be_told_to_go_on_is_not_taken_to_have_gone_on() {
    let world = World::default();
    world.config("controls = true");
    let home = world.agent_mate("reef");
    home.start("work", "Work", "working: on").unwrap();
    let worker = world.worker(&home, "work");
    worker.cue("over").unwrap();
    worker.press("half a thought").unwrap();

    let mut terminal = Terminal::open(&world, &[], 200, 30);
    terminal.press("c").see("overloaded");
    terminal.press("\r").see("Tell 1 agent to go on").press("y");
    terminal.see("0 of 1 told to go on").see("has a draft");
    until_receipt_is(&world, "refused");
    assert!(worker.heard().is_empty());
}

/// A worker in each of two homes, both at one limit that has reset.
fn two_homes_at_one_limit(world: &World) -> [Arc<Pane>; 2] {
    let reset = fleet_proto::now() - 60;
    direct_routes(world).map(|(_, home)| {
        home.start("work", "Work", "working: on").unwrap();
        let worker = world.worker(&home, "work");
        worker.cue(&format!("limit {reset}")).unwrap();
        worker
    })
}

fn tell_both_to_go_on(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &[], 300, 30);
    terminal.press("c").see("2 agents of Claude Code");
    terminal
        .press("\r")
        .see("Tell 2 agents to go on")
        .press("y");
    terminal
}

#[test]
fn the_board_says_what_came_of_going_on_in_each_home() {
    for drafting in 0..2 {
        let world = World::default();
        world.config("controls = true");
        let worker = &two_homes_at_one_limit(&world)[drafting];
        worker.press("half a thought").unwrap();

        tell_both_to_go_on(&world).until("both outcomes", |screen| {
            screen.contains("1 of 1 told to go on") && screen.contains("0 of 1 told to go on")
        });
    }
}

#[test]
fn no_home_waits_for_another_to_be_told_to_go_on() {
    let world = World::default();
    let debug_log = world.path("deck.log");
    world.config(&format!("controls = true\ndebug_log = {debug_log:?}"));
    let _workers = two_homes_at_one_limit(&world);

    tell_both_to_go_on(&world).see("1 of 1 told to go on");
    let log = std::fs::read_to_string(debug_log).unwrap();
    let steps = log.lines().filter(|it| it.contains("resume"));
    let first_steps = steps.take_while(|it| it.contains("sending"));
    assert_eq!(first_steps.count(), 2, "{log}");
}

#[test]
fn the_hosts_view_has_load_memory_and_disk() {
    let world = World::default();
    world.agent_mate("reef");
    let mut terminal = Terminal::open(&world, &[], 160, 30);
    terminal.see("reef").press("H");
    terminal.until("both hosts' figures", |it| {
        it.matches("of disk free").count() == 2
    });
    terminal.see("of memory free").see("load ");
}
