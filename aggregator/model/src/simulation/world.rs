//! The programs around the home. Each method is one step, and any step may come between any two.

use super::{
    Flaw,
    home::{Home, KEYS, Serial},
};
use crate::{
    board::{Board, BoardBuilder, Card, Facts},
    needs::tests::add_task,
    receipts::{Order, Receipt, Step},
    verbs::Action,
};
use fleet_proto::{HomeState, Link, Outcome};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

const ROUTES: [&str; 2] = ["ssh", "dial-in"];
/// Two front ends of one account, which share a database, and a team server with its own.
pub(super) const DATABASE_OF: [usize; 3] = [0, 0, 1];
pub(super) const SERVER: usize = 2;
/// A task that asks a question for as long as a schedule lasts.
pub(super) const WORKER: &str = "worker";

pub(super) struct Process {
    routes: [HomeState; 2],
    /// The receipts that it is in the middle of.
    pub(super) jobs: Vec<Job>,
    /// The receipts as its user last saw them.
    pub(super) on_screen: Vec<Arc<Receipt>>,
}

pub(super) enum Job {
    /// Stored as sending, and not yet sent.
    ToSend(Receipt),
    /// With the request's number, and the reply if that has come.
    Sent(Receipt, usize, Option<Outcome>),
    ToTell(Receipt),
    /// With what came of the telling, which is not stored yet.
    Told(Receipt),
}

impl Job {
    pub(super) fn receipt(&self) -> &Receipt {
        let (Self::ToSend(it) | Self::Sent(it, ..) | Self::ToTell(it) | Self::Told(it)) = self;
        it
    }
}

/// It may arrive long after its sender has given up, or died.
pub(super) struct Request {
    pub(super) number: usize,
    pub(super) action: Action,
    pub(super) receipt: String,
}

/// What the people at the front ends have done and been told.
#[derive(Default)]
pub(super) struct People {
    /// For each process and call, what its user last read.
    pub(super) read: HashMap<(usize, &'static str), Arc<Card>>,
    /// For each order that was accepted, the call that they had read, if it decides one.
    pub(super) meant: HashMap<String, Option<Serial>>,
    /// For each order that was shown as waiting for an undo, until when. Send now ends that.
    pub(super) undo_until: HashMap<String, i64>,
    /// The orders of which they were told that nothing was sent.
    pub(super) taken_back: HashSet<String>,
}

pub(super) struct World {
    pub(super) random: fastrand::Rng,
    pub(super) flaw: Flaw,
    pub(super) now: i64,
    pub(super) home: Home,
    pub(super) is_first_mate_ready: bool,
    pub(super) processes: [Process; 3],
    pub(super) databases: [Vec<Arc<Receipt>>; 2],
    /// The receipts of a deck on the team board, until the server has them.
    pub(super) unconfirmed: Vec<Arc<Receipt>>,
    pub(super) orders_to_server: Vec<Order>,
    pub(super) requests: Vec<Request>,
    pub(super) requests_made: usize,
    pub(super) people: People,
    /// The ids of the receipts, once for each time that the first mate heard of one.
    pub(super) told: Vec<String>,
}

pub(super) fn put(database: &mut Vec<Arc<Receipt>>, receipt: &Receipt) {
    database.retain(|it| it.id() != receipt.id());
    database.insert(0, receipt.clone().into());
}

fn route_to(home: &Home, id: &str) -> HomeState {
    let mut route = HomeState {
        id: id.into(),
        label: "reef".into(),
        machine: "one".into(),
        link: Link::Online.into(),
        live: true,
        report: Some(home.report()),
        ..HomeState::default()
    };
    add_task(&mut route, WORKER, "needs-decision", 5);
    route
}

impl World {
    pub(super) fn new(seed: u64, flaw: Flaw) -> Self {
        let (mut random, now) = (fastrand::Rng::with_seed(seed), 1_000_000);
        let home = Home::new(random.bool(), now);
        Self {
            processes: DATABASE_OF.map(|_| Process {
                routes: ROUTES.map(|id| route_to(&home, id)),
                jobs: Vec::new(),
                on_screen: Vec::new(),
            }),
            random,
            flaw,
            now,
            home,
            is_first_mate_ready: true,
            databases: Default::default(),
            unconfirmed: Vec::new(),
            orders_to_server: Vec::new(),
            requests: Vec::new(),
            requests_made: 0,
            people: People::default(),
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
        match self.random.u8(..120) {
            0..1 => self.home.ask(task, heads, self.now),
            1..7 if !self.home.is_held(task) => self.home.ask(task, heads, self.now),
            1..7 => self.hear_from_home(process, route),
            7..8 => self.home.withdraw(task),
            8..20 => self.hear_from_home(process, route),
            20..25 => self.lose_link(process, route),
            25..33 => drop(self.read_call(process, KEYS[task])),
            33..42 => self.answer_in_dialog(process, KEYS[task]),
            42..48 => self.answer_by_command(process, KEYS[task]),
            48..51 => self.reply_to_worker(process),
            51..54 => self.withdraw(process),
            54..55 => self.send_now(process),
            55..58 => self.kill(process),
            58..61 => self.is_first_mate_ready = heads,
            61..75 => self.look_over_receipts(process),
            75..99 => self.carry_on(process, true),
            99..112 => self.pass_request(true),
            112..117 => self.pass_order(true),
            _ => self.resend_orders(),
        }
    }

    /// One round in which nothing is lost and nothing new is asked. The first front end never comes
    /// back, so what it left is the other's to send.
    pub(super) fn take_healthy_round(&mut self) {
        self.now += 20;
        self.is_first_mate_ready = true;
        self.kill(0);
        self.resend_orders();
        while !self.orders_to_server.is_empty() {
            self.pass_order(false);
        }
        for process in 1..3 {
            self.hear_from_home(process, 0);
            self.look_over_receipts(process);
            while !self.processes[process].jobs.is_empty() || !self.requests.is_empty() {
                self.pass_request(false);
                self.carry_on(process, false);
            }
        }
    }

    fn kill(&mut self, process: usize) {
        self.processes[process].jobs.clear();
        if self.flaw == Flaw::UndoWaitDiesWithItsProcess {
            for receipt in &mut self.databases[DATABASE_OF[process]] {
                if receipt.awaits_undo() {
                    *receipt = receipt
                        .moved(crate::receipts::Stage::Refused, "", self.now)
                        .into();
                }
            }
        }
    }

    fn hear_from_home(&mut self, process: usize, route: usize) {
        self.processes[process].routes[route] = route_to(&self.home, ROUTES[route]);
    }

    fn lose_link(&mut self, process: usize, route: usize) {
        let route = &mut self.processes[process].routes[route];
        route.set_link(Link::Offline);
        route.live = false;
    }

    pub(super) fn store(&mut self, process: usize, step: Step) {
        if let Some(receipt) = step.receipt() {
            put(&mut self.databases[DATABASE_OF[process]], receipt);
        }
        match step {
            Step::Send(receipt) => self.processes[process].jobs.push(Job::ToSend(receipt)),
            Step::Tell(receipt) => self.processes[process].jobs.push(Job::ToTell(receipt)),
            Step::Wait | Step::Store(_) => {}
        }
    }
}
