//! Reading a brief or a report, and searching in it.

use crate::tui::editor::{Edit, Editor};
use fleet_model::board::Card;
use fleet_model::reads::{Read, ReadError, ReadKind};
use fleet_proto::Chunk;
use ratatui::text::Line;
use std::sync::Arc;

/// How many lines stay in sight above a match.
const LEAD: usize = 2;
/// The next page is fetched when this few lines are left.
const READ_AHEAD: usize = 500;

pub(crate) struct Pager {
    pub(crate) card: Arc<Card>,
    pub(crate) kind: ReadKind,
    /// The pages that have come, or why the next has not.
    pub(crate) pages: Vec<Result<String, String>>,
    /// The cursor of the next page, until that is asked for.
    next: Option<String>,
    pub(crate) has_more: bool,
    /// The first so many pages as they were last laid out, and the width for which that was.
    pub(crate) lines: Vec<Line<'static>>,
    pub(crate) laid_out: (usize, usize),
    pub(crate) scroll: usize,
    pub(in crate::tui) search: Editor,
    /// Keys go to the search.
    pub(crate) is_searching: bool,
    /// The line of the match that was last gone to.
    pub(crate) found: Option<usize>,
}

impl Pager {
    pub(crate) fn new(card: Arc<Card>, kind: ReadKind) -> Self {
        Self {
            card,
            kind,
            pages: Vec::new(),
            next: None,
            has_more: false,
            lines: Vec::new(),
            laid_out: (0, 0),
            scroll: 0,
            search: Editor::default(),
            is_searching: false,
            found: None,
        }
    }

    pub(crate) fn load(&mut self, read: Result<Chunk, ReadError>) {
        if read.as_ref().is_ok_and(|page| page.is_start) {
            (self.pages, self.laid_out) = Default::default();
        }
        self.next = read
            .as_ref()
            .ok()
            .filter(|it| it.has_more)
            .map(|it| it.cursor.clone());
        self.has_more = self.next.is_some();
        self.pages
            .push(read.map(|it| it.text).map_err(|it| it.to_string()));
    }

    /// The read of the next page, once the end of the last is near or a search wants it.
    pub(crate) fn read_on(&mut self) -> Option<Read> {
        let is_wanted =
            self.scroll.saturating_add(READ_AHEAD) >= self.lines.len() || !self.search.is_empty();
        let cursor = self.next.take_if(|_| is_wanted)?;
        Some(Read::of_task(self.kind, self.card.id()).following(&cursor))
    }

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
