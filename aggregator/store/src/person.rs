//! What the person at this account has been shown, and what they have dismissed.

use crate::Fault;
use fleet_model::CallId;
use fleet_proto::now;
use rusqlite::{OptionalExtension, Transaction, params};
use std::collections::HashSet;

pub fn note_shown(transaction: &Transaction, call: &CallId, question: &str) -> Result<(), Fault> {
    let mut insert = transaction.prepare_cached("REPLACE INTO shown VALUES (?, ?, ?, ?)")?;
    insert.execute(params![&*call.home, &*call.task, question, now()])?;
    Ok(())
}

pub fn last_shown(transaction: &Transaction, call: &CallId) -> Result<Option<String>, Fault> {
    let sql = "SELECT question FROM shown WHERE home = ? AND task = ?";
    Ok(transaction
        .query_row(sql, [&*call.home, &*call.task], |row| row.get(0))
        .optional()?)
}

pub fn dismiss(transaction: &Transaction, key: &str) -> Result<(), Fault> {
    transaction.execute("REPLACE INTO dismissed VALUES (?, ?)", params![key, now()])?;
    Ok(())
}

pub fn dismissed(transaction: &Transaction) -> Result<HashSet<String>, Fault> {
    let mut statement = transaction.prepare_cached("SELECT key FROM dismissed")?;
    let keys = statement.query_map([], |row| row.get(0))?;
    Ok(keys.collect::<Result<_, _>>()?)
}
