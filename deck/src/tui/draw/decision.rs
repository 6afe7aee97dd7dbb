//! The two dialogs that decide a call. Each says what will happen before it does.

use super::{
    context,
    sheet::Sheet,
    text::{DIM, PLAIN},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{Decision, DecisionLine as Line, PutOff, Until},
};
use fleet_model::{
    rules::{self, ANSWER_BYTES},
    verbs::Verb,
    words,
};
use fleet_proto::{Choice, DecisionCard};
use ratatui::{
    Frame,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

fn or<'a>(first: &'a str, second: &'a str) -> &'a str {
    if first.is_empty() { second } else { first }
}

fn pointer(is_at_cursor: bool) -> (&'static str, Style) {
    if is_at_cursor {
        ("▸", PLAIN.bold())
    } else {
        (" ", PLAIN)
    }
}

pub(super) fn draw(app: &mut App, decision: &mut Decision, frame: &mut Frame, area: Rect) {
    let mut sheet = Sheet::new(area, 88);
    question(app, &mut sheet, decision);
    if let Some(need) = app.need_of_call(&decision.call) {
        context::asked_back(app, &mut sheet, need);
    }
    sheet.gap();
    for (index, line) in decision.lines(&app.board).into_iter().enumerate() {
        if matches!(line, Line::Complete | Line::WaitForHost) {
            sheet.gap();
        }
        let start = sheet.len();
        choice(&mut sheet, decision, line);
        sheet.mark(start, Hit::Row(index));
        if decision.cursor == line && line != Line::Note {
            sheet.focus = Some(start..sheet.len());
        }
    }
    if !decision.follows_cursor {
        sheet.focus = None;
    }
    sheet.pin();
    sheet.line("");
    match words::obstacle(&decision.call, &app.board, app.now) {
        Some(why) => sheet.problem(&why),
        None => consequence(app, &mut sheet, decision),
    }
    let title = format!(
        "Captain's Call · {}/{}",
        decision.call.home,
        decision.call.id()
    );
    sheet.draw(app, frame, area, &title, &mut decision.scroll);
}

fn question(app: &App, sheet: &mut Sheet, decision: &Decision) {
    let (call, card) = (&decision.call, &decision.card);
    let facts = [
        &or(&card.kind, "decision").to_uppercase(),
        or(&card.repo, &call.row().repo),
        app.board.host_of(&call.source),
        &format!("waiting {}", words::waited(call, app.now)),
    ];
    sheet.text("", &words::join(facts, " · "), PLAIN.yellow());
    sheet.text("", or(&card.title, call.title()), PLAIN.bold());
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
    if decision.is_loading {
        sheet.text(
            "",
            "Fetching its decision card… What you type waits for it.",
            DIM,
        );
    }
    if !decision.why_unread.is_empty() {
        sheet.text("", &words::unread_card(&decision.why_unread), DIM);
    }
}

fn option_words(card: &DecisionCard, option: &Choice) -> String {
    let value = if option.value == option.label {
        String::new()
    } else {
        format!("[{}]", option.value)
    };
    let mark = if option.value == card.recommend {
        "REC"
    } else {
        ""
    };
    words::join([&option.label, &value, mark], "  ")
}

fn note(sheet: &mut Sheet, decision: &Decision) {
    let (card, is_at_cursor) = (&decision.card, decision.cursor == Line::Note);
    let (pointer, style) = pointer(is_at_cursor);
    let (label, hint) = words::answer_field(card);
    let label = Span::styled(format!("{pointer} {label}: "), style);
    sheet.field(label, &decision.note, hint, is_at_cursor);
}

fn choice(sheet: &mut Sheet, decision: &Decision, line: Line) {
    let (words, hint) = match line {
        Line::Note => return note(sheet, decision),
        Line::Option(index) => {
            let option = &decision.card.options[index];
            (option_words(&decision.card, option), option.hint.as_str())
        }
        Line::Reconcile => ("Reconcile".into(), words::RECONCILE_HINT),
        Line::Complete => (words::COMPLETE.into(), ""),
        Line::Release => (words::RELEASE.into(), ""),
        Line::WaitForHost => (
            words::hold_until_it_returns(&decision.call.home),
            words::HOLD_HINT,
        ),
    };
    let (pointer, style) = pointer(decision.cursor == line);
    let (mark, style) = match (line, decision.is_picked(line)) {
        (Line::WaitForHost, true) => ("[x]", style.green()),
        (Line::WaitForHost, false) => ("[ ]", style),
        (_, true) => ("(●)", style.green()),
        (_, false) => ("( )", style),
    };
    sheet.text(
        Span::styled(format!("{pointer} {mark} "), style),
        &words,
        style,
    );
    sheet.text("      ", hint, DIM);
}

fn consequence(app: &App, sheet: &mut Sheet, decision: &Decision) {
    let (call, releases) = (&decision.call, decision.releases());
    let button = if decision.is_picked(Line::Reconcile) {
        let does = "this binds Fleet Deck as a source and asks for a re-check; it closes nothing";
        sheet.text("", &format!("For {}, {does}.", call.id()), DIM);
        "Ask for a re-check"
    } else {
        match words::unbuilt_work(call) {
            Some(warning) if releases == Some(false) => {
                sheet.text("! ".yellow(), &warning, PLAIN.yellow())
            }
            _ => sheet.text(
                "",
                &words::what_an_answer_does(call, releases, &app.board),
                DIM,
            ),
        }
        match releases {
            Some(true) => "Send answer · releases hold",
            Some(false) => "Send answer · completes task",
            None => "Send answer",
        }
    };
    match decision.text().len() {
        bytes if bytes > ANSWER_BYTES => {
            let limit = ANSWER_BYTES;
            return sheet.problem(&rules::Refusal::TooManyBytes { bytes, limit }.to_string());
        }
        bytes if bytes > ANSWER_BYTES * 3 / 4 => {
            sheet.text("", &format!("{bytes} of {ANSWER_BYTES} bytes"), DIM)
        }
        _ => {}
    }
    sheet.button(button, &decision.progress);
    sheet.undo_note(app);
}

pub(super) fn draw_put_off(app: &mut App, put_off: &PutOff, frame: &mut Frame, area: Rect) {
    let (call, mut sheet) = (&put_off.call, Sheet::new(area, 64));
    sheet.text("", call.title(), PLAIN.bold());
    sheet.text("", words::PUT_OFF_HINT, DIM);
    sheet.gap();
    for (index, until) in put_off.choices.iter().enumerate() {
        let (start, is_at_cursor) = (sheet.len(), index == put_off.cursor);
        let (pointer, style) = pointer(is_at_cursor);
        let label = |name: &str| Span::styled(format!("{pointer} {name:<18}"), style);
        let day = put_off.day(*until, app.now).unwrap_or_default();
        match until {
            Until::Now => sheet.line(label("Bring it back now")),
            Until::Tomorrow => sheet.text(label("Until tomorrow"), &day, DIM),
            Until::NextWeek => sheet.text(label("Until next week"), &day, DIM),
            Until::Date => sheet.field(
                label("Until a date"),
                &put_off.date,
                "YYYY-MM-DD",
                is_at_cursor,
            ),
        }
        sheet.mark(start, Hit::Row(index));
        if is_at_cursor {
            sheet.focus = Some(start..sheet.len());
        }
    }
    sheet.pin();
    sheet.gap();
    let brings_back = put_off.choices[put_off.cursor] == Until::Now;
    let button = match brings_back {
        _ if app.board.would_hold(Verb::Defer, &call.home_id) => {
            &words::hold_until_it_returns(&call.home)
        }
        true => "Bring back",
        false => "Put off",
    };
    sheet.button(button, &put_off.progress);
    sheet.undo_note(app);
    sheet.draw(
        app,
        frame,
        area,
        &format!("Put off · {}/{}", call.home, call.id()),
        &mut 0,
    );
}
