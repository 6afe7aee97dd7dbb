//! What has happened.

use crate::{
    Fault, receipt_row, receipts,
    search::{self, Source},
};
use fleet_model::events::{self, Happening, HistoryPage, HistoryQuery};
use fleet_proto::text::line;
use rusqlite::{Row, Transaction, params};
use serde::{Deserialize, Serialize};

/// The largest page, but for what shares a second with its oldest line.
pub const MOST_EVENTS: usize = 2000;
/// Two processes notice one event within this time of each other.
const TOGETHER_SECS: i64 = 15;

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

pub fn add(transaction: &Transaction, event: &Happening) -> Result<(), Fault> {
    let body = serde_json::to_string(&EventRow {
        label: event.label.clone(),
        kind: event.kind.clone(),
        ended: event.ended,
        title: event.title.clone(),
        detail: event.detail.clone(),
        at: event.at,
        is_foreign: event.is_foreign,
    })?;
    let mut insert = transaction.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)")?;
    let rowid = insert.insert(params![event.noticed_at, event.home, event.task, body])?;
    Ok(search::index(transaction, Source::Events, rowid, event)?)
}

/// Whether another process noticed this at about the same time.
pub fn has(transaction: &Transaction, wanted: &Happening) -> Result<bool, Fault> {
    let mut select = transaction.prepare_cached(
        "SELECT body, home, task, noticed_at FROM events
         WHERE home = ?1 AND task = ?2 AND noticed_at BETWEEN ?3 - ?4 AND ?3 + ?4",
    )?;
    let values = params![wanted.home, wanted.task, wanted.noticed_at, TOGETHER_SECS];
    let found = select
        .query_map(values, event)?
        .collect::<Result<Vec<_>, _>>()?;
    let is_it = |it: &Happening| {
        (&it.kind, it.ended, &it.detail) == (&wanted.kind, wanted.ended, &wanted.detail)
    };
    Ok(found.iter().flatten().any(is_it))
}

/// A row that cannot be read is a line that says so.
pub(crate) fn event(row: &Row) -> rusqlite::Result<Option<Happening>> {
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

/// A page of the events and the actions that were taken. `view` gives each as its reader may see
/// it, and only those count towards the page's size.
pub fn read(
    transaction: &Transaction,
    wanted: &HistoryQuery,
    view: impl Fn(Happening) -> Option<Happening>,
) -> Result<HistoryPage, Fault> {
    let most = match wanted.most as usize {
        most @ 1..MOST_EVENTS => most,
        _ => MOST_EVENTS,
    };
    // Only a plain comparison can use the index.
    let place = match (wanted.home.is_empty(), wanted.task.is_empty()) {
        (false, false) => "home = ?3 AND task = ?4",
        _ => "?3 IN ('', home) AND ?4 IN ('', task)",
    };
    let before = if wanted.before > 0 {
        wanted.before
    } else {
        i64::MAX
    };
    // Enough for the page, and one more that shows that there are older ones.
    let newest = |table: &str,
                  time: &str,
                  parse: fn(&Row) -> rusqlite::Result<Option<Happening>>| {
        let mut select = transaction.prepare_cached(&format!(
            "SELECT body, home, task, {time} FROM {table}
             WHERE {time} >= ?1 AND {time} < ?2 AND {place} ORDER BY {time} DESC, rowid DESC"
        ))?;
        let values = params![wanted.since.max(1), before, wanted.home, wanted.task];
        let seen = |row: &Row| {
            Ok(parse(row)?
                .filter(|it| it.is_of(&wanted.only))
                .and_then(&view))
        };
        let rows = select.query_map(values, seen)?;
        let mut found: Vec<Happening> = Vec::new();
        for happening in rows.filter_map(Result::transpose) {
            found.push(happening?);
            if found.len() > most && found[found.len() - 1].noticed_at < found[most - 1].noticed_at
            {
                break;
            }
        }
        found.reverse();
        Ok::<_, Fault>(found)
    };
    let (events, actions) = (
        newest("events", "noticed_at", event)?,
        newest("receipts", "recorded_at", action)?,
    );
    let mut times: Vec<i64> = events
        .iter()
        .chain(&actions)
        .map(|it| it.noticed_at)
        .collect();
    times.sort_by_key(|time| std::cmp::Reverse(*time));
    let oldest = times
        .get(most - 1)
        .copied()
        .filter(|oldest| times.last() != Some(oldest));
    let mut happenings = events::history(events, actions);
    happenings.retain(|it| Some(it.noticed_at) >= oldest);
    Ok(HistoryPage {
        happenings: happenings.into(),
        older: oldest.unwrap_or(0),
    })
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
    transaction.execute("DELETE FROM copies WHERE at < ?", [time])?;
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

/// Forgets all that was seen of the homes. What this account typed or sent itself is kept.
pub fn erase(transaction: &Transaction) -> Result<(), Fault> {
    transaction.pragma_update(None, "secure_delete", true)?;
    for table in ["events", "matters", "notices", "shown", "dismissed"] {
        transaction.execute(&format!("DELETE FROM {table}"), [])?;
    }
    transaction.execute(
        "INSERT INTO events_words (events_words) VALUES ('delete-all')",
        [],
    )?;
    transaction.execute("DELETE FROM shelves WHERE shelf = 'seen'", [])?;
    Ok(())
}
