//! Both SSH clients against both servers.

use fleet_tests::*;
use serde_json::json;
use std::{fs, process::Command};

/// Runs a case for each pairing, with the mate `reef` and its agent behind the server.
pub(crate) fn each(options: &str, case: impl Fn(&mut World, &mut SshHost, &str) + Sync) {
    std::thread::scope(|scope| {
        for (kind, client) in Kind::available()
            .into_iter()
            .flat_map(|kind| [(kind, "builtin"), (kind, "system")])
        {
            let run = {
                let case = &case;
                move || {
                    let (mut world, mut host) = fleet(kind, options);
                    world.env.push(("FLEET_DECK_SSH_CLIENT", client.into()));
                    case(&mut world, &mut host, client);
                }
            };
            std::thread::Builder::new()
                .name(format!("{client} to {kind:?}"))
                .spawn_scoped(scope, run)
                .unwrap();
        }
    });
}

pub(crate) fn fleet(kind: Kind, options: &str) -> (World, SshHost) {
    let mut world = World::default();
    world
        .agent_mate("reef")
        .call("ask", "Which?", "why")
        .unwrap();
    let host = SshHost::start(&mut world, "reef-host", kind, options);
    (world, host)
}

#[track_caller]
pub(crate) fn assert_reached(world: &World, route: &str) {
    let home = world.home("reef");
    assert!(
        home["route"].to_string().contains(route)
            && ids(&home, "captains_call") == ["ask"]
            && home["data"] == "fresh",
        "{home:#}"
    );
}

#[track_caller]
pub(crate) fn assert_refused(world: &World, link: &str, words: &str) {
    let home = world.home("reef");
    assert!(
        home["link"] == link
            && home["problem"].to_string().contains(words)
            && ids(&home, "captains_call").is_empty(),
        "{home:#}"
    );
}

#[test]
fn the_agent_is_reached_through_a_banner_and_exits_with_its_peer() {
    each("", |world, host, client| {
        let noisy = format!(
            "#!/bin/sh\nprintf 'Welcome\\n\\377 no newline'; echo motd >&2\nexec {} \"$@\"\n",
            program("edge-agent").display()
        );
        assert_reached(
            world,
            if client == "system" {
                "system ssh"
            } else {
                "built-in SSH"
            },
        );
        eventually("the agent has gone", || host.agents().is_empty());
        sample::write_program(
            &world.fleet.host("reef-host").join(".local/bin/edge-agent"),
            &noisy,
        )
        .unwrap();
        assert_reached(world, "agent over");
    });
}

#[test]
fn an_unknown_changed_or_revoked_key_is_untrusted_and_nothing_runs() {
    each("", |world, host, _| {
        let line = host.known_line();
        let key = line.split_once(' ').unwrap().1;
        fs::write(host.file("known_hosts"), format!("{line}@revoked * {key}")).unwrap();
        assert_refused(world, "untrusted", "revoked");
        fs::write(host.file("known_hosts"), "").unwrap();
        assert_refused(world, "untrusted", "not known");
        fs::write(host.file("known_hosts"), line).unwrap();
        host.replace_key("host_key");
        assert_refused(world, "untrusted", "has changed");
        assert!(!world.fleet.host("reef-host").join("run").exists());
    });
}

#[test]
fn hashed_and_wildcard_host_lines_are_honoured() {
    each("", |world, host, _| {
        assert!(
            Command::new("ssh-keygen")
                .arg("-Hf")
                .arg(host.file("known_hosts"))
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_reached(world, "agent");
        fs::write(
            host.file("known_hosts"),
            format!(
                "[127.0.0.*]:*\t{}",
                host.known_line().split_once(' ').unwrap().1
            ),
        )
        .unwrap();
        assert_reached(world, "agent");
    });
}

#[test]
fn a_refused_login_names_the_command_to_run() {
    each("", |world, host, _| {
        host.replace_key("id");
        assert_refused(world, "needs-login", "ssh-add");
    });
}

#[test]
fn a_key_in_an_ssh_agent_logs_in() {
    each("", |world, host, _| {
        let (socket, mut agent) = (host.file("agent"), Command::new("ssh-agent"));
        agent.args(["-D", "-a"]).arg(&socket);
        let _agent = Running::start(agent, &host.file("agent.log"));
        eventually("the key is added", || {
            Command::new("ssh-add")
                .arg(host.file("id"))
                .env("SSH_AUTH_SOCK", &socket)
                .output()
                .unwrap()
                .status
                .success()
        });
        fs::remove_file(host.file("id")).unwrap();
        world.env.push(("SSH_AUTH_SOCK", socket.into()));
        assert_reached(world, "agent");
    });
}

#[test]
fn it_falls_back_without_an_agent_and_returns_to_one() {
    each("", |world, _, _| {
        world.fleet.remove_agent("reef-host").unwrap();
        let watch = world.watch(&[]);
        let by = |via: &str| {
            watch.until("reef", |home| {
                home["via"] == via
                    && home["data"] == "fresh"
                    && ids(home, "captains_call") == ["ask"]
            })
        };
        by("fm-on");
        world
            .deck(&["agent", "install", "reef"])
            .ends(0, "is installed and answers");
        by("agent");
        world
            .deck(&["agent", "uninstall", "reef"])
            .ends(0, "removed");
        by("fm-on");
    });
}

#[test]
fn a_restart_while_offline_keeps_the_cards_and_recovers() {
    each("", |world, host, _| {
        assert_reached(world, "agent");
        host.down();
        let watch = world.watch(&[]);
        let home = watch.until("reef", |home| home["link"] == "offline");
        assert_eq!(
            (
                &home["data"],
                ids(&home, "captains_call"),
                home["last_seen"].is_string()
            ),
            (&json!("stale"), vec!["ask".to_owned()], true)
        );
        assert_eq!(
            ids(&watch.take_history("reef")[0], "captains_call"),
            ["ask"],
            "the first line is the cache"
        );
        host.up();
        watch.until_fresh("reef");
    });
}

#[test]
fn a_silent_port_or_link_is_marked_and_holds_up_no_other_home() {
    each("", |world, host, _| {
        let watch = world.watch(&[]);
        watch.until_fresh("reef");
        host.relay.set(Flow::Stalled);
        world
            .deck(&["status", "--home", "reef"])
            .ends(3, "reef is offline");
        world.captain.call("local", "Which?", "why").unwrap();
        watch.until("captain", |home| ids(home, "captains_call") == ["local"]);
        watch.until("reef", |home| home["link"] == "offline");
        eventually("the agent gives up on its silent peer", || {
            host.agents().is_empty()
        });
    });
}

#[test]
fn a_jump_host_is_left_to_the_system_ssh() {
    for kind in Kind::available() {
        let (mut world, _host) = fleet(kind, "ProxyJump gate");
        let mut gate = SshHost::start(&mut world, "gate", kind, "");
        assert_reached(&world, "system ssh");
        gate.replace_key("host_key");
        assert_eq!(world.home("reef")["link"], "untrusted");
    }
}

#[test]
fn a_plain_host_gets_the_builtin_client_and_a_broken_agent_the_fallback() {
    let (world, _host) = fleet(Kind::Russh, "");
    assert_reached(&world, "built-in SSH");
    sample::write_program(
        &world.fleet.host("reef-host").join(".local/bin/edge-agent"),
        "#!/bin/sh\necho wrong libc >&2; exit 1\n",
    )
    .unwrap();
    assert_reached(&world, "fm-on: edge-agent does not start (wrong libc)");
}

#[test]
fn a_forced_read_only_agent_refuses_writes() {
    for kind in Kind::available()
        .into_iter()
        .filter(|kind| *kind == Kind::OpenSsh)
    {
        let (world, host) = fleet(kind, "");
        let key = fs::read_to_string(host.file("id.pub")).unwrap();
        fs::write(
            host.file("authorized_keys"),
            format!(
                "restrict,command=\"{} --read-only --home ~/reef\" {key}",
                program("edge-agent").display()
            ),
        )
        .unwrap();
        assert_reached(&world, "agent");
        world
            .deck(&["answer", "reef/ask", "--text", "yes", "--done"])
            .ends(1, "read-only");
    }
}
