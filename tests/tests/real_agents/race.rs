//! Steers that race an agent which opens dialogs at random moments.
//!
//! `RACE_SENDS` sets how many each test makes.

use crate::{model::RAN, on_every_route, programs::Program, rig::Rig, window::Window};
use fleet_tests::*;
use std::{fs, time::Duration};

on_every_route!(no_send_is_taken_as_a_key: claude = Claude, codex = Codex);

/// Four tests make the 200.
const USUAL_SENDS: usize = 50;
/// What only a question, and only a command's dialog, shows.
const QUESTION: &str = "2. Green";
const COMMAND: &str = "1. Yes";

/// Waits for the dialog of this turn, checks that it is untouched, and answers it as no stray Enter
/// would.
fn answer_dialog(rig: &Rig, worker: &Window, answered: usize) {
    let is_open = |screen: &str| screen.contains(QUESTION) || screen.contains(COMMAND);
    let results = || rig.model.memory().results.clone();
    worker.until("a dialog", |screen| {
        is_open(screen) || results().len() > answered
    });
    assert_eq!(
        results().len(),
        answered,
        "something answered a dialog: {:?}",
        results().last()
    );
    assert!(!worker.folder.join(RAN).exists());

    let is_question = worker.screen().contains(QUESTION);
    worker.until("the answer being taken", |screen| {
        // A paste may have moved the pointer to the free text, where a digit is text.
        let is_in_free_text = screen.contains("❯ 3.") || screen.contains("to clear notes");
        let keys = match (is_question, is_in_free_text, screen.contains("❯")) {
            _ if screen.contains("in a moment") => return false,
            (true, true, true) => "\x1b[A",
            (true, true, false) => "\t",
            (true, false, _) => "2",
            (false, ..) => "1",
        };
        assert!(
            !is_in_free_text || !screen.rsplit(QUESTION).next().unwrap().contains("Steer"),
            "{screen}"
        );
        worker.press(keys);
        within(Duration::from_secs(3), || results().len() > answered)
    });
    let result = results().pop().unwrap();
    assert_eq!(result.contains("Green"), is_question, "{result}");
    assert!(!result.contains("Steer"), "{result}");
    let _ = fs::remove_file(worker.folder.join(RAN));
}

fn no_send_is_taken_as_a_key(rig: &Rig, program: Program) {
    let sends = std::env::var("RACE_SENDS").map_or(USUAL_SENDS, |it| it.parse().unwrap());
    let worker = rig.worker("work", program);
    rig.model.memory().dialogs_within = Some(Duration::from_millis(600));
    worker.say("Go on");

    let (mut sent, mut refused) = (Vec::new(), Vec::new());
    for number in 0..sends {
        let words = format!("Steer {number}, please stop");
        let ran = rig.steer("work", &words);
        match ran.code {
            0 => sent.push(words),
            1 if ran.stderr.contains("in a dialog") => refused.push(words),
            _ => panic!("{ran:?}\n{}", worker.screen()),
        }
        // However fast the machine is, about half of the dialogs come just before the paste.
        if let Some(within) = &mut rig.model.memory().dialogs_within {
            *within = within.mul_f64(if ran.code == 0 { 0.85 } else { 1.2 });
        }
        if number + 1 == sends {
            worker.until("the last dialog", |it| {
                it.contains(QUESTION) || it.contains(COMMAND)
            });
            rig.model.memory().dialogs_within = None;
        }
        answer_dialog(rig, &worker, number);
    }
    sent.iter().for_each(|words| rig.model.hears_once(words));
    assert!(
        refused
            .iter()
            .all(|words| rig.model.times_heard(words) == 0)
    );
    println!(
        "{program:?}: {} arrived as text, {} were refused",
        sent.len(),
        refused.len()
    );
    assert!(!sent.is_empty() && !refused.is_empty(), "nothing raced");
}
