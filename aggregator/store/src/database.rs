//! The one SQLite file of an account, a server, or a deck's dealings with a server.
//!
//! Every process of the account opens it. Each change is one transaction, run off the async
//! workers.

use crate::{json_file, migrations};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use std::{
    fs, io,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

const FILE: &str = "deck.db";
const BUSY_PATIENCE: Duration = Duration::from_secs(10);
const DAMAGED: &str = "damaged";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} was written by a newer Fleet Deck; upgrade this one")]
    Newer(PathBuf),
    #[error("{0} was damaged, and is set aside; try again")]
    Damaged(PathBuf),
    #[error(
        "{0}: {1}; check its permissions, the free space, and that no other program has it locked"
    )]
    Failed(PathBuf, String),
    #[error(transparent)]
    File(#[from] json_file::Error),
}

/// What can go wrong inside a transaction.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Migration(#[from] rusqlite_migration::Error),
    #[error(transparent)]
    File(#[from] json_file::Error),
    #[error("it is of a newer version")]
    Newer,
}

impl Fault {
    fn is_damage(&self) -> bool {
        let code = match self {
            Self::Sqlite(error)
            | Self::Migration(rusqlite_migration::Error::RusqliteError { err: error, .. }) => {
                error.sqlite_error_code()
            }
            _ => None,
        };
        matches!(
            code,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    /// For what can be found out again.
    Write,
    /// It survives a power cut, and other processes are told of it.
    Commit,
}

struct Open {
    connection: Connection,
    inode: u64,
    /// Of the files of earlier releases that could not be taken in.
    problems: Vec<String>,
}

pub struct Database {
    path: PathBuf,
    /// How long it waits for another program's lock.
    patience: Duration,
    open: Mutex<Option<Open>>,
}

impl Database {
    pub fn in_folder(dir: &Path) -> Arc<Self> {
        Arc::new(Self {
            path: dir.join(FILE),
            patience: BUSY_PATIENCE,
            open: Mutex::default(),
        })
    }

    /// Another connection to the same file, for work that is tried again and must not be held up.
    pub fn impatient(&self) -> Arc<Self> {
        Arc::new(Self {
            path: self.path.clone(),
            patience: Duration::from_secs(1),
            open: Mutex::default(),
        })
    }

    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether there is anything to read. Reading makes the file, which a mere look should not.
    pub fn has_content(&self) -> bool {
        self.identity().is_some() || migrations::old_files::are_in(self.dir())
    }

    /// Changes when the file is replaced. `None` while there is none.
    pub fn identity(&self) -> Option<u64> {
        Some(self.path.metadata().ok()?.ino())
    }

    /// The file that is written after each commit. SQLite's own are written before theirs is
    /// visible.
    pub fn signal(&self) -> PathBuf {
        self.beside(".changed")
    }

    fn beside(&self, ending: &str) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(ending);
        name.into()
    }

    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        mode: Mode,
        work: impl FnOnce(&Transaction) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Error> {
        let database = self.clone();
        let ran = tokio::task::spawn_blocking(move || database.run_here(mode, work)).await;
        ran.map_err(|error| Error::Failed(self.path.clone(), error.to_string()))?
    }

    /// Blocks. It is for a thread that may, such as the one that starts the program.
    pub fn run_here<T>(
        &self,
        mode: Mode,
        work: impl FnOnce(&Transaction) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let mut slot = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        // Another process may have set it aside.
        let still_open = slot
            .take()
            .filter(|open| Some(open.inode) == self.identity());
        let open = slot.insert(match still_open {
            Some(open) => open,
            None => self.open_or_start_anew()?,
        });
        let changes = open.connection.total_changes();
        let result = transact(&mut open.connection, mode, work);
        if result.is_ok() && mode == Mode::Commit && open.connection.total_changes() != changes {
            let _ = fs::write(self.signal(), "");
        }
        let inode = open.inode;
        result.map_err(|fault| {
            let error = self.explain(fault, inode);
            *slot = None;
            error
        })
    }

    fn open_or_start_anew(&self) -> Result<Open, Error> {
        let inode = self.identity().unwrap_or_default();
        match self.open().map_err(|fault| self.explain(fault, inode)) {
            Err(Error::Damaged(_)) => self.open().map_err(|fault| self.explain(fault, 0)),
            opened => opened,
        }
    }

    fn open(&self) -> Result<Open, Fault> {
        json_file::make_dir(self.dir())?;
        // SQLite gives its other files the mode of this one.
        if !self.path.exists() {
            fs::File::options()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(&self.path)?;
        }
        let mut connection = Connection::open(&self.path)?;
        connection.busy_timeout(self.patience)?;
        // On a Mac, a plain fsync leaves the data in the drive's cache.
        connection.pragma_update(None, "fullfsync", true)?;
        connection.pragma_update(None, "cache_size", -256)?;
        // Without this, a row that is replaced would stay in the index of its words.
        connection.pragma_update(None, "recursive_triggers", true)?;
        let journal = journal_mode(fleet_os::files::is_on_network(self.dir()));
        let found: String = connection.pragma_query_value(None, "journal_mode", |it| it.get(0))?;
        if !migrations::is_up_to_date(&connection)? || found != journal {
            // Two processes that both change the journal are refused at once, without the usual
            // wait.
            let _turn = self.lock_for_setup()?;
            connection.pragma_update(None, "journal_mode", journal)?;
            migrations::apply(&mut connection)?;
        }
        let problems = migrations::old_files::take_in(&mut connection, self.dir())?;
        Ok(Open {
            connection,
            inode: self.identity().unwrap_or_default(),
            problems,
        })
    }

    fn lock_for_setup(&self) -> io::Result<fs::File> {
        let file = fleet_os::files::lock_file(&self.signal())?;
        file.lock().map(|()| file)
    }

    /// A damaged file is renamed, with its log, so that nothing overwrites what can still be saved.
    fn explain(&self, fault: Fault, inode: u64) -> Error {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Failed(self.path.clone(), cause.to_string());
        match fault {
            Fault::Newer => Error::Newer(self.path.clone()),
            Fault::File(error) => error.into(),
            fault if fault.is_damage() => match self.set_aside(inode) {
                Ok(()) => Error::Damaged(self.path.clone()),
                Err(error) => failed(&format!("{fault}, and it cannot be set aside: {error}")),
            },
            fault => failed(&fault),
        }
    }

    fn set_aside(&self, inode: u64) -> io::Result<()> {
        let _turn = self.lock_for_setup()?;
        if self.identity() != Some(inode) {
            return Ok(());
        }
        let name = format!(
            ".{DAMAGED}-{}-{}",
            fleet_proto::now(),
            fleet_proto::random_hex(2)
        );
        for ending in ["-wal", "-shm"] {
            let _ = fs::rename(self.beside(ending), self.beside(&format!("{name}{ending}")));
        }
        fs::rename(&self.path, self.beside(&name))
    }

    /// What the captain should know of: files that were set aside, or could not be taken in.
    pub fn notices(&self) -> Vec<String> {
        let slot = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let problems = slot.iter().flat_map(|open| open.problems.clone());
        problems.chain(self.damage_notices()).collect()
    }

    /// One for each damaged file that has been set aside and not yet removed.
    fn damage_notices(&self) -> Vec<String> {
        let start = self
            .beside(&format!(".{DAMAGED}-"))
            .to_string_lossy()
            .into_owned();
        let entries = fs::read_dir(self.dir()).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries
            .map(|it| it.path().to_string_lossy().into())
            .collect();
        names.retain(|name| {
            name.starts_with(&start) && !name.ends_with("-wal") && !name.ends_with("-shm")
        });
        names.sort();
        let notice = |name| {
            format!(
                "the receipts were damaged, and are set aside as {name}, so no answer that was \
                 held there is sent; answer again, and remove that file"
            )
        };
        names.iter().map(notice).collect()
    }
}

/// A write-ahead log needs memory that all its users share, which machines on a network cannot.
pub(crate) fn journal_mode(is_on_network: bool) -> &'static str {
    if is_on_network { "delete" } else { "wal" }
}

pub(crate) fn transact<T>(
    connection: &mut Connection,
    mode: Mode,
    work: impl FnOnce(&Transaction) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let (behavior, synchronous) = match mode {
        Mode::Read => (TransactionBehavior::Deferred, "NORMAL"),
        Mode::Write => (TransactionBehavior::Immediate, "NORMAL"),
        Mode::Commit => (TransactionBehavior::Immediate, "FULL"),
    };
    connection.pragma_update(None, "synchronous", synchronous)?;
    let transaction = connection.transaction_with_behavior(behavior)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}
