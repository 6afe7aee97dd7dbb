//! A decision acts on the thing that the captain was shown, and on no namesake.

use crate::{every_route, prepend};
use fleet_tests::*;
use serde_json::json;

#[test]
fn no_inherited_variable_leads_an_intake_to_another_home() {
    let mut world = World::default();
    let mate = world.local_mate("reef");
    mate.call("ask", "Which?", "why").unwrap();
    let names = [
        "TASKS_AXI_FILE",
        "FM_STATE_OVERRIDE",
        "FM_WAKE_QUEUE",
        "FM_SUPERVISOR_TARGET",
        "GIT_DIR",
    ];
    world
        .env
        .extend(names.map(|name| (name, "/the/captains/own".into())));
    world.env.push(("FM_CONTROL_POLL", "2".into()));
    prepend(&mate, "fm-captain-hold.sh", "env >\"$FM_HOME/variables\"");
    world
        .deck(&["answer", "reef/ask", "--text", "yes", "--done"])
        .ends(0, "completed");
    let variables = mate.read("variables");
    assert!(
        variables.contains("FM_CONTROL_POLL=2") && !variables.contains("/the/captains/own"),
        "{variables}"
    );
}

#[test]
fn only_a_tasks_own_pull_request_is_approved() {
    let pull = |number: u32| format!("https://example.com/app/pull/{number}");
    let (own, other) = (pull(21), pull(2));
    let world = World::default();
    for (label, home) in every_route(&world) {
        home.make_late().unwrap();
        home.start(
            "later",
            "Work",
            &format!("done: PR {own}; follow-ups: see {other}"),
        )
        .unwrap();
        home.start(
            "earlier",
            "Work",
            &format!("working: like {other}\ndone: PR {own}"),
        )
        .unwrap();
        home.start(
            "branch",
            "Work",
            &format!("working: PR {other}\ndone: ready in branch; see {other}"),
        )
        .unwrap();
        home.start(
            "title",
            &format!("Undo {other} for now"),
            "done: ready in branch",
        )
        .unwrap();
        home.scout("scout", "Study", "A report").unwrap();
        home.status("scout", &format!("done: PR {other} is the cause"))
            .unwrap();

        let shown = world.home(label);
        let links = ["later", "earlier", "branch", "title", "scout"]
            .map(|id| card(&shown, id)["link"].clone());
        assert_eq!(json!(links), json!([own, own, null, null, null]), "{label}");
        world
            .deck(&["approve", &format!("{label}/later")])
            .ends(0, "inbox");
        assert!(home.notes()[0].text.contains(&format!("{own}. Check")));
    }
}

#[test]
fn an_answer_is_refused_once_its_card_has_been_generated_again() {
    let world = World::default();
    for (label, home) in every_route(&world) {
        let name = format!("{label}/ask");
        home.call("ask", "Which?", "why").unwrap();
        home.card("ask", r#""title":"t","options":[]"#).unwrap();
        world.deck(&["calls", "--home", label]).ends(0, "Which?");
        let file = "state/decision-cards/ask.json";
        home.write(file, &home.read(file).replace("2026-01-01", "2026-02-02"))
            .unwrap();
        let answer = || world.deck(&["answer", &name, "--text", "yes", "--done"]);
        answer().ends(1, "has changed");
        answer().ends(0, "completed");
    }
}

#[test]
fn a_home_named_before_a_message_is_not_taken_for_its_first_word() {
    let world = World::default();
    world.local_mate("reef");
    let first_mate = world.first_mate(&world.captain);
    for name in ["Reef", "reef/first-mate"] {
        world
            .deck(&["message", name, "How is it?"])
            .ends(2, "--home reef");
    }
    world.deck(&["message", "reef is slow"]).ends(0, "");
    assert_eq!(first_mate.heard().len(), 1);
}

#[test]
fn after_an_undo_the_cursor_is_on_the_need_that_is_back() {
    let world = World::default();
    world.config("undo_secs = 60");
    for key in ["first", "second"] {
        world.captain.call(key, "Which?", "why").unwrap();
    }
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal.see("2 need you").press("c").see("╭ captain/first");
    terminal
        .press("!")
        .see("Go ahead.")
        .press("\r")
        .see("1 needs you");
    terminal
        .see("╭ captain/second")
        .press("z")
        .see("Go ahead.")
        .press("\x1b");
    terminal.see("2 need you").see("╭ captain/first");
}
