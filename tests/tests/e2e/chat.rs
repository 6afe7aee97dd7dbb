//! Talking with a first mate, reading any agent, and what they have used.

use crate::{direct_routes, need_of};
use fleet_tests::*;
use sample::Said::{Brief, Captain, Ran, Reply, Thought, Wake};
use serde_json::{Value, json};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
};

/// Each entry as `ROLE: TEXT`.
fn said(listed: &Value) -> Vec<String> {
    let line = |it: &Value| {
        ["role", "text"]
            .map(|name| it[name].as_str().unwrap())
            .join(": ")
    };
    listed["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_agent_is_read_as_itself_and_followed() {
    let world = World::default();
    for (label, home) in direct_routes(&world) {
        home.start("work", "Work", "working: on").unwrap();
        let (first_mate, worker) = (world.first_mate(&home), world.worker(&home, "work"));
        first_mate.press("Typed in the pane\r").unwrap();
        worker
            .make_up(
                60,
                &[
                    Brief("Measure"),
                    Thought("How?"),
                    Ran("ls", "a.txt"),
                    Reply("Six."),
                ],
            )
            .unwrap();
        let chat = |task: &str| {
            said(
                &world
                    .deck(&["chat", &format!("{label}/{task}"), "--json"])
                    .json(),
            )
        };
        let expected = [
            "firstmate: FIRSTMATE_OP: v1 launch-brief: Measure",
            "thinking: How?",
            "tool: ls",
            "tool: a.txt",
            "agent: Six.",
        ];
        assert_eq!(chat("work"), expected);
        assert_eq!(
            chat("first-mate"),
            ["captain: Typed in the pane", "agent: Aye, noted."]
        );

        let mut following = world.start(
            "deck",
            &["chat", &format!("{label}/work"), "--last", "1", "--follow"],
        );
        let mut lines = BufReader::new(following.take_stdout()).lines();
        assert!(lines.next().unwrap().unwrap().ends_with("work: Six."));
        worker.cue("say \x1b]0;title\x07Seven.").unwrap();
        assert!(lines.next().unwrap().unwrap().ends_with("work: Seven."));
    }
}

#[test]
fn through_fm_on_it_is_the_screen_and_that_is_said() {
    let world = World::default();
    let mate = world.remote_mate("reef");
    mate.start("work", "Work", "working: on").unwrap();
    world
        .worker(&mate, "work")
        .cue("say On the screen")
        .unwrap();
    let ran = world.deck(&["chat", "reef/work"]).ends(0, "On the screen");
    assert!(
        ran.stderr.contains("This is its screen, and no transcript"),
        "{ran:?}"
    );
}

#[test]
fn a_reply_is_news_until_it_is_read_and_a_routine_wake_is_none() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    let first_mate = world.first_mate(&mate);
    let unread = || {
        world.deck(&["needs", "--json"]).json()["unread_replies"]
            .as_array()
            .unwrap()
            .len()
    };
    first_mate
        .make_up(0, &[Wake("heartbeat"), Reply("Captain, shipshape.")])
        .unwrap();
    assert_eq!(unread(), 0);

    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal.see("nothing needs you");
    first_mate
        .make_up(
            0,
            &[
                Wake("buoy-alerts is done"),
                Reply("Shall I merge buoy-alerts?"),
            ],
        )
        .unwrap();
    terminal.see("replied");
    assert_eq!(unread(), 1);
    world.deck(&["log"]).ends(0, "replied");
    terminal
        .press("M")
        .see("Shall I merge buoy-alerts?")
        .see_no("heartbeat");
    terminal.press("\x0f").see("heartbeat");
    eventually("it has been read", || unread() == 0);

    terminal
        .press("Yes,\nand do:say **Merged.**\r")
        .see("Merged.");
    assert_eq!(
        first_mate.heard().last().unwrap(),
        "Yes,\nand do:say **Merged.**"
    );
    let thread = said(&world.deck(&["thread", "--home", "reef", "--json"]).json());
    assert_eq!(
        thread[thread.len() - 2..],
        [
            "captain: Yes,\nand do:say **Merged.**",
            "agent: **Merged.**"
        ]
    );
}

#[test]
fn a_need_shows_its_agents_last_words_its_origin_and_the_answer_to_a_question() {
    let world = World::default();
    let home = &world.captain;
    world.config("first_mate_secs = 0");
    home.start("sync", "Sync", "needs-decision [key=u]: which unit?")
        .unwrap();
    world
        .worker(home, "sync")
        .make_up(9, &[Captain("Go"), Reply("The feed says 6.")])
        .unwrap();
    world.first_mate(home);
    let mut terminal = Terminal::open(&world, &[], 140, 36);
    terminal
        .see("1 needs you")
        .press("c")
        .see("The feed says 6.");
    terminal
        .press("a")
        .see("Message about sync")
        .press("why? do:say It has no header.\r")
        .see("It has no header.");
    terminal.press("\x1b").see("The first mate answered");
    terminal
        .press("C")
        .see("Go")
        .press("/feed\r")
        .see("The feed says 6.");

    home.remove("sync").unwrap();
    home.write("data/survey/report.md", "The channel is silted.")
        .unwrap();
    home.call_made_ago(5, "dredge", "Dredge it?", "it is shallow", "Origin: survey")
        .unwrap();
    assert_eq!(need_of(&world, "captain", "call")["origin"], "survey");
    Terminal::open(&world, &[], 140, 36)
        .see("Dredge it?")
        .press("c")
        .see("The channel is silted.");
}

#[test]
fn a_message_is_written_in_the_users_editor() {
    let mut world = World::default();
    let editor = world.path("editor");
    sample::write_program(
        &editor,
        "#!/bin/sh\nprintf ' from\\r\\nthe editor' >>\"$1\"\n",
    )
    .unwrap();
    world.env.push(("EDITOR", editor.into()));
    let first_mate = world.first_mate(&world.captain);
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("nothing needs you")
        .press("m")
        .see("is idle")
        .press("Words\x07")
        .see("the editor")
        .press("\r");
    terminal.see("Aye, noted.");
    assert_eq!(first_mate.heard(), ["Words from\nthe editor"]);
}

#[test]
fn a_file_is_stored_whole_on_the_agents_host_outside_its_home() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    let (first_mate, picture) = (world.first_mate(&mate), world.path("my $(shot).png"));
    let content: Vec<u8> = (0..10 << 20).map(|it: u32| (it % 251) as u8).collect();
    fs::write(&picture, &content).unwrap();
    let attach = || {
        world.deck(&[
            "message",
            "--home",
            "reef",
            "--attach",
            picture.to_str().unwrap(),
            "See",
        ])
    };
    attach().ends(0, "was told");
    let heard = first_mate.heard().remove(0);
    let stored = std::path::Path::new(heard.strip_prefix("See\nAttached file: ").unwrap().trim());
    assert!(stored.starts_with(world.fleet.host("reef-host")) && !stored.starts_with(&mate.dir));
    assert!(fs::read(stored).unwrap() == content);

    fs::write(&picture, [&content[..], b"x"].concat()).unwrap();
    attach().ends(1, "10 MiB");
    assert_eq!(first_mate.heard().len(), 1);
}

#[test]
fn usage_is_by_task_and_by_day_and_outlasts_its_task() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.start("work", "Work", "working: on").unwrap();
    let worker = world
        .fleet
        .start_worker(&mate, "work", &program("deck"))
        .unwrap();
    worker
        .make_up(3 * 86_400, &[Captain("Go"), Reply("One.")])
        .unwrap();
    worker
        .make_up(0, &[Captain("Go on"), Thought("Hm"), Reply("Two.")])
        .unwrap();
    let used = |flags: &[&str]| {
        let task = world
            .deck(&[&["usage", "--home", "reef", "--json"], flags].concat())
            .json()["tasks"][0]
            .take();
        json!([
            task["id"],
            task["input"],
            task["cached"],
            task["output"],
            task["cost"],
            task["days"].as_array().unwrap().len()
        ])
    };
    assert_eq!(used(&[]), json!(["work", 360, 72_000, 90, null, 2]));
    assert_eq!(
        used(&["--since", "1d"]),
        json!(["work", 240, 48_000, 60, null, 1])
    );
    Terminal::open(&world, &[], 200, 24).see("72.5k tokens");
    drop(worker);
    mate.land("work", "Work", 7).unwrap();
    assert_eq!(used(&[])[1], 360);
}

#[test]
fn the_doctor_counts_the_records_that_are_not_understood() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    first_mate
        .make_up(0, &[Captain("Go"), Reply("Aye.")])
        .unwrap();
    let mut transcript = fs::File::options()
        .append(true)
        .open(first_mate.transcript())
        .unwrap();
    writeln!(transcript, "{{\"type\":\"newcomer\"}}\n{{\"type\":\"us").unwrap();
    let report = world.deck(&["doctor"]).stdout;
    assert!(report.contains("2 of"), "{report}");
}

#[test]
fn a_transcript_of_which_nothing_is_understood_gives_way_to_the_screen() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    first_mate.cue("say On the screen").unwrap();
    let chat = || world.deck(&["chat", "captain/first-mate", "--json"]).json();
    eventually("it has said that", || {
        said(&chat()) == ["agent: On the screen"]
    });
    eventually("its screen is given", || {
        fs::write(first_mate.transcript(), "{\"type\":\"newcomer\"}\n").unwrap();
        chat()["screen"].to_string().contains("On the screen")
    });
}
