//! Talking with a first mate, and reading any agent: `chat`, `thread` and `message`.

use super::{
    names::{self, Name},
    send,
};
use crate::{
    attaching,
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::{Result, bail};
use fleet_engine::{Duty, Settings, json};
use fleet_model::{
    board::Board,
    chat::{self, Part, Transcript},
    reads::{ReadError, Target},
    verbs::{About, Fields, Verb},
    words,
};
use fleet_proto::{Entry, HomeState, now};
use serde_json::json;
use std::{path::PathBuf, time::Duration};

const RETRY: Duration = Duration::from_secs(2);

pub(super) async fn message(
    settings: Settings,
    label: Option<String>,
    text: &[String],
    files: &[PathBuf],
    hold: bool,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let names_no_home = label.is_none();
    let home = names::settled_or_captains(&session, label).await?;
    if names_no_home {
        check_starts_with_no_home(text, &session.fleet.board())?;
    }
    let (about, mut lines) = (About::FirstMate(home.state.clone()), vec![text.join(" ")]);
    for file in files {
        lines.push(attaching::attach(&session.fleet, &home.state.id, file).await?);
    }
    let given = Fields::from_iter([("text", words::join(lines, "\n"))]);
    let action = send::build(&session, Verb::Message, &about, &given)?;
    send::send(&session, &about, action, hold, json).await
}

/// `deck message reef "…"` reads like the other commands, and would go to the wrong first mate.
fn check_starts_with_no_home(text: &[String], board: &Board) -> Result<()> {
    let [first, _, ..] = text else {
        return Ok(());
    };
    let first = first.to_lowercase();
    let name = first.trim_end_matches("/first-mate");
    let mut labels = board.homes.iter().map(|home| &home.state.label);
    match labels.find(|label| label.to_lowercase() == name) {
        Some(label) => Err(Exit::Usage.because(format!(
            "nothing was sent, as {label} is a home; write to it with --home {label}, or put the whole message in quotes"
        ))),
        None => Ok(()),
    }
}

fn print(entries: &[Entry], target: &Target) -> Result<()> {
    for part in chat::parts(entries) {
        match part {
            Part::Folded(stretch) => say(format!("      · {}", chat::summary(&entries[stretch])))?,
            Part::Said(place) => {
                let entry = &entries[place];
                let age = Some(entry.at)
                    .filter(|at| *at > 0)
                    .map(|at| words::since(at, now()));
                let said = words::join([&chat::speaker(entry, target), &entry.text], ": ");
                say(format!(
                    "{:>4}  {}",
                    age.unwrap_or_default(),
                    textwrap::indent(&said, "      ").trim_start()
                ))?;
            }
        }
    }
    Ok(())
}

fn show(
    home: &HomeState,
    target: &Target,
    entries: &[Entry],
    transcript: &Transcript,
    json: bool,
) -> Result<()> {
    let (screen, why) = (transcript.screen.trim_end(), &transcript.why_screen);
    if json {
        return Ok(say_json(json!({
            "home": home.label,
            "id": target.id(),
            "entries": entries.iter().map(json::entry).collect::<Vec<_>>(),
            "screen": (!why.is_empty()).then_some(screen),
            "why_screen": (!why.is_empty()).then_some(why),
        }))?);
    }
    if !screen.is_empty() {
        say(screen)?;
    }
    if !why.is_empty() {
        warn(words::no_transcript(transcript));
    }
    print(entries, target)
}

fn merged(
    session: &Session,
    home: &HomeState,
    target: &Target,
    transcript: &Transcript,
) -> Vec<Entry> {
    match target {
        Target::FirstMate => transcript.with_receipts(&session.board(), &home.id),
        _ => transcript.entries.clone(),
    }
}

pub(super) async fn chat(
    settings: Settings,
    name: &str,
    last: usize,
    follows: bool,
    json: bool,
) -> Result<Exit> {
    let name = Name::parse(name);
    let session = name.open(settings).await?;
    let about = name.anything(&session).await?;
    let (fleet, home, target) = (&session.fleet, about.home(), about.target());
    let mut transcript = fleet.transcript(&home.id, target.clone()).await?;
    while let Some(read) = transcript
        .read_earlier(target.clone())
        .filter(|_| transcript.entries.len() < last)
    {
        transcript.add_earlier(fleet.read(&home.id, read).await?);
    }
    fleet.board_with_replies().await;
    let entries = merged(&session, home, &target, &transcript);
    show(
        home,
        &target,
        &entries[entries.len().saturating_sub(last)..],
        &transcript,
        json,
    )?;
    if target == Target::FirstMate {
        names::with_their_needs(&session, Some(&home.id)).await?;
        fleet.note_replies_read(&home.id, now()).await;
    }
    if follows {
        follow(&session, home, &target, transcript, json).await?;
    }
    Ok(Exit::Done)
}

/// It outlasts a lost link, and prints nothing twice.
async fn follow(
    session: &Session,
    home: &HomeState,
    target: &Target,
    mut transcript: Transcript,
    json: bool,
) -> Result<()> {
    loop {
        let chunk = match session
            .fleet
            .read(&home.id, transcript.read_on(target.clone()))
            .await
        {
            Err(ReadError::Unreachable(_)) => {
                tokio::time::sleep(RETRY).await;
                continue;
            }
            read => read?,
        };
        let mut news = chunk.entries.clone();
        let overlap = news
            .iter()
            .rposition(|it| chunk.is_start && Some(it) == transcript.entries.last());
        news.drain(..overlap.map_or(0, |it| it + 1));
        let has_new_screen = chunk.is_start && !chunk.why_screen.is_empty();
        transcript.add(chunk);
        transcript
            .entries
            .drain(..transcript.entries.len().saturating_sub(1));
        if !news.is_empty() || has_new_screen {
            show(home, target, &news, &transcript, json)?;
        }
    }
}

/// What was sent is known even where the transcript cannot be had.
pub(super) async fn thread(settings: Settings, label: Option<String>, json: bool) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let home = names::settled_or_captains(&session, label)
        .await?
        .state
        .clone();
    if let Some(server) = session
        .board()
        .server
        .as_ref()
        .filter(|it| !it.problem.is_empty())
    {
        bail!("{}", server.problem);
    }
    names::with_their_needs(&session, Some(&home.id)).await?;
    if session.board().home(&home.parent).is_some() {
        names::settled(&session, Some(&home.parent)).await?;
    }
    let read = session.fleet.transcript(&home.id, Target::FirstMate).await;
    let transcript = read
        .inspect_err(|why| warn(format!("its own replies cannot be read: {why}")))
        .unwrap_or_default();
    let board = session.fleet.board_with_replies().await;
    let all = transcript.with_receipts(&board, &home.id);
    let said = chat::parts(&all).into_iter().filter_map(|part| match part {
        Part::Said(place) => Some(all[place].clone()),
        Part::Folded(_) => None,
    });
    let entries: Vec<Entry> = said.collect();
    if json {
        say_json(json!({
            "home": home.label,
            "receipts": board.thread(&home.id).into_iter().map(json::receipt).collect::<Vec<_>>(),
            "entries": entries.iter().map(json::entry).collect::<Vec<_>>(),
        }))?;
    } else if entries.is_empty() {
        say(format!(
            "Nothing has been said to the first mate of {}.",
            home.label
        ))?;
    } else {
        print(&entries, &Target::FirstMate)?;
    }
    session.fleet.note_replies_read(&home.id, now()).await;
    Ok(Exit::Done)
}
