//! The truth: one home's backlog, its intake, and the branch of a finished task.

use super::Flaw;
use crate::{
    board::Card,
    rules::{self, Found, Intake},
    verbs::{Action, answer},
};
use fleet_proto::{Bearings, Change, Hold, Outcome, Report, Row, short_hash};

pub(super) const KEYS: [&str; 2] = ["gate", "region"];
/// A task that waits to be merged for as long as a schedule lasts.
pub(super) const FINISHED: &str = "finished";

/// Tells each asking from every other. The rules never see it.
pub(super) type Serial = u32;

/// A row carries its serial as its repo, which no rule reads.
pub(super) fn serial(call: &Card) -> Serial {
    call.row().repo.parse().unwrap()
}

#[derive(Default)]
struct Task {
    is_held: bool,
    serial: Serial,
    words: u32,
    held_at: i64,
    /// The ids of the receipts whose answers are recorded under it.
    records: Vec<String>,
    is_answered: bool,
}

/// One run of the intake.
pub(super) struct Record {
    pub(super) receipt: String,
    pub(super) question: Serial,
}

#[derive(Default)]
pub(super) struct Home {
    /// A late Firstmate stamps each hold with its time, and August's does not.
    is_late: bool,
    tasks: [Task; 2],
    askings: Serial,
    pub(super) records: Vec<Record>,
    /// How often the branch has moved.
    pub(super) commits: u32,
}

impl Home {
    pub(super) fn new(is_late: bool, now: i64) -> Self {
        let mut home = Self {
            is_late,
            ..Self::default()
        };
        (0..KEYS.len()).for_each(|task| home.ask(task, false, now));
        home
    }

    /// Holds the task. Only a question that has been answered is asked again in the same words.
    pub(super) fn ask(&mut self, task: usize, in_same_words: bool, now: i64) {
        self.askings += 1;
        let task = &mut self.tasks[task];
        if !(in_same_words && task.is_answered) {
            task.words = self.askings;
        }
        task.serial = self.askings;
        task.held_at = now;
        task.is_held = true;
        task.is_answered = false;
    }

    pub(super) fn head(&self) -> String {
        format!("{:040x}", self.commits)
    }

    pub(super) fn is_held(&self, task: usize) -> bool {
        self.tasks[task].is_held
    }

    pub(super) fn withdraw(&mut self, task: usize) {
        self.tasks[task].is_held = false;
    }

    pub(super) fn is_answered(&self, question: Serial) -> bool {
        self.records
            .iter()
            .any(|record| record.question == question)
    }

    pub(super) fn still_asks(&self, question: Serial) -> bool {
        self.tasks
            .iter()
            .any(|it| it.is_held && it.serial == question)
    }

    fn digest(&self, task: &Task) -> String {
        let stamp = if self.is_late { task.held_at } else { 0 };
        short_hash(&[&task.words.to_string(), &stamp.to_string()])
    }

    pub(super) fn report(&self) -> Report {
        let row = |(key, task): (&&str, &Task)| Row {
            id: (*key).into(),
            title: task.words.to_string(),
            repo: task.serial.to_string(),
            digest: self.digest(task),
            // August's holds are only as old as their row's date.
            opened_at: if self.is_late { task.held_at } else { 1 },
            hold: Some(Box::new(Hold {
                round: task.records.len() as u32 + 1,
                receipts: task.records.clone(),
                ..Hold::default()
            })),
            ..Row::default()
        };
        let held = KEYS
            .iter()
            .zip(&self.tasks)
            .filter(|(_, task)| task.is_held);
        Report {
            real_path: "/home".into(),
            changes: vec![Change {
                task: FINISHED.into(),
                head: self.head(),
                ..Change::default()
            }],
            bearings: Some(Bearings {
                calls: held.map(row).collect(),
                ..Bearings::default()
            }),
            ..Report::default()
        }
    }

    pub(super) fn take_answer(&mut self, action: &Action, receipt: &str, flaw: Flaw) -> Outcome {
        let index = KEYS.iter().position(|key| *key == action.task).unwrap();
        let task = &self.tasks[index];
        let found = Found {
            is_held: task.is_held,
            is_same_question: self.digest(task) == action.field("digest"),
            is_same_round: task.records.len() as u32 + 1 == answer::round(action),
            has_this_answer: flaw != Flaw::OwnRecordNotSought
                && task.records.iter().any(|it| it == receipt),
            is_stamped: self.is_late,
        };
        match rules::decide_intake(found, answer::releases(action)) {
            Intake::Refuse(refusal) => return Outcome::refused(refusal),
            Intake::AlreadyRecorded => {}
            Intake::Run => {
                let task = &mut self.tasks[index];
                task.records.push(receipt.into());
                task.is_held = false;
                task.is_answered = true;
                self.records.push(Record {
                    receipt: receipt.into(),
                    question: task.serial,
                });
            }
        }
        Outcome::done("closed")
    }
}
