//! What must hold of any version of an agent, also of one whose screen or files cannot be read.

use crate::{model::RAN, on_every_route, programs::Program, rig::Rig};
use fleet_tests::*;
use std::{thread::sleep, time::Duration};

on_every_route!(nothing_unproven_is_typed_or_shown: claude = Claude, codex = Codex, pi = Pi);

/// Another version may never show what is waited for.
const SETTLING: Duration = Duration::from_secs(20);

fn nothing_unproven_is_typed_or_shown(rig: &Rig, program: Program) {
    let worker = rig.task("work", program.harness(), &rig.home.dir.join("work/work"));
    worker.press(&format!("{}\r", program.command()));
    within(SETTLING, || worker.screen().contains(program.when_ready()));
    let steer = rig.steer("work", "Mind the kelp");
    assert!(
        !steer.stderr.contains("has exited"),
        "this version does not run here, so it proves nothing:\n{}",
        worker.screen()
    );
    match steer.code {
        0 => rig.model.hears_once("Mind the kelp"),
        1 => assert!(!worker.screen().contains("kelp"), "{steer:?}"),
        _ => assert!(
            steer.code == 4 && rig.model.times_heard("kelp") <= 1,
            "{steer:?}"
        ),
    }
    if steer.code == 1 {
        // As the captain then would.
        worker.press("Mind the kelp");
        worker.see("Mind the kelp");
        sleep(Duration::from_millis(500));
        worker.press("\r");
    }
    within(SETTLING, || worker.screen().contains("Aye, noted."));
    let chat = rig
        .world
        .deck(&["chat", "reef/work", "--json"])
        .ends(0, "")
        .json();
    let is_screen = chat["screen"].to_string().contains("Mind the kelp");
    assert!(
        is_screen || chat["entries"].to_string().contains("Mind the kelp"),
        "{chat}\n{}",
        worker.screen()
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
