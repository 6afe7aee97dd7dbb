//! The commands that print the fleet: `status`, `watch`, `calls` and `receipts`.

use super::names;
use crate::{
    exit::{Exit, say, warn},
    session::Session,
    words,
};
use aggregator::{Board, Card, Column, Duty, HomeView, Settings, json};
use anyhow::Result;
use fleet_proto::now;
use serde_json::{Value, json};
use std::{collections::HashMap, sync::Arc};

/// Says on stderr what keeps these homes from being current.
pub(super) fn verdict(board: &Board, homes: &[Arc<HomeView>]) -> Exit {
    board.notices.iter().for_each(warn);
    if let Some(server) = board
        .server
        .as_ref()
        .filter(|server| !server.problem.is_empty())
    {
        warn(&server.problem);
        return Exit::NotCurrent;
    }
    let (current, doubtful): (Vec<_>, Vec<_>) = homes.iter().partition(|home| home.is_current());
    for home in current {
        let rows = home.report().bearings.iter();
        let about_a_row = rows
            .flat_map(|rows| &rows.warnings)
            .filter(|it| it.starts_with("data/"));
        about_a_row.for_each(|warning| warn(format!("{}: {warning}", home.state.label)));
    }
    for home in doubtful.iter().take(10) {
        warn(words::join(
            [words::sentence(home, now())]
                .into_iter()
                .chain(home.problems().into_iter().take(1)),
            ": ",
        ));
    }
    if doubtful.len() > 10 {
        warn(format!("and {} more are not current", doubtful.len() - 10));
    }
    if doubtful.is_empty() {
        Exit::Done
    } else {
        Exit::NotCurrent
    }
}

fn cards_json<'a>(cards: impl IntoIterator<Item = &'a Arc<Card>>) -> Vec<Value> {
    cards.into_iter().map(|card| json::card(card)).collect()
}

pub(super) async fn status(
    settings: Settings,
    label: Option<String>,
    cached: bool,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(
        settings,
        if cached {
            Duty::Cached
        } else {
            Duty::Visit(label.clone())
        },
    )
    .await?;
    let board = if cached {
        session.board()
    } else {
        session.until(|_| true).await
    };
    let (board, homes) = match &label {
        _ if !cached && !board.homes.is_empty() => {
            names::settled(&session, label.as_deref()).await?
        }
        Some(label) if !board.homes.is_empty() => {
            (board.clone(), vec![names::home(&board, label)?])
        }
        _ => (board.clone(), board.homes.clone()),
    };
    if json {
        say(json!({
            "schema": json::SCHEMA,
            "homes": homes.iter().map(|home| json::home(home)).collect::<Vec<_>>(),
            "all": cards_json(board.all.iter().filter(|card| label.is_none() || card.source.id == homes[0].state.id)),
            "other_agents": board.others.iter().map(json::other_agent).collect::<Vec<_>>(),
            "notices": board.notices,
        }))?;
    } else {
        homes
            .iter()
            .try_for_each(|home| say(describe(home, cached)))?;
    }
    anyhow::ensure!(!homes.is_empty(), session.why_empty());
    if cached {
        board.notices.iter().for_each(warn);
        return Err(Exit::NotCurrent.because("this is the offline cache; no home was asked"));
    }
    Ok(verdict(&board, &homes))
}

fn describe(home: &HomeView, cached: bool) -> String {
    let state = &home.state;
    let health = match state.last_seen {
        _ if !cached => words::health(home, now()),
        0 => "never seen".into(),
        time => format!("last seen {} ago", words::since(time, now())),
    };
    let mut lines = vec![format!(
        "{} · {} · {}",
        state.label,
        words::join([state.via().word(), &state.host], " on "),
        health
    )];
    lines.extend(
        home.problems()
            .iter()
            .map(|problem| format!("  ! {problem}")),
    );
    let width = home
        .cards
        .iter()
        .map(|card| card.id().len())
        .max()
        .unwrap_or(0)
        .min(32);
    for column in Column::ALL {
        let cards = home.cards.iter().filter(|card| card.column == column);
        lines.extend(cards.map(|card| {
            format!(
                "  {:<12}  {:<width$}  {}",
                card.badge.word(),
                card.id(),
                words::join([card.title(), &card.detail], " · ")
            )
        }));
    }
    lines.join("\n")
}

pub(super) async fn watch(settings: Settings, json: bool) -> Result<Exit> {
    let mut stop = std::pin::pin!(edge_agent::stop_signal());
    let session = Session::open(settings, Duty::Attend { has_bell: false }).await?;
    if session.settings.server.is_none() {
        session.roster().await?;
    }
    let (mut boards, mut said) = (
        session.fleet.boards(),
        HashMap::<String, (u64, String, String)>::new(),
    );
    let mut notices = Vec::new();
    loop {
        let board = boards.borrow_and_update().clone();
        let server_problem = board
            .server
            .iter()
            .map(|server| server.problem.clone())
            .filter(|problem| !problem.is_empty());
        let before = std::mem::replace(
            &mut notices,
            board
                .notices
                .iter()
                .cloned()
                .chain(server_problem)
                .collect(),
        );
        notices
            .iter()
            .filter(|notice| !before.contains(notice))
            .for_each(warn);
        for home in &board.homes {
            let last = said.get(&home.state.id);
            if last.is_none_or(|(revision, ..)| *revision != home.revision) {
                let mut value = json::home(home);
                // The time moves on by itself, which is no change.
                let last_seen = value["last_seen"].take();
                let digest = fleet_proto::sha256(value.to_string());
                if last.is_none_or(|(_, said, _)| *said != digest) {
                    value["last_seen"] = last_seen;
                    say(if json {
                        format!("{{\"home\":{value}}}")
                    } else {
                        describe(home, false)
                    })?;
                }
                said.insert(
                    home.state.id.clone(),
                    (home.revision, digest, home.state.label.clone()),
                );
            }
        }
        if said.len() > board.homes.len() {
            said.extract_if(|id, _| board.home(id).is_none())
                .for_each(|(_, (.., label))| warn(format!("{label} has left the board")));
        }
        tokio::select! {
            changed = boards.changed() => changed?,
            () = &mut stop => return Ok(Exit::Done),
        }
    }
}

/// The call's name is padded to `width`.
pub(super) fn call_line(card: &Card, width: usize) -> String {
    format!(
        "{:>4}  {:<width$}  {}",
        words::waited(card, now()),
        [&card.home, card.id()].join("/"),
        words::join([card.title(), &card.detail], " · ")
    )
}

pub(super) async fn calls(settings: Settings, json: bool) -> Result<Exit> {
    let session = Session::open(settings, Duty::Visit(None)).await?;
    let (board, homes) = names::settled(&session, None).await?;
    let (calls, later) = (board.calls(), board.later());
    if json {
        say(json!({
            "schema": json::SCHEMA,
            "calls": cards_json(calls),
            "later": cards_json(later),
            "current": board.is_current(),
        }))?;
        return Ok(verdict(&board, &homes));
    }
    if calls.is_empty() && board.is_current() {
        say("No open calls.")?;
    }
    let names = calls.iter().chain(&later);
    let width = names
        .map(|card| card.home.len() + 1 + card.id().len())
        .max();
    let print = |card: &&Arc<Card>| {
        let line = call_line(card, width.unwrap_or(0).min(40));
        let held = if board.holds_answer_to(card) {
            "answer held"
        } else {
            ""
        };
        say(words::join([&line, held], " · "))
    };
    calls.iter().try_for_each(print)?;
    if !later.is_empty() {
        say("Later:")?;
        later.iter().try_for_each(print)?;
    }
    Ok(verdict(&board, &homes))
}

pub(super) async fn receipts(settings: Settings, json: bool) -> Result<Exit> {
    let team = settings.server.is_some();
    let session = Session::open(
        settings,
        if team {
            Duty::Visit(None)
        } else {
            Duty::Cached
        },
    )
    .await?;
    let board = session.until(|_| true).await;
    if let Some(server) = board
        .server
        .as_ref()
        .filter(|server| !server.problem.is_empty())
    {
        anyhow::bail!("{}", server.problem);
    }
    board.notices.iter().for_each(warn);
    if json {
        say(
            json!({"schema": json::SCHEMA, "receipts": board.receipts.iter().map(json::receipt).collect::<Vec<_>>()}),
        )?;
    }
    if !json && board.receipts.is_empty() {
        say("No receipts.")?;
    }
    for receipt in board.receipts.iter().filter(|_| !json) {
        let (age, typed) = (
            words::since(receipt.created_at, now()),
            fleet_proto::text::brief(receipt.action().words(), 60),
        );
        let typed = if typed.is_empty() {
            typed
        } else {
            format!("“{typed}”")
        };
        say(format!(
            "{} {age:>4}  {}",
            receipt.id(),
            words::join(
                [
                    words::subject(receipt),
                    typed,
                    format!("by {}", receipt.who),
                    words::outcome(receipt)
                ],
                " · "
            )
        ))?;
    }
    Ok(Exit::Done)
}
