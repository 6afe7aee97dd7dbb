//! Everything that waits, and an action for each, on the command line.

use crate::{every_route, receipt};
use fleet_tests::*;
use sample::Home;
use serde_json::{Value, json};

/// One of each kind that a home's files can hold, each of another age.
pub(crate) fn leave_a_mornings_list(home: &Home) {
    home.make_late().unwrap();
    home.call_made_ago(
        9000,
        "ask",
        "Which region?",
        "it is needed",
        "1. Europe\n  2. America",
    )
    .unwrap();
    home.scout("survey", "Survey", "# Found\n\nThree reefs.")
        .unwrap();
    home.backdate("survey", 3000).unwrap();
    for (id, status, age) in [
        (
            "units",
            "needs-decision [key=unit]: metres or fathoms?",
            8000,
        ),
        ("stuck", "blocked: the key has expired", 7000),
        ("red", "failed: out of memory", 6000),
        ("ready", "done: checks green", 5000),
        ("quiet", "working: thinking", 4000),
    ] {
        home.start(id, "Some work", status).unwrap();
        home.backdate(id, age).unwrap();
    }
    home.set_fact("ready", "pr", "https://example.com/pull/7")
        .unwrap();
}

fn listed(world: &World, label: &str, list: &str) -> Vec<String> {
    let needs = world
        .deck(&["needs", "--home", label, "--json"])
        .ends(0, "")
        .json();
    let line = |need: &Value| {
        ["turn", "kind", "id"]
            .map(|name| need[name].as_str().unwrap())
            .join(" ")
    };
    needs[list].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_list_is_oldest_first_with_true_times_and_context() {
    let world = World::default();
    leave_a_mornings_list(&world.agent_mate("reef"));
    world
        .captain
        .start("fresh", "Work", "needs-decision: left or right?")
        .unwrap();
    assert_eq!(
        listed(&world, "reef", "needs"),
        [
            "captain call ask",
            "captain question units",
            "captain blocked stuck",
            "captain failed red",
            "captain merge ready",
            "captain silent quiet",
            "captain report survey",
        ]
    );
    let needs = world.deck(&["needs", "--json"]).json()["needs"].take();
    assert_eq!(
        (&needs[0]["body"], &needs[0]["since_exact"]),
        (&json!("1. Europe\n2. America"), &json!(true))
    );
    assert_eq!(
        (&needs[7]["turn"], &needs[7]["detail"]),
        (&json!("first-mate"), &json!("left or right?"))
    );
    world
        .deck(&["needs"])
        .ends(0, "2h  question    reef/units")
        .ends(0, "https://example.com/pull/7");
    world.deck(&["status"]).ends(0, "silent for 1h");
    world
        .deck(&["calls", "--home", "captain"])
        .ends(0, "No open calls");
}

fn clear_the_list(deck: &World, label: &str, home: &Home) {
    let run = |verb: &str, id: &str, flags: &[&str]| {
        deck.deck(&[&[verb, &format!("{label}/{id}")], flags].concat())
    };
    run("defer", "ask", &["--until", "tomorrow"]).ends(0, "put off until");
    run("defer", "ask", &["--until", "2099-01-15"]).ends(0, "put off until 2099-01-15");
    eventually("it is for later", || {
        listed(deck, label, "later") == ["captain call ask"]
    });
    assert!(
        home.read("data/backlog.md")
            .contains("(hold: it is needed) (hold-kind: captain) (hold-until: 2099-01-15)")
    );
    run("defer", "ask", &["--until", "now"]).ends(0, "brought back");
    eventually("it is back", || {
        listed(deck, label, "needs").contains(&"captain call ask".into())
    });
    let long_answer = format!("Europe.\n{}", "Because. ".repeat(800));
    run("answer", "ask", &["--text", &long_answer, "--done"]).ends(0, "the task is completed");
    assert!(home.read("state/intake.log").contains(long_answer.trim()));

    run("reply", "units", &["--text", "metres"]).ends(0, "inbox");
    run("reply", "units", &["--text", "metres"]).ends(1, "just been sent");
    run("reply", "stuck", &["--text", "use the new key"]).ends(0, "inbox");
    run("reply", "red", &["--text", "again"]).ends(1, "no open question or blocker");
    run("approve", "ready", &["--yes"]).ends(0, "inbox");
    run("approve", "survey", &[]).ends(1, "no finished work to merge");
    run("report", "survey", &[]).ends(0, "Three reefs.");
    run("dismiss", "survey", &[]).ends(0, "dismissed");
    run("dismiss", "red", &[]).ends(0, "dismissed");

    let mut left = listed(deck, label, "needs");
    left.retain(|need| need.starts_with("captain") && !need.contains("silent"));
    assert_eq!(left, [""; 0], "{label}");
    let notes: Vec<String> = home.notes().into_iter().map(|note| note.text).collect();
    assert_eq!(notes.len(), 7, "{label}: {notes:#?}");
    for words in [
        "units [key=unit]. Pass this on",
        "the merge of ready",
        "put off the call ask",
    ] {
        assert!(
            notes.iter().any(|note| note.contains(words)),
            "{label}: {words}: {notes:#?}"
        );
    }
}

#[test]
fn a_mornings_list_is_cleared_on_every_route() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        leave_a_mornings_list(&home);
        clear_the_list(&world, label, &home);
    }
}

#[test]
fn a_mornings_list_is_cleared_on_a_team_board() {
    let (office, laptop) = (World::default(), World::default());
    let home = office.agent_mate("reef");
    leave_a_mornings_list(&home);
    let server = Server::start(&office);
    laptop.log_in(&server, &office.invite("dana", "captain", &[]));
    laptop.config(&format!("server = '{}'", server.address));
    clear_the_list(&laptop, "reef", &home);
    laptop
        .deck(&["log"])
        .ends(0, "answered by dana")
        .ends(0, "approved by dana");
}

#[test]
fn a_worker_that_asks_and_works_on_is_listed_on_every_route() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        for number in 0..10 {
            home.start(&format!("work-{number}"), "Work", "working: on")
                .unwrap();
        }
        home.status("work-9", "needs-decision [key=unit]: metres?")
            .unwrap();
        home.status("work-9", "working: on something else").unwrap();
        assert_eq!(
            listed(&world, label, "needs"),
            ["first-mate question work-9"]
        );
    }
}

#[test]
fn a_bad_date_is_bad_usage_and_changes_nothing() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    for date in ["2099-13-45", "soon", "2020-01-01"] {
        world.deck(&["defer", "ask", "--until", date]).ends(2, date);
    }
    world
        .deck(&["defer", "ask", "--until", "now"])
        .ends(1, "not put off");
    assert_eq!(receipt(&world), Value::Null);
}

#[test]
fn a_direct_reply_needs_the_controls_and_never_completes_a_call() {
    let world = World::default();
    let home = &world.captain;
    home.make_late().unwrap();
    home.start("work", "Work", "needs-decision [key=unit]: metres?")
        .unwrap();
    home.status("work", "needs-decision [key=ask]: and this?")
        .unwrap();
    home.call("ask", "Which?", "why").unwrap();
    let reply = |flags: &[&str]| {
        world.deck(&[&["reply", "work", "--text", "yes", "--direct"], flags].concat())
    };
    let worker = world.worker(home, "work");
    reply(&[]).ends(2, "unit (metres?)");
    reply(&["--key", "unit"]).ends(1, "controls are off");
    world.config("controls = true");
    reply(&["--key", "ask"]).ends(1, "also names a call");
    reply(&["--key", "unit"]).ends(0, "its key is closed");
    assert!(
        home.read("state/work.status")
            .ends_with("\nresolved [key=unit]: answered: yes\n")
    );
    assert_eq!(
        (worker.heard(), home.notes().len()),
        (vec!["Captain: yes".into()], 1)
    );
}

#[test]
fn completing_unbuilt_work_is_said() {
    let world = World::default();
    let row = "Build it (kind: ship) (hold: which way?) (hold-kind: captain)";
    world.captain.put("Queued", "build", row).unwrap();
    let answered = world.deck(&["answer", "build", "--text", "left", "--done"]);
    assert!(
        answered.stderr.contains("work that has not landed"),
        "{answered:?}"
    );
}

#[test]
fn the_log_has_what_changed_while_nothing_ran_and_invents_no_time() {
    let world = World::default();
    world.captain.land("old", "Old", 1).unwrap();
    world.captain.call("gone", "Which?", "why").unwrap();
    world.deck(&["log"]).ends(0, "new call");
    world.captain.land("new", "New", 2).unwrap();
    world.captain.remove("gone").unwrap();
    world
        .captain
        .call_made_ago(60, "ask", "And this?", "why", "")
        .unwrap();
    let log = world.deck(&["log", "--json", "--since", "1h"]).json();
    let line = |event: &Value| {
        json!([
            event["kind"],
            event["id"],
            event["ended"],
            event["at"].is_string()
        ])
    };
    let mut events: Vec<String> = log["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| line(it).to_string())
        .collect();
    events.sort();
    assert_eq!(
        events,
        [
            r#"["call","ask",false,true]"#,
            r#"["call","gone",false,false]"#,
            r#"["call","gone",true,false]"#,
            r#"["landed","new",false,false]"#,
        ]
    );
    world
        .deck(&["log", "--since", "2099-01-01"])
        .ends(0, "Nothing is known");
    world
        .deck(&["log", "--since", "lately"])
        .ends(2, "such as 8h");
}

#[test]
fn a_wait_can_fail_on_a_state_and_pass_over_open_calls() {
    let world = World::default();
    world.captain.start("red", "Work", "failed: no").unwrap();
    world.deck(&["wait", "red"]).ends(0, "failed");
    world
        .deck(&["wait", "red", "--until", "done", "--fail-on", "failed"])
        .ends(1, "failed");
    world.captain.call("old", "Which?", "why").unwrap();
    world
        .deck(&["wait", "--call", "--next", "--timeout", "2"])
        .ends(4, "time ran out");
    let (mut waiting, mut asked) = (world.start("deck", &["wait", "--call", "--next"]), 0);
    eventually("a later call ends it", || {
        asked += 1;
        world
            .captain
            .call("new", "Which?", &format!("for the {asked}th time"))
            .unwrap();
        waiting.has_ended()
    });
    assert_eq!(waiting.exit_code(), Some(0));
}

#[test]
fn an_old_call_that_only_firstmate_can_make_out_is_not_the_next() {
    let world = World::default();
    let backlog = "## Queued\n- [ ] odd - Which? (hold: why) (hold-kind: captain)\n";
    world.captain.write("other/backlog.md", backlog).unwrap();
    let read_the_other = "sleep 0.5; FM_DATA_OVERRIDE=$FM_HOME/other";
    crate::prepend(&world.captain, "fm-bearings-snapshot.sh", read_the_other);
    world
        .deck(&["wait", "--call", "--next", "--timeout", "3"])
        .ends(4, "time ran out");
    world.deck(&["wait", "--call"]).ends(0, "captain/odd");
}

#[test]
fn a_burst_is_one_toast_and_a_command_gets_each_need() {
    let world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    leave_a_mornings_list(&world.captain);
    // Tasks are read one by one. Only calls are sure to come together, and a burst takes three.
    for call in ["second", "third"] {
        world.captain.call(call, "Which?", "why").unwrap();
    }
    world.config("[notify]\non = ['needs']\ncommand = 'cat >>~/firstmate/events'");
    let _deck = world.watch(&[]);
    eventually("each is told", || {
        world.captain.read("events").lines().count() == 9
    });
    eventually("one toast stands for several", || {
        let toasts = herdr.asked("notification.show");
        toasts
            .iter()
            .any(|toast| toast["title"].as_str().unwrap().ends_with("need you"))
    });
}
