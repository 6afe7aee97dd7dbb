//! Checks the token of a host that dials in, and hands its connection to the engine.

use crate::shared::{FULL, HANDSHAKE, Server};
use fleet_model::access::Role;
use fleet_proto::pipe;
use std::net::IpAddr;
use tokio::{
    io::{AsyncWriteExt, BufReader},
    time::timeout,
};
use tonic::Code;

pub(crate) async fn welcome(
    server: &Server,
    connection: impl pipe::Io,
    peer: IpAddr,
    surplus: bool,
) {
    let (connection, _cut) = pipe::cuttable(connection);
    let mut connection = BufReader::new(connection);
    let Ok(Ok(Some(secret))) = timeout(HANDSHAKE, pipe::read_line(&mut connection)).await else {
        return;
    };
    // The agent gives up at a line that starts with "refused", and tries again after any other.
    let refusal = match server.gate.admit(&secret, peer) {
        _ if surplus => FULL.to_owned(),
        Ok(token) if token.grant.role == Role::Host => {
            return server
                .dial_ins
                .serve(connection, &token, &server.gate.tokens)
                .await;
        }
        Ok(_) => "refused: that is not a host's token; ask for one with --role host".into(),
        Err(status) if status.code() == Code::Unavailable => status.message().into(),
        Err(status) => format!("refused: {}", status.message()),
    };
    let _ = connection
        .write_all(format!("{refusal}\n").as_bytes())
        .await;
    let _ = connection.flush().await;
}
