//! Our turn in a remote account's job queue, which Firstmate's own commands share.

use crate::{
    Priority,
    process::{Output, RunError},
};
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::{
    sync::{Mutex, RwLock},
    time::{Instant, sleep_until},
};

/// An answer is several jobs, and no routine one may come between them.
const KEPT_FOR_THE_CAPTAIN: Duration = Duration::from_millis(500);
/// A job counts as at most this long, until it has been longer twice in a row. One that was held
/// up once would otherwise keep its home out of date for minutes after the cause had gone.
const LONGEST_BY_CHANCE: Duration = Duration::from_secs(3);
/// A collector stops its own walks when they hang, and its other jobs then stand in for them. So
/// a walk that was cut off is remembered as at most this long.
const LONGEST_CUT_OFF_WALK: Duration = Duration::from_secs(10);

/// A job that the captain does not wait for.
pub(crate) struct Routine {
    /// The same each time that this work is done.
    pub(crate) command: String,
    pub(crate) priority: Priority,
    pub(crate) is_walk: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Queue(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// Held by the job that runs.
    turn: Mutex<Pauses>,
    /// Held for reading by each of the captain's jobs, from the moment that it is wanted.
    captains_jobs: RwLock<()>,
}

#[derive(Debug, Default)]
struct Pauses {
    rested_at: Option<Instant>,
    kept_until: Option<Instant>,
    /// The background commands that were slow when they last ran, and how long they took.
    slow: HashMap<String, Duration>,
}

impl Pauses {
    fn rest_after(&mut self, job: &Routine, took: Duration, was_cut_off: bool) {
        let last = self.slow.get(&job.command).unwrap_or(&LONGEST_BY_CHANCE);
        self.rested_at = Some(Instant::now() + 3 * took.min(*last));
        let took = if job.is_walk && was_cut_off {
            took.min(LONGEST_CUT_OFF_WALK)
        } else {
            took
        };
        if took > LONGEST_BY_CHANCE {
            self.slow.insert(job.command.clone(), took);
        } else {
            self.slow.remove(&job.command);
        }
    }
}

impl Queue {
    /// Runs a job that the captain waits for, as soon as the one that is running has ended.
    pub(crate) async fn run_next<T>(&self, job: impl Future<Output = T>) -> T {
        let _wanted = self.0.captains_jobs.read().await;
        let mut pauses = self.0.turn.lock().await;
        let result = job.await;
        pauses.kept_until = Some(Instant::now() + KEPT_FOR_THE_CAPTAIN);
        result
    }

    /// A background job waits out the rest after the last one: three times that one's usual length.
    pub(crate) async fn run(
        &self,
        routine: &Routine,
        job: impl Future<Output = Result<Output, RunError>>,
    ) -> Result<Output, RunError> {
        let is_background = routine.priority == Priority::Background;
        loop {
            let (mut pauses, now) = (self.0.turn.lock().await, Instant::now());
            let captain_waits = self.0.captains_jobs.try_write().is_err();
            let not_before = [
                captain_waits.then(|| now + KEPT_FOR_THE_CAPTAIN),
                pauses.kept_until,
                pauses.rested_at.filter(|_| is_background),
            ];
            if let Some(time) = not_before.into_iter().flatten().max()
                && time > now
            {
                drop(pauses);
                sleep_until(time).await;
                continue;
            }
            let result = job.await;
            if is_background {
                pauses.rest_after(routine, now.elapsed(), result.is_err());
            }
            return result;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::sleep;

    /// Runs a job that is cut off after 240 s, and gives the seconds that it waited for its turn.
    async fn wait_of(queue: &Queue, name: &str, priority: Priority, seconds: u64) -> u64 {
        let (wanted_at, mut waited) = (Instant::now(), 0);
        let job = async {
            waited = wanted_at.elapsed().as_secs();
            sleep(Duration::from_secs(seconds)).await;
            let output = Output {
                code: Some(0),
                stdout: String::new(),
                stderr: String::new(),
            };
            let cut_off = RunError::TimedOut(Duration::from_secs(240));
            (seconds < 240).then_some(output).ok_or(cut_off)
        };
        let routine = Routine {
            command: name.into(),
            priority,
            is_walk: name != "an ask",
        };
        let _ = queue.run(&routine, job).await;
        waited
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_job_that_is_slow_twice_in_a_row_earns_a_long_rest() {
        let lengths_and_rests = [
            ("reef", 2, 6),
            ("reef", 100, 9),
            ("reef", 2, 6),
            ("reef", 40, 9),
            ("reef", 40, 120),
            ("lagoon", 50, 9),
            ("reef", 200, 120),
            ("reef", 2, 6),
            ("reef", 240, 9),
            ("reef", 240, 30),
            ("reef", 240, 30),
            ("an ask", 240, 9),
            ("an ask", 240, 720),
        ];
        let queue = Queue::default();
        for (name, length, rest) in lengths_and_rests {
            wait_of(&queue, name, Priority::Background, length).await;
            let waited = wait_of(&queue, "the next", Priority::Background, 0).await;
            assert_eq!(waited, rest, "after {length} s of {name}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_waits_only_for_the_running_job_and_a_walk_for_its_rest() {
        let queue = Queue::default();
        // The queue learns that this walk usually takes 10 s.
        wait_of(&queue, "reef", Priority::Background, 10).await;
        sleep(Duration::from_secs(60)).await;
        let zero = Instant::now();
        let work = async || {
            let started = zero.elapsed().as_secs();
            sleep(Duration::from_secs(10)).await;
            started
        };
        let routine = async |priority, wanted_at| {
            sleep(Duration::from_secs(wanted_at)).await;
            wanted_at + wait_of(&queue, "reef", priority, 10).await
        };
        let answer = async {
            sleep(Duration::from_secs(3)).await;
            [queue.run_next(work()).await, queue.run_next(work()).await]
        };
        let starts = tokio::join!(
            routine(Priority::Background, 0),
            routine(Priority::Background, 1),
            routine(Priority::Prompt, 2),
            answer,
        );
        assert_eq!(starts, (0, 40, 30, [10, 20]));
    }
}
