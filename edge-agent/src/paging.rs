//! Gives a text in pages, and notices when it is no longer the one that a cursor was for.

use fleet_proto::{Chunk, short_hash};

const PAGE_BYTES: usize = 256 << 10;

/// The page of `text` after a cursor. If what came before the cursor has changed, the first page.
pub(crate) fn page(text: &str, after: &str) -> Chunk {
    let cursor_at = |end: usize| Some(format!("{end}:{}", short_hash(&[text.get(..end)?])));
    let known = after.split(':').next().and_then(|end| end.parse().ok());
    let known = known.filter(|end| cursor_at(*end).as_deref() == Some(after));
    let start = known.unwrap_or(0);
    let end = start + page_length(&text[start..]);
    Chunk {
        text: text[start..end].into(),
        cursor: cursor_at(end).unwrap_or_default(),
        is_start: known.is_none(),
        has_more: end < text.len(),
        ..Chunk::default()
    }
}

/// A page ends with a line where it can, so that cleaning it splits no escape sequence.
fn page_length(rest: &str) -> usize {
    if rest.len() <= PAGE_BYTES {
        return rest.len();
    }
    let most = rest.floor_char_boundary(PAGE_BYTES);
    rest[..most].rfind('\n').map_or(most, |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_add_up_to_the_text() {
        for text in ["东".repeat(300_000), "a line\n".repeat(100_000)] {
            let mut chunks = vec![page(&text, "")];
            while let Some(last) = chunks.last().filter(|it| it.has_more) {
                chunks.push(page(&text, &last.cursor));
            }
            assert!(chunks.len() > 2 && chunks[1..].iter().all(|it| !it.is_start));
            assert_eq!(
                chunks.into_iter().map(|it| it.text).collect::<String>(),
                text
            );
        }
    }

    #[test]
    fn only_an_addition_follows_a_cursor() {
        let cursor = page("one", "").cursor;
        let after = |text| {
            let chunk = page(text, &cursor);
            (chunk.text, chunk.is_start, chunk.cursor == cursor)
        };
        assert_eq!(after("one"), ("".into(), false, true));
        assert_eq!(after("one two"), (" two".into(), false, false));
        assert_eq!(after("two"), ("two".into(), true, false));
        assert_eq!(after("on东"), ("on东".into(), true, false));
        assert_eq!(after(""), ("".into(), true, false));
    }
}
