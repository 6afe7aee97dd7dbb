//! Receipts on disk, one file each, shared by every deck of the account; and the server's audit log.

use crate::{locked, store};
use fleet_proto::{Receipt, Scrub, Stage, now};
use std::{
    collections::HashMap,
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    sync::Mutex,
};

pub(crate) struct Receipts {
    dir: PathBuf,
    audit: Option<PathBuf>,
    read: Mutex<HashMap<PathBuf, Read>>,
}

/// A file's stamp when it was read, and what it held.
type Read = (Option<u64>, Result<Receipt, String>);

/// The right to move one receipt on. It is the process's until dropped, or until the process dies.
pub(super) struct Claim {
    _lock: fs::File,
    path: PathBuf,
}

impl Claim {
    /// The lock's file goes only when nothing more can happen: a waiter may still have it open.
    pub(super) fn release(self, receipt: &Receipt) {
        if receipt.stage().is_done() || receipt.stage() == Stage::Refused {
            let _ = fs::remove_file(self.path);
        }
    }
}

impl Receipts {
    pub(crate) fn new(dir: PathBuf, audit: Option<PathBuf>) -> Self {
        Self {
            dir,
            audit,
            read: Mutex::default(),
        }
    }

    fn file(&self, id: &str) -> PathBuf {
        self.dir.join(format!("{id}.json"))
    }

    pub(super) async fn claim(&self, id: &str) -> Result<Claim, store::Error> {
        Ok(Claim {
            _lock: store::lock(&self.file(id)).await?,
            path: self.file(id).with_extension("lock"),
        })
    }

    pub(super) fn get(&self, id: &str) -> Result<Option<Receipt>, store::Error> {
        store::read(&self.file(id))
    }

    /// `who` caused this step.
    pub(super) fn save(&self, receipt: &mut Receipt, who: &str) -> Result<(), store::Error> {
        receipt.updated_at = now();
        self.audit(receipt, who)?;
        store::write(&self.file(receipt.id()), receipt)
    }

    pub(crate) fn audit(&self, receipt: &Receipt, who: &str) -> Result<(), store::Error> {
        let Some(path) = &self.audit else {
            return Ok(());
        };
        let mut line = crate::json::receipt(receipt);
        (line["version"], line["who"], line["home_id"]) =
            (1.into(), who.into(), receipt.home().into());
        let append = || {
            store::make_dir(path.parent().unwrap_or(path))?;
            let mut log = fs::File::options()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(path)?;
            log.write_all(format!("{line}\n").as_bytes())?;
            log.sync_data()
        };
        append().map_err(|error| store::Error::Io(path.clone(), error))
    }

    /// Changes whenever a receipt does. We replace each by renaming, but a damaged one may be mended in place.
    pub(super) fn stamps(&self) -> Vec<Option<u64>> {
        let read = locked(&self.read);
        let damaged = read
            .iter()
            .filter(|(_, (_, receipt))| receipt.is_err())
            .map(|(file, _)| file);
        damaged
            .chain([&self.dir])
            .map(|path| firstmate::scan::stamp(path))
            .collect()
    }

    /// Every receipt, newest first, and a complaint for each that cannot be read.
    pub(super) fn all(&self) -> (Vec<Receipt>, Vec<String>) {
        let mut read = locked(&self.read);
        let files = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return (
                    Vec::new(),
                    vec![store::Error::Io(self.dir.clone(), error).to_string()],
                );
            }
            entries => entries
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path()),
        };
        let fresh = files
            .filter(|file| file.extension().is_some_and(|ending| ending == "json"))
            .filter_map(|file| {
                let stamp = firstmate::scan::stamp(&file);
                let known = read
                    .remove(&file)
                    .filter(|(known, _)| *known == stamp)
                    .map(|(_, receipt)| receipt);
                let mut receipt = known.or_else(|| {
                    store::read(&file)
                        .map_err(|error| error.to_string())
                        .transpose()
                })?;
                receipt.iter_mut().for_each(Receipt::scrub);
                Some((file, (stamp, receipt)))
            });
        *read = fresh.collect();
        let mut receipts: Vec<Receipt> = read
            .values()
            .filter_map(|(_, receipt)| receipt.clone().ok())
            .collect();
        receipts
            .sort_by(|one, other| (other.created_at, other.id()).cmp(&(one.created_at, one.id())));
        let mut problems: Vec<String> = read
            .values()
            .filter_map(|(_, receipt)| receipt.clone().err())
            .collect();
        problems.sort();
        (receipts, problems)
    }
}
