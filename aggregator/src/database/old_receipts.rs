//! The receipts of version 0.1: a file each, which an old deck beside this one may still write and
//! send.
//!
//! Each is taken in whenever it changes. Whoever moves one on holds the lock that the old deck
//! takes, and writes the file as well, so that between them it is sent once.

use super::{Fault, note_once, receipts};
use crate::store;
use fleet_model::ReceiptId;
use fleet_os::files;
use fleet_proto::Receipt;
use rusqlite::{OptionalExtension, Transaction};
use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

const FOLDER_MARK: &str = "receipts/";
/// A write in the same tick of the file system's clock as the last one leaves the folder's stamp as
/// is.
const CLOCK_TICK: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct OldReceipts {
    pub(crate) dir: PathBuf,
}

fn stamp(path: &Path) -> String {
    format!("{:?}", files::stamp(path))
}

fn is_marked(transaction: &Transaction, name: &str, stamp: &str) -> Result<bool, Fault> {
    let mut query =
        transaction.prepare_cached("SELECT 1 FROM marks WHERE name = ? AND value = ?")?;
    Ok(query
        .query_row([name, stamp], |_| Ok(()))
        .optional()?
        .is_some())
}

impl OldReceipts {
    fn file(&self, id: &str) -> PathBuf {
        self.dir.join(format!("{id}.json"))
    }

    /// Whether [`Self::take_in`] has anything to do. This is all that it costs while no old deck
    /// runs.
    pub(crate) fn have_changed(&self, transaction: &Transaction) -> Result<bool, Fault> {
        Ok(self.dir.exists() && !is_marked(transaction, FOLDER_MARK, &stamp(&self.dir))?)
    }

    /// Takes in what has changed, and gives a complaint for each file that cannot be read.
    pub(crate) fn take_in(&self, transaction: &Transaction) -> Result<Vec<String>, Fault> {
        if !self.have_changed(transaction)? {
            return Ok(Vec::new());
        }
        let before = stamp(&self.dir);
        let entries = match fs::read_dir(&self.dir) {
            Ok(entries) => entries,
            Err(error) => return Ok(vec![store::Error::Io(self.dir.clone(), error).to_string()]),
        };
        let mut problems = Vec::new();
        for entry in entries.flatten() {
            let name = entry.file_name();
            let id = name.to_str().and_then(|name| name.strip_suffix(".json"));
            match id
                .and_then(ReceiptId::parse)
                .map(|id| self.take_in_one(transaction, &id))
            {
                Some(Err(Fault::File(problem))) => problems.push(problem.to_string()),
                Some(Err(fault)) => return Err(fault),
                Some(Ok(())) | None => {}
            }
        }
        let has_rested = self
            .dir
            .metadata()?
            .modified()?
            .elapsed()
            .is_ok_and(|it| it > CLOCK_TICK);
        // A damaged file may be mended in place, which changes nothing of its folder.
        if problems.is_empty() && has_rested {
            note_once(transaction, FOLDER_MARK, &before)?;
        }
        problems.sort();
        Ok(problems)
    }

    pub(crate) fn take_in_one(
        &self,
        transaction: &Transaction,
        id: &ReceiptId,
    ) -> Result<(), Fault> {
        let (file, name) = (self.file(id), format!("{FOLDER_MARK}{id}"));
        let stamp = stamp(&file);
        if is_marked(transaction, &name, &stamp)? {
            return Ok(());
        }
        if let Some(receipt) = store::read::<Receipt>(&file)?.filter(|it| it.id() == &**id) {
            receipts::put(transaction, &receipt, "", true)?;
            note_once(transaction, &name, &stamp)?;
        }
        Ok(())
    }

    pub(crate) fn write(&self, transaction: &Transaction, receipt: &Receipt) -> Result<(), Fault> {
        let file = self.file(receipt.id());
        store::write(&file, receipt)?;
        note_once(
            transaction,
            &format!("{FOLDER_MARK}{}", receipt.id()),
            &stamp(&file),
        )
        .map(drop)
    }

    /// The right to move this receipt on, until it is dropped.
    pub(crate) fn claim(&self, id: &ReceiptId) -> io::Result<Claim> {
        if !self.file(id).exists() {
            return Ok(Claim::NotNeeded);
        }
        let lock = files::lock_file(&self.file(id).with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Claim::Held { _lock: lock }),
            Err(fs::TryLockError::WouldBlock) => Ok(Claim::Busy),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }
}

pub(crate) enum Claim {
    /// No old deck knows the receipt.
    NotNeeded,
    Held {
        _lock: fs::File,
    },
    /// Another deck is sending it.
    Busy,
}
