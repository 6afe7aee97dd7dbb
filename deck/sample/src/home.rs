//! Writes the files of one home, in Firstmate's formats.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

macro_rules! scripts {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../bin/", $name)))),*] };
}

const SCRIPTS: &[(&str, &str)] = scripts!(
    "bearings.awk" "fm-bearings-snapshot.sh" "fm-captain-hold.sh" "fm-control.sh" "fm-crew-state.sh"
    "find-pane.sh" "fm-on.sh" "fm-peek.sh" "fm-remote-file.sh" "fm-send.sh"
);

const LATE_SCRIPTS: &[(&str, &str)] =
    scripts!("late/fm-afk-contract.sh" "late/fm-fleet-snapshot.sh" "late/fm-inbox.sh");

#[derive(Clone)]
pub struct Home {
    pub dir: PathBuf,
}

impl Home {
    /// An empty home that is its own root.
    pub fn create(dir: &Path) -> io::Result<Self> {
        let home = Self::without_scripts(dir)?;
        home.install_scripts()?;
        Ok(home)
    }

    /// An empty home, for a root that is elsewhere.
    pub fn without_scripts(dir: &Path) -> io::Result<Self> {
        let home = Self { dir: dir.into() };
        home.write("data/backlog.md", "## In flight\n\n## Queued\n\n## Done\n")?;
        home.beat()?;
        Ok(home)
    }

    pub fn install_scripts(&self) -> io::Result<()> {
        SCRIPTS.iter().try_for_each(|(name, text)| {
            crate::write_program(&self.dir.join("bin").join(name), text)
        })
    }

    /// Makes its Firstmate behave as that of late 2026 does, and not as August's.
    pub fn make_late(&self) -> io::Result<()> {
        LATE_SCRIPTS.iter().try_for_each(|(name, text)| {
            crate::write_program(&self.dir.join(name.replace("late/", "bin/")), text)
        })
    }

    pub fn write(&self, file: &str, text: &str) -> io::Result<()> {
        crate::write(&self.dir.join(file), text, 0o644)
    }

    /// Empty if there is no such file.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.join(file)).unwrap_or_default()
    }

    fn append(&self, file: &str, line: &str) -> io::Result<()> {
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(self.dir.join(file))?;
        file.write_all(format!("{line}\n").as_bytes())
    }

    /// Shows that the supervisor is alive.
    pub fn beat(&self) -> io::Result<()> {
        self.write("state/.last-watcher-beat", "")
    }

    pub(crate) fn register(&self, id: &str, host: Option<&str>, mate: &Home) -> io::Result<()> {
        let (dir, parent) = (mate.dir.display(), self.dir.display());
        let (route, marker) = match host {
            Some(host) => (
                format!("host: {host}; root: {dir}; "),
                "route=remote\n".into(),
            ),
            None => (
                String::new(),
                format!("route=local\nparent_home={parent}\n"),
            ),
        };
        mate.write(".fm-secondmate-home", id)?;
        mate.write(".fm-secondmate-parent", &marker)?;
        let place = match host {
            Some(host) => format!("window=remote:{id}\nremote_host={host}"),
            None => format!("window=firstmate:fm-{id}"),
        };
        self.write(
            &format!("state/{id}.meta"),
            &format!("kind=secondmate\nharness=claude\nworktree={dir}\n{place}\n"),
        )?;
        let line = format!(
            "- {id} - A mate ({route}home: {dir}; scope: samples; projects: ; added 2026-01-01)"
        );
        self.append("data/secondmates.md", &line)
    }

    /// Puts a task's row at the top of a section, in place of any row that it had. Further lines of
    /// `words` are its body.
    pub fn put(&self, section: &str, id: &str, words: &str) -> io::Result<()> {
        let (heading, tick) = (
            format!("## {section}\n"),
            if section == "Done" { 'x' } else { ' ' },
        );
        let backlog = self.backlog_without(id).replacen(
            &heading,
            &format!("{heading}- [{tick}] {id} - {words}\n"),
            1,
        );
        self.write("data/backlog.md", &backlog)
    }

    fn backlog_without(&self, id: &str) -> String {
        let (backlog, start) = (self.read("data/backlog.md"), format!("] {id} - "));
        let (mut kept, mut is_its_line) = (String::new(), false);
        for line in backlog.split_inclusive('\n') {
            let is_body = line.starts_with("  ") || line == "\n";
            is_its_line = line.contains(&start) || (is_its_line && is_body);
            if !is_its_line {
                kept.push_str(line);
            }
        }
        kept
    }

    /// Charts a task. `words` may end in backlog tags, such as `blocked-by: ID`.
    pub fn chart(&self, id: &str, words: &str) -> io::Result<()> {
        self.put(
            "Queued",
            id,
            &format!("{words} (repo: harbour-app) (kind: ship)"),
        )
    }

    pub fn call(&self, id: &str, title: &str, reason: &str) -> io::Result<()> {
        let tags =
            format!("(repo: harbour-app) (kind: captain) (hold: {reason}) (hold-kind: captain)");
        self.put("Queued", id, &format!("{title} {tags}"))
    }

    /// A call that says when it was made. Further lines of `body` are indented by two spaces.
    pub fn call_made_ago(
        &self,
        seconds: i64,
        id: &str,
        title: &str,
        reason: &str,
        body: &str,
    ) -> io::Result<()> {
        let stamp = crate::stamp(fleet_proto::now() - seconds);
        let tags =
            format!("(repo: harbour-app) (kind: captain) (hold: {reason}) (hold-kind: captain)");
        let row = format!("{title} {tags}\n  Captain hold set: {stamp}\n  {body}");
        self.put("Queued", id, row.trim_end())
    }

    /// Stores the decision card of a call. `fields` is the inside of a JSON object.
    pub fn card(&self, key: &str, fields: &str) -> io::Result<()> {
        let card =
            format!(r#"{{"generated":"2026-01-01T00:00:00Z","card":{{"key":"{key}",{fields}}}}}"#);
        self.write(&format!("state/decision-cards/{key}.json"), &card)
    }

    /// Puts a task in flight, with its first status line.
    pub fn start(&self, id: &str, title: &str, status: &str) -> io::Result<()> {
        let now = fleet_proto::now();
        let worktree = self.dir.join("work").join(id);
        let meta = format!(
            "window=firstmate:fm-{id}\nworktree={}\nharness=claude\nmodel=opus\neffort=high\n\
             spawn_gen=s{now}.1.1\n",
            worktree.display()
        );
        self.write(&format!("state/{id}.status"), &format!("{status}\n"))?;
        self.write(&format!("state/{id}.meta"), &meta)?;
        self.put(
            "In flight",
            id,
            &format!("{title} (repo: harbour-app) (kind: ship)"),
        )
    }

    pub(crate) fn tasks_in_flight(&self) -> Vec<String> {
        let backlog = self.read("data/backlog.md");
        let rows = backlog.lines().take_while(|line| *line != "## Queued");
        let ids = rows.filter_map(|row| row.strip_prefix("- [ ] ")?.split(' ').next());
        ids.map(String::from).collect()
    }

    /// Adds a `NAME=VALUE` line to a task's facts, in place of any that it had.
    pub fn set_fact(&self, id: &str, name: &str, value: &str) -> io::Result<()> {
        let (file, start) = (format!("state/{id}.meta"), format!("{name}="));
        let facts = self.read(&file);
        let others: String = facts
            .split_inclusive('\n')
            .filter(|it| !it.starts_with(&start))
            .collect();
        self.write(&file, &format!("{others}{start}{value}\n"))
    }

    /// Makes a task's last status line this old, and the task a little older.
    pub fn backdate(&self, id: &str, seconds: u64) -> io::Result<()> {
        let started = fleet_proto::now() - seconds as i64 - 900;
        self.set_fact(id, "spawn_gen", &format!("s{started}.1.1"))?;
        let log = fs::File::open(self.dir.join(format!("state/{id}.status")))?;
        log.set_modified(SystemTime::now() - Duration::from_secs(seconds))
    }

    /// A scout that has finished, with its report.
    pub fn scout(&self, id: &str, title: &str, report: &str) -> io::Result<()> {
        self.write(&format!("data/{id}/report.md"), report)?;
        self.start(id, title, "done: the report is written")?;
        self.set_fact(id, "kind", "scout")
    }

    pub fn status(&self, id: &str, line: &str) -> io::Result<()> {
        self.append(&format!("state/{id}.status"), line)
    }

    pub fn land(&self, id: &str, title: &str, pull: u32) -> io::Result<()> {
        self.dismiss(id);
        self.put(
            "Done",
            id,
            &format!("{title} https://example.com/harbour-app/pull/{pull} (merged 2026-01-01)"),
        )
    }

    pub fn remove(&self, id: &str) -> io::Result<()> {
        self.dismiss(id);
        self.write("data/backlog.md", &self.backlog_without(id))
    }

    fn dismiss(&self, id: &str) {
        for ending in ["meta", "status"] {
            let _ = fs::remove_file(self.dir.join(format!("state/{id}.{ending}")));
        }
    }
}
