//! The first mate hears of every decision, once, or the captain can see that it has not.

use crate::{every_route, prepend, receipt};
use fleet_tests::*;
use serde_json::json;

fn answer(world: &World, label: &str) -> Ran {
    world.deck(&[
        "answer",
        &format!("{label}/ask"),
        "--text",
        "yes",
        "--release",
    ])
}

#[test]
fn a_note_is_queued_acknowledged_and_replied_to_on_every_route() {
    let world = World::default();
    let homes = [("captain", world.captain.clone())]
        .into_iter()
        .chain(every_route(&world));
    for (label, home) in homes {
        home.make_late().unwrap();
        let first_mate = world.first_mate(&home);
        home.call("ask", "Which?", "why").unwrap();
        answer(&world, label).ends(0, "in the first mate's inbox, not yet acknowledged");
        let [note] = &home.notes()[..] else {
            panic!("{label}: {:?}", home.notes())
        };
        assert!(
            note.text
                .contains("answered ask: \"yes\". Its hold is released"),
            "{note:?}"
        );
        assert_eq!(receipt(&world)["first_mate"], "queued");
        home.acknowledge(note).unwrap();
        assert_eq!(receipt(&world)["first_mate"], "acknowledged");
        home.reply_to(note, "Aye, \"captain\".").unwrap();
        world
            .deck(&["thread", "--home", label])
            .ends(0, "first mate · by its inbox: Aye, \"captain\".");
        assert_eq!(first_mate.heard(), [""; 0]);
    }
}

#[test]
fn the_captains_own_first_mate_is_told_in_herdr() {
    let world = World::default();
    let herdr = MockHerdr::start(&world.fleet.account());
    let first_mate = world.first_mate(&world.captain);
    herdr.take_in(&first_mate, &world.captain.dir);
    world.captain.call("ask", "Which?", "why").unwrap();
    answer(&world, "captain").ends(0, "the first mate was told");
    assert_eq!(
        (
            first_mate.heard().len(),
            herdr.asked("pane.send_input").len()
        ),
        (1, 2)
    );
}

#[test]
fn an_untold_decision_is_a_need_until_it_is_told_again() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    answer(&world, "captain")
        .ends(0, "the first mate was not told")
        .ends(0, "start it there");
    let need = world.deck(&["needs", "--json"]).json()["needs"][0].take();
    assert_eq!(
        (&need["kind"], &need["turn"]),
        (&json!("undelivered"), &json!("captain"))
    );
    let again = [
        "receipts",
        "--tell-again",
        need["receipt"]["id"].as_str().unwrap(),
    ];
    world.deck(&again).ends(1, "was not told");

    let first_mate = world.first_mate(&world.captain);
    world.deck(&again).ends(0, "the first mate was told");
    world.deck(&again).ends(1, "has been told");
    world.deck(&["needs"]).ends(0, "Nothing needs you");
    assert_eq!(first_mate.heard().len(), 1);
}

#[test]
fn an_untold_decision_lines_up_with_the_calls_and_is_told_again_from_the_board() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    answer(&world, "captain").ends(0, "the first mate was not told");
    world.captain.call("next", "And then?", "why").unwrap();

    let mut screen = Terminal::open(&world, &[], 100, 30);
    screen.see("2 need you").press("c");
    screen
        .see("! undelivered captain/ask")
        .see("⚑ call        captain/next");
    screen.press("/ask\r").see_no("captain/next");
    screen
        .press("\r")
        .see("esc no")
        .press("y")
        .see("was not told")
        .see_no("esc no");
}

#[test]
fn a_note_that_nobody_acknowledges_becomes_a_need_and_is_kept_once() {
    let world = World::default();
    world.config("first_mate_secs = 0\n[[home]]\nlabel = 'captain'\nfirst_mate_pane = 'main:0'");
    world.captain.make_late().unwrap();
    let first_mate = world.first_mate(&world.captain);
    world.captain.call("ask", "Which?", "why").unwrap();
    answer(&world, "captain").ends(0, "inbox");
    eventually("it is listed", || {
        world
            .deck(&["needs"])
            .stdout
            .contains("has not acknowledged")
    });
    let id = receipt(&world)["id"].take();
    world
        .deck(&["receipts", "--tell-again", id.as_str().unwrap()])
        .ends(0, "reminded in its pane");
    let typed = first_mate.heard().concat();
    assert!(
        typed.contains("waits in your inbox") && !typed.contains("ask"),
        "{typed}"
    );
    let [note] = &world.captain.notes()[..] else {
        panic!("{:?}", world.captain.notes())
    };
    world.captain.acknowledge(note).unwrap();
    world.deck(&["needs"]).ends(0, "Nothing needs you");
}

#[test]
fn an_acknowledgement_is_found_among_more_notes_than_an_inbox_lists() {
    let world = World::default();
    world.captain.make_late().unwrap();
    for number in 0..25 {
        world
            .captain
            .write(&format!("state/inbox/handled/a-{number}.note"), "")
            .unwrap();
    }
    world.deck(&["message", "hello"]).ends(0, "inbox");
    world
        .captain
        .acknowledge(&world.captain.notes()[0])
        .unwrap();
    assert_eq!(receipt(&world)["first_mate"], "acknowledged");
}

#[test]
fn two_texts_are_never_typed_into_one_pane_at_once() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    let mut senders = [(); 3].map(|()| world.start("deck", &["message", "Hello there"]));
    assert_eq!(senders.each_mut().map(Running::exit_code), [Some(0); 3]);
    assert_eq!(first_mate.heard(), ["Hello there"; 3]);
}

#[test]
fn an_inbox_that_would_store_our_flags_as_text_is_not_used() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    let first_mate = world.first_mate(&mate);
    let older = "#!/bin/sh\necho \"$*\" >>\"$FM_HOME/notes\"\n";
    sample::write_program(&mate.dir.join("bin/fm-inbox.sh"), older).unwrap();
    world
        .deck(&["message", "--home", "reef", "hello"])
        .ends(0, "the first mate was told");
    assert!(!mate.read("notes").contains("hello"));
    assert_eq!(first_mate.heard(), ["Captain: hello"]);
}

#[test]
fn a_limited_token_learns_nothing_of_the_parent_through_which_it_speaks() {
    let (office, laptop) = (World::default(), World::default());
    let mate = office.remote_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    office.first_mate(&mate);
    prepend(
        &office.captain,
        "fm-send.sh",
        "echo no pane in the secret parent >&2; exit 1",
    );
    let server = Server::start(&office);
    laptop.log_in(
        &server,
        &office.invite("dana", "captain", &["--home", "reef"]),
    );
    laptop.config(&format!("server = '{}'", server.address));
    let told = [
        laptop
            .deck(&["message", "hello", "--json"])
            .ends(1, "refused"),
        answer(&laptop, "reef").ends(0, "was not told"),
        laptop.deck(&["receipts", "--json"]),
        laptop.deck(&["needs", "--json"]),
        laptop.deck(&["log", "--json"]),
    ];
    assert!(told[4].stdout.contains("answer"));
    assert!(told[3].stdout.contains("undelivered"));
    assert!(!format!("{told:?}").contains("secret"), "{told:#?}");
}
