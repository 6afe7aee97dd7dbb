//! The I/O that the board asks for. It runs apart from input and drawing, and answers with a
//! [`Reply`].

use crate::{attaching, panes, session::Session};
use crossterm::{clipboard::CopyToClipboard, execute, style::Print};
use fleet_engine::{Error, Fleet, History, Installer};
use fleet_model::board::Card;
use fleet_model::{
    chat::Context,
    events::HistoryQuery,
    needs::Need,
    reads::{Read, ReadError, ReadKind},
    receipts::{Order, Receipt},
    review::{Comment, Review},
    search::Search,
};
use fleet_proto::{Change, Chunk, Listing, Patch};
use futures_util::{FutureExt, StreamExt, stream};
use std::{io, path::PathBuf, sync::Arc, time::Duration};
use tokio::{task::JoinSet, time::sleep};

/// Tells a reply to the open dialog from one to a dialog that has closed.
pub(super) type Ticket = u64;

pub(super) enum Effect {
    Read {
        ticket: Ticket,
        home: String,
        read: Read,
        after: Duration,
    },
    ReadEarlier(Ticket, String, Read),
    /// With the stamp that it is for.
    Context(String, Box<Need>),
    /// In the home with this id.
    NoteRepliesRead(String),
    /// Sends the file at a path to the host of a home.
    Attach(Ticket, String, String),
    /// Lists a change, and if this is true the whole of it.
    OpenReview(Ticket, Arc<Card>, bool),
    /// Fetches a page of a change in a home, from this file on.
    Patches(Ticket, String, Change, usize),
    /// Fetches the draft comments on a change.
    Comments(Ticket, Arc<Card>),
    Comment(Arc<Card>, Comment),
    /// Marks a file of a change as read, or as not.
    MarkRead(Arc<Card>, String, bool),
    History(Ticket, HistoryQuery),
    Search(Ticket, Search),
    /// Says that the captain is at this board.
    Attend,
    /// Fetches the history since this time, for the line that greets the captain.
    Away(i64),
    Submit(Order),
    Dismiss(Box<Need>),
    NoteShown(Vec<Arc<Card>>),
    Refresh(Vec<String>),
    /// On the host with this SSH alias.
    InstallAgent(String),
    Focus(Box<panes::Target>),
    OpenLink(String),
    Copy(String),
    Bell,
}

impl Effect {
    /// Whether something of the captain's would be lost if it were cut short.
    fn is_a_write(&self) -> bool {
        matches!(
            self,
            Self::Submit(_)
                | Self::Dismiss(_)
                | Self::Comment(..)
                | Self::MarkRead(..)
                | Self::NoteShown(_)
                | Self::NoteRepliesRead(_)
                | Self::Attend
        )
    }
}

/// The effects that are under way.
#[derive(Default)]
pub(super) struct Jobs {
    /// A board that closes waits for these.
    pub(super) writes: JoinSet<Reply>,
    pub(super) others: JoinSet<Reply>,
}

pub(super) enum Reply {
    Chunk(Ticket, Box<Result<Chunk, ReadError>>),
    /// With its stamp, and its need's key.
    Context(String, String, Box<Context>),
    ForDialog(Ticket, Box<News>),
    History(Ticket, History),
    Away(History),
    Receipt(Order, Box<Result<Receipt, Error>>),
    Notice(String),
    Nothing,
}

pub(super) enum News {
    /// With the cursor that was asked for.
    Earlier(String, Box<Result<Chunk, ReadError>>),
    /// The line that names the file.
    Attached(String),
    Listing(Result<(Box<Listing>, Review), ReadError>),
    Patches(Result<Vec<Patch>, ReadError>),
    Comments(String),
    Found(History),
}

/// Changes of a review are stored in the order in which they were made, and before it is read again.
static REVIEW_TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub(super) fn start(effect: Effect, session: &Arc<Session>, jobs: &mut Jobs) {
    let jobs = match effect.is_a_write() {
        true => &mut jobs.writes,
        false => &mut jobs.others,
    };
    match effect {
        // These go to the terminal, so they must not fall in the middle of a frame.
        Effect::Bell => drop(execute!(io::stdout(), Print('\x07'))),
        Effect::Copy(text) => drop(execute!(
            io::stdout(),
            CopyToClipboard::to_clipboard_from(text)
        )),
        effect @ (Effect::Comment(..) | Effect::MarkRead(..) | Effect::Comments(..)) => {
            // Polling it now takes its place in the queue.
            let (mut turn, session) = (Box::pin(REVIEW_TURN.lock()), session.clone());
            let taken = (&mut turn).now_or_never();
            jobs.spawn(async move {
                let _turn = match taken {
                    Some(turn) => turn,
                    None => turn.await,
                };
                run(effect, session).await
            });
        }
        effect => drop(jobs.spawn(run(effect, session.clone()))),
    }
}

fn for_dialog(ticket: Ticket, news: News) -> Reply {
    Reply::ForDialog(ticket, news.into())
}

/// A terminal quotes or escapes the name of a file that is dropped on it.
fn typed_path(typed: &str) -> PathBuf {
    let words = shlex::split(typed).filter(|words| words.len() == 1);
    let path = words.map_or(typed.trim().into(), |words| words.concat());
    match path.strip_prefix("~/") {
        Some(inside) => std::env::home_dir().unwrap_or_default().join(inside),
        None => path.into(),
    }
}

async fn change_review(
    fleet: &Fleet,
    card: &Card,
    change: impl FnOnce(&mut Review) + Send + 'static,
) -> Reply {
    match fleet
        .change_review(&card.source.id, card.id(), change)
        .await
    {
        Ok(_) => Reply::Nothing,
        Err(error) => Reply::Notice(format!("your review is not kept: {error}")),
    }
}

fn notice(result: Result<String, String>) -> Reply {
    Reply::Notice(result.unwrap_or_else(|why| why))
}

async fn run(effect: Effect, session: Arc<Session>) -> Reply {
    let fleet = &session.fleet;
    match effect {
        Effect::Read {
            ticket,
            home,
            read,
            after,
        } => {
            sleep(after).await;
            let chunk = match read.kind == ReadKind::Screen {
                true => fleet.read_all(&home, read.clone()).await,
                false => fleet.read(&home, read.clone()).await,
            };
            if read.kind == ReadKind::Report && chunk.is_ok() {
                fleet.note_report_read(&home, read.target.id()).await;
            }
            Reply::Chunk(ticket, chunk.into())
        }
        Effect::ReadEarlier(ticket, home, read) => for_dialog(
            ticket,
            News::Earlier(read.after.clone(), Box::new(fleet.read(&home, read).await)),
        ),
        Effect::Context(stamp, need) => {
            Reply::Context(stamp, need.full_key(), fleet.context(&need).await.into())
        }
        Effect::NoteRepliesRead(home) => {
            fleet.note_replies_read(&home, i64::MAX).await;
            Reply::Nothing
        }
        Effect::Attach(ticket, home, typed) => {
            match attaching::attach(fleet, &home, &typed_path(&typed)).await {
                Ok(line) => for_dialog(ticket, News::Attached(line)),
                Err(error) => Reply::Notice(format!("{error:#}")),
            }
        }
        Effect::OpenReview(ticket, card, wants_whole) => for_dialog(
            ticket,
            News::Listing(
                fleet
                    .open_review(&card.source.id, card.id(), wants_whole)
                    .await
                    .map(|(listing, kept)| (Box::new(listing), kept)),
            ),
        ),
        Effect::Patches(ticket, home, change, first) => for_dialog(
            ticket,
            News::Patches(fleet.patches(&home, &change, first, usize::MAX).await),
        ),
        Effect::Comments(ticket, card) => for_dialog(
            ticket,
            News::Comments(fleet.review(&card.source.id, card.id()).await.quoted()),
        ),
        Effect::Comment(card, comment) => change_review(fleet, &card, |it| it.put(comment)).await,
        Effect::MarkRead(card, mark, is_read) => {
            change_review(fleet, &card, move |it| it.set_read(&mark, is_read)).await
        }
        Effect::History(ticket, wanted) => {
            Reply::History(ticket, fleet.whole_history(wanted).await)
        }
        Effect::Search(ticket, wanted) => {
            for_dialog(ticket, News::Found(fleet.search(wanted).await))
        }
        Effect::Attend => {
            // If this fails, their phone is only told as well.
            let _ = fleet.attend(true).await;
            Reply::Nothing
        }
        Effect::Away(since) => {
            let wanted = HistoryQuery {
                since,
                ..HistoryQuery::default()
            };
            match fleet.whole_history(wanted).await {
                history if history.problem.is_empty() => Reply::Away(history),
                history => Reply::Notice(history.problem),
            }
        }
        Effect::Submit(order) => Reply::Receipt(order.clone(), fleet.submit(order).await.into()),
        Effect::Dismiss(need) => Reply::Notice(match fleet.dismiss(&need.full_key()).await {
            Ok(()) => format!("dismissed {}", need.name()),
            Err(error) => error.to_string(),
        }),
        Effect::NoteShown(calls) => {
            session.note_shown(&calls).await;
            Reply::Nothing
        }
        Effect::Refresh(homes) => notice(refresh(homes, &session).await),
        Effect::InstallAgent(host) => {
            let installer = Installer::new(&session.settings, &host);
            Reply::Notice(match installer.install(None, |_, _| {}).await {
                Ok(version) => format!("{host}: edge-agent {version} is installed and answers"),
                Err(error) => format!("no agent was installed on {host}: {error:#}"),
            })
        }
        Effect::Focus(target) => notice(target.focus(&session.settings, &session.board()).await),
        Effect::OpenLink(link) => Reply::Notice(match open::that_detached(&link) {
            Ok(()) => format!("opened {link}"),
            Err(_) => format!("no browser opens here; y copies {link}"),
        }),
        Effect::Bell | Effect::Copy(_) => Reply::Nothing,
    }
}

async fn refresh(homes: Vec<String>, session: &Arc<Session>) -> Result<String, String> {
    let one = |home: String| {
        let session = session.clone();
        async move {
            session
                .fleet
                .read(&home, Read::of_home(ReadKind::Refresh))
                .await
        }
    };
    let results: Vec<_> = stream::iter(homes)
        .map(one)
        .buffer_unordered(8)
        .collect()
        .await;
    results
        .into_iter()
        .try_for_each(|result| result.map(drop).map_err(|it| it.to_string()))?;
    Ok("refreshing".into())
}
