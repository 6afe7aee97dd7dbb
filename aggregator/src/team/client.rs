//! Follows a team server's board, and keeps the last one when the server cannot be reached.

use crate::{
    ServerLink, Settings,
    cache::Cache,
    ledger::{Ledger, clock_offset},
    links::{self, cause, within},
    locked,
};
use fleet_proto::{team_client::TeamClient, tls::Invitation, *};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::time::{Instant, sleep};
use tonic::{Code, Request, Status, transport::Channel};

const CALL: Duration = Duration::from_secs(300);
/// More than a server sends at once.
const RECEIPTS: usize = 1000;
const READ_ONLY: &str = "read_only is set in this deck's settings";

pub(crate) struct Client {
    address: String,
    invitation: Invitation,
    ledger: Arc<Ledger>,
    /// Whether this deck's own settings forbid writes in the home with a label.
    read_only: Box<dyn Fn(&str) -> bool + Send + Sync>,
    connected: Mutex<Option<TeamClient<Channel>>>,
}

async fn dial(
    address: &str,
    invitation: &Invitation,
) -> Result<(TeamClient<Channel>, pipe::Cut), Status> {
    let connection =
        invitation
            .dial(address, tls::ALPN_CLIENT)
            .await
            .map_err(|error| match error.kind() {
                std::io::ErrorKind::PermissionDenied => Status::aborted(error.to_string()),
                _ => Status::unavailable(format!(
                    "{error}; check the address, and that `aggregator serve` runs there"
                )),
            })?;
    let (connection, cut) = pipe::cuttable(connection);
    let channel = pipe::connect(connection)
        .await
        .map_err(|error| Status::unavailable(error.to_string()))?;
    Ok((
        TeamClient::new(channel).max_decoding_message_size(8 << 20),
        cut,
    ))
}

fn signed<T>(message: T, invitation: &Invitation) -> Request<T> {
    let mut request = Request::new(message);
    if let Ok(mut value) =
        format!("Bearer {}", invitation.secret).parse::<tonic::metadata::AsciiMetadataValue>()
    {
        value.set_sensitive(true);
        request.metadata_mut().insert("authorization", value);
    }
    request
}

/// Proves that the server is the one in the invitation, and that it knows the token.
pub async fn who_am_i(address: &str, invitation: &Invitation) -> Result<Member, String> {
    let ask = async {
        let (mut client, _cut) = dial(address, invitation).await?;
        within(
            Duration::from_secs(10),
            client.who_am_i(signed(WhoAmIRequest {}, invitation)),
        )
        .await
    };
    let mut member = ask
        .await
        .map_err(|status| format!("{address}: {}", cause(&status)))?;
    member.scrub();
    Ok(member)
}

/// Removes the cached board of a server.
pub fn forget_server(settings: &Settings, address: &str) {
    let _ = std::fs::remove_dir_all(Client::cache_dir(settings, address));
}

impl Client {
    pub(crate) fn cache_dir(settings: &Settings, address: &str) -> PathBuf {
        settings
            .surroundings
            .cache
            .join(format!("server-{}", short_hash(&[address])))
    }

    pub(crate) fn new(
        settings: &Settings,
        address: &str,
        invitation: Invitation,
        ledger: Arc<Ledger>,
        cache: &Cache,
    ) -> Self {
        let homes: Vec<HomeState> = cache
            .order()
            .iter()
            .filter_map(|id| cache.load(id))
            .collect();
        let (order, last_seen) = (
            homes.iter().map(|home| home.id.clone()).collect(),
            homes.iter().map(|home| home.last_seen).max(),
        );
        homes.into_iter().for_each(|home| ledger.put(home));
        ledger.set_order(order);
        ledger.set_notices("settings", settings.notices.clone());
        let server = ServerLink {
            address: address.into(),
            link: Link::Connecting,
            problem: String::new(),
            last_seen: last_seen.unwrap_or(0),
        };
        ledger.change(|facts| facts.server = Some(server));
        let (all, homes) = (settings.read_only, settings.home.clone());
        let read_only = move |label: &str| {
            all || homes
                .iter()
                .any(|home| home.read_only && home.label.to_lowercase() == label.to_lowercase())
        };
        Self {
            address: address.into(),
            invitation,
            ledger,
            read_only: Box::new(read_only),
            connected: Mutex::default(),
        }
    }

    pub(crate) async fn keep(self: Arc<Self>) {
        let mut waits = links::backoff();
        loop {
            let started = Instant::now();
            let status = tokio::select! {
                result = self.follow() => Some(result.err().unwrap_or_else(|| Status::unavailable("it hung up"))),
                () = links::woken() => None,
            };
            let was_connected = locked(&self.connected).take().is_some();
            let (link, problem) = status.map_or((Link::Connecting, String::new()), |status| {
                let link = match status.code() {
                    Code::Unauthenticated | Code::PermissionDenied => Link::NeedsLogin,
                    Code::Aborted => Link::Untrusted,
                    _ => Link::Offline,
                };
                (
                    link,
                    format!("the team server {}: {}", self.address, cause(&status)),
                )
            });
            let ids = self.ledger.ids();
            self.ledger.heard(ids.iter().filter(|_| was_connected));
            ids.iter()
                .for_each(|id| self.ledger.set_link(id, link, &problem));
            self.set_server(link, &problem, was_connected);
            if started.elapsed() > Duration::from_secs(30) {
                waits = links::backoff();
            }
            sleep(waits.next().unwrap_or_default() * if link == Link::NeedsLogin { 8 } else { 1 })
                .await;
        }
    }

    fn set_server(&self, link: Link, problem: &str, seen: bool) {
        self.ledger.change(|facts| {
            if let Some(server) = &mut facts.server {
                (server.link, server.problem) = (link, problem.into());
                server.last_seen = if seen { now() } else { server.last_seen };
            }
        });
    }

    async fn follow(&self) -> Result<(), Status> {
        let (mut client, _cut) = dial(&self.address, &self.invitation).await?;
        let mut updates = within(
            Duration::from_secs(10),
            client.watch(signed(WatchRequest {}, &self.invitation)),
        )
        .await?;
        while let Some(Update { sent_at, what }) = updates.message().await? {
            let offset = clock_offset(sent_at);
            let shift = |time: i64| {
                if time == 0 {
                    0
                } else {
                    time.saturating_add(offset)
                }
            };
            match what {
                Some(update::What::Home(mut home)) => {
                    home.scrub();
                    home.report
                        .iter_mut()
                        .for_each(|report| report.shift(offset));
                    (home.last_seen, home.current_at) =
                        (shift(home.last_seen), shift(home.current_at));
                    if (self.read_only)(&home.label) {
                        home.read_only = READ_ONLY.into();
                    }
                    self.ledger.put(home);
                }
                Some(update::What::Receipt(mut receipt)) => {
                    receipt.scrub();
                    (receipt.created_at, receipt.updated_at) =
                        (shift(receipt.created_at), shift(receipt.updated_at));
                    self.ledger.change(|facts| {
                        let receipts = Arc::make_mut(&mut facts.receipts);
                        receipts.retain(|known| known.id() != receipt.id());
                        let place = receipts.partition_point(|known| {
                            (known.created_at, known.id()) > (receipt.created_at, receipt.id())
                        });
                        receipts.insert(place, receipt);
                        receipts.truncate(RECEIPTS);
                    });
                }
                Some(update::What::Roster(mut roster)) => {
                    roster.scrub();
                    *locked(&self.connected) = Some(client.clone());
                    self.ledger.set_order(roster.ids);
                    self.ledger.set_notices("server", roster.notices);
                    self.set_server(Link::Online, "", true);
                }
                // From a newer server.
                None => {}
            }
        }
        Ok(())
    }

    fn client(&self) -> Result<TeamClient<Channel>, String> {
        locked(&self.connected)
            .clone()
            .ok_or_else(|| format!("the team server {} cannot be reached", self.address))
    }

    pub(crate) async fn look(&self, home: &str, look: Look) -> Result<Sight, String> {
        let request = signed(
            TeamLook {
                home: home.into(),
                look: Some(look),
            },
            &self.invitation,
        );
        let mut sight = within(CALL, self.client()?.look(request))
            .await
            .map_err(|status| cause(&status))?;
        sight.scrub();
        Ok(sight)
    }

    pub(crate) async fn submit(&self, order: Order) -> Result<Receipt, String> {
        let home = self.ledger.state(&order.home).unwrap_or_default();
        if (self.read_only)(&home.label) {
            return Err(format!("{} takes no writes: {READ_ONLY}", home.label));
        }
        let client = self
            .client()
            .map_err(|why| format!("{why}; nothing was sent"))?;
        let (mut client, started, mut first) = (Some(client), Instant::now(), true);
        // The server acts once for an id, so asking again only fetches the receipt.
        while started.elapsed() < Duration::from_secs(20) {
            if let Some(mut client) = client {
                match within(CALL, client.submit(signed(order.clone(), &self.invitation))).await {
                    Ok(mut receipt) => {
                        receipt.scrub();
                        return Ok(receipt);
                    }
                    // A later refusal says nothing of what the first try did.
                    Err(status) if first && is_refusal(&status) => return Err(cause(&status)),
                    Err(_) => first = false,
                }
            }
            sleep(Duration::from_millis(500)).await;
            client = self.client().ok();
        }
        let text =
            "the team server was lost while sending; `deck receipts` tells the outcome when it is back"
                .into();
        Ok(Receipt {
            order: Some(order),
            label: home.label.clone(),
            text,
            created_at: now(),
            updated_at: now(),
            ..Receipt::default()
        })
    }

    pub(crate) async fn cancel(&self, id: &str) -> Result<Receipt, String> {
        let request = signed(CancelRequest { id: id.into() }, &self.invitation);
        let mut receipt = within(CALL, self.client()?.cancel(request))
            .await
            .map_err(|status| cause(&status))?;
        receipt.scrub();
        Ok(receipt)
    }
}

fn is_refusal(status: &Status) -> bool {
    use Code::*;
    matches!(
        status.code(),
        Unauthenticated
            | PermissionDenied
            | NotFound
            | FailedPrecondition
            | AlreadyExists
            | OutOfRange
    )
}
