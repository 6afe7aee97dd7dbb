//! `deck web`: serves a lone captain's board to browsers, and manages those.

use crate::{
    cli,
    exit::{Exit, say_json, warn},
    session::Session,
};
use anyhow::Result;
use fleet_engine::{Duty, Settings};
use fleet_web::{Devices, Listener, Server};
use serde_json::json;

pub(super) async fn web(
    settings: Settings,
    listen: &str,
    starts_with_a_link: bool,
    request: Option<cli::Devices>,
    json: bool,
) -> Result<Exit> {
    if settings.server.is_some() {
        return Err(Exit::Usage.because(
            "a team's board is served by `aggregator serve --web`; for your own, add --server ''",
        ));
    }
    let devices = Devices::of_account(&settings);
    let offer_pairing = async || -> Result<()> {
        let link = devices.pairing_link(None).await?;
        if json {
            return Ok(say_json(json!({"link": link}))?);
        }
        Ok(fleet_web::print_link(&link)?)
    };
    match request {
        Some(cli::Devices::Pair) => offer_pairing().await?,
        Some(cli::Devices::List) => devices.print(json)?,
        Some(cli::Devices::Revoke { id }) => devices.revoke(&id).await?,
        None => {
            let stop = edge_agent::stop_signal();
            let is_sample = std::env::var_os(crate::demo::FLAG).is_some();
            let listener = Listener::bind(&settings.web, listen).await?;
            let session =
                Session::open(settings.clone(), Duty::KeepWatch { has_bell: false }).await?;
            let door = session.engine.door();
            let server =
                Server::start(&settings, listener, door, devices.clone(), is_sample).await?;
            if starts_with_a_link {
                offer_pairing().await?;
            }
            warn(format!(
                "serving {} until ctrl+c. `deck web pair` makes another link",
                server.url()
            ));
            stop.await;
            server.finish().await;
            session.stop_keeping_watch().await;
        }
    }
    Ok(Exit::Done)
}
