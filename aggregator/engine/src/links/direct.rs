//! Homes whose collector runs in this process: local ones, and those reached through `fm-on.sh`.

use crate::{discovery::Location, hub::Hub, route::Route};
use firstmate::{Home, Queue};
use fleet_model::words;
use fleet_proto::{Carrier, Link, Mismatch, Report, Via};
use futures_util::StreamExt;
use std::sync::Arc;

pub(super) async fn local(hub: Arc<Hub>, location: Location) {
    let machine = super::this_machine();
    hub.ledger.update(&location.id, |state| {
        (state.via, state.route, state.machine) =
            (Via::Local.into(), "this machine".into(), machine);
        state.read_only = location.why_read_only();
    });
    collect(
        &hub,
        &location,
        Home::new(&location.root, &location.path, hub.tools.clone()),
    )
    .await;
}

/// Why no agent serves a host.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum NoAgent {
    #[error("no edge-agent is installed")]
    NotInstalled,
    #[error("edge-agent does not start ({0})")]
    Broken(String),
    /// With its version.
    #[error("its edge-agent {1} is of {other} protocol", other = words::other_protocol(*.0))]
    OtherProtocol(Mismatch, String),
}

/// It never ends.
pub(super) async fn fallback(hub: &Hub, location: &Location, queue: Queue, why: &NoAgent) {
    let via = if location.relay.is_some() {
        Via::FmOn
    } else {
        Via::Agent
    };
    let (mismatch, version) = match why {
        NoAgent::OtherProtocol(mismatch, version) => (*mismatch, version.clone()),
        NoAgent::NotInstalled | NoAgent::Broken(_) => Default::default(),
    };
    hub.ledger.update(&location.id, |state| {
        (state.via, state.route) = (via.into(), format!("{}: {why}", via.word()));
        (state.agent_mismatch, state.agent_version) = (mismatch.into(), version);
        (state.carrier, state.agent_broken) =
            (Carrier::Ssh.into(), matches!(why, NoAgent::Broken(_)));
        state.read_only = location.why_read_only();
    });
    match &location.relay {
        Some((root, parent)) => {
            collect(
                hub,
                location,
                Home::new(root, parent, hub.tools.clone()).remote_mate(&location.mate, queue),
            )
            .await
        }
        None => {
            let label = hub.ledger.board().label_of(&location.id).to_owned();
            let remedy = words::how_to_get_an_agent(mismatch, &label);
            let failure = format!("{why}, and no captain here has it as a mate; {remedy}");
            hub.ledger.report(
                &location.id,
                Report {
                    failure,
                    ..Report::default()
                },
            );
            std::future::pending().await
        }
    }
}

async fn collect(hub: &Hub, location: &Location, home: Home) {
    let collector = Arc::new(edge_agent::Collector::start(
        home.clone(),
        hub.home_ref(location),
    ));
    let mut reports = std::pin::pin!(collector.reports());
    let _route = hub.open_route(&location.id, Route::Direct(home, collector));
    while let Some(report) = reports.next().await {
        match report.unreachable {
            true => hub.ledger.set_link(
                &location.id,
                Link::Offline,
                &format!("fm-on.sh: {}", report.failure),
            ),
            false => hub.ledger.report(&location.id, report),
        }
    }
}
