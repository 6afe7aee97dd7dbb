//! Fits text to cells, by whole graphemes, and gives it the terminal's own colours.

use fleet_model::board::{Badge, Column};
use fleet_model::needs::Kind;
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Style},
    text::{Line, Span},
    widgets::Widget,
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub(super) const PLAIN: Style = Style::new();
pub(super) const DIM: Style = Style::new().dim();

pub(super) fn need_colour(kind: Kind) -> Style {
    colour(kind.look())
}

/// `None` is the lane of the other agents.
pub(super) fn lane_colour(column: Option<Column>) -> Color {
    match column {
        Some(Column::Charted) => Color::Blue,
        Some(Column::Underway) => Color::Green,
        Some(Column::CaptainsCall) => Color::Yellow,
        Some(Column::AwaitingMerge) => Color::Magenta,
        Some(Column::Landed) | None => Color::Cyan,
    }
}

pub(super) fn colour(badge: Badge) -> Style {
    Style::new().fg(match badge {
        Badge::Shipping | Badge::Done | Badge::Landed => Color::Green,
        Badge::Validating => Color::Cyan,
        Badge::Blocked | Badge::Failed | Badge::Stopped => Color::Red,
        Badge::Decision | Badge::Captain => Color::Yellow,
        Badge::AwaitsMerge => Color::Magenta,
        Badge::Parked | Badge::Paused => Color::Blue,
        _ => Color::Reset,
    })
}

/// As the buffer counts it, which is grapheme by grapheme.
pub(super) fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

/// At most `cells` wide, with an ellipsis if anything is left out.
pub(super) fn cut(text: &str, cells: usize) -> String {
    // No text is wider than its bytes, so most need no counting.
    if text.len() <= cells {
        return text.into();
    }
    let (mut used, mut end) = (0, 0);
    for (start, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > cells {
            return if cells == 0 {
                String::new()
            } else {
                format!("{}…", &text[..end])
            };
        }
        if used < cells {
            end = start + grapheme.len();
        }
    }
    text.into()
}

/// Exactly `cells` wide.
pub(super) fn pad(text: &str, cells: usize) -> String {
    let text = cut(text, cells);
    format!("{text}{}", " ".repeat(cells.saturating_sub(width(&text))))
}

/// `text` wrapped under a label, with its later lines indented as far.
pub(super) fn paragraph(
    label: Span<'static>,
    text: &str,
    style: Style,
    cells: usize,
) -> Vec<Line<'static>> {
    let indent = width(&label.content);
    let leads = [label]
        .into_iter()
        .chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
    let lines = textwrap::wrap(text, cells.saturating_sub(indent).max(8));
    lines
        .into_iter()
        .zip(leads)
        .map(|(line, lead)| Line::from(vec![lead, Span::styled(line.into_owned(), style)]))
        .collect()
}

/// Row `y` of an area. It is empty if the area has no such row.
pub(super) fn row(area: Rect, y: usize) -> Rect {
    if y < area.height.into() {
        Rect {
            y: area.y + y as u16,
            height: 1,
            ..area
        }
    } else {
        Rect::ZERO
    }
}

/// Writes spans from left to right along one row.
pub(super) struct Pen<'a> {
    pub(super) buffer: &'a mut Buffer,
    /// What is left of the row.
    pub(super) rest: Rect,
}

impl Pen<'_> {
    /// Returns where it went.
    pub(super) fn write(&mut self, span: Span) -> Rect {
        let text = cut(&span.content, self.room());
        let place = Rect {
            width: width(&text) as u16,
            ..self.rest
        };
        Span::styled(text, span.style).render(place, self.buffer);
        self.rest = Rect {
            x: place.right(),
            width: self.rest.width - place.width,
            ..self.rest
        };
        place
    }

    /// A table's cell of exactly this width, the last of which is a space.
    pub(super) fn write_cell(&mut self, text: &str, cells: usize, style: Style) {
        if cells > 0 {
            self.write(Span::styled(pad(text, cells - 1) + " ", style));
        }
    }

    pub(super) fn room(&self) -> usize {
        self.rest.width.into()
    }
}

/// The scroll at which `wanted` rows are in sight, moving as little as it can and never past the
/// end.
pub(super) fn scrolled(
    scroll: usize,
    wanted: Option<std::ops::Range<usize>>,
    total: usize,
    height: usize,
) -> usize {
    let scroll = wanted.map_or(scroll, |rows| {
        scroll.max(rows.end.saturating_sub(height)).min(rows.start)
    });
    scroll.min(total.saturating_sub(height))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::tui::tests::seeded(256))]
        #[test]
        fn padded_text_has_the_width_asked_for(
            text in "(a|浮|👩‍🚀|é|e\u{301}|नमस्ते|น้ำ|❤️| ){0,12}",
            cells in 0..20usize,
        ) {
            prop_assert_eq!(width(&pad(&text, cells)), cells);
            prop_assert_eq!(cut(&text, cells) == text, width(&text) <= cells);
        }
    }
}
