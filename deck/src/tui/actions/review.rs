//! The commands in a change that is being read.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Dialog, Review},
    editor::Editor,
    effects::Effect,
    keys::Command,
};
use fleet_model::{
    board::Card,
    needs::Kind,
    review,
    verbs::{About, Offered, Verb},
};
use std::sync::Arc;

impl App {
    pub(super) fn open_review(&mut self, card: Arc<Card>, wants_whole: bool) {
        self.open(Dialog::Review(Review::new(card.clone()).into()));
        self.effects
            .push(Effect::OpenReview(self.ticket, card, wants_whole));
    }

    /// Each key of a comment is kept at once, as any draft's is.
    pub(crate) fn keep_comment(&mut self) {
        let Some(Dialog::Review(review)) = &mut self.dialog else {
            return;
        };
        if let (Some(editor), Some(comment)) = (&review.comment, review.comment_here()) {
            let comment = review::Comment {
                text: editor.text(),
                written_at: self.now,
                ..comment
            };
            review.kept.put(comment.clone());
            self.effects
                .push(Effect::Comment(review.card.clone(), comment));
        }
    }

    /// `None` if the command means here what it means in any dialog.
    pub(super) fn run_in_review(&mut self, command: Command) -> Option<Done> {
        let Some(Dialog::Review(review)) = &mut self.dialog else {
            return None;
        };
        let card = review.card.clone();
        match command {
            Command::Send | Command::Close if review.comment.is_some() => review.comment = None,
            Command::Up | Command::Down if let Some(editor) = &mut review.comment => {
                editor.step(command == Command::Down);
            }
            Command::Open if review.view.is_searching => {
                review.view.end_search(true);
                return Some(review.next_match().map_err(String::from));
            }
            Command::Close if review.is_open && !review.view.is_searching => review.is_open = false,
            Command::Open => review.open(review.file),
            Command::NextMatch => return Some(review.next_match().map_err(String::from)),
            Command::Right | Command::Left => review.open_next(command == Command::Right),
            Command::ReadOn if !review.is_open => review.open_first_from(review.file),
            Command::ReadOn if review.view.scroll + self.page >= review.view.lines.len() => {
                review.open_next(true)
            }
            Command::ReadOn => {
                review.view.scroll += self.page.saturating_sub(1);
                let top = review
                    .rows
                    .get(review.view.scroll)
                    .and_then(|[old, new]| old.or(*new));
                (review.cursor, review.follows_cursor) = (top.unwrap_or(review.cursor), false);
            }
            Command::Comment => match review.comment_here() {
                Some(comment) => review.comment = Some(Editor::many_lines(&comment.text)),
                None => return Some(Err("move to a line of the file first".into())),
            },
            Command::MarkSeen => {
                let mark = review::file_mark(review.files().get(review.file)?);
                let is_read = !review.kept.read_files.contains(&mark);
                review.kept.set_read(&mark, is_read);
                self.effects.push(Effect::MarkRead(card, mark, is_read));
            }
            Command::Whole if review.kept.earlier_head.is_empty() => {
                return Some(Err(
                    "this is the whole change, and you have read no earlier one".into(),
                ));
            }
            Command::Whole => {
                let wants_whole = review.listing.as_ref().is_some_and(|it| it.is_since);
                self.open_review(card, wants_whole);
            }
            Command::Settle | Command::Revise => {
                let shown = review
                    .listing
                    .as_ref()
                    .and_then(|it| it.change.clone())
                    .unwrap_or_default()
                    .head;
                return Some(self.decide_merge(command, &card, &shown));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    /// `shown` is the commit that has been read, or empty.
    pub(super) fn decide_merge(&mut self, command: Command, card: &Arc<Card>, shown: &str) -> Done {
        let is_its_merge = |need: &&fleet_model::needs::Need| {
            need.kind == Kind::Merge && need.card().is_some_and(|it| it.call_id() == card.call_id())
        };
        let need = self.needs.iter().find(is_its_merge).cloned();
        let need = need.ok_or(format!(
            "{} does not wait to be merged; your comments are kept until it does",
            card.id()
        ))?;
        let head = need
            .card()
            .and_then(|it| it.change())
            .map_or("", |it| &it.head);
        if command == Command::Settle
            && let Err(moved) = fleet_model::rules::check_head(shown, head)
        {
            self.open_review(card.clone(), false);
            return Err(moved.to_string());
        }
        let verb = if command == Command::Settle {
            Verb::Approve
        } else {
            Verb::Revise
        };
        self.take_up(Offered::Verb(verb), About::from(&need))
    }
}
