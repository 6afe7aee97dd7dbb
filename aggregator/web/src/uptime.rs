//! Each home's health over the last day, in quarters of an hour. It is kept while the board is served.

use crate::site::Site;
use fleet_engine::{Shelf, Shelves, locked};
use fleet_model::{board::HomeView, words};
use fleet_proto::{Link, now};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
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
pub(crate) enum Health {
    Well,
    Troubled,
    Down,
}

/// By home id, and by the number of the slot since 1970.
type Record = BTreeMap<String, BTreeMap<i64, Health>>;

pub(crate) struct Uptime {
    shelves: Shelves,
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
    /// Blocks. A home whose day cannot be read starts a new one.
    pub(crate) fn read(shelves: Shelves) -> Self {
        let record = shelves.load(Shelf::Uptime, &mut Vec::new());
        Self {
            shelves,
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
        for slots in record.values_mut() {
            slots.retain(|it, _| *it > slot - SLOTS);
        }
    }

    /// Oldest first. `None` is a time at which nothing was watching.
    pub(crate) fn day(&self, home: &str, now: i64) -> Vec<Option<Health>> {
        let (record, last) = (locked(&self.record), now / SLOT_SECS);
        (last - SLOTS + 1..=last)
            .map(|slot| record.get(home)?.get(&slot).copied())
            .collect()
    }

    /// Blocks.
    pub(crate) fn save(&self) {
        let record = locked(&self.record).clone().into_iter();
        let days = record.map(|(home, slots)| (home, Some(slots).filter(|it| !it.is_empty())));
        if let Err(error) = self.shelves.save(Shelf::Uptime, days) {
            tracing::warn!(%error, "the hosts' last day is not kept");
        }
    }
}

pub(crate) async fn keep(site: Arc<Site>) {
    loop {
        for _ in 0..SAMPLES_BETWEEN_SAVES {
            tokio::time::sleep(SAMPLE_EVERY).await;
            site.uptime
                .sample(&site.door.own_fleet().board().homes, now());
        }
        let site = site.clone();
        let _ = tokio::task::spawn_blocking(move || site.uptime.save()).await;
    }
}
