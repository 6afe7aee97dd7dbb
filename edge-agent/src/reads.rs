//! Carries out one read in a home. Every route to a home ends here.

use crate::{changes::Changes, checkup, paging, review::Branch, speech};
use firstmate::{Home, Priority};
use fleet_model::reads::{Read, ReadError, ReadKind, Target};
use fleet_proto::Chunk;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, timeout};
use tonic::{Code, Status};

/// The least rest between two looks for a change. It grows with the time that one takes.
const REST: Duration = Duration::from_secs(1);

/// `first_mate_pane` is the one that the settings name, if they do.
pub async fn read(home: &Home, read: &Read, first_mate_pane: &str) -> Result<Chunk, ReadError> {
    read.check()?;
    let home = match read.kind {
        ReadKind::Inbox | ReadKind::Checkup => home.clone(),
        _ => home.for_the_captain(),
    };
    let (deadline, cues) = (Instant::now() + read.wait, Arc::new(Changes::default()));
    loop {
        let started = Instant::now();
        let (copy, wanted, pane) = (home.clone(), read.clone(), first_mate_pane.to_owned());
        let its_cues = cues.clone();
        let work = async move { read_now(&copy, &wanted, &pane, &its_cues).await };
        let found = home.lane().run_unless_stalled(work).await;
        let chunk = found.map_err(|stalled| ReadError::Unreachable(stalled.to_string()))??;
        let rest = REST.max(3 * started.elapsed());
        if read.after.is_empty() || chunk.cursor != read.after || Instant::now() >= deadline {
            return Ok(chunk);
        }
        let _ = timeout(rest, cues.next()).await;
    }
}

/// `cues` is told where a change would show.
async fn read_now(
    home: &Home,
    read: &Read,
    first_mate_pane: &str,
    cues: &Changes,
) -> Result<Chunk, ReadError> {
    let (task, none) = (read.target.id(), Chunk::default());
    let page = |text: String| paging::page(&text, &read.after);
    Ok(match read.kind {
        ReadKind::Brief => document(home, task, "brief", &read.after).await?,
        ReadKind::Report => document(home, task, "report", &read.after).await?,
        ReadKind::Screen => page(screen(home, &read.target, first_mate_pane).await?),
        ReadKind::Chat => {
            match agents::Conversation::of(home, agents::Target::named(task, first_mate_pane)).await
            {
                Ok(conversation) => {
                    if !read.wait.is_zero() {
                        cues.follow(conversation.folders.clone());
                    }
                    conversation.page(&read.after)
                }
                Err(why_screen) => {
                    let shown = screen(home, &read.target, first_mate_pane).await;
                    Chunk {
                        why_screen,
                        ..last_of_screen(shown, &read.after)?
                    }
                }
            }
        }
        ReadKind::Diff => Branch::of(home, task)?.read(&read.after).await?,
        ReadKind::Head => Branch::of(home, task)?.head().await?,
        ReadKind::Usage => usage(home, first_mate_pane).await?,
        ReadKind::Question => Chunk {
            card: home.decision_card(task).await.map_err(failure)?,
            can_reconcile: home.can_reconcile().await.map_err(failure)?,
            ..none
        },
        ReadKind::Checkup => Chunk {
            checks: checkup::checks(home, first_mate_pane).await,
            ..none
        },
        ReadKind::Inbox => {
            let mut notes = home.read_inbox().await.map_err(failure)?;
            // Another deck's notes, and the replies to them, are not this one's to read.
            notes.retain(|note| read.after.split(' ').any(|id| id == note.receipt));
            Chunk { notes, ..none }
        }
        // That is the business of whoever holds the collector.
        ReadKind::Refresh => none,
    })
}

/// The end of a screen, whole each time. Where there is none, a conversation is simply empty.
fn last_of_screen(shown: Result<String, ReadError>, after: &str) -> Result<Chunk, ReadError> {
    const MOST_BYTES: usize = 128 << 10;
    let text = match shown {
        Err(ReadError::Missing(_)) => String::new(),
        shown => shown?,
    };
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MOST_BYTES))..];
    let cursor = fleet_proto::short_hash(&[text]);
    let is_start = cursor != after;
    Ok(Chunk {
        text: if is_start { text.into() } else { String::new() },
        is_start,
        cursor,
        ..Chunk::default()
    })
}

async fn usage(home: &Home, first_mate_pane: &str) -> Result<Chunk, ReadError> {
    if home.dir().is_none() {
        return Err(ReadError::Failed(
            "usage cannot be read through fm-on.sh; run `deck agent install`".into(),
        ));
    }
    let mut chunk = Chunk::default();
    for usage in agents::usage_in(home, first_mate_pane).await {
        chunk.usage.push(usage.of_task);
        chunk.quotas.extend(usage.quotas);
    }
    Ok(chunk)
}

pub fn failure(error: firstmate::Error) -> ReadError {
    use firstmate::Error::{Away, Failed, NotStarted, TimedOut, Unreachable};
    match error {
        Unreachable(why) | TimedOut(why) => ReadError::Unreachable(why),
        Away | NotStarted(_) | Failed(_) => ReadError::Failed(error.to_string()),
    }
}

async fn document(home: &Home, task: &str, name: &str, after: &str) -> Result<Chunk, ReadError> {
    let path = format!("data/{task}/{name}.md");
    let missing = || ReadError::Missing(format!("{task} has no {name}"));
    let Some(dir) = home.dir() else {
        let found = home.read(&path, Priority::Prompt).await.map_err(failure)?;
        return Ok(paging::page(&found.ok_or_else(missing)?, after));
    };
    paging::page_of_file(&dir.join(&path), after).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => missing(),
        _ => ReadError::Failed(format!("{path}: {error}")),
    })
}

async fn screen(home: &Home, target: &Target, first_mate_pane: &str) -> Result<String, ReadError> {
    let shown = match target {
        Target::Task(task) => agents::peek(home, agents::Target::Task(task)).await,
        Target::Home | Target::FirstMate => {
            let (home, target) = speech::way_to_first_mate(home, first_mate_pane);
            agents::peek(&home, target).await
        }
        Target::Pane { .. } if home.dir().is_none() => {
            let why = "panes need the agent; run `deck agent install`";
            return Err(ReadError::Failed(why.into()));
        }
        Target::Pane { session, id } => {
            let shown = herdr::Session::named(session).screen(id).await;
            let shown = shown.map_err(|error| ReadError::Missing(error.to_string()))?;
            return Ok(agents::mask_secrets(&shown));
        }
    };
    let shown = shown.map_err(|missing| ReadError::Missing(missing.to_string()))?;
    Ok(agents::mask_secrets(&shown))
}

pub fn status_of(error: ReadError) -> Status {
    match error {
        ReadError::Denied(why) => Status::permission_denied(why),
        ReadError::Invalid(why) => Status::invalid_argument(why),
        ReadError::Missing(why) => Status::not_found(why),
        ReadError::Unreachable(why) => Status::unavailable(why),
        ReadError::Failed(why) => Status::failed_precondition(why),
    }
}

/// The other way. Any code that [`status_of`] does not give is the link's.
pub fn error_of(code: Code, why: String) -> ReadError {
    match code {
        Code::PermissionDenied | Code::Unauthenticated => ReadError::Denied(why),
        Code::InvalidArgument => ReadError::Invalid(why),
        Code::NotFound => ReadError::Missing(why),
        Code::FailedPrecondition => ReadError::Failed(why),
        _ => ReadError::Unreachable(why),
    }
}
