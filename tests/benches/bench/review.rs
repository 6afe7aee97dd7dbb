//! Diffs, through an agent over sshd: a usual one and a very large one.

use crate::{
    millis,
    one_home::{Bench, await_rest},
    report, spread,
};
use fleet_tests::*;
use sample::Worktree;
use std::time::{Duration, Instant};

/// Commits this many files of a hundred lines, or with `round` changes every other line of each.
fn commit(worktree: &Worktree, count: usize, round: usize) -> String {
    for file in 0..count {
        let line = |number: usize| {
            format!(
                "let depth_{number} = sounding({file}, {});\n",
                number % 2 * round
            )
        };
        let text: String = (0..100).map(line).collect();
        std::fs::write(worktree.dir.join(format!("f{file:04}.rs")), text).unwrap();
    }
    worktree.commit("Change the soundings", &[]).unwrap()
}

pub(crate) fn run() {
    for count in [10, 2000] {
        let mut world = crate::world();
        let bench = Bench::with_tasks(&world, false, &["working: on"]);
        bench.home.remove("first-call").unwrap();
        let worktree = bench.home.worktree("task-00", &[]).unwrap();
        let base = commit(&worktree, count, 0);
        worktree.git(&["branch", "--force", "main", &base]).unwrap();
        let host = bench.serve_over_ssh(&mut world);
        let mut screen = Terminal::open(&world, &[], 130, 50);
        screen.see("task-00").see_no("checking");
        let agent = host.agents()[0];
        await_rest(agent);

        let (mut bare, mut lists, mut files) = (Vec::new(), Vec::new(), Vec::new());
        // Each round has a commit of its own, so that nothing is remembered.
        for round in 1..=10 {
            commit(&worktree, count, round);
            std::thread::sleep(Duration::from_millis(1100));
            worktree.git(&["update-index", "--refresh"]).unwrap();
            let started = Instant::now();
            worktree.git(&["diff", "--numstat", "main...HEAD"]).unwrap();
            bare.push(started.elapsed());
            let mut time = |keys: &str, words: &str| -> Duration {
                let started = Instant::now();
                screen.press(keys).until(words, |it| it.contains(words)) - started
            };
            lists.push(time("D", "f0001.rs"));
            files.push(time("\r", "depth_3"));
            screen
                .press("q")
                .see_no("depth_3")
                .press("q")
                .see_no("f0001.rs");
        }
        report(
            &format!("{count} files: bare git diff --numstat"),
            spread(bare),
        );
        report(&format!("{count} files: key to their list"), spread(lists));
        report(
            &format!("{count} files: key to the first file, in colour"),
            spread(files),
        );
        let started = Instant::now();
        world.deck(&["diff", "reef/task-00"]).ends(0, "depth_99");
        report(
            &format!("{count} files: all of deck diff"),
            millis(started.elapsed()),
        );
        let peak = host
            .agents()
            .iter()
            .map(|it| it.megabytes("VmHWM"))
            .fold(0.0, f64::max);
        report(
            &format!("{count} files: the agent's peak memory"),
            format!("{peak:.1} MB"),
        );
    }
}
