//! A dialog's field for text: whether a paste stands in it, and how one is taken out again.

use crate::{
    Agent, Dialog, Harness,
    composer::PASTE_TOKEN,
    dialog::has_pointer,
    panes::{Key, MISSED},
    screen::{Row, last_rows},
    wording::skeleton,
};
use firstmate::Home;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// How long an erasure may take, and how much longer for each byte.
const PATIENCE: Duration = Duration::from_secs(15);
const PATIENCE_PER_BYTE: Duration = Duration::from_millis(5);
/// Claude Code ignores a much longer run of one control key.
const ROWS_AT_ONCE: usize = 32;
/// Other agents show anything longer as one token, which one Backspace removes.
const LONGEST_SHOWN_PASTE: usize = 1100;
/// The rows under a field that say what is out of sight, and name the keys.
const HINT_ROWS: usize = 4;
/// So much of a text tells it from a dialog's own words.
const TELLING_BYTES: usize = 24;

/// Claude Code shows a whole paste in its field, which can push the rest of the dialog out of sight.
pub(crate) fn is_overflowing(rows: &[Row]) -> bool {
    let has_hint = |is_it: fn(&str) -> bool| last_rows(rows, HINT_ROWS).any(is_it);
    has_hint(|row| row.trim_start().starts_with('↑') && row.contains(" more line"))
        && has_hint(|row| row.contains("ctrl+g"))
}

/// What can be seen of the dialog at the bottom of these rows.
fn rows_of_dialog(rows: &[Row]) -> Option<&[Row]> {
    match is_overflowing(rows) {
        true => Some(rows),
        false => Dialog::find(rows).map(|(_, rows)| rows),
    }
}

/// Whether these rows show either end of a text that was just pasted, or the token for it.
fn shows_paste_of(rows: &[Row], text: &str) -> bool {
    let shown: String = rows.iter().map(|row| skeleton(&row.text)).collect();
    let text = skeleton(text);
    let start = &text[..text.floor_char_boundary(TELLING_BYTES)];
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(TELLING_BYTES))..];
    shown.contains(start) || shown.contains(end) || shown.to_ascii_lowercase().contains(PASTE_TOKEN)
}

/// Whether the dialog on this screen shows a text that was just pasted.
pub(crate) fn has_caught(rows: &[Row], text: &str) -> bool {
    rows_of_dialog(rows).is_some_and(|rows| shows_paste_of(rows, text))
}

/// While a text is being erased, any part of it may stand after the pointer.
fn holds_remains_of(dialog: &[Row], text: &str) -> bool {
    let from_first_letter =
        |words: &str| skeleton(words.trim_start_matches(|it: char| !it.is_alphabetic()));
    let pointed = dialog.iter().rfind(|row| has_pointer(row));
    let remains = pointed.map_or(String::new(), |row| from_first_letter(&row.text));
    is_overflowing(dialog)
        || shows_paste_of(dialog, text)
        || (!remains.is_empty() && skeleton(text).contains(&remains))
}

/// Erases a text that a dialog has caught. Gives that dialog, if the text was seen to go.
pub(crate) async fn erase(home: &Home, agent: &Agent, text: &str) -> Option<Dialog> {
    let (key, times) = match agent.harness {
        // It takes over a millisecond for each key, so Backspace would be too slow.
        Harness::Claude => (Key::EraseRow, ROWS_AT_ONCE),
        _ => (
            Key::Backspace,
            text.chars().count().min(LONGEST_SHOWN_PASTE),
        ),
    };
    let deadline = Instant::now() + PATIENCE + PATIENCE_PER_BYTE * text.len() as u32;
    let (mut pressed_at, mut shown_then) = (None::<Instant>, String::new());
    while Instant::now() < deadline {
        let screen = agent.glance(home).await.ok()?.screen;
        match rows_of_dialog(&screen.rows) {
            None if screen.is_blank() => {}
            // Someone has answered it, perhaps with the text.
            None => return None,
            Some(rows) if !holds_remains_of(rows, text) => {
                return Dialog::find(&screen.rows).map(|(dialog, _)| dialog);
            }
            Some(rows) => {
                let shown: String = rows.iter().map(|row| &*row.text).collect();
                // One run of Backspace erases it all, however many frames that takes.
                let needs_more = key == Key::EraseRow && shown != shown_then;
                if needs_more || pressed_at.is_none_or(|it| it.elapsed() > MISSED) {
                    agent.pane.press(home, key, times).await;
                    (pressed_at, shown_then) = (Some(Instant::now()), shown);
                }
            }
        }
        sleep(BETWEEN_LOOKS).await;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::Screen;

    const TEXT: &str = "Hold on\nand take the northern channel, as the other has silted up ";
    const KEYS: &str = "  ↑/↓ to navigate · enter to submit · ctrl+g to edit in Vim";

    fn question_with(field: &str) -> Vec<Row> {
        Screen::parse(&format!("  Which?\n    1. Red\n  ❯ 2. {field}\n\n{KEYS}")).rows
    }

    fn overflowing_with(shown: &str) -> Vec<Row> {
        Screen::parse(&format!("       {shown}\n ↑ 9 more lines\n\n{KEYS}")).rows
    }

    #[test]
    fn a_paste_is_found_where_the_pointer_is_out_of_sight() {
        assert!(has_caught(&overflowing_with(&TEXT[8..]), TEXT));
        assert!(!has_caught(&overflowing_with("Words of another"), TEXT));
        assert!(!has_caught(&question_with("Type something else"), TEXT));
    }

    #[test]
    fn a_text_is_erased_until_none_of_it_is_left() {
        assert!(holds_remains_of(&overflowing_with("channel, as"), TEXT));
        assert!(holds_remains_of(&question_with("Hold on"), TEXT));
        assert!(holds_remains_of(&question_with("northern chan"), TEXT));
        assert!(!holds_remains_of(
            &question_with("Type something else"),
            TEXT
        ));
    }
}
