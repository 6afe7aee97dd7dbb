//! What each command does. One that cannot be done says why.

mod board;
mod cards;
mod dialogs;
mod needs;
mod offers;
mod sending;

use super::{app::App, dialogs::Dialog, effects::Reply, keys::Command};

/// `Err` is why a command cannot be done, with the next step.
type Done = Result<(), String>;

impl App {
    pub(super) fn run(&mut self, command: Command) {
        self.notice = None;
        let done = match command {
            Command::Quit => {
                self.quit = true;
                Ok(())
            }
            Command::Undo => self.undo(),
            _ if self.dialog.is_some() => self.run_in_dialog(command),
            _ if self.needs_list.is_some() => self.run_in_needs(command),
            _ => self.run_on_board(command),
        };
        if let Err(why) = done {
            self.say(why);
        }
    }

    pub(super) fn take_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Notice(notice) => self.say(notice),
            Reply::Chunk(ticket, chunk) if ticket == self.ticket => self.take_chunk(*chunk),
            Reply::History(ticket, history) if ticket == self.ticket => {
                if let Some(Dialog::Reader(reader)) = &mut self.dialog {
                    reader.take_history(history);
                }
            }
            Reply::Preview(need_key, text) => {
                let preview = self
                    .needs_list
                    .as_mut()
                    .and_then(|list| list.preview.as_mut());
                if let Some(preview) = preview.filter(|it| it.need_key == need_key) {
                    preview.text = Some(text);
                }
            }
            Reply::Away(history) => self.away.take_history(&history.happenings),
            Reply::Receipt(order, result) => self.take_receipt(&order, *result),
            Reply::Chunk(..) | Reply::History(..) | Reply::Nothing => {}
        }
    }
}
