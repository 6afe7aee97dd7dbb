//! The board on a real pseudo-terminal.

use fleet_tests::*;

const CARD: &str = r#""type":"decision","title":"Which region?","close":"done","allow_freeform":true,"recommend_value":"eu",
    "options":[{"value":"us","label":"America"},{"value":"eu","label":"Europe"}]"#;

#[test]
fn every_way_out_leaves_the_terminal_clean() {
    let world = World::default();
    let open = || {
        let mut terminal = Terminal::open(&world, &[], 80, 24);
        terminal.see("captain (0)");
        terminal
    };
    // Many times over, so that some fall in the middle of the collector's start.
    for keys in ["q", "\x03", "\x04", "?\x03"].repeat(5) {
        assert_eq!(open().press(keys).exit_code(), 0);
    }
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut terminal = open();
        terminal.process().signal(signal);
        assert_eq!(terminal.exit_code(), 0);
    }
}

#[test]
fn only_a_deliberate_choice_answers_and_a_draft_survives_a_restart() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    mate.card("ask", CARD).unwrap();
    world.first_mate(&mate);
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("⚑ 1 needs you: 1 call")
        .press("\r\r")
        .see("▸ ( ) Europe")
        .press("\r")
        .see("Pick an option");
    terminal
        .press("k \x1b[200~near\r\nus\x1b[201~")
        .see("(●) America")
        .see("Note: near")
        .see("        us");
    assert_eq!(terminal.press("\x03").exit_code(), 0);

    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("reef (1)")
        .see_no("reef (1) ·")
        .press("\r")
        .see("(●) America")
        .press("\r")
        .see("saved draft");
    mate.call("ask", "Which?", "the reason is new").unwrap();
    terminal
        .see("The question has changed")
        .press("j\r\x1b")
        .see_no("America");
    assert_eq!(mate.read("state/intake.log"), "");
    terminal
        .press("\r")
        .see("(●) America")
        .press("j\r")
        .see("nothing needs you")
        .press("R")
        .see("the first mate was told");
    assert!(
        mate.read("state/intake.log")
            .ends_with(".\nus - near\nus\tdone\n")
    );
}

#[test]
fn stepping_goes_through_the_calls_and_held_work_needs_a_choice() {
    let world = World::default();
    ["first", "second"]
        .iter()
        .for_each(|key| world.captain.call(key, "Which?", "why").unwrap());
    let mut terminal = Terminal::open(&world, &[], 100, 30);
    terminal
        .see("⚑ 2 need you: 2 calls")
        .press("n\r")
        .see("captain/first")
        .see("Complete the task")
        .press("go\r")
        .see("Say what the answer does");
    terminal
        .mouse(0, "Release the task")
        .mouse(0, "Send answer · releases hold")
        .see("╭ captain/second")
        .see("the work is released");
    assert_eq!(
        world.captain.read("state/intake.log"),
        "first\tgo\trelease\n"
    );
}

#[test]
fn an_offline_call_can_be_held_and_cancelled_on_the_board() {
    let world = World::default();
    world
        .agent_mate("reef")
        .call("ask", "Which?", "why")
        .unwrap();
    world.home("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    let mut terminal = Terminal::open(&world, &[], 100, 30);
    terminal
        .see("· offline")
        .see("last seen")
        .press("\r")
        .see("cannot be read")
        .see("Hold this until")
        .press("yes\x1b[B \r")
        .see("Pick Hold");
    terminal
        .press("jj \r")
        .see("held: reef is offline")
        .see_no("Hold this")
        .see("1 held")
        .press("R")
        .see("answer reef/ask")
        .press("x")
        .see("cancelled by");
}

#[test]
fn the_mouse_and_unusual_keys_are_read_in_full() {
    let world = World::default();
    (0..9).for_each(|number| {
        world
            .captain
            .chart(&format!("task-{number}"), "Something")
            .unwrap()
    });
    world.local_mate("harbor").chart("mine", "Mine").unwrap();
    let mut terminal = Terminal::open(&world, &[], 100, 20);
    terminal
        .see("All (10)")
        .see("┏━ task-0")
        .press("\x1b[1;5A\x1bOB")
        .see("┏━ task-1")
        .press("\x1bOA")
        .see("┏━ task-0");
    terminal
        .mouse(65, "Something")
        .see_no("task-0")
        .see("⌖ captain");
    assert_eq!(
        terminal
            .screen()
            .lines()
            .position(|line| line.contains("task-1")),
        Some(3 + 7 - 3),
        "three rows to a notch"
    );
    terminal
        .mouse(2, "harbor (1)")
        .mouse(0, "? help")
        .see("On the board")
        .press("\x1b[<0;1;1M")
        .see_no("On the board")
        .see("task-1");
    terminal
        .mouse(0, "harbor (1)")
        .see("┏━ mine")
        .mouse(0, "Mine")
        .see("mine: no live pane · no worktree yet");
    assert!(!terminal.take_bytes().contains("8;2;"), "no colour is RGB");
}

#[test]
fn view_choices_and_what_was_seen_are_remembered() {
    let world = World::default();
    world.captain.land("history", "History", 1).unwrap();
    let mut terminal = Terminal::open(&world, &["--home", "captain"], 120, 24);
    terminal.see("Landed (1)").see_no("loading");
    assert!(!terminal.screen().contains('✦'));
    world.captain.land("news", "News", 2).unwrap();
    world.captain.call("ask", "Which?", "why").unwrap();
    terminal.see("⚑ 1 needs you: 1 call");
    eventually("the bell rings", || terminal.take_bytes().contains('\x07'));
    assert_eq!(terminal.press("v").see_no("╭─").press("q").exit_code(), 0);

    let mut terminal = Terminal::open(&world, &[], 120, 24);
    terminal.until("two new cards", |screen| {
        screen.matches("✦ new").count() == 2 && !screen.contains("╭─")
    });
    assert_eq!(
        terminal
            .press("uL")
            .see_no("✦")
            .see_no("history")
            .press("q")
            .exit_code(),
        0
    );
    let screen = Terminal::open(&world, &[], 120, 24)
        .see("waiting")
        .see_no("loading")
        .screen();
    assert!(
        !screen.contains('✦') && !screen.contains("history"),
        "{screen}"
    );
}

#[test]
fn a_remote_task_is_read_watched_and_interrupted() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "working: on").unwrap();
    mate.write(
        "state/work.meta",
        &(mate.read("state/work.meta") + "pr=https://example.com/pull/7\n"),
    )
    .unwrap();
    mate.write("data/work/brief.md", "Sound the \x1b[2Jdepths")
        .unwrap();
    world.config("controls = true");
    let mut terminal = Terminal::open(&world, &[], 100, 30);
    terminal
        .see("● shipping")
        .press("d")
        .see("working: on")
        .press("y")
        .see("copied");
    eventually("the link is copied", || {
        terminal
            .take_bytes()
            .contains("\x1b]52;c;aHR0cHM6Ly9leGFtcGxlLmNvbS9wdWxsLzc=")
    });
    terminal
        .press("b")
        .see("Sound the depths")
        .press("qB")
        .see("work has no report")
        .press("qw")
        .see("A sample agent");
    mate.status("work", "working: a later line").unwrap();
    terminal.until("the screen again", |screen| {
        screen.contains("│ working: a later line")
    });
    terminal
        .press("i")
        .see("reef/work on reef-host?")
        .press("\ry")
        .see("interrupt-delivered");
    assert_eq!(mate.read("state/work.controlled"), "[interrupt]\n");
}
