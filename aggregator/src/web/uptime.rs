//! Each home's health over the last day, in quarters of an hour. It is kept while the board is served.

use super::site::Site;
use crate::{locked, store};
use fleet_model::{board::HomeView, words};
use fleet_proto::{Link, now};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

const SLOT_SECS: i64 = 900;
const SLOTS: i64 = 96;
const SAMPLE_EVERY: Duration = Duration::from_secs(5);
const SAMPLES_BETWEEN_SAVES: u32 = 60;

/// A slot has the worst that was seen in it.
#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Health {
    Well,
    Troubled,
    Down,
}

/// By home id, and by the number of the slot since 1970.
type Record = BTreeMap<String, BTreeMap<i64, Health>>;

pub(super) struct Uptime {
    file: PathBuf,
    record: Mutex<Record>,
}

/// `None` while it is loading.
fn health(home: &HomeView) -> Option<Health> {
    home.is_settled()
        .then(|| match (home.state.link(), words::trouble(home)) {
            (Link::Online, None) => Health::Well,
            (Link::Online, Some(_)) => Health::Troubled,
            _ => Health::Down,
        })
}

impl Uptime {
    pub(super) fn read(dir: &Path) -> Self {
        let file = dir.join("uptime.json");
        let record = store::read(&file).ok().flatten().unwrap_or_default();
        Self {
            file,
            record: Mutex::new(record),
        }
    }

    fn sample(&self, homes: &[Arc<HomeView>], now: i64) {
        let (mut record, slot) = (locked(&self.record), now / SLOT_SECS);
        for (home, health) in homes.iter().filter_map(|home| Some((home, health(home)?))) {
            let worst = record
                .entry(home.state.id.clone())
                .or_default()
                .entry(slot)
                .or_insert(health);
            *worst = health.max(*worst);
        }
        record.retain(|_, slots| {
            slots.retain(|it, _| *it > slot - SLOTS);
            !slots.is_empty()
        });
    }

    /// Oldest first. `None` is a time at which nothing was watching.
    pub(super) fn day(&self, home: &str, now: i64) -> Vec<Option<Health>> {
        let (record, last) = (locked(&self.record), now / SLOT_SECS);
        (last - SLOTS + 1..=last)
            .map(|slot| record.get(home)?.get(&slot).copied())
            .collect()
    }

    /// Blocks.
    pub(super) fn save(&self) {
        let record = locked(&self.record).clone();
        if let Err(error) = store::write_lazily(&self.file, &record) {
            tracing::warn!(%error, "the hosts' last day is not kept");
        }
    }
}

pub(super) async fn keep(site: Arc<Site>) {
    loop {
        for _ in 0..SAMPLES_BETWEEN_SAVES {
            tokio::time::sleep(SAMPLE_EVERY).await;
            site.uptime
                .sample(&site.fleet.dispatcher.hub.ledger.board().homes, now());
        }
        let site = site.clone();
        let _ = tokio::task::spawn_blocking(move || site.uptime.save()).await;
    }
}
