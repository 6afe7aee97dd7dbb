//! Puts a call off until a day, or brings it back. Its question stays as it is.

use super::*;
use crate::{Refusal, rules};
use fleet_proto::dates;

pub(super) static SPEC: Spec = Spec {
    word: "defer",
    past: "rescheduled",
    title: |_| "Put off",
    effect: |_, _| crate::words::PUT_OFF_HINT.into(),
    result: |action| match action.field("until") {
        "" => "brought back".into(),
        day => format!("put off until {day}"),
    },
    applies: |about| about.call().is_some(),
    permission: Permission::Captain,
    binding: Binding::Call,
    delivery: Delivery::Intake { notice },
    can_be_held: true,
    can_be_undone: true,
    repeat_secs: 0,
    inputs: &[Input {
        name: "until",
        label: "Until a date",
        shape: Shape::Word,
        if_empty: Some("now"),
    }],
    build,
    // Firstmate takes a date such as 2099-13-45, and the call would then never come back.
    check: |action| match action.field("until") {
        day if day.is_empty() || dates::is_day(day) => Ok(()),
        day => Err(Refusal::BadDate(day.into())),
    },
};

fn build(about: &About, given: &Fields, now: i64) -> Result<Action, Refusal> {
    let offset = given.get("utc_offset").parse().unwrap_or(0);
    let (call, until) = (
        about.the_call()?,
        day_to_return(given.get("until"), now + offset)?,
    );
    if until.is_empty() && !rules::is_put_off(call) {
        return Err(Refusal::NotPutOff);
    }
    Ok(Action::new(Verb::Defer, call.id())
        .with("until", until)
        .with("utc_offset", given.get("utc_offset"))
        .with("digest", &call.row().digest))
}

fn notice(action: &Action) -> String {
    let task = &action.task;
    match action.field("until") {
        "" => format!("The captain has taken up the call {task} again. It is not answered yet."),
        day => format!("The captain has put off the call {task} until {day}. It is not answered."),
    }
}

/// The day that `tomorrow`, `next-week` or a date means to someone whose clock shows `now`. It is
/// empty for the word `now`, which brings a call back.
pub fn day_to_return(typed: &str, now: i64) -> Result<String, Refusal> {
    let today = dates::day(now);
    match typed.trim().to_lowercase().as_str() {
        "now" => Ok(String::new()),
        "tomorrow" => Ok(dates::day(now + dates::DAY)),
        "next-week" | "next week" => Ok(dates::day(now + 7 * dates::DAY)),
        day if !dates::is_day(day) => Err(Refusal::BadDate(typed.into())),
        day if *day <= *today => Err(Refusal::PastDate(day.into(), today)),
        day => Ok(day.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_put_off_only_until_a_day_that_exists() {
        let check = |until| {
            let action = Action::new(Verb::Defer, "k").with("until", until);
            action.check().is_ok()
        };
        assert_eq!(["2028-02-29", ""].map(check), [true; 2]);
        assert_eq!(
            ["2027-02-29", "2099-13-45", "2027-1-1", "soon"].map(check),
            [false; 4]
        );
    }

    #[test]
    fn a_day_to_return_is_after_today() {
        let now = dates::parse("2026-12-31T23:00:00Z").unwrap();
        let days = ["Tomorrow ", "next-week", "2027-01-01", "now"];
        let days = days.map(|typed| day_to_return(typed, now).unwrap());
        assert_eq!(days, ["2027-01-01", "2027-01-07", "2027-01-01", ""]);
        for typed in ["2026-12-31", "2027-02-30", "", "2027-01-01T00:00:00Z"] {
            assert!(day_to_return(typed, now).is_err(), "{typed}");
        }
    }
}
