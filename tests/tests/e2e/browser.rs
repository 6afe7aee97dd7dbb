//! Runs each file of `tests/browser/` in a real Chromium, on a fleet of its own.

use fleet_tests::*;
use std::io::Write;

fn run(file: &str, world: &World) {
    let output = match browser_script(file, world) {
        Ok(mut script) => script.output().unwrap(),
        Err(why) => {
            assert!(!is_ci(), "{why}");
            // The test harness would swallow eprintln!.
            let _ = writeln!(std::io::stderr(), "skipped tests/browser/{file}: {why}");
            return;
        }
    };
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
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
