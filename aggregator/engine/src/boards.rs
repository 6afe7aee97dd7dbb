//! The boards as one member may see them.

use crate::{Fleet, locked};
use fleet_model::{access::Grant, board::Board};
use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};
use tokio::sync::watch;

/// The views that have been made of the latest board. Members who may see the same share one.
#[derive(Default)]
pub(crate) struct Views(Mutex<(Weak<Board>, ViewsByKey)>);

type ViewsByKey = HashMap<String, Arc<Board>>;

impl Views {
    pub(crate) fn of(&self, board: &Arc<Board>, grant: &Grant, prefix: &str) -> Arc<Board> {
        let (source, views) = &mut *locked(&self.0);
        if !source.ptr_eq(&Arc::downgrade(board)) {
            *source = Arc::downgrade(board);
            views.clear();
        }
        let make = || {
            grant
                .view_of_board(board, prefix, fleet_proto::now())
                .into()
        };
        let view = views.entry(grant.view_key(board, prefix));
        view.or_insert_with(make).clone()
    }
}

/// Gives the latest board. A slow reader skips versions.
pub struct Boards {
    pub(crate) whole: watch::Receiver<Arc<Board>>,
    /// `None` if they are given as they are.
    pub(crate) viewer: Option<Fleet>,
}

impl From<watch::Receiver<Arc<Board>>> for Boards {
    fn from(whole: watch::Receiver<Arc<Board>>) -> Self {
        Self {
            whole,
            viewer: None,
        }
    }
}

impl Boards {
    pub fn latest(&mut self) -> Arc<Board> {
        let whole = self.whole.borrow_and_update().clone();
        match &self.viewer {
            Some(fleet) => fleet.view(whole),
            None => whole,
        }
    }

    /// Ends when there is a later board than [`Self::latest`] last gave. It can be cancelled.
    pub async fn changed(&mut self) {
        if self.whole.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// The first board, from the present one on, that is ready.
    pub async fn until(&mut self, mut is_ready: impl FnMut(&Board) -> bool) -> Arc<Board> {
        loop {
            match self.latest() {
                board if is_ready(&board) => return board,
                board => drop(board),
            }
            self.changed().await;
        }
    }
}
