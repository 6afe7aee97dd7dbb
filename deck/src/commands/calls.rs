//! `deck calls`: the open calls, or one of them with its decision card.

use super::{
    names::{self, Name, Wanted},
    status::{cards_json, verdict},
};
use crate::{
    exit::{Exit, say, say_json},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings, json};
use fleet_model::board::{Card, HomeView};
use fleet_model::{
    reads::{Read, ReadKind},
    rules, words,
};
use fleet_proto::{Choice, DecisionCard, now};
use serde_json::json;
use std::sync::Arc;

/// The call's name is padded to `width`.
pub(super) fn call_line(card: &Card, width: usize) -> String {
    let (waited, name) = (
        words::waited(card, now()),
        [&card.home, card.id()].join("/"),
    );
    let question = words::join([card.title(), &card.detail], " · ");
    format!("{waited:>4}  {name:<width$}  {question}")
}

pub(super) async fn calls(settings: Settings, label: Option<String>, json: bool) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (board, homes) = names::settled(&session, label.as_deref()).await?;
    let (mut calls, mut later) = (board.calls(), board.later());
    if label.is_some() {
        for cards in [&mut calls, &mut later] {
            cards.retain(|card| card.home_id == homes[0].state.id);
        }
    }
    session
        .note_shown(calls.iter().chain(&later).copied())
        .await;
    let is_current = !board.has_lost_server() && homes.iter().all(|home| home.knows_every_call());
    if json {
        say_json(json!({
            "calls": cards_json(calls),
            "later": cards_json(later),
            "current": is_current,
        }))?;
        return Ok(verdict(&board, &homes, HomeView::knows_every_call));
    }
    if calls.is_empty() && is_current {
        say("No open calls.")?;
    }
    let name_widths = calls
        .iter()
        .chain(&later)
        .map(|card| card.home.len() + 1 + card.id().len());
    let width = name_widths.max().unwrap_or(0).min(40);
    let print = |card: &&Arc<Card>| {
        let held = if board.holds_answer_to(card) {
            "answer held"
        } else {
            ""
        };
        say(words::join([&call_line(card, width), held], " · "))
    };
    calls.iter().try_for_each(print)?;
    if !later.is_empty() {
        say("Later:")?;
        later.iter().try_for_each(print)?;
    }
    Ok(verdict(&board, &homes, HomeView::knows_every_call))
}

pub(super) async fn question(settings: Settings, call: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(call);
    let session = name.open(settings).await?;
    let call = name.card(&session, Wanted::Call).await?;
    let question = session
        .fleet
        .read(&call.home_id, Read::of_task(ReadKind::Question, call.id()))
        .await;
    let card = question
        .as_ref()
        .ok()
        .and_then(|question| question.card.as_ref());
    session.note_shown([&call]).await;
    if json {
        say_json(json!({"call": json::card(&call), "decision": card}))?;
    } else {
        let mut parts = vec![call.body().to_owned()];
        parts.extend(words::call_notes(&call));
        parts.extend(card.map(describe));
        let indented = textwrap::indent(&words::join(parts, "\n"), "  ");
        say(words::join([call_line(&call, 0).trim(), &indented], "\n"))?;
    }
    match question {
        Ok(_) => Ok(Exit::Done),
        Err(why) => {
            Err(Exit::NotCurrent.because(format!("its decision card cannot be read: {why}")))
        }
    }
}

fn describe(card: &DecisionCard) -> String {
    let option = |option: &Choice| {
        let label = if option.label == option.value {
            ""
        } else {
            &option.label
        };
        let mark = if option.value == card.recommend {
            "REC"
        } else {
            ""
        };
        words::join([&option.value, label, &option.hint, mark], " · ")
    };
    let text = if rules::takes_free_text(card) {
        "TEXT"
    } else {
        "OPTION"
    };
    let close = match card.close.as_str() {
        "" => "(--done or --release)".into(),
        close => format!("--{close}"),
    };
    let mut lines = vec![
        ("about", card.about.clone()),
        ("decide", card.decide.clone()),
        ("detail", card.detail.clone()),
    ];
    lines.extend(card.options.iter().map(|it| ("option", option(it))));
    lines.push(("answer", format!("--text {text} {close}")));
    lines.retain(|(_, text)| !text.is_empty());
    words::join(
        lines.iter().map(|(name, text)| format!("{name}  {text}")),
        "\n",
    )
}
