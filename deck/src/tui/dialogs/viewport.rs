//! Lines that scroll, and a search in them.

use crate::tui::editor::{Edit, Editor};
use ratatui::text::Line;

/// How many lines stay in sight above a match.
const LEAD: usize = 2;

#[derive(Default)]
pub(crate) struct Viewport {
    /// As they were last laid out.
    pub(crate) lines: Vec<Line<'static>>,
    pub(crate) scroll: usize,
    pub(in crate::tui) search: Editor,
    /// Keys go to the search.
    pub(crate) is_searching: bool,
    /// The line of the match that was last gone to.
    pub(crate) found: Option<usize>,
}

impl Viewport {
    pub(crate) fn start_search(&mut self) {
        self.end_search(false);
        self.is_searching = true;
    }

    pub(crate) fn end_search(&mut self, keeps_it: bool) {
        self.is_searching = false;
        if !keeps_it {
            self.search = Editor::default();
            self.found = None;
        }
    }

    pub(super) fn edit(&mut self, edit: &Edit) {
        if self.is_searching {
            self.search.apply(edit);
            let matches = self.matches();
            self.go_to(
                matches
                    .iter()
                    .find(|line| **line >= self.scroll)
                    .or(matches.first()),
            );
        }
    }

    /// The lines that hold what is searched for.
    pub(crate) fn matches(&self) -> Vec<usize> {
        let wanted = self.search.text().to_lowercase();
        if wanted.is_empty() {
            return Vec::new();
        }
        let has_it = |index: &usize| {
            self.lines[*index]
                .to_string()
                .to_lowercase()
                .contains(&wanted)
        };
        (0..self.lines.len()).filter(has_it).collect()
    }

    pub(crate) fn step_match(&mut self, is_forward: bool) -> Result<(), &'static str> {
        let matches = self.matches();
        let next = if is_forward {
            matches
                .iter()
                .find(|line| Some(**line) > self.found)
                .or(matches.first())
        } else {
            matches
                .iter()
                .rfind(|line| Some(**line) < self.found)
                .or(matches.last())
        };
        self.go_to(next);
        next.map(drop).ok_or("there is no match; / searches")
    }

    fn go_to(&mut self, line: Option<&usize>) {
        self.found = line.copied();
        if let Some(line) = line {
            self.scroll = line.saturating_sub(LEAD);
        }
    }
}
