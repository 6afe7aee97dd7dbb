//! What a member does through their `Fleet` with the agents' conversations.

use crate::{Error, Fleet, calendar, engine::Backend, hub::WRITE_PATIENCE};
use fleet_model::{
    Refusal,
    board::{Column, HomeView},
    chat::{self, Context, Transcript},
    needs::{Kind, Need},
    reads::{Read, ReadError, ReadKind, Target},
    rules,
    usage::Usage,
    verbs::{About, Offered, Verb},
};
use fleet_proto::{ATTACHMENT_BYTES, PIECE_BYTES, Upload, Verdict, act_request::Request, now};
use futures_util::{StreamExt, stream};
use jiff::tz::TimeZone;
use std::sync::Arc;

const HOMES_AT_ONCE: usize = 8;

impl Fleet {
    /// The last page of a conversation.
    pub async fn transcript(&self, home: &str, target: Target) -> Result<Transcript, ReadError> {
        self.read(home, Read::new(ReadKind::Chat, target))
            .await
            .map(Transcript::of)
    }

    /// The replies of this home's first mate that had come by `until` are no longer news.
    pub async fn note_replies_read(&self, home: &str, until: i64) {
        let unread = self.board().unread_replies(now());
        for reply in unread
            .iter()
            .filter(|it| it.home.id == home && it.at <= until)
        {
            if let Err(error) = self.dismiss(&reply.full_key()).await {
                tracing::warn!(%error, "a reply that was read stays unread");
            }
        }
    }

    /// What cannot be had is left out, but for a report.
    pub async fn context(&self, need: &Need) -> Context {
        let (board, home, about) = (self.board(), &need.home.id, About::from(need));
        let is_offered = |kind| {
            board
                .check_offered(Offered::Read(kind), &about, now())
                .is_ok()
        };
        // Through fm-on.sh there is no transcript, and each try would take a turn in the queue.
        let has_transcripts = need.home.live && need.home.via() != fleet_proto::Via::FmOn;
        let last_words = async {
            let is_wanted = has_transcripts
                && is_offered(ReadKind::Chat)
                && !matches!(need.kind, Kind::Blind | Kind::Undelivered);
            let transcript = is_wanted
                .then(|| self.transcript(home, about.target()))?
                .await
                .ok()?;
            transcript.last_words().cloned()
        };
        let asked_back = async {
            let opening = fleet_model::words::opening_about(need.id());
            let thread = board.thread(home);
            let mut since = thread
                .iter()
                .filter(|it| it.created_at >= need.since.unwrap_or(0));
            since.find(|it| it.action().words().starts_with(&opening))?;
            let transcript = match has_transcripts {
                true => self
                    .transcript(home, Target::FirstMate)
                    .await
                    .unwrap_or_default(),
                false => Transcript::default(),
            };
            let entries = transcript.with_receipts(&board, home);
            let (asked, answer) = chat::exchange_about(&entries, need.id())?;
            Some((asked.clone(), answer.cloned()))
        };
        let report = async {
            let is_own = need.kind == Kind::Report
                || need.card().is_some_and(|it| it.column == Column::Landed);
            let task = need
                .origin()
                .or(is_own.then(|| need.id()))
                .filter(|_| is_offered(ReadKind::Report))?;
            let page = self.read(home, Read::of_task(ReadKind::Report, task)).await;
            Some((
                task.to_owned(),
                page.map(|it| it.text).map_err(|it| it.to_string()),
            ))
        };
        let since_revision = async {
            let since = board.last_revision(need)?.action().field("head");
            let listing = self.listing(home, need.id(), since).await.ok()?;
            listing
                .change
                .filter(|it| listing.is_since && it.base != it.head)
        };
        let (last_words, asked_back, report, since_revision) =
            tokio::join!(last_words, asked_back, report, since_revision);
        Context {
            last_words,
            asked_back,
            report,
            since_revision,
        }
    }

    /// Since this time, by the days of this zone.
    pub async fn usage(&self, homes: &[Arc<HomeView>], since: i64, zone: &TimeZone) -> Usage {
        let ask = |home: Arc<HomeView>| async move {
            (
                self.read(&home.state.id, Read::of_home(ReadKind::Usage))
                    .await,
                home,
            )
        };
        let (mut usage, asks) = (
            Usage::default(),
            homes.iter().cloned().map(ask).collect::<Vec<_>>(),
        );
        let mut answers = stream::iter(asks).buffered(HOMES_AT_ONCE);
        while let Some((read, home)) = answers.next().await {
            match read {
                Ok(read) => usage.add(&home.state, read, since, |at| {
                    calendar::utc_offset(zone, at)
                }),
                Err(why) => usage.problems.push(format!("{}: {why}", home.state.label)),
            }
        }
        usage.settle_limits(now());
        usage
    }

    /// Stores a file on the home's host, and gives the line by which a text names it.
    pub async fn attach(&self, home: &str, name: &str, content: &[u8]) -> Result<String, Error> {
        if content.is_empty() || content.len() > ATTACHMENT_BYTES {
            return Err(Refusal::BadAttachment(content.len()).into());
        }
        let (id, mut path) = (fleet_proto::random_hex(8), String::new());
        for (index, piece) in content.chunks(PIECE_BYTES).enumerate() {
            let offset = (index * PIECE_BYTES) as u64;
            let upload = Upload {
                id: id.clone(),
                name: name.into(),
                offset,
                content: piece.into(),
            };
            path = self.upload(home, upload).await?;
        }
        Ok(chat::attachment_line(&path))
    }

    /// Stores one piece of a file, and gives the file's path.
    pub async fn upload(&self, home: &str, upload: Upload) -> Result<String, Error> {
        let board = self.shared.ledger.board();
        self.grant().may_attach(&board, home)?;
        rules::check_home(
            Verb::Message,
            &board.home(home).ok_or(Refusal::NoSuchHome)?.state,
        )?;
        let hub = match &self.shared.backend {
            Backend::Here(dispatcher) => &dispatcher.hub,
            Backend::Server(client) => return client.upload(home, upload).await,
        };
        let route = hub.await_route(home, WRITE_PATIENCE).await;
        let (route, id) = (route.map_err(Refusal::Offline)?, upload.id.clone());
        let outcome = route.act(Request::Upload(upload), &id).await;
        match outcome.verdict() {
            Verdict::Done => Ok(outcome.text),
            Verdict::Refused | Verdict::Unknown => Err(Refusal::NotAttached(outcome.text).into()),
        }
    }
}
