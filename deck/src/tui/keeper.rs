//! Reads a [`Memory`] from its two files, and writes its changes off the input path.

use super::memory::{Changes, Draft, Drafts, LastLook, Memory};
use aggregator::{Settings, store};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::{sync::mpsc, task::JoinHandle};

const REST_BETWEEN_WRITES: Duration = Duration::from_millis(150);

struct Files {
    last_look: PathBuf,
    drafts: PathBuf,
}

pub(super) struct Keeper {
    changes: mpsc::UnboundedSender<Changes>,
    problems: mpsc::UnboundedReceiver<String>,
    writer: JoinHandle<()>,
}

impl Keeper {
    pub(super) fn start(settings: &Settings) -> (Memory, Self) {
        let files = Files {
            last_look: settings.state_dir().join("board.json"),
            drafts: settings.state_dir().join("drafts.json"),
        };
        let (complain, problems) = mpsc::unbounded_channel();
        let memory = Memory::new(
            read(&files.last_look, &complain),
            read(&files.drafts, &complain),
        );
        let (changes, queue) = mpsc::unbounded_channel();
        let writer = tokio::spawn(files.keep_writing(queue, complain));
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

fn read<T: Default + serde::de::DeserializeOwned>(
    file: &Path,
    complain: &mpsc::UnboundedSender<String>,
) -> T {
    store::read(file)
        .map(Option::unwrap_or_default)
        .unwrap_or_else(|error| {
            let _ = complain.send(error.to_string());
            T::default()
        })
}

/// A damaged file is set aside, not lost.
fn read_or_set_aside<T: Default + serde::de::DeserializeOwned>(
    file: &Path,
) -> Result<T, store::Error> {
    let set_aside = || std::fs::rename(file, file.with_extension("damaged"));
    match store::read(file) {
        Err(store::Error::Damaged(..)) if set_aside().is_ok() => Ok(T::default()),
        read => Ok(read?.unwrap_or_default()),
    }
}

impl Files {
    async fn keep_writing(
        self,
        mut queue: mpsc::UnboundedReceiver<Changes>,
        complain: mpsc::UnboundedSender<String>,
    ) {
        while let Some(mut changes) = queue.recv().await {
            while let Ok(later) = queue.try_recv() {
                changes.add(later);
            }
            let lock = store::lock(&self.last_look).await;
            let written =
                lock.and_then(|_lock| tokio::task::block_in_place(|| self.write(changes)));
            if let Err(error) = written {
                let _ = complain.send(format!("drafts and view choices are not kept: {error}"));
            }
            if !queue.is_closed() {
                tokio::time::sleep(REST_BETWEEN_WRITES).await;
            }
        }
    }

    fn write(&self, mut changes: Changes) -> Result<(), store::Error> {
        if !changes.drafts.is_empty() {
            let mut drafts: Drafts = read_or_set_aside(&self.drafts)?;
            drafts.append(&mut changes.drafts);
            drafts.retain(|_, draft| *draft != Draft::default());
            store::write(&self.drafts, &drafts)?;
        }
        if changes.touch_last_look() {
            let mut stored: LastLook = read_or_set_aside(&self.last_look)?;
            stored.view = changes.view.unwrap_or(stored.view);
            stored.looked_at = changes.looked_at.unwrap_or(stored.looked_at);
            stored.seen.extend(changes.seen);
            store::write(&self.last_look, &stored)?;
        }
        Ok(())
    }
}
