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

/// Its title, which is also its button, and what it will do.
fn heading(app: &App, compose: &Compose) -> (&'static str, String) {
    let (label, task, host) = (
        &compose.home.label,
        compose.task(),
        app.board.host_of(&compose.home),
    );
    let (agent, first_mate) = (
        format!("the agent of {label}/{task} on {host}"),
        format!("the first mate of {label} on {host}"),
    );
    match &compose.errand {
        Errand::Message if task.is_empty() => ("Message Firstmate", format!("To {first_mate}.")),
        Errand::Message => (
            "Message Firstmate",
            format!("To {first_mate}. It names {task}, and decides nothing."),
        ),
        Errand::Correction(receipt) => (
            "Correct",
            format!(
                "To {first_mate}, about your {}. The record stays as it is.",
                words::subject(receipt)
            ),
        ),
        Errand::Reply(_) if compose.is_direct => (
            "Reply",
            format!("To {agent}. That closes its key, and the first mate is told."),
        ),
        Errand::Reply(_) => ("Reply", format!("To {first_mate}, who passes it on.")),
        Errand::Approve(_) => (
            "Approve",
            format!("Tell {first_mate} to check {task} again and merge it?"),
        ),
        Errand::TellAgain(receipt) => (
            "Tell again",
            format!(
                "Tell {first_mate} of your {}? {}",
                words::subject(receipt),
                words::what_telling_again_does(receipt)
            ),
        ),
        Errand::Steer => ("Steer", format!("Type a line to {agent}.")),
        Errand::Interrupt => ("Interrupt", format!("Interrupt {agent}?")),
        Errand::Relaunch => (
            "Relaunch",
            format!("Replace {agent} with a new one, in the same worktree."),
        ),
        Errand::End => ("End", format!("Stop {agent}? Its worktree stays.")),
    }
}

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
    let (mut sheet, (title, does)) = (Sheet::new(area, 80), heading(app, compose));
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
