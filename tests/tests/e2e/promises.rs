//! What a release stored still opens, and its gRPC API has only been extended.
//!
//! The fixtures are never edited. A new format gets a folder of its own beside the old one.

use fleet_tests::*;
use prost::Message;
use prost_types::FileDescriptorSet;
use std::{collections::BTreeSet, fs, path::Path, process::Command};

fn restored() -> World {
    let world = World::default();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stored-v1");
    for (folder, place) in [
        ("config", ".config"),
        ("cache", ".cache"),
        ("state", ".local/state"),
    ] {
        fs::create_dir_all(world.path(place)).unwrap();
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(stored.join(folder))
                .arg(world.path(place).join("fleet-deck"))
                .status()
                .unwrap()
                .success()
        );
    }
    world
}

#[test]
fn a_decks_files_of_version_1_open_whole() {
    let world = restored();
    let home = world.home("reef");
    assert_eq!(
        (
            ids(&home, "captains_call"),
            &card(&home, "work")["model"],
            home["last_seen"].is_string()
        ),
        (vec!["ask".into(), "held".into()], &"opus".into(), true)
    );
    world
        .deck(&["receipts"])
        .ends(0, "answer reef/held · “later” · by the captain · held")
        .ends(0, "the task is completed");
    world
        .deck(&["receipts", "--cancel", "00000000000000aa"])
        .ends(0, "cancelled");
    let mut terminal = Terminal::open(&world, &[], 120, 30);
    terminal
        .see("· offline")
        .see("Landed (1)")
        .see("▸ ask")
        .see("q quit");
    // Version 0.1 did not count a question as news, so it has none among what was seen.
    let screen = terminal.screen();
    assert!(
        screen
            .lines()
            .filter(|line| line.contains("✦ new"))
            .all(|line| line.contains("work"))
    );
    terminal.press("\r").see("half an answer");
}

#[test]
fn a_database_of_version_1_opens_whole() {
    let world = World::default();
    world.config("history_days = 36500");
    let state = world.path(".local/state/fleet-deck");
    fs::create_dir_all(&state).unwrap();
    fs::write(
        state.join("deck.db"),
        include_bytes!("../../fixtures/database-v1/deck.db"),
    )
    .unwrap();
    world
        .deck(&["receipts"])
        .ends(0, "answer captain/ask · “yes” · by the captain · recorded")
        .ends(0, "the first mate replied: Aye.");
    world
        .deck(&["log"])
        .ends(0, "new call")
        .ends(0, "answered by the captain");
}

#[test]
fn a_servers_files_and_a_login_of_version_1_open_whole() {
    let world = restored();
    let server = Server::start(&world);
    let logins = world.path(".local/state/fleet-deck/logins.json");
    fs::write(
        &logins,
        fs::read_to_string(&logins)
            .unwrap()
            .replace("board.example.com:7447", &server.address),
    )
    .unwrap();
    world
        .deck(&["--server", &server.address, "--homes"])
        .ends(0, "captain@laptop");
    world
        .run("aggregator", &["token", "list"], "")
        .ends(0, "limited                  viewer   reef");
}

#[test]
fn a_file_from_a_newer_version_is_refused_and_kept() {
    let world = World::default();
    let newer = r#"{"version":2,"data":"unknown"}"#;
    let cache = format!(
        ".cache/fleet-deck/homes/home-{}.json",
        world.home("captain")["id"].as_str().unwrap()
    );
    let state = [
        "server/tokens.json",
        "board.json",
        "drafts.json",
        "notified.json",
        "receipts/00000000000000aa.json",
    ]
    .map(|file| format!(".local/state/fleet-deck/{file}"));
    state
        .iter()
        .chain([&cache])
        .for_each(|file| world.write(file, newer));
    world.captain.call("ask", "Which?", "why").unwrap();
    world
        .run("aggregator", &["token", "add", "a", "--role", "viewer"], "")
        .ends(1, "newer Fleet Deck");
    world
        .deck(&["receipts", "--cancel", "00000000000000aa"])
        .ends(1, "newer Fleet Deck");
    assert_eq!(
        Terminal::open(&world, &[], 120, 30)
            .see("⚑ 1 needs you: 1 call")
            .press("v\rdraft")
            .see("Answer: draft")
            .press("\x03")
            .exit_code(),
        0
    );
    state.iter().chain([&cache]).for_each(|file| {
        assert_eq!(
            fs::read_to_string(world.path(file)).unwrap(),
            newer,
            "{file}"
        )
    });
}

/// One line for each route, field and enum value.
fn surface(descriptor: &[u8]) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for file in FileDescriptorSet::decode(descriptor).unwrap().file {
        for service in &file.service {
            lines.extend(service.method.iter().map(|route| {
                format!(
                    "{}.{}/{} {} {} {}",
                    file.package(),
                    service.name(),
                    route.name(),
                    route.input_type(),
                    route.output_type(),
                    route.server_streaming()
                )
            }));
        }
        for message in &file.message_type {
            lines.extend(message.field.iter().map(|field| {
                format!(
                    "{}.{} = {} {:?} {:?} {} {:?}",
                    message.name(),
                    field.name(),
                    field.number(),
                    field.label(),
                    field.r#type(),
                    field.type_name(),
                    field.oneof_index
                )
            }));
        }
        for choice in &file.enum_type {
            lines.extend(
                choice.value.iter().map(|value| {
                    format!("{}.{} = {}", choice.name(), value.name(), value.number())
                }),
            );
        }
    }
    lines
}

#[test]
fn the_grpc_api_only_grows() {
    let (released, now) = (
        surface(include_bytes!("../../fixtures/api-v1.binpb")),
        surface(fleet_proto::DESCRIPTOR),
    );
    assert!(released.len() > 200);
    // No server ever took this one from a client. It was between a deck and its agents.
    let gone = released
        .difference(&now)
        .filter(|it| !it.starts_with("Action.wake "));
    assert_eq!(gone.collect::<Vec<_>>(), [""; 0]);
}
