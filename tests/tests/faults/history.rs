//! Whatever went wrong, the history has nothing that did not happen, and nothing twice.

use crate::{
    faults::Fault,
    rig::{LABELS, Rig},
};
use std::collections::BTreeMap;

impl Rig {
    /// `rounds` has the fault of each round.
    pub(crate) fn check_log(&self, rounds: &[Fault]) {
        for (through_server, homes) in [(false, 3), (true, 4)] {
            let listed = self.listed(through_server, "log");
            let mut counts = BTreeMap::<_, usize>::new();
            for event in listed["events"].as_array().unwrap() {
                let [home, id, kind] =
                    ["home", "id", "kind"].map(|it| event[it].as_str().unwrap_or_default());
                // A first mate replies often, and only the time tells one reply from another.
                let id = event["at"]
                    .as_str()
                    .filter(|_| kind == "chat")
                    .unwrap_or(id);
                *counts
                    .entry((home, id, kind, event["ended"] == true))
                    .or_default() += 1;
            }
            let last_call = format!("q{}", rounds.len());
            for label in &LABELS[..homes] {
                let begun = counts.get(&(*label, &*last_call, "call", false));
                assert_eq!(
                    begun,
                    Some(&1),
                    "{}: {label}/{last_call} in {listed}",
                    self.context
                );
            }
            counts.retain(|(home, ..), _| LABELS.contains(home));
            for (line @ (_, id, kind, ended), count) in counts {
                let fault = id
                    .strip_prefix('q')
                    .and_then(|round| rounds.get(round.parse::<usize>().ok()?));
                let most = match (id, kind, ended) {
                    // The faults themselves.
                    (_, "lost" | "blind" | "undelivered" | "supervisor", _) => usize::MAX,
                    // Its folder was removed from under it. That is a need each time that work is underway.
                    ("first-mate", "stopped", _) if rounds.contains(&Fault::DeleteHome) => {
                        usize::MAX
                    }
                    ("work", "merge", false) => rounds.len().div_ceil(2),
                    ("someday", "call", false) | (_, "chat", false) => 1,
                    ("work" | "anchor" | "someday", ..) => 0,
                    _ if fault == Some(&Fault::RaiseAgain) => 2,
                    // The stand-in Firstmate lists an answered call among what has landed.
                    (_, "call" | "answer" | "landed", _) => 1,
                    _ => 0,
                };
                assert!(
                    count <= most,
                    "{}: {line:?} is there {count} times in {listed}",
                    self.context
                );
            }
        }
    }
}
