//! The programs around the home. Each method is one step, and any step may come between any two.

use super::{
    Flaw,
    home::{FINISHED, Home, KEYS, Serial},
};
use crate::{
    board::{Board, BoardBuilder, Card, Facts},
    needs::tests::add_task,
    receipts::{Order, Receipt, Stage, Step},
    verbs::{About, Action},
};
use fleet_proto::{HomeState, Link, Outcome};
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
};

const ROUTES: [&str; 2] = ["ssh", "dial-in"];
/// Two front ends of one account, which share a database, and a team server with its own.
pub(super) const DATABASE_OF: [usize; 3] = [0, 0, 1];
pub(super) const SERVER: usize = 2;
/// A task that asks a question for as long as a schedule lasts.
pub(super) const WORKER: &str = "worker";

pub(super) struct Process {
    routes: [Arc<HomeState>; 2],
    builder: RefCell<BoardBuilder>,
    /// `None` once its routes or its receipts have changed.
    board: RefCell<Option<Rc<Board>>>,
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

/// What the author of an order had read.
#[derive(Clone, PartialEq)]
pub(super) enum Meant {
    Call(Serial),
    Commit(String),
    WorkersQuestion,
}

/// What the people at the front ends have done and been told.
#[derive(Default)]
pub(super) struct People {
    /// For each process and call, what its user last read.
    pub(super) read: HashMap<(usize, &'static str), Arc<Card>>,
    /// For each process, the merge that its user last read.
    pub(super) reviewed: HashMap<usize, About>,
    /// For each order that was accepted, what they had read.
    pub(super) meant: HashMap<String, Meant>,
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
    /// Such a database is full or locked, and takes no write.
    is_stuck: [bool; 2],
    /// The receipts of a deck on the team board, until the server has them.
    pub(super) unconfirmed: Vec<Arc<Receipt>>,
    pub(super) orders_to_server: Vec<Order>,
    pub(super) requests: Vec<Request>,
    pub(super) requests_made: usize,
    pub(super) people: People,
    /// The ids of the receipts, once for each time that the first mate heard of one.
    pub(super) told: Vec<String>,
    /// Each approval that was typed, with the head of the branch at that moment.
    pub(super) approved: Vec<(String, String)>,
    /// The receipts that were refused by a process which had not heard of the latest commit yet.
    pub(super) refused_from_behind: HashSet<String>,
}

pub(super) fn put(database: &mut Vec<Arc<Receipt>>, receipt: &Receipt) {
    database.retain(|it| it.id() != receipt.id());
    database.insert(0, receipt.clone().into());
}

fn route_to(home: &Home, id: &str) -> Arc<HomeState> {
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
    add_task(&mut route, FINISHED, "done", 5);
    route.into()
}

impl World {
    pub(super) fn new(seed: u64, flaw: Flaw) -> Self {
        let (mut random, now) = (fastrand::Rng::with_seed(seed), 1_000_000);
        let home = Home::new(random.bool(), now);
        Self {
            processes: DATABASE_OF.map(|_| Process {
                routes: ROUTES.map(|id| route_to(&home, id)),
                builder: RefCell::default(),
                board: RefCell::default(),
                jobs: Vec::new(),
                on_screen: Vec::new(),
            }),
            random,
            flaw,
            now,
            home,
            is_first_mate_ready: true,
            databases: Default::default(),
            is_stuck: [false; 2],
            unconfirmed: Vec::new(),
            orders_to_server: Vec::new(),
            requests: Vec::new(),
            requests_made: 0,
            people: People::default(),
            told: Vec::new(),
            approved: Vec::new(),
            refused_from_behind: HashSet::new(),
        }
    }

    fn board_of(&self, process: usize, routes: &[Arc<HomeState>]) -> Board {
        let facts = Facts {
            homes: routes.into(),
            receipts: self.databases[DATABASE_OF[process]].clone().into(),
            ..Facts::default()
        };
        self.processes[process]
            .builder
            .borrow_mut()
            .build(facts, self.now)
    }

    /// As in the programs, it is made again only when a fact has changed or it has expired.
    pub(super) fn board(&self, process: usize) -> Rc<Board> {
        let mut latest = self.processes[process].board.borrow_mut();
        latest.take_if(|board| board.expires_at().is_some_and(|at| at <= self.now));
        let make = || {
            let mut routes = self.processes[process].routes.clone();
            if self.flaw == Flaw::AnsweredJudgedByFirstRoute {
                let by_first = self.board_of(process, &routes[..1]);
                Arc::make_mut(&mut routes[0]).answered = by_first.homes[0].state.answered.clone();
            }
            self.board_of(process, &routes).into()
        };
        latest.get_or_insert_with(make).clone()
    }

    pub(super) fn can_store(&self, process: usize) -> bool {
        !self.is_stuck[DATABASE_OF[process]]
    }

    pub(super) fn take_any_step(&mut self) {
        self.now += self.random.i64(1..20);
        let (process, task) = (self.random.usize(..3), self.random.usize(..KEYS.len()));
        let (route, heads) = (self.random.usize(..2), self.random.bool());
        match self.random.u8(..134) {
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
            117..120 => self.resend_orders(),
            120..121 => self.home.commits += 1,
            121..124 => self.review(process),
            124..128 => self.approve(process),
            128..129 => self.is_stuck[DATABASE_OF[process]] = true,
            _ => self.is_stuck = [false; 2],
        }
    }

    /// One round in which nothing is lost and nothing new is asked. The first front end never comes
    /// back, so what it left is the other's to send.
    pub(super) fn take_healthy_round(&mut self) {
        self.now += 20;
        (self.is_first_mate_ready, self.is_stuck) = (true, [false; 2]);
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
            let stored = self.databases[DATABASE_OF[process]].clone();
            for receipt in stored.iter().filter(|it| it.awaits_undo()) {
                self.store(
                    process,
                    Step::Store(receipt.moved(Stage::Refused, "", self.now)),
                );
            }
        }
    }

    fn hear_from_home(&mut self, process: usize, route: usize) {
        let process = &mut self.processes[process];
        process.routes[route] = route_to(&self.home, ROUTES[route]);
        process.board.take();
    }

    fn lose_link(&mut self, process: usize, route: usize) {
        let process = &mut self.processes[process];
        let route = Arc::make_mut(&mut process.routes[route]);
        route.set_link(Link::Offline);
        route.live = false;
        process.board.take();
    }

    /// A step that cannot be stored is not taken.
    pub(super) fn store(&mut self, process: usize, step: Step) {
        match step.receipt() {
            Some(receipt) if self.can_store(process) => {
                put(&mut self.databases[DATABASE_OF[process]], receipt);
                for (other, database) in self.processes.iter().zip(DATABASE_OF) {
                    other
                        .board
                        .borrow_mut()
                        .take_if(|_| database == DATABASE_OF[process]);
                }
            }
            Some(_) if self.flaw == Flaw::SentThoughNotStored => {}
            _ => return,
        }
        match step {
            Step::Send(receipt) => self.processes[process].jobs.push(Job::ToSend(receipt)),
            Step::Tell(receipt) => self.processes[process].jobs.push(Job::ToTell(receipt)),
            Step::Wait | Step::Store(_) => {}
        }
    }
}
