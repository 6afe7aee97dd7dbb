//! `deck web --tailscale`, with a stand-in for Tailscale.

use fleet_tests::*;
use serde_json::{Value, json};
use std::{fs, path::PathBuf};

const NAME: &str = "deck.tail1.ts.net";
const START: [&str; 4] = ["web", "--tailscale", "--listen", "127.0.0.1:0"];

/// Gives the folder of its state.
fn tailscale(world: &World, served: &Value) -> PathBuf {
    let dir = world.dir().join("bin");
    sample::write_program(&dir.join("tailscale"), include_str!("tailscale.sh")).unwrap();
    let status = json!({"BackendState": "Running", "Self": {"DNSName": format!("{NAME}.")}, "CertDomains": [NAME]});
    fs::write(dir.join("status.json"), status.to_string()).unwrap();
    fs::write(dir.join("serve.json"), served.to_string()).unwrap();
    dir
}

fn served(dir: &std::path::Path) -> Value {
    serde_json::from_slice(&fs::read(dir.join("serve.json")).unwrap()).unwrap()
}

#[test]
fn it_serves_the_tailnet_alone_and_keeps_its_address() {
    let world = World::default();
    let dir = tailscale(&world, &json!({}));
    let mut deck = world.start("deck", &START);
    let link = deck.first_line();
    assert!(
        link.starts_with(&format!("https://{NAME}/pair/")),
        "{}",
        world.log()
    );
    let target = served(&dir)["Web"][format!("{NAME}:443")]["Handlers"]["/"]["Proxy"].take();
    let proxy = WebClient::stranger(target.as_str().unwrap());
    proxy
        .send("GET", "/", &[("host", NAME)], String::new())
        .is(401, "Pair this browser");
    proxy
        .send(
            "GET",
            "/",
            &[("host", NAME), ("tailscale-funnel-request", "?1")],
            String::new(),
        )
        .is(403, "funnel");
    deck.process().signal(Signal::TERM);
    deck.exit_code();
    let listen = proxy.origin.trim_start_matches("http://");
    let mut again = world.start("deck", &["web", "--tailscale", "--listen", listen]);
    assert!(
        again
            .first_line()
            .starts_with(&format!("https://{NAME}/pair/"))
    );
    let calls = fs::read_to_string(dir.join("tailscale.calls")).unwrap();
    assert_eq!(
        (calls.matches("--bg").count(), calls.contains("funnel")),
        (1, false)
    );
}

#[test]
fn what_is_served_or_funnelled_already_stays_as_it_is() {
    let world = World::default();
    let blog = json!({"Handlers": {"/": {"Proxy": "http://127.0.0.1:3000"}}});
    let before = json!({
        "TCP": {"443": {"HTTPS": true}, "8444": {"TCPForward": "127.0.0.1:22"}},
        "Web": {format!("{NAME}:443"): blog},
        "AllowFunnel": {format!("{NAME}:443"): true, format!("{NAME}:8443"): true},
        "Foreground": {"a1": {"TCP": {"8445": {"HTTPS": true}}}},
    });
    let dir = tailscale(&world, &before);
    let mut deck = world.start("deck", &START);
    assert!(
        deck.first_line()
            .starts_with(&format!("https://{NAME}:8446/pair/")),
        "{}",
        world.log()
    );
    let mut after = served(&dir);
    after["TCP"].as_object_mut().unwrap().remove("8446");
    after["Web"]
        .as_object_mut()
        .unwrap()
        .remove(&format!("{NAME}:8446"));
    assert_eq!(after, before);
}

#[test]
fn each_thing_that_is_missing_is_named_with_its_next_step() {
    let world = World::default();
    let dir = tailscale(&world, &Value::Null);
    world
        .deck(&["web", "--tailscale", "--listen", "0.0.0.0:0"])
        .ends(2, "loopback");
    for (file, text, step) in [
        ("unapproved", "", "login.tailscale.com/f/serve"),
        ("denied", "", "--operator"),
        (
            "status.json",
            r#"{"BackendState":"Running","Self":{"DNSName":"a."},"CertDomains":null}"#,
            "HTTPS",
        ),
        (
            "status.json",
            r#"{"BackendState":"NeedsLogin","Self":null}"#,
            "tailscale up",
        ),
    ] {
        fs::write(dir.join(file), text).unwrap();
        world.deck(&START).ends(1, step);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn at_a_terminal_it_offers_the_service_and_then_prints_the_code() {
    let mut world = World::default();
    world
        .env
        .push(("HTTPS_PROXY", "http://proxy.example.com:3128".into()));
    let dir = tailscale(&world, &json!({}));
    for tool in ["systemctl", "loginctl"] {
        sample::write_program(&dir.join(tool), "#!/bin/sh\n").unwrap();
    }
    let mut deck = Terminal::open(&world, &START, 100, 50);
    deck.see("as a service")
        .press("y\r")
        .see(&format!("https://{NAME}/pair/"))
        .see("█");
    assert_eq!(deck.exit_code(), 0);
    let unit =
        fs::read_to_string(world.path(".config/systemd/user/fleet-deck-web.service")).unwrap();
    assert!(
        unit.contains("--tailscale") && unit.contains("HTTPS_PROXY"),
        "{unit}"
    );
}
