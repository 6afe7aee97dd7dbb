//! What one token may see of a board.

use super::tokens::{Role, Token};
use crate::{Board, HomeView};
use fleet_proto::{HomeState, Receipt, Report};

impl Token {
    pub(super) fn is_limited(&self) -> bool {
        !self.homes.is_empty()
    }

    pub(super) fn sees(&self, home: &HomeState) -> bool {
        !self.is_limited()
            || self.homes.contains(&home.id)
            || self.homes.contains(&home.label.to_lowercase())
    }

    pub(super) fn sees_receipt(&self, receipt: &Receipt, board: &Board) -> bool {
        self.role == Role::Captain
            && (!self.is_limited()
                || board
                    .home(receipt.home())
                    .is_some_and(|home| self.sees(&home.state)))
    }

    /// Whether it may name this task of this home. Firstmate knows a home's mates as tasks too, and
    /// by more than one name, so a limited token may name only what is on the home's own cards.
    pub(super) fn reaches(&self, board: &Board, home: &str, task: &str) -> bool {
        let is_own = |home: &HomeView| {
            let is_mate = home
                .report()
                .tasks
                .iter()
                .any(|known| known.id == task && known.kind == "secondmate");
            task.is_empty()
                || (!is_mate
                    && home
                        .cards
                        .iter()
                        .any(|card| card.id() == task && !card.is_mirror()))
        };
        !self.is_limited()
            || board
                .home(home)
                .is_some_and(|home| self.sees(&home.state) && is_own(home))
    }

    /// The home, with nothing in it that tells of the homes that the token may not see.
    pub(super) fn view(&self, home: &HomeState, board: &Board) -> HomeState {
        let mut home = home.clone();
        if self.role == Role::Viewer {
            home.read_only = "your token is a viewer's; ask for a captain's".into();
        }
        if self.is_limited() {
            if !board
                .home(&home.parent)
                .is_some_and(|parent| self.sees(&parent.state))
            {
                home.parent.clear();
            }
            home.report.iter_mut().for_each(keep_own);
        }
        home
    }
}

fn keep_own(report: &mut Report) {
    report.others.clear();
    report.tasks.retain(|task| task.kind != "secondmate");
    if let Some(rows) = &mut report.bearings {
        rows.sections_mut()
            .into_iter()
            .for_each(|section| section.retain(|row| row.owner.is_empty()));
        // A walk counts and warns about the home's mates together with the home.
        let mirrors = !std::mem::take(&mut rows.mates).is_empty();
        rows.warnings.retain(|_| !mirrors);
        rows.cuts
            .iter_mut()
            .filter(|_| mirrors)
            .for_each(|cut| (cut.shown, cut.total) = (0, 0));
    }
}
