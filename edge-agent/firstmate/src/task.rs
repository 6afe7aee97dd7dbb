//! Reads one task's facts from `state/<id>.meta` and `state/<id>.status`.

use crate::{Error, Home, Priority, files, pulls, status};
use fleet_proto::{Task, text};
use std::{collections::HashMap, io, path::Path};

/// `key=value` lines, in which the last one wins.
pub(crate) fn pairs(text: &str) -> HashMap<&str, &str> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim(), value.trim()))
        .collect()
}

/// The task, and a warning for each of its files that is there and cannot be read.
pub(crate) fn read(home: &Path, id: &str, reader: &mut status::Reader) -> (Task, Vec<String>) {
    let mut warnings = Vec::new();
    let mut complain = |name: &str, error: io::Error| {
        if error.kind() != io::ErrorKind::NotFound {
            warnings.push(format!(
                "{name} cannot be read ({error}), so the task's questions may be missing; mend \
                 that file"
            ));
        }
    };
    let [meta, log] = ["meta", "status"].map(|ending| format!("state/{id}.{ending}"));
    let meta = files::read(&home.join(&meta)).map_err(|error| complain(&meta, error));
    let mut task = from_meta(&meta.unwrap_or_default());
    task.id = id.to_owned();
    task.pull = pulls::read(home, id).map(Box::new);
    match reader.read(&home.join(&log), &mut task) {
        Err(error) => complain(&log, error),
        Ok(false) => warnings.push(format!(
            "{log} has too many open questions to list; have some resolved"
        )),
        Ok(true) => {}
    }
    (task, warnings)
}

impl Home {
    /// What a task's status log says, in a home whose other files are out of sight.
    pub async fn task_from_log(
        &self,
        id: &str,
        kind: &str,
        priority: Priority,
    ) -> Result<Task, Error> {
        let log = self.read(&format!("state/{id}.status"), priority).await?;
        Ok(Task {
            id: id.into(),
            kind: kind.into(),
            ..status::parse(&log.unwrap_or_default(), kind)
        })
    }
}

pub(crate) fn from_meta(meta: &str) -> Task {
    let pairs = pairs(meta);
    let get = |key: &str| text::brief(pairs.get(key).unwrap_or(&""), 1000);
    let chosen = |key: &str| {
        Some(get(key))
            .filter(|value| value != "default")
            .unwrap_or_default()
    };
    Task {
        harness: get("harness"),
        model: chosen("model"),
        effort: chosen("effort"),
        kind: Some(get("kind"))
            .filter(|kind| !kind.is_empty())
            .unwrap_or_else(|| "ship".into()),
        mode: get("mode"),
        worktree: get("worktree"),
        pr: get("pr"),
        started_at: get("spawn_gen")
            .trim_start_matches('s')
            .split('.')
            .next()
            .and_then(|epoch| epoch.parse().ok())
            .unwrap_or(0),
        herdr_session: get("herdr_session"),
        herdr_pane: get("herdr_pane_id"),
        core_terminal: if get("backend") == "hc" {
            get("window")
        } else {
            String::new()
        },
        ..Task::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_last_value_wins_however_the_file_is_saved(
            first in "[a-z=]{0,6}",
            last in "[a-zé=/]{0,6}",
        ) {
            let meta = format!(
                "\u{feff}worktree={first}\r\n\r\n worktree = {last} \r\n\
                 model=default\nspawn_gen=s1700.42.1"
            );
            let task = from_meta(&text::decode(meta.as_bytes()));
            let (worktree, kind) = (last, "ship".into());
            prop_assert_eq!(task, Task { worktree, kind, started_at: 1700, ..Task::default() });
        }
    }
}
