//! What differs between Firstmate's revisions. Each is looked for in the home, never told by
//! revision.

use crate::{Error, Home, Priority, backlog::Rules, files, home::Job, inbox::INBOX, task};
use fleet_proto::Recheck;
use std::{env, path::Path};

const FLEET_SNAPSHOT: &str = "fm-fleet-snapshot.sh";

const BACKLOG: &str = "data/backlog.md";

impl Home {
    /// Whether a script has the feature that these words name. On another host it is asked for its
    /// help.
    pub(crate) async fn script_offers(&self, script: &str, words: &str) -> Result<bool, Error> {
        if self.dir().is_some() {
            return Ok(self.script_mentions(script, words));
        }
        let help = self
            .run(Job::new(script, &["--help"], 20, Priority::Prompt))
            .await?;
        Ok(help.stdout.contains(words) || help.stderr.contains(words))
    }

    /// Which holds this home's Firstmate sets aside.
    pub fn hold_rules(&self) -> Rules {
        let script = files::read(&self.script_path(FLEET_SNAPSHOT)).unwrap_or_default();
        let age = env::var("FM_SNAPSHOT_UNDATED_HOLD_AGE_DAYS").ok();
        Rules::of(&script, age.as_deref())
    }

    /// The same for a home on another host, whose scripts can be run and not read.
    pub async fn ask_for_hold_rules(&self) -> Result<Rules, Error> {
        let help = Job::new(FLEET_SNAPSHOT, &["--help"], 20, Priority::Prompt);
        Ok(Rules::of(&self.run(help).await?.stdout, None))
    }

    /// Whether Firstmate itself finds the supervisor well. On Claude the watcher rests during a
    /// turn, so an old beat alone does not tell. A home that cannot be asked does not vouch for
    /// it.
    pub async fn vouches_for_supervisor(&self) -> bool {
        self.script_mentions(INBOX, "wake_consumer") && self.has_watcher(Priority::Background).await
    }

    /// Whether a home behind `fm-on.sh` is in away mode now.
    pub async fn ask_if_away(&self) -> Result<bool, Error> {
        let contract = self.read("state/.afk-contract", Priority::Prompt).await?;
        let flag = self.read("state/.afk", Priority::Prompt).await?;
        Ok(says_away(contract, flag, true))
    }

    /// Whether a reconcile request for this call waits for the owner.
    pub fn recheck_of(&self, key: &str) -> Recheck {
        let Some(requests) = self.dir().map(|dir| dir.join("state/reconcile-requests")) else {
            return Recheck::Unknown;
        };
        if !crate::is_safe_id(key) || !requests.is_dir() {
            Recheck::Unknown
        } else if requests.join(format!("{key}.request")).exists() {
            Recheck::Pending
        } else {
            Recheck::None
        }
    }

    /// Says so if tasks-axi keeps this home's tasks anywhere but in the file that the board reads.
    pub async fn backlog_elsewhere(&self) -> Option<String> {
        let own = self.read(".tasks.toml", Priority::Prompt).await;
        let mut sources = vec![(".tasks.toml", own.ok().flatten().unwrap_or_default())];
        if self.dir().is_some() {
            let forced = env::var("TASKS_AXI_BACKEND").unwrap_or_default();
            sources.insert(0, ("TASKS_AXI_BACKEND", format!("backend = {forced}")));
            let account = env::home_dir().unwrap_or_default();
            let usual = files::read(&account.join(".tasks-axi/config.toml"));
            sources.push(("~/.tasks-axi/config.toml", usual.unwrap_or_default()));
        }
        let first = |table: &str, key: &str| {
            let mut found = sources.iter();
            found.find_map(|(source, text)| Some((*source, setting(text, table, key)?)))
        };
        let (source, place) = match first("", "backend") {
            Some((source, backend)) if backend != "markdown" => (source, backend),
            _ => {
                first("markdown", "path").filter(|(_, path)| !Path::new(path).ends_with(BACKLOG))?
            }
        };
        Some(format!(
            "{source} keeps the tasks in {place}, and the board reads only {BACKLOG}, so calls \
             may be missing; ask its first mate for them"
        ))
    }
}

/// A text value of tasks-axi's settings, which like tasks-axi this reads line by line.
fn setting<'a>(text: &'a str, table: &str, key: &str) -> Option<&'a str> {
    let start = match table {
        "" => text,
        table => text.split_once(&format!("[{table}]"))?.1,
    };
    let lines = start
        .lines()
        .take_while(|it| !it.trim_start().starts_with('['));
    let value = lines
        .filter_map(|line| task::pairs(line).remove(key))
        .next()?;
    let value = value.split('#').next()?.trim().trim_matches(['"', '\'']);
    Some(value).filter(|value| !value.is_empty())
}

/// Whether the captain is away, so that Firstmate refuses a walk.
pub(crate) fn is_away(state: &Path, keeps_contracts: bool) -> bool {
    let read = |name: &str| files::read(&state.join(name)).ok();
    let is_catching_up = !keeps_contracts && state.join(".afk-return-catchup").exists();
    says_away(read(".afk-contract"), read(".afk"), keeps_contracts) || is_catching_up
}

fn says_away(contract: Option<String>, flag: Option<String>, keeps_contracts: bool) -> bool {
    match contract {
        Some(contract) => !contract.lines().any(|line| line.trim() == "mode: quiet"),
        None => flag.is_some_and(|it| !keeps_contracts || it.lines().next() != Some("quiet")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn away_is_read_by_the_rules_of_the_home() {
        for (file, text, with_contracts, without) in [
            (".afk-contract", "version: 2\n", true, true),
            (".afk-contract", "version: 2\nmode: quiet\n", false, false),
            (".afk", "1798280184\n", true, true),
            (".afk", "quiet\n", false, true),
            (".afk-return-catchup", "", false, true),
        ] {
            let state = tempfile::tempdir().unwrap();
            fs::write(state.path().join(file), text).unwrap();
            let found = [true, false].map(|contracts| is_away(state.path(), contracts));
            assert_eq!(found, [with_contracts, without], "{file} {text}");
        }
    }

    #[tokio::test]
    async fn tasks_that_are_kept_elsewhere_are_a_warning() {
        for (settings, place) in [
            ("backend = \"beads\" # new\r\n", Some("in beads")),
            ("[markdown]\npath = 'todo.md'", Some("in todo.md")),
            (
                "# backend = 'beads'\n[beads]\nbackend = 'x'\npath = 'y'",
                None,
            ),
            (
                "backend = 'markdown'\n[markdown]\npath = './data/backlog.md'",
                None,
            ),
        ] {
            let dir = tempfile::tempdir().unwrap();
            fs::write(dir.path().join(".tasks.toml"), settings).unwrap();
            let home = Home::new(dir.path(), dir.path(), Default::default());
            let warning = home.backlog_elsewhere().await;
            assert_eq!(warning.is_some(), place.is_some(), "{settings}");
            assert!(warning.unwrap_or_default().contains(place.unwrap_or("")));
        }
    }
}
