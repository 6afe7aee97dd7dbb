//! Trouble with what is stored costs as little as it can, is named, and heals.

use crate::until_receipt_is;
use fleet_tests::*;
use std::fs;

#[test]
fn a_receipt_that_cannot_be_read_costs_no_held_answer() {
    let world = World::default();
    let reef = world.agent_mate("reef");
    for call in ["first", "second"] {
        reef.call(call, "Which?", "why").unwrap();
    }
    world.home("reef");
    world.fleet.set_reachable("reef-host", false).unwrap();
    for call in ["first", "second"] {
        world
            .deck(&["answer", call, "--text", "yes", "--done", "--hold"])
            .ends(0, "held");
    }
    let database =
        rusqlite::Connection::open(world.path(".local/state/fleet-deck/deck.db")).unwrap();
    let from_a_newer_deck =
        "UPDATE receipts SET body = json_set(body, '$.verb', 'scuttle') WHERE task = 'second'";
    assert_eq!(database.execute(from_a_newer_deck, []), Ok(1));
    let listed = world.deck(&["receipts"]).ends(0, "reef/first");
    assert!(listed.stderr.contains("cannot be read"), "{listed:?}");

    world.fleet.set_reachable("reef-host", true).unwrap();
    until_receipt_is(&world, "recorded");
    assert_eq!(reef.read("state/intake.log"), "first\tyes\tdone\n");
    let kept = "SELECT count(*) FROM receipts WHERE body LIKE '%scuttle%'";
    assert_eq!(database.query_row(kept, [], |row| row.get(0)), Ok(1));
}

#[test]
fn tokens_that_cannot_be_read_for_a_while_revoke_nobody() {
    let office = World::default();
    office.captain.call("ask", "Which coral?", "why").unwrap();
    let server = Server::with_web(&office);
    office.log_in(&server, &office.invite("dana", "viewer", &[]));
    let wall = WebClient::of_member(&office, "wall", "viewer", &[]);
    let watch = office.watch(&["--server", &server.address]);
    watch.until_fresh("captain");

    let file = office.path(".local/state/fleet-deck/server/tokens.json");
    let tokens = fs::read(&file).unwrap();
    fs::write(&file, "{").unwrap();
    eventually("the browser is told", || wall.get("/wall").status == 503);
    let page = wall.get("/wall").is(503, "tokens");
    assert!(page.headers.contains_key("refresh") && !page.body.contains("Pair this"));
    let home = watch
        .until("captain", |home| home["current"] == false)
        .to_string();
    assert!(!home.contains("revoked"), "{home}");

    fs::write(&file, tokens).unwrap();
    wall.see("/wall", "Which coral?");
    watch.until("captain", |home| home["current"] == true);
}

#[test]
fn on_a_team_board_a_dismissal_is_a_persons_and_the_first_mates_time_is_the_servers() {
    let (office, laptop, desktop) = (World::default(), World::default(), World::default());
    office.config("first_mate_secs = 0");
    office.captain.scout("survey", "Survey", "# Found").unwrap();
    office
        .captain
        .start("work", "Work", "needs-decision: which colour?")
        .unwrap();
    let server = Server::start(&office);
    let dana = office.invite("dana", "captain", &[]);
    office.log_in(&server, &office.invite("eli", "captain", &[]));
    for device in [&laptop, &desktop] {
        device.log_in(&server, &dana);
    }
    let deck = |world: &World, command: &[&str]| {
        world.deck(&[&["--server", &server.address], command].concat())
    };
    eventually("both are the captain's", || {
        let needs = deck(&laptop, &["needs"]).stdout;
        needs.contains("survey") && needs.contains("which colour?")
    });
    deck(&laptop, &["dismiss", "survey"]).ends(0, "");
    let lists_it = |world| {
        deck(world, &["needs"])
            .ends(0, "which colour?")
            .stdout
            .contains("survey")
    };
    assert_eq!(
        [&laptop, &desktop, &office].map(lists_it),
        [false, false, true]
    );
}

#[test]
fn a_dial_out_agent_that_names_no_protocol_is_turned_away() {
    let office = World::default();
    let server = Server::start(&office);
    office.log_in(&server, &office.invite("dana", "viewer", &[]));
    let invitation = office.invite("laptop", "host", &[]);
    let _old = rogue::dial(
        &server.address,
        &invitation,
        "/home",
        rogue::Trick::NoProtocol,
    );
    eventually("the board says why", || {
        let status = office.deck(&["--server", &server.address, "status"]);
        assert!(!status.stdout.contains("forged"));
        (status.stdout + &status.stderr).contains("older than this server")
    });
}
