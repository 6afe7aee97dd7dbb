//! One file's unified diff as lines to read, with their syntax and their changed words. The terminal
//! and the browser only give them colours.

mod syntax;

pub use syntax::Syntax;

use fleet_proto::text;
use similar::{ChangeTag, TextDiff};
use std::ops::Range;

/// A longer line, or a longer diff, is shown plainly.
const MARKED_LINE_BYTES: usize = 500;
const MARKED_LINES: usize = 2000;
/// Two lines that share less than this are shown as two, with no word marked.
const LIKENESS: f32 = 0.45;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// A hunk's heading, or a remark of git's.
    Note,
    Both,
    Old,
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub side: Side,
    /// Its numbers in the old file and in the new. 0 where it is in none.
    pub old: u32,
    pub new: u32,
    /// It is safe to show, and has no tab.
    pub text: String,
    syntax: Vec<(Range<usize>, Syntax)>,
    changed: Vec<Range<usize>>,
}

/// A stretch of a line that has one look.
pub struct Piece<'a> {
    pub text: &'a str,
    pub syntax: Option<Syntax>,
    pub is_changed: bool,
}

impl Line {
    fn new(side: Side, (old, new): (u32, u32), bytes: &[u8]) -> Self {
        let text = text::spelt_out(bytes).replace('\t', "    ");
        Self {
            side,
            old,
            new,
            text,
            syntax: Vec::new(),
            changed: Vec::new(),
        }
    }

    /// The number by which a comment names it.
    pub fn number(&self) -> u32 {
        if self.side == Side::Old {
            self.old
        } else {
            self.new
        }
    }

    pub fn sign(&self) -> char {
        match self.side {
            Side::Old => '-',
            Side::New => '+',
            Side::Both | Side::Note => ' ',
        }
    }

    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let ranges = self.syntax.iter().map(|(it, _)| it).chain(&self.changed);
        let mut cuts: Vec<usize> = ranges
            .flat_map(|it| [it.start, it.end])
            .chain([0, self.text.len()])
            .collect();
        cuts.sort();
        cuts.dedup();
        let piece = |cut: &[usize]| Piece {
            text: &self.text[cut[0]..cut[1]],
            syntax: self
                .syntax
                .iter()
                .find(|(it, _)| it.contains(&cut[0]))
                .map(|(_, it)| *it),
            is_changed: self.changed.iter().any(|it| it.contains(&cut[0])),
        };
        cuts.windows(2).map(piece).collect()
    }
}

/// The lines of its hunks, with no marks.
pub fn parse(patch: &[u8]) -> Vec<Line> {
    let (mut lines, mut next) = (Vec::new(), None::<(u32, u32)>);
    let mut rows = patch.split(|byte| *byte == b'\n').peekable();
    // Where every line ends in CR, that is only how the file is saved.
    let is_content = |row: &&[u8]| matches!(row.first(), Some(b' ' | b'+' | b'-'));
    let mut content = rows
        .clone()
        .skip_while(|row| !row.starts_with(b"@@"))
        .filter(is_content);
    let ending: &[u8] = if content.all(|row| row.ends_with(b"\r")) {
        b"\r"
    } else {
        b""
    };
    while let Some(row) = rows
        .next()
        .filter(|row| !row.is_empty() || rows.peek().is_some())
    {
        let rest = row
            .get(1..)
            .map_or(row, |it| it.strip_suffix(ending).unwrap_or(it));
        match (row.first(), &mut next) {
            (Some(b'@'), _) => {
                lines.push(Line::new(Side::Note, (0, 0), row));
                next = first_numbers(row);
            }
            (Some(sign @ (b' ' | b'-' | b'+')), Some((old, new))) => {
                let (side, numbers) = match sign {
                    b'-' => (Side::Old, (*old, 0)),
                    b'+' => (Side::New, (0, *new)),
                    _ => (Side::Both, (*old, *new)),
                };
                lines.push(Line::new(side, numbers, rest));
                *old = old.saturating_add((side != Side::New).into());
                *new = new.saturating_add((side != Side::Old).into());
            }
            (Some(b'\\'), _) => lines.push(Line::new(Side::Note, (0, 0), row)),
            _ if row.starts_with(b"Binary files ") => {
                lines.push(Line::new(
                    Side::Note,
                    (0, 0),
                    b"It is binary, and its content is not shown.",
                ));
            }
            _ => next = None,
        }
    }
    lines
}

/// From `@@ -OLD,COUNT +NEW,COUNT @@`.
fn first_numbers(heading: &[u8]) -> Option<(u32, u32)> {
    let heading = text::decode(heading);
    let mut numbers = heading
        .split(' ')
        .skip(1)
        .map(|it| it.get(1..)?.split(',').next()?.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}

/// As [`parse`], with the syntax of a file of this name, and the changed words marked.
pub fn read(path: &str, patch: &[u8]) -> Vec<Line> {
    let mut lines = parse(patch);
    let marked = lines.len().min(MARKED_LINES);
    syntax::colour(path, &mut lines[..marked]);
    for (old, new) in pairs(&lines[..marked]) {
        if let (Some(old), Some(new)) = (old, new)
            && old != new
        {
            (lines[old].changed, lines[new].changed) =
                changed_words(&lines[old].text, &lines[new].text);
        }
    }
    lines
}

/// The places of what stands on the left and on the right of each row, side by side.
pub fn pairs(lines: &[Line]) -> Vec<(Option<usize>, Option<usize>)> {
    let (mut rows, mut unpaired) = (Vec::new(), 0..0);
    for (place, line) in lines.iter().enumerate() {
        match line.side {
            Side::Old => {
                let start = if unpaired.is_empty() {
                    rows.len()
                } else {
                    unpaired.start
                };
                rows.push((Some(place), None));
                unpaired = start..rows.len();
            }
            Side::New => match unpaired.next() {
                Some(row) => rows[row].1 = Some(place),
                None => rows.push((None, Some(place))),
            },
            Side::Both | Side::Note => {
                rows.push((Some(place), Some(place)));
                unpaired = 0..0;
            }
        }
    }
    rows
}

fn words(line: &str) -> Vec<&str> {
    let is_of_a_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut rest = line;
    let next = || {
        let first = rest.chars().next()?;
        let end = rest
            .find(|it| !is_of_a_word(it))
            .unwrap_or(rest.len())
            .max(first.len_utf8());
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

fn changed_words(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    if old.len().max(new.len()) > MARKED_LINE_BYTES {
        return Default::default();
    }
    let (old, new) = (words(old), words(new));
    let diff = TextDiff::from_slices(&old, &new);
    let (mut marks, mut ends) = ([Vec::new(), Vec::new()], [0, 0]);
    for change in diff.iter_all_changes().filter(|_| diff.ratio() >= LIKENESS) {
        let sides = match change.tag() {
            ChangeTag::Equal => 0..2,
            ChangeTag::Delete => 0..1,
            ChangeTag::Insert => 1..2,
        };
        for side in sides {
            let word = ends[side]..ends[side] + change.value().len();
            ends[side] = word.end;
            marks[side].extend((change.tag() != ChangeTag::Equal).then_some(word));
        }
    }
    marks.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn lines_have_their_numbers_their_syntax_and_their_changed_words() {
        let patch = b"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -3,2 +3,3 @@\n \t// depth\n-let depth = 10;\n+let depth = 12;\n+++ caf\xe9 \xe2\x80\xae\x1b\n";
        let lines = read("src/a.rs", patch);
        let numbered: Vec<_> = lines.iter().map(|it| (it.old, it.new, &*it.text)).collect();
        assert_eq!(
            numbered[1..],
            [
                (3, 3, "    // depth"),
                (4, 0, "let depth = 10;"),
                (0, 4, "let depth = 12;"),
                (0, 5, "++ caf\\xE9 <U+202E><U+001B>")
            ]
        );
        let pieces = lines[3].pieces();
        assert_eq!(
            (pieces[0].text, pieces[0].syntax),
            ("let", Some(Syntax::Keyword))
        );
        assert_eq!(
            Vec::from_iter(pieces.iter().filter(|it| it.is_changed).map(|it| it.text)),
            ["12"]
        );
        assert_eq!(pairs(&lines)[2..], [(Some(2), Some(3)), (None, Some(4))]);
    }

    #[test]
    fn a_line_end_shows_only_where_it_differs() {
        assert_eq!(parse(b"@@ -1 +1 @@\n-a\r\n+b\r\n")[2].text, "b");
        assert_eq!(parse(b"@@ -1 +1 @@\n-a\n+a\r\n")[2].text, "a␍");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_patch_gives_whole_safe_lines_each_paired_once(patch in "(@@ -1,2 \\+4294967295 @@|\n[-+ \\\\@]?|\"|/\\*|\r|\x1b|\\PC|\\w+ ){0,40}") {
            let lines = read("a.c", patch.as_bytes());
            let mut paired: Vec<usize> = pairs(&lines).into_iter().flat_map(|(old, new)| [old, new]).flatten().collect();
            paired.sort();
            paired.dedup();
            prop_assert_eq!(paired.len(), lines.len());
            for line in lines {
                prop_assert_eq!(line.pieces().iter().map(|it| it.text).collect::<String>(), &*line.text);
                prop_assert!(!line.text.contains(char::is_control));
            }
        }
    }
}
