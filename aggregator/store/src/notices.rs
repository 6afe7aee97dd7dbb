//! What is still the matter, and which channels have been told of it.

use crate::Fault;
use fleet_model::{
    HomeId,
    board::Board,
    events::{Change, Event, MatterKey},
    words,
};
use rusqlite::{OptionalExtension, Transaction, params};
use std::collections::BTreeMap;

/// A matter, with the id of every route to its home. It is kept under the first.
#[derive(Clone)]
pub struct MatterId {
    pub homes: Vec<HomeId>,
    pub key: MatterKey,
    /// That of [`Change::Due`].
    pub round: String,
}

impl MatterId {
    pub fn of(event: &Event, board: &Board) -> Self {
        let other_routes = board.other_routes(&event.home.state.id).iter().cloned();
        Self {
            homes: [event.home.id()].into_iter().chain(other_routes).collect(),
            key: event.key.clone(),
            round: match &event.change {
                Change::Due { round, .. } => round.clone(),
                _ => String::new(),
            },
        }
    }

    /// A channel is told once in each round.
    fn in_round(&self, channel: &str) -> String {
        words::join([channel, &self.round], " ")
    }
}

pub fn open_matters(transaction: &Transaction) -> Result<BTreeMap<HomeId, Vec<MatterKey>>, Fault> {
    let mut statement = transaction.prepare("SELECT home, key FROM matters")?;
    let (mut rows, mut matters) = (statement.query([])?, BTreeMap::<HomeId, Vec<_>>::new());
    while let Some(row) = rows.next()? {
        let (home, key): (String, String) = (row.get(0)?, row.get(1)?);
        let keys = matters.entry(home.as_str().into()).or_default();
        keys.extend((!key.is_empty()).then_some(MatterKey(key)));
    }
    Ok(matters)
}

pub fn note_home(transaction: &Transaction, home: &HomeId) -> Result<(), Fault> {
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
pub fn begin(transaction: &Transaction, matter: &MatterId) -> Result<bool, Fault> {
    changes_all(
        transaction,
        "INSERT OR IGNORE INTO matters VALUES (?, ?)",
        matter,
        &[],
    )
}

/// Takes over a matter that had another home or key, with the notices that were given of it.
pub fn rename(
    transaction: &Transaction,
    matter: &MatterId,
    home: &HomeId,
    key: &MatterKey,
) -> Result<(), Fault> {
    let names = [&**home, &key.0, &matter.homes[0], &matter.key.0];
    for table in ["matters", "notices"] {
        let sql = format!(
            "UPDATE OR REPLACE {table} SET home = ?3, key = ?4 WHERE home = ?1 AND key = ?2"
        );
        transaction.execute(&sql, names)?;
    }
    begin(transaction, matter).map(drop)
}

/// False if another process has seen it end.
pub fn end(transaction: &Transaction, matter: &MatterId) -> Result<bool, Fault> {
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    /// The caller is to tell the channel, and then to [`settle`] this.
    Granted,
    /// Another process is telling it.
    Taken,
    Told,
    /// Nobody has told it, and the matter is not on record, so no claim can be.
    Unrecorded,
}

/// What has come of other claims. It writes nothing.
pub fn standing(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
) -> Result<Claim, Fault> {
    let channel = matter.in_round(channel);
    let mut select = transaction.prepare_cached(
        "SELECT claimed_until FROM notices WHERE home = ? AND key = ? AND channel = ?",
    )?;
    for home in &matter.homes {
        let row = select.query_row([&**home, &matter.key.0, &channel], |row| row.get(0));
        match row.optional()? {
            Some(None::<i64>) => return Ok(Claim::Told),
            Some(Some(lapses_at)) if lapses_at > fleet_proto::now() => return Ok(Claim::Taken),
            _ => {}
        }
    }
    Ok(Claim::Unrecorded)
}

/// A claim lapses at `until`, so that a notice outlives the process that was to give it.
pub fn claim(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
    until: i64,
) -> Result<Claim, Fault> {
    let mut claim = standing(transaction, matter, channel)?;
    if claim != Claim::Unrecorded {
        return Ok(claim);
    }
    // Nothing is noted of a matter that has ended meanwhile, as that would silence its return.
    let mut insert = transaction.prepare_cached(
        "REPLACE INTO notices SELECT home, key, ?3, ?4 FROM matters WHERE home = ?1 AND key = ?2",
    )?;
    for home in &matter.homes {
        if insert.execute(params![
            &**home,
            matter.key.0,
            matter.in_round(channel),
            until
        ])? > 0
        {
            claim = Claim::Granted;
        }
    }
    Ok(claim)
}

pub fn settle(
    transaction: &Transaction,
    matter: &MatterId,
    channel: &str,
    is_told: bool,
) -> Result<(), Fault> {
    let sql = match is_told {
        true => {
            "UPDATE notices SET claimed_until = NULL WHERE home = ? AND key = ? AND channel = ?"
        }
        false => "DELETE FROM notices WHERE home = ? AND key = ? AND channel = ?",
    };
    changes_all(transaction, sql, matter, &[&matter.in_round(channel)]).map(drop)
}
