//! Follows a team server's board, and keeps the last one when the server cannot be reached.

mod orders;

use crate::{
    Settings,
    cache::Cache,
    ledger::{Ledger, clock_offset},
    locked,
    records::Records,
    rpc::{self, cause, within},
};
use fleet_proto::{history_client::HistoryClient, team_client::TeamClient, tls::Invitation, *};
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
    settings: Settings,
    connected: Mutex<Option<Channel>>,
}

const REPLY_BYTES: usize = 8 << 20;

fn team(channel: Channel) -> TeamClient<Channel> {
    TeamClient::new(channel).max_decoding_message_size(REPLY_BYTES)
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
        let (channel, _cut) = dial(address, invitation).await?;
        within(
            Duration::from_secs(10),
            team(channel).who_am_i(signed(WhoAmIRequest {}, invitation)),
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

    /// Where this account keeps its own records of a server's board.
    pub(crate) fn state_dir(settings: &Settings, address: &str) -> PathBuf {
        settings
            .state_dir()
            .join(format!("team-{}", short_hash(&[address])))
    }

    pub(crate) fn new(
        settings: &Settings,
        address: &str,
        invitation: Invitation,
        ledger: Arc<Ledger>,
        records: Arc<Records>,
        cache: &Cache,
    ) -> Self {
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
            ids.iter()
                .for_each(|id| self.ledger.set_link(id, link, &problem));
            self.set_server(link, &problem, was_connected);
            if started.elapsed() > Duration::from_secs(30) {
                waits = rpc::backoff();
            }
            sleep(waits.next().unwrap_or_default() * if link == Link::NeedsLogin { 8 } else { 1 })
                .await;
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
                Some(update::What::Receipt(mut receipt)) => {
                    receipt.scrub();
                    receipt.shift(offset);
                    match &mut first_receipts {
                        Some(receipts) => receipts.push(receipt),
                        None => self.ledger.put_server_receipt(receipt),
                    }
                }
                Some(update::What::Roster(mut roster)) => {
                    if let Some(receipts) = first_receipts.take() {
                        self.ledger.set_server_receipts(receipts);
                    }
                    roster.scrub();
                    *locked(&self.connected) = Some(channel.clone());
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

    fn take_home(&self, mut home: HomeState, offset: i64) {
        home.scrub();
        home.report.iter_mut().for_each(|it| it.shift(offset));
        shift_time(&mut home.last_seen, offset);
        shift_time(&mut home.current_at, offset);
        if self.is_read_only(&home.label) {
            home.read_only = READ_ONLY.into();
        }
        self.ledger.put(home);
    }

    fn connection(&self) -> Result<TeamClient<Channel>, String> {
        self.channel().map(team)
    }

    fn channel(&self) -> Result<Channel, String> {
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
        let mut sight = within(CALL, self.connection()?.look(request))
            .await
            .map_err(|status| cause(&status))?;
        sight.scrub();
        Ok(sight)
    }

    /// `wanted.since` is on our clock, and so are the times that come back.
    pub(crate) async fn history(&self, wanted: HistoryRequest) -> Result<Vec<Happening>, String> {
        let ask = async |wanted: HistoryRequest| {
            let request = signed(wanted, &self.invitation);
            let mut history =
                HistoryClient::new(self.channel()?).max_decoding_message_size(REPLY_BYTES);
            within(CALL, history.read(request))
                .await
                .map_err(|status| cause(&status))
        };
        let mut reply = ask(wanted.clone()).await?;
        let offset = clock_offset(reply.sent_at);
        if offset != 0 {
            let since = wanted.since - offset;
            reply = ask(HistoryRequest { since, ..wanted }).await?;
        }
        reply.happenings.scrub();
        for happening in &mut reply.happenings {
            shift_time(&mut happening.at, offset);
            shift_time(&mut happening.noticed_at, offset);
        }
        Ok(reply.happenings)
    }

    pub(crate) async fn cancel(&self, id: &str) -> Result<Receipt, String> {
        let request = signed(CancelRequest { id: id.into() }, &self.invitation);
        let mut receipt = within(CALL, self.connection()?.cancel(request))
            .await
            .map_err(|status| cause(&status))?;
        receipt.scrub();
        Ok(receipt)
    }
}
