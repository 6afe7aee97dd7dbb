//! The receipts' table. A row that cannot be read is kept, and costs only itself.

use crate::{
    Fault, person, receipt_row,
    search::{self, Source},
};
use fleet_model::receipts::Receipt;
use fleet_proto::now;
use rusqlite::{Params, Transaction, params};
use std::sync::Arc;

/// The most receipts that a board carries, besides those that are still open.
pub const SHOWN: usize = 500;

pub struct Row {
    pub id: String,
    /// `Err` says why it cannot be read.
    pub receipt: Result<Arc<Receipt>, String>,
    /// The process that last saved it.
    pub sender: String,
}

fn select(transaction: &Transaction, rest: &str, values: impl Params) -> Result<Vec<Row>, Fault> {
    let sql = format!("SELECT id, CAST(body AS BLOB), sender FROM receipts {rest}");
    let mut statement = transaction.prepare_cached(&sql)?;
    let rows = statement.query_map(values, |row| {
        let (id, body): (String, Vec<u8>) = (row.get(0)?, row.get(1)?);
        let complain = |why| {
            format!(
                "receipt {id} cannot be read ({why}), so nothing more is sent of it; it is kept, \
                 in case a newer Fleet Deck wrote it"
            )
        };
        Ok(Row {
            receipt: receipt_row::decode(&body).map(Arc::new).map_err(complain),
            sender: row.get(2)?,
            id,
        })
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

fn readable(rows: Vec<Row>) -> Vec<Arc<Receipt>> {
    rows.into_iter().flat_map(|row| row.receipt).collect()
}

pub fn get(transaction: &Transaction, id: &str) -> Result<Option<Row>, Fault> {
    Ok(select(transaction, "WHERE id = ?", [id])?.pop())
}

/// Those that had a step to come when they were last saved.
pub fn for_a_courier(transaction: &Transaction) -> Result<Vec<Arc<Receipt>>, Fault> {
    select(transaction, "WHERE needs_a_courier", []).map(readable)
}

/// The last to have changed, and all that are open.
pub fn for_board(transaction: &Transaction) -> Result<Vec<Row>, Fault> {
    let mut found = select(
        transaction,
        "ORDER BY updated_at DESC LIMIT ?",
        [SHOWN as i64],
    )?;
    found.extend(select(transaction, "WHERE is_open", [])?);
    Ok(found)
}

/// Newest first: those that come after the receipt with this id in that order, or with no id all.
pub fn older_than(transaction: &Transaction, id: &str, most: usize) -> Result<Vec<Row>, Fault> {
    let rest =
        "WHERE ?1 = '' OR (created_at, id) < (SELECT created_at, id FROM receipts WHERE id = ?1)
                ORDER BY created_at DESC, id DESC LIMIT ?2";
    select(transaction, rest, params![id, most as i64])
}

pub fn saved_after(transaction: &Transaction, sequence: i64) -> Result<Vec<Row>, Fault> {
    select(transaction, "WHERE sequence > ?", [sequence])
}

pub fn last_sequence(transaction: &Transaction) -> Result<i64, Fault> {
    let sql = "SELECT coalesce(max(sequence), 0) FROM receipts";
    Ok(transaction.query_row(sql, [], |row| row.get(0))?)
}

pub fn put(transaction: &Transaction, receipt: &Receipt, sender: &str) -> Result<(), Fault> {
    let sql = "REPLACE INTO receipts (id, home, task, created_at, updated_at, recorded_at, is_open,
                   needs_a_courier, sender, body)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let rowid = transaction.prepare_cached(sql)?.insert(params![
        receipt.id(),
        receipt.home(),
        receipt.action().task,
        receipt.created_at,
        receipt.updated_at,
        receipt.recorded_at,
        !receipt.is_settled(now()),
        receipt.needs_a_courier(now()) || receipt.is_unconfirmed_decision(now()),
        sender,
        receipt_row::encode(receipt)?,
    ])?;
    if let Some(said) = search::of_receipt(receipt) {
        search::index(transaction, Source::Receipts, rowid, &said)?;
    }
    Ok(())
}

pub fn remove(transaction: &Transaction, id: &str) -> Result<(), Fault> {
    transaction.execute("DELETE FROM receipts WHERE id = ?", [id])?;
    Ok(())
}

/// Whether an order that changes another's receipt has been carried out before.
pub fn has_order(transaction: &Transaction, id: &str) -> Result<bool, Fault> {
    let mut select = transaction.prepare_cached("SELECT 1 FROM orders WHERE id = ?")?;
    Ok(select.exists([id])?)
}

pub fn note_order(transaction: &Transaction, id: &str) -> Result<(), Fault> {
    transaction.execute("REPLACE INTO orders VALUES (?, ?)", params![id, now()])?;
    Ok(())
}

/// Forgets those that have not changed since `time`, unless they may still be sent, or are untold
/// and nobody has dismissed that.
pub(crate) fn prune(transaction: &Transaction, time: i64) -> Result<(), Fault> {
    transaction.execute("DELETE FROM orders WHERE at < ?", [time])?;
    transaction.execute(
        "DELETE FROM receipts WHERE updated_at < ? AND NOT is_open",
        [time],
    )?;
    let dismissed = person::dismissed(transaction)?;
    for receipt in readable(select(transaction, "WHERE updated_at < ?", [time])?) {
        let is_dismissed = || dismissed.iter().any(|key| key.ends_with(receipt.id()));
        if receipt.is_settled(now()) || (!receipt.is_pending(now()) && is_dismissed()) {
            remove(transaction, receipt.id())?;
        }
    }
    Ok(())
}
