//! The collecting side of a fleet: which homes there are, and the way to each.

use crate::{
    Settings,
    cache::Cache,
    discovery::{self, DialInHosts, Found, Location, Place},
    ledger::Ledger,
    locked,
    route::Route,
};
use fleet_model::reads::{Read, ReadError, ReadKind};
use fleet_proto::{Chunk, HomeRef, HomeState, Link, Via, text};
use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};
use tokio::{
    sync::{Notify, watch},
    task::spawn_blocking,
    time::sleep,
};

/// The rest between two searches for homes, in ticks.
const TICKS_OF_REST: u32 = 5;
/// How long a write waits for a home that is still connecting.
pub(crate) const WRITE_PATIENCE: Duration = Duration::from_secs(20);
/// As [`WRITE_PATIENCE`] for a read, which keeps a page or a form from opening meanwhile.
pub(crate) const READ_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Hub {
    pub(crate) settings: Settings,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) tools: firstmate::Tools,
    pub(crate) locations: watch::Sender<Vec<Location>>,
    /// Ends the wait of every host that is resting after a failure.
    pub(crate) retry: Notify,
    cache: Arc<Cache>,
    routes: Mutex<HashMap<String, Weak<Route>>>,
    hints: Mutex<Hints>,
}

/// What discovery knows that is not in a file.
struct Hints {
    dial_in_hosts: DialInHosts,
    /// The working directories of live Herdr agents.
    agent_dirs: Vec<String>,
}

async fn agent_dirs() -> Vec<String> {
    let snapshot = herdr::Session::own().snapshot().await.unwrap_or_default();
    let panes = snapshot.describe("").into_iter();
    let agents = panes.filter(|pane| !pane.agent.is_empty());
    agents.flat_map(|it| [it.cwd, it.foreground_cwd]).collect()
}

impl Hub {
    pub(crate) fn new(
        settings: &Settings,
        ledger: Arc<Ledger>,
        dial_in_hosts: DialInHosts,
    ) -> (Arc<Self>, Arc<Cache>) {
        fleet_os::files::raise_descriptor_limit();
        let cache = Arc::new(Cache::new(settings.surroundings.cache.join("homes")));
        let wrapper = crate::ssh::wrapper(settings).map(|path| ("FM_SSH_BIN".into(), path.into()));
        let tools = firstmate::Tools {
            own_path: true,
            env: wrapper.into_iter().collect(),
        };
        let hints = Mutex::new(Hints {
            dial_in_hosts,
            agent_dirs: Vec::new(),
        });
        let hub = Self {
            settings: settings.clone(),
            ledger,
            tools,
            locations: Default::default(),
            retry: Notify::new(),
            cache: cache.clone(),
            routes: Mutex::default(),
            hints,
        };
        hub.discover(|_| {});
        (Arc::new(hub), cache)
    }

    fn find(&self, hints: &Hints) -> Found {
        let previous = self.locations.borrow().clone();
        discovery::discover(
            &self.settings,
            &hints.dial_in_hosts,
            &hints.agent_dirs,
            &previous,
        )
    }

    /// Looks for homes now, after a change to the dial-out hosts. It blocks.
    pub(crate) fn discover(&self, change: impl FnOnce(&mut DialInHosts)) {
        let mut hints = locked(&self.hints);
        change(&mut hints.dial_in_hosts);
        self.adopt(self.find(&hints));
    }

    /// It blocks while homes are being looked for.
    pub(crate) fn dial_in_hosts(&self) -> DialInHosts {
        locked(&self.hints).dial_in_hosts.clone()
    }

    pub(crate) async fn keep_discovering(self: Arc<Self>) {
        let treehouse = self.settings.surroundings.account.join(".treehouse");
        let rest = TICKS_OF_REST * Duration::from_millis(self.settings.pace().tick_ms.into());
        // The slots in which only a live agent shows a crew are found by the first round.
        if !treehouse.is_dir() {
            sleep(rest).await;
        }
        loop {
            let agent_dirs = if treehouse.is_dir() {
                agent_dirs().await
            } else {
                Vec::new()
            };
            let hub = self.clone();
            let _ = spawn_blocking(move || hub.discover_again(agent_dirs)).await;
            sleep(rest).await;
        }
    }

    fn discover_again(&self, agent_dirs: Vec<String>) {
        locked(&self.hints).agent_dirs = agent_dirs;

        let found = self.find(&locked(&self.hints));
        if found.locations == *self.locations.borrow() {
            return self.ledger.set_notices("discovery", found.notices);
        }
        // The registry may have been read in the middle of being rewritten.
        std::thread::sleep(Duration::from_millis(200));
        self.discover(|_| {});
    }

    fn adopt(&self, Found { locations, notices }: Found) {
        for location in &locations {
            let describe = |state: &mut HomeState| {
                (state.label, state.host, state.path) = (
                    location.label.clone(),
                    location.place.host().into(),
                    text::line(&location.path),
                );
                (state.mate, state.parent) = (location.mate.clone(), location.parent.clone());
                state.controls = location.controls;
                state.may_sleep = location.may_sleep;
                state.unread_mates = location
                    .unread_mates
                    .iter()
                    .map(|it| text::line(it))
                    .collect();
            };
            if self.ledger.has(&location.id) {
                self.ledger.update(&location.id, describe);
            } else {
                let via = if location.place == Place::Here {
                    Via::Local
                } else {
                    Via::Agent
                };
                let unseen = || HomeState {
                    id: location.id.clone(),
                    via: via.into(),
                    ..HomeState::default()
                };
                let mut state = self.cache.load(&location.id).unwrap_or_else(unseen);
                describe(&mut state);
                self.ledger.put(HomeState {
                    read_only: location.why_read_only(),
                    answered: Vec::new(),
                    ..state
                });
            }
        }
        self.ledger.set_order(
            locations
                .iter()
                .map(|location| location.id.clone())
                .collect(),
        );
        self.ledger.set_notices("discovery", notices);
        self.locations.send_replace(locations);
    }

    pub(crate) fn home_ref(&self, location: &Location) -> HomeRef {
        HomeRef {
            root: location.root.clone(),
            home: location.path.clone(),
            pace: Some(self.settings.pace()),
            mirror_mates: location.mirror_mates,
            first_mate_pane: location.first_mate_pane.clone(),
        }
    }

    /// The route stays open until the result is dropped.
    pub(crate) fn open_route(&self, id: &str, route: Route) -> Arc<Route> {
        let route = Arc::new(route);
        locked(&self.routes).insert(id.into(), Arc::downgrade(&route));
        route
    }

    /// `Err` says why the home cannot be reached now.
    pub(crate) fn route(&self, id: &str) -> Result<Route, String> {
        let board = self.ledger.current();
        let (home, route) = board
            .home(id)
            .zip(board.route_in_use(id))
            .ok_or("that home is not on the board")?;
        let open = locked(&self.routes).get(&*route).and_then(Weak::upgrade);
        match (open, home.state.link()) {
            (Some(route), Link::Online | Link::Connecting) => Ok(Route::clone(&route)),
            (_, link) => Err(format!("{} is {}", home.state.label, link.word())),
        }
    }

    /// As [`Self::route`], but a home that is still connecting is waited for.
    pub(crate) async fn await_route(&self, id: &str, patience: Duration) -> Result<Route, String> {
        if let Ok(route) = self.route(id) {
            return Ok(route);
        }
        self.ledger.until_connected(id, patience).await;
        self.route(id)
    }

    /// The tmux pane that the settings give for this home's first mate. Empty if they give none.
    pub(crate) fn first_mate_pane(&self, id: &str) -> String {
        let locations = self.locations.borrow();
        let location = locations.iter().find(|location| location.id == id);
        location
            .map(|it| it.first_mate_pane.clone())
            .unwrap_or_default()
    }

    pub(crate) async fn read(&self, id: &str, read: Read) -> Result<Chunk, ReadError> {
        let route = if read.kind == ReadKind::Refresh {
            self.retry.notify_waiters();
            self.route(id)
        } else {
            self.await_route(id, READ_PATIENCE).await
        };
        let route = route.map_err(ReadError::Unreachable)?;
        route.read(read, self.first_mate_pane(id)).await
    }
}
