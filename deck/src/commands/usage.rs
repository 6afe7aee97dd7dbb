//! `deck usage`: tokens by task and by day, and what is left of each allowance.

use super::names;
use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings, json};
use fleet_model::{
    usage::{self, TaskTotal, Usage},
    words,
};
use fleet_proto::{Spending, now};
use serde_json::{Value, json};

pub(super) async fn usage(
    settings: Settings,
    since: Option<i64>,
    label: Option<String>,
    json: bool,
) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (_, homes) = names::settled(&session, label.as_deref()).await?;
    let usage = session
        .fleet
        .usage(&homes, since.unwrap_or(0), &jiff::tz::TimeZone::system())
        .await;
    match json {
        true => say_json(to_json(&usage))?,
        false => print(&usage)?,
    }
    usage.problems.iter().for_each(warn);
    Ok(if usage.problems.is_empty() {
        Exit::Done
    } else {
        Exit::NotCurrent
    })
}

fn to_json(usage: &Usage) -> Value {
    let counts = |spent: &Spending, mut object: Value| {
        (object["input"], object["cached"], object["output"]) =
            (spent.input.into(), spent.cached.into(), spent.output.into());
        object
    };
    let task = |it: &TaskTotal| {
        let days: Vec<Value> = it
            .days
            .iter()
            .map(|(day, spent)| counts(spent, json!({"day": day})))
            .collect();
        counts(
            &it.spent,
            json!({
                "home": it.home,
                "id": it.id,
                "cost": it.is_costed.then_some(it.spent.cost as f64 / 1e6),
                "context_tokens": Some(it.context_tokens).filter(|it| *it > 0),
                "context_percent": usage::percent(it.context_tokens, it.context_window),
                "days": days,
            }),
        )
    };
    let limits = usage.limits.iter().map(|(host, it)| {
        json!({
            "host": Some(host).filter(|it| !it.is_empty()),
            "harness": it.harness,
            "window_minutes": it.window_minutes,
            "used_percent": it.used_percent,
            "resets_at": json::time(it.resets_at),
        })
    });
    let days = usage.by_day().into_iter().flat_map(|(day, homes)| {
        homes
            .into_iter()
            .map(move |(home, spent)| counts(&spent, json!({"day": day, "home": home})))
    });
    json!({
        "tasks": usage.tasks.iter().map(task).collect::<Value>(),
        "days": days.collect::<Value>(),
        "limits": limits.collect::<Value>(),
    })
}

fn row(spent: &Spending, about: &str) -> String {
    let [input, cached, output] = [spent.input, spent.cached, spent.output].map(words::amount);
    format!("{input:>8} {cached:>8} {output:>8}  {about}")
}

fn print(usage: &Usage) -> Result<()> {
    if usage.tasks.is_empty() {
        return Ok(say("No agent is known to have used anything.")?);
    }
    let heading = |what: &str| {
        say(format!(
            "{:>8} {:>8} {:>8}  {what}",
            "input", "cached", "output"
        ))
    };
    heading("task")?;
    for task in &usage.tasks {
        let cost = task.is_costed.then(|| words::dollars(task.spent.cost));
        let about = [
            format!("{}/{}", task.home, task.id),
            cost.unwrap_or_default(),
            words::context(task.context_tokens, task.context_window),
        ];
        say(row(&task.spent, &words::join(about, " · ")))?;
    }
    say("")?;
    heading("day")?;
    for (day, homes) in usage.by_day() {
        homes
            .iter()
            .try_for_each(|(home, spent)| say(row(spent, &format!("{day} {home}"))))?;
    }
    for (host, quota) in &usage.limits {
        say(format!(
            "{}: {}",
            words::join([&quota.harness, host], " on "),
            words::quota(quota, now())
        ))?;
    }
    Ok(())
}
