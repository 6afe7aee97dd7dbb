//! Reads what first mates have done with the notes in their inboxes.

use super::Dispatcher;
use crate::locked;
use fleet_model::{
    HomeId,
    board::HomeView,
    reads::{Read, ReadKind},
    receipts::{Receipt, Situation, Step, telling},
};
use fleet_proto::now;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex},
};
use tokio::task::JoinSet;

/// For each home, the last look at its inbox.
pub(super) type Looks = Mutex<HashMap<HomeId, InboxLook>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct InboxLook {
    stamp: u64,
    /// When the newest of the awaited notes last changed.
    newest_note: i64,
    at: i64,
    has_failed: bool,
}

impl InboxLook {
    /// Where the inbox's files are in sight, only a change earns a look.
    fn is_due_after(&self, last: &Self) -> bool {
        let rest = ((self.at - self.newest_note) / 4).clamp(10, 600);
        let is_blind = self.stamp == 0 || last.has_failed;
        (self.stamp, self.newest_note) != (last.stamp, last.newest_note)
            || (is_blind && self.at - last.at >= rest)
    }
}

impl Dispatcher {
    /// Each home is read by itself, so a slow one delays no other.
    pub(crate) async fn keep_reading_inboxes(self: Arc<Self>) {
        let (mut busy, mut jobs) = (HashSet::new(), JoinSet::new());
        loop {
            while let Some(Ok(home)) = jobs.try_join_next() {
                busy.remove(&home);
            }
            let known = self.hub.ledger.board().receipts.clone();
            for (home, look) in self.due_inboxes() {
                if busy.insert(home.clone()) {
                    jobs.spawn(self.clone().read_inbox(home, look));
                }
            }
            self.rest(&known, |it| telling::awaits_first_mate(it, now()))
                .await;
        }
    }

    pub(crate) async fn read_inboxes(self: &Arc<Self>) {
        let due = self.due_inboxes().into_iter();
        let reads: JoinSet<_> = due
            .map(|(home, look)| self.clone().read_inbox(home, look))
            .collect();
        reads.join_all().await;
    }

    /// Those that hold an awaited note and may have changed.
    fn due_inboxes(&self) -> Vec<(HomeId, InboxLook)> {
        let (board, now) = (self.hub.ledger.board(), now());
        let mut newest_notes: BTreeMap<&str, i64> = BTreeMap::new();
        for receipt in board
            .receipts
            .iter()
            .filter(|it| telling::awaits_first_mate(it, now))
        {
            let newest = newest_notes.entry(receipt.home()).or_default();
            *newest = receipt.updated_at.max(*newest);
        }
        let look_at = |home: &HomeView, newest_note| {
            let look = InboxLook {
                stamp: home.report().inbox_stamp,
                newest_note,
                at: now,
                has_failed: false,
            };
            let looks = locked(&self.inboxes);
            let is_due = looks
                .get(&home.id())
                .is_none_or(|last| look.is_due_after(last));
            (home.state.live && is_due).then(|| (home.id(), look))
        };
        let homes = newest_notes.into_iter();
        homes
            .filter_map(|(id, newest)| look_at(board.home(id)?, newest))
            .collect()
    }

    async fn read_inbox(self: Arc<Self>, home: HomeId, mut look: InboxLook) -> HomeId {
        let receipts = self.hub.ledger.board().receipts.clone();
        let awaited = receipts
            .iter()
            .filter(|it| it.home() == &*home && telling::awaits_first_mate(it, now()));
        let after = fleet_model::words::join(awaited.map(|it| it.id()), " ");
        let inbox = self
            .hub
            .read(
                &home,
                Read {
                    after,
                    ..Read::of_home(ReadKind::Inbox)
                },
            )
            .await;
        look.has_failed = inbox.is_err();
        for note in inbox.unwrap_or_default().notes {
            let (board, id) = (self.hub.ledger.board(), note.receipt.clone());
            // A home speaks only for its own notes.
            let receipt = board
                .receipt(&id)
                .filter(|it| board.is_same_home(it.home(), &home));
            if receipt.is_some_and(|it| telling::after_reading(it, &note, now()).is_some()) {
                let step = move |stored: &Receipt, at: Situation| {
                    telling::after_reading(stored, &note, at.now).map_or(Step::Wait, Step::Store)
                };
                look.has_failed |= self.move_on(&id, step).await.is_err();
            }
        }
        locked(&self.inboxes).insert(home.clone(), look);
        home
    }
}
