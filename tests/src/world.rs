//! One scratch account with a captain's home, and the commands that are run in it.

use crate::{PATIENCE, Process, Running, Signal, Watch, program};
use sample::{Fleet, Home, Pane};
use serde_json::Value;
use std::{
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, Mutex, mpsc},
};

pub struct World {
    pub fleet: Fleet,
    pub captain: Home,
    pub env: Vec<(&'static str, OsString)>,
    /// They close before the folder goes.
    panes: Mutex<Vec<Arc<Pane>>>,
    dir: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Checks the exit code, and that one of the two streams holds these words.
    #[track_caller]
    pub fn ends(self, code: i32, words: &str) -> Self {
        let stream = if code == 0 {
            &self.stdout
        } else {
            &self.stderr
        };
        assert!(
            self.code == code && stream.contains(words),
            "expected exit {code} and {words:?}, got {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:#?}"))
    }
}

/// The ids of a HOME's cards in one column, sorted.
pub fn ids(home: &Value, column: &str) -> Vec<String> {
    let cards = home["cards"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|card| card["column"] == column);
    let mut ids: Vec<String> = cards
        .map(|card| card["id"].as_str().unwrap().into())
        .collect();
    ids.sort();
    ids
}

/// A HOME's card, or null.
pub fn card(home: &Value, id: &str) -> Value {
    home["cards"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|card| card["id"] == id)
        .cloned()
        .unwrap_or_default()
}

impl Default for World {
    fn default() -> Self {
        // Under /tmp, as the path of a Unix socket must be short.
        let dir = tempfile::Builder::new()
            .prefix("fd")
            .tempdir_in("/tmp")
            .unwrap();
        let fleet = Fleet::create(dir.path()).unwrap();
        let mut env: Vec<_> = fleet.env().into();
        // No test may find the developer's own keyring.
        env.push(("FLEET_DECK_KEYRING", "false".into()));
        env.push(("FLEET_DECK_TICK_SECS", "0.25".into()));
        Self {
            captain: fleet.captain().unwrap(),
            fleet,
            env,
            panes: Mutex::default(),
            dir,
        }
    }
}

impl World {
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// A path in the captain's account.
    pub fn path(&self, inside: &str) -> PathBuf {
        self.fleet.account().join(inside)
    }

    pub fn write(&self, inside: &str, text: &str) {
        fs::create_dir_all(self.path(inside).parent().unwrap()).unwrap();
        fs::write(self.path(inside), text).unwrap();
    }

    /// Programs started from now on are not hurried, as a test's otherwise are.
    pub fn keep_usual_pace(&mut self) {
        self.env.retain(|(name, _)| *name != "FLEET_DECK_TICK_SECS");
    }

    pub fn config(&self, text: &str) {
        self.write(".config/fleet-deck/config.toml", text);
    }

    pub fn local_mate(&self, id: &str) -> Home {
        self.fleet.mate(&self.captain, id, None).unwrap()
    }

    /// A mate on the host `<id>-host`, which has no agent.
    pub fn remote_mate(&self, id: &str) -> Home {
        self.fleet
            .mate(&self.captain, id, Some(&format!("{id}-host")))
            .unwrap()
    }

    pub fn agent_mate(&self, id: &str) -> Home {
        let home = self.remote_mate(id);
        self.fleet
            .install_agent(&format!("{id}-host"), &program("edge-agent"))
            .unwrap();
        home
    }

    /// Starts the stand-in agent as the home's first mate, for as long as this world lasts.
    pub fn first_mate(&self, home: &Home) -> Arc<Pane> {
        self.keep(self.fleet.start_first_mate(home, &program("deck")).unwrap())
    }

    pub fn worker(&self, home: &Home, id: &str) -> Arc<Pane> {
        self.keep(self.fleet.start_worker(home, id, &program("deck")).unwrap())
    }

    fn keep(&self, pane: Pane) -> Arc<Pane> {
        let pane = Arc::new(pane);
        self.panes.lock().unwrap().push(pane.clone());
        pane
    }

    /// The process that the stand-in ssh last started on the mate's host.
    pub fn remote_process(&self, id: &str) -> Process {
        self.remote_process_on(&format!("{id}-host"))
    }

    pub fn remote_process_on(&self, host: &str) -> Process {
        Process(
            fs::read_to_string(self.fleet.host(host).join("pid"))
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
        )
    }

    pub fn command(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program(name));
        command
            .args(arguments)
            .env_clear()
            .envs(self.env.iter().cloned())
            .current_dir(self.dir())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, name: &str, arguments: &[&str], input: &str) -> Ran {
        let mut command = self.command(name, arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let (process, (ended, end)) = (Process(child.id()), mpsc::channel());
        std::thread::spawn(move || ended.send(child.wait_with_output().unwrap()));
        let output = end.recv_timeout(2 * PATIENCE).unwrap_or_else(|_| {
            process.signal(Signal::KILL);
            panic!("{name} {arguments:?} never ended")
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn deck(&self, arguments: &[&str]) -> Ran {
        self.run("deck", arguments, "")
    }

    #[track_caller]
    pub fn until_no_courier_is_left(&self) {
        let state = fs::read_dir(self.path(".local/state/fleet-deck")).unwrap();
        let mut posts: Vec<_> = state.map(|entry| entry.unwrap().path()).collect();
        posts.retain(|file| file.extension().is_some_and(|it| it == "lock"));
        assert!(!posts.is_empty(), "no courier ever came");
        let is_free = |post| fs::File::open(post).unwrap().try_lock().is_ok();
        crate::eventually("the courier has gone", || posts.iter().all(is_free));
    }

    /// One HOME of `deck status --json`.
    pub fn home(&self, label: &str) -> Value {
        self.deck(&["status", "--json", "--home", label]).json()["homes"][0].take()
    }

    /// Its stderr goes to the end of [`World::log`].
    pub fn start(&self, name: &str, arguments: &[&str]) -> Running {
        Running::start(
            self.command(name, arguments),
            &self.dir().join("stderr.log"),
        )
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.dir().join("stderr.log")).unwrap_or_default()
    }

    pub fn watch(&self, arguments: &[&str]) -> Watch {
        Watch::follow(self.start("deck", &[arguments, &["watch", "--json"]].concat()))
    }
}
