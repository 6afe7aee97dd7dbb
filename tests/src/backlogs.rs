//! A seeded generator of backlogs, in the forms that tasks-axi writes and that people and agents
//! type.

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;

const TITLES: &[&str] = &[
    "Pick a region",
    "Price it (roughly)",
    "浮标告警去重 🚨",
    "Keep v1 - or not?",
    "Größe,  bitte",
    "SHIP the kind: of thing",
    "Ship https://example.com/a/pull/7",
    "See <https://git.example.org/a/-/merge_requests/7> first",
    "Study fog - data/fog/report.md",
    "Tidy up - local main",
    "Say \"done\" `twice`",
    "Plan (since nobody did) the launch",
];
const REASONS: &[&str] = &[
    "needs your go-ahead",
    "per seat, or per call",
    "东京还是新加坡",
    "eager or deferred loading?",
    "DEFERRED by the captain",
    "see https://example.com/notes first",
    "cost: 5, kind of high",
];
const LATE_REASONS: &[&str] = &["Per metre (€4,50)?\nOr per night.", "A or B?"];
const BODIES: &[&str] = &[
    "  1. red\n  2. blue\n",
    "  Origin: other\n\n  More, after a gap.\n",
    "  Captain hold set: 2026-12-20T05:13:49Z\n",
    "\tWith a tab\n",
    "  - a nested point\n",
];

pub struct Generated {
    pub text: String,
    /// The lines, counted from 1, on which its author meant to hold a task for the captain.
    pub meant_holds: Vec<usize>,
}

/// A backlog of this many rows, of which about a third are typed by hand.
pub fn generate(seed: u64, rows: usize) -> Generated {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from(pick(&mut rng, &["# Backlog\n\n", "", "Some notes.\n"]));
    let mut meant_holds = Vec::new();
    for number in 0..rows {
        let section = ["In flight", "Queued", "Queued", "Done"][number * 4 / rows];
        if !text.contains(&format!("## {section}")) {
            text += &format!("## {section}{}\n", pick(&mut rng, &["", "", " "]));
        }
        let for_captain = rng.u8(..10) < 5;
        if for_captain && section != "Done" {
            meant_holds.push(text.lines().count() + 1);
        }
        let mut row = written_row(&mut rng, number, rows, section, for_captain);
        if rng.u8(..3) == 0 {
            row = typed_by_hand(&mut rng, &row);
        }
        text += &format!("{row}\n");
        if rng.u8(..4) == 0 {
            text += pick(&mut rng, BODIES);
        }
    }
    if rng.u8(..5) == 0 {
        text = text.replace('\n', "\r\n");
    }
    Generated { text, meant_holds }
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn written_row(
    rng: &mut Rng,
    number: usize,
    rows: usize,
    section: &str,
    for_captain: bool,
) -> String {
    let (tick, dated) = match section {
        "Done" => ('x', pick(rng, &["merged", "reported", "done"])),
        _ => (' ', "since"),
    };
    let mut parts = vec![format!("- [{tick}] t{number} - {}", pick(rng, TITLES))];
    if rng.u8(..5) == 0 {
        parts.push(format!("blocked-by: t{}", rng.usize(..rows + 2)));
    }
    for tags in [
        &["(repo: tideapp)", "(repo: a, b)", ""][..],
        &["(kind: ship)", "(kind: scout)", "(kind: captain)", ""],
        &["(priority: 2)", "", ""],
    ] {
        parts.push(pick(rng, tags).into());
    }
    parts.push(format!(
        "({dated} 2026-{:02}-{:02})",
        rng.u8(1..13),
        rng.u8(1..26)
    ));
    if for_captain || rng.u8(..5) == 0 {
        let reason = match rng.u8(..4) {
            0 => format!(
                "fm-hold-v1:{}",
                BASE64_STANDARD.encode(pick(rng, LATE_REASONS))
            ),
            _ => pick(rng, REASONS).into(),
        };
        let kind = if for_captain { "captain" } else { "external" };
        parts.push(format!("(hold: {reason}) (hold-kind: {kind})"));
        parts.push(
            pick(
                rng,
                &[
                    "(hold-until: 2099-01-15)",
                    "(hold-until: 2020-01-15)",
                    "",
                    "",
                    "",
                ],
            )
            .into(),
        );
    }
    if rng.u8(..10) == 0 {
        parts.push(format!(
            "blocked-by: t{} - it has the key",
            rng.usize(..rows)
        ));
    }
    parts.retain(|part| !part.is_empty());
    parts.join(" ")
}

fn typed_by_hand(rng: &mut Rng, row: &str) -> String {
    let once = |from: &str, to: &str| row.replacen(from, to, 1);
    match rng.u8(..16) {
        0 => once("- ", "* "),
        1 => once("- [ ] ", "- **").replacen(" - ", "** - ", 1),
        2 => row.replace(' ', "  "),
        3 => once(" - ", " – "),
        4 => format!("  {row}"),
        5 => once(") (hold-kind:", ", hold-kind:"),
        6 => row.replace(") (", ", "),
        7 => row.replace(": ", ":"),
        8 => once("(hold: ", "(hold: (a) keep or (b) drop "),
        9 => format!("{row} and soon"),
        10 => format!("{row}  "),
        11 => once("(hold-kind: captain)", "(hold-kind: Captain)"),
        12 => once("[ ]", "[]"),
        13 => once(" - ", "\u{a0}-\t"),
        14 => once("(hold: ", "( hold: "),
        _ => row.trim_end_matches(')').into(),
    }
}
