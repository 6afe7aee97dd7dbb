//! A captain comes back to the board, and clears what waits without leaving it.

use crate::needs::leave_a_mornings_list;
use fleet_tests::*;
use serde_json::json;

#[test]
fn the_list_is_cleared_and_the_first_mate_replies() {
    let world = World::default();
    world.config("undo_secs = 0");
    let home = world.agent_mate("reef");
    leave_a_mornings_list(&home);
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal.see("⚑ 7 need you: 1 call, 1 to merge, 1 report, 1 question, 1 blocked, 1 failed");
    terminal
        .press("c")
        .see("2. America")
        .press("f")
        .see("Until tomorrow")
        .press("\r")
        .see("1 later");
    terminal
        .see("╭ reef/units")
        .press("\r")
        .see("To the first mate of reef")
        .press("metres\nplease\r");
    terminal.see("╭ reef/stuck").press("\rrenewed\r");
    terminal.see("╭ reef/red").press("x");
    terminal
        .see("╭ reef/ready")
        .see("example.com/pull/7")
        .press("\ry");
    terminal.see("╭ reef/quiet").press("x");
    terminal
        .see("╭ reef/survey")
        .see("Three reefs.")
        .press("\r")
        .see("lines 1-3 of 3")
        .press("x");
    terminal.see("nothing needs you · 3 in hand · 1 later");

    let notes = home.notes();
    assert_eq!(notes.len(), 4, "{notes:#?}");
    let reply = notes
        .iter()
        .find(|note| note.text.ends_with("metres\nplease"))
        .unwrap();
    home.reply_to(reply, "Passed on.").unwrap();
    terminal
        .see("1 replied (M)")
        .press("M")
        .see("first mate · by its inbox")
        .see("Passed on.")
        .press("\x1b")
        .see_no("write to the first mate");
    terminal
        .press("\t")
        .see("Later (1)")
        .press("f")
        .see("Bring it back now")
        .press("\r")
        .see("1 needs you");
    terminal
        .press("R")
        .see("brought back")
        .press("cno, later\r")
        .see("message reef");
    assert!(
        home.notes()
            .iter()
            .any(|note| note.text == "Correction to my defer for ask: no, later")
    );
}

#[test]
fn a_decision_can_be_undone_while_it_waits_and_quitting_sends_it() {
    for quits_by_hanging_up in [false, true] {
        let world = World::default();
        world.config("undo_secs = 3600");
        world.captain.call("ask", "Which?", "why").unwrap();
        let mut terminal = Terminal::open(&world, &[], 80, 24);
        terminal
            .see("1 call")
            .press("\r")
            .see("Complete the task")
            .press("yes\x1b[B \r");
        terminal
            .see("sending in")
            .see("nothing needs you")
            .press("z")
            .see("and nothing was sent");
        terminal.press("\x1b[A\x15no\r").see("sending in");
        assert_eq!(world.captain.read("state/intake.log"), "");
        if quits_by_hanging_up {
            terminal.process().signal(Signal::HUP);
        } else {
            terminal.press("q");
        }
        assert_eq!(terminal.see("answer captain/ask: recorded").exit_code(), 0);
        assert_eq!(world.captain.read("state/intake.log"), "ask\tno\tdone\n");
    }
}

#[test]
fn a_decision_that_is_refused_after_its_wait_stays_in_sight() {
    let world = World::default();
    world.config("undo_secs = 0");
    world.captain.call("ask", "Which?", "why").unwrap();
    crate::prepend(
        &world.captain,
        "fm-captain-hold.sh",
        "echo the backlog is locked >&2; exit 1",
    );
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("1 call")
        .press("c\r")
        .see("Complete the task")
        .press("yes\x1b[B \r");
    terminal
        .see("1 refused (R)")
        .see("ago: refused: the backlog is locked")
        .press("\r")
        .see("Answer: yes");
}

#[test]
fn the_board_says_what_happened_while_it_was_closed() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    let mut terminal = Terminal::open(&world, &[], 100, 30);
    terminal
        .see("1 call")
        .see_no("loading")
        .press("T")
        .see("new call: captain/ask");
    assert_eq!(terminal.press("qq").exit_code(), 0);
    let closed_at = fleet_proto::now();
    eventually("the second has passed", || fleet_proto::now() > closed_at);

    world
        .deck(&["answer", "ask", "--text", "yes", "--release"])
        .ends(0, "recorded");
    world.captain.start("red", "Work", "failed: no").unwrap();
    world.captain.land("shipped", "Shipped", 3).unwrap();
    let mut terminal = Terminal::open(&world, &[], 140, 30);
    terminal
        .see("While you were away")
        .see("1 failed, ")
        .see("1 answered by the captain, 1 landed")
        .see("Just Landed (1)");
    terminal
        .press("T")
        .see("Since you last looked")
        .see("landed: captain/shipped");
    terminal
        .press("q")
        .see_no("While you were away")
        .see_no("Just Landed");
    terminal
        .press("/ask\rd")
        .see("History")
        .see("answered by the captain: yes");
}

#[test]
fn the_count_goes_to_herdrs_sidebar_and_leaves_with_the_board() {
    let mut world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    world.env.push(("HERDR_WORKSPACE_ID", "w1".into()));
    world.captain.call("ask", "Which?", "why").unwrap();
    let shown = || {
        herdr
            .asked("workspace.report_metadata")
            .pop()
            .map(|it| it["tokens"].clone())
    };
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    eventually("it is shown", || shown() == Some(json!({"needs": "⚑ 1"})));
    assert_eq!(terminal.press("q").exit_code(), 0);
    assert_eq!(shown(), Some(json!({"needs": null})));
}

#[test]
fn a_question_that_was_drawn_counts_as_shown() {
    let world = World::default();
    world.captain.call("ask", "To staging?", "why").unwrap();
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    assert_eq!(terminal.see("To staging?").press("q").exit_code(), 0);
    world.captain.call("ask", "To production?", "why").unwrap();
    world
        .deck(&["answer", "ask", "--text", "yes", "--done"])
        .ends(1, "To production?");
}
