//! What a repository can hold, and what it may not make a diff do.

use crate::review::finished_work;
use fleet_tests::*;
use serde_json::{Value, json};
use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    process::Command,
};

fn file<'a>(listed: &'a Value, path: &str) -> &'a Value {
    let mut files = listed["files"].as_array().unwrap().iter();
    files
        .find(|it| it["path"] == path)
        .unwrap_or_else(|| panic!("no {path} in {listed:.2000}"))
}

#[test]
fn renames_modes_binaries_and_odd_names_are_shown_rightly_while_in_flight() {
    let world = World::default();
    let (home, long) = (&world.captain, "a line that stays\n".repeat(20));
    home.start("work", "Work", "working: on").unwrap();
    let worktree = home
        .worktree(
            "work",
            &[
                ("old.txt", &long),
                ("run.sh", "x\n"),
                ("becomes-link", "x\n"),
            ],
        )
        .unwrap();
    let place = |name: &str| worktree.dir.join(name);
    fs::rename(place("old.txt"), place("new name.txt")).unwrap();
    sample::write_program(&place("run.sh"), "x\n").unwrap();
    fs::remove_file(place("becomes-link")).unwrap();
    symlink("/etc/passwd", place("becomes-link")).unwrap();
    fs::write(place("logo.png"), b"\x89PNG\0\0").unwrap();
    fs::write(place("latin.txt"), b"caf\xe9\n").unwrap();
    let odd = ["-p", "a\nb\t\"c\"", ":(glob)*", "浮标.md", "\x1b[2J"];
    odd.iter().for_each(|name| {
        fs::write(
            worktree.dir.join(OsStr::from_bytes(name.as_bytes())),
            "odd\n",
        )
        .unwrap()
    });
    let (huge, hiding) = ("line\n".repeat(30_000), ("hidden.rs", "fn backdoor() {}\n"));
    worktree
        .commit(
            "All",
            &[
                ("huge.txt", &huge),
                ("Cargo.lock", "x\n"),
                hiding,
                (".gitattributes", "hidden.rs binary\n"),
            ],
        )
        .unwrap();

    let ran = world.deck(&["diff", "captain/work", "--json"]).ends(0, "");
    let listed = ran.json();
    let patch = |path: &str| file(&listed, path)["patch"].as_str().unwrap_or_default();
    let facts = [
        ("new name.txt", "old_path"),
        ("run.sh", "mode"),
        ("logo.png", "binary"),
        ("Cargo.lock", "generated"),
    ];
    assert_eq!(
        json!(facts.map(|(path, name)| &file(&listed, path)[name])),
        json!(["old.txt", "100755", true, true])
    );
    assert!(odd.iter().all(|name| patch(name).ends_with("+odd\n")));
    assert!(
        patch("hidden.rs").contains("backdoor") && patch("becomes-link").contains("+/etc/passwd")
    );
    assert!(patch("huge.txt").is_empty() && ran.stderr.contains("huge.txt: It is past the limit"));

    let mut terminal = Terminal::open(&world, &["diff", "captain/work"], 100, 200);
    terminal.see("+caf\\xE9").see("Binary files");
}

#[test]
fn it_runs_nothing_that_the_repository_names_and_writes_nothing() {
    let world = World::default();
    let (worktree, _) = finished_work(&world.captain);
    worktree
        .commit(
            "Attributes",
            &[(".gitattributes", "* diff=own filter=own\n")],
        )
        .unwrap();
    let (program, ran) = (world.path("program"), world.path("ran"));
    sample::write_program(
        &program,
        &format!("#!/bin/sh\necho \"$@\" >>{}\n", ran.display()),
    )
    .unwrap();
    let settings = [
        "diff.external",
        "diff.own.command",
        "diff.own.textconv",
        "filter.own.clean",
        "filter.own.process",
        "core.fsmonitor",
        "core.pager",
        "gpg.program",
    ];
    for setting in settings {
        worktree
            .git(&["config", setting, program.to_str().unwrap()])
            .unwrap();
    }
    worktree
        .git(&["config", "filter.own.required", "true"])
        .unwrap();
    // Of the same size, so that git must compare its content.
    world
        .captain
        .write("work/work/src/a.rs", "fn one() {}\nfn THREE() {}\n")
        .unwrap();
    let stamps = || {
        Command::new("ls")
            .args(["-lR", "--full-time"])
            .arg(worktree.dir.join(".git"))
            .output()
            .unwrap()
    };
    let before = stamps();
    let listed = world
        .deck(&["diff", "captain/work", "--json"])
        .ends(0, "+fn three")
        .json();
    assert!(listed["dirty"] == true && !ran.exists() && stamps() == before);
}

#[test]
fn no_setting_of_the_repository_hides_a_line_or_runs_a_filter() {
    let world = World::default();
    let worktree = world
        .captain
        .worktree("work", &[("a", "one\n\ntwo\n")])
        .unwrap();
    worktree
        .commit("Change", &[("a", "one\n\nthree\n")])
        .unwrap();
    world
        .captain
        .start("work", "Work", "done: ready in branch")
        .unwrap();
    worktree
        .git(&["config", "diff.suppressBlankEmpty", "true"])
        .unwrap();
    world
        .deck(&["diff", "captain/work"])
        .ends(0, " one\n \n-two\n+three");
    let append = |file: &str, text: &[u8]| {
        let before = std::fs::read(worktree.dir.join(file)).unwrap_or_default();
        std::fs::write(worktree.dir.join(file), [&before, text].concat()).unwrap();
    };
    append(
        ".git/config",
        b"[filter \"caf\xe9\"]\nclean = touch ran; cat\n",
    );
    append(".gitattributes", b"a filter=caf\xe9\n");
    append("a", b"");
    world.deck(&["diff", "captain/work"]);
    assert!(!worktree.dir.join("ran").exists());
}
