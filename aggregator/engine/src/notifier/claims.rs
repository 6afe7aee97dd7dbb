//! Which of an account's processes gives a notice. The database says, and while that is locked or
//! its disk is full, empty files in the runtime folder do.

use crate::journal::Due;
use fleet_os::files;
use fleet_proto::{now, short_hash};
use fleet_store::{
    Database, Mode, Transaction,
    notices::{self, Claim},
};
use std::{
    collections::HashMap,
    fs,
    io::ErrorKind,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// A claim outlasts the longest round, and a try that began at its end.
const CLAIM_SECS: i64 = 90;
/// A file outlasts its matter by this long, as another process may not have seen that end yet.
const AFTERLIFE: Duration = Duration::from_secs(15);

/// Those of one channel.
pub(super) struct Claims {
    database: Arc<Database>,
    channel: String,
    /// By the serial of its matter, each file that we made.
    markers: HashMap<u64, PathBuf>,
    /// The files of matters that have ended, each with the time of that.
    ended: Vec<(PathBuf, Instant)>,
}

impl Claims {
    pub(super) fn new(database: Arc<Database>, channel: String) -> Self {
        Self {
            database,
            channel,
            markers: HashMap::new(),
            ended: Vec::new(),
        }
    }

    /// One for each, and none is `Unrecorded`.
    pub(super) async fn make(&mut self, wanted: &[Arc<Due>]) -> Vec<Claim> {
        let ask = |mode| {
            let (wanted, channel) = (wanted.to_vec(), self.channel.clone());
            self.database.run(mode, move |transaction: &Transaction| {
                let one = |due: &Arc<Due>| match mode {
                    Mode::Read => notices::standing(transaction, &due.id, &channel),
                    _ => notices::claim(transaction, &due.id, &channel, now() + CLAIM_SECS),
                };
                wanted.iter().map(one).collect()
            })
        };
        let stored: Vec<Claim> = match ask(Mode::Write).await {
            Ok(claims) => claims,
            Err(_) => ask(Mode::Read)
                .await
                .unwrap_or(vec![Claim::Unrecorded; wanted.len()]),
        };
        let mut claims = Vec::new();
        for (due, claim) in wanted.iter().zip(stored) {
            claims.push(match claim {
                Claim::Unrecorded => self.claim_by_file(due),
                // The file may be that of an earlier time that this was the matter.
                Claim::Granted
                    if self.marker(due).is_some_and(|file| {
                        file.exists() && self.ended.iter().all(|(it, _)| *it != file)
                    }) =>
                {
                    self.settle(vec![due.clone()], true).await;
                    Claim::Told
                }
                claim => claim,
            });
        }
        claims
    }

    fn marker(&self, due: &Due) -> Option<PathBuf> {
        let (id, state) = (&due.id, self.database.dir().to_string_lossy());
        let name = short_hash(&[&state, &id.homes[0], &id.key.0, &id.round, &self.channel]);
        Some(files::runtime_dir().ok()?.join(format!("notice-{name}")))
    }

    /// If not even a file can be made, twice is better than never.
    fn claim_by_file(&mut self, due: &Due) -> Claim {
        let Some(file) = self.marker(due) else {
            return Claim::Granted;
        };
        match fs::File::create_new(&file) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Claim::Taken,
            _ => self.markers.insert(due.serial, file),
        };
        Claim::Granted
    }

    pub(super) async fn settle(&mut self, claimed: Vec<Arc<Due>>, is_told: bool) {
        if claimed.is_empty() {
            return;
        }
        if !is_told {
            let files = claimed
                .iter()
                .filter_map(|it| self.markers.remove(&it.serial));
            files.for_each(|file| _ = fs::remove_file(file));
        }
        let (channel, settled) = (self.channel.clone(), claimed.clone());
        let noted = self.database.run(Mode::Write, move |transaction| {
            let mut settled = settled.iter();
            settled.try_for_each(|due| notices::settle(transaction, &due.id, &channel, is_told))
        });
        // Its claim would lapse, and another process would then tell it again.
        if noted.await.is_err() && is_told {
            claimed.iter().for_each(|due| _ = self.claim_by_file(due));
        }
    }

    /// Removes the files of the matters that are over, as they would silence a return.
    pub(super) fn keep_only(&mut self, is_wanted: impl Fn(u64) -> bool) {
        let ended = self.markers.extract_if(|serial, _| !is_wanted(*serial));
        self.ended
            .extend(ended.map(|(_, file)| (file, Instant::now())));
        for (file, _) in self
            .ended
            .extract_if(.., |(_, at)| at.elapsed() >= AFTERLIFE)
        {
            let _ = fs::remove_file(file);
        }
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        for file in self
            .markers
            .values()
            .chain(self.ended.iter().map(|(file, _)| file))
        {
            let _ = fs::remove_file(file);
        }
    }
}
