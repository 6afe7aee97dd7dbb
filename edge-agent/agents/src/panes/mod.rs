//! A pane of tmux or Herdr, known by its id: finding it, reading it and writing to it.

mod herdr;
pub(crate) mod tmux;

use crate::{
    processes::{self, Process},
    screen::Screen,
};
use firstmate::Home;
use fleet_os::locked;
use std::{
    fmt,
    sync::{Arc, Mutex},
};
use tokio::time::Instant;

#[derive(Clone, Debug)]
pub(crate) enum Pane {
    Tmux(tmux::Pane),
    Herdr(herdr::Pane),
}

/// A key that moves, ticks or erases, and has done nothing in this time, is pressed again.
pub(crate) const MISSED: std::time::Duration = std::time::Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Key {
    Enter,
    Tab,
    Backspace,
    /// Control-U.
    EraseRow,
    Up,
    Down,
    Left,
    Right,
    Space,
    Escape,
}

/// The panes of each tmux server that one search has asked.
pub(crate) struct Listings {
    /// When its processes were listed. An older listing could give a terminal to a pane that has
    /// since closed.
    since: Instant,
    known: Mutex<Vec<(tmux::Server, Listing)>>,
}

type Listing = Arc<[tmux::Pane]>;

impl Listings {
    pub(crate) fn since(since: Instant) -> Self {
        Self {
            since,
            known: Mutex::default(),
        }
    }

    pub(crate) async fn of(&self, home: &Home, server: &tmux::Server) -> Listing {
        if let Some((_, panes)) = locked(&self.known).iter().find(|(it, _)| it == server) {
            return panes.clone();
        }
        let panes: Listing = server.panes(home, self.since).await.into();
        locked(&self.known).push((server.clone(), panes.clone()));
        panes
    }
}

/// Why a pane cannot be read, or cannot be typed to. The words follow an agent's name.
pub(crate) type Obstacle = &'static str;

const NO_ANSWER: Obstacle = "is in a pane that cannot be read";

/// What a pane's program shows now, with its styles.
pub(crate) struct Capture {
    pub(crate) screen: Screen,
    /// Why keys would not reach that program, or not it alone.
    pub(crate) obstacle: Option<Obstacle>,
}

impl Pane {
    /// The pane whose terminal is this process's own. Being its descendant is not enough: an editor
    /// or another multiplexer may stand between them.
    pub(crate) async fn of(
        home: &Home,
        process: &Process,
        all: &[Process],
        herdr_session: &str,
        listings: &Listings,
    ) -> Option<Self> {
        let (mut servers, mut sessions) = (Vec::new(), Vec::new());
        // A process may have been started with no variables, and then its shell still has them.
        for elder in processes::lineage(all, process.id).take(4) {
            let variables = elder.variables(home).await;
            servers.extend(tmux::Server::named_by(elder, &variables));
            let socket = variables.get("HERDR_SOCKET_PATH");
            sessions.extend(socket.map(|it| ::herdr::Session::at(it.into())));
        }
        servers.push(tmux::Server::default());
        servers.dedup();
        for server in servers {
            let panes = listings.of(home, &server).await;
            if let Some(pane) = panes.iter().find(|pane| pane.terminal == process.terminal) {
                return Some(Self::Tmux(pane.clone()));
            }
        }
        sessions.truncate(1);
        sessions.extend([
            ::herdr::Session::named(herdr_session),
            ::herdr::Session::own(),
        ]);
        for session in sessions {
            if let Some(pane) = herdr::Pane::on_terminal(session, &process.terminal, all).await {
                return Some(Self::Herdr(pane));
            }
        }
        None
    }

    pub(crate) async fn capture(&self, home: &Home) -> Result<Capture, Obstacle> {
        let (text, obstacle) = match self {
            Self::Tmux(pane) => pane.capture(home).await,
            Self::Herdr(pane) => pane.capture().await.map(|text| (text, None)),
        }
        .ok_or(NO_ANSWER)?;
        let screen = Screen::parse(&text);
        Ok(Capture { screen, obstacle })
    }

    /// For reading only: it does not say whether keys would arrive.
    pub(crate) async fn screen(&self, home: &Home) -> Option<Screen> {
        Some(self.capture(home).await.ok()?.screen)
    }

    /// Its text for a person to read, with what has lately scrolled away where that is kept.
    pub(crate) async fn text(&self, home: &Home) -> Option<String> {
        match self {
            Self::Tmux(pane) => pane.text(home).await,
            Self::Herdr(pane) => pane.text().await,
        }
    }

    /// Gives the text as one paste, in which no letter is a key. `false` if it may not have gone.
    pub(crate) async fn paste(&self, home: &Home, text: &str) -> bool {
        match self {
            Self::Tmux(pane) => pane.paste(home, text).await,
            Self::Herdr(pane) => pane.send(text, &[]).await,
        }
    }

    /// Whether it worked shows only on the screen.
    pub(crate) async fn press(&self, home: &Home, key: Key, times: usize) {
        let (in_tmux, in_herdr) = match key {
            Key::Enter => ("Enter", "enter"),
            Key::Tab => ("Tab", "tab"),
            Key::Backspace => ("BSpace", "backspace"),
            Key::EraseRow => ("C-u", "ctrl+u"),
            Key::Up => ("Up", "up"),
            Key::Down => ("Down", "down"),
            Key::Left => ("Left", "left"),
            Key::Right => ("Right", "right"),
            Key::Space => ("Space", "space"),
            Key::Escape => ("Escape", "esc"),
        };
        match self {
            Self::Tmux(pane) => pane.press(home, in_tmux, times).await,
            Self::Herdr(pane) => drop(pane.send("", &vec![in_herdr; times]).await),
        }
    }

    /// What Firstmate's own check makes of its composer.
    pub(crate) async fn composer_by_firstmate(&self, home: &Home) -> firstmate::ComposerState {
        match self {
            Self::Tmux(pane) => {
                home.composer_state("tmux", &pane.id, pane.server.variable())
                    .await
            }
            Self::Herdr(pane) => {
                let target = format!("{}:{}", pane.session.name, pane.id);
                home.composer_state("herdr", &target, None).await
            }
        }
    }
}

impl fmt::Display for Pane {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tmux(pane) => {
                write!(
                    formatter,
                    "tmux pane {} ({}:{})",
                    pane.id, pane.sessions[0], pane.window
                )
            }
            Self::Herdr(pane) => write!(formatter, "Herdr pane {}", pane.id),
        }
    }
}
