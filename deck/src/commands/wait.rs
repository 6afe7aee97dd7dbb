//! `deck wait`: blocks until a task reaches a state, or a call is raised.

use super::{
    calls,
    names::{Name, Wanted},
};
use crate::{
    cli::{State, Wait},
    exit::{Exit, say, say_json},
    session::Session,
};
use anyhow::{Result, anyhow};
use fleet_engine::{Duty, Settings, json};
use fleet_model::board::{Badge, Card, Column, HomeView};
use fleet_model::{
    events::{Change, Tracker},
    words,
};
use serde_json::json;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::time::Instant;

/// Between a task's teardown and its row's move to Done, it is in no section.
const LONGEST_ABSENCE: Duration = Duration::from_secs(15);
const NEEDS_THE_CAPTAIN: [State; 5] = [
    State::Done,
    State::Failed,
    State::Blocked,
    State::Stopped,
    State::Decision,
];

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
        (_, Badge::Blocked) if card.is_at_a_prompt() => &[State::Prompt, State::Blocked],
        (_, Badge::Stopped) => &[State::Stopped],
        (_, Badge::Blocked) => &[State::Blocked],
        (_, Badge::Failed) => &[State::Failed],
        (_, Badge::Paused) => &[State::Paused],
        (_, Badge::Parked) => &[State::Parked],
        _ => &[],
    }
}

fn is_in(card: &Card, wanted: &[State]) -> bool {
    states(card).iter().any(|state| wanted.contains(state))
}

pub(super) async fn wait(settings: Settings, wanted: Wait, json: bool) -> Result<Exit> {
    let name = wanted.task.as_deref().map(Name::parse);
    let label = name.as_ref().and_then(|name| name.home.map(String::from));
    let session = Session::open(settings, Duty::Collect(label)).await?;
    let until = match &wanted.until[..] {
        [] => &NEEDS_THE_CAPTAIN,
        states => states,
    };
    let reached = async {
        match &name {
            Some(name) => task_reaches(&session, name, &[until, &wanted.fail_on].concat()).await,
            None => any_call(&session, wanted.next).await,
        }
    };
    let reached = tokio::time::timeout(wanted.timeout.unwrap_or(Duration::MAX), reached).await;
    let card = reached.map_err(|_| too_late(&session))??;
    session.note_shown([&card]).await;
    let state = format!("{}/{}: {}", card.home, card.id(), words::plain_badge(&card));
    match name {
        _ if json => say_json(json!({"card": json::card(&card)}))?,
        Some(_) => say(words::join([&state, &card.detail], " · "))?,
        None => say(calls::call_line(&card, 0).trim())?,
    }
    anyhow::ensure!(!is_in(&card, &wanted.fail_on), state);
    Ok(Exit::Done)
}

fn too_late(session: &Session) -> anyhow::Error {
    let board = session.board();
    if board
        .homes
        .iter()
        .any(|home| home.is_settled() && home.is_outdated())
    {
        return Exit::Unsure.because("the time ran out, and some home is not current");
    }
    Exit::Unsure.because("the time ran out")
}

/// With `only_new`, what each home lists when it first reports does not count.
async fn any_call(session: &Session, only_new: bool) -> Result<Arc<Card>> {
    session.roster().await?;
    let (mut boards, mut tracker) = (session.fleet.boards(), Tracker::default());
    let (mut reported_homes, mut settled_homes) = (HashSet::new(), HashSet::new());
    loop {
        let board = boards.latest();
        let mut calls: Vec<Arc<Card>> = board.calls().into_iter().cloned().collect();
        if only_new {
            let events = tracker.advance(&board, fleet_proto::now()).into_iter();
            let news = events.filter(|event| reported_homes.contains(&event.home.id()));
            calls = news
                .filter_map(|event| call_that_fell_due(event.change))
                // One that only Firstmate can make out is first listed as its home settles.
                .filter(|call| call.hold().is_some() || settled_homes.contains(&*call.home_id))
                .collect();
            let has_listed =
                |home: &&Arc<HomeView>| home.state.live && home.report().bearings.is_some();
            let listed = board.homes.iter().filter(has_listed);
            reported_homes.extend(listed.clone().map(|home| home.id()));
            settled_homes.extend(
                listed
                    .filter(|home| home.is_settled())
                    .map(|home| home.id()),
            );
        }
        if let Some(call) = calls.into_iter().find(|call| call.source.live) {
            return Ok(call);
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), boards.changed()).await;
    }
}

fn call_that_fell_due(change: Change) -> Option<Arc<Card>> {
    let Change::Due { matter, .. } = change else {
        return None;
    };
    matter
        .card()
        .filter(|card| card.is_call() && !card.is_mirror())
        .cloned()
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
        boards.changed().await;
    }
    let first = name.card(session, Wanted::Task).await?;
    let mut missing_since = None;
    loop {
        let board = boards.latest();
        // Old cards, or those of a first result that is still filling in, say nothing of now.
        let home = board
            .home(&first.home_id)
            .filter(|home| home.state.live && home.has_listed_its_needs() && !home.is_outdated());
        let cards: Vec<_> = home
            .iter()
            .flat_map(|home| &home.cards)
            .filter(|card| card.id() == first.id() && !card.is_mirror())
            .collect();
        if let Some(card) = cards.iter().find(|card| is_in(card, until)) {
            return Ok(Arc::clone(card));
        }
        let is_gone = cards.is_empty() && (home.is_some() || board.home(&first.home_id).is_none());
        if !is_gone {
            missing_since = None;
        } else if missing_since.get_or_insert_with(Instant::now).elapsed() > LONGEST_ABSENCE {
            return Err(anyhow!(
                "{}/{} has left the board without reaching that state",
                first.home,
                first.id()
            ));
        }
        let _ = tokio::time::timeout(Duration::from_secs(1), boards.changed()).await;
    }
}
