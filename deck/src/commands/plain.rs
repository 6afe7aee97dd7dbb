//! `--homes` and `--once`, in the forms that Captain's Deck printed. Scripts parse them.

use super::{names, status};
use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::Result;
use fleet_engine::Settings;
use fleet_model::board::{Badge, Card, Column, HomeView, OtherAgent};
use fleet_model::words;
use fleet_proto::HomeState;
use serde_json::json;
use std::sync::Arc;

fn place(home: &HomeState) -> String {
    match (home.host.as_str(), home.mate.as_str()) {
        ("", _) => home.path.clone(),
        (name, "") | (_, name) => format!("{name}: {}", home.path),
    }
}

fn kind(home: &HomeState, tab: usize) -> &'static str {
    let is_captains = home.mate.is_empty() && (tab == 0 || home.label.starts_with("captain"));
    if is_captains { "captain" } else { "secondmate" }
}

pub(super) async fn homes(settings: Settings, json: bool) -> Result<Exit> {
    let session = Session::open_stored(settings).await?;
    let board = session.roster().await?;
    board.notices.iter().for_each(warn);
    let homes = board.homes.iter().map(|home| &*home.state).enumerate();
    if json {
        let describe = |(tab, home): (usize, &HomeState)| {
            let host = Some(&home.host).filter(|host| !host.is_empty());
            json!({"label": home.label, "host": host, "path": home.path, "kind": kind(home, tab)})
        };
        say_json(json!({"homes": homes.map(describe).collect::<Vec<_>>()}))?;
    } else {
        say(format!("{:<32} (every home)  [all]", "All"))?;
        for (tab, home) in homes {
            say(format!(
                "{:<32} {}  [{}]",
                home.label,
                place(home),
                kind(home, tab)
            ))?;
        }
    }
    Ok(Exit::Done)
}

pub(super) async fn once(session: &Session, label: Option<&str>, all: bool) -> Result<Exit> {
    let only_all = label.is_some_and(|label| label.eq_ignore_ascii_case("all"));
    let label = if only_all { None } else { label };
    let (board, mut homes) =
        names::with_their_agents(session, if all { None } else { label }).await?;
    let exit = status::verdict(&board, &homes, HomeView::knows_every_card);
    if let Some(label) = label {
        homes = vec![names::home(&board, label)?];
    }
    if all || only_all {
        say("== All  (every home)")?;
        print_columns(&Vec::from_iter(board.all.iter().cloned()))?;
    }
    if !only_all {
        homes.iter().try_for_each(|home| print_home(home))?;
    }
    if label.is_none() && !board.others.is_empty() {
        say(format!("== Other agents ({})", board.others.len()))?;
        board.others.iter().map(other_line).try_for_each(say)?;
    }
    Ok(exit)
}

fn print_home(home: &HomeView) -> Result<()> {
    say(format!("== {}  ({})", home.state.label, place(&home.state)))?;
    if words::trouble(home).is_some() {
        let mut parts = vec![words::health(home, fleet_proto::now())];
        parts.extend(home.problems());
        say(format!("  ! {}", words::join(parts, ": ")))?;
    }
    print_columns(&home.cards)
}

fn other_line(other: &OtherAgent) -> String {
    let pane = &other.pane;
    let glyph = words::glyph(words::pane_badge(&pane.status));
    format!(
        "    {} [{glyph} {}] {} {}",
        pane.id, pane.status, pane.agent, pane.workspace
    )
}

/// The board tells more things apart than these badges do.
fn plain_badge(card: &Card) -> String {
    match card.badge {
        _ if card.answered || card.is_later() => words::badge(card),
        Badge::Failed => "⛔ failed".into(),
        badge => format!("{} {}", words::glyph(badge), badge.word()),
    }
}

fn or_dash(text: &str) -> &str {
    if text.is_empty() { "-" } else { text }
}

fn print_columns(cards: &[Arc<Card>]) -> Result<()> {
    for column in Column::ALL {
        let cards: Vec<_> = cards.iter().filter(|card| card.column == column).collect();
        say(format!("  {} ({})", column.heading(), cards.len()))?;
        for card in cards {
            let task = card.task().cloned().unwrap_or_default();
            let agent = [&*task.harness, &task.model, &task.effort]
                .map(or_dash)
                .join(" ");
            let pane = or_dash(card.pane().map_or("", |pane| &pane.id));
            let mut line = format!(
                "    {} [{}] {agent} pane={pane}",
                card.id(),
                plain_badge(card)
            );
            if column == Column::Charted {
                line += &format!(" wt={}", or_dash(card.worktree()));
            }
            say(line)?;
        }
    }
    Ok(())
}
