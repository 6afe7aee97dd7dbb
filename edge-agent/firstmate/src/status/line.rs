//! One status line: `VERB [corr=HEX]… [name=value]…: NOTE`.

use crate::pattern;
use fleet_proto::{Event, dates};

pub(super) const VERBS: [&str; 9] = [
    "working",
    "needs-decision",
    "blocked",
    "paused",
    "done",
    "failed",
    "resolved",
    "captain-held",
    "note",
];

/// Such as `parked: for the night`. It is shown by itself, so that it cannot pass for an older
/// note.
pub(super) fn has_unknown_verb(line: &str) -> bool {
    let has_a_verb_and_no_note = |(head, _): (&str, &str)| VERBS.contains(&head.trim_end());
    line.split_once('[').is_some_and(has_a_verb_and_no_note)
        || line.split_once(": ").is_some_and(|(head, _)| {
            let mut words = head
                .split('[')
                .next()
                .unwrap_or_default()
                .split_whitespace();
            let is_verb = |word: &str| word.bytes().all(|it| it.is_ascii_lowercase() || it == b'-');
            words.next().is_some_and(is_verb) && words.all(|word| word.starts_with("corr"))
        })
}

fn is_correlation(word: &str) -> bool {
    word.strip_prefix("corr=")
        .is_some_and(|hex| hex.len() == 16 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// One line. Free text has no verb.
pub(crate) fn event(line: &str) -> Event {
    tagged_event(line)
        .or_else(|| event_after_a_time(line))
        .unwrap_or_else(|| Event {
            note: line.trim().to_owned(),
            ..Event::default()
        })
}

/// The verb of a line that is no event, and yet was surely meant to ask something.
pub(super) fn meant_to_ask(line: &str) -> Option<&'static str> {
    let start = line.trim_start_matches(|it: char| !it.is_alphabetic());
    let starts_with = |verb: &&str| {
        let rest = start
            .get(..verb.len())
            .filter(|it| it.eq_ignore_ascii_case(verb));
        rest.is_some() && pattern!(r"^[*`_\]]*\s*(:|\[|-|–|—|corr=)").is_match(&start[verb.len()..])
    };
    ["needs-decision", "blocked"].into_iter().find(starts_with)
}

fn event_after_a_time(line: &str) -> Option<Event> {
    let line = line.trim_start().trim_start_matches('[');
    if !line.starts_with(|it: char| it.is_ascii_digit()) {
        return None;
    }
    let rest =
        line.trim_start_matches(|it: char| it.is_ascii_digit() || " :.+-/]TZUC".contains(it));
    let time = line[..line.len() - rest.len()].trim_end_matches([' ', ']', ':', '-']);
    let event = tagged_event(rest).filter(|_| time.contains(':'))?;
    Some(Event {
        at: dates::parse(time).unwrap_or(event.at),
        is_unusual: true,
        ..event
    })
}

fn tagged_event(line: &str) -> Option<Event> {
    let (head, mut rest) = line.split_at(line.find(['[', ':'])?);
    let mut words = head.split_whitespace();
    let verb = words.next()?.to_ascii_lowercase();
    if !VERBS.contains(&verb.as_str()) || !words.all(is_correlation) {
        return None;
    }
    let (mut key, mut at) = (None, None);
    // Whatever stands between the tags is passed over, but a colon inside one ends nothing.
    while let Some(start) = rest
        .find(['[', ':'])
        .filter(|at| rest[*at..].starts_with('['))
        && let Some((tag, after)) = rest[start + 1..].split_once(']')
    {
        match tag.split_once('=') {
            Some(("key", value)) => key = key.or(Some(value)),
            Some(("at", value)) => at = at.or(value.parse().ok()),
            _ => {}
        }
        rest = after;
    }
    let mut note = match rest.split_once(':') {
        Some((_, note)) => note.trim(),
        None if key.is_some() => rest.trim(),
        None => return None,
    };
    if key.is_none()
        && let Some((value, after)) = note.strip_prefix("[key=").and_then(|it| it.split_once(']'))
    {
        (key, note) = (Some(value), after.trim_start());
    }
    Some(Event {
        verb,
        key: key.unwrap_or("default").trim().to_owned(),
        note: note.to_owned(),
        at: at.unwrap_or(0),
        is_routed: line.contains("corr="),
        ..Event::default()
    })
}
