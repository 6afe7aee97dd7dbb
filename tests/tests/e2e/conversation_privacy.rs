//! An agent's words, its dialogs and its diff go only to a captain of its home.

use crate::{
    need_of,
    web::{all_that_is_sent, home_id},
};
use fleet_tests::*;
use sample::{
    Home,
    Said::{Captain, Reply},
};
use std::{fs, os::unix::fs::symlink};

/// Each of its three private things holds the word `private`.
fn work_in_private(world: &World, home: &Home) {
    home.start("work", "Work", "done: ready in branch").unwrap();
    let worktree = home.worktree("work", &[]).unwrap();
    worktree
        .commit("A private subject", &[("private.txt", "private\n")])
        .unwrap();
    for pane in [world.first_mate(home), world.worker(home, "work")] {
        pane.make_up(0, &[Captain("Go"), Reply("Some private words")])
            .unwrap();
    }
}

/// How many of the three a deck with this invitation is shown.
fn shown_to(office: &World, server: &Server, invitation: &str, label: &str) -> usize {
    office.log_in(server, invitation);
    let reads = [("chat", "work"), ("chat", "first-mate"), ("diff", "work")];
    let is_shown = |(command, task): &&(&str, &str)| {
        let ran = office.deck(&[
            "--server",
            &server.address,
            command,
            &format!("{label}/{task}"),
        ]);
        assert_eq!(ran.code == 0, ran.stdout.contains("private"), "{ran:?}");
        ran.code == 0
    };
    reads.iter().filter(is_shown).count()
}

#[test]
fn a_viewer_and_a_token_for_another_home_get_none() {
    let office = World::default();
    work_in_private(&office, &office.agent_mate("reef"));
    office.local_mate("harbor");
    let (home, server) = (home_id(&office, "reef"), Server::with_web(&office));
    let members: [(&str, &[&str], usize); 4] = [
        ("captain", &[], 3),
        // Its first mate talks with the captain's home, which this token may not see.
        ("captain", &["--home", "reef"], 2),
        ("captain", &["--home", "harbor"], 0),
        ("viewer", &[], 0),
    ];
    for (number, (role, flags, expected)) in members.into_iter().enumerate() {
        let invitation = office.invite(&format!("deck{number}"), role, flags);
        assert_eq!(
            shown_to(&office, &server, &invitation, "reef"),
            expected,
            "{role} {flags:?}"
        );
        let browser = WebClient::of_member(&office, &format!("web{number}"), role, flags);
        let parts = ["chat?id=work", "chat?id=first-mate", "diff?id=work"];
        let is_shown = |part: &&&str| {
            browser
                .get(&format!("/parts/{part}&home={home}"))
                .body
                .contains("private")
        };
        assert_eq!(
            parts.iter().filter(is_shown).count(),
            expected,
            "{role} {flags:?}"
        );
        assert!(expected > 0 || !all_that_is_sent(&browser, &home).contains("private"));
    }
}

#[test]
fn a_server_gets_none_without_the_consent_of_a_dial_out_hosts_owner() {
    for (flags, expected) in [(&[][..], 0), (&["--share-conversations"], 3)] {
        let (office, laptop) = (World::default(), World::default());
        work_in_private(&laptop, &laptop.captain);
        let (server, captain) = (
            Server::start(&office),
            office.invite("dana", "captain", &[]),
        );
        let _dialler = server.dial_in(
            &laptop,
            &office.invite("laptop", "host", &[]),
            &[&laptop.captain],
            flags,
        );
        office.log_in(&server, &captain);
        office
            .watch(&["--server", &server.address])
            .until_fresh("captain@laptop");
        assert_eq!(
            shown_to(&office, &server, &captain, "captain@laptop"),
            expected
        );
    }
}

#[test]
fn a_viewer_learns_only_that_a_dialog_is_open() {
    let office = World::default();
    office.captain.start("work", "Work", "working: on").unwrap();
    office.worker(&office.captain, "work").cue("run").unwrap();
    let server = Server::start(&office);
    for (role, is_shown) in [("captain", true), ("viewer", false)] {
        office.log_in(&server, &office.invite(role, role, &[]));
        let needs = || {
            office
                .deck(&["--server", &server.address, "needs", "--json"])
                .stdout
        };
        eventually("it is a need", || needs().contains("\"prompt\""));
        assert_eq!(needs().contains("ran.txt"), is_shown, "{role}");
        let log = office
            .deck(&["--server", &server.address, "log", "--json"])
            .stdout;
        assert!(!log.contains("ran.txt"), "{log}");
    }
}

#[test]
fn a_link_among_the_transcripts_leads_nowhere() {
    let world = World::default();
    let first_mate = world.first_mate(&world.captain);
    first_mate
        .make_up(0, &[Captain("Some private words")])
        .unwrap();
    fs::rename(first_mate.transcript(), world.path("elsewhere.jsonl")).unwrap();
    symlink(world.path("elsewhere.jsonl"), first_mate.transcript()).unwrap();
    let ran = world.deck(&["chat", "captain/first-mate"]).ends(0, "");
    assert!(!ran.stdout.contains("private"), "{ran:?}");
}

#[test]
fn a_secret_is_masked_on_its_host_and_nothing_private_is_stored() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    work_in_private(&world, &mate);
    mate.start("ask", "Ask", "working: on").unwrap();
    let (worker, key) = (
        world.worker(&mate, "ask"),
        format!("ghp_{}", "a1B2".repeat(9)),
    );
    worker
        .make_up(0, &[Reply(&format!("The key is {key}."))])
        .unwrap();
    worker.cue("run").unwrap();
    world
        .deck(&["chat", "reef/ask"])
        .ends(0, "The key is ghp_[masked].");
    world.deck(&["chat", "reef/work"]).ends(0, "private");
    world.deck(&["diff", "reef/work"]).ends(0, "private");
    need_of(&world, "reef", "prompt");
    let stored = std::process::Command::new("grep")
        .args(["-rlE", "private|ran.txt"])
        .arg(world.path(""))
        .output();
    assert_eq!(String::from_utf8_lossy(&stored.unwrap().stdout), "");
}
