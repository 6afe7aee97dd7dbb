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
        let mut falsehoods = Vec::new();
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
                let is_true = Some(&shown) == truth.as_ref();
                falsehoods.push(((index, *label), home["current"] == true && !is_true));
                if !sound(&home, is_true) {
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
        for (place, is_false) in falsehoods {
            self.time_falsehood(place, is_false);
        }
        unsound
    }

    fn time_falsehood(&mut self, place: (usize, &'static str), is_false: bool) {
        if !is_false {
            self.false_since.remove(&place);
            return;
        }
        let lasted = self
            .false_since
            .entry(place)
            .or_insert_with(Instant::now)
            .elapsed();
        let longest = &mut self.longest_falsehoods[usize::from(place.1 == "lagoon")];
        *longest = lasted.max(*longest);
        assert!(
            lasted < PATIENCE,
            "{}: {place:?} stays falsely current, as are {:?}: {}\nIts deck is alive: {}\n{}",
            self.context,
            self.false_since.keys(),
            self.decks[place.0].latest(place.1),
            self.decks[place.0].running.process().is_alive(),
            self.world.log()
        );
    }

    pub(crate) fn take_longest_falsehoods(&mut self) -> [Duration; 2] {
        std::mem::take(&mut self.longest_falsehoods)
    }

    #[track_caller]
    fn await_sound(
        &mut self,
        what: &str,
        blind: &[usize],
        watch_for: Duration,
        sound: impl Fn(&Value, bool) -> bool,
    ) {
        let (started, mut unsound, mut has_looked) = (Instant::now(), Vec::new(), false);
        // Each look runs four scripts, and a long run has many fleets on one machine.
        let gap = Duration::from_millis(if self.setup.is_hurried { 200 } else { 900 });
        let came = within(watch_for + 2 * PATIENCE, || {
            if std::mem::replace(&mut has_looked, true) {
                std::thread::sleep(gap);
            }
            unsound = self.unsound(blind, &sound);
            unsound.is_empty() && started.elapsed() >= watch_for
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

    /// Watches for as long as the fault `lasts`, and until no home is falsely current.
    pub(crate) fn check_honest(&mut self, blind: &[usize], lasts: Duration) {
        let is_honest = |home: &Value, is_true| is_true || home["current"] != true;
        self.await_sound("shown as current, and not so", blind, lasts, is_honest);
    }

    /// Returns how long that took for the homes with a collector beside them, and for all.
    pub(crate) fn check_recovered(&mut self) -> [Duration; 2] {
        let started = Instant::now();
        ["lagoon", ""].map(|spared| {
            self.await_sound("not recovered", &[], Duration::ZERO, |home, is_true| {
                home["label"] == spared || (is_true && home["current"] == true)
            });
            started.elapsed()
        })
    }

    /// Reads every line that the decks have printed: no tab was emptied, none that was current went
    /// back to an earlier round, and each got to this one.
    pub(crate) fn check_history(&self, fault: Fault, this_round: usize) {
        for (index, (deck, label)) in self
            .decks
            .iter()
            .flat_map(|deck| LABELS.map(|label| (deck, label)))
            .enumerate()
        {
            let history = deck.take_history(label);
            let round = |home: &Value| -> Option<usize> {
                let detail = card(home, "work")["detail"].as_str()?.to_owned();
                detail.strip_prefix("round ")?.parse().ok()
            };
            let current = history.iter().filter(|home| home["current"] == true);
            let rounds: Vec<usize> = current.filter_map(round).collect();
            assert!(
                rounds.is_sorted(),
                "{}: {label} went back: {rounds:?}",
                self.context
            );
            // Only the server hears from the host that dials in.
            let is_watched = index != 3;
            assert!(
                !is_watched
                    || rounds.last() == Some(&this_round)
                    || !self.has_status_of(index % 4, this_round),
                "{}: {label} never showed this round as current: {rounds:?}: {}",
                self.context,
                card(&deck.latest(label), "work")
            );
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

    /// A home that was gone for the fault has none.
    fn has_status_of(&self, home: usize, round: usize) -> bool {
        self.homes[home]
            .read("state/work.status")
            .ends_with(&format!("round {round}\n"))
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
