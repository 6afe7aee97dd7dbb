//! A form that is open while its home connects, goes or returns.

use super::*;
use crate::tui::{
    dialogs::{Dialog, Pager, Review},
    effects::{Effect, News},
};
use fleet_model::{
    board::Card,
    reads::{ReadError, ReadKind},
};
use fleet_proto::Link;

/// The fleet, with the home of its oldest call on this link.
fn homes_with(link: Link) -> Vec<HomeState> {
    let mut homes = fleet::homes();
    (homes[2].link, homes[2].live) = (link.into(), link == Link::Online);
    homes
}

fn has_submitted(app: &App) -> bool {
    let mut effects = app.effects.iter();
    effects.any(|it| matches!(it, Effect::Submit(_)))
}

#[test]
fn an_answer_is_taken_while_its_home_is_still_connecting() {
    let mut app = app(homes_with(Link::Connecting));
    let shown = screen(&mut app, "\n \n", 100, 30);
    assert!(has_submitted(&app), "{shown}");
}

#[test]
fn a_refusal_for_an_offline_home_goes_when_the_home_returns() {
    let mut app = app(homes_with(Link::Offline));
    screen(&mut app, "\n ", 100, 30);
    press(&mut app, "\n");
    assert!(screen(&mut app, "", 100, 30).contains("Pick Hold"));

    app.set_board(Arc::new(Board::of(homes_with(Link::Online))));
    let shown = screen(&mut app, "", 100, 30);
    assert!(!shown.contains("Hold"), "{shown}");
    assert!(!has_submitted(&app));
}

#[test]
fn the_hold_row_stays_under_the_cursor_when_the_home_returns() {
    let mut app = app(homes_with(Link::Offline));
    screen(&mut app, "\n", 100, 30);
    (0..3).for_each(|_| app.handle(Event::Key(KeyCode::Down.into())));
    app.set_board(Arc::new(Board::of(homes_with(Link::Online))));
    let shown = screen(&mut app, "", 100, 30);
    assert!(shown.contains("▸ [ ] Hold this"), "{shown}");
}

fn unreachable() -> ReadError {
    ReadError::Unreachable("it is asleep".into())
}

/// The kinds of read that the home's return sets off.
fn reads_on_return(app: &mut App) -> Vec<ReadKind> {
    app.effects.clear();
    app.set_board(Arc::new(Board::of(homes_with(Link::Online))));
    let kind = |effect: &Effect| match effect {
        Effect::Read { read, .. } => Some(read.kind),
        Effect::OpenReview(..) => Some(ReadKind::Diff),
        _ => None,
    };
    app.effects.iter().filter_map(kind).collect()
}

/// An open form whose decision card could not be read.
fn form_without_card(link: Link) -> App {
    let mut app = app(homes_with(link));
    press(&mut app, "\n");
    app.take_reply(Reply::Chunk(app.ticket, Err(unreachable()).into()));
    app
}

#[test]
fn a_card_that_could_not_be_read_is_read_when_its_home_is_in_reach() {
    for link in [Link::Offline, Link::Connecting] {
        let mut app = form_without_card(link);
        assert!(screen(&mut app, "", 100, 30).contains("it is asleep"));
        assert_eq!(reads_on_return(&mut app), [ReadKind::Question]);
        app.take_reply(Reply::Chunk(app.ticket, Ok(fleet::question()).into()));
        let shown = screen(&mut app, "", 100, 30);
        assert!(shown.contains("Europe"), "{shown}");
        assert!(!shown.contains("it is asleep"), "{shown}");
    }
}

#[test]
fn a_card_that_comes_late_takes_no_key_that_was_meant_for_the_note() {
    let typed_across_its_coming = |keys| {
        let mut app = form_without_card(Link::Offline);
        press(&mut app, "not");
        reads_on_return(&mut app);
        let mut question = fleet::question();
        question.card.as_mut().unwrap().allow_freeform = true;
        app.take_reply(Reply::Chunk(app.ticket, Ok(question).into()));
        press(&mut app, keys);
        app
    };
    let shown = screen(&mut typed_across_its_coming(" yet"), "", 100, 30);
    assert!(shown.contains("not yet"), "{shown}");
    assert!(!shown.contains("(●)"), "{shown}");
    assert!(!has_submitted(&typed_across_its_coming("\n")));
    assert!(has_submitted(&typed_across_its_coming(" yet\n")));
}

#[test]
fn a_report_or_a_change_that_could_not_be_read_is_read_when_its_home_returns() {
    let opened = |dialog: fn(Arc<Card>) -> Dialog| {
        let mut app = app(homes_with(Link::Offline));
        let home = app.board.home(&homes_with(Link::Offline)[2].id).unwrap();
        app.open(dialog(home.cards[0].clone()));
        app
    };
    let mut app = opened(|card| {
        Dialog::Pager(Pager::new(card.source.clone(), None, card.id(), ReadKind::Report).into())
    });
    app.take_reply(Reply::Chunk(app.ticket, Err(unreachable()).into()));
    assert_eq!(reads_on_return(&mut app), [ReadKind::Report]);

    let mut app = opened(|card| Dialog::Review(Review::new(card).into()));
    let failed = News::Listing(Err(unreachable()));
    app.take_reply(Reply::ForDialog(app.ticket, failed.into()));
    assert_eq!(reads_on_return(&mut app), [ReadKind::Diff]);
}
