//! gRPC over one byte pipe, whether that is stdio, an SSH channel or a TLS connection.

use hyper::server::conn::http2;
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use std::{convert::Infallible, io, time::Duration};
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite},
    sync::oneshot,
};
use tonic::{
    body::Body,
    codegen::{Service, http},
    transport::{Channel, Endpoint},
};

/// The body of a request that is served.
pub use hyper::body::Incoming;

/// The line after which an agent speaks HTTP/2. Whatever a login shell printed before it is
/// skipped.
pub const AGENT_MARKER: &str = "FLEET-DECK-AGENT-1";

/// A peer that has said nothing for this long is pinged, and has as long again to reply.
const PATIENCE: Duration = Duration::from_secs(9);

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Io for T {}

/// Reads one line of at most 4 KiB, trimmed. `None` is the end of the stream.
pub async fn read_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let read = reader.take(4096).read_until(b'\n', &mut line).await?;
    Ok((read > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned()))
}

/// What a server and a host that has dialled it say to each other, before they speak HTTP/2. An
/// agent that does not know this line prints it.
pub fn protocol_line() -> String {
    let protocol = crate::PROTOCOL;
    format!(
        "protocol {protocol} is needed, so this edge-agent is older than the server; upgrade it\n"
    )
}

pub fn protocol_in(line: &str) -> Option<u32> {
    line.strip_prefix("protocol ")?
        .split(' ')
        .next()?
        .parse()
        .ok()
}

/// The client end. The channel fails for good when the pipe does.
pub async fn connect(io: impl Io) -> Result<Channel, tonic::transport::Error> {
    let mut io = Some(TokioIo::new(io));
    Endpoint::from_static("http://fleet-deck")
        .http2_keep_alive_interval(PATIENCE)
        .keep_alive_timeout(PATIENCE)
        .keep_alive_while_idle(true)
        // One large home must not stall the others behind a shared window.
        .initial_connection_window_size(4 << 20)
        .initial_stream_window_size(64 << 10)
        .connect_with_connector(tower::service_fn(move |_: http::Uri| {
            std::future::ready(
                io.take()
                    .ok_or_else(|| io::Error::other("the connection closed")),
            )
        }))
        .await
}

/// The server end, for at most `streams` calls at once. Returns when the peer goes or falls silent,
/// and closes the pipe if it is dropped before that.
pub async fn serve<S>(io: impl Io, service: S, streams: u32)
where
    S: Service<http::Request<Incoming>, Response = http::Response<Body>, Error = Infallible>,
    S: Clone + Send + 'static,
    S::Future: Send,
{
    // However it ends, the caller has only to know that it has.
    let _ = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(PATIENCE)
        .keep_alive_timeout(PATIENCE)
        .max_concurrent_streams(streams)
        .serve_connection(TokioIo::new(io), TowerToHyperService::new(service))
        .await;
}

/// Closes its pipe when dropped.
pub struct Cut {
    _alive: oneshot::Sender<()>,
}

/// A pipe that can be closed from outside. tonic keeps a client's connection in a task of its own,
/// which would otherwise live for as long as the peer likes.
pub fn cuttable(mut io: impl Io) -> (impl Io, Cut) {
    let ((ours, mut theirs), (alive, cut)) = (tokio::io::duplex(32 << 10), oneshot::channel());
    tokio::spawn(async move {
        tokio::select! {
            biased;
            _ = tokio::io::copy_bidirectional(&mut io, &mut theirs) => {}
            _ = cut => {}
        }
    });
    (ours, Cut { _alive: alive })
}
