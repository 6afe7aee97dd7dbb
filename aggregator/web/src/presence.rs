//! Who is at a board in a browser: a page is in sight, and has been used a moment ago.

use crate::visitor::Visitor;
use fleet_engine::{AT_A_BOARD_SECS, locked};
use fleet_proto::now;
use std::{collections::HashMap, sync::Mutex};

/// A page that is in sight is noted every second, and the next takes a moment to load.
const SIGHT_SECS: i64 = 4;

#[derive(Clone, Copy, Default)]
struct Times {
    used_at: i64,
    in_sight_at: i64,
}

/// By device.
#[derive(Default)]
pub(crate) struct Presence(Mutex<HashMap<String, Times>>);

impl Presence {
    pub(crate) fn note_use(&self, device: &str) {
        locked(&self.0).entry(device.into()).or_default().used_at = now();
    }

    pub(crate) fn note_sight(&self, device: &str) {
        locked(&self.0)
            .entry(device.into())
            .or_default()
            .in_sight_at = now();
    }

    pub(crate) fn is_at(&self, device: &str) -> bool {
        let times = locked(&self.0).get(device).copied().unwrap_or_default();
        now() - times.used_at < AT_A_BOARD_SECS && now() - times.in_sight_at < SIGHT_SECS
    }
}

pub(crate) async fn note_use(visitor: Visitor) {
    visitor.site.presence.note_use(&visitor.member.device.id);
}
