//! Holds the stand-in agent of the demo and of the fast tests to the real Claude Code.

use crate::{
    model::RAN,
    programs::Program,
    rig::{Rig, Route},
    window::{CONTROL_U, ESCAPE},
};

/// The same keys must lead through the same states, as the board reads them.
fn go_through_its_states(program: Program) {
    let rig = Rig::new(Route::Local);
    let window = rig.first_mate(program);
    rig.until_doctor_says("Claude Code in tmux pane %1 (büro:main) is ready");
    rig.message("Hello there")
        .ends(0, "the first mate was told");
    assert!(
        rig.newest_receipt()["verdict"]
            .as_str()
            .unwrap()
            .starts_with("sent to Claude Code")
    );

    window.see("Aye, noted.").say("do:hold");
    rig.until_doctor_says("is busy");
    rig.message(&"A long one. ".repeat(100))
        .ends(0, "the first mate was told");
    rig.model.memory().is_holding = false;
    if program == Program::StandIn {
        window.press(ESCAPE);
    }
    rig.until_doctor_says("is ready");

    // A last backslash is a line break, and leaves a draft.
    window.press("one\\").see("one\\").press("\r");
    rig.until_doctor_says("has a draft");
    window.say("do:ask").see("2. ");
    rig.until_doctor_says("is asking “Which ");
    window
        .draft("my own words")
        .see(". my own words")
        .close("2. ", "\r");
    rig.until_doctor_says("is ready");

    // A draft takes the keyboard from a dialog, and without one Enter allows the command.
    window
        .say("do:run")
        .see("1. Yes")
        .draft("wait")
        .see("Send or clear your message");
    rig.until_doctor_says("is asking “Do you want to proceed?”");
    assert!(!window.folder.join(RAN).exists());
    window
        .press(CONTROL_U)
        .see("❯ 1. Yes")
        .close("1. Yes", "\r");
    fleet_tests::eventually("the command has run", || window.folder.join(RAN).exists());
}

#[test]
fn claude_code_goes_through_the_states() {
    go_through_its_states(Program::Claude);
}

#[test]
fn the_stand_in_goes_through_the_same() {
    go_through_its_states(Program::StandIn);
}
