//! A model home for the scheduler. Its passes cost what they do on real Firstmate.

use crate::collector::{
    Publisher, local,
    pane_marks::PaneMarks,
    rows::CrewState,
    source::{Asked, Identity, Source},
};
use firstmate::{Error, Priority, backlog::Rules, scan::Scan};
use fleet_proto::{Bearings, HomeRef, Report, Row, Task};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{sync::Notify, time::sleep};

#[derive(Default)]
pub(super) struct World {
    pub(super) calls: BTreeSet<String>,
    /// Each task's state, and whether it is held.
    pub(super) tasks: BTreeMap<String, (&'static str, bool)>,
    pub(super) scan: Scan,
    pub(super) in_validation: bool,
    /// Its panes are in a backend that cannot be looked at as a whole, or have died.
    pub(super) has_no_marks: bool,
    pub(super) asks_hang: bool,
    /// How many seconds the next walks take, the last first. At 180 one runs out of time.
    pub(super) stalls: Vec<u64>,
    pub(super) has_pulls: bool,
    pub(super) passes_that_time_out: u32,
    pub(super) deaf: bool,
    pub(super) narrow_invents_a_gate: bool,
    pub(super) no_crew_state: bool,
    pub(super) broken: bool,
    pub(super) runs: Vec<&'static str>,
    pub(super) walking: bool,
}

#[derive(Clone, Default)]
pub(super) struct Model {
    world: Arc<Mutex<World>>,
    event: Arc<Notify>,
    publisher: Publisher,
    pub(super) refresh: Arc<Notify>,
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

    pub(super) fn rows(&self, sees_tasks: bool) -> Result<Bearings, Error> {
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
    fn archive(&self) -> std::sync::Arc<firstmate::backlog::Archive> {
        static NONE: std::sync::LazyLock<std::sync::Arc<firstmate::backlog::Archive>> =
            std::sync::LazyLock::new(Default::default);
        NONE.clone()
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
                Err(Error::TimedOut("it gave no result within 20 s".into()))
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
            180_000 => Err(Error::TimedOut("it gave no result within 180 s".into())),
            _ => world.rows(true),
        };
        let rows = self.pass("walk", millis, walk).await;
        self.with(|world| world.walking = false);
        rows
    }
}

impl Model {
    pub(super) fn with<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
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

    pub(super) fn start(setup: impl FnOnce(&mut World)) -> Self {
        let model = Self::default();
        model.set_task("a", "working", false);
        model.set_task("b", "parked", false);
        model.with(setup);
        let running = model.clone();
        tokio::spawn(async move {
            let wanted = HomeRef::default();
            local::run(
                running.clone(),
                &wanted,
                &running.publisher,
                &running.refresh,
            )
            .await
        });
        model
    }

    pub(super) fn write(&self, change: impl FnOnce(&mut World)) {
        self.with(change);
        if !self.with(|world| world.deaf) {
            self.event.notify_one();
        }
    }

    pub(super) fn toggle_call(&self, id: &str) {
        self.write(|world| {
            if !world.calls.remove(id) {
                world.calls.insert(id.into());
            }
            world.scan.backlog += 1;
        });
    }

    pub(super) fn set_task(&self, id: &str, state: &'static str, held: bool) {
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

    pub(super) async fn after(&self, millis: u64) -> Report {
        sleep(Duration::from_millis(millis)).await;
        self.publisher.latest.borrow().clone().unwrap()
    }

    pub(super) async fn shown_after(&self, millis: u64) -> Vec<String> {
        summary(&self.after(millis).await.bearings.unwrap_or_default())
    }

    pub(super) fn take_runs(&self, name: &str) -> usize {
        self.with(|world| world.runs.extract_if(.., |run| *run == name).count())
    }
}

pub(super) fn summary(rows: &Bearings) -> Vec<String> {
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
