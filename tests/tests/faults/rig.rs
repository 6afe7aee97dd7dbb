//! One fleet with every kind of route, watched by a deck of its own and by a teammate's.

use crate::{disk::Disk, faults::Fault};
use fleet_tests::*;
use sample::{Home, Pane};
use std::sync::Arc;
use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

pub(crate) const LABELS: [&str; 4] = ["captain", "reef", "lagoon", "captain@skiff"];

/// How one fleet differs from another.
#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub(crate) is_late: bool,
    pub(crate) has_disks: bool,
    /// The programs look about more often than they would, so that a short run ends soon.
    pub(crate) is_hurried: bool,
}

pub(crate) struct Rig {
    pub(crate) setup: Setup,
    pub(crate) random: fastrand::Rng,
    /// Says where a failure happened.
    pub(crate) context: String,
    /// A deck that collects, and one that follows the server.
    pub(crate) decks: [Watch; 2],
    pub(crate) dialler: Running,
    pub(crate) server: Server,
    /// The SSH hosts of reef, which has an agent, and lagoon, which has none.
    pub(crate) hosts: [SshHost; 2],
    /// In the order of [`LABELS`].
    pub(crate) homes: [Home; 4],
    pub(crate) first_mates: Vec<Arc<Pane>>,
    pub(crate) invitations: [String; 3],
    /// By deck and label, since when a home has been shown as current and not been so.
    pub(crate) false_since: HashMap<(usize, &'static str), Instant>,
    /// Of the homes with a collector beside them, and of the one without.
    pub(crate) longest_falsehoods: [Duration; 2],
    /// How many the long-lived processes hold on a sound fleet.
    pub(crate) descriptors: usize,
    /// Under the decks' and the server's state and cache, if they have disks of their own.
    pub(crate) disks: Vec<Disk>,
    pub(crate) laptop: World,
    pub(crate) world: World,
}

impl Rig {
    pub(crate) fn start(random: fastrand::Rng, setup: Setup) -> Self {
        let (mut world, mut laptop) = (World::default(), World::default());
        let mut disks = Vec::new();
        if setup.has_disks {
            disks.extend([".local/state", ".cache"].map(|it| Disk::mount(world.path(it))));
        }
        if setup.is_hurried {
            world.config("bearings_timeout = 10\nbearings_secs = 2");
        } else {
            world.keep_usual_pace();
            laptop.keep_usual_pace();
        }
        let homes = [
            world.captain.clone(),
            world.agent_mate("reef"),
            world.remote_mate("lagoon"),
            laptop.captain.clone(),
        ];
        let accounts = [&world, &world, &world, &laptop].into_iter().zip(&homes);
        let first_mates = accounts
            .map(|(world, home)| world.first_mate(home))
            .collect();
        for home in &homes {
            if setup.is_late {
                home.make_late().unwrap();
            }
            home.chart("anchor", "Always here").unwrap();
            let dated = "Some day? (hold: why) (hold-kind: captain) (hold-until: 2999-01-01)";
            home.put("Queued", "someday", dated).unwrap();
            home.start("work", "Work", "working: on").unwrap();
            // It has no agent, which beside its first mate would be a stop.
            home.set_fact("work", "window", "elsewhere:fm-work")
                .unwrap();
            home.call("q0", "Which?", "why").unwrap();
        }
        let hosts = [
            ("reef-host", Kind::available().pop().unwrap()),
            ("lagoon-host", Kind::Russh),
        ]
        .map(|(alias, kind)| SshHost::start(&mut world, alias, kind, ""));
        let server = Server::with_web(&world);
        world.log_in(&server, &world.invite("decider", "captain", &[]));
        let invitations = ["skiff", "rogue", "twin"].map(|name| world.invite(name, "host", &[]));
        let dialler = server.dial_in(&laptop, &invitations[0], &[&homes[3]], &["--allow-writes"]);
        let decks = [
            world.watch(&[]),
            world.watch(&["--server", &server.address]),
        ];
        let mut rig = Self {
            setup,
            random,
            context: "the start".into(),
            decks,
            dialler,
            server,
            hosts,
            homes,
            first_mates,
            invitations,
            false_since: HashMap::new(),
            longest_falsehoods: Default::default(),
            descriptors: 0,
            disks,
            laptop,
            world,
        };
        rig.check_recovered();
        rig.descriptors = rig.measure()[0];
        rig
    }

    /// Starts whichever of the long-lived processes have ended.
    pub(crate) fn revive(&mut self) {
        if self.server.running.has_ended() {
            self.server.start_again(&self.world);
        }
        if self.dialler.has_ended() {
            self.dialler = self.server.dial_in(
                &self.laptop,
                &self.invitations[0],
                &[&self.homes[3]],
                &["--allow-writes"],
            );
        }
        for (deck, flags) in self
            .decks
            .iter_mut()
            .zip([&[][..], &["--server", &self.server.address]])
        {
            if deck.running.has_ended() {
                *deck = self.world.watch(flags);
            }
        }
    }

    /// Returns how long the board took to be whole again once the fault was lifted.
    pub(crate) fn suffer(&mut self, fault: Fault, round: usize) -> [Duration; 2] {
        let (mut target, key) = (self.random.usize(..4), format!("q{round}"));
        let is_raised_again = fault == Fault::RaiseAgain;
        if is_raised_again {
            target = 1;
            self.hosts[0].relay.set(Flow::Cut);
            for deck in &self.decks {
                deck.until("reef", |home| home["link"] == "offline");
            }
        }
        let through_server = target == 3 || self.random.bool();
        let name = format!("{}/{key}", LABELS[target]);
        let server = ["--server", &self.server.address];
        let answer = ["answer", &name, "--text", "yes", "--done", "--hold"];
        let mut sender = self.world.start(
            "deck",
            &[&server[..if through_server { 2 } else { 0 }], &answer].concat(),
        );
        // The fault lands before, during or after the send.
        std::thread::sleep(Duration::from_millis(self.random.u64(..400)));
        let loses_receipts = fault == Fault::DamageDatabase;
        if loses_receipts {
            self.check_answer(target, &key, through_server, sender.exit_code());
        }
        let injury = self.inject(fault, sender.process(), &key);
        let move_on = |home: &Home| {
            home.beat().unwrap();
            let verb = ["done", "working"][round % 2];
            home.status("work", &format!("{verb}: round {round}"))
                .unwrap();
        };
        let (there, gone): (Vec<Home>, Vec<Home>) = self
            .homes
            .iter()
            .cloned()
            .partition(|home| home.dir.exists());
        there.iter().for_each(move_on);
        let lasts = fault.length(&mut self.random, self.setup.is_hurried);
        self.check_honest(&injury.blind, lasts);
        (injury.heal)(self);
        // Each round must change the column, by which the checks know that it has been seen.
        gone.iter().for_each(move_on);
        let took = self.check_recovered();
        if is_raised_again {
            self.check_answer(target, &key, through_server, None);
            self.check_not_taken(target, &key);
        } else if !loses_receipts {
            self.check_answer(target, &key, through_server, sender.exit_code());
        }
        self.check_history(fault, round);
        // The intake is idle now, so the backlog can be rewritten safely.
        for home in &self.homes {
            home.remove(&key).unwrap();
            home.call(&format!("q{}", round + 1), "Which?", "why")
                .unwrap();
        }
        self.check_recovered();
        self.check_every_hold_is_listed(&format!("q{}", round + 1));
        self.check_nothing_is_left();
        took
    }

    pub(crate) fn stop(self) {
        let dirs =
            [self.world.dir(), self.laptop.dir()].map(|dir| dir.to_str().unwrap().to_owned());
        let Self {
            decks,
            dialler,
            server,
            world: _world,
            laptop: _laptop,
            hosts: _hosts,
            disks: _disks,
            ..
        } = self;
        drop((decks, dialler, server));
        let strays = || {
            Process::table()
                .into_iter()
                .filter(|(.., command)| {
                    dirs.iter().any(|dir| command.contains(dir)) && !command.contains("sshd")
                })
                .collect::<Vec<_>>()
        };
        assert!(
            within(PATIENCE, || strays().is_empty()),
            "processes were left: {:?}",
            strays()
        );
    }
}
