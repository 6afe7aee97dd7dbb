//! Puts the agent on a host, or takes it off, over the same SSH route that the board uses.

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
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{io::AsyncWriteExt, time::timeout};

const REPLY: &str = "FLEET-DECK-REPLY";
const PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_AGENT: u64 = 200 << 20;

pub struct Installer {
    host: Host,
}

impl Installer {
    pub fn new(settings: &Settings, alias: &str) -> Self {
        Self {
            host: Host::new(settings, alias),
        }
    }

    /// Returns the version that answers. `progress` is told the bytes sent, and their total.
    pub async fn install(
        &self,
        binary: Option<&Path>,
        progress: impl Fn(u64, u64),
    ) -> Result<String> {
        let uname = self
            .reply(
                self.host
                    .run(&format!("echo; echo {REPLY} $(uname -sm)"))
                    .await?,
            )
            .await?;
        let program = find_agent(&platform_of_host(&uname), binary)?;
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
        self.reply(remote)
            .await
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
        Ok(agent.hello.version.clone())
    }

    /// Returns the path of another agent that is still on the host's PATH, if there is one.
    pub async fn uninstall(&self) -> Result<Option<String>> {
        let script = format!(
            "rm -f \"$HOME/.local/bin/edge-agent\" && echo && echo {REPLY} $(command -v \
             edge-agent)"
        );
        Ok(
            Some(self.reply(self.host.run(&script).await?).await?)
                .filter(|other| !other.is_empty()),
        )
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
        match timeout(PATIENCE, listen)
            .await
            .map_err(|_| self.host.silent())?
        {
            Some(reply) => reply,
            None => bail!(
                "{}: {}",
                self.host.alias,
                self.host.explain(remote.ending).await?
            ),
        }
    }
}

/// Such as `linux-x86_64`, from the output of `uname -sm`.
fn platform_of_host(uname: &str) -> String {
    uname
        .to_lowercase()
        .replace(' ', "-")
        .replace("darwin", "macos")
        .replace("arm64", "aarch64")
        .replace("amd64", "x86_64")
}

fn platform_of_program(program: &[u8]) -> Option<&'static str> {
    match (program.get(..4)?, program.get(4..8)?, program.get(18..20)?) {
        (b"\x7fELF", _, [0x3e, 0]) => Some("linux-x86_64"),
        (b"\x7fELF", _, [0xb7, 0]) => Some("linux-aarch64"),
        (b"\xcf\xfa\xed\xfe", [7, 0, 0, 1], _) => Some("macos-x86_64"),
        (b"\xcf\xfa\xed\xfe", [12, 0, 0, 1], _) => Some("macos-aarch64"),
        _ => None,
    }
}

fn find_agent(platform: &str, given: Option<&Path>) -> Result<Vec<u8>> {
    let read = |path: &Path| -> Result<Vec<u8>> {
        let about = fs::metadata(path)?;
        anyhow::ensure!(
            about.is_file() && about.len() <= LARGEST_AGENT,
            "it is not a file of at most 200 MiB"
        );
        Ok(fs::read(path)?)
    };
    if let Some(path) = given {
        let program = read(path).with_context(|| format!("--binary {}", path.display()))?;
        return match platform_of_program(&program).filter(|built| *built != platform) {
            Some(built) => {
                bail!(
                    "{} is for {built}, and the host is {platform}; nothing was changed",
                    path.display()
                )
            }
            None => Ok(program),
        };
    }
    let beside: PathBuf = std::env::current_exe()?.canonicalize()?.with_file_name("");
    let name = format!("edge-agent-{platform}");
    let places = [
        beside.join("../share/fleet-deck/agents").join(&name),
        beside.join(&name),
        beside.join("edge-agent"),
    ];
    places
        .iter()
        .filter_map(|path| read(path).ok())
        .find(|program| platform_of_program(program) == Some(platform))
        .with_context(|| {
            format!(
                "there is no agent for {platform} beside this deck, so nothing was changed. Take \
                 bin/edge-agent from the release archive fleet-deck-{}-{platform}.tar.gz, or run \
                 `cargo build --release -p edge-agent` on such a machine; then give it with \
                 --binary PATH",
                edge_agent::VERSION
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_and_a_program_name_their_platform_alike() {
        let own = fs::read(std::env::current_exe().unwrap()).unwrap();
        assert_eq!(
            platform_of_program(&own).unwrap(),
            format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)
        );
        assert_eq!(
            ["Darwin arm64", "Linux x86_64"].map(platform_of_host),
            ["macos-aarch64", "linux-x86_64"]
        );
        assert!(
            find_agent("plan9-mips", None)
                .unwrap_err()
                .to_string()
                .contains("--binary")
        );
    }
}
