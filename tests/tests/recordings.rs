//! Replays output that was recorded from the real Firstmate and Herdr, from `RECORDINGS_DIR`.

#![allow(clippy::unwrap_used)]

use fleet_tests::*;
use sample::Home;
use serde_json::{Value, json};
use std::{fs, path::PathBuf, process::Command};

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
                "255" => ("offline", "none"),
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
    let world = World::default();
    let case = recorded("firstmate/recorded/captain-with-mates");
    assert!(
        Command::new("cp")
            .arg("-R")
            .args(["state", "data"].map(|part| case.join("captain").join(part)))
            .arg(&world.captain.dir)
            .status()
            .unwrap()
            .success()
    );
    world.captain.write("data/secondmates.md", "").unwrap();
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
            let script = world.captain.read("bin/fm-captain-hold.sh").replacen(
                '\n',
                "\n[ \"$1\" = reconcile-requests ] || exec echo bound\n",
                1,
            );
            sample::write_program(&world.captain.dir.join("bin/fm-captain-hold.sh"), &script)
                .unwrap();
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
    herdr.reply_with("agent.prompt", reply("prompt-keys.txt", "agent_blocked"));
    world
        .deck(&["message", "hello"])
        .ends(1, "agent_blocked: answer the prompt in pane w1:p1");
    herdr.reply_with("agent.prompt", reply("prompt-keys.txt", "agent_prompted"));
    world
        .deck(&["message", "hello"])
        .ends(0, "sent to claude in pane w1:p1");
    let others = world.deck(&["status", "--json"]).json()["other_agents"].take();
    assert_eq!(others[0]["status"], "blocked");
    assert!(
        !others.to_string().contains("api-retry") && !others.to_string().contains("Supervising"),
        "{others}"
    );
}
