//! Accepts TLS connections within the server's limits, and hands each to its service.

use super::{
    dial_in,
    gate::Gate,
    identity::Identity,
    service::Session,
    shared::{CONNECTIONS, HANDSHAKE, Server},
    tokens::Tokens,
};
use crate::{Duty, Fleet, Settings, delivery::AuditLog, web};
use anyhow::{Context, Result};
use fleet_proto::{history_server::HistoryServer, pipe, team_server::TeamServer, tls};
use std::{net::IpAddr, sync::Arc, time::Duration};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tonic::{body::Body, codegen::http};
use tower::ServiceExt;

/// Connections over the limit that are kept long enough to be told so.
const SURPLUS: usize = 32;
const STREAMS: u32 = 16;
const REQUEST_BYTES: usize = 64 << 10;

/// How long a connection may stay without showing a valid token, as a health check does.
const STRANGER: Duration = Duration::from_secs(10);
/// Time for a last refusal to be read.
const FAREWELL: Duration = Duration::from_millis(600);

pub(super) async fn serve(
    settings: Settings,
    tokens: Tokens,
    listen: &str,
    web: Option<&str>,
) -> Result<()> {
    let stop = edge_agent::stop_signal();
    let (dir, identity) = (
        super::server_dir(&settings),
        Identity::load(&settings).await?,
    );
    tokens.current()?;
    let listener = TcpListener::bind(listen).await.with_context(|| {
        format!("cannot listen on {listen}; give another HOST:PORT with --listen")
    })?;
    let (audit, hosts_file) = (
        AuditLog(Some(dir.join("audit.jsonl"))),
        dir.join("hosts.json"),
    );
    let (duty, hosts) = (
        Duty::Attend { has_bell: false },
        dial_in::remembered(&hosts_file),
    );
    let (fleet, collected) = Fleet::collecting(&settings, duty, &dir, audit, hosts);
    let web = match web {
        Some(listen) => Some(web::Server::for_team(&settings, collected.clone(), listen).await?),
        None => None,
    };
    if let Some(web) = &web {
        tracing::info!(url = web.url(), "serving browsers");
    }
    tracing::info!(
        address = %listener.local_addr()?,
        fingerprint = identity.fingerprint(),
        version = edge_agent::VERSION,
        "listening"
    );
    let server = Arc::new(Server {
        fleet: collected,
        gate: Gate::new(tokens),
        hosts_file,
        connected_hosts: Default::default(),
        acceptor: identity.acceptor(&[tls::ALPN_CLIENT, tls::ALPN_HOST])?,
    });
    tokio::select! {
        () = accept(&listener, &server) => {}
        () = dial_in::keep_list(&server) => {}
        () = stop => {}
    }
    if let Some(web) = web {
        web.finish().await;
    }
    // A send that is cut short stays "sending" on disk, and is settled at the next start.
    fleet.save();
    tracing::info!("stopped");
    Ok(())
}

async fn accept(listener: &TcpListener, server: &Arc<Server>) {
    let (seats, standing_room) = (
        Arc::new(Semaphore::new(CONNECTIONS)),
        Arc::new(Semaphore::new(SURPLUS)),
    );
    loop {
        let Ok((tcp, peer)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let seat = seats.clone().try_acquire_owned();
        let surplus = seat.is_err();
        if let Ok(place) = seat.or_else(|_| standing_room.clone().try_acquire_owned()) {
            let server = server.clone();
            tokio::spawn(async move {
                welcome(server, tcp, peer.ip(), surplus).await;
                drop(place);
            });
        }
    }
}

async fn welcome(server: Arc<Server>, tcp: TcpStream, peer: IpAddr, surplus: bool) {
    let _ = tcp.set_nodelay(true);
    let Ok(Ok(connection)) = timeout(HANDSHAKE, server.acceptor.accept(tcp)).await else {
        return;
    };
    if connection.get_ref().1.alpn_protocol() == Some(tls::ALPN_HOST) {
        return dial_in::host(&server, connection, peer, surplus).await;
    }
    let ((member, mut members), dismiss) = (watch::channel(None), CancellationToken::new());
    let session = Session {
        server: server.clone(),
        peer,
        surplus,
        member,
        dismiss: dismiss.clone(),
    };
    let session = Arc::new(session);
    let team = TeamServer::from_arc(session.clone()).max_decoding_message_size(REQUEST_BYTES);
    let history = HistoryServer::from_arc(session).max_decoding_message_size(REQUEST_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<TeamServer<Session>>().await;
    let route = tower::service_fn(move |request: http::Request<Body>| {
        let (team, history, health) = (team.clone(), history.clone(), health.clone());
        async move {
            if request.uri().path().starts_with("/grpc.health.v1.") {
                health.oneshot(request).await
            } else if request.uri().path().starts_with("/fleetdeck.v1.History/") {
                history.oneshot(request).await
            } else {
                team.oneshot(request).await
            }
        }
    });
    let outstayed = async {
        let shown = async {
            members
                .wait_for(Option::is_some)
                .await
                .ok()
                .and_then(|token| token.clone())
        };
        if let Ok(Some(token)) = timeout(STRANGER, shown).await {
            server.gate.tokens.revoked(&token).await;
        }
    };
    let farewell = async {
        dismiss.run_until_cancelled(outstayed).await;
        sleep(FAREWELL).await;
    };
    let (connection, _cut) = pipe::cuttable(connection);
    tokio::select! {
        () = pipe::serve(connection, route, STREAMS) => {}
        () = farewell => {}
    }
}
