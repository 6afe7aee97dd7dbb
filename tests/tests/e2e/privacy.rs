//! Nothing leaks under the default settings.

use fleet_tests::*;
use serde_json::Value;
use std::fs;

const TOKENS: &str = ".local/state/fleet-deck/server/tokens.json";

fn status_through(deck: &World, server: &Server) -> Ran {
    deck.deck(&["--server", &server.address, "status", "--json"])
}

#[test]
fn a_token_stays_with_its_home_when_the_label_moves() {
    let (office, deck) = (World::default(), World::default());
    let homes = ["own", "other"].map(|name| sample::Home::create(&office.path(name)).unwrap());
    let label = |first: &str, second: &str| {
        let home = |label, home: &sample::Home| {
            format!("[[home]]\nlabel = '{label}'\npath = {:?}\n", home.dir)
        };
        office.config(&(home(first, &homes[0]) + &home(second, &homes[1])));
    };
    label("client", "secret");
    let invitations =
        ["new", "stored"].map(|name| office.invite(name, "viewer", &["--home", "client"]));
    // As the last release stored it.
    let mut stored: Value =
        serde_json::from_str(&fs::read_to_string(office.path(TOKENS)).unwrap()).unwrap();
    stored["data"][1]
        .as_object_mut()
        .unwrap()
        .remove("home_ids")
        .unwrap();
    office.write(TOKENS, &stored.to_string());
    let mut server = Server::start(&office);
    server.stop(Signal::TERM);
    label("former", "client");
    server.start_again(&office);
    for invitation in invitations {
        deck.log_in(&server, &invitation);
        let seen = status_through(&deck, &server).json()["homes"].take();
        assert_eq!(
            (&seen[0]["label"], &seen[1]),
            (&"former".into(), &Value::Null)
        );
    }
}

#[test]
fn a_revoked_deck_forgets_the_teams_board() {
    let (office, deck) = (World::default(), World::default());
    office
        .captain
        .call("ask", "The secret plan?", "why")
        .unwrap();
    let server = Server::start(&office);
    deck.log_in(&server, &office.invite("eli", "captain", &[]));
    office.agent_mate("reef");
    let watch = deck.watch(&["--server", &server.address]);
    watch.until_fresh("captain");
    watch.until_fresh("reef");
    let has_the_plan = || {
        let mut search = std::process::Command::new("grep");
        search
            .args(["-rq", "secret plan"])
            .arg(deck.path(".cache"))
            .status()
            .unwrap()
            .success()
    };
    eventually("it is cached", has_the_plan);
    office
        .run("aggregator", &["token", "revoke", "eli"], "")
        .ends(0, "");
    eventually("the cache is erased", || !has_the_plan());
    let forgotten = watch.until("reef", |home| home["data"] == "none");
    assert_eq!(forgotten["via"], "agent");
    drop(watch);
    let log = deck.deck(&["--server", &server.address, "log"]);
    assert!(!(log.stdout + &status_through(&deck, &server).stdout).contains("secret plan"));
}

#[test]
fn pairing_a_browser_again_replaces_it() {
    let office = World::default();
    let _server = Server::with_web(&office);
    let phone = WebClient::of_member(&office, "dana", "captain", &[]);
    office.invite("guest", "viewer", &[]);
    let link = office
        .run("aggregator", &["device", "pair", "guest"], "")
        .stdout;
    phone.post("/pair", &[("link", &link)]).is(303, "");
    let devices = office
        .run("aggregator", &["device", "list", "--json"], "")
        .json()["devices"]
        .take();
    assert_eq!(
        (&devices[0]["who"], &devices[1]),
        (&"guest".into(), &Value::Null)
    );
}

#[test]
fn a_new_token_with_an_old_name_is_another_person() {
    let office = World::default();
    office
        .captain
        .start("red", "Work", "failed: out of memory")
        .unwrap();
    let (server, deck) = (Server::start(&office), World::default());
    deck.config(&format!("server = '{}'", server.address));
    deck.log_in(&server, &office.invite("eli", "captain", &[]));
    deck.deck(&["dismiss", "captain/red"]).ends(0, "dismissed");
    office
        .run("aggregator", &["token", "revoke", "eli"], "")
        .ends(0, "");
    deck.log_in(&server, &office.invite("eli", "viewer", &[]));
    deck.deck(&["needs"]).ends(0, "captain/red");
}

#[test]
fn a_read_only_key_runs_no_script_that_its_holder_names() {
    let world = World::default();
    let home = world.remote_mate("reef");
    let planted = sample::Home::create(&world.fleet.host("reef-host").join("planted")).unwrap();
    crate::prepend(&planted, "fm-bearings-snapshot.sh", "touch \"$HOME/ran\"");
    let forced = format!(
        "#!/bin/sh\nexec {:?} --read-only --home {:?}",
        program("edge-agent"),
        home.dir
    );
    sample::write_program(
        &world.fleet.host("reef-host").join(".local/bin/edge-agent"),
        &forced,
    )
    .unwrap();
    world.config(&format!(
        "[[home]]\nlabel = 'planted'\nhost = 'reef-host'\npath = {:?}",
        planted.dir
    ));
    assert_eq!(world.home("reef")["data"], "fresh");
    assert!(
        world.home("planted")["problem"]
            .to_string()
            .contains("not for that home")
    );
    assert!(!world.fleet.host("reef-host").join("ran").exists());
}

#[test]
fn renewing_the_teams_certificate_voids_no_invitation() {
    let (office, deck) = (World::default(), World::default());
    let renew = || {
        let made = rcgen::generate_simple_self_signed(["board.example.com".into()]).unwrap();
        office.write("team.pem", &made.cert.pem());
        office.write("team.key", &made.signing_key.serialize_pem());
        fleet_proto::sha256(made.cert.der())
    };
    let first = renew();
    office.config(&format!(
        "[serve]\ncertificate = {:?}\nkey = {:?}",
        office.path("team.pem"),
        office.path("team.key")
    ));
    let invitation = office.invite("dana", "captain", &[]);
    // The last release pinned the team's certificate itself.
    let earlier = format!("{}.{first}", invitation.rsplit_once('.').unwrap().0);
    fs::remove_file(office.path(".local/state/fleet-deck/server/pinned.json")).unwrap();
    let mut server = Server::start(&office);
    server.stop(Signal::TERM);
    renew();
    server.start_again(&office);
    for invitation in [invitation, earlier] {
        deck.log_in(&server, &invitation);
    }
}
