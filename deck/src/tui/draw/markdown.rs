//! Markdown as styled lines of a given width.

use super::text::PLAIN;
use ratatui::{
    style::Style,
    text::{Line, Span},
};
use tui_markdown::{Options, StyleSheet};

/// Only what is legible on a light terminal and on a dark one.
#[derive(Clone)]
struct Looks;

impl StyleSheet for Looks {
    fn heading(&self, _level: u8) -> Style {
        PLAIN.yellow().bold()
    }

    fn heading_marker(&self, _level: u8) -> &str {
        ""
    }

    fn code(&self) -> Style {
        PLAIN.cyan()
    }

    fn code_block_fence(&self) -> &str {
        ""
    }
}

pub(super) fn lines(markdown: &str, cells: usize) -> Vec<Line<'static>> {
    let options = Options::new(Looks).table_width(cells as u16);
    let text = tui_markdown::from_str_with_options(markdown, &options);
    text.lines
        .iter()
        .flat_map(|line| wrap(line, cells.max(8)))
        .collect()
}

fn wrap(line: &Line, cells: usize) -> Vec<Line<'static>> {
    let whole = line.to_string();
    let mut end = 0;
    let cut_out = |piece: std::borrow::Cow<str>| {
        let start = end + whole[end..].find(&*piece).unwrap_or(0);
        end = start + piece.len();
        Line::from(spans_between(line, start, end)).style(line.style)
    };
    textwrap::wrap(&whole, cells)
        .into_iter()
        .map(cut_out)
        .collect()
}

/// The part of a line between two byte offsets.
fn spans_between(line: &Line, start: usize, end: usize) -> Vec<Span<'static>> {
    let (mut spans, mut offset) = (Vec::new(), 0);
    for span in &line.spans {
        let within = |place: usize| place.saturating_sub(offset).min(span.content.len());
        // An entity such as `&#27;` has become its character by now.
        let text = fleet_proto::text::line(&span.content[within(start)..within(end)]);
        spans.push(Span::styled(text, span.style));
        offset += span.content.len();
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn marks_become_styles_and_entities_stay_harmless() {
        let lines = lines(
            "# Findings\n\nUse **the cache** &#27;[2J now, and `flush` it.",
            16,
        );
        let text: Vec<String> = lines.iter().map(Line::to_string).collect();
        assert_eq!(text[..3], ["Findings", "", "Use the cache [2J"]);
        assert!(!text.concat().contains(['\x1b', '*', '`']), "{text:?}");
    }

    proptest! {
        #![proptest_config(crate::tui::tests::seeded(256))]
        #[test]
        fn no_line_is_too_wide(text in "(word|浮标|é|[ *`#>|\n-]|&#10;){0,60}", cells in 8..30usize) {
            prop_assert!(lines(&text, cells).iter().all(|line| line.width() <= cells));
        }
    }
}
