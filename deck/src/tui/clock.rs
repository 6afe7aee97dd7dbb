//! When to draw again for the sake of time alone: each second while the screen changes, and less
//! often while it stands still.

use ratatui::buffer::Buffer;
use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};
use tokio::time::{Instant, sleep_until};

const LIVELY: Duration = Duration::from_secs(1);
/// An age in minutes, or a turn that passes to the captain, shows at most this late.
const AT_REST: Duration = Duration::from_secs(5);

pub(super) struct Clock {
    next_tick: Instant,
    has_just_ticked: bool,
    hasher: RandomState,
    /// The hash of the last frame, if a tick drew that.
    last_frame: Option<u64>,
}

impl Clock {
    pub(super) fn new() -> Self {
        Self {
            next_tick: Instant::now(),
            has_just_ticked: false,
            hasher: RandomState::new(),
            last_frame: None,
        }
    }

    /// It can be cancelled.
    pub(super) async fn tick(&mut self) {
        sleep_until(self.next_tick).await;
        self.has_just_ticked = true;
    }

    /// `has_notice`: the frame shows something that a tick will soon remove.
    pub(super) fn note_frame(&mut self, frame: &Buffer, has_notice: bool) {
        let now = Instant::now();
        if std::mem::take(&mut self.has_just_ticked) {
            let hash = self.hasher.hash_one(frame);
            let stands_still = self.last_frame.replace(hash) == Some(hash) && !has_notice;
            self.next_tick = now + if stands_still { AT_REST } else { LIVELY };
        } else {
            self.last_frame = None;
            self.next_tick = self.next_tick.min(now + LIVELY);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn seconds_to_draw(clock: &mut Clock, text: &str) -> u64 {
        let started = Instant::now();
        clock.tick().await;
        clock.note_frame(&Buffer::with_lines([text]), false);
        started.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn it_slows_only_while_the_screen_stands_still() {
        let (mut clock, mut waits) = (Clock::new(), Vec::new());
        for age in ["58s", "59s", "1m", "1m", "1m", "2m", "2m"] {
            waits.push(seconds_to_draw(&mut clock, age).await);
        }
        assert_eq!(waits, [0, 1, 1, 1, 5, 5, 1]);
        clock.note_frame(&Buffer::with_lines(["a key was pressed"]), false);
        assert_eq!(seconds_to_draw(&mut clock, "2m").await, 1);
    }
}
