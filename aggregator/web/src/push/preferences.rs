//! What one device wants pushed, and when.

use crate::{guard::Problem, visitor::Visitor};
use axum::Json;
use fleet_model::events::Topic;
use jiff::{civil::Time, tz::TimeZone};
use serde::{Deserialize, Serialize};
use url::Url;

/// As a browser's `PushSubscription` has it.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(crate) struct Subscription {
    pub(super) endpoint: Url,
    pub(super) keys: Keys,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub(super) struct Keys {
    pub(super) p256dh: String,
    pub(super) auth: String,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Preferences {
    pub(crate) subscription: Option<Subscription>,
    /// The kinds that are not pushed. So a kind that is added later is.
    muted: Vec<String>,
    /// `HH:MM` by the device's clock. Both are empty if it has no quiet hours.
    pub(crate) quiet_from: String,
    pub(crate) quiet_until: String,
    /// How far that clock is ahead of UTC, for a device that has never said its zone.
    pub(crate) offset_minutes: i16,
    /// Why the last push failed.
    pub(crate) problem: String,
}

fn minute_of_day(time: &str) -> Option<i64> {
    let time: Time = time.parse().ok()?;
    Some(i64::from(time.hour()) * 60 + i64::from(time.minute()))
}

impl Preferences {
    /// What a device can be told of.
    pub(crate) fn topics() -> impl Iterator<Item = Topic> {
        Topic::all().filter(|topic| *topic != Topic::Landed)
    }

    /// Empty while push is off.
    pub(crate) fn endpoint(&self) -> &str {
        self.subscription
            .as_ref()
            .map_or("", |it| it.endpoint.as_str())
    }

    pub(crate) fn wants(&self, topic: Topic) -> bool {
        !self.muted.iter().any(|word| word == topic.word())
    }

    pub(super) fn wanted(&self) -> impl Iterator<Item = Topic> {
        Self::topics().filter(|topic| self.wants(*topic))
    }

    fn is_quiet(&self, zone: &TimeZone, now: i64) -> bool {
        const DAY: i64 = 24 * 60;
        let Some((from, until)) =
            minute_of_day(&self.quiet_from).zip(minute_of_day(&self.quiet_until))
        else {
            return false;
        };
        let minute = (now + fleet_engine::calendar::utc_offset(zone, now)) / 60;
        (minute - from).rem_euclid(DAY) < (until - from).rem_euclid(DAY)
    }

    pub(super) fn is_listening(&self, zone: &TimeZone, now: i64) -> bool {
        self.subscription.is_some() && !self.is_quiet(zone, now)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Wanted {
    muted: Vec<String>,
    quiet_from: String,
    quiet_until: String,
}

async fn change(
    visitor: Visitor,
    change: impl FnOnce(&mut Preferences) + Send + 'static,
) -> Result<(), Problem> {
    let changed = visitor
        .site
        .change_device(&visitor.member.device.id, |it| change(&mut it.push));
    Ok(changed.await?)
}

pub(crate) async fn set_preferences(
    visitor: Visitor,
    Json(given): Json<Wanted>,
) -> Result<(), Problem> {
    let hours = [&given.quiet_from, &given.quiet_until];
    if !hours.iter().all(|it| it.is_empty()) && !hours.iter().all(|it| minute_of_day(it).is_some())
    {
        return Err(Problem::refused(
            "quiet hours need both a start and an end, or neither",
        ));
    }
    let words = Preferences::topics().map(|topic| topic.word().to_owned());
    let muted = words.filter(|word| given.muted.contains(word)).collect();
    change(visitor, move |push| {
        (push.muted, push.quiet_from, push.quiet_until) =
            (muted, given.quiet_from, given.quiet_until);
    })
    .await
}

/// `None` turns push off.
pub(crate) async fn set_subscription(
    visitor: Visitor,
    Json(given): Json<Option<Subscription>>,
) -> Result<(), Problem> {
    if let Some(subscription) = &given {
        visitor
            .site
            .pusher
            .check(subscription)
            .map_err(Problem::refused)?;
    }
    change(visitor, |push| {
        (push.subscription, push.problem) = (given, String::new())
    })
    .await
}

/// The browser no longer has its subscription, and cannot make another by itself.
pub(crate) async fn note_lost(visitor: Visitor) -> Result<(), Problem> {
    let problem = "this browser has stopped taking push; turn it on again";
    change(visitor, |push| {
        (push.subscription, push.problem) = (None, problem.into())
    })
    .await
}
