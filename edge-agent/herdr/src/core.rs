//! herdr-core, which runs the terminals of later Herdr releases. It is asked through its command.

use crate::live::{Panes, keep_times};
use fleet_os::process::{self, Priority};
use fleet_proto::Pane;
use serde_json::Value;
use std::time::Duration;
use tokio::{process::Command, sync::watch};

/// What stands before the name of one of its sessions, to tell it from one of Herdr's.
pub const SESSION_PREFIX: &str = "hc:";
const PATIENCE: Duration = Duration::from_secs(5);

/// Lists a session's terminals every `poll`, until the result is dropped. `tool` gives the command
/// of a program.
pub fn watch(
    session: String,
    poll: Duration,
    tool: impl Fn(&str) -> Command + Send + Sync + 'static,
) -> Panes {
    let (sender, receiver) = watch::channel(None);
    tokio::spawn(async move {
        while !sender.is_closed() {
            let panes = list(&session, &tool).await.unwrap_or_default();
            sender.send_if_modified(|known: &mut Option<Vec<Pane>>| {
                let panes =
                    keep_times(panes, known.as_deref().unwrap_or_default(), known.is_some());
                known.replace(panes) != *known
            });
            tokio::time::sleep(poll).await;
        }
    });
    receiver
}

async fn list(session: &str, tool: &impl Fn(&str) -> Command) -> Option<Vec<Pane>> {
    for name in ["herdr-core", "hc"] {
        let mut command = tool(name);
        // Inside one of its terminals, the socket that is inherited would outrank the session.
        command
            .args(["ls", "--json"])
            .env("HC_SESSION", session)
            .env_remove("HC_SOCKET");
        if let Ok(said) = process::run(&mut command, "", PATIENCE, Priority::Background).await {
            return Some(describe(&serde_json::from_str(&said.stdout).ok()?, session));
        }
    }
    None
}

fn describe(listing: &Value, session: &str) -> Vec<Pane> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let pane = |terminal: &Value| {
        let status = &terminal["status"];
        Pane {
            session: format!("{SESSION_PREFIX}{session}"),
            id: text(&terminal["address"]),
            terminal: text(&terminal["address"]),
            status: match status.as_str().or(status["state"].as_str()) {
                Some(word @ ("idle" | "working" | "blocked" | "done")) => word.into(),
                _ => "unknown".into(),
            },
            agent: text(&status["app"]),
            title: text(&terminal["title"]),
            cwd: text(&terminal["cwd"]),
            foreground_cwd: text(&terminal["foreground"]["cwd"]),
            ..Pane::default()
        }
    };
    let terminals = listing["terminals"].as_array().into_iter().flatten();
    terminals
        .filter(|it| it["state"] == "live")
        .map(pane)
        .collect()
}
