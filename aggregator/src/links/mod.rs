//! Keeps one task for each local home and each SSH host, so that each fails and recovers alone.

pub(crate) mod agent;
mod direct;
pub(crate) mod host;

use crate::{
    discovery::{Place, Site},
    hub::Hub,
};
use fleet_proto::{agent_client::AgentClient, *};
use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, SystemTime},
};
use tokio_util::task::AbortOnDropHandle;
use tonic::{Code, Status, transport::Channel};

/// A gap this long between two ticks of the clock means that this process was asleep or stopped.
const NAP: Duration = Duration::from_secs(12);
/// Longer than the longest of Firstmate's commands, which is a relaunch or a checkup's walk.
const LONGEST_CALL: Duration = Duration::from_secs(240);

/// The way to a home while it is connected.
#[derive(Clone)]
pub(crate) enum Route {
    /// Its collector is in this process.
    Direct(firstmate::Home, Arc<edge_agent::Collector>),
    Agent(AgentClient<Channel>, HomeRef, Arc<Hello>),
}

impl Route {
    pub(crate) async fn look(&self, look: Look) -> Result<Sight, String> {
        let mut sight = match self {
            Self::Direct(home, collector) => {
                if let Some(look::What::Refresh(_)) = look.what {
                    collector.refresh();
                }
                edge_agent::look(home, &look).await?
            }
            Self::Agent(client, home, _) => {
                let request = LookRequest {
                    home: Some(home.clone()),
                    look: Some(look),
                };
                within(LONGEST_CALL, client.clone().look(request))
                    .await
                    .map_err(|status| cause(&status))?
            }
        };
        sight.scrub();
        Ok(sight)
    }

    pub(crate) async fn act(&self, action: &Action, receipt: &str) -> Outcome {
        let mut outcome = match self {
            Self::Direct(home, _) => edge_agent::act(home, action, receipt).await,
            Self::Agent(_, _, hello)
                if !hello
                    .abilities
                    .iter()
                    .any(|ability| ability == action.verb()) =>
            {
                Outcome::refused(format!(
                    "the agent there cannot {}; upgrade it with `deck agent install`",
                    action.verb()
                ))
            }
            Self::Agent(client, home, _) => {
                let request = ActRequest {
                    home: Some(home.clone()),
                    action: Some(action.clone()),
                    receipt: receipt.into(),
                };
                within(LONGEST_CALL, client.clone().act(request))
                    .await
                    .unwrap_or_else(|status| match status.code() {
                        Code::PermissionDenied | Code::InvalidArgument | Code::Unimplemented => {
                            Outcome::refused(cause(&status))
                        }
                        _ => Outcome::unknown(format!(
                            "the link failed while sending ({})",
                            cause(&status)
                        )),
                    })
            }
        };
        outcome.scrub();
        outcome
    }
}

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

pub(crate) async fn within<T>(
    limit: Duration,
    call: impl Future<Output = Result<tonic::Response<T>, Status>>,
) -> Result<T, Status> {
    let late = |_| Status::deadline_exceeded(format!("no answer within {} s", limit.as_secs()));
    Ok(tokio::time::timeout(limit, call)
        .await
        .map_err(late)??
        .into_inner())
}

/// A status in words for a person. Those of a broken pipe are not.
pub(crate) fn cause(status: &Status) -> String {
    match std::error::Error::source(status) {
        Some(_) => "the connection was lost".into(),
        None => text::brief(&text::line(status.message()), 300),
    }
}

/// Waits of 0.5 s at first and about 8 s at last, with jitter so that hosts do not return in step.
pub(crate) fn backoff() -> impl Iterator<Item = Duration> + Send {
    use backon::BackoffBuilder;
    let builder = backon::ExponentialBuilder::new()
        .with_jitter()
        .without_max_times();
    builder
        .with_min_delay(Duration::from_millis(500))
        .with_max_delay(Duration::from_secs(5))
        .build()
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
        .filter(|site| !matches!(site.place, Place::Guest(_)))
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

pub(crate) async fn woken() {
    loop {
        let before = SystemTime::now();
        tokio::time::sleep(Duration::from_secs(1)).await;
        if before.elapsed().is_ok_and(|gap| gap >= NAP) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn backoff_starts_low_and_stays_bounded() {
        let waits: Vec<f32> = super::backoff()
            .take(200)
            .map(|wait| wait.as_secs_f32())
            .collect();
        assert!(
            waits[0] <= 1.0 && waits.iter().all(|wait| (0.5..=10.0).contains(wait)),
            "{waits:?}"
        );
        assert!(
            waits[100..].windows(2).any(|pair| pair[0] != pair[1]),
            "no jitter"
        );
    }
}
