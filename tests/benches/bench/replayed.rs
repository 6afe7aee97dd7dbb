//! One deck with more homes than one machine can collect. The benchmark plays every host's agent, and
//! each home repeats what a real agent has reported of one. It needs `socat`.

use crate::scale::{self, Changing, REGISTRY};
use fleet_proto::{agent_server::*, *};
use fleet_tests::{World, runtime};
use futures_util::{StreamExt, stream::BoxStream};
use std::{path::Path, sync::Arc};
use tokio::{net::UnixListener, sync::watch};
use tokio_stream::wrappers::WatchStream;
use tonic::{Request, Response, Status};

const HOMES_PER_HOST: usize = 100;
/// As many as a real agent sends of a task.
const EVENTS: usize = 6;

type Replayed = watch::Sender<Report>;

impl Changing for Replayed {
    fn pause(&self, id: &str, note: &str) {
        self.send_modify(|report| {
            let rows = &mut report.bearings.as_mut().unwrap().in_flight;
            rows.iter_mut().find(|it| it.id == id).unwrap().detail = note.into();
            let task = report.tasks.iter_mut().find(|it| it.id == id).unwrap();
            task.event_at = now();
            task.events.push(Event {
                note: note.into(),
                at: now(),
                ..task.events[0].clone()
            });
            task.events
                .drain(..task.events.len().saturating_sub(EVENTS));
        });
    }
}

/// Each home's path ends in its number.
struct Hosts(Arc<[Replayed]>);

#[tonic::async_trait]
impl Agent for Hosts {
    type WatchStream = BoxStream<'static, Result<Report, Status>>;

    async fn beat(&self, request: Request<BeatRequest>) -> Result<Response<BeatReply>, Status> {
        let hello = Hello {
            version: env!("CARGO_PKG_VERSION").into(),
            machine_secret: random_hex(16),
            protocol: PROTOCOL,
            ..Hello::default()
        };
        Ok(Response::new(BeatReply {
            hello: request.get_ref().introduce.then_some(hello),
            retired: false,
        }))
    }

    async fn watch(
        &self,
        request: Request<HomeRef>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let (_, number) = request.get_ref().home.rsplit_once('-').unwrap();
        let reports = self.0[number.parse::<usize>().unwrap()].subscribe();
        Ok(Response::new(WatchStream::new(reports).map(Ok).boxed()))
    }

    async fn read(&self, _: Request<ReadRequest>) -> Result<Response<Chunk>, Status> {
        Err(Status::not_found("a replayed home has no files"))
    }

    async fn act(&self, _: Request<ActRequest>) -> Result<Response<Outcome>, Status> {
        Err(Status::permission_denied("a replayed home takes no writes"))
    }
}

/// The report of `home-0`, as the cache has it in JSON.
fn real_report() -> String {
    let (world, _homes) = scale::fleet(1);
    let id = world.home("home-0")["id"].take();
    let file = format!(".cache/fleet-deck/homes/home-{}.json", id.as_str().unwrap());
    let cached: serde_json::Value =
        serde_json::from_slice(&std::fs::read(world.path(&file)).unwrap()).unwrap();
    cached["data"]["report"].to_string()
}

fn serve(socket: &Path, homes: Arc<[Replayed]>) -> tokio::task::JoinHandle<()> {
    let listener = runtime()
        .block_on(async { UnixListener::bind(socket) })
        .unwrap();
    runtime().spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            let service = AgentServer::new(Hosts(homes.clone()));
            tokio::spawn(pipe::serve(connection, service, 2 * HOMES_PER_HOST as u32));
        }
    })
}

/// Each host's agent only leads to `socket`.
fn register(world: &World, count: usize, socket: &Path) {
    let bridge = world.dir().join("bridge");
    let (marker, socket) = (pipe::AGENT_MARKER, socket.display());
    let script = format!("#!/bin/sh\necho {marker}\nexec socat - UNIX:{socket}\n");
    sample::write_program(&bridge, &script).unwrap();
    let mut registry = String::new();
    for number in 0..count {
        let host = format!("host-{}", number / HOMES_PER_HOST);
        if number.is_multiple_of(HOMES_PER_HOST) {
            world.fleet.install_agent(&host, &bridge).unwrap();
        }
        let dir = world.fleet.host(&host).join(format!("home-{number}"));
        registry += &scale::registry_line(world, number, &host, &dir);
    }
    world.captain.write(REGISTRY, &registry).unwrap();
}

pub(crate) fn deck(count: usize) {
    let (world, real) = (crate::world(), real_report());
    let replay = |number: usize| {
        let json = real.replace("/home-0", &format!("/home-{number}"));
        Replayed::new(serde_json::from_str(&json).unwrap())
    };
    let homes: Arc<[Replayed]> = (0..count).map(replay).collect();
    let socket = world.dir().join("agents");
    let hosts = serve(&socket, homes.clone());
    register(&world, count, &socket);
    scale::time_keys_and_changes(scale::load(&world, count, count), &homes);
    hosts.abort();
}
