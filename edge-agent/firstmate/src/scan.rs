//! A cheap look at the files that bearings depend on, by which a change is noticed.

pub use crate::status::Reader as LogReader;
use crate::{Home, facilities, files, pulls, task};
pub use fleet_os::files::stamp;
use fleet_proto::Task;
use std::{
    collections::BTreeMap,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::fs::MetadataExt,
    path::Path,
};

const AWAY_FLAGS: [&str; 3] = [".afk", ".afk-contract", ".afk-return-catchup"];
/// What is said about a call outside the backlog. Any entry of these folders matters.
const CALL_FOLDERS: [&str; 2] = ["decision-cards", "reconcile-requests"];
const AWAY_CONTRACTS: &str = "fm-afk-contract.sh";
const TASK_ENDINGS: [&str; 4] = [".meta", ".status", ".busy-state", ".busy-gen"];

const INBOX_FOLDERS: [&str; 3] = ["state/inbox", "state/inbox/handled", "state/inbox/.replies"];

/// The folders of a home whose entries are watched.
pub const FOLDERS: [&str; 3] = ["data", "state", "state/decision-cards"];

/// Those that only a later Firstmate has.
pub const LATE_FOLDERS: [&str; 4] = [
    "state/reconcile-requests",
    INBOX_FOLDERS[0],
    INBOX_FOLDERS[1],
    INBOX_FOLDERS[2],
];

/// Whether a change to an entry of this name can change the bearings. The supervisor rewrites
/// many others every few seconds.
pub fn matters(name: &str) -> bool {
    let of_task = TASK_ENDINGS.iter().any(|ending| name.ends_with(ending));
    ["backlog.md", "done-archive.md", "inbox"].contains(&name)
        || AWAY_FLAGS.contains(&name)
        || CALL_FOLDERS.contains(&name)
        || (of_task && !name.starts_with('.'))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scan {
    /// Changes when the backlog pass could give other rows.
    pub backlog: u64,
    pub backlog_at: i64,
    /// For each task, a value that changes when its state could have.
    pub tasks: BTreeMap<String, u64>,
    pub away: bool,
    /// The supervisor's watcher has beaten within 300 s.
    pub supervised: bool,
}

/// For a home that is its own root.
pub fn scan(home: &Path) -> Scan {
    scan_with(home, home.join("bin").join(AWAY_CONTRACTS).exists())
}

impl Home {
    /// `None` for a home on another host.
    pub fn scan(&self) -> Option<Scan> {
        let keeps_contracts = self.script_path(AWAY_CONTRACTS).exists();
        Some(scan_with(self.dir()?, keeps_contracts))
    }

    /// Whether the home in this folder is in away mode, by the rules of this one's Firstmate.
    pub fn finds_away(&self, folder: &Path) -> bool {
        facilities::is_away(
            &folder.join("state"),
            self.script_path(AWAY_CONTRACTS).exists(),
        )
    }

    /// The process that the home's session lock names. It may be dead, or anyone's.
    pub fn lock_holder(&self) -> Option<u32> {
        files::read(&self.dir()?.join("state/.lock"))
            .ok()?
            .trim()
            .parse()
            .ok()
    }

    /// Whether the task's harness writes down when it starts and stops work.
    pub fn has_busy_record(&self, task: &str) -> bool {
        let record = self
            .dir()
            .map(|it| it.join(format!("state/{task}.busy-state")));
        record.is_some_and(|record| record.exists())
    }
}

fn scan_with(home: &Path, keeps_contracts: bool) -> Scan {
    let state = home.join("state");
    let written = |path: &Path| fs::metadata(path).map_or(0, |about| about.mtime());
    let now = fleet_proto::now();
    let tasks = fs::read_dir(&state)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| {
            let name = entry.file_name();
            let id = name
                .to_str()?
                .strip_suffix(".meta")
                .filter(|id| crate::is_safe_id(id))?;
            let file = |ending: &str| state.join(format!("{id}{ending}"));
            // The rest of this file changes with every turn of the agent.
            let busy = files::read(&file(".busy-state")).unwrap_or_default();
            let busy = busy
                .split_whitespace()
                .find(|word| word.starts_with("state="));
            Some((
                id.to_owned(),
                hash((
                    [".meta", ".status", ".busy-gen"].map(|ending| stamp(&file(ending))),
                    stamp(&pulls::file(home, id)),
                    busy,
                )),
            ))
        });
    let backlog = home.join("data/backlog.md");
    // A hold may run out at midnight, UTC.
    let day = now / 86_400;
    Scan {
        backlog: hash((
            stamp(&backlog),
            stamp(&home.join(crate::backlog::ARCHIVE)),
            CALL_FOLDERS.map(|it| stamp(&state.join(it))),
            day,
        )),
        backlog_at: written(&backlog),
        tasks: tasks.collect(),
        away: facilities::is_away(&state, keeps_contracts),
        supervised: now - written(&state.join(".last-watcher-beat")) <= 300,
    }
}

/// What the task's meta file says, without reading its log.
pub fn meta(home: &Path, id: &str) -> Task {
    let meta = files::read(&home.join(format!("state/{id}.meta")));
    Task {
        id: id.into(),
        ..task::from_meta(&meta.unwrap_or_default())
    }
}

/// The head of the task's pull request, as Firstmate last saw it. Empty if it has not.
pub fn pull_head(home: &Path, id: &str) -> String {
    let meta = files::read(&home.join(format!("state/{id}.meta"))).unwrap_or_default();
    let facts = task::pairs(&meta);
    let is_its_own = |it: &fleet_proto::Pull| {
        !it.head.is_empty() && facts.get("pr").is_none_or(|url| *url == it.url)
    };
    let seen = pulls::read(home, id)
        .filter(is_its_own)
        .map(|pull| pull.head);
    seen.unwrap_or_else(|| facts.get("pr_head").copied().unwrap_or_default().into())
}

/// With a warning for each of the task's files that cannot be read. `log` is the one that read it
/// last, or a new one.
pub fn task(home: &Path, id: &str, log: &mut LogReader) -> (Task, Vec<String>) {
    task::read(home, id, log)
}

/// Changes when the first mate acknowledges a note or replies to one. 0 for a home with no inbox.
pub fn inbox_stamp(home: &Path) -> u64 {
    match INBOX_FOLDERS.map(|folder| stamp(&home.join(folder))) {
        [None, ..] => 0,
        stamps => hash(stamps),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_turn_and_the_supervisors_beat_change_nothing() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("state")).unwrap();
        let write = |name: &str, text: &str| {
            fs::write(home.path().join("state").join(name), text).unwrap();
            scan(home.path()).tasks
        };
        write("a.meta", "");
        let busy = write("a.busy-state", "v1 seq=1 state=busy");
        assert_eq!(write("a.busy-state", "v1 seq=2 state=busy"), busy);
        for noise in [
            ".last-watcher-beat",
            ".hash-a.status",
            "a.turn-ended",
            "a.meta.tmp.1",
        ] {
            assert!(!matters(noise));
            assert_eq!(write(noise, "1"), busy);
        }
        assert_ne!(write("a.busy-state", "v1 seq=3 state=idle"), busy);
    }
}
