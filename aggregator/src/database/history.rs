//! What has happened, what is still the matter, and who has been told.

use super::{Fault, note_once, receipts};
use crate::store;
use fleet_model::{
    HomeId,
    board::Board,
    events::{Event, MatterKey},
    words,
};
use fleet_proto::{Happening, HistoryRequest, Scrub};
use rusqlite::{Transaction, params};
use std::{collections::BTreeMap, path::Path};

/// The most events that one question is answered with.
const MOST_EVENTS: i64 = 2000;

/// A matter, with the id of every route to its home. It is kept under the first.
pub(crate) struct MatterId {
    pub(crate) homes: Vec<HomeId>,
    pub(crate) key: MatterKey,
    /// What [`Event::round`] gives.
    pub(crate) round: String,
}

impl MatterId {
    pub(crate) fn of(event: &Event, board: &Board) -> Self {
        let other_routes = board.other_routes(&event.home.state.id).iter().cloned();
        Self {
            homes: [event.home.id()].into_iter().chain(other_routes).collect(),
            key: event.key.clone(),
            round: event.round().into(),
        }
    }

    /// A channel is told once in each round.
    fn in_round(&self, channel: &str) -> String {
        words::join([channel, &self.round], " ")
    }
}

pub(crate) fn open_matters(
    transaction: &Transaction,
) -> Result<BTreeMap<HomeId, Vec<MatterKey>>, Fault> {
    let mut statement = transaction.prepare("SELECT home, key FROM matters")?;
    let (mut rows, mut matters) = (statement.query([])?, BTreeMap::<HomeId, Vec<_>>::new());
    while let Some(row) = rows.next()? {
        let (home, key): (String, String) = (row.get(0)?, row.get(1)?);
        let keys = matters.entry(home.as_str().into()).or_default();
        keys.extend((!key.is_empty()).then_some(MatterKey(key)));
    }
    Ok(matters)
}

pub(crate) fn note_home(transaction: &Transaction, home: &HomeId) -> Result<(), Fault> {
    transaction
        .prepare_cached("INSERT OR IGNORE INTO matters VALUES (?, '')")?
        .execute([&**home])?;
    Ok(())
}

/// Runs `sql` for each of the matter's homes. True if it changed a row every time.
fn changes_all(
    transaction: &Transaction,
    sql: &str,
    matter: &MatterId,
    more: &[&str],
) -> Result<bool, Fault> {
    let mut is_all = true;
    for home in &matter.homes {
        let values = [&**home, &matter.key.0]
            .into_iter()
            .chain(more.iter().copied());
        is_all &= transaction
            .prepare_cached(sql)?
            .execute(rusqlite::params_from_iter(values))?
            > 0;
    }
    Ok(is_all)
}

/// False if another process has seen it begin.
pub(crate) fn begin(transaction: &Transaction, matter: &MatterId) -> Result<bool, Fault> {
    changes_all(
        transaction,
        "INSERT OR IGNORE INTO matters VALUES (?, ?)",
        matter,
        &[],
    )
}

/// False if another process has seen it end.
pub(crate) fn end(transaction: &Transaction, matter: &MatterId) -> Result<bool, Fault> {
    let was_open = !begin(transaction, matter)?;
    changes_all(
        transaction,
        "DELETE FROM matters WHERE home = ? AND key = ?",
        matter,
        &[],
    )?;
    changes_all(
        transaction,
        "DELETE FROM notices WHERE home = ? AND key = ?",
        matter,
        &[],
    )?;
    changes_all(
        transaction,
        // On a team server, each person's name stands before the key.
        "DELETE FROM dismissed WHERE substr(key, -length(?1 || ' ' || ?2)) = ?1 || ' ' || ?2",
        matter,
        &[],
    )?;
    Ok(was_open)
}

/// False if the channel has been told of it, by any process.
pub(crate) fn claim_notice(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
) -> Result<bool, Fault> {
    changes_all(
        transaction,
        "INSERT OR IGNORE INTO notices VALUES (?, ?, ?)",
        matter,
        &[&matter.in_round(channel)],
    )
}

pub(crate) fn has_told(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
) -> Result<bool, Fault> {
    let mut select = transaction
        .prepare_cached("SELECT 1 FROM notices WHERE home = ? AND key = ? AND channel = ?")?;
    for home in &matter.homes {
        if select.exists([&**home, &matter.key.0, &matter.in_round(channel)])? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Nothing is noted of a matter that has ended meanwhile, as that would silence its return.
pub(crate) fn note_told(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
) -> Result<(), Fault> {
    let sql = "INSERT OR IGNORE INTO notices
               SELECT home, key, ?3 FROM matters WHERE home = ?1 AND key = ?2";
    changes_all(transaction, sql, matter, &[&matter.in_round(channel)]).map(drop)
}

/// Takes in the calls of which version 0.1 has told, from keys such as `Bell HOME Call ID DIGEST`.
pub(crate) fn take_in_old_notices(transaction: &Transaction, file: &Path) -> Result<(), Fault> {
    let Ok(Some(told)) = store::read::<BTreeMap<String, i64>>(file) else {
        return Ok(());
    };
    if !note_once(transaction, "notified.json", "")? {
        return Ok(());
    }
    for entry in told.keys() {
        if let [channel, home, "Call", task, digest] = entry.split(' ').collect::<Vec<_>>()[..] {
            let matter = MatterId {
                homes: vec![home.into()],
                key: MatterKey(format!("call /{task} {digest}")),
                round: String::new(),
            };
            claim_notice(transaction, &matter, &channel.to_lowercase())?;
        }
    }
    Ok(())
}

pub(crate) fn add(transaction: &Transaction, happening: &Happening) -> Result<(), Fault> {
    let Happening {
        noticed_at,
        home,
        task,
        ..
    } = happening;
    let mut insert = transaction.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)")?;
    insert.execute(params![
        noticed_at,
        home,
        task,
        serde_json::to_string(happening)?
    ])?;
    Ok(())
}

/// The events and the actions that were taken, oldest first.
pub(crate) fn read(
    transaction: &Transaction,
    wanted: &HistoryRequest,
) -> Result<Vec<Happening>, Fault> {
    let mut statement = transaction.prepare_cached(
        "SELECT body FROM events WHERE noticed_at >= ?1 AND ?2 IN ('', home) AND ?3 IN ('', task)
         ORDER BY id DESC LIMIT ?4",
    )?;
    let mut rows = statement.query(params![wanted.since, wanted.home, wanted.task, MOST_EVENTS])?;
    let mut events: Vec<Happening> = Vec::new();
    while let Some(row) = rows.next()? {
        events.push(serde_json::from_str(&row.get::<_, String>(0)?)?);
    }
    events.reverse();
    events.scrub();
    let receipts = receipts::updated_since(transaction, wanted.since)?;
    let mut history = fleet_model::events::history(events, &receipts);
    let is = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
    history.retain(|it| {
        it.noticed_at >= wanted.since && is(&wanted.home, &it.home) && is(&wanted.task, &it.task)
    });
    Ok(history.split_off(history.len().saturating_sub(MOST_EVENTS as usize)))
}

/// Forgets everything that is settled and older than `time`.
pub(crate) fn prune(transaction: &Transaction, time: i64) -> Result<(), Fault> {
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
