//! Opens the fleet that the settings name, and waits on it.

use crate::{exit::Exit, logins};
use anyhow::{Context, Result};
use fleet_engine::{Duty, Engine, Fleet, Settings, courier};
use fleet_model::{
    CallId,
    board::{Board, Card},
    rules, words,
};
use indicatif::{ProgressBar, ProgressFinish};
use std::{fs, os::unix::fs::OpenOptionsExt, sync::Arc, time::Duration};

/// Past the deadline of a walk, and of a link that is up but says nothing.
const PATIENCE: Duration = Duration::from_secs(300);

/// The fleet. Its cache is written when this is dropped.
pub(crate) struct Session {
    pub(crate) fleet: Fleet,
    pub(crate) settings: Settings,
    pub(crate) engine: Engine,
}

pub(crate) fn settings(server: Option<&str>) -> Result<Settings> {
    let mut settings = Settings::load()?;
    settings.server = server
        .or(settings.server.as_deref())
        .filter(|address| !address.is_empty())
        .map(logins::address);
    if let Some(path) = &settings.debug_log {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(path);
        let log = log.map_err(|error| {
            Exit::Usage.because(format!(
                "debug_log {}: {error}; name another file",
                path.display()
            ))
        })?;
        use tracing_subscriber::{filter::Targets, prelude::*};
        let ours = Targets::new().with_targets(
            ["deck", "fleet_engine", "fleet_web"].map(|name| (name, tracing::Level::DEBUG)),
        );
        tracing_subscriber::fmt::layer()
            .with_writer(log)
            .with_filter(ours)
            .with_subscriber(tracing_subscriber::registry())
            .init();
        tracing::info!(version = edge_agent::VERSION, "fleet-deck started");
    }
    Ok(settings)
}

impl Session {
    pub(crate) async fn open(settings: Settings, duty: Duty) -> Result<Self> {
        let engine = match &settings.server {
            Some(address) => {
                let invitation = logins::find(&settings, address).await?;
                Engine::follow(&settings, address, invitation, duty)
            }
            None => Engine::collect(&settings, duty),
        };
        Ok(Self {
            fleet: engine.door().own_fleet(),
            settings,
            engine,
        })
    }

    /// Hands what still waits to a courier. Whatever has kept watch calls this as it ends.
    pub(crate) async fn stop_keeping_watch(&self) {
        courier::leave_behind(self.engine.door()).await;
    }

    /// Asks no home. A team board is asked for all the same, as the server has what is stored.
    pub(crate) async fn open_stored(settings: Settings) -> Result<Self> {
        let duty = match settings.server {
            Some(_) => Duty::Collect(None),
            None => Duty::ShowCache,
        };
        Self::open(settings, duty).await
    }

    /// Binds a later answer, reply or approval to what these ask. Without that it only checks less.
    pub(crate) async fn note_shown<'a>(&self, cards: impl IntoIterator<Item = &'a Arc<Card>>) {
        self.note_asked(Vec::from_iter(
            cards.into_iter().filter_map(rules::asked_by),
        ))
        .await;
    }

    pub(crate) async fn note_asked(&self, asked: impl IntoIterator<Item = (CallId, String)>) {
        if let Err(error) = self.fleet.note_shown(asked.into_iter().collect()).await {
            tracing::warn!(%error, "what was shown is not kept");
        }
    }

    pub(crate) fn board(&self) -> Arc<Board> {
        self.fleet.board()
    }

    /// The first board that is `ready`, or else the last one when patience runs out.
    pub(crate) async fn until(&self, mut ready: impl FnMut(&Board) -> bool) -> Arc<Board> {
        let mut boards = self.fleet.boards();
        let is_ready = boards.until(|board| board.has_roster() && ready(board));
        tokio::select! {
            _ = tokio::time::timeout(PATIENCE, is_ready) => {}
            () = self.show_progress() => {}
        }
        self.board()
    }

    /// On a terminal, says which homes are still awaited. It never ends, and leaves nothing behind.
    async fn show_progress(&self) {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        loop {
            let board = self.board();
            let awaited = board
                .homes
                .iter()
                .filter(|home| !home.has_listed_its_needs());
            let labels = words::join(awaited.take(5).map(|home| &home.state.label), ", ");
            spinner.set_message(words::join(["waiting", &labels], " for "));
            spinner.tick();
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// The board, once it is known which homes it has. `Err` if it has none.
    pub(crate) async fn roster(&self) -> Result<Arc<Board>> {
        let board = self.until(|_| true).await;
        board.homes.first().with_context(|| self.why_empty())?;
        Ok(board)
    }

    pub(crate) fn why_empty(&self) -> String {
        let board = self.board();
        match &board.server {
            Some(server) if server.problem.is_empty() => {
                format!(
                    "the team server {} has no home for this token",
                    server.address
                )
            }
            Some(server) => server.problem.clone(),
            None => format!(
                "no Firstmate home was found. It looked in:\n  FLEET_DECK_HOMES, FM_FLOW_HOMES \
                 and FM_HOME\n  [[home]] in {}\n  Captain's Deck's homes.conf and fm_home\n  \
                 ~/firstmate and ~/.treehouse/*/*/firstmate\n{}Name a home with FM_HOME=/path \
                 deck, or try a sample fleet with `deck demo`.\nFor a team's board, add --server \
                 ADDR.",
                self.settings.config_file().display(),
                board
                    .notices
                    .iter()
                    .map(|notice| format!("{notice}\n"))
                    .collect::<String>(),
            ),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.engine.save();
    }
}
