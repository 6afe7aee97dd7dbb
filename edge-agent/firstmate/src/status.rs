//! Reads `state/<id>.status`: a log of events, in which a later line does not hide an open decision.

use fleet_proto::{Event, text};
use std::collections::HashMap;

const VERBS: [&str; 8] = [
    "working",
    "needs-decision",
    "blocked",
    "paused",
    "done",
    "failed",
    "resolved",
    "captain-held",
];
const RECENT_LINES: usize = 6;
const OPEN_DECISIONS: usize = 20;

/// The last few events, and the decisions that are still open.
pub(crate) fn parse(log: &str) -> (Vec<Event>, Vec<Event>) {
    let mut events: Vec<Event> = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(event)
        .collect();
    let mut open: HashMap<&str, usize> = HashMap::new();
    for (index, event) in events.iter().enumerate() {
        match event.verb.as_str() {
            "needs-decision" | "blocked" => open.insert(&event.key, index),
            "resolved" | "captain-held" => open.remove(event.key.as_str()),
            _ => None,
        };
    }
    let mut open: Vec<usize> = open.into_values().collect();
    open.sort_unstable();
    let open = open
        .iter()
        .rev()
        .take(OPEN_DECISIONS)
        .rev()
        .map(|index| events[*index].clone())
        .collect();
    (
        events.split_off(events.len().saturating_sub(RECENT_LINES)),
        open,
    )
}

pub(crate) fn event(line: &str) -> Event {
    let (verb, mut rest) = line.split_at(line.find(['[', ':']).unwrap_or(line.len()));
    let verb = verb.trim().to_ascii_lowercase();
    if !VERBS.contains(&verb.as_str()) {
        return Event {
            note: text::brief(line, 240),
            ..Event::default()
        };
    }
    let mut key = None;
    let mut colon_passed = false;
    loop {
        rest = rest.trim_start();
        let tag = rest.strip_prefix('[').and_then(|tag| tag.split_once(']'));
        match tag.and_then(|(tag, after)| Some((tag.split_once('=')?, after))) {
            Some((("key", value), after)) => (key, rest) = (key.or(Some(value.trim())), after),
            Some((_, after)) if !colon_passed => rest = after,
            _ if !colon_passed && rest.starts_with(':') => {
                (colon_passed, rest) = (true, &rest[1..])
            }
            _ => break,
        }
    }
    Event {
        verb,
        key: text::brief(key.unwrap_or("default"), 128),
        note: text::brief(rest, 240),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_later_line_does_not_hide_an_open_decision() {
        let (recent, open) = parse(
            "needs-decision [at=1][key=api]: v1: keep?\nblocked: [key=db] down\nworking: on\nresolved [key=db]: up\nfree: text",
        );
        assert_eq!(
            open,
            [Event {
                verb: "needs-decision".into(),
                key: "api".into(),
                note: "v1: keep?".into()
            }]
        );
        assert_eq!(recent[1].note, "down");
        assert_eq!(
            recent[4],
            Event {
                note: "free: text".into(),
                ..Event::default()
            }
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_key_is_open_when_its_last_word_opened_it(lines in prop::collection::vec((0..8usize, "[a-c]", "[a-z :]{0,9}"), 0..30)) {
            let log: String = lines.iter().map(|(verb, key, note)| format!(" {} [key={key}] : {note}\r\n\r\n", VERBS[*verb])).collect();
            let open = parse(&log).1;
            for key in ["a", "b", "c"] {
                let last = lines.iter().rfind(|line| line.1 == key && [1, 2, 6, 7].contains(&line.0));
                prop_assert_eq!(open.iter().any(|event| event.key == key), last.is_some_and(|line| line.0 < 3));
            }
        }

        #[test]
        fn any_line_is_an_event_of_bounded_size(line in "(blocked|\\[key=|\\]|:|\\PC){0,300}") {
            prop_assert!(event(&line).note.chars().count() <= 241);
        }
    }
}
