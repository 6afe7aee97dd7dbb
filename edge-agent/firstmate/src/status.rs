//! Reads `state/<id>.status`: a log of events, in which a later line does not hide an open
//! decision.
//!
//! An event is `VERB [corr=HEX]… [name=value]…: NOTE`. Prose on the lines below it goes on with its
//! note.

use fleet_model::links;
use fleet_proto::{Event, text};

const VERBS: [&str; 9] = [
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
const RECENT_EVENTS: usize = 6;
const OPEN_DECISIONS: usize = 20;
const RECENT_NOTE_CHARS: usize = 240;
const OPEN_NOTE_CHARS: usize = 2000;
/// Firstmate raises and closes these keys itself, in notes that start the same way.
const RESERVED_KEYS: &str = "pending-reply-";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Log {
    /// The last few, oldest first.
    pub(crate) recent: Vec<Event>,
    /// The decisions and blockers that nothing has closed, oldest first.
    pub(crate) open: Vec<Event>,
    /// The pull request that the task last handed in as its own. Empty if it has handed in none.
    pub(crate) pull_request: String,
}

/// `kind` is the task's. A mate's log covers many pieces of work, so the end of one closes nothing.
pub(crate) fn parse(log: &str, kind: &str) -> Log {
    let events = events(log);
    let mut open: Vec<&Event> = Vec::new();
    for event in events.iter().filter(|event| may_move_its_key(event)) {
        match event.verb.as_str() {
            "needs-decision" | "blocked" => {
                open.retain(|known| known.key != event.key);
                open.push(event);
                open.drain(..open.len().saturating_sub(OPEN_DECISIONS));
            }
            "resolved" | "captain-held" => open.retain(|known| known.key != event.key),
            "done" | "failed" if ["ship", "scout"].contains(&kind) => open.clear(),
            _ => {}
        }
    }
    let shortened = |event: &Event, limit: usize| Event {
        verb: event.verb.clone(),
        key: text::brief(&event.key, 128),
        note: text::brief(&event.note, limit),
        ..*event
    };
    let recent = &events[events.len().saturating_sub(RECENT_EVENTS)..];
    // A scout has no pull request, and a mate's are those of its own tasks.
    let can_ship = !["scout", "secondmate"].contains(&kind);
    let mut hand_ins = events
        .iter()
        .rev()
        .filter(|it| can_ship && it.verb == "done");
    let pull_request = hand_ins.find_map(|it| links::handed_in(&it.note));
    Log {
        pull_request: pull_request.unwrap_or_default().into(),
        recent: recent
            .iter()
            .map(|it| shortened(it, RECENT_NOTE_CHARS))
            .collect(),
        open: open
            .iter()
            .map(|it| shortened(it, OPEN_NOTE_CHARS))
            .collect(),
    }
}

fn may_move_its_key(event: &Event) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    let is_reserved = event.key.starts_with(RESERVED_KEYS);
    !event.key.is_empty()
        && event.key.bytes().all(is_plain)
        && (!is_reserved || event.note.starts_with(RESERVED_KEYS))
}

fn events(log: &str) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        let event = event(line);
        match events.last_mut() {
            Some(last)
                if event.verb.is_empty() && !last.verb.is_empty() && !has_unknown_verb(line) =>
            {
                last.note.extend([" ", line.trim()]);
            }
            _ => events.push(event),
        }
    }
    events
}

/// Such as `parked: for the night`. It is shown by itself, so that it cannot pass for an older
/// note.
fn has_unknown_verb(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(head, _)| {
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
    tagged_event(line).unwrap_or_else(|| Event {
        note: line.trim().to_owned(),
        ..Event::default()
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
        may_be_older: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn open(log: &str, kind: &str) -> Vec<String> {
        let open = parse(log, kind).open.into_iter();
        open.map(|it| format!("{}: {}", it.key, it.note)).collect()
    }

    #[test]
    fn a_later_line_does_not_hide_an_open_decision() {
        let log = "needs-decision [at=1][key=api]: v1: keep?\nblocked: [key=db] down\nworking: \
                   on\nresolved [key=db]: up\nfree: text";
        assert_eq!(open(log, "ship"), ["api: v1: keep?"]);
        let Log { recent, open, .. } = parse(log, "ship");
        assert_eq!(open[0].at, 1);
        assert_eq!(recent[1].note, "down");
        assert_eq!((&*recent[4].verb, &*recent[4].note), ("", "free: text"));
    }

    #[test]
    fn tags_are_read_in_any_form() {
        for line in [
            "needs-decision corr=0123456789abcdef [key=k]: red or blue?",
            "needs-decision corr=0123456789abcdef corr=0123456789ABCDEF [at=5] [key=k]: red or \
             blue?",
            "needs-decision [key=k] corr=0123456789abcdef: red or blue?",
            "needs-decision [at=10:30] [corr=0123456789abcdef]: [key=k] red or blue?",
            "needs-decision [key=k] red or blue?",
        ] {
            assert_eq!(open(line, "ship"), ["k: red or blue?"], "{line}");
        }
    }

    #[test]
    fn prose_and_bad_tags_move_no_key() {
        for line in [
            "resolved x=1 [key=k]: no",
            "resolved corr=12 [key=k]: no",
            "resolved: about [key=k]",
            "done",
            "needs-decision [key=a b]: no",
            "blocked [key=pending-reply-1]: mine",
        ] {
            let log = format!("needs-decision [key=k]: which?\nworking: on\n{line}");
            assert_eq!(open(&log, "ship"), ["k: which?"], "{line}");
        }
    }

    #[test]
    fn the_end_of_a_task_closes_its_keys_but_not_a_mates() {
        let log = "needs-decision [key=k]: which?\ndone: written\nworking: more";
        assert_eq!(open(log, "ship"), [""; 0]);
        assert_eq!(open(log, "secondmate"), ["k: which?"]);
    }

    #[test]
    fn a_note_goes_on_over_several_lines() {
        let log = parse(
            "paused: waiting\n  for the vendor\n\nReason: a rate limit\n",
            "ship",
        );
        let notes: Vec<_> = log.recent.iter().map(|it| (&*it.verb, &*it.note)).collect();
        assert_eq!(
            notes,
            [("paused", "waiting for the vendor Reason: a rate limit")]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_key_is_open_when_its_last_word_opened_it(
            lines in prop::collection::vec((prop::sample::select(&VERBS), "[a-c]", "[a-z :]{0,9}"), 0..30),
        ) {
            let line = |(verb, key, note): &(_, _, _)| format!(" {verb} [key={key}] : {note}\r\n\r\n");
            let open = parse(&lines.iter().map(line).collect::<String>(), "secondmate").open;
            let opens = ["needs-decision", "blocked"];
            let moves = |verb| opens.contains(&verb) || ["resolved", "captain-held"].contains(&verb);
            for key in ["a", "b", "c"] {
                let last = lines.iter().rfind(|(verb, its_key, _)| its_key == key && moves(*verb));
                let is_open = open.iter().any(|event| event.key == key);
                prop_assert_eq!(is_open, last.is_some_and(|(verb, ..)| opens.contains(verb)));
            }
        }

        #[test]
        fn any_log_gives_events_of_bounded_size(log in "(blocked|\\[key=|\\]|:|\n|\\PC){0,300}") {
            let recent = parse(&log, "ship").recent;
            prop_assert!(recent.iter().all(|event| event.note.chars().count() <= 241));
        }
    }
}
