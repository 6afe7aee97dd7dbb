//! The phrases that every front end shares.

mod agents;
mod cards;
mod changes;
mod forms;
mod history;
mod homes;
mod needs;
mod receipts;

pub use agents::*;
pub use cards::*;
pub use changes::*;
pub use forms::*;
pub use history::*;
pub use homes::*;
pub use needs::*;
pub use receipts::*;

/// Such as `9m 59s`.
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// The largest unit alone, such as `9m`.
pub fn since(time: i64, now: i64) -> String {
    let span = span(now.saturating_sub(time));
    span.split(' ').next().unwrap_or_default().into()
}

/// Such as `9m`, or `≥9m` if it may have begun earlier.
fn age(time: i64, is_exact: bool, now: i64) -> String {
    format!("{}{}", if is_exact { "" } else { "≥" }, since(time, now))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The parts that are not empty.
pub fn join<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, between: &str) -> String {
    let parts: Vec<T> = parts.into_iter().collect();
    let texts = parts.iter().map(AsRef::as_ref);
    texts
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(between)
}

pub fn sentence_case(words: &str) -> String {
    let mut letters = words.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
