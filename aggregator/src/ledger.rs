//! The one owner of the fleet's state. Links write to it, and it publishes a [`Board`].

use crate::{
    Board, ServerLink,
    board::{Folder, is_current},
    locked,
};
use fleet_proto::{Bearings, HomeState, Link, Receipt, Report, Row, Scrub, now};
use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{
    sync::{Notify, watch},
    time::Instant,
};

/// The least time between two boards. It grows with the time that one takes to make.
const GAP: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Facts {
    homes: HashMap<String, Entry>,
    order: Vec<String>,
    pub(crate) receipts: Arc<Vec<Receipt>>,
    /// By who raised them.
    pub(crate) notices: BTreeMap<&'static str, Vec<String>>,
    pub(crate) server: Option<ServerLink>,
    pub(crate) bells: u64,
}

struct Entry {
    state: Arc<HomeState>,
    /// When its link last showed life. This changes too often to publish.
    heard: i64,
}

#[derive(Default)]
pub(crate) struct Ledger {
    facts: Mutex<Facts>,
    folder: Mutex<Folder>,
    changed: Notify,
    board: watch::Sender<Arc<Board>>,
}

impl Ledger {
    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Board>> {
        self.board.subscribe()
    }

    pub(crate) fn board(&self) -> Arc<Board> {
        self.board.borrow().clone()
    }

    pub(crate) async fn keep_publishing(self: Arc<Self>) {
        loop {
            self.changed.notified().await;
            let started = Instant::now();
            self.publish();
            tokio::time::sleep(
                GAP.max(12 * started.elapsed())
                    .min(Duration::from_millis(80)),
            )
            .await;
        }
    }

    pub(crate) fn publish(&self) {
        let mut folder = locked(&self.folder);
        let facts = locked(&self.facts);
        let states: Vec<_> = facts
            .order
            .iter()
            .filter_map(|id| Some(facts.homes.get(id)?.state.clone()))
            .collect();
        let (receipts, server, bells) = (facts.receipts.clone(), facts.server.clone(), facts.bells);
        let notices = facts
            .notices
            .values()
            .flatten()
            .map(|notice| fleet_proto::text::line(notice))
            .collect();
        drop(facts);
        self.board.send_replace(Arc::new(Board {
            receipts,
            notices,
            server,
            bells,
            ..folder.fold(&states)
        }));
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut Facts)) {
        change(&mut locked(&self.facts));
        self.changed.notify_one();
    }

    pub(crate) fn set_notices(&self, source: &'static str, notices: Vec<String>) {
        if locked(&self.facts)
            .notices
            .get(source)
            .map_or(&[][..], Vec::as_slice)
            != notices
        {
            self.change(|facts| drop(facts.notices.insert(source, notices)));
        }
    }

    pub(crate) fn state(&self, id: &str) -> Option<Arc<HomeState>> {
        locked(&self.facts)
            .homes
            .get(id)
            .map(|entry| entry.state.clone())
    }

    /// Adds or replaces a home. It shows once [`Ledger::set_order`] names it.
    pub(crate) fn put(&self, state: HomeState) {
        let entry = Entry {
            heard: if state.live { now() } else { state.last_seen },
            state: Arc::new(state),
        };
        self.change(|facts| drop(facts.homes.insert(entry.state.id.clone(), entry)));
    }

    /// Any home that is not named has gone.
    pub(crate) fn set_order(&self, order: Vec<String>) {
        self.change(|facts| {
            let mut old = std::mem::take(&mut facts.homes);
            facts.homes = order.iter().filter_map(|id| old.remove_entry(id)).collect();
            facts.order = order;
        });
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        locked(&self.facts).order.clone()
    }

    pub(crate) fn update(&self, id: &str, change: impl FnOnce(&mut HomeState)) {
        let mut facts = locked(&self.facts);
        let Some(entry) = facts.homes.get_mut(id) else {
            return;
        };
        let mut state = HomeState::clone(&entry.state);
        change(&mut state);
        if state.live || (entry.state.live && state.host.is_empty()) {
            entry.heard = now();
        }
        if entry.state.live != state.live {
            state.last_seen = entry.heard;
        }
        if is_current(&entry.state) && !is_current(&state) {
            state.current_at = entry.heard;
        }
        if state != *entry.state {
            entry.state = Arc::new(state);
            self.changed.notify_one();
        }
    }

    /// The link that carries these homes has shown life.
    pub(crate) fn heard<'a>(&self, ids: impl IntoIterator<Item = &'a String>) {
        let mut facts = locked(&self.facts);
        for id in ids {
            facts
                .homes
                .get_mut(id)
                .into_iter()
                .for_each(|entry| entry.heard = now());
        }
    }

    /// The home's cards stay, but are no longer live.
    pub(crate) fn set_link(&self, id: &str, link: Link, problem: &str) {
        self.update(id, |state| {
            (state.link, state.live, state.problem) =
                (link.into(), false, fleet_proto::text::line(problem))
        });
    }

    /// Takes a report from a collector, on whatever machine that ran.
    pub(crate) fn report(&self, id: &str, mut report: Report) {
        if report.filling && report.bearings.is_none() && report.failure.is_empty() {
            return;
        }
        report.scrub();
        report.shift(clock_offset(report.sent_at));
        report.sent_at = 0;
        self.update(id, |state| {
            let old = state.report.take().unwrap_or_default();
            if !state.live || (&old.revision, &old.failure) != (&report.revision, &report.failure) {
                let (deck, firstmate) = (edge_agent::VERSION, &report.revision);
                tracing::info!(
                    home = state.label,
                    deck,
                    firstmate,
                    failure = report.failure,
                    "home reported"
                );
            }
            carry_over(old, &mut report);
            // Decoding leaves spare room in every list, and a copy has none.
            (state.link, state.live, state.report) =
                (Link::Online.into(), true, Some(report.clone()));
            state.problem.clear();
        });
    }
}

/// How far our clock is ahead of one that just read `theirs`. Rounding and travel are not drift.
pub(crate) fn clock_offset(theirs: i64) -> i64 {
    Some(now().saturating_sub(theirs))
        .filter(|offset| theirs != 0 && offset.unsigned_abs() > 5)
        .unwrap_or(0)
}

/// A collector that has just started knows less than the last one did. No card should blink.
fn carry_over(old: Report, new: &mut Report) {
    let Some(rows) = &mut new.bearings else {
        if new.failure.is_empty() && new.behind.is_empty() {
            new.behind = "it has listed nothing yet".into();
        }
        (new.bearings, new.tasks, new.real_path) = (old.bearings, old.tasks, old.real_path);
        return;
    };
    if new.real_path.is_empty() {
        new.real_path = old.real_path;
    }
    let old = old.bearings.unwrap_or_default();
    carry_over_ages(&old, rows, new.backlog_at);
    let known: HashMap<_, _> = old
        .in_flight
        .iter()
        .map(|row| ((&row.owner, &row.id), row))
        .collect();
    for row in rows.in_flight.iter_mut().filter(|row| row.state.is_empty()) {
        if let Some((state, detail)) = known
            .get(&(&row.owner, &row.id))
            .map(|old| (old.state.clone(), old.detail.clone()))
        {
            (row.state, row.detail) = (state, detail);
        }
    }
}

/// A call is as old as anyone has known it to be.
fn carry_over_ages(old: &Bearings, new: &mut Bearings, backlog_at: i64) {
    let earlier = old.calls.iter().chain(&old.gates);
    let earlier: HashMap<_, &Row> = earlier.map(|it| ((&it.owner, &it.id), it)).collect();
    let later = new.gates.iter_mut().filter(|gate| gate.hold.is_some());
    for call in new.calls.iter_mut().chain(later) {
        let known = earlier.get(&(&call.owner, &call.id));
        let known = known.filter(|it| it.opened_at > 0 && it.digest == call.digest);
        match (known, &mut call.hold) {
            (_, Some(hold)) if hold.since_exact => {}
            (Some(known), Some(hold)) => {
                // Once answered and held again, it is another call in the same words.
                let same_call = known
                    .hold
                    .as_ref()
                    .filter(|it| it.receipts == hold.receipts);
                if known.opened_at <= call.opened_at
                    && (same_call.is_some() || known.hold.is_none())
                {
                    call.opened_at = known.opened_at;
                    hold.since_exact = same_call.is_some_and(|it| it.since_exact);
                }
            }
            (None, Some(_)) => {}
            // An older agent, or a parent's mirror, gives no age.
            (Some(known), None) => call.opened_at = known.opened_at,
            (None, None) if (1..now()).contains(&backlog_at) => call.opened_at = backlog_at,
            (None, None) => call.opened_at = now(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::tests::row;

    fn after(reports: impl IntoIterator<Item = Report>) -> Arc<Board> {
        let ledger = Ledger::default();
        ledger.put(HomeState {
            id: "h".into(),
            ..HomeState::default()
        });
        ledger.set_order(vec!["h".into()]);
        reports
            .into_iter()
            .for_each(|report| ledger.report("h", report));
        ledger.publish();
        ledger.board()
    }

    fn listing(rows: Bearings) -> Report {
        Report {
            bearings: Some(rows),
            ..Report::default()
        }
    }

    #[test]
    fn neither_a_failure_nor_a_cold_start_changes_a_card() {
        let task = |state: &str| {
            listing(Bearings {
                in_flight: vec![Row {
                    state: state.into(),
                    ..row("t")
                }],
                ..Bearings::default()
            })
        };
        for next in [
            Report {
                failure: "no jq".into(),
                ..Report::default()
            },
            Report {
                away: true,
                ..Report::default()
            },
            Report {
                filling: true,
                ..task("")
            },
        ] {
            let board = after([task("done"), next]);
            assert_eq!(
                (board.all[0].badge.word(), board.is_current()),
                ("awaits merge", false)
            );
        }
    }

    #[test]
    fn a_call_keeps_its_age_whatever_the_remote_clock_says() {
        let call = listing(Bearings {
            calls: vec![Row {
                title: "a\x1b[2Jb".into(),
                ..row("q")
            }],
            ..Bearings::default()
        });
        let tomorrow = now() + 86_400;
        let at = |age: i64| Report {
            sent_at: tomorrow,
            backlog_at: tomorrow - age,
            ..call.clone()
        };
        let board = after([at(7200), at(0)]);
        assert_eq!(
            (
                (now() - board.all[0].row().opened_at + 1800) / 3600,
                board.all[0].title()
            ),
            (2, "ab")
        );
    }
}
