//! Checks that a home has the tools that Firstmate needs, and every surface that we read.

use crate::{
    Error, Home, Priority,
    backlog::Backlog,
    bearings, cards, files,
    home::{Job, SNAPSHOT},
    intake::HOLD,
    path, scan,
    sending::SEND,
    status, task,
};
use fleet_proto::Check;
use std::path::Path;

const DRIFT_FIX: &str = "upgrade Fleet Deck, or check out the Firstmate revision that last passed";
const SCRIPTS: [&str; 6] = [
    SNAPSHOT,
    "fm-crew-state.sh",
    HOLD,
    SEND,
    "fm-peek.sh",
    "fm-control.sh",
];
/// Scripts that not every revision has, and which may need tools of their own.
const LATE_SCRIPTS: [&str; 3] = [REASON_LIBRARY, "fm-fleet-snapshot.sh", "fm-inbox.sh"];
const REASON_LIBRARY: &str = "fm-hold-reason-lib.sh";
const INSTALL_TASKS_AXI: &str = "npm install --global --prefix ~/.local tasks-axi@latest";
const TOOLS: [(&str, &str); 7] = [
    ("perl", "apt-get install perl (or brew install perl)"),
    (
        "python3",
        "apt-get install python3 (or brew install python)",
    ),
    ("bash", "apt-get install bash (or brew install bash)"),
    ("jq", "apt-get install jq (or brew install jq)"),
    ("git", "apt-get install git (or brew install git)"),
    ("node", "apt-get install nodejs (or brew install node)"),
    ("tasks-axi", INSTALL_TASKS_AXI),
];

fn contract(name: &str, missing: &[String], fine: &str) -> Check {
    match missing {
        [] => Check::pass(name, fine),
        _ => Check::fail(name, format!("missing: {}", missing.join(", ")), DRIFT_FIX),
    }
}

impl Home {
    pub async fn checkup(&self) -> Vec<Check> {
        if let Err(error) = self.check() {
            return vec![Check::fail(
                "home",
                error,
                "correct its path in config.toml, homes.conf or data/secondmates.md",
            )];
        }
        let backlog = self.read("data/backlog.md", Priority::Prompt).await;
        if let Err(error @ Error::NotStarted(_)) = backlog {
            return vec![Check::fail("scripts", error, "mend what it names")];
        }
        let mut checks = vec![self.check_snapshot().await, self.check_intake().await];
        if let Some(dir) = self.dir() {
            let absent = SCRIPTS
                .iter()
                .filter(|script| !self.script_path(script).is_file());
            checks.push(contract(
                "scripts",
                &absent
                    .map(|script| format!("bin/{script}"))
                    .collect::<Vec<_>>(),
                "all there",
            ));
            checks.push(contract(
                "files",
                &file_faults(dir),
                "meta keys, status lines and decision cards read",
            ));
            checks.extend(self.hindrances());
            checks.extend(self.check_tools(dir));
            checks.extend(self.check_perl().await);
            checks.extend(self.check_tasks_axi_version().await);
        }
        checks.extend(self.check_backlog(backlog).await);
        checks
    }

    async fn check_snapshot(&self) -> Check {
        let mut job = Job::new(
            SNAPSHOT,
            &["--json", "--fields", "paths"],
            180,
            Priority::Prompt,
        );
        job.env = vec![
            ("FM_SSH_BIN", "/usr/bin/false".into()),
            ("FM_SNAPSHOT_SECONDMATE_TIMEOUT", "1".into()),
        ];
        let scratch = crate::passes::scratch();
        if let Ok(dir) = &scratch {
            job.env.push(("FM_SNAPSHOT_CACHE_DIR", dir.path().into()));
        }
        match self
            .stdout(job)
            .await
            .and_then(|text| bearings::json(&text))
        {
            Err(Error::Away) => Check::pass("snapshot", "not checked: the home is in away mode"),
            Err(error) => Check::fail(
                "snapshot",
                error,
                format!("run `bin/{SNAPSHOT} --json` in the home, and mend what it reports"),
            ),
            Ok(snapshot) => {
                let mut missing = Vec::new();
                if snapshot["schema"] != "fm-bearings.v1" {
                    missing.push("schema fm-bearings.v1".to_owned());
                }
                let extras: [(&str, &[&str]); 2] =
                    [("paths", &["id", "worktree"]), ("omitted", &["surface"])];
                for (section, fields) in bearings::SECTIONS.into_iter().chain(extras) {
                    let Some(rows) = snapshot[section].as_array() else {
                        missing.push(section.to_owned());
                        continue;
                    };
                    let absent = fields
                        .iter()
                        .filter(|field| rows.iter().any(|row| row.get(field).is_none()));
                    missing.extend(absent.map(|field| format!("{section}[].{field}")));
                }
                contract("snapshot", &missing, "every section and field is there")
            }
        }
    }

    async fn check_intake(&self) -> Check {
        let help = match self
            .run(Job::new(HOLD, &["--help"], 20, Priority::Prompt))
            .await
        {
            Ok(output) => output.stdout + &output.stderr,
            Err(error) => return Check::fail("intake", error, DRIFT_FIX),
        };
        let missing: Vec<String> = ["answers", "--source"]
            .iter()
            .filter(|word| !help.contains(*word))
            .map(|word| format!("{HOLD} {word}"))
            .collect();
        let can = [
            ("reconcile", help.contains("reconcile-requests")),
            (
                "wakes the owner",
                self.script_mentions(HOLD, "wake_answer_owner()"),
            ),
            (
                "--fire-and-forget",
                self.script_mentions(SEND, "--fire-and-forget"),
            ),
            ("--stdin", self.script_mentions("fm-on.sh", "--stdin")),
        ];
        let can = can.map(|(what, has)| format!("{what}: {}", if has { "yes" } else { "no" }));
        contract(
            "intake",
            &missing,
            &format!("takes answers; {}", can.join(", ")),
        )
    }

    fn check_tools(&self, dir: &Path) -> Vec<Check> {
        let path = self.search_path();
        let mut needed: Vec<(&str, &str)> = TOOLS
            .into_iter()
            .filter(|(tool, _)| self.uses(tool))
            .collect();
        let metas: Vec<String> = path::find(dir, "state/*.meta")
            .iter()
            .filter_map(|meta| files::read(meta).ok())
            .collect();
        let local = || {
            metas
                .iter()
                .map(|meta| task::pairs(meta))
                .filter(|meta| !meta.contains_key("remote_host"))
        };
        for (backend, fix) in [
            ("tmux", "apt-get install tmux (or brew install tmux)"),
            ("herdr", "install Herdr in ~/.local/bin"),
        ] {
            if local().any(|meta| *meta.get("backend").unwrap_or(&"tmux") == backend)
                && self.uses(backend)
            {
                needed.push((backend, fix));
            }
        }
        let absent = needed
            .iter()
            .filter(|(tool, _)| path::program(&path, tool).is_none());
        let mut checks: Vec<Check> = absent
            .map(|(tool, fix)| Check::fail("tools", format!("{tool} is not on the PATH"), fix))
            .collect();
        if checks.is_empty() {
            let names: Vec<&str> = needed.iter().map(|(tool, _)| *tool).collect();
            let found = if names.is_empty() {
                "its scripts need none".into()
            } else {
                format!("found {}", names.join(", "))
            };
            checks.push(Check::pass("tools", found));
        }
        checks
    }

    /// Whether this revision's scripts name the tool. tasks-axi runs on Node.
    fn uses(&self, tool: &str) -> bool {
        let tool = if tool == "node" { "tasks-axi" } else { tool };
        // Older scripts name these two only as one of several ways to do something.
        let scripts: &[&str] = match tool {
            "perl" => &[REASON_LIBRARY],
            "python3" => &["fm-inbox.sh"],
            _ => &SCRIPTS,
        };
        scripts
            .iter()
            .any(|script| self.script_mentions(script, tool))
    }

    async fn check_backlog(&self, read: Result<Option<String>, Error>) -> Vec<Check> {
        let mut problems = match read {
            Ok(text) => Backlog::parse(&text.unwrap_or_default())
                .warnings()
                .to_vec(),
            Err(error) => vec![error.to_string()],
        };
        problems.extend(self.backlog_elsewhere().await);
        if problems.is_empty() {
            return vec![Check::pass("backlog", "every hold can be answered")];
        }
        let failed = |problem| Check::fail("backlog", problem, "mend what it names");
        problems.iter().map(failed).collect()
    }

    /// Some systems ship a Perl without its standard modules.
    async fn check_perl(&self) -> Option<Check> {
        let mut scripts = LATE_SCRIPTS.iter().chain(&SCRIPTS);
        if !scripts.any(|script| self.script_mentions(script, "JSON::PP")) {
            return None;
        }
        let loaded = self.run_tool("perl", &["-MJSON::PP", "-e", "1"]).await?;
        (loaded.code != Some(0)).then(|| {
            let fix = "apt-get install perl (or cpan JSON::PP)";
            Check::fail("tools", "perl lacks JSON::PP", fix)
        })
    }

    async fn check_tasks_axi_version(&self) -> Option<Check> {
        let library = files::read(&self.script_path("fm-tasks-axi-lib.sh")).ok()?;
        let least = *task::pairs(&library).get("FM_TASKS_AXI_MIN")?;
        let said = self.run_tool("tasks-axi", &["--version"]).await?.stdout;
        let found = said.split_whitespace().last()?;
        (path::version_numbers(found) < path::version_numbers(least)).then(|| {
            let problem = format!("tasks-axi is {found}, and this Firstmate needs {least}");
            Check::fail("tools", problem, INSTALL_TASKS_AXI)
        })
    }
}

fn file_faults(dir: &Path) -> Vec<String> {
    let mut missing = Vec::new();
    for id in scan::scan(dir).tasks.keys() {
        let read = |ending: &str| {
            files::read(&dir.join(format!("state/{id}.{ending}"))).unwrap_or_default()
        };
        let (meta, log) = (read("meta"), read("status"));
        let meta = task::pairs(&meta);
        let herdr =
            (meta.get("backend") == Some(&"herdr")).then_some(["herdr_session", "herdr_pane_id"]);
        let keys = ["worktree", "harness"]
            .into_iter()
            .chain(herdr.into_iter().flatten());
        missing.extend(
            keys.filter(|key| !meta.contains_key(key))
                .map(|key| format!("{key}= in state/{id}.meta")),
        );
        if !log.trim().is_empty() && log.lines().all(|line| status::event(line).verb.is_empty()) {
            missing.push(format!("a `verb: note` line in state/{id}.status"));
        }
    }
    for file in path::find(dir, "state/decision-cards/*.json") {
        let fault = cards::fault(&files::read(&file).unwrap_or_default());
        missing.extend(fault.map(|field| format!("card.{field} in {}", file.display())));
    }
    missing
}
