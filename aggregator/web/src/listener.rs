//! Accepts browsers' connections within the limit, over TLS and HTTP/2 if there is a certificate.

use crate::address::Address;
use anyhow::{Context, Result};
use axum::{Extension, Router, middleware::AddExtension};
use axum_server::{
    accept::Accept,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use fleet_engine::{BadSettings, WebSettings};
use fleet_os::files;
use hyper_util::rt::TokioTimer;
use std::{
    future::{Ready, ready},
    io,
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tower::Layer;

const CONNECTIONS: usize = 512;
const HANDSHAKE: Duration = Duration::from_secs(5);
/// How long a connection may take over a request's headers, or stay silent.
const HEADER_PATIENCE: Duration = Duration::from_secs(15);
pub(crate) const HEADER_BYTES: usize = 32 << 10;
const RENEWAL_CHECK: Duration = Duration::from_secs(1);

/// One connection. It counts towards the limit until it is dropped.
#[derive(Clone)]
pub(crate) struct Peer {
    /// Behind a proxy it is the proxy's.
    pub(crate) address: IpAddr,
    _seat: Arc<OwnedSemaphorePermit>,
}

#[derive(Clone)]
struct Seats(Arc<Semaphore>);

impl<S> Accept<TcpStream, S> for Seats {
    type Stream = TcpStream;
    type Service = AddExtension<S, Peer>;
    type Future = Ready<io::Result<(TcpStream, Self::Service)>>;

    fn accept(&self, tcp: TcpStream, service: S) -> Self::Future {
        let admit = || {
            tcp.set_nodelay(true)?;
            let seat = self.0.clone().try_acquire_owned();
            Ok(Peer {
                address: tcp.peer_addr()?.ip(),
                _seat: seat.map_err(io::Error::other)?.into(),
            })
        };
        ready(admit().map(|peer| (tcp, Extension(peer).layer(service))))
    }
}

pub struct Listener {
    tcp: TcpListener,
    local: SocketAddr,
    pub(crate) address: Arc<Address>,
    /// With the files of its certificate and key. Invitations do not pin it.
    tls: Option<(RustlsConfig, [PathBuf; 2])>,
}

impl Listener {
    pub async fn bind(settings: &WebSettings, listen: &str) -> Result<Self> {
        let cannot_listen = || {
            format!(
                "cannot serve browsers on {listen}; give another HOST:PORT, or if a board is served there, pair with it"
            )
        };
        let wanted = tokio::net::lookup_host(listen).await.ok();
        let wanted = wanted
            .and_then(|mut all| all.next())
            .with_context(cannot_listen)?;
        // No port is opened under settings that are refused.
        Address::of(settings, wanted)?;
        let tcp = TcpListener::bind(wanted)
            .await
            .with_context(cannot_listen)?;
        let mut tls = None;
        if let Some((certificate, key)) = settings.certificate.clone().zip(settings.key.clone()) {
            let config = RustlsConfig::from_pem_file(&certificate, &key).await;
            let config = config.context("the [web] certificate and key cannot be used; give two PEM files that suit each other")?;
            tls = Some((config, [certificate, key]));
        }
        Ok(Self {
            address: Address::of(settings, tcp.local_addr()?)?.into(),
            local: tcp.local_addr()?,
            tcp,
            tls,
        })
    }

    pub fn local(&self) -> SocketAddr {
        self.local
    }

    /// For a `url` that was not known when it was bound.
    pub fn set_address(&mut self, settings: &WebSettings) -> Result<(), BadSettings> {
        self.address = Address::of(settings, self.local)?.into();
        Ok(())
    }

    pub(crate) async fn serve(self, router: Router) {
        let server = axum_server::Server::<SocketAddr>::from_listener(self.tcp);
        let mut server = server.first_request_timeout(HEADER_PATIENCE);
        let http = server.http_builder();
        http.http1()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_PATIENCE)
            .max_buf_size(HEADER_BYTES);
        http.http2()
            .timer(TokioTimer::new())
            .keep_alive_interval(HEADER_PATIENCE)
            .max_header_list_size(HEADER_BYTES as u32);
        let (seats, service) = (
            Seats(Semaphore::new(CONNECTIONS).into()),
            router.into_make_service(),
        );
        let served = match self.tls {
            None => server.acceptor(seats).serve(service).await,
            Some((config, files)) => {
                let tls = RustlsAcceptor::new(config.clone()).handshake_timeout(HANDSHAKE);
                tokio::select! {
                    served = server.acceptor(tls.acceptor(seats)).serve(service) => served,
                    () = keep_renewing(config, files) => Ok(()),
                }
            }
        };
        if let Err(error) = served {
            tracing::error!(%error, "browsers are no longer served");
        }
    }
}

/// While a renewal has replaced only one of the files, the old pair goes on serving.
async fn keep_renewing(config: RustlsConfig, files: [PathBuf; 2]) {
    let mut loaded = None;
    loop {
        let stamps = files.each_ref().map(|file| files::stamp(file));
        if loaded != Some(stamps)
            && config
                .reload_from_pem_file(&files[0], &files[1])
                .await
                .is_ok()
        {
            loaded = Some(stamps);
        }
        tokio::time::sleep(RENEWAL_CHECK).await;
    }
}
