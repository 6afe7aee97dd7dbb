//! In real tmux, words go to the target's own agent or to nobody.

use crate::{
    programs::Program,
    rig::{Rig, Route, SESSION, shell_in, start},
    window::Window,
};
use fleet_tests::*;

fn on_both_routes(check: fn(&Rig)) {
    check(&Rig::new(Route::Local));
    check(&Rig::new(Route::Ssh));
}

fn process_in(rig: &Rig, window: &Window) -> Process {
    let shell = rig
        .tmux
        .run(&["display", "-p", "-t", &window.id, "#{pane_pid}"]);
    Process(shell.parse().unwrap())
        .descendants()
        .pop()
        .unwrap()
        .0
}

pub(crate) fn check_a_gone_window_leads_to_no_other(rig: &Rig) {
    let (api, sibling) = (
        rig.worker("api", Program::StandIn),
        rig.worker("api-v2", Program::StandIn),
    );
    rig.tmux.run(&["kill-pane", "-t", &api.id]);
    let gone = "the window of api is gone";
    rig.steer("api", "Use staging").ends(1, gone);
    rig.reply_directly("api", "Use staging").ends(1, gone);
    assert!(rig.is_key_open("api") && !sibling.screen().contains("staging"));
    // The stand-in scripts know no real tmux.
    if std::env::var_os("FIRSTMATE_ROOT").is_some() {
        rig.world.deck(&["peek", "reef/api"]).ends(1, gone);
    }
}

#[test]
fn a_gone_window_leads_to_no_other() {
    on_both_routes(check_a_gone_window_leads_to_no_other);
}

#[test]
fn a_task_is_reached_whatever_its_window_is_called() {
    on_both_routes(|rig| {
        let worker = rig.worker("v1.2", Program::StandIn);
        rig.steer("v1.2", "With a dot")
            .ends(0, &format!("({SESSION}:fm-v1.2)"));
        rig.tmux
            .run(&["rename-window", "-t", &worker.id, "mine: now"]);
        rig.steer("v1.2", "And renamed")
            .ends(0, &format!("tmux pane {}", worker.id));
        rig.world
            .deck(&["peek", "reef/v1.2"])
            .ends(0, "❯ And renamed");

        // An agent that Firstmate did not start lacks the task's scratch folder.
        rig.home
            .set_fact("v1.2", "tasktmp", "/tmp/fm-v1.2")
            .unwrap();
        rig.steer("v1.2", "To a stranger").ends(1, "is gone");
    });
}

#[test]
fn an_agent_in_the_tasks_window_must_work_in_its_folder() {
    let rig = Rig::new(Route::Local);
    let _stranger = rig.worker("work", Program::StandIn);
    rig.home
        .set_fact(
            "work",
            "worktree",
            &rig.account.join("elsewhere").display().to_string(),
        )
        .unwrap();
    rig.steer("work", "Use staging")
        .ends(1, "does not work in that task's folder");
}

#[test]
fn a_shell_is_never_typed_to_even_behind_a_dead_agents_composer() {
    on_both_routes(|rig| {
        let shell = rig.shell("main", &rig.home.dir);
        rig.add_setting_of_home(&format!("first_mate_pane = '{SESSION}:main'"));
        rig.message("touch ran.txt").ends(1, "first_mate_pane is");
        assert!(rig.doctor().starts_with("fail | first_mate_pane is"));

        let first_mate = start(shell, Program::StandIn);
        rig.message("Hello there")
            .ends(0, "the first mate was told");
        process_in(rig, &first_mate).signal(Signal::KILL);
        first_mate.see("Killed");
        rig.message("touch ran.txt").ends(1, "first_mate_pane is");
        assert!(!first_mate.screen().contains("touch"));
    });
}

#[test]
fn the_lock_only_chooses_among_the_agents_of_its_own_home() {
    on_both_routes(|rig| {
        let lock = |window: &Window| {
            rig.home
                .write("state/.lock", &process_in(rig, window).0.to_string())
                .unwrap()
        };
        let stranger = start(
            rig.shell("other", &rig.account.join("other")),
            Program::StandIn,
        );
        lock(&stranger);
        rig.message("For nobody")
            .ends(1, "no first mate is running");
        assert!(rig.doctor().starts_with("warn | no first mate is running"));

        let first = rig.first_mate(Program::StandIn);
        rig.message("For the only one").ends(0, "was told");
        let second = rig.first_mate(Program::StandIn);
        rig.message("For neither")
            .ends(1, "2 agents work in this home");
        lock(&second);
        rig.message("For the holder").ends(0, "was told");
        let heard = [stranger, first, second].map(|it| it.screen().matches("❯ For").count());
        assert_eq!(heard, [0, 1, 1]);
    });
}

#[test]
fn another_homes_lock_does_not_choose_its_own_kind() {
    let rig = Rig::new(Route::Local);
    let stranger = start(
        rig.shell("other", &rig.account.join("other")),
        Program::StandIn,
    );
    rig.home
        .write("state/.lock", &process_in(&rig, &stranger).0.to_string())
        .unwrap();
    let _both = [Program::Pi, Program::StandIn].map(|it| rig.first_mate(it));
    rig.message("For neither")
        .ends(1, "2 agents work in this home");
}

#[test]
fn a_worker_is_found_in_grouped_sessions_and_told_from_a_neighbour_in_its_window() {
    let rig = Rig::new(Route::Local);
    let worker = rig.worker("work", Program::StandIn);
    rig.tmux
        .run(&["new-session", "-d", "-s", "a", "-t", SESSION]);
    rig.steer("work", "Use staging").ends(0, "sent to");

    rig.home
        .set_fact("work", "tasktmp", "/tmp/fm-work")
        .unwrap();
    process_in(&rig, &worker).signal(Signal::KILL);
    let (folder, command) = (worker.folder.to_str().unwrap(), Program::StandIn.command());
    let id = rig.tmux.run(&[
        "split-window",
        "-P",
        "-F",
        "#{pane_id}",
        "-t",
        &worker.id,
        "-c",
        folder,
        command,
    ]);
    let neighbour = Window { id, ..worker };
    neighbour.see(" mode on");
    rig.steer("work", "Use production")
        .ends(1, "nothing was typed");
    assert!(!neighbour.screen().contains("production"));
}

#[test]
fn a_first_mate_is_found_on_any_socket_and_waited_for_in_copy_mode() {
    on_both_routes(|rig| {
        let other = Tmux::start(
            rig.account.join("other.sock"),
            "other",
            rig.agents_env.clone(),
        );
        let first_mate = start(shell_in(&other, "main", &rig.home.dir), Program::StandIn);
        rig.until_doctor_says("ok | Claude Code in tmux pane %1 (other:main) is ready");

        other.run(&["copy-mode", "-t", &first_mate.id]);
        rig.until_doctor_says(
            "warn | Claude Code in tmux pane %1 (other:main) is in a pane in copy mode",
        );
        rig.message("Hello there").ends(0, "copy mode");
        other.run(&["send-keys", "-t", &first_mate.id, "q"]);
        first_mate.see("❯ Hello there");
    });
}

#[test]
fn a_first_mate_outside_any_pane_is_named_with_the_fix() {
    let rig = Rig::new(Route::Local);
    // `script` gives it a terminal that is not the pane's.
    let window = rig.shell("main", &rig.home.dir);
    window
        .press("script -qc ~/stand-in/claude /dev/null\r")
        .see(" mode on");
    let expected =
        "fail | Claude Code runs in no tmux or Herdr pane that can be reached | start it in one";
    assert_eq!(rig.doctor(), expected);
}

/// Firstmate's own check reads its composer.
#[cfg(feature = "real-firstmate")]
#[test]
fn any_other_harness_is_judged_by_its_process_and_by_firstmate() {
    on_both_routes(|rig| {
        let worker = rig.task("work", "newcomer", &rig.home.dir.join("work/work"));
        rig.steer("work", "touch ran.txt").ends(1, "has exited");
        // Claude Code, under a name that is not known here.
        std::os::unix::fs::symlink(on_path("claude"), rig.account.join("newcomer")).unwrap();
        worker
            .press("~/newcomer --permission-mode default\r")
            .see(" mode on");
        rig.steer("work", "!first words")
            .ends(0, "typed to newcomer");
        rig.model.hears_once("!first words");
        worker.draft("half a thought");
        rig.steer("work", "More words")
            .ends(1, "newcomer has a draft");
        worker
            .press(crate::window::CONTROL_U)
            .say("do:run")
            .see("Do you want to proceed?");
        rig.steer("work", "stop").ends(1, "in a dialog");
    });
}
