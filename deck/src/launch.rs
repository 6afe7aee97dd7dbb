//! What the Herdr plugin's actions run. They touch only panes that they can prove are the board's.

use anyhow::{Context, Result};
use fleet_engine::{Settings, json_file};
use herdr::Session;
use serde_json::{Value, json};
use std::{os::unix::process::CommandExt, path::Path};

const PLUGIN: &str = "fleet-deck";
/// The title of the board's panes in herdr-plugin.toml.
const TITLE: &str = "Fleet Deck";
const WORKSPACE: &str = "captain's deck";
/// Holds the shell command of an attach pane.
pub(crate) const ATTACH: &str = "DECK_ATTACH_COMMAND";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Entry {
    OpenCaptainDeck,
    OpenFlow,
    Board,
    Overlay,
    Attach,
}

/// Opens one of the plugin's panes, and returns its id.
pub(crate) async fn open(session: &Session, mut params: Value) -> Result<String, herdr::Error> {
    (params["plugin_id"], params["focus"]) = (PLUGIN.into(), true.into());
    let opened = session.request("plugin.pane.open", params).await?;
    let pane = opened["plugin_pane"]["pane"]["pane_id"]
        .as_str()
        .unwrap_or_default();
    // From Herdr 0.9, opening alone does not move the client's view.
    session.focus(pane).await?;
    Ok(pane.into())
}

/// Whether the pane runs this entry. A label or a stored id proves nothing: after a restart of
/// Herdr both belong to a plain shell.
async fn runs(session: &Session, pane: &str, entry: &str) -> bool {
    let info = session
        .request("pane.process_info", json!({"pane_id": pane}))
        .await
        .unwrap_or_default();
    info["process_info"]["foreground_processes"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|process| {
            let argv = &process["argv"];
            argv[0]
                .as_str()
                .is_some_and(|name| Path::new(name).ends_with("deck"))
                && argv[1] == "herdr"
                && argv[2] == entry
        })
}

fn is_deck_workspace(label: &str) -> bool {
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    letters(label) == letters(WORKSPACE)
}

/// Shows the board in its own workspace, or toggles it as an overlay.
pub(crate) async fn launch(settings: &Settings, overlay: bool) -> Result<()> {
    // A key that is pressed twice must not open two boards.
    let _turn = json_file::lock(&settings.state_dir().join("launcher")).await;
    let session = Session::own();
    let snapshot = session.snapshot().await?;
    let entry = if overlay { "overlay" } else { "board" };
    for pane in snapshot
        .panes
        .iter()
        .filter(|pane| pane.label.as_deref() == Some(TITLE))
    {
        if runs(&session, &pane.pane_id, entry).await {
            let method = if overlay && pane.focused {
                "pane.close"
            } else {
                "pane.focus"
            };
            return Ok(session
                .request(method, json!({"pane_id": pane.pane_id}))
                .await
                .map(drop)?);
        }
    }
    let mut params =
        json!({"entrypoint": entry, "placement": if overlay { "overlay" } else { "tab" }});
    if !overlay {
        params["workspace_id"] = match snapshot
            .workspaces
            .iter()
            .find(|workspace| is_deck_workspace(&workspace.label))
        {
            Some(workspace) => workspace.workspace_id.clone().into(),
            None => session
                .request(
                    "workspace.create",
                    json!({"label": WORKSPACE, "focus": false}),
                )
                .await?["workspace"]["workspace_id"]
                .take(),
        };
    }
    Ok(open(&session, params).await.map(drop)?)
}

/// Becomes the command that `o` asked for. If that fails, the pane stays to show why.
pub(crate) fn attach() -> Result<()> {
    let command = std::env::var(ATTACH).context("this pane is opened by pressing o on a card")?;
    let script = format!(
        "{command} || {{ echo; echo 'The agent cannot be attached. Press Enter to close.'; read \
         -r _; }}"
    );
    Err(std::process::Command::new("/bin/sh")
        .args(["-c", &script])
        .exec()
        .into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_workspace_is_known_despite_case_spacing_and_an_icon() {
        assert!(
            ["captain's deck", "⚓ Captain’s  Deck ", "CAPTAINS-DECK"]
                .into_iter()
                .all(super::is_deck_workspace)
        );
        assert!(
            !["old captain's deck", "deck", ""]
                .into_iter()
                .any(super::is_deck_workspace)
        );
    }
}
