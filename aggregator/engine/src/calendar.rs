//! Days as a person's own clock has them.

use fleet_model::{
    Refusal,
    verbs::{About, Action, Fields, Verb, defer},
};
use jiff::{Timestamp, tz::TimeZone};

/// How many seconds the zone is ahead of UTC at that time.
pub fn utc_offset(zone: &TimeZone, time: i64) -> i64 {
    let time = Timestamp::from_second(time).unwrap_or_default();
    zone.to_offset(time).seconds().into()
}

/// The day that `tomorrow`, `next-week` or a date means in this zone. Empty for `now`.
pub fn day_to_return(typed: &str, zone: &TimeZone, now: i64) -> Result<String, Refusal> {
    defer::day_to_return(typed, now + utc_offset(zone, now))
}

/// As [`Verb::build`], for a person in this zone.
pub fn build(
    verb: Verb,
    about: &About,
    given: &Fields,
    zone: &TimeZone,
    now: i64,
) -> Result<Action, Refusal> {
    match verb {
        Verb::Defer => verb.build(about, &in_zone(given.clone(), zone, now)?, now),
        _ => verb.build(about, given, now),
    }
}

/// The fields that put a call off, with the day that their author means and when it begins.
fn in_zone(given: Fields, zone: &TimeZone, now: i64) -> Result<Fields, Refusal> {
    let day = day_to_return(given.get("until"), zone, now)?;
    let Some(in_utc) = fleet_proto::dates::parse(&day) else {
        return Ok(given);
    };
    let about_then = in_utc - utc_offset(zone, in_utc);
    Ok(given
        .with("until", day)
        .with("utc_offset", utc_offset(zone, about_then)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tomorrow_is_the_persons_own_even_across_a_change_of_the_clock() {
        for (rule, now, expected) in [
            (
                "NZST-12NZDT,M9.5.0,M4.1.0/3",
                "2026-12-29T22:00:00Z",
                ["2026-12-31", "46800"],
            ),
            (
                "PST8PDT,M3.2.0,M11.1.0",
                "2026-12-30T02:00:00Z",
                ["2026-12-30", "-28800"],
            ),
            (
                "PST8PDT,M3.2.0,M11.1.0",
                "2026-11-01T08:00:00Z",
                ["2026-11-02", "-28800"],
            ),
        ] {
            let (zone, now) = (
                TimeZone::posix(rule).unwrap(),
                fleet_proto::dates::parse(now),
            );
            let given = in_zone(
                Fields::default().with("until", "tomorrow"),
                &zone,
                now.unwrap(),
            )
            .unwrap();
            assert_eq!(["until", "utc_offset"].map(|it| given.get(it)), expected);
        }
    }
}
