//! Each error that stops an agent is raised, and is a need that says why.

use crate::{
    failures::Failure,
    on_every_route,
    programs::Program,
    rig::{Rig, Route},
};
use fleet_tests::eventually;

on_every_route!(each_error_is_named: claude = Claude, codex = Codex, pi = Pi);

fn each_error_is_named(rig: &Rig, program: Program) {
    let worker = rig.worker("work", program);
    rig.home.status("work", "resolved [key=k]: done").unwrap();
    rig.home.status("work", "working: on").unwrap();
    let causes = [
        (Failure::Login, "login"),
        (Failure::Overloaded, "overloaded"),
        (Failure::Context, "context"),
    ];
    for (failure, why) in causes {
        rig.model.memory().failure = Some(failure);
        rig.steer("work", &format!("Meet the cause that is {why}"))
            .ends(0, "");
        rig.need("stopped", &format!("\"why\":\"{why}\""));
    }
    rig.model.memory().failure = None;
    rig.steer("work", "Go on now").ends(0, "");
    eventually("it has gone on", || rig.needs().is_empty());

    worker
        .see("Aye, noted.")
        .say(if program == Program::Claude {
            "/exit"
        } else {
            "/quit"
        });
    rig.need("stopped", "has exited");
}

#[test]
fn codex_at_its_limit_names_the_reset() {
    let rig = Rig::new(Route::Ssh);
    let worker = rig.worker("work", Program::Codex);
    rig.home.status("work", "resolved [key=k]: done").unwrap();
    worker.say("do:limit");
    let need = rig.need("stopped", "The limit resets in");
    assert!(
        need["until"].is_string() && need["turn"] == "captain",
        "{need:#}"
    );
    let limits = rig.world.deck(&["usage", "--json"]).json()["limits"].take();
    assert_eq!(
        [&limits[0]["used_percent"], &limits[0]["window_minutes"]],
        [100, 300]
    );
    rig.tmux.run(&["kill-pane", "-t", &worker.id]);
    rig.need("stopped", "window is gone");
}

#[test]
fn claude_at_its_limit_goes_on_by_itself_and_its_menu_is_answered() {
    let rig = Rig::new(Route::Ssh);
    let worker = rig.task("work", "claude", &rig.home.dir.join("work/work"));
    rig.home.status("work", "resolved [key=k]: done").unwrap();
    worker.press("unset ANTHROPIC_AUTH_TOKEN; CLAUDE_CODE_OAUTH_TOKEN=made-up claude\r");
    worker.see(" mode on").say("do:limit");
    rig.need("stopped", "It goes on by itself in");
    rig.world.deck(&["needs"]).ends(0, "Nothing needs you");

    worker.say("/rate-limit-options");
    let menu = rig.need("prompt", "What do you want to do?");
    rig.choose(
        "work",
        &["--option", menu["options"][0]["value"].as_str().unwrap()],
    )
    .ends(0, "is answered");
    rig.need("stopped", "usage limit");
}
