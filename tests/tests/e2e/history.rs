//! An event is something that happened, and the captain hears of it once.

use crate::{every_route, prepend};
use fleet_tests::*;
use serde_json::Value;
use std::fs;

const DATABASE: &str = ".local/state/fleet-deck/deck.db";

/// Each line as `HOME/ID KIND`, with `ended` after an end.
fn log(world: &World) -> Vec<String> {
    let events = world.deck(&["log", "--json"]).json()["events"].take();
    let line = |event: &Value| {
        let [home, id, kind] =
            ["home", "id", "kind"].map(|it| event[it].as_str().unwrap_or_default());
        format!(
            "{home}/{id} {kind}{}",
            if event["ended"] == true { " ended" } else { "" }
        )
    };
    events.as_array().unwrap().iter().map(line).collect()
}

fn notify_to_a_file(world: &World, more: &str) -> impl Fn() -> Vec<Value> + use<> {
    let file = world.path("notices");
    world.config(&format!(
        "first_mate_secs = 0\n[notify]\ncommand = 'cat >> {}'\n{more}",
        file.display()
    ));
    move || {
        let lines = fs::read_to_string(&file).unwrap_or_default();
        lines.lines().flat_map(serde_json::from_str).collect()
    }
}

#[test]
fn an_answer_that_is_half_recorded_is_no_new_call() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    let record =
        "printf '  Resolution recorded by fm-captain-hold.\\n\\n  Captain decision:\\n  yes\\n'";
    let half = format!(
        "[ \"$1\" != answers ] || {{ b=$FM_HOME/data/backlog.md; {{ sed -n '1,/ ask - /p' $b; {record}; \
         sed '1,/ ask - /d' $b; }} >$b.new; mv $b.new $b; sleep 2; }}"
    );
    prepend(&world.captain, "fm-captain-hold.sh", &half);
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    let debug_log = world.path("wait.log");
    world.config(&format!("debug_log = {debug_log:?}"));
    let mut next = world.start("deck", &["wait", "--call", "--next"]);
    eventually("it has seen the call before its answer", || {
        std::fs::read_to_string(&debug_log).is_ok_and(|it| it.contains("home reported"))
    });
    world
        .deck(&["answer", "ask", "--text", "yes", "--release"])
        .ends(0, "");
    assert_eq!(
        log(&world)
            .iter()
            .filter(|it| it.ends_with(" call"))
            .count(),
        1
    );
    world.captain.call("other", "And this?", "why").unwrap();
    let line = next.first_line();
    assert!(line.contains("captain/other"), "{line}");
}

#[test]
fn a_recovery_is_only_an_end_and_the_same_line_again_is_news() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let of_home = || {
            let mut lines = log(&world);
            lines.retain(|it| it.starts_with(label));
            lines.sort();
            lines.join(", ").replace(&format!("{label}/"), "")
        };
        home.start("red", "Work", "failed: out of memory").unwrap();
        home.start("stuck", "Work", "blocked [key=k]: no key")
            .unwrap();
        home.start("ready", "Work", "done: checks green").unwrap();
        assert_eq!(of_home(), "ready merge, red failed, stuck blocked");
        home.status("red", "working: again").unwrap();
        home.status("stuck", "resolved [key=k]: it came").unwrap();
        home.status("ready", "working: more\ndone: checks green")
            .unwrap();
        assert_eq!(
            of_home(),
            "ready merge, ready merge, red failed, stuck blocked, stuck blocked ended"
        );
    }
}

#[test]
fn neither_a_restart_nor_a_new_route_is_an_event_or_a_new_wait() {
    let world = World::default();
    let (home, notices) = (world.remote_mate("reef"), notify_to_a_file(&world, ""));
    home.start("stuck", "Work", "blocked: no key").unwrap();
    home.start("asks", "Work", "needs-decision [key=k]: red?")
        .unwrap();
    home.start("ready", "Work", "done: checks green").unwrap();
    let watch = world.watch(&[]);
    eventually("all three are notified", || notices().len() == 3);
    let waits = || {
        Vec::from_iter(
            (0..3).map(|it| world.deck(&["needs", "--json"]).json()["needs"][it]["since"].take()),
        )
    };
    let (events, first_waits) = (log(&world), waits());
    drop(watch);
    let watch = world.watch(&[]);
    watch.until_fresh("reef");
    assert_eq!(waits(), first_waits);
    world
        .fleet
        .install_agent("reef-host", &program("edge-agent"))
        .unwrap();
    watch.until("reef", |home| {
        home["via"] == "agent" && home["current"] == true
    });
    home.call("last", "Which?", "why").unwrap();
    eventually("the call is notified", || {
        notices().iter().any(|it| it["event"] == "call")
    });
    assert_eq!(notices().len(), 4);
    assert_eq!(
        log(&world),
        [events, vec!["reef/last call".into()]].concat()
    );
}

#[test]
fn every_landing_counts_even_if_it_is_archived_at_once() {
    let world = World::default();
    assert_eq!(log(&world), [""; 0]);
    (0..9).for_each(|number| {
        world
            .captain
            .land(&format!("t{number}"), "Work", number)
            .unwrap()
    });
    let row = format!(
        "- [x] old - Work (merged {})\n",
        fleet_proto::dates::day(fleet_proto::now())
    );
    world.captain.write("data/done-archive.md", &row).unwrap();
    for _ in 0..2 {
        assert_eq!(
            log(&world)
                .iter()
                .filter(|it| it.ends_with("landed"))
                .count(),
            10
        );
    }
}

#[test]
fn while_the_database_is_locked_one_deck_notifies_and_the_history_waits() {
    let world = World::default();
    let notices = notify_to_a_file(&world, "");
    let watches = [(); 3].map(|()| world.watch(&[]));
    watches
        .iter()
        .for_each(|it| drop(it.until_fresh("captain")));
    assert_eq!(log(&world), [""; 0]);
    let lock = rusqlite::Connection::open(world.path(DATABASE)).unwrap();
    lock.busy_timeout(PATIENCE).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    world.captain.call("ask", "Which?", "why").unwrap();
    eventually("all three warn", || {
        world.log().matches("not in the history yet").count() >= 3
    });
    eventually("it is notified", || !notices().is_empty());
    world.captain.call("next", "And this?", "why").unwrap();
    eventually("the next is notified", || {
        notices().iter().any(|it| it["need"]["id"] == "next")
    });
    world.captain.remove("ask").unwrap();
    watches
        .iter()
        .for_each(|it| drop(it.until("captain", |home| card(home, "ask").is_null())));
    drop(lock);
    let stored = || {
        let database = rusqlite::Connection::open(world.path(DATABASE)).unwrap();
        database
            .query_row("SELECT count(*) FROM events", [], |row| row.get::<_, u8>(0))
            .unwrap_or(0)
    };
    eventually("the events are written", || stored() >= 3);
    let mut lines = log(&world);
    lines.sort();
    assert_eq!(
        lines,
        [
            "captain/ask call",
            "captain/ask call ended",
            "captain/next call"
        ]
    );
    assert_eq!(notices().len(), 2);
}

#[test]
fn by_default_all_that_is_the_captains_turn_is_notified_with_its_question() {
    let world = World::default();
    let notices = notify_to_a_file(&world, "");
    world.captain.call("ask", "Which?", "red or blue").unwrap();
    world
        .captain
        .start("asks", "Work", "needs-decision: left or right?")
        .unwrap();
    world
        .captain
        .start("ready", "Work", "done: checks green")
        .unwrap();
    let _watch = world.watch(&[]);
    eventually("all three are notified", || notices().len() == 3);
    let mut bodies: Vec<String> = notices()
        .iter()
        .map(|it| it["body"].as_str().unwrap().into())
        .collect();
    bodies.sort();
    assert_eq!(
        bodies,
        [
            "Which? · red or blue",
            "Work · checks green",
            "Work · left or right?"
        ]
    );
}

#[test]
fn a_lost_host_is_said_to_be_back() {
    let world = World::default();
    let notices = notify_to_a_file(&world, "on = ['needs', 'lost']");
    world.agent_mate("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    let _watch = world.watch(&[]);
    eventually("the loss is notified", || notices().len() == 1);
    world.fleet.set_reachable("reef-host", true).unwrap();
    eventually("the return is notified", || notices().len() == 2);
    assert_eq!(
        [&notices()[0]["event"], &notices()[1]["event"]],
        ["lost", "back"]
    );
}

#[test]
fn a_long_history_is_read_to_its_end() {
    let world = World::default();
    assert_eq!(log(&world), [""; 0]);
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4500)
        INSERT INTO events SELECT NULL, unixepoch() - i, 'h', 't' || i, '{\"kind\":\"landed\"}' FROM n";
    rusqlite::Connection::open(world.path(DATABASE))
        .unwrap()
        .execute(fill, [])
        .unwrap();
    assert_eq!(log(&world).len(), 4500);
    let web = Web::start(&world);
    let phone = WebClient::pair(&web.link);
    let older = phone
        .get("/history")
        .is(200, "t200<")
        .after("class=\"more\" href=\"");
    phone.get(&older).is(200, "t201<").is(200, "t400<");
}

#[test]
fn a_watcher_that_was_frozen_prints_nothing_old_as_current() {
    let world = World::default();
    let home = world.agent_mate("reef");
    let watch = world.watch(&[]);
    watch.until_fresh("reef");
    watch.running.process().signal(Signal::STOP);
    home.call("old", "Which?", "why").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(13));
    home.remove("old").unwrap();
    home.call("new", "And this?", "why").unwrap();
    watch.take_history("reef");
    watch.running.process().signal(Signal::CONT);
    watch.until("reef", |home| {
        home["current"] == true && !card(home, "new").is_null()
    });
    let lines = watch.take_history("reef").split_off(1);
    assert!(
        lines
            .iter()
            .all(|home| home["current"] == false || !card(home, "new").is_null()),
        "{lines:#?}"
    );
}

#[test]
fn a_team_sees_who_answered_first_and_that_the_call_is_closed() {
    let (office, [first, second, viewer]) = (World::default(), [(); 3].map(|()| World::default()));
    office.captain.call("ask", "Which?", "why").unwrap();
    let server = Server::start(&office);
    for (deck, name, role) in [
        (&first, "dana", "captain"),
        (&second, "eli", "captain"),
        (&viewer, "wall", "viewer"),
    ] {
        deck.log_in(&server, &office.invite(name, role, &[]));
        deck.config(&format!("server = '{}'", server.address));
    }
    eventually("the call is on record", || {
        log(&viewer) == ["captain/ask call"]
    });
    first
        .deck(&["answer", "ask", "--text", "red", "--release"])
        .ends(0, "");
    second
        .deck(&["answer", "ask", "--text", "blue", "--done"])
        .ends(1, "dana has answered it already: “red”");
    eventually("it is closed", || {
        log(&viewer) == ["captain/ask call", "captain/ask call ended"]
    });
}

#[test]
fn a_landing_is_notified_to_whoever_asks_for_that() {
    let world = World::default();
    let notices = notify_to_a_file(&world, "on = ['landed']");
    world.captain.start("work", "Work", "working: on").unwrap();
    world.deck(&["log"]).ends(0, "");
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    world.captain.land("work", "Work", 7).unwrap();
    eventually("it is told", || {
        notices().iter().any(|it| it["event"] == "landed")
    });
}
