//! The cards of the All tab, on which each task is one card however many homes list it.

use super::{Card, Column};
use crate::needs::can_have_needs;
use std::{collections::HashMap, sync::Arc};

/// One home's cards on the tab. It lasts for as long as that home does not change, so a new board
/// takes no time for each card.
pub(super) struct Share {
    cards: Vec<Arc<Card>>,
    with_needs: Vec<Arc<Card>>,
    answered: usize,
}

impl Share {
    pub(super) fn of_home(cards: &[Arc<Card>]) -> Arc<Self> {
        fn order(card: &Card) -> (bool, &str, &str) {
            (card.is_mirror(), &card.home, card.id())
        }
        let mut cards = cards.to_vec();
        cards.retain(|card| card.column != Column::Landed);
        cards.sort_by(|one, other| order(one).cmp(&order(other)));
        Self::of(cards)
    }

    fn of(cards: Vec<Arc<Card>>) -> Arc<Self> {
        Arc::new(Self {
            with_needs: cards
                .iter()
                .filter(|it| can_have_needs(it))
                .cloned()
                .collect(),
            answered: cards.iter().filter(|it| it.answered).count(),
            cards,
        })
    }

    fn fold_keys(&self) -> impl Iterator<Item = u64> {
        self.cards.iter().flat_map(|card| card.fold_keys).flatten()
    }
}

/// Counts the cards that have each fold key, and so knows whether any two are one task.
#[derive(Default)]
pub(super) struct KeyCounts {
    by_key: HashMap<u64, u32>,
    total: usize,
}

impl KeyCounts {
    pub(super) fn add(&mut self, share: &Share) {
        for key in share.fold_keys() {
            *self.by_key.entry(key).or_default() += 1;
            self.total += 1;
        }
    }

    pub(super) fn remove(&mut self, share: &Share) {
        for key in share.fold_keys() {
            if let Some(count @ 2..) = self.by_key.remove(&key) {
                self.by_key.insert(key, count - 1);
            }
            self.total -= 1;
        }
    }

    pub(super) fn are_distinct(&self) -> bool {
        self.total == self.by_key.len()
    }
}

/// Every card but the landed ones, in the order of the tabs.
#[derive(Clone, Default)]
pub struct AllCards(Vec<Arc<Share>>);

impl AllCards {
    /// For shares of which no two cards are one task.
    pub(super) fn of_distinct(shares: Vec<Arc<Share>>) -> Self {
        Self(shares)
    }

    /// Of cards with one id that share a run or a worktree, the best one stays.
    pub(super) fn folded(shares: Vec<Arc<Share>>) -> Self {
        let unfolded = Self(shares);
        let cards: Vec<&Arc<Card>> = unfolded.iter().collect();
        let rank = |card: &Card| (!card.is_mirror(), card.column, card.pane().is_some());
        let mut best: HashMap<u64, usize> = HashMap::with_capacity(cards.len());
        let mut beaten = vec![false; cards.len()];
        for (index, card) in cards.iter().enumerate() {
            for key in card.fold_keys.into_iter().flatten() {
                let holder = best.entry(key).or_insert(index);
                if *holder != index {
                    let loser = if rank(card) > rank(cards[*holder]) {
                        std::mem::replace(holder, index)
                    } else {
                        index
                    };
                    beaten[loser] = true;
                }
            }
        }
        let winners = cards
            .into_iter()
            .zip(beaten)
            .filter(|(_, is_beaten)| !is_beaten);
        Self(vec![Share::of(
            winners.map(|(card, _)| card.clone()).collect(),
        )])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Card>> + Clone {
        self.0.iter().flat_map(|share| &share.cards)
    }

    /// Those that have a need, or would by only waiting.
    pub(crate) fn with_needs(&self) -> impl Iterator<Item = &Arc<Card>> {
        self.0.iter().flat_map(|share| &share.with_needs)
    }

    /// How many there are, without the calls that have been answered.
    pub fn count_open(&self) -> usize {
        self.0.iter().map(|it| it.cards.len() - it.answered).sum()
    }
}
