//! The team server's log of every step of every write, and of every write that was forbidden.

use crate::{locked, store};
use fleet_proto::{Receipt, Stage, now};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::{
    collections::HashMap,
    fs,
    io::Write,
    num::NonZeroU32,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

const DENIALS_A_MINUTE: NonZeroU32 = NonZeroU32::new(10).expect("it is not zero");
const SUM_UP_AFTER: Duration = Duration::from_secs(5);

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

/// Logs forbidden writes: each person's first few in a minute, and then only how many followed.
pub(crate) struct Denials {
    log: AuditLog,
    allowance: DefaultKeyedRateLimiter<String>,
    /// By who made them.
    unlogged: Mutex<HashMap<String, usize>>,
}

impl Denials {
    pub(crate) fn new(log: AuditLog) -> Arc<Self> {
        Arc::new(Self {
            log,
            allowance: RateLimiter::keyed(Quota::per_minute(DENIALS_A_MINUTE)),
            unlogged: Mutex::default(),
        })
    }

    pub(crate) async fn note(self: &Arc<Self>, attempt: Receipt, who: String) {
        if self.allowance.check_key(&who).is_ok() {
            return self.append(attempt, who).await;
        }
        let mut unlogged = locked(&self.unlogged);
        let count = unlogged.entry(who.clone()).or_default();
        *count += 1;
        if *count == 1 {
            tokio::spawn(self.clone().sum_up_later(who));
        }
    }

    async fn sum_up_later(self: Arc<Self>, who: String) {
        tokio::time::sleep(SUM_UP_AFTER).await;
        let count = locked(&self.unlogged).remove(&who).unwrap_or(0);
        let summary = Receipt {
            stage: Stage::Refused.into(),
            text: format!("{count} more forbidden writes"),
            created_at: now(),
            updated_at: now(),
            ..Receipt::default()
        };
        self.append(summary, who).await;
    }

    async fn append(&self, line: Receipt, who: String) {
        let log = self.log.clone();
        let _ = tokio::task::spawn_blocking(move || log.append(&line, &who)).await;
    }
}
