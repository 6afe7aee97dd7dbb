//! Keeps track of the notices that a phone may still show, so that each is withdrawn when all that it
//! told of has ended. That outlasts a restart.

use fleet_engine::{Shelf, Shelves, locked};
use fleet_model::{board::Board, events::Matter, needs::Need};
use fleet_proto::now;
use std::{
    collections::{BTreeMap, HashSet},
    sync::Mutex,
};
use tokio::task::spawn_blocking;

/// By tag, the home and the full key of each need or reply that a notice told of.
type Shown = BTreeMap<String, Vec<(String, String)>>;

/// `None` unless each is a need or a reply. Other news has no end.
pub(super) fn keys_of(matters: &[Matter]) -> Option<Vec<(String, String)>> {
    let key = |matter: &Matter| match matter {
        Matter::Need(need) => Some((need.home.id.clone(), need.full_key())),
        Matter::Reply(reply) => Some((reply.home.id.clone(), reply.full_key())),
        Matter::Landed(_) | Matter::Lost(_) | Matter::Back(_) => None,
    };
    matters.iter().map(key).collect()
}

/// Those of one channel.
pub(super) struct Standing {
    shelves: Shelves,
    channel: String,
    shown: Mutex<Shown>,
}

impl Standing {
    pub(super) async fn load(shelves: Shelves, channel: String) -> Self {
        let from = shelves.clone();
        let stored = spawn_blocking(move || from.load::<Shown>(Shelf::Pushed, &mut Vec::new()));
        let shown = stored.await.ok().and_then(|mut all| all.remove(&channel));
        Self {
            shelves,
            channel,
            shown: Mutex::new(shown.unwrap_or_default()),
        }
    }

    async fn change(&self, change: impl FnOnce(&mut Shown)) {
        change(&mut locked(&self.shown));
        let shown = Some(locked(&self.shown).clone()).filter(|it| !it.is_empty());
        let (shelves, channel) = (self.shelves.clone(), self.channel.clone());
        // If this fails, a restart leaves a notice on the phone until its board is opened.
        let _ = spawn_blocking(move || shelves.save(Shelf::Pushed, [(channel, shown)])).await;
    }

    pub(super) async fn add(&self, tag: &str, matters: &[Matter]) {
        if let Some(keys) = keys_of(matters) {
            self.change(|shown| drop(shown.insert(tag.into(), keys)))
                .await;
        }
    }

    pub(super) async fn remove(&self, tags: &[String]) {
        self.change(|shown| shown.retain(|tag, _| !tags.contains(tag)))
            .await;
    }

    pub(super) fn tags(&self) -> Vec<String> {
        locked(&self.shown).keys().cloned().collect()
    }

    /// Nothing is known to have ended in a home that cannot be seen.
    pub(super) fn ended(&self, board: &Board) -> Vec<String> {
        let shown = locked(&self.shown);
        if shown.is_empty() || !board.has_roster() {
            return Vec::new();
        }
        let waits = |need: &Need| {
            let can_be_undone = need.handled_by.as_ref().is_some_and(|it| it.awaits_undo());
            can_be_undone || Matter::Need(need.clone()).is_due(board)
        };
        let needs = board.needs(now()).waiting.into_iter().filter(waits);
        let replies = board
            .unread_replies(now())
            .into_iter()
            .map(|it| it.full_key());
        let open: HashSet<String> = needs.map(|it| it.full_key()).chain(replies).collect();
        let has_ended = |(home, key): &(String, String)| {
            !open.contains(key) && board.home(home).is_none_or(|it| it.knows_every_need())
        };
        let ended = shown.iter().filter(|(_, keys)| keys.iter().all(has_ended));
        ended.map(|(tag, _)| tag.clone()).collect()
    }
}
