//! The slow ways to a home: through Firstmate's `fm-on.sh`, and across a long link.

use crate::{calls::new_call, one_home::Bench, report, spread};
use fleet_tests::*;
use std::{
    fs,
    os::unix::net::UnixDatagram,
    path::Path,
    process::Command,
    sync::mpsc,
    thread::{self, sleep},
    time::{Duration, Instant},
};

/// Firstmate's job worker outlives the SSH session that started it.
struct JobWorker(String);

impl Drop for JobWorker {
    fn drop(&mut self) {
        for (process, ..) in Process::table() {
            let variables = fs::read(format!("/proc/{}/environ", process.0)).unwrap_or_default();
            if String::from_utf8_lossy(&variables).contains(&self.0) {
                process.signal(Signal::KILL);
            }
        }
    }
}

pub(crate) fn fallback() {
    let mut world = crate::world();
    let bench = Bench::with_tasks(&world, true, &["working: on"; 5]);
    let (root, home, account) = (
        bench.root.display(),
        bench.home.dir.display(),
        bench.account.display(),
    );
    let registry = format!(
        "- reef - A mate (host: reef-host; root: {root}; home: {home}; scope: all; projects: ; \
         added 2026-01-01)\n"
    );
    world
        .captain
        .write("data/secondmates.md", &registry)
        .unwrap();
    let captain = world.captain.dir.display();
    world.config(&format!("[[home]]\npath = '{captain}'\nroot = '{root}'"));
    let worker = JobWorker(format!("FM_REMOTE_JOB_STATE_ROOT={account}/jobs"));
    let mut host = SshHost::start(&mut world, "reef-host", Kind::OpenSsh, "");
    host.configure(&format!(
        "SetEnv HOME={account} PATH={root}/bin:/usr/bin:/bin {}",
        worker.0
    ));
    let watch = world.watch(&[]);
    let call = |number: u64| {
        watch.until_fresh("reef");
        sleep(Duration::from_millis(number * 2357 % 7000));
        let (key, written) = (format!("call-{number}"), Instant::now());
        bench.home.call(&key, "Which?", "why").unwrap();
        watch.until("reef", |home| ids(home, "captains_call").contains(&key));
        written.elapsed()
    };
    report(
        "backlog written to call reported, through fm-on.sh",
        spread((0..10).map(call).collect()),
    );
}

const DELAY: Duration = Duration::from_millis(150);
const NEAR: &str = "192.0.2.1";
const FAR: &str = "192.0.2.2";

struct Namespace(String);

impl Namespace {
    fn add(end: &str) -> Self {
        let name = format!("fleet-deck-{}-{end}", std::process::id());
        let added = Command::new("ip").args(["netns", "add", &name]).status();
        assert!(added.unwrap().success());
        Self(name)
    }

    fn socat(&self, addresses: &str) -> String {
        format!("ip netns exec {} socat {addresses}", self.0)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = Command::new("ip")
            .args(["netns", "delete", &self.0])
            .status();
    }
}

/// Passes each packet on after [`DELAY`].
fn delay(from: UnixDatagram, to: UnixDatagram, address: &Path) {
    let ((sender, packets), address) = (mpsc::channel(), address.to_owned());
    thread::spawn(move || {
        let mut packet = [0; 2000];
        while let Ok(size) = from.recv(&mut packet) {
            let _ = sender.send((Instant::now() + DELAY, packet[..size].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, packet) in packets {
            sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.send_to(&packet, &address);
        }
    });
}

/// Joins two new network namespaces by TUN devices, so the machine's own addresses and routes are
/// untouched. It needs root, `ip` and `socat`.
pub(crate) fn far() {
    let mut world = crate::world();
    let bench = Bench::create(&world, std::env::var_os("FIRSTMATE_ROOT").is_some());
    let host = bench.serve_over_ssh(&mut world);
    let (near_side, far_side) = (Namespace::add("near"), Namespace::add("far"));
    let start = |line: String| {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("exec {line}")])
            .current_dir(world.dir());
        Running::start(shell, &world.dir().join("link.log"))
    };
    let socket = |name: &str| UnixDatagram::bind(world.dir().join(name)).unwrap();
    let (near, far) = (socket("near"), socket("far"));
    delay(
        near.try_clone().unwrap(),
        far.try_clone().unwrap(),
        &world.dir().join("far-end"),
    );
    delay(far, near, &world.dir().join("near-end"));
    let end = |address: &str, name: &str| {
        let path = world.dir().join(name).display().to_string();
        format!("TUN:{address}/30,iff-no-pi,iff-up UNIX-SENDTO:{path},bind={path}-end")
    };
    let _ends = [
        start(near_side.socat(&end(NEAR, "near"))),
        start(far_side.socat(&end(FAR, "far"))),
    ];
    sleep(Duration::from_secs(1));
    // A socket file leads from the near namespace to the sshd on this one's loopback.
    let port = host.relay.port;
    let _doors = [
        start(format!(
            "socat UNIX-LISTEN:sshd,fork TCP:127.0.0.1:{port},nodelay"
        )),
        start(near_side.socat(&format!("TCP-LISTEN:22,bind={NEAR},fork,nodelay UNIX:sshd"))),
    ];
    let config = world.dir().join("ssh/config");
    let across = far_side.socat(&format!("- TCP:{NEAR}:22,nodelay"));
    let proxy = format!("ProxyCommand env PATH=/usr/sbin:/usr/bin {across}\n");
    fs::write(&config, proxy + &fs::read_to_string(&config).unwrap()).unwrap();
    let mut screen = Terminal::open(&world, &[], 130, 70);
    screen.see("first-call").see_no("checking");
    let calls = (0..40).map(|number| new_call(&bench.home, &screen, number));
    report(
        "backlog written to call shown, at 150 ms each way",
        spread(calls.collect()),
    );
}
