//! The commands that look at, speak to or act on one agent.

use super::{
    names::{self, Name, Wanted},
    send,
};
use crate::{
    cli::Target,
    exit::{Exit, say, say_json},
    panes,
    session::Session,
};
use aggregator::{Duty, Settings, json};
use anyhow::{Error, Result};
use fleet_proto::{Action, action::What, look};
use serde_json::json;

pub(super) async fn message(
    settings: Settings,
    label: Option<String>,
    text: String,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(settings, Duty::Visit(label.clone())).await?;
    let home = names::settled_or_captains(&session, label).await?;
    let action = Action::new("", What::Message(text));
    send::report(
        &send::submit(&session, &home.state.id, action, false).await?,
        json,
    )
}

pub(super) async fn control(
    settings: Settings,
    target: Target,
    what: What,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(&target.task);
    let session = name.open(settings).await?;
    let card = name.card(&session, Wanted::Task).await?;
    panes::needs_agent(&card).map_err(Error::msg)?;
    let action = Action::new(card.id(), what);
    if card.source.controls {
        let (verb, host) = (
            action.verb(),
            session.board().host_of(&card.source).to_owned(),
        );
        let question = format!("Really {verb} {}/{} on {host}?", card.home, card.id());
        super::confirm(&question, target.yes)?;
    }
    send::report(
        &send::submit(&session, &card.home_id, action, false).await?,
        json,
    )
}

pub(super) async fn peek(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    let card = name.card(&session, Wanted::Task).await?;
    panes::needs_agent(&card).map_err(Error::msg)?;
    let sight = session
        .fleet
        .look(&card.home_id, look::What::Peek(card.id().into()))
        .await;
    let screen = sight.map_err(Error::msg)?.text;
    if json {
        say_json(json!({"home": card.home, "id": card.id(), "screen": screen}))?;
    } else {
        say(screen.trim_end())?;
    }
    Ok(Exit::Done)
}

pub(super) async fn report(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    let card = name.card(&session, Wanted::Task).await?;
    let sight = session
        .fleet
        .look(&card.home_id, look::What::Report(card.id().into()))
        .await;
    let report = sight.map_err(Error::msg)?.text;
    if json {
        say_json(json!({"home": card.home, "id": card.id(), "report": report}))?;
    } else {
        say(report.trim_end())?;
    }
    Ok(Exit::Done)
}

pub(super) async fn focus(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    let (board, _) = names::settled(&session, name.home).await?;
    let card = name.card(&session, Wanted::Task).await?;
    let target = panes::Target::of(&card).map_err(Error::msg)?;
    let done = target
        .focus(&session.settings, &board)
        .await
        .map_err(Error::msg)?;
    if json {
        say_json(json!({"card": json::card(&card), "result": done}))?;
    } else {
        say(done)?;
    }
    Ok(Exit::Done)
}
