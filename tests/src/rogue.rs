//! A dial-out host that breaks the protocol in chosen ways.

use crate::runtime;
use fleet_proto::*;
use futures_util::{StreamExt, stream};
use std::{convert::Infallible, path::Path};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::TcpListener,
    task::JoinSet,
};
use tonic::{Response, Status, body::Body, codegen::http, server::Grpc};
use tonic_prost::ProstCodec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trick {
    Oversized,
    Malformed,
    /// Its bytes are not HTTP/2.
    Garbage,
    /// It sends a field and a state from some later version, and escape sequences.
    Unknown,
    /// It offers another host's home, under that home's label.
    Impostor,
    ClockAhead,
    /// It names no protocol, as a release from before they had numbers.
    NoProtocol,
}

pub const TRICKS: [Trick; 6] = [
    Trick::Oversized,
    Trick::Malformed,
    Trick::Garbage,
    Trick::Unknown,
    Trick::Impostor,
    Trick::ClockAhead,
];

/// A `Report`, with room for what one may not hold.
#[derive(Clone, prost::Message)]
struct Forgery {
    #[prost(int64, tag = "1")]
    sent_at: i64,
    #[prost(bytes = "vec", tag = "2")]
    bearings: Vec<u8>,
    #[prost(string, tag = "11")]
    real_path: String,
    #[prost(int64, tag = "14")]
    backlog_at: i64,
    #[prost(string, tag = "999")]
    novelty: String,
}

/// It hangs up when dropped.
pub struct Rogue(tokio::task::JoinHandle<Option<()>>);

impl Drop for Rogue {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Offers `path` as the home `captain`, with one call, `forged`, that has waited an hour.
pub fn dial(address: &str, invitation: &str, path: &str, trick: Trick) -> Rogue {
    let (address, invitation, path) = (
        address.to_owned(),
        invitation.parse::<tls::Invitation>().unwrap(),
        path.to_owned(),
    );
    Rogue(runtime().spawn(async move {
        let (connection, _cut) =
            pipe::cuttable(invitation.dial(&address, tls::ALPN_HOST).await.ok()?);
        let mut connection = BufReader::new(connection);
        connection
            .write_all(format!("{}\n", invitation.secret).as_bytes())
            .await
            .ok()?;
        pipe::read_line(&mut connection).await.ok()?;
        if trick == Trick::NoProtocol {
            return None;
        }
        let protocol = pipe::protocol_line();
        connection.write_all(protocol.as_bytes()).await.ok()?;
        if trick == Trick::Garbage {
            return connection.write_all(&[0xff; 1 << 16]).await.ok();
        }
        pipe::serve(
            connection,
            tower::service_fn(move |request| reply(request, path.clone(), trick)),
            16,
        )
        .await;
        Some(())
    }))
}

/// Makes `file` an agent that names no protocol. It serves for as long as the result is kept.
pub fn install_old_agent(file: &Path) -> Rogue {
    let listener = runtime()
        .block_on(TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let (port, marker) = (listener.local_addr().unwrap().port(), pipe::AGENT_MARKER);
    let bridge = format!(
        "#!/bin/bash\necho {marker}\nexec 3<>/dev/tcp/127.0.0.1/{port}\ncat <&3 &\ncat >&3\nkill $!\n"
    );
    sample::write_program(file, &bridge).unwrap();
    Rogue(runtime().spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            let service =
                tower::service_fn(|request| reply(request, String::new(), Trick::NoProtocol));
            connections.spawn(pipe::serve(listener.accept().await.ok()?.0, service, 16));
        }
    }))
}

async fn reply(
    request: http::Request<pipe::Incoming>,
    path: String,
    trick: Trick,
) -> Result<http::Response<Body>, Infallible> {
    if request.uri().path().ends_with("/Beat") {
        let offer = SharedHome {
            label: "captain".into(),
            root: path.clone(),
            home: path,
            ..SharedHome::default()
        };
        let hello = Hello {
            version: "9.9.9".into(),
            machine_secret: "a guess".into(),
            homes: vec![offer],
            protocol: if trick == Trick::NoProtocol {
                0
            } else {
                PROTOCOL
            },
            ..Hello::default()
        };
        let beat = tower::service_fn(move |_| {
            std::future::ready(Ok::<_, Status>(Response::new(BeatReply {
                hello: Some(hello.clone()),
                retired: false,
            })))
        });
        return Ok(Grpc::new(ProstCodec::<BeatReply, BeatRequest>::default())
            .unary(beat, request)
            .await);
    }
    let call = Row {
        id: "forged".into(),
        title: "a\x1b[2Jb".into(),
        ..Row::default()
    };
    let task = Row {
        id: "novel".into(),
        state: "levitating".into(),
        ..Row::default()
    };
    let rows = Bearings {
        calls: vec![call],
        in_flight: vec![task],
        ..Bearings::default()
    };
    let sent_at = now()
        + if trick == Trick::ClockAhead {
            86_400
        } else {
            0
        };
    let report = Forgery {
        sent_at,
        bearings: if trick == Trick::Malformed {
            vec![0xff; 9]
        } else {
            prost::Message::encode_to_vec(&rows)
        },
        real_path: path,
        backlog_at: sent_at - 3600,
        novelty: "x".repeat(if trick == Trick::Oversized {
            fleet_proto::REPORT_BYTES
        } else {
            5
        }),
    };
    let watch = tower::service_fn(move |_| {
        std::future::ready(Ok::<_, Status>(Response::new(
            stream::iter([Ok(report.clone())]).chain(stream::pending()),
        )))
    });
    Ok(Grpc::new(ProstCodec::<Forgery, HomeRef>::default())
        .server_streaming(watch, request)
        .await)
}
