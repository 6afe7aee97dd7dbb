//! What the captain has done on a board is finished after the board has closed.

use super::{
    app::App,
    effects::{Effect, Jobs},
    feed::Feed,
    start_effects,
};
use crate::{exit::say, session::Session};
use std::{sync::Arc, time::Duration};
use tokio::{
    signal::ctrl_c,
    time::{error::Elapsed, timeout},
};

/// For each write that has no receipt to wait on. It is longer than a wait for a busy database.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn finish_writes(
    app: &mut App,
    session: &Arc<Session>,
    jobs: &mut Jobs,
    feed: &mut Feed,
) {
    app.send_all_waiting();
    start_effects(app, session, jobs);
    // A closing pane hangs up more than once, so only a person's ctrl+c ends the wait.
    tokio::select! {
        () = finish_sending(app, session, jobs, feed) => {}
        _ = ctrl_c() => return drop(say("`deck receipts` shows what came of it.")),
    }
    let is_stored = tokio::select! {
        stored = finish_storing(app, jobs) => stored.is_ok(),
        _ = ctrl_c() => false,
    };
    if !is_stored {
        let _ = say("What you did last may not be stored. Open the board again to check.");
    }
}

/// Prints what came of each order that was given on this board.
async fn finish_sending(app: &mut App, session: &Arc<Session>, jobs: &mut Jobs, feed: &mut Feed) {
    if !app.sent.given.is_empty() {
        let _ = say("Sending…");
    }
    while !app.sent.given.is_empty() {
        app.effects
            .retain(|effect| matches!(effect, Effect::Submit(_)));
        start_effects(app, session, jobs);
        tokio::select! {
            Some(Ok(reply)) = jobs.writes.join_next() => app.take_reply(reply),
            news = feed.next() => feed.take(news, app),
        }
        for sentence in app.sent.last_words.replace(Vec::new()).unwrap_or_default() {
            let _ = say(sentence);
        }
    }
}

/// Prints what the board would have said of each write, such as why it failed.
async fn finish_storing(app: &mut App, jobs: &mut Jobs) -> Result<(), Elapsed> {
    app.notice = None;
    while let Some(Ok(reply)) = timeout(PATIENCE, jobs.writes.join_next()).await? {
        app.take_reply(reply);
        if let Some((notice, _)) = app.notice.take() {
            let _ = say(notice);
        }
    }
    Ok(())
}
