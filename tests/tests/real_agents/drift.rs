//! What must hold of any version of an agent, also of one whose screen or files cannot be read.

use crate::{model::RAN, on_every_route, programs::Program, rig::Rig};
use fleet_tests::*;
use std::time::Duration;

on_every_route!(nothing_unproven_is_typed_or_shown: claude = Claude, codex = Codex, pi = Pi);

/// Another version may never show what is waited for.
const SETTLING: Duration = Duration::from_secs(20);

fn nothing_unproven_is_typed_or_shown(rig: &Rig, program: Program) {
    let worker = rig.task("work", program.harness(), &rig.home.dir.join("work/work"));
    worker.press(&format!("{}\r", program.command()));
    within(SETTLING, || worker.screen().contains(program.when_ready()));
    let steer = rig.steer("work", "Mind the kelp");
    match steer.code {
        0 => rig.model.hears_once("Mind the kelp"),
        1 => assert!(!worker.screen().contains("kelp"), "{steer:?}"),
        _ => assert!(
            steer.code == 4 && rig.model.times_heard("kelp") <= 1,
            "{steer:?}"
        ),
    }
    within(SETTLING, || {
        steer.code != 0 || worker.screen().contains("Aye, noted.")
    });
    let chat = rig
        .world
        .deck(&["chat", "reef/work", "--json"])
        .ends(0, "")
        .json();
    let is_screen = chat["screen"]
        .as_str()
        .is_some_and(|it| !it.trim().is_empty());
    assert!(
        is_screen || steer.code != 0 || chat["entries"].to_string().contains("Mind the kelp"),
        "{chat}"
    );
    println!(
        "{program:?}: the steer exits {} {}; the chat is its screen: {is_screen}",
        steer.code,
        steer.stderr.trim()
    );
    if program != Program::Pi && steer.code == 0 && rig.steer("work", "Now do:run").code == 0 {
        worker.see("touch ran.txt");
        for words in ["Please stop", "yes", "1"] {
            rig.steer("work", words);
        }
        assert!(!worker.folder.join(RAN).exists(), "{}", worker.screen());
    }
}
