//! The kinds of fault, and how each is caused and lifted.

use crate::{disk::Disk, rig::Rig};
use fleet_tests::{rogue::Trick, *};
use std::{fs, path::PathBuf, thread::sleep, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Victim {
    Agent,
    Dialler,
    Sshd,
    Server,
    Deck,
    TeamDeck,
    Sender,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    Kill(Victim),
    Freeze(Victim),
    /// The link to reef, to lagoon or to the server.
    Link(usize, Flow),
    /// A host sleeps and wakes this many times.
    Naps(u64),
    /// The snapshot script of some home becomes this.
    Script(&'static str),
    /// Every home's snapshot hangs for minutes, and then goes on.
    LongHang,
    DeleteHome,
    StateUnwritable,
    DiskFull,
    DamageFile,
    Rogue(Trick),
    /// A file of some home blocks whoever opens it.
    Stall,
    /// reef's host dials in as well, and its SSH link is cut.
    SecondRoute,
    /// While an answer is held, its call is released, and raised again with another question.
    RaiseAgain,
    /// This runs before each way of telling a first mate.
    FirstMate(&'static str),
    LockDatabase,
    DamageDatabase,
    Browsers,
}

const DATABASES: [&str; 2] = ["deck.db", "server/deck.db"];

/// It ends once the sound script, which lacks this word, is back in its place.
const HANG: &str = r#"while grep -q still-hung "$0"; do sleep 0.2; done"#;
/// This ends in the same way, so that the time to recover is not counted while it still floods.
const FLOOD: &str = r#"yes & while grep -q still-flooding "$0"; do sleep 0.2; done; kill $!"#;

const SCRIPTS: [&str; 6] = [
    HANG,
    "echo broken >&2; exit 1",
    FLOOD,
    r#"printf '{"schema":"fm-bearings.v1","in_fl'"#,
    "echo '[1,2]'",
    "exit 0",
];

impl Fault {
    pub(crate) fn all() -> Vec<Self> {
        use Victim::*;
        let mut all = vec![
            Self::Naps(3),
            Self::LongHang,
            Self::DeleteHome,
            Self::StateUnwritable,
            Self::DiskFull,
            Self::Stall,
            Self::SecondRoute,
            Self::RaiseAgain,
            Self::FirstMate("echo nobody is there >&2; exit 1"),
            Self::FirstMate("sleep 5"),
            Self::LockDatabase,
            Self::DamageDatabase,
            Self::Browsers,
        ];
        all.extend([Self::DamageFile; 4]);
        all.extend(
            [Agent, Dialler, Sshd, Server, Deck, TeamDeck, Sender]
                .into_iter()
                .flat_map(|victim| [Self::Kill(victim), Self::Freeze(victim)]),
        );
        all.extend((0..3).flat_map(|link| {
            [Flow::Cut, Flow::Stalled, Flow::HalfClosed].map(|flow| Self::Link(link, flow))
        }));
        all.extend(SCRIPTS.map(Self::Script));
        all.extend(rogue::TRICKS.map(Self::Rogue));
        all
    }

    /// Left to chance, most faults would be too short for a peer to give up.
    pub(crate) fn length(self, random: &mut fastrand::Rng, is_hurried: bool) -> Duration {
        Duration::from_secs(match self {
            Self::Freeze(_) | Self::Link(..) | Self::Stall if random.u8(..4) == 0 => 20,
            Self::LongHang if is_hurried => 15,
            // Some end before a walk's deadline, and some after it.
            Self::LongHang => random.u64(60..330),
            _ => 1,
        })
    }
}

pub(crate) struct Injury {
    /// The decks that cannot speak while it lasts.
    pub(crate) blind: Vec<usize>,
    pub(crate) heal: Box<dyn FnOnce(&mut Rig)>,
}

fn healed_by(heal: impl FnOnce(&mut Rig) + 'static) -> Injury {
    Injury {
        blind: Vec::new(),
        heal: Box::new(heal),
    }
}

fn stored_files(dir: PathBuf) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.sort();
    let inside = |entry: PathBuf| {
        if entry.is_dir() {
            stored_files(entry)
        } else {
            vec![entry]
        }
    };
    entries
        .into_iter()
        .flat_map(inside)
        .filter(|file| file.extension().is_some_and(|ending| ending == "json"))
        .collect()
}

impl Rig {
    fn processes(&self, victim: Victim, sender: Process) -> Vec<Process> {
        match victim {
            Victim::Agent => self.hosts[0].agents(),
            Victim::Dialler => vec![self.dialler.process()],
            Victim::Sshd => self.hosts[0].sshd_processes(),
            Victim::Server => vec![self.server.running.process()],
            Victim::Deck => vec![self.decks[0].running.process()],
            Victim::TeamDeck => vec![self.decks[1].running.process()],
            Victim::Sender => vec![sender],
        }
    }

    fn relay(&self, link: usize) -> &Relay {
        self.hosts
            .get(link)
            .map_or(&self.server.relay, |host| &host.relay)
    }

    fn kill(&mut self, victim: Victim, sender: Process) {
        if victim == Victim::Server {
            self.server.relay.aim(0);
        }
        for process in self.processes(victim, sender) {
            process.signal(Signal::KILL);
            eventually("it has died", || !process.is_alive());
        }
        // Its other threads can outlast the first, and until they end it is not revived.
        let running = match victim {
            Victim::Server => &mut self.server.running,
            Victim::Dialler => &mut self.dialler,
            Victim::Deck => &mut self.decks[0].running,
            Victim::TeamDeck => &mut self.decks[1].running,
            Victim::Agent | Victim::Sshd | Victim::Sender => return,
        };
        eventually("it has ended", || running.has_ended());
    }

    pub(crate) fn inject(&mut self, fault: Fault, sender: Process, key: &str) -> Injury {
        let (home, state) = (
            self.homes[self.random.usize(..4)].clone(),
            self.world.path(".local/state/fleet-deck"),
        );
        let injury = match fault {
            Fault::Kill(Victim::Sshd) => {
                self.hosts[0].down();
                healed_by(|rig| rig.hosts[0].up())
            }
            Fault::Kill(victim) => {
                self.kill(victim, sender);
                healed_by(Rig::revive)
            }
            Fault::Freeze(victim) => {
                let processes = self.processes(victim, sender);
                processes
                    .iter()
                    .for_each(|process| process.signal(Signal::STOP));
                healed_by(move |_| {
                    processes
                        .iter()
                        .for_each(|process| process.signal(Signal::CONT));
                })
            }
            Fault::Link(link, flow) => {
                self.relay(link).set(flow);
                healed_by(move |rig| rig.relay(link).set(Flow::Open))
            }
            Fault::Naps(count) => {
                for _ in 0..count {
                    self.nap(sender);
                }
                healed_by(|_| {})
            }
            Fault::Script(body) => replace_snapshots(&[home], body),
            Fault::LongHang => {
                replace_snapshots(&self.homes, &format!("{HANG}\nexec \"$0\" \"$@\""))
            }
            Fault::DeleteHome => {
                eventually("the answer is out of the way", || !sender.is_alive());
                let (gone, copy) = (
                    home.dir.with_extension("gone"),
                    home.dir.with_extension("copy"),
                );
                fs::rename(&home.dir, &gone).unwrap();
                healed_by(move |_| {
                    assert!(
                        std::process::Command::new("cp")
                            .arg("-Rp")
                            .args([&gone, &copy])
                            .status()
                            .unwrap()
                            .success()
                    );
                    fs::rename(copy, home.dir)
                        .and(fs::remove_dir_all(gone))
                        .unwrap();
                })
            }
            // Permissions do not stop root, so a file takes the place of each folder.
            Fault::StateUnwritable => swap(
                vec![
                    state.join("senders"),
                    state.join("server/senders"),
                    self.world.path(".cache/fleet-deck/homes"),
                ],
                |path| fs::write(path, ""),
            ),
            Fault::DiskFull if !self.disks.is_empty() => {
                let fillers: Vec<PathBuf> = self.disks.iter().map(Disk::fill).collect();
                sleep(Duration::from_secs(self.random.u64(..15)));
                healed_by(move |_| fillers.iter().for_each(|it| fs::remove_file(it).unwrap()))
            }
            Fault::DiskFull => swap(vec![state.join("server/audit.jsonl")], |path| {
                std::os::unix::fs::symlink("/dev/full", path)
            }),
            Fault::DamageFile => {
                eventually("the answer is out of the way", || !sender.is_alive());
                [Victim::Server, Victim::Deck, Victim::TeamDeck]
                    .into_iter()
                    .for_each(|victim| self.kill(victim, sender));
                let file = self
                    .random
                    .choice(
                        [
                            stored_files(state),
                            stored_files(self.world.path(".cache/fleet-deck")),
                        ]
                        .concat(),
                    )
                    .unwrap();
                let whole = fs::read(&file).unwrap();
                let damaged = whole[..self.random.usize(..whole.len())].to_vec();
                fs::write(&file, &damaged).unwrap();
                self.revive();
                sleep(Duration::from_secs(1));
                // What cannot be made again is refused and left as it is, for its owner to mend.
                healed_by(move |rig| {
                    if fs::read(&file).unwrap() == damaged {
                        fs::write(file, whole).unwrap();
                    }
                    rig.revive();
                })
            }
            Fault::Stall => {
                let lease = stall(&home.dir.join("state/work.busy-state"), "");
                healed_by(move |_| drop(lease))
            }
            Fault::SecondRoute => self.add_second_route(),
            Fault::RaiseAgain => {
                eventually("the answer is held", || !sender.is_alive());
                self.homes[1]
                    .call(key, "Quite another question?", "why")
                    .unwrap();
                healed_by(|rig| rig.relay(0).set(Flow::Open))
            }
            Fault::FirstMate(line) => self.hinder_first_mates(line),
            Fault::LockDatabase => {
                let locks = DATABASES.map(|file| {
                    let connection = rusqlite::Connection::open(state.join(file)).unwrap();
                    connection.execute_batch("BEGIN EXCLUSIVE").unwrap();
                    connection
                });
                sleep(Duration::from_secs(self.random.u64(..15)));
                healed_by(move |_| drop(locks))
            }
            Fault::DamageDatabase => {
                for (victim, file) in [Victim::Deck, Victim::Server].into_iter().zip(DATABASES) {
                    self.kill(victim, sender);
                    let _ = fs::remove_file(state.join(format!("{file}-wal")));
                    fs::write(state.join(file), [b'x'; 5000]).unwrap();
                }
                healed_by(Rig::revive)
            }
            Fault::Browsers => {
                let browser = WebClient::of_member(&self.world, key, "viewer", &[]);
                let mut pages: Vec<Page> = (0..30).map(|_| browser.follow("/board")).collect();
                pages.truncate(10);
                healed_by(move |_| drop(pages))
            }
            Fault::Rogue(trick) => {
                let rogue = rogue::dial(
                    &self.server.address,
                    &self.invitations[1],
                    home.dir.to_str().unwrap(),
                    trick,
                );
                sleep(Duration::from_millis(500));
                healed_by(move |_| drop(rogue))
            }
        };
        let blind = match fault {
            Fault::Kill(Victim::Deck) | Fault::Freeze(Victim::Deck) | Fault::DamageDatabase => {
                vec![0]
            }
            Fault::Kill(Victim::TeamDeck) | Fault::Freeze(Victim::TeamDeck) => vec![1],
            _ => Vec::new(),
        };
        Injury { blind, ..injury }
    }

    fn add_second_route(&mut self) -> Injury {
        let (account, invitation) = (self.world.fleet.host("reef-host"), self.world.path("twin"));
        fs::write(&invitation, &self.invitations[2]).unwrap();
        let mut agent = self.world.command(
            "edge-agent",
            &["--connect", &self.server.address, "--allow-writes"],
        );
        agent
            .arg("--invitation-file")
            .arg(invitation)
            .arg("--home")
            .arg(&self.homes[1].dir);
        agent
            .env("FLEET_DECK_RUNTIME_DIR", account.join("run"))
            .env("HOME", &account);
        let agent = Running::start(agent, &account.join("twin.log"));
        self.relay(0).set(Flow::Cut);
        self.decks[0].until("reef", |home| home["link"] == "offline");
        self.decks[1].until("reef", |home| home["current"] == true);
        healed_by(move |rig| {
            rig.relay(0).set(Flow::Open);
            drop(agent);
        })
    }

    fn hinder_first_mates(&self, line: &str) -> Injury {
        let scripts = self.homes.iter().flat_map(|home| {
            ["fm-send.sh", "fm-inbox.sh"].map(|name| home.dir.join("bin").join(name))
        });
        let sound: Vec<(PathBuf, String)> = scripts
            .filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?)))
            .collect();
        for (path, _) in &sound {
            prepend_to(path, line);
        }
        sleep(Duration::from_secs(2));
        healed_by(move |_| {
            for (path, text) in sound {
                sample::write_program(&path, &text).unwrap();
            }
        })
    }

    /// The laptop and reef's host stop. They wake with their connections alive, or dead.
    fn nap(&mut self, sender: Process) {
        let sleepers = [Victim::Agent, Victim::Dialler]
            .map(|victim| self.processes(victim, sender))
            .concat();
        sleepers
            .iter()
            .for_each(|process| process.signal(Signal::STOP));
        let flow = if self.random.bool() {
            Flow::Cut
        } else {
            Flow::Stalled
        };
        [0, 2]
            .into_iter()
            .for_each(|link| self.relay(link).set(flow));
        sleep(Duration::from_millis(self.random.u64(100..1000)));
        [0, 2]
            .into_iter()
            .for_each(|link| self.relay(link).set(Flow::Open));
        sleepers
            .iter()
            .for_each(|process| process.signal(Signal::CONT));
        sleep(Duration::from_millis(self.random.u64(500..3000)));
    }
}

fn replace_snapshots(homes: &[sample::Home], body: &str) -> Injury {
    let mut sound = Vec::new();
    for home in homes {
        let script = home.dir.join("bin/fm-bearings-snapshot.sh");
        sound.push((script.clone(), fs::read_to_string(&script).unwrap()));
        sample::write_program(&script, &format!("#!/bin/sh\n{body}\n")).unwrap();
        // A change that only this script can show.
        home.write("state/decision-cards/stir.json", "{}").unwrap();
    }
    healed_by(move |_| {
        for (script, text) in sound {
            sample::write_program(&script, &text).unwrap();
        }
    })
}

/// Sets each path aside, and puts an obstacle in its place.
fn swap(paths: Vec<PathBuf>, obstruct: fn(&PathBuf) -> std::io::Result<()>) -> Injury {
    // A program may make the path again between the two steps. It then stays as the program made
    // it.
    let swapped = |path: &PathBuf| {
        let set_aside = fs::rename(path, path.with_extension("aside")).is_ok();
        let obstructed = obstruct(path).is_ok();
        if set_aside && !obstructed && path.is_dir() {
            fs::read_dir(path.with_extension("aside"))
                .unwrap()
                .flatten()
                .for_each(|file| drop(fs::hard_link(file.path(), path.join(file.file_name()))));
            fs::remove_dir_all(path.with_extension("aside")).unwrap();
        }
        obstructed
    };
    let paths: Vec<PathBuf> = paths.into_iter().filter(swapped).collect();
    healed_by(move |_| {
        for path in paths {
            fs::remove_file(&path).unwrap();
            let _ = fs::rename(path.with_extension("aside"), path);
        }
    })
}
