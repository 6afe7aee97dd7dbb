//! Finds the needs on a board, and works out whose turn each is.

use super::{Kind, Need, Needs, Subject, Turn};
use crate::{
    board::{Badge, Board, Card, Column, HomeView, is_at_a_prompt},
    receipts::{Receipt, Stage, Told, Wait, telling, waiting},
    rules::Refusal,
    verbs::{Action, Verb},
    words,
};
use fleet_proto::{Activity, Event, FIRST_MATE, Pane, Task};
use std::sync::Arc;

/// The least time that a first mate has to acknowledge a note, whatever the settings say.
const LEAST_PATIENCE_SECS: i64 = 5;

/// A reply or an approval goes only while what its author read still waits.
pub(crate) fn check_still_needed(action: &Action, home: &HomeView) -> Result<(), Refusal> {
    let Some(digest) = action.need_digest() else {
        return Ok(());
    };
    let cards = home.cards.iter().filter(|card| card.id() == action.task);
    let first_mates = of_first_mate(home).filter(|_| action.task == FIRST_MATE);
    let mut needs = cards.flat_map(|card| of_card(card, 0)).chain(first_mates);
    if needs.any(|need| need.digest() == digest) {
        return Ok(());
    }
    Err(Refusal::Changed)
}

/// The digests of what a card asks that takes a reply or an approval.
pub(crate) fn open_digests(card: &Arc<Card>) -> Vec<String> {
    let needs = of_card(card, 0).into_iter();
    needs
        .filter(|need| need.takes_a_reply() || need.kind == Kind::Merge || need.dialog().is_some())
        .map(|need| need.digest())
        .collect()
}

/// Whether the card has a need now, or would by only waiting. Most have none, and a card outlives
/// many boards, so it remembers this.
pub(crate) fn can_have_needs(card: &Arc<Card>) -> bool {
    let find_out = || !of_card(card, i64::MAX).is_empty();
    *card.can_have_needs.get_or_init(find_out)
}

/// What a card asks of someone, before any turn is worked out.
fn of_card(card: &Arc<Card>, now: i64) -> Vec<Need> {
    let (row, task) = (card.row(), card.task());
    let need = |kind, since, exact| {
        Need::new(
            kind,
            &card.source,
            Subject::Card(card.clone()),
            since,
            exact,
        )
    };
    if card.is_call() {
        return Vec::from_iter((!card.answered).then(|| of_call(card)));
    }
    if matches!(card.column, Column::Charted | Column::Landed) {
        return Vec::new();
    }
    // A state began with the line that says so. Failing that, it is as old as we have seen it be.
    let since_line = |kind: Kind, verb: &str| match task {
        Some(task)
            if task.event_at > 0 && task.events.last().is_some_and(|line| line.verb == verb) =>
        {
            need(kind, task.event_at, true)
        }
        _ => need(kind, row.opened_at, false),
    };
    let of_key = |event: &Event| {
        let kind = match event.verb.as_str() {
            "blocked" => Kind::Blocked,
            _ => Kind::Question,
        };
        let subject = Subject::Key(card.clone(), event.clone().into());
        Need::new(kind, &card.source, subject, event.at, !event.may_be_older)
    };
    let mut needs: Vec<Need> = card.open_keys().map(of_key).collect();

    let of_its_state = match (card.column, card.badge, card.silence(now)) {
        _ if let Some((since, is_exact)) = prompt_since(card.agent(), card.pane()) => {
            Some(need(Kind::Prompt, since, is_exact))
        }
        (Column::AwaitingMerge, ..) if card.is_scout() => Some(since_line(Kind::Report, "done")),
        (Column::AwaitingMerge, ..) => Some(since_line(Kind::Merge, "done")),
        (_, Badge::Failed, _) => Some(since_line(Kind::Failed, "failed")),
        _ if !needs.is_empty() => None,
        (_, Badge::Blocked, _) if !task.is_some_and(has_been_unblocked) => {
            Some(since_line(Kind::Blocked, "blocked"))
        }
        // With its log in sight and no key open, it waits at a gate of its own validation.
        (_, Badge::Parked, _) if task.is_none() => {
            Some(since_line(Kind::Question, "needs-decision"))
        }
        (.., quiet) => quiet.map(|quiet| need(Kind::Silent, now - quiet, true)),
    };
    needs.splice(..0, of_its_state);
    needs
}

/// Since when an agent has been at a prompt, and whether that is exact.
fn prompt_since(agent: Option<&Activity>, pane: Option<&Pane>) -> Option<(i64, bool)> {
    match agent.filter(|it| it.dialog.is_some()) {
        Some(agent) => Some((agent.since, agent.since_exact)),
        None => pane
            .filter(|_| is_at_a_prompt(agent, pane))
            .map(|it| (it.since, it.since_exact)),
    }
}

/// For a task with no open key: its log has moved on from the line that its state still quotes.
fn has_been_unblocked(task: &Task) -> bool {
    let is_blocked = |line: &Event| line.verb == "blocked";
    task.events.iter().any(is_blocked) && !task.events.last().is_some_and(is_blocked)
}

fn of_call(card: &Arc<Card>) -> Need {
    let (subject, since) = (Subject::Card(card.clone()), card.row().opened_at);
    Need::new(
        Kind::Call,
        &card.source,
        subject,
        since,
        card.is_age_exact(),
    )
}

/// Those that are on none of the cards of the All tab.
fn of_home(home: &HomeView) -> impl Iterator<Item = Need> {
    let report = |card: &Arc<Card>| {
        let (subject, since) = (Subject::Card(card.clone()), card.row().opened_at);
        Need::new(Kind::Report, &card.source, subject, since, false)
    };
    home.landed_scouts
        .iter()
        .map(report)
        .chain(of_first_mate(home))
}

fn of_first_mate(home: &HomeView) -> Option<Need> {
    let report = home.report();
    let need = |kind, since, exact| Need::new(kind, &home.state, Subject::FirstMate, since, exact);
    match prompt_since(report.agent(FIRST_MATE), report.supervisor.as_ref()) {
        _ if !home.state.live => None,
        Some((since, is_exact)) => Some(need(Kind::Prompt, since, is_exact)),
        None => report.lapsed.then(|| need(Kind::Supervisor, 0, false)),
    }
}

impl Board {
    pub fn needs(&self, now: i64) -> Needs {
        let of_cards = self.all.with_needs().flat_map(|card| of_card(card, now));
        let of_homes = self.homes.iter().flat_map(|home| of_home(home));
        let all = of_cards.chain(of_homes).chain(self.loose_needs(now));
        let (mut later, mut waiting): (Vec<_>, Vec<_>) = all
            .filter(|need| !self.is_dismissed(need))
            .map(|need| self.with_turn(need, now))
            .partition(Need::is_later);
        for needs in [&mut waiting, &mut later] {
            needs.sort_by(|one, other| order(one).cmp(&order(other)));
        }
        Needs { waiting, later }
    }

    /// One home's needs, in no order, with those that are dismissed and so have not ended.
    /// `loose` is what [`Board::loose_needs`] gave.
    pub(crate) fn needs_of(&self, home: &HomeView, loose: &[Need], now: i64) -> Vec<Need> {
        let candidates = home.cards.iter().filter(|card| can_have_needs(card));
        let of_cards = candidates.flat_map(|card| of_card(card, now));
        let loose = loose
            .iter()
            .filter(|need| need.home.id == home.state.id)
            .cloned();
        let all = of_cards.chain(of_home(home)).chain(loose);
        all.map(|need| self.with_turn(need, now)).collect()
    }

    /// The calls that have been decided, and that their home still lists.
    pub(crate) fn decided_calls(home: &HomeView) -> impl Iterator<Item = Need> {
        home.cards.iter().filter(|card| card.answered).map(of_call)
    }

    /// The needs that are on no card: other agents at a prompt, words that have not been told,
    /// stops, and homes that cannot be seen.
    pub(crate) fn loose_needs(&self, now: i64) -> Vec<Need> {
        let at_a_prompt = self.others.iter().filter(|it| it.pane.status == "blocked");
        let prompts = at_a_prompt.map(|other| {
            let (pane, subject) = (&other.pane, Subject::Other(other.clone().into()));
            Need::new(
                Kind::Prompt,
                &other.seen_from,
                subject,
                pane.since,
                pane.since_exact,
            )
        });
        let undelivered = self
            .receipts
            .iter()
            .filter_map(|it| self.undelivered(it, now));
        prompts
            .chain(undelivered)
            .chain(self.stopped_needs(now))
            .chain(self.blind_needs(now))
            .collect()
    }

    fn undelivered(&self, receipt: &Arc<Receipt>, now: i64) -> Option<Need> {
        let telling = receipt.telling.as_ref()?;
        let patience = self.policy.patience_secs.max(LEAST_PATIENCE_SECS);
        let overdue_at = match telling.state {
            Told::Waiting => waiting::since(receipt) + patience,
            Told::Due | Told::UnderWay | Told::Queued => telling.at + patience,
            _ => telling.at,
        };
        if !telling::is_open(receipt) || now < overdue_at {
            return None;
        }
        let (home, subject) = (
            self.home(receipt.home())?,
            Subject::Receipt(receipt.clone()),
        );
        // Words about a matter that is over need no delivery.
        let is_overtaken =
            home.lists_all_of("in_flight") && check_still_needed(receipt.action(), home).is_err();
        if is_overtaken && receipt.action().verb.is_only_words() {
            return None;
        }
        Some(Need::new(
            Kind::Undelivered,
            &home.state,
            subject,
            receipt.created_at,
            true,
        ))
    }

    pub(crate) fn is_dismissed(&self, need: &Need) -> bool {
        let is_under = |key: String| self.dismissed.contains(&format!("{} {key}", need.home.id));
        need.can_be_dismissed()
            && !self.dismissed.is_empty()
            && (is_under(need.key()) || is_under(need.key_by_digest()))
    }

    /// Changes each time that the need comes back to the captain: after a reply that did not settle
    /// it, a refusal, the day until which it was put off, or the reset of its limit.
    pub(crate) fn round_of(&self, need: &Need, now: i64) -> String {
        let has_sent_it_away = |it: &&Arc<Receipt>| {
            need.kind == Kind::Call
                && need.is_decided_by(it.home(), it.action())
                && it.stage.is_done()
                && it.action().verb != Verb::Answer
                && it.created_at >= need.since.unwrap_or(0)
        };
        let refused = need.refused.as_ref().filter(|it| it.was_refused_later());
        let decision = (need.handled_by.as_ref().or(refused))
            .or_else(|| self.receipts.iter().find(has_sent_it_away));
        let until = need
            .card()
            .and_then(|card| card.hold())
            .map(|it| &*it.until);
        let has_reset = need
            .stoppage()
            .is_some_and(|it| (1..=now).contains(&it.halt.until));
        words::join(
            [
                decision.map(|it| it.id()),
                until,
                has_reset.then_some("reset"),
            ]
            .into_iter()
            .flatten(),
            " ",
        )
    }

    fn with_turn(&self, mut need: Need, now: i64) -> Need {
        let handled_by = self.handler(&need, now);
        let has_lapsed = need
            .home
            .report
            .as_ref()
            .is_some_and(|report| report.lapsed);
        let is_patient = |since: i64| now - since < self.policy.patience_secs;
        let is_first_mates = match handled_by {
            Some(receipt)
                if matches!(
                    receipt.stage.wait(),
                    Some(Wait::Undo { .. } | Wait::Reset { .. })
                ) =>
            {
                true
            }
            // It waits for its home, however long that takes.
            Some(receipt) if receipt.stage == Stage::Waiting(Wait::Host) && !need.home.live => true,
            Some(receipt) => is_patient(receipt.created_at),
            None => {
                need.starts_with_first_mate() && !has_lapsed && need.since.is_some_and(is_patient)
            }
        };
        need.turn = if is_first_mates {
            Turn::FirstMate
        } else {
            Turn::Captain
        };
        need.handled_by = handled_by.cloned();
        need.refused = self.refused_unseen(&need).cloned();
        need
    }

    /// Its latest decision, if that was refused after its author had stopped watching.
    fn refused_unseen(&self, need: &Need) -> Option<&Arc<Receipt>> {
        need.card()?;
        let mut receipts = self.receipts.iter();
        let latest = receipts.find(|it| need.is_decided_by(it.home(), it.action()))?;
        let is_from_a_board = latest.stage == Stage::Refused && latest.order.undo_secs.is_some();
        let is_to_this_need = latest.created_at >= need.since.unwrap_or(0);
        (is_to_this_need && (is_from_a_board || latest.was_refused_later())).then_some(latest)
    }

    fn handler(&self, need: &Need, now: i64) -> Option<&Arc<Receipt>> {
        if need.kind == Kind::Stopped {
            let tells_it_to_go_on = |it: &&Arc<Receipt>| {
                it.action().verb == Verb::Resume
                    && it.is_pending(now)
                    && it.home() == need.home.id
                    && it.action().tasks().any(|task| task == need.id())
            };
            return self.receipts.iter().find(tells_it_to_go_on);
        }
        let card = need.card()?;
        if need.kind == Kind::Call {
            let is_to_this_question = |it: &&Arc<Receipt>| {
                it.stage.wait().is_none() || it.created_at >= card.row().opened_at
            };
            return self.pending_decision(card, now).filter(is_to_this_question);
        }
        self.receipts.iter().find(|receipt| {
            let action = receipt.action();
            let decides_it = action.task == card.id()
                && action.verb != Verb::Press
                && action.need_digest() == Some(&need.digest());
            // Whoever has asked back about a merge is waiting for the answer.
            let asks_back = need.kind == Kind::Merge
                && action.verb == Verb::Message
                && action
                    .words()
                    .starts_with(&crate::words::opening_about(card.id()));
            (decides_it || asks_back)
                && (receipt.stage.is_done() || receipt.is_pending(now))
                && receipt.home() == card.home_id
                && receipt.created_at >= need.since.unwrap_or(0)
        })
    }
}

fn order(need: &Need) -> (Turn, Option<i64>, &str, &str) {
    (need.turn, need.since, need.label(), need.id())
}
