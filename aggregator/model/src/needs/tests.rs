use super::*;
use crate::board::{
    Board, BoardBuilder, Facts,
    tests::{home, row},
};
use crate::{
    receipts::{Order, Stage, Telling, Told},
    verbs::{About, Action, Fields, Verb},
};
use fleet_proto::{
    Activity, Bearings, Cause, Dialog, DialogKind, DialogOption, Doing, Event, Halt, Hold, Row,
    Standing, Task,
};
use proptest::prelude::*;

pub(crate) const NOW: i64 = 1_000_000;

pub(crate) fn call(id: &str, digest: &str, opened_at: i64) -> Row {
    Row {
        digest: digest.into(),
        opened_at,
        hold: Some(Box::new(Hold {
            since_exact: true,
            round: 1,
            ..Hold::default()
        })),
        ..row(id)
    }
}

/// A task whose last status line, of this verb, was written `ago`.
pub(crate) fn add_task(home: &mut HomeState, id: &str, verb: &str, ago: i64) {
    let line = Event {
        verb: verb.into(),
        key: "k".into(),
        note: format!("about {id}"),
        at: NOW - ago,
        ..Event::default()
    };
    let state = if verb == "needs-decision" {
        "parked"
    } else {
        verb
    };
    let report = home.report.as_mut().unwrap();
    report.bearings.as_mut().unwrap().in_flight.push(Row {
        state: state.into(),
        ..row(id)
    });
    report.tasks.push(Task {
        id: id.into(),
        kind: if id.starts_with("scout") {
            "scout"
        } else {
            "ship"
        }
        .into(),
        event_at: NOW - ago,
        open: Vec::from_iter(
            ["needs-decision", "blocked"]
                .contains(&verb)
                .then(|| line.clone()),
        ),
        events: vec![line],
        ..Task::default()
    });
}

fn add_agent(home: &mut HomeState, agent: Activity) {
    if agent.task != FIRST_MATE {
        add_task(home, &agent.task, "working", 60);
    }
    let agents = &mut home.report.as_mut().unwrap().agents;
    agents.push(Activity {
        harness: "Claude Code".into(),
        says_when_it_waits: true,
        since: NOW - 30,
        ..agent
    });
    agents.sort_by(|one, other| one.task.cmp(&other.task));
}

pub(crate) fn add_asking(home: &mut HomeState, id: &str, kind: DialogKind) {
    let option = |label: &str| DialogOption {
        label: label.into(),
        is_lasting: label.contains("always"),
        ..Default::default()
    };
    let dialog = Dialog {
        kind: kind.into(),
        question: "Go on?".into(),
        options: ["Yes", "Yes, and always", "No"].map(option).into(),
        takes_text: true,
        digest: "d".into(),
        mark: "m".into(),
        ..Dialog::default()
    };
    let doing = Doing::Asking.into();
    add_agent(
        home,
        Activity {
            task: id.into(),
            doing,
            dialog: Some(dialog.into()),
            ..Activity::default()
        },
    );
}

pub(crate) fn add_stopped(home: &mut HomeState, id: &str, cause: Cause, until: i64) {
    let halt = Halt {
        cause: cause.into(),
        until,
        ..Halt::default()
    };
    let doing = Doing::Stopped.into();
    add_agent(
        home,
        Activity {
            task: id.into(),
            doing,
            halt: Some(halt.into()),
            ..Activity::default()
        },
    );
}

pub(crate) fn board_with(home: &HomeState, receipts: Vec<Receipt>) -> Board {
    let facts = Facts {
        homes: vec![home.clone().into()],
        receipts: Arc::new(receipts.into_iter().map(Arc::new).collect()),
        ..Facts::default()
    };
    BoardBuilder::default().build(facts, NOW)
}

pub(crate) fn order(action: Action) -> Order {
    Order {
        id: "0".repeat(16).as_str().into(),
        home: "h".into(),
        action,
        may_wait_for_host: false,
        undo_secs: None,
    }
}

pub(crate) fn receipt(action: Action, stage: Stage, told: Option<Told>) -> Receipt {
    Receipt {
        stage,
        telling: told.map(|state| Telling {
            state,
            at: NOW,
            ..Telling::default()
        }),
        ..Receipt::of(order(action), "dana", NOW)
    }
}

/// What this verb makes of the home's first need.
pub(crate) fn action_for(home: &HomeState, verb: Verb, text: &str) -> Action {
    let need = About::from(&board_with(home, Vec::new()).needs(NOW).waiting[0]);
    let given = Fields::from_iter([("text", text), ("close", "done")]);
    verb.build(&need, &given, NOW).unwrap()
}

fn listed(needs: &[Need]) -> Vec<String> {
    let line = |need: &Need| format!("{} {} {}", need.turn.word(), need.kind.word(), need.id());
    needs.iter().map(line).collect()
}

fn morning() -> HomeState {
    let calls = vec![call("ask", "d", NOW - 5000)];
    let mut home = home(
        "h",
        Bearings {
            calls,
            ..Bearings::default()
        },
    );
    for (id, verb, ago) in [
        ("fresh", "needs-decision", 30),
        ("old", "needs-decision", 9000),
        ("stuck", "blocked", 700),
        ("red", "failed", 60),
        ("ready", "done", 10),
        ("scout", "done", 20),
        ("quiet", "working", 4000),
        ("busy", "working", 5),
    ] {
        add_task(&mut home, id, verb, ago);
    }
    home
}

#[test]
fn the_captains_turn_comes_first_and_the_oldest_first_within_it() {
    assert_eq!(
        listed(&board_with(&morning(), Vec::new()).needs(NOW).waiting),
        [
            "captain question old",
            "captain call ask",
            "captain silent quiet",
            "captain blocked stuck",
            "captain report scout",
            "captain merge ready",
            "first-mate failed red",
            "first-mate question fresh",
        ]
    );
}

#[test]
fn a_lapsed_supervisor_makes_everything_the_captains_turn() {
    let mut home = morning();
    home.report.as_mut().unwrap().lapsed = true;
    let needs = board_with(&home, Vec::new()).needs(NOW);
    assert_eq!(
        (needs.count(Turn::Captain), needs.count(Turn::FirstMate)),
        (9, 0)
    );
    assert_eq!(needs.waiting[0].kind, Kind::Supervisor);
}

#[test]
fn a_waiting_pull_request_hides_no_failure_or_blocker() {
    let mut home = morning();
    let rows = home.report.as_mut().unwrap().bearings.as_mut().unwrap();
    rows.pulls = vec![row("red"), row("stuck")];
    let needs = listed(&board_with(&home, Vec::new()).needs(NOW).waiting);
    assert_eq!(
        needs,
        listed(&board_with(&morning(), Vec::new()).needs(NOW).waiting)
    );
}

#[test]
fn a_reply_hands_its_question_to_the_first_mate_for_a_while() {
    let replied = receipt(
        action_for(&morning(), Verb::Reply, "red"),
        Stage::OwnerNotified,
        Some(Told::Typed),
    );
    let board = board_with(&morning(), vec![replied]);
    let turn_at = |now| {
        board
            .needs(now)
            .waiting
            .iter()
            .find(|it| it.id() == "old")
            .unwrap()
            .turn
    };
    assert_eq!(
        [turn_at(NOW + 599), turn_at(NOW + 600)],
        [Turn::FirstMate, Turn::Captain]
    );

    let mut tracker = crate::events::Tracker::default();
    let mut rounds_due = |board: &Board, now| -> Vec<String> {
        let events = tracker.advance(board, now).into_iter();
        events
            .filter(|it| &*it.key.task() == "old")
            .filter_map(|it| match it.change {
                crate::events::Change::Due { round, .. } => Some(round),
                _ => None,
            })
            .collect()
    };
    assert_eq!(rounds_due(&board_with(&morning(), Vec::new()), NOW), [""]);
    assert_eq!(rounds_due(&board, NOW + 10), [""; 0]);
    assert_eq!(rounds_due(&board, NOW + 600), [board.receipts[0].id()]);
    assert_eq!(rounds_due(&board, NOW + 700), [""; 0]);
}

#[test]
fn a_decision_is_a_need_until_the_first_mate_has_it() {
    let quiet = home("h", Bearings::default());
    for (told, at_once, in_the_end) in [
        (Told::Failed, true, true),
        (Told::Unsure, true, true),
        (Told::Queued, false, true),
        (Told::UnderWay, false, true),
        (Told::Waiting, false, true),
        (Told::Typed, false, false),
        (Told::Acknowledged, false, false),
    ] {
        let answer = Action::new(Verb::Answer, "ask");
        let board = board_with(&quiet, vec![receipt(answer, Stage::Recorded, Some(told))]);
        let is_listed = |now| listed(&board.needs(now).waiting) == ["captain undelivered ask"];
        assert_eq!(
            (is_listed(NOW), is_listed(NOW + 600)),
            (at_once, in_the_end),
            "{told:?}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn every_hold_is_listed_once(holds in prop::collection::vec((0..4, any::<bool>()), 0..8)) {
        let mut home = home("h", Bearings::default());
        for (number, (standing, is_working)) in holds.iter().enumerate() {
            let mut call = call(&format!("t{number}"), "d", NOW);
            call.hold.as_mut().unwrap().standing = *standing;
            if *is_working {
                add_task(&mut home, &call.id, "working", 1);
            }
            let rows = home.report.as_mut().unwrap().bearings.as_mut().unwrap();
            let is_live = *standing == Standing::Live as i32;
            if is_live { &mut rows.calls } else { &mut rows.gates }.push(call);
        }
        let needs = board_with(&home, Vec::new()).needs(NOW);
        let live = holds.iter().filter(|(standing, _)| *standing == 0).count();
        prop_assert_eq!((needs.waiting.len(), needs.later.len()), (live, holds.len() - live));
    }
}

#[test]
fn one_cause_is_one_need_and_an_agents_own_cause_is_its_own() {
    let mut home = home("h", Bearings::default());
    (0..12).for_each(|it| add_stopped(&mut home, &format!("w{it:02}"), Cause::Limit, NOW + 900));
    add_stopped(&mut home, "other-account", Cause::Limit, NOW + 7000);
    add_stopped(&mut home, "full-1", Cause::Context, 0);
    add_stopped(&mut home, "full-2", Cause::Context, 0);
    let needs = board_with(&home, Vec::new()).needs(NOW).waiting;
    let expected =
        ["full-1", "full-2", "other-account", "w00"].map(|it| format!("captain stopped {it}"));
    assert_eq!(listed(&needs), expected);
    assert_eq!(needs[3].title(), "12 agents of Claude Code have stopped");

    // It is the same need once the first of them has gone on.
    home.report
        .as_mut()
        .unwrap()
        .agents
        .retain(|it| it.task != "w00");
    assert_eq!(
        board_with(&home, Vec::new()).needs(NOW).waiting[3].key(),
        needs[3].key()
    );
}

#[test]
fn an_agent_that_will_go_on_by_itself_is_listed_apart_until_it_has_not() {
    let mut home = home("h", Bearings::default());
    add_stopped(&mut home, "work", Cause::Limit, NOW + 900);
    home.report.as_mut().unwrap().agents[0]
        .halt
        .as_mut()
        .unwrap()
        .goes_on = true;
    let board = board_with(&home, Vec::new());
    let counts = |now| (board.needs(now).waiting.len(), board.needs(now).later.len());
    assert_eq!(
        [counts(NOW), counts(NOW + 900), counts(NOW + 1100)],
        [(0, 1), (0, 1), (1, 0)]
    );
}

#[test]
fn a_task_that_is_done_needs_no_agent() {
    let mut home = home("h", Bearings::default());
    add_stopped(&mut home, "work", Cause::Exited, 0);
    let report = home.report.as_mut().unwrap();
    report.bearings.as_mut().unwrap().in_flight[0].state = "done".into();
    assert_eq!(
        listed(&board_with(&home, Vec::new()).needs(NOW).waiting),
        ["captain merge work"]
    );
}
