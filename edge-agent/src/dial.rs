//! Dials a team server from a host that the server cannot reach, and keeps coming back.

use crate::service::Service;
use backon::{BackoffBuilder, ExponentialBuilder};
use fleet_proto::{Mismatch, pipe, text, tls};
use std::{io, time::Duration};
use tokio::io::{AsyncWriteExt, BufReader};

/// Returns only when trying again cannot help.
pub(crate) async fn serve(
    address: &str,
    invitation: &tls::Invitation,
    service: &Service,
) -> Result<(), String> {
    let backoff = ExponentialBuilder::new()
        .with_jitter()
        .with_max_delay(Duration::from_secs(8))
        .without_max_times();
    let (mut delays, mut last_said) = (backoff.build(), String::new());
    loop {
        let said = match join(address, invitation).await {
            Ok(connection) => {
                eprintln!("edge-agent: connected to {address}");
                last_said.clear();
                service.serve(connection).await;
                delays = backoff.build();
                "the connection ended".to_owned()
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                return Err(format!("{address}: {error}"));
            }
            // Another certificate may only be a hotel's login page, so this too is tried again.
            Err(error) => error.to_string(),
        };
        if said != last_said {
            eprintln!("edge-agent: {address}: {said}; trying again");
            last_said = said;
        }
        tokio::time::sleep(delays.next().unwrap_or_default()).await;
    }
}

async fn join(address: &str, invitation: &tls::Invitation) -> io::Result<impl pipe::Io> {
    let mut connection = BufReader::new(invitation.dial(address, tls::ALPN_HOST).await?);
    connection
        .write_all(format!("{}\n", invitation.secret).as_bytes())
        .await?;
    connection.flush().await?;
    let reply =
        tokio::time::timeout(Duration::from_secs(10), pipe::read_line(&mut connection)).await??;
    match text::line(&reply.unwrap_or_else(|| "the server hung up".into())) {
        reply if let Some(protocol) = pipe::protocol_in(&reply) => {
            connection
                .write_all(pipe::protocol_line().as_bytes())
                .await?;
            connection.flush().await?;
            check_protocol(protocol).map(|()| connection)
        }
        // So says a server from before protocols had numbers.
        reply if reply == "ok" => check_protocol(0).map(|()| connection),
        reply if reply.starts_with("refused") => {
            Err(io::Error::new(io::ErrorKind::InvalidInput, reply))
        }
        reply => Err(io::Error::other(reply)),
    }
}

/// It is tried again, so that the host returns by itself once the server has been upgraded.
fn check_protocol(servers: u32) -> io::Result<()> {
    let older = match Mismatch::of(servers) {
        Mismatch::None => return Ok(()),
        Mismatch::Older => "the server is older than this edge-agent",
        Mismatch::Newer => "this edge-agent is older than the server",
    };
    Err(io::Error::other(format!("{older}; upgrade it")))
}
