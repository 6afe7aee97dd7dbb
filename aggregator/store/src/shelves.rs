//! Small things that a front end keeps, by key. One that cannot be read costs only itself.

use crate::{Database, Error, Fault, Mode};
use rusqlite::{OptionalExtension, Transaction, params};
use serde::{Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, path::Path, sync::Arc};

#[derive(Clone, Copy)]
pub enum Shelf {
    /// What has been typed in the terminal and not sent.
    Drafts,
    /// The terminal's choices of what to show, under the empty key.
    View,
    /// When a terminal board was last open, under the empty key.
    LastLook,
    /// By home, the matters that a terminal board has shown.
    Seen,
    /// By home, its health over the last day.
    Uptime,
    /// By dial-out host, the homes that it shares.
    Hosts,
    /// By member, home and task, what has been read of a change and the comments on it.
    Reviews,
    /// By member, until when they count as being at a terminal board.
    Attendance,
    /// By channel, the notices that a phone may still show.
    Pushed,
}

impl Shelf {
    fn name(self) -> &'static str {
        match self {
            Self::Drafts => "drafts",
            Self::View => "view",
            Self::LastLook => "last look",
            Self::Seen => "seen",
            Self::Uptime => "uptime",
            Self::Hosts => "hosts",
            Self::Reviews => "reviews",
            Self::Attendance => "attendance",
            Self::Pushed => "pushed",
        }
    }
}

/// Both its methods block.
#[derive(Clone)]
pub struct Shelves(pub Arc<Database>);

impl Shelves {
    pub fn in_folder(dir: &Path) -> Self {
        Self(Database::in_folder(dir))
    }

    /// All that can be read of a shelf. `problems` is told of the rest.
    pub fn load<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        problems: &mut Vec<String>,
    ) -> BTreeMap<String, T> {
        let mut found = BTreeMap::new();
        if !self.0.has_content() {
            return found;
        }
        let read = self.0.run_here(Mode::Read, |transaction| {
            let sql = "SELECT key, CAST(value AS BLOB) FROM shelves WHERE shelf = ?";
            let mut select = transaction.prepare_cached(sql)?;
            let rows = select.query_map([shelf.name()], |row| Ok((row.get(0)?, row.get(1)?)))?;
            Ok(rows.collect::<Result<Vec<(String, Vec<u8>)>, _>>()?)
        });
        let rows = read.map_err(|error| problems.push(error.to_string()));
        for (key, value) in rows.unwrap_or_default() {
            match serde_json::from_slice(&value) {
                Ok(value) => drop(found.insert(key, value)),
                Err(why) => problems.push(format!(
                    "{key:?} among the stored {} cannot be read ({why}), and is left out",
                    shelf.name()
                )),
            }
        }
        found
    }

    /// A value of `None` removes its key.
    pub fn save<T: Serialize>(
        &self,
        shelf: Shelf,
        changes: impl IntoIterator<Item = (String, Option<T>)>,
    ) -> Result<(), Error> {
        let mut changes = changes.into_iter().peekable();
        if changes.peek().is_none() {
            return Ok(());
        }
        self.0.run_here(Mode::Write, |transaction| {
            changes.try_for_each(|(key, value)| put(transaction, shelf, &key, value))
        })
    }
}

pub fn put(
    transaction: &Transaction,
    shelf: Shelf,
    key: &str,
    value: Option<impl Serialize>,
) -> Result<(), Fault> {
    match value {
        Some(value) => transaction
            .prepare_cached("REPLACE INTO shelves VALUES (?, ?, ?)")?
            .execute(params![shelf.name(), key, serde_json::to_string(&value)?])?,
        None => transaction
            .prepare_cached("DELETE FROM shelves WHERE shelf = ? AND key = ?")?
            .execute([shelf.name(), key])?,
    };
    Ok(())
}

/// The default if there is none, or it cannot be read.
pub fn get<T: Default + DeserializeOwned>(
    transaction: &Transaction,
    shelf: Shelf,
    key: &str,
) -> Result<T, Fault> {
    let mut select =
        transaction.prepare_cached("SELECT value FROM shelves WHERE shelf = ? AND key = ?")?;
    let value: Option<String> = select
        .query_row([shelf.name(), key], |row| row.get(0))
        .optional()?;
    Ok(value
        .and_then(|it| serde_json::from_str(&it).ok())
        .unwrap_or_default())
}
