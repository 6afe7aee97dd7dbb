//! Hosts that dial in. Each speaks only for the homes that it shares, under its token's name.

use super::agent::{Agent, Parting};
use crate::{
    Token, Tokens,
    discovery::{DialInHosts, Location, Place},
    hub::Hub,
    locked,
};
use fleet_model::access::Role;
use fleet_proto::{Carrier, Link, Mismatch, pipe};
use fleet_store::{Shelf, Shelves};
use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{
    io::{AsyncBufRead, AsyncWriteExt},
    task::spawn_blocking,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;

const HOMES: usize = 100;
const HANDSHAKE: Duration = Duration::from_secs(5);
/// After our own start or sleep, a host has this long to come back before it is called offline.
const RETURN: Duration = Duration::from_secs(30);

/// Their tabs are there after a restart, before they have dialled again.
pub(crate) fn remembered(shelves: &Shelves) -> DialInHosts {
    let mut problems = Vec::new();
    let hosts = shelves.load(Shelf::Hosts, &mut problems);
    problems
        .iter()
        .for_each(|problem| tracing::warn!(problem, "hosts not read"));
    hosts
}

pub struct DialIns {
    hub: Arc<Hub>,
    shelves: Shelves,
    /// For each host that has dialled in, what ends its present connection.
    connected: Mutex<HashMap<String, CancellationToken>>,
    /// The hosts that have changed since they were last stored.
    unstored: Mutex<BTreeSet<String>>,
    /// By host, why its last try was turned away.
    turned_away: Mutex<HashMap<String, String>>,
}

fn absent(name: &str, why: &str) -> String {
    format!("{name}: {why}; it returns by itself while `edge-agent --connect` runs there")
}

impl DialIns {
    pub(crate) fn new(hub: Arc<Hub>, shelves: Shelves) -> Self {
        Self {
            hub,
            shelves,
            connected: Mutex::default(),
            unstored: Mutex::default(),
            turned_away: Mutex::default(),
        }
    }

    async fn set_homes(&self, host: &str, homes: Option<Vec<fleet_proto::SharedHome>>) {
        let (hub, name) = (self.hub.clone(), host.to_owned());
        let change = move |hosts: &mut DialInHosts| match homes {
            Some(homes) => drop(hosts.insert(name, homes)),
            None => drop(hosts.remove(&name)),
        };
        let _ = spawn_blocking(move || hub.discover(change)).await;
        locked(&self.unstored).insert(host.into());
    }

    async fn store_changes(&self) {
        let names = std::mem::take(&mut *locked(&self.unstored));
        if names.is_empty() {
            return;
        }
        let (hub, shelves, changed) = (self.hub.clone(), self.shelves.clone(), names.clone());
        let stored = spawn_blocking(move || {
            let mut hosts = hub.dial_in_hosts();
            shelves.save(
                Shelf::Hosts,
                changed
                    .into_iter()
                    .map(|it| (it.clone(), hosts.remove(&it))),
            )
        });
        let failure = stored.await.ok().and_then(Result::err);
        if failure.is_some() {
            locked(&self.unstored).extend(names);
        }
        let notice =
            failure.map(|error| format!("the hosts that dial in are not stored yet: {error}"));
        self.hub.ledger.set_notices("hosts", Vec::from_iter(notice));
    }

    fn locations(&self, wanted: impl Fn(&str) -> bool) -> Vec<Location> {
        let is_wanted = |it: &&Location| matches!(&it.place, Place::DialIn(name) if wanted(name));
        self.hub
            .locations
            .borrow()
            .iter()
            .filter(is_wanted)
            .cloned()
            .collect()
    }

    fn set_link(&self, locations: &[Location], link: Link, problem: &str) {
        for location in locations {
            self.hub.ledger.set_link(&location.id, link, problem);
        }
    }

    /// Stores the hosts, drops the homes of revoked ones, and marks those that have not come back.
    pub async fn keep(&self, tokens: &Tokens) {
        let (mut awake_since, mut woken) = (Instant::now(), Box::pin(crate::rpc::woken()));
        loop {
            if timeout(Duration::from_secs(1), &mut woken).await.is_ok() {
                (awake_since, woken) = (Instant::now(), Box::pin(crate::rpc::woken()));
                locked(&self.connected)
                    .drain()
                    .for_each(|(_, it)| it.cancel());
                for location in self.locations(|_| true) {
                    self.hub.ledger.start_asking_again(&location.id);
                }
            }
            if let Ok(tokens) = tokens.current() {
                let hosts = tokens.iter().filter(|it| it.grant.role == Role::Host);
                let hosts: BTreeSet<&str> = hosts.map(|it| &*it.grant.name).collect();
                for revoked in self.locations(|name| !hosts.contains(name)) {
                    self.set_homes(revoked.place.host(), None).await;
                }
                locked(&self.turned_away).retain(|name, _| hosts.contains(&**name));
                self.show_turned_away();
            }
            self.store_changes().await;
            for location in self.locations(|_| awake_since.elapsed() >= RETURN) {
                if self.hub.ledger.link_of(&location.id) == Link::Connecting {
                    let problem = absent(location.place.host(), "it has not dialled in");
                    self.set_link(&[location], Link::Offline, &problem);
                }
            }
        }
    }

    fn show_turned_away(&self) {
        let mut notices: Vec<String> = locked(&self.turned_away).values().cloned().collect();
        notices.sort();
        self.hub.ledger.set_notices("dial-in", notices);
    }

    /// Serves a host whose token has been checked, until it goes or that is revoked.
    pub async fn serve(
        &self,
        mut io: impl pipe::Io + AsyncBufRead,
        token: &Token,
        tokens: &Tokens,
    ) {
        let name = &token.grant.name;
        let Ok(Ok(mismatch)) = timeout(HANDSHAKE, compare_protocols(&mut io)).await else {
            return;
        };
        let why = match mismatch {
            Mismatch::Older => "its edge-agent is older than this server; upgrade it there",
            Mismatch::Newer => "its edge-agent is newer than this server; upgrade the server",
            Mismatch::None => match Agent::greet(io).await {
                Ok(agent) if agent.hello.homes.len() <= HOMES => {
                    return self.serve_homes(&agent, token, tokens).await;
                }
                Ok(_) => &format!("a host may share at most {HOMES} homes; name fewer there"),
                Err(why) => return tracing::warn!(host = name, why, "no greeting"),
            },
        };
        let problem = format!("{name} is turned away: {why}");
        if !locked(&self.connected).contains_key(name) {
            self.set_link(&self.locations(|it| it == name), Link::Offline, &problem);
        }
        if locked(&self.turned_away)
            .insert(name.clone(), problem)
            .is_none()
        {
            tracing::warn!(host = name, "refused: {why}");
        }
    }

    async fn serve_homes(&self, agent: &Agent, token: &Token, tokens: &Tokens) {
        let (name, replaced) = (&token.grant.name, CancellationToken::new());
        locked(&self.turned_away).remove(name);
        // A laptop that wakes dials again before its old connection is known to be dead.
        if let Some(old) = locked(&self.connected).insert(name.clone(), replaced.clone()) {
            old.cancel();
        }
        tracing::info!(host = name, agent = agent.hello.version, "host connected");
        self.set_homes(name, Some(agent.hello.homes.clone())).await;
        self.store_changes().await;
        let locations = self.locations(|host| host == name);
        let served = agent.serve(&self.hub, &locations, Carrier::DialIn, "TLS, dialled in");
        let why = tokio::select! {
            biased;
            () = replaced.cancelled() => return,
            revoked = tokens.revoked(token) => match revoked {
                Ok(()) => "its token was revoked".into(),
                Err(_) => "the server cannot read its tokens".into(),
            },
            parting = served => match parting {
                Parting::Lost(why) => why,
                Parting::Retired => "its agent was replaced".into(),
            },
        };
        tracing::info!(host = name, why, "host lost");
        locked(&self.connected).remove(name);
        self.set_link(&locations, Link::Offline, &absent(name, &why));
    }
}

/// An agent from before protocols had numbers hangs up at our line.
async fn compare_protocols(io: &mut (impl pipe::Io + AsyncBufRead)) -> std::io::Result<Mismatch> {
    io.write_all(pipe::protocol_line().as_bytes()).await?;
    io.flush().await?;
    let reply = pipe::read_line(io).await.ok().flatten();
    Ok(Mismatch::of(
        reply.and_then(|it| pipe::protocol_in(&it)).unwrap_or(0),
    ))
}
