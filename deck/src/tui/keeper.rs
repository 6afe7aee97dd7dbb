//! Reads a [`Memory`] from the database, and writes its changes off the input path.

use super::memory::{Changes, Draft, LastLook, Memory};
use fleet_engine::{Settings, Shelf, Shelves};
use std::time::Duration;
use tokio::{sync::mpsc, task::JoinHandle};

const REST_BETWEEN_WRITES: Duration = Duration::from_millis(150);

pub(super) struct Keeper {
    changes: mpsc::UnboundedSender<Changes>,
    problems: mpsc::UnboundedReceiver<String>,
    writer: JoinHandle<()>,
}

impl Keeper {
    pub(super) fn start(settings: &Settings) -> (Memory, Self) {
        let (shelves, mut problems) = (Shelves::in_folder(&settings.state_dir()), Vec::new());
        let last_look = LastLook {
            view: shelves
                .load(Shelf::View, &mut problems)
                .remove("")
                .unwrap_or_default(),
            looked_at: shelves
                .load(Shelf::LastLook, &mut problems)
                .remove("")
                .unwrap_or_default(),
            seen: shelves.load(Shelf::Seen, &mut problems),
        };
        let mut memory = Memory::new(last_look, shelves.load(Shelf::Drafts, &mut problems));
        memory.problem = problems.pop();
        let (complain, problems) = mpsc::unbounded_channel();
        let (changes, queue) = mpsc::unbounded_channel();
        let writer = tokio::spawn(keep_writing(shelves, queue, complain));
        (
            memory,
            Self {
                changes,
                problems,
                writer,
            },
        )
    }

    pub(super) fn keep(&mut self, memory: &mut Memory) {
        let changes = memory.take_changes();
        if changes.touch_last_look() || !changes.drafts.is_empty() {
            let _ = self.changes.send(changes);
        }
        while let Ok(problem) = self.problems.try_recv() {
            memory.problem = Some(problem);
        }
    }

    pub(super) async fn finish(mut self, memory: &mut Memory) {
        self.keep(memory);
        drop(self.changes);
        let _ = tokio::time::timeout(Duration::from_secs(2), self.writer).await;
    }
}

async fn keep_writing(
    shelves: Shelves,
    mut queue: mpsc::UnboundedReceiver<Changes>,
    complain: mpsc::UnboundedSender<String>,
) {
    // What could not be written goes with the next change.
    let mut changes = Changes::default();
    while let Some(next) = queue.recv().await {
        changes.add(next);
        while let Ok(later) = queue.try_recv() {
            changes.add(later);
        }
        match tokio::task::block_in_place(|| write(&shelves, &changes)) {
            Ok(()) => changes = Changes::default(),
            Err(error) => {
                drop(complain.send(format!("drafts and view choices are not kept: {error}")))
            }
        }
        if !queue.is_closed() {
            tokio::time::sleep(REST_BETWEEN_WRITES).await;
        }
    }
}

fn write(shelves: &Shelves, changes: &Changes) -> anyhow::Result<()> {
    let unless_empty = |draft| Some(draft).filter(|it: &&Draft| **it != Draft::default());
    let drafts = changes.drafts.iter();
    shelves.save(
        Shelf::Drafts,
        drafts.map(|(key, it)| (key.clone(), unless_empty(it))),
    )?;
    shelves.save(
        Shelf::Seen,
        changes
            .seen
            .iter()
            .map(|(home, it)| (home.clone(), Some(it))),
    )?;
    shelves.save(
        Shelf::View,
        changes.view.iter().map(|it| (String::new(), Some(it))),
    )?;
    shelves.save(
        Shelf::LastLook,
        changes.looked_at.map(|it| (String::new(), Some(it))),
    )?;
    Ok(())
}
