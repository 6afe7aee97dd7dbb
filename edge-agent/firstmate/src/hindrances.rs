//! What keeps Firstmate from writing in a home, though it does not say so itself.

use crate::Home;
use fleet_proto::Check;
use std::time::Duration;

const LOCK: &str = "data/backlog.md.lock";
/// tasks-axi holds its lock for a moment, and never clears one that was left behind.
const LONGEST_LOCK: Duration = Duration::from_secs(30);
/// tasks-axi writes the backlog anew beside the old one.
const LEAST_FREE_BYTES: u64 = 1 << 20;

impl Home {
    /// A failed check for each. Through `fm-on.sh` none can be seen.
    pub(crate) fn hindrances(&self) -> Vec<Check> {
        let (Some(dir), mut found) = (self.dir(), Vec::new()) else {
            return Vec::new();
        };
        let backlog = dir
            .join("data/backlog.md")
            .metadata()
            .map_or(0, |it| it.len());
        if fleet_os::files::free_bytes(dir).is_some_and(|free| free < LEAST_FREE_BYTES + backlog) {
            found.push(Check::fail(
                "disk",
                "the home's disk is full",
                "free some space there",
            ));
        }
        if let Ok(lock) = dir.join(LOCK).metadata() {
            let age = lock.modified().ok().and_then(|time| time.elapsed().ok());
            // Its holder writes a token into it at once, unless the disk was full.
            if lock.len() == 0 || age > Some(LONGEST_LOCK) {
                let problem = format!("{LOCK} was left behind, so no answer can be recorded");
                found.push(Check::fail("backlog", problem, "remove that file"));
            }
        }
        found
    }
}
