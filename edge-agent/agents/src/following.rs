//! Keeps what has been worked out from each transcript, so that only its new lines are read.

use crate::transcript;
use fleet_os::locked;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

const KEPT_SECS: i64 = 3600;

#[derive(Default)]
pub(crate) struct Followed<T> {
    identity: u64,
    /// Where its first unread line starts.
    pub(crate) place: u64,
    pub(crate) known: T,
}

/// With the time at which it was last asked for.
type Kept<T> = (i64, Arc<Mutex<Followed<T>>>);

pub(crate) struct Following<T>(Mutex<BTreeMap<PathBuf, Kept<T>>>);

impl<T: Default> Following<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// `read_on` is also given the file's size. A file that was cut or replaced starts afresh.
    pub(crate) fn with<R>(
        &self,
        file: &Path,
        read_on: impl FnOnce(&mut Followed<T>, u64) -> R,
    ) -> R {
        let followed = self.find(file);
        let mut followed = locked(&followed);
        let (identity, size) = (transcript::identity(file), transcript::size(file));
        if identity != followed.identity || size < followed.place {
            *followed = Followed {
                identity,
                ..Followed::default()
            };
        }
        read_on(&mut followed, size)
    }

    fn find(&self, file: &Path) -> Arc<Mutex<Followed<T>>> {
        let (mut all, now) = (locked(&self.0), fleet_proto::now());
        if !all.contains_key(file) {
            all.retain(|_, (asked_at, _)| now - *asked_at < KEPT_SECS);
        }
        let (asked_at, followed) = all.entry(file.into()).or_default();
        *asked_at = now;
        followed.clone()
    }
}
