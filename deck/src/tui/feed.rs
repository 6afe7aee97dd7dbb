//! Brings each new board to the [`App`]. A large one is laid out on another thread, so that keys
//! do not wait for it.

use super::{app::App, layout::Layout};
use aggregator::Board;
use std::sync::Arc;
use tokio::{
    sync::watch,
    task::{JoinSet, spawn_blocking},
};

pub(super) struct Feed {
    boards: watch::Receiver<Arc<Board>>,
    /// At most one.
    under_way: JoinSet<Layout>,
}

impl Feed {
    pub(super) fn new(boards: watch::Receiver<Arc<Board>>) -> Self {
        Self {
            boards,
            under_way: JoinSet::new(),
        }
    }

    /// Shows the latest board before it returns.
    pub(super) fn catch_up(&mut self, app: &mut App) {
        let board = self.boards.borrow_and_update().clone();
        app.set_board(board);
    }

    /// Shows the latest board now if that is quick, and else by a later [`Self::step`].
    pub(super) fn lay_out(&mut self, app: &mut App) {
        if !self.under_way.is_empty() {
            return;
        }
        let board = self.boards.borrow_and_update().clone();
        let plan = app.plan(board);
        if plan.is_slow() {
            self.under_way.spawn_blocking(|| plan.lay_out());
        } else {
            app.swap_layout(&mut plan.lay_out());
        }
    }

    /// Waits for a new board or a finished layout, and deals with it. It can be cancelled.
    pub(super) async fn step(&mut self, app: &mut App) {
        if let Some(finished) = self.under_way.join_next().await {
            let mut layout = finished.ok();
            if !layout.as_mut().is_some_and(|it| app.swap_layout(it)) {
                self.catch_up(app);
            }
            // Freeing a large layout is slow too.
            spawn_blocking(|| drop(layout));
        } else if self.boards.changed().await.is_ok() {
            self.lay_out(app);
        } else {
            std::future::pending().await
        }
    }
}
