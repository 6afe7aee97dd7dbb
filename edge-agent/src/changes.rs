//! File events for the homes of this process, through one watcher: the system allows few.

use firstmate::scan;
use fleet_os::locked;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex},
    time::SystemTime,
};
use tokio::sync::Notify;

/// Who listens to each watched folder.
static LISTENERS: Mutex<BTreeMap<PathBuf, Vec<Arc<Notify>>>> = Mutex::new(BTreeMap::new());

static WATCHER: LazyLock<Mutex<Option<RecommendedWatcher>>> = LazyLock::new(|| {
    // By default opening a file is an event too, and a pass would wake itself.
    Mutex::new(
        RecommendedWatcher::new(
            deliver,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )
        .ok(),
    )
});

fn deliver(event: notify::Result<Event>) {
    let listeners = locked(&LISTENERS);
    let wake = |folder: &Path| {
        listeners
            .get(folder)
            .into_iter()
            .flatten()
            .for_each(|listener| listener.notify_one())
    };
    match event {
        Ok(event) if !event.need_rescan() => {
            for path in &event.paths {
                wake(path);
                let folder = path.parent().unwrap_or(path);
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                // In the folders below these two, every entry matters.
                let is_busy_folder = folder.ends_with("data") || folder.ends_with("state");
                if scan::matters(&name) || !is_busy_folder {
                    wake(folder);
                }
            }
        }
        _ => listeners.keys().for_each(|folder| wake(folder)),
    }
}

/// A folder's real path, and what tells it from a later one of the same name.
type WatchedFolder = (PathBuf, u64, Option<SystemTime>);

#[derive(Default)]
pub(crate) struct Changes {
    signal: Arc<Notify>,
    followed: Mutex<Vec<WatchedFolder>>,
}

impl Changes {
    pub(crate) async fn next(&self) {
        self.signal.notified().await;
    }

    /// macOS holds events back while a writer keeps its file open.
    pub(crate) fn is_reliable(&self) -> bool {
        !cfg!(target_os = "macos") && locked(&self.followed).len() >= 2
    }

    pub(crate) fn follow_home(&self, home: &Path) {
        let parts = scan::FOLDERS.into_iter().chain(scan::LATE_FOLDERS);
        self.follow(parts.map(|part| home.join(part)));
    }

    /// Watches these folders as they are now, and no others. They may have been made, or made again.
    pub(crate) fn follow(&self, folders: impl IntoIterator<Item = PathBuf>) {
        let identify = |folder: PathBuf| {
            let path = folder.canonicalize().ok()?;
            let about = path.metadata().ok()?;
            Some((path, about.ino(), about.created().ok()))
        };
        let mut folders: Vec<WatchedFolder> = folders.into_iter().filter_map(identify).collect();
        if *locked(&self.followed) != folders {
            self.leave();
            if let Some(watcher) = locked(&WATCHER).as_mut() {
                folders
                    .retain(|(path, ..)| watcher.watch(path, RecursiveMode::NonRecursive).is_ok());
                for (path, ..) in &folders {
                    locked(&LISTENERS)
                        .entry(path.clone())
                        .or_default()
                        .push(self.signal.clone());
                }
                *locked(&self.followed) = folders;
            }
        }
    }

    fn leave(&self) {
        for (path, ..) in std::mem::take(&mut *locked(&self.followed)) {
            let mut watcher = locked(&WATCHER);
            let mut listeners = locked(&LISTENERS);
            let others = listeners.entry(path.clone()).or_default();
            others.retain(|listener| !Arc::ptr_eq(listener, &self.signal));
            if others.is_empty() {
                listeners.remove(&path);
                // The watcher's thread may be waiting for this lock.
                drop(listeners);
                let _ = watcher.as_mut().map(|watcher| watcher.unwatch(&path));
            }
        }
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.leave();
    }
}
