//! When each call's decision card was generated, so that an answer is bound to the card of its day.

use firstmate::{Error, Home, StoredCard, backlog::Backlog};
use std::collections::HashMap;

/// Each read is a job in the host's queue, so a card is read once, and again after [`Self::forget`].
#[derive(Default)]
pub(super) struct Stamps {
    by_call: HashMap<String, String>,
    /// As in most homes. One read then answers for every call.
    has_no_store: bool,
}

impl Stamps {
    pub(super) async fn read_missing(
        &mut self,
        home: &Home,
        backlog: &Backlog,
    ) -> Result<(), Error> {
        self.by_call
            .retain(|key, _| backlog.holds().any(|call| call.id == *key));
        for call in backlog.holds() {
            if self.has_no_store || self.by_call.contains_key(&call.id) {
                continue;
            }
            match home.stored_card(&call.id).await? {
                StoredCard::NoStore => self.has_no_store = true,
                StoredCard::Stamp(stamp) => drop(self.by_call.insert(call.id.clone(), stamp)),
            }
        }
        Ok(())
    }

    pub(super) fn of(&self, call: &str) -> String {
        self.by_call.get(call).cloned().unwrap_or_default()
    }

    pub(super) fn forget(&mut self) {
        *self = Self::default();
    }
}
