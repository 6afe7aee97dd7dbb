//! A client for Herdr's socket: one JSON line each way, and one request to a connection.

pub mod core;
mod live;
mod snapshot;

pub use live::{Panes, watch};
pub use snapshot::Snapshot;

use etcetera::BaseStrategy;
use serde_json::{Value, json};
use std::{
    env, io,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
};

pub const DEFAULT_SESSION: &str = "default";

const REPLY_LIMIT: u64 = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing was sent.
    #[error("Herdr is not running ({0})")]
    Absent(io::Error),
    #[error("{code}: {message}")]
    Refused { code: String, message: String },
    /// The request may have been carried out.
    #[error("Herdr gave no reply ({0})")]
    Silent(#[from] io::Error),
}

#[derive(Clone, Debug)]
pub struct Session {
    pub name: String,
    socket: PathBuf,
}

impl Session {
    /// The session in whose pane this program runs, or else the default one.
    pub fn own() -> Self {
        Self::surrounding().unwrap_or_else(|| Self::named(DEFAULT_SESSION))
    }

    pub fn named(name: &str) -> Self {
        let name = if name.is_empty() {
            DEFAULT_SESSION
        } else {
            name
        };
        Self::surrounding()
            .filter(|own| own.name == name)
            .unwrap_or_else(|| {
                let base = etcetera::choose_base_strategy()
                    .map(|dirs| dirs.config_dir())
                    .unwrap_or_default()
                    .join("herdr");
                let dir = if name == DEFAULT_SESSION {
                    base
                } else {
                    base.join("sessions").join(name)
                };
                Self {
                    name: name.into(),
                    socket: dir.join("herdr.sock"),
                }
            })
    }

    fn surrounding() -> Option<Self> {
        env::var_os("HERDR_SOCKET_PATH")
            .filter(|path| !path.is_empty())
            .map(|path| Self::at(path.into()))
    }

    pub fn at(socket: PathBuf) -> Self {
        let dir = socket.parent().filter(|dir| {
            dir.parent()
                .is_some_and(|above| above.ends_with("sessions"))
        });
        let name = dir
            .and_then(Path::file_name)
            .map_or(DEFAULT_SESSION.into(), |name| name.to_string_lossy().into());
        Self { name, socket }
    }

    /// Sends a request, and keeps the connection for whatever follows the reply.
    async fn open(
        &self,
        method: &str,
        params: Value,
    ) -> Result<(Value, BufReader<UnixStream>), Error> {
        let exchange = async {
            let mut stream = BufReader::new(
                UnixStream::connect(&self.socket)
                    .await
                    .map_err(Error::Absent)?,
            );
            stream
                .write_all(
                    format!(
                        "{}\n",
                        json!({"id": "fleet-deck", "method": method, "params": params})
                    )
                    .as_bytes(),
                )
                .await?;
            let mut line = Vec::new();
            (&mut stream)
                .take(REPLY_LIMIT)
                .read_until(b'\n', &mut line)
                .await?;
            let mut reply: Value = serde_json::from_slice(&line).map_err(io::Error::from)?;
            if let Some(error) = reply.get("error") {
                let text =
                    |name: &str| fleet_proto::text::line(error[name].as_str().unwrap_or_default());
                return Err(Error::Refused {
                    code: text("code"),
                    message: text("message"),
                });
            }
            Ok((
                reply.get_mut("result").map(Value::take).unwrap_or_default(),
                stream,
            ))
        };
        tokio::time::timeout(Duration::from_secs(5), exchange)
            .await
            .map_err(io::Error::from)?
    }

    /// The `result` of one request.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, Error> {
        Ok(self.open(method, params).await?.0)
    }

    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        let result = self.request("session.snapshot", json!({})).await?;
        Ok(serde::Deserialize::deserialize(&result["snapshot"]).map_err(io::Error::from)?)
    }

    /// Brings a pane, with its tab and workspace, into view.
    pub async fn focus(&self, pane: &str) -> Result<(), Error> {
        self.request("pane.focus", json!({"pane_id": pane}))
            .await
            .map(drop)
    }

    /// What a pane shows now. Reading this way sends the pane no input.
    pub async fn screen(&self, pane: &str) -> Result<String, Error> {
        self.read(pane, "text").await
    }

    /// The same, with the escape sequences of its styles.
    pub async fn styled_screen(&self, pane: &str) -> Result<String, Error> {
        self.read(pane, "ansi").await
    }

    async fn read(&self, pane: &str, format: &str) -> Result<String, Error> {
        let params = json!({"pane_id": pane, "source": "visible", "format": format});
        let reply = self.request("pane.read", params).await?;
        Ok(reply["read"]["text"]
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    /// Sets a value that a workspace's row in the sidebar can show as `$NAME`. It lapses by itself.
    pub async fn set_sidebar_token(
        &self,
        workspace: &str,
        name: &str,
        value: Option<&str>,
        lifetime: Duration,
    ) -> Result<(), Error> {
        let params = json!({
            "workspace_id": workspace,
            "source": "fleet-deck",
            "tokens": {name: value},
            "ttl_ms": lifetime.as_millis() as u64,
        });
        self.request("workspace.report_metadata", params)
            .await
            .map(drop)
    }

    /// Shows a toast. `Some` is Herdr's reason for not showing it.
    pub async fn toast(&self, title: &str, body: &str) -> Result<Option<String>, Error> {
        let reply = self
            .request(
                "notification.show",
                json!({"title": title, "body": body, "sound": "request"}),
            )
            .await?;
        Ok((reply["shown"] == false)
            .then(|| reply["reason"].as_str().unwrap_or_default().to_owned()))
    }
}
