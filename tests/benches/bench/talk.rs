//! Conversations, through an agent over sshd: a new reply, a very long transcript, and many idle ones.

use crate::{
    one_home::{Bench, SAMPLES, await_rest},
    report, spread,
};
use fleet_tests::*;
use sample::{
    Pane,
    Said::{Captain, Ran, Reply},
};
use std::{
    fs,
    sync::mpsc,
    thread::{self, sleep},
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(1500);
const IDLE: Duration = Duration::from_secs(90);

pub(crate) fn run() {
    let mut world = crate::world();
    let bench = Bench::with_tasks(&world, false, &[]);
    let (first_mate, host) = (
        world.first_mate(&bench.home),
        bench.serve_over_ssh(&mut world),
    );
    first_mate
        .make_up(0, &[Captain("Begin"), Reply("Begun.")])
        .unwrap();
    let mut screen = Terminal::open(&world, &["--home", "reef"], 130, 70);
    screen.see("first-call").press("m").see("Begun.");
    let agent = host.agents()[0];
    await_rest(agent);
    let replies = (0..SAMPLES).map(|number| {
        sleep(Duration::from_millis(200 + 37 * number as u64 % 400));
        let (words, started) = (format!("Reply {number}."), Instant::now());
        first_mate.make_up(0, &[Reply(&words)]).unwrap();
        screen.until(&words, |it| it.contains(&words)) - started
    });
    report("a reply on disk to the screen", spread(replies.collect()));
    report(
        "baseline: the same file, polled every 1.5 s",
        spread(polled(&first_mate)),
    );

    screen.press("\x1b").see_no("Reply 39.");
    let output = "A line of a tool's output.\n".repeat(300);
    let turn = [
        Captain("Go on"),
        Ran("cargo test", &output),
        Ran("ls", "a"),
        Reply("It passes."),
    ];
    while fs::metadata(first_mate.transcript()).unwrap().len() < 200_000_000 {
        first_mate.make_up(0, &turn.repeat(100)).unwrap();
    }
    first_mate.make_up(0, &[Reply("The last words.")]).unwrap();
    let openings = (0..20).map(|_| {
        let started = Instant::now();
        let took = screen
            .press("m")
            .until("the end", |it| it.contains("The last words."))
            - started;
        screen.press("\x1b").see_no("The last words.");
        took
    });
    report(
        "key to the last page of a 200 MB transcript",
        spread(openings.collect()),
    );
    sleep(Duration::from_secs(10));
    report(
        "the agent's peak memory",
        format!("{:.1} MB", agent.megabytes("VmHWM")),
    );

    let [without, with] = thread::scope(|it| {
        [false, true]
            .map(|has| it.spawn(move || idle_share(has)))
            .map(|it| it.join().unwrap())
    });
    report(
        "50 tasks, idle: CPU with no agents, and with 50",
        format!("{without:.2}%, {with:.2}% of a core"),
    );
}

/// With no network and no screen, so it is the least that a poll can take.
fn polled(first_mate: &Pane) -> Vec<Duration> {
    let (transcript, (seen, sightings)) = (first_mate.transcript(), mpsc::channel());
    thread::spawn(move || {
        while seen
            .send((fs::read_to_string(&transcript).unwrap(), Instant::now()))
            .is_ok()
        {
            sleep(POLL);
        }
    });
    let time = |number: u64| {
        sleep(Duration::from_millis(number * 1500 / 20));
        let (words, started) = (format!("Polled {number}."), Instant::now());
        first_mate.make_up(0, &[Reply(&words)]).unwrap();
        sightings
            .iter()
            .find(|(text, _)| text.contains(&words))
            .unwrap()
            .1
            - started
    };
    (0..20).map(time).collect()
}

/// Of the deck and the edge agent, with their children, in percent.
fn idle_share(has_agents: bool) -> f64 {
    let mut world = crate::world();
    let bench = Bench::with_tasks(&world, false, &["paused: waiting"; 50]);
    for number in (0..50).filter(|_| has_agents) {
        let worker = world.worker(&bench.home, &format!("task-{number:02}"));
        worker.make_up(0, &[Captain("Go"), Reply("Done.")]).unwrap();
    }
    let host = bench.serve_over_ssh(&mut world);
    let mut screen = Terminal::open(&world, &[], 130, 70);
    screen.see("first-call").see_no("checking");
    sleep(Duration::from_secs(45));
    let processes = [host.agents()[0], screen.process()];
    let cpu = || {
        processes
            .map(Process::cpu_seconds)
            .iter()
            .map(|(own, children)| own + children)
            .sum::<f64>()
    };
    let before = cpu();
    sleep(IDLE);
    100.0 * (cpu() - before) / IDLE.as_secs_f64()
}
