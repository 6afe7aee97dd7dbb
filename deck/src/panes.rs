//! Brings an agent's Herdr pane into view, on the viewer's own machine.

use crate::launch;
use fleet_engine::Settings;
use fleet_model::board::{Board, Card};
use fleet_proto::{HomeState, Pane, Via};
use serde_json::json;
use std::sync::Arc;

/// A pane, and a home on its machine.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) pane: Pane,
    pub(crate) home: Arc<HomeState>,
}

impl Target {
    pub(crate) fn of(card: &Card) -> Result<Self, String> {
        let why = match card.pane() {
            Some(pane) if card.source.live => {
                return Ok(Self {
                    pane: pane.clone(),
                    home: card.source.clone(),
                });
            }
            _ if !card.source.live => format!("{} is {}", card.home, card.source.link().word()),
            _ if card.source.via() == Via::FmOn => {
                format!("panes need the agent: deck agent install {}", card.home)
            }
            _ if card.worktree().is_empty() => "no worktree yet".into(),
            _ => "it is not in Herdr; `deck peek`, or w on the board, shows its screen".into(),
        };
        Err(format!("{}: no live pane · {why}", card.id()))
    }

    /// Returns what was done, in words.
    pub(crate) async fn focus(&self, settings: &Settings, board: &Board) -> Result<String, String> {
        let Self { pane, home } = self;
        let (own, host) = (herdr::Session::own(), board.host_of(home));
        if let Some(session) = pane.session.strip_prefix(herdr::core::SESSION_PREFIX) {
            let id = &pane.id;
            return Err(format!(
                "it is in herdr-core on {host}; there, run: HC_SESSION={session} hc attach {id}"
            ));
        }
        let on_this_machine = match &settings.server {
            None => home.host.is_empty(),
            Some(_) => !home.machine.is_empty() && home.machine == fleet_engine::this_machine(),
        };
        let attach = if on_this_machine {
            let session = herdr::Session::named(&pane.session);
            // After a restart of Herdr, the same id is another terminal.
            let panes = session
                .snapshot()
                .await
                .map_err(|error| error.to_string())?
                .panes;
            let live = panes
                .iter()
                .find(|live| live.terminal_id == pane.terminal)
                .ok_or_else(|| format!("pane {} has closed", pane.id))?;
            if session.name == own.name || std::env::var_os("HERDR_SOCKET_PATH").is_none() {
                session
                    .focus(&live.pane_id)
                    .await
                    .map_err(|error| error.to_string())?;
                return Ok(format!("focused pane {}", live.pane_id));
            }
            let herdr = std::env::var("HERDR_BIN_PATH").unwrap_or_else(|_| "herdr".into());
            [
                &herdr,
                "--session",
                &session.name,
                "agent",
                "attach",
                &live.pane_id,
            ]
            .map(String::from)
            .into()
        } else if settings.server.is_none() {
            fleet_engine::attach_command(settings, &home.host, pane)?
        } else {
            return Err(format!(
                "pane {} is on {host}, and a team board opens panes only on your own machine; \
                 peek shows its screen",
                pane.id,
            ));
        };
        open_pane(&own, &attach)
            .await
            .map(|()| format!("attached to pane {} on {host}", pane.id))
    }
}

async fn open_pane(session: &herdr::Session, command: &[String]) -> Result<(), String> {
    let line =
        shlex::try_join(command.iter().map(String::as_str)).map_err(|error| error.to_string())?;
    let params = json!({"entrypoint": "attach", "placement": "tab", "env": {launch::ATTACH: line}});
    launch::open(session, params)
        .await
        .map(drop)
        .map_err(|error| format!("the Herdr plugin cannot open a pane ({error}); run: {line}"))
}
