//! The commands in the open dialog.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Dialog, ListKind},
    editor::Editor,
    effects::Effect,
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
        if let Some(done) = self
            .run_in_writing(command)
            .or_else(|| self.run_in_review(command))
        {
            return done;
        }
        let page = self.page.saturating_sub(1).max(1) as isize;
        let Some(dialog) = &mut self.dialog else {
            return Ok(());
        };
        if let Some(view) = dialog.viewport_mut() {
            match command {
                Command::Open | Command::Close if view.is_searching => {
                    view.end_search(command == Command::Open);
                    return Ok(());
                }
                Command::NextMatch | Command::PreviousMatch => {
                    return Ok(view.step_match(command == Command::NextMatch)?);
                }
                _ => {}
            }
        }
        match (command, dialog) {
            (Command::PadKey(key), Dialog::Pad(name)) => {
                let name = name.clone();
                self.press_on_pad(&name, key)?;
            }
            (Command::Send | Command::Open, Dialog::Chat(chat))
                if let Some(card) = chat.pointed_card() =>
            {
                self.run_on_card(Command::Detail, card)?
            }
            (Command::Open, Dialog::Search(search)) if search.is_up_to_date() => {
                let hit = search.chosen().ok_or("there is nothing here")?.clone();
                self.open_hit(hit)?
            }
            (Command::NextField, Dialog::Reader(reader)) => reader.narrow_to_next(),
            (Command::NextField, Dialog::Chat(chat)) => chat.point_at_next(),
            (Command::Unfold, Dialog::Chat(chat)) => {
                (chat.is_unfolded, chat.has_grown_upward) = (!chat.is_unfolded, true)
            }
            (Command::Filter, Dialog::Chat(chat)) => chat.start_search(),
            (Command::Pick, Dialog::Choose(choose)) => choose.tick(),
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
            (Command::Filter, Dialog::Pager(pager)) => pager.view.start_search(),
            (Command::Filter, Dialog::Review(review)) => review.view.start_search(),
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

    /// The commands of any box for words. `None` if this is none of them.
    fn run_in_writing(&mut self, command: Command) -> Option<Done> {
        let (home, _) = self.dialog.as_ref()?.writing()?;
        match (command, self.attaching.take()) {
            (Command::Attach, _) => self.attaching = Some(Editor::default()),
            (Command::Editor, _) => self.wants_editor = true,
            (Command::Open, Some(path)) => {
                self.say("attaching…");
                self.effects
                    .push(Effect::Attach(self.ticket, home, path.text()));
            }
            (Command::Close, Some(_)) => {}
            (_, Some(path)) => self.attaching = Some(path),
            (_, None) => return None,
        }
        Some(Ok(()))
    }

    fn skip_to_next_need(&mut self) -> Done {
        let left = self.close().and_then(|dialog| dialog.card(&self.board));
        if self.needs_list.is_none() {
            self.open_needs(false);
            self.move_in_needs(|list| list.select_card(left.as_ref()));
        }
        self.move_in_needs(NeedsList::step_round);
        match self.selected_need() {
            Some(need)
                if need.takes_a_reply()
                    || need.dialog().is_some()
                    || need.card().is_some_and(|it| it.is_call()) =>
            {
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
            Some(Dialog::Choose(choose)) => {
                choose.point_at(row);
                choose.tick();
            }
            Some(Dialog::Review(review)) if review.comment.is_some() => {}
            Some(Dialog::Review(review)) if review.is_open => review.cursor = row,
            Some(Dialog::Review(review)) => review.open(row),
            Some(Dialog::Search(search)) => {
                search.cursor = row;
                self.run(Command::Open);
            }
            Some(Dialog::PutOff(put_off)) => put_off.cursor = row,
            Some(Dialog::Compose(compose)) => compose.focus = row,
            _ => {}
        }
    }

    pub(crate) fn keep_draft(&mut self) {
        self.keep_comment();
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
            Some(Dialog::Chat(chat)) => {
                let after = std::time::Duration::from_secs(if chunk.is_ok() { 0 } else { 2 });
                self.effects.push(Effect::Read {
                    ticket: self.ticket,
                    home: chat.home.id.clone(),
                    read: chat.load(chunk),
                    after,
                });
            }
            Some(Dialog::Reader(reader)) => self.effects.extend(reader.load(chunk, self.ticket)),
            _ => {}
        }
    }
}
