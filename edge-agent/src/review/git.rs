//! Runs git so that it fetches nothing, writes nothing, and runs no program that a repository names.

use firstmate::Home;
use fleet_model::reads::ReadError;
use fleet_proto::text;
use std::{ffi::OsStr, path::PathBuf, process::Stdio, time::Duration};
use tokio::io::AsyncReadExt;

const PATIENCE: Duration = Duration::from_secs(60);
const VARIABLES: [(&str, &str); 7] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // An older git does not know the one above, and then has no way to a remote.
    ("GIT_ALLOW_PROTOCOL", "none"),
    // A replaced object would show other content than a merge takes.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];
const SETTINGS: [&str; 4] = [
    "diff.suppressBlankEmpty=false",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=true",
];

#[derive(Clone)]
pub(super) struct Git {
    pub(super) home: Home,
    pub(super) worktree: PathBuf,
    /// For whatever else the repository's own settings would run.
    pub(super) overrides: Vec<String>,
}

impl Git {
    /// `None` if it prints more than `most` bytes.
    pub(super) async fn run(
        &self,
        arguments: &[impl AsRef<OsStr>],
        most: u64,
    ) -> Result<Option<Vec<u8>>, ReadError> {
        let mut git = self.home.tool("git");
        let settings = SETTINGS
            .into_iter()
            .chain(self.overrides.iter().map(String::as_str));
        git.args(settings.flat_map(|it| ["-c", it])).args(arguments);
        // A folder that is no worktree must not be taken for a part of the home's own checkout.
        git.envs(VARIABLES).envs(
            self.worktree
                .parent()
                .map(|it| ("GIT_CEILING_DIRECTORIES", it)),
        );
        git.current_dir(&self.worktree).kill_on_drop(true);
        git.stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let run = async {
            let (mut child, mut printed) = (git.spawn()?, Vec::new());
            if let Some(stdout) = child.stdout.take() {
                stdout.take(most + 1).read_to_end(&mut printed).await?;
            }
            if printed.len() as u64 > most {
                return Ok(None);
            }
            match child.wait_with_output().await? {
                ended if ended.status.success() => Ok(Some(printed)),
                ended => Err(std::io::Error::other(text::last_line(&text::decode(
                    &ended.stderr,
                )))),
            }
        };
        let ran = tokio::time::timeout(PATIENCE, run)
            .await
            .map_err(std::io::Error::from)
            .flatten();
        ran.map_err(|error| {
            ReadError::Failed(format!("git fails in {}: {error}", self.worktree.display()))
        })
    }

    /// For a short answer.
    pub(super) async fn ask(&self, arguments: &[&str]) -> Result<String, ReadError> {
        let printed = self.run(arguments, 1 << 20).await?;
        Ok(text::decode(&printed.unwrap_or_default()).trim_end().into())
    }

    /// `None` if the repository lacks it.
    pub(super) async fn commit(&self, name: &str) -> Option<String> {
        self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            &format!("{name}^{{commit}}"),
        ])
        .await
        .ok()
    }

    /// How many files differ from the last commit. Comparing one may run its filter, so those are
    /// switched off first.
    pub(super) async fn count_dirty(&self) -> Result<u32, ReadError> {
        let listed = self
            .run(&["config", "--list", "--name-only"], 1 << 20)
            .await?;
        let is_a_filter = |name: &&[u8]| name.starts_with(b"filter.");
        let switch_off = |name| {
            str::from_utf8(name)
                .ok()
                .filter(|it| !it.contains('='))
                .map(|it| format!("{it}="))
        };
        let overrides = listed.as_ref().and_then(|it| {
            it.split(|byte| *byte == b'\n')
                .filter(is_a_filter)
                .map(switch_off)
                .collect()
        });
        let why_not = "one of the repository's filters has an odd name, and cannot be switched off";
        let overrides = overrides.ok_or(ReadError::Failed(why_not.into()))?;
        let plain = Self {
            overrides,
            ..self.clone()
        };
        let status = [
            "status",
            "--porcelain",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=all",
        ];
        let lines = plain.run(&status, 4 << 20).await?;
        Ok(lines.map_or(u32::MAX, |it| {
            it.iter().filter(|byte| **byte == b'\n').count() as u32
        }))
    }
}
