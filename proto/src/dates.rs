//! Dates and times as Firstmate writes them, which is always in UTC.

use time::{Date, Month, OffsetDateTime};

pub const DAY: i64 = 86_400;

/// Three numbers of these widths, between which `separator` stands.
fn numbers(text: &str, separator: char, widths: [usize; 3]) -> Option<[u16; 3]> {
    let parts: [&str; 3] = text.split(separator).collect::<Vec<_>>().try_into().ok()?;
    let is_digits = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_sound = parts.map(str::len) == widths && parts.iter().all(is_digits);
    is_sound.then(|| parts.map(|part| part.parse().unwrap_or_default()))
}

/// Unix seconds for `2026-12-26T05:13:49Z`, or for the start of `2026-12-26`.
pub fn parse(text: &str) -> Option<i64> {
    let (date, time) = text.split_once('T').unwrap_or((text, "00:00:00Z"));
    let [year, month, day] = numbers(date, '-', [4, 2, 2])?;
    let [hour, minute, second] = numbers(time.strip_suffix('Z')?, ':', [2; 3])?.map(|it| it as u8);
    let month = Month::try_from(month as u8).ok()?;
    let date = Date::from_calendar_date(year.into(), month, day as u8).ok()?;
    Some(
        date.with_hms(hour, minute, second)
            .ok()?
            .assume_utc()
            .unix_timestamp(),
    )
}

/// Whether this is a date that exists, written `YYYY-MM-DD`.
pub fn is_day(text: &str) -> bool {
    !text.contains('T') && parse(text).is_some()
}

/// The date of a time, as `2026-12-26`.
pub fn day(time: i64) -> String {
    let time = OffsetDateTime::from_unix_timestamp(time).unwrap_or(OffsetDateTime::UNIX_EPOCH);
    let (year, month, day) = time.to_calendar_date();
    format!("{year:04}-{:02}-{day:02}", u8::from(month))
}
