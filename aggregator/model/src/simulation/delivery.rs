//! The steps by which processes carry receipts on, and messages pass between them.

use super::{
    Flaw,
    world::{Job, Request, SERVER, World},
};
use crate::{
    receipts::{self, Awaits, Receipt, Stage, Step, telling, waiting},
    rules,
    verbs::Verb,
};
use fleet_proto::{DecisionCard, Hindrance, Outcome, Typing};

impl World {
    pub(super) fn look_over_receipts(&mut self, process: usize) {
        for receipt in self.board(process).receipts.iter().rev() {
            let mut jobs = self.processes.iter().flat_map(|process| &process.jobs);
            if jobs.any(|job| job.receipt().id() == receipt.id())
                || !receipt.needs_a_courier(self.now)
            {
                continue;
            }
            let board = self.board(process);
            let step = match receipts::next(receipt, board.situation(self.now)) {
                Step::Wait if receipt.awaits() != Awaits::Nothing => {
                    waiting::after_check(receipt, &self.look_at_pane(), false, &board, self.now)
                }
                step => step,
            };
            if step.receipt().is_some_and(|it| it.stage == Stage::Refused)
                && board.homes[0].report().changes[0].head != self.home.head()
            {
                self.refused_from_behind.insert(receipt.id().into());
            }
            self.store(process, step);
        }
    }

    fn look_at_pane(&self) -> Outcome {
        let typing = if self.is_first_mate_ready {
            Typing::Ready
        } else {
            Typing::Waits
        };
        Outcome::refused("only looked").with_typing(typing)
    }

    fn type_to_pane(&mut self, receipt: &Receipt, may_fail: bool) -> Outcome {
        let (action, head) = (receipt.action(), self.home.head());
        let is_approval = action.verb == Verb::Approve;
        if let Err(moved) = rules::check_head(action.field("head"), &head)
            && is_approval
            && self.flaw != Flaw::HeadNotChecked
        {
            return Outcome::refused(moved);
        }
        if !self.is_first_mate_ready {
            return self.look_at_pane();
        }
        // An agent that dies or opens a dialog in mid-send may have the words, or may not.
        let is_cut_short = self.goes_wrong(may_fail);
        if !is_cut_short || self.random.bool() {
            self.told.push(receipt.id().into());
            self.approved
                .extend(is_approval.then(|| (receipt.id().into(), head)));
        }
        match is_cut_short {
            true if self.flaw == Flaw::UnsureWordsTypedAgain => {
                Outcome::refused("it went away").with_typing(Typing::Waits)
            }
            true => Outcome::unknown("it went away"),
            false => Outcome::done("typed"),
        }
    }

    pub(super) fn carry_on(&mut self, process: usize, may_fail: bool) {
        let jobs = &mut self.processes[process].jobs;
        let Some(index) = self.random.choice(0..jobs.len()) else {
            return;
        };
        let (job, board, now) = (jobs.remove(index), self.board(process), self.now);
        let next_job = match job {
            // An outcome is kept until it can be stored.
            Job::Sent(..) | Job::Told(_) if !self.can_store(process) => job,
            Job::ToSend(receipt) if !board.reaches(receipt.home()) => {
                let offline = Outcome::hindered(Hindrance::Unreachable, "offline");
                Job::Sent(receipt, 0, Some(offline))
            }
            Job::ToSend(receipt) if receipt.action().verb.is_only_words() => {
                let outcome = self.type_to_pane(&receipt, may_fail);
                Job::Told(telling::after_first_try(&receipt, &outcome, false, now))
            }
            Job::ToSend(receipt) => {
                self.requests_made += 1;
                self.requests.push(Request {
                    number: self.requests_made,
                    action: receipts::prepare(&receipt, &DecisionCard::default(), &board).unwrap(),
                    receipt: receipt.id().into(),
                });
                Job::Sent(receipt, self.requests_made, None)
            }
            Job::Sent(receipt, number, None) if may_fail && self.random.bool() => {
                Job::Sent(receipt, number, None)
            }
            Job::Sent(receipt, _, reply) => {
                let outcome = reply.unwrap_or_else(|| Outcome::unknown("no reply"));
                let receipt = receipts::after_sending(&receipt, &outcome, &board, now);
                return self.store(process, telling::start(receipt, now));
            }
            Job::ToTell(receipt) => {
                let outcome = self.type_to_pane(&receipt, may_fail);
                Job::Told(telling::after_telling(&receipt, &outcome, false, now))
            }
            Job::Told(receipt) => return self.store(process, Step::Store(receipt)),
        };
        self.processes[process].jobs.push(next_job);
    }

    fn goes_wrong(&mut self, may_fail: bool) -> bool {
        may_fail && self.random.u8(..5) == 0
    }

    pub(super) fn pass_request(&mut self, may_fail: bool) {
        let Some(index) = self.random.choice(0..self.requests.len()) else {
            return;
        };
        let request = self.requests.remove(index);
        if self.goes_wrong(may_fail) {
            return;
        }
        let outcome = match self.goes_wrong(may_fail) {
            true => Outcome::hindered(Hindrance::Busy, "the intake is taken"),
            false => self
                .home
                .take_answer(&request.action, &request.receipt, self.flaw),
        };
        if self.goes_wrong(may_fail) {
            return;
        }
        for job in self
            .processes
            .iter_mut()
            .flat_map(|process| &mut process.jobs)
        {
            if let Job::Sent(_, number, reply) = job
                && *number == request.number
            {
                *reply = Some(outcome.clone());
            }
        }
    }

    pub(super) fn pass_order(&mut self, may_fail: bool) {
        let Some(index) = self.random.choice(0..self.orders_to_server.len()) else {
            return;
        };
        let order = self.orders_to_server.remove(index);
        if self.goes_wrong(may_fail) || !self.can_store(SERVER) {
            return;
        }
        self.admit(SERVER, order.clone());
        if !self.goes_wrong(may_fail) {
            self.unconfirmed
                .retain(|receipt| receipt.order.id != order.id);
        }
    }

    pub(super) fn resend_orders(&mut self) {
        let orders = self.unconfirmed.iter().map(|it| it.order.clone());
        self.orders_to_server.extend(orders);
    }
}
