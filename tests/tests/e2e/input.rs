//! Files as users really save them, and files past the limits.

use fleet_tests::*;
use std::fs;

#[test]
fn files_read_the_same_however_they_are_saved() {
    let mut world = World::default();
    let side = sample::Home::create(&world.path("côté 浮")).unwrap();
    let (listed, mate) = (
        sample::Home::create(&world.path("listé")).unwrap(),
        world.agent_mate("reef"),
    );
    mate.start("work", "Work", "needs-decision [key=a]: which?")
        .unwrap();
    mate.call("ask", "Which?", "why").unwrap();
    world.config(&format!(
        "[[home]]\nlabel = 'side'\npath = '{}'\n",
        side.dir.display()
    ));
    world.write(
        "old/homes.conf",
        &format!("# mine\nlisted={}\n", listed.dir.display()),
    );
    world
        .env
        .push(("HERDR_PLUGIN_CONFIG_DIR", world.path("old").into()));
    let board = || {
        let mut status = world.deck(&["status", "--json"]).ends(0, "listed").json();
        (
            status["homes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|home| home["path"].clone())
                .collect::<Vec<_>>(),
            status["all"].take(),
        )
    };
    let clean = board();
    let in_mate =
        ["data/backlog.md", "state/work.meta", "state/work.status"].map(|file| mate.dir.join(file));
    for file in [
        ".config/fleet-deck/config.toml",
        "old/homes.conf",
        "firstmate/data/secondmates.md",
    ]
    .map(|file| world.path(file))
    .iter()
    .chain(&in_mate)
    {
        // The stand-in Firstmate takes no mark before a status verb, so that line is a blank one.
        fs::write(
            file,
            format!(
                "\u{feff}\r\n{}",
                fs::read_to_string(file)
                    .unwrap()
                    .replace('\n', "  \r\n\r\n")
            ),
        )
        .unwrap();
    }
    assert_eq!(board(), clean);
}

#[test]
fn a_bad_line_or_setting_is_named() {
    let world = World::default();
    world.local_mate("harbor");
    world
        .captain
        .write(
            "data/secondmates.md",
            &(world.captain.read("data/secondmates.md") + "- oops\n"),
        )
        .unwrap();
    world.config("[[home]]\nlabel = 'gone'\npath = '/no/such/home'");
    let status = world
        .deck(&["status"])
        .ends(3, "secondmates.md: line 2")
        .ends(3, "/no/such/home does not exist");
    assert!(status.stdout.contains("harbor · local · fresh"));
    world.config("\nread_onyl = true");
    world.deck(&["status"]).ends(2, "config.toml, line 2");
}

#[test]
fn a_quoted_path_is_read_and_settings_that_are_not_utf_8_are_refused() {
    let mut world = World::default();
    let homes = ["my home", "other"].map(|name| sample::Home::create(&world.path(name)).unwrap());
    let [one, other] = homes.each_ref().map(|home| home.dir.display());
    world.write("old/homes.conf", &format!("one = \"{one}\"\n'{other}'\n"));
    world
        .env
        .push(("HERDR_PLUGIN_CONFIG_DIR", world.path("old").into()));
    world
        .deck(&["status"])
        .ends(0, "one · local · fresh")
        .ends(0, "other · local · fresh");
    world.config("");
    let latin = b"[[home]]\npath = '/caf\xe9'\n";
    fs::write(world.path(".config/fleet-deck/config.toml"), latin).unwrap();
    world
        .deck(&["status"])
        .ends(2, "config.toml: it is not UTF-8");
}

#[test]
fn a_file_past_the_limit_is_refused_by_name() {
    let world = World::default();
    world.config("");
    for (file, code) in [
        ("firstmate/data/secondmates.md", 3),
        ("firstmate/data/backlog.md", 3),
        (".config/fleet-deck/config.toml", 2),
    ] {
        fs::File::create(world.path(file))
            .unwrap()
            .set_len(33 << 20)
            .unwrap();
        let ran = world.deck(&["status"]);
        assert!(
            ran.code == code
                && ran.stderr.contains(&format!(
                    "{}: over the limit of 32 MiB",
                    file.rsplit('/').next().unwrap()
                )),
            "{ran:#?}"
        );
    }
}
