//! Brings each new board to the [`App`]. A large one is laid out on another thread, so that keys
//! do not wait for it.

use super::{app::App, layout::Layout};
use fleet_engine::Boards;
use tokio::task::{JoinSet, spawn_blocking};

pub(super) struct Feed {
    boards: Boards,
    /// At most one.
    under_way: JoinSet<Layout>,
    /// When the last layout was planned.
    planned_at: i64,
}

pub(super) enum News {
    Board,
    /// `None` if its thread failed.
    Layout(Option<Box<Layout>>),
}

impl Feed {
    pub(super) fn new(boards: Boards) -> Self {
        Self {
            boards,
            under_way: JoinSet::new(),
            planned_at: 0,
        }
    }

    /// Shows the latest board before it returns.
    pub(super) fn catch_up(&mut self, app: &mut App) {
        let board = self.boards.latest();
        app.set_board(board);
    }

    /// As time passes, a task falls silent and a matter becomes the captain's turn.
    pub(super) fn keep_up_with_time(&mut self, app: &mut App) {
        if self.under_way.is_empty() && app.now.abs_diff(self.planned_at) > 1 {
            self.lay_out(app);
        }
    }

    /// Shows the latest board now if that is quick, and else by a later [`Self::take`].
    fn lay_out(&mut self, app: &mut App) {
        self.planned_at = app.now;
        let board = self.boards.latest();
        let plan = app.plan(board);
        if plan.is_slow() {
            self.under_way.spawn_blocking(|| plan.lay_out());
        } else {
            app.swap_layout(&mut plan.lay_out());
        }
    }

    /// It can be cancelled.
    pub(super) async fn next(&mut self) -> News {
        if let Some(finished) = self.under_way.join_next().await {
            News::Layout(finished.ok().map(Box::new))
        } else {
            self.boards.changed().await;
            News::Board
        }
    }

    pub(super) fn take(&mut self, news: News, app: &mut App) {
        match news {
            News::Board => self.lay_out(app),
            News::Layout(mut layout) => {
                if !layout.as_mut().is_some_and(|it| app.swap_layout(it)) {
                    self.catch_up(app);
                }
                // Freeing a large layout is slow too.
                spawn_blocking(|| drop(layout));
            }
        }
    }
}
