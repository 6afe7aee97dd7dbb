//! What differs between the coding agents. Each that is known in full has a module here, with the
//! same functions: `read_screen` and `transcripts`, and for one line of those `record`, `entries` and
//! `count`.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod pi;

use crate::{
    Agent, Dialog, Record, State,
    composer::Composer,
    processes::Process,
    screen::{Row, Screen},
    tally::Count,
};
use firstmate::Home;
use serde_json::Value;
use std::{
    fmt,
    path::{Path, PathBuf},
};

/// The other programs that Firstmate starts as agents.
const OTHER_PROGRAMS: [&str; 7] = ["opencode", "grok", "kimi", "cursor", "muse", "droid", "agy"];

#[derive(Clone, Debug, PartialEq)]
pub enum Harness {
    Claude,
    Codex,
    Pi,
    /// By its program's name. Only its process is known, and Firstmate reads its composer.
    Other(String),
}

/// What a screen shows that has a composer on it.
#[derive(Debug, PartialEq)]
pub(crate) struct View {
    pub(crate) composer: Composer,
    /// A dialog that waits above the composer, and does not have the keyboard.
    pub(crate) dialog: Option<Dialog>,
    pub(crate) is_busy: bool,
}

impl Harness {
    pub(crate) const KNOWN_IN_FULL: [Self; 3] = [Self::Claude, Self::Codex, Self::Pi];

    /// The harness that a task's facts name.
    pub(crate) fn named(name: &str) -> Self {
        let program = name.split('-').next().unwrap_or_default();
        let known = Self::KNOWN_IN_FULL
            .into_iter()
            .find(|it| it.program() == program);
        known.unwrap_or_else(|| Self::Other(name.into()))
    }

    /// The name that [`Self::named`] takes.
    pub(crate) fn program(&self) -> &str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Pi => "pi",
            Self::Other(name) => name,
        }
    }

    /// The agent that this process is, if it is one. `expected` may name one that is unknown here.
    pub(crate) fn of(process: &Process, expected: &str) -> Option<Self> {
        let others = OTHER_PROGRAMS.into_iter().chain([expected]);
        let known = Self::KNOWN_IN_FULL;
        let mut names = known.iter().map(Self::program).chain(others);
        names.find(|name| process.runs(name)).map(Self::named)
    }

    pub(crate) fn read_screen(&self, rows: &[Row]) -> Option<View> {
        match self {
            Self::Claude => claude::read_screen(rows),
            Self::Codex => codex::read_screen(rows),
            Self::Pi => pi::read_screen(rows),
            Self::Other(_) => None,
        }
    }

    /// Its state, as far as a capture of its screen tells. That never shows why it has stopped.
    pub fn state_on(&self, captured: &str) -> State {
        let screen = Screen::parse(captured);
        state_on(self.read_screen(&screen.rows).as_ref(), &screen)
    }

    /// Every file that may be the transcript of this agent.
    pub(crate) async fn transcripts(&self, home: &Home, agent: &Agent) -> Vec<PathBuf> {
        match self {
            Self::Claude => claude::transcripts(agent),
            Self::Codex => codex::transcripts(home, agent).await,
            Self::Pi => pi::transcripts(agent),
            Self::Other(_) => Vec::new(),
        }
    }

    /// What a line adds to the conversation. `None` if it is of a kind that is not known.
    pub(crate) fn entries(&self, line: &Value) -> Option<Vec<fleet_proto::Entry>> {
        let mut entries = match self {
            Self::Claude => claude::records::entries(line),
            Self::Codex => codex::records::entries(line),
            Self::Pi => pi::records::entries(line),
            Self::Other(_) => None,
        }?;
        entries.retain(|entry| !entry.text.trim().is_empty());
        Some(entries)
    }

    /// Only a line that has one of these is parsed for [`Self::count`].
    pub(crate) fn words_of_a_count(&self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["\"usage\"", "\"totalCostUSD\""],
            Self::Codex => &["\"usage\"", "\"rate_limits\"", "\"model_context_window\""],
            Self::Pi => &["\"usage\""],
            Self::Other(_) => &[],
        }
    }

    /// The transcripts of the subagents of the one with this transcript.
    pub(crate) fn helpers_of(&self, transcript: &Path) -> Vec<PathBuf> {
        match self {
            Self::Claude => claude::helpers_of(transcript),
            Self::Codex | Self::Pi | Self::Other(_) => Vec::new(),
        }
    }

    pub(crate) fn count(&self, line: &Value) -> Count {
        match self {
            Self::Claude => claude::records::count(line),
            Self::Codex => codex::records::count(line),
            Self::Pi => pi::records::count(line),
            Self::Other(_) => Count::default(),
        }
    }

    /// Where it keeps its settings, and so its login.
    pub(crate) fn own_folder(&self, agent: &Agent) -> PathBuf {
        match self {
            Self::Claude => claude::own_folder(agent),
            Self::Codex => agent.settings_folder("CODEX_HOME", ".codex"),
            Self::Pi => pi::own_folder(agent),
            Self::Other(_) => PathBuf::new(),
        }
    }

    pub(crate) fn record(&self, line: &Value) -> Option<Record> {
        match self {
            Self::Claude => claude::records::record(line),
            Self::Codex => codex::records::record(line),
            Self::Pi => pi::records::record(line),
            Self::Other(_) => None,
        }
    }
}

pub(crate) fn state_on(view: Option<&View>, screen: &Screen) -> State {
    match view {
        Some(View {
            dialog: Some(dialog),
            ..
        }) => State::Asking(dialog.clone()),
        Some(view) if !view.composer.is_empty() => State::Drafting,
        Some(view) if view.is_busy => State::Busy,
        Some(_) => State::Ready,
        None => match Dialog::find(&screen.rows) {
            Some((dialog, _)) => State::Asking(dialog),
            None => State::NO_COMPOSER,
        },
    }
}

impl fmt::Display for Harness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Pi => "Pi",
            Self::Other(name) => name,
        })
    }
}

#[cfg(test)]
mod tests;
