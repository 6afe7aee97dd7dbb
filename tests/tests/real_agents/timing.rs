//! A benchmark: how soon a real agent's dialog, and its stop, are on a board that is over SSH.
//!
//! Each time starts at the Enter in the agent's pane, so it has the agent's own time in it.

use crate::{
    failures::Failure,
    programs::Program,
    rig::{Rig, Route},
    window::ESCAPE,
};
use fleet_tests::Terminal;
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

const SAMPLES: usize = 20;

#[test]
fn a_dialog_and_a_stop_reach_the_board() {
    for program in [Program::Claude, Program::Codex, Program::Pi] {
        let mut rig = Rig::new(Route::Ssh);
        rig.world.keep_usual_pace();
        let worker = rig.worker("work", program);
        rig.home.status("work", "resolved [key=k]: done").unwrap();
        rig.home.status("work", "working: on").unwrap();
        let mut board = Terminal::open(&rig.world, &[], 120, 30);
        let mut measure = |name: &str, word: &str, failure: Option<Failure>, go_on: &dyn Fn()| {
            let time = |number: usize| {
                board.see("nothing needs you");
                sleep(Duration::from_millis(500 + 137 * number as u64 % 1000));
                rig.model.memory().failure = failure;
                worker.draft(&format!("{name} {number} {word}"));
                let started = Instant::now();
                worker.press("\r");
                let took = board.until(name, |it| it.contains(&format!("1 {name}"))) - started;
                rig.model.memory().failure = None;
                go_on();
                took
            };
            let mut times: Vec<Duration> = (0..SAMPLES).map(time).collect();
            times.sort();
            println!(
                "{program:?}, {name}: p50 {} ms, p95 {} ms",
                times[9].as_millis(),
                times[18].as_millis()
            );
        };
        if program != Program::Pi {
            measure("prompt", "do:run", None, &|| {
                worker.close("1. Yes", ESCAPE);
            });
        }
        let failure = if program == Program::Codex {
            Failure::Context
        } else {
            Failure::Login
        };
        measure("stopped", "now", Some(failure), &|| {
            drop(rig.steer("work", &format!("Go on {}", fastrand::u32(..))))
        });
    }
}
