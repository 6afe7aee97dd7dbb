//! Compares our reader of the backlog with the two of the Firstmate in `FIRSTMATE_ROOT`: its
//! snapshot, and the tasks-axi behind its intake. It needs tmux, jq, node and tasks-axi on the
//! PATH.

#![allow(clippy::unwrap_used, clippy::panic)]

use firstmate::backlog::{Backlog, Item, Rules, Section};
use fleet_proto::{Standing, text};
use fleet_tests::*;
use serde_json::{Value, json};
use std::process::Command;

const FILES: u64 = 50;
/// The snapshot of some revisions fails on many more.
const ROWS: usize = 50;

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The ids that the intake finds open and held for the captain.
fn answerable(real: &RealHome) -> Vec<String> {
    let arguments = ["list", "--fields", "hold_kind", "--limit", "1000"];
    let listed = output(
        Command::new("tasks-axi")
            .args(arguments)
            .current_dir(&real.home.dir),
    );
    let rows = listed
        .lines()
        .map(str::trim)
        .filter(|row| row.ends_with(",captain"));
    let open = rows.filter(|row| row.split(',').nth(1) != Some("done"));
    open.map(|row| row.split(',').next().unwrap().into())
        .collect()
}

fn compare(backlog: &Backlog, item: &Item, record: &Value) {
    let theirs = |name: &str| record[name].as_str().unwrap_or_default();
    let section = match item.section {
        Section::InFlight => "in_flight",
        Section::Queued => "queued",
        Section::Done => "done",
    };
    assert_eq!(
        [section, &item.repo, &item.hold_kind],
        ["state", "repo", "hold_kind"].map(theirs),
        "{record:#}"
    );
    assert!(
        item.kind == theirs("kind") || item.title.starts_with("SHIP"),
        "{record:#}"
    );
    // Each allowance is a difference that the reader's own tests pin down.
    let has_brackets = theirs("raw").contains("(a)");
    assert!(
        item.title == theirs("title") || has_brackets,
        "{:?} {record:#}",
        item.title
    );
    let (reason, their_reason) = (
        text::brief(&item.hold, 999),
        text::brief(theirs("hold_reason"), 999),
    );
    assert!(
        reason.starts_with(&their_reason)
            || their_reason.starts_with("fm-hold-v1:")
            || has_brackets,
        "{reason:?} {record:#}"
    );
    let is_hold =
        section != "done" && theirs("hold_kind") == "captain" && !record["hold_reason"].is_null();
    assert_eq!(item.is_captain_hold(), is_hold, "{record:#}");
    if section == "done" {
        return;
    }
    let row = backlog.hold_row(item, Rules::ByAge { days: i64::MAX }, fleet_proto::now());
    let blockers: Vec<&str> = row.blocked_by.split_terminator(',').collect();
    assert_eq!(
        json!(blockers),
        record["unresolved_blocker_ids"],
        "{record:#}"
    );
    if is_hold && section == "queued" && record["hold_bucket"] != "aged" {
        let is_live = row.hold.unwrap().standing() == Standing::Live;
        assert_eq!(json!(is_live), record["captain_actionable"], "{record:#}");
    }
}

#[test]
fn our_reader_agrees_with_firstmates() {
    let world = World::default();
    let real = RealHome::create(&world.fleet.host("reef-host"), &[]);
    let (mut rows, mut holds, mut refused) = (0, 0, 0);
    for seed in 0..FILES {
        let text = backlogs::generate(seed, ROWS).text;
        real.home.write("data/backlog.md", &text).unwrap();
        let mut snapshot = Command::new(real.root.join("bin/fm-fleet-snapshot.sh"));
        let snapshot = output(snapshot.arg("--json").env("FM_HOME", &real.home.dir));
        let mut records =
            serde_json::from_str::<Value>(&snapshot).unwrap()["backlog"]["records"].take();
        let records = records.as_array_mut().unwrap();
        records.retain(|record| record["structured"] == true);
        let backlog = Backlog::parse(&text);
        assert_eq!(backlog.items().count(), records.len(), "{text}");
        for (item, record) in backlog.items().zip(records) {
            assert_eq!(json!(item.id), record["id"]);
            compare(&backlog, item, record);
            rows += 1;
        }
        let answerable = answerable(&real);
        for id in &answerable {
            assert!(
                backlog.get(id).is_some_and(Item::is_captain_hold),
                "{id} of\n{text}"
            );
        }
        for item in backlog.holds() {
            let hold = backlog.hold_row(item, Rules::default(), 0).hold.unwrap();
            let line = text.lines().nth(item.line() - 1).unwrap();
            let is_held_again_first = line.contains(", hold-kind:") && hold.fault.is_empty();
            let is_taken = answerable.contains(&item.id) || is_held_again_first;
            assert_eq!(hold.fault.is_empty(), is_taken, "{line}");
            holds += 1;
            refused += usize::from(!is_taken);
        }
    }
    assert!(rows >= 2000 && refused > 0);
    println!("{rows} rows agree; of their {holds} holds the intake refuses {refused}, as foretold");
}
