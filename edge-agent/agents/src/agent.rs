//! One live agent in its pane, and what its process, its files and its screen say together.

use crate::{
    Dialog, Harness, State, Stop,
    harness::{self, View, claude},
    panes::{Capture, Pane},
    processes::{Process, Variables},
    progress::{Progress, Turn},
    redraw,
    screen::Screen,
    transcript,
};
use firstmate::{ComposerState, Home};
use std::{fmt, path::PathBuf};

pub struct Agent {
    pub harness: Harness,
    /// Where it works, with links resolved.
    pub folder: PathBuf,
    pub(crate) pane: Pane,
    /// Never empty. A launcher comes before the program that it started.
    pub(crate) processes: Vec<Process>,
    /// The processes of its harness that have no terminal, and may work for it.
    pub(crate) daemons: Vec<Process>,
    pub(crate) variables: Variables,
}

/// One look at an agent's screen.
pub(crate) struct Glance {
    pub(crate) screen: Screen,
    /// `None` if no composer can be read on it.
    pub(crate) view: Option<View>,
}

impl Glance {
    pub(crate) fn state(&self) -> State {
        harness::state_on(self.view.as_ref(), &self.screen)
    }
}

impl Agent {
    pub(crate) fn is_alive(&self) -> bool {
        self.processes[0].is_alive()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name)
    }

    /// The folder that `variable` names for it, or else `usual` in its account.
    pub(crate) fn settings_folder(&self, variable: &str, usual: &str) -> PathBuf {
        let account = self
            .variable("HOME")
            .map(PathBuf::from)
            .or_else(std::env::home_dir);
        let named = self.variable(variable).map(PathBuf::from);
        named.unwrap_or_else(|| account.unwrap_or_default().join(usual))
    }

    /// Every file that may be its transcript. There is none before its first message.
    pub async fn transcripts(&self, home: &Home) -> Vec<PathBuf> {
        self.harness.transcripts(home, self).await
    }

    /// `Err` is its state, where no screen of its own can be had.
    pub(crate) async fn glance(&self, home: &Home) -> Result<Glance, State> {
        // A killed agent leaves its composer on the screen, with a shell behind it.
        if !self.processes[0].is_still_in_foreground(home).await {
            return Err(State::Stopped(Stop::Exited));
        }
        let Capture { screen, obstacle } = self.pane.capture(home).await.map_err(State::Unknown)?;
        if let Some(obstacle) = obstacle {
            return Err(State::Unknown(obstacle));
        }
        let view = self.harness.read_screen(&screen.rows);
        Ok(Glance { screen, view })
    }

    pub async fn state(&self, home: &Home) -> State {
        let look = || self.state_now(home);
        redraw::wait_out(redraw::ON_THIS_HOST, look, State::may_be_undrawn).await
    }

    /// The screen is read last, so that typing can follow it at once.
    async fn state_now(&self, home: &Home) -> State {
        let (status, turn) = (self.status(), self.last_turn(home).await);
        let verdict = match self.harness {
            Harness::Other(_) => Some(self.pane.composer_by_firstmate(home).await),
            _ => None,
        };
        match self.glance(home).await {
            Ok(glance) => merge(glance.state(), verdict, status, turn),
            Err(state) => state,
        }
    }

    /// What it says of itself, if it is of a kind that does.
    pub(crate) fn status(&self) -> Option<claude::Status> {
        (self.harness == Harness::Claude)
            .then(|| claude::status(self))
            .flatten()
    }

    pub(crate) fn status_since(&self) -> Option<u64> {
        (self.harness == Harness::Claude)
            .then(|| claude::status_since(self))
            .flatten()
    }

    /// Where its conversation stands. What an earlier process left in a file counts for nothing.
    pub(crate) fn progress_in(&self, file: &std::path::Path) -> Progress {
        match transcript::written_at(file) >= self.processes[0].started_after {
            true => self.harness.progress(file),
            false => Progress::default(),
        }
    }

    pub(crate) async fn is_in_a_turn(&self, home: &Home) -> bool {
        self.last_turn(home).await == Turn::UnderWay
    }

    async fn last_turn(&self, home: &Home) -> Turn {
        let files = self.transcripts(home).await.into_iter();
        let newest = files.max_by_key(|file| transcript::written_at(file));
        newest
            .map(|file| self.progress_in(&file).turn)
            .unwrap_or_default()
    }
}

/// `verdict` is Firstmate's, on the composer of a harness that is not known in full.
pub(crate) fn merge(
    on_screen: State,
    verdict: Option<ComposerState>,
    status: Option<claude::Status>,
    turn: Turn,
) -> State {
    match (on_screen, verdict, status, turn) {
        (asking @ State::Asking(_), ..) => asking,
        (_, Some(ComposerState::Empty), ..) => State::Ready,
        (_, Some(ComposerState::Filled), ..) => State::Drafting,
        (_, _, Some(claude::Status::Waiting), _) => State::Asking(Dialog::default()),
        (State::Ready, _, Some(claude::Status::Busy), _) => State::Busy,
        (State::Ready, _, None, Turn::UnderWay) => State::Busy,
        (State::Ready, .., Turn::Ended(Some(stop))) => State::Stopped(stop),
        (on_screen, ..) => on_screen,
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in {}", self.harness, self.pane)
    }
}
