//! What every connection to the server shares.

use crate::gate::Gate;
use fleet_engine::{DialIns, Door};
use std::time::Duration;

pub(crate) const CONNECTIONS: usize = 512;
pub(crate) const FULL: &str = "the server has its limit of 512 connections; try again later";
pub(crate) const HANDSHAKE: Duration = Duration::from_secs(5);

pub(crate) struct Server {
    pub(crate) door: Door,
    pub(crate) dial_ins: DialIns,
    pub(crate) gate: Gate,
    pub(crate) acceptor: tokio_rustls::TlsAcceptor,
}
