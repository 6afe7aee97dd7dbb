use super::*;
use fleet_proto::{Row, Standing};
use proptest::prelude::*;

/// 2026-12-26, at noon.
const NOW: i64 = 1_798_286_400;
const LATE: Rules = Rules::ByAge { days: 14 };
const HELD: &str = "(hold: why) (hold-kind: captain)";

fn queued(rows: &str) -> Backlog {
    Backlog::parse(&format!("## Queued\n{rows}\n"))
}

fn only_hold(backlog: &Backlog, rules: Rules) -> Row {
    let holds: Vec<&Item> = backlog.holds().collect();
    assert_eq!(holds.len(), 1, "{backlog:#?}");
    backlog.hold_row(holds[0], rules, NOW)
}

#[test]
fn a_title_is_the_row_without_its_tags() {
    for (words, title) in [
        (
            "Price it (roughly) blocked-by: b (repo: shop) (since 2026-01-02)",
            "Price it (roughly)",
        ),
        (
            "Ship <https://example.com/pull/1> (merged 2026-01-03)",
            "Ship",
        ),
        ("Study - data/a/report.md (reported 2026-01-03)", "Study"),
        ("Wait (repo: shop) blocked-by: b - it has the key", "Wait"),
        ("Say (kind: words) aloud", "Say (kind: words) aloud"),
    ] {
        assert_eq!(
            queued(&format!("- [ ] a - {words}"))
                .get("a")
                .unwrap()
                .title,
            title
        );
    }
}

/// Each is a way in which the snapshot of some revision gives less than the row holds.
#[test]
fn a_reason_is_read_whole() {
    let long = "word ".repeat(1000) + "end";
    for (tags, reason) in [
        (
            "(hold: per seat, or per call) (hold-kind: captain)",
            "per seat, or per call",
        ),
        (
            "(hold: fm-hold-v1:QSBvciBCPw==) (hold-kind: captain)",
            "A or B?",
        ),
        (
            "(hold: fm-hold-v1:KGEpCihiKQ==) (hold-kind: captain)",
            "(a)\n(b)",
        ),
        (
            "(hold: fm-hold-v1:no payload) (hold-kind: captain)",
            "fm-hold-v1:no payload",
        ),
        (
            "(hold: (a) keep or (b) drop) (hold-kind: captain)",
            "(a) keep or (b) drop",
        ),
        ("(hold: x, hold-kind: captain)", "x"),
        ("(repo: r, hold: x, hold-kind: captain)", "x"),
        (&format!("(hold: {long}) (hold-kind: captain)"), &long),
    ] {
        let row = only_hold(&queued(&format!("- [ ] a - Title {tags}")), LATE);
        assert_eq!((&*row.title, &*row.hold.unwrap().reason), ("Title", reason));
    }
}

#[test]
fn a_hold_is_live_unless_it_is_blocked_dated_or_set_aside() {
    use Standing::*;
    let held_for = |reason: &str| format!("(hold: {reason}) (hold-kind: captain)");
    for (words, by_wording, by_age) in [
        (format!("blocked-by: open {HELD}"), Blocked, Blocked),
        (format!("blocked-by: nowhere {HELD}"), Blocked, Blocked),
        (format!("blocked-by: landed {HELD}"), Live, Live),
        (format!("{HELD} (hold-until: 2026-12-27)"), Dated, Dated),
        (
            format!("(since 2026-01-01) {HELD} (hold-until: 2026-12-26)"),
            Live,
            Live,
        ),
        (format!("(since 2026-12-12) {HELD}"), Live, SetAside),
        (
            format!("(since 2026-12-01) {HELD}\n  Captain hold set: 2026-12-12T12:00:01Z"),
            Live,
            Live,
        ),
        (held_for("eager or deferred loading?"), Live, Live),
        (held_for("DEFERRED by the captain"), SetAside, Live),
    ] {
        for section in ["In flight", "Queued"] {
            let backlog = Backlog::parse(&format!(
                "## {section}\n- [ ] a - T {words}\n- [ ] open - T\n## Done\n- [x] landed - T\n"
            ));
            let standing = |rules| only_hold(&backlog, rules).hold.unwrap().standing();
            let found = (standing(Rules::ByWording), standing(LATE));
            assert_eq!(found, (by_wording, by_age), "{words}");
            assert_eq!(backlog.depends_on_rules(NOW), by_wording != by_age);
        }
    }
}

#[test]
fn a_row_that_the_intake_refuses_is_a_call_and_says_why() {
    for (row, words) in [
        (format!("* [ ] a - T {HELD}"), "start it with `- [ ] a - `"),
        (format!("- [x] a - T {HELD}"), "start it with"),
        (format!("- **a** - T {HELD}"), "start it with"),
        (format!("- [ ] a/b - T {HELD}"), "its id is not plain"),
        (format!("- [ ] a - T {HELD} soon"), "its tags are not read"),
        (
            format!("- [ ] a - T blocked-by: b - why {HELD}"),
            "its tags are not read",
        ),
        (
            "- [ ] a - T (hold: (a) or (b)) (hold-kind: captain)".into(),
            "round bracket",
        ),
    ] {
        let backlog = queued(&row);
        let fault = only_hold(&backlog, LATE).hold.unwrap().fault;
        assert!(fault.contains("line 2") && fault.contains(words), "{fault}");
        assert_eq!(backlog.warnings(), [fault]);
        assert!(!backlog.may_hide_calls());
    }
}

#[test]
fn what_may_be_a_call_and_cannot_be_read_is_a_warning_with_its_line() {
    let sound = format!("## Queued\n- [ ] a - T {HELD}\n");
    let utf16: Vec<u8> = sound.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, line) in [
        (text::decode(&utf16), 1),
        (sound.replace('\n', "\r"), 1),
        (format!("# Backlog\r{}", sound.replace('\n', "\r")), 1),
        (sound.replace("## Queued", "# Backlog"), 2),
        (format!("## Done\n## Waiting\n- [ ] a - T {HELD}\n"), 3),
        (sound.replace(" - T", " – T"), 2),
        (sound.replace(' ', "\u{a0}"), 2),
        (sound.replace("captain", "\"captain\""), 2),
        (sound.replace("- [ ]", "  - [ ]"), 2),
        (sound.replace("(hold: why) ", ""), 2),
        (sound.replace("captain", "Captain"), 2),
        (format!("{sound}- [ ] a - T {HELD}\n"), 3),
    ] {
        let backlog = Backlog::parse(&text);
        let start = format!("data/backlog.md, line {line}: ");
        assert!(backlog.may_hide_calls(), "{text}");
        assert!(backlog.warnings()[0].starts_with(&start), "{backlog:?}");
    }
    for quiet in [
        "",
        "# Backlog\n\n",
        "## Queued\n- [ ] a - T\n  Use hold-kind: captain\n",
    ] {
        assert_eq!(Backlog::parse(quiet).warnings(), [""; 0]);
    }
}

#[test]
fn a_heading_that_only_the_intake_reads_keeps_its_calls() {
    let backlog = Backlog::parse(&format!("## QUEUED\n- [ ] a - T {HELD}\n"));
    assert_eq!(only_hold(&backlog, LATE).hold.unwrap().fault, "");
    assert!(backlog.warnings()[0].contains("line 1"));
}

#[test]
fn the_question_is_the_row_its_body_and_its_stamp_but_not_a_record() {
    let decision = "Through Fleet Deck, receipt 00000000000000aa.\n\nyes";
    let record = format!(
        "  Resolution recorded by fm-captain-hold.\n  Decision digest: {}\n\n  Captain \
         decision:\n  {}\n\n",
        fleet_proto::sha256(decision),
        decision.replace("\nyes", "\n  yes"),
    );
    let row = |body: &str| only_hold(&queued(&format!("- [ ] a - T {HELD}\n{body}")), LATE);
    let (asked, recorded) = (
        row("  1. red\n\n  2. blue"),
        row(&format!("{record}  1. red\n\n  2. blue")),
    );
    assert_eq!(asked.digest, recorded.digest);
    let hold = recorded.hold.unwrap();
    assert_eq!(
        (&*hold.body, &hold.receipts[..]),
        ("1. red\n\n2. blue", &["00000000000000aa".to_owned()][..])
    );
    let stamps = [
        "  Captain hold set: 2026-12-26T01:00:00Z",
        "  Captain hold set: 2026-12-26T02:00:00Z",
    ];
    assert_ne!(row(stamps[0]).digest, row(stamps[1]).digest);
    assert_ne!(row("  1. green").digest, asked.digest);
}

#[test]
fn an_answer_that_version_0_1_held_still_fits_its_question() {
    let words = format!("T  {HELD}");
    let backlog = queued(&format!("- [ ] a - {words}\n  a body"));
    let stored = fleet_proto::short_hash(&["a", &words.replace("  ", " ")]);
    assert!(backlog.get("a").unwrap().has_digest(&stored));
}

#[test]
fn a_link_to_any_forge_is_kept() {
    let link = "https://git.example.org/a/b/-/merge_requests/7";
    let backlog = Backlog::parse(&format!(
        "## Done\n- [x] a - Ship {link} (done 2026-01-01)\n"
    ));
    assert_eq!(
        backlog.plain_row(backlog.landed().next().unwrap()).artifact,
        link
    );
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn the_way_a_file_is_saved_changes_nothing(
        title in "[a-zé浮][a-z浮 ]{0,20}",
        hold in "[a-z][a-z, ]{0,20}",
    ) {
        let clean = format!("## Queued\n- [ ] a - {title} (hold: {hold}) (hold-kind: captain)\n  a body\n");
        let saved = format!("\u{feff}{}", clean.replace('\n', "  \r\n\r\n").replace("Queued", "QUEUED"));
        let row = only_hold(&Backlog::parse(&text::decode(saved.as_bytes())), LATE);
        prop_assert_eq!(&row.title, &text::brief(&title, 500));
        prop_assert_eq!(row, only_hold(&Backlog::parse(&clean), LATE));
    }

    #[test]
    fn no_text_makes_more_items_than_lines(
        text in "(## Queued\n|- \\[ \\] a - |- \\*\\*| - |\\(hold:|\\(hold-kind: captain\\)|blocked-by: |http://|[a-c),*\n ]|\\PC){0,40}",
    ) {
        let backlog = Backlog::parse(&text);
        prop_assert!(backlog.items().count() <= text.lines().count());
        backlog.holds().for_each(|item| drop(backlog.hold_row(item, LATE, NOW)));
    }
}
