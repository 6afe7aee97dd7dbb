//! `deck service`: keeps the team server, the web view or a dial-out agent running for this account.

mod launchd;
mod systemd;

use crate::{
    cli::{self, Manager, Program},
    exit::{Exit, say, say_json},
};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

/// A service starts with next to no environment, so it is given these as they are now.
const KEPT_VARIABLES: [&str; 8] = [
    "PATH",
    "FM_HOME",
    "FM_ROOT_OVERRIDE",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

struct Service {
    program: Program,
    command: Vec<String>,
    /// Relative paths among the arguments start here.
    folder: String,
    variables: Vec<(String, String)>,
}

impl Program {
    fn word(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Web => "web",
            Self::Agent => "agent",
        }
    }
}

impl Service {
    fn new(program: Program, arguments: Vec<String>) -> Result<Self> {
        let (name, own_arguments): (&str, &[&str]) = match program {
            Program::Server => ("aggregator", &["serve"]),
            Program::Web => ("deck", &["web", "--no-link"]),
            Program::Agent => ("edge-agent", &[]),
        };
        let has = |flag: &str| arguments.iter().any(|it| it.starts_with(flag));
        if program == Program::Agent
            && !["--connect", "--home", "--invitation-file"]
                .map(has)
                .iter()
                .all(|it| *it)
        {
            return Err(Exit::Usage.because(
                "give the agent's own flags: deck service install agent --connect ADDR --home PATH \
                 --invitation-file FILE",
            ));
        }
        let path = env::current_exe()?.canonicalize()?.with_file_name(name);
        ensure!(
            path.is_file(),
            "{} is missing; run install.sh",
            path.display()
        );
        let mut command = vec![text(&path)];
        command.extend(own_arguments.iter().map(|it| it.to_string()));
        command.extend(arguments);
        check_arguments(&command)?;
        let variables = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let is_kept = |name: &str| {
            KEPT_VARIABLES.contains(&name)
                || name.starts_with("FLEET_DECK_")
                || name.starts_with("FM_FLOW_")
                || name.to_uppercase().ends_with("_PROXY")
        };
        Ok(Self {
            program,
            command,
            folder: text(&env::current_dir()?),
            variables: variables.filter(|(name, _)| is_kept(name)).collect(),
        })
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

/// A program complains of a flag that it does not know before it comes to a later `--help`.
fn check_arguments(command: &[String]) -> Result<()> {
    let tried = Command::new(&command[0])
        .args(&command[1..])
        .arg("--help")
        .output()?;
    if tried.status.success() {
        return Ok(());
    }
    let complaint = fleet_proto::text::decode(&tried.stderr);
    Err(Exit::Usage.because(complaint.lines().next().unwrap_or_default()))
}

fn run(program: &str, arguments: &[&str]) -> Result<()> {
    let command = format!("`{program} {}`", arguments.join(" "));
    let output = Command::new(program).args(arguments).output();
    let output = output.with_context(|| format!("{command} cannot be run"))?;
    let said = fleet_proto::text::last_line(&fleet_proto::text::decode(&output.stderr));
    ensure!(output.status.success(), "{command} failed: {said}");
    Ok(())
}

fn account() -> Result<PathBuf> {
    env::home_dir().context("HOME is not set")
}

/// A proxy's address may hold a password, so only its owner can read it.
fn write(file: &Path, definition: &str) -> Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))
        .and_then(|()| fs::write(file, ""))
        .and_then(|()| fs::set_permissions(file, fs::Permissions::from_mode(0o600)))
        .and_then(|()| fs::write(file, definition))
        .with_context(|| format!("{} cannot be written", file.display()))
}

pub(crate) fn service(request: cli::Service, manager: Manager, json: bool) -> Result<Exit> {
    let (cli::Service::Install { program, .. } | cli::Service::Remove { program }) = request;
    let file = match manager {
        Manager::Systemd => systemd::file(program)?,
        Manager::Launchd => launchd::file(program)?,
    };
    let words = match request {
        cli::Service::Install { arguments, .. } => {
            let service = Service::new(program, arguments)?;
            let where_it_logs = match manager {
                Manager::Systemd => systemd::install(&service, &file)?,
                Manager::Launchd => launchd::install(&service, &file)?,
            };
            let next = match program {
                Program::Web => " `deck web pair` pairs a browser.",
                Program::Server | Program::Agent => "",
            };
            format!(
                "Installed {} and started it. Its log: {where_it_logs}.{next}",
                file.display()
            )
        }
        cli::Service::Remove { .. } => {
            ensure!(
                file.exists(),
                "{} is not there, so nothing was removed",
                file.display()
            );
            match manager {
                Manager::Systemd => systemd::remove(program, &file)?,
                Manager::Launchd => launchd::remove(program, &file)?,
            }
            format!("Stopped it, and removed {}.", file.display())
        }
    };
    if json {
        say_json(json!({"service": program.word(), "file": file}))?;
    } else {
        say(words)?;
    }
    Ok(Exit::Done)
}
