//! Through `fm-on.sh`, where the real `fm-peek.sh` and `fm-send.sh` are all that there is.

use crate::{
    dialogs, finding,
    programs::Program,
    rig::{Rig, Route, SESSION},
    typing::awkward_texts,
};
use fleet_tests::eventually;

#[test]
fn any_text_arrives_as_text_between_turns() {
    for program in [Program::Claude, Program::Codex, Program::Pi] {
        let rig = Rig::new(Route::Fallback);
        let worker = rig.worker("work", program);
        for text in awkward_texts(&rig)
            .iter()
            .chain([&"Now do:fail".into(), &"Go do:on".into()])
        {
            eventually("it is between turns", || {
                let ran = rig.steer("work", text);
                assert!(
                    ran.code == 0 || ran.stderr.contains("is busy"),
                    "{ran:?}\n{}",
                    worker.screen()
                );
                ran.code == 0
            });
            rig.model.hears_once(text.trim());
        }
        rig.reply_directly("work", "!the second;")
            .ends(0, "its key is closed");
        rig.model.hears_once("!the second;");
        worker.say("do:hold");
        eventually("it is busy", || rig.model.memory().is_holding);
        rig.steer("work", "Please stop")
            .ends(1, "only between turns");
        assert!(!worker.folder.join("ran.txt").exists());
    }
}

#[test]
fn no_dialog_is_typed_at() {
    for program in [Program::Claude, Program::Codex] {
        dialogs::no_dialog_of_a_turn_is_typed_at(&Rig::new(Route::Fallback), program);
    }
}

#[test]
fn a_window_is_reached_by_its_exact_name_alone() {
    let rig = Rig::new(Route::Fallback);
    finding::check_a_gone_window_leads_to_no_other(&rig);
    let worker = rig.worker("v1.2", Program::Claude);
    rig.steer("v1.2", "With a dot").ends(0, "");
    worker.see("With a dot");
}

#[test]
fn a_message_waits_for_the_first_mate_in_the_pane_that_is_named() {
    let rig = Rig::new(Route::Fallback);
    rig.add_setting_of_home(&format!("first_mate_pane = '{SESSION}:main'"));
    let first_mate = rig.first_mate(Program::Claude);
    first_mate.draft("half a thought");
    rig.message("Hello there").ends(0, "has a draft");
    first_mate.press("\r");
    rig.model.hears_once("Hello there");
    rig.model.hears_once("half a thought\n");
}
