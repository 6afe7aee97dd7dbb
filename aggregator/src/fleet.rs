//! The one interface to a fleet, whether this process collects it or a team server does.

use crate::{
    Board, Card, Settings,
    access::Collected,
    cache::Cache,
    database::{Database, Mode, old_receipts::OldReceipts, person},
    delivery::{AuditLog, Denials, Dispatcher},
    discovery::DialInHosts,
    hub::Hub,
    journal::Journal,
    ledger::Ledger,
    links,
    notifier::Notifier,
    records::Records,
    team::Client,
};
use fleet_model::{needs::Need, rules};
use fleet_proto::{
    Action, Happening, HistoryRequest, Look, Order, Receipt, Sight, look, tls::Invitation,
};
use std::{path::Path, sync::Arc};
use tokio::{sync::watch, task::JoinSet};

const DATABASE: &str = "deck.db";

/// How much a process does for the fleet.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Duty {
    /// Shows the cache, and asks no one.
    Cached,
    /// Collects the home with this label, or every home.
    Visit(Option<String>),
    /// Collects every home, and delivers what is held or waits.
    Deliver,
    /// Collects every home, delivers held answers, keeps the history and notifies.
    Attend { has_bell: bool },
}

enum Backend {
    Embedded(Arc<Dispatcher>),
    Team(Arc<Client>),
}

/// What either backend works with.
struct Parts {
    ledger: Arc<Ledger>,
    cache: Arc<Cache>,
    records: Arc<Records>,
    journal: Arc<Journal>,
}

impl Parts {
    fn open(
        settings: &Settings,
        cache: Cache,
        state: &Path,
        old_receipts: Option<OldReceipts>,
    ) -> Self {
        let (ledger, database) = (
            Arc::new(Ledger::new(settings.policy())),
            Database::at(state.join(DATABASE)),
        );
        Self {
            cache: Arc::new(cache),
            records: Records::open(database.clone(), old_receipts, ledger.clone()),
            journal: Journal::new(database, ledger.clone(), settings.history_days),
            ledger,
        }
    }
}

/// Works in the background, on the current tokio runtime, until it is dropped.
pub struct Fleet {
    parts: Parts,
    backend: Backend,
    account: String,
    tasks: JoinSet<()>,
}

impl Fleet {
    /// Collects the fleet in this process.
    pub fn embedded(settings: &Settings, duty: Duty) -> Self {
        let (state, hosts) = (settings.state_dir(), DialInHosts::new());
        Self::collecting(settings, duty, &state, AuditLog::default(), hosts).0
    }

    pub(crate) fn collecting(
        settings: &Settings,
        duty: Duty,
        state: &Path,
        audit: AuditLog,
        hosts: DialInHosts,
    ) -> (Self, Collected) {
        fleet_os::files::raise_descriptor_limit();
        let cache = Cache::new(settings.surroundings.cache.join("homes"));
        let old_receipts = OldReceipts {
            dir: state.join("receipts"),
        };
        let parts = Parts::open(settings, cache, state, Some(old_receipts));
        let hub = Arc::new(Hub::new(
            settings.clone(),
            parts.ledger.clone(),
            parts.cache.clone(),
            hosts,
        ));
        let denials = Denials::new(audit.clone());
        let dispatcher = Dispatcher::new(hub.clone(), parts.records.clone(), audit);
        let collected = Collected {
            dispatcher: dispatcher.clone(),
            journal: parts.journal.clone(),
            denials,
        };
        let mut fleet = Self::start(
            settings,
            &duty,
            parts,
            Backend::Embedded(dispatcher.clone()),
        );
        let only = match duty {
            Duty::Cached => return (fleet, collected),
            Duty::Visit(label) => label,
            Duty::Deliver | Duty::Attend { .. } => {
                fleet.tasks.spawn(dispatcher.clone().keep_delivering());
                fleet.tasks.spawn(dispatcher.keep_reading_inboxes());
                None
            }
        };
        fleet.tasks.spawn(links::keep(hub.clone(), only));
        fleet.tasks.spawn(hub.keep_discovering());
        (fleet, collected)
    }

    /// Follows a team server's board.
    pub fn team(settings: &Settings, address: &str, invitation: Invitation, duty: Duty) -> Self {
        let cache = Cache::new(Client::cache_dir(settings, address));
        let parts = Parts::open(settings, cache, &Client::state_dir(settings, address), None);
        let (ledger, records) = (parts.ledger.clone(), parts.records.clone());
        let client = Arc::new(Client::new(
            settings,
            address,
            invitation,
            ledger,
            records,
            &parts.cache,
        ));
        let mut fleet = Self::start(settings, &duty, parts, Backend::Team(client.clone()));
        if duty != Duty::Cached {
            fleet.tasks.spawn(client.clone().keep());
        }
        if let Duty::Attend { .. } = duty {
            fleet.tasks.spawn(client.keep_settling());
        }
        fleet
    }

    fn start(settings: &Settings, duty: &Duty, parts: Parts, backend: Backend) -> Self {
        let (ledger, mut tasks) = (&parts.ledger, JoinSet::new());
        ledger.publish();
        tasks.spawn(ledger.clone().keep_publishing());
        tasks.spawn(parts.cache.clone().keep_saving(ledger.clone()));
        if *duty != Duty::Cached {
            tasks.spawn(parts.records.clone().keep_following());
        }
        if let Duty::Attend { has_bell } = duty {
            let notifier = Notifier::start(settings.clone(), ledger.clone(), *has_bell);
            tasks.spawn(parts.journal.clone().keep(notifier));
        }

        Self {
            account: settings.account_name().into(),
            parts,
            backend,
            tasks,
        }
    }

    /// The latest board. A slow reader skips versions.
    pub fn boards(&self) -> watch::Receiver<Arc<Board>> {
        self.parts.ledger.subscribe()
    }

    /// Reads something from the home with this id.
    pub async fn look(&self, home: &str, what: look::What) -> Result<Sight, String> {
        match &self.backend {
            Backend::Embedded(dispatcher) => dispatcher.hub.look(home, Look::at(what)).await,
            Backend::Team(client) => client.look(home, Look::at(what)).await,
        }
    }

    /// Acts in the home with this id. `Err` means that nothing was sent, and there is no receipt.
    pub async fn submit(&self, home: &str, action: Action, hold: bool) -> Result<Receipt, String> {
        // The time comes first, so that receipts of one second keep their order.
        let nanosecond = jiff::Timestamp::now().subsec_nanosecond();
        let order = Order {
            id: format!("{nanosecond:08x}{}", fleet_proto::random_hex(4)),
            home: home.into(),
            action: Some(action),
            hold,
        };
        let receipt = match &self.backend {
            Backend::Embedded(dispatcher) => {
                dispatcher.submit(order, &self.account).await.map_err(said)
            }
            Backend::Team(client) => client.submit(order, &self.account).await,
        };
        // Whoever gets the receipt finds it on the board.
        self.parts.ledger.current();
        receipt
    }

    /// Withdraws a held answer.
    pub async fn cancel(&self, receipt: &str) -> Result<Receipt, String> {
        match &self.backend {
            Backend::Embedded(dispatcher) => dispatcher
                .cancel(receipt, &self.account)
                .await
                .map_err(said),
            Backend::Team(client) => client.cancel(receipt).await,
        }
    }

    /// Finds out what can be of the receipts that await word, and returns the board with that on
    /// it.
    pub async fn check_receipts(&self) -> Arc<Board> {
        match &self.backend {
            Backend::Embedded(dispatcher) => dispatcher.read_inboxes().await,
            Backend::Team(client) => client.settle().await,
        }
        self.parts.ledger.current()
    }

    /// What has happened, oldest first. A team board's is the server's, if that can be asked.
    pub async fn history(&self, wanted: HistoryRequest) -> Result<Vec<Happening>, String> {
        if let Backend::Team(client) = &self.backend
            && let Ok(history) = client.history(wanted.clone()).await
        {
            return Ok(history);
        }
        self.parts.journal.history(wanted).await.map_err(said)
    }

    /// Takes a need off this person's list.
    pub async fn dismiss(&self, need: &Need) -> Result<(), String> {
        let key = need.full_key();
        let dismissed = self
            .parts
            .records
            .commit(move |it| person::dismiss(it, &key));
        dismissed.await.map_err(said)
    }

    /// Notes that these cards have been printed or drawn, with whatever they ask.
    pub async fn note_shown(&self, cards: &[Arc<Card>]) -> Result<(), String> {
        let shown: Vec<_> = cards.iter().filter_map(rules::asked_by).collect();
        if shown.is_empty() {
            return Ok(());
        }
        let noted = self
            .parts
            .records
            .database
            .run(Mode::Write, move |transaction| {
                shown.iter().try_for_each(|(call, question)| {
                    person::note_shown(transaction, call, question)
                })
            });
        noted.await.map_err(said)
    }

    /// What this card asked when it was last printed or drawn.
    pub async fn last_shown(&self, card: &Arc<Card>) -> Result<Option<String>, String> {
        let Some((call, _)) = rules::asked_by(card) else {
            return Ok(None);
        };
        self.parts
            .records
            .database
            .run(Mode::Read, move |it| person::last_shown(it, &call))
            .await
            .map_err(said)
    }

    /// Writes the cache now. A process calls this before it exits.
    pub fn save(&self) {
        self.parts.ledger.publish();
        if let Err(error) = self.parts.cache.save(&self.parts.ledger, 1) {
            tracing::warn!(%error, "cache not written");
        }
    }
}

fn said(error: impl std::error::Error) -> String {
    error.to_string()
}
