//! The dialogs that only show something: the help, a card's detail, a document or an agent's screen.

use super::Dialog;
use crate::tui::{
    app::App,
    effects::{Effect, Ticket},
    grid::same_card,
};
use aggregator::{Board, Card};
use fleet_proto::{Sight, look};
use std::{sync::Arc, time::Duration};

pub(crate) enum Topic {
    Help,
    Detail(Arc<Card>),
    Document(Arc<Card>, &'static str),
    Screen(Arc<Card>),
}

impl Topic {
    /// The card as it is now, or as it last was.
    pub(crate) fn card(&self, board: &Board) -> Option<Arc<Card>> {
        let (Self::Detail(card) | Self::Document(card, _) | Self::Screen(card)) = self else {
            return None;
        };
        let current = board
            .home(&card.source.id)
            .and_then(|home| home.cards.iter().find(|current| same_card(current, card)));
        Some(current.unwrap_or(card).clone())
    }
}

pub(crate) struct Reader {
    pub(crate) topic: Topic,
    /// `None` while it is being fetched.
    pub(crate) text: Option<String>,
    pub(crate) problem: String,
    pub(crate) scroll: usize,
    /// The text as it was last wrapped, and the width for which that was.
    pub(crate) wrapped: (usize, Vec<String>),
}

impl Reader {
    pub(crate) fn new(topic: Topic) -> Self {
        Self {
            topic,
            text: None,
            problem: String::new(),
            scroll: 0,
            wrapped: Default::default(),
        }
    }

    /// A screen is asked for again, after a rest in proportion to what it cost.
    pub(super) fn load(
        &mut self,
        sight: Result<Sight, String>,
        took: Duration,
        ticket: Ticket,
    ) -> Option<Effect> {
        match sight {
            Ok(sight) => {
                (self.text, self.problem, self.wrapped) =
                    (Some(sight.text), String::new(), Default::default())
            }
            Err(why) => self.problem = why,
        }
        let Topic::Screen(card) = &self.topic else {
            return None;
        };
        Some(Effect::Look {
            ticket,
            home: card.home_id.clone(),
            what: look::What::Peek(card.id().into()),
            after: Duration::from_secs(1).max(3 * took),
        })
    }
}

impl App {
    pub(crate) fn read(&mut self, topic: Topic, what: look::What) {
        let home = topic
            .card(&self.board)
            .map(|card| card.home_id.clone())
            .unwrap_or_default();
        self.open(Dialog::Reader(Reader::new(topic)));
        self.effects.push(Effect::Look {
            ticket: self.ticket,
            home,
            what,
            after: Duration::ZERO,
        });
    }
}
