//! A form that is open while its home connects, goes or returns.

use super::*;
use crate::tui::effects::Effect;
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
    app.handle(Event::Key(KeyCode::Enter.into()));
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
