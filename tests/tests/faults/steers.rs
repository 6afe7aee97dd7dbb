//! A crew is steered all at once, and each worker meets faults of its own in mid-send.

use crate::crew::{Round, WORDS, wait_up_to};
use fleet_tests::*;
use sample::{Pane, Said};
use std::{fs, io::Write, thread};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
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
}

impl Fault {
    fn is_of_a_transcript(&self) -> bool {
        !matches!(self, Self::Dies | Self::AsksLeave | Self::AsksAQuestion)
    }
}

struct Worker {
    id: String,
    pane: Pane,
    /// In the order in which they come. At most one is not of its transcript.
    faults: [Fault; 3],
    random: fastrand::Rng,
}

impl Worker {
    fn start(round: &mut Round, number: usize, fault: Fault) -> Self {
        let (id, mut random) = (format!("work-{number}"), round.random.fork());
        round.home.start(&id, "Work", "working: on").unwrap();
        let pane = round
            .world
            .fleet
            .start_worker(&round.home, &id, &program("deck"))
            .unwrap();
        pane.make_up(60, &[Said::Reply("Begun.")]).unwrap();
        let others = Vec::from_iter(Fault::VARIANTS.iter().filter(|it| it.is_of_a_transcript()));
        let mut another = || **random.choice(&others).unwrap();
        let mut faults = [fault, another(), another()];
        random.shuffle(&mut faults);
        Self {
            id,
            pane,
            faults,
            random,
        }
    }

    fn append(&self, text: &str) {
        let file = fs::File::options()
            .create(true)
            .append(true)
            .open(self.pane.transcript());
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn suffer(&mut self, fault: Fault) {
        let transcript = self.pane.transcript();
        match fault {
            Fault::Dies => self.pane.kill_agent().unwrap(),
            Fault::AsksLeave => self.pane.cue("run").unwrap(),
            Fault::AsksAQuestion => self.pane.cue("ask").unwrap(),
            Fault::Clears => fs::write(transcript, "").unwrap(),
            Fault::Compacts => {
                self.append("{\"type\":\"system\",\"subtype\":\"compact_boundary\"}\n")
            }
            Fault::TranscriptCut => self.append("{\"type\":\"assistant\",\"message\":{\"cont"),
            Fault::TranscriptHuge => self.append(&format!(
                "{{\"type\":\"x\",\"data\":\"{}\"}}\n",
                "x".repeat(20 << 20)
            )),
            Fault::TranscriptReplaced => {
                let other = transcript.with_extension("new");
                fs::write(&other, "{}\n").unwrap();
                fs::rename(other, transcript).unwrap();
            }
        }
    }

    fn words(&self) -> String {
        format!("{WORDS} at {}", self.id)
    }

    /// Gives the steer's exit code.
    fn be_steered(&mut self, world: &World) -> Option<i32> {
        let mut steer = world.start(
            "deck",
            &["steer", &format!("reef/{}", self.id), &self.words()],
        );
        // Half of them start with the paste, as the moment after that is the one that counts.
        if self.random.bool() {
            while !self.pane.screen().contains(WORDS) && !steer.has_ended() {
                wait_up_to(&mut self.random, 10);
            }
        } else {
            wait_up_to(&mut self.random, 1500);
        }
        for fault in self.faults {
            wait_up_to(&mut self.random, 100);
            self.suffer(fault);
        }
        steer.exit_code()
    }

    /// No text reaches a dialog or another agent, and the exit code is true.
    fn check_screen(&self, round: &Round, code: Option<i32>) {
        let screen = fleet_proto::text::lines(&self.pane.screen());
        let times = screen.matches(&self.words()).count();
        let is_true = match code {
            Some(0) => times == 1,
            // A pane keeps what was pasted as its agent died.
            Some(1) => times == 0 || self.faults.contains(&Fault::Dies),
            _ => code == Some(4) && times <= 1,
        };
        let has_only_its_own = screen.matches(WORDS).count() == times;
        let has_run = round
            .home
            .dir
            .join(format!("work/{}/ran.txt", self.id))
            .exists();
        assert!(
            is_true && has_only_its_own && !screen.contains("Answered") && !has_run,
            "{}, {:?}, exit {code:?}: {}\n{screen}",
            self.id,
            self.faults,
            round.world.log()
        );
    }

    /// The kind of need that it now is.
    fn need(&self, code: Option<i32>) -> Option<&'static str> {
        self.faults.iter().find_map(|fault| match fault {
            Fault::Dies => Some("stopped"),
            // An agent shows no dialog over a draft.
            Fault::AsksLeave | Fault::AsksAQuestion if code != Some(4) => Some("prompt"),
            _ => None,
        })
    }
}

impl Round {
    /// Gives how many faults there were.
    pub(crate) fn steer_a_crew(&mut self) -> usize {
        let start = |(number, fault): (usize, &Fault)| Worker::start(self, number, *fault);
        let mut crew: Vec<Worker> = Fault::VARIANTS.iter().enumerate().map(start).collect();
        let board = self.world.watch(&[]);
        board.until_fresh("reef");
        let world = &self.world;
        let codes: Vec<Option<i32>> = thread::scope(|scope| {
            let steers: Vec<_> = crew
                .iter_mut()
                .map(|worker| scope.spawn(|| worker.be_steered(world)))
                .collect();
            steers.into_iter().map(|it| it.join().unwrap()).collect()
        });
        let mut expected = Vec::new();
        for (worker, code) in crew.iter().zip(&codes) {
            worker.check_screen(self, *code);
            expected.extend(worker.need(*code).map(|kind| (&*worker.id, kind)));
        }
        assert!(self.first_mate.heard().is_empty());
        eventually(&format!("these are needs: {expected:?}"), || {
            let needs = self.list("needs", "needs");
            expected.iter().all(|(id, kind)| {
                needs
                    .iter()
                    .any(|it| it["id"] == *id && it["kind"] == *kind)
            })
        });
        let read = self.random.choice(&crew).unwrap();
        self.world
            .deck(&["chat", &format!("reef/{}", read.id)])
            .ends(0, "");
        println!(
            "{}: the steers ended with {:?}",
            thread::current().name().unwrap(),
            Vec::from_iter(codes.iter().flatten())
        );
        crew.iter().map(|worker| worker.faults.len()).sum()
    }
}
