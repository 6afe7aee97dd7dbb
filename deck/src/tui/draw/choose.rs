//! An agent's dialog with its options, or as its screen with a key pad.

use super::{
    context,
    sheet::Sheet,
    text::{DIM, PLAIN, cut},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::Choose,
};
use fleet_model::needs::Need;
use ratatui::{Frame, layout::Rect};

pub(super) fn draw(app: &mut App, choose: &mut Choose, frame: &mut Frame, area: Rect) {
    let (mut sheet, dialog) = (Sheet::new(area, 96), &choose.dialog);
    context::asked_in_dialog(&mut sheet, &choose.need);
    sheet.gap();
    // What would be run scrolls, and the options stay in sight if they leave room for it.
    if 2 * dialog.options.len() + 8 < area.height.into() {
        sheet.pin();
    }
    for (place, option) in dialog.options.iter().enumerate() {
        let (start, is_here) = (sheet.len(), choose.cursor == Some(place));
        let tick = match (dialog.is_multiple, choose.ticked.contains(&place)) {
            (false, _) => "",
            (true, true) => "[x] ",
            (true, false) => "[ ] ",
        };
        let lead = format!("{} {}. {tick}", if is_here { "▸" } else { " " }, place + 1);
        sheet.text(
            lead,
            &option.label,
            if is_here {
                PLAIN.reversed()
            } else {
                PLAIN.bold()
            },
        );
        sheet.text("       ", &option.hint, DIM);
        sheet.mark(start, Hit::Row(place));
    }
    if dialog.takes_text {
        let start = sheet.len();
        sheet.field(
            if choose.is_on_text() { "▸ " } else { "  " }.into(),
            &choose.text,
            "or type an answer",
            choose.is_on_text(),
        );
        sheet.mark(start, Hit::Row(dialog.options.len()));
    }
    if app.needs.iter().all(|it| it.digest() != dialog.digest) {
        sheet.problem("This dialog has changed or gone.");
    }
    sheet.button("Choose", &choose.progress);
    sheet.draw(
        app,
        frame,
        area,
        &format!("Choose · {}", choose.need.name()),
        &mut choose.scroll,
    );
}

/// `need` is `None` once its dialog has gone, or has become one that is recognised.
pub(super) fn draw_pad(app: &mut App, need: Option<&Need>, frame: &mut Frame, area: Rect) {
    let mut sheet = Sheet::new(area, usize::MAX);
    for line in need.map_or("", Need::body).lines() {
        sheet.line(cut(line, sheet.width));
    }
    sheet.pin();
    let note = match need {
        Some(_) => {
            "Not recognised. The arrows, tab, space and enter go to it, and ctrl+x is its esc."
        }
        None => "That dialog has gone.",
    };
    sheet.text("", note, PLAIN.yellow());
    sheet.draw(app, frame, area, "Key pad", &mut { usize::MAX });
}
