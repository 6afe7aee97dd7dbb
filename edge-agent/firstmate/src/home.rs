//! A home, and the way to run Firstmate's scripts in it: directly, or through `fm-on.sh`.

use crate::{
    Queue, files, path,
    process::{self, Input, Output, Priority, RunError, ask},
    queue::Routine,
};
use fleet_os::lane::Lane;
use std::{
    env,
    ffi::OsString,
    fs::File,
    io,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::process::Command;

pub(crate) const SNAPSHOT: &str = "fm-bearings-snapshot.sh";

/// Asks the `FM_SSH_BIN` in [`Tools::env`] to have the remote shell print this variable's value on
/// a line of its own, before the command. Whatever comes earlier is a start-up file's noise.
pub const MARK_VARIABLE: &str = "FLEET_DECK_OUTPUT_MARK";
const MARK: &str = "FLEET-DECK-OUTPUT";
/// What `fm-on.sh` has the remote shell run, by this name alone.
const ENTRYPOINT: &str = "fm-remote-entrypoint.sh";
/// The most that `fm-remote-file.sh` gives.
const REMOTE_FILE_BYTES: &str = "1048576";
/// How `fm-remote-file.sh` says that a file is not there, and that not even its folder is.
const NO_FILE: &str = "regular file";
pub(crate) const NO_FOLDER: &str = "parent is unavailable";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the home is in away mode")]
    Away,
    /// `fm-on.sh` exited 255. The command may or may not have run.
    #[error("{0}")]
    Unreachable(String),
    /// The script never ran.
    #[error("{0}")]
    NotStarted(String),
    /// The script ran past its deadline.
    #[error("{0}")]
    TimedOut(String),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::TimedOut(_))
    }

    /// Whether the snapshot choked on the size of the home, so that only a change can mend it.
    pub fn is_too_large(&self) -> bool {
        matches!(self, Self::Failed(cause) if cause.contains("Argument list too long"))
    }
}

/// Each shell has its own words for this. An entrypoint that did start is named with its folder.
fn names_entrypoint_as_missing(stderr: &str) -> bool {
    stderr.contains(&format!(" {ENTRYPOINT}"))
}

/// Whether an inherited variable could point a script at other files or panes than its home's, or
/// cut its rows. Those that only tune a script, such as its time limits, are passed on.
fn redirects(variable: &str) -> bool {
    const FAMILIES: [&str; 3] = ["TASKS_AXI_", "FM_BEARINGS_", "FM_WAKE_QUEUE"];
    const PLACES: [&str; 7] = [
        "_OVERRIDE",
        "_ROOT",
        "_HOME",
        "_DIR",
        "_FILE",
        "_TARGET",
        "_CORR",
    ];
    const OTHERS: [&str; 5] = [
        "STATE",
        "CDPATH",
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
    ];
    FAMILIES.iter().any(|it| variable.starts_with(it))
        || (variable.starts_with("FM_") && PLACES.iter().any(|it| variable.ends_with(it)))
        || OTHERS.contains(&variable)
}

/// The surroundings in which scripts run.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// Looks on our own PATH before the one that Firstmate's remote worker would have.
    pub own_path: bool,
    pub env: Vec<(OsString, OsString)>,
}

#[derive(Clone, Debug)]
pub struct Home {
    /// The checkout whose scripts run on this machine.
    root: PathBuf,
    /// The home on this machine: this one, or the parent through which it is reached.
    dir: PathBuf,
    tools: Tools,
    mate: Option<(String, Queue)>,
    captain_waits: bool,
}

/// One run of one script.
pub(crate) struct Job<'a> {
    pub(crate) script: &'a str,
    pub(crate) args: &'a [&'a str],
    pub(crate) input: &'a str,
    /// It holds `input`, and is read in place of a pipe.
    pub(crate) input_file: Option<File>,
    /// These do not cross `fm-on.sh`.
    pub(crate) env: Vec<(&'a str, OsString)>,
    pub(crate) deadline: Duration,
    pub(crate) priority: Priority,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        script: &'a str,
        args: &'a [&'a str],
        seconds: u64,
        priority: Priority,
    ) -> Self {
        Self {
            script,
            args,
            input: "",
            input_file: None,
            env: Vec::new(),
            deadline: Duration::from_secs(seconds),
            priority,
        }
    }
}

impl Home {
    pub fn new(root: impl Into<PathBuf>, dir: impl Into<PathBuf>, tools: Tools) -> Self {
        Self {
            root: root.into(),
            dir: dir.into(),
            tools,
            mate: None,
            captain_waits: false,
        }
    }

    /// The remote mate `id` of this home, reached through this home's `fm-on.sh`.
    pub fn remote_mate(&self, id: &str, queue: Queue) -> Self {
        Self {
            mate: Some((id.to_owned(), queue)),
            ..self.clone()
        }
    }

    /// The same home, with its jobs ahead of our routine ones in a remote host's queue.
    pub fn for_the_captain(&self) -> Self {
        Self {
            captain_waits: true,
            ..self.clone()
        }
    }

    /// The other methods may block on the home's files, even the async ones, so they run here.
    pub fn lane(&self) -> Lane {
        Lane::of(&self.dir)
    }

    /// The home's folder, unless it is on another host.
    pub fn dir(&self) -> Option<&Path> {
        self.mate.is_none().then_some(&self.dir)
    }

    /// The checkout whose scripts run on this machine.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For a home behind `fm-on.sh`, the parent through which it is reached, and its id there.
    pub fn parent(&self) -> Option<(Self, &str)> {
        let (id, _) = self.mate.as_ref()?;
        Some((
            Self {
                mate: None,
                ..self.clone()
            },
            id,
        ))
    }

    /// The same for every process of this account that reaches the home in the same way.
    pub fn key(&self) -> String {
        let dir = self.dir.canonicalize().unwrap_or_else(|_| self.dir.clone());
        let root = self
            .root
            .canonicalize()
            .unwrap_or_else(|_| self.root.clone());
        let mate = self.mate.as_ref().map_or("", |(id, _)| id);
        fleet_proto::short_hash(&[&root.to_string_lossy(), &dir.to_string_lossy(), mate])
    }

    /// Firstmate reports a folder that is not a home as an empty board, so this is asked first.
    pub fn check(&self) -> Result<(), Error> {
        let (dir, script) = (self.dir.display(), self.script_path(SNAPSHOT));
        let problem = if !self.dir.is_dir() {
            format!("{dir} does not exist; correct the home's path")
        } else if !script.is_file() {
            format!(
                "{} does not exist; set the home's root to a Firstmate checkout",
                script.display()
            )
        } else if self.dir != self.root
            && !["data", "state"]
                .iter()
                .any(|part| self.dir.join(part).is_dir())
        {
            format!("{dir} has neither data/ nor state/; correct the home's path")
        } else if let Err(error) = self.dir.join("state").read_dir()
            && error.kind() != std::io::ErrorKind::NotFound
        {
            format!("{dir}/state cannot be listed ({error}); check its owner and its mode")
        } else {
            return Ok(());
        };
        Err(Error::NotStarted(problem))
    }

    pub(crate) fn script_path(&self, script: &str) -> PathBuf {
        self.root.join("bin").join(script)
    }

    /// Whether a script in this machine's checkout holds these words. Reading has no side effects.
    pub(crate) fn script_mentions(&self, script: &str, words: &str) -> bool {
        files::read(&self.script_path(script)).is_ok_and(|text| text.contains(words))
    }

    pub(crate) fn search_path(&self) -> Vec<PathBuf> {
        let own = if self.tools.own_path {
            env::var_os("PATH")
        } else {
            None
        };
        let mut dirs: Vec<PathBuf> = own.iter().flat_map(env::split_paths).collect();
        dirs.extend(path::worker_dirs(
            &self.root,
            &env::home_dir().unwrap_or_default(),
        ));
        dirs
    }

    fn command(&self, program: &Path, search_path: Vec<PathBuf>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os().filter(|(name, _)| redirects(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command
            .envs(self.tools.env.iter().cloned())
            .current_dir(&self.root);
        command
            .env("FM_HOME", &self.dir)
            .env("FM_ROOT_OVERRIDE", &self.root)
            .env("FM_GUARD_READ_ONLY", "1");
        command.envs(env::join_paths(search_path).map(|path| ("PATH", path)));
        command
    }

    fn script(&self, name: &str) -> Command {
        self.command(&self.script_path(name), self.search_path())
    }

    pub(crate) async fn run(&self, job: Job<'_>) -> Result<Output, Error> {
        let name = job.script;
        let failed = |name: &str, error: RunError| match error {
            RunError::NotStarted(_) => Error::NotStarted(format!("{name} {error}")),
            RunError::TimedOut(_) => Error::TimedOut(format!("{name} {error}")),
            _ => Error::Failed(format!("{name} {error}")),
        };
        let input = job.input_file.map_or(Input::Text(job.input), Input::File);
        let Some((mate, queue)) = &self.mate else {
            let mut command = self.script(name);
            command.args(job.args).envs(job.env);
            return process::run_with(&mut command, input, job.deadline, job.priority)
                .await
                .map_err(|error| failed(name, error));
        };
        let mut command = self.script("fm-on.sh");
        // Later revisions drop input without this flag, and earlier ones refuse it.
        if !job.input.is_empty() && self.script_mentions("fm-on.sh", "--stdin") {
            command.arg("--stdin");
        }
        command.args([mate, name]).args(job.args);
        command.env(MARK_VARIABLE, MARK);
        // The job may wait its turn behind Firstmate's own.
        let deadline = job.deadline + Duration::from_secs(60);
        // Only SSH runs on this machine. At low priority on a busy one, it would keep its turn in
        // the host's queue for longer, and an answer would wait behind it.
        let priority_here = match job.priority {
            Priority::Background => Priority::Prompt,
            other => other,
        };
        let run = process::run_with(&mut command, input, deadline, priority_here);
        let output = if self.captain_waits || job.priority == Priority::Write {
            queue.run_next(run).await
        } else {
            let routine = Routine {
                command: format!("{mate} {name} {}", job.args.join(" ")),
                priority: job.priority,
                is_walk: name == SNAPSHOT,
            };
            queue.run(&routine, run).await
        };
        let mut output = output.map_err(|error| failed("fm-on.sh", error))?;
        if let Some((_noise, said)) = output.stdout.split_once(&format!("\n{MARK}\n")) {
            output.stdout = said.into();
        }
        match output.code {
            Some(255) => Err(Error::Unreachable(output.cause())),
            Some(127) if names_entrypoint_as_missing(&output.stderr) => {
                Err(Error::NotStarted(format!(
                    "{ENTRYPOINT} is not on the PATH of SSH commands on its host; link it there, \
                     as Firstmate's docs/remote-secondmates.md says"
                )))
            }
            _ => Ok(output),
        }
    }

    /// What a script prints, if it succeeds.
    pub(crate) async fn stdout(&self, job: Job<'_>) -> Result<String, Error> {
        let script = job.script;
        match self.run(job).await? {
            Output {
                code: Some(0),
                stdout,
                ..
            } => Ok(stdout),
            Output { code: Some(3), .. } if script == SNAPSHOT => Err(Error::Away),
            output => Err(Error::Failed(format!("{script}: {}", output.causes()))),
        }
    }

    /// A file of the home, or `None` if there is none.
    pub async fn read(&self, relative: &str, priority: Priority) -> Result<Option<String>, Error> {
        if let Some(dir) = self.dir() {
            return match files::read(&dir.join(relative)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                read => read
                    .map(Some)
                    .map_err(|error| Error::Failed(format!("{relative}: {error}"))),
            };
        }
        match self.read_from_afar(relative, priority).await {
            Err(Error::Failed(cause)) if cause.contains(NO_FILE) || cause.contains(NO_FOLDER) => {
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    pub(crate) async fn read_from_afar(
        &self,
        relative: &str,
        priority: Priority,
    ) -> Result<String, Error> {
        let args = ["get", relative, REMOTE_FILE_BYTES];
        let read = self
            .stdout(Job::new("fm-remote-file.sh", &args, 20, priority))
            .await;
        read.map_err(|error| match error {
            Error::Failed(cause) if cause.contains("exceeds") => Error::Failed(format!(
                "{relative} is over the 1 MiB that fm-on.sh carries; run `deck agent install`"
            )),
            error => error,
        })
    }

    /// The commit of the checkout, or nothing if that cannot be told.
    pub async fn revision(&self) -> String {
        if self.mate.is_some() || !self.root.join(".git").exists() {
            return String::new();
        }
        let said = self
            .run_tool("git", &["rev-parse", "--short", "HEAD"])
            .await;
        said.map(|it| it.stdout.trim().to_owned())
            .unwrap_or_default()
    }

    /// A program from the PATH that the home's scripts get.
    pub fn tool(&self, name: &str) -> Command {
        // By a bare name, the standard library would fork, which takes longer the larger we are.
        let search_path = self.search_path();
        let found = path::program(&search_path, name);
        self.command(found.as_deref().unwrap_or(Path::new(name)), search_path)
    }

    pub(crate) async fn run_tool(&self, name: &str, args: &[&str]) -> Option<Output> {
        ask(self.tool(name).args(args), "").await
    }
}
