//! The browsers that are paired, and the links that can pair one. Only hashes of secrets are kept.

use crate::push::Preferences;
use anyhow::{Context, Result, bail, ensure};
use fleet_engine::{Settings, Tokens, json, json_file};
use fleet_model::{access::Grant, words};
use fleet_proto::{now, random_hex, sha256};
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

const PAIRING_SECS: i64 = 600;
const MOST_DEVICES: usize = 200;

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Device {
    pub(crate) id: String,
    hash: String,
    /// On a shared name, the hash of the key that it must show as well. See `enter.js`.
    pub(crate) key_hash: String,
    /// Such as `Asia/Tokyo`, as of its last open page.
    pub(crate) zone: String,
    /// The hash of the team's token that it acts as. Empty for a lone captain's.
    pub(crate) token: String,
    pub(crate) name: String,
    pub(crate) paired_at: i64,
    /// When a page was last open on it, to the minute.
    pub(crate) looked_at: i64,
    /// The start of its last long gap between looks.
    pub(crate) away_since: i64,
    pub(crate) has_read_away: bool,
    pub(crate) push: Preferences,
}

impl Device {
    /// For one that has not said its zone, the offset that came with its quiet hours stands in.
    pub(crate) fn time_zone(&self) -> TimeZone {
        let offset = || Offset::from_seconds(i32::from(self.push.offset_minutes) * 60);
        TimeZone::get(&self.zone)
            .or_else(|_| offset().map(TimeZone::fixed))
            .unwrap_or(TimeZone::UTC)
    }
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
struct Pairing {
    hash: String,
    token: String,
    expires_at: i64,
    /// The id of the device that made it. Empty for a command's.
    #[serde(default)]
    made_by: String,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Stored {
    /// Where the board was last served, which is where a link leads.
    pub(crate) url: String,
    /// Browsers share cookies between the ports of a host, so each board names its own.
    pub(crate) cookie_name: String,
    /// The key by which push services know this server.
    pub(crate) push_key: String,
    pairings: Vec<Pairing>,
    pub(crate) devices: Vec<Device>,
}

/// A device whose token still stands.
#[derive(Clone, PartialEq)]
pub(crate) struct Member {
    pub(crate) device: Device,
    pub(crate) grant: Grant,
}

impl Member {
    pub(crate) fn has_secret(&self, hash: &str) -> bool {
        self.device.hash == hash
    }
}

/// Whose browsers they are.
#[derive(Clone)]
enum Owner {
    /// A lone captain, by name.
    Account(String),
    Team(Arc<Tokens>),
}

/// The browsers of one account, or of one team.
#[derive(Clone)]
pub struct Devices {
    pub(crate) dir: PathBuf,
    owner: Owner,
}

impl Devices {
    pub fn of_account(settings: &Settings) -> Self {
        Self {
            dir: settings.state_dir(),
            owner: Owner::Account(settings.account_name().into()),
        }
    }

    pub fn of_team(settings: &Settings) -> Self {
        let dir = settings.server_dir();
        Self {
            owner: Owner::Team(Tokens::new(&dir).into()),
            dir,
        }
    }

    pub(crate) fn is_team(&self) -> bool {
        matches!(self.owner, Owner::Team(_))
    }

    fn file(&self) -> PathBuf {
        self.dir.join("devices.json")
    }

    /// Changes when the members may have.
    pub(crate) fn stamps(&self) -> [Option<u64>; 2] {
        [self.file(), self.dir.join("tokens.json")].map(|file| fleet_os::files::stamp(&file))
    }

    fn grant(&self, token: &str) -> Result<Option<Grant>> {
        Ok(match &self.owner {
            Owner::Account(name) => Some(Grant::for_everything(name)),
            Owner::Team(tokens) => {
                let tokens = tokens.current()?;
                tokens
                    .iter()
                    .find(|it| it.hash == token)
                    .map(|it| it.grant.clone())
            }
        })
    }

    /// Blocks.
    pub(crate) fn members(&self) -> Result<Vec<Member>> {
        let stored: Stored = json_file::read(&self.file())?.unwrap_or_default();
        let mut members = Vec::new();
        for device in stored.devices {
            members.extend(
                self.grant(&device.token)?
                    .map(|grant| Member { device, grant }),
            );
        }
        Ok(members)
    }

    /// Nothing is written if `change` fails or changes nothing.
    pub(crate) async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Stored) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (lock, file) = (json_file::lock(&self.file()).await?, self.file());
        let changed = tokio::task::spawn_blocking(move || {
            let before: Stored = json_file::read(&file)?.unwrap_or_default();
            let mut stored = before.clone();
            let result = change(&mut stored)?;
            if stored != before {
                json_file::write(&file, &stored)?;
            }
            drop(lock);
            Ok(result)
        });
        changed.await?
    }

    /// A link that pairs one browser. On a team's board it acts as the token with this name.
    pub async fn pairing_link(&self, token_name: Option<&str>) -> Result<String> {
        let (Owner::Team(tokens), Some(name)) = (&self.owner, token_name) else {
            return self.link_for(String::new(), String::new()).await;
        };
        let tokens = tokens.current()?;
        let token = tokens
            .iter()
            .find(|it| it.grant.name.eq_ignore_ascii_case(name));
        let token = token.with_context(|| {
            format!("there is no token named {name:?}; `aggregator token add` makes one")
        })?;
        token.grant.may_watch()?;
        self.link_for(token.hash.clone(), String::new()).await
    }

    pub(crate) async fn link_for(&self, token: String, made_by: String) -> Result<String> {
        self.change(|stored| {
            ensure!(
                !stored.url.is_empty(),
                "no board has been served to browsers yet; start `deck web` or \
                 `aggregator serve --web ADDR`"
            );
            let code = random_hex(16);
            stored.pairings.retain(|pairing| pairing.expires_at > now());
            stored.pairings.push(Pairing {
                hash: sha256(&code),
                token,
                expires_at: now() + PAIRING_SECS,
                made_by,
            });
            Ok(format!("{}/pair/{code}", stored.url))
        })
        .await
    }

    /// Makes links lead to this listener, before anything is served there.
    pub async fn note_address(&self, listener: &crate::Listener) -> Result<()> {
        let url = listener.address.origin();
        self.change(|stored| {
            stored.url = url;
            Ok(())
        })
        .await
    }

    pub(crate) async fn can_pair(&self, code: &str) -> Result<bool> {
        let hash = sha256(code);
        self.change(move |stored| {
            Ok(stored
                .pairings
                .iter()
                .any(|it| it.hash == hash && it.expires_at > now()))
        })
        .await
    }

    /// Uses a link's code up, and gives the new device's secret. `None` if the code is of no use.
    /// The device whose id is `replaced` is the same browser, and goes. The same `attempt`
    /// again, as of a double tap, gives the same device.
    pub(crate) async fn pair(
        &self,
        code: &str,
        attempt: &str,
        name: String,
        replaced: Option<String>,
    ) -> Result<Option<String>> {
        let (hash, devices) = (sha256(code), self.clone());
        let secret = sha256(format!("{code} {attempt}"));
        self.change(move |stored| {
            let is_just_paired =
                |it: &Device| it.hash == sha256(&secret) && now() - it.paired_at < PAIRING_SECS;
            if stored.devices.iter().any(is_just_paired) {
                return Ok(Some(secret));
            }
            let is_it = |pairing: &mut Pairing| pairing.hash == hash && pairing.expires_at > now();
            let Some(Pairing { token, .. }) = stored.pairings.extract_if(.., is_it).next() else {
                return Ok(None);
            };
            if devices.grant(&token)?.is_none() {
                return Ok(None);
            }
            stored.devices.retain(|it| {
                Some(&it.id) != replaced.as_ref() && !matches!(devices.grant(&it.token), Ok(None))
            });
            ensure!(
                stored.devices.len() < MOST_DEVICES,
                "{MOST_DEVICES} devices are paired; revoke one first"
            );

            stored.devices.push(Device {
                id: random_hex(4),
                hash: sha256(&secret),
                token,
                name,
                paired_at: now(),
                ..Device::default()
            });
            Ok(Some(secret))
        })
        .await
    }

    pub async fn revoke(&self, id: &str) -> Result<()> {
        self.remove(id, true).await
    }

    /// One that is revoked by another could have made a link by which to come back.
    pub(crate) async fn remove(&self, id: &str, with_its_links: bool) -> Result<()> {
        let id = id.trim().to_lowercase();
        self.change(move |stored| {
            let Some(place) = stored.devices.iter().position(|it| it.id == id) else {
                bail!("no device has the id {id:?}; list the devices to see theirs");
            };
            stored.devices.remove(place);
            stored
                .pairings
                .retain(|it| !(with_its_links && it.made_by == id));
            Ok(())
        })
        .await
    }

    /// Lists the devices on stdout.
    pub fn print(&self, as_json: bool) -> Result<()> {
        let (members, mut out) = (self.members()?, io::stdout());
        if as_json {
            let describe = |Member { device, grant }: &Member| {
                json!({
                    "id": device.id,
                    "name": device.name,
                    "who": grant.name,
                    "paired_at": json::time(device.paired_at),
                    "last_seen": json::time(device.looked_at),
                    "push": device.push.subscription.is_some(),
                })
            };
            let devices: Vec<_> = members.iter().map(describe).collect();
            return Ok(writeln!(
                out,
                "{}",
                json!({"schema": json::SCHEMA, "devices": devices})
            )?);
        }
        if members.is_empty() {
            writeln!(out, "No browser is paired.")?;
        }
        for Member { device, grant } in members {
            let seen = words::since(device.looked_at.max(device.paired_at), now());
            writeln!(
                out,
                "{}  {} · {} · last seen {seen} ago",
                device.id, device.name, grant.name
            )?;
        }
        Ok(())
    }
}
