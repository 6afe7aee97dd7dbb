//! Each dialog that the agents have is raised, shown as a need, and answered from the board.

use crate::{
    model::RAN,
    on_every_route,
    programs::Program,
    rig::{Rig, Route},
    window::Window,
};
use fleet_tests::eventually;
use serde_json::Value;

on_every_route!(a_permission_is_given_or_refused: claude = Claude, codex = Codex);
on_every_route!(a_steer_can_follow_an_answer_at_once: claude = Claude, codex = Codex);
on_every_route!(a_question_takes_an_option_or_words: claude = Claude, codex = Codex);
on_every_route!(an_answer_may_be_taller_than_the_pane: claude = Claude, codex = Codex);

fn labels(need: &Value) -> Vec<&str> {
    let options = need["options"].as_array().unwrap().iter();
    options.map(|it| it["label"].as_str().unwrap()).collect()
}

/// Waits for the dialog with these words, and answers that very one.
#[track_caller]
fn answer(rig: &Rig, words: &str, answer: &[&str]) -> Value {
    let need = rig.need("prompt", words);
    let digest = ["--digest", need["digest"].as_str().unwrap()];
    rig.choose(need["id"].as_str().unwrap(), &[answer, &digest].concat())
        .ends(0, "is answered");
    need
}

#[track_caller]
fn check_result(rig: &Rig, window: &Window, words: &[&str]) {
    let last = || {
        rig.model
            .memory()
            .results
            .last()
            .cloned()
            .unwrap_or_default()
    };
    window.until(&format!("a result with {words:?}"), |_| {
        words.iter().all(|it| last().contains(it))
    });
    wait_until_idle(rig, window);
}

fn wait_until_idle(rig: &Rig, window: &Window) {
    window.until("the end of its turn", |it| !it.contains("esc to interrupt"));
    eventually("nothing is asked", || {
        rig.needs().iter().all(|it| it["kind"] != "prompt")
    });
}

fn a_permission_is_given_or_refused(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    let (made, yes) = (
        worker.folder.join(RAN),
        if program == Program::Codex {
            "Yes, proceed"
        } else {
            "Yes"
        },
    );
    for (word, about) in [("run", "touch ran.txt"), ("edit", "ran.txt")] {
        worker.say(&format!("do:{word}"));
        let need = answer(rig, about, &["--option", "No"]);
        assert!(
            need["options"][0]["lasting"] == false && need["options"][1]["lasting"] == true,
            "{need:#}"
        );
        wait_until_idle(rig, &worker);
        assert!(!made.exists());

        worker.say(&format!("Again do:{word}"));
        rig.need("prompt", about);
        rig.choose(
            "work",
            &[
                "--option",
                yes,
                "--digest",
                need["digest"].as_str().unwrap(),
            ],
        )
        .ends(1, "changed");
        answer(rig, about, &["--option", yes]);
        eventually("it has been done", || made.exists());
        wait_until_idle(rig, &worker);
        std::fs::remove_file(&made).unwrap();
    }
    worker.switch_to_plan_mode();
    worker.say("do:plan");
    answer(rig, "plan", &["--option", "No"]);
}

fn a_steer_can_follow_an_answer_at_once(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    for (word, about, option) in [("run", "touch ran.txt", "No"), ("ask", "hull", "Green")] {
        worker.say(&format!("do:{word}"));
        answer(rig, about, &["--option", option]);
        let words = format!("This follows your {word}");
        rig.steer("work", &words).ends(0, "");
        rig.model.hears_once(&words);
        wait_until_idle(rig, &worker);
    }
}

fn a_question_takes_an_option_or_words(rig: &Rig, program: Program) {
    let first_mate = rig.first_mate(program);
    first_mate.say("do:ask");
    let need = answer(rig, "Which colour for the hull?", &["--option", "green"]);
    assert!(
        labels(&need) == ["Red", "Green"] && need["turn"] == "captain",
        "{need:#}"
    );
    assert_eq!(need["options"][1]["hint"], "Paint it Green");
    check_result(rig, &first_mate, &["Green"]);

    first_mate.say("do:ask");
    answer(rig, "hull", &["--text", "1 coat of /blue, please"]);
    check_result(rig, &first_mate, &["1 coat of /blue, please"]);

    first_mate.say("do:several");
    answer(rig, "for the hull", &["--option", "Green"]);
    answer(rig, "for the mast", &["--option", "Red"]);
    if program == Program::Claude {
        answer(rig, "Submit answers", &["--option", "Submit answers"]);
    }
    check_result(rig, &first_mate, &["Green", "Red", "mast"]);

    if program == Program::Claude {
        first_mate.say("do:multi");
        let need = answer(
            rig,
            "hull",
            &["--option", "Red", "Green", "--text", "and gold"],
        );
        assert_eq!(need["multiple"], true);
        check_result(rig, &first_mate, &["Red, Green, and gold"]);
    }
}

/// Claude Code shows all of it in the dialog, whose question and then pointer it pushes out of sight.
fn an_answer_may_be_taller_than_the_pane(rig: &Rig, program: Program) {
    let answer_of = |words: usize| -> String {
        let numbered: Vec<String> = (0..words).map(|it| format!("coat{it:04}")).collect();
        numbered.join(" ")
    };
    let first_mate = rig.first_mate(program);
    for words in [300, 340, 900] {
        let text = answer_of(words);
        first_mate.say("do:ask");
        answer(rig, "hull", &["--text", &text]);
        check_result(rig, &first_mate, &[&text]);
    }
    if program == Program::Claude {
        // Its Submit cannot be reached unseen, so the question is left as it was.
        first_mate.say("do:multi");
        rig.need("prompt", "hull");
        rig.choose("first-mate", &["--text", &answer_of(900)])
            .ends(1, "too long for its pane");
        assert!(!first_mate.screen().contains("coat"));
        answer(rig, "hull", &["--option", "Red", "--text", "and gold"]);
        check_result(rig, &first_mate, &["Red, and gold"]);
    }
}

#[test]
fn a_tall_answer_whose_enter_is_lost_is_not_called_answered() {
    let rig = Rig::new(Route::Local);
    let first_mate = rig.first_mate(Program::Claude);
    first_mate.say("do:ask");
    rig.need("prompt", "hull");
    rig.before_each_tmux_command("case $* in *Enter) exit ;; esac");
    rig.choose("first-mate", &["--text", &"One more coat. ".repeat(500)])
        .ends(4, "was not seen to go");
}

#[test]
fn a_dialog_is_read_in_a_pane_of_any_size() {
    for program in [Program::Claude, Program::Codex] {
        let rig = Rig::new(Route::Local);
        let worker = rig.worker("work", program);
        worker.say("do:run");
        let count = labels(&rig.need("prompt", "touch ran.txt")).len();
        for [width, height] in [["250", "70"], ["44", "24"]] {
            let before = worker.screen();
            rig.tmux
                .run(&["resize-window", "-t", &worker.id, "-x", width, "-y", height]);
            worker.until("its new size", |it| it != before && it.contains("1. Yes"));
            eventually("it is read", || {
                labels(&rig.need("prompt", "touch ran.txt")).len() == count
            });
        }
        // What was read may be tmux's own rewrapping, which the agent then draws afresh.
        eventually("it is answered", || {
            let need = rig.need("prompt", "touch ran.txt");
            let digest = need["digest"].as_str().unwrap();
            let ran = rig.choose("work", &["--option", "No", "--digest", digest]);
            if ran.code == 1 && ran.stderr.contains("has changed") {
                return false;
            }
            ran.ends(0, "is answered");
            true
        });
    }
}

#[test]
fn a_dialog_that_opens_behind_copy_mode_is_shown_and_answered_after_it() {
    let rig = Rig::new(Route::Local);
    let worker = rig.worker("work", Program::Claude);
    // In one command, so that the agent gets its Enter just before the pane stops taking keys.
    worker.draft("do:run");
    let pane = &*worker.id;
    rig.tmux.run(&[
        "send-keys",
        "-t",
        pane,
        "Enter",
        ";",
        "copy-mode",
        "-t",
        pane,
    ]);
    rig.need("prompt", "touch ran.txt");
    rig.choose("work", &["--option", "No"]).ends(1, "copy mode");
    rig.tmux.run(&["send-keys", "-t", pane, "q"]);
    answer(&rig, "touch ran.txt", &["--option", "No"]);
}

#[test]
fn the_dialogs_of_a_start_are_answered() {
    let rig = Rig::new(Route::Ssh);
    let claude = rig.task("work", "claude", &rig.account.join("untrusted"));
    claude.press("claude --dangerously-skip-permissions\r");
    let need = answer(&rig, "Trust this folder?", &["--option", "Yes"]);
    assert_eq!(need["options"][1]["lasting"], true, "{need:#}");
    answer(&rig, "Bypass Permissions", &["--option", "Yes"]);
    claude.see("bypass permissions on");

    let codex = rig.task("api", "codex", &rig.account.join("other"));
    std::process::Command::new("git")
        .args(["init", "-q"])
        .arg(&codex.folder)
        .status()
        .unwrap();
    codex.press(&format!("{}\r", Program::Codex.command()));
    answer(&rig, "Trust this folder?", &["--option", "Trust"]);
    codex.see(Program::Codex.when_ready());
}

#[test]
fn a_login_is_shown_and_never_answered() {
    let rig = Rig::new(Route::Local);
    let worker = rig.worker("work", Program::Claude);
    worker.say("/login").see("Select login method");
    rig.need("prompt", "It asks for a login");
    rig.choose("work", &["--option", "Claude"])
        .ends(1, "never answered");
    rig.choose("work", &["--key", "enter"])
        .ends(1, "never answered");
    assert!(worker.screen().contains("Select login method"));
}

#[test]
fn a_dialog_or_an_error_that_it_only_prints_is_no_need() {
    for program in [Program::Claude, Program::Codex, Program::Pi] {
        let rig = Rig::new(Route::Local);
        let asker = rig.worker(
            "api",
            if program == Program::Pi {
                Program::Claude
            } else {
                program
            },
        );
        let dialog = asker.say("do:run").see("1. Yes").see("esc ").screen();
        let worker = rig.worker("work", program);
        let error = "API Error: 401 · You've hit your 5-hour limit · resets 11:56pm";
        rig.model.memory().words = format!("{error}\n\n```\n{}\n```", dialog.trim_end());
        worker.say("do:say").see("1. Yes");
        rig.need("prompt", "touch ran.txt");
        let of_work: Vec<Value> = rig
            .needs()
            .into_iter()
            .filter(|it| it["id"] == "work")
            .collect();
        assert!(
            of_work.iter().all(|it| it["kind"] == "question"),
            "{of_work:#?}"
        );
    }
}
