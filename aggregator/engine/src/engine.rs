//! Starts the tasks that a process runs for a fleet, whether it collects that itself or follows a
//! team server.

use crate::{
    Fleet, Settings,
    boards::Views,
    cache::Cache,
    client::Client,
    courier::{self, Couriers},
    delivery::{AuditLog, Dispatcher},
    hub::Hub,
    journal::Journal,
    ledger::Ledger,
    links::{self, Wanted, dial_in::DialIns},
    notifier,
    records::Records,
};
use fleet_model::access::Grant;
use fleet_proto::tls::Invitation;
use fleet_store::{Database, Shelves};
use std::{path::Path, sync::Arc};
use tokio::task::JoinSet;

/// How much a process does for the fleet.
#[derive(Clone, Debug, PartialEq)]
pub enum Duty {
    /// Shows what is stored, and asks no one.
    ShowCache,
    /// Collects the home with this label, or every home. It sends only its own orders.
    Collect(Option<String>),
    /// Carries on what waits, and collects only the homes that that is for.
    Deliver,
    /// Collects every home, carries on what waits, keeps the history and notifies.
    KeepWatch { has_bell: bool },
}

pub(crate) enum Backend {
    Here(Arc<Dispatcher>),
    Server(Arc<Client>),
}

/// What every [`Fleet`] of a process shares.
pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) records: Arc<Records>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) backend: Backend,
    pub(crate) views: Views,
    /// `None` on a team server, which delivers for as long as it runs.
    pub(crate) couriers: Option<Couriers>,
}

/// Where a front end that serves several people gets the fleet of each.
#[derive(Clone)]
pub struct Door(pub(crate) Arc<Shared>);

impl Door {
    /// The fleet of whoever runs this process.
    pub fn own_fleet(&self) -> Fleet {
        let grant = Grant::for_everything(self.0.settings.account_name());
        Fleet::new(self.0.clone(), grant, String::new())
    }

    /// The fleet of a token's holder.
    pub fn admit(&self, grant: &Grant) -> Fleet {
        Fleet::new(
            self.0.clone(),
            grant.clone(),
            format!("{} {}: ", grant.name, grant.id),
        )
    }

    pub fn shelves(&self) -> Shelves {
        Shelves(self.0.records.database.clone())
    }

    /// Puts a problem that belongs to no home on the board, in place of the last from this source.
    pub fn set_problem(&self, source: &'static str, problem: Option<String>) {
        self.0.ledger.set_notices(source, Vec::from_iter(problem));
    }
}

/// Works in the background, on the current tokio runtime, until it is dropped.
pub struct Engine {
    door: Door,
    cache: Arc<Cache>,
    tasks: JoinSet<()>,
}

fn open_records(settings: &Settings, state: &Path) -> Arc<Records> {
    let ledger = Arc::new(Ledger::new(settings.policy()));
    Records::open(Database::in_folder(state), ledger)
}

impl Engine {
    /// Collects this account's fleet.
    pub fn collect(settings: &Settings, duty: Duty) -> Self {
        let records = open_records(settings, &settings.state_dir());
        let (hub, cache) = Hub::new(settings, records.ledger.clone(), Default::default());
        let dispatcher = Dispatcher::new(hub, records.clone(), AuditLog::default());
        let (backend, couriers) = (Backend::Here(dispatcher), Couriers::new(settings));
        Self::start(settings, duty, records, cache, backend, Some(couriers))
    }

    /// Collects a team's fleet, with the hosts that dial in.
    pub fn serve_team(settings: &Settings) -> (Self, DialIns) {
        let dir = settings.server_dir();
        let records = open_records(settings, &dir);
        let shelves = Shelves(records.database.clone());
        let hosts = links::dial_in::remembered(&shelves);
        let (hub, cache) = Hub::new(settings, records.ledger.clone(), hosts);
        let audit = AuditLog::at(dir.join("audit.jsonl"));
        let backend = Backend::Here(Dispatcher::new(hub.clone(), records.clone(), audit));
        let duty = Duty::KeepWatch { has_bell: false };
        let engine = Self::start(settings, duty, records, cache, backend, None);
        (engine, DialIns::new(hub, shelves))
    }

    /// Follows the board of the team server that the settings name.
    pub fn follow(settings: &Settings, address: &str, invitation: Invitation, duty: Duty) -> Self {
        let records = open_records(settings, &settings.records_dir());
        let cache = Arc::new(Cache::new(Client::cache_dir(settings, address)));
        let client = Client::new(
            settings,
            address,
            invitation,
            records.clone(),
            cache.clone(),
        );
        let (backend, couriers) = (Backend::Server(client.into()), Couriers::new(settings));
        Self::start(settings, duty, records, cache, backend, Some(couriers))
    }

    fn start(
        settings: &Settings,
        duty: Duty,
        records: Arc<Records>,
        cache: Arc<Cache>,
        backend: Backend,
        couriers: Option<Couriers>,
    ) -> Self {
        let ledger = records.ledger.clone();
        ledger.publish();
        let shared = Shared {
            journal: Journal::new(
                records.database.impatient(),
                ledger.clone(),
                settings.history_days,
            ),
            settings: settings.clone(),
            views: Views::default(),
            ledger,
            records,
            backend,
            couriers,
        };
        let mut engine = Self {
            door: Door(shared.into()),
            cache,
            tasks: JoinSet::new(),
        };
        engine.take_up(duty);
        engine
    }

    fn take_up(&mut self, duty: Duty) {
        let (shared, tasks) = (&self.door.0, &mut self.tasks);
        tasks.spawn(shared.ledger.clone().keep_publishing());
        tasks.spawn(self.cache.clone().keep_saving(shared.ledger.clone()));
        let (wanted, delivers) = match &duty {
            Duty::ShowCache => return,
            Duty::Collect(label) => (label.clone().map_or(Wanted::All, Wanted::Labelled), false),
            Duty::Deliver => (Wanted::Awaited, true),
            Duty::KeepWatch { .. } => (Wanted::All, true),
        };
        tasks.spawn(shared.ledger.clone().keep_noting_naps());
        tasks.spawn(shared.records.clone().keep_following());
        match &shared.backend {
            Backend::Here(dispatcher) => {
                tasks.spawn(links::keep(dispatcher.hub.clone(), wanted));
                tasks.spawn(dispatcher.hub.clone().keep_discovering());
                if delivers {
                    tasks.spawn(dispatcher.clone().keep_delivering());
                    tasks.spawn(dispatcher.clone().keep_reading_inboxes());
                }
            }
            Backend::Server(client) => {
                tasks.spawn(client.clone().keep());
                if delivers {
                    tasks.spawn(client.clone().keep_settling());
                }
            }
        }
        if let Duty::KeepWatch { has_bell } = duty {
            tasks.spawn(shared.journal.clone().keep());
            if let Backend::Here(_) = shared.backend {
                tasks.spawn(self.door.own_fleet().keep_copying());
            }
            tasks.spawn(notifier::keep_own_channels(self.door.clone(), has_bell));
            if shared.couriers.is_some() {
                tasks.spawn(courier::keep_showing_life(self.door.clone()));
            }
        }
    }

    pub fn door(&self) -> &Door {
        &self.door
    }

    /// Writes the cache now. A process calls this before it exits.
    pub fn save(&self) {
        let ledger = &self.door.0.ledger;
        ledger.publish();
        if let Err(error) = self.cache.save(ledger, 1) {
            tracing::warn!(%error, "cache not written");
        }
    }
}
