//! Processes that a test has started, and what can be seen of them.

use crate::{PATIENCE, Signal, within};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    sync::{Arc, Mutex},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Process(pub u32);

impl Process {
    pub fn signal(self, signal: Signal) {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_raw(self.0 as i32).unwrap(),
            signal,
        );
    }

    /// Each live process, with its parent and its command line.
    pub fn table() -> Vec<(Self, Self, String)> {
        let listing = Command::new("ps")
            .args(["-axww", "-o", "pid=,ppid=,stat=,args="])
            .output()
            .unwrap()
            .stdout;
        let row = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            let process = |index: usize| words.get(index)?.parse().ok().map(Self);
            (!words.get(2)?.starts_with('Z')).then_some((
                process(0)?,
                process(1)?,
                words[3..].join(" "),
            ))
        };
        String::from_utf8_lossy(&listing)
            .lines()
            .filter_map(row)
            .collect()
    }

    pub fn is_alive(self) -> bool {
        Self::table().iter().any(|(process, ..)| *process == self)
    }

    /// With their command lines.
    pub fn descendants(self) -> Vec<(Self, String)> {
        let (table, mut found) = (Self::table(), vec![(self, String::new())]);
        let mut next = 0;
        while let Some((parent, _)) = found.get(next).cloned() {
            found.extend(
                table
                    .iter()
                    .filter(|row| row.1 == parent)
                    .map(|(child, _, command)| (*child, command.clone())),
            );
            next += 1;
        }
        found.split_off(1)
    }

    /// The rest reads /proc, so it is for Linux.
    fn proc(self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0)).unwrap_or_default()
    }

    /// `field` is VmRSS for now, or VmHWM for the peak.
    pub fn megabytes(self, field: &str) -> f64 {
        let status = self.proc("status");
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .unwrap()
            * 1024.0
            / 1e6
    }

    /// Its own, and that of the children it has waited for.
    pub fn cpu_seconds(self) -> (f64, f64) {
        let stat = self.proc("stat");
        let ticks: Vec<f64> = stat
            .rsplit_once(')')
            .unwrap()
            .1
            .split_whitespace()
            .skip(11)
            .take(4)
            .map(|ticks| ticks.parse().unwrap())
            .collect();
        ((ticks[0] + ticks[1]) / 100.0, (ticks[2] + ticks[3]) / 100.0)
    }

    pub fn descriptors(self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.0)).map_or(0, Iterator::count)
    }
}

/// Killed when dropped.
pub struct Running(Child);

impl Running {
    pub fn start(mut command: Command, log: &Path) -> Self {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(log)
            .unwrap();
        Self(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap())
    }

    pub fn process(&self) -> Process {
        Process(self.0.id())
    }

    /// Empty if it ends without printing one.
    pub fn first_line(&mut self) -> String {
        let mut lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        lines.next().transpose().unwrap().unwrap_or_default()
    }

    pub fn take_stdout(&mut self) -> ChildStdout {
        self.0.stdout.take().unwrap()
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// `None` if a signal ended it.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        assert!(
            within(2 * PATIENCE, || self.has_ended()),
            "the process never ended"
        );
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A `deck watch --json`, with every line that it has printed for each label.
pub struct Watch {
    pub running: Running,
    lines: Arc<Mutex<BTreeMap<String, Vec<Value>>>>,
}

impl Watch {
    pub(crate) fn follow(mut running: Running) -> Self {
        let (stdout, lines) = (
            running.take_stdout(),
            Arc::<Mutex<BTreeMap<String, Vec<Value>>>>::default(),
        );
        let sink = lines.clone();
        std::thread::spawn(move || {
            for mut line in BufReader::new(stdout)
                .lines()
                .map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok())
            {
                let home = line["home"].take();
                sink.lock()
                    .unwrap()
                    .entry(home["label"].as_str().unwrap().into())
                    .or_default()
                    .push(home);
            }
        });
        Self { running, lines }
    }

    /// Null before its first line.
    pub fn latest(&self, label: &str) -> Value {
        self.lines
            .lock()
            .unwrap()
            .get(label)
            .and_then(|lines| lines.last())
            .cloned()
            .unwrap_or_default()
    }

    /// The lines since the last call, which include the last one before it.
    pub fn take_history(&self, label: &str) -> Vec<Value> {
        let mut all = self.lines.lock().unwrap();
        let lines = all.entry(label.into()).or_default();
        std::mem::replace(lines, lines.last().cloned().into_iter().collect())
    }

    #[track_caller]
    pub fn until(&self, label: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let mut home = Value::Null;
        let came = within(PATIENCE, || {
            home = self.latest(label);
            !home.is_null() && wanted(&home)
        });
        assert!(came, "{label} never became as wanted; it is {home:#}");
        home
    }

    #[track_caller]
    pub fn until_fresh(&self, label: &str) -> Value {
        self.until(label, |home| home["data"] == "fresh")
    }
}
