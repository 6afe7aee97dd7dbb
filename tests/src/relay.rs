//! A TCP link on loopback that can be cut, stalled or half closed, and that counts its bytes.

use crate::runtime;
use std::sync::{
    Arc,
    atomic::{AtomicU16, AtomicUsize, Ordering::Relaxed},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::watch,
    task::{JoinHandle, JoinSet},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Open,
    /// Every connection is closed, and so is each new one.
    Cut,
    /// Nothing moves, and nothing is closed.
    Stalled,
    /// The client reads the end of its stream, and the server is not told.
    HalfClosed,
}

pub struct Relay {
    pub port: u16,
    target: Arc<AtomicU16>,
    flow: watch::Sender<Flow>,
    bytes: Arc<AtomicUsize>,
    task: JoinHandle<()>,
}

impl Relay {
    pub fn to(port: u16) -> Self {
        let listener = runtime()
            .block_on(TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let (own, target, flow, bytes) = (
            listener.local_addr().unwrap().port(),
            Arc::new(AtomicU16::new(port)),
            watch::Sender::new(Flow::Open),
            Arc::<AtomicUsize>::default(),
        );
        let shared = (target.clone(), flow.clone(), bytes.clone());
        let task = runtime().spawn(async move {
            let mut links = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while links.try_join_next().is_some() {}
                links.spawn(link(
                    client,
                    shared.0.load(Relaxed),
                    shared.1.subscribe(),
                    shared.2.clone(),
                ));
            }
        });
        Self {
            port: own,
            target,
            flow,
            bytes,
            task,
        }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// For a server that came back on another port. With 0, nothing is dialled.
    pub fn aim(&self, port: u16) {
        self.target.store(port, Relaxed);
    }

    pub fn set(&self, flow: Flow) {
        self.flow.send_replace(flow);
    }

    /// In both directions.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn link(
    client: TcpStream,
    port: u16,
    flow: watch::Receiver<Flow>,
    bytes: Arc<AtomicUsize>,
) -> Option<()> {
    let server = TcpStream::connect(("127.0.0.1", Some(port).filter(|port| *port != 0)?))
        .await
        .ok()?;
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    let ((from_client, mut to_client), (from_server, mut to_server)) =
        (client.into_split(), server.into_split());
    let mut watched = flow.clone();
    let broken = async {
        watched
            .wait_for(|flow| matches!(flow, Flow::Cut | Flow::HalfClosed))
            .await
            .map(|flow| *flow)
            .ok()
    };
    let half_closed = tokio::select! {
        biased;
        how = broken => how == Some(Flow::HalfClosed),
        _ = async {
            tokio::join!(
                pump(from_client, &mut to_server, flow.clone(), &bytes),
                pump(from_server, &mut to_client, flow.clone(), &bytes),
            )
        } => false,
    };
    if half_closed {
        drop(to_client);
        watched
            .wait_for(|flow| *flow != Flow::HalfClosed)
            .await
            .ok()?;
    }
    Some(())
}

async fn pump(
    mut from: OwnedReadHalf,
    to: &mut OwnedWriteHalf,
    mut flow: watch::Receiver<Flow>,
    bytes: &AtomicUsize,
) -> Option<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = from.read(&mut buffer).await.unwrap_or(0);
        flow.wait_for(|flow| *flow == Flow::Open).await.ok()?;
        bytes.fetch_add(count, Relaxed);
        if count == 0 {
            return to.shutdown().await.ok();
        }
        to.write_all(&buffer[..count]).await.ok()?;
    }
}
