//! Size and memory: of the agent, against the size of the input, and over time.

use crate::{millis, report, scale};
use fleet_tests::*;
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

pub(crate) fn agent() {
    report(
        "edge-agent, stripped",
        format!(
            "{:.2} MB",
            program("edge-agent").metadata().unwrap().len() as f64 / 1e6
        ),
    );
    let (office, laptop) = (crate::world(), crate::world());
    for home in [&office.agent_mate("reef"), &laptop.captain] {
        (0..50).for_each(|task| {
            home.start(&format!("task-{task}"), "Work", "working: on")
                .unwrap()
        });
    }
    let server = Server::start(&office);
    let dialler = server.dial_in(
        &laptop,
        &office.invite("laptop", "host", &[]),
        &[&laptop.captain],
        &[],
    );
    sleep(Duration::from_secs(30));
    report(
        "idle RSS with 50 tasks, on stdio",
        format!("{:.1} MB", office.remote_process("reef").megabytes("VmRSS")),
    );
    report(
        "idle RSS with 50 tasks, dialled in over TLS",
        format!("{:.1} MB", dialler.process().megabytes("VmRSS")),
    );
}

/// Each long file, at a size that people bring and at ten times that.
pub(crate) fn growth() {
    let files = [
        (
            "data/backlog.md",
            "## Queued\n",
            "- [ ] gate-N - Search the berths by their draught (repo: app) (kind: ship)\n",
        ),
        (
            "state/work.status",
            "",
            "working: on the step N of a long and talkative task\n",
        ),
        (
            "data/work/report.md",
            "",
            "The finding N of a long report, in a sentence of the usual length.\n",
        ),
    ];
    for ((file, start, line), bytes) in files
        .iter()
        .flat_map(|it| [(it, 1_600_000), (it, 16_000_000)])
    {
        let world = crate::world();
        world.captain.start("work", "Work", "working: on").unwrap();
        let lines = (0..bytes / (line.len() + 4)).map(|it| line.replace('N', &it.to_string()));
        let ending = if start.is_empty() {
            ""
        } else {
            "- [ ] ask - Which? (hold: why) (hold-kind: captain)\n"
        };
        world
            .captain
            .write(
                file,
                &format!("{start}{}{ending}", lines.collect::<String>()),
            )
            .unwrap();
        let (measure, started) = (
            format!("{file} of {:.1} MB", bytes as f64 / 1e6),
            Instant::now(),
        );
        if file.ends_with("report.md") {
            world.deck(&["report", "work"]).ends(0, "The finding 0");
            report(&measure, millis(started.elapsed()));
            continue;
        }
        let screen = Terminal::open(&world, &[], 160, 48);
        let words = if start.is_empty() {
            "talkative"
        } else {
            "Which?"
        };
        let took = screen.until(words, |it| it.contains(words)) - started;
        let peak = screen.process().megabytes("VmHWM");
        report(
            &measure,
            format!("shown in {}, peak {peak:.0} MB", millis(took)),
        );
    }
}

/// Half an hour of changes, answers and reconnections.
pub(crate) fn soak() {
    let (world, homes) = scale::fleet(20);
    let (server, laptop) = (Server::start(&world), crate::world());
    world.log_in(&server, &world.invite("decider", "captain", &[]));
    let dialler = server.dial_in(
        &laptop,
        &world.invite("laptop", "host", &[]),
        &[&laptop.captain],
        &[],
    );
    let decks = [&[][..], &["--server", &server.address]]
        .map(|flags| Terminal::open(&world, flags, 160, 48));
    scale::churn(&homes, 5, || {
        for round in 0..=180 {
            let key = format!("call-{round}");
            homes[0].call(&key, "Which?", "why").unwrap();
            laptop
                .captain
                .start("work", "Work", &format!("working: round {round}"))
                .unwrap();
            sleep(Duration::from_secs(7));
            world
                .deck(&[
                    "--server",
                    &server.address,
                    "answer",
                    &format!("home-0/{key}"),
                    "--text",
                    "yes",
                    "--done",
                ])
                .ends(0, "the task is completed");
            world.remote_process_on("host-1").signal(Signal::KILL);
            sleep(Duration::from_secs(3));
            decks.iter().for_each(|deck| drop(deck.take_bytes()));
            if round % 30 == 0 {
                let processes = [
                    decks[0].process(),
                    decks[1].process(),
                    server.running.process(),
                    world.remote_process_on("host-0"),
                    dialler.process(),
                ];
                let figures = processes.map(|process| {
                    format!(
                        "{:.1} MB/{}",
                        process.megabytes("VmRSS"),
                        process.descriptors()
                    )
                });
                report(
                    &format!(
                        "minute {}: deck, team deck, server, agent, dial-out",
                        round / 6
                    ),
                    figures.join(", ") + " descriptors",
                );
            }
        }
    });
}

/// Many times more answers than any process holds receipts for.
pub(crate) fn receipts() {
    let world = crate::world();
    let mate = world.local_mate("harbor");
    let server = Server::start(&world);
    world.log_in(&server, &world.invite("decider", "captain", &[]));
    let through_server = ["--server", &server.address];
    let deck = world.watch(&through_server);
    for count in 1..=6000 {
        let key = format!("call-{count}");
        mate.call(&key, "Which?", "why").unwrap();
        deck.until("harbor", |home| !card(home, &key).is_null());
        let answer = ["answer", &key, "--text", "yes", "--done"];
        world
            .deck(&[&through_server[..], &answer].concat())
            .ends(0, "the task is completed");
        mate.remove(&key).unwrap();
        drop(deck.take_history("harbor"));
        if count % 500 == 0 {
            let figures = [server.running.process(), deck.running.process()]
                .map(|process| format!("{:.1} MB", process.megabytes("VmRSS")));
            let measure = format!("after {count} answers: server, team deck");
            report(&measure, figures.join(", "));
        }
    }
}
