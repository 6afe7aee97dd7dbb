//! A mate with no agent, read through `fm-on.sh`.

use crate::prepend;
use fleet_tests::*;
use serde_json::json;

#[test]
fn a_login_that_prints_something_spoils_no_card_and_no_answer() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    std::fs::write(
        world.fleet.host("reef-host").join("greeting"),
        "Welcome\n{ no newline",
    )
    .unwrap();
    reef.start("work", "Work", "working: on").unwrap();
    reef.call("ask", "Which?", "why").unwrap();
    reef.card(
        "ask",
        r#""options": [{"value": "eu", "label": "Europe"}], "close": "done""#,
    )
    .unwrap();
    let home = world.home("reef");
    assert_eq!(
        (&home["data"], ids(&home, "underway")),
        (&json!("fresh"), vec!["work".into()])
    );
    world.deck(&["calls", "reef/ask"]).ends(0, "Europe");
    world
        .deck(&["answer", "reef/ask", "--text", "eu", "--done"])
        .ends(0, "the task is completed");
}

#[test]
fn the_doctor_blames_a_missing_entrypoint_and_passes_no_backlog_that_it_could_not_read() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    let doctor = || {
        let run = world.deck(&["doctor", "--home", "reef"]);
        run.ends(1, "some checks failed").stdout
    };
    prepend(&reef, "fm-remote-file.sh", "echo broken >&2; exit 3");
    let said = doctor();
    assert!(said.contains("FAIL backlog"), "{said}");

    prepend(&world.captain, "fm-on.sh", "exec fm-remote-entrypoint.sh");
    let said = doctor();
    assert!(said.contains("link it there"), "{said}");
    assert!(!said.contains("upgrade Fleet Deck"), "{said}");
}

#[test]
fn a_busy_machine_does_not_starve_the_job_that_holds_a_hosts_queue() {
    let world = World::default();
    world.remote_mate("reef");
    // The pause lets a priority that is set after the start take effect.
    let note = r#"sleep 0.3; echo "$2" $(ps -o nice= -p $$) >>"$FM_HOME/priorities""#;
    prepend(&world.captain, "fm-on.sh", note);
    world.home("reef");
    let noted = world.captain.read("priorities");
    let niceness_of = |script| {
        noted
            .lines()
            .find_map(|it| it.strip_prefix(script))
            .unwrap()
    };
    assert_eq!(
        niceness_of("fm-bearings-snapshot.sh"),
        niceness_of("fm-remote-file.sh")
    );
}

#[test]
fn calls_keep_coming_while_a_walk_waits_out_its_rest() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    let walks = reef.dir.join("state/walks");
    prepend(
        &reef,
        "fm-bearings-snapshot.sh",
        &format!("echo >>{}; sleep 10", walks.display()),
    );
    let watch = world.watch(&[]);
    watch.until_fresh("reef");
    for (count, key) in ["first", "second", "third"].into_iter().enumerate() {
        reef.call(key, "Which?", "why").unwrap();
        watch.until("reef", |home| ids(home, "captains_call").len() == count + 1);
    }
    assert!(reef.read("state/walks").lines().count() <= 2);
}

#[test]
fn a_walk_that_fails_once_is_tried_again_before_its_tasks_are_asked_about() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    reef.start("work", "Work", "working: on").unwrap();
    world.config("bearings_secs = 2");
    let second_fails = r#"echo walk >>"$FM_HOME/jobs"
        [ "$(grep -c walk "$FM_HOME/jobs")" != 2 ] || exit 1"#;
    prepend(&reef, "fm-bearings-snapshot.sh", second_fails);
    prepend(&reef, "fm-crew-state.sh", r#"echo ask >>"$FM_HOME/jobs""#);
    let watch = world.watch(&[]);
    eventually("there are three jobs", || {
        reef.read("jobs").lines().count() >= 3
    });
    watch.until_fresh("reef");
    assert!(!reef.read("jobs").contains("ask"), "{}", reef.read("jobs"));
}

#[test]
fn walks_that_keep_failing_give_way_to_calls_and_tasks() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    reef.start("work", "Work", "working: on").unwrap();
    world.config("bearings_secs = 2");
    prepend(&reef, "fm-bearings-snapshot.sh", "echo broken >&2; exit 1");
    let watch = world.watch(&[]);
    for (verb, column) in [("done", "awaiting_merge"), ("working", "underway")] {
        reef.status("work", &format!("{verb}: now")).unwrap();
        reef.call(verb, "Which?", "why").unwrap();
        watch.until("reef", |home| {
            ids(home, column) == ["work"] && !card(home, verb).is_null()
        });
    }
    reef.status("work", "needs-decision [key=route]: Which route?")
        .and(reef.status("work", "working: now"))
        .unwrap();
    let home = watch.until("reef", |home| home.to_string().contains("Which route?"));
    assert!(home["problem"].to_string().contains("broken"), "{home}");
}

#[test]
fn a_read_that_fails_is_not_passed_over() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    reef.start("work", "Work", "working: on").unwrap();
    let faults = "case $2 in *.status) echo broken >&2; exit 3;; esac";
    prepend(&reef, "fm-remote-file.sh", faults);
    let watch = world.watch(&[]);
    watch.until("reef", |home| {
        home.to_string().contains("its questions may be missing")
    });
}

#[test]
fn an_away_homes_tasks_come_from_its_own_summary_until_each_is_asked_about() {
    let world = World::default();
    let reef = world.remote_mate("reef");
    reef.start("work", "Work", "working: on").unwrap();
    let summary = json!({
        "schema": "fm-secondmate-home-summary.v1",
        "generated_epoch": fleet_proto::now() - 250,
        "endpoints": [{"id": "work", "state": "working"}],
        "active_children": [{"id": "work", "doing": "validating (running)"}],
    });
    reef.write("state/home-summary.json", &summary.to_string())
        .unwrap();
    reef.write("state/.afk", "").unwrap();
    prepend(
        &reef,
        "fm-crew-state.sh",
        "until [ -e \"$FM_HOME/go\" ]; do sleep 0.1; done",
    );
    let watch = world.watch(&[]);
    let home = watch.until("reef", |home| card(home, "work")["badge"] == "validating");
    assert_eq!(home["current"], false);
    reef.write("go", "").unwrap();
    let home = watch.until("reef", |home| home["current"] == true);
    assert_eq!(
        (&home["data"], &card(&home, "work")["badge"]),
        (&json!("away"), &json!("shipping"))
    );
    reef.call("ask", "Which?", "why").unwrap();
    watch.until("reef", |home| ids(home, "captains_call") == ["ask"]);
}

#[test]
fn the_board_offers_the_agent_and_one_key_installs_it() {
    let world = World::default();
    world.remote_mate("reef");
    let mut screen = Terminal::open(&world, &[], 120, 30);
    screen
        .see("I installs this deck's agent on reef-host")
        .press("I");
    screen.see("is installed and answers").see_no("I installs");
    assert_eq!(world.home("reef")["via"], "agent");
}

#[test]
fn a_host_with_an_older_agent_keeps_its_tab_and_one_key_upgrades_it() {
    let world = World::default();
    world
        .remote_mate("reef")
        .call("ask", "Which coral?", "why")
        .unwrap();
    let file = world.fleet.host("reef-host").join(".local/bin/edge-agent");
    let _old = rogue::install_old_agent(&file);
    let home = world.home("reef");
    assert_eq!(
        (&home["via"], ids(&home, "captains_call")),
        (&json!("fm-on"), vec!["ask".into()])
    );
    let doctor = world.deck(&["doctor", "--home", "reef"]).stdout;
    assert!(
        doctor.contains("older protocol") && doctor.contains("deck agent install reef"),
        "{doctor}"
    );

    let mut screen = Terminal::open(&world, &[], 120, 30);
    screen.see("Which coral?").see("I installs").press("I");
    screen.see("is installed and answers");
    assert_eq!(world.home("reef")["via"], "agent");
}
