//! Reading a change: the list of its files, one file's diff, and the comments on it.

use super::Viewport;
use crate::tui::editor::{Edit, Editor};
use fleet_diffs::{Line, Side};
use fleet_model::{
    board::Card,
    review::{self, Comment},
};
use fleet_proto::{ChangedFile, Listing, Patch};
use std::{collections::HashMap, sync::Arc};

pub(crate) struct Review {
    pub(crate) card: Arc<Card>,
    /// `None` until it has come.
    pub(crate) listing: Option<Listing>,
    pub(crate) kept: review::Review,
    pub(crate) problem: String,
    /// By their files' places.
    patches: HashMap<usize, Vec<u8>>,
    is_fetching: bool,
    /// The place of the file that is pointed at, or open.
    pub(crate) file: usize,
    pub(crate) is_open: bool,
    /// Those of the open file. `None` until its patch has come.
    pub(crate) lines: Option<Vec<Line>>,
    pub(crate) cursor: usize,
    /// The cursor has moved, so its line should be brought into sight.
    pub(crate) follows_cursor: bool,
    pub(crate) view: Viewport,
    pub(crate) laid_out_for: String,
    /// For each row of the view, the lines that it shows.
    pub(crate) rows: Vec<[Option<usize>; 2]>,
    pub(crate) list_scroll: usize,
    /// The comment on the cursor's line, while it is being written.
    pub(in crate::tui) comment: Option<Editor>,
    /// A search goes on from this file once its patch has come.
    searches_from: Option<usize>,
}

impl Review {
    pub(crate) fn new(card: Arc<Card>) -> Self {
        Self {
            card,
            listing: None,
            kept: review::Review::default(),
            problem: String::new(),
            patches: HashMap::new(),
            is_fetching: false,
            file: 0,
            is_open: false,
            lines: None,
            cursor: 0,
            follows_cursor: true,
            view: Viewport::default(),
            laid_out_for: String::new(),
            rows: Vec::new(),
            list_scroll: 0,
            comment: None,
            searches_from: None,
        }
    }

    pub(crate) fn files(&self) -> &[ChangedFile] {
        self.listing.as_ref().map_or(&[], |it| &it.files)
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.patches.get(&self.file).is_some_and(Vec::is_empty)
    }

    /// The place from which patches should be fetched now.
    pub(crate) fn wanted(&mut self) -> Option<usize> {
        let place = self.searches_from.unwrap_or(self.file);
        let is_missing = place < self.files().len() && !self.patches.contains_key(&place);
        let is_wanted = is_missing && !self.is_fetching && self.problem.is_empty();
        self.is_fetching |= is_wanted;
        is_wanted.then_some(place)
    }

    pub(crate) fn take_patches(&mut self, fetched: Result<Vec<Patch>, String>) {
        self.is_fetching = false;
        match fetched {
            Ok(patches) => self
                .patches
                .extend(patches.into_iter().map(|it| (it.file as usize, it.content))),
            Err(why) => (self.problem, self.searches_from) = (why, None),
        }
        if self.is_open && self.lines.is_none() {
            self.lines = self.read_lines();
        }
        if let Some(place) = self.searches_from.take()
            && let Err(why) = self.search_from(place)
        {
            self.problem = why.into();
        }
    }

    fn read_lines(&self) -> Option<Vec<Line>> {
        Some(fleet_diffs::read(
            &review::path(self.files().get(self.file)?),
            self.patches.get(&self.file)?,
        ))
    }

    pub(crate) fn open(&mut self, place: usize) {
        (self.file, self.is_open) = (place, place < self.files().len());
        (self.cursor, self.view.scroll, self.follows_cursor) = (0, 0, true);
        self.lines = self.read_lines();
        self.problem.clear();
    }

    /// What starts folded is passed over. Past the last, it goes back to the list.
    pub(crate) fn open_first_from(&mut self, first: usize) {
        match (first..self.files().len()).find(|place| self.is_for_reading(*place)) {
            Some(place) => self.open(place),
            None => self.is_open = false,
        }
    }

    pub(crate) fn open_next(&mut self, is_forward: bool) {
        if is_forward {
            return self.open_first_from(self.file + 1);
        }
        match (0..self.file).rfind(|place| self.is_for_reading(*place)) {
            Some(place) => self.open(place),
            None => self.is_open = false,
        }
    }

    fn is_for_reading(&self, place: usize) -> bool {
        !review::is_generated(&self.files()[place])
    }

    pub(super) fn step(&mut self, by: isize) {
        let last = |count: usize| count.saturating_sub(1);
        match &self.lines {
            _ if !self.is_open => {
                self.file = self
                    .file
                    .saturating_add_signed(by)
                    .min(last(self.files().len()))
            }
            Some(lines) => {
                self.cursor = self.cursor.saturating_add_signed(by).min(last(lines.len()))
            }
            None => {}
        }
        self.follows_cursor = true;
    }

    /// The comment that is, or could be, on the cursor's line.
    pub(crate) fn comment_here(&self) -> Option<Comment> {
        let line = self
            .lines
            .as_ref()
            .filter(|_| self.is_open)?
            .get(self.cursor)
            .filter(|it| it.side != Side::Note)?;
        let (path, is_removed) = (
            review::path(&self.files()[self.file]),
            line.side == Side::Old,
        );
        let known = self.kept.comment_at(&path, line.number(), is_removed);
        let text = known.map(|it| it.text.clone()).unwrap_or_default();
        Some(Comment {
            path,
            line: line.number(),
            is_removed,
            quote: line.text.clone(),
            text,
            written_at: 0,
        })
    }

    pub(super) fn edit(&mut self, edit: &Edit) {
        match &mut self.comment {
            Some(editor) => editor.apply(edit),
            None if self.view.is_searching => self.view.search.apply(edit),
            None => {}
        }
    }

    fn match_in(&self, lines: &[Line], from: usize) -> Option<usize> {
        let wanted = self.view.search.text().to_lowercase();
        (from..lines.len()).find(|it| lines[*it].text.to_lowercase().contains(&wanted))
    }

    /// In this file, and then in those after it.
    pub(crate) fn next_match(&mut self) -> Result<(), &'static str> {
        if self.view.search.is_empty() {
            return Err("/ searches");
        }
        self.problem.clear();
        let here = self
            .lines
            .as_ref()
            .filter(|_| self.is_open)
            .and_then(|it| self.match_in(it, self.cursor + 1));
        match here {
            Some(line) => (self.cursor, self.follows_cursor) = (line, true),
            None => self.search_from(self.file + usize::from(self.is_open))?,
        }
        Ok(())
    }

    fn search_from(&mut self, first: usize) -> Result<(), &'static str> {
        for place in first..self.files().len() {
            let Some(patch) = self.patches.get(&place) else {
                self.searches_from = Some(place);
                return Ok(());
            };
            let name = review::path(&self.files()[place]).to_lowercase();
            let in_name = name
                .contains(&self.view.search.text().to_lowercase())
                .then_some(0);
            if let Some(line) = self.match_in(&fleet_diffs::parse(patch), 0).or(in_name) {
                self.open(place);
                self.cursor = line;
                return Ok(());
            }
        }
        Err("there is no match after this place")
    }
}
