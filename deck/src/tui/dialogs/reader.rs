//! The dialogs that only show something: the help, the history, a card's detail or an agent's
//! screen.

use crate::tui::effects::{Effect, Ticket};
use fleet_engine::History;
use fleet_model::board::Card;
use fleet_model::{
    events::{Class, Happening},
    reads::{Read, ReadError, ReadKind},
    verbs::About,
};
use fleet_proto::Chunk;
use std::{sync::Arc, time::Duration};

/// A screen with a spinner is never the same twice.
const REST: Duration = Duration::from_secs(1);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(3);

pub(crate) enum Topic {
    Help,
    History,
    Detail(Arc<Card>),
    /// The history of a task that has left the board, from a hit in it.
    PastTask(Box<Happening>),
    Screen(About),
}

impl Topic {
    pub(super) fn card(&self) -> Option<&Arc<Card>> {
        match self {
            Self::Detail(card) => Some(card),
            Self::Screen(about) => about.card(),
            Self::Help | Self::History | Self::PastTask(_) => None,
        }
    }
}

pub(crate) struct Reader {
    pub(crate) topic: Topic,
    /// The agent's screen, once it has come.
    pub(crate) screen: Option<String>,
    /// Oldest first, once it has come.
    pub(crate) history: Option<Arc<Vec<Happening>>>,
    /// Why the one or the other could not be fetched.
    pub(crate) problem: String,
    pub(crate) scroll: usize,
    /// What the history is narrowed to.
    pub(crate) only: Option<Class>,
}

impl Reader {
    pub(crate) fn new(topic: Topic) -> Self {
        Self {
            topic,
            screen: None,
            history: None,
            problem: String::new(),
            scroll: 0,
            only: None,
        }
    }

    /// After the last class comes the whole history.
    pub(crate) fn narrow_to_next(&mut self) {
        let mut round = [None].into_iter().chain(Class::all().map(Some));
        round.find(|it| *it == self.only);
        (self.only, self.scroll) = (round.next().flatten(), 0);
    }

    pub(crate) fn take_history(&mut self, history: History) {
        let is_worth_showing = history.problem.is_empty() || !history.happenings.is_empty();
        self.history = is_worth_showing.then_some(history.happenings);
        self.problem = history.problem;
    }

    /// Gives the read that follows the screen further.
    pub(in crate::tui) fn load(
        &mut self,
        chunk: Result<Chunk, ReadError>,
        ticket: Ticket,
    ) -> Option<Effect> {
        let Topic::Screen(about) = &self.topic else {
            return None;
        };
        let read = Read::new(ReadKind::Screen, about.target());
        self.problem = chunk
            .as_ref()
            .err()
            .map(ToString::to_string)
            .unwrap_or_default();
        if let Some(chunk) = chunk
            .as_ref()
            .ok()
            .filter(|it| it.is_start || !it.text.is_empty())
        {
            chunk.add_to(self.screen.get_or_insert_default());
            // The end of a screen is where things happen.
            self.scroll = usize::MAX;
        }
        Some(Effect::Read {
            ticket,
            home: about.home().id.clone(),
            after: if chunk.is_ok() {
                REST
            } else {
                REST_AFTER_FAILURE
            },
            read: chunk.map_or(read.clone(), |it| read.following(&it.cursor)),
        })
    }
}
