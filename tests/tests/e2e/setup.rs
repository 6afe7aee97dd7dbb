//! Installing the agent, and the doctor.

use crate::{every_route, prepend};
use fleet_tests::*;
use std::fs;

#[test]
fn a_failed_install_leaves_the_old_agent_working() {
    let world = World::default();
    world.remote_mate("reef");
    world.remote_mate("shoal");
    world
        .deck(&["agent", "install", "--all"])
        .ends(0, "reef-host: edge-agent")
        .ends(0, "shoal-host: edge-agent");
    let bin = world.fleet.host("reef-host").join(".local/bin");
    let install = |file: &str| {
        world.deck(&[
            "agent",
            "install",
            "reef",
            "--binary",
            world.path(file).to_str().unwrap(),
        ])
    };

    world.write("broken", "#!/bin/sh\necho wrong libc >&2; exit 1\n");
    install("broken").ends(1, "wrong libc");
    let (header, platform): (&[u8], _) = match cfg!(target_os = "macos") {
        true => (b"\x7fELF\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x3e\0", "linux-x86_64"),
        false => (b"\xcf\xfa\xed\xfe\x07\0\0\x01", "macos-x86_64"),
    };
    fs::write(world.path("foreign"), [header, &[0; 32]].concat()).unwrap();
    install("foreign").ends(1, &format!("is for {platform}"));
    install("absent").ends(1, "--binary");
    let ssh = fs::read_to_string(world.dir().join("bin/ssh")).unwrap();
    let cut_short = ssh.replace(
        r#"sh -c "$*""#,
        r#"sh -c "$(printf %s "$*" | sed 's/head -c [0-9]*/head -c 999/')""#,
    );
    sample::write_program(&world.dir().join("bin/ssh"), &cut_short).unwrap();
    world
        .deck(&["agent", "install", "reef"])
        .ends(1, "the upload is damaged");

    assert_eq!(
        fs::read_dir(bin).unwrap().count(),
        1,
        "no part of an upload is left"
    );
    assert_eq!(world.home("reef")["via"], "agent");
    world
        .deck(&["agent", "install", "captain"])
        .ends(1, "another host");
}

#[test]
fn the_doctor_passes_a_sound_fleet_and_names_what_has_drifted() {
    let mut world = World::default();
    let homes = every_route(&world);
    homes
        .iter()
        .for_each(|(_, home)| home.start("work", "Work", "working: on").unwrap());
    world
        .env
        .push(("FM_FLOW_DEBUG", world.path("debug.log").into()));
    world.deck(&["doctor"]).ends(0, "deck agent install fm-on");
    assert!(
        fs::read_to_string(world.path("debug.log"))
            .unwrap()
            .contains(&format!(
                "deck=\"{}\" firstmate=",
                env!("CARGO_PKG_VERSION")
            ))
    );
    for (label, home) in &homes {
        home.write(
            "bin/bearings.awk",
            &home
                .read("bin/bearings.awk")
                .replace("pair(\"doing\"", "pair(\"activity\""),
        )
        .unwrap();
        let report = world
            .deck(&["doctor", "--home", label])
            .ends(1, "checks failed")
            .stdout;
        assert!(
            report.contains("missing: in_flight[].doing") && report.contains("fix:"),
            "{report}"
        );
    }
    prepend(&world.captain, "fm-captain-hold.sh", "exit 2");
    world.captain.write("state/odd.meta", "tree=/x\n").unwrap();
    world.fleet.set_reachable("agent-host", false).unwrap();
    let report = world.deck(&["doctor", "--json"]).ends(1, "").stdout;
    assert!(
        [
            "fm-captain-hold.sh answers",
            "worktree= in state/odd.meta",
            "`ssh agent-host`"
        ]
        .iter()
        .all(|words| report.contains(words)),
        "{report}"
    );
}
