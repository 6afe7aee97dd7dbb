//! What can be set, and where Fleet Deck keeps its files.

mod file;
mod layers;
#[cfg(test)]
pub(crate) mod tests;

use fleet_model::{board::Policy, events::Topic, needs::Kind};
use fleet_proto::{Pace, short_hash};
use serde::Deserialize;
use std::{collections::BTreeMap, path::PathBuf};
use url::Url;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadSettings(pub String);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    pub(crate) read_only: bool,
    pub(crate) controls: bool,
    pub(crate) homes_only: bool,
    pub wake_owner: bool,
    pub hide_answered_calls: bool,
    pub(crate) answer_match: AnswerMatch,
    pub show_landed: bool,
    pub landed_limit: usize,
    pub all_rows: bool,
    pub wheel_rows: usize,
    /// How long a decision on the board waits, and can be undone.
    pub undo_secs: u32,
    first_mate_secs: u32,
    pub(crate) history_days: u32,
    tick_secs: f64,
    agent_stats_secs: Option<f64>,
    bearings_secs: f64,
    bearings_timeout: f64,
    pub debug_log: Option<PathBuf>,
    pub(crate) ssh_config: Option<PathBuf>,
    pub(crate) ssh_client: SshClient,
    /// The web address of the repository whose releases have the agents.
    pub(crate) repository: Option<String>,
    /// Whether logins are kept in the OS keyring, where there is one.
    pub keyring: bool,
    /// The team server to use in place of collecting here.
    pub server: Option<String>,
    pub(crate) home: Vec<HomeSettings>,
    pub notify: NotifySettings,
    pub serve: ServeSettings,
    pub web: WebSettings,
    #[serde(skip)]
    pub(crate) surroundings: Surroundings,
    /// What was wrong with a setting that was then left at its default.
    #[serde(skip)]
    pub(crate) notices: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: 1,
            read_only: false,
            controls: false,
            homes_only: false,
            wake_owner: true,
            hide_answered_calls: true,
            answer_match: AnswerMatch::Generated,
            show_landed: true,
            landed_limit: 10,
            all_rows: false,
            wheel_rows: 3,
            undo_secs: 5,
            first_mate_secs: 600,
            history_days: 90,
            tick_secs: 2.0,
            agent_stats_secs: None,
            bearings_secs: 20.0,
            bearings_timeout: 180.0,
            debug_log: None,
            ssh_config: None,
            ssh_client: SshClient::Auto,
            repository: None,
            keyring: true,
            server: None,
            home: Vec::new(),
            notify: NotifySettings::default(),
            serve: ServeSettings::default(),
            web: WebSettings::default(),
            surroundings: Surroundings::default(),
            notices: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnswerMatch {
    Generated,
    Content,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SshClient {
    Auto,
    Builtin,
    System,
}

/// With a path it adds a home. Without one it sets options for the home that has this label.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HomeSettings {
    pub(crate) label: String,
    pub(crate) path: String,
    pub(crate) root: String,
    pub(crate) host: String,
    pub(crate) read_only: bool,
    pub(crate) controls: Option<bool>,
    pub(crate) may_sleep: bool,
    pub(crate) first_mate_pane: String,
}

/// What to notify of.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub(crate) enum Wanted {
    EveryNeed,
    One(Topic),
}

impl TryFrom<String> for Wanted {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match Topic::parse(&word) {
            Some(topic) => Ok(Self::One(topic)),
            None if word == "needs" => Ok(Self::EveryNeed),
            None => {
                let known = fleet_model::words::join(Topic::all().map(Topic::word), ", ");
                Err(format!("{word:?} is none of needs, {known}"))
            }
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotifySettings {
    pub(crate) on: Vec<Wanted>,
    pub(crate) herdr: bool,
    pub(crate) bell: bool,
    pub(crate) command: String,
}

impl NotifySettings {
    pub fn topics(&self) -> Vec<Topic> {
        let topics = self.on.iter().flat_map(|wanted| match wanted {
            Wanted::EveryNeed => Kind::all().map(Topic::Need).chain([Topic::Chat]).collect(),
            Wanted::One(topic) => vec![*topic],
        });
        topics.collect()
    }
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self {
            on: vec![Wanted::EveryNeed],
            herdr: true,
            bell: true,
            command: String::new(),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeSettings {
    pub listen: Option<String>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSettings {
    /// Where browsers reach the board, if that is not its loopback address.
    pub url: Option<Url>,
    pub behind_proxy: bool,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// Push services besides those of the well-known browsers.
    pub push_services: Vec<Url>,
    /// The address of a topic.
    pub ntfy: Option<Url>,
    pub ntfy_token: String,
    pub ntfy_text: bool,
    /// Tailscale serves it, and only to its user's own network.
    #[serde(skip)]
    pub is_for_a_tailnet: bool,
}

/// The environment, read once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings {
    pub(crate) account: PathBuf,
    pub(crate) config: PathBuf,
    pub(crate) state: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) variables: BTreeMap<String, String>,
}

impl Settings {
    /// The name under which this account's actions are recorded.
    pub fn account_name(&self) -> &str {
        let user = self.surroundings.variables.get("USER");
        user.map_or("the captain", String::as_str)
    }
}

impl Surroundings {
    fn find() -> Result<Self, BadSettings> {
        use etcetera::BaseStrategy;
        let base = etcetera::base_strategy::Xdg::new()
            .map_err(|error| BadSettings(format!("{error}; set HOME")))?;
        let text = |text: std::ffi::OsString| text.to_string_lossy().trim().to_owned();
        Ok(Self {
            account: base.home_dir().into(),
            config: base.config_dir().join("fleet-deck"),
            state: base
                .state_dir()
                .unwrap_or_else(|| base.data_dir())
                .join("fleet-deck"),
            cache: base.cache_dir().join("fleet-deck"),
            variables: std::env::vars_os()
                .map(|(name, value)| (text(name), text(value)))
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        })
    }

    /// A file of Captain's Deck's config folder, or of the one that Herdr gives this plugin.
    pub(crate) fn old_file(&self, name: &str) -> Option<PathBuf> {
        let given = |name: &str| self.variables.get(name).map(PathBuf::from);
        let herdr = [
            given("HERDR_CONFIG_DIR"),
            Some(self.config.with_file_name("herdr")),
            Some(self.account.join(".config/herdr")),
        ];
        let old = herdr
            .into_iter()
            .flatten()
            .map(|dir| dir.join("plugins/config/herdr-firstmate-flow"));
        given("HERDR_PLUGIN_CONFIG_DIR")
            .into_iter()
            .chain(old)
            .map(|dir| dir.join(name))
            .find(|file| file.exists())
    }

    /// A path as a user types it.
    pub(crate) fn expand(&self, path: &str) -> PathBuf {
        let path = path.trim();
        let inside = ["~/", "$HOME/"]
            .iter()
            .find_map(|start| path.strip_prefix(start));
        let path = inside.map_or_else(|| PathBuf::from(path), |inside| self.account.join(inside));
        std::path::absolute(&path)
            .unwrap_or(path)
            .components()
            .collect()
    }
}

impl Settings {
    /// Reads the variables, `config.toml` and Captain's Deck's files.
    pub fn load() -> Result<Self, BadSettings> {
        layers::merge(Surroundings::find()?)
    }

    pub fn config_file(&self) -> PathBuf {
        self.surroundings.config.join("config.toml")
    }

    /// Where receipts, drafts and logins are kept.
    pub fn state_dir(&self) -> PathBuf {
        self.surroundings.state.clone()
    }

    /// Where a team server keeps its certificate, tokens, receipts and audit log.
    pub fn server_dir(&self) -> PathBuf {
        self.state_dir().join("server")
    }

    /// Where this account keeps its records of the board in use: its own, or a team server's.
    pub(crate) fn records_dir(&self) -> PathBuf {
        match &self.server {
            Some(address) => self
                .state_dir()
                .join(format!("team-{}", short_hash(&[address]))),
            None => self.state_dir(),
        }
    }

    /// The same for two processes that find the same homes, and may do the same in them.
    pub(crate) fn fingerprint(&self) -> String {
        let is_ours = |name: &&String| name.starts_with("FLEET_DECK_") || name.starts_with("FM_");
        let variables = self.surroundings.variables.iter();
        let variables: Vec<_> = variables.filter(|(name, _)| is_ours(name)).collect();
        let read = (&self.home, self.read_only, self.controls, self.homes_only);
        short_hash(&[&format!("{variables:?} {read:?}")])
    }

    pub(crate) fn policy(&self) -> Policy {
        Policy {
            new_card_is_a_new_call: self.answer_match == AnswerMatch::Generated,
            tells_first_mate: self.wake_owner,
            patience_secs: self.first_mate_secs.into(),
        }
    }

    pub(crate) fn pace(&self) -> Pace {
        let tick = self.tick_secs.clamp(0.25, 60.0);
        Pace {
            rest_secs: self.bearings_secs.clamp(2.0, 3600.0) as u32,
            timeout_secs: self.bearings_timeout.max(5.0) as u32,
            tick_ms: (tick * 1000.0) as u32,
            stats_ms: (self.agent_stats_secs.unwrap_or(tick).clamp(1.0, 30.0) * 1000.0) as u32,
            all_rows: self.all_rows,
        }
    }
}
