//! A screen that is blank between two frames, or behind its agent, misleads nobody. Nor does a pane
//! that takes no keys.

use crate::{direct_routes, every_route, need_of, prepend};
use fleet_tests::*;
use sample::{Home, Pane};
use std::{fs, sync::Arc};

/// Makes each host's stand-in tmux run `before` first, at each such command.
fn before_each(world: &World, command: &str, before: &str) {
    let case = format!("\n{command}) ");
    let own = world.dir().join("bin/tmux");
    let script = fs::read_to_string(&own).unwrap();
    assert!(script.contains(&case));
    let script = script.replace(&case, &format!("{case}{before}; "));
    let remote = world.fleet.host("agent-host").join(".local/bin/tmux");
    for tmux in [own, remote].iter().filter(|it| it.exists()) {
        sample::write_program(tmux, &script).unwrap();
    }
}

pub(crate) fn before_each_look(world: &World, before: &str) {
    before_each(world, "display-message", before);
}

pub(crate) fn worker(world: &World, home: &Home) -> Arc<Pane> {
    world.config("controls = true");
    home.start("work", "Work", "working: on").unwrap();
    world.worker(home, "work")
}

/// Shell code that shows this in place of the screen, for the first looks on each host.
pub(crate) fn show_at_first(screen: &str, looks: usize) -> String {
    let screen = screen.replace('\'', r"'\''");
    format!("echo >>~/looks; [ $(wc -l <~/looks) -gt {looks} ] || {{ echo '\n{screen}'; exit; }}")
}

fn check_a_steer_waits_out(screen: &str) {
    let world = World::default();
    let workers = every_route(&world).map(|(label, home)| {
        prepend(&home, "fm-peek.sh", &show_at_first(screen, 1));
        (label, worker(&world, &home))
    });
    // On its own host, the watch for dialogs looks too.
    before_each_look(&world, &show_at_first(screen, 3));
    let steer = |label| world.deck(&["steer", &format!("{label}/work"), "Use staging"]);
    let complaints = workers.each_ref().map(|(label, _)| steer(label).stderr);
    assert_eq!(complaints, ["", "", ""]);
    for (_, worker) in workers {
        eventually("it is heard", || worker.heard() == ["Use staging"]);
    }
}

fn screen_with_a_draft() -> String {
    let world = World::default();
    let worker = worker(&world, &world.captain);
    worker.press("Sent a moment ago").unwrap();
    worker.screen()
}

#[test]
fn a_steer_waits_for_a_screen_that_is_being_drawn() {
    check_a_steer_waits_out("");
}

#[test]
fn words_that_have_just_been_sent_are_not_taken_for_a_draft() {
    check_a_steer_waits_out(&screen_with_a_draft());
}

#[test]
fn a_worker_can_be_ended_just_after_words_were_sent() {
    let world = World::default();
    let _worker = worker(&world, &world.captain);
    before_each_look(&world, &show_at_first(&screen_with_a_draft(), 3));
    world.deck(&["end", "work"]).ends(0, "");
    assert_ne!(world.captain.read("state/work.controlled"), "");
}

/// Answers a command's dialog. From the first key on, the next looks get what `shown` makes of it.
fn choose_unseen(world: &World, option: &str, shown: fn(&str) -> &str, looks: usize) -> Arc<Pane> {
    let worker = worker(world, &world.captain);
    worker.press("do:run\r").unwrap();
    need_of(world, "captain", "prompt");
    let instead = show_at_first(shown(&worker.screen()), looks);
    before_each(world, "send-keys", ": >~/pressed");
    before_each_look(world, &format!("[ ! -e ~/pressed ] || {{ {instead}; }}"));
    world
        .deck(&["choose", "work", "--option", option])
        .ends(0, "is answered");
    worker
}

#[test]
fn a_dialog_that_has_just_been_answered_holds_no_steer_back() {
    let world = World::default();
    let worker = choose_unseen(&world, "Yes", |whole| whole, 6);
    world.deck(&["steer", "work", "Use staging"]).ends(0, "");
    assert_eq!(worker.heard().last().unwrap(), "Use staging");
}

#[test]
fn a_dialog_that_is_half_drawn_is_not_taken_for_another() {
    let world = World::default();
    let worker = choose_unseen(&world, "No", |whole| whole.split_once("2. ").unwrap().0, 3);
    eventually("it is refused", || worker.screen().contains("Answered: No"));
}

#[test]
fn an_answer_is_submitted_though_its_first_frames_are_half_drawn() {
    let world = World::default();
    let worker = worker(&world, &world.captain);
    worker.cue("ask").unwrap();
    need_of(&world, "captain", "prompt");
    let with_half_the_question = r#"echo; sed 's/Which depth/Whi/' "$pane/screen"; exit"#;
    before_each_look(
        &world,
        &format!(
            r#"if grep -q "Ten metres" "$pane/screen"; then echo >>~/looks
               [ $(wc -l <~/looks) -gt 6 ] || {{ {with_half_the_question}; }}; fi"#
        ),
    );
    world
        .deck(&["choose", "work", "--text", "Ten metres"])
        .ends(0, "is answered");
    assert!(worker.screen().contains("Answered: Ten metres"));
}

#[test]
fn nothing_is_typed_at_a_screen_that_stays_blank() {
    let world = World::default();
    let worker = worker(&world, &world.captain);
    before_each_look(&world, "echo; exit");
    world
        .deck(&["steer", "work", "Use staging"])
        .ends(1, "shows no composer");
    assert!(!worker.screen().contains("staging"));
}

#[test]
fn a_blank_screen_is_not_taken_for_a_dialog_that_has_gone() {
    let world = World::default();
    let worker = worker(&world, &world.captain);
    worker.cue("run").unwrap();
    let need = need_of(&world, "captain", "prompt");
    // The agent misses its key, and just then draws its screen afresh.
    before_each(&world, "send-keys", ": >~/pressed; exit");
    before_each_look(&world, "[ ! -e ~/pressed ] || { echo; exit; }");
    let digest = need["digest"].as_str().unwrap();
    world
        .deck(&["choose", "work", "--option", "Yes", "--digest", digest])
        .ends(4, "outcome unknown");
    assert!(worker.screen().contains("❯ 1. Yes"));
}

#[test]
fn a_dialog_in_a_pane_that_takes_no_keys_is_a_need_and_gets_none() {
    for (obstacle, words) in [
        ("mode", "copy mode"),
        ("synchronized", "synchronize-panes"),
        ("off", "switched off"),
    ] {
        let world = World::default();
        let workers = direct_routes(&world).map(|(label, home)| (label, worker(&world, &home)));
        before_each_look(&world, &format!("printf {obstacle}"));
        for (label, worker) in workers {
            worker.cue("run").unwrap();
            let need = need_of(&world, label, "prompt");
            assert_eq!(need["detail"], "Do you want to proceed?");
            world
                .deck(&["choose", &format!("{label}/work"), "--option", "Yes"])
                .ends(1, words);
            assert!(worker.screen().contains("❯ 1. Yes"));
        }
    }
}
