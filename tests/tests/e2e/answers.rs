//! Answers, receipts, messages and notifications: nothing lost, doubled or sent to the wrong home.

use crate::{every_route, prepend, receipt, until_receipt_is};
use fleet_tests::*;
use sample::{Home, Pane};
use serde_json::Value;
use std::sync::Arc;

const HOLD: &str = "fm-captain-hold.sh";
const YES: [&str; 5] = ["answer", "reef/ask", "--text", "yes", "--done"];

fn reef() -> (World, Home) {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    (world, mate)
}

fn reef_with_first_mate() -> (World, Home, Arc<Pane>) {
    let (world, mate) = reef();
    let first_mate = world.first_mate(&mate);
    (world, mate, first_mate)
}

/// Makes the intake wait, before or after its work, until the file `go` exists.
fn pause_intake(mate: &Home, after: bool) {
    let wait = r#": >"$FM_HOME/paused"; while [ ! -e "$FM_HOME/go" ] && [ -d "$FM_HOME" ]; do sleep 0.05; done"#;
    let text = if after {
        format!(
            r#"if [ "$1" = answers ] && [ -z "$INNER" ]; then said=$(INNER=1 "$0" "$@"); {wait}; echo "$said"; exit; fi"#
        )
    } else {
        format!(r#"if [ "$1" = answers ]; then {wait}; fi"#)
    };
    prepend(mate, HOLD, &text);
}

#[test]
fn an_answer_reaches_only_its_own_home_and_wakes_it_once() {
    let world = World::default();
    let homes = every_route(&world);
    for (_, home) in &homes {
        home.call("ask", "Which?", "why").unwrap();
        home.call("gated", "Ship?", "go-ahead").unwrap();
    }
    world
        .deck(&["answer", "ask", "--text", "yes", "--done"])
        .ends(2, "agent/ask, fm-on/ask, local/ask");
    assert_eq!(
        world.deck(&["calls", "--json"]).ends(0, "").json()["calls"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
    for (label, home) in &homes {
        let first_mate = world.first_mate(home);
        let text = format!("it's $(for) {label} second\trow");
        world
            .deck(&[
                "answer",
                &format!("{}/ASK", label.to_uppercase()),
                "--text",
                &text,
                "--done",
            ])
            .ends(0, "the task is completed; the first mate was told");
        world
            .deck(&[
                "answer",
                &format!("{label}/gated"),
                "--text",
                "go",
                "--release",
            ])
            .ends(0, "the work is released");
        assert_eq!(
            home.read("state/intake.log"),
            format!("ask\tit's $(for) {label} second row\tdone\ngated\tgo\trelease\n")
        );
        let after = world.home(label);
        assert_eq!(
            (
                ids(&after, "landed"),
                ids(&after, "charted"),
                first_mate.heard().len()
            ),
            (vec!["ask".into()], vec!["gated".into()], 2)
        );
    }
    world.deck(&["calls"]).ends(0, "No open calls");
}

#[test]
fn what_would_go_wrong_is_refused_before_the_intake() {
    let (mut world, mate, first_mate) = reef_with_first_mate();
    let answer =
        |world: &World, text: &str| world.deck(&["answer", "reef/ask", "--text", text, "--done"]);
    answer(&world, &"东".repeat(2731)).ends(1, "8193 bytes");
    answer(&world, " ").ends(1, "empty");
    answer(&world, "Reconcile").ends(1, "not an answer");
    world.deck(&YES[..4]).ends(2, "--release");
    mate.call("ask", "Which, now?", "why").unwrap();
    answer(&world, "yes").ends(1, "has changed");
    mate.card("ask", r#""title":"t","options":[],"close":"release""#)
        .unwrap();
    answer(&world, "yes").ends(1, "has changed");
    answer(&world, "yes").ends(1, "needs --release");
    mate.card(
        "ask",
        r#""title":"t","options":[{"value":"eu","label":"Europe"}],"allow_freeform":false"#,
    )
    .unwrap();
    world.deck(&["calls", "ask"]).ends(
        0,
        "eu · Europe\n  answer  --text OPTION (--done or --release)",
    );
    assert_eq!(
        world.deck(&["calls", "ask", "--json"]).json()["decision"]["options"][0]["value"],
        "eu"
    );
    answer(&world, "europe").ends(1, "takes only one of eu");
    mate.card("ask", r#""title":"t","options":[]"#).unwrap();
    world.config("[[home]]\nlabel = 'Reef'\nread_only = true");
    world
        .deck(&["answer", "reef/ask", "--text", "yes", "--release"])
        .ends(1, "read_only");
    world.config("");
    world.env.push(("FLEET_DECK_READ_ONLY", "yes".into()));
    world
        .deck(&["message", "--home", "reef", "hello"])
        .ends(1, "read_only");
    assert_eq!(
        (mate.read("state/intake.log"), first_mate.heard().len()),
        (String::new(), 0)
    );
}

#[test]
fn nothing_is_sent_without_a_receipt() {
    let (world, mate) = reef();
    world.write(
        ".local/state/fleet-deck/deck.db/file",
        "a folder is in its place",
    );
    world
        .deck(&YES)
        .ends(1, "nothing was sent")
        .ends(1, "deck.db");
    assert_eq!(mate.read("state/intake.log"), "");
    assert!(world.deck(&["receipts"]).stderr.contains("deck.db"));
}

#[test]
fn reconcile_is_sent_only_where_the_intake_knows_it() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let name = format!("{label}/ask");
        home.call("ask", "Which?", "why").unwrap();
        sample::write_program(
            &home.dir.join("bin").join(HOLD),
            &home
                .read(&format!("bin/{HOLD}"))
                .replace("reconcile-requests", "unborn"),
        )
        .unwrap();
        world
            .deck(&["reconcile", &name])
            .ends(1, "takes no reconcile requests");
        home.install_scripts().unwrap();
        world
            .deck(&["reconcile", &name, "--note", "still?"])
            .ends(0, "a re-check is requested");
        assert_eq!(home.read("state/intake.log"), "ask\tstill?\treconcile\n");
    }
    world.deck(&["calls"]).ends(0, "No open calls");
    assert_eq!(card(&world.home("agent"), "ask")["answered"], true);
}

#[test]
fn a_wake_can_be_turned_off_left_to_the_intake_or_fail() {
    let (mut world, mate) = reef();
    world.deck(&YES).ends(
        0,
        "the task is completed; the first mate was not told: no first mate is running",
    );
    let first_mate = world.first_mate(&mate);
    mate.call("ask", "Which now?", "why").unwrap();
    prepend(&mate, HOLD, "wake_answer_owner() { :; }");
    world.deck(&["calls"]).ends(0, "Which now?");
    world.deck(&YES).ends(0, "the first mate was told");
    mate.install_scripts().unwrap();
    mate.call("ask", "And which now?", "why").unwrap();
    world.deck(&["calls"]).ends(0, "And which now?");
    world.env.push(("FM_FLOW_WAKE", "0".into()));
    world.deck(&YES).ends(0, "the task is completed (");
    assert_eq!(first_mate.heard().len(), 0);
}

#[test]
fn a_held_answer_is_delivered_once_and_only_if_unchanged_and_not_cancelled() {
    let (world, mate, first_mate) = reef_with_first_mate();
    ["changed", "gated", "cancelled", "lapsed"]
        .iter()
        .for_each(|key| mate.call(key, "Which?", "why").unwrap());
    mate.card("gated", r#""title":"t","options":[],"close":"release""#)
        .unwrap();
    world.home("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    world.deck(&YES).ends(1, "--hold");
    let hold = |key: &str| {
        world
            .deck(&["answer", key, "--text", "yes", "--done", "--hold", "--json"])
            .ends(0, "when that returns")
            .json()["receipt"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let [.., cancelled, lapsed] = ["ask", "changed", "gated", "cancelled", "lapsed"].map(hold);
    world
        .deck(&["answer", "ask", "--text", "no", "--done", "--hold"])
        .ends(1, "is being held");
    world
        .deck(&["receipts", "--cancel", &cancelled])
        .ends(0, "cancelled by");
    let database = rusqlite::Connection::open(world.path(".local/state/fleet-deck/deck.db"));
    let age = "UPDATE receipts SET body = json_set(body, '$.created_at', created_at - 86401) \
               WHERE id = ?";
    assert_eq!(database.unwrap().execute(age, [lapsed]), Ok(1));
    mate.call("changed", "Something else?", "why").unwrap();

    let (decks, unmounted) = (
        [world.watch(&[]), world.watch(&[])],
        mate.dir.with_extension("unmounted"),
    );
    std::fs::rename(&mate.dir, &unmounted).unwrap();
    world.fleet.set_reachable("reef-host", true).unwrap();
    decks
        .iter()
        .for_each(|deck| drop(deck.until("reef", |home| home["data"] == "failing")));
    std::fs::rename(unmounted, &mate.dir).unwrap();
    eventually("each is settled", || {
        let receipts = world.deck(&["receipts"]).stdout;
        let outcomes = ["was told", "has changed", "needs --release", "it lapsed"];
        outcomes.map(|words| receipts.matches(words).count()) == [1; 4]
    });
    assert_eq!(
        (mate.read("state/intake.log"), first_mate.heard().len()),
        ("ask\tyes\tdone\n".into(), 1)
    );
}

#[test]
fn a_send_that_is_cut_short_is_settled_by_the_next_deck() {
    for (after, kill_the_deck) in [(false, false), (true, false), (false, true), (true, true)] {
        let (world, mate, first_mate) = reef_with_first_mate();
        pause_intake(&mate, after);
        let mut sender = world.start("deck", &YES);
        eventually("the intake has paused", || mate.dir.join("paused").exists());
        assert_eq!(receipt(&world)["state"], "sending");
        if kill_the_deck {
            sender.process()
        } else {
            world.remote_process("reef")
        }
        .signal(Signal::KILL);
        assert_eq!(sender.exit_code(), (!kill_the_deck).then_some(4));
        mate.write("go", "").unwrap();
        eventually("the intake has ended", || {
            !mate.read("state/intake.log").is_empty()
        });
        let _deck = world.watch(&[]);
        until_receipt_is(&world, "owner notified");
        assert_eq!(
            (mate.read("state/intake.log"), first_mate.heard().len()),
            ("ask\tyes\tdone\n".into(), 1)
        );
    }
}

#[test]
fn an_intake_that_outlives_its_agent_is_not_run_beside_its_retry() {
    let (world, mate, _first_mate) = reef_with_first_mate();
    pause_intake(&mate, false);
    prepend(&mate, HOLD, r#"echo "$1" >>"$FM_HOME/runs""#);
    let mut sender = world.start("deck", &YES);
    eventually("the intake has paused", || mate.dir.join("paused").exists());
    world.remote_process("reef").signal(Signal::KILL);
    assert_eq!(sender.exit_code(), Some(4));

    until_receipt_is(&world, "sending");
    let runs = || mate.read("runs").matches("answers").count();
    assert!(!within(std::time::Duration::from_secs(2), || runs() > 1));
    mate.write("go", "").unwrap();
    until_receipt_is(&world, "owner notified");
    assert_eq!(runs(), 1);
    assert_eq!(mate.read("state/intake.log"), "ask\tyes\tdone\n");
}

#[test]
fn an_answer_that_never_reached_the_intake_is_replayed() {
    let world = World::default();
    let mate = world.remote_mate("reef");
    world.first_mate(&mate);
    mate.call("ask", "Which?", "why").unwrap();
    prepend(
        &mate,
        HOLD,
        r#"[ "$1" != answers ] || [ -e "$FM_HOME/tried" ] || { : >"$FM_HOME/tried"; exit 255; }"#,
    );
    world.deck(&YES).ends(4, "outcome unknown");
    let _deck = world.watch(&[]);
    until_receipt_is(&world, "owner notified");
    assert_eq!(mate.read("state/intake.log"), "ask\tyes\tdone\n");
}

#[test]
fn of_two_decks_answering_at_once_one_is_refused() {
    let (world, mate, first_mate) = reef_with_first_mate();
    pause_intake(&mate, false);
    let mut decks = ["yes", "no"]
        .map(|text| world.start("deck", &["answer", "reef/ask", "--text", text, "--done"]));
    eventually("one is refused", || {
        world.log().contains("has decided it first")
    });
    mate.write("go", "").unwrap();
    let mut codes = decks.each_mut().map(|deck| deck.exit_code());
    codes.sort();
    assert_eq!(
        (
            codes,
            mate.read("state/intake.log").lines().count(),
            first_mate.heard().len()
        ),
        ([Some(0), Some(1)], 1, 1)
    );
}

#[test]
fn a_message_is_never_sent_twice() {
    let world = World::default();
    world.first_mate(&world.remote_mate("reef"));
    prepend(
        &world.captain,
        "fm-send.sh",
        r#"echo "$2" >>"$FM_HOME/typed"; while [ ! -e "$FM_HOME/go" ] && [ -d "$FM_HOME" ]; do sleep 0.05; done"#,
    );
    let sender = world.start(
        "deck",
        &["message", "--home", "reef", "--", "--key", "Enter"],
    );
    eventually("it is typed", || !world.captain.read("typed").is_empty());
    drop(sender);
    world.captain.write("go", "").unwrap();
    let _deck = world.watch(&[]);
    eventually("it is given up", || {
        receipt(&world)["verdict"]
            .to_string()
            .contains("not sent again")
    });
    assert_eq!(world.captain.read("typed"), "Captain: --key Enter \n");
}

#[test]
fn each_call_is_notified_once_and_a_notifier_that_failed_is_tried_again() {
    let (world, mate) = reef();
    let herdr = MockHerdr::start(&world.fleet.account());
    world.config("[notify]\non = ['call', 'failed']\ncommand = 'cd ~/firstmate && test -e mended && cat >>events'");
    let told = || {
        world
            .captain
            .read("events")
            .lines()
            .map(|line| {
                serde_json::from_str::<Value>(line).unwrap()["title"]
                    .as_str()
                    .unwrap()
                    .to_owned()
            })
            .collect::<Vec<_>>()
    };
    let deck = world.watch(&[]);
    eventually("the failure is reported", || {
        world.log().contains("notify command failed") && herdr.asked("notification.show").len() == 1
    });
    world.captain.write("mended", "").unwrap();
    eventually("it is tried again", || told().len() == 1);
    let decks = [deck, world.watch(&[]), world.watch(&[])];
    decks.iter().for_each(|deck| drop(deck.until_fresh("reef")));
    mate.start("work", "Work", "failed: red").unwrap();
    eventually("the task is told", || told().len() == 2);
    mate.call("second", "Which?", "why").unwrap();
    eventually("the call is told", || {
        told().len() >= 3 && herdr.asked("notification.show").len() >= 3
    });
    assert_eq!(
        told(),
        [
            "Captain's Call: reef/ask",
            "Task failed: reef/work",
            "Captain's Call: reef/second"
        ]
    );
}
