//! What a release stored still opens, and what `Team.Watch` sends has only been added to.
//!
//! The fixtures are never edited. A new format gets a folder of its own beside the old one.

use fleet_tests::*;
use prost::Message;
use prost_types::FileDescriptorSet;
use serde_json::Value;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

fn restored() -> World {
    let world = World::default();
    let stored = fixture("stored-v1");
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
    let database =
        rusqlite::Connection::open(world.path(".local/state/fleet-deck/deck.db")).unwrap();
    let seen = "SELECT count(*) FROM shelves WHERE shelf = 'seen' AND value LIKE '%ask%'";
    assert_eq!(database.query_row(seen, [], |row| row.get(0)), Ok(1));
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
    world
        .deck(&["search", "aye"])
        .ends(0, "captain/ask · answered by the captain: yes");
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

/// One line for `Team.Watch`, and for each field and enum value of all that it sends.
fn what_watch_sends(descriptor: &[u8]) -> BTreeSet<String> {
    let files = FileDescriptorSet::decode(descriptor).unwrap().file;
    let team = files
        .iter()
        .flat_map(|it| &it.service)
        .find(|it| it.name() == "Team");
    let watch = team
        .unwrap()
        .method
        .iter()
        .find(|it| it.name() == "Watch")
        .unwrap();
    let mut lines = BTreeSet::from([format!("{watch:?}")]);
    let mut types = vec![watch.output_type()];
    while let Some(name) = types.pop().and_then(|it| it.rsplit('.').next()) {
        let messages = files.iter().flat_map(|it| &it.message_type);
        for field in messages
            .filter(|it| it.name() == name)
            .flat_map(|it| &it.field)
        {
            let kind = (field.label(), field.r#type(), field.type_name());
            if lines.insert(format!(
                "{name}.{} = {} {kind:?}",
                field.name(),
                field.number()
            )) {
                types.push(field.type_name());
            }
        }
        let choices = files.iter().flat_map(|it| &it.enum_type);
        let values = choices
            .filter(|it| it.name() == name)
            .flat_map(|it| &it.value);
        lines.extend(values.map(|it| format!("{name}.{} = {}", it.name(), it.number())));
    }
    lines
}

#[test]
fn what_watch_sends_only_grows() {
    // No server ever sent a wake or a tell. The changelog has the upgrade step for the tokens.
    let dropped = [
        "Action.wake ",
        "Action.tell ",
        "Tell.",
        "Pane.tokens ",
        "Pane.tokens_are_of_one_turn ",
    ];
    let now = what_watch_sends(fleet_proto::DESCRIPTOR);
    for file in ["api-v1.binpb", "api-0b95a58.binpb"] {
        let released = what_watch_sends(&fs::read(fixture(file)).unwrap());
        assert!(released.len() > 100);
        let gone = released
            .difference(&now)
            .filter(|line| !dropped.iter().any(|it| line.starts_with(it)));
        assert_eq!(gone.collect::<Vec<_>>(), [""; 0], "{file}");
    }
}

#[test]
fn every_verbs_receipt_and_history_read_as_their_release_printed_them() {
    let world = World::default();
    world.config("history_days = 36500");
    let (fixture, state) = (
        fixture("every-verb-v1"),
        world.path(".local/state/fleet-deck"),
    );
    fs::create_dir_all(&state).unwrap();
    fs::copy(fixture.join("deck.db"), state.join("deck.db")).unwrap();
    for (file, list, command) in [
        ("receipts.json", "receipts", &["receipts", "--json"][..]),
        (
            "log.json",
            "events",
            &["log", "--json", "--since", "2020-01-01"],
        ),
    ] {
        let then: Value = serde_json::from_slice(&fs::read(fixture.join(file)).unwrap()).unwrap();
        let now = world.deck(command).json();
        let [then, now] = [&then, &now].map(|it| it[list].as_array().unwrap());
        assert!(then.len() > 12 && now.len() == then.len(), "{now:#?}");
        for (then, now) in then.iter().zip(now) {
            for (field, value) in then.as_object().unwrap() {
                assert_eq!(&now[field], value, "{field} of {now}");
            }
        }
    }
    let database = rusqlite::Connection::open(state.join("deck.db")).unwrap();
    let dismissed: String = database
        .query_row("SELECT key FROM dismissed", [], |it| it.get(0))
        .unwrap();
    assert!(dismissed.contains("report /survey"), "{dismissed}");
}
