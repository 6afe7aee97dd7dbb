//! Keeps one task for each local home and each SSH host, so that each fails and recovers alone.

pub(crate) mod agent;
pub(crate) mod dial_in;
mod direct;
pub(crate) mod host;

use crate::{
    discovery::{Location, Place},
    hub::Hub,
    rpc::woken,
};
use fleet_model::board::Board;
use fleet_proto::{now, short_hash};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};
use tokio_util::task::AbortOnDropHandle;

/// `HomeState.machine` for a machine with this secret.
fn machine(secret: &str) -> String {
    if secret.is_empty() {
        String::new()
    } else {
        short_hash(&[secret])
    }
}

/// `HomeState.machine` of the homes on this machine.
pub fn this_machine() -> String {
    static OWN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| machine(&edge_agent::machine_secret()));
    OWN.clone()
}

/// Which homes a process collects.
pub(crate) enum Wanted {
    All,
    Labelled(String),
    /// Those for which something waits, or has waited since the process began.
    Awaited,
}

pub(crate) async fn keep(hub: Arc<Hub>, wanted: Wanted) {
    // The cached board is painted before any host is asked.
    tokio::time::sleep(Duration::from_millis(20)).await;
    let mut locations = hub.locations.subscribe();
    let mut awaited = HashSet::new();
    let mut running: HashMap<(Place, String), (Vec<Location>, AbortOnDropHandle<()>)> =
        HashMap::new();
    loop {
        let (board, follows_receipts) = (hub.ledger.current(), matches!(wanted, Wanted::Awaited));
        awaited.extend(awaited_homes(&board));
        let receipts = board.receipts.clone();
        drop(board);
        let wanted = groups(&chosen(&locations.borrow_and_update(), &wanted, &awaited));
        for (_, (locations, _)) in
            running.extract_if(|key, (locations, _)| wanted.get(key) != Some(locations))
        {
            disconnect(&hub, &locations);
        }
        for (key, locations) in wanted {
            running.entry(key).or_insert_with_key(|(place, _)| {
                let task = match place {
                    Place::Ssh(alias) => {
                        tokio::spawn(host::keep(hub.clone(), alias.clone(), locations.clone()))
                    }
                    _ => tokio::spawn(direct::local(hub.clone(), locations[0].clone())),
                };
                (locations, AbortOnDropHandle::new(task))
            });
        }
        tokio::select! {
            _ = locations.changed() => {}
            () = hub.ledger.receipts_differ_from(&receipts), if follows_receipts => {}
            () = woken() => {
                // Our own sleep says nothing about the hosts, but their connections are dead, and
                // what was read of any home is old.
                tracing::info!("woke from sleep; connecting again");
                for (_, (locations, _)) in running.drain() {
                    disconnect(&hub, &locations);
                }
            }
        }
    }
}

fn disconnect(hub: &Hub, locations: &[Location]) {
    locations
        .iter()
        .for_each(|location| hub.ledger.start_asking_again(&location.id));
}

fn awaited_homes(board: &Board) -> impl Iterator<Item = String> {
    let receipts = board.receipts.iter().filter(|it| it.needs_a_courier(now()));
    receipts.map(|receipt| receipt.home().to_owned())
}

/// The wanted homes with their parents, through which a mate may be reached.
fn chosen(all: &[Location], wanted: &Wanted, awaited: &HashSet<String>) -> Vec<Location> {
    let named: Vec<&Location> = match wanted {
        Wanted::All => return all.into(),
        Wanted::Labelled(label) => {
            match all
                .iter()
                .find(|it| it.label.to_lowercase() == label.to_lowercase())
            {
                Some(location) => vec![location],
                None => return all.into(),
            }
        }
        Wanted::Awaited => all.iter().filter(|it| awaited.contains(&it.id)).collect(),
    };
    // A host's homes are taken together, as adding one later would cut a send to another.
    let takes_hosts = matches!(wanted, Wanted::Awaited);
    let is_wanted = |it: &&Location| {
        named.iter().any(|named| {
            let shares_host = it.place == named.place && it.place != Place::Here;
            it.id == named.id || it.id == named.parent || (takes_hosts && shares_host)
        })
    };
    all.iter().filter(is_wanted).cloned().collect()
}

/// The homes of each task. A label is no reason to start one again, so labels are left out.
fn groups(locations: &[Location]) -> HashMap<(Place, String), Vec<Location>> {
    let mut groups: HashMap<_, Vec<Location>> = HashMap::new();
    for location in locations
        .iter()
        .filter(|location| !matches!(location.place, Place::DialIn(_)))
    {
        let alone = if location.place == Place::Here {
            location.id.clone()
        } else {
            String::new()
        };
        groups
            .entry((location.place.clone(), alone))
            .or_default()
            .push(Location {
                label: String::new(),
                unread_mates: Vec::new(),
                ..location.clone()
            });
    }
    groups
}
