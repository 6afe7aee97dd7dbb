//! The steps by which processes carry receipts on, and messages pass between them.

use super::world::{Job, Request, SERVER, World};
use crate::receipts::{self, Awaits, Receipt, Step, telling, waiting};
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

    fn type_to_pane(&mut self, receipt: &Receipt) -> Outcome {
        if !self.is_first_mate_ready {
            return self.look_at_pane();
        }
        self.told.push(receipt.id().into());
        Outcome::done("typed")
    }

    pub(super) fn carry_on(&mut self, process: usize, may_fail: bool) {
        let jobs = &mut self.processes[process].jobs;
        let Some(index) = self.random.choice(0..jobs.len()) else {
            return;
        };
        let (job, board, now) = (jobs.remove(index), self.board(process), self.now);
        let next_job = match job {
            Job::ToSend(receipt) if !board.reaches(receipt.home()) => {
                let offline = Outcome::hindered(Hindrance::Unreachable, "offline");
                Job::Sent(receipt, 0, Some(offline))
            }
            Job::ToSend(receipt) if receipt.action().verb.is_only_words() => {
                let outcome = self.type_to_pane(&receipt);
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
                let outcome = self.type_to_pane(&receipt);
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
        if self.goes_wrong(may_fail) {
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
