//! What must hold of the calls and their answers once a fault is over.

use crate::rig::{LABELS, Rig};
use fleet_tests::*;
use sample::Home;
use serde_json::Value;
use std::fs;

fn times_taken(home: &Home, key: &str) -> usize {
    let log = home.read("state/intake.log");
    log.lines()
        .filter(|line| line.starts_with(&format!("{key}\t")))
        .count()
}

fn times_noted(home: &Home, words: &str) -> usize {
    let folders = ["state/inbox", "state/inbox/handled"];
    let entries = folders
        .iter()
        .flat_map(|it| fs::read_dir(home.dir.join(it)))
        .flatten()
        .flatten();
    let files = entries.map(|entry| entry.path());
    let told = files.filter(|file| file.extension().is_some_and(|it| it == "note"));
    told.map(|file| {
        fs::read_to_string(file)
            .unwrap_or_default()
            .matches(words)
            .count()
    })
    .sum()
}

impl Rig {
    /// What the command lists, asked of the server or of this account's own deck.
    pub(crate) fn listed(&self, through_server: bool, command: &str) -> Value {
        let server = if through_server {
            &self.server.address
        } else {
            ""
        };
        let ran = self.world.deck(&["--server", server, command, "--json"]);
        serde_json::from_str(&ran.stdout).unwrap_or_default()
    }

    /// It is recorded at most once, in its own home, and its receipt says whether it was. Its first
    /// mate is told at most once, or it is listed as untold.
    pub(crate) fn check_answer(
        &self,
        home: usize,
        key: &str,
        through_server: bool,
        code: Option<i32>,
    ) {
        let receipts = || -> Vec<Value> {
            let listed = self.listed(through_server, "receipts");
            let all = listed["receipts"].as_array().into_iter().flatten();
            all.filter(|receipt| receipt["task"] == key)
                .cloned()
                .collect()
        };
        let taken = || self.homes.each_ref().map(|home| times_taken(home, key));
        let is_settled = |receipt: &Value| match receipt["state"].as_str().unwrap() {
            "refused" => true,
            "recorded" | "owner notified" => self.is_told_or_listed(receipt, through_server),
            _ => false,
        };
        // The server lists its receipts again a moment after their folder has come back.
        let settled = within(2 * PATIENCE, || {
            let (receipts, mut expected) = (receipts(), [0; 4]);
            expected[home] = receipts
                .iter()
                .filter(|it| it["state"] != "refused")
                .count();
            receipts.iter().all(is_settled) && taken() == expected
        });
        let (times, words) = (taken(), format!("answered {key} "));
        let noted: usize = self
            .homes
            .iter()
            .map(|home| times_noted(home, &words))
            .sum();
        let heard = self.first_mates.iter().flat_map(|it| it.heard());
        let told = noted + heard.filter(|text| text.contains(&words)).count();
        assert!(
            settled
                && times[home] <= 1
                && (code != Some(0) || times[home] == 1)
                && told <= times[home],
            "{}: receipts {:?}, exit {code:?}, taken by the homes {times:?}, told {told} times",
            self.context,
            receipts()
        );
    }

    fn is_told_or_listed(&self, receipt: &Value, through_server: bool) -> bool {
        match receipt["first_mate"].as_str() {
            Some("told" | "queued" | "acknowledged" | "replied") => true,
            Some("untold" | "unsure") => {
                let listed = self.listed(through_server, "needs");
                let mut needs = listed["needs"].as_array().into_iter().flatten();
                needs.any(|need| need["receipt"]["id"] == receipt["id"])
            }
            _ => false,
        }
    }

    pub(crate) fn check_not_taken(&self, home: usize, key: &str) {
        let times = times_taken(&self.homes[home], key);
        assert_eq!(
            times, 0,
            "{}: the answer went to another question",
            self.context
        );
    }

    /// Each home has the open call `key`, and one for later.
    pub(crate) fn check_every_hold_is_listed(&self, key: &str) {
        let mut listed = Value::Null;
        let all_are = within(PATIENCE, || {
            listed = self.listed(true, "needs");
            let has = |list: &str, label: &str, id: &str| {
                let mut needs = listed[list].as_array().into_iter().flatten();
                needs.any(|need| need["home"] == label && need["id"] == id)
            };
            LABELS
                .iter()
                .all(|label| has("needs", label, key) && has("later", label, "someday"))
        });
        assert!(
            all_are,
            "{}: a hold is in neither list: {listed}",
            self.context
        );
    }
}
