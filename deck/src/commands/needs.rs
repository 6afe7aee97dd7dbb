//! What waits: `needs` and `dismiss`.

use super::{
    names::{self, Name},
    status::verdict,
};
use crate::{
    exit::{Exit, say, say_json},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings, json};
use fleet_model::{
    board::HomeView,
    needs::{Need, Turn},
    words,
};
use fleet_proto::now;
use serde_json::json;

pub(super) async fn needs(settings: Settings, label: Option<String>, json: bool) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (_, homes) = names::with_their_needs(&session, label.as_deref()).await?;
    let board = session.fleet.board_with_replies().await;
    let mut needs = board.needs(now());
    if label.is_some() {
        for list in [&mut needs.waiting, &mut needs.later] {
            list.retain(|need| need.label() == homes[0].state.label);
        }
    }
    session
        .note_asked(needs.iter().filter_map(fleet_model::rules::asked_in))
        .await;
    let mut unread = board.unread_replies(now());
    unread.retain(|reply| homes.iter().any(|home| home.state.id == reply.home.id));
    unread.dedup_by_key(|reply| reply.home.id.clone());
    let is_current = !board.has_lost_server() && homes.iter().all(|home| home.knows_every_need());
    if json {
        let to_json = |needs: &[Need]| {
            needs
                .iter()
                .map(|it| json::need(it, &board))
                .collect::<Vec<_>>()
        };
        say_json(json!({
                    "needs": to_json(&needs.waiting),
                    "later": to_json(&needs.later),
                    "current": is_current,
        "unread_replies": unread.iter().map(|it| json!({"home": it.home.label, "at": json::time(it.at)})).collect::<Vec<_>>(),
        }))?;
        return Ok(verdict(&board, &homes, HomeView::knows_every_need));
    }
    let (yours, theirs) = needs.waiting.split_at(needs.count(Turn::Captain));
    if yours.is_empty() && is_current {
        say("Nothing needs you.")?;
    }
    let width = needs
        .iter()
        .map(|need| need.name().len())
        .max()
        .unwrap_or(0)
        .min(40);
    for (heading, needs) in [
        ("Needs you:", yours),
        ("In hand:", theirs),
        ("Later:", &needs.later),
    ] {
        if !needs.is_empty() {
            say(heading)?;
        }
        needs
            .iter()
            .try_for_each(|need| say(describe(need, width)))?;
    }
    for reply in unread {
        say(format!(
            "A first mate has replied: deck chat {}/first-mate",
            reply.home.label
        ))?;
    }
    Ok(verdict(&board, &homes, HomeView::knows_every_need))
}

/// Its line, and under that its context.
fn describe(need: &Need, width: usize) -> String {
    let (waited, kind, name) = (
        words::need_waited(need, now()),
        need.kind.word(),
        need.name(),
    );
    let line = format!("{waited:>5}  {kind:<11} {name:<width$}  {}", need.title());
    let retry = need
        .receipt()
        .map(|it| format!("deck receipts --tell-again {}", it.id()));
    let context = [
        need.detail(),
        need.body().into(),
        words::join(
            need.dialog()
                .iter()
                .flat_map(|it| &it.options)
                .map(|it| format!("- {}", it.label)),
            "\n",
        ),
        words::merge_facts(need),
        words::pull_request(need),
        words::need_standing(need, now()),
        retry.unwrap_or_default(),
    ];
    let context = textwrap::indent(&words::join(context, "\n"), "         ");
    words::join([line, context], "\n")
}

pub(super) async fn dismiss(settings: Settings, task: &str, json: bool) -> Result<Exit> {
    let name = Name::parse(task);
    let session = name.open(settings).await?;
    let noun = "report, failure, stop, silence or untold decision";
    let needs = name.needs(&session, noun, Need::can_be_dismissed).await?;
    let board = session.board();
    for need in &needs {
        session.fleet.dismiss(&need.full_key()).await?;
        if !json {
            say(format!("dismissed: {} {}", need.kind.word(), need.name()))?;
        }
    }
    if json {
        say_json(
            json!({"dismissed": needs.iter().map(|it| json::need(it, &board)).collect::<Vec<_>>()}),
        )?;
    }
    Ok(Exit::Done)
}
