//! Runs a command on a host, wherever `ssh ALIAS` would, and never prompts.

mod builtin;
mod helpers;
mod login;
mod resolved;
mod system;

pub(crate) use helpers::wrapper;
pub use system::attach_command;

use crate::{Settings, settings::SshClient};
use fleet_proto::{Link, pipe};
use login::{Progress, Step};
use resolved::Resolved;
use std::{path::PathBuf, time::Duration};
use tokio::io::BufReader;
use tokio_util::task::AbortOnDropHandle;

/// For each step of a login, unless the user's `ConnectTimeout` is longer, and for a reply after it.
const PATIENCE: Duration = Duration::from_secs(15);
/// How much of the remote's stderr is kept.
const STDERR_BYTES: usize = 16 << 10;

/// Why a host cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub(crate) struct Fault {
    pub(crate) link: Link,
    pub(crate) problem: String,
    /// Trying again would only pester someone, or a server.
    pub(crate) waits_for_a_person: bool,
}

impl Fault {
    fn new(link: Link, problem: String) -> Self {
        Self {
            link,
            problem,
            waits_for_a_person: false,
        }
    }

    fn for_a_person(problem: String) -> Self {
        Self {
            waits_for_a_person: true,
            ..Self::new(Link::NeedsLogin, problem)
        }
    }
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
    askpass: PathBuf,
    progress: Progress,
}

impl Host {
    pub(crate) fn new(settings: &Settings, alias: &str) -> Self {
        Self {
            alias: alias.into(),
            config: settings.ssh_config.clone(),
            client: settings.ssh_client,
            askpass: helpers::askpass(settings).unwrap_or_else(|_| "false".into()),
            progress: Progress::new(Step::Machines(PATIENCE)),
        }
    }

    /// No person is being waited for.
    pub(crate) fn expect_a_quick_reply(&self) {
        self.progress.send_replace(Step::Machines(PATIENCE));
    }

    /// `script` is one line of POSIX shell with no single quote, backslash or `!`, which any login
    /// shell passes on unchanged.
    pub(crate) async fn run(&self, script: &str) -> Result<Remote, Fault> {
        debug_assert!(!script.contains(['\'', '\\', '!', '\n']));
        let command = format!("sh -c '{script}'");
        let resolved = Resolved::ask(self).await?;
        let connecting = Step::Machines(resolved.connect_timeout().max(PATIENCE));
        self.progress.send_replace(connecting.clone());
        if self.client != SshClient::System {
            let tried = self
                .patiently(builtin::run(self, &resolved, &command))
                .await;
            self.progress.send_replace(connecting.clone());
            match tried? {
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
        system::run(self, &command, connecting)
    }

    /// The command that a person would type.
    fn login_command(&self) -> String {
        let config = system::config_option(self.config.as_deref());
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
        Fault::new(link, problem)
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
        let prompt = stderr
            .lines()
            .find_map(|it| it.strip_prefix(helpers::PROMPTED));
        Err(match code {
            Some(255) if says("The authenticity of host") => {
                self.fault(Link::Untrusted, "its jump host's key is not known")
            }
            Some(255) if let Some(prompt) = prompt => self.asks_for_typing(prompt.trim()),
            Some(255) if says("agent refused operation") => self.not_approved(),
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
