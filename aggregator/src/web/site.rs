//! What every request to the board shares.

use super::{
    address::Address,
    devices::{Device, Devices, Member},
    guard::Limits,
    listener::Listener,
    outbox::Outbox,
    page::Regions,
    push::{self, Pusher},
    uptime::Uptime,
};
use crate::{Settings, access::Collected, locked};
use anyhow::Result;
use fleet_model::{access::Grant, board::Board, needs::Needs};
use fleet_proto::now;
use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{sync::watch, task::spawn_blocking};

/// How often the files of the devices and the tokens are looked at.
const ROLL_TICK: Duration = Duration::from_millis(400);
const ROLL_RETRY: Duration = Duration::from_secs(5);

/// The board as one person may see it, at one time.
pub(super) struct View {
    pub(super) board: Board,
    pub(super) needs: Needs,
    pub(super) now: i64,
    /// By address, the regions of the pages that have been made of it.
    pub(super) pages: Mutex<HashMap<String, Regions>>,
    source: Arc<Board>,
}

pub(super) struct Site {
    pub(super) settings: Settings,
    pub(super) address: Arc<Address>,
    pub(super) fleet: Collected,
    pub(super) devices: Devices,
    pub(super) cookie_name: String,
    /// The devices that may come in.
    pub(super) roll: watch::Sender<Vec<Arc<Member>>>,
    /// Keeps an older reading of the roll from replacing a newer one.
    reading_roll: tokio::sync::Mutex<()>,
    pub(super) limits: Limits,
    pub(super) outbox: Outbox,
    pub(super) pusher: Pusher,
    pub(super) uptime: Uptime,
    pub(super) is_sample: bool,
    /// The last views. People who may see the same share one.
    views: Mutex<HashMap<String, Arc<View>>>,
}

impl Site {
    pub(super) async fn open(
        settings: &Settings,
        fleet: Collected,
        devices: Devices,
        listener: &Listener,
        is_sample: bool,
    ) -> Result<Arc<Self>> {
        let url = listener.address.origin();
        let stored = devices.change(|stored| {
            stored.url = url;
            if stored.cookie_name.is_empty() {
                stored.cookie_name = format!("fleet-deck-{}", fleet_proto::random_hex(4));
                stored.push_key = push::new_key()?;
            }
            Ok(stored.clone())
        });
        let stored = stored.await?;
        let site = Self {
            settings: settings.clone(),
            address: listener.address.clone(),
            pusher: Pusher::new(&stored.push_key, &settings.web, stored.url)?,
            cookie_name: stored.cookie_name,
            roll: watch::Sender::default(),
            reading_roll: Default::default(),
            limits: Limits::new(),
            outbox: Outbox::default(),
            uptime: Uptime::read(&devices.dir),
            views: Mutex::default(),
            fleet,
            devices,
            is_sample,
        };
        site.read_roll().await;
        Ok(site.into())
    }

    /// While the files cannot be read, nobody comes in, and this is false.
    pub(super) async fn read_roll(&self) -> bool {
        let (_turn, devices) = (self.reading_roll.lock().await, self.devices.clone());
        let read = async { spawn_blocking(move || devices.members()).await? };
        let members = read.await.inspect_err(|error| {
            tracing::error!(%error, "no browser can be admitted");
        });
        let is_read = members.is_ok();
        let members = members.into_iter().flatten().map(Arc::new);
        self.roll.send_replace(members.collect());
        is_read
    }

    pub(super) async fn keep_roll(self: Arc<Self>) {
        let mut last_stamps = None;
        loop {
            let devices = self.devices.clone();
            let stamps = spawn_blocking(move || devices.stamps()).await.ok();
            if stamps != last_stamps {
                if self.read_roll().await {
                    last_stamps = stamps;
                } else {
                    tokio::time::sleep(ROLL_RETRY).await;
                }
            }
            self.limits.forget_old();
            tokio::time::sleep(ROLL_TICK).await;
        }
    }

    pub(super) fn member(&self, is_it: impl Fn(&Member) -> bool) -> Option<Arc<Member>> {
        self.roll
            .borrow()
            .iter()
            .find(|member| is_it(member))
            .cloned()
    }

    pub(super) async fn change_device(
        &self,
        id: &str,
        change: impl FnOnce(&mut Device) + Send + 'static,
    ) -> Result<()> {
        let id = id.to_owned();
        let changed = self.devices.change(move |stored| {
            stored
                .devices
                .iter_mut()
                .find(|device| device.id == id)
                .map(change);
            Ok(())
        });
        changed.await?;
        self.read_roll().await;
        Ok(())
    }

    /// What stands before the keys of the needs that this person has dismissed.
    pub(super) fn dismissal_prefix(&self, grant: &Grant) -> String {
        if self.devices.is_team() {
            format!("{}: ", grant.name)
        } else {
            String::new()
        }
    }

    pub(super) fn view(&self, grant: &Grant) -> Arc<View> {
        let (source, now) = (self.fleet.dispatcher.hub.ledger.board(), now());
        let prefix = self.dismissal_prefix(grant);
        let key = grant.view_key(&source, &prefix);
        let is_current = |view: &&Arc<View>| view.now == now && Arc::ptr_eq(&view.source, &source);
        if let Some(view) = locked(&self.views).get(&key).filter(is_current) {
            return view.clone();
        }
        let board = grant.view_of_board(&source, &prefix, now);
        let view = Arc::new(View {
            needs: board.needs(now),
            board,
            now,
            pages: Mutex::default(),
            source,
        });
        let mut views = locked(&self.views);
        views.retain(|_, it| it.now == now);
        views.insert(key, view.clone());
        view
    }
}
