//! Turns the stream of boards into the updates that one viewer is owed.

use fleet_model::{access::Grant, board::Board, receipts::Receipt};
use fleet_proto::{Roster, update};
use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    sync::Arc,
};
use tokio::sync::watch;

enum Due {
    Home(usize),
    Receipt(usize),
    Roster(Roster),
}

/// What one viewer has been sent. It is asked for more only when the viewer has room, so a stalled
/// one holds a single board and delays nobody.
pub struct Feed {
    grant: Grant,
    /// Of the keys of this viewer's dismissals.
    prefix: String,
    boards: watch::Receiver<Arc<Board>>,
    board: Arc<Board>,
    due: VecDeque<Due>,
    roster: Option<Roster>,
}

impl Feed {
    pub(crate) fn new(
        grant: Grant,
        prefix: String,
        mut boards: watch::Receiver<Arc<Board>>,
    ) -> Self {
        boards.mark_changed();
        Self {
            grant,
            prefix,
            boards,
            board: Arc::default(),
            due: VecDeque::new(),
            roster: None,
        }
    }

    pub async fn next(&mut self) -> Option<update::What> {
        loop {
            return Some(match self.due.pop_front() {
                Some(Due::Home(index)) => update::What::Home(
                    self.grant
                        .view_of_home(&self.board.homes[index].state, &self.board),
                ),
                Some(Due::Receipt(index)) => {
                    let seen = self
                        .grant
                        .view_of_receipt(&self.board.receipts[index], &self.board);
                    update::What::Receipt((&seen).into())
                }
                Some(Due::Roster(roster)) => update::What::Roster(roster),
                None => {
                    self.boards.changed().await.ok()?;
                    self.compare();
                    continue;
                }
            });
        }
    }

    fn compare(&mut self) {
        let board = self.boards.borrow_and_update().clone();
        let sent = std::mem::replace(&mut self.board, board.clone());
        let sees = |index: &usize| self.grant.sees(&board.homes[*index].state);
        let visible = || (0..board.homes.len()).filter(sees);
        let changed = changed_in_place(&sent, &board);
        if let Some(changed) = &changed {
            self.due
                .extend(changed.iter().copied().filter(sees).map(Due::Home));
        } else {
            let known: HashSet<u64> = sent.homes.iter().map(|home| home.revision).collect();
            let news = visible().filter(|index| !known.contains(&board.homes[*index].revision));
            self.due.extend(news.map(Due::Home));
        }
        if !Arc::ptr_eq(&sent.receipts, &board.receipts) {
            let known: HashMap<&str, &Arc<Receipt>> = sent
                .receipts
                .iter()
                .map(|receipt| (receipt.id(), receipt))
                .collect();
            let news = |(_, receipt): &(usize, &Arc<Receipt>)| {
                known.get(receipt.id()) != Some(receipt) && self.grant.sees_receipt(receipt, &board)
            };
            self.due.extend(
                board
                    .receipts
                    .iter()
                    .enumerate()
                    .filter(news)
                    .map(|(index, _)| Due::Receipt(index)),
            );
        }
        let is_same =
            sent.notices == board.notices && Arc::ptr_eq(&sent.dismissed, &board.dismissed);
        if self.roster.is_none() || changed.is_none() || !is_same {
            let dismissed = board
                .dismissed
                .iter()
                .filter_map(|it| it.strip_prefix(&self.prefix));
            let dismissed: BTreeSet<String> = dismissed.map(String::from).collect();
            let roster = Roster {
                ids: visible()
                    .map(|index| board.homes[index].state.id.clone())
                    .collect(),
                notices: if self.grant.is_limited() {
                    Vec::new()
                } else {
                    board.notices.clone()
                },
                dismissed: Vec::from_iter(dismissed),
                first_mate_secs: board.policy.patience_secs as u32,
                wake_owner: board.policy.tells_first_mate,
            };
            if self.roster.replace(roster.clone()).as_ref() != Some(&roster) {
                self.due.push_back(Due::Roster(roster));
            }
        }
    }
}

/// The places of the homes that differ, or `None` if the tabs themselves do.
///
/// This runs for every viewer at every change, so it does not look into a home that is the same.
fn changed_in_place(old: &Board, new: &Board) -> Option<Vec<usize>> {
    if old.homes.len() != new.homes.len() {
        return None;
    }
    let pairs = old.homes.iter().zip(&new.homes).enumerate();
    pairs
        .filter(|(_, (old, new))| !Arc::ptr_eq(old, new))
        .map(|(index, (old, new))| {
            (old.state.id == new.state.id && old.state.label == new.state.label).then_some(index)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Ledger;
    use fleet_proto::HomeState;
    use futures_util::FutureExt;
    use proptest::prelude::*;

    /// By id, each home's label and round trip.
    fn homes() -> impl Strategy<Value = std::collections::BTreeMap<String, (String, u32)>> {
        prop::collection::btree_map("[abc]", ("[xy]", 0..2u32), 0..4)
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_viewer_gets_the_homes_that_it_may_see_and_nothing_when_none_changed(
            allowed in prop::collection::vec("[ab]", 0..2),
            steps in prop::collection::vec((homes(), any::<bool>()), 1..12),
        ) {
            let role = fleet_model::access::Role::Captain;
            let token = Grant { name: "n".into(), role, homes: allowed, ..Grant::default() };
            let ledger = Ledger::default();
            let mut feed = Feed::new(token.clone(), String::new(), ledger.subscribe());
            let (mut shown, mut order) = (HashMap::new(), None);
            for (homes, viewer_has_room) in steps {
                for (id, (label, trip)) in homes.clone() {
                    if !ledger.has(&id) {
                        ledger.put(HomeState { id: id.clone(), ..HomeState::default() });
                    }
                    ledger.update(&id, |home| (home.label, home.round_trip_ms) = (label, trip));
                }
                ledger.set_order(homes.into_keys().collect());
                ledger.publish();
                if !viewer_has_room {
                    continue;
                }
                while let Some(Some(update)) = feed.next().now_or_never() {
                    match update {
                        update::What::Home(home) => {
                            prop_assert!(token.sees(&home));
                            shown.insert(home.id.clone(), home);
                        }
                        update::What::Roster(roster) => {
                            prop_assert_ne!(order.as_ref(), Some(&roster.ids));
                            shown.retain(|id, _| roster.ids.contains(id));
                            order = Some(roster.ids);
                        }
                        update::What::Receipt(_) => prop_assert!(false),
                    }
                }
                let board = ledger.board();
                let states = board.homes.iter().map(|home| &*home.state);
                let owed = states.filter(|home| token.sees(home));
                prop_assert!(order.as_ref().unwrap().iter().map(|id| &shown[id]).eq(owed));
                ledger.publish();
                prop_assert!(feed.next().now_or_never().is_none());
            }
        }
    }
}
