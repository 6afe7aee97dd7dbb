//! Puts the agent on a host, or takes it off, over the same SSH route that the board uses.

mod program;

use crate::{
    Settings,
    links::{
        agent::Agent,
        host::{Greeting, PROBE, greeting},
    },
    ssh::{Host, Remote},
};
use anyhow::{Context, Result, anyhow, bail};
use fleet_proto::pipe;
use std::{path::Path, time::Duration};
use tokio::{io::AsyncWriteExt, task::spawn_blocking, time::timeout};

const REPLY: &str = "FLEET-DECK-REPLY";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Installer {
    host: Host,
    repository: Option<String>,
}

impl Installer {
    pub fn new(settings: &Settings, alias: &str) -> Self {
        Self {
            host: Host::new(settings, alias),
            repository: settings.repository.clone(),
        }
    }

    /// Returns the version that answers. `progress` is told the bytes sent, and their total.
    pub async fn install(
        &self,
        binary: Option<&Path>,
        progress: impl Fn(u64, u64),
    ) -> Result<String> {
        let uname = self
            .ask(&format!("echo; echo {REPLY} $(uname -sm)"))
            .await?;
        let (platform, given) = (
            program::platform_of_host(&uname),
            binary.map(Path::to_owned),
        );
        let repository = self.repository.clone();
        let find = move || program::find(&platform, given.as_deref(), repository);
        let program = spawn_blocking(find).await??;
        let (size, hash) = (program.len(), fleet_proto::sha256(&program));
        // The old agent is replaced only by a whole new one that runs.
        let script = format!(
            "set -e; d=\"$HOME/.local/bin\"; mkdir -p \"$d\"; t=\"$d/.edge-agent.$$\"; tidy() {{ \
             rm -f \"$t\"; }}; trap tidy EXIT; trap exit HUP PIPE TERM; head -c {size} >\"$t\"; \
             case $(sha256sum <\"$t\" 2>/dev/null || shasum -a 256 <\"$t\") in {hash}*) ;; *) \
             echo the upload is damaged >&2; exit 1;; esac; chmod 755 \"$t\"; \"$t\" --version \
             >/dev/null; mv -f \"$t\" \"$d/edge-agent\"; echo; echo {REPLY}"
        );
        let mut remote = self.host.run(&script).await?;
        let mut sent = 0;
        for chunk in program.chunks(32 << 10) {
            // The first chunks may have to wait for someone to approve the login.
            match timeout(PATIENCE, remote.io.write_all(chunk))
                .await
                .map_err(|_| self.host.silent())?
            {
                Ok(()) => sent += chunk.len() as u64,
                Err(_) => break,
            }
            progress(sent, size as u64);
        }
        let _ = remote.io.flush().await;
        timeout(PATIENCE, self.reply(remote))
            .await
            .map_err(|_| self.host.silent())?
            .context("the agent was not replaced")?;
        let mut remote = self.host.run(PROBE).await?;
        let Greeting::Agent = greeting(&self.host, &mut remote).await? else {
            bail!(
                "the new agent does not start; run `edge-agent --version` on {}",
                self.host.alias
            );
        };
        let agent = Agent::greet(remote.io)
            .await
            .map_err(|why| anyhow!("the new agent does not answer: {why}"))?;
        let (version, mismatch) = (&agent.hello.version, agent.mismatch());
        anyhow::ensure!(
            mismatch == fleet_proto::Mismatch::None,
            "edge-agent {version} was put there, and is of {} protocol; give this deck's own with \
             --binary",
            fleet_model::words::other_protocol(mismatch)
        );
        Ok(version.clone())
    }

    /// Returns the path of another agent that is still on the host's PATH, if there is one.
    pub async fn uninstall(&self) -> Result<Option<String>> {
        let script = format!(
            "rm -f \"$HOME/.local/bin/edge-agent\" && echo && echo {REPLY} $(command -v \
             edge-agent)"
        );
        Ok(Some(self.ask(&script).await?).filter(|other| !other.is_empty()))
    }

    async fn ask(&self, script: &str) -> Result<String> {
        let remote = self.host.run(script).await?;
        self.host.patiently(self.reply(remote)).await?
    }

    async fn reply(&self, mut remote: Remote) -> Result<String> {
        let listen = async {
            while let Ok(Some(line)) = pipe::read_line(&mut remote.io).await {
                match line.strip_prefix(REPLY) {
                    Some(reply) => return Some(Ok(fleet_proto::text::line(reply.trim()))),
                    None if line == pipe::AGENT_MARKER => {
                        return Some(Err(anyhow!(
                            "this key may only run the agent; use another, or copy the agent by \
                             hand"
                        )));
                    }
                    None => {}
                }
            }
            None
        };
        match listen.await {
            Some(reply) => reply,
            None => bail!(
                "{}: {}",
                self.host.alias,
                self.host.explain(remote.ending).await?
            ),
        }
    }
}
