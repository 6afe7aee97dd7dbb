//! The I/O that the board asks for. It runs apart from input and drawing, and answers with a [`Reply`].

use crate::{panes, session::Session};
use crossterm::{clipboard::CopyToClipboard, execute, style::Print};
use fleet_proto::{Action, Receipt, Sight, look};
use futures_util::{StreamExt, stream};
use std::{io, sync::Arc, time::Duration};
use tokio::task::JoinSet;

/// Tells a reply to the open dialog from one to a dialog that has closed.
pub(super) type Ticket = u64;

pub(super) enum Effect {
    Look {
        ticket: Ticket,
        home: String,
        what: look::What,
        after: Duration,
    },
    Submit {
        ticket: Ticket,
        home: String,
        action: Action,
        hold: bool,
    },
    Cancel(String),
    Refresh(Vec<String>),
    Focus(Box<panes::Target>),
    OpenLink(String),
    Copy(String),
    Bell,
}

pub(super) enum Reply {
    /// With the time that it took.
    Sight(Ticket, Result<Sight, String>, Duration),
    Receipt(Ticket, Result<Receipt, String>),
    Notice(String),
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

async fn run(effect: Effect, session: Arc<Session>) -> Reply {
    let fleet = &session.fleet;
    let notice = match effect {
        Effect::Look {
            ticket,
            home,
            what,
            after,
        } => {
            tokio::time::sleep(after).await;
            let started = tokio::time::Instant::now();
            return Reply::Sight(ticket, fleet.look(&home, what).await, started.elapsed());
        }
        Effect::Submit {
            ticket,
            home,
            action,
            hold,
        } => {
            return Reply::Receipt(ticket, fleet.submit(&home, action, hold).await);
        }
        Effect::Cancel(id) => fleet
            .cancel(&id)
            .await
            .map(|_| "the held answer is cancelled".into()),
        Effect::Refresh(homes) => {
            let refresh = |home: String| {
                let session = session.clone();
                async move {
                    session
                        .fleet
                        .look(&home, look::What::Refresh(true))
                        .await
                        .err()
                }
            };
            let failures: Vec<_> = stream::iter(homes)
                .map(refresh)
                .buffer_unordered(8)
                .collect()
                .await;
            Ok(failures
                .into_iter()
                .flatten()
                .next()
                .unwrap_or_else(|| "refreshing".into()))
        }
        Effect::Focus(target) => target.focus(&session.settings).await,
        Effect::OpenLink(link) => match open::that_detached(&link) {
            Ok(()) => Ok(format!("opened {link}")),
            Err(_) => Err(format!("no browser opens here; y copies {link}")),
        },
        Effect::Bell | Effect::Copy(_) => Ok(String::new()),
    };
    Reply::Notice(notice.unwrap_or_else(|why| why))
}
