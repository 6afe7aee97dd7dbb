//! The steps that people take at the front ends.

use super::{
    Flaw,
    home::{FINISHED, serial},
    world::{DATABASE_OF, Meant, SERVER, WORKER, World, put},
};
use crate::{
    board::Card,
    reads::Target,
    receipts::{self, Order, Receipt, Situation, Stage, Wait},
    rules,
    verbs::{About, Delivery, Fields, Verb},
};
use std::sync::Arc;

impl World {
    fn call_on_board(&self, process: usize, key: &str) -> Option<Arc<Card>> {
        self.board(process).homes[0]
            .call(key)
            .filter(|call| !call.answered)
            .cloned()
    }

    pub(super) fn read_call(&mut self, process: usize, key: &'static str) -> Option<Arc<Card>> {
        self.processes[process].on_screen = self.databases[DATABASE_OF[process]].clone();
        let call = self.call_on_board(process, key)?;
        self.people.read.insert((process, key), call)
    }

    /// A dialog keeps the call that it opened with.
    pub(super) fn answer_in_dialog(&mut self, process: usize, key: &'static str) {
        if let Some(call) = self.people.read.get(&(process, key)).cloned() {
            let (meant, undo_secs) = (Meant::Call(serial(&call)), Some(self.random.u32(..60)));
            self.give_order(process, Verb::Answer, About::Card(call), meant, undo_secs);
        }
    }

    /// A command names a call by its key, and is refused once if that has changed since it was
    /// read.
    pub(super) fn answer_by_command(&mut self, process: usize, key: &'static str) {
        let (Some(call), Some(read)) = (
            self.call_on_board(process, key),
            self.read_call(process, key),
        ) else {
            return;
        };
        let is_known = rules::check_shown(&call, Some(&rules::question_id(&read))).is_ok();
        if is_known || self.flaw == Flaw::ShownNotChecked {
            self.give_order(
                process,
                Verb::Answer,
                About::Card(call),
                Meant::Call(serial(&read)),
                None,
            );
        }
    }

    fn task_on_board(&self, process: usize, task: &str) -> About {
        let (board, target) = (self.board(process), Target::Task(task.into()));
        board
            .find(&board.homes[0].state.id, &target, self.now)
            .unwrap()
    }

    pub(super) fn reply_to_worker(&mut self, process: usize) {
        let (question, undo_secs) = (self.task_on_board(process, WORKER), self.random.u32(..60));
        self.give_order(
            process,
            Verb::Reply,
            question,
            Meant::WorkersQuestion,
            Some(undo_secs),
        );
    }

    pub(super) fn review(&mut self, process: usize) {
        let merge = self.task_on_board(process, FINISHED);
        self.people.reviewed.insert(process, merge);
    }

    pub(super) fn approve(&mut self, process: usize) {
        if let Some(merge) = self.people.reviewed.get(&process).cloned() {
            let shown = merge.card().unwrap().change().unwrap().head.clone();
            let undo_secs = Some(self.random.u32(..60));
            self.give_order(
                process,
                Verb::Approve,
                merge,
                Meant::Commit(shown),
                undo_secs,
            );
        }
    }

    fn give_order(
        &mut self,
        process: usize,
        verb: Verb,
        about: About,
        meant: Meant,
        undo_secs: Option<u32>,
    ) {
        let id = format!("{:016x}", self.people.meant.len());
        let given = Fields::from_iter([("text", &*id), ("close", "release")]);
        let order = Order {
            id: id.as_str().into(),
            home: about.home().id.as_str().into(),
            action: verb.build(&about, &given, self.now).unwrap(),
            may_wait_for_host: self.random.bool(),
            undo_secs,
        };
        if process != SERVER {
            // Else its author is told that nothing was sent.
            if self.can_store(process) {
                self.people.meant.insert(id, meant);
                self.admit(process, order);
            }
            return;
        }
        let board = self.board(SERVER);
        let at = Situation {
            pending: &self.unconfirmed,
            ..board.situation(self.now)
        };
        if let Ok(receipt) = receipts::entrust(order.clone(), "dana", at) {
            self.people.meant.insert(id, meant);
            if self.flaw != Flaw::TeamOrderNotStored {
                put(&mut self.unconfirmed, &receipt);
            }
            self.orders_to_server.push(order);
        }
    }

    pub(super) fn admit(&mut self, process: usize, order: Order) {
        let mut stored = self.databases[DATABASE_OF[process]].clone();
        if stored.iter().any(|receipt| receipt.order.id == order.id) {
            return;
        }
        if self.flaw == Flaw::OnlyHeldRivalsRefused {
            stored.retain(|receipt| receipt.stage.wait().is_some());
        }
        let board = self.board(process);
        let at = Situation {
            pending: &stored,
            ..board.situation(self.now)
        };
        let step = receipts::admit(order, "dana", at);
        if let Some(receipt) = step.receipt()
            && let Stage::Waiting(Wait::Undo { until }) = receipt.stage
        {
            self.people.undo_until.insert(receipt.id().into(), until);
        }
        self.store(process, step);
        self.processes[process].on_screen = self.databases[DATABASE_OF[process]].clone();
    }

    /// Uses a verb on a receipt that the screen shows as waiting, whichever front end gave it.
    fn move_on(&mut self, process: usize, verb: Verb) -> Option<Arc<Receipt>> {
        let Delivery::ReceiptStep(step) = verb.spec().delivery else {
            unreachable!()
        };
        let mut on_screen = self.processes[process].on_screen.iter();
        let seen = on_screen.find(|it| it.stage.wait().is_some());
        let seen = seen.filter(|_| self.can_store(process))?.clone();
        let board = self.board(process);
        let judged = match self.flaw {
            Flaw::UndoJudgedByTheScreen if verb == Verb::Withdraw => &seen,
            _ => board.receipt(seen.id())?,
        };
        self.store(
            process,
            step(judged, board.situation(self.now), "dana").ok()?,
        );
        Some(seen)
    }

    pub(super) fn withdraw(&mut self, process: usize) {
        if let Some(receipt) = self.move_on(process, Verb::Withdraw) {
            self.people.taken_back.insert(receipt.id().into());
        }
    }

    pub(super) fn send_now(&mut self, process: usize) {
        if let Some(receipt) = self.move_on(process, Verb::SendNow)
            && let Some(until) = self.people.undo_until.get_mut(receipt.id())
        {
            *until = self.now.min(*until);
        }
    }
}
