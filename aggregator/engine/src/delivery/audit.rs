//! The team server's log of every step of every write, and of every write that was forbidden.

use crate::{json, locked};
use fleet_model::{
    access::Denial,
    receipts::{Order, Receipt, Stage},
};
use fleet_proto::now;
use fleet_store::json_file;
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
pub(crate) struct AuditLog(Option<PathBuf>);

#[derive(serde::Serialize)]
struct Line<'a> {
    version: u32,
    home_id: &'a str,
    /// What an agent's dialog asked, if this answers one.
    #[serde(skip_serializing_if = "str::is_empty")]
    question: &'a str,
    #[serde(flatten)]
    receipt: json::Receipt,
}

impl AuditLog {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self(Some(path))
    }

    /// Blocks until the line is on disk. `who` caused this step.
    pub(crate) fn append(&self, receipt: &Receipt, who: &str) -> Result<(), json_file::Error> {
        let Some(path) = &self.0 else {
            return Ok(());
        };
        let line = Line {
            version: 1,
            home_id: receipt.home(),
            question: receipt.action().field("question"),
            receipt: json::receipt(&Receipt {
                who: who.into(),
                ..receipt.clone()
            }),
        };
        let append = || {
            json_file::make_dir(path.parent().unwrap_or(path))?;
            let mut log = fs::File::options()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(path)?;
            log.write_all(format!("{}\n", serde_json::json!(line)).as_bytes())?;
            log.sync_data()
        };
        append().map_err(|error| json_file::Error::Io(path.clone(), error))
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

    pub(crate) async fn note(self: &Arc<Self>, order: &Order, denial: &Denial, who: &str) {
        let attempt = Receipt::of(order.clone(), who, now()).moved(Stage::Refused, denial, now());
        let who = who.to_owned();
        if self.allowance.check_key(&who).is_ok() {
            return self.append(attempt).await;
        }
        let mut unlogged = locked(&self.unlogged);
        let count = unlogged.entry(who.clone()).or_default();
        *count += 1;
        if *count == 1 {
            tokio::spawn(self.clone().sum_up_later(attempt));
        }
    }

    /// The line is that of the first that was left out.
    async fn sum_up_later(self: Arc<Self>, first: Receipt) {
        tokio::time::sleep(SUM_UP_AFTER).await;
        let count = locked(&self.unlogged).remove(&first.who).unwrap_or(0);
        let text = format!("{count} more forbidden writes");
        self.append(first.moved(Stage::Refused, text, now())).await;
    }

    async fn append(&self, line: Receipt) {
        let log = self.log.clone();
        let _ = tokio::task::spawn_blocking(move || log.append(&line, &line.who)).await;
    }
}
