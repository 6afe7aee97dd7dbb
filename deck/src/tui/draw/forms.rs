//! The dialogs that send something. Each says what will happen before it does.

use super::modal::Sheet;
use crate::{
    tui::{
        app::{App, Hit},
        dialogs::{Compose, Decision, DecisionLine as Line, Errand, Progress},
        keys::Command,
    },
    words,
};
use firstmate::intake::ANSWER_BYTES;
use ratatui::{
    Frame,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

const PLAIN: Style = Style::new();
const DIM: Style = Style::new().dim();

fn progress(sheet: &mut Sheet, progress: &Progress, button: &str) {
    match progress {
        Progress::Sending => return sheet.line("Sending…".cyan()),
        Progress::Ended(outcome) => return sheet.text("", outcome, PLAIN.yellow()),
        Progress::Refused(why) => sheet.text("! ".red(), why, PLAIN.red()),
        Progress::Editing => {}
    }
    if !button.is_empty() {
        sheet.line(format!("[ {button} ]").bold());
        sheet.mark(sheet.len() - 1, Hit::Command(Command::Send));
    }
}

pub(super) fn decision(app: &mut App, decision: &mut Decision, frame: &mut Frame, area: Rect) {
    let (call, card, mut sheet) = (&decision.call, &decision.card, Sheet::new(area, 88));
    let or = |first: &str, second: &str| {
        if first.is_empty() {
            second.to_owned()
        } else {
            first.to_owned()
        }
    };
    let waited = format!("waiting {}", words::waited(call, app.now));
    sheet.text(
        "",
        &words::join(
            [
                &or(&card.kind, "decision").to_uppercase(),
                &or(&card.repo, &call.row().repo),
                words::host(&call.source),
                &waited,
            ],
            " · ",
        ),
        PLAIN.yellow(),
    );
    sheet.text("", &or(&card.title, call.title()), PLAIN.bold());
    sheet.gap();
    // A card may be older than its row, so the row's own words are always shown.
    let label = if card.about.is_empty() {
        "ABOUT   "
    } else {
        "ASKED   "
    };
    sheet.text(label.dim(), call.reason(), PLAIN);
    sheet.text("        ", call.body(), PLAIN);
    sheet.text("ABOUT   ".dim(), &card.about, PLAIN);
    sheet.text("DECIDE  ".dim(), &card.decide, PLAIN);
    sheet.text("DETAIL  ".dim(), &card.detail, PLAIN);
    for note in words::call_notes(call) {
        sheet.text("", &note, PLAIN.yellow());
    }
    if decision.loading {
        sheet.line("Fetching its decision card…".dim());
    }
    if !decision.unread.is_empty() {
        sheet.text(
            "",
            &format!("Its decision card cannot be read: {}", decision.unread),
            DIM,
        );
    }
    sheet.gap();
    for (index, line) in decision.lines(&app.board).into_iter().enumerate() {
        if matches!(line, Line::Close(false) | Line::Hold) {
            sheet.gap();
        }
        let start = sheet.len();
        choice(&mut sheet, decision, line);
        sheet.mark(start, Hit::Row(index));
        if decision.cursor == line && line != Line::Note {
            sheet.focus = Some(start..sheet.len());
        }
    }
    sheet.focus.take_if(|_| !decision.follow);
    sheet.pin();
    sheet.line("");
    match decision
        .obstacle(&app.board)
        .filter(|_| matches!(decision.progress, Progress::Editing | Progress::Refused(_)))
    {
        Some(why) => sheet.text("! ".red(), &why, PLAIN.red()),
        None => consequence(app, &mut sheet, decision),
    }
    let title = format!("Captain's Call · {}/{}", call.home, call.id());
    sheet.draw(app, frame, area, &title, &mut decision.scroll);
}

fn choice(sheet: &mut Sheet, decision: &Decision, line: Line) {
    let (pointer, style) = if decision.cursor == line {
        ("▸", PLAIN.bold())
    } else {
        (" ", PLAIN)
    };
    let (words, hint) = match line {
        Line::Option(index) => {
            let option = &decision.card.options[index];
            let value = if option.value == option.label {
                String::new()
            } else {
                format!("[{}]", option.value)
            };
            (
                words::join(
                    [
                        &*option.label,
                        &value,
                        if option.value == decision.card.recommend {
                            "REC"
                        } else {
                            ""
                        },
                    ],
                    "  ",
                ),
                option.hint.as_str(),
            )
        }
        Line::Reconcile => (
            "Reconcile".into(),
            "ask the owner whether this call still stands",
        ),
        Line::Close(false) => ("Complete the task".into(), ""),
        Line::Close(true) => ("Release the task, so that its work goes on".into(), ""),
        Line::Hold => (
            format!("Hold this answer until {} returns", decision.call.home),
            "for up to a day; a deck or team server must be running then",
        ),
        Line::Note => {
            let usual = if decision.takes_free_text() {
                "type an answer or a note"
            } else {
                "type a note to go with the option"
            };
            let hint = if decision.card.freeform_hint.is_empty() {
                usual
            } else {
                &decision.card.freeform_hint
            };
            let label = if decision.card.options.is_empty() {
                "Answer"
            } else {
                "Note"
            };
            return sheet.field(
                Span::styled(format!("{pointer} {label}: "), style),
                &decision.note,
                hint,
                decision.cursor == line,
            );
        }
    };
    let mark = match (line, decision.is_picked(line)) {
        (Line::Hold, true) => "[x]",
        (Line::Hold, false) => "[ ]",
        (_, true) => "(●)",
        (_, false) => "( )",
    };
    let style = if decision.is_picked(line) {
        style.green()
    } else {
        style
    };
    sheet.text(
        Span::styled(format!("{pointer} {mark} "), style),
        &words,
        style,
    );
    sheet.text("      ", hint, DIM);
}

fn consequence(app: &App, sheet: &mut Sheet, decision: &Decision) {
    let (call, size) = (&decision.call, decision.text().len());
    let (does, button) = match decision.releases() {
        _ if decision.is_picked(Line::Reconcile) => (
            "binds Fleet Deck as a source and asks for a re-check; it closes nothing",
            "Queue reconcile request",
        ),
        Some(true) => (
            "records the answer and releases the held work",
            "Queue answer · releases hold",
        ),
        Some(false) => (
            "records the answer and completes the task",
            "Queue answer · completes task",
        ),
        None => (
            "records the answer, and does what you pick above",
            "Queue answer",
        ),
    };
    let wake = if app.settings.wake_owner && !call.source.parent.is_empty() {
        format!(", then wakes {}", call.home)
    } else {
        String::new()
    };
    let size = if size > ANSWER_BYTES * 3 / 4 {
        format!(" {size} of {ANSWER_BYTES} bytes.")
    } else {
        String::new()
    };
    sheet.text(
        "",
        &format!("For {}, this {does}{wake}.{size}", call.id()),
        DIM,
    );
    progress(sheet, &decision.progress, button);
}

pub(super) fn compose(app: &mut App, compose: &mut Compose, frame: &mut Frame, area: Rect) {
    let (home, mut sheet) = (&compose.home, Sheet::new(area, 72));
    let task = compose.card.as_ref().map_or("", |card| card.id());
    let target = format!("{}/{task} on {}", home.label, words::host(home));
    let supervisor = app
        .board
        .home(&home.id)
        .and_then(|home| home.report().supervisor.clone());
    let (title, does) = match compose.errand {
        Errand::Message => {
            let route = match supervisor {
                Some(pane) => format!("{} in pane {} ({})", pane.agent, pane.id, pane.status),
                None if home.parent.is_empty() => "no Herdr agent is seen in that home".into(),
                None => "through its parent's fm-send.sh".into(),
            };
            let about = if task.is_empty() {
                String::new()
            } else {
                format!(" It names {task}, and decides nothing.")
            };
            (
                "Message Firstmate",
                format!(
                    "To the first mate of {} on {}: {route}.{about}",
                    home.label,
                    words::host(home)
                ),
            )
        }
        Errand::Steer => ("Steer", format!("Type a line to the agent of {target}.")),
        Errand::Interrupt => ("Interrupt", format!("Interrupt the agent of {target}?")),
        Errand::Relaunch => (
            "Relaunch",
            format!("Replace the agent of {target} with a new one, in the same worktree."),
        ),
        Errand::End => (
            "End",
            format!("Stop the agent of {target}? Its worktree stays."),
        ),
    };
    sheet.text("", &does, PLAIN);
    sheet.gap();
    for (index, (label, field)) in compose.fields.iter().enumerate() {
        let (start, focused) = (sheet.len(), index == compose.focus);
        let label = format!(
            "{} {:<8}",
            if focused { "▸" } else { " " },
            format!("{label}:")
        );
        sheet.field(
            label.bold(),
            field,
            if index > 0 { "as before" } else { "" },
            focused,
        );
        sheet.mark(start, Hit::Row(index));
    }
    sheet.pin();
    sheet.gap();
    progress(
        &mut sheet,
        &compose.progress,
        if compose.errand == Errand::Message {
            "Send"
        } else {
            title
        },
    );
    sheet.draw(app, frame, area, title, &mut 0);
}
