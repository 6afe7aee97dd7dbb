//! Paints the [`App`]. It reads state, and records only where things landed.

mod card;
mod chat;
mod choose;
mod compose;
mod context;
mod decision;
mod detail;
mod footer;
mod lanes;
mod lists;
mod markdown;
mod needs;
mod pager;
mod readers;
mod review;
mod rows;
mod search;
mod sheet;
mod status;
mod tabs;
mod text;

use super::{app::App, dialogs::Dialog};
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style},
};

pub(super) fn draw(app: &mut App, frame: &mut Frame) {
    app.hits.clear();
    let (status, footer) = (
        status::rows(app, frame.area()),
        footer::notes(app, frame.area().width),
    );
    let heights = [
        Constraint::Length(1),
        Constraint::Length(status.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(footer.height()),
    ];
    let [tabs_area, status_area, body, footer_area] = Layout::vertical(heights).areas(frame.area());
    tabs::draw(app, frame.buffer_mut(), tabs_area);
    status::draw(app, status, frame.buffer_mut(), status_area);
    draw_body(app, frame, body);
    if let Some(mut dialog) = app.dialog.take() {
        app.hits.clear();
        frame
            .buffer_mut()
            .set_style(body, Style::new().dim().not_bold());
        draw_dialog(app, &mut dialog, frame, status_area.union(body));
        app.dialog = Some(dialog);
    }
    footer::draw(app, footer, frame, footer_area);
    if !app.colour {
        for cell in &mut frame.buffer_mut().content {
            cell.set_fg(Color::Reset).set_bg(Color::Reset);
        }
    }
}

fn draw_body(app: &mut App, frame: &mut Frame, area: Rect) {
    if let Some(mut list) = app.needs_list.take() {
        needs::draw(app, &mut list, frame, area);
        app.needs_list = Some(list);
    } else if app.grid.lanes.iter().all(|lane| lane.items.is_empty()) {
        lanes::draw_empty(app, frame.buffer_mut(), area);
    } else if app.memory.view().rows {
        rows::draw(app, frame.buffer_mut(), area);
    } else {
        lanes::draw(app, frame.buffer_mut(), area);
    }
}

fn draw_dialog(app: &mut App, dialog: &mut Dialog, frame: &mut Frame, area: Rect) {
    let card = dialog.card(&app.board);
    match dialog {
        Dialog::Reader(reader) => readers::draw(app, reader, card, frame, area),
        Dialog::Pager(pager) => pager::draw(app, pager, frame, area),
        Dialog::Chat(chat) => chat::draw(app, chat, frame, area),
        Dialog::Choose(choose) => choose::draw(app, choose, frame, area),
        Dialog::Pad(name) => {
            choose::draw_pad(app, app.unknown_dialog_of(name).as_ref(), frame, area)
        }
        Dialog::Review(review) => review::draw(app, review, frame, area),
        Dialog::List(list) => lists::draw(app, list, frame, area),
        Dialog::Search(search) => search::draw(app, search, frame, area),
        Dialog::Decision(decision) => decision::draw(app, decision, frame, area),
        Dialog::PutOff(put_off) => decision::draw_put_off(app, put_off, frame, area),
        Dialog::Compose(compose) => compose::draw(app, compose, frame, area),
    }
}
