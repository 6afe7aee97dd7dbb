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
