use super::{line::VERBS, *};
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
    let Task {
        events: recent,
        open,
        ..
    } = parse(log, "ship");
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
    let notes: Vec<_> = log.events.iter().map(|it| (&*it.verb, &*it.note)).collect();
    assert_eq!(
        notes,
        [("paused", "waiting for the vendor Reason: a rate limit")]
    );
}

#[test]
fn a_line_that_asks_is_listed_however_it_is_written() {
    for (line, expected) in [
        (
            "2026-12-30T03:00:00Z needs-decision [key=k]: red?",
            "k: red?",
        ),
        ("[17:00] blocked: no disk", "default: no disk"),
        (
            "2026-12-30 03:00:00 UTC needs-decision: red?",
            "default: red?",
        ),
        ("needs-decision [key=a b]: red?", ": red?"),
        ("blocked [key=pending-reply-1]: mine", ": mine"),
        ("**needs-decision**: red?", ": **needs-decision**: red?"),
        (
            "needs-decision [at=17:00] red?",
            ": needs-decision [at=17:00] red?",
        ),
    ] {
        assert_eq!(open(&format!("working: on\n{line}"), "ship"), [expected]);
    }
    // Nothing can name it, so it ends when its task moves on.
    assert_eq!(
        open("**needs-decision**: red?\nworking: red", "ship"),
        [""; 0]
    );
    assert_eq!(
        open("working: on\n  it was blocked by CI: no more", "ship"),
        [""; 0]
    );
}

#[test]
fn a_colon_in_a_tag_splits_nothing() {
    let task = parse("needs-decision [key=k]: red?\ndone [at=17:00] text", "ship");
    assert_eq!((&*task.open[0].note, task.times_done), ("red?", 0));
    assert_eq!(task.events[1].note, "done [at=17:00] text");
}

#[test]
fn a_question_keeps_its_mark_until_it_is_another() {
    let mark = |log: &str| parse(log, "ship").open[0].mark.clone();
    let ask = "needs-decision [key=k]: red?\n";
    for more in ["  or blue?", "working: on", ask] {
        assert_eq!(mark(&format!("{ask}{more}")), mark(ask), "{more}");
    }
    for more in [
        "needs-decision [key=k]: blue?",
        &format!("resolved [key=k]: yes\n{ask}"),
    ] {
        assert_ne!(mark(&format!("{ask}{more}")), mark(ask), "{more}");
    }
}

#[test]
fn a_task_is_done_again_only_after_it_was_something_else() {
    let times = |log| parse(log, "ship").times_done;
    assert_eq!(times("done: a\nnote: b\ndone: c\nworking: d"), 1);
    assert_eq!(times("done: a\nworking: b\ndone: a"), 2);
}

#[test]
fn a_long_log_is_read_once_and_then_only_its_new_lines() {
    let dir = tempfile::tempdir().unwrap();
    let (file, mut reader) = (dir.path().join("t.status"), Reader::default());
    let mut read = |log: &str| {
        std::fs::write(&file, log).unwrap();
        let mut task = Task::default();
        reader.read(&file, &mut task).unwrap();
        Vec::from_iter(task.open.into_iter().map(|it| it.note))
    };
    let chatter = "working: on and on\n".repeat(70_000);
    let log = |word: &str| format!("{chatter}needs-decision [key=k]: {word}?\n{chatter}");
    assert_eq!(read(&log("red")), ["red?"]);
    // A change that far back is not seen, which shows that it was not read again.
    assert_eq!(read(&(log("tan") + "blocked: no di")), ["red?", "no di"]);
    assert_eq!(
        read(&(log("tan") + "blocked: no disk\n")),
        ["red?", "no disk"]
    );
    assert_eq!(read(&log("blue")), ["blue?"]);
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
        let recent = parse(&log, "ship").events;
        prop_assert!(recent.iter().all(|event| event.note.chars().count() <= 241));
    }
}
