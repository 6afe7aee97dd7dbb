//! How soon a new call or status line is on screen, beside the Firstmate script that would tell of
//! it.

use crate::{
    one_home::{Bench, SAMPLES, await_rest, is_walking},
    report, spread,
};
use fleet_tests::*;
use sample::Home;
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

pub(crate) fn run() {
    let mut world = crate::world();
    let bench = Bench::create(&world, std::env::var_os("FIRSTMATE_ROOT").is_some()).with_agents();
    bare_scripts(&bench);
    let starts = (0..20).map(|_| local_start(&bench));
    report(
        "no cache: start to calls shown, a local home",
        spread(starts.collect()),
    );

    let host = bench.serve_over_ssh(&mut world);
    let mut screen = Terminal::open(&world, &[], 130, 70);
    screen.see("first-call").see_no("checking");
    let agent = host.agents()[0];
    await_rest(agent);
    bench.home.beat().unwrap();
    let calls = (0..SAMPLES).map(|number| new_call(&bench.home, &screen, number));
    report("backlog written to call shown", spread(calls.collect()));
    let lines = (0..SAMPLES).map(|number| new_line(&bench.home, &screen, number));
    report(
        "status line appended to its text shown",
        spread(lines.collect()),
    );

    await_rest(agent);
    let during_a_walk = (0..SAMPLES).map(|number| {
        if !is_walking(agent) {
            screen.press("r");
            sleep(Duration::from_secs(1));
        }
        new_call(&bench.home, &screen, number)
    });
    report(
        "backlog written to call shown, during a full walk",
        spread(during_a_walk.collect()),
    );

    await_rest(agent);
    let row = |number| {
        format!("- [ ] next-{number} - Planned work (repo: app) (kind: ship) (since 2026-01-01)\n")
    };
    let rows: String = (0..950).map(row).collect();
    let backlog = bench.home.read("data/backlog.md");
    let backlog = backlog.replace("## Done", &format!("{rows}## Done"));
    bench.home.write("data/backlog.md", &backlog).unwrap();
    screen.see("Planned work").press("/call-\r");
    let calls = (0..SAMPLES).map(|number| new_call(&bench.home, &screen, number));
    report(
        "backlog written to call shown, with 1,000 rows",
        spread(calls.collect()),
    );
}

fn bare_scripts(bench: &Bench) {
    let scratch = Home::without_scripts(&bench.account.join("scratch")).unwrap();
    let backlog = bench.home.read("data/backlog.md");
    scratch.write("data/backlog.md", &backlog).unwrap();
    let narrow = [
        ("FM_STATE_OVERRIDE", &*scratch.dir.join("state")),
        ("FM_DATA_OVERRIDE", &*scratch.dir.join("data")),
    ];
    let arguments = ["--json", "--fields", "paths"];
    let passes = (0..20).map(|_| {
        bench
            .script("fm-bearings-snapshot.sh", &arguments, &narrow)
            .1
    });
    report("bare backlog pass", spread(passes.collect()));
    let asks = (0..20).map(|_| bench.script("fm-crew-state.sh", &["task-02"], &[]).1);
    report("bare fm-crew-state.sh", spread(asks.collect()));
}

fn local_start(bench: &Bench) -> Duration {
    let world = crate::world();
    bench.configure_here(&world);
    let started = Instant::now();
    let mut screen = Terminal::open(&world, &[], 130, 70);
    let took = screen.until("the call", |screen| screen.contains("first-call")) - started;
    screen.press("q").exit_code();
    sleep(Duration::from_millis(200));
    took
}

pub(crate) fn new_call(home: &Home, screen: &Terminal, number: usize) -> Duration {
    let (key, started) = (format!("call-{number:02}"), Instant::now());
    home.call(&key, "Which?", "why").unwrap();
    let took = screen.until(&key, |screen| screen.contains(&key)) - started;
    home.remove(&key).unwrap();
    screen.until("no call", |screen| !screen.contains(&key));
    // Uneven rests, so that the calls fall on every part of the pass that confirms the last one.
    sleep(Duration::from_millis(50 + 37 * number as u64 % 400));
    took
}

fn new_line(home: &Home, screen: &Terminal, number: usize) -> Duration {
    let (note, started) = (format!("note-{number:02}"), Instant::now());
    let verb = ["blocked", "paused"][number % 2];
    home.status("task-02", &format!("{verb}: {note}")).unwrap();
    let took = screen.until(&note, |screen| screen.contains(&note)) - started;
    sleep(Duration::from_millis(50 + 37 * number as u64 % 200));
    took
}
