//! Reports and decision cards as they were fetched, for when their home is offline.

use crate::{
    Fault,
    search::{self, Source},
};
use fleet_model::{events::Happening, reads::ReadKind};
use rusqlite::{OptionalExtension, Transaction, params};

#[derive(Clone, Debug, PartialEq)]
pub struct Original {
    pub home: String,
    pub label: String,
    pub task: String,
    pub kind: ReadKind,
    /// Changes when it may have.
    pub stamp: String,
    /// Where this is not known, the copy has its own time.
    pub written_at: Option<i64>,
}

impl Original {
    fn key(&self) -> [&str; 4] {
        [&self.home, &self.task, self.kind.into(), &self.stamp]
    }
}

const IS_IT: &str = "home = ? AND task = ? AND kind = ? AND stamp = ?";

pub fn has(transaction: &Transaction, original: &Original) -> Result<bool, Fault> {
    let sql = format!("SELECT 1 FROM copies WHERE {IS_IT}");
    Ok(transaction.prepare_cached(&sql)?.exists(original.key())?)
}

pub fn get(transaction: &Transaction, original: &Original) -> Result<Option<String>, Fault> {
    let sql = format!("SELECT body FROM copies WHERE {IS_IT}");
    Ok(transaction
        .query_row(&sql, original.key(), |row| row.get(0))
        .optional()?)
}

pub fn put(transaction: &Transaction, original: Original, body: String) -> Result<(), Fault> {
    let [home, task, kind, stamp] = original.key();
    let sql = "REPLACE INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)";
    let values = params![
        home,
        task,
        kind,
        original.label,
        stamp,
        original.written_at.unwrap_or_else(fleet_proto::now),
        body
    ];
    let rowid = transaction.prepare_cached(sql)?.insert(values)?;
    if original.kind == ReadKind::Report && !body.is_empty() {
        let report = Happening {
            home: original.home,
            label: original.label,
            task: original.task,
            kind: "report".into(),
            title: body,
            ..Happening::default()
        };
        search::index(transaction, Source::Reports, rowid, &report)?;
    }
    Ok(())
}
