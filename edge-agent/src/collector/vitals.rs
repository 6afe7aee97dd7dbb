//! A host's load, free memory and free disk.

use firstmate::Home;
use fleet_os::files;
use fleet_proto::Vitals;
use std::{path::Path, time::Duration};
use tokio::time::Instant;

const REST: Duration = Duration::from_secs(15);

/// Its reading moves only by a step that matters, as each move sends the whole home again.
#[derive(Default)]
pub(super) struct Gauge(Option<(Instant, Vitals)>);

fn is_near(one: u64, other: u64, slack: u64) -> bool {
    one.abs_diff(other) <= slack.max(one / 5)
}

impl Gauge {
    pub(super) async fn read(&mut self, home: &Home, dir: &Path) -> Vitals {
        if let Some((_, shown)) = self.0.filter(|(at, _)| at.elapsed() < REST) {
            return shown;
        }
        let (load, free_memory) = load_and_memory(home).await.unwrap_or_default();
        let now = Vitals {
            load: (load * 100.0) as u32,
            cores: std::thread::available_parallelism().map_or(0, |it| it.get() as u32),
            free_memory,
            free_disk: files::free_bytes(dir).unwrap_or(0),
        };
        let is_still_true = |shown: &Vitals| {
            is_near(shown.load.into(), now.load.into(), 50)
                && is_near(shown.free_memory, now.free_memory, 32 << 20)
                && is_near(shown.free_disk, now.free_disk, 1 << 20)
        };
        let shown = self
            .0
            .map(|(_, shown)| shown)
            .filter(is_still_true)
            .unwrap_or(now);
        self.0.insert((Instant::now(), shown)).1
    }
}

async fn load_and_memory(home: &Home) -> Option<(f64, u64)> {
    // `str::parse` would add 15 KB to the agent, which has this parser already.
    let numbers = |text: &str| -> Vec<f64> {
        text.split_whitespace()
            .flat_map(serde_json::from_str)
            .collect()
    };
    if cfg!(target_os = "macos") {
        let mut sysctl = home.tool("/usr/sbin/sysctl");
        sysctl
            .args(["-n", "vm.loadavg", "hw.memsize", "kern.memorystatus_level"])
            .env("LC_ALL", "C");
        let [load, _, _, memory, free_percent] =
            numbers(&fleet_os::process::ask(&mut sysctl, "").await?.stdout)[..]
        else {
            return None;
        };
        return Some((load, (memory * free_percent / 100.0) as u64));
    }
    let [load, memory] =
        ["/proc/loadavg", "/proc/meminfo"].map(|it| std::fs::read_to_string(it).ok());
    let kibibytes = *numbers(memory?.split_once("MemAvailable:")?.1).first()?;
    Some((*numbers(&load?).first()?, (kibibytes * 1024.0) as u64))
}
