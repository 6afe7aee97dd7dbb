//! An agent's conversation, and for a first mate the box in which to write to it.

use super::{Compose, Viewport};
use crate::tui::editor::Edit;
use fleet_model::{
    board::Card,
    chat::Transcript,
    reads::{Read, ReadError, Target},
};
use fleet_proto::{Chunk, HomeState};
use std::sync::Arc;

/// The page before is fetched when the top is this near.
const READ_AHEAD: usize = 20;
/// A search goes back through at most so many.
const MOST_ENTRIES: usize = 50_000;

pub(crate) struct Chat {
    pub(crate) home: Arc<HomeState>,
    pub(crate) target: Target,
    /// The card of the worker whose it is.
    pub(crate) card: Option<Arc<Card>>,
    pub(crate) compose: Option<Compose>,
    /// `None` until it has come.
    pub(crate) transcript: Option<Transcript>,
    pub(crate) is_unfolded: bool,
    pub(crate) view: Viewport,
    /// Its end stays in sight as more is said.
    pub(crate) follows_end: bool,
    /// Counts the changes of what it shows, so that it is laid out only after one.
    pub(crate) changes: u64,
    pub(crate) laid_out_for: String,
    /// Entries have been put before those that are laid out.
    pub(crate) has_grown_upward: bool,
    is_reading_earlier: bool,
    /// The tasks that it names, the latest first, and the one that Enter would open.
    pub(crate) mentioned: Vec<Arc<Card>>,
    pub(crate) pointed_at: Option<usize>,
}

impl Chat {
    pub(crate) fn new(
        home: Arc<HomeState>,
        card: Option<Arc<Card>>,
        compose: Option<Compose>,
    ) -> Self {
        Self {
            target: card
                .as_ref()
                .map_or(Target::FirstMate, |card| Target::Task(card.id().into())),
            home,
            card,
            compose,
            transcript: None,
            is_unfolded: false,
            view: Viewport::default(),
            follows_end: true,
            changes: 0,
            laid_out_for: String::new(),
            has_grown_upward: false,
            is_reading_earlier: false,
            mentioned: Vec::new(),
            pointed_at: None,
        }
    }

    /// Gives the read that follows it further.
    pub(crate) fn load(&mut self, read: Result<Chunk, ReadError>) -> Read {
        let transcript = self.transcript.get_or_insert_default();
        transcript.take(read);
        self.changes += 1;
        transcript.read_on(self.target.clone())
    }

    /// `cursor` is the one that was asked for. The conversation may have started anew since.
    pub(crate) fn load_earlier(&mut self, cursor: &str, read: Result<Chunk, ReadError>) {
        let transcript = self.transcript.as_mut().filter(|it| it.earlier == cursor);
        self.is_reading_earlier = read.is_err();
        match (read, transcript) {
            (Ok(chunk), Some(transcript)) => transcript.add_earlier(chunk),
            (Err(why), Some(transcript)) => transcript.problem = why.to_string(),
            (_, None) => {}
        }
        (self.changes, self.has_grown_upward) = (self.changes + 1, true);
    }

    /// The read of the page before, once the top is near or a search wants it.
    pub(crate) fn read_earlier(&mut self) -> Option<Read> {
        let transcript = self
            .transcript
            .as_ref()
            .filter(|_| !self.is_reading_earlier)?;
        let is_searched = !self.view.search.is_empty() && transcript.entries.len() < MOST_ENTRIES;
        let read = transcript
            .read_earlier(self.target.clone())
            .filter(|_| self.view.scroll < READ_AHEAD || is_searched)?;
        self.is_reading_earlier = true;
        Some(read)
    }

    /// What is folded is searched too.
    pub(crate) fn start_search(&mut self) {
        (self.is_unfolded, self.follows_end) = (true, false);
        self.has_grown_upward = true;
        self.view.start_search();
    }

    pub(super) fn edit(&mut self, edit: &Edit) {
        self.pointed_at = None;
        match &mut self.compose {
            Some(compose) if !self.view.is_searching => compose.edit(edit),
            _ => self.view.edit(edit),
        }
    }

    /// Steps back through the tasks that it names, and then to none.
    pub(crate) fn point_at_next(&mut self) {
        let next = self.pointed_at.map_or(0, |it| it + 1);
        self.pointed_at = (next < self.mentioned.len()).then_some(next);
    }

    pub(crate) fn pointed_card(&self) -> Option<Arc<Card>> {
        self.mentioned.get(self.pointed_at?).cloned()
    }
}
