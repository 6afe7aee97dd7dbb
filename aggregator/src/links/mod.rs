//! Keeps one task for each local home and each SSH host, so that each fails and recovers alone.

pub(crate) mod agent;
mod direct;
pub(crate) mod host;

use crate::{
    discovery::{Place, Site},
    hub::Hub,
    rpc::woken,
};
use fleet_proto::{Link, short_hash};
use std::{collections::HashMap, sync::Arc, time::Duration};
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

pub(crate) async fn keep(hub: Arc<Hub>, only: Option<String>) {
    // The cached board is painted before any host is asked.
    tokio::time::sleep(Duration::from_millis(20)).await;
    let mut sites = hub.sites.subscribe();
    let mut running: HashMap<(Place, String), (Vec<Site>, AbortOnDropHandle<()>)> = HashMap::new();
    loop {
        let wanted = groups(&sites.borrow_and_update(), only.as_deref());
        for (_, (sites, _)) in running.extract_if(|key, (sites, _)| wanted.get(key) != Some(sites))
        {
            disconnect(&hub, &sites);
        }
        for (key, sites) in wanted {
            running.entry(key).or_insert_with_key(|(place, _)| {
                let task = match place {
                    Place::Ssh(alias) => {
                        tokio::spawn(host::keep(hub.clone(), alias.clone(), sites.clone()))
                    }
                    _ => tokio::spawn(direct::local(hub.clone(), sites[0].clone())),
                };
                (sites, AbortOnDropHandle::new(task))
            });
        }
        tokio::select! {
            _ = sites.changed() => {}
            () = woken() => {
                // Our own sleep says nothing about the hosts, but their connections are dead.
                tracing::info!("woke from sleep; connecting again");
                for (_, (sites, _)) in running.extract_if(|(place, _), _| *place != Place::Here) {
                    disconnect(&hub, &sites);
                }
            }
        }
    }
}

fn disconnect(hub: &Hub, sites: &[Site]) {
    sites
        .iter()
        .for_each(|site| hub.ledger.set_link(&site.id, Link::Connecting, ""));
}

/// The homes of each task. A label is no reason to start one again, so labels are left out.
fn groups(sites: &[Site], only: Option<&str>) -> HashMap<(Place, String), Vec<Site>> {
    let chosen = only.and_then(|label| {
        sites
            .iter()
            .find(|site| site.label.to_lowercase() == label.to_lowercase())
    });
    let wanted =
        |site: &&Site| chosen.is_none_or(|chosen| site.id == chosen.id || site.id == chosen.parent);
    let mut groups: HashMap<_, Vec<Site>> = HashMap::new();
    for site in sites
        .iter()
        .filter(wanted)
        .filter(|site| !matches!(site.place, Place::DialIn(_)))
    {
        let alone = if site.place == Place::Here {
            site.id.clone()
        } else {
            String::new()
        };
        groups
            .entry((site.place.clone(), alone))
            .or_default()
            .push(Site {
                label: String::new(),
                ..site.clone()
            });
    }
    groups
}
