//! Reads the screens and transcripts that were recorded from the real agents, from `RECORDINGS_DIR`.

#![allow(clippy::unwrap_used)]

use agents::{Conversation, Harness, Record, State, Stop};
use fleet_proto::{DialogOption, Spending};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

const HARNESSES: [(&str, Harness); 3] = [
    ("claude", Harness::Claude),
    ("codex", Harness::Codex),
    ("pi", Harness::Pi),
];

/// Each with its name, less its size and its ending.
fn files_of(harness: &str, folder: &str) -> Vec<(String, PathBuf)> {
    let all = env::var_os("RECORDINGS_DIR").expect("set RECORDINGS_DIR");
    let entries =
        fs::read_dir(Path::new(&all).join(format!("agents/recorded/{harness}/{folder}"))).unwrap();
    let named = |entry: fs::DirEntry| {
        let name = entry
            .file_name()
            .to_string_lossy()
            .split('.')
            .next()
            .unwrap()
            .into();
        (name, entry.path())
    };
    entries.map(|entry| named(entry.unwrap())).collect()
}

#[test]
fn every_screen_is_read_as_what_it_shows() {
    for (name, harness) in HARNESSES {
        let screens = files_of(name, "screens");
        assert!(screens.len() > 10);
        for (scene, file) in screens {
            let state = harness.state_on(&fs::read_to_string(&file).unwrap());
            let is_right = match (name, &*scene) {
                (_, "draft") => state == State::Drafting,
                (_, "busy" | "busy-queued" | "retrying" | "limit-looks-busy")
                | ("pi", "error-over") => state == State::Busy,
                (_, "idle" | "invisible-character" | "usage-limit") => state == State::Ready,
                (_, scene) if scene.starts_with("error-") => state == State::Ready,
                (_, "first-run-offline" | "trust-after-text") => matches!(state, State::Unknown(_)),
                _ => matches!(&state, State::Asking(dialog) if !dialog.question.is_empty()),
            };
            assert!(is_right, "{}: {state:?}", file.display());
        }
    }
}

#[test]
fn the_transcripts_give_what_was_typed_and_why_each_turn_stopped() {
    for (name, harness) in HARNESSES {
        let files = files_of(name, "transcripts");
        let entries: Vec<_> = files
            .iter()
            .flat_map(|(_, file)| harness.records(file, 0))
            .collect();
        assert!(entries.iter().all(|(at, _)| *at > 0));
        let records: Vec<Record> = entries.into_iter().map(|(_, record)| record).collect();
        let has_heard = |words: &str| {
            records
                .iter()
                .any(|it| matches!(it, Record::Heard(text) if text.contains(words)))
        };
        assert!(
            has_heard("mid-turn note") && has_heard("launch-brief"),
            "{name}"
        );
        assert!(
            !has_heard("<bash-input>") && !has_heard("<environment_context>"),
            "{name}"
        );
        for stop in [Stop::Login, Stop::Context, Stop::Overloaded] {
            assert!(
                records.contains(&Record::TurnEnded(Some(stop))),
                "{name}: {stop:?}"
            );
        }
        let names_a_reset = |it: &Record| {
            matches!(
                it,
                Record::SpentUntil(_) | Record::TurnEnded(Some(Stop::Limit(Some(_))))
            )
        };
        // Pi records nothing of a limit that it waits out.
        assert_eq!(records.iter().any(names_a_reset), name != "pi");
    }
}

fn dialog_on(harness: &Harness, screen: &str) -> Option<fleet_proto::Dialog> {
    match harness.state_on(screen) {
        State::Asking(dialog) => Some(dialog.describe("")),
        _ => None,
    }
}

/// Each as its harness, its scene, something that it must say, and the starts of its options. A `!`
/// marks one that allows more than one step.
const DIALOGS: [(&str, &str, &str, &[&str]); 18] = [
    (
        "claude",
        "bypass-warning",
        "Bypass Permissions",
        &["No", "!Yes"],
    ),
    (
        "claude",
        "permission-command",
        "touch ran.txt && echo ran",
        &["Yes", "!Yes, and always", "!Yes, and switch", "No"],
    ),
    (
        "claude",
        "permission-edit",
        "Create file",
        &["Yes", "!Yes, and switch", "No"],
    ),
    (
        "claude",
        "plan-approval",
        "2. Test it.",
        &["!Yes, and use auto", "Yes, manually"],
    ),
    (
        "claude",
        "question-multi",
        "Which checks",
        &["Lint", "Unit", "End to end"],
    ),
    (
        "claude",
        "question-review",
        "Checks: Lint",
        &["Submit answers", "Cancel"],
    ),
    (
        "claude",
        "question-several",
        "Which database",
        &["Production", "Staging", "SQLite"],
    ),
    (
        "claude",
        "question-free-text",
        "Which database",
        &["Production", "Staging", "SQLite"],
    ),
    ("claude", "trust", "/home/captain/tideapp", &["No", "!Yes"]),
    (
        "claude",
        "usage-limit-menu",
        "What do you want",
        &["Stop and wait", "Don’t continue", "Upgrade"],
    ),
    (
        "codex",
        "hooks-review",
        "4 hooks",
        &["Review", "!Trust all", "Continue without"],
    ),
    (
        "codex",
        "model-notice",
        "Meet GPT-6",
        &["Try", "Use existing"],
    ),
    (
        "codex",
        "permission-command",
        "$ touch ran.txt",
        &["Yes", "!Yes, and don't", "No"],
    ),
    (
        "codex",
        "permission-edit",
        "note525.txt",
        &["Yes", "!Yes, and don't", "No"],
    ),
    (
        "codex",
        "plan-approval",
        "Implement this plan?",
        &["Yes, implement", "Yes, clear", "No"],
    ),
    (
        "codex",
        "question-free-text",
        "Which checks",
        &["Lint", "Unit", "End to end"],
    ),
    (
        "codex",
        "question-single",
        "Which database",
        &["Production", "Staging", "SQLite"],
    ),
    (
        "codex",
        "trust",
        "/home/captain/reefapp",
        &["!Trust", "Back"],
    ),
];

#[test]
fn every_dialog_has_its_words_and_its_options_at_both_sizes() {
    for (name, scene, words, options) in DIALOGS {
        let (_, harness) = HARNESSES.into_iter().find(|(it, _)| *it == name).unwrap();
        let screens: Vec<_> = files_of(name, "screens")
            .into_iter()
            .filter(|(it, _)| it == scene)
            .collect();
        assert_eq!(screens.len(), 2);
        for (_, file) in screens {
            let dialog = dialog_on(&harness, &fs::read_to_string(&file).unwrap()).unwrap();
            let marked =
                |it: &DialogOption| format!("{}{}", if it.is_lasting { "!" } else { "" }, it.label);
            let mut pairs = dialog.options.iter().map(marked).zip(options);
            let is_right = format!("{} {}", dialog.question, dialog.about).contains(words)
                && dialog.options.len() == options.len()
                && pairs.all(|(label, start)| label.starts_with(start));
            assert!(is_right, "{}: {dialog:#?}", file.display());
        }
    }
}

#[test]
fn a_recorded_screen_that_an_agent_prints_is_no_dialog() {
    let printed = HARNESSES
        .iter()
        .flat_map(|(name, _)| files_of(name, "screens"));
    let printed: Vec<String> = printed
        .map(|(_, file)| fs::read_to_string(file).unwrap())
        .collect();
    for (name, harness) in HARNESSES {
        for (_, file) in files_of(name, "screens")
            .iter()
            .filter(|(scene, _)| scene == "idle")
        {
            let idle = fs::read_to_string(file).unwrap();
            let composer = idle.rmatch_indices("\n──").nth(1).unwrap().0;
            for screen in &printed {
                let quoted: String = screen
                    .trim_end()
                    .lines()
                    .map(|it| format!("\n  {it}"))
                    .collect();
                let whole = format!("{}{quoted}\n{}", &idle[..composer], &idle[composer..]);
                assert_eq!(dialog_on(&harness, &whole), None, "{whole}");
            }
        }
    }
}

#[test]
fn every_record_is_understood_and_tokens_are_counted_as_the_contract_says() {
    for (name, harness) in HARNESSES {
        for (scene, file) in files_of(name, "transcripts") {
            let conversation =
                Conversation::in_file(harness.clone(), &file.canonicalize().unwrap());
            assert_eq!(conversation.drift().0, 0, "{name} {scene}");
            let usage = fleet_tests::runtime().block_on(conversation.usage());
            let spent = Spending::total(&usage.of_task.quarters);
            let expected = match (name, &*scene) {
                ("claude", "turns") => [1080, 9000, 57, 0],
                ("codex", "turns") => [500, 5000, 35, 0],
                ("pi", "turns-and-errors") => [1080, 9000, 57, 6930],
                _ => continue,
            };
            assert_eq!(
                [spent.input, spent.cached, spent.output, spent.cost],
                expected
            );
        }
    }
}
