//! Turns the captain's words into a text that no composer takes for a command.

/// Stands before a text whose start could be one.
const SPEAKER: &str = "Captain: ";
/// In away mode, Firstmate takes a message without its own mark for the captain's return. Claude
/// Code drops the mark's first character, so the same is also said in words.
const WHILE_AWAY: &str = "\u{2063}FIRSTMATE_OP: v1 away-supervisor: The captain is still away, and \
                          sends this from Fleet Deck. Stay in away mode unless it says otherwise. ";
const PICTURE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

pub(crate) fn for_composer(words: &str, is_away: bool) -> String {
    let words = words.trim();
    // `!`, `/`, `?` and `$` start commands, a digit picks an option, and `exit` alone is obeyed.
    let is_a_sentence = words.starts_with(char::is_alphabetic) && words.contains(' ');
    let opening = match (is_away, is_a_sentence) {
        (true, _) => WHILE_AWAY,
        (false, true) => "",
        (false, false) => SPEAKER,
    };
    let text = format!("{opening}{words}");
    let lines: Vec<String> = text.lines().map(quote_picture).collect();
    // The space ends a completion such as `@READ`, and keeps `\` and `;` from being last.
    format!("{} ", lines.join("\n"))
}

/// The captain's own words, from a text that [`for_composer`] may have made.
pub(crate) fn as_said(text: &str) -> &str {
    let text = text.trim().trim_start_matches('\u{2063}');
    let openings = [WHILE_AWAY.trim_start_matches('\u{2063}'), SPEAKER];
    openings
        .iter()
        .find_map(|it| text.strip_prefix(it))
        .unwrap_or(text)
}

/// Claude Code replaces a pasted line that is only a picture's path with that picture.
fn quote_picture(line: &str) -> String {
    let path = line.trim().trim_matches(['\'', '"']).to_ascii_lowercase();
    if path.starts_with('/') && PICTURE_ENDINGS.iter().any(|it| path.ends_with(it)) {
        format!("`{line}`")
    } else {
        line.into()
    }
}

/// What is left of a text however an agent wraps, cleans or normalises it: its letters, digits and
/// ASCII punctuation. Accented Latin letters are left out, as they have two spellings.
pub(crate) fn skeleton(text: &str) -> String {
    let is_accent = |it: &char| matches!(it, '\u{300}'..='\u{36f}');
    let is_accented = |it: char| matches!(it, '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}');
    let (mut characters, mut kept) = (text.chars().peekable(), String::new());
    while let Some(it) = characters.next() {
        let is_plain = (it.is_alphanumeric() || it.is_ascii_punctuation()) && it != '`';
        if is_plain && !is_accented(it) && !characters.peek().is_some_and(is_accent) {
            kept.push(it);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_sentence_is_left_as_it_is_and_anything_else_names_its_speaker() {
        for (words, typed) in [
            ("Please stop", "Please stop "),
            ("exit", "Captain: exit "),
            (" !touch x", "Captain: !touch x "),
            ("2 replicas", "Captain: 2 replicas "),
            (
                "see this\n/tmp/a.PNG\nnow\\",
                "see this\n`/tmp/a.PNG`\nnow\\ ",
            ),
        ] {
            assert_eq!(for_composer(words, false), typed);
        }
    }

    #[test]
    fn both_spellings_of_an_accent_have_one_skeleton() {
        assert_eq!(
            skeleton("cafe\u{301} Vie\u{323}\u{302}t"),
            skeleton("café Việt")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_words_start_with_a_letter_end_in_a_space_and_are_all_there(
            words in "[!/?$#@ a-c1\\\\;\n东]{0,12}[!/a;\\\\]",
            is_away: bool,
        ) {
            let typed = for_composer(&words, is_away);
            let visible = typed.trim_start_matches('\u{2063}');
            prop_assert!(visible.starts_with(char::is_alphabetic) && typed.ends_with(' '));
            prop_assert!(typed.contains(words.trim()));
        }
    }
}
