//! A home on the deck's own machine: the cost of an answer, and of watching nothing.

use crate::{
    one_home::{Bench, await_rest},
    report, spread,
};
use fleet_tests::*;
use std::{
    io::Write,
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

fn open(world: &World, bench: &Bench) -> Terminal {
    bench.configure_here(world);
    let mut screen = Terminal::open(world, &[], 130, 70);
    screen.see("first-call").see_no("checking");
    await_rest(screen.process());
    screen
}

pub(crate) fn answer() {
    let mut world = crate::world();
    world.env.push(("FLEET_DECK_UNDO_SECS", "0".into()));
    let bench = Bench::with_tasks(&world, true, &["working: on"; 5]);
    let mut screen = open(&world, &bench);
    bench.home.remove("first-call").unwrap();
    let (mut bare, mut ours) = (Vec::new(), Vec::new());
    for number in 0..20 {
        let key = format!("bare-{number}");
        bench.home.call(&key, "Which?", "why").unwrap();
        sleep(Duration::from_millis(1500));
        let (mut intake, started) = (bench.command("fm-captain-hold.sh"), Instant::now());
        let intake = intake
            .args(["answers", "--source", "benchmark"])
            .stdin(Stdio::piped());
        let mut child = intake.stdout(Stdio::null()).spawn().unwrap();
        writeln!(child.stdin.take().unwrap(), "{key}\tyes\tyes\tdone").unwrap();
        assert!(child.wait().unwrap().success());
        bare.push(started.elapsed());

        let key = format!("ours-{number}");
        bench.home.call(&key, "Which?", "why").unwrap();
        sleep(Duration::from_millis(1500));
        screen.press(&format!("/{key}\r")).see(&format!("/{key}"));
        screen.press("\r").see("esc close").press("yes").see("yes");
        sleep(Duration::from_millis(300));
        screen.press("\x1b[B ");
        let pressed = Instant::now();
        ours.push(
            screen
                .press("\r")
                .until("the receipt", |it| it.contains("the task is completed"))
                - pressed,
        );
        screen.press("\x1b").see_no("the task is completed");
    }
    report("bare intake", spread(bare));
    report("enter to recorded", spread(ours));
}

pub(crate) fn quiet() {
    const IDLE: Duration = Duration::from_secs(120);
    const BETWEEN_WALKS_SECS: f64 = 3600.0;
    let world = crate::world();
    let bench = Bench::with_tasks(&world, true, &[]);
    let screen = open(&world, &bench);
    let (own, at_the_start) = screen.process().cpu_seconds();
    sleep(IDLE);
    let (own_later, children_later) = screen.process().cpu_seconds();
    let share = (own_later - own + children_later - at_the_start) / IDLE.as_secs_f64();
    report(
        "nothing in flight: CPU, and with the start's scripts each walk",
        format!(
            "{:.2}%, {:.2}%",
            100.0 * share,
            100.0 * (share + at_the_start / BETWEEN_WALKS_SECS)
        ),
    );
}
