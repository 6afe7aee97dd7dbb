//! The dialog that sends words to a first mate, or a control to an agent.

use super::{
    context,
    sheet::Sheet,
    text::{DIM, PLAIN},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{Compose, Errand},
    keys::Command,
};
use fleet_model::{receipts::telling, words};
use ratatui::{Frame, layout::Rect, style::Stylize};

/// The most of a thread that is shown. `deck thread` has the rest.
const THREAD_LENGTH: usize = 30;

fn thread(app: &App, sheet: &mut Sheet, home: &str) {
    let thread = app.board.thread(home);
    for receipt in &thread[thread.len().saturating_sub(THREAD_LENGTH)..] {
        let age = words::since(receipt.created_at, app.now);
        sheet.text(
            format!("{age:>3} ").dim(),
            &format!("{}: {}", receipt.who, words::said(receipt)),
            PLAIN,
        );
        match words::reply(receipt) {
            "" => sheet.text("    ", &words::told(receipt), DIM),
            reply => sheet.text("    ", &format!("first mate: {reply}"), PLAIN.cyan()),
        }
    }
}

pub(super) fn draw(app: &mut App, compose: &mut Compose, frame: &mut Frame, area: Rect) {
    let (mut sheet, title) = (Sheet::new(area, 80), compose.purpose().title());
    let does = compose
        .purpose()
        .effect(&app.board, &compose.home, compose.task());
    match &compose.errand {
        Errand::Reply(need) | Errand::Approve(need) => context::describe(app, &mut sheet, need),
        _ if compose.shows_thread() => thread(app, &mut sheet, &compose.home.id),
        _ => {}
    }
    sheet.gap();
    if compose.fields.is_empty() && sheet.len() > 0 {
        sheet.pin();
    }
    sheet.text("", &does, PLAIN);
    for (index, (label, editor)) in compose.fields.iter().enumerate() {
        let (start, is_focused) = (sheet.len(), index == compose.focus);
        let label = format!(
            "{} {:<8}",
            if is_focused { "▸" } else { " " },
            format!("{label}:")
        );
        sheet.field(
            label.bold(),
            editor,
            if index > 0 { "as before" } else { "" },
            is_focused,
        );
        sheet.mark(start, Hit::Row(index));
    }
    if !compose.follows_cursor {
        sheet.focus = None;
    }
    sheet.pin();
    if compose.can_be_direct() {
        let (start, mark) = (
            sheet.len(),
            if compose.is_direct {
                "  [x] "
            } else {
                "  [ ] "
            },
        );
        sheet.text(mark, "straight to the worker (tab)", DIM);
        sheet.mark(start, Hit::Command(Command::NextField));
    }
    sheet.gap();
    sheet.button(
        if compose.shows_thread() {
            "Send"
        } else {
            title
        },
        &compose.progress,
    );
    if telling::is_decision(&compose.action()) {
        sheet.undo_note(app);
    }
    let name = words::join([&compose.home.label, compose.task()], "/");
    sheet.draw(
        app,
        frame,
        area,
        &format!("{title} · {name}"),
        &mut compose.scroll,
    );
}
