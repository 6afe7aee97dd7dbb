//! A stand-in Firstmate in POSIX shell and awk, a stand-in agent, and fleets made of them in a
//! scratch folder.
//!
//! It takes the arguments and prints the shapes that Fleet Deck relies on, with far simpler rules.

mod agent;
mod first_mate;
mod home;
mod pane;
mod story;
mod worktree;

pub use agent::{Said, run as run_agent};
pub use first_mate::Note;
pub use home::Home;
pub use pane::Pane;
pub use story::Story;
pub use worktree::Worktree;

use std::{
    ffi::OsString,
    fs, io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

/// One account with a captain's home, and other hosts that a stand-in `ssh` reaches.
#[derive(Clone)]
pub struct Fleet {
    dir: PathBuf,
}

impl Fleet {
    pub fn create(dir: &Path) -> io::Result<Self> {
        let fleet = Self {
            dir: dir.canonicalize()?,
        };
        write_program(&fleet.dir.join("bin/ssh"), include_str!("../bin/ssh"))?;
        fs::create_dir_all(fleet.account())?;
        Ok(fleet)
    }

    /// The captain's `HOME`.
    pub fn account(&self) -> PathBuf {
        self.dir.join("account")
    }

    /// The `HOME` on another host.
    pub fn host(&self, name: &str) -> PathBuf {
        self.dir.join("hosts").join(name)
    }

    /// All the variables that a program needs in order to see this fleet and no other.
    pub fn env(&self) -> [(&'static str, OsString); 3] {
        let mut path = self.dir.join("bin").into_os_string();
        path.push(":/usr/bin:/bin");
        [
            ("HOME", self.account().into()),
            ("PATH", path),
            ("FLEET_DECK_RUNTIME_DIR", self.dir.join("run").into()),
        ]
    }

    pub fn captain(&self) -> io::Result<Home> {
        Home::create(&self.account().join("firstmate"))
    }

    /// Registers a new mate of `parent`, on this account or on `host`.
    pub fn mate(&self, parent: &Home, id: &str, host: Option<&str>) -> io::Result<Home> {
        let mate = Home::create(
            &host
                .map_or_else(|| self.account(), |host| self.host(host))
                .join(id),
        )?;
        parent.register(id, host, &mate)?;
        Ok(mate)
    }

    pub fn install_agent(&self, host: &str, program: &Path) -> io::Result<()> {
        fs::create_dir_all(self.host(host).join(".local/bin"))?;
        symlink(program, self.host(host).join(".local/bin/edge-agent"))
    }

    pub fn remove_agent(&self, host: &str) -> io::Result<()> {
        fs::remove_file(self.host(host).join(".local/bin/edge-agent"))
    }

    /// Connections that are already open stay open.
    pub fn set_reachable(&self, host: &str, reachable: bool) -> io::Result<()> {
        let flag = self.host(host).join("down");
        fs::write(&flag, "")?;
        if reachable {
            fs::remove_file(flag)
        } else {
            Ok(())
        }
    }
}

/// Replaces a file by renaming, as Firstmate does.
fn write(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let draft = path.with_extension("draft");
    fs::write(&draft, text)?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(mode))?;
    fs::rename(draft, path)
}

/// Such as `2026-01-01T09:30:00Z`.
fn stamp(time: i64) -> String {
    let (day, second) = (
        fleet_proto::dates::day(time),
        time % fleet_proto::dates::DAY,
    );
    format!(
        "{day}T{:02}:{:02}:{:02}Z",
        second / 3600,
        second / 60 % 60,
        second % 60
    )
}

pub fn write_program(path: &Path, text: &str) -> io::Result<()> {
    write(path, text, 0o755)
}
