//! `deck web`: serves a lone captain's board to browsers, and manages those.

use crate::{
    cli::{self, Program},
    exit::{Exit, say_json, warn},
    service,
    session::Session,
    tailscale,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings};
use fleet_web::{Devices, Listener, Server};
use serde_json::json;
use std::io::{self, IsTerminal};

pub(super) async fn web(settings: Settings, flags: cli::Web, json: bool) -> Result<Exit> {
    if settings.server.is_some() {
        return Err(Exit::Usage.because(
            "a team's board is served by `aggregator serve --web`; for your own, add --server ''",
        ));
    }
    let devices = Devices::of_account(&settings);
    match &flags.devices {
        Some(cli::Devices::Pair) => offer_pairing(&devices, json).await?,
        Some(cli::Devices::List) => devices.print(json)?,
        Some(cli::Devices::Revoke { id }) => devices.revoke(id).await?,
        None => serve(settings, &flags, devices, json).await?,
    }
    Ok(Exit::Done)
}

async fn offer_pairing(devices: &Devices, json: bool) -> Result<()> {
    let link = devices.pairing_link(None).await?;
    match json {
        true => Ok(say_json(json!({"link": link}))?),
        false => Ok(fleet_web::print_link(&link)?),
    }
}

async fn serve(
    mut settings: Settings,
    flags: &cli::Web,
    devices: Devices,
    json: bool,
) -> Result<()> {
    let is_sample = std::env::var_os(crate::demo::FLAG).is_some();
    let mut listener = Listener::bind(&settings.web, &flags.listen).await?;
    if flags.tailscale {
        put_on_tailnet(&mut settings, &mut listener).await?;
        if !flags.no_link && !json && !is_sample && wants_a_service() {
            devices.note_address(&listener).await?;
            let listen = listener.local().to_string();
            drop(listener);
            let arguments = ["--tailscale", "--listen", &listen]
                .map(String::from)
                .into();
            let request = cli::Service::Install {
                program: Program::Web,
                arguments,
            };
            service::service(request, cli::OWN_MANAGER, false)?;
            return offer_pairing(&devices, json).await;
        }
    }
    let stop = edge_agent::stop_signal();
    let session = Session::open(settings.clone(), Duty::KeepWatch { has_bell: false }).await?;
    let door = session.engine.door();
    let server = Server::start(&settings, listener, door, devices.clone(), is_sample).await?;
    if !flags.no_link {
        offer_pairing(&devices, json).await?;
    }
    let another = if is_sample {
        "Its Settings page"
    } else {
        "`deck web pair`"
    };
    warn(format!(
        "serving {} until ctrl+c. {another} makes another link",
        server.url()
    ));
    stop.await;
    server.finish().await;
    session.stop_keeping_watch().await;
    Ok(())
}

async fn put_on_tailnet(settings: &mut Settings, listener: &mut Listener) -> Result<()> {
    if listener.local().ip() != std::net::Ipv4Addr::LOCALHOST || settings.web.certificate.is_some()
    {
        return Err(Exit::Usage.because(
            "Tailscale brings its own address and certificate; leave out --listen, and \
             certificate under [web] in config.toml",
        ));
    }
    let (name, port) = tailscale::serve(listener.local()).await?;
    settings.web.url = Some(format!("https://{name}:{port}").parse()?);
    settings.web.is_for_a_tailnet = true;
    warn(format!(
        "only your tailnet reaches it. `tailscale serve --https={port} off` ends that"
    ));
    Ok(listener.set_address(&settings.web)?)
}

fn wants_a_service() -> bool {
    let question = "Keep it running as a service, so that notices come with no board open? [y/N]";
    io::stdin().is_terminal() && super::ask(question).is_some_and(|it| it.starts_with('y'))
}
