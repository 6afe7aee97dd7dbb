//! The open dialog takes up again what failed for want of its home, when that home returns.

use crate::tui::{
    app::App,
    dialogs::{Dialog, Progress},
};
use fleet_model::{
    board::Board,
    reads::{Read, ReadKind},
};

impl App {
    pub(in crate::tui) fn follow_link(&mut self, before: &Board) {
        let Some(dialog) = &mut self.dialog else {
            return;
        };
        let Some(home) = dialog.home_id().map(String::from) else {
            return;
        };
        let takes_orders_again =
            before.is_cut_off_from(&home) && !self.board.is_cut_off_from(&home);
        if takes_orders_again && let Some(progress) = dialog.progress_mut() {
            *progress = Progress::Editing;
        }
        if !before.reaches(&home) && self.board.reaches(&home) {
            self.read_again_what_failed(&home);
        }
    }

    /// A chat and a screen are not here, as they keep asking by themselves.
    fn read_again_what_failed(&mut self, home: &str) {
        match &self.dialog {
            Some(Dialog::Decision(decision)) if !decision.why_unread.is_empty() => {
                self.read(home, Read::of_task(ReadKind::Question, decision.call.id()));
            }
            Some(Dialog::Pager(pager)) if matches!(pager.pages[..], [Err(_)]) => {
                let task = pager.task.clone();
                self.open_document(pager.home.clone(), pager.card.clone(), &task, pager.kind);
            }
            Some(Dialog::Review(review))
                if review.listing.is_none() && !review.problem.is_empty() =>
            {
                self.open_review(review.card.clone(), false);
            }
            _ => {}
        }
    }
}
