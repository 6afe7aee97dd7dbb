//! What must hold of every verb. These go through the list of verbs, so a new one is tried too.

use super::*;
use crate::{
    Refusal,
    access::{Denial, Grant, Role},
    board::{Board, tests::home},
    needs::tests::{NOW, add_asking, add_stopped, add_task, board_with, call, order, receipt},
    reads::{Read, ReadKind, Target},
    receipts::{Receipt, Stage, Told, Wait},
};
use fleet_proto::{Bearings, Cause, DialogKind, HomeState};
use proptest::prelude::*;

fn busy_home() -> HomeState {
    let rows = Bearings {
        calls: vec![call("ask", "d", NOW - 5)],
        ..Bearings::default()
    };
    let mut home = home("h", rows);
    add_task(&mut home, "work", "needs-decision", 5);
    add_task(&mut home, "ready", "done", 5);
    add_asking(&mut home, "first-mate", DialogKind::Question);
    add_asking(&mut home, "leave", DialogKind::Permission);
    add_asking(&mut home, "odd", DialogKind::Unknown);
    add_stopped(&mut home, "spent", Cause::Limit, NOW + 900);
    HomeState {
        controls: true,
        ..home
    }
}

/// A board on which every verb is offered for something.
fn busy_board(home: &HomeState) -> Board {
    let earlier = Action::new(Verb::Answer, "earlier");
    let untold = receipt(earlier.clone(), Stage::Recorded, Some(Told::Failed));
    let mut undoable = receipt(earlier, Stage::Waiting(Wait::Undo { until: NOW + 5 }), None);
    undoable.order.id = "1".repeat(16).as_str().into();
    board_with(home, vec![untold, undoable])
}

fn everything_on(board: &Board) -> Vec<About> {
    let needs = board.needs(NOW).waiting;
    let about =
        |it: &std::sync::Arc<Receipt>| About::Receipt(board.homes[0].state.clone(), it.clone());
    needs
        .iter()
        .map(About::from)
        .chain(board.receipts.iter().map(about))
        .collect()
}

fn build(verb: Verb, text: &str) -> Result<Action, Refusal> {
    let board = busy_board(&busy_home());
    let is_offered = |about: &About| board.check_offered(Offered::Verb(verb), about, NOW).is_ok();
    let about = everything_on(&board).into_iter().find(is_offered);
    let given = [
        ("text", text),
        ("close", "done"),
        ("until", "tomorrow"),
        ("model", "opus"),
        ("key", "enter"),
    ];
    verb.build(
        &about.expect("every verb is offered"),
        &Fields::from_iter(given),
        NOW,
    )
}

fn grant(role: Role, homes: &[&str]) -> Grant {
    Grant {
        name: "dana".into(),
        role,
        homes: homes.iter().map(|it| it.to_string()).collect(),
        ..Grant::default()
    }
}

#[test]
fn only_a_captain_of_that_home_may_use_any_verb() {
    let board = busy_board(&busy_home());
    for verb in Verb::all() {
        let order = order(build(verb, "yes").unwrap());
        let may = |role, homes| grant(role, homes).may_order(&board, &order);
        assert_eq!(may(Role::Captain, &[]), Ok(()), "{verb:?}");
        assert_eq!(may(Role::Captain, &["h"]), Ok(()), "{verb:?}");
        assert_eq!(
            may(Role::Captain, &["other"]),
            Err(Denial::NotFound),
            "{verb:?}"
        );
        for role in [Role::Viewer, Role::Host] {
            assert_eq!(may(role, &[]), Err(Denial::Role(role)), "{verb:?}");
        }
    }
}

#[test]
fn only_a_captain_of_that_home_may_read_anything() {
    let board = busy_board(&busy_home());
    for kind in ReadKind::all() {
        let targets = [Target::Home, Target::Task("work".into()), Target::FirstMate];
        let read = Read::new(kind, targets.into_iter().find(|it| kind.takes(it)).unwrap());
        let may = |role, homes| grant(role, homes).may_read(&board, "h", &read).is_ok();
        let others = [
            may(Role::Captain, &["other"]),
            may(Role::Viewer, &[]),
            may(Role::Host, &[]),
        ];
        assert_eq!(
            (may(Role::Captain, &[]), others),
            (true, [false; 3]),
            "{kind:?}"
        );
    }
}

fn usable(board: &Board) -> Vec<Offered> {
    let offers = everything_on(board)
        .into_iter()
        .flat_map(|it| board.offers(&it, NOW));
    offers
        .filter(|it| it.obstacle.is_none())
        .map(|it| it.what)
        .collect()
}

#[test]
fn a_viewer_can_only_dismiss() {
    let board = grant(Role::Viewer, &[]).view_of_board(&busy_board(&busy_home()), "", NOW);
    assert!(!board.needs(NOW).waiting.is_empty());
    assert_eq!(
        usable(&board)
            .into_iter()
            .find(|it| *it != Offered::Dismiss),
        None
    );
}

#[test]
fn without_the_controls_only_a_first_mates_question_reaches_an_agent() {
    let usable = usable(&busy_board(&HomeState {
        controls: false,
        ..busy_home()
    }));
    for verb in Verb::all() {
        let reaches_an_agent =
            matches!(verb.spec().delivery, Delivery::Agent { .. }) && verb != Verb::AnswerFirstMate;
        assert_eq!(
            usable.contains(&Offered::Verb(verb)),
            !reaches_an_agent,
            "{verb:?}"
        );
    }
}

#[test]
fn every_decision_can_be_held_and_undone() {
    let decisions: Vec<Verb> = Verb::all().filter(|verb| verb.is_decision()).collect();
    assert!(decisions.len() >= 6);
    assert!(
        decisions
            .iter()
            .all(|it| it.spec().can_be_held && it.spec().can_be_undone)
    );
}

#[test]
fn the_likeliest_offer_comes_first() {
    let board = busy_board(&busy_home());
    let first_for = |task: &str| {
        let about = board.find("h", &Target::Task(task.into()), NOW).unwrap();
        board.offers(&about, NOW)[0].what.name()
    };
    assert_eq!(
        ["ask", "work", "ready", "leave", "odd", "spent"].map(first_for),
        ["answer", "reply", "approve", "choose", "press", "resume"]
    );
}

#[test]
fn a_change_that_is_still_being_measured_is_read_before_it_is_approved() {
    let mut home = busy_home();
    home.report.as_mut().unwrap().has_unread_logs = true;
    let board = busy_board(&home);
    let about = board.find("h", &Target::Task("ready".into()), NOW).unwrap();
    assert_eq!(
        board.offers(&about, NOW)[0].what,
        Offered::Read(ReadKind::Diff)
    );
}

#[test]
fn an_option_is_named_by_its_words_and_a_lasting_one_twice() {
    let board = busy_board(&busy_home());
    let about = board.find("h", &Target::Task("leave".into()), NOW).unwrap();
    let choose = |option: &str, confirmed: &str| {
        let given = Fields::from_iter([("option", option), ("confirmed", confirmed)]);
        Verb::Choose
            .build(&about, &given, NOW)
            .map(|it| it.field("option").to_owned())
    };
    assert_eq!(choose(" yes ", ""), Ok("Yes".into()));
    assert_eq!(choose("yes, and", "yes"), Ok("Yes, and always".into()));
    assert!(matches!(choose("yes, and", ""), Err(Refusal::AsksTwice(_))));
    assert!(matches!(choose("1", ""), Err(Refusal::NoSuchOption(..))));
    assert_eq!(choose("Yes\nNo", ""), Err(Refusal::OnlyOneChoice));
}

#[test]
fn a_login_is_answered_by_no_verb() {
    let mut home = HomeState {
        controls: true,
        ..home("h", Bearings::default())
    };
    add_asking(&mut home, "work", DialogKind::Login);
    let usable = usable(&board_with(&home, Vec::new()));
    for verb in [Verb::Choose, Verb::AnswerFirstMate, Verb::Press] {
        assert!(!usable.contains(&Offered::Verb(verb)), "{verb:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn whatever_is_built_crosses_the_wire_unchanged(verb in prop::sample::select(Vec::from_iter(Verb::all())), text in "(?s).{0,30}") {
        if let Ok(action) = build(verb, &text) {
            prop_assert!(!action.words().contains(|c: char| c.is_control() && c != '\n'));
            prop_assert_eq!(Action::as_sent((&action).into()), Ok(action));
        }
    }
}

#[test]
fn a_limited_token_gets_no_receipt_for_a_mate_and_no_reply_to_another_member() {
    let mut reef = busy_home();
    reef.mate = "reef".into();
    let (board, limited) = (busy_board(&reef), grant(Role::Captain, &["h"]));
    let mut replied = receipt(
        Action::new(Verb::Message, ""),
        Stage::OwnerNotified,
        Some(Told::Replied),
    );
    replied.who = "another".into();
    replied.telling.as_mut().unwrap().reply = "of other homes".into();
    assert_eq!(
        crate::words::reply(&limited.view_of_receipt(&replied, &board)),
        ""
    );
    assert!(limited.sees_receipt(&replied, &board));
    assert!(!limited.sees_receipt(
        &Receipt {
            is_for_a_mate: true,
            ..replied
        },
        &board
    ));
    assert!(
        limited
            .may_read(&board, "h", &Read::of_home(ReadKind::Inbox))
            .is_err()
    );
}

#[test]
fn no_input_has_the_name_of_a_field_that_every_form_has() {
    let taken = [
        "verb", "order", "home", "id", "which", "receipt", "shown", "hold",
    ];
    let mut inputs = Verb::all().flat_map(|verb| verb.spec().inputs);
    assert!(inputs.all(|input| !taken.contains(&input.name)));
}

#[test]
fn every_home_is_told_to_go_on_though_another_agent_has_come_to_lead_the_need() {
    let stopped = |label, task| {
        let mut home = home(label, Bearings::default());
        add_stopped(&mut home, task, Cause::Limit, NOW - 60);
        home
    };
    let (here, there) = (stopped("h", "one"), stopped("a", "two"));
    let connecting = HomeState {
        live: false,
        ..there.clone()
    };
    let shown = Board::of([connecting, here.clone()]).needs(NOW).waiting;
    let action = Verb::Resume.build(&About::from(&shown[0]), &Fields::default(), NOW);
    let order = order(action.unwrap());
    assert_eq!(order.action.task, "one");

    let board = Board::of([there, here]);
    assert_eq!(board.needs(NOW).waiting[0].id(), "two");
    let beside = board.orders_beside(&order, NOW);
    let told = beside.iter().map(|it| (&*it.home, &*it.action.task));
    assert_eq!(told.collect::<Vec<_>>(), [("a", "two")]);
}
