//! The I/O that the board asks for. It runs apart from input and drawing, and answers with a
//! [`Reply`].

use crate::{panes, session::Session};
use aggregator::{Card, Installer};
use crossterm::{clipboard::CopyToClipboard, execute, style::Print};
use fleet_model::needs::Need;
use fleet_proto::{Action, Happening, HistoryRequest, Receipt, Sight, look};
use futures_util::{StreamExt, stream};
use std::{io, sync::Arc, time::Duration};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

/// Tells a reply to the open dialog from one to a dialog that has closed.
pub(super) type Ticket = u64;

pub(super) enum Effect {
    Look {
        ticket: Ticket,
        home: String,
        what: look::What,
        after: Duration,
    },
    /// Fetches the report of a need.
    Preview(Box<Need>),
    History(Ticket, HistoryRequest),
    /// Fetches the history since this time, for the line that greets the captain.
    Away(i64),
    /// Waits out the time in which a decision can be undone.
    Countdown(Ticket, Duration),
    Submit {
        ticket: Ticket,
        home: String,
        action: Action,
        hold: bool,
    },
    Cancel(String),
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
    /// With the time that it took.
    Sight(Ticket, Box<Result<Sight, String>>, Duration),
    /// With the need's key.
    Preview(String, Result<String, String>),
    History(Ticket, Result<Vec<Happening>, String>),
    Away(Vec<Happening>),
    Due(Ticket),
    Receipt(Ticket, Box<Result<Receipt, String>>),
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
        Effect::Look {
            ticket,
            home,
            what,
            after,
        } => {
            sleep(after).await;
            let started = Instant::now();
            Reply::Sight(
                ticket,
                fleet.look(&home, what).await.into(),
                started.elapsed(),
            )
        }
        Effect::Preview(need) => {
            let sight = fleet
                .look(&need.home.id, look::What::Report(need.id().into()))
                .await;
            Reply::Preview(need.full_key(), sight.map(|sight| sight.text))
        }
        Effect::History(ticket, wanted) => Reply::History(ticket, fleet.history(wanted).await),
        Effect::Away(since) => {
            let wanted = HistoryRequest {
                since,
                ..HistoryRequest::default()
            };
            fleet
                .history(wanted)
                .await
                .map_or_else(Reply::Notice, Reply::Away)
        }
        Effect::Countdown(ticket, time) => {
            sleep(time).await;
            Reply::Due(ticket)
        }
        Effect::Submit {
            ticket,
            home,
            action,
            hold,
        } => Reply::Receipt(ticket, fleet.submit(&home, action, hold).await.into()),
        Effect::Cancel(id) => notice(
            fleet
                .cancel(&id)
                .await
                .map(|_| "the held answer is cancelled".into()),
        ),
        Effect::Dismiss(need) => notice(
            fleet
                .dismiss(&need)
                .await
                .map(|()| format!("dismissed {}", need.name())),
        ),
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
        async move { session.fleet.look(&home, look::What::Refresh(true)).await }
    };
    let results: Vec<_> = stream::iter(homes)
        .map(one)
        .buffer_unordered(8)
        .collect()
        .await;
    results
        .into_iter()
        .try_for_each(|result| result.map(drop))?;
    Ok("refreshing".into())
}
