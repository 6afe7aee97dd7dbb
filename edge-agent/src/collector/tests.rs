//! The scheduler, on a model home and a paused clock. Passes cost what they do on real Firstmate.

use super::{
    Outbox, local,
    pane_marks::PaneMarks,
    rows::CrewState,
    source::{Asked, Identity, Source},
};
use firstmate::{Error, Priority, backlog::Rules, scan::Scan};
use fleet_proto::{Bearings, HomeRef, Report, Row, Task};
use proptest::{prelude::*, test_runner::RngSeed};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{sync::Notify, time::sleep};

#[derive(Default)]
struct World {
    calls: BTreeSet<String>,
    /// Each task's state, and whether it is held.
    tasks: BTreeMap<String, (&'static str, bool)>,
    scan: Scan,
    in_validation: bool,
    /// Its panes are in a backend that cannot be looked at as a whole, or have died.
    has_no_marks: bool,
    asks_hang: bool,
    /// How many seconds the next walks take, the last first. At 180 one runs out of time.
    stalls: Vec<u64>,
    has_pulls: bool,
    passes_that_time_out: u32,
    deaf: bool,
    narrow_invents_a_gate: bool,
    no_crew_state: bool,
    broken: bool,
    runs: Vec<&'static str>,
    walking: bool,
}

#[derive(Clone, Default)]
struct Model {
    world: Arc<Mutex<World>>,
    event: Arc<Notify>,
    outbox: Outbox,
    refresh: Arc<Notify>,
}

fn row(id: &str, state: &str) -> Row {
    Row {
        id: id.into(),
        state: state.into(),
        ..Row::default()
    }
}

impl World {
    fn backlog(&self) -> String {
        let task = |(id, (_, held)): (&String, &(&str, bool))| match held {
            true => format!("- [ ] {id} - T (hold: x) (hold-kind: external)\n"),
            false => format!("- [ ] {id} - T\n"),
        };
        let call = |id: &String| format!("- [ ] {id} - T (hold: x) (hold-kind: captain)\n");
        let tasks: String = self.tasks.iter().map(task).collect();
        let calls: String = self.calls.iter().map(call).collect();
        format!("## In flight\n{tasks}## Queued\n{calls}## Done\n")
    }

    fn rows(&self, sees_tasks: bool) -> Result<Bearings, Error> {
        if self.broken {
            return Err(Error::Failed("jq not found".into()));
        }
        let mut rows = Bearings::default();
        for (id, (state, held)) in &self.tasks {
            match *held && !(sees_tasks && *state == "working") {
                true => rows.gates.push(row(id, "")),
                false if sees_tasks => rows.in_flight.push(row(id, state)),
                false => {}
            }
        }
        if !sees_tasks && self.narrow_invents_a_gate {
            rows.gates.push(row("invented", ""));
        }
        rows.calls = self.calls.iter().map(|id| row(id, "")).collect();
        Ok(rows)
    }
}

impl Source for Model {
    async fn changed(&self) {
        self.event.notified().await;
    }
    fn is_watched(&self) -> bool {
        true
    }
    fn scan(&self) -> Result<Scan, Error> {
        Ok(self.with(|world| world.scan.clone()))
    }
    fn read_backlog(&self) -> Result<String, Error> {
        Ok(self.with(|world| world.backlog()))
    }
    fn rules(&self) -> Rules {
        Rules::default()
    }
    fn real_path(&self) -> String {
        String::new()
    }
    fn inbox_stamp(&self) -> u64 {
        0
    }
    fn annotate(&self, _: &mut Row) {}
    fn task(&self, id: &str) -> (Task, Vec<String>) {
        let task = Task {
            id: id.into(),
            kind: "ship".into(),
            pull: self.with(|world| world.has_pulls).then(Box::default),
            ..Task::default()
        };
        (task, Vec::new())
    }
    async fn identity(&self) -> Identity {
        Identity::default()
    }
    async fn vouches_for_supervisor(&self) -> bool {
        true
    }
    async fn backlog_pass(&self, _: &str) -> Result<Bearings, Error> {
        let pass = |world: &mut World| match world.passes_that_time_out.checked_sub(1) {
            None => world.rows(false),
            Some(left) => {
                world.passes_that_time_out = left;
                Err(Error::Failed("it gave no result within 20 s".into()))
            }
        };
        self.pass("backlog", 440, pass).await
    }
    async fn ask(&self, id: &str, _: Priority) -> Result<Asked, Error> {
        let ask = |world: &mut World| match world.no_crew_state {
            true => Err(Error::NotStarted("no such script".into())),
            false => Ok(Asked {
                state: CrewState {
                    word: world.tasks.get(id).map_or("unknown", |task| task.0).into(),
                    doing: String::new(),
                },
                is_of_a_run: world.in_validation && id == "a",
            }),
        };
        let millis = self.with(|world| if world.asks_hang { 20_000 } else { 90 });
        self.pass("ask", millis, ask).await
    }
    async fn look_at_panes(&self, tasks: &[Task]) -> PaneMarks {
        let look = |world: &mut World| {
            let marked = tasks.iter().filter(|_| !world.has_no_marks);
            marked.map(|it| (it.id.clone(), "alive".into())).collect()
        };
        self.pass("panes", 5, look).await
    }
    async fn walk(&self) -> Result<Bearings, Error> {
        assert!(
            !self.with(|world| std::mem::replace(&mut world.walking, true)),
            "walks overlap"
        );
        let millis = if self.with(|world| world.broken) {
            10
        } else {
            1000 * self.with(|world| world.stalls.pop()).unwrap_or(27)
        };
        let walk = |world: &mut World| match millis {
            180_000 => Err(Error::Failed("it gave no result within 180 s".into())),
            _ => world.rows(true),
        };
        let rows = self.pass("walk", millis, walk).await;
        self.with(|world| world.walking = false);
        rows
    }
}

impl Model {
    fn with<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        change(&mut self.world.lock().unwrap())
    }

    /// A pass reads at its start, so its result is old by the time it arrives.
    async fn pass<T>(
        &self,
        name: &'static str,
        millis: u64,
        read: impl FnOnce(&mut World) -> T,
    ) -> T {
        self.with(|world| world.runs.push(name));
        let result = self.with(read);
        sleep(Duration::from_millis(millis)).await;
        result
    }

    fn start(setup: impl FnOnce(&mut World)) -> Self {
        let model = Self::default();
        model.set_task("a", "working", false);
        model.set_task("b", "parked", false);
        model.with(setup);
        let running = model.clone();
        tokio::spawn(async move {
            let wanted = HomeRef::default();
            local::run(running.clone(), &wanted, &running.outbox, &running.refresh).await
        });
        model
    }

    fn write(&self, change: impl FnOnce(&mut World)) {
        self.with(change);
        if !self.with(|world| world.deaf) {
            self.event.notify_one();
        }
    }

    fn toggle_call(&self, id: &str) {
        self.write(|world| {
            if !world.calls.remove(id) {
                world.calls.insert(id.into());
            }
            world.scan.backlog += 1;
        });
    }

    fn set_task(&self, id: &str, state: &'static str, held: bool) {
        self.write(|world| {
            if world
                .tasks
                .insert(id.into(), (state, held))
                .map(|old| old.1)
                != Some(held)
            {
                world.scan.backlog += 1;
            }
            world.scan.backlog_at += 1;
            world
                .scan
                .tasks
                .insert(id.into(), world.scan.backlog_at as u64);
        });
    }

    async fn after(&self, millis: u64) -> Report {
        sleep(Duration::from_millis(millis)).await;
        self.outbox.latest.borrow().clone().unwrap()
    }

    async fn shown_after(&self, millis: u64) -> Vec<String> {
        summary(&self.after(millis).await.bearings.unwrap_or_default())
    }

    fn take_runs(&self, name: &str) -> usize {
        self.with(|world| world.runs.extract_if(.., |run| *run == name).count())
    }
}

fn summary(rows: &Bearings) -> Vec<String> {
    let named = |section: &str, rows: &[Row]| {
        rows.iter()
            .map(|row| format!("{section} {}{}", row.id, row.state))
            .collect::<Vec<_>>()
    };
    [
        named("call", &rows.calls),
        named("gate", &rows.gates),
        named("task", &rows.in_flight),
    ]
    .concat()
}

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

#[test]
fn a_viewer_who_wants_mirrors_does_not_follow_one_who_does_not() {
    let with_mirrors = HomeRef {
        mirror_mates: true,
        ..HomeRef::default()
    };
    let name = |wanted| super::shared_name("key", wanted);
    assert_ne!(name(&with_mirrors), name(&HomeRef::default()));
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
