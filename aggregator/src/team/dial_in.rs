//! Hosts that dial in. Each speaks only for the homes that it offers, under its token's name.

use super::{
    shared::{FULL, HANDSHAKE, Server},
    tokens::Token,
};
use crate::{
    discovery::{DialInHosts, Place, Site},
    links::agent::{Agent, Parting},
    locked, store,
};
use fleet_model::access::Role;
use fleet_proto::{Carrier, Link, pipe};
use std::{net::IpAddr, path::Path, time::Duration};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    task::spawn_blocking,
    time::{Instant, timeout},
};
use tokio_util::sync::CancellationToken;
use tonic::Code;

const HOMES: usize = 100;
/// After our own start or sleep, a host has this long to come back before it is called offline.
const RETURN: Duration = Duration::from_secs(30);

/// Their tabs are there after a restart, before they have dialled again.
pub(super) fn remembered(file: &Path) -> DialInHosts {
    let read = store::read(file).inspect_err(|error| tracing::warn!(%error, "hosts not read"));
    read.ok().flatten().unwrap_or_default()
}

async fn change(server: &Server, change: impl FnOnce(&mut DialInHosts) + Send + 'static) {
    let (hub, file) = (server.hub().clone(), server.hosts_file.clone());
    let written = spawn_blocking(move || store::write(&file, &hub.discover(change)));
    if let Ok(Err(error)) = written.await {
        tracing::warn!(%error, "hosts not written");
    }
}

fn sites(server: &Server, wanted: impl Fn(&str) -> bool) -> Vec<Site> {
    let sites = server.hub().sites.borrow();
    sites
        .iter()
        .filter(|site| matches!(&site.place, Place::DialIn(name) if wanted(name)))
        .cloned()
        .collect()
}

fn absent(name: &str, why: &str) -> String {
    format!("{name}: {why}; it returns by itself while `edge-agent --connect` runs there")
}

/// Drops the homes of revoked hosts, and marks those that have not come back.
pub(super) async fn keep_list(server: &Server) {
    let ledger = &server.hub().ledger;
    let (mut awake_since, mut woken) = (Instant::now(), Box::pin(crate::rpc::woken()));
    loop {
        if timeout(Duration::from_secs(1), &mut woken).await.is_ok() {
            (awake_since, woken) = (Instant::now(), Box::pin(crate::rpc::woken()));
            locked(&server.connected_hosts)
                .drain()
                .for_each(|(_, connection)| connection.cancel());
            sites(server, |_| true)
                .iter()
                .for_each(|site| ledger.set_link(&site.id, Link::Connecting, ""));
        }
        let Ok(tokens) = server.gate.tokens.current() else {
            continue;
        };
        let valid = move |name: &str| {
            tokens
                .iter()
                .any(|token| token.grant.name == name && token.grant.role == Role::Host)
        };
        if !sites(server, |name| !valid(name)).is_empty() {
            change(server, move |hosts| hosts.retain(|name, _| valid(name))).await;
        }
        for site in sites(server, |_| awake_since.elapsed() >= RETURN) {
            if ledger.link_of(&site.id) == Link::Connecting {
                ledger.set_link(
                    &site.id,
                    Link::Offline,
                    &absent(site.place.host(), "it has not dialled in"),
                );
            }
        }
    }
}

pub(super) async fn host(server: &Server, connection: impl pipe::Io, peer: IpAddr, surplus: bool) {
    let (connection, _cut) = pipe::cuttable(connection);
    let mut connection = BufReader::new(connection);
    let Ok(Ok(Some(secret))) = timeout(HANDSHAKE, pipe::read_line(&mut connection)).await else {
        return;
    };
    // The agent gives up at a line that starts with "refused", and tries again after any other.
    let admitted = match server.gate.admit(&secret, peer) {
        _ if surplus => Err(FULL.to_owned()),
        Ok(token) if token.grant.role == Role::Host => Ok(token),
        Ok(_) => Err("refused: that is not a host's token; ask for one with --role host".into()),
        Err(status) if status.code() == Code::Unavailable => Err(status.message().into()),
        Err(status) => Err(format!("refused: {}", status.message())),
    };
    let reply = format!(
        "{}\n",
        admitted.as_ref().map_or_else(String::as_str, |_| "ok")
    );
    let _ = connection
        .write_all(reply.as_bytes())
        .await
        .and(connection.flush().await);
    let Ok(token) = admitted else { return };
    match Agent::greet(connection).await {
        Ok(agent) if agent.hello.homes.len() <= HOMES => attend(server, &token, &agent).await,
        Ok(_) => tracing::warn!(
            host = token.grant.name,
            "refused: a host may offer at most {HOMES} homes"
        ),
        Err(why) => tracing::warn!(host = token.grant.name, why, "no greeting"),
    }
}

async fn attend(server: &Server, token: &Token, agent: &Agent) {
    let (name, hub, replaced) = (&token.grant.name, server.hub(), CancellationToken::new());
    // A laptop that wakes dials again before its old connection is known to be dead.
    if let Some(old) = locked(&server.connected_hosts).insert(name.clone(), replaced.clone()) {
        old.cancel();
    }
    tracing::info!(host = name, agent = agent.hello.version, "host connected");
    let (host, offers) = (name.clone(), agent.hello.homes.clone());
    change(server, |hosts| drop(hosts.insert(host, offers))).await;
    let sites = sites(server, |host| host == name);
    let why = tokio::select! {
        biased;
        () = replaced.cancelled() => return,
        () = server.gate.tokens.revoked(token) => "its token was revoked".into(),
        parting = agent.serve(hub, &sites, Carrier::DialIn, "TLS, dialled in") => match parting {
            Parting::Lost(why) => why,
            Parting::Retired => "its agent was replaced".into(),
        },
    };
    tracing::info!(host = name, why, "host lost");
    sites.iter().for_each(|site| {
        hub.ledger
            .set_link(&site.id, Link::Offline, &absent(name, &why))
    });
}
