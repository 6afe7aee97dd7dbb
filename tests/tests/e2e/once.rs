//! An answer reaches the question that its author read, once, whatever is lost on the way.

use crate::{prepend, until_receipt_is};
use fleet_tests::*;
use sample::Home;

const HOLD: &str = "fm-captain-hold.sh";

fn release(world: &World, text: &str, flags: &[&str]) -> Ran {
    world.deck(&[&["answer", "reef/gate", "--text", text, "--release"], flags].concat())
}

fn gated(world: &World, has_agent: bool) -> Home {
    let mate = if has_agent {
        world.agent_mate("reef")
    } else {
        world.remote_mate("reef")
    };
    mate.call("gate", "Ship?", "to staging?").unwrap();
    world.first_mate(&mate);
    mate
}

/// Holds a released task again as Firstmate does, with its record kept under it.
fn hold_again(mate: &Home, reason: &str) {
    let mut hold = std::process::Command::new(mate.dir.join("bin").join(HOLD));
    let held = hold
        .args(["hold", "gate", "--reason", reason])
        .env("FM_HOME", &mate.dir);
    assert!(held.output().unwrap().status.success());
}

#[test]
fn the_same_command_again_does_not_answer_the_next_question() {
    for next_question in ["to production?", "to staging?"] {
        let world = World::default();
        let mate = gated(&world, true);
        release(&world, "yes", &[]).ends(0, "released");
        hold_again(&mate, next_question);
        // That reads the home into the cache, and shows no question.
        world.deck(&["doctor"]);
        release(&world, "yes", &[])
            .ends(1, "has changed")
            .ends(1, next_question);
        assert_eq!(mate.read("state/intake.log").lines().count(), 1);
        world.deck(&["calls"]).ends(0, next_question);
        release(&world, "yes", &[]).ends(0, "released");
    }
}

#[test]
fn a_digest_binds_an_answer_to_one_question() {
    let world = World::default();
    let mate = gated(&world, true);
    let digest = || world.deck(&["needs", "--json"]).json()["needs"][0]["digest"].take();
    let first = digest();
    hold_again(&mate, "to production?");
    let second = digest();
    let refused = release(
        &world,
        "yes",
        &["--digest", first.as_str().unwrap(), "--json"],
    )
    .ends(1, "has changed");
    assert!(
        refused.json()["error"]
            .as_str()
            .unwrap()
            .contains("to production?")
    );
    release(&world, "yes", &["--digest", second.as_str().unwrap()]).ends(0, "released");
    hold_again(&mate, "to production?");
    release(&world, "yes", &["--digest", second.as_str().unwrap()]).ends(1, "has changed");
}

#[test]
fn a_reply_means_the_question_that_was_printed() {
    let world = World::default();
    world.captain.make_late().unwrap();
    world
        .captain
        .start("work", "Work", "needs-decision: delete the temp files?")
        .unwrap();
    world.deck(&["needs"]).ends(0, "temp files");
    world
        .captain
        .status("work", "needs-decision: drop the table?")
        .unwrap();
    world
        .deck(&["reply", "work", "--text", "yes"])
        .ends(1, "drop the table?");
    assert_eq!(world.captain.notes().len(), 0);
    world
        .deck(&["reply", "work", "--text", "no"])
        .ends(0, "inbox");
}

#[test]
fn a_second_answer_is_refused_while_the_first_may_have_arrived() {
    let world = World::default();
    let mate = gated(&world, false);
    prepend(&mate, HOLD, "exit 255");
    release(&world, "yes", &[]).ends(4, "outcome unknown");
    world.fleet.set_reachable("reef-host", false).unwrap();
    release(&world, "no", &["--hold"]).ends(1, "may have arrived");
}

#[test]
fn a_replay_does_not_release_a_task_that_is_held_again_in_the_same_words() {
    let world = World::default();
    let mate = gated(&world, false);
    prepend(
        &mate,
        HOLD,
        r#"[ -n "$INNER" ] || { INNER=1 "$0" "$@" >/dev/null; exit 255; }"#,
    );
    release(&world, "yes", &[]).ends(4, "outcome unknown");
    mate.install_scripts().unwrap();
    hold_again(&mate, "to staging?");
    let _deck = world.watch(&[]);
    until_receipt_is(&world, "owner notified");
    assert_eq!(mate.read("state/intake.log").lines().count(), 1);
    world.deck(&["calls"]).ends(0, "reef/gate");
}

#[test]
fn an_answer_to_a_frozen_server_is_stored_and_then_settled() {
    let (office, laptop) = (World::default(), World::default());
    let mate = gated(&office, true);
    let server = Server::start(&office);
    laptop.log_in(&server, &office.invite("dana", "captain", &[]));
    laptop.config(&format!("server = '{}'\nundo_secs = 0", server.address));
    let mut terminal = Terminal::open(&laptop, &[], 100, 30);
    terminal
        .see("1 call")
        .press("\r")
        .see("Release the task")
        .press("yes\x1b[B\x1b[B ")
        .see("releases hold");
    server.running.process().signal(Signal::STOP);
    terminal.press("\r").see("1 unconfirmed");
    drop(terminal);
    server.running.process().signal(Signal::CONT);
    until_receipt_is(&laptop, "owner notified");
    assert_eq!(mate.read("state/intake.log"), "gate\tyes\trelease\n");
}

#[test]
fn text_that_was_typed_and_not_confirmed_has_an_unknown_outcome() {
    let world = World::default();
    world.config("controls = true");
    let mate = gated(&world, false);
    mate.start("work", "Work", "working: on").unwrap();
    world.worker(&mate, "work");
    prepend(
        &mate,
        "fm-send.sh",
        "echo 'error: (delivery unconfirmed; verdict=unknown)' >&2; exit 1",
    );
    world
        .deck(&["steer", "reef/work", "hello"])
        .ends(4, "outcome unknown");
    release(&world, "yes", &[]).ends(0, "the first mate may not have been told");
}

#[test]
fn no_intake_runs_without_its_lock() {
    let world = World::default();
    world.captain.call("gate", "Ship?", "why").unwrap();
    let answer = ["answer", "gate", "--text", "yes", "--release"];
    world.deck(&answer).ends(0, "released");
    let files = std::fs::read_dir(world.dir().join("run"))
        .unwrap()
        .map(|it| it.unwrap().path());
    for lock in files.filter(|file| file.extension().is_some_and(|it| it == "intake")) {
        std::fs::remove_file(&lock)
            .and_then(|()| std::fs::create_dir(lock))
            .unwrap();
    }
    world.captain.call("gate", "Ship again?", "why").unwrap();
    world.deck(&["calls"]).ends(0, "Ship again?");
    world.deck(&answer).ends(1, "lock cannot be taken");
    assert_eq!(world.captain.read("state/intake.log").lines().count(), 1);
}

#[test]
fn a_held_answer_that_is_delivered_at_the_start_raises_no_notice() {
    let world = World::default();
    let mate = gated(&world, true);
    world.config("[notify]\non = ['call']\ncommand = 'cat >>~/firstmate/events'");
    world.home("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    release(&world, "yes", &["--hold"]).ends(0, "held");
    world.fleet.set_reachable("reef-host", true).unwrap();
    let _deck = world.watch(&[]);
    until_receipt_is(&world, "owner notified");
    mate.call("next", "And this?", "why").unwrap();
    eventually("the next is told", || {
        world.captain.read("events").contains("reef/next")
    });
    assert_eq!(world.captain.read("events").lines().count(), 1);
}

#[test]
fn the_server_checks_the_card_and_records_the_label_and_the_name() {
    use fleet_proto::{Answer, Stage, action::What};
    let office = World::default();
    let mate = gated(&office, true);
    let options =
        r#""title":"t","options":[{"value":"cc-by","label":"CC-BY 4.0"}],"allow_freeform":false"#;
    mate.card("gate", options).unwrap();
    let home = office.home("reef");
    let (server, invitation) = (
        Server::start(&office),
        office.invite("dana", "captain", &[]),
    );
    office.log_in(&server, &invitation);
    office
        .deck(&["--server", &server.address, "status"])
        .ends(0, "");
    let submit = |text: &str| {
        let digest = card(&home, "gate")["hold"]["digest"]
            .as_str()
            .unwrap()
            .into();
        let answer = Answer {
            text: text.into(),
            digest,
            ..Answer::default()
        };
        let order = order(home["id"].as_str().unwrap(), "gate", What::Answer(answer));
        let sent = async {
            server
                .client(&invitation)
                .await
                .submit(signed(order, &invitation))
                .await
        };
        runtime().block_on(sent).unwrap().into_inner().stage()
    };
    assert_eq!(
        [submit("mit"), submit("cc-by")],
        [Stage::Refused, Stage::OwnerNotified]
    );
    let backlog = mate.read("data/backlog.md");
    assert!(
        backlog.contains("from dana") && backlog.contains("-> CC-BY 4.0"),
        "{backlog}"
    );
}
