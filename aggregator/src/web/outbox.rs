//! The orders of browsers, from the tap until they have a receipt.
//!
//! A decision waits here, and not in the page, so that it goes even if the phone is locked at once.

use super::{push, visitor::Visitor};
use crate::locked;
use fleet_model::{board::Board, words};
use fleet_proto::{Action, Order, Stage, now};
use std::{
    sync::{LazyLock, Mutex},
    time::Duration,
};
use tokio::{sync::watch, time::sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How long an order is remembered here, so that a late copy of its request does nothing.
const MEMORY_SECS: i64 = 3600;
/// How long a server that is stopping waits for its last sends.
const FLUSH_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, PartialEq)]
pub(super) enum Progress {
    /// It can still be undone.
    Waiting,
    Sending,
    Undone,
    /// From here on its receipt says how it stands.
    Taken,
    /// Nothing was sent, and there is no receipt.
    Failed(String),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) order: Order,
    pub(super) who: String,
    /// The page that it was given on.
    pub(super) page: String,
    pub(super) progress: Progress,
    pub(super) changed_at: i64,
}

impl Entry {
    pub(super) fn action(&self) -> &Action {
        static NONE: LazyLock<Action> = LazyLock::new(Action::default);
        self.order.action.as_ref().unwrap_or(&NONE)
    }

    /// Such as `answer reef/region`.
    pub(super) fn subject(&self, board: &Board) -> String {
        let (home, action) = (board.home(&self.order.home), self.action());
        let label = home.map_or("", |home| &home.state.label);
        let name = words::join([label, &action.task], "/");
        format!("{} {name}", action.verb())
    }

    pub(super) fn is_on_its_way(&self) -> bool {
        matches!(self.progress, Progress::Waiting | Progress::Sending)
    }

    /// Whether both decide the same call.
    pub(super) fn rivals(&self, other: &Order) -> bool {
        let call = |order: &Order| {
            let action = order
                .action
                .as_ref()
                .filter(|it| it.call_digest().is_some())?;
            Some((order.home.clone(), action.task.clone()))
        };
        self.is_on_its_way() && call(other).is_some() && call(other) == call(&self.order)
    }
}

#[derive(Default)]
pub(super) struct Outbox {
    /// Oldest first.
    entries: Mutex<Vec<Entry>>,
    changed: watch::Sender<()>,
    stopping: CancellationToken,
    senders: TaskTracker,
}

impl Outbox {
    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub(super) fn entries_of(&self, who: &str) -> Vec<Entry> {
        locked(&self.entries)
            .iter()
            .filter(|entry| entry.who == who)
            .cloned()
            .collect()
    }

    pub(super) fn progress(&self, id: &str, who: &str) -> Option<Progress> {
        let entries = locked(&self.entries);
        let entry = entries.iter().find(|it| it.order.id == id && it.who == who);
        entry.map(|it| it.progress.clone())
    }

    /// Sends the order after `wait_secs`, unless one with its id has been added before.
    pub(super) fn add(&self, visitor: &Visitor, order: Order, page: String, wait_secs: u32) {
        let (mut entries, who) = (locked(&self.entries), &visitor.member.grant.name);
        entries.retain(|it| {
            now() - it.changed_at < MEMORY_SECS || matches!(it.progress, Progress::Waiting)
        });
        if entries
            .iter()
            .any(|entry| entry.order.id == order.id && entry.who == *who)
        {
            return;
        }
        let entry = Entry {
            order,
            who: who.clone(),
            page,
            progress: Progress::Waiting,
            changed_at: now(),
        };
        entries.push(entry.clone());
        self.changed.send_replace(());
        self.senders
            .spawn(wait_and_send(visitor.clone(), entry, wait_secs));
    }

    /// False if the order no longer waits.
    pub(super) fn undo(&self, id: &str, who: &str) -> bool {
        self.move_on(
            id,
            who,
            |it| matches!(it, Progress::Waiting | Progress::Undone),
            Progress::Undone,
        )
    }

    fn move_on(&self, id: &str, who: &str, may_leave: fn(&Progress) -> bool, to: Progress) -> bool {
        let mut entries = locked(&self.entries);
        let is_it = |it: &&mut Entry| it.order.id == id && it.who == who && may_leave(&it.progress);
        let Some(entry) = entries.iter_mut().find(is_it) else {
            return false;
        };
        entry.progress = to;
        entry.changed_at = now();
        self.changed.send_replace(());
        true
    }

    pub(super) async fn flush(&self) {
        self.stopping.cancel();
        self.senders.close();
        let _ = tokio::time::timeout(FLUSH_PATIENCE, self.senders.wait()).await;
    }
}

async fn wait_and_send(visitor: Visitor, entry: Entry, wait_secs: u32) {
    let (outbox, id, who) = (&visitor.site.outbox, &entry.order.id, &entry.who);
    let wait = sleep(Duration::from_secs(wait_secs.into()));
    outbox.stopping.run_until_cancelled(wait).await;
    if !outbox.move_on(id, who, |it| *it == Progress::Waiting, Progress::Sending) {
        return;
    }
    let submitted = match visitor.renewed() {
        None => Err("the browser was unpaired".to_owned()),
        Some(visitor) => {
            let submitted = visitor.access().submit(entry.order.clone()).await;
            submitted.map_err(|error| error.to_string())
        }
    };
    let (progress, bad_news) = match submitted {
        Ok(receipt) if matches!(receipt.stage(), Stage::Refused | Stage::Unknown) => {
            (Progress::Taken, Some(words::outcome(&receipt)))
        }
        Ok(_) => (Progress::Taken, None),
        Err(why) => (
            Progress::Failed(why.clone()),
            Some(format!("not sent: {why}")),
        ),
    };
    outbox.move_on(id, who, |_| true, progress);
    if let Some(why) = bad_news {
        let subject = entry.subject(&visitor.view().board);
        tokio::spawn(push::report_failure(visitor, subject, why, entry.page));
    }
}
