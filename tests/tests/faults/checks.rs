//! What must hold during and after every fault.

use crate::{
    faults::Fault,
    rig::{LABELS, Rig},
};
use fleet_tests::*;
use serde_json::Value;
use std::{
    collections::BTreeSet,
    process::Command,
    time::{Duration, Instant},
};

type Cards = BTreeSet<(String, String)>;

impl Rig {
    /// What the home's own snapshot says, by a sound copy of the script.
    fn truth(&self, home: usize) -> Option<Cards> {
        let script = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../deck/sample/bin/fm-bearings-snapshot.sh"
        );
        let dir = Some(&self.homes[home].dir).filter(|dir| dir.exists())?;
        let snapshot: Value = serde_json::from_slice(
            &Command::new("sh")
                .arg(script)
                .env("FM_HOME", dir)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap();
        let sections = [
            ("in_flight", "underway"),
            ("decisions_open", "captains_call"),
            ("gates", "charted"),
            ("landed", "landed"),
        ];
        let rows = sections.iter().flat_map(|(section, column)| {
            snapshot[section]
                .as_array()
                .unwrap()
                .iter()
                .map(move |row| (row, column))
        });
        Some(
            rows.map(|(row, column)| {
                (
                    row["id"].to_string(),
                    if row["state"] == "done" {
                        "awaiting_merge"
                    } else {
                        column
                    }
                    .to_owned(),
                )
            })
            .collect(),
        )
    }

    /// The homes that fail `sound`, which is given a deck's HOME and whether its cards are true.
    fn unsound(&mut self, blind: &[usize], sound: impl Fn(&Value, bool) -> bool) -> Vec<Value> {
        let (truths, mut unsound) = ([0, 1, 2, 3].map(|home| self.truth(home)), Vec::new());
        for (index, deck) in self
            .decks
            .iter()
            .enumerate()
            .filter(|(index, _)| !blind.contains(index))
        {
            // Only the server hears from the host that dials in.
            for (label, truth) in LABELS.iter().zip(&truths).take(3 + index) {
                let home = deck.latest(label);
                let cards = home["cards"].as_array().into_iter().flatten();
                let shown: Cards = cards
                    .map(|card| {
                        (
                            card["id"].to_string(),
                            card["column"].as_str().unwrap().to_owned(),
                        )
                    })
                    .collect();
                if !sound(&home, Some(&shown) == truth.as_ref()) {
                    unsound.push(serde_json::json!([
                        index,
                        label,
                        home["link"],
                        home["data"],
                        home["problem"],
                        shown,
                        truth
                    ]));
                }
            }
        }
        unsound
    }

    #[track_caller]
    fn await_sound(&mut self, what: &str, blind: &[usize], sound: impl Fn(&Value, bool) -> bool) {
        let mut unsound = Vec::new();
        let came = within(2 * PATIENCE, || {
            std::thread::sleep(Duration::from_millis(if unsound.is_empty() {
                0
            } else {
                200
            }));
            unsound = self.unsound(blind, &sound);
            unsound.is_empty()
        });
        let log = self.world.log();
        assert!(
            came,
            "{}: {what}: {}\n{}",
            self.context,
            Value::from(unsound),
            &log[log.floor_char_boundary(log.len().saturating_sub(2000))..]
        );
    }

    pub(crate) fn check_honest(&mut self, blind: &[usize]) {
        self.await_sound("shown as current, and not so", blind, |home, is_true| {
            is_true || home["current"] != true
        });
    }

    /// Returns how long that took for the homes with a collector beside them, and for all.
    pub(crate) fn check_recovered(&mut self) -> [Duration; 2] {
        let started = Instant::now();
        ["lagoon", ""].map(|spared| {
            self.await_sound("not recovered", &[], |home, is_true| {
                home["label"] == spared || (is_true && home["current"] == true)
            });
            started.elapsed()
        })
    }

    pub(crate) fn check_no_card_was_lost(&self, fault: Fault) {
        for (index, (deck, label)) in self
            .decks
            .iter()
            .flat_map(|deck| LABELS.map(|label| (deck, label)))
            .enumerate()
        {
            let history = deck.take_history(label);
            let emptied = history
                .iter()
                .skip_while(|home| card(home, "anchor").is_null())
                .find(|home| card(home, "anchor").is_null());
            // A damaged cache is allowed to cost that home's cards until it reports.
            assert!(
                emptied.is_none() || fault == Fault::DamageFile,
                "{}: a tab was emptied on deck {}: {emptied:?}",
                self.context,
                index / 4
            );
        }
    }

    pub(crate) fn check_answer(&self, home: usize, key: &str, code: Option<i32>) {
        let receipts = || {
            let stores = [&[][..], &["--server", &self.server.address]]
                .map(|flags| self.world.deck(&[flags, &["receipts", "--json"]].concat()));
            let all = stores
                .iter()
                .flat_map(|listed| serde_json::from_str::<Value>(&listed.stdout).ok())
                .flat_map(|listed| listed["receipts"].as_array().unwrap().clone());
            all.filter(|receipt| receipt["task"] == key)
                .map(|receipt| receipt["state"].as_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        let is_final =
            |state: &String| ["recorded", "owner notified", "refused"].contains(&state.as_str());
        let taken = |home: &sample::Home| {
            home.read("state/intake.log")
                .lines()
                .filter(|line| line.starts_with(&format!("{key}\t")))
                .count()
        };
        // The server lists its receipts again a moment after their folder has come back.
        let settled = within(PATIENCE, || {
            let (states, mut expected) = (receipts(), [0; 4]);
            expected[home] = states.iter().filter(|state| *state != "refused").count();
            states.iter().all(is_final) && self.homes.each_ref().map(taken) == expected
        });
        let times = self.homes.each_ref().map(taken);
        assert!(
            settled && times[home] <= 1 && (code != Some(0) || times[home] == 1),
            "{}: receipts {:?}, exit {code:?}, taken by the homes {times:?}",
            self.context,
            receipts()
        );
    }

    pub(crate) fn measure(&self) -> Vec<usize> {
        let processes = [
            self.server.running.process(),
            self.dialler.process(),
            self.decks[0].running.process(),
            self.decks[1].running.process(),
        ];
        let descriptors = processes.iter().map(|process| process.descriptors()).sum();
        vec![
            descriptors,
            processes
                .iter()
                .map(|process| process.descendants().len())
                .sum(),
            self.hosts[0].agents().len(),
        ]
    }

    pub(crate) fn check_nothing_is_left(&mut self) {
        let logs = self.world.log() + &self.laptop.log();
        assert!(!logs.contains("panicked"), "{}: {logs}", self.context);
        // Which process leads a home's collection changes, and a leader holds a few more
        // descriptors.
        let limits = [self.descriptors + 12, 0, 2];
        let came = within(PATIENCE, || {
            self.measure()
                .iter()
                .zip(limits)
                .all(|(now, limit)| *now <= limit)
        });
        assert!(
            came,
            "{}: descriptors, children and agents are {:?}, over {limits:?}",
            self.context,
            self.measure()
        );
    }
}
