use super::*;
use crate::{
    board::tests::home,
    needs::tests::{NOW, add_task, board_with, call, receipt},
};
use fleet_proto::{Answer, Bearings, Choice, HomeState, Note};

fn asking() -> HomeState {
    home(
        "h",
        Bearings {
            calls: vec![call("ask", "d", NOW - 5)],
            ..Bearings::default()
        },
    )
}

fn answer(text: &str) -> Action {
    let answer = Answer {
        text: text.into(),
        digest: "d".into(),
        ..Answer::default()
    };
    Action::new("ask", What::Answer(answer))
}

fn admitted(action: Action, stored: &[Receipt], home: &HomeState) -> Step {
    let order = Order {
        id: "1".repeat(16),
        home: "h".into(),
        action: Some(action),
        hold: true,
    };
    admit(
        order,
        "dana",
        stored,
        &board_with(home, stored.to_vec()),
        NOW,
    )
}

fn refusal(step: &Step) -> &str {
    let receipt = step.receipt().unwrap();
    assert_eq!(receipt.stage(), Stage::Refused);
    &receipt.text
}

#[test]
fn a_call_takes_no_second_answer_while_one_may_arrive() {
    for stage in [Stage::Held, Stage::Sending, Stage::Unknown] {
        let step = admitted(
            answer("no"),
            &[receipt(answer("yes"), stage, None)],
            &asking(),
        );
        assert!(refusal(&step).contains("0000000000000000"), "{stage:?}");
    }
    let earlier = receipt(answer("yes"), Stage::Refused, None);
    assert!(matches!(
        admitted(answer("no"), &[earlier], &asking()),
        Step::Send(_)
    ));
}

#[test]
fn an_answer_is_held_for_a_day() {
    let offline = HomeState {
        link: Link::Offline.into(),
        live: false,
        ..asking()
    };
    let step = admitted(answer("yes"), &[], &offline);
    let held = step.receipt().unwrap();
    let [down, up] = [offline, asking()].map(|home| board_with(&home, Vec::new()));
    assert_eq!(
        (held.stage(), next(held, &down, NOW + 60)),
        (Stage::Held, Step::Wait)
    );
    assert!(matches!(next(held, &up, NOW + 60), Step::Send(_)));
    assert!(refusal(&next(held, &up, NOW + LAPSE_SECS)).contains("lapsed"));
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
        let step = admitted(answer(text), &[], &asking());
        prepare(
            step.receipt().unwrap(),
            &card,
            &board_with(&asking(), Vec::new()),
            NOW,
        )
    };
    assert!(
        prepared("mit")
            .unwrap_err()
            .text
            .contains("takes only one of cc-by")
    );
    let Some(What::Answer(sent)) = prepared("cc-by").unwrap().what else {
        unreachable!()
    };
    assert_eq!((&*sent.label, &*sent.author), ("CC-BY 4.0", "dana"));
}

#[test]
fn an_approval_is_bound_to_what_was_read_and_is_not_repeated_by_a_slip() {
    let mut home = home("h", Bearings::default());
    add_task(&mut home, "ready", "done", 5);
    let approval = board_with(&home, Vec::new()).needs(NOW).waiting[0].approval();
    assert!(matches!(
        admitted(approval.clone(), &[], &home),
        Step::Send(_)
    ));
    let first = receipt(approval.clone(), Stage::OwnerNotified, Some(Told::Typed));
    assert!(refusal(&admitted(approval.clone(), &[first], &home)).contains("just been sent"));
    home.report.as_mut().unwrap().tasks[0].pr = "https://example.com/pull/2".into();
    assert!(refusal(&admitted(approval, &[], &home)).contains("has changed"));
}

#[test]
fn only_the_captain_has_a_first_mate_told_again() {
    let board = board_with(&asking(), Vec::new());
    let cut_short = receipt(answer("yes"), Stage::Recorded, Some(Told::UnderWay));
    let Step::Store(unsure) = next(&cut_short, &board, NOW + 5) else {
        unreachable!()
    };
    assert_eq!(
        (unsure.told(), next(&unsure, &board, NOW + 9999)),
        (Some(Told::Unsure), Step::Wait)
    );
    let again = telling::again(&unsure, &board, NOW).unwrap();
    let typed = telling::after_telling(&again, &Outcome::done("typed"), false, NOW);
    assert!(telling::again(&typed, &board, NOW).is_err());
}

#[test]
fn a_reply_is_not_told_again_to_another_question() {
    let mut home = home("h", Bearings::default());
    add_task(&mut home, "work", "needs-decision", 5);
    let reply = board_with(&home, Vec::new()).needs(NOW).waiting[0].reply("yes", false);
    let unsure = receipt(reply, Stage::Unknown, Some(Told::Unsure));
    assert!(telling::again(&unsure, &board_with(&home, Vec::new()), NOW).is_ok());
    home.report.as_mut().unwrap().tasks[0].open[0].note = "drop the table?".into();
    let board = board_with(&home, vec![unsure.clone()]);
    assert!(telling::again(&unsure, &board, NOW).is_err());
    assert_eq!(board.needs(NOW).waiting.len(), 1);
}

#[test]
fn a_note_in_an_inbox_goes_by_no_other_way_and_stays_awaited() {
    let board = board_with(&asking(), Vec::new());
    let recorded = receipt(answer("yes"), Stage::Recorded, Some(Told::UnderWay));
    let queued = telling::after_telling(&recorded, &Outcome::queued(""), false, NOW);
    let again = telling::again(&queued, &board, NOW).unwrap();
    assert!(telling::is_in_inbox(&again));
    let failed = telling::after_telling(&again, &Outcome::not_tried("offline"), false, NOW);
    assert_eq!(failed.told(), Some(Told::Queued));
}

#[test]
fn an_answer_that_does_not_settle_or_is_refused_later_brings_its_call_back() {
    use crate::needs::Turn;
    let need = |receipt: &Receipt, now| {
        board_with(&asking(), vec![receipt.clone()])
            .needs(now)
            .waiting
            .remove(0)
    };
    let unknown = receipt(answer("yes"), Stage::Unknown, None);
    assert_eq!(
        [need(&unknown, NOW).turn, need(&unknown, NOW + 600).turn],
        [Turn::FirstMate, Turn::Captain]
    );
    let refused = Receipt {
        tries: 2,
        ..moved(&unknown, Stage::Refused, "no such option", NOW)
    };
    assert!(crate::words::need_standing(&need(&refused, NOW), NOW).contains("no such option"));
    assert_ne!(need(&refused, NOW).key(), need(&unknown, NOW).key());
}

#[test]
fn a_token_for_a_parent_sees_no_receipt_that_names_its_mate() {
    use crate::access::{Grant, Role};
    let mut parent = asking();
    add_task(&mut parent, "reef", "needs-decision", 5);
    parent.report.as_mut().unwrap().tasks[0].kind = "secondmate".into();
    let grant = Grant {
        name: "dana".into(),
        role: Role::Captain,
        homes: vec!["h".into()],
    };
    let board = board_with(&parent, Vec::new());
    for (task, is_seen) in [("ask", true), ("reef", false)] {
        let sent = receipt(
            Action::new(task, What::Steer("hello".into())),
            Stage::Recorded,
            None,
        );
        assert_eq!(grant.sees_receipt(&sent, &board), is_seen);
        assert_eq!(
            grant
                .view_of_happening(happening(&sent).unwrap(), &board)
                .is_some(),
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
    let words = [&queued, &acknowledged, &replied].map(crate::words::standing);
    assert_eq!(words, ["queued", "acknowledged", "replied"]);
    assert_eq!(crate::words::reply(&replied), "Aye");
}
