//! Makes text from a file, a script or another machine safe to draw and to log.

/// Decodes a file as users save it: bad UTF-8 is replaced and a byte-order mark is dropped.
pub fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches('\u{feff}')
        .to_owned()
}

fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with no escape sequence, control or bidi character. Breaks and tabs become spaces.
pub fn line(text: &str) -> String {
    if !text.contains(is_unsafe) {
        return text.to_owned();
    }
    let spaced = text
        .replace("\r\n", " ")
        .replace(['\t', '\r', '\n', '\u{2028}', '\u{2029}'], " ");
    strip_ansi_escapes::strip_str(spaced).replace(is_unsafe, "")
}

/// As [`line`], but line breaks stay.
pub fn lines(text: &str) -> String {
    let clean = |it: &str| line(it.trim_end_matches('\r'));
    text.split('\n').map(clean).collect::<Vec<_>>().join("\n")
}

/// As [`line`], for code, in which nothing may be hidden: what is not text is written out, as `\xE9`
/// or `<U+202E>`. Tabs stay.
pub fn spelt_out(bytes: &[u8]) -> String {
    let is_invisible = |it: char| {
        is_unsafe(it)
            || matches!(it, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{e0000}'..='\u{e007f}')
    };
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\r' => text.push('␍'),
                it if it != '\t' && is_invisible(it) => {
                    text += &format!("<U+{:04X}>", u32::from(it))
                }
                it => text.push(it),
            }
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// Whitespace collapsed, and cut to `limit` characters and an ellipsis.
pub fn brief(text: &str, limit: usize) -> String {
    let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.truncate(end);
        text.push('…');
    }
    text
}

/// The last line that says anything, which is where a failing program gives its cause.
pub fn last_line(text: &str) -> String {
    brief(
        &line(
            text.lines()
                .rfind(|line| !line.trim().is_empty())
                .unwrap_or_default(),
        ),
        300,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn escape_sequences_go_and_words_stay() {
        assert_eq!(
            line("\x1b[2Ja\x1b]0;title\x07b\tc\r\nd\u{202e}e\u{9b}"),
            "ab c de"
        );
        assert_eq!(line("浮标 👩‍🚀 नमस्ते"), "浮标 👩‍🚀 नमस्ते");
        assert_eq!(lines("a\x1b[1m\r\nb\n"), "a\nb\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn cleaned_text_is_safe_and_stays_as_it_is(
            text in "(\\PC|[\\x00-\\x1f\\x7f-\\x9f\u{202a}-\u{202e}\\[\\];])*",
        ) {
            let clean = line(&text);
            prop_assert!(!clean.contains(is_unsafe));
            prop_assert_eq!(line(&clean), clean);
        }
    }
}
