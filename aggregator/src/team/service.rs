//! The gRPC services. They find out who is calling, and leave what they may do to [`Access`].

use super::{
    feed::Feed,
    shared::{FULL, Server},
    tokens::Token,
};
use crate::{
    access::{self, Access},
    delivery,
};
use fleet_model::access::Denial;
use fleet_proto::{history_server::History, team_server::Team, *};
use futures_util::{StreamExt, stream, stream::BoxStream};
use std::{net::IpAddr, sync::Arc};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Response, Status};

type Reply<T> = Result<Response<T>, Status>;

/// The service of one connection.
pub(super) struct Session {
    pub(super) server: Arc<Server>,
    pub(super) peer: IpAddr,
    /// The connection is over the limit, and is served only to be told so.
    pub(super) surplus: bool,
    /// The first valid token that was shown. The connection ends with it.
    pub(super) member: watch::Sender<Option<Token>>,
    /// Ends the connection.
    pub(super) dismiss: CancellationToken,
}

impl From<access::Error> for Status {
    fn from(error: access::Error) -> Self {
        let code = match &error {
            access::Error::Denied(Denial::NotFound) => Code::NotFound,
            access::Error::Denied(_) => Code::PermissionDenied,
            access::Error::Delivery(delivery::Error::IdTaken) => Code::AlreadyExists,
            access::Error::Delivery(_) | access::Error::Failed(_) => Code::FailedPrecondition,
        };
        Self::new(code, error.to_string())
    }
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

    fn access<T>(&self, request: &Request<T>) -> Result<Access, Status> {
        Ok(Access {
            grant: self.token(request)?.grant,
            fleet: self.server.fleet.clone(),
        })
    }
}

#[tonic::async_trait]
impl Team for Session {
    async fn who_am_i(&self, request: Request<WhoAmIRequest>) -> Reply<Member> {
        Ok(Response::new(self.token(&request)?.member()))
    }

    type WatchStream = BoxStream<'static, Result<Update, Status>>;

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let (token, access) = (self.token(&request)?, self.access(&request)?);
        let feed = Feed::new(token.grant.clone(), access.watch()?);
        tracing::info!(who = token.grant.name, peer = %self.peer, "watching");
        let updates = stream::unfold(feed, async |mut feed| {
            let update = Update {
                what: Some(feed.next().await?),
                sent_at: now(),
            };
            Some((Ok(update), feed))
        });
        let server = self.server.clone();
        let until_revoked =
            updates.take_until(async move { server.gate.tokens.revoked(&token).await });
        let revoked = Status::unauthenticated("the token was revoked; ask for a new invitation");
        Ok(Response::new(
            until_revoked.chain(stream::iter([Err(revoked)])).boxed(),
        ))
    }

    async fn look(&self, request: Request<TeamLook>) -> Reply<Sight> {
        let access = self.access(&request)?;
        let TeamLook { home, look } = request.into_inner();
        Ok(Response::new(
            access.look(&home, look.unwrap_or_default()).await?,
        ))
    }

    async fn submit(&self, request: Request<Order>) -> Reply<Receipt> {
        let access = self.access(&request)?;
        Ok(Response::new(access.submit(request.into_inner()).await?))
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<Receipt> {
        let access = self.access(&request)?;
        Ok(Response::new(access.cancel(&request.get_ref().id).await?))
    }
}

#[tonic::async_trait]
impl History for Session {
    async fn read(&self, request: Request<HistoryRequest>) -> Reply<HistoryReply> {
        let access = self.access(&request)?;
        Ok(Response::new(HistoryReply {
            happenings: access.history(request.into_inner()).await?,
            sent_at: now(),
        }))
    }
}
