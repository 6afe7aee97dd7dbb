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
fn a_dialog_reaches_the_board() {
    for program in [Program::Claude, Program::Codex] {
        measure(program, None);
    }
}

#[test]
fn a_stop_reaches_the_board() {
    measure(Program::Claude, Some(Failure::Login));
    measure(Program::Codex, Some(Failure::Context));
    measure(Program::Pi, Some(Failure::Login));
}

/// Without a failure, the agent is made to ask leave for a command.
fn measure(program: Program, failure: Option<Failure>) {
    let mut rig = Rig::new(Route::Ssh);
    rig.world.keep_usual_pace();
    let worker = rig.worker("work", program);
    rig.home.status("work", "resolved [key=k]: done").unwrap();
    rig.home.status("work", "working: on").unwrap();
    let mut board = Terminal::open(&rig.world, &[], 120, 30);
    let (need, word) = match failure {
        Some(_) => ("stopped", "now"),
        None => ("prompt", "do:run"),
    };
    let time = |number: usize| {
        board.see("nothing needs you");
        sleep(Duration::from_millis(500 + 137 * number as u64 % 1000));
        rig.model.memory().failure = failure;
        worker.draft(&format!("Message {number} of this measure {word}"));
        let started = Instant::now();
        worker.press("\r");
        let took = board.until(need, |it| it.contains(&format!("1 {need}"))) - started;
        rig.model.memory().failure = None;
        if failure.is_some() {
            rig.steer("work", &format!("Go on {number}"));
        } else {
            worker.close("1. Yes", ESCAPE);
        }
        took
    };
    let mut times: Vec<Duration> = (0..SAMPLES).map(time).collect();
    times.sort();
    println!(
        "{program:?}, {need}: p50 {} ms, p95 {} ms",
        times[9].as_millis(),
        times[18].as_millis()
    );
}
