//! Going through the needs quickly, with nothing chosen for the captain.

use fleet_tests::*;

const OPTIONS: &str = r#""close":"done","options":[{"value":"eu","label":"Europe"},{"value":"us","label":"America"}]"#;

#[test]
fn a_plain_go_ahead_takes_three_keys_and_a_call_with_options_takes_none() {
    let world = World::default();
    world.config("undo_secs = 0\nwake_owner = false");
    world
        .captain
        .call_made_ago(90, "ship", "Ship the invoices?", "why", "")
        .unwrap();
    world.captain.card("region", OPTIONS).unwrap();
    world
        .captain
        .call_made_ago(10, "region", "Which region?", "why", "")
        .unwrap();
    let mut deck = Terminal::open(&world, &[], 80, 24);
    deck.see("2 need you")
        .press("c")
        .see("! go ahead")
        .press("!")
        .see("Answer: Go ahead.")
        .press("\r");
    deck.see("1 needs you")
        .press("!")
        .see("America")
        .press("\r")
        .see("Pick an option");
    eventually("it is recorded", || {
        world.captain.read("state/intake.log") == "ship\tGo ahead.\trelease\n"
    });
    deck.press(" \r")
        .see("nothing needs you")
        .press("R")
        .see("Europe");
}

#[test]
fn a_call_keeps_its_options_while_its_host_is_offline() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    mate.card("region", OPTIONS).unwrap();
    mate.call("region", "Which region?", "why").unwrap();
    let watch = world.watch(&[]);
    eventually("its card is copied", || {
        let database = rusqlite::Connection::open(world.path(".local/state/fleet-deck/deck.db"));
        database.is_ok_and(|it| {
            it.prepare("SELECT 1 FROM copies")
                .is_ok_and(|mut it| it.exists([]).unwrap_or(false))
        })
    });
    watch.until_fresh("reef");
    world.home("reef");
    drop(watch);
    world.fleet.set_reachable("reef-host", false).unwrap();
    assert!(
        world
            .deck(&["calls", "reef/region"])
            .stdout
            .contains("Europe")
    );
    world
        .deck(&[
            "answer",
            "reef/region",
            "--text",
            "asia",
            "--done",
            "--hold",
        ])
        .ends(1, "eu");
    world
        .deck(&["answer", "reef/region", "--text", "eu", "--done", "--hold"])
        .ends(0, "held");
    world.deck(&["undo"]).ends(0, "");
}

#[test]
fn a_phone_is_left_alone_while_its_captain_is_at_a_terminal_board() {
    use std::io::{BufRead, BufReader, Write};
    let (world, ntfy) = (
        World::default(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    world.config(&format!(
        "[web]\nntfy = 'http://{}/topic'",
        ntfy.local_addr().unwrap()
    ));
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    client.see("/wall", "Nothing needs you");
    let mut deck = Terminal::open(&world, &[], 80, 24);
    deck.see("nothing needs you")
        .press("T")
        .see("Nothing is known");
    for id in ["seen", "left"] {
        world.captain.call(id, "Which?", "why").unwrap();
        client.see("/wall", id);
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    world.captain.remove("seen").unwrap();
    client.see("/wall", "1 needs you");
    deck.press("\x03").exit_code();
    ntfy.set_nonblocking(true).unwrap();
    let mut request = String::new();
    eventually("ntfy is told", || {
        ntfy.accept().is_ok_and(|(mut stream, _)| {
            stream.set_nonblocking(false).unwrap();
            BufReader::new(&stream).read_line(&mut request).unwrap();
            stream
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
                .is_ok()
        })
    });
    assert!(request.contains("captain%2Fleft"), "{request}");
}
