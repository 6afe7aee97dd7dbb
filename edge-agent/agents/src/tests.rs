//! Transcripts, from their lines to what is read, counted and concluded of them.

use crate::{Conversation, Harness, Record, Stop, progress::Turn};
use proptest::prelude::*;
use serde_json::{Value, json};
use std::{fs, io::Write, time::Duration};
use tempfile::NamedTempFile;

fn transcript(lines: &[Value]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    lines
        .iter()
        .for_each(|line| writeln!(file, "{line}").unwrap());
    file
}

fn typed(text: &str) -> Value {
    json!({"type": "user", "origin": {"kind": "human"}, "message": {"content": text}})
}

fn turn(prompt: &str, reply: &str) -> [Value; 3] {
    [
        typed(prompt),
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": reply}]}}),
        json!({"type": "system", "subtype": "turn_duration"}),
    ]
}

fn texts(chunk: &fleet_proto::Chunk) -> Vec<String> {
    chunk.entries.iter().map(|it| it.text.clone()).collect()
}

#[test]
fn a_limit_has_the_reset_of_its_own_turn_and_ends_with_the_next() {
    let event = |payload: Value| json!({"type": "event_msg", "payload": payload});
    let window = json!({"used_percent": 100, "resets_at": 9});
    let spent = event(json!({"type": "token_count", "rate_limits": {"primary": window}}));
    let error = json!({"codex_error_info": "usage_limit_exceeded"});
    let limit = event(json!({"type": "task_complete", "error": error}));
    let [begun, ended] = ["task_started", "task_complete"].map(|it| event(json!({"type": it})));
    let stopped = |reset| Turn::Ended(Some(Stop::Limit(reset)));
    let cases = [
        (
            transcript(&[spent.clone(), limit.clone()]),
            stopped(Some(9)),
        ),
        (transcript(&[spent, ended, limit.clone()]), stopped(None)),
        (transcript(&[limit, begun]), Turn::UnderWay),
    ];
    for (file, expected) in &cases {
        assert_eq!(Harness::Codex.progress(file.path()).turn, *expected);
    }
}

#[test]
fn a_reply_is_news_if_the_captain_spoke_or_is_asked() {
    let cases = [
        ("How is it?", "Well.", true),
        ("FIRSTMATE_OP: v1 watcher: heartbeat", "All is well.", false),
        (
            "FIRSTMATE_OP: v1 watcher: map is done",
            "Shall I merge map?",
            true,
        ),
        (
            "The captain approves the merge of map",
            "Not merged: it is red.",
            true,
        ),
    ];
    let files = cases.map(|(prompt, reply, _)| transcript(&turn(prompt, reply)));
    for (file, (prompt, _, is_news)) in files.iter().zip(cases) {
        assert_eq!(
            Harness::Claude.progress(file.path()).reply.is_some(),
            is_news,
            "{prompt}"
        );
    }
}

#[test]
fn an_unknown_record_is_never_speech_and_counts_as_drift() {
    let strange = json!({"type": "newcomer", "message": {"content": "I am no speech"}});
    let file = transcript(&[typed("one"), strange, typed("two")]);
    let conversation = Conversation::in_file(Harness::Claude, file.path());
    assert_eq!(texts(&conversation.page("")), ["one", "two"]);
    assert_eq!(conversation.drift(), (1, 3));
}

#[test]
fn a_half_written_line_comes_once_it_is_whole_and_a_cut_file_starts_afresh() {
    let mut file = transcript(&[typed("one")]);
    let conversation = Conversation::in_file(Harness::Claude, file.path());
    let line = format!("{}\n", typed("two"));
    write!(file, "{}", &line[..20]).unwrap();
    let first = conversation.page("");
    write!(file, "{}", &line[20..]).unwrap();
    let next = conversation.page(&first.cursor);
    assert_eq!([texts(&first), texts(&next)], [["one"], ["two"]]);

    fs::write(&file, format!("{}\n", typed("new"))).unwrap();
    let afresh = conversation.page(&next.cursor);
    assert!(afresh.is_start && texts(&afresh) == ["new"]);
}

fn huge_line() -> String {
    json!({"type": "x", "data": "x".repeat(20 << 20)}).to_string()
}

#[cfg(target_os = "linux")]
#[test]
fn a_page_reads_a_huge_line_a_few_times_at_most() {
    let bytes_read = || -> u64 {
        let counts = fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let mut file = transcript(&[typed("one")]);
    writeln!(file, "{}\n{}", huge_line(), typed("two")).unwrap();
    let before = bytes_read();
    let conversation = Conversation::in_file(Harness::Claude, file.path());
    let last = conversation.page("");
    let first = conversation.page(&last.earlier);
    assert!(bytes_read() - before < 100 << 20);
    assert_eq!([&texts(&first)[0], &texts(&last)[0]], ["one", "two"]);
}

#[test]
fn a_long_run_of_unknown_records_is_crossed_in_pages() {
    let mut file = transcript(&[typed("one")]);
    let strange = json!({"type": "newcomer", "data": "x".repeat(1 << 20)}).to_string();
    (0..20).for_each(|_| writeln!(file, "{strange}").unwrap());
    let conversation = Conversation::in_file(Harness::Claude, file.path());
    let last = conversation.page("");
    assert!(last.entries.is_empty());
    assert_eq!(texts(&conversation.page(&last.earlier)), ["one"]);
}

#[tokio::test]
async fn counting_ends_at_a_huge_line_that_was_never_finished() {
    let usage = json!({"input_tokens": 3, "output_tokens": 4});
    let mut file = transcript(&[json!({"type": "assistant", "message": {"usage": usage}})]);
    write!(file, "{}", huge_line()).unwrap();
    let conversation = Conversation::in_file(Harness::Claude, file.path());
    let counted = tokio::time::timeout(Duration::from_secs(60), conversation.usage()).await;
    assert_eq!(counted.unwrap().of_task.context_tokens, 7);
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_broken_line_costs_only_itself(
        rubbish in proptest::collection::vec(any::<u8>(), 0..60),
        cut in 0..40usize,
    ) {
        let line = typed("hello").to_string().into_bytes();
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, [&rubbish[..], &line, &line[..cut]].join(&b'\n')).unwrap();
        let records: Vec<_> = Harness::Claude.records(file.path(), 0).map(|(_, it)| it).collect();
        prop_assert_eq!(records, [Record::Heard("hello".into())]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, ..crate::seeded() })]
    #[test]
    fn the_pages_of_a_conversation_have_each_entry_once(
        lengths in proptest::collection::vec(prop_oneof![9 => 0..3000usize, 1 => 0..99_000usize], 0..250),
    ) {
        let said = |(place, length): (usize, &usize)| format!("{place}{}", "x".repeat(*length));
        let said: Vec<String> = lengths.iter().enumerate().map(said).collect();
        let file = transcript(&Vec::from_iter(said.iter().map(|it| typed(it))));
        let conversation = Conversation::in_file(Harness::Claude, file.path());
        let mut page = conversation.page("");
        let mut read = texts(&page);
        while !page.earlier.is_empty() {
            page = conversation.page(&page.earlier);
            read.splice(..0, texts(&page));
        }
        prop_assert!(read == said);
    }
}
