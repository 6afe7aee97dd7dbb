//! The box at the bottom of an agent's screen, in which a message is typed.

use crate::{dialog, screen::Row, wording::skeleton};

/// No agent draws more than this under its composer, a user's own status line included.
const FOOTER_ROWS: usize = 12;
/// How the agents begin the token that stands for a long paste, in lower case.
pub(crate) const PASTE_TOKEN: &str = "[paste";

/// A screen, cut into three.
pub(crate) struct Layout<'a> {
    pub(crate) above: &'a [Row],
    pub(crate) composer: &'a [Row],
    pub(crate) footer: &'a [Row],
    /// Some of the composer's text is out of sight.
    pub(crate) is_scrolled: bool,
}

impl<'a> Layout<'a> {
    /// Takes what stands between the last two rules for the composer.
    pub(crate) fn between_rules(rows: &'a [Row]) -> Option<Self> {
        let bottom = rows.iter().rposition(Row::is_rule)?;
        let width = |row: &Row| row.text.chars().count();
        // A draft may hold a shorter line of its own.
        let is_top = |row: &Row| row.is_rule() && 2 * width(row) > width(&rows[bottom]);
        let top = rows[..bottom].iter().rposition(is_top)?;
        let layout = Self {
            above: &rows[..top],
            composer: &rows[top + 1..bottom],
            footer: &rows[bottom + 1..],
            is_scrolled: [top, bottom]
                .iter()
                .any(|&rule| rows[rule].text.contains(['↑', '↓'])),
        };
        (!layout.composer.is_empty() && layout.footer.len() <= FOOTER_ROWS).then_some(layout)
    }

    /// Whether the footer is the agent's own, and neither a dialog nor a shell's output.
    pub(crate) fn has_indented_footer(&self) -> bool {
        let is_foreign = |row: &Row| row.is_flush() || dialog::has_pointer(row);
        !self.footer.iter().any(is_foreign)
    }

    /// What is typed after `prompt`. A capture with no styles needs `hints` to tell those from a
    /// draft.
    pub(crate) fn read(&self, prompt: &str, hints: &[&str]) -> Option<Composer> {
        let first = self.composer.first()?;
        let shown = match first.text.strip_prefix(prompt) {
            Some(shown) => shown.trim(),
            None if self.is_scrolled => &first.text,
            None => return None,
        };
        let rows: Vec<&str> = self.composer.iter().map(|row| &*row.solid).collect();
        let solid = rows.join("\n");
        let draft = solid.strip_prefix(prompt).unwrap_or(&solid).trim();
        let is_a_hint = rows.len() == 1 && hints.contains(&shown);
        Some(Composer {
            draft: if is_a_hint { "" } else { draft }.into(),
            is_scrolled: self.is_scrolled,
        })
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Composer {
    draft: String,
    is_scrolled: bool,
}

impl Composer {
    pub(crate) fn is_empty(&self) -> bool {
        self.draft.is_empty() && !self.is_scrolled
    }

    /// Whether it shows this text and nothing else.
    pub(crate) fn spells(&self, text: &str) -> bool {
        let (shown, text) = (skeleton(&self.draft), skeleton(text));
        // A composer that is too small shows only the end.
        let may_be_cut = self.is_scrolled || self.draft.contains('↑');
        !shown.is_empty() && (shown == text || (may_be_cut && text.ends_with(&shown)))
    }

    /// As [`Self::spells`], just after that text was pasted. A long paste is shown as one token.
    pub(crate) fn holds_paste_of(&self, text: &str) -> bool {
        let is_one_token = self.draft.to_ascii_lowercase().starts_with(PASTE_TOKEN)
            && self.draft.find(']') == Some(self.draft.len() - 1);
        is_one_token || self.spells(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_is_ours_only_if_nothing_else_is_typed_with_it() {
        let holds = |draft: &str, is_scrolled| {
            let draft = draft.into();
            Composer { draft, is_scrolled }.holds_paste_of("Use the staging database ")
        };
        for (draft, is_scrolled, expected) in [
            ("Use the sta\n  ging database", false, true),
            ("[Pasted text #2 +5 lines]", false, true),
            ("staging database", true, true),
            ("staging database", false, false),
            ("noUse the staging database", false, false),
            ("Use the staging database x", true, false),
            ("[Pasted text #2] and [more]", false, false),
            ("", true, false),
        ] {
            assert_eq!(holds(draft, is_scrolled), expected, "{draft}");
        }
    }
}
