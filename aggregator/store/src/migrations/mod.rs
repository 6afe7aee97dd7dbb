//! The steps from an empty file, or that of any release, to today's tables. A step is never edited
//! once it is released. No code outside this folder knows an earlier layout.

pub(crate) mod old_files;
mod receipts_v1;

use crate::Fault;
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

fn steps() -> Vec<M<'static>> {
    vec![
        M::up(include_str!("001_start.sql")),
        M::up_with_hook(include_str!("002_waits_and_shelves.sql"), |transaction| {
            Ok(receipts_v1::rewrite_rows(transaction)?)
        }),
        M::up_with_hook(include_str!("003_search.sql"), |transaction| {
            Ok(crate::search::index_all(transaction)?)
        }),
    ]
}

/// `Err` if the file is of a newer release.
pub(crate) fn is_up_to_date(connection: &Connection) -> Result<bool, Fault> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    match version as usize {
        newer if newer > steps().len() => Err(Fault::Newer),
        version => Ok(version == steps().len()),
    }
}

pub(crate) fn apply(connection: &mut Connection) -> Result<(), Fault> {
    Ok(Migrations::new(steps()).to_latest(connection)?)
}
