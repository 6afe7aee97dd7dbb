//! The `Team` gRPC service. Every route starts by checking the caller's role.

use super::{
    feed::Feed,
    server::Server,
    tokens::{Role, Token},
};
use crate::Board;
use fleet_proto::{team_server::Team, *};
use futures_util::{StreamExt, stream, stream::BoxStream};
use std::{net::IpAddr, sync::Arc};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Response, Status};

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

fn no_such_home() -> Status {
    Status::not_found("there is no such home, task or receipt on your board")
}

impl Session {
    fn admit<T>(&self, request: &Request<T>, roles: &[Role]) -> Result<Token, Status> {
        if self.surplus {
            return Err(Status::resource_exhausted(super::server::FULL));
        }
        let header = request
            .metadata()
            .get("authorization")
            .and_then(|value| value.to_str().ok());
        let secret = header
            .and_then(|header| header.strip_prefix("Bearer "))
            .unwrap_or_default();
        let token = self
            .server
            .gate
            .admit(secret, self.peer)
            .inspect_err(|status| {
                if status.code() == Code::ResourceExhausted {
                    self.dismiss.cancel();
                }
            })?;
        self.member
            .send_if_modified(|member| member.is_none() && member.replace(token.clone()).is_none());
        match roles.contains(&token.role) {
            true => Ok(token),
            false => Err(Status::permission_denied(format!(
                "a {}'s token may not do that; ask for another role",
                token.member().role
            ))),
        }
    }

    /// A member's write that is forbidden here leaves no receipt, but is audited.
    fn admit_write<T>(
        &self,
        request: &Request<T>,
        order: &Order,
        in_reach: impl Fn(&Token, &Board) -> bool,
    ) -> Result<Token, Status> {
        let member = self.admit(request, &ANYONE)?;
        let allowed = self.admit(request, &[Role::Captain]).and_then(|token| {
            in_reach(&token, &self.board())
                .then_some(token)
                .ok_or_else(no_such_home)
        });
        allowed.inspect_err(|status| {
            let (stage, text) = (Stage::Refused.into(), status.message().into());
            let mut attempt = Receipt {
                order: Some(order.clone()),
                stage,
                text,
                created_at: now(),
                updated_at: now(),
                ..Receipt::default()
            };
            attempt.scrub();
            let _ = self.server.office.receipts.audit(&attempt, &member.name);
        })
    }

    fn board(&self) -> Arc<Board> {
        self.server.office.hub.ledger.board()
    }
}

const ANYONE: [Role; 3] = [Role::Viewer, Role::Captain, Role::Host];

#[tonic::async_trait]
impl Team for Session {
    async fn who_am_i(&self, request: Request<WhoAmIRequest>) -> Result<Response<Member>, Status> {
        Ok(Response::new(self.admit(&request, &ANYONE)?.member()))
    }

    type WatchStream = BoxStream<'static, Result<Update, Status>>;

    async fn watch(
        &self,
        request: Request<WatchRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let token = self.admit(&request, &[Role::Viewer, Role::Captain])?;
        tracing::info!(who = token.name, peer = %self.peer, "watching");
        let feed = Feed::new(token.clone(), self.server.office.hub.ledger.subscribe());
        let updates = stream::unfold(feed, async |mut feed| {
            Some((
                Ok(Update {
                    what: Some(feed.next().await?),
                    sent_at: now(),
                }),
                feed,
            ))
        });
        let server = self.server.clone();
        let until_revoked =
            updates.take_until(async move { server.gate.tokens.revoked(&token).await });
        Ok(Response::new(
            until_revoked
                .chain(stream::iter([Err(Status::unauthenticated(
                    "the token was revoked; ask for a new invitation",
                ))]))
                .boxed(),
        ))
    }

    async fn look(&self, request: Request<TeamLook>) -> Result<Response<Sight>, Status> {
        use look::What::*;
        let token = self.admit(&request, &[Role::Captain])?;
        let TeamLook { home, look } = request.into_inner();
        let look = look.unwrap_or_default();
        let task = match &look.what {
            Some(Question(task) | Brief(task) | Report(task) | Peek(task)) => task,
            // A checkup names files of the home's mates.
            Some(Checkup(_)) if token.is_limited() => {
                return Err(Status::permission_denied(
                    "a checkup needs a token for every home",
                ));
            }
            _ => "",
        };
        if !token.reaches(&self.board(), &home, task) {
            return Err(no_such_home());
        }
        self.server
            .office
            .hub
            .look(&home, look)
            .await
            .map(Response::new)
            .map_err(Status::failed_precondition)
    }

    async fn submit(&self, request: Request<Order>) -> Result<Response<Receipt>, Status> {
        let order = request.get_ref();
        let task = order.action.as_ref().map_or("", |action| &action.task);
        let token = self.admit_write(&request, order, |token, board| {
            token.reaches(board, &order.home, task)
        })?;
        let receipt = self
            .server
            .office
            .submit(request.into_inner(), &token.name)
            .await
            .map_err(Status::failed_precondition)?;
        match receipt.who == token.name {
            true => Ok(Response::new(receipt)),
            false => Err(Status::already_exists(
                "another's order has that id; pick a new one",
            )),
        }
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Result<Response<Receipt>, Status> {
        let id = &request.get_ref().id;
        let token = self.admit_write(
            &request,
            &Order {
                id: id.clone(),
                ..Order::default()
            },
            |token, board| {
                !token.is_limited()
                    || board
                        .receipts
                        .iter()
                        .any(|receipt| receipt.id() == id && token.sees_receipt(receipt, board))
            },
        )?;
        self.server
            .office
            .cancel(id, &token.name)
            .await
            .map(Response::new)
            .map_err(Status::failed_precondition)
    }
}
