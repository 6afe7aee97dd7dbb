//! Each agent's own transcript is found and read, and its tokens are counted.

use crate::{
    on_every_route,
    programs::Program,
    rig::{Rig, Route, start},
};
use fleet_tests::{PATIENCE, within};
use serde_json::{Value, json};

on_every_route!(its_own_conversation_is_read: claude = Claude, codex = Codex, pi = Pi);

/// Waits until this is all that the captain has said in the conversation, and it is answered.
#[track_caller]
fn check_chat(rig: &Rig, task: &str, expected: &[&str]) {
    let mut listed = Value::Null;
    let is_so = within(PATIENCE, || {
        listed = rig
            .world
            .deck(&["chat", &format!("reef/{task}"), "--json"])
            .json();
        let entries = listed["entries"].as_array().unwrap();
        let said = entries.iter().filter(|it| it["role"] == "captain");
        said.map(|it| &it["text"]).eq(expected)
            && entries.last().is_some_and(|it| it["text"] == "Aye, noted.")
    });
    assert!(is_so, "not {expected:?} but {listed:#}");
}

fn its_own_conversation_is_read(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    let neighbour = start(rig.shell("other", &worker.folder), program);
    let said = [
        "Measure the depth of the channel",
        "Start afresh with the buoys",
        "Take it up again from there",
        "Begin again after a relaunch",
    ];
    worker.say(said[0]).see("Aye, noted.");
    neighbour
        .say("These are the words of another")
        .see("Aye, noted.");
    check_chat(rig, "work", &said[..1]);
    let used = rig
        .world
        .deck(&["usage", "--home", "reef", "--json"])
        .json()["tasks"][0]
        .take();
    assert_eq!(
        json!([used["id"], used["input"], used["cached"], used["output"]]),
        json!(["work", 10, 40, 1])
    );
    assert_eq!(used["cost"].is_number(), program == Program::Pi);
    assert_eq!(used["context_tokens"], 51);

    worker.say(if program == Program::Pi {
        "/new"
    } else {
        "/clear"
    });
    worker.until("a new session", |it| {
        let is_fresh = it.contains("New session") || it.contains("resume") || !it.contains(said[0]);
        is_fresh && it.contains(program.when_ready())
    });
    rig.steer("work", said[1]).ends(0, "");
    check_chat(rig, "work", &said[..2]);

    worker.quit(program);
    check_chat(rig, "work", &said[..2]);
    let resume = if program == Program::Codex {
        "resume --last"
    } else {
        "--continue"
    };
    worker
        .press(&format!("{} {resume}\r", program.command()))
        .see(program.when_ready())
        .see(said[1]);
    rig.steer("work", said[2]).ends(0, "");
    check_chat(rig, "work", &said[..3]);

    worker.quit(program);
    start(worker, program).say(said[3]);
    check_chat(rig, "work", &said);
    let report = rig
        .world
        .deck(&["doctor", "--home", "reef", "--json"])
        .json();
    let mut checks = report["homes"][0]["checks"].as_array().unwrap().iter();
    let drift = checks.find(|it| it["name"] == "transcripts").unwrap();
    assert_eq!(drift["level"], "ok", "{drift}");
}

#[test]
fn a_codex_first_mate_that_shares_a_daemon_is_read_too() {
    let rig = Rig::new(Route::Ssh);
    let first_mate = rig.shell("main", &rig.home.dir);
    first_mate.press("codex\r").see(Program::Codex.when_ready());
    rig.message("How are the buoys?\nAnd the map?")
        .ends(0, "was told");
    check_chat(&rig, "first-mate", &["How are the buoys?\nAnd the map?"]);
    rig.model.memory().words = "Shall I merge buoy-alerts?".into();
    first_mate.say("do:say").see("Shall I merge");
    let is_news = || rig.world.deck(&["needs"]).stdout.contains("has replied");
    fleet_tests::eventually("its reply is news", is_news);
}
