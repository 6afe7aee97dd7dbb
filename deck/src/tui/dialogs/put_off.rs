//! Putting a call off, or bringing it back.

use super::Progress;
use crate::tui::{
    editor::{Edit, Editor},
    sent::Filled,
};
use fleet_engine::calendar;
use fleet_model::board::{Board, Card};
use fleet_model::{
    rules::{self, Refusal},
    verbs::{About, Fields, Verb},
    words,
};
use jiff::tz::TimeZone;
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
    zone: TimeZone,
}

impl PutOff {
    pub(crate) fn new(call: Arc<Card>, zone: TimeZone) -> Self {
        let mut choices = Vec::from_iter(rules::is_put_off(&call).then_some(Until::Now));
        choices.extend([Until::Tomorrow, Until::NextWeek, Until::Date]);
        Self {
            call,
            choices,
            cursor: 0,
            date: Editor::default(),
            progress: Progress::Editing,
            zone,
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

    fn typed(&self, until: Until) -> String {
        match until {
            Until::Now => "now".into(),
            Until::Tomorrow => "tomorrow".into(),
            Until::NextWeek => "next-week".into(),
            Until::Date => self.date.text(),
        }
    }

    pub(crate) fn day(&self, until: Until, now: i64) -> Result<String, Refusal> {
        calendar::day_to_return(&self.typed(until), &self.zone, now)
    }

    pub(super) fn fill(&self, board: &Board, now: i64) -> Result<Filled, String> {
        if let Some(why) = words::obstacle(&self.call, board, now) {
            return Err(why);
        }
        let given = Fields::from_iter([("until", self.typed(self.choices[self.cursor]))]);
        let action = calendar::build(
            Verb::Defer,
            &About::Card(self.call.clone()),
            &given,
            &self.zone,
            now,
        );
        Ok(Filled {
            home: self.call.home_id.clone(),
            action: action.map_err(|refusal| refusal.to_string())?,
            may_wait_for_host: board.would_hold(Verb::Defer, &self.call.home_id),
            draft_key: String::new(),
        })
    }
}
