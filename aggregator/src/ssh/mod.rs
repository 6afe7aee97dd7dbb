//! Runs a command on a host, wherever `ssh ALIAS` would, and never prompts.

mod builtin;
mod resolved;
mod system;

pub use system::attach_command;

use crate::{Settings, settings::SshClient};
use fleet_proto::{Link, pipe};
use resolved::Resolved;
use std::{path::PathBuf, time::Duration};
use tokio::io::BufReader;
use tokio_util::task::AbortOnDropHandle;

const CONNECT_SECS: u64 = 10;
/// How much of the remote's stderr is kept.
const STDERR_BYTES: usize = 16 << 10;

/// Why a host cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub(crate) struct Fault {
    pub(crate) link: Link,
    pub(crate) problem: String,
}

/// How a remote command ended.
#[derive(Default)]
pub(crate) struct Ending {
    /// `None` if the connection went first.
    pub(crate) code: Option<u32>,
    pub(crate) stderr: String,
}

/// A running command. Dropping it hangs up.
pub(crate) struct Remote {
    pub(crate) io: BufReader<Box<dyn pipe::Io>>,
    pub(crate) route: &'static str,
    pub(crate) ending: AbortOnDropHandle<Ending>,
}

#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) alias: String,
    config: Option<PathBuf>,
    client: SshClient,
}

impl Host {
    pub(crate) fn new(settings: &Settings, alias: &str) -> Self {
        Self {
            alias: alias.into(),
            config: settings.ssh_config.clone(),
            client: settings.ssh_client,
        }
    }

    /// `script` is one line of POSIX shell with no single quote, backslash or `!`, which any login
    /// shell passes on unchanged.
    pub(crate) async fn run(&self, script: &str) -> Result<Remote, Fault> {
        debug_assert!(!script.contains(['\'', '\\', '!', '\n']));
        let command = format!("sh -c '{script}'");
        if self.client != SshClient::System {
            let resolved = Resolved::ask(self).await?;
            let limit = Duration::from_secs(CONNECT_SECS);
            let tried = tokio::time::timeout(limit, builtin::run(self, &resolved, &command)).await;
            match tried.unwrap_or_else(|_| Err(builtin::Failure::Final(self.silent()))) {
                Ok(remote) => return Ok(remote),
                Err(builtin::Failure::Beyond(fault)) if self.client == SshClient::Auto => {
                    tracing::debug!(
                        host = self.alias,
                        why = fault.problem,
                        "using the system ssh"
                    );
                }
                Err(builtin::Failure::Beyond(fault) | builtin::Failure::Final(fault)) => {
                    return Err(fault);
                }
            }
        }
        system::run(self, &command)
    }

    /// The command that a person would type.
    fn login_command(&self) -> String {
        let config = self
            .config
            .iter()
            .flat_map(|file| ["-F".into(), file.to_string_lossy().into_owned()]);
        let words: Vec<String> = ["ssh".into()]
            .into_iter()
            .chain(config)
            .chain([self.alias.clone()])
            .collect();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    pub(crate) fn fault(&self, link: Link, cause: impl std::fmt::Display) -> Fault {
        let (alias, login) = (&self.alias, self.login_command());
        let problem = match link {
            Link::Untrusted => format!("{alias}: {cause}; run `{login}` and check its host key"),
            Link::NeedsLogin => {
                format!("{alias}: {cause}; run `ssh-add`, or log in once with `{login}`")
            }
            _ => format!("{alias}: {cause}; check that `{login}` works"),
        };
        Fault { link, problem }
    }

    pub(crate) fn silent(&self) -> Fault {
        self.fault(Link::Offline, "it does not answer")
    }

    /// `Ok` is the last words of a command that did run.
    pub(crate) async fn explain(&self, ending: AbortOnDropHandle<Ending>) -> Result<String, Fault> {
        let ending = tokio::time::timeout(Duration::from_secs(3), ending).await;
        let Ending { code, stderr } = ending.ok().and_then(Result::ok).unwrap_or_default();
        let (said, says) = (fleet_proto::text::last_line(&stderr), |words: &str| {
            stderr.contains(words)
        });
        let said = said.trim_end_matches('.');
        Err(match code {
            Some(255) if says("REVOKED HOST KEY") || says("revoked by file") => {
                self.fault(Link::Untrusted, "its host key is revoked")
            }
            Some(255) if says("IDENTIFICATION HAS CHANGED") => {
                self.fault(Link::Untrusted, "its host key has changed")
            }
            Some(255) if says("Host key verification failed") => {
                self.fault(Link::Untrusted, "its host key is not known")
            }
            Some(255)
                if says("Permission denied (") || says("Too many authentication failures") =>
            {
                self.fault(Link::NeedsLogin, "the login was refused")
            }
            Some(255) if !said.is_empty() => {
                self.fault(Link::Offline, said.trim_start_matches("ssh: "))
            }
            Some(255) | None => self.fault(Link::Offline, "the connection closed"),
            Some(code) if said.is_empty() => return Ok(format!("exit {code}")),
            Some(_) => return Ok(said.into()),
        })
    }
}

/// A program for `FM_SSH_BIN` that gives Firstmate's own SSH a deadline, our config and no prompts.
pub(crate) fn wrapper(settings: &Settings) -> std::io::Result<PathBuf> {
    use std::{io::Write, os::unix::fs::PermissionsExt};
    let program = settings
        .surroundings
        .variables
        .get("FM_SSH_BIN")
        .map_or("ssh", String::as_str);
    let options = system::options(settings.ssh_config.as_deref());
    let words = shlex::try_join(
        [program]
            .into_iter()
            .chain(options.iter().map(String::as_str)),
    )
    .map_err(std::io::Error::other)?;
    let script =
        format!("#!/bin/sh\nSSH_ASKPASS_REQUIRE=force SSH_ASKPASS=false exec {words} \"$@\"\n");
    let name = format!("ssh-{}", fleet_proto::short_hash(&[&script]));
    let place = |dir: PathBuf| {
        let path = dir.join(&name);
        if std::fs::read_to_string(&path).ok().as_ref() != Some(&script) {
            crate::store::make_dir(&dir)?;
            let mut file = tempfile::NamedTempFile::new_in(dir)?;
            file.write_all(script.as_bytes())?;
            file.as_file()
                .set_permissions(std::fs::Permissions::from_mode(0o700))?;
            file.into_temp_path().persist(&path)?;
        }
        Ok(path)
    };
    // The runtime folder comes second, as /tmp may forbid running programs.
    place(settings.surroundings.cache.clone())
        .or_else(|_: std::io::Error| place(fleet_os::files::runtime_dir()?))
}
