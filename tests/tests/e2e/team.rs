//! The team server, with real decks and dial-out agents over TLS.

use fleet_tests::{rogue::Trick, *};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt, process::Command};

fn teammate(office: &World, server: &Server, name: &str, role: &str, flags: &[&str]) -> World {
    let mut laptop = World::default();
    laptop.log_in(server, &office.invite(name, role, flags));
    laptop
        .env
        .push(("FLEET_DECK_SERVER", server.address.clone().into()));
    laptop
}

fn labels(world: &World) -> Vec<String> {
    world.deck(&["status", "--json"]).json()["homes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|home| home["label"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_teammate_gets_the_same_board_and_a_captains_answer_is_audited() {
    let office = World::default();
    let mate = office.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    office.first_mate(&mate);
    let mut server = Server::start(&office);
    let (viewer, captain) = (
        teammate(&office, &server, "watcher", "viewer", &[]),
        teammate(&office, &server, "decider", "captain", &[]),
    );
    let cards = |world: &World| world.deck(&["status", "--json"]).ends(0, "").json()["all"].take();
    assert_eq!(cards(&viewer), cards(&office));

    let answer = ["answer", "reef/ask", "--text", "yes", "--done"];
    viewer.deck(&answer).ends(1, "viewer's token");
    captain.deck(&answer).ends(0, "the first mate was told");
    captain.deck(&["receipts"]).ends(0, "by decider");
    assert_eq!(
        (
            viewer.deck(&["receipts"]).stdout,
            mate.read("state/intake.log")
        ),
        ("No receipts.\n".into(), "ask\tyes\tdone\n".into())
    );
    let audit =
        fs::read_to_string(office.path(".local/state/fleet-deck/server/audit.jsonl")).unwrap();
    let steps: Vec<Value> = audit
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .map(|line| json!([line["who"], line["state"]]))
        .collect();
    assert_eq!(
        json!(steps),
        json!([
            ["watcher", "refused"],
            ["decider", "sending"],
            ["decider", "recorded"],
            ["decider", "owner notified"]
        ])
    );
    assert_eq!(server.stop(Signal::TERM), Some(0));
}

#[test]
fn secrets_stay_secret_and_another_certificate_is_refused() {
    let (office, laptop, stranger) = (World::default(), World::default(), World::default());
    let server = Server::start(&office);
    let invitation = office.invite("watcher", "viewer", &[]);
    let secret = invitation.split('.').nth(1).unwrap();
    let login = |text: &str| laptop.run("deck", &["login", &server.address], text);
    laptop
        .deck(&["--server", &server.address, "status"])
        .ends(2, "deck login");
    login("hello").ends(2, "not an invitation");
    login(&stranger.invite("watcher", "viewer", &[])).ends(1, "certificate is not the one");
    login(&invitation.replace(secret, &"0".repeat(64))).ends(1, "unknown or revoked");
    let said = login(&format!("\u{feff} {}\r\n", invitation.to_uppercase()))
        .ends(0, "Logged in as watcher");
    if cfg!(target_os = "linux") {
        assert!(said.stdout.contains("no keyring"));
        assert_eq!(
            laptop
                .path(".local/state/fleet-deck/logins.json")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }
    office
        .run(
            "aggregator",
            &["token", "add", "Watcher", "--role", "host"],
            "",
        )
        .ends(1, "revoke it first");
    let listed = office
        .run("aggregator", &["token", "list"], "")
        .ends(0, "watcher")
        .stdout;
    assert!(
        ![
            said.stdout,
            listed,
            office.log(),
            fs::read_to_string(office.path(".local/state/fleet-deck/server/tokens.json")).unwrap()
        ]
        .concat()
        .contains(secret)
    );
    laptop
        .deck(&["logout", &server.address])
        .ends(0, "Logged out");
    laptop
        .deck(&["--server", &server.address, "status"])
        .ends(2, "deck login");
}

#[test]
fn a_teammates_deck_outlives_the_server_and_not_its_token() {
    let office = World::default();
    office.captain.call("ask", "Which?", "why").unwrap();
    let mut server = Server::start(&office);
    let laptop = teammate(&office, &server, "watcher", "viewer", &[]);
    laptop.deck(&["status"]).ends(0, "ask");
    server.stop(Signal::KILL);
    Terminal::open(&laptop, &[], 120, 20)
        .see("team server unreachable, last seen")
        .see("Which?");
    let watch = laptop.watch(&[]);
    watch.until("captain", |home| {
        home["link"] == "offline" && ids(home, "captains_call") == ["ask"]
    });
    server.start_again(&office);
    watch.until_fresh("captain");
    office
        .run("aggregator", &["token", "revoke", "WATCHER"], "")
        .ends(0, "");
    watch.until("captain", |home| {
        home["link"] == "needs-login" && home["problem"].to_string().contains("revoked")
    });
}

#[test]
fn the_server_delivers_a_held_answer_with_nobody_watching() {
    let office = World::default();
    let mate = office.agent_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    office.home("reef");
    office.fleet.set_reachable("reef-host", false).unwrap();
    let server = Server::start(&office);
    teammate(&office, &server, "decider", "captain", &[])
        .deck(&["answer", "reef/ask", "--text", "yes", "--done", "--hold"])
        .ends(0, "held");
    office.fleet.set_reachable("reef-host", true).unwrap();
    eventually("it is delivered", || {
        mate.read("state/intake.log") == "ask\tyes\tdone\n"
    });
}

#[test]
fn a_host_that_dials_in_under_nohup_outlives_its_terminal() {
    let (office, laptop) = (World::default(), World::default());
    let server = Server::start(&office);
    let deck = teammate(&office, &server, "watcher", "viewer", &[]);
    let watch = deck.watch(&[]);
    laptop.write("invitation", &office.invite("skiff", "host", &[]));
    std::os::unix::fs::symlink(&laptop.captain.dir, laptop.path("shared")).unwrap();
    let mut command = Command::new("nohup");
    command
        .env_clear()
        .envs(laptop.env.clone())
        .arg(program("edge-agent"));
    command
        .args([
            "--connect",
            &server.address,
            "--home=deck=~/shared",
            "--invitation-file",
        ])
        .arg(laptop.path("invitation"));
    let mut agent = Running::start(command, &laptop.path("agent.log"));
    watch.until_fresh("deck@skiff");

    agent.process().signal(Signal::HUP);
    laptop.captain.call("ask", "Which?", "why").unwrap();
    watch.until("deck@skiff", |home| !card(home, "ask").is_null());
    assert!(!agent.has_ended());
}

#[test]
fn a_damaged_database_is_named_and_kept_and_answers_go_on() {
    let office = World::default();
    office.captain.call("ask", "Which?", "why").unwrap();
    let junk = "not a database ".repeat(100);
    office.write(".local/state/fleet-deck/server/deck.db", &junk);
    let server = Server::start(&office);
    let deck = teammate(&office, &server, "decider", "captain", &[]);
    deck.deck(&["answer", "captain/ask", "--text", "yes", "--done"])
        .ends(0, "recorded");
    let notice = deck.deck(&["receipts"]).ends(0, "captain/ask").stderr;
    let kept = notice
        .split([' ', ','])
        .find(|word| word.contains("deck.db.damaged"));
    assert_eq!(fs::read_to_string(kept.unwrap()).unwrap(), junk);
}

#[test]
fn a_token_for_a_misspelt_home_is_made_with_a_warning() {
    let add = [
        "token", "add", "watcher", "--role", "viewer", "--home", "CAPTAIN", "--home", "raef",
    ];
    let made = World::default()
        .run("aggregator", &add, "")
        .ends(0, "fleetdeck1.");
    assert!(
        made.stderr.contains(r#"label "raef""#) && !made.stderr.contains("CAPTAIN\" yet"),
        "{made:?}"
    );
}

#[test]
fn hosts_that_dial_in_stay_apart_are_read_only_by_default_and_come_back() {
    let office = World::default();
    let mut server = Server::start(&office);
    let deck = teammate(&office, &server, "decider", "captain", &[]);
    let hosts = [("north", &[][..]), ("south", &["--allow-writes"])].map(|(name, flags)| {
        let laptop = World::default();
        laptop.captain.call("ask", "Which?", name).unwrap();
        let agent = server.dial_in(
            &laptop,
            &office.invite(name, "host", &[]),
            &[&laptop.captain],
            flags,
        );
        (laptop, agent)
    });
    let watch = deck.watch(&[]);
    ["north", "south"].iter().for_each(|name| {
        assert_eq!(
            card(&watch.until_fresh(&format!("captain@{name}")), "ask")["detail"],
            *name
        )
    });
    deck.deck(&["answer", "captain@north/ask", "--text", "yes", "--done"])
        .ends(1, "read-only");
    deck.deck(&["answer", "captain@south/ask", "--text", "yes", "--done"])
        .ends(0, "the task is completed");
    assert_eq!(
        hosts
            .each_ref()
            .map(|(laptop, _)| laptop.captain.read("state/intake.log").lines().count()),
        [0, 1]
    );

    server.stop(Signal::TERM);
    watch.until("captain@north", |home| home["link"] == "offline");
    server.start_again(&office);
    watch.until_fresh("captain@north");
    office
        .run("aggregator", &["token", "revoke", "north"], "")
        .ends(0, "");
    let [(_north, mut agent), _south] = hosts;
    assert_eq!(agent.exit_code(), Some(1));
    eventually("its tab has gone", || {
        labels(&deck) == ["captain", "captain@south"]
    });
}

#[test]
fn a_home_that_arrives_by_two_routes_is_one_tab() {
    let office = World::default();
    let mate = office.agent_mate("reef");
    let server = Server::start(&office);
    let deck = teammate(&office, &server, "decider", "captain", &[]);
    let mut laptop = World::default();
    laptop
        .env
        .push(("HOME", office.fleet.host("reef-host").into()));
    let watch = deck.watch(&[]);
    watch.until_fresh("reef");
    let _agent = server.dial_in(
        &laptop,
        &office.invite("laptop", "host", &[]),
        &[&mate],
        &["--allow-writes"],
    );
    office.fleet.set_reachable("reef-host", false).unwrap();
    office.remote_process("reef").signal(Signal::KILL);
    mate.call("ask", "Which?", "why").unwrap();
    watch.until("reef", |home| {
        home["route"].to_string().contains("dialled in") && ids(home, "captains_call") == ["ask"]
    });
    assert_eq!(labels(&deck), ["captain", "reef"]);
    deck.deck(&["answer", "ask", "--text", "yes", "--release"])
        .ends(0, "the work is released");

    // The route that is down still lists the call that was answered.
    watch.until("reef", |home| ids(home, "captains_call").is_empty());
    mate.call("ask", "And now?", "why").unwrap();
    watch.until("reef", |home| card(home, "ask")["title"] == "And now?");
    deck.deck(&["calls"]).ends(0, "And now?");
}

#[test]
fn a_misbehaving_host_harms_only_its_own_tab() {
    let office = World::default();
    office.captain.call("ask", "Which?", "why").unwrap();
    let server = Server::start(&office);
    let deck = teammate(&office, &server, "watcher", "viewer", &[]);
    let watch = deck.watch(&[]);
    for trick in rogue::TRICKS {
        let name = format!("{trick:?}");
        let _rogue = rogue::dial(
            &server.address,
            &office.invite(&name, "host", &[]),
            office.captain.dir.to_str().unwrap(),
            trick,
        );
        let label = format!("captain@{name}");
        match trick {
            Trick::Garbage => {
                eventually("it is turned away", || office.log().contains("no greeting"))
            }
            Trick::Oversized | Trick::Malformed => {
                drop(watch.until(&label, |home| home["data"] == "failing"))
            }
            _ => {
                let home = watch.until_fresh(&label);
                assert_eq!(
                    (
                        &card(&home, "forged")["title"],
                        &card(&home, "novel")["badge"]
                    ),
                    (&json!("ab"), &json!("unknown"))
                );
                assert!(
                    deck.deck(&["calls"])
                        .stdout
                        .contains(&format!("1h  {label}/forged"))
                );
            }
        }
        assert_eq!(ids(&watch.until_fresh("captain"), "captains_call"), ["ask"]);
    }
}
