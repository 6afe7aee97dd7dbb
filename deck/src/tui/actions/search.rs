//! Opens what a search has found.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Dialog, Reader, Topic},
    effects::Effect,
};
use fleet_model::{
    events::{Happening, HistoryQuery},
    reads::{FIRST_MATE, ReadKind},
    verbs::{About, Offered, Verb},
};

impl App {
    pub(super) fn open_hit(&mut self, hit: Happening) -> Done {
        let home = self.board.home(&hit.home).cloned();
        let mut cards = home
            .iter()
            .flat_map(|it| it.cards.iter().chain(&it.earlier));
        let card = cards.find(|card| card.id() == hit.task).cloned();
        let is_of_a_first_mate = ["", FIRST_MATE].contains(&&*hit.task);
        match (home, card) {
            (Some(home), card) if hit.kind == "report" && home.state.live => {
                self.open_document(home.state.clone(), card, &hit.task, ReadKind::Report)
            }
            (_, Some(card)) => self.open_detail(card),
            (Some(home), None) if is_of_a_first_mate && !hit.who.is_empty() => self.take_up(
                Offered::Verb(Verb::Message),
                About::FirstMate(home.state.clone()),
            )?,
            _ => {
                let wanted = HistoryQuery {
                    home: hit.home.clone(),
                    task: hit.task.clone(),
                    ..HistoryQuery::default()
                };
                self.open(Dialog::Reader(Reader::new(Topic::PastTask(hit.into()))));
                self.effects.push(Effect::History(self.ticket, wanted));
            }
        }
        Ok(())
    }
}
