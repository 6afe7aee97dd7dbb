use super::*;
use crate::{
    Refusal,
    access::{Grant, Role},
    board::tests::home,
    needs::{
        Turn,
        tests::{NOW, action_for, add_task, board_with, call, order, receipt},
    },
    verbs::{Action, Delivery, Verb},
    words,
};
use fleet_proto::{Bearings, Choice, DecisionCard, Hindrance, HomeState, Link, Note, Outcome};

const UNDO: Stage = Stage::Waiting(Wait::Undo { until: NOW + 6 });

fn asking() -> HomeState {
    let calls = ["ask", "other"].map(|id| call(id, "d", NOW - 5));
    home(
        "h",
        Bearings {
            calls: calls.into(),
            ..Bearings::default()
        },
    )
}

fn with_task(id: &str, verb: &str) -> HomeState {
    let mut home = home("h", Bearings::default());
    add_task(&mut home, id, verb, 5);
    home
}

fn offline(home: HomeState) -> HomeState {
    HomeState {
        link: Link::Offline.into(),
        live: false,
        ..home
    }
}

fn answer(text: &str) -> Action {
    action_for(&asking(), Verb::Answer, text)
}

fn held(action: Action) -> Order {
    Order {
        id: "1".repeat(16).as_str().into(),
        may_wait_for_host: true,
        ..order(action)
    }
}

fn from_a_board(action: Action) -> Order {
    Order {
        undo_secs: Some(5),
        may_wait_for_host: false,
        ..held(action)
    }
}

fn admitted(order: Order, stored: &[Receipt], home: &HomeState) -> Step {
    admit(
        order,
        "dana",
        board_with(home, stored.to_vec()).situation(NOW),
    )
}

fn next_in(home: &HomeState, receipt: &Receipt, now: i64) -> Step {
    next(receipt, board_with(home, Vec::new()).situation(now))
}

fn moved_by(verb: Verb, receipt: &Receipt, home: &HomeState) -> Result<Receipt, Refusal> {
    let Delivery::ReceiptStep(step) = verb.spec().delivery else {
        unreachable!()
    };
    let step = step(receipt, board_with(home, Vec::new()).situation(NOW), "eli")?;
    Ok(step.receipt().unwrap_or(receipt).clone())
}

fn stage(step: &Step) -> Stage {
    step.receipt().unwrap().stage
}

fn refusal(step: &Step) -> &str {
    assert_eq!(stage(step), Stage::Refused);
    &step.receipt().unwrap().text
}

#[test]
fn a_need_takes_no_second_decision_while_one_may_arrive() {
    let (question, merge) = (
        with_task("work", "needs-decision"),
        with_task("ready", "done"),
    );
    for (home, verb) in [
        (asking(), Verb::Answer),
        (question, Verb::Reply),
        (merge, Verb::Approve),
    ] {
        let second_after = |stage| {
            let first = receipt(action_for(&home, verb, "red"), stage, None);
            admitted(held(action_for(&home, verb, "no, blue")), &[first], &home)
        };
        for pending in [UNDO, Stage::Waiting(Wait::Host), Stage::Sending] {
            assert_eq!(
                stage(&second_after(pending)),
                Stage::Refused,
                "{verb:?} {pending:?}"
            );
        }
        for void in [Stage::Refused, Stage::Withdrawn] {
            assert!(
                matches!(second_after(void), Step::Send(_)),
                "{verb:?} {void:?}"
            );
        }
    }
    let unknown = receipt(answer("yes"), Stage::Unknown, None);
    assert!(
        refusal(&admitted(held(answer("no")), &[unknown], &asking())).contains("0000000000000000")
    );
}

#[test]
fn a_decision_from_a_board_waits_out_its_undo_and_then_goes() {
    let step = admitted(from_a_board(answer("yes")), &[], &asking());
    let waiting = step.receipt().unwrap();
    assert_eq!(
        (waiting.stage, next_in(&asking(), waiting, NOW + 5)),
        (UNDO, Step::Wait)
    );
    assert!(matches!(
        next_in(&asking(), waiting, NOW + 6),
        Step::Send(_)
    ));

    let hurried = moved_by(Verb::SendNow, waiting, &asking()).unwrap();
    assert!(matches!(next_in(&asking(), &hurried, NOW), Step::Send(_)));
    let host_gone = next_in(&offline(asking()), waiting, NOW + 6);
    assert_eq!(stage(&host_gone), Stage::Waiting(Wait::Host));
}

#[test]
fn whatever_waits_can_be_withdrawn_and_nothing_else() {
    let withdrawn = |stage| {
        moved_by(
            Verb::Withdraw,
            &receipt(answer("yes"), stage, None),
            &asking(),
        )
    };
    assert_eq!(
        words::outcome(&withdrawn(UNDO).unwrap()),
        "undone by eli, and nothing was sent"
    );
    for wait in [Wait::Host, Wait::Turn, Wait::Agent] {
        let receipt = withdrawn(Stage::Waiting(wait)).unwrap();
        assert_eq!(
            (receipt.stage, next_in(&asking(), &receipt, NOW + 60)),
            (Stage::Withdrawn, Step::Wait)
        );
    }
    for stage in [Stage::Sending, Stage::Unknown, Stage::Recorded] {
        assert_eq!(withdrawn(stage), Err(Refusal::NoLongerWaits(stage.word())));
    }
}

#[test]
fn every_decision_and_message_is_held_for_a_day() {
    let (question, merge) = (
        with_task("work", "needs-decision"),
        with_task("ready", "done"),
    );
    let defer = Action::new(Verb::Defer, "ask")
        .with("until", "2099-01-01")
        .with("digest", "d");
    for (action, home) in [
        (answer("yes"), asking()),
        (defer, asking()),
        (action_for(&asking(), Verb::Reconcile, ""), asking()),
        (action_for(&asking(), Verb::Message, "hello"), asking()),
        (action_for(&question, Verb::Reply, "red"), question),
        (action_for(&merge, Verb::Approve, ""), merge),
    ] {
        let down = offline(home.clone());
        assert!(refusal(&admitted(order(action.clone()), &[], &down)).contains("--hold"));
        let step = admitted(held(action), &[], &down);
        let held = step.receipt().unwrap();
        assert_eq!(
            (held.stage, next_in(&down, held, NOW + 60)),
            (Stage::Waiting(Wait::Host), Step::Wait)
        );
        assert!(
            matches!(next_in(&home, held, NOW + 60), Step::Send(_)),
            "{held:?}"
        );
        assert!(refusal(&next_in(&home, held, NOW + LAPSE_SECS)).contains("lapsed"));
    }
}

#[test]
fn answers_to_one_home_go_in_turn() {
    let other = Action {
        task: "other".into(),
        ..answer("no")
    };
    let first = receipt(answer("yes"), Stage::Sending, None);
    let step = admitted(held(other), std::slice::from_ref(&first), &asking());
    let second = step.receipt().unwrap();
    assert_eq!(second.stage, Stage::Waiting(Wait::Turn));
    assert_eq!(
        next(second, board_with(&asking(), vec![first]).situation(NOW)),
        Step::Wait
    );
    assert!(matches!(next_in(&asking(), second, NOW), Step::Send(_)));
}

#[test]
fn a_try_that_did_nothing_leaves_a_held_answer_waiting() {
    let (board, step) = (
        board_with(&asking(), Vec::new()),
        admitted(held(answer("yes")), &[], &asking()),
    );
    let after = |receipt: &Receipt, hindrance| {
        after_sending(
            receipt,
            &Outcome::hindered(hindrance, "stalled"),
            &board,
            NOW,
        )
        .stage
    };
    let first_try = step.receipt().unwrap();
    assert_eq!(
        after(first_try, Hindrance::Unreachable),
        Stage::Waiting(Wait::Host)
    );
    assert_eq!(
        after(first_try, Hindrance::Busy),
        Stage::Waiting(Wait::Turn)
    );
    let second_try = Receipt {
        tries: 2,
        ..first_try.clone()
    };
    assert_eq!(after(&second_try, Hindrance::Unreachable), Stage::Unknown);
}

#[test]
fn whoever_delivers_checks_the_card_and_adds_the_label_and_the_name() {
    let card = DecisionCard {
        options: vec![Choice {
            value: "cc-by".into(),
            label: "CC-BY 4.0".into(),
            ..Choice::default()
        }],
        ..DecisionCard::default()
    };
    let prepared = |text| {
        let step = admitted(held(answer(text)), &[], &asking());
        prepare(
            step.receipt().unwrap(),
            &card,
            &board_with(&asking(), Vec::new()),
        )
    };
    assert_eq!(
        prepared("mit"),
        Err(Refusal::NoOption(vec!["cc-by".into()]))
    );
    let sent = prepared("cc-by").unwrap();
    assert_eq!(
        (sent.field("label"), sent.field("author")),
        ("CC-BY 4.0", "dana")
    );
}

#[test]
fn an_approval_is_bound_to_what_was_read_and_is_not_repeated_by_a_slip() {
    let mut home = with_task("ready", "done");
    let approval = held(action_for(&home, Verb::Approve, ""));
    assert!(matches!(
        admitted(approval.clone(), &[], &home),
        Step::Send(_)
    ));
    let first = receipt(
        approval.action.clone(),
        Stage::OwnerNotified,
        Some(Told::Typed),
    );
    assert!(refusal(&admitted(approval.clone(), &[first], &home)).contains("just been sent"));
    home.report.as_mut().unwrap().tasks[0].pr = "https://example.com/pull/2".into();
    assert!(refusal(&admitted(approval, &[], &home)).contains("has changed"));
}

#[test]
fn a_control_or_a_request_that_is_pressed_twice_acts_once() {
    let home = HomeState {
        controls: true,
        ..asking()
    };
    for action in [
        Action::new(Verb::End, "ask"),
        action_for(&home, Verb::Reconcile, ""),
    ] {
        let first = receipt(action.clone(), Stage::Recorded, None);
        assert!(refusal(&admitted(held(action), &[first], &home)).contains("just been sent"));
    }
}

#[test]
fn only_the_captain_has_a_first_mate_told_again() {
    let cut_short = receipt(answer("yes"), Stage::Recorded, Some(Told::UnderWay));
    let Step::Store(unsure) = next_in(&asking(), &cut_short, NOW + 5) else {
        unreachable!()
    };
    assert_eq!(
        (unsure.told(), next_in(&asking(), &unsure, NOW + 9999)),
        (Some(Told::Unsure), Step::Wait)
    );
    let again = moved_by(Verb::TellAgain, &unsure, &asking()).unwrap();
    let typed = telling::after_telling(&again, &Outcome::done("typed"), false, NOW);
    assert_eq!(
        moved_by(Verb::TellAgain, &typed, &asking()),
        Err(Refusal::AlreadyTold)
    );
}

#[test]
fn a_reply_is_not_told_again_to_another_question() {
    let mut home = with_task("work", "needs-decision");
    let reply = action_for(&home, Verb::Reply, "yes");
    let unsure = receipt(reply, Stage::Unknown, Some(Told::Unsure));
    assert!(moved_by(Verb::TellAgain, &unsure, &home).is_ok());
    home.report.as_mut().unwrap().tasks[0].open[0].note = "drop the table?".into();
    assert_eq!(
        moved_by(Verb::TellAgain, &unsure, &home),
        Err(Refusal::Overtaken)
    );
    assert_eq!(board_with(&home, vec![unsure]).needs(NOW).waiting.len(), 1);
}

#[test]
fn a_note_in_an_inbox_goes_by_no_other_way_and_stays_awaited() {
    let recorded = receipt(answer("yes"), Stage::Recorded, Some(Told::UnderWay));
    let queued = telling::after_telling(&recorded, &Outcome::queued(""), false, NOW);
    let again = moved_by(Verb::TellAgain, &queued, &asking()).unwrap();
    assert!(telling::is_in_inbox(&again));
    let failed = telling::after_telling(&again, &Outcome::not_tried("offline"), false, NOW);
    assert_eq!(failed.told(), Some(Told::Queued));
}

#[test]
fn an_answer_that_does_not_settle_or_is_refused_later_brings_its_call_back() {
    let need = |receipt: &Receipt, now| {
        let needs = board_with(&asking(), vec![receipt.clone()])
            .needs(now)
            .waiting;
        needs.into_iter().find(|need| need.id() == "ask").unwrap()
    };
    let unknown = receipt(answer("yes"), Stage::Unknown, None);
    assert_eq!(
        [need(&unknown, NOW).turn, need(&unknown, NOW + 600).turn],
        [Turn::FirstMate, Turn::Captain]
    );
    let refused = Receipt {
        tries: 2,
        ..unknown.moved(Stage::Refused, "no such option", NOW)
    };
    assert!(words::need_standing(&need(&refused, NOW), NOW).contains("no such option"));
    let board = board_with(&asking(), Vec::new());
    assert_eq!(board.round_of(&need(&refused, NOW), NOW), refused.id());
}

#[test]
fn a_token_for_a_parent_sees_no_receipt_that_names_its_mate() {
    let mut parent = asking();
    add_task(&mut parent, "reef", "needs-decision", 5);
    parent.report.as_mut().unwrap().tasks[0].kind = "secondmate".into();
    let grant = Grant {
        name: "dana".into(),
        role: Role::Captain,
        homes: vec!["h".into()],
        ..Grant::default()
    };
    let board = board_with(&parent, Vec::new());
    for (task, is_seen) in [("ask", true), ("reef", false)] {
        let steer = Action::new(Verb::Steer, task).with("text", "hello");
        let sent = receipt(steer, Stage::Recorded, None);
        let happening = crate::events::Happening::of_receipt(&sent).unwrap();
        assert_eq!(grant.sees_receipt(&sent, &board), is_seen);
        assert_eq!(
            grant.view_of_happening(happening, &board).is_some(),
            is_seen
        );
    }
}

#[test]
fn a_note_is_queued_then_acknowledged_then_replied_to() {
    let queued = receipt(answer("yes"), Stage::OwnerNotified, Some(Told::Queued));
    let mut note = Note::default();
    assert_eq!(telling::after_reading(&queued, &note, NOW), None);
    note.acknowledged = true;
    let acknowledged = telling::after_reading(&queued, &note, NOW).unwrap();
    note.reply = "Aye".into();
    let replied = telling::after_reading(&acknowledged, &note, NOW).unwrap();
    let standings = [&queued, &acknowledged, &replied].map(words::standing);
    assert_eq!(standings, ["queued", "acknowledged", "replied"]);
    assert_eq!(words::reply(&replied), "Aye");
}
