//! An answer on the board reaches the first mate once, whatever that is doing, with no board open.

use crate::{
    on_every_route,
    programs::Program,
    rig::{Rig, Route},
    window::ESCAPE,
};
use fleet_tests::*;

on_every_route!(an_answer_reaches_it_once: claude = Claude, codex = Codex, pi = Pi);

fn answer(rig: &Rig, call: &str) -> Ran {
    rig.home.call(call, "Which?", "one or the other").unwrap();
    rig.world.deck(&[
        "answer",
        &format!("reef/{call}"),
        "--text",
        "yes",
        "--release",
    ])
}

#[track_caller]
fn check_is_told(rig: &Rig, call: &str) {
    let is_told = within(PATIENCE, || rig.newest_receipt()["first_mate"] == "told");
    assert!(is_told, "{}", rig.newest_receipt());
    rig.model
        .hears_once(&format!("The captain has answered {call}"));
}

fn an_answer_reaches_it_once(rig: &Rig, program: Program) {
    let first_mate = rig.first_mate(program);
    assert!(rig.doctor().starts_with("ok | "), "{}", rig.doctor());
    answer(rig, "idle").ends(0, "the first mate was told");
    check_is_told(rig, "idle");

    first_mate.say("do:hold");
    eventually("it is busy", || rig.model.memory().is_holding);
    // Only Claude Code records a message before it comes to it.
    let (words, state) = match program {
        Program::Claude => ("the first mate was told", "told"),
        _ => ("the first mate has yet to read it", "waiting"),
    };
    answer(rig, "busy").ends(0, words);
    assert_eq!(rig.newest_receipt()["first_mate"], state);
    rig.model.memory().is_holding = false;
    check_is_told(rig, "busy");

    first_mate.draft("half a thought");
    answer(rig, "drafting").ends(0, "has a draft in its composer");
    assert_eq!(rig.newest_receipt()["first_mate"], "waiting");
    first_mate.press("\r");
    check_is_told(rig, "drafting");
    rig.model.hears_once("half a thought\n");

    if program != Program::Pi {
        rig.until_doctor_says("is ready");
        first_mate.say("do:ask").see("2. Green");
        answer(rig, "asking").ends(0, "Which colour for the hull?");
        first_mate.close(
            "2. Green",
            if program == Program::Codex {
                "2"
            } else {
                ESCAPE
            },
        );
        check_is_told(rig, "asking");
        assert!(!rig.model.memory().results.concat().contains("captain"));
    }
    for call in ["idle", "busy", "drafting"] {
        check_is_told(rig, call);
    }
}

#[test]
fn in_away_mode_a_notice_carries_the_mark_that_keeps_it_on() {
    for program in [Program::Claude, Program::Pi] {
        let rig = Rig::new(Route::Local);
        let _first_mate = rig.first_mate(program);
        rig.home.write("state/.afk", "1\n").unwrap();
        answer(&rig, "ask").ends(0, "the first mate was told");
        let mark = if program == Program::Pi {
            "\u{2063}"
        } else {
            ""
        };
        rig.model.hears_once(&format!(
            "{mark}FIRSTMATE_OP: v1 away-supervisor: The captain is still away"
        ));
    }
}

/// One daemon serves both, and its process is the one that a Codex first mate's lock names.
#[test]
fn a_codex_is_told_in_its_own_home_whoever_started_the_daemon() {
    let rig = Rig::new(Route::Local);
    let (stranger, first_mate) = (
        rig.shell("other", &rig.home.dir.join("work/api")),
        rig.shell("main", &rig.home.dir),
    );
    for window in [&stranger, &first_mate] {
        window.press("codex\r").see(Program::Codex.when_ready());
    }
    let is_our_daemon = |command: &str| {
        command.contains("--managed-daemon") && command.contains(rig.account.to_str().unwrap())
    };
    let (daemon, ..) = Process::table()
        .into_iter()
        .find(|it| is_our_daemon(&it.2))
        .unwrap();
    rig.home
        .write("state/.lock", &format!("{}\n", daemon.0))
        .unwrap();
    answer(&rig, "ask").ends(0, "the first mate was told");
    first_mate.see("The captain has answered ask");
    assert!(!stranger.screen().contains("captain"));
    rig.message("And one more")
        .ends(0, "the first mate was told");
    assert!(
        rig.newest_receipt()["verdict"]
            .as_str()
            .unwrap()
            .starts_with("sent to Codex")
    );
    daemon.signal(Signal::TERM);
}

/// Where tmux knows its colours, Codex draws its composer with no rules.
#[test]
fn a_codex_on_a_shaded_band_is_read_too() {
    let rig = Rig::new(Route::Local);
    rig.tmux
        .run(&["set", "-g", "window-style", "bg=#101010,fg=#eeeeee"]);
    let first_mate = rig.first_mate(Program::Codex);
    // It asks for the colours once, as it starts, and does not wait long for them.
    first_mate.until("a composer with no rules", |screen| {
        let has_rules = screen.contains("────");
        if has_rules {
            first_mate.quit(Program::Codex).start(Program::Codex);
        }
        !has_rules
    });
    rig.message("one\n\ntwo").ends(0, "the first mate was told");
    first_mate
        .see("Aye, noted.")
        .say("do:run")
        .see("Would you like to run");
    rig.until_doctor_says("is asking “Would you like to run the following command?”");
    first_mate.close("Would you like", ESCAPE).draft("half");
    rig.until_doctor_says("has a draft");
}
