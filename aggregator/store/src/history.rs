//! What has happened.

use crate::{Fault, receipt_row, receipts};
use fleet_model::events::{self, Happening, HistoryQuery};
use fleet_proto::text::line;
use rusqlite::{Row, Transaction, params};
use serde::{Deserialize, Serialize};

/// The most events that one question is answered with.
pub const MOST_EVENTS: usize = 2000;

/// An event as it is stored. A field is only ever added, with a default.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct EventRow {
    label: String,
    kind: String,
    ended: bool,
    title: String,
    detail: String,
    at: i64,
    is_foreign: bool,
}

pub fn add(transaction: &Transaction, event: Happening) -> Result<(), Fault> {
    let body = serde_json::to_string(&EventRow {
        label: event.label,
        kind: event.kind,
        ended: event.ended,
        title: event.title,
        detail: event.detail,
        at: event.at,
        is_foreign: event.is_foreign,
    })?;
    let mut insert = transaction.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)")?;
    insert.execute(params![event.noticed_at, event.home, event.task, body])?;
    Ok(())
}

/// A row that cannot be read is a line that says so.
fn event(row: &Row) -> rusqlite::Result<Option<Happening>> {
    let body = serde_json::from_slice(row.get_ref(0)?.as_bytes()?).unwrap_or_else(|why| EventRow {
        kind: "unreadable".into(),
        title: why.to_string(),
        is_foreign: true,
        ..EventRow::default()
    });
    Ok(Some(Happening {
        home: line(row.get_ref(1)?.as_str()?),
        task: line(row.get_ref(2)?.as_str()?),
        noticed_at: row.get(3)?,
        label: line(&body.label),
        kind: line(&body.kind),
        ended: body.ended,
        title: line(&body.title),
        detail: line(&body.detail),
        who: String::new(),
        at: body.at,
        is_foreign: body.is_foreign,
    }))
}

fn action(row: &Row) -> rusqlite::Result<Option<Happening>> {
    let receipt = receipt_row::decode(row.get_ref(0)?.as_bytes()?).ok();
    Ok(receipt.as_ref().and_then(Happening::of_receipt))
}

/// The events and the actions that were taken, oldest first. `view` gives each as its reader may
/// see it, and only those count towards the limit.
pub fn read(
    transaction: &Transaction,
    wanted: &HistoryQuery,
    view: impl Fn(Happening) -> Option<Happening>,
) -> Result<Vec<Happening>, Fault> {
    // Only a plain comparison can use the index.
    let place = match (wanted.home.is_empty(), wanted.task.is_empty()) {
        (false, false) => "home = ?2 AND task = ?3",
        _ => "?2 IN ('', home) AND ?3 IN ('', task)",
    };
    let newest =
        |table: &str, time: &str, parse: fn(&Row) -> rusqlite::Result<Option<Happening>>| {
            let mut select = transaction.prepare_cached(&format!(
                "SELECT body, home, task, {time} FROM {table} WHERE {time} >= ?1 AND {place}
             ORDER BY {time} DESC, rowid DESC"
            ))?;
            let values = params![wanted.since.max(1), wanted.home, wanted.task];
            let rows = select.query_map(values, |row| Ok(parse(row)?.and_then(&view)))?;
            let seen = rows.filter_map(Result::transpose).take(MOST_EVENTS);
            let mut found = seen.collect::<Result<Vec<_>, _>>()?;
            found.reverse();
            Ok::<_, Fault>(found)
        };
    let mut history = events::history(
        newest("events", "noticed_at", event)?,
        newest("receipts", "recorded_at", action)?,
    );
    Ok(history.split_off(history.len().saturating_sub(MOST_EVENTS)))
}

/// Changes whenever something is added to the history.
pub fn stamp(transaction: &Transaction) -> Result<(i64, i64), Fault> {
    let mut select = transaction.prepare_cached("SELECT coalesce(max(id), 0) FROM events")?;
    let last_event = select.query_row([], |row| row.get(0))?;
    Ok((last_event, receipts::last_sequence(transaction)?))
}

/// Forgets everything that is settled and older than `time`.
pub fn prune(transaction: &Transaction, time: i64) -> Result<(), Fault> {
    transaction.execute("DELETE FROM events WHERE noticed_at < ?", [time])?;
    transaction.execute("DELETE FROM shown WHERE at < ?", [time])?;
    receipts::prune(transaction, time)?;
    // A need that still stands would come back.
    transaction.execute(
        "DELETE FROM dismissed WHERE at < ? AND NOT EXISTS (
             SELECT 1 FROM (SELECT home || ' ' || key AS name FROM matters)
             WHERE substr(dismissed.key, -length(name)) = name)",
        [time],
    )?;
    Ok(())
}
