//! `deck doctor`: every home's link, and then its own checkup.

use super::names;
use crate::{
    exit::{Exit, say, say_json},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings};
use fleet_model::board::HomeView;
use fleet_model::{
    reads::{Read, ReadError, ReadKind},
    words,
};
use fleet_proto::{Carrier, Check, Link, Mismatch, Via};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

pub(super) async fn doctor(settings: Settings, label: Option<String>, json: bool) -> Result<Exit> {
    let session = Session::open(settings, Duty::Collect(label.clone())).await?;
    let (board, homes) = names::settled(&session, label.as_deref()).await?;
    let settings_checks: Vec<Check> = board
        .notices
        .iter()
        .map(|notice| failed("settings", notice, "mend what it names"))
        .collect();
    let mut healthy = settings_checks.is_empty();
    if !json {
        say(format!("Fleet Deck {}", edge_agent::VERSION))?;
        settings_checks.iter().try_for_each(print)?;
    }
    let mut results = stream::iter(&homes)
        .map(async |home| (home.clone(), checks(&session, home).await))
        .buffered(8);
    let mut reports = Vec::new();
    while let Some((home, checks)) = results.next().await {
        let is_ok = checks.iter().all(|check| check.ok);
        healthy &= is_ok;
        if json {
            let label = &home.state.label;
            reports.push(json!({"label": label, "ok": is_ok, "checks": checks_json(&checks)}));
        } else {
            say(format!(
                "\n{} ({} on {})",
                home.state.label,
                home.state.path,
                board.host_of(&home.state)
            ))?;
            checks.iter().try_for_each(print)?;
        }
    }
    if json {
        say_json(json!({
            "version": edge_agent::VERSION,
            "ok": healthy,
            "settings": checks_json(&settings_checks),
            "homes": reports,
        }))?;
    }
    anyhow::ensure!(healthy, "some checks failed");
    Ok(Exit::Done)
}

fn level(check: &Check) -> &'static str {
    match (check.ok, check.fix.is_empty()) {
        (false, _) => "fail",
        (true, false) => "warn",
        (true, true) => "ok",
    }
}

fn checks_json(checks: &[Check]) -> Vec<Value> {
    let one = |check: &Check| {
        json!({
            "name": check.name,
            "ok": check.ok,
            "level": level(check),
            "detail": check.detail,
            "fix": check.fix,
        })
    };
    checks.iter().map(one).collect()
}

fn print(check: &Check) -> std::io::Result<()> {
    let level = if check.ok { level(check) } else { "FAIL" };
    say(format!(
        "  {:<4} {:<10} {}",
        level, check.name, check.detail
    ))?;
    if check.fix.is_empty() {
        Ok(())
    } else {
        say(format!("       {:<10} {}", "fix:", check.fix))
    }
}

/// A problem ends in its next step, after a semicolon.
fn failed(name: &str, problem: &str, otherwise: &str) -> Check {
    let (cause, fix) = problem.rsplit_once("; ").unwrap_or((problem, otherwise));
    Check::fail(name, cause, fix)
}

async fn checks(session: &Session, home: &HomeView) -> Vec<Check> {
    let (state, report) = (&home.state, home.report());
    let install = format!("deck agent install {}", state.label);
    let mut checks = match state.link() {
        Link::Online => vec![Check::pass("route", &state.route)],
        Link::Untrusted => return vec![failed("host key", &state.problem, "check the host's key")],
        Link::NeedsLogin => return vec![failed("login", &state.problem, "log in once by hand")],
        _ => {
            return vec![failed(
                "route",
                &state.problem,
                &format!("ssh {}", state.host),
            )];
        }
    };
    if state.carrier() == Carrier::Ssh || state.via() == Via::FmOn {
        checks.extend([
            Check::pass("host key", "known"),
            Check::pass("login", "without a prompt"),
        ]);
    }
    checks.extend(match state.via() {
        Via::Local => None,
        _ if state.agent_broken => Some(Check::fail(
            "agent",
            "it is there, but does not start",
            &install,
        )),
        _ if state.agent_mismatch() != Mismatch::None => Some(Check::fail(
            "agent",
            format!(
                "{} is of {} protocol",
                state.agent_version,
                words::other_protocol(state.agent_mismatch())
            ),
            words::how_to_get_an_agent(state.agent_mismatch(), &state.label),
        )),
        Via::FmOn => Some(Check::warn(
            "agent",
            "none, so changes show late, and tools and Herdr go unchecked",
            &install,
        )),
        Via::Agent if state.agent_version.is_empty() => {
            return [
                checks,
                vec![Check::fail("agent", "none is installed", install)],
            ]
            .concat();
        }
        Via::Agent if state.agent_version == edge_agent::VERSION => {
            Some(Check::pass("agent", &state.agent_version))
        }
        Via::Agent => Some(Check::warn(
            "agent",
            words::other_agent_version(&state.agent_version, edge_agent::VERSION),
            &install,
        )),
    });
    if !report.revision.is_empty() {
        checks.push(Check::pass(
            "firstmate",
            format!("revision {}", report.revision),
        ));
    }
    if !report.failure.is_empty() {
        checks.push(failed(
            "board",
            &report.failure,
            "mend the checks that fail below",
        ));
    }
    if report.lapsed {
        checks.push(Check::warn(
            "supervisor",
            "tasks are in flight, and its watcher has not beaten for 300 s",
            format!(
                "cd {} && bin/fm-watch-arm.sh, from its first mate's session",
                state.path
            ),
        ));
    } else if state.via() != Via::FmOn {
        checks.push(Check::pass("supervisor", "not lapsed"));
    }
    match session
        .fleet
        .read(&state.id, Read::of_home(ReadKind::Checkup))
        .await
    {
        Ok(checkup) => checks.extend(checkup.checks),
        Err(ReadError::Denied(why)) => checks.push(Check::warn(
            "checkup",
            why,
            "ask whoever runs the team server to run it",
        )),
        Err(why) => checks.push(failed(
            "checkup",
            &why.to_string(),
            "run `deck doctor` again",
        )),
    }
    checks
}
