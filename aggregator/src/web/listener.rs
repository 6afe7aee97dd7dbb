//! Accepts browsers' connections within the limit, over TLS if there is a certificate.

use super::address::Address;
use crate::{settings::WebSettings, team::Identity};
use anyhow::{Context, Result};
use axum::{Extension, Router};
use fleet_os::files;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use std::{net::IpAddr, path::PathBuf, sync::Arc, time::Duration};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    sync::Semaphore,
    task::{JoinSet, spawn_blocking},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tower::Layer;

const CONNECTIONS: usize = 512;
const HANDSHAKE: Duration = Duration::from_secs(5);
/// How long a connection may take over a request's headers, or stay idle.
const HEADER_PATIENCE: Duration = Duration::from_secs(15);
const HEADER_BYTES: usize = 32 << 10;

/// The address that a connection comes from. Behind a proxy it is the proxy's.
#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

pub(super) struct Listener {
    tcp: TcpListener,
    pub(super) address: Arc<Address>,
    certificate: Option<Certificate>,
}

/// It is apart from the one that invitations pin, so it can be renewed at any time.
#[derive(Clone)]
struct Certificate {
    files: [PathBuf; 2],
    stamps: [Option<u64>; 2],
    acceptor: TlsAcceptor,
}

impl Certificate {
    fn read(files: [PathBuf; 2]) -> Result<Self> {
        let stamps = files.each_ref().map(|file| files::stamp(file));
        let acceptor = Identity::read(&files[0], &files[1])?.acceptor(&[b"http/1.1"])?;
        Ok(Self {
            files,
            stamps,
            acceptor,
        })
    }

    /// While a renewal has replaced only one of the files, the old pair goes on serving.
    fn renewed(self) -> Self {
        if self.files.each_ref().map(|file| files::stamp(file)) == self.stamps {
            return self;
        }
        Self::read(self.files.clone()).unwrap_or(self)
    }
}

impl Listener {
    pub(super) async fn bind(settings: &WebSettings, listen: &str) -> Result<Self> {
        let cannot_listen = || format!("cannot serve browsers on {listen}; give another HOST:PORT");
        let wanted = tokio::net::lookup_host(listen)
            .await
            .ok()
            .and_then(|mut all| all.next());
        let wanted = wanted.with_context(cannot_listen)?;
        // No port is opened under settings that are refused.
        Address::of(settings, wanted)?;
        let tcp = TcpListener::bind(wanted)
            .await
            .with_context(cannot_listen)?;
        let files = settings.certificate.clone().zip(settings.key.clone());
        Ok(Self {
            address: Address::of(settings, tcp.local_addr()?)?.into(),
            certificate: files
                .map(|files| Certificate::read(files.into()))
                .transpose()?,
            tcp,
        })
    }

    pub(super) async fn serve(mut self, router: Router) {
        let (seats, mut connections) = (Arc::new(Semaphore::new(CONNECTIONS)), JoinSet::new());
        loop {
            let Ok((tcp, peer)) = self.tcp.accept().await else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            while connections.try_join_next().is_some() {}
            let Ok(seat) = seats.clone().try_acquire_owned() else {
                continue;
            };
            let _ = tcp.set_nodelay(true);
            let (acceptor, router, peer) = (self.acceptor().await, router.clone(), Peer(peer.ip()));
            connections.spawn(async move {
                match acceptor {
                    None => serve_connection(tcp, router, peer).await,
                    Some(acceptor) => {
                        if let Ok(Ok(tls)) = timeout(HANDSHAKE, acceptor.accept(tcp)).await {
                            serve_connection(tls, router, peer).await;
                        }
                    }
                }
                drop(seat);
            });
        }
    }

    async fn acceptor(&mut self) -> Option<TlsAcceptor> {
        let certificate = self.certificate.as_mut()?;
        let last = certificate.clone();
        if let Ok(renewed) = spawn_blocking(|| last.renewed()).await {
            *certificate = renewed;
        }
        Some(certificate.acceptor.clone())
    }
}

async fn serve_connection(io: impl AsyncRead + AsyncWrite + Unpin, router: Router, peer: Peer) {
    let service = TowerToHyperService::new(Extension(peer).layer(router));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_PATIENCE)
        .max_buf_size(HEADER_BYTES);
    let _ = http.serve_connection(TokioIo::new(io), service).await;
}
