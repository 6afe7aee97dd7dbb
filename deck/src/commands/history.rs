//! What has happened, and what can be found in it: `log` and `search`.

use super::{names, status::verdict};
use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, History, Settings, json};
use fleet_model::{
    board::HomeView,
    events::HistoryQuery,
    search::{MOST_HITS, Phrases, Search},
    words,
};
use fleet_proto::{now, text};
use serde_json::json;

pub(super) async fn log(
    settings: Settings,
    since: Option<i64>,
    label: Option<String>,
    only: Option<String>,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (board, homes) = names::with_their_needs(&session, label.as_deref()).await?;
    let wanted = HistoryQuery {
        since: since.unwrap_or(0),
        home: label.map(|_| homes[0].state.id.clone()).unwrap_or_default(),
        only: only.unwrap_or_default().to_lowercase(),
        ..HistoryQuery::default()
    };
    let History {
        happenings: history,
        problem,
        ..
    } = session.fleet.whole_history(wanted).await;
    if json {
        say_json(json!({"events": history.iter().map(json::happening).collect::<Vec<_>>()}))?;
    } else if history.is_empty() && problem.is_empty() {
        say("Nothing is known to have happened.")?;
    } else {
        for happening in history.iter() {
            let (when, what) = (
                words::when(happening, now()),
                words::what_happened(happening),
            );
            let about = text::brief(&text::line(&words::about(happening)), 200);
            say(format!("{when:>10}  {what:<16}  {about}"))?;
        }
    }
    let exit = verdict(&board, &homes, HomeView::is_current);
    match problem.as_str() {
        "" => Ok(exit),
        problem => Err(Exit::NotCurrent.because(problem)),
    }
}

pub(super) async fn search(
    settings: Settings,
    typed: String,
    label: Option<String>,
    json: bool,
) -> Result<Exit> {
    if Phrases::parse(&typed).is_empty() {
        return Err(Exit::Usage.because("give a word with a letter or a digit in it"));
    }
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (board, homes) = names::with_their_needs(&session, label.as_deref()).await?;
    let lacking = session.fleet.copy_reports(&homes).await;
    let home = label.map(|_| homes[0].state.id.clone()).unwrap_or_default();
    let History {
        happenings: hits,
        problem,
        ..
    } = session.fleet.search(Search { typed, home }).await;
    if json {
        say_json(json!({"hits": hits.iter().map(json::hit).collect::<Vec<_>>()}))?;
    } else if hits.is_empty() {
        say("Nothing was found.")?;
    } else {
        for hit in hits.iter() {
            let (age, name) = (
                words::age_of_hit(hit, now()),
                words::join([&hit.label, &hit.task], "/"),
            );
            say(format!(
                "{age:>4}  {name} · {}: {}",
                words::kind_of_hit(hit),
                hit.title
            ))?;
        }
    }
    if hits.len() >= MOST_HITS {
        warn("there may be more; add a word, or --home");
    }
    let exit = verdict(&board, &homes, HomeView::is_current);
    match (problem.as_str(), lacking.join(", ").as_str()) {
        ("", "") => Ok(exit),
        ("", labels) => Err(Exit::NotCurrent.because(format!(
            "some reports of {labels} could not be fetched, and were not searched"
        ))),
        (problem, _) => Err(Exit::NotCurrent.because(problem)),
    }
}
