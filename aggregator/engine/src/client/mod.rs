//! Follows a team server's board, and keeps the last one when the server cannot be reached.

mod calls;
mod orders;

use crate::{
    Error, Settings,
    cache::Cache,
    ledger::{Ledger, clock_offset},
    locked,
    records::Records,
    rpc::{self, cause, within},
};
use fleet_model::{board::Policy, receipts::Receipt};
use fleet_proto::{
    HomeState, Link, Member, Mismatch, Scrub, Update, WatchRequest, WhoAmIRequest, now, pipe,
    shift_time, short_hash,
    team_client::TeamClient,
    tls::{self, Invitation},
    update,
};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::time::{Instant, sleep};
use tonic::{Code, Request, Status, transport::Channel};

const CALL: Duration = Duration::from_secs(300);

const READ_ONLY: &str = "read_only is set in this deck's settings";

pub(crate) struct Client {
    address: String,
    invitation: Invitation,
    ledger: Arc<Ledger>,
    records: Arc<Records>,
    cache: Arc<Cache>,
    settings: Settings,
    connected: Mutex<Option<Channel>>,
}

fn team(channel: Channel) -> TeamClient<Channel> {
    TeamClient::new(channel).max_decoding_message_size(fleet_proto::REPORT_BYTES)
}

async fn dial(address: &str, invitation: &Invitation) -> Result<(Channel, pipe::Cut), Status> {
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
    Ok((channel, cut))
}

fn receipt_in(message: fleet_proto::Receipt) -> Result<Receipt, Status> {
    Receipt::try_from(message).map_err(|refusal| Status::internal(refusal.to_string()))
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

/// Fails unless the server knows the token, and speaks our protocol.
async fn introduce(channel: Channel, invitation: &Invitation) -> Result<Member, Status> {
    let mut team = team(channel);
    let asked = team.who_am_i(signed(WhoAmIRequest {}, invitation));
    let mut member = within(Duration::from_secs(10), asked).await?;
    member.scrub();
    let older = match Mismatch::of(member.protocol) {
        Mismatch::None => return Ok(member),
        Mismatch::Older => "it is older than this deck; upgrade the server",
        Mismatch::Newer => "it is newer than this deck; upgrade this deck",
    };
    Err(Status::failed_precondition(older))
}

/// Proves that the server is the one in the invitation, and that it can be followed.
pub async fn who_am_i(address: &str, invitation: &Invitation) -> Result<Member, String> {
    let ask = async {
        let (channel, _cut) = dial(address, invitation).await?;
        introduce(channel, invitation).await
    };
    let member = ask.await;
    member.map_err(|status| format!("{address}: {}", cause(&status)))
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
        records: Arc<Records>,
        cache: Arc<Cache>,
    ) -> Self {
        let ledger = records.ledger.clone();
        let homes: Vec<HomeState> = cache
            .order()
            .iter()
            .filter_map(|id| cache.load(id))
            .collect();
        let last_seen = homes.iter().map(|home| home.last_seen).max();
        ledger.update_server(|server| {
            (server.address, server.last_seen) = (address.into(), last_seen.unwrap_or(0))
        });
        let order = homes.iter().map(|home| home.id.clone()).collect();
        homes.into_iter().for_each(|home| ledger.put(home));
        ledger.set_order(order);
        ledger.set_notices("settings", settings.notices.clone());
        Self {
            address: address.into(),
            invitation,
            ledger,
            records,
            cache,
            settings: settings.clone(),
            connected: Mutex::default(),
        }
    }

    /// Whether this deck's own settings forbid writes in the home with this label.
    fn is_read_only(&self, label: &str) -> bool {
        let mut homes = self.settings.home.iter();
        self.settings.read_only
            || homes.any(|it| it.read_only && it.label.to_lowercase() == label.to_lowercase())
    }

    pub(crate) async fn keep(self: Arc<Self>) {
        let hung_up = || Status::unavailable("it hung up");
        let mut waits = rpc::backoff();
        loop {
            let started = Instant::now();
            let status = tokio::select! {
                result = self.follow() => Some(result.err().unwrap_or_else(hung_up)),
                () = rpc::woken() => None,
            };
            let was_connected = locked(&self.connected).take().is_some();
            if status
                .as_ref()
                .is_some_and(|it| it.code() == Code::Unauthenticated)
            {
                self.forget_everything().await;
            }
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
            if was_connected {
                self.ledger.heard(ids.iter());
            }
            for id in &ids {
                match link {
                    Link::Connecting => self.ledger.start_asking_again(id),
                    _ => self.ledger.set_link(id, link, &problem),
                }
            }
            self.set_server(link, &problem, was_connected);
            if started.elapsed() > Duration::from_secs(30) {
                waits = rpc::backoff();
            }
            sleep(waits.next().unwrap_or_default() * if link == Link::NeedsLogin { 8 } else { 1 })
                .await;
        }
    }

    /// The token has been revoked, so nothing of the team's stays here.
    async fn forget_everything(&self) {
        for id in self.ledger.ids() {
            self.ledger.update(&id, |home| {
                let label = std::mem::take(&mut home.label);
                *home = HomeState {
                    id: id.clone(),
                    label,
                    via: home.via,
                    ..HomeState::default()
                };
            });
        }
        self.ledger.set_server_receipts(Vec::new());
        self.ledger.set_notices("server", Vec::new());
        self.ledger.publish();
        let cache = self.cache.clone();
        let _ = tokio::task::spawn_blocking(move || cache.erase()).await;
        if self.records.database.has_content() {
            let erased = self.records.commit(fleet_store::history::erase).await;
            let problem = erased
                .err()
                .map(|error| format!("the team's history is still here: {error}"));
            self.ledger.set_notices("erasing", Vec::from_iter(problem));
        }
    }

    fn set_server(&self, link: Link, problem: &str, seen: bool) {
        self.ledger.update_server(|server| {
            (server.link, server.problem) = (link, problem.into());
            if seen {
                server.last_seen = now();
            }
        });
    }

    async fn follow(&self) -> Result<(), Status> {
        let (channel, _cut) = dial(&self.address, &self.invitation).await?;
        let member = introduce(channel.clone(), &self.invitation).await?;
        let role = member.role.parse().unwrap_or_default();
        self.ledger
            .update_server(|server| server.member = member.name);
        let mut updates = within(
            Duration::from_secs(10),
            team(channel.clone()).watch(signed(WatchRequest {}, &self.invitation)),
        )
        .await?;
        // Those that come before the first roster are put on the board together.
        let mut first_receipts = Some(Vec::new());
        while let Some(Update { sent_at, what }) = updates.message().await? {
            let offset = clock_offset(sent_at);
            match what {
                Some(update::What::Home(home)) => self.take_home(home, offset),
                Some(update::What::Receipt(receipt)) => {
                    let mut receipt = receipt_in(receipt)?;
                    receipt.shift(offset);
                    match &mut first_receipts {
                        Some(receipts) => receipts.push(receipt.into()),
                        None => self.ledger.put_server_receipt(receipt),
                    }
                }
                Some(update::What::Roster(mut roster)) => {
                    if let Some(receipts) = first_receipts.take() {
                        self.ledger.set_server_receipts(receipts);
                    }
                    roster.scrub();
                    *locked(&self.connected) = Some(channel.clone());
                    let policy = Policy {
                        patience_secs: roster.first_mate_secs.into(),
                        tells_first_mate: roster.wake_owner,
                        ..self.settings.policy()
                    };
                    self.ledger.set_rules(role, policy);
                    self.ledger
                        .update_server_dismissed(|it| *it = roster.dismissed);
                    self.ledger.set_order(roster.ids);
                    self.ledger.set_notices("server", roster.notices);
                    self.set_server(Link::Online, "", true);
                }
                None => {}
            }
        }
        Ok(())
    }

    fn take_home(&self, mut home: HomeState, offset: i64) {
        home.scrub();
        home.report.iter_mut().for_each(|it| it.shift(offset));
        for time in [
            &mut home.last_seen,
            &mut home.current_at,
            &mut home.sighted_at,
            &mut home.asked_since,
        ] {
            shift_time(time, offset);
        }
        if self.is_read_only(&home.label) {
            home.read_only = READ_ONLY.into();
        }
        self.ledger.put(home);
    }

    fn connection(&self) -> Result<TeamClient<Channel>, Status> {
        let lost = || {
            Status::unavailable(format!(
                "the team server {} cannot be reached",
                self.address
            ))
        };
        locked(&self.connected).clone().map(team).ok_or_else(lost)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self::Server(cause(&status))
    }
}
