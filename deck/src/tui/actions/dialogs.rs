//! The commands in the open dialog.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Dialog, ListKind},
    keys::Command,
    needs_list::NeedsList,
};
use fleet_model::{
    reads::ReadError,
    verbs::{About, Verb},
};
use fleet_proto::Chunk;

impl App {
    pub(super) fn run_in_dialog(&mut self, command: Command) -> Done {
        let page = self.page.saturating_sub(1).max(1) as isize;
        let Some(dialog) = &mut self.dialog else {
            return Ok(());
        };
        match (command, dialog) {
            (Command::Open | Command::Close, Dialog::Pager(pager)) if pager.is_searching => {
                pager.end_search(command == Command::Open);
            }
            (Command::Close, _) => drop(self.close()),
            (Command::Send, _) => self.send_from_dialog(),
            (Command::NextNeed, _) => self.skip_to_next_need()?,
            (Command::PageUp, dialog) => dialog.scroll(-page),
            (Command::PageDown, dialog) => dialog.scroll(page),
            (Command::First, dialog) => dialog.scroll(isize::MIN),
            (Command::Last, dialog) => dialog.scroll(isize::MAX),
            (Command::Up | Command::Down, dialog) => {
                dialog.step(command == Command::Down, &self.board)
            }
            (Command::Filter, Dialog::Pager(pager)) => pager.start_search(),
            (Command::NextMatch | Command::PreviousMatch, Dialog::Pager(pager)) => {
                pager.step_match(command == Command::NextMatch)?;
            }
            (_, Dialog::List(list)) => {
                let (kind, chosen) = (list.kind, list.chosen().ok_or("there is nothing here")?);
                self.run_in_list(command, kind, chosen)?;
            }
            (Command::Pick | Command::NextField, Dialog::Decision(decision)) => {
                decision.run(command, &self.board);
                self.keep_draft();
            }
            (Command::NextField, Dialog::Compose(compose)) => compose.next_field(),
            (_, dialog) => {
                if let Some(card) = dialog.card(&self.board) {
                    self.run_on_card(command, card)?;
                }
            }
        }
        Ok(())
    }

    fn skip_to_next_need(&mut self) -> Done {
        let left = self.close().and_then(|dialog| dialog.card(&self.board));
        if self.needs_list.is_none() {
            self.open_needs(false);
            self.move_in_needs(|list| list.select_card(left.as_ref()));
        }
        self.move_in_needs(NeedsList::step_round);
        match self.selected_need() {
            Some(need) if need.takes_a_reply() || need.card().is_some_and(|it| it.is_call()) => {
                self.act_on(need)
            }
            _ => Ok(()),
        }
    }

    fn run_in_list(&mut self, command: Command, kind: ListKind, key: String) -> Done {
        match (command, kind) {
            (Command::Open, ListKind::Tabs | ListKind::Hosts) => {
                self.close();
                self.show_tab(Some(key).filter(|id| !id.is_empty()));
            }
            (Command::Withdraw, ListKind::Receipts) => self.move_receipt_on(Verb::Withdraw, &key),
            (_, ListKind::Receipts) if let Some(what) = command.offer() => {
                let receipt = self.board.receipt(&key).ok_or("that receipt has gone")?;
                let home = self
                    .board
                    .home(receipt.home())
                    .ok_or("its home is not on the board")?;
                self.take_up(what, About::Receipt(home.state.clone(), receipt.clone()))?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn click_row(&mut self, row: usize) {
        match &mut self.dialog {
            Some(Dialog::List(list)) => {
                list.select(row);
                self.run(Command::Open);
            }
            Some(Dialog::Decision(decision)) => {
                decision.point_at(row, &self.board);
                self.run(Command::Pick);
            }
            Some(Dialog::PutOff(put_off)) => put_off.cursor = row,
            Some(Dialog::Compose(compose)) => compose.focus = row,
            _ => {}
        }
    }

    pub(crate) fn keep_draft(&mut self) {
        if let Some((key, draft)) = self.dialog.as_ref().and_then(Dialog::draft) {
            self.memory.set_draft(&key, draft);
        }
    }

    pub(super) fn take_chunk(&mut self, chunk: Result<Chunk, ReadError>) {
        match &mut self.dialog {
            Some(Dialog::Decision(decision)) => {
                decision.load(chunk);
                self.take_early_input();
            }
            Some(Dialog::Pager(pager)) => pager.load(chunk),
            Some(Dialog::Reader(reader)) => self.effects.extend(reader.load(chunk, self.ticket)),
            _ => {}
        }
    }
}
