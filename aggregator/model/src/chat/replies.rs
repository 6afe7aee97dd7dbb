//! The replies of first mates that are news.

use super::dated;
use crate::{
    board::{Board, HomeView},
    receipts::{Receipt, Told},
};
use fleet_proto::{Entry, FIRST_MATE, HomeState, Role, dates::DAY, short_hash};
use std::sync::Arc;

/// A first mate's latest reply that is meant for the captain. It holds none of its words.
#[derive(Clone)]
pub struct Reply {
    pub home: Arc<HomeState>,
    /// `said`, `inbox` or `routed`, a dash, and what tells it from any other.
    mark: String,
    pub at: i64,
}

impl Reply {
    pub fn key(&self) -> String {
        format!("chat /{FIRST_MATE} {}", self.mark)
    }

    pub fn full_key(&self) -> String {
        format!("{} {}", self.home.id, self.key())
    }

    /// Whether it came the same way as the reply with this key, and so takes its place.
    pub(crate) fn follows(&self, key: &str) -> bool {
        self.key()
            .rsplit_once('-')
            .is_some_and(|(way, _)| key.starts_with(way))
    }
}

impl Board {
    /// What a mate has written in its parent's log, in answer to a message that went through that.
    pub(super) fn routed_replies(&self, home: &str) -> Vec<Entry> {
        let find = || {
            let mate = &self.home(home)?.state;
            let mut tasks = self.home(&mate.parent)?.report().tasks.iter();
            let log = tasks.find(|it| it.id == mate.mate)?;
            let is_routed = |it: &&Arc<Receipt>| {
                it.home() == home && it.telling.as_ref().is_some_and(|it| it.through_parent)
            };
            let first_sent = self.receipts.iter().rfind(is_routed)?.created_at;
            let last = log.events.last()?;
            let entry = |line: &fleet_proto::Event| {
                let at = if line.at == 0 && line == last {
                    log.event_at
                } else {
                    line.at
                };
                // An undated line that others have followed is known only to be older than those.
                let at = if at == 0 { log.event_at - 1 } else { at };
                dated(
                    Entry::new(Role::Agent, "through its parent", &line.note),
                    at,
                )
            };
            let replies = log.events.iter().filter(|it| it.is_routed).map(entry);
            Some(replies.filter(|it| it.at >= first_sent).collect())
        };
        find().unwrap_or_default()
    }

    /// The latest by each way, if it came within a day.
    pub(crate) fn replies_of(&self, home: &HomeView, now: i64) -> Vec<Reply> {
        let id = &home.state.id;
        let said = home
            .report()
            .agent(FIRST_MATE)
            .map(|it| (format!("said-{}", it.reply_mark), it.replied_at));
        let replied = self
            .receipts
            .iter()
            .filter(|it| it.told() == Some(Told::Replied) && it.home() == id);
        let in_inbox = replied.max_by_key(|it| it.updated_at);
        let in_inbox = in_inbox.map(|it| (format!("inbox-{}", it.id()), it.updated_at));
        let routed = self
            .routed_replies(id)
            .pop()
            .map(|it| (format!("routed-{}", short_hash(&[&it.text])), it.at));
        let recent = [said, in_inbox, routed]
            .into_iter()
            .flatten()
            .filter(|(_, at)| *at > 0 && now - at < DAY);
        recent
            .map(|(mark, at)| Reply {
                home: home.state.clone(),
                mark,
                at,
            })
            .collect()
    }

    /// Oldest first.
    pub fn unread_replies(&self, now: i64) -> Vec<Reply> {
        let written_to: std::collections::HashSet<&str> =
            self.receipts.iter().map(|it| it.home()).collect();
        let may_have_one = |home: &&Arc<HomeView>| {
            written_to.contains(&*home.state.id)
                || home
                    .report()
                    .agent(FIRST_MATE)
                    .is_some_and(|it| it.replied_at > 0)
        };
        let all = self
            .homes
            .iter()
            .filter(may_have_one)
            .flat_map(|home| self.replies_of(home, now));
        let mut unread: Vec<Reply> = all
            .filter(|it| !self.dismissed.contains(&it.full_key()))
            .collect();
        unread.sort_by_key(|reply| reply.at);
        unread
    }
}

impl Board {
    /// Changes whenever the [`super::Context`] of this need may have.
    pub fn context_stamp(&self, need: &crate::needs::Need) -> String {
        let agents = [FIRST_MATE, need.id()].map(|it| need.home.report.as_ref()?.agent(it));
        let turns = agents.map(|it| it.map(|it| (&it.reply_mark, it.doing)));
        let last_sent = self
            .thread(&need.home.id)
            .pop()
            .map(|it| (it.id(), it.updated_at));
        short_hash(&[
            &need.full_key(),
            &need.digest(),
            &format!("{turns:?} {last_sent:?} {}", need.home.live),
        ])
    }
}
