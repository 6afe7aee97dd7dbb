//! The scheduler, on a model home and a paused clock.

mod model;

use model::{Model, World, summary};
use proptest::{prelude::*, test_runner::RngSeed};
use std::time::Duration;
use tokio::time::sleep;

#[tokio::test(start_paused = true)]
async fn a_cold_start_shows_calls_then_states_and_walks_last() {
    let home = Model::start(|world| world.calls.extend(["q".into()]));
    assert_eq!(home.shown_after(1).await, ["call q", "task a", "task b"]);
    assert_eq!(
        home.shown_after(100).await,
        ["call q", "task aworking", "task bparked"]
    );
    assert!(home.after(0).await.filling);
    assert_eq!(home.take_runs("walk"), 0);
    assert!(!home.after(400).await.filling);
    assert_eq!(home.take_runs("walk"), 1);
}

#[tokio::test(start_paused = true)]
async fn changes_show_during_a_walk_and_its_older_result_does_not_undo_them() {
    let home = Model::start(|_| {});
    home.after(5_000).await;
    home.toggle_call("q");
    home.set_task("a", "done", false);
    assert_eq!(home.shown_after(5).await[0], "call q");
    for _ in 0..400 {
        assert_eq!(
            home.shown_after(100).await,
            ["call q", "task adone", "task bparked"]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_earns_one_more_pass_and_only_of_its_own_kind() {
    let home = Model::start(|_| {});
    home.after(30_000).await;
    home.with(|world| world.runs.clear());
    for call in 0..10 {
        home.toggle_call(&call.to_string());
        home.after(30).await;
    }
    assert_eq!(home.shown_after(1_000).await.len(), 12);
    let runs = ["walk", "backlog", "ask"].map(|name| home.take_runs(name));
    assert_eq!(runs, [0, 2, 0]);
}

#[tokio::test(start_paused = true)]
async fn an_idle_hour_polls_only_what_can_change_unseen() {
    let hour = async |setup: fn(&mut World)| {
        let home = Model::start(setup);
        home.after(3_600_000).await;
        ["walk", "backlog", "ask", "panes"].map(|name| home.take_runs(name))
    };
    assert_eq!(hour(|_| {}).await, [2, 3, 3, 239]);
    assert_eq!(hour(|world| world.in_validation = true).await[2], 140);
    assert_eq!(hour(|world| world.has_no_marks = true).await[2], 139);
    let nothing_in_flight = |world: &mut World| *world = World::default();
    assert_eq!(hour(nothing_in_flight).await, [1, 2, 0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_dead_pane_shows_within_20_seconds() {
    let home = Model::start(|_| {});
    home.after(100_000).await;
    home.with(|world| {
        world.tasks.insert("a".into(), ("unknown", false));
        world.has_no_marks = true;
    });
    assert_eq!(home.shown_after(20_000).await[0], "task aunknown");
}

#[tokio::test(start_paused = true)]
async fn what_happened_before_a_panes_first_mark_is_asked_for() {
    let home = Model::start(|world| world.has_no_marks = true);
    home.after(105_000).await;
    home.with(|world| {
        world.tasks.insert("a".into(), ("blocked", false));
        world.has_no_marks = false;
    });
    assert_eq!(home.shown_after(30_000).await[0], "task ablocked");
}

#[tokio::test(start_paused = true)]
async fn a_validation_that_begins_unseen_after_a_change_is_found_and_followed() {
    let home = Model::start(|_| {});
    home.after(100_000).await;
    home.set_task("a", "working", false);
    home.after(60_000).await;
    home.with(|world| world.in_validation = true);
    home.after(1_000_000).await;
    home.with(|world| world.tasks.insert("a".into(), ("done", false)));
    assert_eq!(home.shown_after(30_000).await[0], "task adone");
}

#[tokio::test(start_paused = true)]
async fn a_script_that_hangs_makes_the_home_stale() {
    let home = Model::start(|_| {});
    home.after(100_000).await;
    home.with(|world| world.asks_hang = true);
    home.set_task("a", "done", false);
    assert!(home.after(11_000).await.behind.contains("has not answered"));
    assert_eq!(home.after(10_000).await.behind, "");
}

#[tokio::test(start_paused = true)]
async fn changes_without_an_event_are_caught() {
    let home = Model::start(|world| (world.deaf, world.in_validation) = (true, true));
    home.after(60_000).await;
    home.toggle_call("q");
    assert_eq!(
        home.shown_after(10_500).await[0],
        "call q",
        "by the slow check"
    );
    home.with(|world| world.tasks.insert("a".into(), ("done", false)));
    assert_eq!(
        home.shown_after(30_000).await[1],
        "task adone",
        "by asking again"
    );
    home.with(|world| world.tasks.insert("b".into(), ("failed", false)));
    assert_eq!(
        home.shown_after(3_000_000).await[2],
        "task bfailed",
        "by the full walk"
    );
    assert!(home.after(0).await.warnings.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_away_home_keeps_updating_without_walks() {
    let home = Model::start(|world| world.scan.away = true);
    home.after(1_000).await;
    home.toggle_call("q");
    assert_eq!(home.shown_after(500).await[0], "call q");
    assert!(home.after(600_000).await.away);
    assert_eq!(home.take_runs("walk"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_revision_whose_narrow_passes_are_wrong_or_absent_gets_full_walks() {
    for fault in [
        |world: &mut World| world.narrow_invents_a_gate = true,
        |world: &mut World| world.no_crew_state = true,
    ] {
        let home = Model::start(fault);
        home.toggle_call("q");
        assert_eq!(
            home.shown_after(30_000).await,
            ["call q", "task aworking", "task bparked"]
        );
        assert!(home.after(0).await.warnings[0].starts_with("full walks only"));
        home.toggle_call("r");
        assert_eq!(home.shown_after(5).await[1], "call r");
        assert!(!home.after(11_000).await.behind.is_empty());
        assert_eq!(home.after(50_000).await.behind, "");
        home.with(|world| (world.narrow_invents_a_gate, world.no_crew_state) = (false, false));
        assert!(home.after(500_000).await.warnings.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_stall_that_has_ended_does_not_keep_the_next_walk_waiting() {
    // A walk that runs out of time is tried again 20 s later.
    for (stalls, last_begins_after) in [(vec![170], 0), (vec![170, 180], 200_000)] {
        let home = Model::start(|world| world.no_crew_state = true);
        home.after(30_000).await;
        home.with(|world| world.stalls = stalls);
        home.refresh.notify_one();
        home.after(last_begins_after + 1_000).await;
        home.set_task("a", "done", false);
        assert_eq!(home.shown_after(170_000).await[0], "task aworking");
        // The usual walk's length twice: once as rest, and once to walk.
        assert_eq!(home.shown_after(55_000).await[0], "task adone");
    }
}

#[tokio::test(start_paused = true)]
async fn a_walk_that_failed_is_soon_tried_again_if_a_pull_request_waits_for_it() {
    for (has_pulls, walks) in [(false, 1), (true, 2)] {
        let home = Model::start(|world| (world.has_pulls, world.stalls) = (has_pulls, vec![180]));
        home.after(215_000).await;
        assert_eq!(home.take_runs("walk"), walks);
    }
}

#[tokio::test(start_paused = true)]
async fn an_audit_that_runs_out_of_time_once_keeps_the_narrow_passes() {
    for (timeouts, warnings) in [(1, 0), (2, 1)] {
        let home = Model::start(|_| {});
        home.after(5_000).await;
        home.with(|world| world.passes_that_time_out = timeouts);
        assert_eq!(home.after(120_000).await.warnings.len(), warnings);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failing_home_keeps_its_rows_and_recovers() {
    let home = Model::start(|_| {});
    let before = home.shown_after(30_000).await;
    home.with(|world| world.broken = true);
    home.refresh.notify_one();
    assert_eq!(home.after(1_000).await.failure, "jq not found");
    assert_eq!(home.shown_after(60_000).await, before);
    home.with(|world| world.broken = false);
    let report = home.after(7_000).await;
    assert_eq!((report.failure.as_str(), report.behind.as_str()), ("", ""));
}

/// What is changed, in which task, to which state, whether it is held, and the pause that follows.
fn change() -> impl Strategy<Value = (i32, String, &'static str, bool, u64)> {
    let states = prop::sample::select(&["working", "done", "blocked"]);
    let pauses = prop::sample::select(&[0, 5, 60, 300, 9_000]);
    (0..4, "[a-d]", states, any::<bool>(), pauses)
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 128,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn after_any_changes_the_narrow_passes_equal_the_full_walk(
        steps in prop::collection::vec(change(), 0..30)
    ) {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().unwrap();
        runtime.block_on(async {
            let home = Model::start(|_| {});
            for (kind, id, state, held, pause) in steps {
                match kind {
                    0 => home.toggle_call(&format!("q{id}")),
                    1 => home.write(|world| {
                        world.tasks.remove(&id);
                        world.scan.tasks.remove(&id);
                        world.scan.backlog += 1;
                    }),
                    _ => home.set_task(&id, state, held),
                }
                sleep(Duration::from_millis(pause)).await;
            }
            let expected = summary(&home.with(|world| world.rows(true)).unwrap());
            assert_eq!(home.shown_after(1_500).await, expected);
            assert_eq!(home.shown_after(90_000).await, expected);
            assert_eq!(home.after(0).await.warnings, [""; 0]);
        });
    }
}
