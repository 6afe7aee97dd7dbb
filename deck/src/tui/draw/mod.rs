//! Paints the [`App`]. It reads state, and records only where things landed.

mod card;
mod chrome;
mod forms;
mod lanes;
mod lists;
mod modal;
mod readers;
mod rows;
mod text;

pub(super) use card::CARD_ROWS;

use super::{app::App, dialogs::Dialog};
use ratatui::{
    Frame,
    layout::{Constraint, Layout},
    style::{Color, Style},
};

pub(super) fn draw(app: &mut App, frame: &mut Frame) {
    app.hits.clear();
    let notice_rows = chrome::notice_rows(app, frame.area().width);
    let [tabs, status, body, footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(notice_rows),
    ])
    .areas(frame.area());
    chrome::tabs(app, frame.buffer_mut(), tabs);
    chrome::status(app, frame.buffer_mut(), status);
    if app.grid.lanes.iter().all(|lane| lane.items.is_empty()) {
        chrome::empty(app, frame.buffer_mut(), body);
    } else if app.memory.view().rows {
        rows::draw(app, frame.buffer_mut(), body);
    } else {
        lanes::draw(app, frame.buffer_mut(), body);
    }
    if let Some(mut dialog) = app.dialog.take() {
        app.hits.clear();
        let area = status.union(body);
        frame
            .buffer_mut()
            .set_style(body, Style::new().dim().not_bold());
        match &mut dialog {
            Dialog::Reader(reader) => readers::draw(app, reader, frame, area),
            Dialog::List(list) => lists::draw(app, list, frame, area),
            Dialog::Decision(decision) => forms::decision(app, decision, frame, area),
            Dialog::Compose(compose) => forms::compose(app, compose, frame, area),
        }
        app.dialog = Some(dialog);
    }
    chrome::footer(app, frame, footer);
    if !app.colour {
        frame
            .buffer_mut()
            .content
            .iter_mut()
            .for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
    }
}
