//! Runs each file of `tests/browser/` in a real Chromium, on a fleet of its own.

#![allow(clippy::unwrap_used)]

use fleet_tests::*;
use rustix::process::{Pid, kill_process_group};
use std::{
    io::Write,
    os::unix::process::CommandExt,
    process::Command,
    sync::{Condvar, Mutex},
};

/// A browser keeps a core busy, so no more run at once than there are cores.
struct Core;

static BUSY_CORES: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

impl Core {
    fn take() -> Self {
        let (cores, (busy, freed)) = (
            std::thread::available_parallelism().unwrap().get(),
            &BUSY_CORES,
        );
        *freed
            .wait_while(busy.lock().unwrap(), |busy| *busy >= cores)
            .unwrap() += 1;
        Self
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        *BUSY_CORES.0.lock().unwrap() -= 1;
        BUSY_CORES.1.notify_one();
    }
}

fn run(file: &str, world: &World) {
    run_script(file, browser_script(file, world), world);
}

fn run_script(file: &str, script: Result<Command, &str>, world: &World) {
    let mut script = match script {
        Ok(script) => script,
        Err(why) => {
            assert!(!is_ci(), "{why}");
            // The test harness would swallow eprintln!.
            let _ = writeln!(std::io::stderr(), "skipped tests/browser/{file}: {why}");
            return;
        }
    };
    let _core = Core::take();
    // A script that fails early leaves its server running, so its whole group is ended.
    let log = std::fs::File::create(world.dir().join("browser.log")).unwrap();
    script
        .process_group(0)
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    let mut child = script.spawn().unwrap();
    let status = child.wait().unwrap();
    let _ = kill_process_group(Pid::from_child(&child), Signal::TERM);
    let said = std::fs::read_to_string(world.dir().join("browser.log")).unwrap();
    assert!(status.success(), "{said}");
}

#[test]
fn every_page_is_accessible_and_fits_its_screen() {
    run("pages.js", &World::default());
}

#[test]
fn a_captain_decides_on_a_phone() {
    let world = World::default();
    world.captain.make_late().unwrap();
    world.agent_mate("reef");
    world.config("undo_secs = 3\ncontrols = true\nfirst_mate_secs = 0");
    world
        .captain
        .start(
            "units",
            "Sync the buoys",
            "needs-decision [key=units]: metres or fathoms?",
        )
        .unwrap();
    world
        .captain
        .start("map", "Draw the map", "done: PR https://example.com/pull/7")
        .unwrap();
    let report =
        "# Found\n\n**bold** <script>window.hacked = 1</script> ![x](/x) [y](javascript:1)";
    world
        .captain
        .scout("survey", "Compare <b>suppliers</b>", report)
        .unwrap();
    run("deciding.js", &world);
}

#[test]
fn a_live_page_stays_put_and_says_when_it_is_not_live() {
    run("live.js", &World::default());
}

#[test]
fn a_browser_gives_nothing_away() {
    run("privacy.js", &World::default());
}

#[test]
fn needs_are_pushed() {
    run("push.js", &World::default());
}

#[test]
fn typed_text_is_never_lost_and_every_action_has_a_result() {
    let world = World::default();
    world.config("undo_secs = 8\ncontrols = true");
    world
        .captain
        .start("busy", "Half way", "working: on")
        .unwrap();
    world.worker(&world.captain, "busy");
    run("edges.js", &world);
}

#[test]
fn no_address_is_a_dead_end() {
    let world = World::default();
    world
        .local_mate("reef")
        .call("far", "Far away?", "why")
        .unwrap();
    world
        .captain
        .scout("survey", "Compare suppliers", "The Müller yard.")
        .unwrap();
    run("addresses.js", &world);
}

#[test]
fn a_captain_talks_chooses_and_reviews_on_a_phone() {
    run("crew.js", &World::default());
}

#[test]
fn hidden_tabs_and_a_bad_network_do_no_harm_in_chromium_or_firefox() {
    let world = World::default();
    world.config("undo_secs = 0\nwake_owner = false");
    run_script(
        "windows.js",
        script_with_windows("windows.js", &world),
        &world,
    );
}
