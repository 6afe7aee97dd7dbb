//! The gRPC service. It finds out who is calling, and leaves what they may do to their `Fleet`.

use crate::{
    gate,
    shared::{FULL, Server},
};
use edge_agent::reads::status_of;
use fleet_engine::{Error, Fleet, Token};
use fleet_model::{access::Denial, reads, receipts};
use fleet_proto::{team_server::Team, *};
use futures_util::{StreamExt, stream, stream::BoxStream};
use std::{net::IpAddr, sync::Arc};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Response, Status};

type Reply<T> = Result<Response<T>, Status>;

/// The service of one connection.
pub(crate) struct Session {
    pub(crate) server: Arc<Server>,
    pub(crate) peer: IpAddr,
    /// The connection is over the limit, and is served only to be told so.
    pub(crate) surplus: bool,
    /// The first valid token that was shown. The connection ends with it.
    pub(crate) member: watch::Sender<Option<Token>>,
    /// Ends the connection.
    pub(crate) dismiss: CancellationToken,
}

fn status(error: impl Into<Error>) -> Status {
    let error = error.into();
    let code = match &error {
        Error::Denied(Denial::NotFound) => Code::NotFound,
        Error::Denied(_) => Code::PermissionDenied,
        Error::IdTaken => Code::AlreadyExists,
        // The order has gone, so its client must not take this for a refusal.
        Error::OutcomeUnstored(_) => Code::Unavailable,
        Error::Refused(_) | Error::BadId | Error::Busy | Error::Unstored(_) | Error::Server(_) => {
            Code::FailedPrecondition
        }
    };
    Status::new(code, error.to_string())
}

impl Session {
    fn token<T>(&self, request: &Request<T>) -> Result<Token, Status> {
        if self.surplus {
            return Err(Status::resource_exhausted(FULL));
        }
        let header = request.metadata().get("authorization");
        let secret = header.and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let admitted = self
            .server
            .gate
            .admit(secret.unwrap_or_default(), self.peer);
        match &admitted {
            Ok(token) if self.member.borrow().is_none() => {
                drop(self.member.send_replace(Some(token.clone())))
            }
            Err(status) if status.code() == Code::ResourceExhausted => self.dismiss.cancel(),
            _ => {}
        }
        admitted
    }

    fn fleet<T>(&self, request: &Request<T>) -> Result<Fleet, Status> {
        Ok(self.server.door.admit(&self.token(request)?.grant))
    }
}

#[tonic::async_trait]
impl Team for Session {
    async fn who_am_i(&self, request: Request<WhoAmIRequest>) -> Reply<Member> {
        Ok(Response::new(self.token(&request)?.member()))
    }

    type WatchStream = BoxStream<'static, Result<Update, Status>>;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let token = self.token(&request)?;
        let feed = self
            .server
            .door
            .admit(&token.grant)
            .feed()
            .map_err(status)?;
        tracing::info!(who = token.grant.name, peer = %self.peer, "watching");
        let updates = stream::unfold(feed, async |mut feed| {
            let update = Update {
                what: Some(feed.next().await?),
                sent_at: now(),
            };
            Some((Ok(update), feed))
        });
        let server = self.server.clone();
        let end = async move {
            match server.gate.tokens.changed(&token).await {
                Ok(false) => Status::unavailable("the token's homes have changed; watch again"),
                Ok(true) => {
                    Status::unauthenticated("the token was revoked; ask for a new invitation")
                }
                Err(error) => gate::unreadable(error),
            }
        };
        // tonic ends a stream at its first error.
        Ok(Response::new(
            stream::select(stream::once(end).map(Err), updates).boxed(),
        ))
    }

    async fn offers(&self, request: Request<OffersRequest>) -> Reply<OffersReply> {
        let fleet = self.fleet(&request)?;
        fleet.grant().may_watch().map_err(status)?;
        let (OffersRequest { home, target }, board) = (request.into_inner(), fleet.board());
        let about = board.find(&home, &target.unwrap_or_default().into(), now());
        let offers = board.offers(&about.ok_or_else(|| status(Denial::NotFound))?, now());
        let offers = offers.into_iter().map(|offer| Offer {
            name: offer.what.name().into(),
            title: offer.title.into(),
            obstacle: offer.obstacle.map(|it| it.to_string()).unwrap_or_default(),
        });
        Ok(Response::new(OffersReply {
            offers: offers.collect(),
        }))
    }

    async fn read(&self, request: Request<TeamRead>) -> Reply<Chunk> {
        let fleet = self.fleet(&request)?;
        let TeamRead { home, read } = request.into_inner();
        let read = reads::Read::try_from(read.unwrap_or_default()).map_err(status_of)?;
        fleet
            .read(&home, read)
            .await
            .map(Response::new)
            .map_err(status_of)
    }

    async fn submit(&self, request: Request<Order>) -> Reply<Receipt> {
        let fleet = self.fleet(&request)?;
        let order = receipts::Order::try_from(request.into_inner());
        let order = order.map_err(|refusal| Status::invalid_argument(refusal.to_string()))?;
        let receipt = fleet.submit(order).await.map_err(status)?;
        Ok(Response::new((&receipt).into()))
    }

    async fn attach(&self, request: Request<AttachRequest>) -> Reply<AttachReply> {
        let fleet = self.fleet(&request)?;
        let AttachRequest { home, upload } = request.into_inner();
        let path = fleet
            .upload(&home, upload.unwrap_or_default())
            .await
            .map_err(status)?;
        Ok(Response::new(AttachReply { path }))
    }

    async fn dismiss(&self, request: Request<DismissRequest>) -> Reply<DismissReply> {
        let fleet = self.fleet(&request)?;
        fleet
            .dismiss(&request.get_ref().key)
            .await
            .map_err(status)?;
        Ok(Response::new(DismissReply {}))
    }

    async fn attend(&self, request: Request<AttendRequest>) -> Reply<AttendReply> {
        let fleet = self.fleet(&request)?;
        fleet
            .attend(request.get_ref().is_there)
            .await
            .map_err(status)?;
        Ok(Response::new(AttendReply {}))
    }

    async fn search(&self, request: Request<SearchRequest>) -> Reply<HistoryReply> {
        let fleet = self.fleet(&request)?;
        fleet.grant().may_watch().map_err(status)?;
        history_reply(fleet.search_store(request.into_inner().into()).await)
    }

    async fn history(&self, request: Request<HistoryRequest>) -> Reply<HistoryReply> {
        let fleet = self.fleet(&request)?;
        fleet.grant().may_watch().map_err(status)?;
        history_reply(fleet.history(request.into_inner().into()).await)
    }
}

fn history_reply(history: fleet_engine::History) -> Reply<HistoryReply> {
    if !history.problem.is_empty() {
        return Err(Status::failed_precondition(history.problem));
    }
    Ok(Response::new(HistoryReply {
        happenings: history.happenings.iter().cloned().map(Into::into).collect(),
        sent_at: now(),
        older: history.older,
    }))
}
