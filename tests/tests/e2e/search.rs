//! Finding what was asked, said and reported, and narrowing the history.

use crate::every_route;
use fleet_tests::*;

/// Each hit as `HOME/ID KIND`, sorted.
#[track_caller]
fn hits(world: &World, arguments: &[&str]) -> Vec<String> {
    let found = world
        .deck(&[&["search", "--json"], arguments].concat())
        .json();
    let line = |hit: &serde_json::Value| {
        let [home, id, kind] = ["home", "id", "kind"].map(|it| hit[it].as_str().unwrap_or("-"));
        format!("{home}/{id} {kind}")
    };
    let mut lines: Vec<String> = found["hits"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines.dedup();
    lines
}

fn fill(world: &World, home: &sample::Home, label: &str) {
    world.first_mate(home);
    home.call("region", "Where to host?", "latency or price")
        .unwrap();
    home.start(
        "sync",
        "Sync the buoys",
        "needs-decision [key=u]: metres or fathoms?",
    )
    .unwrap();
    let report = format!(
        "# Suppliers\n\n{}\nThe Müller yard is cheapest.",
        "Filler. ".repeat(40_000)
    );
    home.scout("survey", "Compare suppliers", &report).unwrap();
    world.deck(&["log"]).ends(0, "");
    let answer = format!("{} choose Reykjavik", "After much thought, ".repeat(30));
    world
        .deck(&[
            "answer",
            &format!("{label}/region"),
            "--text",
            &answer,
            "--done",
        ])
        .ends(0, "recorded");
    world
        .deck(&["message", "--home", label, "mind the kelp"])
        .ends(0, "");
}

#[test]
fn all_of_it_is_found_on_every_route_and_still_when_the_task_or_the_host_has_gone() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        fill(&world, &home, label);
        let found = |words: &str| hits(&world, &[words, "--home", label]);
        assert_eq!(found("BUOYS sync")[0], format!("{label}/sync card"));
        assert!(
            found("fathom").iter().all(|it| it.contains("/sync ")) && !found("fathom").is_empty()
        );
        assert_eq!(found("reykjavik"), [format!("{label}/region answer")]);
        assert_eq!(found("kelp"), [format!("{label}/- message")]);
        assert_eq!(found("muller cheap"), [format!("{label}/survey report")]);
        home.remove("survey").unwrap();
    }
    for host in ["agent-host", "fm-on-host"] {
        world.fleet.set_reachable(host, false).unwrap();
    }
    assert_eq!(hits(&world, &["müller"]).len(), 3);
    assert_eq!(
        hits(&world, &["buoys"])
            .iter()
            .filter(|it| it.ends_with("card"))
            .count(),
        3
    );
    let printed = world.deck(&["search", "muller"]);
    assert!(
        printed.code == 3 && printed.stdout.contains("The Müller yard is cheapest."),
        "{printed:?}"
    );
    assert_eq!(hits(&world, &["\"kelp", "OR", "NEAR(x*"]), [""; 0]);
    world.deck(&["search", "*"]).ends(2, "a letter or a digit");
}

#[test]
fn a_member_finds_only_what_their_role_and_their_homes_allow() {
    let office = World::default();
    for label in ["reef", "cove"] {
        let home = office.local_mate(label);
        office.first_mate(&home);
        home.scout("survey", "Compare suppliers", "The anchor yard.")
            .unwrap();
        home.call("ask", "Which anchor?", "why").unwrap();
    }
    let server = Server::with_web(&office);
    let found_by = |name: &str, role: &str, flags: &[&str]| {
        office.log_in(&server, &office.invite(name, role, flags));
        hits(&office, &["--server", &server.address, "anchor"])
    };
    found_by("first", "captain", &[]);
    for label in ["reef", "cove"] {
        office
            .deck(&[
                "--server",
                &server.address,
                "message",
                "--home",
                label,
                "weigh anchor",
            ])
            .ends(0, "");
    }
    eventually("all is found", || {
        hits(&office, &["--server", &server.address, "anchor"]).len() == 6
    });
    assert_eq!(
        found_by("eli", "captain", &["--home", "reef"]),
        ["reef/- message", "reef/ask call", "reef/survey report"]
    );
    assert_eq!(
        found_by("vic", "viewer", &[]),
        ["cove/ask call", "reef/ask call"]
    );
    let viewer = WebClient::of_member(&office, "val", "viewer", &["--home", "reef"]);
    let page = viewer.get("/parts/hits?filter=anchor").is(200, "reef/ask");
    assert!(
        !["cove", "yard", "weigh"]
            .iter()
            .any(|it| page.body.contains(it)),
        "{page:?}"
    );
    viewer.get("/settings").is(200, "only these homes: reef");
    viewer
        .get("/need?home=cove&id=ask&which=call")
        .is(200, "not on your board");
}

#[test]
fn a_hit_opens_its_task_in_the_terminal_though_that_has_left_the_board() {
    let world = World::default();
    fill(&world, &world.captain, "captain");
    hits(&world, &["muller"]);
    for id in ["survey", "region"] {
        world.captain.remove(id).unwrap();
    }
    let mut deck = Terminal::open(&world, &[], 80, 24);
    deck.see("sync")
        .see_no("survey")
        .press("Sreykj")
        .see("choose Reykjavik")
        .press("\r");
    deck.see("no longer on the board")
        .see("answered by")
        .press("\x1b")
        .see_no("no longer");
    deck.press("Smuller")
        .see("cheapest")
        .press("\r")
        .see("Report · captain/survey")
        .see("Filler");
}

#[test]
fn the_history_is_narrowed_and_bad_news_leads_its_summary() {
    let world = World::default();
    world
        .captain
        .start("doomed", "Work", "working: on")
        .unwrap();
    world.deck(&["log"]).ends(0, "");
    world
        .captain
        .status("doomed", "failed: out of rope")
        .unwrap();
    world.captain.land("fine", "Other work", 1).unwrap();
    world.captain.call("ask", "Which?", "why").unwrap();
    for (class, id) in [
        ("Bad-News", "doomed"),
        ("finished", "fine"),
        ("questions", "ask"),
    ] {
        let events = world.deck(&["log", "--json", "--only", class]).json()["events"].take();
        let ids: Vec<_> = events
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["id"])
            .collect();
        assert_eq!(ids, [id]);
    }
    world.deck(&["log", "--only", "bad"]).ends(2, "bad-news");
    let mut deck = Terminal::open(&world, &[], 80, 24);
    deck.see("doomed")
        .press("T")
        .see("landed: captain/fine")
        .press("\t")
        .see("Bad news")
        .see("failed: ")
        .see_no("landed: ");
}

#[test]
fn a_report_is_as_old_as_its_scouts_last_line() {
    let world = World::default();
    world
        .captain
        .scout("survey", "Compare suppliers", "Kelp is cheap.")
        .unwrap();
    world.captain.backdate("survey", 7200).unwrap();
    world.deck(&["search", "kelp"]).ends(0, "2h");
}
