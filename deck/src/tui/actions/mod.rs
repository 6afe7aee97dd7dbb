//! What each command does. One that cannot be done says why.

mod board;
mod cards;
mod dialogs;
mod link;
mod needs;
mod offers;
mod review;
mod search;
mod sending;

use super::{
    app::App,
    dialogs::Dialog,
    editor::Edit,
    effects::{News, Reply},
    keys::Command,
};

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
            Reply::Context(stamp, key, context) if stamp == self.context.stamp => {
                self.context.latest = Some((key, *context))
            }
            Reply::ForDialog(ticket, news) if ticket == self.ticket => self.take_news(*news),
            Reply::Away(history) => self.away.take_history(&history.happenings),
            Reply::Receipt(order, result) => self.take_receipt(&order, *result),
            Reply::Chunk(..)
            | Reply::History(..)
            | Reply::Context(..)
            | Reply::ForDialog(..)
            | Reply::Nothing => {}
        }
    }

    fn take_news(&mut self, news: News) {
        match (news, &mut self.dialog) {
            (News::Earlier(cursor, read), Some(Dialog::Chat(chat))) => {
                chat.load_earlier(&cursor, *read)
            }
            (News::Listing(Ok((listing, kept))), Some(Dialog::Review(review))) => {
                (review.listing, review.kept) = (Some(*listing), kept)
            }
            (News::Listing(Err(why)), Some(Dialog::Review(review))) => {
                review.problem = why.to_string()
            }
            (News::Patches(fetched), Some(Dialog::Review(review))) => {
                review.take_patches(fetched.map_err(|it| it.to_string()))
            }
            (News::Comments(quoted), Some(Dialog::Compose(compose))) => {
                compose.comments = Some(quoted)
            }
            (News::Found(found), Some(Dialog::Search(search))) => search.take(found),
            (News::Attached(line), _) => {
                self.notice = None;
                self.edit(Edit::Append(line));
            }
            _ => {}
        }
    }
}
