//! A real tmux server of one scratch account.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

pub fn on_path(name: &str) -> PathBuf {
    let found = env::split_paths(&env::var_os("PATH").unwrap())
        .map(|dir| dir.join(name))
        .find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("this test needs {name} on the PATH"))
}

/// The server ends when this is dropped.
pub struct Tmux {
    socket: PathBuf,
    env: Vec<(&'static str, OsString)>,
}

impl Tmux {
    /// Its panes get these variables and no others. It starts with one window, which runs `cat`.
    pub fn start(socket: PathBuf, session: &str, env: Vec<(&'static str, OsString)>) -> Self {
        let server = Self { socket, env };
        server.run(&[
            "new-session",
            "-d",
            "-s",
            session,
            "-x",
            "100",
            "-y",
            "40",
            "cat",
        ]);
        server
    }

    /// Makes it the server of every script that finds its tools in this folder.
    pub fn make_default(&self, tools: &Path) {
        let wrapper = format!(
            "#!/bin/sh\nexec {} -S {} \"$@\"\n",
            on_path("tmux").display(),
            self.socket.display()
        );
        sample::write_program(&tools.join("tmux"), &wrapper).unwrap();
    }

    fn command(&self) -> Command {
        let mut tmux = Command::new(on_path("tmux"));
        tmux.env_clear().envs(self.env.iter().cloned());
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket);
        tmux
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").status();
    }
}
