//! Who is in the middle of a receipt, so that one which was cut short can be told from one that is under
//! way.
//!
//! A receipt names the process that last saved it, and that process holds a lock on a file of that
//! name for as long as it lives. Unlike a process id or a deadline, this is right for one that is
//! frozen.

use crate::locked;
use fleet_model::ReceiptId;
use fleet_os::files;
use std::{
    collections::HashSet,
    fs, io,
    path::PathBuf,
    sync::{Mutex, OnceLock},
};
use tokio::sync::Notify;

pub(super) struct Claims {
    dir: PathBuf,
    own_name: String,
    /// Taken at the first save.
    own_lock: OnceLock<fs::File>,
    claimed: Mutex<HashSet<ReceiptId>>,
    released: Notify,
}

/// No other task of this process moves the receipt on until this is dropped.
pub(super) struct Claim<'a>(&'a Claims, ReceiptId);

impl Claim<'_> {
    pub(super) fn id(&self) -> &ReceiptId {
        &self.1
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        locked(&self.0.claimed).remove(&self.1);
        self.0.released.notify_waiters();
    }
}

impl Claims {
    pub(super) fn new(dir: PathBuf) -> Self {
        Self {
            dir,
            own_name: fleet_proto::random_hex(8),
            own_lock: OnceLock::new(),
            claimed: Mutex::default(),
            released: Notify::new(),
        }
    }

    pub(super) fn take(&self, id: &ReceiptId) -> Option<Claim<'_>> {
        let is_free = locked(&self.claimed).insert(id.clone());
        is_free.then(|| Claim(self, id.clone()))
    }

    pub(super) async fn wait_to_take(&self, id: &ReceiptId) -> Claim<'_> {
        loop {
            let released = self.released.notified();
            match self.take(id) {
                Some(claim) => return claim,
                None => released.await,
            }
        }
    }

    pub(super) fn is_claimed_here(&self, id: &str) -> bool {
        locked(&self.claimed).contains(id)
    }

    /// It is called inside a write transaction, so no other process can find the file before it is
    /// locked.
    pub(super) fn own_name(&self) -> io::Result<&str> {
        if self.own_lock.get().is_none() {
            fleet_store::json_file::make_dir(&self.dir)?;
            self.remove_the_dead();
            let file = files::lock_file(&self.dir.join(&self.own_name))?;
            file.lock()?;
            self.own_lock.get_or_init(|| file);
        }
        Ok(&self.own_name)
    }

    pub(super) fn is_other_and_alive(&self, name: &str) -> bool {
        let is_locked =
            |file: fs::File| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        name != self.own_name
            && fleet_proto::is_safe_id(name)
            && fs::File::open(self.dir.join(name)).is_ok_and(is_locked)
    }

    fn remove_the_dead(&self) {
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if !self.is_other_and_alive(&entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
