//! The dates and times in Firstmate's files, which are all UTC.

use jiff::{Timestamp, tz::Offset};

pub(crate) const DAY: i64 = 86_400;

/// Unix seconds for `2026-12-26T05:13:49Z`, or for the start of `2026-12-26`.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let time = if text.contains('T') {
        text.parse::<Timestamp>()
    } else {
        format!("{text}T00:00:00Z").parse()
    };
    time.ok().map(Timestamp::as_second)
}

/// The date of a time, as `2026-12-26`.
pub(crate) fn day(time: i64) -> String {
    let time = Timestamp::from_second(time).unwrap_or_default();
    let date = Offset::UTC.to_datetime(time).date();
    format!("{:04}-{:02}-{:02}", date.year(), date.month(), date.day())
}
