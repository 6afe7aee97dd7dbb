//! tmux. A pane is always named by its id, as tmux takes any other name for a prefix or a pattern.

use super::Obstacle;
use crate::processes::{Process, Variables};
use firstmate::Home;
use fleet_os::survey::survey;
use std::path::Path;
use tokio::{process::Command, time::Instant};

/// A session's name holds no colon, so only the last field may.
const LISTING: &str = "#{pane_id}:#{pane_tty}:#{window_index}:#{pane_index}:#{window_panes}:#{session_name}:#{window_name}";
const OBSTACLES: &str =
    "#{?pane_in_mode,mode,}#{?pane_synchronized,synchronized,}#{?pane_input_off,off,}";
const SCROLLBACK: &str = "-2000";

/// By its socket. The default is the one that Firstmate's scripts would use.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Server(Option<String>);

#[derive(Clone, Debug)]
pub(crate) struct Pane {
    pub(crate) server: Server,
    pub(crate) id: String,
    /// As `ps` names it.
    pub(crate) terminal: String,
    /// Never empty. A window can be in several, as when sessions are grouped.
    pub(crate) sessions: Vec<String>,
    pub(crate) has_neighbours: bool,
    pub(crate) window: String,
    window_index: String,
    index: String,
}

impl Server {
    /// The server that a process runs in, or that it is.
    pub(super) fn named_by(process: &Process, variables: &Variables) -> Option<Self> {
        let socket = if process.runs("tmux") {
            let named = process.option("-L").unwrap_or("default");
            let folder = Path::new(variables.get("TMUX_TMPDIR").unwrap_or("/tmp"));
            let usual = folder.join(format!("tmux-{}/{named}", fleet_os::files::own_user_id()));
            process
                .option("-S")
                .map_or(usual.to_string_lossy().into(), String::from)
        } else {
            variables.get("TMUX")?.rsplitn(3, ',').last()?.into()
        };
        Some(Self(Some(socket)))
    }

    /// The value of `TMUX` that leads a script to it.
    pub(super) fn variable(&self) -> Option<String> {
        self.0.as_ref().map(|socket| format!("{socket},0,0"))
    }

    fn command(&self, home: &Home, arguments: &[&str]) -> Command {
        let mut tmux = home.tool("tmux");
        // Without -u and a locale, it prints `_` for each letter that is not ASCII.
        tmux.arg("-u");
        tmux.args(self.0.iter().flat_map(|socket| ["-S", socket]));
        tmux.args(arguments);
        tmux
    }

    async fn run(&self, home: &Home, arguments: &[&str], input: &str) -> Option<String> {
        let said = fleet_os::process::ask(&mut self.command(home, arguments), input).await?;
        (said.code == Some(0)).then_some(said.stdout)
    }

    /// As they were no earlier than `since`.
    pub(crate) async fn panes(&self, home: &Home, since: Instant) -> Vec<Pane> {
        let listing = survey(
            self.command(home, &["list-panes", "-a", "-F", LISTING]),
            since,
        )
        .await;
        let lines = listing.iter().flat_map(|it| it.text.lines());
        let mut panes: Vec<Pane> = Vec::new();
        for pane in lines.filter_map(|line| self.parse_pane(line)) {
            match panes.iter_mut().find(|known| known.id == pane.id) {
                Some(known) => known.sessions.extend(pane.sessions),
                None => panes.push(pane),
            }
        }
        panes
    }

    fn parse_pane(&self, line: &str) -> Option<Pane> {
        let mut fields = line.splitn(7, ':').map(String::from);
        Some(Pane {
            server: self.clone(),
            id: fields.next()?,
            terminal: fields.next()?.trim_start_matches("/dev/").into(),
            window_index: fields.next()?,
            index: fields.next()?,
            has_neighbours: fields.next()? != "1",
            sessions: vec![fields.next()?],
            window: fields.next()?,
        })
    }
}

impl Pane {
    pub(crate) fn is_in(&self, session: &str, window: &str) -> bool {
        self.window == window && self.sessions.iter().any(|it| it == session)
    }

    /// Whether `SESSION:WINDOW` or `SESSION:WINDOW.PANE` names it in full.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        let is_its_own = |(session, _): &(&str, &str)| self.sessions.iter().any(|it| it == session);
        let Some((_, place)) = name.split_once(':').filter(is_its_own) else {
            return false;
        };
        let is_in =
            |window: &String| place == window || place == format!("{window}.{}", self.index);
        is_in(&self.window) || is_in(&self.window_index)
    }

    async fn run(&self, home: &Home, arguments: &[&str], input: &str) -> Option<String> {
        self.server
            .run(home, &[arguments, &["-t", &self.id]].concat(), input)
            .await
    }

    /// In copy mode too this is what the program shows now, and not what was scrolled to.
    pub(super) async fn capture(&self, home: &Home) -> Option<(String, Option<Obstacle>)> {
        let both = [
            "display-message",
            "-p",
            "-t",
            &self.id,
            OBSTACLES,
            ";",
            "capture-pane",
            "-ep",
        ];
        let said = self.run(home, &both, "").await?;
        let (obstacles, screen) = said.split_once('\n')?;
        let obstacle = match obstacles {
            "" => None,
            "synchronized" => Some("is in a window with synchronize-panes on"),
            "off" => Some("is in a pane whose input is switched off"),
            _ => Some("is in a pane in copy mode, which q leaves"),
        };
        Some((screen.into(), obstacle))
    }

    pub(super) async fn text(&self, home: &Home) -> Option<String> {
        self.run(home, &["capture-pane", "-p", "-S", SCROLLBACK], "")
            .await
    }

    pub(super) async fn paste(&self, home: &Home, text: &str) -> bool {
        let buffer = format!("fleet-deck-{}", fleet_proto::random_hex(8));
        // In brackets, with its line breaks as they are, and leaving no buffer behind.
        let both = [
            "load-buffer",
            "-b",
            &buffer,
            "-",
            ";",
            "paste-buffer",
            "-prd",
            "-b",
            &buffer,
        ];
        self.run(home, &both, text).await.is_some()
    }

    pub(super) async fn press(&self, home: &Home, key: &str, times: usize) {
        let arguments = ["send-keys", "-t", &self.id, "-N", &times.to_string(), key];
        self.server.run(home, &arguments, "").await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_matched_whole() {
        let pane = Server::default()
            .parse_pane("%3:/dev/pts/1:4:0:1:büro:fm-v1.2")
            .unwrap();
        for name in ["büro:fm-v1.2", "büro:4", "büro:4.0", "büro:fm-v1.2.0"] {
            assert!(pane.is_named(name), "{name}");
        }
        for name in ["büro:fm-v1", "bür:4", "büro:4.1", "fm-v1.2"] {
            assert!(!pane.is_named(name), "{name}");
        }
    }
}
