//! What every connection to the server shares.

use super::gate::Gate;
use crate::{access::Collected, hub::Hub};
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio_util::sync::CancellationToken;

pub(super) const CONNECTIONS: usize = 512;
pub(super) const FULL: &str = "the server has its limit of 512 connections; try again later";
pub(super) const HANDSHAKE: Duration = Duration::from_secs(5);

pub(super) struct Server {
    pub(super) fleet: Collected,
    pub(super) gate: Gate,
    pub(super) acceptor: tokio_rustls::TlsAcceptor,
    /// Where the homes that hosts have offered are remembered.
    pub(super) hosts_file: PathBuf,
    /// For each host that has dialled in, what ends its present connection.
    pub(super) connected_hosts: Mutex<HashMap<String, CancellationToken>>,
}

impl Server {
    pub(super) fn hub(&self) -> &Arc<Hub> {
        &self.fleet.dispatcher.hub
    }
}
