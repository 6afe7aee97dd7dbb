//! What needs the captain gets the room, and the keys do what they seem to.

use super::*;
use crate::tui::dialogs::Dialog;
use fleet_proto::{Chunk, Row};

fn captains_rows(homes: &mut [HomeState]) -> &mut fleet_proto::Bearings {
    homes[0].report.as_mut().unwrap().bearings.as_mut().unwrap()
}

fn press(app: &mut App, keys: &str) {
    for key in keys.chars() {
        let code = if key == '\n' {
            KeyCode::Enter
        } else {
            KeyCode::Char(key)
        };
        app.handle(Event::Key(code.into()));
    }
}

fn deliver(app: &mut App, chunk: Chunk) {
    app.take_reply(Reply::Chunk(app.ticket, Ok(chunk).into()));
}

#[test]
fn n_steps_through_the_list_and_round_again() {
    let mut app = app(fleet::homes());
    let names: Vec<String> = app.needs.waiting.iter().map(|need| need.name()).collect();
    assert_eq!(names.len(), 5);
    for name in names.iter().chain(&names[..1]) {
        assert!(
            screen(&mut app, "n", 100, 30).contains(&format!("╭ {name}")),
            "{name}"
        );
    }
}

#[test]
fn a_question_comes_first_in_a_long_column() {
    let mut homes = fleet::homes();
    let busy = |number| Row {
        id: format!("a-{number}"),
        state: "working".into(),
        ..Row::default()
    };
    captains_rows(&mut homes)
        .in_flight
        .extend((0..18).map(busy));
    assert!(screen(&mut app(homes), "", 100, 14).contains("metres or fathoms?"));
}

#[test]
fn what_is_only_planned_gives_way_and_an_empty_lane_of_others_takes_no_room() {
    let mut homes = fleet::homes();
    homes[0].report.as_mut().unwrap().others.clear();
    let narrow = screen(&mut app(homes.clone()), "", 80, 30);
    assert!(
        narrow.contains("Awaiting Merge (1)") && !narrow.contains("launch-notes"),
        "{narrow}"
    );
    assert!(!screen(&mut app(homes), "", 200, 30).contains("Other"));
}

#[test]
fn waiting_stuck_and_failed_look_different() {
    let mut homes = fleet::homes();
    let in_state = |state: &str| Row {
        id: state.into(),
        state: state.into(),
        ..Row::default()
    };
    captains_rows(&mut homes)
        .in_flight
        .extend(["blocked", "failed"].map(in_state));
    let rows = screen(&mut app(homes), "v", 120, 30);
    assert!(
        ["◷ waiting", "⛔ blocked", "✗ failed"]
            .iter()
            .all(|look| rows.contains(look)),
        "{rows}"
    );
}

#[test]
fn a_question_and_a_pull_request_are_news_until_they_are_seen() {
    let seen = [("captain".to_owned(), Default::default())].into();
    let mut app = app_with(
        fleet::homes()[..1].to_vec(),
        LastLook {
            seen,
            ..LastLook::default()
        },
    );
    let new_cards = |app: &App| -> Vec<String> {
        let cards = app.board.homes[0].cards.iter();
        cards
            .filter(|card| app.memory.marks.is_new(card))
            .map(|card| card.id().into())
            .collect()
    };
    assert_eq!(new_cards(&app), ["buoy-sync", "dock-map", "sign-in"]);
    assert!(screen(&mut app, "", 200, 20).contains("Just Landed (1)"));
    screen(&mut app, "u", 200, 20);
    assert_eq!(new_cards(&app), [""; 0]);
}

#[test]
fn keys_that_come_before_the_card_are_taken_as_its_keys_and_enter_is_not() {
    let mut app = app(fleet::homes()[1..2].to_vec());
    press(&mut app, "\nk \n");
    deliver(&mut app, fleet::question());
    let Some(Dialog::Decision(decision)) = &app.dialog else {
        unreachable!()
    };
    assert_eq!(
        (decision.text(), app.sent.given.len()),
        ("us-east".into(), 0)
    );

    app.close();
    app.memory
        .set_draft("answer reef/pick-region", Default::default());
    press(&mut app, "\njust do it");
    deliver(&mut app, Chunk::default());
    assert!(screen(&mut app, "", 80, 24).contains("Answer: just do it"));
}

#[test]
fn an_answer_wraps_at_words_and_says_at_once_that_it_is_too_long() {
    let mut app = app(fleet::homes()[1..2].to_vec());
    press(&mut app, "\n");
    deliver(&mut app, Chunk::default());
    paint(&mut app, 45, 30);
    app.handle(Event::Paste(
        "Go with Europe, since everybody lives there".into(),
    ));
    assert!(screen(&mut app, "", 45, 30).contains("│           everybody lives there"));
    app.handle(Event::Paste("x ".repeat(4100)));
    assert!(screen(&mut app, "", 80, 24).contains("bytes and at most 8192"));
}

#[test]
fn enter_alone_does_not_send_a_saved_reply() {
    let mut app = app(fleet::homes());
    let refused = screen(&mut app, "c/buoy\n\nyes\x1b\n\n", 80, 24);
    assert!(
        refused.contains("saved draft") && app.sent.given.is_empty(),
        "{refused}"
    );
}

#[test]
fn the_list_has_a_row_on_the_smallest_screen() {
    assert!(screen(&mut app(fleet::homes()), "c", 20, 5).contains('▸'));
}

#[test]
fn enter_on_a_finished_scout_opens_a_pager_that_searches() {
    let mut homes = fleet::homes()[..1].to_vec();
    homes[0].report.as_mut().unwrap().tasks[2].kind = "scout".into();
    let mut app = app(homes);
    assert!(screen(&mut app, "/kind:report\n", 100, 20).contains("▤ report ready"));
    press(&mut app, "\n");
    let text = (1..=100)
        .map(|number| format!("- **item** {number}\n"))
        .collect();
    deliver(
        &mut app,
        Chunk {
            text,
            ..Chunk::default()
        },
    );
    paint(&mut app, 100, 20);
    press(&mut app, "/ITEM 7\nn");
    let pager = screen(&mut app, "", 100, 20);
    assert!(
        pager.contains("- item 70") && pager.contains("match 2 of 11 · lines 68-83 of 100"),
        "{pager}"
    );
}
