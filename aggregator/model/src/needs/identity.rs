//! What makes a need the same need as before. A new status line, a restart, a change of route and
//! a change of date leave its key alone. Its digest is stricter, and binds an action.

use super::{Kind, Need, Subject};
use crate::{
    board::{Card, Column, report},
    words,
};
use fleet_proto::{Task, short_hash};

/// What ends the key of a report whose scout has landed.
const LANDED: &str = "landed";

impl Need {
    /// `KIND OWNER/ID`, which several needs may share.
    pub(crate) fn key_stem(&self) -> String {
        // Which of its agents stopped first changes as they go on.
        if self.stoppage().is_some_and(|it| it.is_shared()) {
            return format!("{} /", self.kind.word());
        }
        let owner = self.card().map_or("", |card| &card.row().owner);
        format!("{} {owner}/{}", self.kind.word(), self.id())
    }

    /// Names it among the needs of its home.
    pub fn key(&self) -> String {
        let ending = match &self.subject {
            _ if let Some(dialog) = self.dialog() => dialog.mark.clone(),
            Subject::Card(card) => self.episode(card),
            Subject::Key(_, event) if !event.mark.is_empty() => event.mark.clone(),
            _ => self.digest(),
        };
        words::join([self.key_stem(), ending], " ")
    }

    /// Names it among all needs.
    pub fn full_key(&self) -> String {
        format!("{} {}", self.home.id, self.key())
    }

    /// For a report, the full key that it has once its scout has landed. Reading it dismisses that.
    pub fn full_key_once_landed(&self) -> Option<String> {
        (self.kind == Kind::Report)
            .then(|| format!("{} {} {LANDED}", self.home.id, self.key_stem()))
    }

    /// The key under which the last release stored it.
    pub(crate) fn key_by_digest(&self) -> String {
        words::join([self.key_stem(), self.digest()], " ")
    }

    /// Tells it from the other needs of its kind that this task has had.
    fn episode(&self, card: &Card) -> String {
        // A validation ends before the worker's line says so, so none and one count alike.
        let time = |count: fn(&Task) -> u32| format!("#{}", card.task().map_or(1, count).max(1));
        match self.kind {
            Kind::Call => {
                let question = short_hash(&[card.title(), card.reason(), card.body()]);
                format!("{question}#{}", card.hold().map_or(1, |hold| hold.round))
            }
            Kind::Report if card.column == Column::Landed => LANDED.into(),
            Kind::Merge | Kind::Report => time(|task| task.times_done),
            Kind::Failed => time(|task| task.times_failed),
            Kind::Prompt => String::new(),
            _ => self.digest(),
        }
    }

    /// Its task's log is out of sight, so it cannot be told from an earlier need of its kind.
    pub(crate) fn lacks_its_log(&self) -> bool {
        let card = self
            .card()
            .filter(|card| !card.is_call() && !card.is_mirror());
        card.is_some_and(|card| card.task().is_none() && self.kind != Kind::Stopped)
    }

    /// It rests on what was known before this collector started, or on too short a look.
    pub(crate) fn is_unconfirmed(&self, now: i64) -> bool {
        match self.card() {
            _ if self.awaits_a_first_look() => true,
            Some(card) => card.row().is_unconfirmed,
            None => {
                self.kind == Kind::Blind && now - self.home.asked_since < super::blind::BLIND_SECS
            }
        }
    }

    /// It goes by an agent or a pane that this collector has not seen yet.
    pub(crate) fn awaits_a_first_look(&self) -> bool {
        let report = report(&self.home);
        match self.kind {
            Kind::Stopped => report.has_unseen_agents,
            Kind::Prompt if self.dialog().is_some() => report.has_unseen_agents,
            Kind::Prompt | Kind::Silent => report.has_unseen_agents || report.has_unlisted_panes,
            _ => false,
        }
    }
}
