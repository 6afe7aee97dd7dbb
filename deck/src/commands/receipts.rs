//! What was sent, and what came of it: `receipts` and `undo`.

use super::{names, send};
use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::{Context, Result, bail};
use fleet_engine::{Duty, Settings, json, new_order};
use fleet_model::board::Board;
use fleet_model::{
    Refusal,
    receipts::{Receipt, Told, telling},
    verbs::{Action, Verb},
    words,
};
use fleet_proto::{now, text};
use serde_json::json;
use std::{sync::Arc, time::Duration};

/// How long a listing waits for a home in order to read its first mate's inbox.
const INBOX_PATIENCE: Duration = Duration::from_secs(5);

/// The board, with the latest word on each receipt. Homes are asked only if some note is awaited.
async fn latest(settings: Settings) -> Result<Arc<Board>> {
    let is_awaited = |receipt: &&Arc<Receipt>| telling::awaits_first_mate(receipt, now());
    let mut session = Session::open_stored(settings.clone()).await?;
    let stored = session.until(|_| true).await;
    if settings.server.is_none() && stored.receipts.iter().any(|it| is_awaited(&it)) {
        session = Session::open(settings, Duty::Collect(None)).await?;
        let have_reported = session.until(|board| {
            let awaited = board.receipts.iter().filter(is_awaited);
            let mut homes = awaited.filter_map(|receipt| board.home(receipt.home()));
            homes.all(|home| home.state.live || home.is_settled())
        });
        let _ = tokio::time::timeout(INBOX_PATIENCE, have_reported).await;
    }
    Ok(session.fleet.board_with_replies().await)
}

fn server_problem(board: &Board) -> Option<&String> {
    let problem = board.server.as_ref().map(|server| &server.problem);
    problem.filter(|problem| !problem.is_empty())
}

fn line(receipt: &Receipt) -> String {
    let typed = match text::brief(&text::line(&words::given(receipt)), 60) {
        nothing if nothing.is_empty() => nothing,
        typed => format!("“{typed}”"),
    };
    let by = format!("by {}", receipt.who);
    let parts = [words::subject(receipt), typed, by, words::outcome(receipt)];
    let age = words::since(receipt.created_at, now());
    format!("{} {age:>4}  {}", receipt.id(), words::join(parts, " · "))
}

pub(super) async fn receipts(settings: Settings, json: bool) -> Result<Exit> {
    let board = latest(settings.clone()).await?;
    board.notices.iter().for_each(warn);
    let mut all = board.receipts.to_vec();
    if all.len() >= fleet_engine::RECEIPTS_ON_A_BOARD && settings.server.is_some() {
        warn("these are the newest; `deck log` has what was done before");
    } else if all.len() >= fleet_engine::RECEIPTS_ON_A_BOARD {
        let stored = Session::open_stored(settings)
            .await?
            .fleet
            .stored_receipts("", usize::MAX)
            .await?;
        all = stored.into_iter().map(Arc::new).collect();
    }
    // With the server gone, the orders that it has not confirmed are still known.
    match &all[..] {
        [] if server_problem(&board).is_some() => {}
        receipts if json => say_json(
            json!({"receipts": receipts.iter().map(|it| json::receipt(it)).collect::<Vec<_>>()}),
        )?,
        [] => say("No receipts.")?,
        receipts => receipts.iter().map(|it| line(it)).try_for_each(say)?,
    }
    match server_problem(&board) {
        Some(problem) => bail!("{problem}"),
        None => Ok(Exit::Done),
    }
}

/// Without an id, it is this person's latest decision that still waits.
pub(super) async fn withdraw(settings: Settings, id: Option<String>, json: bool) -> Result<Exit> {
    let session = Session::open_stored(settings).await?;
    let board = session.until(|_| true).await;
    let latest = board
        .waiting_orders_of(session.settings.account_name())
        .next();
    let id = id
        .map(|id| id.to_lowercase())
        .or(latest.map(|it| it.id().into()));
    let id = id.context("nothing of yours waits; `deck receipts` lists what has gone")?;
    let withdrawn = session
        .fleet
        .submit(new_order("", Action::on_receipt(Verb::Withdraw, &id)))
        .await;
    if withdrawn.is_err() {
        board.notices.iter().for_each(warn);
    }
    send::report(&withdrawn?, Exit::Done, json)
}

pub(super) async fn tell_again(settings: Settings, id: &str, json: bool) -> Result<Exit> {
    let (session, id) = (
        Session::open(settings, Duty::Collect(None)).await?,
        id.to_lowercase(),
    );
    let board = session.roster().await?;
    let known = board.receipt(&id).ok_or(Refusal::NoReceipt(id.clone()))?;
    names::settled(&session, Some(known.home())).await?;
    let action = Action::on_receipt(Verb::TellAgain, &id);
    let receipt = send::submit(&session, known.home(), action, false).await?;
    let exit = match receipt.told() {
        Some(Told::Failed) => Exit::Failed,
        Some(Told::Unsure) => Exit::Unsure,
        _ => Exit::Done,
    };
    send::report(&receipt, exit, json)
}
