//! The host's processes. `ps` lists them on Linux and macOS alike. The rest comes from `/proc` on
//! Linux, and from `lsof` and `ps` on macOS.

use crate::transcript::files_in;
use firstmate::Home;
use fleet_os::survey::survey;
use std::{
    fs,
    path::{Path, PathBuf},
};
use tokio::{process::Command, time::Instant};

const HAS_PROC: bool = cfg!(target_os = "linux");
const COLUMNS: [&str; 8] = [
    "pid", "ppid", "pgid", "tpgid", "tty", "etime", "ucomm", "args",
];
/// Their first argument names the program that is really run.
const INTERPRETERS: [&str; 6] = ["node", "bun", "deno", "python", "bash", "sh"];
/// The only variables of a process that are kept. Its keys and logins are among the others.
const VARIABLES: [&str; 10] = [
    "HOME",
    "TMUX",
    "HERDR_SOCKET_PATH",
    "FM_HOME",
    "GOTMPDIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
    "TMUX_TMPDIR",
];
/// `ps` counts whole seconds, and takes a while itself.
const START_SLACK_SECS: i64 = 2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Process {
    pub(crate) id: u32,
    pub(crate) parent: u32,
    /// Such as `pts/3`, or `?` for none.
    pub(crate) terminal: String,
    /// What is typed at its terminal goes to its group.
    pub(crate) is_in_foreground: bool,
    /// It began no earlier than this.
    pub(crate) started_after: i64,
    /// Its short name, and then its command line.
    pub(crate) words: Vec<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Variables(Vec<(String, String)>);

impl Variables {
    fn keep<'a>(pairs: impl Iterator<Item = &'a str>) -> Self {
        let pairs = pairs.filter_map(|pair| pair.split_once('='));
        let wanted = pairs.filter(|(name, value)| VARIABLES.contains(name) && !value.is_empty());
        Self(
            wanted
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().rfind(|(known, _)| known == name);
        found.map(|(_, value)| value.as_str())
    }
}

/// Every process as it was no earlier than `since`, and when it was listed. `None` if `ps` cannot
/// be run.
pub(crate) async fn all(home: &Home, since: Instant) -> Option<(Instant, Vec<Process>)> {
    let listing = survey(ps(home, &["-A"]), since).await?;
    let all = parse_listing(&listing.text, listing.ended_at);
    (!all.is_empty()).then_some((listing.begun, all))
}

fn ps(home: &Home, which: &[&str]) -> Command {
    let mut ps = home.tool("ps");
    for column in COLUMNS {
        ps.args(["-o", &format!("{column}=")]);
    }
    // A command line may hold a whole brief.
    ps.args(which).env("COLUMNS", "600");
    ps
}

fn parse_listing(text: &str, now: i64) -> Vec<Process> {
    text.lines()
        .filter_map(|line| Process::parse(line, now))
        .collect()
}

/// The process with this id, its parent, and so on.
pub(crate) fn lineage(all: &[Process], id: u32) -> impl Iterator<Item = &Process> {
    let find = |id: u32| all.iter().find(|process| process.id == id);
    std::iter::successors(find(id), move |child| find(child.parent)).take(64)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// From `[[DAYS-]HOURS:]MINUTES:SECONDS`.
fn seconds(elapsed: &str) -> Option<i64> {
    let parts = elapsed.rsplit([':', '-']).zip([1, 60, 3600, 86_400]);
    parts
        .map(|(part, unit)| i64::from(part.parse::<u16>().ok()?).checked_mul(unit))
        .sum()
}

impl Process {
    fn parse(line: &str, now: i64) -> Option<Self> {
        let mut words = line.split_whitespace();
        let (id, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let (group, foreground_group) = (words.next()?, words.next()?);
        Some(Self {
            id,
            parent,
            terminal: words.next()?.into(),
            is_in_foreground: group == foreground_group,
            started_after: now - seconds(words.next()?)? - START_SLACK_SECS,
            words: words.map(String::from).collect(),
        })
    }

    /// Whether it is this program, under a name such as `claude`, `claude.exe` or `cursor-agent`.
    pub(crate) fn runs(&self, program: &str) -> bool {
        let word = |index: usize| self.words.get(index).map_or("", String::as_str);
        let is_named = |path: &str, name: &str| {
            let rest = file_name(path).strip_prefix(name);
            rest.is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        };
        let is_a_script = INTERPRETERS.iter().any(|it| is_named(word(1), it));
        let names = [word(0), word(1), if is_a_script { word(2) } else { "" }];
        // An installer may name the file for its version.
        let versions = format!("/{program}/versions/");
        !program.is_empty()
            && names
                .iter()
                .any(|it| is_named(it, program) || it.contains(&versions))
    }

    /// The word after this flag in its command line.
    pub(crate) fn option(&self, flag: &str) -> Option<&str> {
        let mut words = self.words.iter().skip_while(|word| *word != flag);
        words.nth(1).map(String::as_str)
    }

    /// It asks no program, and so can be asked often.
    pub(crate) fn is_alive(&self) -> bool {
        let id = rustix::process::Pid::from_raw(self.id as i32);
        id.is_some_and(|id| rustix::process::test_kill_process(id) != Err(rustix::io::Errno::SRCH))
    }

    /// Whether it still has its terminal, so that no shell has taken that back.
    pub(crate) async fn is_still_in_foreground(&self, home: &Home) -> bool {
        let said = fleet_os::process::ask(&mut ps(home, &["-p", &self.id.to_string()]), "").await;
        let found = parse_listing(&said.map(|it| it.stdout).unwrap_or_default(), 0);
        let is_it = |it: &Self| it.id == self.id && it.terminal == self.terminal;
        found.iter().any(|it| is_it(it) && it.is_in_foreground)
    }

    fn in_proc(&self, name: &str) -> PathBuf {
        Path::new("/proc").join(self.id.to_string()).join(name)
    }

    pub(crate) async fn folder(&self, home: &Home) -> Option<PathBuf> {
        if HAS_PROC {
            return fs::read_link(self.in_proc("cwd")).ok();
        }
        self.ask_lsof(home, "cwd").await.pop()
    }

    pub(crate) async fn open_files(&self, home: &Home) -> Vec<PathBuf> {
        if HAS_PROC {
            return files_in(&self.in_proc("fd"))
                .flat_map(fs::read_link)
                .collect();
        }
        self.ask_lsof(home, "0-9999").await
    }

    async fn ask_lsof(&self, home: &Home, descriptors: &str) -> Vec<PathBuf> {
        let mut lsof = home.tool("lsof");
        lsof.args([
            "-nPw",
            "-Fn",
            "-a",
            "-d",
            descriptors,
            "-p",
            &self.id.to_string(),
        ]);
        // In another locale it escapes the letters of a name that are not ASCII.
        let said = fleet_os::process::ask(lsof.env("LC_ALL", "en_US.UTF-8"), "").await;
        let lines = said.iter().flat_map(|it| it.stdout.lines());
        lines
            .filter_map(|line| Some(line.strip_prefix('n')?.into()))
            .collect()
    }

    pub(crate) async fn variables(&self, home: &Home) -> Variables {
        if HAS_PROC {
            let all = fs::read(self.in_proc("environ")).unwrap_or_default();
            return Variables::keep(String::from_utf8_lossy(&all).split('\0'));
        }
        self.ask_ps_for_variables(home).await
    }

    /// They follow the command line, with only spaces between them.
    async fn ask_ps_for_variables(&self, home: &Home) -> Variables {
        let mut ps = home.tool("ps");
        ps.args(["eww", "-o", "args=", "-p", &self.id.to_string()]);
        let said = fleet_os::process::ask(&mut ps, "").await;
        let mut pairs: Vec<String> = Vec::new();
        for word in said.iter().flat_map(|it| it.stdout.trim_end().split(' ')) {
            match pairs.last_mut() {
                Some(pair) if !word.contains('=') => pair.extend([" ", word]),
                _ => pairs.push(word.into()),
            }
        }
        Variables::keep(pairs.iter().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Stdio;

    #[test]
    fn a_program_is_known_by_its_own_name_and_not_by_its_arguments() {
        for (command, program, expected) in [
            ("claude claude --resume", "claude", true),
            (
                "2.1.358 /Users/a/.local/share/claude/versions/2.1.358",
                "claude",
                true,
            ),
            ("node node /usr/bin/codex -c x", "codex", true),
            ("cursor-agent /opt/cursor-agent", "cursor", true),
            ("vim vim claude.md", "claude", false),
            ("ping ping example.org", "pi", false),
            ("bash -bash", "", false),
        ] {
            let line = format!("7 1 7 7 ttys001 1-02:03:04 {command}");
            let process = Process::parse(&line, 100_000).unwrap();
            assert_eq!(process.runs(program), expected, "{command}");
            assert_eq!(process.started_after, 100_000 - 93_784 - START_SLACK_SECS);
        }
    }

    /// The ways of macOS are tried on Linux too, whose `ps` and `lsof` take the same flags.
    #[tokio::test]
    async fn the_tools_tell_the_folder_the_files_and_only_the_wanted_variables() {
        let dir = tempfile::tempdir().unwrap();
        let folder = dir.path().canonicalize().unwrap();
        let home = Home::new(&folder, &folder, Default::default());
        let child = Command::new("cat")
            .current_dir(&folder)
            .envs([("FM_HOME", "/a home"), ("API_KEY", "secret")])
            .stdin(Stdio::piped())
            .stdout(fs::File::create(folder.join("log")).unwrap())
            .spawn()
            .unwrap();
        let (_, all) = all(&home, Instant::now()).await.unwrap();
        let process = lineage(&all, child.id().unwrap()).next().unwrap();
        for variables in [
            process.variables(&home).await,
            process.ask_ps_for_variables(&home).await,
        ] {
            assert_eq!(
                [variables.get("FM_HOME"), variables.get("API_KEY")],
                [Some("/a home"), None]
            );
        }
        assert_eq!(process.folder(&home).await.as_ref(), Some(&folder));
        assert!(
            process
                .open_files(&home)
                .await
                .contains(&folder.join("log"))
        );
        let has_lsof = fleet_os::process::ask(home.tool("lsof").arg("-v"), "")
            .await
            .is_some();
        assert!(
            has_lsof || std::env::var_os("CI").is_none(),
            "CI must install lsof"
        );
        if has_lsof {
            assert_eq!(
                process.ask_lsof(&home, "cwd").await,
                std::slice::from_ref(&folder)
            );
            assert!(
                process
                    .ask_lsof(&home, "0-9999")
                    .await
                    .contains(&folder.join("log"))
            );
        }
    }
}
