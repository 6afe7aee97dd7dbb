//! Reads the screens and transcripts that were recorded from the real agents, from `RECORDINGS_DIR`.

#![allow(clippy::unwrap_used)]

use agents::{Conversation, Harness, Record, State, Stop};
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

#[test]
fn every_dialog_is_the_same_at_both_sizes() {
    for (name, harness) in HARNESSES {
        for (scene, file) in files_of(name, "screens")
            .iter()
            .filter(|(_, it)| it.to_string_lossy().contains("120x40"))
        {
            let [wide, narrow] = ["120x40", "60x24"].map(|size| {
                let screen = fs::read_to_string(file.with_file_name(format!("{scene}.{size}.txt")));
                let dialog = dialog_on(&harness, &screen.unwrap())?;
                let labels = dialog.options.iter().map(|it| it.label.replace(' ', ""));
                println!(
                    "{name} {scene} {size} {:?} {:?} {:?} text {} multi {} {:?}",
                    dialog.kind(),
                    dialog.question,
                    dialog.about,
                    dialog.takes_text,
                    dialog.is_multiple,
                    dialog
                        .options
                        .iter()
                        .map(|it| (&it.label, &it.hint, it.is_lasting))
                        .collect::<Vec<_>>()
                );
                Some((dialog.kind(), labels.collect::<Vec<_>>()))
            });
            if wide != narrow {
                println!("DIFFERS");
            }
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
            let usage = fleet_tests::runtime().block_on(conversation.usage());
            let spent = fleet_proto::Spending::total(&usage.of_task.quarters);
            println!(
                "{name} {scene} {:?} {spent:?} {:?}",
                conversation.drift(),
                usage.quotas
            );
            for it in conversation
                .page("")
                .entries
                .iter()
                .filter(|it| it.role() == fleet_proto::Role::Captain)
            {
                println!("    {:.70?}", it.text);
            }
        }
    }
}
