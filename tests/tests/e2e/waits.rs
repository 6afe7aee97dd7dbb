//! A decision that waits belongs to no process: any front end can take it back, and it is sent
//! whichever of them dies.

use crate::{
    prepend, receipt, until_receipt_is,
    web::{answer, answer_form, home_id, undo},
};
use fleet_tests::*;

const FIRST: &str = "1111111111111111";
const SECOND: &str = "2222222222222222";

fn asking(undo_secs: u32) -> World {
    let world = World::default();
    world.config(&format!("undo_secs = {undo_secs}"));
    world.captain.call("ask", "Which?", "why").unwrap();
    world
}

fn answer_in_terminal(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &[], 100, 30);
    terminal.see("1 call").press("\r").see("Release the task");
    terminal.press("yes\x1b[B\x1b[B ").see("releases hold");
    terminal.press("\r").see("sending in");
    terminal
}

#[test]
fn a_confirmed_answer_is_sent_once_though_its_board_is_killed() {
    for is_in_browser in [false, true] {
        let world = asking(3);
        let first_mate = world.first_mate(&world.captain);
        if is_in_browser {
            let web = Web::start(&world);
            let client = WebClient::pair(&web.link);
            answer(&client, &answer_form(&client), FIRST, "yes").is(202, "");
        } else {
            answer_in_terminal(&world).process().signal(Signal::KILL);
        }
        eventually("its first mate is told", || !first_mate.heard().is_empty());
        world.until_no_courier_is_left();
        assert_eq!(
            world.captain.read("state/intake.log"),
            "ask\tyes\trelease\n"
        );
        assert_eq!(first_mate.heard().len(), 1);
    }
}

#[test]
fn a_decision_is_undone_from_any_front_end() {
    let world = asking(600);
    let (web, home) = (Web::start(&world), home_id(&world, "captain"));
    let client = WebClient::pair(&web.link);
    let form = answer_form(&client);

    let mut terminal = answer_in_terminal(&world);
    assert_eq!(receipt(&world)["waits_for"], "undo");
    client.see("/", ">Undo<");
    undo(&client, &home, receipt(&world)["id"].as_str().unwrap()).is(202, "");
    terminal.see_no("sending in").see("1 call");

    answer(&client, &form, FIRST, "no").is(202, "");
    terminal.see("sending in").press("z").see_no("sending in");
    client.see(&format!("/receipt?id={FIRST}"), "nothing was sent");

    answer(&client, &form, SECOND, "maybe").is(202, "");
    world.deck(&["undo"]).ends(0, "nothing was sent");
    world.deck(&["undo"]).ends(1, "nothing of yours");
    let receipts = world.deck(&["receipts"]).stdout;
    assert_eq!(receipts.matches("undone by").count(), 3, "{receipts}");
    assert_eq!(world.captain.read("state/intake.log"), "");
}

#[test]
fn an_undo_holds_though_the_board_is_closed_right_after_it() {
    let world = asking(600);
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    answer(&client, &answer_form(&client), FIRST, "yes").is(202, "");

    let mut terminal = Terminal::open(&world, &[], 100, 30);
    assert_eq!(terminal.see("sending in").press("zq").exit_code(), 0);
    world.deck(&["receipts"]).ends(0, "nothing was sent");
}

#[test]
fn a_need_has_one_pending_decision_and_each_decision_has_its_own_undo() {
    let world = World::default();
    world.config("undo_secs = 600\nfirst_mate_secs = 0");
    world.captain.make_late().unwrap();
    world
        .captain
        .start("ready", "Ready", "done: PR https://example.com/pull/1")
        .unwrap();
    world
        .captain
        .start("work", "Work", "needs-decision: which colour?")
        .unwrap();
    let (web, home) = (Web::start(&world), home_id(&world, "captain"));
    let client = WebClient::pair(&web.link);
    for (task, which, order) in [("ready", "merge", FIRST), ("work", "question", SECOND)] {
        let link = client.see("/", &format!("id={task}&amp;which={which}"));
        let which = link.after(&format!("id={task}&amp;which="));
        let form = client
            .get(&format!("/need?home={home}&id={task}&which={which}"))
            .hidden_fields();
        answer(&client, &form, order, "red").is(202, "");
        answer(&client, &form, &fleet_proto::random_hex(8), "no, blue").is(409, "undo that first");
    }
    assert_eq!(client.get("/").body.matches(">Undo<").count(), 2);
    for order in [FIRST, SECOND] {
        undo(&client, &home, order).is(202, "");
    }
    assert_eq!(
        world
            .deck(&["receipts"])
            .stdout
            .matches("nothing was sent")
            .count(),
        2
    );
    assert_eq!(world.captain.notes().len(), 0);
}

#[test]
fn every_held_decision_is_delivered_with_no_board_open() {
    let world = World::default();
    let reef = world.agent_mate("reef");
    reef.make_late().unwrap();
    for call in ["ask", "later", "stale"] {
        reef.call(call, "Which?", "why").unwrap();
    }
    reef.start("ready", "Ready", "done: PR https://example.com/pull/1")
        .unwrap();
    reef.start("work", "Work", "needs-decision: which colour?")
        .unwrap();
    world.deck(&["needs"]).ends(0, "which colour?");
    world.fleet.set_reachable("reef-host", false).unwrap();
    let commands: [&[&str]; 6] = [
        &["answer", "reef/ask", "--text", "yes", "--done"],
        &["defer", "reef/later", "--until", "next-week"],
        &["reconcile", "reef/stale"],
        &["approve", "reef/ready", "--yes"],
        &["reply", "reef/work", "--text", "red"],
        &["message", "--home", "reef", "hello"],
    ];
    for command in commands {
        world.deck(command).ends(1, "--hold");
        world.deck(&[command, &["--hold"]].concat()).ends(0, "held");
    }
    world.fleet.set_reachable("reef-host", true).unwrap();
    eventually("its first mate has a note of each", || {
        reef.notes().len() == commands.len()
    });
    world.until_no_courier_is_left();
    assert_eq!(reef.read("state/intake.log").matches("ask\tyes").count(), 1);
}

#[test]
fn twenty_answers_at_once_are_each_recorded_and_none_is_in_doubt() {
    let world = World::default();
    world.config("wake_owner = false");
    let calls: Vec<String> = (0..20).map(|number| format!("q{number}")).collect();
    calls
        .iter()
        .for_each(|id| world.captain.call(id, "Which?", "why").unwrap());
    prepend(&world.captain, "fm-captain-hold.sh", "sleep 0.2");
    let send = |id: &String| world.start("deck", &["answer", id, "--text", "yes", "--done"]);
    let mut senders: Vec<Running> = calls.iter().map(send).collect();
    let codes: Vec<_> = senders.iter_mut().map(Running::exit_code).collect();
    assert_eq!(codes, [Some(0); 20], "{}", world.log());
    assert_eq!(world.captain.read("state/intake.log").lines().count(), 20);
}

#[test]
fn a_retry_with_other_words_is_not_sent_as_well() {
    let world = World::default();
    world.captain.make_late().unwrap();
    let (web, home) = (Web::start(&world), home_id(&world, "captain"));
    let client = WebClient::pair(&web.link);
    let send = |text| {
        client.post(
            "/orders",
            &[
                ("verb", "message"),
                ("home", &home),
                ("order", FIRST),
                ("text", text),
            ],
        )
    };
    send("go on").is(202, "");
    send("go on ").is(202, "");
    send("go  on").is(409, "the first try arrived");
    client.see("/receipts", "inbox");
    assert_eq!(world.captain.notes().len(), 1);
}

#[test]
fn a_relaunch_from_a_browser_has_its_model_and_effort() {
    let world = World::default();
    world.config("controls = true");
    world.captain.start("work", "Work", "working: on").unwrap();
    let (web, home) = (Web::start(&world), home_id(&world, "captain"));
    let client = WebClient::pair(&web.link);
    client.see(
        &format!("/task?home={home}&id=work&show=controls"),
        "name=\"effort\"",
    );
    let named = [
        ("verb", "relaunch"),
        ("home", &home),
        ("id", "work"),
        ("order", FIRST),
    ];
    let typed = [("text", "again"), ("model", "haiku"), ("effort", "low")];
    client
        .post("/orders", &[&named[..], &typed].concat())
        .is(202, "");
    until_receipt_is(&world, "recorded");
    assert_eq!(
        receipt(&world)["choices"],
        serde_json::json!({"model": "haiku", "effort": "low"})
    );
    world.deck(&["receipts"]).ends(0, "haiku");
}
