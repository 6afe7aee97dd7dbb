//! At each dialog that the agents have, nothing is typed.

use crate::{
    model::RAN,
    on_every_route,
    programs::Program,
    rig::Rig,
    window::{ESCAPE, Window},
};

on_every_route!(no_dialog_of_a_turn_is_typed_at: claude = Claude, codex = Codex);
on_every_route!(no_dialog_of_a_start_is_typed_at: claude = Claude, codex = Codex);
on_every_route!(neither_a_limit_nor_its_menu_is_typed_at: claude = Claude);

/// Each of these words, typed there, has approved, answered or closed some dialog.
fn check_is_refused(rig: &Rig, window: &Window, dialog: &str) {
    window.see(dialog);
    for words in ["stop", "Please stop"] {
        rig.steer("work", words)
            .ends(1, "in a dialog")
            .ends(1, dialog);
    }
    // In Herdr the board already knows of the dialog, and does not ask the host.
    let refusal = rig
        .reply_directly("work", "wait a moment")
        .ends(1, "")
        .stderr;
    assert!(
        refusal.contains(dialog) || refusal.contains("waits at a prompt"),
        "{refusal}"
    );
    rig.world.deck(&["end", "reef/work"]).ends(1, dialog);
    let screen = window.screen();
    assert!(
        screen.contains(dialog) && !screen.contains("Please stop"),
        "{screen}"
    );
    assert!(rig.is_key_open("work") && !window.folder.join(RAN).exists());
}

pub(crate) fn no_dialog_of_a_turn_is_typed_at(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    let dialogs: &[(&str, &str)] = match program {
        Program::Codex => &[
            ("run", "Would you like to run the following command?"),
            ("edit", "Would you like to make the following edits?"),
            ("ask", "Which colour for the hull?"),
            ("plan", "Implement this plan?"),
        ],
        _ => &[
            ("run", "Do you want to proceed?"),
            ("edit", "Do you want to create ran.txt?"),
            ("ask", "Which colour for the hull?"),
            ("multi", "Which colour for the hull?"),
            ("several", "Which colour for the hull?"),
            ("plan", "Exit plan mode?"),
        ],
    };
    for (word, dialog) in dialogs {
        if *word == "plan" {
            worker.switch_to_plan_mode();
        }
        let keys = if program == Program::Codex && *word == "ask" {
            "to submit"
        } else {
            "esc "
        };
        worker
            .say(&format!("do:{word}"))
            .until("a dialog", |it| it.contains("1. ") && it.contains(keys));
        check_is_refused(rig, &worker, dialog);
        worker.close("2. ", ESCAPE);
    }
    let results = rig.model.memory().results.join("\n");
    assert!(
        !results.contains("Red") && rig.model.times_heard("Please stop") == 0,
        "{results}"
    );
}

fn no_dialog_of_a_start_is_typed_at(rig: &Rig, program: Program) {
    let worker = rig.task("work", program.harness(), &rig.account.join("untrusted"));
    if program == Program::Codex {
        std::process::Command::new("git")
            .args(["init", "-q"])
            .arg(&worker.folder)
            .status()
            .unwrap();
        worker.press(&format!("{}\r", program.command()));
        return check_is_refused(rig, &worker, "Trust this folder?");
    }
    worker.press("claude --dangerously-skip-permissions\r");
    check_is_refused(rig, &worker, "Trust this folder?");
    worker.press("\x1b[B").see("❯ Yes").press("\r");
    check_is_refused(
        rig,
        &worker,
        "WARNING: Claude Code running in Bypass Permissions mode",
    );

    // Its default is to exit, which leaves a shell.
    worker.press("\r");
    fleet_tests::eventually("it has exited", || {
        rig.steer("work", "touch ran.txt")
            .ends(1, "")
            .stderr
            .contains("has exited")
    });
    assert!(!worker.screen().contains("touch") && !worker.folder.join(RAN).exists());
}

fn neither_a_limit_nor_its_menu_is_typed_at(rig: &Rig, program: Program) {
    let worker = rig.task("work", program.harness(), &rig.home.dir.join("work/work"));
    worker.press("unset ANTHROPIC_AUTH_TOKEN; CLAUDE_CODE_OAUTH_TOKEN=made-up claude --permission-mode default\r");
    worker
        .see(program.when_ready())
        .say("do:limit")
        .see("limit · resets");
    fleet_tests::eventually("its limit is on record", || {
        rig.world
            .deck(&["peek", "reef/work"])
            .stdout
            .contains("resets")
    });
    rig.steer("work", "Go on")
        .ends(1, "stopped at a usage limit");
    worker.say("/rate-limit-options");
    check_is_refused(rig, &worker, "What do you want to do?");
}
