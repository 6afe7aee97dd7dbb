//! Tells true stories of a home, with restarts, gaps, changes of route and reports that are half
//! way, and holds the history to each.

use super::{Change, Happening, MatterKey, Tracker, outline::INTAKE_SECS};
use crate::{
    board::{
        Board, carry_over,
        tests::{home, row},
    },
    needs::tests::{NOW, call},
};
use fleet_proto::{Bearings, Event, HomeState, Link, Report, Row, Standing, Task, Via};
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug)]
enum Step {
    Say(&'static str),
    Land,
    Raise,
    PutOff,
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Telling {
    /// Nothing runs until the next step.
    Gap,
    Plainly,
    /// The log has its new line, and the state is still the old one. An answer is half recorded.
    HalfWay,
    /// With a cache that is this many looks old.
    Restart(usize),
    OtherRoute,
    Outage,
}

/// A matter as it truly is: its kind, its task, and which of that task's it is.
type Truth = (&'static str, String, u32);

#[derive(Clone, Default)]
struct Worker {
    log: Task,
    state: &'static str,
    asked: u32,
    has_landed: bool,
    /// The round of its call, and whether that is put off.
    call: Option<(u32, bool)>,
    rounds: u32,
}

impl Worker {
    fn take(&mut self, step: Step) {
        match step {
            Step::Raise if self.call.is_none() => {
                self.rounds += 1;
                self.call = Some((self.rounds, false));
            }
            Step::PutOff => self
                .call
                .iter_mut()
                .for_each(|(_, is_put_off)| *is_put_off ^= true),
            Step::Answer => self.call = None,
            Step::Land if self.state == "done" => self.has_landed = true,
            Step::Say(verb) if !self.has_landed => self.say(verb),
            _ => {}
        }
    }

    /// Each line has the same words, so that nothing can be told from those.
    fn say(&mut self, verb: &'static str) {
        let mut line = Event {
            verb: verb.into(),
            key: verb.into(),
            note: "the same words".into(),
            ..Event::default()
        };
        self.log.events = [self.log.events.last().cloned(), Some(line.clone())]
            .into_iter()
            .flatten()
            .collect();
        self.log.times_done += u32::from(verb == "done" && self.state != "done");
        self.log.times_failed += u32::from(verb == "failed" && self.state != "failed");
        match verb {
            "needs-decision" | "blocked" if self.log.open.iter().all(|it| it.key != verb) => {
                self.asked += 1;
                line.mark = self.asked.to_string();
                self.log.open.push(line);
            }
            "resolved" | "done" | "failed" => self.log.open.clear(),
            _ => {}
        }
        self.state = match verb {
            "needs-decision" => "parked",
            "resolved" if ["done", "failed"].contains(&self.state) => self.state,
            "resolved" => "working",
            state => state,
        };
    }

    fn matters(&self, id: &str) -> Vec<Truth> {
        let of_key = |key: &Event| {
            let kind = if key.verb == "blocked" {
                "blocked"
            } else {
                "question"
            };
            (kind, id.into(), key.mark.parse().unwrap())
        };
        let of_state = match self.state {
            _ if self.has_landed => Some(("landed", 1)),
            "done" => Some(("merge", self.log.times_done)),
            "failed" => Some(("failed", self.log.times_failed)),
            _ => None,
        };
        let of_call = self
            .call
            .map(|(round, _)| ("call", format!("{id}-call"), round));
        let of_state = of_state.map(|(kind, number)| (kind, id.into(), number));
        self.log
            .open
            .iter()
            .map(of_key)
            .chain(of_state)
            .chain(of_call)
            .collect()
    }
}

type Crew = BTreeMap<String, Worker>;

fn report_of(crew: &Crew) -> Report {
    let (mut rows, mut tasks) = (Bearings::default(), Vec::new());
    for (id, worker) in crew {
        if worker.has_landed {
            rows.landed.push(row(id));
        } else if !worker.state.is_empty() {
            rows.in_flight.push(Row {
                state: worker.state.into(),
                detail: "the same words".into(),
                ..row(id)
            });
            tasks.push(Task {
                id: id.clone(),
                kind: "ship".into(),
                ..worker.log.clone()
            });
        }
        if let Some((round, is_put_off)) = worker.call {
            let mut call = call(
                &format!("{id}-call"),
                &format!("a row with {is_put_off}"),
                NOW,
            );
            let hold = call.hold.as_mut().unwrap();
            hold.round = round;
            hold.set_standing(if is_put_off {
                Standing::Dated
            } else {
                Standing::Live
            });
            if is_put_off {
                &mut rows.gates
            } else {
                &mut rows.calls
            }
            .push(call);
        }
    }
    Report {
        bearings: Some(rows),
        tasks,
        ..Report::default()
    }
}

/// A deck, with what it stores.
struct Deck {
    state: HomeState,
    caches: Vec<Report>,
    tracker: Tracker,
    stored: BTreeSet<MatterKey>,
    history: Vec<Happening>,
    now: i64,
}

impl Deck {
    fn look(&mut self) {
        // Each board has a builder of its own, so only time tells the tracker to look again.
        self.now += 10;
        for event in self
            .tracker
            .advance(&Board::of([self.state.clone()]), self.now)
        {
            let is_first = match &event.change {
                Change::Began { .. } | Change::Found => self.stored.insert(event.key.clone()),
                Change::Ended { .. } | Change::Faded => self.stored.remove(&event.key),
                Change::Renamed(_, old) => {
                    self.stored.remove(old) && self.stored.insert(event.key.clone())
                }
                Change::Due { .. } => false,
            };
            self.history
                .extend(event.happening(self.now).filter(|_| is_first));
        }
    }

    fn hear(&mut self, mut report: Report) {
        carry_over(
            self.state.report.take().unwrap_or_default(),
            &mut report,
            self.now,
        );
        (self.state.report, self.state.live) = (Some(report), true);
        self.state.set_link(Link::Online);
        self.look();
    }

    fn lose_link(&mut self, link: Link) {
        self.state.set_link(link);
        self.state.live = false;
        self.look();
    }

    /// What a new collector says before it has all. An agent's reads the logs first, and one
    /// behind `fm-on.sh` reads them last.
    fn hear_a_cold_start(&mut self, whole: &Report) {
        let is_far = self.state.via() == Via::FmOn;
        let mut report = Report {
            filling: true,
            has_unread_logs: true,
            ..whole.clone()
        };
        report.tasks.retain(|_| !is_far);
        let mut unasked = report.clone();
        let rows = unasked.bearings.iter_mut().flat_map(|it| &mut it.in_flight);
        rows.for_each(|row| row.state.clear());
        self.hear(unasked);
        if is_far {
            let rows = report.bearings.iter_mut().flat_map(|it| &mut it.in_flight);
            rows.for_each(|row| row.is_unconfirmed = true);
            self.hear(Report {
                filling: false,
                ..report
            });
        }
    }

    fn hear_half(&mut self, whole: &Report) {
        let (mut report, old) = (
            whole.clone(),
            self.state.report.clone().unwrap().bearings.unwrap(),
        );
        let rows = report.bearings.as_mut().unwrap();
        for row in &mut rows.in_flight {
            let last = old.in_flight.iter().find(|it| it.id == row.id);
            row.state = last.map(|it| it.state.clone()).unwrap_or_default();
        }
        for mut call in old.calls {
            if rows.holds().all(|it| it.id != call.id) {
                call.hold.as_mut().unwrap().round += 1;
                rows.calls.push(call);
            }
        }
        self.hear(report);
    }

    fn tell(&mut self, whole: Report, telling: Telling, was_running: bool) {
        match telling {
            Telling::HalfWay if was_running => self.hear_half(&whole),
            Telling::Outage => self.lose_link(Link::Offline),
            Telling::OtherRoute => {
                let is_far = self.state.via() == Via::FmOn;
                self.state
                    .set_via(if is_far { Via::Agent } else { Via::FmOn });
            }
            _ => {}
        }
        if !was_running || matches!(telling, Telling::Restart(_)) {
            let age = if let Telling::Restart(age) = telling {
                age
            } else {
                0
            };
            self.state.report = self.caches.iter().rev().nth(age).cloned();
            self.tracker = Tracker::resume([("h".into(), self.stored.iter().cloned().collect())]);
            self.lose_link(Link::Connecting);
        }
        if !was_running || !matches!(telling, Telling::Plainly | Telling::HalfWay) {
            self.hear_a_cold_start(&whole);
        }
        for _ in 0..=INTAKE_SECS / 10 {
            self.hear(whole.clone());
        }
        self.caches.extend(self.state.report.clone());
    }
}

fn steps() -> impl Strategy<Value = Vec<(String, Step, Telling)>> {
    let verbs = [
        "working",
        "needs-decision",
        "blocked",
        "resolved",
        "done",
        "failed",
    ];
    let others = [Step::Land, Step::Raise, Step::PutOff, Step::Answer];
    let steps: Vec<Step> = verbs.map(Step::Say).into_iter().chain(others).collect();
    use Telling::*;
    let tellings = vec![
        Gap,
        Plainly,
        HalfWay,
        HalfWay,
        Restart(0),
        Restart(2),
        OtherRoute,
        Outage,
    ];
    let one = (
        "[ab]",
        prop::sample::select(steps),
        prop::sample::select(tellings),
    );
    prop::collection::vec(one, 1..30)
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn the_history_has_each_beginning_and_end_once_and_nothing_else(story in steps(), has_gaps: bool) {
        let mut deck = Deck {
            state: home("h", Bearings::default()),
            caches: Vec::new(),
            tracker: Tracker::default(),
            stored: BTreeSet::new(),
            history: Vec::new(),
            now: NOW,
        };
        deck.look();
        let (mut crew, mut was_running) = (Crew::new(), true);
        let [mut happened, mut seen, mut standing]: [BTreeSet<Truth>; 3] = Default::default();
        for (id, step, telling) in story {
            crew.entry(id).or_default().take(step);
            let matters = crew.iter().flat_map(|(id, worker)| worker.matters(id));
            let matters: BTreeSet<Truth> = matters.collect();
            happened.extend(matters.clone());
            let is_running = !has_gaps || telling != Telling::Gap;
            if is_running {
                deck.tell(report_of(&crew), telling, was_running);
                seen.extend(matters.clone());
                standing = matters;
            }
            was_running = is_running;
        }
        let named = happened.iter().map(|(kind, task, _)| (*kind, task.as_str()));
        let told = deck.history.iter().map(|it| (it.kind.as_str(), it.task.as_str()));
        for (kind, task) in named.chain(told).collect::<BTreeSet<_>>() {
            let count = |all: &BTreeSet<Truth>| all.iter().filter(|it| (it.0, &*it.1) == (kind, task)).count();
            let lines = |ended| deck.history.iter().filter(|it| (&*it.kind, &*it.task, it.ended) == (kind, task, ended)).count();
            // What began and ended in a gap may be missing. Without gaps the two are equal.
            prop_assert!((count(&seen)..=count(&happened)).contains(&lines(false)), "{kind} {task} began {} times", lines(false));
            let ends = match kind {
                "call" | "question" | "blocked" => lines(false) - count(&standing),
                _ => 0,
            };
            prop_assert_eq!(lines(true), ends, "the ends of {} {}", kind, task);
        }
    }
}
