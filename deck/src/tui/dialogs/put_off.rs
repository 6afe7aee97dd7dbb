//! Putting a call off, or bringing it back.

use super::Progress;
use crate::tui::{
    editor::{Edit, Editor},
    outbox::Order,
};
use aggregator::{Board, Card};
use fleet_model::{
    rules::{self, Refusal},
    words,
};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    Now,
    Tomorrow,
    NextWeek,
    Date,
}

pub(crate) struct PutOff {
    pub(crate) call: Arc<Card>,
    pub(crate) choices: Vec<Until>,
    pub(crate) cursor: usize,
    pub(in crate::tui) date: Editor,
    pub(in crate::tui) progress: Progress,
}

impl PutOff {
    pub(crate) fn new(call: Arc<Card>) -> Self {
        let mut choices = Vec::from_iter(rules::is_put_off(&call).then_some(Until::Now));
        choices.extend([Until::Tomorrow, Until::NextWeek, Until::Date]);
        Self {
            call,
            choices,
            cursor: 0,
            date: Editor::default(),
            progress: Progress::Editing,
        }
    }

    pub(super) fn step(&mut self, is_down: bool) {
        let by = if is_down { 1 } else { -1 };
        self.cursor = self
            .cursor
            .saturating_add_signed(by)
            .min(self.choices.len() - 1);
        self.progress = Progress::Editing;
    }

    /// Typing anywhere in the dialog goes to the date.
    pub(super) fn edit(&mut self, edit: &Edit) {
        self.cursor = self.choices.len() - 1;
        self.progress = Progress::Editing;
        self.date.apply(edit);
    }

    pub(crate) fn day(&self, until: Until, now: i64) -> Result<String, Refusal> {
        let typed = match until {
            Until::Now => "now",
            Until::Tomorrow => "tomorrow",
            Until::NextWeek => "next-week",
            Until::Date => &self.date.text(),
        };
        rules::day_to_return(typed, now)
    }

    pub(super) fn order(&self, board: &Board, now: i64) -> Result<Order, String> {
        if let Some(why) = words::obstacle(&self.call, board, now) {
            return Err(why);
        }
        if !board.reaches(&self.call.home_id) {
            return Err(words::out_of_reach(&self.call.home));
        }
        let day = self.day(self.choices[self.cursor], now);
        let action = day.and_then(|day| rules::deferral(&self.call, day));
        Ok(Order {
            home: self.call.home_id.clone(),
            action: action.map_err(|refusal| refusal.to_string())?,
            hold: false,
            draft_key: String::new(),
        })
    }
}
