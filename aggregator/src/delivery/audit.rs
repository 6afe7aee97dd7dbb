//! The team server's log of every step of every write, and of every write that was forbidden.

use crate::store;
use fleet_proto::Receipt;
use std::{fs, io::Write, os::unix::fs::OpenOptionsExt, path::PathBuf};

/// A deck keeps none.
#[derive(Clone, Default)]
pub(crate) struct AuditLog(pub(crate) Option<PathBuf>);

impl AuditLog {
    /// Blocks until the line is on disk. `who` caused this step.
    pub(crate) fn append(&self, receipt: &Receipt, who: &str) -> Result<(), store::Error> {
        let Some(path) = &self.0 else {
            return Ok(());
        };
        let mut line = crate::json::receipt(receipt);
        line["version"] = 1.into();
        line["who"] = who.into();
        line["home_id"] = receipt.home().into();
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
}
