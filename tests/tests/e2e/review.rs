//! Reading a change, sending it back, and approving the commit that was read.

use crate::{direct_routes, need_of, until_receipt_is};
use fleet_tests::*;
use sample::{Home, Worktree};
use serde_json::json;

/// Its one commit changes a line, and deletes the tests.
pub(crate) fn finished_work(home: &Home) -> (Worktree, String) {
    let files = [
        ("src/a.rs", "fn one() {}\nfn two() {}\n"),
        ("tests/a.rs", "fn test() {}\n"),
    ];
    let worktree = home.worktree("work", &files).unwrap();
    let files = [
        ("src/a.rs", "fn one() {}\nfn three() {}\n"),
        ("tests/a.rs", ""),
    ];
    let head = worktree.commit("Rename two", &files).unwrap();
    home.start("work", "Work", "done: ready in branch").unwrap();
    home.set_fact("work", "mode", "local-only").unwrap();
    (worktree, head)
}

#[test]
fn a_merge_shows_its_size_and_its_diff_from_the_merge_base() {
    let world = World::default();
    for (label, home) in direct_routes(&world) {
        let ((worktree, head), name) = (finished_work(&home), format!("{label}/work"));
        worktree.git(&["checkout", "-q", "main"]).unwrap();
        worktree
            .commit("Meanwhile", &[("other.txt", "x\n")])
            .unwrap();
        worktree.git(&["checkout", "-q", "fm/work"]).unwrap();
        home.write("work/work/left.txt", "x").unwrap();
        let needs = world.deck(&["needs", "--home", label]);
        needs
            .ends(
                0,
                "It deletes 1 file. Its worktree has uncommitted work in 1 file.",
            )
            .ends(0, "1 commit · 2 files · +1 −2")
            .ends(0, "merged on its host");
        let printed = world.deck(&["diff", &name]).ends(0, "-fn test() {}").stdout;
        assert_eq!(
            printed.trim(),
            worktree.git(&["diff", "main...fm/work"]).unwrap()
        );
        let listed = world.deck(&["diff", &name, "--stat", "--json"]).json();
        assert_eq!(
            json!([
                listed["head"],
                listed["dirty"],
                listed["commits"][0]["subject"]
            ]),
            json!([head, true, "Rename two"])
        );
    }
}

#[test]
fn an_approval_names_its_commit_and_is_refused_once_the_branch_has_moved() {
    let world = World::default();
    for (label, home) in direct_routes(&world) {
        let ((worktree, head), first_mate) = (finished_work(&home), world.first_mate(&home));
        let name = format!("{label}/work");
        world.deck(&["diff", &name]).ends(0, "three");
        let moved = worktree.commit("More", &[("new.txt", "unread\n")]).unwrap();
        world.deck(&["approve", &name]).ends(1, "--since");
        world
            .deck(&["approve", &name, "--head", &head])
            .ends(1, "moved");
        assert!(first_mate.heard().is_empty());
        let since = world
            .deck(&["diff", &name, "--since", &head])
            .ends(0, "+unread");
        assert!(!since.stdout.contains("three"));
        world.deck(&["approve", &name]).ends(0, "was told");
        assert!(first_mate.heard()[0].contains(&format!("the branch fm/work at head {moved}")));
    }
}

#[test]
fn an_approval_that_waits_for_the_first_mate_is_checked_again_on_the_host() {
    let world = World::default();
    let mate = world.agent_mate("reef");
    let ((worktree, head), first_mate) = (finished_work(&mate), world.first_mate(&mate));
    first_mate.press("a draft").unwrap();
    world
        .deck(&["approve", "reef/work", "--head", &head])
        .ends(0, "has a draft");
    worktree.commit("More", &[("new.txt", "unread\n")]).unwrap();
    first_mate.press("\r").unwrap();
    until_receipt_is(&world, "refused");
    assert_eq!(first_mate.heard(), ["a draft"]);
}

#[test]
fn a_pull_requests_head_that_is_not_there_is_never_claimed_as_read() {
    let world = World::default();
    let ((_, head), first_mate) = (
        finished_work(&world.captain),
        world.first_mate(&world.captain),
    );
    world
        .captain
        .set_fact("work", "pr", "https://example.com/pull/7")
        .unwrap();
    world
        .captain
        .set_fact("work", "pr_head", &"ab".repeat(20))
        .unwrap();
    let warned = world
        .deck(&["diff", "captain/work"])
        .ends(0, "three")
        .stderr;
    assert!(
        warned.contains(&head[..7]) && warned.contains("last seen at abababa"),
        "{warned}"
    );
    world.deck(&["approve", "captain/work"]).ends(0, "was told");
    assert!(first_mate.heard()[0].contains("has not read and does not approve"));
}

#[test]
fn work_that_is_not_validated_is_the_first_mates_and_failing_checks_come_first() {
    let world = World::default();
    world
        .captain
        .start("work", "Work", "done: implemented it")
        .unwrap();
    world
        .captain
        .set_fact("work", "mode", "no-mistakes")
        .unwrap();
    assert_eq!(need_of(&world, "captain", "merge")["turn"], "first-mate");
    world
        .deck(&["approve", "captain/work"])
        .ends(1, "validated");
    world
        .captain
        .status(
            "work",
            "done: PR https://example.com/pull/7 checks failing: 3 red",
        )
        .unwrap();
    let need = need_of(&world, "captain", "merge");
    assert!(
        need["detail"]
            .as_str()
            .unwrap()
            .starts_with("Its checks are failing."),
        "{need}"
    );
}

#[test]
fn changes_are_asked_for_in_one_message_that_quotes_each_place() {
    let world = World::default();
    let ((_, head), first_mate) = (
        finished_work(&world.captain),
        world.first_mate(&world.captain),
    );
    let revise = |comment: &str| {
        world.deck(&[
            "revise",
            "captain/work",
            "--text",
            "Keep the tests",
            "--comment",
            comment,
        ])
    };
    revise("src/b.rs:2=why").ends(1, "is not in the change");
    revise("src/a.rs:2=a=b, or why three?").ends(0, "was told");
    let heard = first_mate.heard();
    assert!(heard.len() == 1 && heard[0].contains(&head), "{heard:?}");
    assert!(
        heard[0].ends_with("Keep the tests\n\nsrc/a.rs:2\n> fn three() {}\na=b, or why three?"),
        "{heard:?}"
    );
    assert_eq!(need_of(&world, "captain", "merge")["turn"], "first-mate");
}

#[test]
fn in_the_terminal_it_is_read_sent_back_read_again_and_approved() {
    let world = World::default();
    world.config("undo_secs = 0");
    let mate = world.agent_mate("reef");
    let ((worktree, _), first_mate) = (finished_work(&mate), world.first_mate(&mate));
    let mut terminal = Terminal::open(&world, &[], 80, 24);
    terminal
        .see("1 needs you")
        .press("c")
        .see("It deletes 1 file")
        .press("\r")
        .see("src/a.rs");
    terminal
        .press(" ")
        .see("fn three() {}")
        .press("Gc")
        .see("src/a.rs:2")
        .press("Why three?\r")
        .see("Why three?");
    terminal.press("V").see("Your comments").press("\r");
    terminal.see("was told");
    assert!(first_mate.heard()[0].ends_with("> fn three() {}\nWhy three?"));

    mate.status("work", "working: on the comments").unwrap();
    let head = worktree
        .commit("Say why", &[("why.md", "Because.\n")])
        .unwrap();
    mate.status("work", "done: ready in branch again").unwrap();
    let mut terminal = Terminal::open(&world, &[], 80, 40);
    terminal
        .see("1 needs you")
        .press("c")
        .see("Why three?")
        .see("Since then: 1 commit · 1 file")
        .see(&format!("at {}", &head[..7]));
    terminal
        .press("\r")
        .see("Only what has changed since")
        .see("why.md")
        .see_no("tests/a.rs");
    terminal
        .press("!")
        .see(&head[..7])
        .see("merge it")
        .press("y");
    eventually("it is approved", || {
        first_mate
            .heard()
            .last()
            .unwrap()
            .contains(&format!("at head {head}. Check"))
    });
}

#[test]
fn a_comment_is_kept_whole_though_the_board_is_closed_right_after_it() {
    let world = World::default();
    finished_work(&world.captain);
    let open_the_file = || {
        let mut terminal = Terminal::open(&world, &[], 80, 40);
        terminal.see("1 needs you").press("c");
        terminal.see("It deletes 1 file").press("\r");
        terminal.see("src/a.rs").press(" ").see("fn three() {}");
        terminal
    };
    let mut terminal = open_the_file();
    terminal.press("Gc").see("src/a.rs:2");
    let comment = format!("{}Last!", "Why three? ".repeat(20));
    assert_eq!(terminal.press(&comment).press("\x03").exit_code(), 0);
    open_the_file().see("Last!");
}

#[test]
fn through_fm_on_it_says_that_the_agent_is_needed() {
    let world = World::default();
    finished_work(&world.remote_mate("reef"));
    world
        .deck(&["diff", "reef/work"])
        .ends(1, "deck agent install");
}

#[test]
fn one_members_request_for_changes_leaves_anothers_review_alone() {
    let office = World::default();
    let ((worktree, _), _first_mate) = (
        finished_work(&office.captain),
        office.first_mate(&office.captain),
    );
    let server = Server::with_web(&office);
    office.log_in(&server, &office.invite("ann", "captain", &[]));
    let (bob, home) = (
        WebClient::of_member(&office, "bob", "captain", &[]),
        office.home("captain")["id"].take(),
    );
    let named = format!("home={}&id=work", home.as_str().unwrap());
    bob.see("/", "Work");
    let comment = [
        ("home", home.as_str().unwrap()),
        ("id", "work"),
        ("path", "src/a.rs"),
        ("line", "2"),
        ("text", "unsent"),
    ];
    bob.post("/review", &comment).is(200, "");
    office
        .deck(&[
            "--server",
            &server.address,
            "revise",
            "captain/work",
            "--comment",
            "src/a.rs:2=why",
        ])
        .ends(0, "was told");
    worktree.commit("More", &[("new.txt", "x\n")]).unwrap();
    bob.get(&format!("/parts/diff?{named}"))
        .is(200, "tests/a.rs");
    bob.get(&format!("/parts/verdict?{named}"))
        .is(200, "unsent");
}
