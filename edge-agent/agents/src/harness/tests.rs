//! Screens in the shapes that the agents draw. The tests with real agents hold these to the truth.

use super::*;
use proptest::prelude::*;

const RULE: &str = "────────────────────────────────────────";

fn state(harness: &Harness, screen: &str) -> String {
    let state = harness.state_on(&screen.replace("RULE", RULE));
    match state {
        State::Asking(dialog) => dialog.question,
        State::Unknown(_) => "Unknown".into(),
        state => format!("{state:?}"),
    }
}

#[test]
fn claude_is_ready_only_at_its_own_empty_composer() {
    for (screen, expected) in [
        ("● Done.\nRULE\n❯\u{a0}\nRULE\n  ⏸ manual mode on", "Ready"),
        (
            "RULE\n❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m\nRULE\n",
            "Ready",
        ),
        ("RULE\n❯ Send a message to try again\nRULE\n", "Ready"),
        ("✻ Musing… (3s)\nRULE\n❯\nRULE\n  ⏸ manual", "Busy"),
        ("RULE\n❯ run the tests\nRULE\n", "Drafting"),
        ("RULE\n❯\n  on a second line\nRULE\n", "Drafting"),
        (
            "─── ↑ 3 more ───────────────────────────\n\nRULE\n",
            "Drafting",
        ),
        ("RULE\n!\nRULE\n  shell mode", "Unknown"),
        ("RULE\n❯\nRULE\n  ⏸ manual mode on\nKilled\n❯", "Unknown"),
        ("~/app\n❯", "Unknown"),
        (
            "RULE\n❯\nRULE\n Go on?\n ❯ 1. Yes\n   2. No\n esc to cancel",
            "Go on?",
        ),
        (
            " Go on?\n   1. Yes\n  You can answer in a moment\nRULE\n❯\nRULE",
            "Go on?",
        ),
        // A dialog that it only quotes is none.
        (
            "● It said:\n  Go on?\n  ❯ 1. Yes\n  esc to cancel\nRULE\n❯\nRULE",
            "Ready",
        ),
    ] {
        assert_eq!(state(&Harness::Claude, screen), expected, "{screen}");
    }
}

#[test]
fn codex_is_read_with_rules_and_without() {
    for (screen, expected) in [
        ("RULE\n› \x1b[2mAsk me\x1b[0m\nRULE\n  GPT · ~/app", "Ready"),
        (
            "• Done.\n\n› Ask Codex to do anything\n\n  GPT · ~/app\n",
            "Ready",
        ),
        (
            "› \x1b[2mAsk me\x1b[0m\n\n  GPT\n  esc to interrupt",
            "Busy",
        ),
        ("› one\n\n  two\n\n  GPT · ~/app", "Drafting"),
        ("›\n\n  two\n\n  GPT · ~/app", "Drafting"),
        (
            "  Run it?\n\n› 1. Yes (y)\n  2. No\n\n  Press enter to confirm",
            "Run it?",
        ),
        (
            "› go\n\n  Which?\n\n  › 1. Red\n    2. Blue\n\n  enter to submit",
            "Which?",
        ),
        ("› Ask Codex to do anything\n\n  GPT · ~/app\n$", "Unknown"),
    ] {
        assert_eq!(state(&Harness::Codex, screen), expected, "{screen}");
    }
}

#[test]
fn pi_needs_its_footer() {
    for (screen, expected) in [
        ("RULE\n\x1b[7m \x1b[0m\nRULE\n~/app\n0.6%/200k", "Ready"),
        (" ⠼ Working...\n\nRULE\n\nRULE\n~/app\n0.6%/200k", "Busy"),
        ("RULE\na table\n───\n\nRULE\n~/app\n0.6%/200k", "Drafting"),
        ("RULE\n\nRULE\n$", "Unknown"),
    ] {
        assert_eq!(state(&Harness::Pi, screen), expected, "{screen}");
    }
}

fn any_rows() -> impl Strategy<Value = String> {
    let row = "(RULE|❯ |› |  › 1\\. |  |\x1b\\[[0-9;]{0,5}m|esc|\\?|\\PC){0,4}";
    proptest::collection::vec(row, 0..12).prop_map(|rows| rows.join("\n"))
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn whatever_is_above_it_a_draft_or_a_dialog_is_never_ready(above in any_rows()) {
        for bottom in [
            "RULE\n❯ half\nRULE\n  footer",
            "RULE\nhalf\nRULE\n~/app\n0.6%/200k",
            "\n› half\n\n  footer",
            "RULE\n Go on?\n ❯ 1. Yes\n   2. No\n esc to cancel",
            "  Run it?\n\n› 1. Yes (y)\n  2. No\n\n  Press enter to confirm",
        ] {
            for harness in &Harness::KNOWN_IN_FULL {
                let state = state(harness, &format!("{above}\x1b[0m\n{bottom}"));
                prop_assert!(state != "Ready" && state != "Busy", "{harness}: {bottom}");
            }
        }
    }
}

/// Records with the agents' own names in them, in any shape.
fn any_record() -> impl Strategy<Value = Value> {
    let word = "type|message|content|payload|item|text|role|usage|user|assistant|event_msg|\
                item_completed|UserMessage|tool_use|input|output_tokens|rate_limits|primary";
    let leaf = prop_oneof![
        word.prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        let object = prop::collection::vec((word, inner.clone()), 0..6).prop_map(Value::from_iter);
        prop_oneof![
            object,
            prop::collection::vec(inner, 0..3).prop_map(Value::from)
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn no_record_gives_an_empty_entry_or_a_panic(record in any_record()) {
        for harness in &Harness::KNOWN_IN_FULL {
            let _ = (harness.record(&record), harness.count(&record));
            let entries = harness.entries(&record).unwrap_or_default();
            prop_assert!(entries.iter().all(|it| !it.text.trim().is_empty()));
        }
    }

    #[test]
    fn a_dialog_keeps_its_digest_wherever_its_pointer_is(above in any_rows(), pointer in 0..3usize) {
        let digest = |pointer: usize| {
            let row = |(place, label)| format!(" {} {}. {label}\n", if place == pointer { '❯' } else { ' ' }, place + 1);
            let rows: String = ["Yes", "Yes, always", "No"].into_iter().enumerate().map(row).collect();
            let screen = format!("{above}\x1b[0m\n{RULE}\n rm -r x\n Do you want to proceed?\n{rows} esc to cancel");
            match Harness::Claude.state_on(&screen) {
                State::Asking(dialog) => Some(dialog.describe("").digest),
                _ => None,
            }
        };
        prop_assert!(digest(0).is_some() && digest(0) == digest(pointer));
    }
}
