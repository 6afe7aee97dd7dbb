//! A task's worktree, with a repository of its own in it.

use crate::Home;
use std::{fs, io, path::PathBuf, process::Command};

pub struct Worktree {
    pub dir: PathBuf,
}

impl Home {
    /// `main` gets these files, and the task's branch starts from there.
    pub fn worktree(&self, task: &str, files: &[(&str, &str)]) -> io::Result<Worktree> {
        let worktree = Worktree {
            dir: self.dir.join("work").join(task),
        };
        fs::create_dir_all(&worktree.dir)?;
        worktree.git(&["init", "--quiet"])?;
        worktree.git(&["checkout", "--quiet", "-b", "main"])?;
        worktree.commit("Begin", files)?;
        worktree.git(&["checkout", "--quiet", "-b", &format!("fm/{task}")])?;
        Ok(worktree)
    }
}

impl Worktree {
    /// With none of this account's settings.
    pub fn git(&self, arguments: &[&str]) -> io::Result<String> {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Sample",
            "-c",
            "user.email=sample@example.com",
        ]);
        git.env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let ended = git.args(arguments).current_dir(&self.dir).output()?;
        match ended.status.success() {
            true => Ok(fleet_proto::text::decode(&ended.stdout).trim().into()),
            false => Err(io::Error::other(fleet_proto::text::decode(&ended.stderr))),
        }
    }

    /// Writes these files, commits all that has changed, and gives the commit's id. An empty text
    /// deletes its file.
    pub fn commit(&self, subject: &str, files: &[(&str, &str)]) -> io::Result<String> {
        for (name, text) in files {
            match *text {
                "" => fs::remove_file(self.dir.join(name))?,
                text => crate::write(&self.dir.join(name), text, 0o644)?,
            }
        }
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject])?;
        self.git(&["rev-parse", "HEAD"])
    }
}
