//! Tells a home's first mate, and reads what it has done with the notes in its inbox.

use super::{Dispatcher, Situation};
use crate::locked;
use fleet_model::{
    HomeId,
    board::{Board, HomeView},
    receipts::{
        Step,
        telling::{self, Way},
        waiting,
    },
    words,
};
use fleet_proto::{Look, Outcome, Receipt, Tell, Typing, Via, look, now};
use futures_util::future::join_all;
use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

/// How long a home that is still connecting is waited for.
const CONNECTING_PATIENCE: Duration = Duration::from_secs(20);

/// For each home, the last look at its inbox.
pub(super) type Inboxes = Mutex<HashMap<HomeId, InboxLook>>;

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

/// What is typed to a first mate.
#[derive(Clone, Copy)]
enum Words {
    Whole,
    /// Only that a note waits in its inbox.
    Reminder,
}

impl Dispatcher {
    /// Leaves a note where there is an inbox, and types to the pane unless Firstmate wakes the
    /// first mate for that. Says too whether the pane was reached through the parent.
    pub(super) async fn tell(&self, receipt: &Receipt) -> (Outcome, bool) {
        let noted = self
            .try_way(&telling::way_to_inbox(receipt), receipt.id())
            .await;
        if noted.queued && !noted.woke_owner {
            let (reminded, through_parent) = self.try_pane(receipt, Words::Reminder, false).await;
            return (telling::after_reminding(&reminded), through_parent);
        }
        if !noted.not_tried || telling::is_in_inbox(receipt) {
            return (noted, false);
        }
        if waiting::is_behind(receipt, &self.hub.ledger.current().receipts) {
            let behind = Outcome::refused("earlier words for it are still to be typed");
            return (behind.with_typing(Typing::Waits), false);
        }
        self.try_pane(receipt, Words::Whole, false).await
    }

    /// As [`Self::tell`] for words that wait, but it types nothing.
    pub(super) async fn check_pane(&self, receipt: &Receipt) -> (Outcome, bool) {
        let words = match telling::is_in_inbox(receipt) {
            true => Words::Reminder,
            false => Words::Whole,
        };
        self.try_pane(receipt, words, true).await
    }

    async fn try_pane(
        &self,
        receipt: &Receipt,
        words: Words,
        only_checks: bool,
    ) -> (Outcome, bool) {
        let (id, text) = match words {
            Words::Whole => (receipt.id().to_owned(), words::for_first_mate(receipt)),
            Words::Reminder => (
                format!("{}-{}", receipt.id(), receipt.tries),
                words::INBOX_REMINDER.into(),
            ),
        };
        let tell = Tell {
            text,
            pane: self.hub.first_mate_pane(receipt.home()),
            only_checks,
        };
        let board = self.hub.ledger.current();
        let is_out_of_sight = board
            .home(receipt.home())
            .is_some_and(|it| it.state.via() == Via::FmOn);
        let mut result = (Outcome::not_tried("that home is not on the board"), false);
        for way in telling::ways_to_pane(receipt, &board, tell) {
            let outcome = self.try_way(&way, &id).await;
            if !outcome.not_tried {
                return (outcome, way.through_parent);
            }
            // A home that is in sight knows best why its first mate cannot be found.
            if !way.through_parent || is_out_of_sight || receipt.typing() == Typing::Unread {
                result = (outcome, way.through_parent);
            }
        }
        result
    }

    async fn try_way(&self, way: &Way, id: &str) -> Outcome {
        let has_connected = |board: &Arc<Board>| {
            board
                .home(&way.home)
                .is_none_or(|it| it.state.live || it.is_settled())
        };
        let mut boards = self.hub.ledger.subscribe();
        let _ = tokio::time::timeout(CONNECTING_PATIENCE, boards.wait_for(has_connected)).await;
        let board = self.hub.ledger.board();
        let (Some(home), Ok(route)) = (board.home(&way.home), self.hub.route(&way.home)) else {
            let which = if way.through_parent {
                "its parent"
            } else {
                "its home"
            };
            return Outcome::not_tried(format!("{which} cannot be reached"));
        };
        if !home.state.read_only.is_empty() {
            return Outcome::not_tried("it is reached through a home that takes no writes");
        }
        route.act(&way.action, id).await
    }

    pub(crate) async fn keep_reading_inboxes(self: Arc<Self>) {
        loop {
            self.read_inboxes().await;
            self.rest_between_looks(|it| telling::awaits_first_mate(it, now()))
                .await;
        }
    }

    /// Reads each inbox that holds an awaited note and may have changed.
    pub(crate) async fn read_inboxes(self: &Arc<Self>) {
        let board = self.hub.ledger.board();
        let mut awaited: BTreeMap<&str, Vec<&Receipt>> = BTreeMap::new();
        for receipt in board
            .receipts
            .iter()
            .filter(|it| telling::awaits_first_mate(it, now()))
        {
            awaited.entry(receipt.home()).or_default().push(receipt);
        }
        let homes = awaited
            .iter()
            .filter_map(|(id, receipts)| Some((board.home(id)?, receipts)));
        let live = homes.filter(|(home, _)| home.state.live);
        join_all(live.map(|(home, receipts)| self.read_inbox(home, receipts))).await;
    }

    async fn read_inbox(self: &Arc<Self>, home: &HomeView, awaited: &[&Receipt]) {
        let mut look = InboxLook {
            stamp: home.report().inbox_stamp,
            newest_note: awaited.iter().map(|it| it.updated_at).max().unwrap_or(0),
            at: now(),
            has_failed: false,
        };
        if locked(&self.inboxes)
            .get(&home.id())
            .is_some_and(|last| !look.is_due_after(last))
        {
            return;
        }
        let sight = self
            .hub
            .look(&home.state.id, Look::at(look::What::Inbox(true)))
            .await;
        look.has_failed = sight.is_err();
        for note in sight.unwrap_or_default().notes {
            let is_news = |it: &&Receipt| {
                it.id() == note.receipt && telling::after_reading(it, &note, now()).is_some()
            };
            if awaited.iter().any(is_news) {
                let id = note.receipt.clone();
                let read = move |at: Situation| {
                    Ok(telling::after_reading(at.receipt, &note, now())
                        .map_or(Step::Wait, Step::Store))
                };
                look.has_failed |= self.move_on(&id, None, read).await.is_err();
            }
        }
        locked(&self.inboxes).insert(home.id(), look);
    }
}
