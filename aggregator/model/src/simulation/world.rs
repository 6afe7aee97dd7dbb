//! The programs around the home. Each method is one step, and any step may come between any two.

use super::{
    Flaw,
    home::{Home, KEYS, Serial, serial},
};
use crate::{
    board::{Board, BoardBuilder, Card, Facts},
    receipts::{self, Step, telling},
    rules,
};
use fleet_proto::{
    Action, DecisionCard, HomeState, Link, Order, Outcome, Receipt, Stage, action::What,
};
use std::{collections::HashMap, sync::Arc};

const ROUTES: [&str; 2] = ["ssh", "dial-in"];
/// Two decks of one account, which share a database, and a team server with its own.
const DATABASE_OF: [usize; 3] = [0, 0, 1];
const SERVER: usize = 2;

pub(super) struct Process {
    routes: [HomeState; 2],
    /// The receipts that it is in the middle of.
    jobs: Vec<Job>,
}

enum Job {
    /// Stored as sending, and not yet sent.
    ToSend(Receipt),
    /// With the request's number, and the reply if that has come.
    Sent(Receipt, usize, Option<Outcome>),
    ToTell(Receipt),
    Told(Receipt),
}

impl Job {
    fn receipt(&self) -> &Receipt {
        let (Self::ToSend(it) | Self::Sent(it, ..) | Self::ToTell(it) | Self::Told(it)) = self;
        it
    }
}

/// It may arrive long after its sender has given up, or died.
struct Request {
    number: usize,
    action: Action,
    receipt: String,
}

pub(super) struct World {
    random: fastrand::Rng,
    flaw: Flaw,
    pub(super) now: i64,
    pub(super) home: Home,
    pub(super) processes: [Process; 3],
    pub(super) databases: [Vec<Receipt>; 2],
    /// The receipts of a deck on the team board, until the server has them.
    pub(super) team_outbox: Vec<Receipt>,
    orders_to_server: Vec<Order>,
    requests: Vec<Request>,
    requests_made: usize,
    /// For each process and call, what its user last read.
    read: HashMap<(usize, &'static str), Arc<Card>>,
    /// For each order that was accepted from a person, the question that they had read.
    pub(super) meant: HashMap<String, Serial>,
    /// The ids of the receipts, once for each time that the first mate heard of one.
    pub(super) told: Vec<String>,
}

fn put(database: &mut Vec<Receipt>, receipt: &Receipt) {
    database.retain(|it| it.id() != receipt.id());
    database.insert(0, receipt.clone());
}

impl World {
    pub(super) fn new(seed: u64, flaw: Flaw) -> Self {
        let (mut random, now) = (fastrand::Rng::with_seed(seed), 1_000_000);
        let home = Home::new(random.bool(), now);
        let route = |id: &str| HomeState {
            id: id.into(),
            label: "reef".into(),
            machine: "one".into(),
            link: Link::Online.into(),
            live: true,
            report: Some(home.report()),
            ..HomeState::default()
        };
        Self {
            processes: DATABASE_OF.map(|_| Process {
                routes: ROUTES.map(route),
                jobs: Vec::new(),
            }),
            random,
            flaw,
            now,
            home,
            databases: Default::default(),
            team_outbox: Vec::new(),
            orders_to_server: Vec::new(),
            requests: Vec::new(),
            requests_made: 0,
            read: HashMap::new(),
            meant: HashMap::new(),
            told: Vec::new(),
        }
    }

    fn board_of(&self, process: usize, routes: &[HomeState]) -> Board {
        let facts = Facts {
            homes: routes.iter().cloned().map(Arc::new).collect(),
            receipts: self.databases[DATABASE_OF[process]].clone().into(),
            ..Facts::default()
        };
        BoardBuilder::default().build(facts, self.now)
    }

    pub(super) fn board(&self, process: usize) -> Board {
        let mut routes = self.processes[process].routes.clone();
        if self.flaw == Flaw::AnsweredJudgedByFirstRoute {
            routes[0].answered = self.board_of(process, &routes[..1]).homes[0]
                .state
                .answered
                .clone();
        }
        self.board_of(process, &routes)
    }

    pub(super) fn take_any_step(&mut self) {
        self.now += self.random.i64(1..20);
        let (process, task) = (self.random.usize(..3), self.random.usize(..KEYS.len()));
        let (route, heads) = (self.random.usize(..2), self.random.bool());
        match self.random.u8(..100) {
            0..1 => self.home.ask(task, heads, self.now),
            1..7 if !self.home.is_held(task) => self.home.ask(task, heads, self.now),
            1..7 => self.hear_from_home(process, route),
            7..8 => self.home.withdraw(task),
            8..20 => self.hear_from_home(process, route),
            20..25 => self.lose_link(process, route),
            25..33 => drop(self.read_call(process, KEYS[task])),
            33..42 => self.answer_in_dialog(process, KEYS[task]),
            42..48 => self.answer_by_command(process, KEYS[task]),
            48..49 => self.cancel(process),
            49..52 => self.processes[process].jobs.clear(),
            52..60 => self.look_over_receipts(process),
            60..80 => self.carry_on(process, true),
            80..92 => self.pass_request(true),
            92..97 => self.pass_order(true),
            _ => self.resend_orders(),
        }
    }

    /// One round in which nothing is lost and nothing new is asked.
    pub(super) fn take_healthy_round(&mut self) {
        self.now += 20;
        self.resend_orders();
        while !self.orders_to_server.is_empty() {
            self.pass_order(false);
        }
        for process in 0..3 {
            self.hear_from_home(process, 0);
            self.look_over_receipts(process);
            while !self.processes[process].jobs.is_empty() || !self.requests.is_empty() {
                self.pass_request(false);
                self.carry_on(process, false);
            }
        }
    }

    fn hear_from_home(&mut self, process: usize, route: usize) {
        let route = &mut self.processes[process].routes[route];
        route.set_link(Link::Online);
        route.live = true;
        route.report = Some(self.home.report());
    }

    fn lose_link(&mut self, process: usize, route: usize) {
        let route = &mut self.processes[process].routes[route];
        route.set_link(Link::Offline);
        route.live = false;
    }

    fn call_on_board(&self, process: usize, key: &str) -> Option<Arc<Card>> {
        self.board(process).homes[0]
            .call(key)
            .filter(|call| !call.answered)
            .cloned()
    }

    fn read_call(&mut self, process: usize, key: &'static str) -> Option<Arc<Card>> {
        self.read
            .insert((process, key), self.call_on_board(process, key)?)
    }

    /// A dialog keeps the call that it opened with.
    fn answer_in_dialog(&mut self, process: usize, key: &'static str) {
        if let Some(call) = self.read.get(&(process, key)).cloned() {
            self.give_order(process, &call, serial(&call));
        }
    }

    /// A command names a call by its key, and is refused once if that has changed since it was
    /// read.
    fn answer_by_command(&mut self, process: usize, key: &'static str) {
        let (Some(call), Some(read)) = (
            self.call_on_board(process, key),
            self.read_call(process, key),
        ) else {
            return;
        };
        let is_known = rules::check_shown(&call, Some(&rules::question_id(&read))).is_ok();
        if is_known || self.flaw == Flaw::ShownNotChecked {
            self.give_order(process, &call, serial(&read));
        }
    }

    fn give_order(&mut self, process: usize, call: &Card, meant: Serial) {
        let answer = rules::answer_to(call, &DecisionCard::default(), "yes", true);
        let order = Order {
            id: format!("{:016x}", self.meant.len()),
            home: call.home_id.clone(),
            action: Some(Action::new(call.id(), What::Answer(answer))),
            hold: self.random.bool(),
        };
        if process != SERVER {
            self.meant.insert(order.id.clone(), meant);
            return self.admit(process, order);
        }
        let board = self.board(SERVER);
        if let Ok(receipt) =
            receipts::entrust(order.clone(), "dana", &self.team_outbox, &board, self.now)
        {
            self.meant.insert(order.id.clone(), meant);
            if self.flaw != Flaw::TeamOrderNotStored {
                put(&mut self.team_outbox, &receipt);
            }
            self.orders_to_server.push(order);
        }
    }

    fn admit(&mut self, process: usize, order: Order) {
        let mut stored = self.databases[DATABASE_OF[process]].clone();
        if stored.iter().any(|receipt| receipt.id() == order.id) {
            return;
        }
        if self.flaw == Flaw::OnlyHeldRivalsRefused {
            stored.retain(|receipt| receipt.stage() == Stage::Held);
        }
        let step = receipts::admit(order, "dana", &stored, &self.board(process), self.now);
        self.store(process, step);
    }

    fn store(&mut self, process: usize, step: Step) {
        if let Some(receipt) = step.receipt() {
            put(&mut self.databases[DATABASE_OF[process]], receipt);
        }
        match step {
            Step::Send(receipt) => self.processes[process].jobs.push(Job::ToSend(receipt)),
            Step::Tell(receipt) => self.processes[process].jobs.push(Job::ToTell(receipt)),
            Step::Wait | Step::Store(_) => {}
        }
    }

    fn cancel(&mut self, process: usize) {
        let mut stored = self.databases[DATABASE_OF[process]].iter();
        if let Some(cancelled) = stored.find_map(|it| receipts::cancel(it, "dana", self.now).ok()) {
            self.store(process, Step::Store(cancelled));
        }
    }

    fn look_over_receipts(&mut self, process: usize) {
        let board = self.board(process);
        for receipt in board.receipts.iter() {
            let mut jobs = self.processes.iter().flat_map(|process| &process.jobs);
            if !jobs.any(|job| job.receipt().id() == receipt.id()) {
                self.store(process, receipts::next(receipt, &board, self.now));
            }
        }
    }

    fn carry_on(&mut self, process: usize, may_fail: bool) {
        let jobs = &mut self.processes[process].jobs;
        let Some(index) = self.random.choice(0..jobs.len()) else {
            return;
        };
        let (job, board, now) = (jobs.remove(index), self.board(process), self.now);
        let next_job = match job {
            Job::ToSend(receipt) if !board.reaches(receipt.home()) => {
                return self.store(
                    process,
                    Step::Store(receipts::unsent(&receipt, "offline", now)),
                );
            }
            Job::ToSend(receipt) => {
                let action =
                    receipts::prepare(&receipt, &DecisionCard::default(), &board, now).unwrap();
                self.requests_made += 1;
                self.requests.push(Request {
                    number: self.requests_made,
                    action,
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
                self.told.push(receipt.id().into());
                Job::Told(receipt)
            }
            Job::Told(receipt) => {
                let receipt = telling::after_telling(&receipt, &Outcome::done("typed"), false, now);
                return self.store(process, Step::Store(receipt));
            }
        };
        self.processes[process].jobs.push(next_job);
    }

    fn is_lost(&mut self, may_fail: bool) -> bool {
        may_fail && self.random.u8(..4) == 0
    }

    fn pass_request(&mut self, may_fail: bool) {
        let Some(index) = self.random.choice(0..self.requests.len()) else {
            return;
        };
        let request = self.requests.remove(index);
        if self.is_lost(may_fail) {
            return;
        }
        let outcome = self
            .home
            .take_answer(&request.action, &request.receipt, self.flaw);
        if self.is_lost(may_fail) {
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

    fn pass_order(&mut self, may_fail: bool) {
        let Some(index) = self.random.choice(0..self.orders_to_server.len()) else {
            return;
        };
        let order = self.orders_to_server.remove(index);
        if self.is_lost(may_fail) {
            return;
        }
        self.admit(SERVER, order.clone());
        if !self.is_lost(may_fail) {
            self.team_outbox.retain(|receipt| receipt.id() != order.id);
        }
    }

    fn resend_orders(&mut self) {
        self.orders_to_server
            .extend(self.team_outbox.iter().filter_map(|it| it.order.clone()));
    }
}
