//! The bottom rows: the decision that can still be undone, and a notice or else the keys.

use super::text::{PLAIN, Pen, paragraph, row, width};
use crate::tui::{
    app::{App, Hit},
    dialogs::Dialog,
    keys::{self, Binding, Command, Scope},
};
use fleet_model::{
    needs::{Kind, Need},
    reads::ReadKind,
    receipts::{Stage, Wait},
    rules,
    verbs::{Offered, Verb},
    words,
};
use ratatui::{Frame, layout::Rect, style::Stylize, text::Line};

const MOST_NOTICE_ROWS: usize = 4;

pub(super) struct Notes {
    undo: Option<Line<'static>>,
    /// A notice takes the rows that it needs, since its end is the next step.
    notice: Vec<Line<'static>>,
}

impl Notes {
    pub(super) fn height(&self) -> u16 {
        (self.undo.iter().len() + self.notice.len().max(1)) as u16
    }
}

pub(super) fn notes(app: &App, cells: u16) -> Notes {
    let undoable = app.sent.undoable(&app.board, app.settings.account_name());
    let undo = undoable.map(|receipt| {
        let key = if app.dialog.is_some() || app.filtering {
            "ctrl+z"
        } else {
            "z"
        };
        let left = match receipt.stage {
            Stage::Waiting(Wait::Undo { until }) => (until - app.now - 1).max(1),
            _ => 1,
        };
        let subject = words::subject(receipt);
        Line::from(vec![
            format!(" {key} undo ").bold().reversed(),
            format!(" sending in {left}s: {subject}").into(),
        ])
        .cyan()
    });
    let lines = app
        .notice
        .iter()
        .flat_map(|(notice, _)| paragraph(" ".into(), notice, PLAIN.yellow(), cells.into()));
    Notes {
        undo,
        notice: lines.take(MOST_NOTICE_ROWS).collect(),
    }
}

pub(super) fn draw(app: &mut App, notes: Notes, frame: &mut Frame, area: Rect) {
    let mut rows = (0..).map(|y| row(area, y));
    for (line, place) in notes.undo.iter().zip(&mut rows) {
        frame.render_widget(line, place);
        app.hits.push((place, Hit::Command(Command::Undo)));
    }
    for (line, place) in notes.notice.iter().zip(&mut rows) {
        frame.render_widget(line, place);
    }
    if let (true, Some(place)) = (notes.notice.is_empty(), rows.next()) {
        draw_keys(app, frame, place);
    }
}

/// What a key does to this need. Empty if it does nothing.
fn hint_for_need(app: &App, binding: &Binding, need: &Need) -> &'static str {
    let offers = app.board.offers(&need.into(), app.now);
    let is_offered = |what| offers.iter().any(|offer| offer.what == what);
    match binding.command {
        Command::Open => match offers.first().map(|likeliest| likeliest.what) {
            Some(Offered::Verb(Verb::Choose | Verb::AnswerFirstMate)) => "choose",
            Some(Offered::Verb(Verb::Press)) => "key pad",
            Some(Offered::Verb(Verb::Resume)) => "tell to go on",
            Some(Offered::Read(ReadKind::Diff)) => "review",
            _ if need.kind == Kind::Prompt && need.pane().is_some() => "open its pane",
            Some(Offered::Verb(Verb::TellAgain)) => "tell again",
            Some(Offered::Read(ReadKind::Screen)) => "watch",
            Some(Offered::Read(_)) => "read",
            likeliest => likeliest.map_or("", Offered::name),
        },
        Command::Settle if need.kind == Kind::Call => "go ahead",
        Command::Settle
            if need.kind != Kind::Merge || offers[0].what == Offered::Verb(Verb::Approve) =>
        {
            ""
        }
        command if command.offer().is_some_and(|what| !is_offered(what)) => "",
        Command::PutOff if need.card().is_some_and(|call| rules::is_put_off(call)) => "bring back",
        Command::OpenLink if need.card().and_then(|card| card.link()).is_none() => "",
        _ => binding.hint,
    }
}

fn hint(app: &App, binding: &Binding) -> &'static str {
    let list = app
        .needs_list
        .as_ref()
        .filter(|list| app.scope() == Scope::Needs && !list.rows.is_empty());
    match (binding.command, &app.dialog) {
        (Command::Open, None) if app.filtering => "keep",
        (Command::Open, _) if app.attaching.is_some() => "attach this file",
        (Command::Open, Some(dialog)) if dialog.viewport().is_some_and(|it| it.is_searching) => {
            "keep"
        }
        (Command::Pick, Some(Dialog::Choose(choose))) if !choose.dialog.is_multiple => "",
        (Command::NextField, Some(Dialog::Chat(chat))) if chat.mentioned.is_empty() => "",
        (Command::Unfold, Some(Dialog::Chat(chat))) if chat.is_unfolded => "fold",
        (Command::Whole, Some(Dialog::Review(review))) if review.kept.earlier_head.is_empty() => "",
        (Command::Later, None) if app.needs_list.as_ref().is_some_and(|it| it.shows_later) => "now",
        (Command::Dismiss, Some(Dialog::Pager(pager)))
            if pager.kind != fleet_model::reads::ReadKind::Report =>
        {
            ""
        }
        _ if let Some(need) = list.and_then(|list| list.selected()) => {
            hint_for_need(app, binding, need)
        }
        (
            Command::Open
            | Command::NextNeed
            | Command::PutOff
            | Command::Dismiss
            | Command::OpenLink
            | Command::Settle
            | Command::Revise
            | Command::Chat
            | Command::Ask,
            None,
        ) if app.scope() == Scope::Needs => "",
        _ => binding.hint,
    }
}

fn draw_keys(app: &mut App, frame: &mut Frame, area: Rect) {
    let search = match &app.dialog {
        _ if app.attaching.is_some() => app.attaching.as_ref(),
        Some(dialog) => dialog
            .viewport()
            .filter(|it| it.is_searching)
            .map(|it| &it.search),
        None if app.filtering => Some(&app.filter),
        _ => None,
    };
    let mut pen = Pen {
        buffer: frame.buffer_mut(),
        rest: area,
    };
    let cursor = search.map(|search| {
        let lead = if app.attaching.is_some() {
            " File: "
        } else {
            " /"
        };
        let field = pen.write(format!("{lead}{} ", search.text()).cyan());
        let before_cursor: String = search
            .text()
            .chars()
            .take(search.area().cursor().1)
            .collect();
        (
            field
                .right()
                .min(field.x + (lead.len() + width(&before_cursor)) as u16),
            field.y,
        )
    });
    let hinted = keys::in_scope(app.scope()).map(|binding| (binding, hint(app, binding)));
    let mut hints: Vec<_> = hinted.filter(|(_, hint)| !hint.is_empty()).collect();
    let cells = |hints: &[(&Binding, &str)]| -> usize {
        hints
            .iter()
            .map(|(binding, hint)| width(binding.key()) + hint.len() + 3)
            .sum()
    };
    // The last hint is the way out, so it is the others that give way.
    while hints.len() > 1 && cells(&hints) > pen.room() + 1 {
        hints.remove(hints.len() - 2);
    }
    for (binding, hint) in hints {
        let key = pen.write(format!(" {}", binding.key()).bold());
        let place = key.union(pen.write(format!(" {hint}").dim()));
        pen.write(" ".into());
        app.hits.push((place, Hit::Command(binding.command)));
    }
    if let Some(cursor) = cursor {
        frame.set_cursor_position(cursor);
    }
}
