//! Has the user's own Tailscale serve the board to their tailnet. It opens no funnel, and replaces
//! nothing that is served already.

use anyhow::{Context, Result, bail, ensure};
use fleet_os::process::{self, Priority};
use fleet_proto::text;
use serde::{Deserialize, de::DeserializeOwned};
use std::{collections::BTreeMap, net::SocketAddr, path::Path, time::Duration};
use tokio::process::Command;

/// On a Mac the program is inside the app, and seldom on the path.
const IN_THE_APP: &str = "/Applications/Tailscale.app/Contents/MacOS/Tailscale";
const PATIENCE: Duration = Duration::from_secs(20);

/// `tailscale status --json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Status {
    backend_state: String,
    #[serde(rename = "Self")]
    own: Option<Node>,
    cert_domains: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "DNSName")]
    name: String,
}

/// `tailscale serve status --json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Served {
    #[serde(rename = "TCP")]
    ports: BTreeMap<u16, Port>,
    /// By `NAME:PORT`, as is the next.
    web: BTreeMap<String, Site>,
    allow_funnel: BTreeMap<String, bool>,
    /// What commands that are still running serve.
    foreground: BTreeMap<String, Served>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Port {
    #[serde(rename = "HTTPS")]
    is_https: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    /// By path.
    handlers: BTreeMap<String, Handler>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Handler {
    proxy: String,
}

impl Served {
    fn all(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.foreground.values())
    }

    fn is_a_funnel(&self, port: u16) -> bool {
        let mut funnels = self.all().flat_map(|it| &it.allow_funnel);
        funnels.any(|(site, is_open)| *is_open && site.ends_with(&format!(":{port}")))
    }

    fn is_free(&self, port: u16) -> bool {
        !self.is_a_funnel(port) && self.all().all(|it| !it.ports.contains_key(&port))
    }

    /// The port that serves this target and nothing else, to the tailnet alone.
    fn port_of(&self, name: &str, target: &str) -> Option<u16> {
        let is_it = |port: &u16| {
            let site = self.web.get(&format!("{name}:{port}"));
            let handlers: Vec<_> = site.iter().flat_map(|it| &it.handlers).collect();
            matches!(handlers[..], [(path, handler)] if path == "/" && handler.proxy == target)
        };
        let https = self
            .ports
            .iter()
            .filter(|(port, it)| it.is_https && !self.is_a_funnel(**port));
        https.map(|(port, _)| *port).find(is_it)
    }
}

async fn run(arguments: &[&str]) -> Result<String> {
    let program = if Path::new(IN_THE_APP).exists() {
        IN_THE_APP
    } else {
        "tailscale"
    };
    let (mut command, typed) = (Command::new(program), arguments.join(" "));
    // Without this, the Mac's app opens its window when a service runs it.
    command.env("TAILSCALE_BE_CLI", "1");
    let ran = process::run(command.args(arguments), "", PATIENCE, Priority::Write).await;
    let output = ran.with_context(|| {
        format!("`tailscale {typed}` did not run; install it from https://tailscale.com/download")
    })?;
    // It says what to do next, such as making this account its operator.
    let said = text::brief(&text::line(&output.stderr), 600);
    ensure!(output.code == Some(0), "`tailscale {typed}` failed: {said}");
    Ok(output.stdout)
}

async fn ask<T: DeserializeOwned>(arguments: &[&str]) -> Result<T> {
    serde_json::from_str(&run(arguments).await?).with_context(|| {
        format!(
            "`tailscale {}` is not understood; upgrade Tailscale",
            arguments.join(" ")
        )
    })
}

async fn served() -> Result<Served> {
    let served: Option<Served> = ask(&["serve", "status", "--json"]).await?;
    Ok(served.unwrap_or_default())
}

/// This machine's name on its tailnet.
async fn own_name() -> Result<String> {
    let status: Status = ask(&["status", "--json"]).await?;
    let state = status.backend_state;
    ensure!(
        state == "Running",
        "Tailscale is not connected ({state}); run `tailscale up`"
    );
    let name = status
        .own
        .map(|it| it.name.trim_end_matches('.').to_owned());
    match name.filter(|name| status.cert_domains.iter().flatten().any(|it| it == name)) {
        Some(name) => Ok(name),
        None => bail!(
            "this tailnet gives no certificates; turn on MagicDNS and HTTPS at \
             https://login.tailscale.com/admin/dns"
        ),
    }
}

/// Gives the name and the port under which the tailnet reaches the board at this address. Tailscale
/// goes on serving it, so that the address lasts.
pub(crate) async fn serve(local: SocketAddr) -> Result<(String, u16)> {
    let (name, before, target) = (
        own_name().await?,
        served().await?,
        format!("http://{local}"),
    );
    let port = match before.port_of(&name, &target) {
        Some(port) => port,
        None => {
            let free = [443]
                .into_iter()
                .chain(8443..)
                .find(|port| before.is_free(*port));
            let https = format!("--https={}", free.context("Tailscale has no port left")?);
            let said = run(&["serve", "--bg", &https, &target]).await?;
            // It also exits 0 where it only prints what must be allowed first.
            let port = served().await?.port_of(&name, &target);
            port.with_context(|| {
                format!(
                    "Tailscale does not serve it: {}",
                    text::brief(&text::line(&said), 600)
                )
            })?
        }
    };
    Ok((name, port))
}
