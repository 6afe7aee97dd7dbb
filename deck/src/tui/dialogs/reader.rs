//! The dialogs that only show something: the help, the history, a card's detail or an agent's
//! screen.

use crate::tui::effects::{Effect, Ticket};
use aggregator::Card;
use fleet_proto::{Happening, Sight, look};
use std::{sync::Arc, time::Duration};

pub(crate) enum Topic {
    Help,
    History,
    Detail(Arc<Card>),
    Screen(Arc<Card>),
}

impl Topic {
    pub(super) fn card(&self) -> Option<&Arc<Card>> {
        match self {
            Self::Detail(card) | Self::Screen(card) => Some(card),
            Self::Help | Self::History => None,
        }
    }
}

pub(crate) struct Reader {
    pub(crate) topic: Topic,
    /// The agent's screen, once it has come.
    pub(crate) screen: Option<String>,
    /// Oldest first, once it has come.
    pub(crate) history: Option<Vec<Happening>>,
    /// Why the one or the other could not be fetched.
    pub(crate) problem: String,
    pub(crate) scroll: usize,
}

impl Reader {
    pub(crate) fn new(topic: Topic) -> Self {
        Self {
            topic,
            screen: None,
            history: None,
            problem: String::new(),
            scroll: 0,
        }
    }

    pub(crate) fn take_history(&mut self, history: Result<Vec<Happening>, String>) {
        match history {
            Ok(history) => self.history = Some(history),
            Err(why) => self.problem = why,
        }
    }

    /// A screen is asked for again, after a rest in proportion to what it cost.
    pub(in crate::tui) fn load(
        &mut self,
        sight: Result<Sight, String>,
        took: Duration,
        ticket: Ticket,
    ) -> Option<Effect> {
        let Topic::Screen(card) = &self.topic else {
            return None;
        };
        match sight {
            Ok(sight) => {
                self.screen = Some(sight.text);
                self.problem.clear();
                // The end of a screen is where things happen.
                self.scroll = usize::MAX;
            }
            Err(why) => self.problem = why,
        }
        Some(Effect::Look {
            ticket,
            home: card.home_id.clone(),
            what: look::What::Peek(card.id().into()),
            after: Duration::from_secs(1).max(3 * took),
        })
    }
}
