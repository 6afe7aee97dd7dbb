//! Faults of the agents, their transcripts, their branches and the courier, each at a seeded moment of
//! a send. `CREW_ROUNDS` asks for more than one round of each kind on each route, at the programs'
//! usual pace, and `FAULT_FLEETS` says how many run at once.

use crate::setting;
use fleet_tests::*;
use sample::{Home, Pane, Worktree};
use serde_json::Value;
use std::{
    fs,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, sleep},
    time::Duration,
};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
enum Fault {
    /// See [`crate::steers`].
    OfWorkers,
    BranchMoves,
    BranchMovesWhileItWaits,
    CourierKilled,
    StoreLocked,
}

pub(crate) const WORDS: &str = "Mind the kelp";
const DRAFT: &str = "half a thought";

/// One home, and its first mate.
pub(crate) struct Round {
    pub(crate) first_mate: Pane,
    pub(crate) home: Home,
    pub(crate) world: World,
    pub(crate) random: fastrand::Rng,
}

pub(crate) fn wait_up_to(random: &mut fastrand::Rng, millis: u64) {
    sleep(Duration::from_millis(random.u64(..millis)));
}

impl Round {
    fn start(is_remote: bool, random: fastrand::Rng) -> Self {
        let mut world = World::default();
        if setting("CREW_ROUNDS").is_some() {
            world.keep_usual_pace();
        }
        world.config("controls = true");
        let home = if is_remote {
            world.agent_mate("reef")
        } else {
            world.local_mate("reef")
        };
        let first_mate = world
            .fleet
            .start_first_mate(&home, &program("deck"))
            .unwrap();
        Self {
            first_mate,
            home,
            world,
            random,
        }
    }

    pub(crate) fn list(&self, command: &str, list: &str) -> Vec<Value> {
        self.world.deck(&[command, "--json"]).json()[list]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Gives its worktree, and the commit whose diff has been read.
    fn review_finished_work(&self) -> (Worktree, String) {
        self.home.start("work", "Work", "working: on").unwrap();
        let worktree = self.home.worktree("work", &[("a", "1\n")]).unwrap();
        let shown = worktree.commit("Shown", &[("a", "2\n")]).unwrap();
        self.home.status("work", "done: ready in branch").unwrap();
        self.world.deck(&["diff", "reef/work"]).ends(0, "+2");
        (worktree, shown)
    }

    fn receipt(&self) -> Value {
        self.list("receipts", "receipts").remove(0)
    }

    /// An approval is dropped once its commit is not the head, even before any board knows that.
    fn move_the_branch_under_an_approval(&mut self) -> usize {
        let (worktree, _) = self.review_finished_work();
        self.first_mate.press(DRAFT).unwrap();
        self.world.deck(&["approve", "reef/work"]).ends(0, "draft");
        wait_up_to(&mut self.random, 2000);
        worktree.commit("Unseen", &[("a", "3\n")]).unwrap();
        self.first_mate.press("\r").unwrap();
        eventually("it is settled", || {
            !["held", "sending"]
                .map(Value::from)
                .contains(&self.receipt()["state"])
        });
        assert_eq!(self.receipt()["state"], "refused");
        eventually("only the draft is heard", || {
            self.first_mate.heard() == [DRAFT]
        });
        1
    }

    /// An approval names the commit that was shown, and no later one.
    fn approve_as_the_branch_moves(&mut self) -> usize {
        let (worktree, shown) = self.review_finished_work();
        let mut approve = self.world.start("deck", &["approve", "reef/work"]);
        wait_up_to(&mut self.random, 700);
        let unseen = worktree.commit("Unseen", &[("a", "3\n")]).unwrap();
        let (is_sent, heard) = (approve.exit_code() == Some(0), self.first_mate.heard());
        assert_eq!(heard.len(), usize::from(is_sent), "{heard:?}");
        assert!(
            heard
                .iter()
                .all(|it| it.contains(&shown) && !it.contains(&unseen)),
            "{heard:?}"
        );
        1
    }

    /// A confirmed decision is sent once, whatever dies, and the history has it once.
    fn answer_through(&mut self, fault: Fault) -> usize {
        self.world.deck(&["log"]).ends(0, "");
        self.home.call("ask", "Which?", "why").unwrap();
        self.world.deck(&["log"]).ends(0, "ask");
        // A restart adds nothing.
        self.world.deck(&["log"]).ends(0, "ask");
        self.first_mate.press(DRAFT).unwrap();
        self.world
            .deck(&["answer", "reef/ask", "--text", WORDS, "--done"])
            .ends(0, "draft");
        let lock =
            rusqlite::Connection::open(self.world.path(".local/state/fleet-deck/deck.db")).unwrap();
        lock.busy_timeout(PATIENCE).unwrap();
        if fault == Fault::StoreLocked {
            lock.execute_batch("BEGIN EXCLUSIVE").unwrap();
        }
        self.first_mate.press("\r").unwrap();
        wait_up_to(&mut self.random, 2800);
        if fault == Fault::CourierKilled {
            self.couriers()
                .iter()
                .for_each(|it| it.signal(Signal::KILL));
        }
        drop(lock);
        // With no board, the courier is all there is.
        let _board = (fault == Fault::CourierKilled).then(|| self.world.watch(&[]));
        let told = || self.receipt()["first_mate"].take();
        eventually("it is settled", || told() == "told" || told() == "unsure");
        let heard = self.first_mate.heard();
        let times = heard.iter().filter(|it| it.contains(WORDS)).count();
        assert!(
            heard[0] == DRAFT && (times == 1 || (times == 0 && told() == "unsure")),
            "{heard:?}"
        );
        let events = self.list("log", "events");
        let count = |kind: &str| {
            events
                .iter()
                .filter(|it| it["kind"] == kind && it["id"] == "ask")
                .count()
        };
        assert!(count("answer") == 1 && count("call") == 1, "{events:?}");
        1
    }

    /// Those of this round's account, and no other's.
    fn couriers(&self) -> Vec<Process> {
        let own = format!("HOME={}\0", self.world.fleet.account().display());
        let is_own = |it: &Process| {
            fs::read_to_string(format!("/proc/{}/environ", it.0)).is_ok_and(|it| it.contains(&own))
        };
        let couriers = Process::table()
            .into_iter()
            .filter(|(.., command)| command.contains("courier"));
        couriers
            .map(|(process, ..)| process)
            .filter(is_own)
            .collect()
    }
}

/// Gives how many faults it had, or `None` if a check failed.
fn suffer(seed: u64, number: usize) -> Option<usize> {
    let fault = Fault::VARIANTS[number / 2 % Fault::VARIANTS.len()];
    let round = move || {
        let random = fastrand::Rng::with_seed(seed << 32 | number as u64);
        let mut round = Round::start(number % 2 == 1, random);
        match fault {
            Fault::BranchMovesWhileItWaits => round.move_the_branch_under_an_approval(),
            Fault::BranchMoves => round.approve_as_the_branch_moves(),
            Fault::CourierKilled | Fault::StoreLocked => round.answer_through(fault),
            Fault::OfWorkers => round.steer_a_crew(),
        }
    };
    let thread = thread::Builder::new().name(format!("seed {seed}, round {number}, {fault:?}"));
    thread.spawn(round).unwrap().join().ok()
}

#[test]
fn words_reach_the_right_agent_once_whatever_happens_to_it_meanwhile() {
    let seed = setting("FAULT_SEED").unwrap_or(1);
    let rounds = setting("CREW_ROUNDS").map_or(2 * Fault::VARIANTS.len(), |it| it as usize);
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for _ in 0..setting("FAULT_FLEETS").unwrap_or(4) {
            scope.spawn(|| {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                for number in numbers.take_while(|it| *it < rounds) {
                    let result = suffer(seed, number);
                    results.lock().unwrap().push(result);
                }
            });
        }
    });
    let passed: Vec<usize> = results
        .into_inner()
        .unwrap()
        .into_iter()
        .flatten()
        .collect();
    println!(
        "{} rounds passed, with {} faults",
        passed.len(),
        passed.iter().sum::<usize>()
    );
    assert_eq!(passed.len(), rounds);
}
