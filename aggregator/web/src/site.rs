//! What every request to the board shares.

use crate::{
    address::Address,
    devices::{Device, Devices, Member},
    guard::Limits,
    listener::Listener,
    page::Regions,
    presence::Presence,
    push::{self, Pusher},
    uptime::Uptime,
};
use anyhow::Result;
use axum_extra::extract::CookieJar;
use fleet_engine::{Door, Fleet, Settings, locked};
use fleet_model::{
    access::Grant,
    board::Board,
    needs::Needs,
    words::{self, Condition},
};
use fleet_proto::now;
use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{sync::watch, task::spawn_blocking};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How often the files of the devices and the tokens are looked at.
const ROLL_TICK: Duration = Duration::from_millis(400);
const ROLL_RETRY: Duration = Duration::from_secs(1);
const MOST_VIEWS: usize = 16;

/// The board as one person may see it, at one time.
pub(crate) struct View {
    pub(crate) board: Arc<Board>,
    pub(crate) needs: Needs,
    pub(crate) unread_replies: Vec<fleet_model::chat::Reply>,
    pub(crate) now: i64,
    pub(crate) condition: Option<Condition>,
    /// By address, the regions of the pages that have been made of it.
    pub(crate) pages: Mutex<HashMap<String, Regions>>,
}

pub(crate) struct Site {
    pub(crate) settings: Settings,
    pub(crate) address: Arc<Address>,
    pub(crate) door: Door,
    pub(crate) devices: Devices,
    pub(crate) cookie_name: String,
    /// The devices that may come in.
    pub(crate) roll: watch::Sender<Vec<Arc<Member>>>,
    /// Keeps an older reading of the roll from replacing a newer one.
    reading_roll: tokio::sync::Mutex<()>,
    pub(crate) limits: Limits,
    /// Why nobody can come in, while the files of the roll cannot be read.
    pub(crate) trouble: Mutex<Option<String>>,
    /// The orders that are being followed to their end.
    pub(crate) orders: TaskTracker,
    pub(crate) stopping: CancellationToken,
    pub(crate) pusher: Pusher,
    pub(crate) presence: Presence,
    /// Each open page holds a copy of this, which counts them.
    pub(crate) open_pages: Arc<()>,
    pub(crate) uptime: Uptime,
    pub(crate) is_sample: bool,
    /// The last views. People who may see the same share one.
    views: Mutex<Vec<Arc<View>>>,
}

impl Site {
    pub(crate) async fn open(
        settings: &Settings,
        door: Door,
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
            presence: Presence::default(),
            open_pages: Arc::default(),
            trouble: Mutex::default(),
            orders: TaskTracker::new(),
            stopping: CancellationToken::new(),
            uptime: Uptime::read(door.shelves()),
            views: Mutex::default(),
            door,
            devices,
            is_sample,
        };
        site.read_roll().await;
        Ok(site.into())
    }

    /// While the files cannot be read, nobody comes in, and this is false.
    pub(crate) async fn read_roll(&self) -> bool {
        let (_turn, devices) = (self.reading_roll.lock().await, self.devices.clone());
        let read = async { spawn_blocking(move || devices.members()).await? };
        let members = read.await;
        let failure = members.as_ref().err().map(|error| format!("{error:#}"));
        let is_read = failure.is_none();
        let earlier = std::mem::replace(&mut *locked(&self.trouble), failure.clone());
        if let Some(error) = failure.filter(|it| Some(it) != earlier.as_ref()) {
            tracing::error!(error, "no browser can be admitted");
        }
        let members = members.into_iter().flatten().map(Arc::new);
        self.roll.send_replace(members.collect());
        is_read
    }

    pub(crate) async fn keep_roll(self: Arc<Self>) {
        let mut last_stamps = None;
        loop {
            let devices = self.devices.clone();
            let stamps = spawn_blocking(move || devices.stamps()).await.ok();
            if stamps != last_stamps {
                if self.read_roll().await {
                    last_stamps = stamps;
                } else {
                    last_stamps = None;
                    tokio::time::sleep(ROLL_RETRY).await;
                }
            }
            self.limits.forget_old();
            tokio::time::sleep(ROLL_TICK).await;
        }
    }

    pub(crate) fn member(&self, is_it: impl Fn(&Member) -> bool) -> Option<Arc<Member>> {
        self.roll
            .borrow()
            .iter()
            .find(|member| is_it(member))
            .cloned()
    }

    /// The one who has this cookie. That may be another browser, from which it was copied.
    pub(crate) fn member_by_cookie(&self, cookies: &CookieJar) -> Option<Arc<Member>> {
        let hash = fleet_proto::sha256(cookies.get(&self.cookie_name)?.value());
        self.member(|it| it.has_secret(&hash))
    }

    /// Whether the holder of the token with this hash is at a board, in any of their browsers.
    pub(crate) fn is_attended_by(&self, token: &str) -> bool {
        self.member(|it| it.device.token == token && self.presence.is_at(&it.device.id))
            .is_some()
    }

    pub(crate) async fn change_device(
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

    pub(crate) fn fleet_of(&self, grant: &Grant) -> Fleet {
        match self.devices.is_team() {
            true => self.door.admit(grant),
            false => self.door.own_fleet(),
        }
    }

    pub(crate) fn view(&self, board: Arc<Board>) -> Arc<View> {
        let (mut views, now) = (locked(&self.views), now());
        views.retain(|view| view.now == now);
        if let Some(view) = views.iter().rfind(|it| Arc::ptr_eq(&it.board, &board)) {
            return view.clone();
        }
        let view = Arc::new(View {
            needs: board.needs(now),
            unread_replies: board.unread_replies(now),
            condition: words::condition(&board, &board.homes, now),
            board,
            now,
            pages: Mutex::default(),
        });
        if views.len() >= MOST_VIEWS {
            views.remove(0);
        }
        views.push(view.clone());
        view
    }
}
