//! Words reach the right agent as words, on every route, or are not typed.

use crate::{every_route, prepend, receipt};
use fleet_tests::*;
use sample::{Home, Pane};
use serde_json::json;
use std::sync::Arc;

fn asking_worker(world: &World, home: &Home) -> Arc<Pane> {
    world.config("controls = true");
    home.start("work", "Work", "needs-decision [key=k]: which?")
        .unwrap();
    world.worker(home, "work")
}

#[test]
fn a_steer_or_a_direct_reply_is_refused_with_what_the_agent_is_doing() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let (worker, name) = (asking_worker(&world, &home), format!("{label}/work"));
        for (keys, refusal) in [
            (
                "do:run\r",
                "Claude Code is asking “Do you want to proceed?” in a dialog",
            ),
            ("\x1bdo:ask\r", "Claude Code is asking “Which depth?”"),
            ("\x1bhalf a thought", "Claude Code has a draft"),
        ] {
            worker.press(keys).unwrap();
            let before = worker.screen();
            world.deck(&["steer", &name, "stop"]).ends(1, refusal);
            world
                .deck(&["reply", &name, "--direct", "--text", "stop"])
                .ends(1, refusal);
            world.deck(&["end", &name]).ends(1, "nothing was typed");
            assert_eq!(worker.screen(), before, "{label}");
        }
        assert!(!home.read("state/work.status").contains("resolved"));
        assert_eq!(home.read("state/work.controlled"), "");
    }
}

#[test]
fn any_text_is_heard_whole_even_after_an_error() {
    let world = World::default();
    let long = "word ".repeat(1640);
    for (label, home) in every_route(&world) {
        let first_mate = world.first_mate(&home);
        let texts = [
            "!touch x",
            "/help",
            "exit",
            "one\ntwo",
            long.trim(),
            "Now do:full",
            "a path\\",
        ];
        for text in texts {
            world
                .deck(&["message", "--home", label, text])
                .ends(0, "the first mate was told");
            eventually("it is heard", || {
                first_mate
                    .heard()
                    .last()
                    .is_some_and(|it| it.ends_with(text))
            });
        }
        assert_eq!(first_mate.heard().len(), texts.len(), "{label}");
    }
    world
        .deck(&["message", &"x".repeat(12_001)])
        .ends(1, "at most 12000");
}

#[test]
fn a_message_keeps_its_lines_from_the_board_and_from_a_browser() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("nothing needs you")
        .press("m")
        .see("write to the first mate");
    terminal.press("The first\nand second\r").see("Aye, noted.");

    let (web, home) = (Web::start(&world), world.home("captain")["id"].take());
    let message = [
        ("verb", "message"),
        ("home", home.as_str().unwrap()),
        ("text", "The third\r\nand fourth"),
        ("order", "3333333333333333"),
    ];
    WebClient::pair(&web.link).post("/orders", &message);
    eventually("it is heard", || first_mate.heard().len() == 2);
    assert_eq!(
        first_mate.heard(),
        ["The first\nand second", "The third\nand fourth"]
    );
}

#[test]
fn a_busy_agent_is_steered_except_through_fm_on() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let worker = asking_worker(&world, &home);
        worker.press("do:hold\r").unwrap();
        let (code, words) = if label == "fm-on" {
            (1, "only between turns")
        } else {
            (0, "sent to")
        };
        world
            .deck(&["steer", &format!("{label}/work"), "Use staging"])
            .ends(code, words);
        assert_eq!(worker.heard().len(), 2 - code as usize);
    }
}

#[test]
fn words_wait_for_the_first_mate_and_go_in_order_with_no_board_open() {
    let world = World::default();
    let homes = every_route(&world);
    for (_, home) in &homes {
        home.call("ask", "Which?", "why").unwrap();
    }
    for (label, home) in homes {
        let first_mate = world.first_mate(&home);
        first_mate.press("do:ask\r").unwrap();
        world
            .deck(&["answer", &format!("{label}/ask"), "--text", "yes", "--done"])
            .ends(
                0,
                "it waits until the first mate is ready: Claude Code is asking",
            );
        let message = |text| {
            world
                .deck(&["message", "--home", label, "--json", text])
                .ends(0, "")
                .json()
        };
        let withdrawn = message("Never mind")["receipt"].take();
        assert_eq!(
            [&withdrawn["state"], &withdrawn["first_mate"]],
            ["held", "waiting"]
        );
        message("And then this");
        world
            .deck(&["receipts", "--cancel", withdrawn["id"].as_str().unwrap()])
            .ends(0, "cancelled");

        first_mate.press("deep\r").unwrap();
        eventually("all is told", || receipt(&world)["first_mate"] == "told");
        let heard = first_mate.heard();
        assert!(
            heard.len() == 3 && heard[1].contains("answered ask"),
            "{label}: {heard:?}"
        );
        assert_eq!(heard[2], "And then this");
        assert!(first_mate.screen().contains("Answered: deep\n"));
    }
    world.until_no_courier_is_left();
}

#[test]
fn a_message_that_waits_too_long_is_a_need_and_still_goes_once_between_two_boards() {
    let world = World::default();
    world.config("first_mate_secs = 0");
    let first_mate = world.first_mate(&world.captain);
    first_mate.press("half a thought").unwrap();
    let _boards = [world.watch(&[]), world.watch(&[])];
    world
        .deck(&["message", "Hello there"])
        .ends(0, "has a draft");
    let need = || world.deck(&["needs", "--json"]).json()["needs"][0].clone();
    eventually("it is a need", || !need().is_null());
    assert_eq!(
        json!([need()["kind"], need()["id"]]),
        json!(["undelivered", "first-mate"])
    );
    assert!(need()["detail"].as_str().unwrap().contains("has a draft"));

    first_mate.press("\r").unwrap();
    eventually("it is no need", || {
        need().is_null() && receipt(&world)["first_mate"] == "told"
    });
    assert_eq!(first_mate.heard(), ["half a thought", "Hello there"]);
}

#[test]
fn a_message_that_waits_outlives_the_board_and_its_terminal() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    first_mate.press("half").unwrap();
    let mut terminal = Terminal::open(&world, &[], 100, 24);
    terminal
        .see("nothing needs you")
        .press("m")
        .see("write to the first mate");
    terminal.press("Hello there\r").see("has a draft");
    assert_eq!(terminal.press("\x03").exit_code(), 0);
    drop(terminal);
    first_mate.press("\x15").unwrap();
    eventually("it is heard", || first_mate.heard() == ["Hello there"]);
}

#[test]
fn words_that_wait_are_not_found_in_what_the_captain_types_meanwhile() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    first_mate.press("please go on and look").unwrap();
    for text in ["go on", "ok"] {
        world.deck(&["message", text]).ends(0, "it waits");
    }
    first_mate.press("\r").unwrap();
    eventually("both are told", || receipt(&world)["first_mate"] == "told");
    assert_eq!(first_mate.heard()[1..], ["go on", "Captain: ok"]);
}

#[test]
fn a_dialog_that_opens_just_before_the_paste_keeps_none_of_it() {
    let world = World::default();
    let worker = asking_worker(&world, &world.captain);
    let tmux = std::fs::read_to_string(world.dir().join("bin/tmux")).unwrap();
    let late_dialog = tmux.replace("load-buffer) printf '", "load-buffer) printf 'do:ask\\r");
    sample::write_program(&world.dir().join("bin/tmux"), &late_dialog).unwrap();
    world
        .deck(&["steer", "work", "Use staging"])
        .ends(1, "Which depth?");
    assert!(worker.screen().contains("3. Type something else"));
    assert_eq!(worker.heard(), ["do:ask"]);
}

#[test]
fn telling_again_types_nothing_that_the_transcript_has() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    let tmux = std::fs::read_to_string(world.dir().join("bin/tmux")).unwrap();
    let pausing =
        format!("{tmux}while [ \"$1\" = send-keys ] && [ -e ~/pause ]; do sleep 0.05; done\n");
    sample::write_program(&world.dir().join("bin/tmux"), &pausing).unwrap();
    world.write("pause", "");
    let sender = world.start("deck", &["message", "Hello there"]);
    eventually("it is heard", || !first_mate.heard().is_empty());
    drop(sender);
    std::fs::remove_file(world.path("pause")).unwrap();

    let _board = world.watch(&[]);
    eventually("it is in doubt", || {
        receipt(&world)["first_mate"] == "unsure"
    });
    let id = receipt(&world)["id"].take();
    world
        .deck(&["receipts", "--tell-again", id.as_str().unwrap()])
        .ends(0, "the first mate was told");
    assert_eq!(first_mate.heard(), ["Hello there"]);
}

#[test]
fn a_note_that_no_watcher_would_announce_is_rung_for_once_the_pane_is_ready() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        home.make_late().unwrap();
        let first_mate = world.first_mate(&home);
        world
            .deck(&["message", "--home", label, "With a watcher"])
            .ends(0, "inbox");
        std::fs::remove_file(home.dir.join("state/.last-watcher-beat")).unwrap();
        first_mate.press("half").unwrap();
        world
            .deck(&["message", "--home", label, "With none"])
            .ends(0, "a reminder waits");
        first_mate.press("\x15").unwrap();
        eventually("it is rung", || {
            world
                .deck(&["receipts"])
                .stdout
                .lines()
                .next()
                .unwrap()
                .contains("been reminded")
        });
        let heard = first_mate.heard();
        assert!(
            heard.len() == 1 && heard[0].contains("waits in your inbox"),
            "{label}: {heard:?}"
        );
        assert_eq!(home.notes().len(), 2);
    }
}

#[test]
fn a_notice_does_not_end_away_mode() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let first_mate = world.first_mate(&home);
        home.write("state/.afk", "1\n").unwrap();
        home.call("ask", "Which?", "why").unwrap();
        world
            .deck(&["answer", &format!("{label}/ask"), "--text", "yes", "--done"])
            .ends(0, "was told");
        eventually("it is heard", || !first_mate.heard().is_empty());
        assert!(
            first_mate.heard()[0].contains("FIRSTMATE_OP: v1 away-supervisor: "),
            "{label}"
        );
    }
}

#[test]
fn what_a_parent_may_have_sent_or_only_stored_is_not_told_and_not_sent_again() {
    let world = World::default();
    let first_mate = world.first_mate(&world.remote_mate("reef"));
    // The same words on its screen from before prove nothing.
    world
        .deck(&["message", "--home", "reef", "Hello there"])
        .ends(0, "was told");
    assert!(first_mate.screen().contains("Hello there"));
    for (said, code) in [
        (
            "error: text delivery to remote secondmate reef is unknown; do not resend",
            1,
        ),
        (
            "fm-send: doorbell skipped (composer visibly holds pending text)",
            0,
        ),
    ] {
        world.captain.install_scripts().unwrap();
        prepend(
            &world.captain,
            "fm-send.sh",
            &format!("echo '{said}' >&2; exit {code}"),
        );
        world
            .deck(&["message", "--home", "reef", "Hello there"])
            .ends(4, "outcome unknown");
        assert_eq!(receipt(&world)["first_mate"], "unsure");
    }
    assert_eq!(first_mate.heard(), ["Hello there"]);
}

#[test]
fn the_doctor_says_who_each_first_mate_is_and_whether_it_can_be_reached() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let check = || {
            let report = world.deck(&["doctor", "--home", label, "--json"]).json();
            let mut checks = report["homes"][0]["checks"].as_array().unwrap().iter();
            let check = checks.find(|it| it["name"] == "first mate").unwrap();
            format!(
                "{} {}",
                check["level"].as_str().unwrap(),
                check["detail"].as_str().unwrap()
            )
        };
        assert!(check().starts_with("warn"), "{}", check());
        let first_mate = world.first_mate(&home);
        assert!(check().starts_with("ok Claude Code") && check().ends_with("can be reached"));
        first_mate.press("half").unwrap();
        assert!(check().starts_with("warn Claude Code") && check().contains("has a draft"));
    }
}
