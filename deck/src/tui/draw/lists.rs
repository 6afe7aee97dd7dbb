//! The lists: tabs, the inbox of calls, hosts and receipts.

use super::{
    card::NEW,
    chrome::tab_label,
    modal::Sheet,
    text::{pad, width},
};
use crate::{
    tui::{
        app::{App, Hit},
        dialogs::{List, ListKind},
        grid::Search,
    },
    words,
};
use aggregator::HomeView;
use fleet_proto::Stage;
use ratatui::{
    Frame,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

struct Entry {
    key: String,
    cells: Vec<String>,
    style: Style,
    /// Shown under the row.
    notes: Vec<String>,
}

pub(super) fn draw(app: &mut App, list: &mut List, frame: &mut Frame, area: Rect) {
    let (title, widest, headings, entries): (_, _, &[&str], _) = match list.kind {
        ListKind::Tabs => ("Go to a tab", 60, &[], tabs(app, list.search.value())),
        ListKind::Inbox => {
            let headings = &["waited", "call", "question"][..if area.width < 70 { 2 } else { 3 }];
            (
                "Captain's Calls, oldest first",
                120,
                headings,
                inbox(app, headings.len()),
            )
        }
        ListKind::Hosts => (
            "Hosts",
            160,
            &[
                "home",
                "link",
                "data",
                "via",
                "supervisor",
                "trip",
                "agent",
                "firstmate",
                "host",
            ],
            hosts(app),
        ),
        ListKind::Receipts => (
            "Receipts",
            120,
            &["age", "state", "action", "by", "text"],
            receipts(app),
        ),
    };
    list.set_keys(entries.iter().map(|entry| entry.key.clone()).collect());
    let mut sheet = Sheet::new(area, widest);
    let column = |index: usize| {
        entries
            .iter()
            .map(|entry| width(&entry.cells[index]))
            .chain([width(headings[index])])
            .max()
            .unwrap_or(0)
            .min(36)
    };
    let widths: Vec<usize> = (0..headings.len().saturating_sub(1)).map(column).collect();
    let room = sheet.width;
    let line = |pointer: &str, cells: &[String]| {
        let cells = cells.iter().enumerate().map(|(index, cell)| {
            widths
                .get(index)
                .map_or(cell.clone(), |cells| pad(cell, *cells))
        });
        pad(
            &format!("{pointer} {}", cells.collect::<Vec<_>>().join("  ")),
            room,
        )
    };
    if list.kind == ListKind::Hosts {
        app.board
            .notices
            .iter()
            .for_each(|notice| sheet.text("! ".red(), notice, Style::new().red()));
    }
    if !entries.is_empty() && !headings.is_empty() {
        sheet.line(
            line(
                " ",
                &headings
                    .iter()
                    .map(|heading| heading.to_string())
                    .collect::<Vec<_>>(),
            )
            .dim(),
        );
    }
    let mut focus = None;
    for (index, entry) in entries.iter().enumerate() {
        let (start, selected) = (sheet.len(), index == list.cursor);
        sheet.line(Span::styled(
            line(if selected { "▸" } else { " " }, &entry.cells),
            if selected {
                entry.style.reversed()
            } else {
                entry.style
            },
        ));
        entry
            .notes
            .iter()
            .take(if selected { 8 } else { 1 })
            .for_each(|note| sheet.text("    ", note, Style::new().dim()));
        sheet.mark(start, Hit::Row(index));
        focus = focus.or(selected.then(|| if index == 0 { 0 } else { start }..sheet.len()));
    }
    match list.kind {
        ListKind::Inbox if !app.board.is_current() => sheet.text(
            "! ".red(),
            "Some home is not current, so there may be more calls. H shows which.",
            Style::new().red(),
        ),
        _ if entries.is_empty() => sheet.line("There are none.".dim()),
        _ => {}
    }
    if list.kind == ListKind::Tabs {
        sheet.pin();
        sheet.field("/ ".cyan(), &list.search, "type a name", true);
    }
    sheet.focus = focus;
    sheet.draw(app, frame, area, title, &mut list.scroll);
}

fn tabs(app: &App, search: &str) -> Vec<Entry> {
    let mut search = Search::new(search);
    let homes = [None]
        .into_iter()
        .chain(app.board.homes.iter().map(|home| Some(&**home)));
    let names = |home: &Option<&HomeView>| {
        home.map_or(["All".into(), String::new()], |home| {
            [home.state.label.clone(), home.state.host.clone()]
        })
    };
    let found = homes.filter(|home| {
        search
            .as_mut()
            .is_none_or(|search| search.finds(&names(home).each_ref().map(String::as_str)))
    });
    let entry = |home: Option<&HomeView>| Entry {
        key: home.map(|home| home.state.id.clone()).unwrap_or_default(),
        cells: vec![tab_label(app, home)],
        style: Style::new(),
        notes: Vec::new(),
    };
    found.map(entry).collect()
}

/// With only two columns, the question goes under its row.
fn inbox(app: &App, columns: usize) -> Vec<Entry> {
    let entry = |card: &std::sync::Arc<aggregator::Card>| {
        let link = match () {
            () if app.board.holds_answer_to(card) => "(answer held)".into(),
            () if card.source.live && card.is_later() => "(later)".into(),
            () if card.source.live => String::new(),
            () => format!("({})", card.source.link().word()),
        };
        let question = words::join(
            [
                if app.memory.is_new(card) { NEW } else { "" },
                &link,
                card.title(),
            ],
            " ",
        );
        let mut cells = vec![
            words::waited(card, app.now),
            format!("{}/{}", card.home, card.id()),
            question,
        ];
        let notes = cells.split_off(columns);
        Entry {
            key: format!("{}/{}", card.home_id, card.id()),
            cells,
            style: if card.is_later() {
                Style::new().dim()
            } else {
                Style::new()
            },
            notes,
        }
    };
    let calls = app.board.calls().into_iter().chain(app.board.later());
    calls.map(entry).collect()
}

fn hosts(app: &App) -> Vec<Entry> {
    let entry = |home: &std::sync::Arc<HomeView>| {
        let (state, report) = (&home.state, home.report());
        let age = if home.is_outdated() && state.current_at > 0 {
            words::since(state.current_at, app.now)
        } else {
            String::new()
        };
        let supervisor = match &report.supervisor {
            _ if !state.live => "",
            _ if report.lapsed => "lapsed",
            Some(pane) => &pane.status,
            None => "",
        };
        let trip = if state.live && state.via() == fleet_proto::Via::Agent {
            format!("{}ms", state.round_trip_ms)
        } else {
            String::new()
        };
        let data = words::join([home.data().word(), &age], " ");
        let cells = [
            &state.label,
            state.link().word(),
            &data,
            state.via().word(),
            supervisor,
            &trip,
            &state.agent_version,
            &report.revision,
            words::host(state),
        ];
        let mut notes = home.problems();
        if !state.live {
            notes.push(words::health(home, app.now));
        }
        notes.push(words::join(
            [&state.route, &words::join([&state.host, &state.path], ":")],
            " · ",
        ));
        Entry {
            key: state.id.clone(),
            cells: cells
                .map(|cell| {
                    if cell.is_empty() {
                        "-".into()
                    } else {
                        cell.to_owned()
                    }
                })
                .into(),
            style: if words::trouble(home).is_some() {
                Style::new().red()
            } else {
                Style::new()
            },
            notes,
        }
    };
    app.board.homes.iter().map(entry).collect()
}

fn receipts(app: &App) -> Vec<Entry> {
    let entry = |receipt: &fleet_proto::Receipt| Entry {
        key: receipt.id().into(),
        cells: vec![
            words::since(receipt.created_at, app.now),
            receipt.stage().word().into(),
            words::subject(receipt),
            receipt.who.clone(),
            receipt.action().words().into(),
        ],
        style: match receipt.stage() {
            Stage::Refused | Stage::Unknown => Style::new().red(),
            Stage::Held | Stage::Sending => Style::new().cyan(),
            _ => Style::new(),
        },
        notes: vec![words::outcome(receipt), format!("receipt {}", receipt.id())],
    };
    app.board.receipts.iter().map(entry).collect()
}
