//! The receipts' table.

use super::{Fault, person};
use fleet_model::receipts;
use fleet_proto::{Receipt, Scrub};
use rusqlite::{Params, Transaction, params};

/// The most receipts that a board carries, besides those that are still open.
pub(crate) const SHOWN: usize = 500;

pub(crate) struct Stored {
    pub(crate) receipt: Receipt,

    /// The process that last saved it.
    pub(crate) sender: String,
    /// It came from a file of version 0.1.
    pub(crate) has_file: bool,
}

fn select(
    transaction: &Transaction,
    rest: &str,
    values: impl Params,
) -> Result<Vec<Stored>, Fault> {
    let sql = format!("SELECT body, sender, has_file FROM receipts {rest}");
    let mut statement = transaction.prepare_cached(&sql)?;
    let (mut rows, mut found) = (statement.query(values)?, Vec::new());
    while let Some(row) = rows.next()? {
        let mut receipt: Receipt = serde_json::from_str(&row.get::<_, String>(0)?)?;
        receipt.scrub();
        found.push(Stored {
            receipt,
            sender: row.get(1)?,
            has_file: row.get(2)?,
        });
    }
    Ok(found)
}

fn plain(stored: Vec<Stored>) -> Vec<Receipt> {
    stored.into_iter().map(|it| it.receipt).collect()
}

pub(crate) fn get(transaction: &Transaction, id: &str) -> Result<Option<Stored>, Fault> {
    Ok(select(transaction, "WHERE id = ?", [id])?.pop())
}

/// Those that were not settled when they were last saved.
pub(crate) fn open(transaction: &Transaction) -> Result<Vec<Receipt>, Fault> {
    select(transaction, "WHERE is_open", []).map(plain)
}

/// The last to have changed, and all that are open.
pub(crate) fn for_board(transaction: &Transaction) -> Result<Vec<Stored>, Fault> {
    let mut found = select(
        transaction,
        "WHERE sequence IN (SELECT sequence FROM receipts ORDER BY updated_at DESC LIMIT ?)",
        [SHOWN as i64],
    )?;
    found.extend(select(transaction, "WHERE is_open", [])?);
    Ok(found)
}

pub(crate) fn saved_after(transaction: &Transaction, sequence: i64) -> Result<Vec<Stored>, Fault> {
    select(transaction, "WHERE sequence > ?", [sequence])
}

pub(crate) fn last_sequence(transaction: &Transaction) -> Result<i64, Fault> {
    let sql = "SELECT coalesce(max(sequence), 0) FROM receipts";
    Ok(transaction.query_row(sql, [], |row| row.get(0))?)
}

pub(crate) fn updated_since(transaction: &Transaction, time: i64) -> Result<Vec<Receipt>, Fault> {
    select(transaction, "WHERE updated_at >= ?", [time]).map(plain)
}

pub(crate) fn put(
    transaction: &Transaction,
    receipt: &Receipt,
    sender: &str,
    has_file: bool,
) -> Result<(), Fault> {
    let is_open = !receipts::is_settled(receipt, fleet_proto::now());
    let body = serde_json::to_string(receipt)?;
    transaction
        .prepare_cached("REPLACE INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            receipt.id(),
            receipt.created_at,
            receipt.updated_at,
            is_open,
            sender,
            has_file,
            body
        ])?;
    Ok(())
}

pub(crate) fn remove(transaction: &Transaction, id: &str) -> Result<(), Fault> {
    transaction.execute("DELETE FROM receipts WHERE id = ?", [id])?;
    Ok(())
}

/// Forgets those that have not changed since `time`, unless they may still be sent, or are untold
/// and nobody has dismissed that.
pub(crate) fn prune(transaction: &Transaction, time: i64) -> Result<(), Fault> {
    transaction.execute(
        "DELETE FROM receipts WHERE created_at < ?1 AND updated_at < ?1 AND NOT is_open",
        [time],
    )?;
    let (dismissed, now) = (person::dismissed(transaction)?, fleet_proto::now());
    let is_over = |receipt: &Receipt| {
        let is_dismissed = || dismissed.iter().any(|key| key.ends_with(receipt.id()));
        receipts::is_settled(receipt, now)
            || (!receipts::is_pending(receipt, now) && is_dismissed())
    };
    for receipt in open(transaction)? {
        if receipt.updated_at < time && is_over(&receipt) {
            remove(transaction, receipt.id())?;
        }
    }
    Ok(())
}
