use super::*;
use crate::{
    board::tests::home,
    needs::tests::{add_task, board_with},
};
use proptest::prelude::*;

fn entries(said: &[(Role, &str, &str)]) -> Vec<Entry> {
    said.iter()
        .map(|(role, label, text)| Entry::new(*role, label, text))
        .collect()
}

#[test]
fn tools_and_routine_wakes_are_folded_together() {
    let entries = entries(&[
        (Role::Captain, "", "How is it?"),
        (Role::Thinking, "thinking", "Let me look."),
        (Role::Tool, "Bash", "ls"),
        (Role::Tool, "result", "a"),
        (Role::Tool, "Bash", "pwd"),
        (Role::Agent, "", "All is well."),
        (Role::Firstmate, "wake", "heartbeat"),
        (Role::Agent, "", ROUTINE_REPLY),
    ]);
    let expected = [
        Part::Said(0),
        Part::Folded(1..5),
        Part::Said(5),
        Part::Folded(6..8),
    ];
    assert_eq!(parts(&entries), expected);
    assert_eq!(summary(&entries[1..5]), "thinking, 2× Bash");
}

#[test]
fn the_answer_to_a_question_ends_where_the_next_wake_begins() {
    let entries = entries(&[
        (Role::Captain, "", "About map: why is it late?"),
        (Role::Agent, "", "Let me look."),
        (Role::Tool, "Bash", "ls"),
        (Role::Agent, "", "The build is slow."),
        (Role::Firstmate, "wake", "other is done"),
        (Role::Agent, "", "Shall I merge other?"),
    ]);
    assert_eq!(
        exchange_about(&entries, "map"),
        Some((&entries[0], Some(&entries[3])))
    );
    assert_eq!(
        exchange_about(&entries[..1], "map"),
        Some((&entries[0], None))
    );
    assert_eq!(exchange_about(&entries, "ma"), None);
}

#[test]
fn only_a_whole_id_is_a_mention() {
    let mut home = home("h", Default::default());
    add_task(&mut home, "dock-map", "working", 5);
    let (board, text) = (
        board_with(&home, Vec::new()),
        "浮 dock-map-2 waits for dock-map.",
    );
    let found: Vec<_> = board
        .mentions("h", text)
        .into_iter()
        .map(|(range, _)| range)
        .collect();
    assert_eq!(found, [text.len() - 9..text.len() - 1; 1]);
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn each_entry_is_in_one_part_and_in_order(roles in prop::collection::vec(0..6i32, 0..30)) {
        let entry = |role: &i32| Entry { role: *role, ..Entry::default() };
        let entries: Vec<Entry> = roles.iter().map(entry).collect();
        let places = parts(&entries).into_iter().flat_map(|part| match part {
            Part::Said(place) => place..place + 1,
            Part::Folded(stretch) => stretch,
        });
        prop_assert!(places.eq(0..entries.len()));
    }
}
