//! The board in a browser: a new call, the first page, many pages at once, and a wall left open.

use crate::{
    one_home::{Bench, await_rest},
    report,
    scale::{churn, fleet},
    spread,
};
use fleet_tests::*;
use std::{
    env,
    io::{BufRead, BufReader},
    process::Stdio,
    thread::{self, sleep},
    time::{Duration, Instant},
};

/// Runs `tests/browser/measure.js`, and hands over each line that it prints.
fn measure(world: &World, mode: &str, argument: &str, mut take: impl FnMut(&str)) {
    let link = world.deck(&["web", "pair"]).ends(0, "/pair/").stdout;
    let mut script = browser_script("measure.js", world).unwrap();
    script.args([mode, link.trim(), argument]);
    let mut child = script.stdout(Stdio::piped()).spawn().unwrap();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        take(&line.unwrap());
    }
    assert!(child.wait().unwrap().success());
}

fn from_millis(text: &str) -> Duration {
    Duration::from_secs_f64(text.parse::<f64>().unwrap() / 1000.0)
}

pub(crate) fn run() {
    new_call();

    many_pages();
}

fn new_call() {
    let mut world = crate::world();
    let bench = Bench::create(&world, env::var_os("FIRSTMATE_ROOT").is_some());
    let host = bench.serve_over_ssh(&mut world);
    let web = Web::start(&world);
    WebClient::pair(&web.link).see("/", "first-call");
    await_rest(host.agents()[0]);
    bench.home.beat().unwrap();
    let backlog = bench.home.dir.join("data/backlog.md");
    let mut times = Vec::new();
    measure(&world, "calls", backlog.to_str().unwrap(), |line| {
        times.push(from_millis(line))
    });
    report("backlog written to call in the page", spread(times));
}

pub(crate) fn first_page() {
    let (world, _homes) = fleet(20);
    let web = Web::start(&world);
    await_rest(web.running.process());
    for path in ["/", "/board"] {
        let (mut times, mut most_bytes) = (Vec::new(), 0);
        measure(&world, "firstPage", path, |line| {
            let (millis, bytes) = line.split_once(' ').unwrap();
            times.push(from_millis(millis));
            most_bytes = most_bytes.max(bytes.parse().unwrap());
        });
        report(
            &format!("20 homes: {path} at 1.6 Mbit/s and 150 ms"),
            format!("{}, {} KB", spread(times), most_bytes / 1000),
        );
    }
}

fn many_pages() {
    const PROBES: usize = 100;
    let (world, homes) = fleet(200);
    let web = Web::start(&world);
    let (client, server) = (WebClient::pair(&web.link), web.running.process());
    client.see("/", "live · 201 homes");
    await_rest(server);
    let _stalled = client.follow("/board");
    let probe = |number: usize| format!("probe {number}.");
    // A page that skips a probe has heard of it when it hears of a later one.
    let follow = |page: Page| {
        let mut heard = Vec::new();
        for update in page {
            if let Some(number) = (heard.len()..PROBES).find(|it| update.contains(&probe(*it))) {
                heard.resize(number + 1, Instant::now());
            }
            if heard.len() == PROBES {
                break;
            }
        }
        assert_eq!(heard.len(), PROBES);
        heard
    };
    let pages: Vec<Page> = (0..100).map(|_| client.follow("/board")).collect();
    let (cpu, started) = (server.cpu_seconds().0, Instant::now());
    let times = thread::scope(|scope| {
        let followers = pages.into_iter().map(|page| scope.spawn(|| follow(page)));
        let followers: Vec<_> = followers.collect();
        let write = |number| {
            sleep(Duration::from_millis(307));
            let (line, written) = (format!("paused: {}", probe(number)), Instant::now());
            homes[0].status("task-2", &line).unwrap();
            written
        };
        let written: Vec<Instant> = churn(&homes, 10, || (0..PROBES).map(write).collect());
        let heard = followers.into_iter().flat_map(|it| it.join().unwrap());
        let pairs = heard.zip(written.iter().cycle());
        pairs.map(|(heard, written)| heard - *written).collect()
    });
    let share = (server.cpu_seconds().0 - cpu) / started.elapsed().as_secs_f64();
    report("100 pages and a stalled one: change to page", spread(times));
    report(
        "server, with 200 homes at 10 changes a second",
        format!(
            "{:.0}% of a core, peak {:.0} MB",
            100.0 * share,
            server.megabytes("VmHWM")
        ),
    );
}

/// Half an hour in which a call comes and goes every second.
pub(crate) fn wall() {
    let (world, homes) = fleet(3);
    let web = Web::start(&world);
    let server = web.running.process();
    let note = |line: &str| report(line, format!("server {:.1} MB", server.megabytes("VmRSS")));
    thread::scope(|scope| {
        let page = scope.spawn(|| churn(&homes, 5, || measure(&world, "wall", "", note)));
        for round in (0..).take_while(|_| !page.is_finished()) {
            let key = format!("call-{round}");
            homes[0].call(&key, "Which?", "why").unwrap();
            sleep(Duration::from_secs(1));
            homes[0].remove(&key).unwrap();
        }
    });
}
