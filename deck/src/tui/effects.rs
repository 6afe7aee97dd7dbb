//! The I/O that the board asks for. It runs apart from input and drawing, and answers with a
//! [`Reply`].

use crate::{panes, session::Session};
use crossterm::{clipboard::CopyToClipboard, execute, style::Print};
use fleet_engine::{Error, History, Installer};
use fleet_model::board::Card;
use fleet_model::{
    events::HistoryQuery,
    needs::Need,
    reads::{Read, ReadError, ReadKind},
    receipts::{Order, Receipt},
};
use fleet_proto::Chunk;
use futures_util::{StreamExt, stream};
use std::{io, sync::Arc, time::Duration};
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
    /// Fetches the report of a need.
    Preview(Box<Need>),
    History(Ticket, HistoryQuery),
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

pub(super) enum Reply {
    Chunk(Ticket, Box<Result<Chunk, ReadError>>),
    /// With the need's key.
    Preview(String, Result<String, String>),
    History(Ticket, History),
    Away(History),
    Receipt(Order, Box<Result<Receipt, Error>>),
    Notice(String),
    Nothing,
}

pub(super) fn start(effect: Effect, session: &Arc<Session>, jobs: &mut JoinSet<Reply>) {
    match effect {
        // These go to the terminal, so they must not fall in the middle of a frame.
        Effect::Bell => drop(execute!(io::stdout(), Print('\x07'))),
        Effect::Copy(text) => drop(execute!(
            io::stdout(),
            CopyToClipboard::to_clipboard_from(text)
        )),
        effect => drop(jobs.spawn(run(effect, session.clone()))),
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
            let chunk = match read.kind.reaches_an_agent() {
                true => fleet.read_all(&home, read.clone()).await,
                false => fleet.read(&home, read.clone()).await,
            };
            if read.kind == ReadKind::Report && chunk.is_ok() {
                fleet.note_report_read(&home, read.target.id()).await;
            }
            Reply::Chunk(ticket, chunk.into())
        }
        Effect::Preview(need) => {
            let report = fleet
                .read(&need.home.id, Read::of_task(ReadKind::Report, need.id()))
                .await;
            Reply::Preview(
                need.full_key(),
                report.map(|it| it.text).map_err(|it| it.to_string()),
            )
        }
        Effect::History(ticket, wanted) => {
            Reply::History(ticket, fleet.whole_history(wanted).await)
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
