//! The lists: tabs, hosts and receipts.

use super::{
    sheet::Sheet,
    tabs,
    text::{DIM, PLAIN, pad, width},
};
use crate::tui::{
    app::{App, Hit},
    dialogs::{List, ListKind},
};
use fleet_model::board::HomeView;
use fleet_model::receipts::{Receipt, Stage, Told};
use fleet_model::words;
use fleet_proto::{Via, text};
use ratatui::{
    Frame,
    layout::Rect,
    style::{Style, Stylize},
    text::Span,
};

const HOST_HEADINGS: [&str; 9] = [
    "home",
    "link",
    "data",
    "via",
    "supervisor",
    "trip",
    "agent",
    "firstmate",
    "host",
];
const RECEIPT_HEADINGS: [&str; 5] = ["age", "state", "action", "by", "text"];
const WIDEST_COLUMN: usize = 36;

struct Entry {
    cells: Vec<String>,
    style: Style,
    /// Shown under the row.
    notes: Vec<String>,
}

struct Table {
    title: &'static str,
    widest: usize,
    headings: &'static [&'static str],
    entries: Vec<Entry>,
}

impl Table {
    fn of(app: &App, list: &List) -> Self {
        let homes = list
            .ids
            .iter()
            .map(|id| app.board.home(id).map(|home| &**home));
        match list.kind {
            ListKind::Tabs => Self {
                title: "Go to a tab",
                widest: 60,
                headings: &[],
                entries: homes.map(|home| tab(app, home)).collect(),
            },
            ListKind::Hosts => Self {
                title: "Hosts",
                widest: 160,
                headings: &HOST_HEADINGS,
                entries: homes.flatten().map(|home| host(app, home)).collect(),
            },
            ListKind::Receipts => Self {
                title: "Receipts",
                widest: 120,
                headings: &RECEIPT_HEADINGS,
                entries: app
                    .board
                    .receipts
                    .iter()
                    .map(|it| receipt(app, it))
                    .collect(),
            },
        }
    }

    /// Of each column but the last, which takes the rest.
    fn widths(&self) -> Vec<usize> {
        let of_column = |index: usize| {
            let cells = self.entries.iter().map(|entry| width(&entry.cells[index]));
            cells
                .fold(width(self.headings[index]), usize::max)
                .min(WIDEST_COLUMN)
        };
        (0..self.headings.len().saturating_sub(1))
            .map(of_column)
            .collect()
    }
}

fn table_line(pointer: &str, cells: &[impl AsRef<str>], widths: &[usize], room: usize) -> String {
    let padded = cells
        .iter()
        .enumerate()
        .map(|(index, cell)| match widths.get(index) {
            Some(cells) => pad(cell.as_ref(), *cells),
            None => cell.as_ref().to_owned(),
        });
    pad(
        &format!("{pointer} {}", padded.collect::<Vec<_>>().join("  ")),
        room,
    )
}

pub(super) fn draw(app: &mut App, list: &mut List, frame: &mut Frame, area: Rect) {
    let table = Table::of(app, list);
    let (mut sheet, widths) = (Sheet::new(area, table.widest), table.widths());
    if list.kind == ListKind::Hosts {
        app.board
            .notices
            .iter()
            .for_each(|notice| sheet.problem(notice));
    }
    if table.entries.is_empty() {
        sheet.line("There are none.".dim());
    } else if !table.headings.is_empty() && area.height > 4 {
        sheet.line(table_line(" ", table.headings, &widths, sheet.width).dim());
    }
    let mut focus = None;
    for (index, entry) in table.entries.iter().enumerate() {
        let (start, is_selected) = (sheet.len(), index == list.cursor);
        let (pointer, style, most_notes) = if is_selected {
            ("▸", entry.style.reversed(), 8)
        } else {
            (" ", entry.style, 1)
        };
        sheet.line(Span::styled(
            table_line(pointer, &entry.cells, &widths, sheet.width),
            style,
        ));
        entry
            .notes
            .iter()
            .take(most_notes)
            .for_each(|note| sheet.text("    ", note, DIM));
        sheet.mark(start, Hit::Row(index));
        if is_selected {
            focus = Some(if index == 0 { 0 } else { start }..sheet.len());
        }
    }
    if list.kind == ListKind::Tabs {
        sheet.pin();
        sheet.field("/ ".cyan(), &list.search, "type a name", true);
    }
    sheet.focus = focus;
    sheet.draw(app, frame, area, table.title, &mut list.scroll);
}

fn tab(app: &App, home: Option<&HomeView>) -> Entry {
    Entry {
        cells: vec![tabs::label(app, home)],
        style: PLAIN,
        notes: Vec::new(),
    }
}

fn host(app: &App, home: &HomeView) -> Entry {
    let (state, report) = (&home.state, home.report());
    let mut data = home.data().word().to_owned();
    if home.is_outdated() && state.current_at > 0 {
        data += &format!(" {}", words::since(state.current_at, app.now));
    }
    let supervisor = match &report.supervisor {
        _ if !state.live => "",
        _ if report.lapsed => "lapsed",
        Some(pane) => &pane.status,
        None => "",
    };
    let trip =
        (state.live && state.via() == Via::Agent).then(|| format!("{}ms", state.round_trip_ms));
    let cells = [
        &state.label,
        state.link().word(),
        &data,
        state.via().word(),
        supervisor,
        &trip.unwrap_or_default(),
        &state.agent_version,
        &report.revision,
        app.board.host_of(state),
    ];
    let mut notes = home.problems();
    notes.push(words::vitals(home));
    if !state.live {
        notes.push(words::health(home, app.now));
    }
    notes.push(words::join(
        [&state.route, &words::join([&state.host, &state.path], ":")],
        " · ",
    ));
    Entry {
        cells: cells
            .map(|cell| if cell.is_empty() { "-" } else { cell }.to_owned())
            .into(),
        style: if words::trouble(home).is_some() {
            PLAIN.red()
        } else {
            PLAIN
        },
        notes,
    }
}

fn receipt(app: &App, receipt: &Receipt) -> Entry {
    Entry {
        cells: vec![
            words::since(receipt.created_at, app.now),
            words::standing(receipt).into(),
            words::subject(receipt),
            receipt.who.clone(),
            text::brief(&words::given(receipt), 120),
        ],
        style: match (receipt.stage, receipt.told()) {
            _ if receipt.has_gone_wrong() => PLAIN.red(),
            (Stage::Waiting(_) | Stage::Sending, _) | (_, Some(Told::Waiting)) => PLAIN.cyan(),
            _ => PLAIN,
        },
        notes: vec![words::outcome(receipt), format!("receipt {}", receipt.id())],
    }
}
