//! The commands that set things up: `agent install`, `agent uninstall`, `login` and `logout`.

use super::names;
use crate::{
    cli::Agent,
    exit::{Exit, say, say_json, warn},
    logins,
    session::Session,
};
use anyhow::{Error, Result, bail};
use fleet_engine::{Duty, Installer, Settings};
use fleet_proto::tls::Invitation;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Read},
    path::Path,
};

pub(super) async fn agent(settings: Settings, request: Agent, json: bool) -> Result<Exit> {
    if settings.server.is_some() {
        return Err(Exit::Usage.because(
            "agents are installed over your own SSH; run this on the team server, or with \
             --server ''",
        ));
    }
    let session = Session::open(settings, Duty::ShowCache).await?;
    let board = session.roster().await?;
    let (Agent::Install { mates, .. } | Agent::Uninstall(mates)) = &request;
    let homes = mates.mate.as_ref().map_or_else(
        || Ok(board.homes.clone()),
        |label| names::home(&board, label).map(|home| vec![home]),
    )?;
    let hosts: BTreeSet<&str> = homes
        .iter()
        .map(|home| home.state.host.as_str())
        .filter(|host| !host.is_empty())
        .collect();
    if hosts.is_empty() {
        let why = "only a home on another host needs an agent; `deck --homes` lists the homes";
        if mates.mate.is_some() {
            bail!(why);
        }
        warn(format!("nothing to do: {why}"));
    }
    let (mut results, mut exit) = (Vec::new(), Exit::Done);
    for host in hosts {
        let installer = Installer::new(&session.settings, host);
        let result = match &request {
            Agent::Install { binary, .. } => install(&installer, host, binary.as_deref()).await,
            Agent::Uninstall(_) => uninstall(&installer).await,
        };
        let result = result.map_err(|error| format!("{error:#}"));
        match &result {
            Ok(_) if json => {}
            Ok(done) => say(format!("{host}: {done}"))?,
            Err(why) => {
                warn(if why.starts_with(host) {
                    why.clone()
                } else {
                    format!("{host}: {why}")
                });
                exit = Exit::Failed;
            }
        }
        results.push(
            json!({"host": host, "ok": result.is_ok(), "result": result.unwrap_or_else(|why| why)}),
        );
    }
    if json {
        say_json(json!({"hosts": results}))?;
    }
    Ok(exit)
}

async fn install(installer: &Installer, host: &str, binary: Option<&Path>) -> Result<String> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_message(host.to_owned());
    let show_progress = |sent, total| {
        bar.set_length(total);
        bar.set_position(sent);
    };
    let installed = installer.install(binary, show_progress).await;
    bar.finish_and_clear();
    Ok(format!(
        "edge-agent {} is installed and answers",
        installed?
    ))
}

async fn uninstall(installer: &Installer) -> Result<String> {
    Ok(match installer.uninstall().await? {
        None => "the agent is removed".into(),
        Some(other) => format!(
            "~/.local/bin/edge-agent is removed, but {other} is still on the PATH and will be used"
        ),
    })
}

pub(super) async fn login(settings: Settings, address: &str, json: bool) -> Result<Exit> {
    if address.parse::<Invitation>().is_ok() {
        return Err(
            Exit::Usage.because("give the server's address here, and the invitation on stdin")
        );
    }
    let address = logins::address(address);
    let mut text = String::new();
    if io::stdin().is_terminal() {
        text = super::ask("Paste the invitation:").unwrap_or_default();
    } else {
        io::stdin().take(4096).read_to_string(&mut text)?;
    }
    let invitation: Invitation = text.parse().map_err(|why| Exit::Usage.because(why))?;
    let member = fleet_engine::who_am_i(&address, &invitation)
        .await
        .map_err(Error::msg)?;
    if member.role == "host" {
        bail!(
            "that is a host's invitation, for `edge-agent --connect`; ask for a viewer's or a \
             captain's"
        );
    }
    let place = logins::keep(&settings, &address, &invitation).await?;
    if json {
        say_json(json!({
            "server": address,
            "name": member.name,
            "role": member.role,
            "homes": member.homes,
            "stored_in": place,
        }))?;
    } else {
        let (name, role, config) = (member.name, member.role, settings.config_file());
        say(format!(
            "Logged in as {name} ({role}). The invitation is kept in {place}.\nOpen the board \
             with: deck --server {address}\nTo make it the usual one, put server = \"{address}\" \
             in {}",
            config.display()
        ))?;
    }
    Ok(Exit::Done)
}

pub(super) async fn logout(settings: Settings, address: &str, json: bool) -> Result<Exit> {
    let address = logins::address(address);
    fleet_engine::forget_server(&settings, &address);
    anyhow::ensure!(
        logins::forget(&settings, &address).await?,
        "there is no login for {address}; give the address as you gave it to `deck login`"
    );
    if json {
        say_json(json!({"server": address}))?;
    } else {
        say(format!("Logged out of {address}."))?;
    }
    Ok(Exit::Done)
}
