//! Files that are far longer than usual.
//!
//! On a busy machine, reading one may take long enough to pass for a hung disk. A command that reads
//! once would then say so and end, so what is parsed is awaited on a board that stays open.

use crate::prepend;
use fleet_tests::*;

const MEGABYTES: usize = 16;

#[test]
fn a_question_outlasts_any_amount_of_chatter() {
    let world = World::default();
    let chatter = "working: on and on\n".repeat(100_000);
    world
        .captain
        .start(
            "work",
            "Work",
            &format!("needs-decision [key=k]: red?\n{chatter}"),
        )
        .unwrap();
    world.watch(&[]).until("captain", |home| {
        let card = &home["cards"][0];
        home["current"] == true && card["badge"] == "decision" && card["detail"] == "red?"
    });
}

#[test]
fn a_long_backlog_gives_its_calls_without_waiting_for_the_snapshot() {
    let world = World::default();
    let home = world.agent_mate("reef");
    let body = format!("  {}\n", "words ".repeat(1 << 10));
    let rows = (0..(MEGABYTES << 20) / body.len()).map(|it| format!("- [x] t{it} - Work\n{body}"));
    let call = "## Queued\n- [ ] ask - Which? (hold: why) (hold-kind: captain)\n## Done\n";
    home.write(
        "data/backlog.md",
        &(call.to_owned() + &rows.collect::<String>()),
    )
    .unwrap();
    prepend(&home, "fm-bearings-snapshot.sh", "exec sleep 1000");
    world
        .watch(&[])
        .until("reef", |home| ids(home, "captains_call") == ["ask"]);
}

#[test]
fn a_long_report_comes_whole_and_in_pages() {
    let world = World::default();
    let report = "A line of 东 findings.\n".repeat((MEGABYTES << 20) / 24) + "The end.\n";
    world
        .agent_mate("reef")
        .scout("survey", "Survey", &report)
        .unwrap();
    assert!(world.deck(&["report", "reef/survey"]).stdout == report);

    let web = Web::start(&world);
    let phone = WebClient::pair(&web.link);
    let address = format!(
        "/parts/report?home={}&id=survey",
        world.home("reef")["id"].as_str().unwrap()
    );
    let first = phone.see(&address, "Read on");
    assert!(first.body.len() < 1 << 20);
    phone.get(&first.after("data-more=\"")).is(200, "findings");
}

#[test]
fn a_card_on_a_long_board_still_binds_the_answer() {
    let world = World::default();
    world.captain.call("ask", "Which?", "why").unwrap();
    let card = r#"{"captains_call":[{"key":"ask","options":[{"value":"red"}]}]}"#;
    let page = format!(
        "{}<script id=\"bearings-data\">{card}</script>",
        "<p>padding</p>".repeat(100_000)
    );
    world
        .captain
        .write(".lavish/bearings-board.html", &page)
        .unwrap();
    world
        .deck(&["answer", "ask", "--text", "blue", "--done"])
        .ends(1, "only one of red");
}
