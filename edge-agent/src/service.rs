//! The `Agent` gRPC service.

use crate::{Collector, limit::Limit, reads, sharing::Sharing, writes};
use firstmate::{Home, Tools, scan};
use fleet_model::reads::{Read, ReadKind};
use fleet_proto::{agent_server::*, *};
use futures_util::{StreamExt, stream::BoxStream};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};
use tokio_util::task::TaskTracker;
use tonic::{Request, Response, Status};

/// Each watched home takes one.
const STREAMS: u32 = 2048;

#[derive(Clone)]
pub(crate) struct Service(Arc<Shared>);

struct Shared {
    hello: Hello,
    /// `None` over SSH, where the peer has the whole account.
    sharing: Option<Sharing>,
    limit: Option<Limit>,
    /// This program's file, as it was at the start.
    program: (PathBuf, Option<u64>),
    watched: Mutex<Vec<(String, Weak<Collector>)>>,
    writes: TaskTracker,
}

impl Service {
    pub(crate) fn new(read_only: bool, sharing: Option<Sharing>, limit: Option<Limit>) -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        // The name by which it was started, where that is a link that can be removed by itself.
        let program = std::env::args_os()
            .next()
            .map(PathBuf::from)
            .filter(|name| name.is_absolute())
            .unwrap_or(program);
        let hello = Hello {
            version: crate::VERSION.into(),
            machine_secret: crate::machine_secret(),
            read_only,
            homes: sharing.iter().flat_map(|it| it.homes.clone()).collect(),
            protocol: PROTOCOL,
        };
        let stamp = scan::stamp(&program);
        Self(Arc::new(Shared {
            hello,
            sharing,
            limit,
            program: (program, stamp),
            watched: Mutex::default(),
            writes: TaskTracker::new(),
        }))
    }

    pub(crate) async fn serve(&self, io: impl pipe::Io) {
        pipe::serve(
            io,
            AgentServer::new(self.clone()).max_decoding_message_size(REQUEST_BYTES),
            STREAMS,
        )
        .await;
    }

    pub(crate) async fn finish_writes(&self) {
        self.0.writes.close();
        self.0.writes.wait().await;
    }

    fn home(&self, wanted: Option<&HomeRef>) -> Result<Home, Status> {
        let wanted = wanted.ok_or_else(|| Status::invalid_argument("the request names no home"))?;
        let sharing = self.0.sharing.as_ref();
        if sharing.is_some_and(|it| !it.has_home(wanted)) {
            return Err(Status::permission_denied(
                "this host's owner does not share that home",
            ));
        }
        let account = std::env::home_dir().unwrap_or_default();
        let place = |path: &str| account.join(path.strip_prefix("~/").unwrap_or(path));
        let (mut root, mut home) = (place(&wanted.root), place(&wanted.home));
        if let Some(limit) = &self.0.limit {
            (root, home) = limit.allow(&root, &home).ok_or_else(|| {
                Status::permission_denied(
                    "this SSH key is not for that home; its owner can add --home to the key's command",
                )
            })?;
        }
        Ok(Home::new(
            root,
            home,
            Tools {
                own_path: sharing.is_some(),
                env: Vec::new(),
            },
        ))
    }

    fn watched(&self) -> MutexGuard<'_, Vec<(String, Weak<Collector>)>> {
        let mut watched = self
            .0
            .watched
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        watched.retain(|(_, collector)| collector.strong_count() > 0);
        watched
    }
}

#[tonic::async_trait]
impl Agent for Service {
    async fn beat(&self, request: Request<BeatRequest>) -> Result<Response<BeatReply>, Status> {
        let Shared {
            hello,
            program: (program, stamp),
            ..
        } = &*self.0;
        // A dial-out agent is restarted by its owner, not by connecting again.
        let retired = hello.homes.is_empty() && scan::stamp(program) != *stamp;
        Ok(Response::new(BeatReply {
            hello: request.get_ref().introduce.then(|| hello.clone()),
            retired,
        }))
    }

    type WatchStream = BoxStream<'static, Result<Report, Status>>;

    async fn watch(
        &self,
        request: Request<HomeRef>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let home = self.home(Some(request.get_ref()))?;
        let (service, mut wanted) = (self.clone(), request.into_inner());
        wanted.mirror_mates &= self.0.sharing.as_ref().is_none_or(|it| it.mates);
        if self.0.sharing.as_ref().is_some_and(|it| !it.other_agents) {
            wanted.first_mate_pane.clear();
        }
        let path = wanted.home.clone();
        let collector = Arc::new(Collector::start(home, wanted));
        self.watched()
            .push((path.clone(), Arc::downgrade(&collector)));
        let reports = collector.reports().map(move |mut report| {
            let _collecting_while_the_stream_lives = &collector;
            if let Some(sharing) = &service.0.sharing {
                sharing.trim(&path, &mut report);
            }
            Ok(report)
        });
        Ok(Response::new(reports.boxed()))
    }

    async fn read(&self, request: Request<ReadRequest>) -> Result<Response<Chunk>, Status> {
        let ReadRequest { home: wanted, read } = request.into_inner();
        let mut first_mate_pane = wanted.clone().unwrap_or_default().first_mate_pane;
        let home = self.home(wanted.as_ref())?;
        let read = Read::try_from(read.unwrap_or_default()).map_err(reads::status_of)?;
        if let Some(sharing) = &self.0.sharing {
            if !sharing.other_agents {
                first_mate_pane.clear();
            }
            let allowed = sharing.check_read(&home, &read).await;
            allowed.map_err(reads::status_of)?;
        }
        if read.kind == ReadKind::Refresh {
            let path = wanted.unwrap_or_default().home;
            self.watched()
                .iter()
                .filter(|(watched, _)| *watched == path)
                .filter_map(|(_, it)| it.upgrade())
                .for_each(|it| it.refresh());
        }
        let chunk = reads::read(&home, &read, &first_mate_pane).await;
        chunk.map(Response::new).map_err(reads::status_of)
    }

    async fn act(&self, request: Request<ActRequest>) -> Result<Response<Outcome>, Status> {
        let ActRequest {
            home,
            request,
            receipt,
        } = request.into_inner();
        let home = self.home(home.as_ref())?;
        if self.0.hello.read_only {
            return Ok(Response::new(Outcome::not_tried(
                "the agent on this host is read-only; its owner can allow writes",
            )));
        }
        let request = request.ok_or_else(|| Status::invalid_argument("the request is empty"))?;
        if let Some(sharing) = &self.0.sharing
            && let Err(refusal) = sharing.check_write(&home, &request).await
        {
            return Ok(Response::new(refusal));
        }
        // A task of its own, so that a cut link does not stop an intake halfway.
        let write = self
            .0
            .writes
            .spawn(async move { writes::act(&home, request, &receipt).await });
        Ok(Response::new(write.await.unwrap_or_else(Outcome::unknown)))
    }
}
