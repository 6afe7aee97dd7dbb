//! One home of many tasks, through an agent over sshd, against the old method.

use crate::{millis, report, spread};
use fleet_tests::*;
use sample::Home;
use std::{
    path::{Path, PathBuf},
    process::Command,
    thread::{self, sleep},
    time::{Duration, Instant},
};

const OLD_REST: Duration = Duration::from_secs(20);
pub(crate) const SAMPLES: usize = 40;
const TASKS: usize = 50;
const IDLE: Duration = Duration::from_secs(120);
const STATUSES: [&str; 5] = [
    "working: on",
    "working: on",
    "paused: waiting",
    "blocked: stuck",
    "done: green",
];

pub(crate) struct Bench {
    pub(crate) home: Home,
    pub(crate) root: PathBuf,
    pub(crate) account: PathBuf,
    firstmate: Option<RealHome>,
}

impl Bench {
    /// A home of 50 tasks and one call, on the host of a world that has not been told of it yet.
    pub(crate) fn create(world: &World, real: bool) -> Self {
        Self::with_tasks(world, real, &STATUSES.repeat(TASKS / STATUSES.len()))
    }

    pub(crate) fn with_tasks(world: &World, real: bool, statuses: &[&str]) -> Self {
        let account = world.fleet.host("reef-host");
        let firstmate = real.then(|| RealHome::create(&account, &["jq", "node", "tasks-axi"]));
        let home = match &firstmate {
            Some(real) => real.home.clone(),
            None => Home::create(&account.join("home")).unwrap(),
        };
        for (number, status) in statuses.iter().enumerate() {
            let id = format!("task-{number:02}");
            match &firstmate {
                Some(real) => real.start(&id, "Work", status),
                None => home.start(&id, "Work", status).unwrap(),
            }
        }
        home.call("first-call", "Which?", "why").unwrap();
        let root = firstmate.as_ref().map_or(&home.dir, |real| &real.root);
        Self {
            root: root.clone(),
            home,
            account,
            firstmate,
        }
    }

    /// Gives each task of a real home an agent, which waits for a message.
    pub(crate) fn with_agents(self) -> Self {
        if let Some(real) = &self.firstmate {
            (0..TASKS).for_each(|number| real.start_agent(&format!("task-{number:02}")));
        }
        self
    }

    /// Makes it the world's only home, in the rows view. `route` is a `host` key, or empty.
    pub(crate) fn configure(&self, world: &World, route: &str) {
        let (home, root) = (self.home.dir.display(), self.root.display());
        world.config(&format!(
            "homes_only = true\n[[home]]\nlabel = 'reef'\n{route}\npath = '{home}'\nroot = \
             '{root}'"
        ));
        let view = r#"{"version":1,"data":{"view":{"rows":true}}}"#;
        world.write(".local/state/fleet-deck/board.json", view);
    }

    pub(crate) fn configure_here(&self, world: &World) {
        self.configure(world, "");
        let tools = self.account.join(".local/bin");
        let _ = std::os::unix::fs::symlink(tools, world.path(".local/bin"));
    }

    pub(crate) fn serve_over_ssh(&self, world: &mut World) -> SshHost {
        world
            .fleet
            .install_agent("reef-host", &program("edge-agent"))
            .unwrap();
        self.configure(world, "host = 'reef-host'");
        SshHost::start(world, "reef-host", Kind::OpenSsh, "")
    }
}

pub(crate) fn is_walking(agent: Process) -> bool {
    let children = agent.descendants();
    children
        .iter()
        .any(|(_, command)| command.contains("snapshot"))
}

pub(crate) fn await_rest(agent: Process) {
    let is_resting = || !within(Duration::from_secs(3), || is_walking(agent));
    assert!(within(10 * PATIENCE, is_resting), "the walks never end");
}

pub(crate) fn run(real: bool) {
    let mut world = crate::world();
    let bench = Bench::with_tasks(&world, real, &["working: on"; TASKS]).with_agents();
    let (walk, walk_cpu, old_share) = bench.baseline();
    let host = bench.serve_over_ssh(&mut world);
    let started = Instant::now();
    let screen = Terminal::open(&world, &[], 130, 70);
    // A stand-in's walk costs next to nothing, so there is no sense in comparing with it.
    let part = |times: f64, of: &str| {
        if real {
            format!(" (1/{times:.1} of {of})")
        } else {
            String::new()
        }
    };
    let of_a_walk =
        |at: Instant| millis(at - started) + &part(walk.div_duration_f64(at - started), "a walk");
    report(
        "no cache: start to calls shown",
        of_a_walk(screen.until("the call", |screen| screen.contains("first-call"))),
    );
    report(
        "no cache: start to all states shown",
        of_a_walk(screen.until("the states", |screen| !screen.contains("checking"))),
    );

    let agent = host.agents()[0];
    let cpu = || {
        [agent, screen.process()]
            .iter()
            .map(|process| process.cpu_seconds())
            .map(|(own, children)| own + children)
            .sum::<f64>()
    };
    let before_its_walk = cpu();
    await_rest(agent);
    let own_walk_cpu = (cpu() - before_its_walk).max(walk_cpu);
    let (before, bytes) = (cpu(), host.relay.bytes());
    bench.home.beat().unwrap();
    sleep(IDLE);
    let between_walks = (cpu() - before) / IDLE.as_secs_f64();
    let rest = (100 * walk).clamp(Duration::from_secs(300), Duration::from_secs(3600));
    let share = between_walks + own_walk_cpu / (walk + rest).as_secs_f64();
    report(
        "idle: CPU between walks, children included",
        format!("{:.2}% of a core", 100.0 * between_walks),
    );
    report(
        "idle: with a walk's share added",
        format!(
            "{:.2}%{}",
            100.0 * share,
            part(old_share / share, "the old method's")
        ),
    );
    report(
        "idle: link",
        format!(
            "{:.0} bytes a second",
            (host.relay.bytes() - bytes) as f64 / IDLE.as_secs_f64()
        ),
    );
    report(
        "idle: agent RSS",
        format!("{:.1} MB", agent.megabytes("VmRSS")),
    );
}

/// A real home of 300 tasks. Firstmate's own walk may fail on so many, and is timed all the same.
pub(crate) fn large() {
    let mut world = crate::world();
    let bench = Bench::with_tasks(&world, true, &STATUSES.repeat(60));
    let _host = bench.serve_over_ssh(&mut world);
    let (started, watch) = (Instant::now(), world.watch(&[]));
    watch.until("reef", |home| ids(home, "captains_call") == ["first-call"]);
    report(
        "300 tasks, no cache: start to calls",
        millis(started.elapsed()),
    );
    watch.until("reef", |home| {
        let has_its_state = |number: usize| {
            let state = &card(home, &format!("task-{number:02}"))["state"];
            STATUSES[number % STATUSES.len()].split(':').next() == state.as_str()
        };
        (0..300).rev().all(has_its_state)
    });
    report(
        "300 tasks, no cache: start to every state",
        millis(started.elapsed()),
    );
    drop(watch);

    let (mut walk, started) = (bench.command("fm-bearings-snapshot.sh"), Instant::now());
    let status = walk
        .args(["--json", "--fields", "paths"])
        .output()
        .unwrap()
        .status;
    report(
        "300 tasks: a bare walk",
        format!("{}, {status}", millis(started.elapsed())),
    );
}

impl Bench {
    pub(crate) fn command(&self, script: &str) -> Command {
        let mut command = Command::new(self.root.join("bin").join(script));
        let path = format!(
            "{}/.local/bin:/usr/local/bin:/usr/bin:/bin",
            self.account.display()
        );
        command.env_clear().env("PATH", path);
        command
            .env("HOME", &self.account)
            .env("FM_HOME", &self.home.dir);
        command
    }

    pub(crate) fn script(
        &self,
        name: &str,
        arguments: &[&str],
        env: &[(&str, &Path)],
    ) -> (String, Duration) {
        let (mut command, started) = (self.command(name), Instant::now());
        let output = command
            .args(arguments)
            .envs(env.iter().copied())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        (String::from_utf8(output.stdout).unwrap(), started.elapsed())
    }

    /// Returns a walk's length and CPU, and the old method's share of a core.
    fn baseline(&self) -> (Duration, f64, f64) {
        let snapshot = |env: &[(&str, &Path)]| {
            self.script(
                "fm-bearings-snapshot.sh",
                &["--json", "--fields", "paths"],
                env,
            )
        };
        let children = || Process(std::process::id()).cpu_seconds().1;
        let (before, (_, walk)) = (children(), snapshot(&[]));
        let (walk_cpu, cycle) = (children() - before, walk + OLD_REST);
        // Ten calls, spread over one cycle of rest and walk. Each is shown by the first walk that
        // lists it.
        let waits = thread::scope(|scope| {
            let writer = scope.spawn(|| {
                let write = |number| {
                    (
                        self.home
                            .call(&format!("old-{number}"), "Which?", "why")
                            .unwrap(),
                        Instant::now(),
                        sleep(cycle / 10),
                    )
                        .1
                };
                (0..10).map(write).collect::<Vec<_>>()
            });
            let walks = [(); 2].map(|()| (sleep(OLD_REST), snapshot(&[]).0, Instant::now()));
            let shown = |number: usize| {
                walks
                    .iter()
                    .find(|(_, listing, _)| listing.contains(&format!("old-{number}")))
                    .unwrap()
                    .2
            };
            writer
                .join()
                .unwrap()
                .into_iter()
                .enumerate()
                .map(|(number, written)| shown(number) - written)
                .collect()
        });
        (0..10).for_each(|number| self.home.remove(&format!("old-{number}")).unwrap());
        report(
            "old method: a full walk",
            format!("{}, {walk_cpu:.2} s of CPU", millis(walk)),
        );
        report("old method: backlog written to call shown", spread(waits));
        report(
            "old method: CPU",
            format!("{:.2}% of a core", 100.0 * walk_cpu / cycle.as_secs_f64()),
        );
        (walk, walk_cpu, walk_cpu / cycle.as_secs_f64())
    }
}
