//! Replays output that was recorded from the real Firstmate and Herdr, from `RECORDINGS_DIR`.

#![allow(clippy::unwrap_used)]

use firstmate::backlog::{Backlog, Rules};
use fleet_tests::*;
use sample::Home;
use serde_json::{Value, json};
use std::{collections::BTreeSet, fs, path::PathBuf, process::Command};

fn recorded(path: &str) -> PathBuf {
    fs::canonicalize(std::env::var_os("RECORDINGS_DIR").expect("set RECORDINGS_DIR"))
        .unwrap()
        .join(path)
}

/// Each step whose command line holds all these words, as the path of its files less their ending.
fn steps(words: &[&str]) -> Vec<String> {
    let mut steps = Vec::new();
    for case in fs::read_dir(recorded("firstmate/recorded"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let Ok(listing) = fs::read(case.join("case.json")) else {
            continue;
        };
        for step in serde_json::from_slice::<Value>(&listing).unwrap()["steps"]
            .as_array()
            .unwrap()
        {
            if words
                .iter()
                .all(|word| step["argv"].to_string().contains(word))
            {
                steps.push(
                    case.join(step["name"].as_str().unwrap())
                        .display()
                        .to_string(),
                );
            }
        }
    }
    steps
}

fn text(step: &str, ending: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("{step}.{ending}")).unwrap()).into()
}

fn replay(home: &Home, script: &str, step: &str) {
    let body = format!(
        "#!/bin/sh\ncat >/dev/null; cat '{step}.stdout'; cat '{step}.stderr' >&2; exit {}\n",
        text(step, "exit").trim().parse().unwrap_or(124)
    );
    sample::write_program(&home.dir.join("bin").join(script), &body).unwrap();
}

#[test]
fn every_snapshot_gives_its_own_rows_or_its_cause() {
    let steps = steps(&["fm-bearings-snapshot.sh", "--json"]);
    assert!(steps.len() >= 25, "{steps:?}");
    for step in steps {
        let world = World::default();
        replay(&world.remote_mate("far"), "fm-bearings-snapshot.sh", &step);
        let home = world.home("far");
        let Ok(snapshot) = serde_json::from_str::<Value>(&text(&step, "stdout")) else {
            let expected = match text(&step, "exit").trim() {
                "3" => ("online", "away"),
                "255" => ("offline", "stale"),
                _ => ("online", "failing"),
            };
            assert_eq!(
                (&home["link"], &home["data"]),
                (&json!(expected.0), &json!(expected.1)),
                "{step}"
            );
            continue;
        };
        let rows = |section: &str| {
            snapshot[section]
                .as_array()
                .unwrap()
                .iter()
                .filter(|row| !row["id"].as_str().unwrap().starts_with('('))
                .collect::<Vec<_>>()
        };
        for (section, column) in [("decisions_open", "captains_call"), ("landed", "landed")] {
            assert_eq!(
                ids(&home, column).len(),
                rows(section).len(),
                "{step} {section}"
            );
        }
        for row in rows("in_flight").into_iter().chain(rows("gates")) {
            assert!(
                !card(
                    &home,
                    row["id"].as_str().unwrap().rsplit('/').next().unwrap()
                )
                .is_null(),
                "{step} {row}"
            );
        }
        assert_eq!(
            ids(&home, "awaiting_merge").len(),
            rows("in_flight")
                .iter()
                .filter(|row| row["state"] == "done")
                .count(),
            "{step}"
        );
        assert!(!home.to_string().contains("\\u001b"), "{step}");
    }
}

#[test]
fn a_captains_mirrors_give_way_to_its_mates() {
    let world = recorded_home("captain-with-mates");
    let case = recorded("firstmate/recorded/captain-with-mates");
    replay(
        &world.captain,
        "fm-bearings-snapshot.sh",
        case.join("snapshot").to_str().unwrap(),
    );
    let owned_by = |owner: &str| {
        let all = world.deck(&["status", "--json"]).json()["all"].take();
        all.as_array()
            .unwrap()
            .iter()
            .filter(|card| card["home"] == owner)
            .map(|card| card["mirror"] == true)
            .collect::<Vec<_>>()
    };
    assert!(owned_by("harbor").contains(&true) && owned_by("captain").len() > 10);
    world
        .local_mate("harbor")
        .call("own", "Which?", "why")
        .unwrap();
    assert_eq!(owned_by("harbor"), [false]);
}

#[test]
fn of_every_intake_reply_only_closed_is_success() {
    let steps: Vec<_> = steps(&["fm-captain-hold.sh"])
        .into_iter()
        .filter(|step| PathBuf::from(format!("{step}.stdin")).exists())
        .collect();
    assert!(steps.len() >= 30, "{steps:?}");
    for step in steps {
        let (world, stdin) = (World::default(), text(&step, "stdin"));
        let key = stdin
            .split(['\t', '\n'])
            .next()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap();
        world.captain.call(key, "Which?", "why").unwrap();
        let reconciles = text(&step, "stdout").contains("reconcile-requests:");
        replay(&world.captain, "fm-captain-hold.sh", &step);
        let (ran, success) = if reconciles {
            prepend_to(
                &world.captain.dir.join("bin/fm-captain-hold.sh"),
                "[ \"$1\" = reconcile-requests ] || exec echo bound",
            );
            (world.deck(&["reconcile", key]), "reconcile")
        } else {
            (
                world.deck(&["answer", key, "--text", "yes", "--done"]),
                "closed",
            )
        };
        let succeeded = text(&step, "stdout")
            .lines()
            .any(|line| line == format!("{success}: {key}"));
        assert_eq!(ran.code, i32::from(!succeeded), "{step} {ran:?}");
    }
}

#[test]
fn herdrs_own_replies_are_understood() {
    let reply = |file: &str, words: &str| {
        let traffic = fs::read_to_string(recorded("herdr/recorded").join(file)).unwrap();
        serde_json::from_str::<Value>(
            traffic
                .lines()
                .filter_map(|line| line.strip_prefix("< "))
                .find(|line| line.contains(words))
                .unwrap(),
        )
        .unwrap()
    };
    let world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    let snapshot = reply("snapshot.txt", "session_snapshot")
        .to_string()
        .replace(
            "/home/captain/firstmate",
            world.captain.dir.to_str().unwrap(),
        );
    herdr.reply_with("session.snapshot", serde_json::from_str(&snapshot).unwrap());
    let others = world.deck(&["status", "--json"]).json()["other_agents"].take();
    assert_eq!(others[0]["status"], "blocked");
    assert!(
        !others.to_string().contains("api-retry") && !others.to_string().contains("Supervising"),
        "{others}"
    );
}

/// A world whose captain has the files of a recorded home, and no mates.
fn recorded_home(case: &str) -> World {
    let (world, home) = (
        World::default(),
        recorded("firstmate/recorded").join(case).join("captain"),
    );
    let mut copy = Command::new("cp");
    copy.args(["-R", "--no-preserve=mode"])
        .args(["state", "data"].map(|part| home.join(part)));
    assert!(copy.arg(&world.captain.dir).status().unwrap().success());
    world.captain.write("data/secondmates.md", "").unwrap();
    world
}

/// The home's own calls and gates: each id with its blockers, and the start of its words.
fn own_rows(snapshot: &Value) -> BTreeSet<[String; 4]> {
    let mut rows = BTreeSet::new();
    for (section, words) in [("decisions_open", "summary"), ("gates", "reason")] {
        for row in snapshot[section].as_array().unwrap() {
            let field = |name: &str| {
                row[name]
                    .as_str()
                    .unwrap_or_default()
                    .chars()
                    .take(40)
                    .collect()
            };
            let id: String = field("id");
            if row["owner"] == "(main)" && !id.starts_with('(') {
                rows.insert([section.into(), id, field("blocked_by"), field(words)]);
            }
        }
    }
    rows
}

#[test]
fn the_stand_in_lists_what_either_real_firstmate_does() {
    for (case, is_late) in [("captain-with-mates", false), ("late-snapshot", true)] {
        let world = recorded_home(case);
        if is_late {
            world.captain.make_late().unwrap();
        }
        let step = recorded("firstmate/recorded").join(case).join("snapshot");
        let real: Value = serde_json::from_str(&text(step.to_str().unwrap(), "stdout")).unwrap();
        let mut script = Command::new(world.captain.dir.join("bin/fm-bearings-snapshot.sh"));
        script.env("FM_HOME", &world.captain.dir);
        script.env("FM_BEARINGS_NOW", real["generated"].as_str().unwrap());
        let stand_in: Value = serde_json::from_slice(&script.output().unwrap().stdout).unwrap();
        assert_eq!(own_rows(&stand_in), own_rows(&real), "{case}");
        let pull = |snapshot: &Value| {
            ["task", "url", "reason"].map(|it| snapshot["contributions"]["captain"][0][it].clone())
        };
        assert_eq!(pull(&stand_in), pull(&real), "{case}");
    }
}

#[test]
fn our_reader_agrees_with_the_late_one_on_every_recorded_row() {
    let case = recorded("firstmate/recorded/late-snapshot");
    let read = |file: &str| fs::read_to_string(case.join(file)).unwrap();
    let backlog = Backlog::parse(&read("captain/data/backlog.md"));
    let theirs: Value = serde_json::from_str(&read("contribution-input.stdout")).unwrap();
    let records = theirs["backlog"]["records"].as_array().unwrap();
    assert_eq!(backlog.items().count(), records.len());
    // 2026-12-26T10:16:24Z, when it was recorded.
    let now = 1_798_280_184;
    for (item, record) in backlog.items().zip(records) {
        let reason = record["hold_reason"].as_str().unwrap_or_default();
        assert_eq!(
            (&json!(item.title), &*item.hold),
            (&record["title"], reason)
        );
        let hold = backlog
            .hold_row(item, Rules::ByAge { days: 14 }, now)
            .hold
            .unwrap();
        let bucket = item
            .is_captain_hold()
            .then(|| hold.standing().word().replace("set-aside", "aged"));
        assert_eq!(json!(bucket), record["hold_bucket"], "{}", item.id);
        assert_eq!(hold.since_exact, record["hold_set"].is_string());
    }
}

#[test]
fn a_late_home_passes_its_audit_and_shows_all_that_it_holds() {
    let world = recorded_home("late-snapshot");
    let case = recorded("firstmate/recorded/late-snapshot")
        .display()
        .to_string();
    world.captain.make_late().unwrap();
    let replay = format!(
        "#!/bin/sh\nstep=${{FM_STATE_OVERRIDE:+backlog-pass}}\necho \"${{step:=snapshot}}\" \
         >>runs\ncat \"{case}/$step.stdout\"\n"
    );
    sample::write_program(
        &world.captain.dir.join("bin/fm-bearings-snapshot.sh"),
        &replay,
    )
    .unwrap();
    let watch = world.watch(&[]);
    eventually("the walk is audited", || {
        world
            .captain
            .read("runs")
            .contains("snapshot\nbacklog-pass")
    });
    world
        .captain
        .status("radio-log", "working: audited")
        .unwrap();
    let home = watch.until("captain", |home| {
        card(home, "radio-log")["detail"] == "audited"
    });
    assert_eq!(home["problem"], json!(null));
    let cards = home["cards"].as_array().unwrap().iter();
    assert_eq!(
        cards
            .filter(|it| it["mirror"] == false && !it["hold"].is_null())
            .count(),
        11
    );
    let badges =
        ["ferry-times", "crane-limits", "radio-log"].map(|id| card(&home, id)["badge"].clone());
    assert_eq!(badges, ["decision", "shipping", "shipping"]);
    assert_eq!(
        card(&home, "buoy-alerts")["detail"],
        "checks green; merge approval needed"
    );
    assert!(!home.to_string().contains("fm-hold-v1"));
}

#[test]
fn firstmates_own_verdict_on_the_supervisor_is_taken() {
    let steps = steps(&["fm-inbox.sh", "ready"]);
    assert!(steps.len() >= 8, "{steps:?}");
    for step in steps {
        let world = World::default();
        world.captain.start("work", "Work", "working: on").unwrap();
        fs::remove_file(world.captain.dir.join("state/.last-watcher-beat")).unwrap();
        let script = format!("#!/bin/sh\n# wake_consumer\ncat '{step}.stdout'\n");
        sample::write_program(&world.captain.dir.join("bin/fm-inbox.sh"), &script).unwrap();
        let is_well = text(&step, "stdout").contains(r#""can_receive":true"#);
        assert_eq!(
            world.home("captain")["supervisor_lapsed"],
            !is_well,
            "{step}"
        );
    }
}

/// Makes one subcommand of a script, or with `*` every one, give a recorded result.
fn replay_on(home: &Home, script: &str, subcommand: &str, step: &str) {
    let (exit, file) = (text(step, "exit"), format!("bin/{script}"));
    let replay = format!(
        "case $1 in {subcommand}) cat '{step}.stdout'; cat '{step}.stderr' >&2; \
         exit {};; esac",
        exit.trim()
    );
    prepend_to(&home.dir.join(file), &replay);
}

fn step(name: &str) -> String {
    recorded("firstmate/recorded")
        .join(name)
        .display()
        .to_string()
}

#[test]
fn a_note_is_queued_only_when_the_inbox_has_announced_it() {
    for (name, exit, words) in [
        ("note-plain", 0, "in the first mate's inbox"),
        ("note-plain-without-python", 0, "in the first mate's inbox"),
        ("note-not-woken", 4, "NOT woken"),
        ("note-empty", 1, "refusing to queue"),
    ] {
        let world = World::default();
        world.captain.make_late().unwrap();
        replay_on(
            &world.captain,
            "fm-inbox.sh",
            "note",
            &step(&format!("late-inbox/{name}")),
        );
        world.deck(&["message", "hello"]).ends(exit, words);
    }
}

#[test]
fn the_inboxs_own_receipts_say_what_is_acknowledged_and_replied_to() {
    for (name, request, state, reply) in [
        ("receipts-pending", "0001", "queued", Value::Null),
        ("receipts-acknowledged", "0001", "acknowledged", Value::Null),
        (
            "receipts-replied",
            "0001",
            "replied",
            json!("Aye. anchor-docs is under way."),
        ),
        (
            "receipts-after",
            "0002",
            "replied",
            json!("Verstanden ⚓\n东京 first."),
        ),
    ] {
        let world = World::default();
        world.captain.make_late().unwrap();
        let sent = world.deck(&["message", "hello", "--json"]).json();
        let ours = format!("fleet-deck-{}", sent["receipt"]["id"].as_str().unwrap());
        let said = text(&step(&format!("late-inbox/{name}")), "stdout");
        world
            .captain
            .write("said", &said.replace(&format!("deck-{request}"), &ours))
            .unwrap();
        let script = "#!/bin/sh\ncat \"$FM_HOME/said\"\n";
        sample::write_program(&world.captain.dir.join("bin/fm-inbox.sh"), script).unwrap();
        let receipt = world.deck(&["receipts", "--json"]).json()["receipts"][0].take();
        assert_eq!(
            (&receipt["first_mate"], &receipt["reply"]),
            (&json!(state), &reply),
            "{name}"
        );
    }
}

#[test]
fn the_other_intakes_verdicts_are_understood() {
    let answer = |key| vec!["answer", key, "--text", "two\nlines", "--done"];
    let defer = vec!["defer", "pick-license", "--until", "tomorrow"];
    let reply = vec!["reply", "work", "--text", "yes", "--direct"];
    for (name, command, exit) in [
        ("answer", answer("pick-license"), 0),
        ("answer-different", answer("pick-license"), 1),
        ("answer-not-held", answer("pick-license"), 1),
        ("later", defer.clone(), 0),
        ("later-parentheses", defer, 1),
        ("resolve", reply.clone(), 0),
        ("resolve-closed-key", reply.clone(), 1),
        ("resolve-unconfirmed", reply, 4),
    ] {
        let world = World::default();
        world.config("controls = true");
        // Only through fm-on.sh does a reply go by fm-send.sh.
        let (home, script) = match command[0] {
            "reply" => (world.remote_mate("reef"), "fm-send.sh"),
            _ => (world.captain.clone(), "fm-captain-hold.sh"),
        };
        home.call("pick-license", "Which?", "why").unwrap();
        home.start("work", "Work", "needs-decision [key=k]: red?")
            .unwrap();
        world.worker(&home, "work");
        replay_on(&home, script, "*", &step(&format!("more-intakes/{name}")));
        assert_eq!(world.deck(&command).code, exit, "{name}");
    }
}
