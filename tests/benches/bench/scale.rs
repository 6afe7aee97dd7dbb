//! Many generated homes: the start from a cache, one deck, and one server with many viewers.

use crate::{millis, one_home::await_rest, report, spread};
use fleet_proto::{WatchRequest, update};
use fleet_tests::*;
use sample::Home;
use std::{
    fs::File,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, sleep},
    time::{Duration, Instant, SystemTime},
};

pub(crate) const REGISTRY: &str = "data/secondmates.md";
const HOMES_PER_HOST: usize = 10;

/// A captain's mates, each of 20 cards, with each host's agent behind the stand-in ssh.
pub(crate) fn fleet(count: usize) -> (World, Vec<Home>) {
    let world = crate::world();
    let mut registry = String::new();
    let make = |number: usize| {
        let host = format!("host-{}", number / HOMES_PER_HOST);
        if number.is_multiple_of(HOMES_PER_HOST) {
            world
                .fleet
                .install_agent(&host, &program("edge-agent"))
                .unwrap();
            // The real `ps` would list the processes of every host, for each of them.
            world
                .fleet
                .stand_in_for_tmux_and_ps(&world.fleet.host(&host))
                .unwrap();
        }
        let home =
            Home::without_scripts(&world.fleet.host(&host).join(format!("home-{number}"))).unwrap();
        (0..10).for_each(|task| {
            home.start(
                &format!("task-{task}"),
                "Retry the tide feed when it times out",
                "paused: waiting",
            )
            .unwrap()
        });
        (0..9).for_each(|gate| {
            home.chart(
                &format!("gate-{gate}"),
                "Search the berths by their draught",
            )
            .unwrap()
        });
        home.call(
            "ask",
            "Which region hosts the tide data?",
            "needed before launch",
        )
        .unwrap();
        registry += &registry_line(&world, number, &host, &home.dir);
        home
    };
    let homes: Vec<Home> = (0..count).map(make).collect();
    // A beat from the future does not lapse during the run.
    let later = SystemTime::now() + Duration::from_secs(3600);
    for home in &homes {
        let beat = File::open(home.dir.join("state/.last-watcher-beat")).unwrap();
        beat.set_modified(later).unwrap();
    }
    world.captain.write(REGISTRY, &registry).unwrap();
    (world, homes)
}

pub(crate) fn registry_line(world: &World, number: usize, host: &str, dir: &Path) -> String {
    format!(
        "- home-{number} - A mate (host: {host}; root: {}; home: {}; scope: all; projects: ; \
         added 2026-01-01)\n",
        world.captain.dir.display(),
        dir.display(),
    )
}

pub(crate) fn cached_start() {
    let (world, _homes) = fleet(100);
    world.deck(&["status"]).ends(0, "");
    (0..10).for_each(|host| {
        world
            .fleet
            .set_reachable(&format!("host-{host}"), false)
            .unwrap()
    });
    let start = |_| {
        let started = Instant::now();
        Terminal::open(&world, &[], 160, 48).until("the board", |screen| {
            screen.contains("All (2000)") && screen.contains("q quit")
        }) - started
    };
    report(
        "100 homes, all offline: start to the first full frame",
        spread((0..20).map(start).collect()),
    );
}

/// A home whose tasks can be made to change.
pub(crate) trait Changing: Sync {
    fn pause(&self, task: &str, note: &str);
}

impl Changing for Home {
    fn pause(&self, task: &str, note: &str) {
        self.status(task, &format!("paused: {note}")).unwrap();
    }
}

/// Appends status lines to all homes but the first, at `rate` a second, for as long as `work`
/// takes.
pub(crate) fn churn<T>(homes: &[impl Changing], rate: u32, work: impl FnOnce() -> T) -> T {
    let (stop, started) = (AtomicBool::new(false), Instant::now());
    thread::scope(|scope| {
        scope.spawn(|| {
            for (count, home) in (0..)
                .zip(homes[1..].iter().cycle())
                .take_while(|_| !stop.load(Relaxed))
            {
                sleep((Duration::from_secs(1) * count / rate).saturating_sub(started.elapsed()));
                home.pause(
                    &format!("task-{}", count % 7),
                    &format!("change {count} at {}", clock().as_micros()),
                );
            }
        });
        (work(), stop.store(true, Relaxed)).0
    })
}

fn clock() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap()
}

/// Opens the board, and waits until every home is current. They are registered `step` at a time.
pub(crate) fn load(world: &World, count: usize, step: usize) -> Terminal {
    let started = Instant::now();
    let registry = std::fs::read_to_string(world.captain.dir.join(REGISTRY)).unwrap();
    let register = |count: usize| {
        let lines: String = registry.split_inclusive('\n').take(count).collect();
        world.captain.write(REGISTRY, &lines).unwrap();
    };
    register(step);
    let screen = Terminal::open(world, &[], 160, 48);
    for registered in (step..=count).step_by(step) {
        register(registered);
        let is_current = || {
            let text = screen.screen();
            let is_whole = text.contains(&format!("All ({})", 20 * registered));
            is_whole && !text.contains("need a look") && !text.contains("loading")
        };
        assert!(within(10 * PATIENCE, is_current), "{}", screen.screen());
    }
    report(
        &format!("{count} homes: start with no cache to all current"),
        format!(
            "{}, {:.2} s of the deck's CPU",
            millis(started.elapsed()),
            screen.process().cpu_seconds().0
        ),
    );
    screen
}

pub(crate) fn deck(count: usize) {
    let (world, homes) = fleet(count);
    // One machine cannot run the first scripts of more hosts at once.
    let screen = load(&world, count, count.min(250));
    await_rest(screen.process());
    time_keys_and_changes(screen, &homes);
}

pub(crate) fn time_keys_and_changes(mut screen: Terminal, homes: &[impl Changing]) {
    let count = homes.len();
    screen.press("h").see("┏━ task-0");
    let (cpu, started) = (screen.process().cpu_seconds().0, Instant::now());
    let (keys, changes) = churn(homes, 100, || {
        let (mut keys, mut changes) = (Vec::new(), Vec::new());
        for number in 0..500 {
            let ((key, selected), pressed) = (
                [("j", "┏━ task-1"), ("k", "┏━ task-0")][number % 2],
                Instant::now(),
            );
            keys.push(
                screen
                    .press(key)
                    .until(selected, |screen| screen.contains(selected))
                    - pressed,
            );
            let (words, written) = (format!("probe {number}."), Instant::now());
            homes[0].pause("task-2", &words);
            changes.push(screen.until(&words, |screen| screen.contains(&words)) - written);
            sleep(Duration::from_millis(23));
            screen.take_bytes();
        }
        (keys, changes)
    });
    let share = (screen.process().cpu_seconds().0 - cpu) / started.elapsed().as_secs_f64();
    report(
        &format!("{count} homes, 100 changes a second: deck"),
        format!(
            "{:.0}% of a core, peak {:.0} MB",
            100.0 * share,
            screen.process().megabytes("VmHWM")
        ),
    );
    report(&format!("{count} homes: key to frame"), spread(keys));
    report(&format!("{count} homes: change to frame"), spread(changes));
}

pub(crate) fn team() {
    let (world, homes) = fleet(1000);
    let server = Server::start(&world);
    let invitation = world.invite("viewers", "viewer", &[]);
    world.log_in(&server, &invitation);
    world.deck(&["--server", &server.address, "status"]);
    await_rest(server.running.process());
    let watch = async || {
        server
            .client(&invitation)
            .await
            .watch(signed(WatchRequest {}, &invitation))
            .await
            .unwrap()
            .into_inner()
    };
    let (_stalled, times, started) = (
        runtime().block_on(watch()),
        Arc::<Mutex<Vec<Duration>>>::default(),
        Instant::now(),
    );
    let viewers: Vec<_> = (0..100)
        .map(|_| {
            let (mut updates, times) = (runtime().block_on(watch()), times.clone());
            runtime().block_on(async {
                while !matches!(
                    updates.message().await.unwrap().unwrap().what,
                    Some(update::What::Roster(_))
                ) {}
            });
            runtime().spawn(async move {
                let mut seen = std::collections::HashSet::new();
                while let Ok(Some(update)) = updates.message().await {
                    let Some(update::What::Home(home)) = update.what else {
                        continue;
                    };
                    let rows = home.report.unwrap().bearings.unwrap().in_flight;
                    let written = rows
                        .iter()
                        .filter_map(|row| row.detail.rsplit_once(" at ")?.1.parse().ok())
                        .map(Duration::from_micros)
                        .max();
                    // A home may be sent again with no new line, such as when its supervisor
                    // lapses.
                    if let Some(written) = written.filter(|written| seen.insert(*written)) {
                        times.lock().unwrap().push(clock() - written);
                    }
                }
            })
        })
        .collect();
    report(
        "1,000 homes: a viewer's first whole board",
        millis(started.elapsed() / 100),
    );
    sleep(Duration::from_secs(15));
    let cpu = server.running.process().cpu_seconds().0;
    churn(&homes, 10, || sleep(Duration::from_secs(30)));
    let share = (server.running.process().cpu_seconds().0 - cpu) / 30.0;
    sleep(Duration::from_secs(1));
    viewers.iter().for_each(|viewer| viewer.abort());
    report(
        "100 viewers and a stalled one: change to viewer",
        spread(times.lock().unwrap().clone()),
    );
    report(
        "server, at 10 changes a second",
        format!(
            "{:.0}% of a core, peak {:.0} MB",
            100.0 * share,
            server.running.process().megabytes("VmHWM")
        ),
    );
}
