//! When a home behind `fm-on.sh` is walked, and for how long what a walk gave is current.

use crate::collector::{Timing, backlog::Reading, rows::Listing};
use firstmate::Error;
use std::time::Duration;
use tokio::time::Instant;

/// A walk that takes this long, and three times as long as the last, makes the home stale.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// From the end of a walk to the next, in units of rest. A change then shows within a minute, with
/// time to spare for a slow host.
const RESTS_BETWEEN_WALKS: f64 = 1.5;
/// How long the tasks' states are current after a walk, in units of rest.
const RESTS_IN_THE_LIFE_OF_A_WALK: f64 = 2.5;
const LEAST_LIFE_OF_A_WALK: Duration = Duration::from_secs(30);
/// Three times a walk's usual deadline. One that hangs holds up every job on its host.
const REST_AFTER_TWO_HANGS: Duration = Duration::from_secs(12 * 60);

pub(super) struct Walks {
    timing: Timing,
    pub(super) last: Option<Listing>,
    pub(super) failure: Option<Error>,
    /// The backlog as the last walk found it, whether or not that succeeded.
    tried: Option<Reading>,
    due: Instant,
    /// Not even a change or a refresh starts a walk before this.
    barred_until: Instant,
    /// When the states that the last walk gave stop being current.
    pub(super) expires: Option<Instant>,
    pub(super) patience: Duration,
    pub(super) is_overdue: bool,
}

impl Walks {
    pub(super) fn new(timing: Timing) -> Self {
        Self {
            timing,
            last: None,
            failure: None,
            tried: None,
            due: Instant::now(),
            barred_until: Instant::now(),
            expires: None,
            patience: LEAST_PATIENCE,
            is_overdue: false,
        }
    }

    pub(super) fn has_ended_one(&self) -> bool {
        self.tried.is_some()
    }

    /// Whether the last one gave rows.
    pub(super) fn are_sound(&self) -> bool {
        self.last.is_some() && self.failure.is_none()
    }

    /// Whether the host answers, and its snapshot script fails.
    pub(super) fn are_broken(&self) -> bool {
        matches!(
            self.failure,
            Some(Error::Failed(_) | Error::TimedOut(_) | Error::NotStarted(_))
        )
    }

    pub(super) fn are_barred(&self) -> bool {
        Instant::now() < self.barred_until
    }

    /// Whether the backlog has changed since the last one.
    pub(super) fn are_behind(&self, backlog: &str) -> bool {
        self.tried.as_ref().is_none_or(|it| *it.text != *backlog)
    }

    pub(super) fn is_one_due(&self, backlog: &str) -> bool {
        let is_too_large = self.failure.as_ref().is_some_and(Error::is_too_large);
        (self.are_behind(backlog) && !is_too_large) || Instant::now() >= self.due
    }

    pub(super) fn is_retry_due(&self) -> bool {
        self.failure.is_some() && Instant::now() >= self.due
    }

    /// The next time at which one falls due or grows old, or `latest` if that comes first.
    pub(super) fn next_event(&self, latest: Instant) -> Instant {
        let events = self.expires.into_iter().chain([self.due]);
        let to_come = events.filter(|time| *time > Instant::now());
        to_come.fold(latest, Instant::min)
    }

    pub(super) fn want_now(&mut self) {
        self.due = Instant::now();
    }

    /// Leaves at least one unit of rest for other jobs before the next.
    pub(super) fn make_room(&mut self) {
        self.due = self.due.max(Instant::now() + self.timing.rest);
    }

    /// Counts one that was barred as done, so that the jobs that follow a walk keep their pace.
    pub(super) fn skip(&mut self, reading: Reading) {
        self.tried = Some(reading);
        self.due = Instant::now() + self.timing.rest.mul_f64(RESTS_BETWEEN_WALKS);
    }

    pub(super) fn fail(&mut self, reading: Reading, took: Duration, mut error: Error) {
        let rest = if error.is_too_large() {
            (15 * self.timing.rest).max(25 * took)
        } else if self.are_sound() {
            // One failure may be chance.
            Duration::ZERO
        } else {
            self.timing.tick
        };
        let hung_twice = error.is_timeout() && self.failure.as_ref().is_some_and(Error::is_timeout);
        if hung_twice && let Error::TimedOut(cause) = &mut error {
            self.barred_until = Instant::now() + REST_AFTER_TWO_HANGS;
            let minutes = REST_AFTER_TWO_HANGS.as_secs() / 60;
            *cause += &format!(", twice, so walks stop for {minutes} min; run it there to see why");
        }
        self.due = Instant::now() + rest;
        self.tried = Some(reading);
        self.failure = Some(error);
        self.expires = None;
    }

    /// Returns when this one's states will stop being current, for [`Self::show`].
    pub(super) fn succeed(&mut self, reading: Reading, took: Duration) -> Instant {
        self.due = Instant::now() + self.timing.rest.mul_f64(RESTS_BETWEEN_WALKS);
        self.tried = Some(reading);
        self.failure = None;
        self.patience = LEAST_PATIENCE.max(3 * took);
        let life = self.timing.rest.mul_f64(RESTS_IN_THE_LIFE_OF_A_WALK);
        Instant::now() + life.max(LEAST_LIFE_OF_A_WALK)
    }

    /// Until now the rows of the one before were on show, so it was their life that counted.
    pub(super) fn show(&mut self, listing: Listing, expires: Instant) {
        self.last = Some(listing);
        self.expires = Some(expires);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fleet_proto::Bearings;
    use tokio::time::{advance, sleep_until};

    const TOOK: Duration = Duration::from_secs(1);

    fn after_a_sound_walk() -> Walks {
        let mut walks = Walks::new(Timing::from(None));
        let expires = walks.succeed(Reading::default(), TOOK);
        walks.show(
            Listing::new(Bearings::default(), &Reading::default()),
            expires,
        );
        walks
    }

    const HANG: &str = "gave no result within 240 s";

    fn fail(walks: &mut Walks, cause: &str) {
        let error = if cause == HANG {
            Error::TimedOut
        } else {
            Error::Failed
        };
        walks.fail(Reading::default(), TOOK, error(cause.into()));
    }

    /// Gives the seconds that it waited, which are 1,000 at most.
    async fn wait_for_event(walks: &Walks) -> u64 {
        let now = Instant::now();
        sleep_until(walks.next_event(now + Duration::from_secs(1000))).await;
        now.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn the_next_is_due_after_30_seconds_and_the_last_is_old_20_later() {
        let walks = after_a_sound_walk();
        assert!(!walks.is_one_due("") && walks.is_one_due("changed"));
        assert_eq!(wait_for_event(&walks).await, 30);
        assert!(walks.is_one_due(""));
        assert_eq!(wait_for_event(&walks).await, 20);
        assert_eq!(walks.expires, Some(Instant::now()));
        assert_eq!(wait_for_event(&walks).await, 1000);
    }

    #[tokio::test(start_paused = true)]
    async fn making_room_puts_off_only_one_that_is_near() {
        for (after, wait) in [(5, 25), (25, 20)] {
            let mut walks = after_a_sound_walk();
            advance(Duration::from_secs(after)).await;
            walks.make_room();
            assert_eq!(wait_for_event(&walks).await, wait);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_first_failure_is_retried_at_once() {
        let mut walks = after_a_sound_walk();
        fail(&mut walks, "broken");
        assert!(walks.is_retry_due());
        fail(&mut walks, "broken");
        assert!(!walks.is_retry_due());
        assert_eq!(wait_for_event(&walks).await, 2);
    }

    #[tokio::test(start_paused = true)]
    async fn a_home_that_is_too_large_waits_five_minutes_even_if_it_changes() {
        let mut walks = after_a_sound_walk();
        fail(&mut walks, "jq: Argument list too long");
        assert!(!walks.is_retry_due() && !walks.is_one_due("changed"));
        assert_eq!(wait_for_event(&walks).await, 300);
    }

    #[tokio::test(start_paused = true)]
    async fn only_two_hangs_in_a_row_bar_walks() {
        let mut walks = after_a_sound_walk();
        for cause in [HANG, "broken", HANG] {
            fail(&mut walks, cause);
            assert!(!walks.are_barred());
        }
        fail(&mut walks, HANG);
        advance(Duration::from_secs(12 * 60 - 1)).await;
        assert!(walks.are_barred());
        advance(Duration::from_secs(1)).await;
        assert!(!walks.are_barred());
    }
}
