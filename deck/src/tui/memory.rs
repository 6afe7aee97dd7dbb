//! What the board remembers across restarts: view choices, what has been seen, and drafts.

use aggregator::{Badge, Board, Card, Column, Settings, store};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{sync::mpsc, task::JoinHandle};

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct View {
    /// A home's id, or `None` for All.
    pub(super) tab: Option<String>,
    pub(super) rows: bool,
    /// For each, the setting and the choice made over it. The choice lapses if the setting changes.
    pub(super) landed: Option<(bool, bool)>,
    pub(super) answered: Option<(bool, bool)>,
}

pub(super) fn chosen(choice: Option<(bool, bool)>, setting: bool) -> bool {
    choice
        .filter(|(was, _)| *was == setting)
        .map_or(setting, |(_, choice)| choice)
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct Draft {
    pub(super) text: String,
    /// The value of the option that was picked.
    pub(super) option: Option<String>,
    pub(super) release: Option<bool>,
}

/// By home id, the news that has been seen.
type Seen = BTreeMap<String, BTreeSet<String>>;

/// Only what changed is written, so that two boards do not undo each other.
enum Change {
    View(View),
    Seen(String, BTreeSet<String>),
    Draft(String, Draft),
}

#[derive(Default)]
pub(super) struct Memory {
    view: View,
    seen: Seen,
    drafts: BTreeMap<String, Draft>,
    /// By home id: the revision that was looked at, and its news that has not been seen.
    unseen: HashMap<String, (u64, BTreeSet<String>)>,
    changes: Vec<Change>,
    pub(super) problem: Option<String>,
}

/// The name under which a card is news, if it is of a kind that can be.
fn news(card: &Card) -> Option<String> {
    let kind = match (card.column, card.badge) {
        (Column::CaptainsCall, _) => "call",
        (Column::Landed, _) => "landed",
        (_, Badge::Failed) => "failed",
        _ => return None,
    };
    Some(format!("{kind} {}/{}", card.row().owner, card.id()))
}

impl Memory {
    pub(super) fn view(&self) -> &View {
        &self.view
    }

    pub(super) fn change_view(&mut self, change: impl FnOnce(&mut View)) {
        change(&mut self.view);
        self.changes.push(Change::View(self.view.clone()));
    }

    pub(super) fn draft(&self, key: &str) -> Draft {
        self.drafts.get(key).cloned().unwrap_or_default()
    }

    pub(super) fn set_draft(&mut self, key: &str, draft: Draft) {
        if self.draft(key) != draft {
            self.drafts.insert(key.into(), draft.clone());
            self.changes.push(Change::Draft(key.into(), draft));
        }
    }

    pub(super) fn notice(&mut self, board: &Board) {
        for home in &board.homes {
            let id = &home.state.id;
            if self
                .unseen
                .get(id)
                .is_some_and(|(revision, _)| *revision == home.revision)
            {
                continue;
            }
            let current: BTreeSet<String> =
                home.cards.iter().filter_map(|card| news(card)).collect();
            // What had already landed when a home was first seen is history.
            let history = || {
                current
                    .iter()
                    .filter(|name| name.starts_with("landed"))
                    .cloned()
                    .collect()
            };
            let mut seen = self.seen.get(id).cloned().unwrap_or_else(history);
            if home.is_current() {
                seen.retain(|name| current.contains(name));
            }
            self.unseen
                .insert(id.clone(), (home.revision, &current - &seen));
            if home.report().bearings.is_some() && self.seen.get(id) != Some(&seen) {
                self.set_seen(id, seen);
            }
        }
    }

    fn set_seen(&mut self, home: &str, seen: BTreeSet<String>) {
        self.seen.insert(home.into(), seen.clone());
        self.changes.push(Change::Seen(home.into(), seen));
    }

    pub(super) fn is_new(&self, card: &Card) -> bool {
        news(card)
            .zip(self.unseen.get(&card.source.id))
            .is_some_and(|(name, (_, unseen))| unseen.contains(&name))
    }

    pub(super) fn has_news(&self, home: &str) -> bool {
        self.unseen
            .get(home)
            .is_some_and(|(_, unseen)| !unseen.is_empty())
    }

    pub(super) fn see(&mut self, card: &Card) {
        let (home, Some(name)) = (&card.source.id, news(card)) else {
            return;
        };
        if self
            .unseen
            .get_mut(home)
            .is_some_and(|(_, unseen)| unseen.remove(&name))
        {
            self.set_seen(
                home,
                self.seen
                    .get(home)
                    .into_iter()
                    .flatten()
                    .cloned()
                    .chain([name])
                    .collect(),
            );
        }
    }

    pub(super) fn see_all(&mut self, board: &Board) {
        board
            .homes
            .iter()
            .flat_map(|home| &home.cards)
            .for_each(|card| self.see(card));
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Looked {
    view: View,
    seen: Seen,
}

/// Writes a [`Memory`]'s changes, off the input path.
pub(super) struct Keeper {
    changes: mpsc::UnboundedSender<Change>,
    problems: std::sync::mpsc::Receiver<String>,
    writer: JoinHandle<()>,
}

impl Keeper {
    pub(super) fn start(settings: &Settings) -> (Memory, Self) {
        let files = ["board.json", "drafts.json"].map(|name| settings.state_dir().join(name));
        let (looked, drafts) = (store::read::<Looked>(&files[0]), store::read(&files[1]));
        let problem = looked
            .as_ref()
            .err()
            .or(drafts.as_ref().err())
            .map(ToString::to_string);
        let Looked { view, seen } = looked.ok().flatten().unwrap_or_default();
        let memory = Memory {
            view,
            seen,
            drafts: drafts.ok().flatten().unwrap_or_default(),
            problem,
            ..Memory::default()
        };
        let ((changes, mut queue), (complain, problems)) =
            (mpsc::unbounded_channel(), std::sync::mpsc::channel());
        let writer = tokio::spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, usize::MAX).await > 0 {
                if let Err(error) = write(&files, std::mem::take(&mut batch)).await {
                    let _ = complain.send(format!("drafts and view choices are not kept: {error}"));
                }
                if !queue.is_closed() {
                    tokio::time::sleep(Duration::from_millis(150)).await;
                }
            }
        });
        (
            memory,
            Self {
                changes,
                problems,
                writer,
            },
        )
    }

    pub(super) fn keep(&self, memory: &mut Memory) {
        memory
            .changes
            .drain(..)
            .for_each(|change| drop(self.changes.send(change)));
        memory.problem = self.problems.try_iter().last().or(memory.problem.take());
    }

    pub(super) async fn finish(self, memory: &mut Memory) {
        self.keep(memory);
        drop(self.changes);
        let _ = tokio::time::timeout(Duration::from_secs(2), self.writer).await;
    }
}

/// A damaged file is set aside, not lost.
fn read_or_set_aside<T: Default + serde::de::DeserializeOwned>(
    file: &Path,
) -> Result<T, store::Error> {
    match store::read(file) {
        Err(store::Error::Damaged(..))
            if std::fs::rename(file, file.with_extension("damaged")).is_ok() =>
        {
            Ok(T::default())
        }
        read => Ok(read?.unwrap_or_default()),
    }
}

async fn write(
    [board_file, drafts_file]: &[PathBuf; 2],
    changes: Vec<Change>,
) -> Result<(), store::Error> {
    let _lock = store::lock(board_file).await?;
    let (drafted, looked): (Vec<_>, Vec<_>) = changes
        .into_iter()
        .partition(|change| matches!(change, Change::Draft(..)));
    tokio::task::block_in_place(|| {
        if !drafted.is_empty() {
            let mut drafts: BTreeMap<String, Draft> = read_or_set_aside(drafts_file)?;
            drafts.extend(drafted.into_iter().filter_map(|change| {
                if let Change::Draft(key, draft) = change {
                    Some((key, draft))
                } else {
                    None
                }
            }));
            drafts.retain(|_, draft| *draft != Draft::default());
            store::write(drafts_file, &drafts)?;
        }
        if !looked.is_empty() {
            let mut stored: Looked = read_or_set_aside(board_file)?;
            for change in looked {
                match change {
                    Change::View(view) => stored.view = view,
                    Change::Seen(home, seen) => drop(stored.seen.insert(home, seen)),
                    Change::Draft(..) => {}
                }
            }
            store::write(board_file, &stored)?;
        }
        Ok(())
    })
}
