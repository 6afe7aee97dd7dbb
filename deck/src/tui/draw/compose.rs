//! The dialog that sends words to a first mate, or a control to an agent.

use super::{
    context,
    sheet::Sheet,
    text::{DIM, PLAIN},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Compose,
    keys::Command,
};
use fleet_model::{verbs::Verb, words};
use ratatui::{Frame, layout::Rect, style::Stylize};

pub(super) fn draw(app: &mut App, compose: &mut Compose, frame: &mut Frame, area: Rect) {
    let (spec, about) = (compose.verb.spec(), &compose.about);
    let (mut sheet, title) = (Sheet::new(area, 80), (spec.title)(about));
    let does = (spec.effect)(about, &app.board);
    if let Some(need) = about
        .need()
        .filter(|_| compose.verb.is_decision() || compose.verb == Verb::Resume)
    {
        context::describe(app, &mut sheet, need);
    }
    if let Some(comments) = compose.comments.as_ref().filter(|it| !it.is_empty()) {
        sheet.heading("Your comments");
        sheet.text("", comments, PLAIN);
    }
    sheet.gap();
    if compose.fields.is_empty() && sheet.len() > 0 {
        sheet.pin();
    }
    sheet.text("", &does, PLAIN);
    for (index, (input, editor)) in compose.fields.iter().enumerate() {
        let (start, is_focused) = (sheet.len(), index == compose.focus);
        let label = format!(
            "{} {:<7} ",
            if is_focused { "▸" } else { " " },
            format!("{}:", input.label)
        );
        sheet.field(
            label.bold(),
            editor,
            input.if_empty.unwrap_or_default(),
            is_focused,
        );
        sheet.mark(start, Hit::Row(index));
    }
    if !compose.follows_cursor {
        sheet.focus = None;
    }
    sheet.pin();
    if compose.can_be_direct {
        let (start, mark) = (
            sheet.len(),
            if compose.verb == Verb::DirectReply {
                "  [x] "
            } else {
                "  [ ] "
            },
        );
        sheet.text(mark, "straight to the worker (tab)", DIM);
        sheet.mark(start, Hit::Command(Command::NextField));
    }
    sheet.gap();
    let button = match compose.verb {
        _ if compose.would_be_held(&app.board) => {
            &words::hold_until_it_returns(&about.home().label)
        }
        Verb::Message => "Send",
        _ => title,
    };
    sheet.button(button, &compose.progress);
    if spec.can_be_undone {
        sheet.undo_note(app);
    }
    let name = words::join([&about.home().label, about.task()], "/");
    sheet.draw(
        app,
        frame,
        area,
        &format!("{title} · {name}"),
        &mut compose.scroll,
    );
}
