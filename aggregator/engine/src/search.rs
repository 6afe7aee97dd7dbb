//! Searches the board and the store, as far as one member may see them.

use crate::{Fleet, History, engine::Backend};
use fleet_model::{
    access::Grant,
    board::Board,
    events::Happening,
    reads::{Read, ReadKind},
    search::{MOST_HITS, Phrases, Search},
};
use fleet_store::{
    Fault, Mode, Transaction,
    search::{self, Source},
};
use std::{cmp::Reverse, sync::Arc};

impl Fleet {
    /// What is on the board comes first, and then the newest of what is stored.
    pub async fn search(&self, wanted: Search) -> History {
        let stored = self.search_store(wanted.clone()).await;
        let hits = self.board().search(&wanted, stored.happenings.to_vec());
        History {
            happenings: Arc::new(hits),
            ..stored
        }
    }

    /// A team board's store is the server's. Without that, it is what this deck has seen, and says so.
    pub async fn search_store(&self, wanted: Search) -> History {
        let mut found = History::default();
        if let Err(denial) = self.grant().may_watch() {
            found.problem = denial.to_string();
            return found;
        }
        if let Backend::Server(client) = &self.shared.backend {
            match client.search(wanted.clone()).await {
                Ok(hits) => {
                    return History {
                        happenings: Arc::new(hits),
                        ..found
                    };
                }
                Err(why) => {
                    found.problem = format!("{why}, so this is only what this deck has seen")
                }
            }
        }
        let (grant, board) = (self.grant().clone(), self.shared.ledger.board());
        // A connection of its own, so that no decision waits for it.
        let database = self.shared.records.database.impatient();
        match database
            .run(Mode::Read, move |it| find(it, &wanted, &grant, &board))
            .await
        {
            Ok(hits) => found.happenings = Arc::new(hits),
            Err(error) => found.problem = format!("only the cards were searched: {error}"),
        }
        found
    }
}

fn find(
    transaction: &Transaction,
    wanted: &Search,
    grant: &Grant,
    board: &Board,
) -> Result<Vec<Happening>, Fault> {
    let homes: Option<Vec<String>> = match wanted.home.as_str() {
        "" if !grant.is_limited() => None,
        "" => {
            let seen = board.homes.iter().filter(|home| grant.sees(&home.state));
            Some(seen.map(|home| home.state.id.clone()).collect())
        }
        home => Some(vec![home.into()]),
    };
    let (phrases, mut hits) = (Phrases::parse(&wanted.typed), Vec::new());
    for source in [Source::Reports, Source::Receipts, Source::Events] {
        if source != Source::Events && grant.is_captain().is_err() {
            continue;
        }
        let view = |found: Happening| match source {
            Source::Reports => {
                let read = Read::of_task(ReadKind::Report, &found.task);
                grant
                    .may_read(board, &found.home, &read)
                    .is_ok()
                    .then_some(found)
            }
            Source::Receipts | Source::Events => grant.view_of_happening(found, board),
        };
        hits.extend(search::find(
            transaction,
            source,
            &phrases,
            homes.as_deref(),
            view,
        )?);
    }
    hits.sort_by_key(|hit| Reverse(hit.time()));
    hits.truncate(MOST_HITS);
    Ok(hits)
}
