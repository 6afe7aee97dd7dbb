//! Every captain hold is on the board, legible and answerable, on either Firstmate and by every
//! route.

use crate::{every_route, prepend};
use firstmate::backlog::Backlog;
use fleet_tests::*;
use sample::Home;
use serde_json::{Value, json};
use std::{fs, io::Write, process::Command};

const SNAPSHOT: &str = "fm-bearings-snapshot.sh";
const HELD: &str = "(hold: why) (hold-kind: captain)";

/// The call of this id. Its task may have a card too.
fn call(home: &Value, id: &str) -> Value {
    let mut cards = home["cards"].as_array().into_iter().flatten();
    let found = cards.find(|card| card["id"] == id && !card["hold"].is_null());
    found.cloned().unwrap_or_default()
}

fn answer(world: &World, label: &str, id: &str) -> Ran {
    let name = format!("{label}/{id}");
    world.deck(&["answer", &name, "--text", "yes", "--release"])
}

fn hold_in_every_way(home: &Home) {
    let long = "word ".repeat(900) + "end";
    home.call("encoded", "T", "fm-hold-v1:QSBvciBCPw==")
        .unwrap();
    home.call("long", "T", &long).unwrap();
    home.call("worded", "T", "eager or deferred loading?")
        .unwrap();
    home.start("working", "T", "working: on").unwrap();
    home.start("dated", "T", "working: on").unwrap();
    for (section, id, words) in [
        ("In flight", "working", format!("T {HELD}")),
        (
            "In flight",
            "dated",
            format!("T {HELD} (hold-until: 2999-01-01)"),
        ),
        ("Queued", "blocked", format!("T blocked-by: working {HELD}")),
        (
            "Queued",
            "old",
            format!("T (since 2020-11-01) {HELD}\n  1. red\n  2. blue"),
        ),
        ("Queued", "comma", "T (hold: x, hold-kind: captain)".into()),
    ] {
        home.put(section, id, &words).unwrap();
    }
}

#[test]
fn every_kind_of_hold_is_shown_and_answered() {
    for is_late in [false, true] {
        let world = World::default();
        for (label, home) in every_route(&world) {
            if is_late {
                home.make_late().unwrap();
            }
            hold_in_every_way(&home);
            let shown = world.home(label);
            let old = if is_late { "set-aside" } else { "live" };
            let expected = [
                ("encoded", "live"),
                ("long", "live"),
                ("worded", "live"),
                ("working", "live"),
                ("comma", "live"),
                ("dated", "dated"),
                ("blocked", "blocked"),
                ("old", old),
            ];
            for (id, standing) in expected {
                let call = call(&shown, id);
                let found = (&call["title"], &call["hold"]["standing"]);
                assert_eq!(found, (&json!("T"), &json!(standing)), "{label} {id}");
            }
            assert_eq!(call(&shown, "encoded")["detail"], "A or B?");
            assert_eq!(
                call(&shown, "long")["hold"]["reason"]
                    .as_str()
                    .unwrap()
                    .len(),
                4503
            );
            assert_eq!(call(&shown, "old")["hold"]["since_exact"], false);
            assert_eq!(ids(&shown, "underway"), ["dated", "working"]);
            assert_eq!(
                (&shown["data"], &shown["problem"]),
                (&json!("fresh"), &json!(null))
            );
            world
                .deck(&["calls", &format!("{label}/old")])
                .ends(0, "  1. red\n  2. blue");
            for (id, _) in expected {
                answer(&world, label, id).ends(0, "recorded");
            }
        }
        assert_eq!(
            world.deck(&["calls"]).ends(0, "").stdout,
            "No open calls.\n"
        );
    }
}

#[test]
fn a_call_for_later_is_counted_and_answered_on_the_board() {
    let world = World::default();
    let words = format!("Rename it {HELD} (hold-until: 2999-01-01)\n  1. Tide\n  2. Wave");
    world.captain.put("Queued", "name", &words).unwrap();
    world.deck(&["calls"]).ends(0, "Later:");
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("nothing needs you · 1 later")
        .press("c")
        .see("Later (1)")
        .press("\r")
        .see("2. Wave")
        .see("until 2999-01-01")
        .see("Release the task")
        .press("Wave\x1b[B\x1b[B \r");
    eventually("it is recorded", || {
        world.captain.read("state/intake.log") == "name\tWave\trelease\n"
    });
}

#[test]
fn a_home_whose_snapshot_fails_keeps_updating_and_takes_answers() {
    let world = World::default();
    let too_long =
        "echo 'a.sh: line 6: jq: Argument list too long' >&2; echo 'a: failed' >&2; exit 1";
    let homes = every_route(&world);
    homes
        .iter()
        .for_each(|(_, home)| prepend(home, SNAPSHOT, too_long));
    let watch = world.watch(&[]);
    for (label, home) in homes {
        watch.until(label, |home| {
            home["problem"]
                .to_string()
                .contains("Argument list too long")
        });
        home.call("ask", "Which?", "why").unwrap();
        home.start("work", "Work", "blocked: no key").unwrap();
        home.land("old", "Old", 1).unwrap();
        watch.until(label, |home| {
            ids(home, "captains_call") == ["ask"]
                && ids(home, "landed") == ["old"]
                && card(home, "work")["badge"] == "blocked"
        });
        answer(&world, label, "ask").ends(0, "recorded");
        watch.until(label, |home| {
            home["data"] == "failing" && ids(home, "charted") == ["ask"]
        });
    }
}

#[test]
fn a_call_shows_before_any_snapshot_and_does_not_change_when_one_confirms_it() {
    let world = World::default();
    let wait = r#"while [ ! -e "$FM_HOME/go" ] && [ -d "$FM_HOME" ]; do sleep 0.05; done"#;
    let homes = every_route(&world);
    for (_, home) in &homes {
        home.make_late().unwrap();
        hold_in_every_way(home);
        prepend(home, SNAPSHOT, wait);
    }
    let watch = world.watch(&[]);
    for (label, home) in homes {
        let calls = |home: &Value| ["encoded", "working", "dated", "old"].map(|id| call(home, id));
        let first = calls(&watch.until(label, |home| !call(home, "encoded").is_null()));
        watch.take_history(label);
        home.write("go", "").unwrap();
        watch.until_fresh(label);
        for later in watch.take_history(label) {
            assert_eq!(calls(&later), first, "{label}");
        }
    }
}

#[test]
fn a_half_written_backlog_closes_no_call_and_raises_none() {
    let world = World::default();
    let home = &world.captain;
    home.call("ask", "Which?", "why").unwrap();
    home.start("work", "Work", "paused: one").unwrap();
    let watch = world.watch(&[]);
    watch.until_fresh("captain");
    watch.take_history("captain");
    let last = home.read("data/backlog.md");
    let mut file = fs::File::create(home.dir.join("data/backlog.md")).unwrap();
    write!(file, "## Queued\n- [ ] dated - T {HELD}").unwrap();
    home.status("work", "paused: two").unwrap();
    watch.until("captain", |home| card(home, "work")["detail"] == "two");
    write!(file, " (hold-until: 2999-01-01)\n{last}").unwrap();
    watch.until("captain", |home| !call(home, "dated").is_null());
    for home in watch.take_history("captain") {
        assert_eq!(ids(&home, "captains_call"), ["ask"]);
    }
}

#[test]
fn a_file_that_may_hide_calls_never_reads_as_no_calls() {
    let lone_cr = format!("## Queued\r- [ ] a - T {HELD}\r");
    for (file, text, words) in [
        (
            "data/backlog.md",
            lone_cr.as_str(),
            "data/backlog.md, line 1",
        ),
        (".tasks.toml", "backend = \"beads\"\n", "in beads"),
    ] {
        let world = World::default();
        for (label, home) in every_route(&world) {
            home.write(file, text).unwrap();
            let shown = world.home(label);
            assert_eq!(shown["current"], false, "{label}");
            assert!(shown["problem"].to_string().contains(words), "{shown}");
        }
        assert_eq!(world.deck(&["calls"]).ends(3, words).stdout, "");
    }
}

#[test]
fn a_status_file_that_cannot_be_read_is_a_warning() {
    let world = World::default();
    world.captain.start("work", "Work", "working: on").unwrap();
    let file = world.captain.dir.join("state/work.status");
    fs::remove_file(&file).unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(&file)
            .status()
            .unwrap()
            .success()
    );
    prepend(
        &world.captain,
        "fm-crew-state.sh",
        "exec echo 'state: unknown'",
    );
    world
        .deck(&["status"])
        .ends(3, "state/work.status cannot be read");
}

#[test]
fn a_row_or_a_card_that_stops_an_answer_is_named() {
    let world = World::default();
    let home = &world.captain;
    home.write(
        "data/backlog.md",
        &format!("## Queued\n* [ ] star - T {HELD}\n## Done\n"),
    )
    .unwrap();
    let listed = world.deck(&["calls"]).ends(0, "captain/star");
    assert!(listed.stderr.contains("line 2"), "{listed:?}");
    answer(&world, "captain", "star").ends(1, "line 2: Firstmate takes no answer to star");
    home.call("ask", "Which?", "why").unwrap();
    home.card("ask", r#""close":"release","#).unwrap();
    world
        .deck(&["answer", "ask", "--text", "yes", "--done"])
        .ends(1, "state/decision-cards/ask.json");
    assert_eq!(home.read("state/intake.log"), "");
}

#[test]
fn each_generated_hold_is_a_call_or_a_warning_with_its_line() {
    for seed in 0..200 {
        let generated = backlogs::generate(seed, 10);
        let backlog = Backlog::parse(&generated.text);
        for line in generated.meant_holds {
            let is_call = backlog.holds().any(|item| item.line() == line);
            let is_named = backlog
                .warnings()
                .iter()
                .any(|it| it.contains(&format!("line {line}:")));
            assert!(is_call || is_named, "line {line} of\n{}", generated.text);
        }
    }
}
