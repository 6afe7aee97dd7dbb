//! `--homes` and `--once`, in the forms that Captain's Deck printed.

use super::{listing, names};
use crate::{
    exit::{Exit, say, warn},
    session::Session,
    words,
};
use aggregator::{Card, Column, Duty, Settings};
use anyhow::Result;
use fleet_proto::HomeState;
use serde_json::json;
use std::sync::Arc;

fn place(home: &HomeState) -> String {
    let name = if home.mate.is_empty() {
        &home.host
    } else {
        &home.mate
    };
    if home.host.is_empty() {
        home.path.clone()
    } else {
        format!("{name}: {}", home.path)
    }
}

pub(super) async fn homes(settings: Settings, json: bool) -> Result<Exit> {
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
    let board = session.roster().await?;
    board.notices.iter().for_each(warn);
    let homes = board.homes.iter().map(|home| &home.state).enumerate();
    let homes = homes.map(|(index, home)| {
        (
            home,
            if home.mate.is_empty() && (index == 0 || home.label.starts_with("captain")) {
                "captain"
            } else {
                "secondmate"
            },
        )
    });
    if json {
        let describe = |(home, kind): (&Arc<HomeState>, &str)| json!({"label": home.label, "host": Some(&home.host).filter(|host| !host.is_empty()), "path": home.path, "kind": kind});
        say(
            json!({"schema": aggregator::json::SCHEMA, "homes": homes.map(describe).collect::<Vec<_>>()}),
        )?;
    } else {
        say(format!("{:<32} (every home)  [all]", "All"))?;
        for (home, kind) in homes {
            say(format!("{:<32} {}  [{kind}]", home.label, place(home)))?;
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn once(session: &Session, label: Option<&str>, all: bool) -> Result<Exit> {
    let only_all = label.is_some_and(|label| label.eq_ignore_ascii_case("all"));
    let label = label.filter(|_| !only_all);
    let (board, mut homes) = names::settled(session, label.filter(|_| !all)).await?;
    let exit = listing::verdict(&board, &homes);
    if let Some(label) = label {
        homes = vec![names::home(&board, label)?];
    }
    if all || only_all {
        say("== All  (every home)")?;
        columns(&board.all)?;
    }
    for home in homes.iter().filter(|_| !only_all) {
        say(format!("== {}  ({})", home.state.label, place(&home.state)))?;
        if words::trouble(home).is_some() {
            say(format!(
                "  ! {}",
                words::join(
                    [words::health(home, fleet_proto::now())]
                        .into_iter()
                        .chain(home.problems()),
                    ": "
                )
            ))?;
        }
        columns(&home.cards)?;
    }
    if label.is_none() && !board.others.is_empty() {
        say(format!("== Other agents ({})", board.others.len()))?;
        for pane in board.others.iter().map(|other| &other.pane) {
            say(format!(
                "    {} [{} {}] {} {}",
                pane.id,
                words::glyph(words::pane_badge(&pane.status)),
                pane.status,
                pane.agent,
                pane.workspace
            ))?;
        }
    }
    Ok(exit)
}

fn columns(cards: &[Arc<Card>]) -> Result<()> {
    for column in Column::ALL {
        let cards: Vec<_> = cards.iter().filter(|card| card.column == column).collect();
        say(format!("  {} ({})", column.heading(), cards.len()))?;
        for card in cards {
            let task = card.task().cloned().unwrap_or_default();
            let or_dash = |text: &str| {
                if text.is_empty() {
                    "-".to_owned()
                } else {
                    text.to_owned()
                }
            };
            let agent = [&task.harness, &task.model, &task.effort]
                .map(|part| or_dash(part))
                .join(" ");
            let worktree = if column == Column::Charted {
                format!(" wt={}", or_dash(card.worktree()))
            } else {
                String::new()
            };
            say(format!(
                "    {} [{}] {agent} pane={}{worktree}",
                card.id(),
                words::badge(card),
                or_dash(card.pane().map_or("", |pane| &pane.id))
            ))?;
        }
    }
    Ok(())
}
