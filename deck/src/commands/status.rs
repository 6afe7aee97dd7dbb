//! The commands that print the fleet: `status` and `watch`.

use super::names;
use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings, json};
use fleet_model::board::{Board, Card, Column, HomeView};
use fleet_model::words;
use fleet_proto::now;
use serde_json::json;
use std::{collections::HashMap, sync::Arc};

const MOST_WARNINGS: usize = 10;

/// Says on stderr what keeps these homes from being whole.
pub(super) fn verdict(
    board: &Board,
    homes: &[Arc<HomeView>],
    is_whole: fn(&HomeView) -> bool,
) -> Exit {
    board.notices.iter().for_each(warn);
    if let Some(server) = board.server.as_ref().filter(|it| !it.problem.is_empty()) {
        warn(&server.problem);
        return Exit::NotCurrent;
    }
    let (current, doubtful): (Vec<_>, Vec<_>) = homes.iter().partition(|home| is_whole(home));
    for home in current {
        let warnings = home
            .report()
            .bearings
            .iter()
            .flat_map(|rows| &rows.warnings);
        for about_a_row in warnings.filter(|it| it.starts_with("data/")) {
            warn(format!("{}: {about_a_row}", home.state.label));
        }
    }
    for home in doubtful.iter().take(MOST_WARNINGS) {
        let is_unread = home.is_current() && !home.has_listed_its_needs();
        let unread = is_unread.then(|| "some of its logs or panes have not been read yet".into());
        let gravest = home.problems().into_iter().chain(unread).next();
        let gravest = gravest.unwrap_or_default();
        warn(words::join([words::sentence(home, now()), gravest], ": "));
    }
    if doubtful.len() > MOST_WARNINGS {
        warn(format!(
            "and {} more are not current",
            doubtful.len() - MOST_WARNINGS
        ));
    }
    if doubtful.is_empty() {
        Exit::Done
    } else {
        Exit::NotCurrent
    }
}

pub(super) fn cards_json<'a>(cards: impl IntoIterator<Item = &'a Arc<Card>>) -> Vec<json::Card> {
    cards.into_iter().map(|card| json::card(card)).collect()
}

pub(super) async fn status(
    settings: Settings,
    label: Option<String>,
    cached: bool,
    json: bool,
) -> Result<Exit> {
    let duty = if cached {
        Duty::ShowCache
    } else {
        Duty::Collect(label.clone())
    };
    let session = Session::open(settings, duty).await?;
    let board = if cached {
        session.board()
    } else {
        session.until(|_| true).await
    };
    let (board, homes) = match &label {
        _ if board.homes.is_empty() => (board, Vec::new()),
        _ if !cached => names::with_their_agents(&session, label.as_deref()).await?,
        Some(label) => (board.clone(), vec![names::home(&board, label)?]),
        None => (board.clone(), board.homes.clone()),
    };
    session
        .note_shown(homes.iter().flat_map(|home| &home.cards))
        .await;
    if json {
        let is_wanted = |card: &&Arc<Card>| label.is_none() || card.source.id == homes[0].state.id;
        say_json(json!({
            "homes": homes.iter().map(|home| json::home(home)).collect::<Vec<_>>(),
            "all": cards_json(board.all.iter().filter(is_wanted)),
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
    Ok(verdict(&board, &homes, HomeView::knows_every_card))
}

fn describe(home: &HomeView, cached: bool) -> String {
    let (state, now) = (&home.state, now());
    let health = match state.last_seen {
        _ if !cached => words::health(home, now),
        0 => "never seen".into(),
        time => format!("last seen {} ago", words::since(time, now)),
    };
    let route = words::join([state.via().word(), &state.host], " on ");
    let mut lines = vec![format!("{} · {route} · {health}", state.label)];
    lines.extend(
        home.problems()
            .iter()
            .map(|problem| format!("  ! {problem}")),
    );
    let id_widths = home.cards.iter().map(|card| card.id().len());
    let width = id_widths.max().unwrap_or(0).min(32);
    for column in Column::ALL {
        for card in home.cards.iter().filter(|card| card.column == column) {
            let silence = card
                .silence(now)
                .map(|quiet| format!("silent for {}", words::since(now - quiet, now)));
            let about = words::join(
                [card.title(), &card.detail, &silence.unwrap_or_default()],
                " · ",
            );
            lines.push(format!(
                "  {:<12}  {:<width$}  {about}",
                words::plain_badge(card),
                card.id()
            ));
        }
    }
    lines.join("\n")
}

/// A home as `watch` last printed it.
struct Printed {
    revision: u64,
    digest: String,
    label: String,
}

pub(super) async fn watch(settings: Settings, json: bool) -> Result<Exit> {
    let stop = edge_agent::stop_signal();
    let session = Session::open(settings, Duty::KeepWatch { has_bell: false }).await?;
    let ended = tokio::select! {
        ended = keep_printing(&session, json) => ended,
        () = stop => Ok(Exit::Done),
    };
    session.stop_keeping_watch().await;
    ended
}

async fn keep_printing(session: &Session, json: bool) -> Result<Exit> {
    if session.settings.server.is_none() {
        session.roster().await?;
    }
    let mut boards = session.fleet.boards();
    let mut printed: HashMap<String, Printed> = HashMap::new();
    let mut warned = Vec::new();
    loop {
        let board = boards.latest();
        let mut notices = board.notices.clone();
        notices.extend(board.server.iter().map(|server| server.problem.clone()));
        notices
            .iter()
            .filter(|it| !it.is_empty() && !warned.contains(*it))
            .for_each(warn);
        warned = notices;
        let mut shown = Vec::new();
        for home in &board.homes {
            if print_if_changed(home, &mut printed, json)? {
                shown.extend(&home.cards);
            }
        }
        session.note_shown(shown).await;
        if printed.len() > board.homes.len() {
            for (_, gone) in printed.extract_if(|id, _| board.home(id).is_none()) {
                warn(format!("{} has left the board", gone.label));
            }
        }
        boards.changed().await;
    }
}

fn print_if_changed(
    home: &HomeView,
    printed: &mut HashMap<String, Printed>,
    json: bool,
) -> Result<bool> {
    let last = printed.get(&home.state.id);
    if last.is_some_and(|last| last.revision == home.revision) {
        return Ok(false);
    }
    let mut value = json!(json::home(home));
    // The time moves on by itself, which is no change.
    let last_seen = value["last_seen"].take();
    let digest = fleet_proto::sha256(value.to_string());
    let has_changed = last.is_none_or(|last| last.digest != digest);
    if has_changed && json {
        value["last_seen"] = last_seen;
        say(json!({"home": value}))?;
    } else if has_changed {
        say(describe(home, false))?;
    }
    let (revision, label) = (home.revision, home.state.label.clone());
    printed.insert(
        home.state.id.clone(),
        Printed {
            revision,
            digest,
            label,
        },
    );
    Ok(has_changed)
}
