//! `deck wait`: blocks until a task reaches a state, or a call is raised.

use super::{
    listing,
    names::{Kind, Name},
};
use crate::{
    cli::State,
    exit::{Exit, say},
    session::Session,
};
use aggregator::{Badge, Board, Card, Column, Duty, Settings, json};
use anyhow::{Result, anyhow};
use serde_json::json;
use std::{sync::Arc, time::Duration};

const NEEDS_THE_CAPTAIN: [State; 4] = [State::Done, State::Failed, State::Blocked, State::Decision];

fn states(card: &Card) -> &'static [State] {
    match (card.column, card.badge) {
        (Column::Landed, _) => &[State::Landed, State::Done],
        (Column::AwaitingMerge, _) => &[State::Done],
        // Waiting for another task is not being stuck.
        (Column::Charted, _) => &[State::Queued],
        (_, Badge::Captain) => &[State::Decision],
        (_, Badge::Decision) => &[State::Decision, State::Parked],
        (_, Badge::Validating) => &[State::Validating, State::Working],
        (_, Badge::Shipping) => &[State::Working],
        (_, Badge::Blocked) => &[State::Blocked],
        (_, Badge::Failed) => &[State::Failed],
        (_, Badge::Paused) => &[State::Paused],
        (_, Badge::Parked) => &[State::Parked],
        _ => &[],
    }
}

pub(super) async fn wait(
    settings: Settings,
    task: Option<String>,
    until: Vec<State>,
    timeout: Option<Duration>,
    json: bool,
) -> Result<Exit> {
    let name = task.as_deref().map(Name::parse);
    let session = Session::open(
        settings,
        Duty::Visit(name.as_ref().and_then(|name| name.home.map(String::from))),
    )
    .await?;
    let until = if until.is_empty() {
        &NEEDS_THE_CAPTAIN[..]
    } else {
        &until
    };
    let reached = async {
        match &name {
            Some(name) => task_reaches(&session, name, until).await,
            None => any_call(&session).await,
        }
    };
    let late = |_| {
        let doubt = if session
            .board()
            .homes
            .iter()
            .any(|home| home.is_settled() && home.is_outdated())
        {
            ", and some home is not current"
        } else {
            ""
        };
        Exit::Unsure.because(format!("the time ran out{doubt}"))
    };
    let card = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), reached)
        .await
        .map_err(late)??;
    say(match name {
        _ if json => json!({"schema": json::SCHEMA, "card": json::card(&card)}).to_string(),
        Some(_) => crate::words::join(
            [
                format!("{}/{}: {}", card.home, card.id(), card.badge.word()),
                card.detail.clone(),
            ],
            " · ",
        ),
        None => listing::call_line(&card, 0).trim().into(),
    })?;
    Ok(Exit::Done)
}

async fn any_call(session: &Session) -> Result<Arc<Card>> {
    session.roster().await?;
    let open = |board: &Board| {
        board
            .calls()
            .into_iter()
            .find(|card| card.source.live)
            .cloned()
    };
    let board = session
        .fleet
        .boards()
        .wait_for(|board| open(board).is_some())
        .await?
        .clone();
    open(&board).ok_or_else(|| anyhow!("the call has gone"))
}

async fn task_reaches(session: &Session, name: &Name<'_>, until: &[State]) -> Result<Arc<Card>> {
    let mut boards = session.fleet.boards();
    // A home that has never been reached may well hold the task.
    while let Some(label) = name.home {
        if super::names::home(&*session.roster().await?, label)?
            .report()
            .bearings
            .is_some()
        {
            break;
        }
        boards.changed().await?;
    }
    let first = name.resolve(session, Kind::Task).await?;
    let mut missing_since = None;
    loop {
        let board = boards.borrow_and_update().clone();
        // Old cards, or those of a first result that is still filling in, say nothing of now.
        let home = board
            .home(&first.home_id)
            .filter(|home| home.state.live && home.is_settled() && !home.is_outdated());
        let cards: Vec<_> = home
            .iter()
            .flat_map(|home| &home.cards)
            .filter(|card| card.id() == first.id() && !card.is_mirror())
            .collect();
        if let Some(card) = cards
            .iter()
            .find(|card| states(card).iter().any(|state| until.contains(state)))
        {
            return Ok(Arc::clone(card));
        }
        // Between a task's teardown and its row's move to Done, it is in no section.
        let gone = cards.is_empty() && (home.is_some() || board.home(&first.home_id).is_none());
        missing_since = missing_since
            .or(Some(tokio::time::Instant::now()))
            .filter(|_| gone);
        if missing_since.is_some_and(|since| since.elapsed() > Duration::from_secs(15)) {
            return Err(anyhow!(
                "{}/{} has left the board without reaching that state",
                first.home,
                first.id()
            ));
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), boards.changed()).await;
    }
}
