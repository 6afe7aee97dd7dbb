//! Runs the stand-in agent in a pane of the stand-in `tmux`.

use crate::{Fleet, Home, Said, agent, write, write_program};
use std::{
    fs,
    io::{self, Write},
    os::unix::{fs::symlink, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, Instant},
};

const BETWEEN_LOOKS: Duration = Duration::from_millis(2);
/// How long its agent has to take a key.
const PATIENCE: Duration = Duration::from_secs(90);

/// The pane closes when this is dropped.
pub struct Pane {
    account: PathBuf,
    dir: PathBuf,
    /// Where the home's scripts find it.
    link: PathBuf,
    agent: Child,
}

impl Fleet {
    /// `program` must run [`crate::run_agent`] when it is started by the name `claude`.
    pub fn start_first_mate(&self, home: &Home, program: &Path) -> io::Result<Pane> {
        let (name, key) = match home.read(".fm-secondmate-home") {
            id if id.is_empty() => ("main:0".into(), "0".into()),
            id => (format!("firstmate:fm-{id}"), id),
        };
        self.open_pane(home, &name, &key, &home.dir, program)
    }

    /// For a task that [`Home::start`] has put in flight.
    pub fn start_worker(&self, home: &Home, id: &str, program: &Path) -> io::Result<Pane> {
        let worktree = home.dir.join("work").join(id);
        self.open_pane(home, &format!("firstmate:fm-{id}"), id, &worktree, program)
    }

    /// From now on this account sees its own panes and agents, and nothing else of the machine.
    pub fn stand_in_for_tmux_and_ps(&self, account: &Path) -> io::Result<()> {
        let tools = match account == self.account() {
            true => self.dir.join("bin"),
            false => account.join(".local/bin"),
        };
        write_program(&tools.join("tmux"), include_str!("../bin/tmux"))?;
        write_program(&tools.join("ps"), include_str!("../bin/ps"))
    }

    fn open_pane(
        &self,
        home: &Home,
        name: &str,
        key: &str,
        folder: &Path,
        program: &Path,
    ) -> io::Result<Pane> {
        static PANES_OPENED: AtomicU32 = AtomicU32::new(0);
        let account = home.dir.parent().unwrap_or(&home.dir).to_owned();
        self.stand_in_for_tmux_and_ps(&account)?;

        let number = PANES_OPENED.fetch_add(1, Ordering::Relaxed);
        let (dir, link) = (
            account.join(format!("panes/{number}")),
            home.dir.join("panes").join(key),
        );
        write(&dir.join("name"), &format!("{name}\n"), 0o644)?;
        Command::new("mkfifo").arg(dir.join("keys")).status()?;
        fs::create_dir_all(folder)?;
        fs::create_dir_all(home.dir.join("panes"))?;
        symlink(&dir, &link)?;
        let agent = Command::new(program)
            .arg0("claude")
            .env_clear()
            .envs([("HOME", &account), (agent::PANE_VARIABLE, &dir)])
            .current_dir(folder)
            .stdin(open_keys(&dir)?)
            .spawn()?;
        let mut pane = Pane {
            account,
            dir,
            link,
            agent,
        };
        write(
            &pane.dir.join("pid"),
            &format!("{}\n", pane.process()),
            0o644,
        )?;
        while pane.screen().is_empty() && pane.agent.try_wait()?.is_none() {
            thread::sleep(BETWEEN_LOOKS);
        }
        Ok(pane)
    }
}

/// For reading and writing, so that neither end waits for the other.
fn open_keys(pane: &Path) -> io::Result<fs::File> {
    fs::File::options()
        .read(true)
        .write(true)
        .open(pane.join("keys"))
}

fn as_cue(word: &str) -> String {
    format!("{0}{word}{0}", agent::CUE)
}

impl Pane {
    pub fn process(&self) -> u32 {
        self.agent.id()
    }

    /// As a person at the pane would. It returns once the agent has drawn what came of the keys.
    pub fn press(&self, keys: &str) -> io::Result<()> {
        let unread = self
            .dir
            .join(format!("unread-{}", fleet_proto::random_hex(8)));
        fs::write(&unread, "")?;
        let confirm = as_cue(&format!("{} {}", agent::CONFIRM, unread.display()));
        open_keys(&self.dir)?.write_all(format!("{keys}{confirm}").as_bytes())?;
        let pressed_at = Instant::now();
        while unread.exists() {
            if pressed_at.elapsed() > PATIENCE {
                return Err(io::Error::other("the sample agent takes no keys"));
            }
            thread::sleep(BETWEEN_LOOKS);
        }
        Ok(())
    }

    /// Has its agent do what a message that ends in `do:WORD` would, with no message.
    pub fn cue(&self, word: &str) -> io::Result<()> {
        self.press(&as_cue(word))
    }

    /// Adds to its agent's transcript, as of so many seconds ago.
    pub fn make_up(&self, seconds_ago: i64, parts: &[Said]) -> io::Result<()> {
        let at = fleet_proto::now() - seconds_ago;
        agent::make_up(&self.account, self.process(), at, parts)
    }

    pub fn transcript(&self) -> PathBuf {
        agent::transcript(&self.account, self.process())
    }

    /// With its styles.
    pub fn screen(&self) -> String {
        fs::read_to_string(self.dir.join("screen")).unwrap_or_default()
    }

    /// Each message that its agent has taken, oldest first.
    pub fn heard(&self) -> Vec<String> {
        agent::heard(&self.account, self.process())
    }

    /// Takes it out of tmux's sight, for a test that shows it in another multiplexer.
    pub fn hide_from_tmux(&self) -> io::Result<()> {
        write(&self.dir.join("name"), "", 0o644)
    }

    /// The pane stays, with what was last drawn on it.
    pub fn kill_agent(&mut self) -> io::Result<()> {
        self.agent.kill()?;
        self.agent.wait().map(drop)
    }
}

impl Drop for Pane {
    fn drop(&mut self) {
        let _ = self.kill_agent();
        let _ = (fs::remove_file(&self.link), fs::remove_dir_all(&self.dir));
    }
}
