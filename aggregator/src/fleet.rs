//! The one interface to a fleet, whether this process collects it or a team server does.

use crate::{
    Board, Settings,
    actions::{Office, Receipts},
    cache::Cache,
    discovery::Guests,
    hub::Hub,
    ledger::Ledger,
    links, notify,
    team::Client,
};
use fleet_proto::{Action, Look, Order, Receipt, Sight, look, tls::Invitation};
use std::{path::PathBuf, sync::Arc};
use tokio::{sync::watch, task::JoinSet};

/// How much a process does for the fleet.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Duty {
    /// Shows the cache, and asks no one.
    Cached,
    /// Collects the home with this label, or every home.
    Visit(Option<String>),
    /// Collects every home, delivers held answers and notifies.
    Attend { has_bell: bool },
}

enum Backend {
    Embedded(Arc<Office>),
    Team(Arc<Client>),
}

/// Works in the background, on the current tokio runtime, until it is dropped.
pub struct Fleet {
    ledger: Arc<Ledger>,
    cache: Arc<Cache>,
    backend: Backend,
    account: String,
    _tasks: JoinSet<()>,
}

impl Fleet {
    /// Collects the fleet in this process.
    pub fn embedded(settings: &Settings, duty: Duty) -> Self {
        let receipts = Receipts::new(settings.state_dir().join("receipts"), None);
        Self::collecting(
            settings,
            duty,
            settings.state_dir(),
            receipts,
            Guests::new(),
        )
        .0
    }

    pub(crate) fn collecting(
        settings: &Settings,
        duty: Duty,
        state: PathBuf,
        receipts: Receipts,
        guests: Guests,
    ) -> (Self, Arc<Office>) {
        crate::raise_file_limit();
        let (ledger, cache) = (
            Arc::<Ledger>::default(),
            Arc::new(Cache::new(settings.surroundings.cache.join("homes"))),
        );
        let hub = Arc::new(Hub::new(
            settings.clone(),
            ledger.clone(),
            cache.clone(),
            guests,
        ));
        let office = Arc::new(Office {
            hub: hub.clone(),
            receipts,
        });
        office.publish();
        let mut tasks = JoinSet::new();
        if duty != Duty::Cached {
            let only = if let Duty::Visit(label) = &duty {
                label.clone()
            } else {
                None
            };
            tasks.spawn(links::keep(hub.clone(), only));
            tasks.spawn(hub.keep_discovering());
            tasks.spawn(
                office
                    .clone()
                    .keep_receipts(matches!(duty, Duty::Attend { .. })),
            );
        }
        (
            Self::start(
                settings,
                duty,
                state,
                ledger,
                cache,
                Backend::Embedded(office.clone()),
                tasks,
            ),
            office,
        )
    }

    /// Follows a team server's board.
    pub fn team(settings: &Settings, address: &str, invitation: Invitation, duty: Duty) -> Self {
        let (ledger, cache) = (
            Arc::<Ledger>::default(),
            Arc::new(Cache::new(Client::cache_dir(settings, address))),
        );
        let client = Arc::new(Client::new(
            settings,
            address,
            invitation,
            ledger.clone(),
            &cache,
        ));
        let mut tasks = JoinSet::new();
        if duty != Duty::Cached {
            tasks.spawn(client.clone().keep());
        }
        Self::start(
            settings,
            duty,
            settings.state_dir(),
            ledger,
            cache,
            Backend::Team(client),
            tasks,
        )
    }

    fn start(
        settings: &Settings,
        duty: Duty,
        state: PathBuf,
        ledger: Arc<Ledger>,
        cache: Arc<Cache>,
        backend: Backend,
        mut tasks: JoinSet<()>,
    ) -> Self {
        ledger.publish();
        tasks.spawn(ledger.clone().keep_publishing());
        tasks.spawn(cache.clone().keep_saving(ledger.clone()));
        if let Duty::Attend { has_bell } = duty {
            tasks.spawn(notify::keep(
                settings.clone(),
                state,
                ledger.clone(),
                has_bell,
            ));
        }
        let account = settings
            .surroundings
            .variables
            .get("USER")
            .map_or("the captain", String::as_str)
            .to_owned();
        Self {
            ledger,
            cache,
            backend,
            account,
            _tasks: tasks,
        }
    }

    /// The latest board. A slow reader skips versions.
    pub fn boards(&self) -> watch::Receiver<Arc<Board>> {
        self.ledger.subscribe()
    }

    /// Reads something from the home with this id.
    pub async fn look(&self, home: &str, what: look::What) -> Result<Sight, String> {
        match &self.backend {
            Backend::Embedded(office) => office.hub.look(home, Look::at(what)).await,
            Backend::Team(client) => client.look(home, Look::at(what)).await,
        }
    }

    /// Acts in the home with this id. `Err` means that nothing was sent, and there is no receipt.
    pub async fn submit(&self, home: &str, action: Action, hold: bool) -> Result<Receipt, String> {
        // The time comes first, so that receipts of one second keep their order.
        let id = format!(
            "{:08x}{}",
            jiff::Timestamp::now().subsec_nanosecond(),
            fleet_proto::random_hex(4)
        );
        let order = Order {
            id,
            home: home.into(),
            action: Some(action),
            hold,
        };
        match &self.backend {
            Backend::Embedded(office) => office.submit(order, &self.account).await,
            Backend::Team(client) => client.submit(order).await,
        }
    }

    /// Withdraws a held answer.
    pub async fn cancel(&self, receipt: &str) -> Result<Receipt, String> {
        match &self.backend {
            Backend::Embedded(office) => office.cancel(receipt, &self.account).await,
            Backend::Team(client) => client.cancel(receipt).await,
        }
    }

    /// Writes the cache now. A process calls this before it exits.
    pub fn save(&self) {
        self.ledger.publish();
        if let Err(error) = self.cache.save(&self.ledger, 1) {
            tracing::warn!(%error, "cache not written");
        }
    }
}
