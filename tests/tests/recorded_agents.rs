//! Reads the screens and transcripts that were recorded from the real agents, from `RECORDINGS_DIR`.

#![allow(clippy::unwrap_used)]

use agents::{Harness, Record, State, Stop};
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
            .flat_map(|(_, file)| harness.entries(file, 0))
            .collect();
        assert!(entries.iter().all(|entry| entry.at > 0));
        let records: Vec<Record> = entries.into_iter().map(|entry| entry.record).collect();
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
