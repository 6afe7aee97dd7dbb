//! What a release stored still opens, and what `Team.Watch` sends has only been added to.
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
    let news: Vec<&str> = screen.lines().filter(|it| it.contains("✦ new")).collect();
    assert!(
        matches!(news[..], [only] if only.contains("work")),
        "{screen}"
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
    let released = what_watch_sends(include_bytes!("../../fixtures/api-v1.binpb"));
    assert!(released.len() > 100);
    let now = what_watch_sends(fleet_proto::DESCRIPTOR);
    // It was between a deck and its agents, and no server ever sent it.
    let gone = released
        .difference(&now)
        .filter(|it| !it.starts_with("Action.wake "));
    assert_eq!(gone.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn zz_make() {
    let mut world = World::default();
    world.programs = Some("/tmp/x/old2".into());
    world.env.push(("USER", "dana".into()));
    world.config("controls = true\nhistory_days = 36500");
    let home = world.captain.clone();
    home.make_late().unwrap();
    let reef = world.remote_mate("reef");
    reef.call("held", "Which coral?", "why").unwrap();
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    watch.until_fresh("reef");
    for call in ["ask", "later", "stale", "gate"] {
        home.call(call, "Which?", "why").unwrap();
    }
    home.card(
        "ask",
        r#""title":"t","options":[{"value":"eu","label":"Europe"}]"#,
    )
    .unwrap();
    home.start("ready", "Ready", "done: PR https://example.com/pull/1")
        .unwrap();
    for t in ["work", "other"] {
        home.start(t, "Work", "needs-decision [key=colour]: which colour?")
            .unwrap();
        world.worker(&home, t);
    }
    home.scout("survey", "Survey", "# Found").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(4));
    let commands: &[&[&str]] = &[
        &["needs", "--all"],
        &["answer", "ask", "--text", "eu - for now", "--done"],
        &["answer", "gate", "--text", "gö\nahead", "--release"],
        &["defer", "later", "--until", "2099-01-01"],
        &["reconcile", "stale", "--note", "still?"],
        &["approve", "ready", "--yes"],
        &["reply", "work", "--text", "red"],
        &["reply", "other", "--text", "blue", "--direct"],
        &["message", "hello"],
        &["steer", "work", "go on"],
        &["interrupt", "work", "--yes"],
        &[
            "relaunch", "work", "--note", "again", "--model", "haiku", "--effort", "low", "--yes",
        ],
        &["end", "other", "--yes"],
        &["dismiss", "survey"],
    ];
    for c in commands {
        println!("{c:?} {:?}", world.deck(c));
        std::thread::sleep(std::time::Duration::from_millis(1100));
    }
    drop(watch);
    world.fleet.set_reachable("reef-host", false).unwrap();
    for c in [
        &["answer", "held", "--text", "no", "--done"][..],
        &["answer", "held", "--text", "brain", "--done", "--hold"],
    ] {
        println!("{:?}", world.deck(c));
        std::thread::sleep(std::time::Duration::from_millis(1100));
    }
    let out = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/every-verb-v1");
    fs::create_dir_all(&out).unwrap();
    fs::write(
        out.join("receipts.json"),
        format!("{:#}\n", world.deck(&["receipts", "--json"]).json()),
    )
    .unwrap();
    fs::write(
        out.join("log.json"),
        format!(
            "{:#}\n",
            world
                .deck(&["log", "--json", "--since", "2020-01-01"])
                .json()
        ),
    )
    .unwrap();
    let db = world.path(".local/state/fleet-deck/deck.db");
    rusqlite::Connection::open(&db)
        .unwrap()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    fs::copy(db, out.join("deck.db")).unwrap();
}
