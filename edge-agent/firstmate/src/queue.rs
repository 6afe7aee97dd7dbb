//! Our turn in a remote account's job queue, which Firstmate's own commands share.

use crate::Priority;
use std::{sync::Arc, time::Duration};
use tokio::{
    sync::{Mutex, RwLock},
    time::{Instant, sleep_until},
};

/// An answer is several jobs, and no routine one may come between them.
const KEPT_FOR_THE_CAPTAIN: Duration = Duration::from_millis(500);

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

    /// Runs a routine job. One in the background waits out three times the length of the last such.
    pub(crate) async fn run<T>(&self, priority: Priority, job: impl Future<Output = T>) -> T {
        let is_background = priority == Priority::Background;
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
                pauses.rested_at = Some(Instant::now() + 3 * now.elapsed());
            }
            return result;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::time::sleep;

    #[tokio::test(start_paused = true)]
    async fn an_answer_waits_only_for_the_running_job_and_a_walk_for_its_rest() {
        let (queue, zero) = (Queue::default(), Instant::now());
        let work = async || {
            let started = zero.elapsed().as_secs();
            sleep(Duration::from_secs(10)).await;
            started
        };
        let routine = async |priority, wanted_at| {
            sleep(Duration::from_secs(wanted_at)).await;
            queue.run(priority, work()).await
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
