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
    /// How far that clock was ahead of UTC when they were set.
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

pub(crate) async fn set_preferences(
    visitor: Visitor,
    Json(mut given): Json<Preferences>,
) -> Result<(), Problem> {
    let hours = [&given.quiet_from, &given.quiet_until];
    if !hours.iter().all(|it| it.is_empty()) && !hours.iter().all(|it| minute_of_day(it).is_some())
    {
        return Err(Problem::refused(
            "quiet hours need both a start and an end, or neither",
        ));
    }
    if let Some(subscription) = &given.subscription {
        visitor
            .site
            .pusher
            .check(subscription)
            .map_err(Problem::refused)?;
    }
    given.muted = Preferences::topics()
        .filter(|topic| !given.wants(*topic))
        .map(|topic| topic.word().into())
        .collect();
    given.problem.clear();
    Ok(visitor
        .site
        .change_device(&visitor.member.device.id, |device| device.push = given)
        .await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_are_by_the_devices_clock_and_may_span_midnight() {
        let (quiet_from, quiet_until) = ("22:00".into(), "07:00".into());
        let night = Preferences {
            quiet_from,
            quiet_until,
            ..Preferences::default()
        };
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let quiet_hours = |day| {
            let start = fleet_proto::dates::parse(day).unwrap();
            [1, 2, 3, 10, 11, 12].map(|utc_hour| night.is_quiet(&zone, start + utc_hour * 3600))
        };
        assert_eq!(
            quiet_hours("2027-01-15"),
            [false, false, true, true, true, false]
        );
        assert_eq!(
            quiet_hours("2027-07-15"),
            [false, true, true, true, false, false]
        );
        assert!(!Preferences::default().is_quiet(&zone, 0));
    }
}
