//! Homes whose collector runs in this process: local ones, and those reached through `fm-on.sh`.

use crate::{discovery::Site, hub::Hub, route::Route};
use firstmate::{Home, Queue};
use fleet_proto::{Carrier, Link, Report, Via};
use futures_util::StreamExt;
use std::sync::Arc;

pub(super) async fn local(hub: Arc<Hub>, site: Site) {
    let machine = super::this_machine();
    hub.ledger.update(&site.id, |state| {
        (state.via, state.route, state.machine) =
            (Via::Local.into(), "this machine".into(), machine);
        state.read_only = site.why_read_only();
    });
    collect(
        &hub,
        &site,
        Home::new(&site.root, &site.path, hub.tools.clone()),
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
}

/// It never ends.
pub(super) async fn fallback(hub: &Hub, site: &Site, queue: Queue, why: &NoAgent) {
    let via = if site.relay.is_some() {
        Via::FmOn
    } else {
        Via::Agent
    };
    hub.ledger.update(&site.id, |state| {
        (state.via, state.route, state.agent_version) =
            (via.into(), format!("{}: {why}", via.word()), String::new());
        (state.carrier, state.agent_broken) =
            (Carrier::Ssh.into(), matches!(why, NoAgent::Broken(_)));
        state.read_only = site.why_read_only();
    });
    match &site.relay {
        Some((root, parent)) => {
            collect(
                hub,
                site,
                Home::new(root, parent, hub.tools.clone()).remote_mate(&site.mate, queue),
            )
            .await
        }
        None => {
            let board = hub.ledger.board();
            let label = board
                .home(&site.id)
                .map_or("", |home| &home.state.label)
                .to_owned();
            drop(board);
            let failure = format!(
                "{why}, and no captain here has it as a mate; run `deck agent install {label}`"
            );
            hub.ledger.report(
                &site.id,
                Report {
                    failure,
                    ..Report::default()
                },
            );
            std::future::pending().await
        }
    }
}

async fn collect(hub: &Hub, site: &Site, home: Home) {
    let collector = Arc::new(edge_agent::Collector::start(
        home.clone(),
        hub.home_ref(site),
    ));
    let mut reports = std::pin::pin!(collector.reports());
    let _route = hub.open_route(&site.id, Route::Direct(home, collector));
    while let Some(report) = reports.next().await {
        match report.unreachable {
            true => hub.ledger.set_link(
                &site.id,
                Link::Offline,
                &format!("fm-on.sh: {}", report.failure),
            ),
            false => hub.ledger.report(&site.id, report),
        }
    }
}
