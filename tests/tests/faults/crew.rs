//! Faults of the agents, their transcripts, their branches and the courier, each at a seeded moment of
//! a send. `CREW_FAULTS` asks for more than one of each kind on each route, and `FAULT_FLEETS` says how
//! many run at once.

use crate::setting;
use fleet_tests::*;
use sample::{Home, Pane};
use serde_json::Value;
use std::{fs, io::Write, thread::sleep, time::Duration};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
enum Fault {
    Dies,
    AsksLeave,
    AsksAQuestion,
    /// Its transcript is emptied, as by `/clear`.
    Clears,
    Compacts,
    TranscriptCut,
    TranscriptReplaced,
    TranscriptHuge,
    BranchMoves,
    CourierKilled,
    StoreLocked,
}

const WORDS: &str = "Mind the kelp";
const DRAFT: &str = "half a thought";

/// One home, with a first mate and a worker of its own.
struct Round {
    first_mate: Pane,
    worker: Pane,
    home: Home,
    world: World,
    /// How long after the start of the send the fault comes.
    delay: Duration,
}

fn append(pane: &Pane, text: &str) {
    let file = fs::File::options()
        .create(true)
        .append(true)
        .open(pane.transcript());
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

impl Round {
    fn start(is_remote: bool, delay: Duration) -> Self {
        let world = World::default();
        world.config("controls = true");
        let home = if is_remote {
            world.agent_mate("reef")
        } else {
            world.local_mate("reef")
        };
        home.start("work", "Work", "working: on").unwrap();
        let deck = program("deck");
        let worker = world.fleet.start_worker(&home, "work", &deck).unwrap();
        let first_mate = world.fleet.start_first_mate(&home, &deck).unwrap();
        worker
            .make_up(60, &[sample::Said::Reply("Begun.")])
            .unwrap();
        Self {
            first_mate,
            worker,
            home,
            world,
            delay,
        }
    }

    fn list(&self, command: &str, list: &str) -> Vec<Value> {
        self.world.deck(&[command, "--json"]).json()[list]
            .as_array()
            .unwrap()
            .clone()
    }

    fn has_need(&self, kind: &str) -> bool {
        self.list("needs", "needs")
            .iter()
            .any(|it| it["kind"] == kind && it["id"] == "work")
    }

    /// No text reaches a dialog or another agent, and an agent that waits for a person is a need.
    fn steer_through(&mut self, fault: Fault) {
        let mut steer = self.world.start("deck", &["steer", "reef/work", WORDS]);
        sleep(self.delay);
        let (worker, transcript) = (&mut self.worker, self.home.dir.join("other.jsonl"));
        match fault {
            Fault::Dies => worker.kill_agent().unwrap(),
            Fault::AsksLeave => worker.cue("run").unwrap(),
            Fault::AsksAQuestion => worker.cue("ask").unwrap(),
            Fault::Clears => fs::write(worker.transcript(), "").unwrap(),
            Fault::Compacts => append(
                worker,
                "{\"type\":\"system\",\"subtype\":\"compact_boundary\"}\n",
            ),
            Fault::TranscriptCut => append(worker, "{\"type\":\"assistant\",\"message\":{\"cont"),
            Fault::TranscriptHuge => append(
                worker,
                &format!("{{\"type\":\"x\",\"data\":\"{}\"}}\n", "x".repeat(20 << 20)),
            ),
            _ => {
                fs::write(&transcript, "{}\n").unwrap();
                fs::rename(transcript, worker.transcript()).unwrap();
            }
        }
        let code = steer.exit_code();
        let screen = fleet_proto::text::lines(&self.worker.screen());
        let times = screen.matches(WORDS).count();
        let is_true = match code {
            Some(0) => times == 1,
            // A pane keeps what was pasted as its agent died.
            Some(1) => times == 0 || fault == Fault::Dies,
            _ => code == Some(4) && times <= 1,
        };
        assert!(
            is_true && !screen.contains("Answered"),
            "exit {code:?}: {}\n{screen}",
            self.world.log()
        );
        assert!(!self.home.dir.join("work/work/ran.txt").exists());
        assert!(self.first_mate.heard().is_empty());
        match fault {
            Fault::Dies => eventually("its end is a need", || self.has_need("stopped")),
            // An agent shows no dialog over a draft.
            Fault::AsksLeave | Fault::AsksAQuestion if code != Some(4) => {
                eventually("its dialog is a need", || self.has_need("prompt"))
            }
            _ => drop(self.world.deck(&["chat", "reef/work"]).ends(0, "")),
        }
    }

    /// An approval names the commit that was shown, and is dropped once that is not the head.
    fn approve_as_the_branch_moves(&self) {
        let worktree = self.home.worktree("work", &[("a", "1\n")]).unwrap();
        let shown = worktree.commit("Shown", &[("a", "2\n")]).unwrap();
        self.home.status("work", "done: ready in branch").unwrap();
        self.world.deck(&["diff", "reef/work"]).ends(0, "+2");
        let mut approve = self.world.start("deck", &["approve", "reef/work"]);
        sleep(self.delay);
        let unseen = worktree.commit("Unseen", &[("a", "3\n")]).unwrap();
        let (is_sent, heard) = (approve.exit_code() == Some(0), self.first_mate.heard());
        assert_eq!(heard.len(), usize::from(is_sent), "{heard:?}");
        assert!(
            heard
                .iter()
                .all(|it| it.contains(&shown) && !it.contains(&unseen)),
            "{heard:?}"
        );
    }

    /// A confirmed decision is sent once, whatever dies, and the history has it once.
    fn answer_through(&self, fault: Fault) {
        self.home.call("ask", "Which?", "why").unwrap();
        self.world.deck(&["log"]).ends(0, "");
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
        sleep(4 * self.delay);
        if fault == Fault::CourierKilled {
            self.couriers()
                .iter()
                .for_each(|it| it.signal(Signal::KILL));
        }
        drop(lock);
        let _board = self.world.watch(&[]);
        let told = || self.list("receipts", "receipts")[0]["first_mate"].take();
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
        assert!(count("answer") == 1 && count("call") <= 1, "{events:?}");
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

#[test]
fn words_reach_the_right_agent_once_whatever_happens_to_it_meanwhile() {
    let at_once = setting("FAULT_FLEETS").unwrap_or(4) as usize;
    let (seed, count) = (setting("FAULT_SEED").unwrap_or(1), setting("CREW_FAULTS"));
    let count = count.map_or(2 * Fault::VARIANTS.len(), |it| it as usize);
    let suffer = |number: usize| {
        let (fault, is_remote) = (
            Fault::VARIANTS[number / 2 % Fault::VARIANTS.len()],
            number % 2 == 1,
        );
        let delay = fastrand::Rng::with_seed(seed << 32 | number as u64).u64(..700);
        let name = format!("seed {seed}, round {number}, {fault:?}");
        let round = move || {
            let mut round = Round::start(is_remote, Duration::from_millis(delay));
            match fault {
                Fault::BranchMoves => round.approve_as_the_branch_moves(),
                Fault::CourierKilled | Fault::StoreLocked => round.answer_through(fault),
                _ => round.steer_through(fault),
            }
        };
        std::thread::Builder::new()
            .name(name)
            .spawn(round)
            .unwrap()
            .join()
            .is_err()
    };
    let failures: usize = std::thread::scope(|scope| {
        let share = |first| {
            scope.spawn(move || {
                (first..count)
                    .step_by(at_once)
                    .filter(|it| suffer(*it))
                    .count()
            })
        };
        let shares: Vec<_> = (0..at_once).map(share).collect();
        shares.into_iter().map(|it| it.join().unwrap()).sum()
    });
    assert_eq!(failures, 0, "of {count} faults");
}
