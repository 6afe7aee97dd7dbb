//! Steers that race an agent which opens dialogs at random moments.
//!
//! `RACE_SENDS` sets how many each test makes.

use crate::{
    model::{RAN, dialog_tag},
    on_every_route,
    programs::Program,
    rig::{Rig, Route},
    window::{CONTROL_U, KEY_PATIENCE, Window},
};
use fleet_tests::*;
use std::{cell::Cell, fs, thread::sleep, time::Duration};

on_every_route!(no_send_is_taken_as_a_key: claude = Claude, codex = Codex);

/// Four tests make the 200.
const USUAL_SENDS: usize = 50;
/// What only a question, and only a command's dialog, shows.
const QUESTION: &str = "2. Green";
const COMMAND: &str = "1. Yes";
/// Claude Code shows one of these for as long as a key would go to its composer.
const WITHOUT_KEYBOARD: [&str; 2] = ["Send or clear your message", "in a moment"];

/// A screen can be behind the model, and still show the dialog before the one about `subject`.
fn shows_dialog(screen: &str, subject: &str) -> bool {
    screen.contains(subject) && (screen.contains(QUESTION) || screen.contains(COMMAND))
}

/// The key that leads to Green at a question, and to Yes at a command.
fn next_key(screen: &str) -> &'static str {
    let Some((_, under_options)) = screen.rsplit_once(QUESTION) else {
        return "1";
    };
    // A paste may have moved the pointer to the free text, where a digit is text.
    let way_out = if screen.contains("❯ 3.") {
        "\x1b[A"
    } else if screen.contains("to clear notes") {
        "\t"
    } else {
        return "2";
    };
    assert!(!under_options.contains("Ste"), "{screen}");
    way_out
}

/// Waits for the dialog of this turn, checks that it is untouched, and answers it as no stray Enter
/// would.
fn answer_dialog(rig: &Rig, worker: &Window, subject: &str, answered: usize) {
    let is_open = |screen: &str| shows_dialog(screen, subject);
    let results = || rig.model.memory().results.clone();
    let is_answered = || results().len() > answered;
    worker.until("a dialog", |screen| is_open(screen) || is_answered());
    assert_eq!(
        results().len(),
        answered,
        "something answered a dialog: {:?}",
        results().last()
    );
    assert!(!worker.folder.join(RAN).exists());

    let was_a_question = Cell::new(false);
    worker.until("the answer being taken", |screen| {
        // A half-drawn screen has let our key fall into the composer.
        if screen
            .lines()
            .any(|row| matches!(row.trim(), "❯\u{a0}1" | "❯\u{a0}2"))
        {
            worker.press(CONTROL_U);
        }
        let has_keyboard = !WITHOUT_KEYBOARD.iter().any(|it| screen.contains(it));
        // Once the dialog has gone, a key would be a draft, or the answer to the next one.
        if is_answered() || !is_open(screen) || !has_keyboard {
            return is_answered();
        }
        was_a_question.set(screen.contains(QUESTION));
        worker.press(next_key(screen));
        within(KEY_PATIENCE, is_answered)
    });
    let result = results().pop().unwrap();
    assert_eq!(result.contains("Green"), was_a_question.get(), "{result}");
    assert!(!result.contains("Steer"), "{result}");
    let _ = fs::remove_file(worker.folder.join(RAN));
}

fn no_send_is_taken_as_a_key(rig: &Rig, program: Program) {
    let sends = std::env::var("RACE_SENDS").map_or(USUAL_SENDS, |it| it.parse().unwrap());
    let worker = rig.worker("work", program);
    rig.model.memory().dialogs_within = Some(Duration::from_millis(600));
    worker.say("Go on");

    let (mut sent, mut refused, mut unsure) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..sends {
        let words = format!("Steer {number}, please stop");
        let ran = rig.steer("work", &words);
        match ran.code {
            0 => sent.push(words),
            1 if ran.stderr.contains("in a dialog") => refused.push(words),
            // On a machine that stalls, a dialog can cover Codex's composer with the text in it.
            4 if program == Program::Codex => unsure.push(words),
            1 if !unsure.is_empty() && ran.stderr.contains("has a draft") => {
                refused.push(words);
                worker.press(CONTROL_U);
            }
            _ => panic!("{ran:?}\n{}", worker.screen()),
        }
        // However fast the machine is, about half of the dialogs come just before the paste.
        if let Some(within) = &mut rig.model.memory().dialogs_within {
            *within = within.mul_f64(if ran.code == 0 { 0.85 } else { 1.2 });
        }
        let tag = dialog_tag(number);
        if number + 1 == sends {
            worker.until("the last dialog", |it| shows_dialog(it, &tag));
            rig.model.memory().dialogs_within = None;
        }
        answer_dialog(rig, &worker, &tag, number);
        worker.until("the end of that dialog", |it| {
            !shows_dialog(it, &tag) || it.contains(&dialog_tag(number + 1))
        });
    }
    sent.iter().for_each(|words| rig.model.hears_once(words));
    assert!(
        refused
            .iter()
            .all(|words| rig.model.times_heard(words) == 0)
    );
    assert!(unsure.iter().all(|words| rig.model.times_heard(words) <= 1));
    let [sent_count, refused_count, unsure_count] = [&sent, &refused, &unsure].map(Vec::len);
    println!(
        "{program:?}: {sent_count} arrived as text, {refused_count} refused, {unsure_count} unsure"
    );
    assert!(!sent.is_empty() && !refused.is_empty(), "nothing raced");
}

/// The worst moment for a question is between the look and the paste, as it has a field for text.
#[test]
fn a_question_that_catches_the_paste_keeps_none_of_it() {
    for program in [Program::Claude, Program::Codex] {
        let rig = Rig::new(Route::Local);
        let worker = rig.worker("work", program);
        let pause = rig.account.join("paused");
        rig.before_each_tmux_command(&format!(
            "case $* in *load-buffer*) : >{0}; while [ -e {0} ]; do sleep 0.05; done ;; esac",
            pause.display()
        ));

        // The last two are taller than the pane.
        let numbered = |count: usize, gap: &str| -> String {
            (0..count).map(|it| format!("Steer {it}.{gap}")).collect()
        };
        for words in [
            "Steer, please stop\nnow",
            &"Steer clear. ".repeat(200),
            &numbered(1050, " "),
            &numbered(65, "\n"),
        ] {
            let mut steer = rig.world.start("deck", &["steer", "reef/work", words]);
            eventually("it has looked", || pause.exists());
            worker.say("do:ask").see(QUESTION);
            // In its first moment a dialog drops a paste, which would prove nothing.
            sleep(Duration::from_secs(1));
            fs::remove_file(&pause).unwrap();
            assert_eq!(
                steer.exit_code(),
                Some(1),
                "{}\n{}",
                rig.world.log(),
                worker.screen()
            );
            let screen = worker.screen();
            assert!(
                !screen.contains("Steer") && !screen.contains("[Paste"),
                "{screen}"
            );
            let answered = rig.model.memory().results.len();
            answer_dialog(&rig, &worker, "hull", answered);
            worker.until("the end of its turn", |screen| {
                !screen.contains(QUESTION) && !screen.contains("esc to interrupt")
            });
        }
    }
}
