//! Reading a brief or a report, and searching in it.

use super::Viewport;
use fleet_model::board::Card;
use fleet_model::reads::{Read, ReadError, ReadKind};
use fleet_proto::{Chunk, HomeState};
use std::sync::Arc;

/// The next page is fetched when this few lines are left.
const READ_AHEAD: usize = 500;

pub(crate) struct Pager {
    pub(crate) home: Arc<HomeState>,
    /// `None` if its task has left the board.
    pub(crate) card: Option<Arc<Card>>,
    /// The task whose document it is: the card's own, or that of a call's origin.
    pub(crate) task: String,
    pub(crate) kind: ReadKind,
    /// The pages that have come, or why the next has not.
    pub(crate) pages: Vec<Result<String, String>>,
    /// The cursor of the next page, until that is asked for.
    next: Option<String>,
    pub(crate) has_more: bool,
    /// How many of the pages are laid out, and for which width.
    pub(crate) laid_out: (usize, usize),
    pub(crate) view: Viewport,
}

impl Pager {
    pub(crate) fn new(
        home: Arc<HomeState>,
        card: Option<Arc<Card>>,
        task: &str,
        kind: ReadKind,
    ) -> Self {
        Self {
            home,
            task: task.into(),
            card,
            kind,
            pages: Vec::new(),
            next: None,
            has_more: false,
            laid_out: (0, 0),
            view: Viewport::default(),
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
        let is_wanted = self.view.scroll.saturating_add(READ_AHEAD) >= self.view.lines.len()
            || !self.view.search.is_empty();
        let cursor = self.next.take_if(|_| is_wanted)?;
        Some(Read::of_task(self.kind, &self.task).following(&cursor))
    }
}
