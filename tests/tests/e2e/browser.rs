//! Runs each file of `tests/browser/` in a real Chromium, on a fleet of its own.

use fleet_tests::*;
use rustix::process::{Pid, kill_process_group};
use std::{io::Write, os::unix::process::CommandExt};

fn run(file: &str, world: &World) {
    let mut script = match browser_script(file, world) {
        Ok(script) => script,
        Err(why) => {
            assert!(!is_ci(), "{why}");
            // The test harness would swallow eprintln!.
            let _ = writeln!(std::io::stderr(), "skipped tests/browser/{file}: {why}");
            return;
        }
    };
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
