//! These programs beside those of the last release, which are in `OLD_BIN_DIR`.

#![allow(clippy::unwrap_used)]

use fleet_tests::*;
use std::path::PathBuf;

const YES: [&str; 5] = ["answer", "ask", "--text", "yes", "--done"];
const ONCE: &str = "ask\tyes\tdone\n";

fn old_programs() -> PathBuf {
    std::env::var_os("OLD_BIN_DIR").unwrap().into()
}

fn world(is_old: bool) -> World {
    let mut world = World::default();
    world.programs = is_old.then(old_programs);
    world
}

#[test]
fn a_deck_and_an_agent_work_together_either_way() {
    for deck_is_old in [true, false] {
        let world = world(deck_is_old);
        let mate = world.remote_mate("reef");
        let agent = if deck_is_old {
            program("edge-agent")
        } else {
            old_programs().join("edge-agent")
        };
        world.fleet.install_agent("reef-host", &agent).unwrap();
        let first_mate = world.first_mate(&mate);
        mate.call_made_ago(60, "ask", "Which?", "why", "1. This")
            .unwrap();
        mate.start("work", "Work", "needs-decision [key=k]: red?")
            .unwrap();
        let home = world.home("reef");
        assert_eq!(
            (&home["via"], &card(&home, "work")["badge"]),
            (&"agent".into(), &"decision".into())
        );
        if !deck_is_old {
            world
                .deck(&["defer", "ask", "--until", "tomorrow"])
                .ends(1, "deck agent install");
            world
                .deck(&["reply", "work", "--text", "red"])
                .ends(0, "the first mate was told");
        }
        world.deck(&YES).ends(0, "answer reef/ask");
        assert_eq!(mate.read("state/intake.log"), ONCE);
        assert_eq!(first_mate.heard().len(), if deck_is_old { 1 } else { 2 });
    }
}

#[test]
fn a_deck_a_server_and_a_host_that_dials_in_work_together_in_every_mix() {
    for mix in 1..7 {
        let [laptop, office, host] = [1, 2, 4].map(|bit| world(mix & bit != 0));
        host.captain.call("ask", "Which?", "why").unwrap();
        let server = Server::start(&office);
        let invitation = office.invite("north", "host", &[]);
        let _agent = server.dial_in(&host, &invitation, &[&host.captain], &["--allow-writes"]);
        laptop.log_in(&server, &office.invite("dana", "captain", &[]));
        laptop.config(&format!("server = '{}'", server.address));
        eventually("the call is listed", || {
            laptop.deck(&["calls"]).stdout.contains("north/ask")
        });
        laptop.deck(&YES).ends(0, "answer captain@north/ask");
        laptop.deck(&["receipts"]).ends(0, "by dana");
        assert_eq!(host.captain.read("state/intake.log"), ONCE, "{mix}");
    }
}

#[test]
fn an_answer_that_either_deck_holds_is_sent_once_between_them() {
    for holder_is_old in [true, false, true, false] {
        let mut world = world(holder_is_old);
        let mate = world.agent_mate("reef");
        let first_mate = world.first_mate(&mate);
        mate.call("ask", "Which?", "why").unwrap();
        world.home("reef");
        world.fleet.set_reachable("reef-host", false).unwrap();
        world
            .deck(&[&YES[..], &["--hold"]].concat())
            .ends(0, "held");
        let decks = [Some(old_programs()), None].map(|programs| {
            world.programs = programs;
            world.watch(&[])
        });
        world.fleet.set_reachable("reef-host", true).unwrap();
        decks
            .iter()
            .for_each(|deck| drop(deck.until("reef", |home| ids(home, "landed") == ["ask"])));
        eventually("it is settled", || {
            world.deck(&["receipts"]).stdout.contains("was told")
        });
        assert_eq!(mate.read("state/intake.log"), ONCE);
        assert_eq!(first_mate.heard().len(), 1);
    }
}

#[test]
fn a_state_folder_that_the_old_programs_wrote_opens_whole() {
    let mut world = world(true);
    let mate = world.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    world.captain.call("pending", "When?", "why").unwrap();
    let mut server = Server::start(&world);
    world.log_in(&server, &world.invite("dana", "captain", &[]));
    server.stop(Signal::TERM);
    let mut board = Terminal::open(&world, &["--home", "captain"], 120, 30);
    board.see("pending").press("\r").see("esc");
    board.press("half an answer").see("half an answer");
    assert_eq!(board.press("\x03").exit_code(), 0);
    world.home("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    let hold = [&YES[..], &["--hold"]].concat();
    world.deck(&hold).ends(0, "held");

    world.programs = None;
    world.deck(&["receipts"]).ends(0, "held");
    let mut board = Terminal::open(&world, &["--home", "captain"], 120, 30);
    board.see("pending").press("\r").see("half an answer");
    world.fleet.set_reachable("reef-host", true).unwrap();
    eventually("the held answer is sent", || {
        mate.read("state/intake.log") == ONCE
    });
    server.start_again(&world);
    eventually("the old login opens the new server", || {
        let calls = world.deck(&["--server", &server.address, "calls"]);
        calls.stdout.contains("captain/pending")
    });
    assert_eq!(mate.read("state/intake.log"), ONCE);
}
