//! `install.sh` and `deck agent install` against a release on loopback, and `deck service`.

use fleet_tests::*;
use std::{
    env::consts::{ARCH, OS},
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Release {
    repository: String,
    dir: PathBuf,
}

impl Release {
    /// Serves an empty release of this version, which is also the latest.
    fn serve(world: &World) -> Self {
        let (listener, dir) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            world.dir().join("release"),
        );
        let repository = format!("http://{}/crew/deck", listener.local_addr().unwrap());
        fs::create_dir_all(&dir).unwrap();
        let files = dir.clone();
        std::thread::spawn(move || {
            let folders = [format!("download/v{VERSION}"), "latest/download".into()];
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let name = folders
                    .iter()
                    .find_map(|it| path.strip_prefix(&format!("/crew/deck/releases/{it}/")));
                let body = name.and_then(|name| fs::read(files.join(name)).ok());
                let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
                let head = format!(
                    "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                let _ = client.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        Self { repository, dir }
    }

    fn publish(&self, name: &str, bytes: &[u8]) {
        fs::write(self.dir.join(name), bytes).unwrap();
        let sums = format!("{}  {name}\n", fleet_proto::sha256(bytes));
        fs::write(self.dir.join("SHA256SUMS"), sums).unwrap();
    }

    /// An archive whose programs print `words`. Returns its file.
    fn publish_archive(&self, words: &str) -> PathBuf {
        for name in ["deck", "aggregator", "edge-agent"] {
            let path = self.dir.join("top/bin").join(name);
            sample::write_program(&path, &format!("#!/bin/sh\necho {words}\n")).unwrap();
        }
        let mut tar = Command::new("tar");
        let archive = tar
            .args(["-czf", "-", "top"])
            .current_dir(&self.dir)
            .output();
        let name = format!("fleet-deck-{VERSION}-{OS}-{ARCH}.tar.gz");
        self.publish(&name, &archive.unwrap().stdout);
        self.dir.join(name)
    }
}

/// A clone of `remote`, with the files that installing needs.
fn checkout(world: &World, remote: &str) -> PathBuf {
    let (source, dir) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join(".."),
        world.dir().join("clone"),
    );
    fs::create_dir_all(&dir).unwrap();
    for file in ["install.sh", "herdr-plugin.toml"] {
        fs::copy(source.join(file), dir.join(file)).unwrap();
    }
    for arguments in [
        &["init", "-q"][..],
        &["config", "remote.origin.url", remote],
    ] {
        assert!(
            Command::new("git")
                .args(arguments)
                .current_dir(&dir)
                .status()
                .unwrap()
                .success()
        );
    }
    dir
}

fn install(world: &World, dir: &Path, flags: &[&str]) -> (Option<i32>, String) {
    let mut sh = Command::new("sh");
    sh.arg("install.sh")
        .args(flags)
        .current_dir(dir)
        .env_clear()
        .envs(world.env.iter().cloned());
    let output = sh
        .env(
            "PATH",
            format!("{}/bin:/usr/bin:/bin", world.dir().display()),
        )
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn says(program: &Path) -> String {
    String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap()
}

#[test]
fn the_script_installs_upgrades_and_refuses_a_damaged_download() {
    let world = World::default();
    let (release, deck) = (Release::serve(&world), world.path(".local/bin/deck"));
    let clone = checkout(&world, &format!("{}.git", release.repository));
    fs::write(release.publish_archive("first"), "damaged").unwrap();
    let (code, said) = install(&world, &clone, &[]);
    assert!(
        code == Some(1) && said.contains("does not match its hash") && !deck.exists(),
        "{said}"
    );

    release.publish_archive("first");
    let (code, said) = install(&world, &clone, &[]);
    assert!(code == Some(0) && said.contains("export PATH="), "{said}");
    assert_eq!(says(&deck), "first\n");

    // Herdr builds in one place, and then moves the checkout.
    release.publish_archive("second");
    assert_eq!(install(&world, &clone, &["--plugin"]).0, Some(0));
    let moved = world.dir().join("moved");
    fs::rename(clone, &moved).unwrap();
    assert_eq!(
        [says(&deck), says(&moved.join("target/release/deck"))],
        ["second\n"; 2]
    );
}

#[test]
fn the_script_alone_takes_the_latest_release_of_the_repository_in_the_setting() {
    let mut world = World::default();
    let (release, dir) = (Release::serve(&world), checkout(&world, ""));
    fs::remove_file(dir.join("herdr-plugin.toml")).unwrap();
    assert!(
        install(&world, &dir, &[])
            .1
            .contains("set FLEET_DECK_REPOSITORY")
    );
    release.publish_archive("latest");
    world
        .env
        .push(("FLEET_DECK_REPOSITORY", release.repository.into()));
    assert_eq!(install(&world, &dir, &[]).0, Some(0));
    assert_eq!(says(&world.path(".local/bin/aggregator")), "latest\n");
}

#[test]
fn with_no_release_the_script_says_that_cargo_will_take_a_while() {
    let world = World::default();
    let clone = checkout(&world, &Release::serve(&world).repository);
    sample::write_program(
        &world.dir().join("bin/cargo"),
        "#!/bin/sh\necho \"cargo $*\" >&2; exit 1\n",
    )
    .unwrap();
    let (code, said) = install(&world, &clone, &[]);
    let words = [
        "several minutes",
        "--features all-programs",
        "Nothing was installed",
    ];
    assert!(
        code == Some(1) && words.iter().all(|it| said.contains(it)),
        "{said}"
    );
}

#[test]
fn a_build_advises_only_the_folder_that_stays_for_the_path() {
    let world = World::default();
    let clone = checkout(&world, &Release::serve(&world).repository);
    let cargo = r#"#!/bin/sh
while [ "$1" != --root ]; do shift; done
mkdir "$2/bin"
for name in deck aggregator edge-agent; do
  printf '#!/bin/sh\necho built\n' >"$2/bin/$name" && chmod +x "$2/bin/$name"
done
case :$PATH: in *:"$2/bin":*) ;; *) echo "add $2/bin to your PATH" >&2 ;; esac
"#;
    sample::write_program(&world.dir().join("bin/cargo"), cargo).unwrap();
    let (code, said) = install(&world, &clone, &[]);
    assert_eq!(code, Some(0), "{said}");
    assert_eq!(says(&world.path(".local/bin/deck")), "built\n");
    let advice: Vec<_> = said.lines().filter(|it| it.contains("PATH")).collect();
    assert!(
        matches!(advice[..], [only] if only.contains(".local/bin")),
        "{said}"
    );
}

#[test]
fn an_agent_for_another_platform_comes_from_the_release() {
    let world = World::default();
    let release = Release::serve(&world);
    world.remote_mate("reef");
    let ssh = world.dir().join("bin/ssh");
    let foreign = fs::read_to_string(&ssh)
        .unwrap()
        .replace("PATH=", "PATH=\"$account/tools\":");
    sample::write_program(&ssh, &foreign).unwrap();
    let uname = world.fleet.host("reef-host").join("tools/uname");
    sample::write_program(&uname, "#!/bin/sh\necho Linux riscv64\n").unwrap();
    let install = || world.deck(&["agent", "install", "reef"]);
    install().ends(1, "set repository");

    world.config(&format!("repository = '{}'", release.repository));
    let agent = format!(
        "#!/bin/sh\nexec {} \"$@\"\n",
        program("edge-agent").display()
    );
    release.publish("edge-agent-linux-riscv64", agent.as_bytes());
    fs::write(release.dir.join("edge-agent-linux-riscv64"), "damaged").unwrap();
    install().ends(1, "does not match its hash");
    release.publish("edge-agent-linux-riscv64", agent.as_bytes());
    install().ends(0, "installed and answers");
}

#[test]
fn a_fleet_on_one_machine_needs_no_agent() {
    let world = World::default();
    world.deck(&["agent", "install", "--all"]).ends(0, "");
    world
        .deck(&["agent", "install", "captain"])
        .ends(1, "another host");
}

#[test]
fn a_systemd_service_gets_only_an_ssh_agent_that_outlasts_the_login() {
    for (socket, is_kept) in [("/run/user/1000/agent", true), ("/tmp/ssh-a/agent", false)] {
        let mut world = World::default();
        world.env.push(("SSH_AUTH_SOCK", socket.into()));
        world
            .env
            .push(("FM_FLOW_HOMES", world.captain.dir.clone().into()));
        for tool in ["systemctl", "loginctl"] {
            sample::write_program(&world.dir().join("bin").join(tool), "#!/bin/sh\n").unwrap();
        }
        let install = ["service", "--manager", "systemd", "install", "web"];
        let warnings = world.deck(&install).ends(0, "started").stderr;
        let unit = world.path(".config/systemd/user/fleet-deck-web.service");
        let unit = fs::read_to_string(unit).unwrap();
        assert!(unit.contains(socket) == is_kept && unit.contains("FM_FLOW_HOMES"));
        assert_eq!(warnings.contains("IdentityAgent"), !is_kept);
    }
}

#[test]
fn a_service_is_installed_with_the_real_paths_and_removed() {
    let world = World::default();
    let calls = world.dir().join("calls");
    for tool in ["systemctl", "loginctl", "launchctl"] {
        let script = format!("#!/bin/sh\necho {tool} \"$@\" >>{}\n", calls.display());
        sample::write_program(&world.dir().join("bin").join(tool), &script).unwrap();
    }
    let agent = program("edge-agent")
        .canonicalize()
        .unwrap()
        .display()
        .to_string();
    let flags = [
        "--connect",
        "board.example.com:7447",
        "--invitation-file",
        "i",
        "--home",
        "50% <$x>",
    ];
    let cases = [
        (
            "systemd",
            ".config/systemd/user/fleet-deck-agent.service",
            "\"50%% <$$x>\"",
            "enable-linger",
            "disable --now",
        ),
        (
            "launchd",
            "Library/LaunchAgents/fleet-deck.agent.plist",
            "50% &lt;$x&gt;",
            "bootstrap gui/",
            "bootout gui/",
        ),
    ];
    for (manager, file, escaped, started, stopped) in cases {
        let service =
            |words: &[&str]| world.deck(&[&["service", "--manager", manager], words].concat());
        service(&["install", "agent"]).ends(2, "--invitation-file");
        service(&["install", "web", "--lisen", "x"]).ends(2, "--lisen");
        service(&[&["install", "agent"], &flags[..]].concat()).ends(0, "started");
        let definition = fs::read_to_string(world.path(file)).unwrap();
        assert!(
            definition.contains(&agent) && definition.contains(escaped),
            "{definition}"
        );
        assert!(fs::read_to_string(&calls).unwrap().contains(started));
        fs::remove_file(&calls).unwrap();
        service(&["remove", "agent"]).ends(0, "removed");
        assert!(
            fs::read_to_string(&calls).unwrap().contains(stopped) && !world.path(file).exists()
        );
    }
    let over_ssh = format!(
        "#!/bin/sh\necho \"$@\" >>{}\n[ \"$1\" != print ]\n",
        calls.display()
    );
    sample::write_program(&world.dir().join("bin/launchctl"), &over_ssh).unwrap();
    world
        .deck(&["service", "--manager", "launchd", "install", "web"])
        .ends(0, "started");
    assert!(
        fs::read_to_string(&calls)
            .unwrap()
            .contains("bootstrap user/")
    );
}
