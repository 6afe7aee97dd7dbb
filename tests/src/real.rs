//! Scratch homes for an existing Firstmate checkout, and a scratch server of an existing Herdr.

use crate::{Running, Tmux, eventually, on_path, program};
use sample::Home;
use serde_json::{Value, json};
use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::Command,
};

/// A home whose root is `FIRSTMATE_ROOT`. Its agents are idle windows of a private tmux server.
pub struct RealHome {
    pub home: Home,
    pub root: PathBuf,
    tmux: Tmux,
}

impl RealHome {
    /// `tools` are linked into the account, where Firstmate's worker would find them.
    pub fn create(account: &Path, tools: &[&str]) -> Self {
        let root = fs::canonicalize(
            env::var_os("FIRSTMATE_ROOT").expect("set FIRSTMATE_ROOT to a Firstmate checkout"),
        )
        .unwrap();
        let (bin, home) = (
            account.join(".local/bin"),
            Home::without_scripts(&account.join("home")).unwrap(),
        );
        let path = env::var_os("PATH").map(|path| ("PATH", path));
        let tmux = Tmux::start(
            account.join("tmux.sock"),
            "firstmate",
            path.into_iter().collect(),
        );
        tmux.make_default(&bin);
        tools
            .iter()
            .for_each(|tool| std::os::unix::fs::symlink(on_path(tool), bin.join(tool)).unwrap());
        if let Ok(settings) = fs::read_to_string(root.join(".tasks.toml")) {
            home.write(".tasks.toml", &settings).unwrap();
        }
        Self { home, root, tmux }
    }

    /// A task whose first status line decides its state. Only a working one has a busy agent.
    pub fn start(&self, id: &str, title: &str, status: &str) {
        self.tmux.run(&[
            "new-window",
            "-d",
            "-t",
            "firstmate:",
            "-n",
            &format!("fm-{id}"),
            "cat",
        ]);
        fs::create_dir_all(self.home.dir.join("work").join(id)).unwrap();
        let state = if status.starts_with("working") {
            "busy source=fm-spawn event=launch-brief"
        } else {
            "idle source=claude-hook event=stop"
        };
        self.home
            .write(&format!("state/{id}.busy-gen"), "g1\n")
            .unwrap();
        self.home
            .write(
                &format!("state/{id}.busy-state"),
                &format!("v1 gen=g1 seq=1 state={state} ts=1\n"),
            )
            .unwrap();
        self.home.start(id, title, status).unwrap();
    }

    /// Runs the stand-in agent in a task's window, which otherwise counts as having stopped.
    pub fn start_agent(&self, id: &str) {
        let account = self.home.dir.parent().unwrap();
        let (agent, folder) = (account.join("claude"), self.home.dir.join("work").join(id));
        if !agent.exists() {
            std::os::unix::fs::symlink(program("deck"), &agent).unwrap();
        }
        let command = format!("cd {folder:?} && HOME={account:?} exec {agent:?}");
        let window = format!("=firstmate:=fm-{id}");
        self.tmux
            .run(&["respawn-window", "-k", "-t", &window, &command]);
    }
}

/// The default session of `HERDR_BIN_PATH` in a scratch account, with update checks off.
pub struct RealHerdr {
    socket: PathBuf,
    server: Running,
}

impl RealHerdr {
    pub fn start(account: &Path, env: &[(&str, std::ffi::OsString)]) -> Self {
        let dir = account.join(".config/herdr");
        fs::create_dir_all(&dir).unwrap();
        fs::write(
            dir.join("config.toml"),
            "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n",
        )
        .unwrap();
        let mut command = Command::new(
            env::var_os("HERDR_BIN_PATH").expect("set HERDR_BIN_PATH to a Herdr program"),
        );
        command
            .arg("server")
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .envs(env.iter().cloned())
            .env("HOME", account)
            .env("SHELL", "/bin/sh");
        let herdr = Self {
            server: Running::start(command, &dir.join("stderr.log")),
            socket: dir.join("herdr.sock"),
        };
        eventually("Herdr listens", || {
            UnixStream::connect(&herdr.socket).is_ok()
        });
        herdr
    }

    #[track_caller]
    pub fn ask(&self, method: &str, params: Value) -> Value {
        let (mut stream, mut line) = (UnixStream::connect(&self.socket).unwrap(), String::new());
        stream
            .write_all(
                format!(
                    "{}\n",
                    json!({"id": "test", "method": method, "params": params})
                )
                .as_bytes(),
            )
            .unwrap();
        BufReader::new(stream).read_line(&mut line).unwrap();
        let mut reply: Value = serde_json::from_str(&line).unwrap();
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// Returns its pane's id.
    pub fn add_agent(&self, workspace: &str, cwd: &Path, status: &str) -> String {
        fs::create_dir_all(cwd).unwrap();
        let pane = self.ask("workspace.create", json!({"label": workspace, "cwd": cwd}))
            ["root_pane"]["pane_id"]
            .as_str()
            .unwrap()
            .to_owned();
        self.set_status(&pane, status);
        pane
    }

    fn set_status(&self, pane: &str, status: &str) {
        self.ask(
            "pane.report_agent",
            json!({"pane_id": pane, "source": "fleet-tests", "agent": "claude", "state": status}),
        );
    }
}

impl Drop for RealHerdr {
    fn drop(&mut self) {
        self.server.process().signal(crate::Signal::TERM);
        crate::within(std::time::Duration::from_secs(5), || {
            self.server.has_ended()
        });
    }
}
