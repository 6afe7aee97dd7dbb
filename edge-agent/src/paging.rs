//! Gives a text in pages, and notices when it is no longer the one that a cursor was for.

use fleet_os::files;
use fleet_proto::{Chunk, short_hash, text};
use std::{
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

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

/// As [`page`], for a file of any size, of which only that page is read.
pub(crate) fn page_of_file(path: &Path, after: &str) -> io::Result<Chunk> {
    let (mut file, stamp) = (files::open(path)?, files::stamp(path).unwrap_or_default());
    let known = after
        .strip_suffix(&format!(":{stamp}"))
        .and_then(|end| end.parse().ok());
    let (start, size, mut bytes) = (known.unwrap_or(0), file.metadata()?.len(), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(PAGE_BYTES as u64).read_to_end(&mut bytes)?;
    if start + (bytes.len() as u64) < size {
        let starts_a_character = |byte: &u8| byte & 0xc0 != 0x80;
        let line_end = bytes
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map(|at| at + 1);
        let end = line_end.or(bytes.iter().rposition(starts_a_character));
        bytes.truncate(end.filter(|end| *end > 0).unwrap_or(bytes.len()));
    }
    let end = start + bytes.len() as u64;
    Ok(Chunk {
        text: text::decode(&bytes),
        cursor: format!("{end}:{stamp}"),
        is_start: known.is_none(),
        has_more: end < size,
        ..Chunk::default()
    })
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
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &text).unwrap();
            let of_file = |after: &str| page_of_file(file.path(), after).unwrap();
            for page in [
                &(|after: &str| page(&text, after)) as &dyn Fn(&str) -> Chunk,
                &of_file,
            ] {
                let mut chunks = vec![page("")];
                while let Some(last) = chunks.last().filter(|it| it.has_more) {
                    chunks.push(page(&last.cursor));
                }
                assert!(chunks.len() > 2 && chunks[1..].iter().all(|it| !it.is_start));
                assert_eq!(
                    chunks.into_iter().map(|it| it.text).collect::<String>(),
                    text
                );
            }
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
