//! A fixed fleet and some keys go in, and a screen comes out.

mod connecting;
mod docs;
mod feed;
mod fleet;
mod needs;

use super::{
    app::App,
    draw,
    effects::Reply,
    keys,
    memory::{LastLook, Memory},
};
use crossterm::event::{Event, KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use fleet_engine::Settings;
use fleet_model::board::Board;
use fleet_proto::HomeState;
use proptest::prelude::*;
use ratatui::{Terminal, backend::TestBackend, buffer::Buffer, style::Color};
use std::sync::Arc;
use unicode_width::UnicodeWidthStr;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}

fn app(homes: Vec<HomeState>) -> App {
    app_with(homes, LastLook::default())
}

fn app_with(homes: Vec<HomeState>, last_look: LastLook) -> App {
    let memory = Memory::new(last_look, Default::default());
    let mut app = App::new(&Settings::default(), memory, fleet::NOW);
    app.set_board(Arc::new(Board::of(homes)));
    app
}

fn paint(app: &mut App, width: u16, height: u16) -> Buffer {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal
        .draw(|frame| draw::draw(app, frame))
        .unwrap()
        .buffer
        .clone()
}

/// Each row's cells, without those that a wide character covers.
fn rows(buffer: &Buffer) -> Vec<Vec<(u16, &ratatui::buffer::Cell)>> {
    let row = |y| {
        let next = move |x: &u16| {
            Some(x + (buffer[(*x, y)].symbol().width() as u16).max(1))
                .filter(|x| *x < buffer.area.width)
        };
        std::iter::successors(Some(0), next)
            .map(|x| (x, &buffer[(x, y)]))
            .collect()
    };
    (0..buffer.area.height).map(row).collect()
}

fn press(app: &mut App, keys: &str) {
    for key in keys.chars() {
        let code = match key {
            '\n' => KeyCode::Enter,
            '\x1b' => KeyCode::Esc,
            key => KeyCode::Char(key),
        };
        app.handle(Event::Key(KeyEvent::from(code)));
    }
}

fn screen(app: &mut App, keys: &str, width: u16, height: u16) -> String {
    for key in keys.chars() {
        paint(app, width, height);
        press(app, &key.to_string());
        app.take_reply(Reply::Chunk(app.ticket, Ok(fleet::question()).into()));
    }
    let buffer = paint(app, width, height);
    rows(&buffer)
        .iter()
        .map(|row| {
            row.iter()
                .map(|(_, cell)| cell.symbol())
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        })
        .collect()
}

#[test]
fn a_layout_made_elsewhere_is_shown_unless_the_view_has_changed_meanwhile() {
    let (board, mut app) = (app(fleet::homes()).board, app(Vec::new()));
    let mut layout = app.plan(board.clone()).lay_out();
    assert!(app.swap_layout(&mut layout));
    let whole = screen(&mut app, "", 80, 24);
    assert!(whole.contains("need you"), "{whole}");

    let mut overtaken = app.plan(board).lay_out();
    let filtered = screen(&mut app, "/home:reef", 80, 24);
    assert!(!app.swap_layout(&mut overtaken));
    assert_eq!(screen(&mut app, "", 80, 24), filtered);
}

#[test]
fn screens() {
    for (name, keys, width, height) in [
        ("all_40", "", 40, 16),
        ("all_80", "", 80, 24),
        ("all_300", "", 300, 18),
        ("offline_tab", "4", 100, 14),
        ("wide_text", "3", 100, 18),
        ("rows", "v", 150, 20),
        ("filter", "/home:reef valid", 80, 12),
        ("decision_80", "\n ", 80, 24),
        ("decision_40", "\n", 40, 20),
        ("detail", "2hjd", 80, 26),
        ("needs_45", "c", 45, 24),
        ("needs_80", "cnn", 80, 24),
        ("needs_140", "cn", 140, 16),
        ("reply", "cn\nmetres", 80, 24),
        ("hosts", "H", 120, 16),
    ] {
        insta::assert_snapshot!(name, screen(&mut app(fleet::homes()), keys, width, height));
    }
}

#[test]
fn a_hundred_tabs_scroll_and_can_be_picked() {
    let mut app = app((0..100)
        .map(|number| fleet::home(&format!("mate-{number}"), "", Default::default()))
        .collect());
    assert!(
        screen(&mut app, "[", 80, 10).starts_with(" ‹96 mate-95 (0)"),
        "{}",
        screen(&mut app, "", 80, 10)
    );
    let picked = screen(&mut app, "te-57\n", 80, 10);
    assert!(
        picked.contains("mate-57") && picked.contains('›') && app.tab_index() == 58,
        "{picked}"
    );
}

#[test]
fn the_selection_follows_its_card_through_a_refresh() {
    let mut app = app(fleet::homes());
    assert!(screen(&mut app, "hj", 200, 40).contains("┏━ tide-retry"));
    let mut homes = fleet::homes();
    let rows = homes[0].report.as_mut().unwrap().bearings.as_mut().unwrap();
    rows.in_flight
        .iter_mut()
        .for_each(|row| row.state = "done".into());
    app.set_board(Arc::new(Board::of(homes)));
    assert!(screen(&mut app, "", 200, 40).contains("┏━ tide-retry"));
    assert_eq!(app.grid.lanes[app.grid.lane].heading, "Awaiting Merge");
}

#[test]
fn a_new_call_does_not_take_the_selection_on_a_loaded_tab() {
    let mut quiet = fleet::homes()[..1].to_vec();
    quiet[0]
        .report
        .as_mut()
        .unwrap()
        .bearings
        .as_mut()
        .unwrap()
        .calls
        .clear();
    let mut app = app(quiet);
    let selected = |app: &App| app.grid.selected().unwrap().card().unwrap().id().to_owned();
    let before = selected(&app);
    app.set_board(Arc::new(Board::of(fleet::homes())));
    assert_eq!(selected(&app), before);
}

#[test]
fn it_never_says_that_nothing_waits_while_a_home_is_not_current() {
    let quiet = fleet::home("captain", "", Default::default());
    assert!(screen(&mut app(vec![quiet.clone()]), "", 80, 10).contains("Nothing is planned"));
    let unsure = screen(
        &mut app(vec![HomeState {
            live: false,
            ..quiet
        }]),
        "",
        80,
        10,
    );
    assert!(
        unsure.contains("no needs known") && !unsure.contains("Nothing"),
        "{unsure}"
    );
}

#[test]
fn no_color_leaves_the_words_and_takes_the_colours() {
    let (mut coloured, mut plain) = (app(fleet::homes()), app(fleet::homes()));
    plain.colour = false;
    assert_eq!(
        screen(&mut plain, "", 120, 30),
        screen(&mut coloured, "", 120, 30)
    );
    assert!(
        paint(&mut plain, 120, 30)
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
    assert!(
        paint(&mut coloured, 120, 30)
            .content
            .iter()
            .all(|cell| !matches!(cell.fg, Color::Rgb(..) | Color::Indexed(_)))
    );
}

#[test]
fn no_key_has_two_meanings_in_one_place() {
    for scope in keys::BINDINGS.iter().flat_map(|binding| binding.scopes) {
        let all: Vec<&str> = keys::in_scope(*scope)
            .flat_map(|binding| binding.keys.split(' '))
            .collect();
        assert_eq!(
            all.iter().collect::<std::collections::HashSet<_>>().len(),
            all.len(),
            "{scope:?}"
        );
    }
}

const ANY_KEY: &str = "[hjklgGvLAtcHRdwbBnmasiefxzTM!?/1-5\\[\n\x1b浮]";

/// It clicks nothing in a dialog, where a click is a choice.
fn use_mouse(app: &mut App, column: u16, row: u16) {
    let clicks = app.dialog.is_none() && row % 2 == 1;
    let kind = if clicks {
        MouseEventKind::Down(MouseButton::Left)
    } else {
        MouseEventKind::ScrollDown
    };
    let modifiers = crossterm::event::KeyModifiers::NONE;
    app.handle(Event::Mouse(MouseEvent {
        kind,
        column,
        row,
        modifiers,
    }));
}

proptest! {
    #![proptest_config(seeded(64))]
    #[test]
    fn no_input_at_any_size_panics_or_answers_without_a_choice(
        steps in prop::collection::vec((ANY_KEY, 0..160u16, 0..40u16), 0..30),
        (width, height) in prop_oneof![(1..12u16, 1..6u16), (12..160u16, 6..40u16)],
    ) {
        let mut app = app(fleet::homes());
        for (key, column, row) in steps {
            screen(&mut app, &key, width, height);
            use_mouse(&mut app, column, row);
        }
        let mut decisions = app.sent.decisions();
        prop_assert!(!decisions.any(|it| it.action.word() == "answer"));
    }
}
