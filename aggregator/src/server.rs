//! Accepts TLS connections within the server's limits, and hands each to its service.

use crate::{
    gate::Gate,
    hosts,
    identity::Identity,
    service::Session,
    shared::{CONNECTIONS, HANDSHAKE, Server},
};
use anyhow::{Context, Result};
use fleet_engine::{Engine, Fleet, Settings, Tokens};
use fleet_proto::{pipe, team_server::TeamServer, tls};
use fleet_web::{Devices, Listener};
use std::{net::IpAddr, sync::Arc, time::Duration};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status, body::Body, codegen::http, service::Routes};
use tower::ServiceExt;

/// Connections over the limit that are kept long enough to be told so.
const SURPLUS: usize = 32;
const STREAMS: u32 = 16;

/// How long a connection may stay without showing a valid token, as a health check does.
const STRANGER: Duration = Duration::from_secs(10);
/// Time for a last refusal to be read.
const FAREWELL: Duration = Duration::from_millis(600);

pub(crate) async fn serve(
    settings: Settings,
    tokens: Tokens,
    listen: &str,
    web: Option<&str>,
) -> Result<()> {
    let stop = edge_agent::stop_signal();
    let identity = Identity::load(&settings, &tokens).await?;
    let listener = TcpListener::bind(listen).await.with_context(|| {
        format!("cannot listen on {listen}; give another HOST:PORT with --listen")
    })?;
    let (engine, dial_ins) = Engine::serve_team(&settings);
    let fleet = engine.door().own_fleet();
    tokens.tie_labels(&fleet.board()).await?;
    let web = match web {
        Some(listen) => {
            let (listener, devices) = (
                Listener::bind(&settings.web, listen).await?,
                Devices::of_team(&settings),
            );
            Some(
                fleet_web::Server::start(&settings, listener, engine.door(), devices, false)
                    .await?,
            )
        }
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
        door: engine.door().clone(),
        dial_ins,
        gate: Gate::new(tokens),
        acceptor: identity.acceptor(&[tls::ALPN_CLIENT, tls::ALPN_HOST])?,
    });
    tokio::select! {
        () = accept(&listener, &server) => {}
        () = server.dial_ins.keep(&server.gate.tokens) => {}
        () = keep_tying_labels(&server.gate.tokens, &fleet) => {}
        () = identity.follow_renewals() => {}
        () = stop => {}
    }
    if let Some(web) = web {
        web.finish().await;
    }
    // A send that is cut short stays "sending" on disk, and is settled at the next start.
    engine.save();
    tracing::info!("stopped");
    Ok(())
}

/// A token may name a home that is not on the board yet.
async fn keep_tying_labels(tokens: &Tokens, fleet: &Fleet) {
    loop {
        sleep(Duration::from_secs(1)).await;
        if let Err(error) = tokens.tie_labels(&fleet.board()).await {
            tracing::debug!(%error, "labels not tied");
        }
    }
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
        return hosts::welcome(&server, connection, peer, surplus).await;
    }
    let ((member, mut members), dismiss) = (watch::channel(None), CancellationToken::new());
    let session = Session {
        server: server.clone(),
        peer,
        surplus,
        member,
        dismiss: dismiss.clone(),
    };
    let team = TeamServer::new(session).max_decoding_message_size(fleet_proto::REQUEST_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<TeamServer<Session>>().await;
    let routes = Routes::new(team).add_service(health).prepare();
    let route =
        ServiceExt::<http::Request<pipe::Incoming>>::map_response(routes, explain_unknown_call);
    let outstayed = async {
        let shown = async {
            members
                .wait_for(Option::is_some)
                .await
                .ok()
                .and_then(|token| token.clone())
        };
        if let Ok(Some(token)) = timeout(STRANGER, shown).await {
            let _ = server.gate.tokens.revoked(&token).await;
        }
    };
    let farewell = async {
        dismiss.run_until_cancelled(outstayed).await;
        sleep(FAREWELL).await;
    };
    tokio::select! {
        () = pipe::serve(connection, route, STREAMS) => {}
        () = farewell => {}
    }
}

/// tonic gives no words with it, and a deck of another protocol shows those that it gets.
fn explain_unknown_call(response: http::Response<Body>) -> http::Response<Body> {
    match Status::from_header_map(response.headers()) {
        Some(status) if status.code() == Code::Unimplemented => {
            let (version, protocol) = (edge_agent::VERSION, fleet_proto::PROTOCOL);
            let why = format!(
                "this server, {version} of protocol {protocol}, has no such call; upgrade this deck"
            );
            Status::unimplemented(why).into_http()
        }
        _ => response,
    }
}
