//! The commands that look at, speak to or act on one agent.

use super::{
    names::{self, Name, Wanted},
    send,
};
use crate::{
    cli::Target,
    exit::{Exit, say, say_json},
    panes,
};
use anyhow::{Error, Result};
use fleet_engine::{Settings, json};
use fleet_model::{
    reads::{Read, ReadKind},
    verbs::{About, Fields, Offered, Verb},
};
use fleet_proto::now;
use serde_json::json;
use std::io::{self, Write};

pub(super) async fn control(
    settings: Settings,
    verb: Verb,
    target: Target,
    given: Fields,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(&target.task);
    let session = name.open(settings).await?;
    let about = About::Card(name.card(&session, Wanted::Task).await?);
    let action = send::build(&session, verb, &about, &given)?;
    if about.home().controls {
        let (board, verb, name) = (session.board(), action.word(), about.name());
        let question = format!("Really {verb} {name} on {}?", board.host_of(about.home()));
        super::confirm(&question, target.yes)?;
    }
    send::send(&session, &about, action, false, json).await
}

/// Prints a report page by page. It can be had for as long as its file is there.
pub(super) async fn report(settings: Settings, name: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(name);
    let session = name.open(settings).await?;
    let (task, homes) = name.past_task(&session).await?;
    let (read, mut found, mut failure) = (Read::of_task(ReadKind::Report, &task), Vec::new(), None);
    for home in homes {
        match session.fleet.read(&home.id, read.clone()).await {
            Ok(page) => found.push((home, page)),
            Err(error) => failure = Some(error),
        }
    }
    let (home, mut page) = match (found.pop(), failure) {
        (Some(only), _) if found.is_empty() => only,
        (None, Some(error)) => return Err(error.into()),
        _ => {
            return Err(
                Exit::Usage.because(format!("{task:?} is ambiguous; name it as HOME/{task}"))
            );
        }
    };
    let mut text = String::new();
    while page.has_more {
        match json {
            true => text += &page.text,
            false => write!(io::stdout(), "{}", page.text)?,
        }
        page = session
            .fleet
            .read(&home.id, read.clone().following(&page.cursor))
            .await?;
        anyhow::ensure!(
            !page.is_start,
            "the report changed while it was read; try again"
        );
    }
    match json {
        true => say_json(json!({"home": home.label, "id": task, "report": text + &page.text}))?,
        false => say(page.text.trim_end())?,
    }
    session.fleet.note_report_read(&home.id, &task).await;
    Ok(Exit::Done)
}

/// Prints a read of any kind, and with `follows` each change of it.
pub(super) async fn read(
    settings: Settings,
    kind: ReadKind,
    name: &str,
    follows: bool,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(name);
    let session = name.open(settings).await?;
    let about = name.anything(&session).await?;
    // A viewer is refused by the server, in its own words.
    match session
        .board()
        .check_offered(Offered::Read(kind), &about, now())
    {
        Ok(()) | Err(fleet_model::Refusal::OnlyAViewer) => {}
        Err(refusal) => return Err(refusal.into()),
    }
    let (home, mut read, mut text) = (about.home(), Read::new(kind, about.target()), String::new());
    loop {
        let chunk = session.fleet.read_all(&home.id, read.clone()).await?;
        if chunk.cursor != read.after {
            chunk.add_to(&mut text);
            match json {
                true => say_json(
                    json!({"home": home.label, "id": read.target.id(), <&str>::from(kind): text}),
                )?,
                false => say(text.trim_end())?,
            }
        }
        if !follows {
            return Ok(Exit::Done);
        }
        read = read.following(&chunk.cursor);
    }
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
