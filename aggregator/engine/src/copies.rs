//! Keeps a copy of each report, to search in, and of each call's decision card, so that the call can
//! be answered while its host is offline.

use crate::{Fleet, engine::Backend, hub::Hub};
use fleet_model::{
    board::{Card, Column, HomeView},
    reads::{Read, ReadError, ReadKind},
};
use fleet_proto::{Chunk, DecisionCard};
use fleet_store::{
    Mode,
    copies::{self, Original},
};
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep, timeout};

/// The rest of a longer report is not searched.
const REPORT_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(20);
/// The least time between two rounds. It grows with the time that one takes.
const GAP: Duration = Duration::from_secs(1);
/// A copy may have failed, or been pruned with the history.
const LOOK_AGAIN: Duration = Duration::from_secs(300);

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StoredQuestion {
    card: Option<DecisionCard>,
    can_reconcile: bool,
}

fn original(card: &Card) -> Option<Original> {
    let row = card.row();
    let (kind, stamp) = match card.column {
        _ if card.is_mirror() => return None,
        _ if card.is_call() => (
            ReadKind::Question,
            format!("{} {}", row.digest, row.card_stamp),
        ),
        Column::AwaitingMerge | Column::Landed
            if card.is_scout() || row.artifact.ends_with("report.md") =>
        {
            let times_done = card.task().map_or(0, |task| task.times_done);
            (
                ReadKind::Report,
                format!("{} {times_done}", card.column.word()),
            )
        }
        _ => return None,
    };
    let finished_at = card.task().map_or(row.opened_at, |task| task.event_at);
    Some(Original {
        written_at: Some(finished_at).filter(|at| kind == ReadKind::Report && *at > 0),
        home: card.home_id.clone(),
        label: card.home.clone(),
        task: card.id().into(),
        kind,
        stamp,
    })
}

/// A call is among them only if it is known to have a card, and its home can go offline.
fn originals(home: &HomeView) -> Vec<Original> {
    let is_remote = !home.state.host.is_empty();
    let cards = home.cards.iter().chain(&home.earlier);
    let cards = cards.filter(|it| !it.is_call() || (is_remote && !it.row().card_stamp.is_empty()));
    cards.filter_map(|card| original(card)).collect()
}

impl Fleet {
    pub(crate) async fn keep_copying(self) {
        let mut boards = self.boards();
        // By home, what was last wanted of it, and when.
        let mut done: HashMap<String, (Vec<Original>, Instant)> = HashMap::new();
        loop {
            sleep(GAP).await;
            let (started, board) = (Instant::now(), boards.latest());
            let homes = board
                .homes
                .iter()
                .filter(|it| it.state.live && it.is_settled());
            let mut wanted: Vec<_> = homes
                .map(|it| (it.state.id.clone(), originals(it)))
                .collect();
            done.retain(|id, _| board.reaches(id));
            drop(board);
            wanted.retain(|(home, originals)| match done.get(home) {
                Some((last, at)) => last != originals || at.elapsed() >= LOOK_AGAIN,
                None => !originals.is_empty(),
            });
            let rest = 50 * started.elapsed();
            for (home, originals) in wanted {
                self.copy(originals.clone()).await;
                done.insert(home, (originals, Instant::now()));
            }
            sleep(rest).await;
            let _ = timeout(LOOK_AGAIN, boards.changed()).await;
        }
    }

    /// Fetches what is missing of these homes' reports. Gives the labels of those for which that failed.
    pub async fn copy_reports(&self, homes: &[Arc<HomeView>]) -> Vec<String> {
        let mut lacking = Vec::new();
        if let Backend::Here(_) = self.shared.backend {
            for home in homes {
                let mut reports = originals(home);
                reports.retain(|it| it.kind == ReadKind::Report);
                if !reports.is_empty() && !self.copy(reports).await {
                    lacking.push(home.state.label.clone());
                }
            }
        }
        lacking
    }

    /// False if some are still missing.
    async fn copy(&self, originals: Vec<Original>) -> bool {
        let database = &self.shared.journal.database;
        let mut is_whole = true;
        for original in originals {
            let asked = original.clone();
            if let Ok(true) = database
                .run(Mode::Read, move |it| copies::has(it, &asked))
                .await
            {
                continue;
            }
            let body = match timeout(PATIENCE, self.fetch(&original)).await {
                Ok(Ok(body)) => body,
                Ok(Err(ReadError::Missing(_) | ReadError::Denied(_))) => continue,
                Ok(Err(ReadError::Failed(_) | ReadError::Invalid(_))) | Err(_) => {
                    is_whole = false;
                    continue;
                }
                Ok(Err(ReadError::Unreachable(_))) => return false,
            };
            is_whole &= database
                .run(Mode::Write, |it| copies::put(it, original, body))
                .await
                .is_ok();
        }
        is_whole
    }

    async fn fetch(&self, original: &Original) -> Result<String, ReadError> {
        let read = Read::of_task(original.kind, &original.task);
        let Chunk {
            text,
            card,
            can_reconcile,
            ..
        } = self.read_up_to(&original.home, read, REPORT_BYTES).await?;
        Ok(match original.kind {
            ReadKind::Question => serde_json::json!(StoredQuestion {
                card,
                can_reconcile
            })
            .to_string(),
            _ => text,
        })
    }

    /// A copy serves while there is no way to the home, so a host that is asleep holds up no form.
    pub(crate) async fn read_question(
        &self,
        hub: &Hub,
        home: &str,
        read: Read,
    ) -> Result<Chunk, ReadError> {
        let copy = || self.copy_of_question(home, read.target.id());
        if hub.route(home).is_err()
            && let Some(copy) = copy().await
        {
            return Ok(copy);
        }
        match hub.read(home, read.clone()).await {
            Err(lost @ ReadError::Unreachable(_)) => copy().await.ok_or(lost),
            answer => answer,
        }
    }

    /// The decision card of a call that is as it was when that was copied.
    async fn copy_of_question(&self, home: &str, task: &str) -> Option<Chunk> {
        let wanted = original(self.shared.ledger.board().home(home)?.call(task)?)?;
        let database = &self.shared.journal.database;
        let body = database
            .run(Mode::Read, move |it| copies::get(it, &wanted))
            .await
            .ok()??;
        let StoredQuestion {
            card,
            can_reconcile,
        } = serde_json::from_str(&body).ok()?;
        Some(Chunk {
            card,
            can_reconcile,
            ..Chunk::default()
        })
    }
}
